//! From Java's sources, folders and projects to class files.

mod gradle;
mod javac;
mod maven;
mod project;
mod release;
mod selection;
mod source;
mod tokens;

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use pila_compiler::{
    Input, Options, Version,
    library::{self, DEVPACK_RELEASES, Devpack},
};

use super::{Built, CompilerError, csharp};
use crate::{
    Notice, Notices,
    files::{extension, read_bytes},
};
use javac::{Classes, Javac};
use selection::Selection;
use source::Source;

fn is_bytecode(path: &Path) -> bool {
    ["class", "jar"].contains(&extension(path).as_str()) && !path.is_dir()
}

/// Whether a path names Java: a source, bytecode, a project, or a folder that has sources.
pub(crate) fn is_input(path: &Path) -> bool {
    if path.is_dir() && csharp::is_input(path) {
        // Beside a contract in C#, Java is usually only its client.
        source::files_in(path).any(|it| Source::read(&it).is_ok_and(|it| it.uses_devpack()))
    } else if path.is_dir() {
        project::build_file_in(path).is_some() || source::files_in(path).next().is_some()
    } else {
        extension(path) == "java" || is_bytecode(path) || project::is_build_file(path)
    }
}

/// The class files of `paths`, which are all inputs.
pub(crate) fn build(paths: &[PathBuf], options: Options, notices: &Notices) -> Result<Built> {
    let (compiled, others): (Vec<_>, Vec<_>) =
        paths.iter().cloned().partition(|it| is_bytecode(it));
    let read = |path: &PathBuf| -> Result<Input> {
        Ok(Input { name: path.display().to_string(), bytes: read_bytes(path)?, symbols: None })
    };
    let mut inputs: Vec<_> = with_nested_classes(compiled)?.iter().map(read).try_collect()?;
    if others.is_empty() {
        return Ok(Built { inputs, version: options.devpack, ..Built::default() });
    }
    let selection = Selection::of(&others, notices)?;
    let javac = Javac::new(&selection, &inputs)?;
    let named = options.devpack.map_or_else(|| selection.release(notices), |it| Ok(Some(it)))?;
    let (classes, version) = match named {
        Some(version) => (javac.run(&Devpack::of(version)?)?, version),
        None => with_newest_release_that_fits(&javac, notices)?,
    };
    let bytes = library::jar(&classes, &selection.contracts(&classes)?)?;
    inputs.push(Input { name: others[0].display().to_string(), bytes, symbols: None });
    Ok(Built { inputs, sources: selection.paths(), version: Some(version), ..Built::default() })
}

/// An older release is tried only if the last errors mention something that it had, since each run of
/// `javac` takes a second. If none fits, the error is that of the newest.
fn with_newest_release_that_fits(javac: &Javac, notices: &Notices) -> Result<(Classes, Version)> {
    let [older @ .., newest] = DEVPACK_RELEASES;
    let mut tried = Devpack::of(newest)?;
    let error = match javac.run(&tried) {
        Ok(classes) => return Ok((classes, newest)),
        Err(error) => error,
    };
    let printed = |error: &anyhow::Error| {
        error.downcast_ref::<CompilerError>().map(|it| it.output.clone()).unwrap_or_default()
    };
    let mut errors = printed(&error);
    for version in older.into_iter().rev() {
        let devpack = Devpack::of(version)?;
        let is_restored = |word: &str| {
            devpack.outdated_names.contains(word) && !tried.outdated_names.contains(word)
        };
        if !errors.split(|it: char| !it.is_alphanumeric()).any(is_restored) {
            continue;
        }
        match javac.run(&devpack) {
            Ok(classes) => {
                notices.push(Notice::Note(format!(
                    "the sources do not compile with neow3j's devpack {newest}, so pila used {version}; --framework VERSION chooses a release"
                )));
                return Ok((classes, version));
            }
            Err(error) => errors = printed(&error),
        }
        tried = devpack;
    }
    Err(error)
}

/// `javac` writes `A.B` to `A$B.class`, which users seldom think to name.
fn with_nested_classes(mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    for path in paths.clone().iter().filter(|path| extension(path) == "class") {
        let pattern = glob::Pattern::escape(&path.with_extension("").to_string_lossy());
        paths.extend(glob::glob(&format!("{pattern}$*.class"))?.flatten());
    }
    Ok(paths.into_iter().unique().collect())
}
