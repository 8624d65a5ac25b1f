//! Compiling C# and Java to NeoVM: first with the language's own compiler, and then with pila's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use pila_compiler::{Contract, Options};
use pila_debug::grouped;

use super::{Sources, output::deployed_size};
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

/// The result of compiling some files.
pub struct Compiled {
    /// Every contract in them.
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
    options: Options,
    placeholders: &[(String, String)],
    notices: &Notices,
) -> Result<Compiled> {
    let placeholders = &placeholder_values(placeholders)?;
    paths.iter().try_for_each(|path| check_input(path))?;
    let distinct = paths.iter().unique_by(|it| it.canonicalize().unwrap_or_else(|_| it.into()));
    let (in_csharp, in_java): (Vec<_>, Vec<_>) =
        distinct.cloned().partition(|path| csharp::is_input(path));
    let assemblies = csharp::build(&in_csharp, options, notices)?;
    let classes = java::build(&in_java, options, notices)?;
    let sources =
        paths.iter().chain(&assemblies.sources).chain(&classes.sources).unique().cloned().collect();
    let sources = Sources(sources);
    let output = pila_compiler::compile_with_placeholders(
        &[assemblies.inputs, classes.inputs].concat(),
        Options { framework: assemblies.version, devpack: classes.version, ..options },
        placeholders,
    )
    .map_err(|mut error| {
        for (file, _) in error.calls.iter_mut().filter_map(|call| call.place.as_mut()) {
            *file = sources.locate(file).display().to_string();
        }
        error
    })?;
    output.warnings.iter().for_each(|warning| notices.warn(warning));
    output.contracts.iter().filter_map(size_warning).for_each(|warning| notices.warn(warning));
    Ok(Compiled { contracts: output.contracts, sources })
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
    /// The contract with this `name`. Without a name it is the only one, or else the one that is named
    /// like the `file`.
    pub(super) fn into_one(self, file: &Path, name: Option<&str>) -> Result<Contract> {
        let Self { mut contracts, sources } = self;
        let names = contracts.iter().map(|contract| &contract.name).join(", ");
        if contracts.len() > 1 || name.is_some() {
            let wanted = name.map(AsRef::as_ref).or(file.file_stem());
            contracts.retain(|contract| {
                wanted.is_some_and(|it| it.eq_ignore_ascii_case(&contract.name))
            });
        }
        let mut contract = contracts.pop().with_context(|| {
            format!("{} holds {names}; choose with --contract NAME", file.display())
        })?;
        for document in &mut contract.debug_info.documents {
            *document = sources.locate(document).display().to_string();
        }
        Ok(contract)
    }
}
