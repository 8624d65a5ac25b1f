//! Compiling C# and Java to NeoVM: first with the language's own compiler, and then with pila's.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use pila_compiler::{Contract, Options, Outcome, Output, Version, library::Framework};
use pila_debug::grouped;
use pila_neo_format::Dialect;

use super::{
    Sources,
    output::{deployed_files, deployed_size, distinct_names},
};
use crate::{
    Notices,
    code::placeholder_values,
    toolchains::{csharp, java},
};

/// A transaction's script has at most 65,535 bytes, of which the call to `deploy` takes 45.
const MAX_DEPLOYED_SIZE: u64 = 65_490;

/// Whether a path names C# or Java: a source, bytecode, a project, or a folder that has some.
pub fn is_compilable(path: &Path) -> bool {
    csharp::is_input(path) || java::is_input(path)
}

/// The machine that C# or Java is for, if the user does not say: Legacy if `framework`, or else the version
/// in a project among `paths`, is one of Legacy's.
pub fn default_target(paths: &[PathBuf], framework: Option<Version>) -> Dialect {
    let in_csharp = paths.iter().filter(|path| csharp::is_input(path)).cloned().collect_vec();
    framework
        .or_else(|| csharp::named_release(&in_csharp))
        .map_or(Dialect::N3, Framework::dialect_of)
}

/// Which of the inputs' contracts to compile. An error in any other does not count.
#[derive(Clone, Copy, Debug)]
pub enum Choice<'a> {
    /// Every one.
    All,
    /// The one with this name.
    Named(&'a str),
    /// The only one, or else the one that is named like the first input.
    Single,
}

/// The result of compiling some files.
pub struct Compiled {
    /// The contracts that were chosen.
    pub contracts: Vec<Contract>,
    /// Where the sources are that the contracts' debug information names.
    pub sources: Sources,
}

fn check_input(path: &Path) -> Result<()> {
    let name = path.display();
    ensure!(!path.is_dir() || is_compilable(path), "{name}: there is no C# or Java in this folder");
    ensure!(
        is_compilable(path),
        "{name}: an input is a folder, a Gradle or Maven project, or a file whose name ends in .cs, .csproj, .dll, .java, .class or .jar"
    );
    ensure!(path.exists(), "{name}: No such file");
    Ok(())
}

/// Compiles sources, projects, folders, assemblies and classes together. `placeholders` has the text
/// for each string literal `"${NAME}"`.
pub fn compile(
    paths: &[PathBuf],
    choice: Choice<'_>,
    options: Options,
    placeholders: &[(String, String)],
    notices: &Notices,
) -> Result<Compiled> {
    let placeholders = &placeholder_values(placeholders)?;
    paths.iter().try_for_each(|path| check_input(path))?;
    let distinct = paths
        .iter()
        .unique_by(|it| it.canonicalize().unwrap_or_else(|_| it.into()))
        .cloned()
        .collect_vec();
    let among = |is_input: fn(&Path) -> bool| {
        distinct.iter().filter(|it| is_input(it)).cloned().collect_vec()
    };
    let assemblies = csharp::build(&among(csharp::is_input), options, notices)?;
    let classes = java::build(&among(java::is_input), options, notices)?;
    let sources =
        paths.iter().chain(&assemblies.sources).chain(&classes.sources).unique().cloned().collect();
    let sources = Sources(sources);
    let mut warnings = Vec::new();
    let mut outcomes = pila_compiler::compile_each(
        &[assemblies.inputs, classes.inputs].concat(),
        Options { framework: assemblies.version, devpack: classes.version, ..options },
        placeholders,
        &mut warnings,
    )?;
    // A contract of a project that is only referred to is wanted at most as a by-product.
    let is_extra =
        |it: &Outcome| it.input.as_ref().is_some_and(|it| assemblies.libraries.contains(it));
    if !outcomes.iter().all(is_extra) {
        outcomes.retain(|it| match choice {
            Choice::All => !is_extra(it) || it.result.is_ok(),
            Choice::Named(_) => true,
            Choice::Single => !is_extra(it),
        });
    }
    // Two projects may have the same sources.
    let mut seen = HashSet::new();
    outcomes.retain(|it| it.result.as_ref().map_or(true, |it| seen.insert(deployed_files(it))));
    let output = Output::of(choose(outcomes, choice, paths)?, warnings).map_err(|mut error| {
        let others = error.others.iter_mut().flat_map(|other| &mut other.calls);
        for (file, _) in error.calls.iter_mut().chain(others).filter_map(|it| it.place.as_mut()) {
            *file = sources.locate(file).display().to_string();
        }
        error
    })?;
    output.warnings.iter().for_each(|warning| notices.warn(warning));
    output.contracts.iter().filter_map(size_warning).for_each(|warning| notices.warn(warning));
    Ok(Compiled { contracts: output.contracts, sources })
}

fn choose(
    mut outcomes: Vec<Outcome>,
    choice: Choice<'_>,
    paths: &[PathBuf],
) -> Result<Vec<Outcome>> {
    let wanted = match choice {
        Choice::All => return Ok(outcomes),
        Choice::Single if outcomes.len() == 1 => return Ok(outcomes),
        Choice::Single => paths.first().and_then(|it| it.file_stem()),
        Choice::Named(name) => Some(name.as_ref()),
    };
    let names = distinct_names(outcomes.iter().map(|it| (&*it.name, &*it.class)));
    let inputs = paths.iter().map(|it| it.display()).join(" ");
    let is_wanted = |name: &&str| wanted.is_some_and(|wanted| wanted.eq_ignore_ascii_case(name));
    match names.iter().positions(is_wanted).collect_vec()[..] {
        [] => bail!("{inputs} holds {}; choose with --contract NAME", names.join(", ")),
        [index] => Ok(vec![outcomes.swap_remove(index)]),
        [index, ..] => {
            bail!(
                "{inputs} holds several contracts called {}; compile each by itself",
                names[index]
            )
        }
    }
}

fn size_warning(contract: &Contract) -> Option<String> {
    let size = deployed_size(contract).filter(|&size| size > MAX_DEPLOYED_SIZE)?;
    Some(format!(
        "{}: its NEF file and manifest have {} bytes, and one transaction can deploy {}",
        contract.name,
        grouped(size),
        grouped(MAX_DEPLOYED_SIZE)
    ))
}

impl Compiled {
    /// The contract, where one was chosen, with its documents' paths from the current folder.
    pub(super) fn into_one(self) -> Result<Contract> {
        let Self { mut contracts, sources } = self;
        let mut contract = contracts.pop().context("there is no contract in it")?;
        for document in &mut contract.debug_info.documents {
            *document = sources.locate(document).display().to_string();
        }
        Ok(contract)
    }
}
