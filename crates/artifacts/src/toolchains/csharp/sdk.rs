//! Runs the SDK's C# compiler alone: a build could run the project's own code.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use itertools::Itertools;
use pila_compiler::{Input, library::Framework};

use super::project::Project;
use crate::toolchains::process;

const ADVICE: &str = "to compile C#, install the .NET SDK, version 10 or later (https://dotnet.microsoft.com/download). A .dll needs none";

/// The frameworks are built for this version of .NET, so older compilers refuse them.
const OLDEST_SDK: u32 = 10;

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

const FLAGS: [&str; 10] = [
    "-nologo",
    "-noconfig",
    "-nostdlib",
    "-target:library",
    "-deterministic",
    "-debug:portable",
    "-utf8output",
    "-nullable:annotations",
    "-warn:0",
    "-unsafe",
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

fn dotnet(args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Command {
    let mut command = process::command("dotnet");
    // The compiler needs no ICU, which small containers lack.
    command.args(args).envs([
        ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
        ("DOTNET_NOLOGO", "1"),
        ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
    ]);
    command
}

/// A path as the compiler reads it from an argument, where a comma would end it.
fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.display().to_string().replace('"', "\\\""))
}

/// The fields of a partial class are laid out in the order of its files. nccs sorts those by their paths
/// as text, where case counts last, and an underscore comes before all other punctuation.
fn collation_key(path: &Path) -> (String, std::cmp::Reverse<String>) {
    let text = path.to_string_lossy();
    (text.to_lowercase().replace('_', "!"), std::cmp::Reverse(text.into()))
}

pub(super) struct Sdk {
    compiler: PathBuf,
    /// The folder of the reference assemblies.
    references: PathBuf,
}

/// What the assemblies of one compilation share.
#[derive(Clone, Copy)]
pub(super) struct Settings<'a> {
    /// Names in the PDB are relative to this folder, so that they are the same on every machine.
    pub root: &'a Path,
    pub framework: &'a Framework,
    pub optimize: bool,
}

impl Sdk {
    pub fn find() -> Result<Self> {
        let listed = process::run(&mut dotnet(["--list-sdks"]), ADVICE, str::to_owned)?;
        let found = || {
            // Each line is a version and, in brackets, the folder that holds it. The newest is last.
            let (version, folder) = listed
                .lines()
                .rev()
                .find_map(|line| line.trim_end().strip_suffix(']')?.split_once(" ["))?;
            version.split('.').next()?.parse().ok().filter(|&major: &u32| major >= OLDEST_SDK)?;
            let pack = newest(
                &Path::new(folder).with_file_name("packs").join("Microsoft.NETCore.App.Ref"),
            )?;
            Some(Self {
                compiler: Path::new(folder).join(version).join("Roslyn/bincore/csc.dll"),
                references: newest(&pack.join("ref"))?,
            })
        };
        found().with_context(|| format!("`dotnet` has no SDK that will do: {ADVICE}"))
    }

    /// An assembly of this name from `sources`, with the project's other settings.
    pub fn compile(
        &self,
        project: &Project,
        sources: &[PathBuf],
        name: &str,
        assemblies: &[&Input],
        Settings { root, framework, optimize }: Settings<'_>,
    ) -> Result<Input> {
        let scratch = tempfile::tempdir()?;
        let output = scratch.path().join(format!("{name}.dll"));
        let usings = scratch.path().join("Usings.cs");
        fs::write(
            &usings,
            project.usings.iter().map(|name| format!("global using {name};\n")).join(""),
        )?;

        let mut command = dotnet([&self.compiler]);
        command.args(FLAGS);
        command.arg(if optimize { "-optimize+" } else { "-optimize-" });
        command.arg(if project.checks_overflow { "-checked+" } else { "-checked-" });
        command.args(project.symbols.iter().map(|symbol| format!("-define:{symbol}")));
        let mapped = root.display().to_string().replace(',', ",,").replace('=', "==");
        command.arg(format!("-pathmap:{}", quoted(format!("{mapped}=.").as_ref())));
        command.arg(format!("-out:{}", quoted(&output)));
        let given = assemblies
            .iter()
            .filter(|it| !it.name.ends_with("Neo.SmartContract.Framework.dll"))
            .map(|it| &it.bytes[..]);
        let mut references =
            REFERENCES.map(|name| self.references.join(format!("System.{name}.dll"))).to_vec();
        for (index, bytes) in given.chain([framework.assembly]).enumerate() {
            let copy = scratch.path().join(format!("{index}.dll"));
            fs::write(&copy, bytes)?;
            references.push(copy);
        }
        command.args(references.iter().map(|path| format!("-reference:{}", quoted(path))));
        let sources = sources.iter().unique().sorted_by_cached_key(|path| collation_key(path));
        command.args(sources.chain([&usings]).map(|path| quoted(path)));
        process::run(&mut command, ADVICE, str::to_owned)?;
        Ok(Input {
            name: project.sources[0].display().to_string(),
            bytes: fs::read(&output)?,
            symbols: Some(fs::read(output.with_extension("pdb"))?),
        })
    }
}
