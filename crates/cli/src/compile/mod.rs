//! `pila compile`, and compiling on the way for the commands that take a contract's source.

mod csharp;
mod encoding;
mod explain;
mod java;
mod msbuild;
mod project;
mod sources;
mod tool;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use pila_compiler::{Contract, Input, Interface, Options, Placeholders};
use pila_neovm::DATOSHI_PER_GAS;

use self::{project::Project, sources::Sources};
use crate::{
    Status,
    cli::compile::CompileArgs,
    input::{extension, read_bytes},
    neo::{invocation::legacy_properties, report::show_gas},
    output::{Stream, grouped, printable, remark},
};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/compiler.md")]
struct Manual;

/// A transaction's script has at most 65,535 bytes, of which the call to `deploy` takes 45.
const MAX_DEPLOYED_SIZE: u64 = 65_490;

pub(crate) fn is_compilable(path: &Path) -> bool {
    ["cs", "csproj", "dll", "java", "class", "jar"].contains(&extension(path).as_str())
}

struct Compiled {
    contracts: Vec<Contract>,
    sources: Sources,
}

fn check_input(path: &Path) -> Result<()> {
    let name = path.display();
    ensure!(!path.is_dir(), "{name} is a folder: name the .csproj or the source files in it");
    ensure!(
        is_compilable(path),
        "{name}: an input's name ends in .cs, .csproj, .dll, .java, .class or .jar"
    );
    ensure!(path.is_file(), "{name}: No such file");
    Ok(())
}

fn read_input(path: &Path) -> Result<Input> {
    let symbols =
        Some(path.with_extension("pdb")).filter(|it| extension(path) == "dll" && it.is_file());
    Ok(Input {
        name: path.display().to_string(),
        bytes: read_bytes(path)?,
        symbols: symbols.as_deref().map(read_bytes).transpose()?,
    })
}

fn compile(paths: &[PathBuf], options: Options, placeholders: &Placeholders) -> Result<Compiled> {
    paths.iter().try_for_each(|path| check_input(path))?;
    let with = |endings: &[&str]| {
        paths
            .iter()
            .unique_by(|path| path.canonicalize().unwrap_or_else(|_| path.into()))
            .filter(|path| endings.contains(&extension(path).as_str()))
            .cloned()
            .collect_vec()
    };
    let read =
        |paths: Vec<PathBuf>| paths.iter().map(|path| read_input(path)).collect::<Result<Vec<_>>>();
    let (mut assemblies, mut classes) =
        (read(with(&["dll"]))?, read(java::with_nested_classes(with(&["class", "jar"]))?)?);
    let mut projects = project::read_all(&with(&["csproj"]))?;
    if let loose @ [_, ..] = &with(&["cs"])[..] {
        let references = (0..projects.len()).collect();
        projects.push(Project { sources: loose.into(), references, ..Default::default() });
    }
    let sources = Sources(
        paths.iter().chain(projects.iter().flat_map(|it| &it.sources)).unique().cloned().collect(),
    );
    assemblies.extend(csharp::compile(&projects, &assemblies, options)?);
    if let files @ [_, ..] = &with(&["java"])[..] {
        classes.extend(java::compile(files, &classes)?);
    }
    let output = pila_compiler::compile_with_placeholders(
        &[assemblies, classes].concat(),
        options,
        placeholders,
    )
    .map_err(|mut error| {
        for (file, _) in error.calls.iter_mut().filter_map(|call| call.place.as_mut()) {
            *file = sources.locate(file).display().to_string();
        }
        error
    })?;
    output.warnings.iter().for_each(|warning| remark("warning", warning));
    output.contracts.iter().for_each(warn_if_too_large);
    Ok(Compiled { contracts: output.contracts, sources })
}

fn warn_if_too_large(contract: &Contract) {
    if let Some(size) = deployed_size(contract).filter(|&size| size > MAX_DEPLOYED_SIZE) {
        let (name, size, most) = (&contract.name, grouped(size), grouped(MAX_DEPLOYED_SIZE));
        let warning = format!(
            "{name}: its NEF file and manifest have {size} bytes, and one transaction can deploy {most}"
        );
        remark("warning", &warning);
    }
}

