//! Gradle's and Maven's projects. Compiling never runs the user's code, so they are read, not built.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{gradle, maven};

const BUILD_FILES: [&str; 5] =
    ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "pom.xml"];

pub(super) const DEFAULT_SOURCES: &str = "src/main/java";

/// One module of a build.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Project {
    pub file: PathBuf,
    /// Its folders of main sources.
    pub sources: Vec<PathBuf>,
    /// Those of the modules that it depends on, directly or not.
    pub used_sources: Vec<PathBuf>,
    /// The version of its neow3j dependency, as written. What could not be evaluated has a `$`.
    pub devpack: Option<String>,
    /// The class that neow3j's plugin is told to compile.
    pub contract: Option<String>,
}

/// A module as a build file has it. Its paths are absolute.
pub(super) struct Module {
    pub project: Project,
    /// The indices of the modules that it depends on.
    pub dependencies: Vec<usize>,
    /// Whether it is the module whose build file was given, or one that is a part of that.
    pub is_asked_for: bool,
}

pub(super) fn is_build_file(path: &Path) -> bool {
    BUILD_FILES.iter().any(|name| path.ends_with(name))
}

pub(super) fn build_file_in(folder: &Path) -> Option<PathBuf> {
    BUILD_FILES.iter().map(|name| folder.join(name)).find(|it| it.is_file())
}

/// The nearest build file in the folders above an absolute path.
pub(super) fn build_file_above(path: &Path) -> Option<PathBuf> {
    path.ancestors().skip(1).find_map(build_file_in)
}

/// The project of a build file, and those of its modules.
pub(super) fn read(file: &Path) -> Result<Vec<Project>> {
    let whole = std::path::absolute(file)?;
    let folder = whole.parent().unwrap_or(&whole).canonicalize();
    let folder = folder.with_context(|| file.display().to_string())?;
    let modules =
        if file.ends_with("pom.xml") { maven::read(&folder) } else { gradle::read(&folder) }?;
    let sources_of = |index: usize| modules[index].project.sources.iter().map(|it| shown(it));
    let project = |(index, module): (usize, &Module)| {
        let mut used = BTreeSet::new();
        let mut pending = module.dependencies.clone();
        while let Some(next) = pending.pop() {
            if next != index && used.insert(next) {
                pending.extend(&modules[next].dependencies);
            }
        }
        let inherited = || used.iter().find_map(|&it| modules[it].project.devpack.clone());
        Project {
            file: shown(&module.project.file),
            sources: sources_of(index).collect(),
            used_sources: used.iter().copied().flat_map(sources_of).collect(),
            devpack: module.project.devpack.clone().or_else(inherited),
            contract: module.project.contract.clone(),
        }
    };
    Ok(modules.iter().enumerate().filter(|it| it.1.is_asked_for).map(project).collect())
}

/// `folder` joined with a path from a build file, which may have been written on Windows.
pub(super) fn join(folder: &Path, relative: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in folder.join(relative.replace('\\', "/")).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            part => path.push(part),
        }
    }
    path
}

/// An absolute path as the user would write it.
pub(super) fn shown(path: &Path) -> PathBuf {
    let here = std::env::current_dir().and_then(|it| it.canonicalize()).unwrap_or_default();
    match path.strip_prefix(here) {
        Ok(relative) if relative.as_os_str().is_empty() => ".".into(),
        relative => relative.unwrap_or(path).into(),
    }
}

/// Chooses the devpack's version from a module's neow3j artifacts, each a name and a version. The
/// others share its version, and bring it in. Several versions cannot be chosen between.
pub(super) fn devpack_version(artifacts: &[(String, String)]) -> Option<String> {
    let name = ["devpack", "compiler", "devpack-test", "gradle-plugin"]
        .into_iter()
        .find(|name| artifacts.iter().any(|it| it.0 == *name))?;
    let of_name = artifacts.iter().filter(|it| it.0 == name && !it.1.is_empty());
    let mut versions: BTreeSet<_> = of_name.map(|it| it.1.clone()).collect();
    Some(versions.pop_first().filter(|_| versions.is_empty()).unwrap_or_default())
}

#[cfg(test)]
mod tests;
