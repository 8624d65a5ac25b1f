//! From C# sources, projects and folders to assemblies.

mod encoding;
mod files;
mod msbuild;
mod project;
mod release;
mod sdk;

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use pila_compiler::{
    Input, Options, Version,
    library::{Framework, UNNAMED_ASSEMBLY},
};
use project::Project;
use sdk::{Sdk, Settings};

use super::{Built, CompilerError};
use crate::{
    Notices,
    files::{extension, read_bytes},
};

/// Each round leaves out the files of a library that had errors, which can break those that used them.
const MAX_LIBRARY_ROUNDS: usize = 8;

/// Whether a path names C#: a source, an assembly, a project, or a folder that has some.
pub(crate) fn is_input(path: &Path) -> bool {
    if path.is_dir() {
        files::inputs_in(path).is_ok_and(|inputs| !inputs.is_empty())
    } else {
        ["cs", "csproj", "dll"].contains(&extension(path).as_str())
    }
}

/// The release of the framework that the projects among `paths` name, if they can be read.
pub(crate) fn named_release(paths: &[PathBuf]) -> Option<Version> {
    let projects = read_projects(&without_folders(paths).ok()?, &Notices::default()).ok()?;
    release::named_by(&projects).ok()?
}

/// The assemblies of `paths`, which are all inputs.
pub(crate) fn build(paths: &[PathBuf], options: Options, notices: &Notices) -> Result<Built> {
    let paths = without_folders(paths)?;
    let given: Vec<_> =
        with_extension(&paths, "dll").iter().map(|it| read_assembly(it)).try_collect()?;
    let projects = read_projects(&paths, notices)?;
    if projects.is_empty() {
        return Ok(Built { inputs: given, version: options.framework, ..Built::default() });
    }
    let named =
        options.framework.map_or_else(|| release::named_by(&projects), |it| Ok(Some(it)))?;
    let framework = Framework::of(options.target, named)?;
    let sources = projects.iter().flat_map(|it| it.sources.iter().cloned()).collect_vec();
    let whole: Vec<_> = sources.iter().map(|path| path.canonicalize()).try_collect()?;
    let mut folders = whole[0].ancestors().skip(1);
    let root = folders.find(|root| whole.iter().all(|it| it.starts_with(root)));
    whole.iter().unique().try_for_each(|path| encoding::check(path))?;
    let sdk = Sdk::find()?;
    let compile = |framework| {
        let root = root.unwrap_or(Path::new("/"));
        compile(&sdk, &projects, &given, Settings { root, framework, optimize: options.optimize })
    };
    let (framework, built) = match named {
        Some(_) => (framework, compile(framework)?),
        None => release::newest_that_fits(options.target, compile, notices)?,
    };
    let libraries = projects.iter().zip(&built).filter(|(project, _)| project.is_library);
    Ok(Built {
        libraries: libraries.filter_map(|(_, input)| Some(input.as_ref()?.name.clone())).collect(),
        inputs: given.into_iter().chain(built.into_iter().flatten()).collect(),
        sources,
        version: Some(framework.version),
    })
}

fn without_folders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let expand =
        |it: &PathBuf| if it.is_dir() { files::inputs_in(it) } else { Ok(vec![it.clone()]) };
    paths.iter().map(expand).flatten_ok().collect()
}

fn with_extension(paths: &[PathBuf], ending: &str) -> Vec<PathBuf> {
    paths.iter().filter(|path| extension(path) == ending).cloned().collect()
}

fn read_assembly(path: &Path) -> Result<Input> {
    let symbols = Some(path.with_extension("pdb")).filter(|it| it.is_file());
    Ok(Input {
        name: path.display().to_string(),
        bytes: read_bytes(path)?,
        symbols: symbols.as_deref().map(read_bytes).transpose()?,
    })
}

/// The projects among `paths`. Sources that are given beside them make one more, which may use them all.
fn read_projects(paths: &[PathBuf], notices: &Notices) -> Result<Vec<Project>> {
    let mut projects = project::read_all(&with_extension(paths, "csproj"), notices)?;
    let sources = with_extension(paths, "cs");
    if !sources.is_empty() {
        let references = (0..projects.len()).collect();
        projects.push(Project { sources, references, ..Project::default() });
    }
    Ok(projects)
}

/// An assembly for each project, or none for a library of which nothing compiles. All may use the `given`
/// ones.
fn compile(
    sdk: &Sdk,
    projects: &[Project],
    given: &[Input],
    settings: Settings<'_>,
) -> Result<Vec<Option<Input>>> {
    let mut built: Vec<Option<Input>> = Vec::new();
    let mut library_errors = String::new();
    for (index, project) in projects.iter().enumerate() {
        // Assemblies are told apart by name.
        let is_taken = |name: &String| {
            projects[..index].iter().any(|it| it.name.as_ref() == Some(name))
                || given.iter().any(|it| Path::new(&it.name).file_stem() == Some(name.as_ref()))
        };
        let name = project.name.clone().filter(|name| !is_taken(name));
        let name = name.unwrap_or_else(|| format!("{UNNAMED_ASSEMBLY}-{index}"));
        let referenced = project.references.iter().filter_map(|&it| built[it].as_ref());
        let usable = given.iter().chain(referenced).collect_vec();
        let compile = |sources: &[PathBuf]| sdk.compile(project, sources, &name, &usable, settings);
        let sources: Vec<_> = project.sources.iter().map(|it| it.canonicalize()).try_collect()?;
        let assembly = if project.is_library {
            compile_what_can_be(sources, compile, &mut library_errors)?
        } else {
            Some(compile(&sources).map_err(|error| with_library_errors(error, &library_errors))?)
        };
        built.push(assembly);
    }
    Ok(built)
}

/// Compiles a referenced project without the files that have errors, and adds those to `errors`. Such a
/// project is often shared with programs off the chain, and uses packages that pila does not fetch.
fn compile_what_can_be(
    mut sources: Vec<PathBuf>,
    compile: impl Fn(&[PathBuf]) -> Result<Input>,
    errors: &mut String,
) -> Result<Option<Input>> {
    for round in 0..MAX_LIBRARY_ROUNDS {
        let output = match compile(&sources) {
            Ok(assembly) => return Ok(Some(assembly)),
            Err(error) => error.downcast::<CompilerError>()?.output,
        };
        // An error's line starts with the file's path, from the current folder if it is below that.
        let named =
            output.lines().filter_map(|line| line.split_once("): error ")?.0.rsplit_once('('));
        let broken =
            named.filter_map(|(path, _)| Path::new(path).canonicalize().ok()).collect_vec();
        let count = sources.len();
        sources.retain(|path| !broken.contains(path));
        if round == 0 {
            errors.push_str(&output);
        }
        if sources.is_empty() || sources.len() == count {
            break;
        }
    }
    Ok(None)
}

/// What a project lacks may be in a file that was left out of a library.
fn with_library_errors(mut error: anyhow::Error, library_errors: &str) -> anyhow::Error {
    if let Some(CompilerError { output, .. }) = error.downcast_mut()
        && !library_errors.is_empty()
    {
        output.push_str(
            "note: files of the projects that it refers to were left out, for these errors:\n",
        );
        output.push_str(library_errors);
    }
    error
}
