//! From C# to an assembly, with the SDK's compiler alone: a build could run the project's own code.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use itertools::Itertools;
use pila_compiler::{Input, Options, library};
use pila_neo_format::Dialect;

use super::{Built, encoding, process, project, project::Project};
use crate::{
    Notices,
    files::{extension, read_bytes},
};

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
    let mut command = Command::new("dotnet");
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

/// Whether a path names C#, as source or as bytecode.
pub(crate) fn is_input(path: &Path) -> bool {
    ["cs", "csproj", "dll"].contains(&extension(path).as_str())
}

fn read_assembly(path: &Path) -> Result<Input> {
    let symbols = Some(path.with_extension("pdb")).filter(|it| it.is_file());
    Ok(Input {
        name: path.display().to_string(),
        bytes: read_bytes(path)?,
        symbols: symbols.as_deref().map(read_bytes).transpose()?,
    })
}

/// The assemblies of `paths`, which are all inputs.
pub(crate) fn build(paths: &[PathBuf], options: Options, notices: &Notices) -> Result<Built> {
    let with = |ending| paths.iter().filter(|it| extension(it) == ending).cloned().collect_vec();
    let mut inputs: Vec<_> = with("dll").iter().map(|it| read_assembly(it)).try_collect()?;
    let mut projects = project::read_all(&with("csproj"), notices)?;
    if let loose @ [_, ..] = &with("cs")[..] {
        let references = (0..projects.len()).collect();
        projects.push(Project { sources: loose.into(), references, ..Default::default() });
    }
    inputs.extend(compile(&projects, &inputs, options)?);
    let sources = projects.into_iter().flat_map(|it| it.sources).collect();
    Ok(Built { inputs, sources, version: options.framework })
}

/// An assembly for each project. All may use the `given` ones.
fn compile(projects: &[Project], given: &[Input], options: Options) -> Result<Vec<Input>> {
    let sources: Vec<_> =
        projects.iter().flat_map(|it| &it.sources).map(|path| path.canonicalize()).try_collect()?;
    let Some(first) = sources.first() else { return Ok(Vec::new()) };
    // Names in the PDB are relative to this folder, so that they are the same on every machine.
    let root = first
        .ancestors()
        .skip(1)
        .find(|root| sources.iter().all(|it| it.starts_with(root)))
        .unwrap_or(Path::new("/"));
    sources.iter().unique().try_for_each(|path| encoding::check(path))?;
    let sdk = Sdk::find()?;
    let mut built: Vec<Input> = Vec::new();
    for (place, project) in projects.iter().enumerate() {
        // Assemblies are told apart by name, so this is one that no user's would have.
        let name = format!("pila-sources-{place}");
        let usable = given.iter().chain(project.references.iter().map(|&it| &built[it]));
        built.push(sdk.compile(project, &name, root, usable, options)?);
    }
    Ok(built)
}

struct Sdk {
    compiler: PathBuf,
    /// The folder of the reference assemblies.
    references: PathBuf,
}

impl Sdk {
    fn find() -> Result<Self> {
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

    fn compile<'a>(
        &self,
        project: &Project,
        name: &str,
        root: &Path,
        assemblies: impl Iterator<Item = &'a Input>,
        options: Options,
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
        command.arg(if options.optimize { "-optimize+" } else { "-optimize-" });
        command.arg(if project.checks_overflow { "-checked+" } else { "-checked-" });
        command.args(project.symbols.iter().map(|symbol| format!("-define:{symbol}")));
        let mapped = root.display().to_string().replace(',', ",,").replace('=', "==");
        command.arg(format!("-pathmap:{}", quoted(format!("{mapped}=.").as_ref())));
        command.arg(format!("-out:{}", quoted(&output)));
        let given = assemblies
            .filter(|it| !it.name.ends_with("Neo.SmartContract.Framework.dll"))
            .map(|it| &it.bytes[..]);
        let mut references =
            REFERENCES.map(|name| self.references.join(format!("System.{name}.dll"))).to_vec();
        for (index, bytes) in given.chain([library::framework(options.target)]).enumerate() {
            let copy = scratch.path().join(format!("{index}.dll"));
            fs::write(&copy, bytes)?;
            references.push(copy);
        }
        command.args(references.iter().map(|path| format!("-reference:{}", quoted(path))));
        let sources: Vec<_> =
            project.sources.iter().map(|path| path.canonicalize()).try_collect()?;
        let sources = sources.iter().unique().sorted_by_cached_key(|path| collation_key(path));
        command.args(sources.chain([&usings]).map(|path| quoted(path)));
        process::run(&mut command, ADVICE, |errors| with_advice(errors, options.target))?;
        Ok(Input {
            name: project.sources[0].display().to_string(),
            bytes: fs::read(&output)?,
            symbols: Some(fs::read(output.with_extension("pdb"))?),
        })
    }
}

/// The two frameworks have one name, so the wrong target shows only as a namespace that is missing.
fn with_advice(errors: &str, target: Dialect) -> String {
    let (telltales, advice): (&[&str], _) = match target {
        Dialect::N3 => (
            &["'Neo'", "'System'"],
            "for Legacy: give `compile` --target legacy, and other commands --vm legacy",
        ),
        Dialect::Legacy => (&["'Attributes'", "'Native'"], "for N3, but the target is Legacy"),
    };
    let tells = |line: &str| {
        line.contains("CS0234")
            && line.contains("'Neo.SmartContract.Framework")
            && telltales.iter().any(|it| line.contains(it))
    };
    if errors.lines().any(tells) {
        format!("{errors}note: this seems to be written {advice}")
    } else {
        errors.into()
    }
}
