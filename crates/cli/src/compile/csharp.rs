//! From C# to an assembly, with the SDK's compiler alone: a build could run the project's own code.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use itertools::Itertools;
use pila_compiler::{Input, Options, library};

use super::{project::Project, tool};

const ADVICE: &str = "to compile C#, install the .NET SDK (https://dotnet.microsoft.com/download). A .dll needs none";

/// The first six are what contracts may use. With the rest, pila can say what to use instead.
const REFERENCES: [&str; 11] = [
    "Runtime",
    "Runtime.Numerics",
    "ComponentModel.Primitives",
    "Runtime.InteropServices",
    "Collections",
    "Memory",
    "ComponentModel",
    "Console",
    "Linq",
    "Threading",
    "Threading.Thread",
];

/// The one of `folder`'s entries with the highest version in its name.
fn newest(folder: &Path) -> Option<PathBuf> {
    let version = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.split(|it: char| !it.is_ascii_digit())
            .filter_map(|it| it.parse::<u32>().ok())
            .collect_vec()
    };
    fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).max_by_key(version)
}

/// The C# compiler, and the folder of the reference assemblies.
fn sdk() -> Result<(PathBuf, PathBuf)> {
    let listed = tool::run(&mut dotnet(["--list-sdks"]), ADVICE, str::to_owned)?;
    let found = || {
        // Each line is a version and, in brackets, the folder that holds it. The newest is last.
        let (version, folder) = listed
            .lines()
            .rev()
            .find_map(|line| line.trim_end().strip_suffix(']')?.split_once(" ["))?;
        let pack =
            newest(&Path::new(folder).with_file_name("packs").join("Microsoft.NETCore.App.Ref"))?;
        Some((
            Path::new(folder).join(version).join("Roslyn/bincore/csc.dll"),
            newest(&pack.join("ref"))?,
        ))
    };
    found().with_context(|| format!("`dotnet` has no SDK: {ADVICE}"))
}

fn dotnet(args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Command {
    let mut command = Command::new("dotnet");
    // The compiler needs no ICU, which small containers lack.
    command.args(args).envs([
        ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
        ("DOTNET_NOLOGO", "1"),
        ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
    ]);
    command
}

pub(super) fn compile(project: &Project, assemblies: &[Input], options: Options) -> Result<Input> {
    let ((compiler, references), scratch) = (sdk()?, tempfile::tempdir()?);
    let (output, usings) = (scratch.path().join("Contract.dll"), scratch.path().join("Usings.cs"));
    fs::write(
        &usings,
        project.usings.iter().map(|name| format!("global using {name};\n")).join(""),
    )?;
    let sources: Vec<_> = project.sources.iter().map(|path| path.canonicalize()).try_collect()?;
    // Names in the PDB are relative to this folder, so that they are the same on every machine.
    let root = sources[0]
        .ancestors()
        .skip(1)
        .find(|root| sources.iter().all(|it| it.starts_with(root)))
        .unwrap_or(Path::new("/"));

    let mut command = dotnet([compiler]);
    command.args([
        "-nologo",
        "-noconfig",
        "-nostdlib",
        "-target:library",
        "-deterministic",
        "-debug:portable",
        "-utf8output",
    ]);
    command.args(["-nullable:annotations", "-warn:0", "-unsafe"]).arg(if options.optimize {
        "-optimize+"
    } else {
        "-optimize-"
    });
    command.arg(if project.checks_overflow { "-checked+" } else { "-checked-" });
    command.args(project.symbols.iter().map(|symbol| format!("-define:{symbol}")));
    command.arg(format!(
        "-pathmap:{}=.",
        root.display().to_string().replace(',', ",,").replace('=', "==")
    ));
    command.arg(format!("-out:{}", output.display()));
    let given = assemblies
        .iter()
        .filter(|it| !it.name.ends_with("Neo.SmartContract.Framework.dll"))
        .map(|it| &it.bytes[..]);
    for (index, bytes) in given.chain([library::framework(options.target)]).enumerate() {
        let copy = scratch.path().join(format!("{index}.dll"));
        fs::write(&copy, bytes)?;
        command.arg(format!("-reference:{}", copy.display()));
    }
    command.args(REFERENCES.map(|name| {
        format!("-reference:\"{}\"", references.join(format!("System.{name}.dll")).display())
    }));
    tool::run(command.args(sources.iter().unique()).arg(usings), ADVICE, str::to_owned)?;
    Ok(Input {
        name: project.sources[0].display().to_string(),
        bytes: fs::read(&output)?,
        symbols: Some(fs::read(output.with_extension("pdb"))?),
    })
}
