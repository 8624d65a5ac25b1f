//! Compiling C# and Java to NeoVM: first with the language's own compiler, and then with pila's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use pila_compiler::{Contract, Input, Options};
use pila_debug::grouped;

use super::{Sources, output::deployed_size};
use crate::{
    Notices,
    code::placeholder_values,
    files::{extension, read_bytes},
    toolchains::{csharp, java, project, project::Project},
};

/// A transaction's script has at most 65,535 bytes, of which the call to `deploy` takes 45.
const MAX_DEPLOYED_SIZE: u64 = 65_490;

/// Whether a file's extension is one of C#'s or Java's, as source or as bytecode.
pub fn is_compilable(path: &Path) -> bool {
    ["cs", "csproj", "dll", "java", "class", "jar"].contains(&extension(path).as_str())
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

/// Compiles sources, projects, assemblies and classes together. `placeholders` has the text for each of
/// Java's string literals `"${NAME}"`.
pub fn compile(
    paths: &[PathBuf],
    options: Options,
    placeholders: &[(String, String)],
    notices: &Notices,
) -> Result<Compiled> {
    let placeholders = &placeholder_values(placeholders)?;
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
    let mut assemblies = read(with(&["dll"]))?;
    let mut classes = read(java::with_nested_classes(with(&["class", "jar"]))?)?;
    let mut projects = project::read_all(&with(&["csproj"]), notices)?;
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
