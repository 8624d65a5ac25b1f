//! The files in `fixtures/built`, with which the compiler is tested where there is no SDK.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use pila_compiler::{Contract, Input, Options, compile};
use pila_neo_format::Dialect;

use crate::both_ways;

/// What it printed.
pub fn run(command: &mut Command) -> String {
    let program = command.get_program().to_owned();
    let output = command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1").output();
    let output = output.unwrap_or_else(|error| panic!("{program:?} must be on PATH: {error}"));
    let [printed, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{program:?} failed:\n{printed:.3000}{errors:.3000}");
    printed
}

pub fn input(path: &Path) -> Input {
    let is_assembly = path.extension().is_some_and(|it| it == "dll");
    let symbols = fs::read(path.with_extension("pdb")).ok().filter(|_| is_assembly);
    Input { name: path.display().to_string(), bytes: fs::read(path).unwrap(), symbols }
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler/fixtures")
}

pub fn built(name: &str) -> Input {
    Input { name: name.into(), ..input(&folder().join("built").join(name)) }
}

pub fn source(name: &str) -> String {
    fs::read_to_string(folder().join(name)).unwrap()
}

pub fn contract(name: &str, options: Options) -> Contract {
    let output = compile(&[built(name)], options).unwrap_or_else(|error| panic!("{error}"));
    assert!(output.warnings.is_empty(), "{:?}", output.warnings);
    output.contracts.into_iter().next().unwrap()
}

/// An assembly's bytes change with each build of the framework, so what comes of them is compared.
#[test]
#[ignore = "needs the .NET 10 SDK and JDK 17"]
fn the_built_files_match_their_sources() {
    let rebuilt = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiler-fixtures");
    fs::remove_dir_all(&rebuilt).ok();
    run(Command::new(folder().join("build")).arg(&rebuilt));
    let names = |folder: &Path| -> Vec<_> {
        entries(folder).iter().map(|it| it.file_name().unwrap().display().to_string()).collect()
    };
    assert_eq!(names(&folder().join("built")), names(&rebuilt));
    for name in names(&rebuilt).iter().filter(|name| !name.ends_with(".pdb")) {
        let fresh = Input { name: name.clone(), ..input(&rebuilt.join(name)) };
        for options in [Dialect::N3, Dialect::Legacy].into_iter().flat_map(both_ways) {
            let files = |input: Input| {
                compile(&[input], options)
                    .map(|it| Vec::from_iter(it.contracts.iter().map(Contract::files)))
            };
            assert!(
                files(built(name)) == files(fresh.clone()),
                "{name} is stale; run fixtures/build"
            );
        }
    }
}