/// The contract of this name; or the one in the file, or else the one that is named like the file.
pub(crate) fn single(
    path: &Path,
    name: Option<&str>,
    options: Options,
    placeholders: &Placeholders,
) -> Result<Contract> {
    let Compiled { mut contracts, sources } = compile(&[path.into()], options, placeholders)?;
    let names = contracts.iter().map(|contract| &contract.name).join(", ");
    if contracts.len() > 1 || name.is_some() {
        let wanted = name.map(AsRef::as_ref).or(path.file_stem());
        contracts
            .retain(|contract| wanted.is_some_and(|it| it.eq_ignore_ascii_case(&contract.name)));
    }
    let mut contract = contracts.pop().with_context(|| {
        format!("{} holds {names}; choose with --contract NAME", path.display())
    })?;
    contract
        .debug_info
        .documents
        .iter_mut()
        .for_each(|it| *it = sources.locate(it).display().to_string());
    Ok(contract)
}

/// A contract's name is the user's text, and must not lead out of the folder.
fn file_stem(name: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_.+()".contains(letter);
    let stem: String =
        name.chars().take(50).map(|letter| if is_plain(letter) { letter } else { '_' }).collect();
    // Windows takes these for devices, whatever follows a dot.
    let head = stem.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let is_device = matches!(
        head.as_bytes(),
        b"CON"
            | b"PRN"
            | b"AUX"
            | b"NUL"
            | [b'C', b'O', b'M', b'0'..=b'9']
            | [b'L', b'P', b'T', b'0'..=b'9']
    );
    if is_device || stem.starts_with(['.', '-', ' ']) || stem.is_empty() {
        format!("_{stem}")
    } else {
        stem
    }
}

pub(crate) fn run(args: &CompileArgs, out: &mut Stream) -> Result<Status> {
    let options = Options { target: args.target.dialect(), optimize: !args.no_optimize };
    let Compiled { mut contracts, sources } =
        compile(&args.inputs, options, &args.placeholders.values()?)?;
    if let Some(stem) =
        contracts.iter().map(|it| file_stem(&it.name).to_lowercase()).duplicates().next()
    {
        bail!("two contracts would both be written to {stem}; give one another [DisplayName]");
    }
    ensure!(!args.out.is_file(), "--out: {} is a file, not a folder", args.out.display());
    fs::create_dir_all(&args.out).with_context(|| args.out.display().to_string())?;
    // All are written before any is shown, as a reader such as `head` may end the command.
    let written: Vec<_> =
        contracts.iter_mut().map(|it| write(it, &sources, &args.out)).try_collect()?;
    for (contract, script) in contracts.iter().zip(written) {
        if args.ssa {
            contract.form.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        }
        if args.explain {
            explain::print(contract, options.target, &|document| sources.locate(document), out)?;
        }
        let file = printable(&script.display().to_string());
        let (size, cost) =
            (grouped(contract.script.len() as u64), show_gas(deployment_cost(contract)));
        writeln!(
            out,
            "{}  {size} bytes of script; deploying it costs {cost} GAS",
            file.trim_start_matches("./")
        )?;
    }
    Ok(Status::Success)
}

/// Writes a contract's files, and gives the path of its script.
fn write(contract: &mut Contract, sources: &Sources, folder: &Path) -> Result<PathBuf> {
    let document = contract.debug_info.documents.first().filter(|it| Path::new(it).is_relative());
    let relative = |root: PathBuf| {
        pathdiff::diff_paths(root.join(".").canonicalize().ok()?, folder.canonicalize().ok()?)
    };
    let root = document.and_then(|it| sources.root_of(it)).and_then(relative);
    contract.debug_info.document_root =
        root.map(|it| Path::new(".").join(it).display().to_string());
    let path = |ending: &str| folder.join(format!("{}.{ending}", file_stem(&contract.name)));
    let files = contract.files();
    for (ending, bytes) in &files {
        fs::write(path(ending), bytes).with_context(|| path(ending).display().to_string())?;
    }
    Ok(path(files[0].0))
}

/// The bytes of the NEF file and the manifest, if it is for N3.
fn deployed_size(contract: &Contract) -> Option<u64> {
    matches!(contract.interface, Interface::N3(..))
        .then(|| contract.files().iter().take(2).map(|(_, bytes)| bytes.len() as u64).sum())
}

/// In datoshi, at the prices of a new chain, and without running `_deploy` or sending the transaction.
fn deployment_cost(contract: &Contract) -> u64 {
    const PER_BYTE: u64 = 100_000;
    match &contract.interface {
        Interface::N3(..) => {
            (PER_BYTE * deployed_size(contract).unwrap_or_default()).max(10 * DATOSHI_PER_GAS)
        }
        Interface::Legacy(abi) => {
            pila_neo::legacy::Contract::price(legacy_properties(&contract.script, Some(abi)))
                * (DATOSHI_PER_GAS / 1_000)
        }
    }
}
