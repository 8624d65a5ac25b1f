//! Finds a project's files, and the inputs in a folder.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};
use walkdir::{DirEntry, WalkDir};

use super::project;
use crate::files::extension;

/// `path` as it is spelt on the disk. Projects are mostly written on Windows, which ignores letter case.
pub(super) fn as_on_disk(path: &Path) -> PathBuf {
    let (false, Some(folder), Some(name)) = (path.exists(), path.parent(), path.file_name()) else {
        return path.into();
    };
    let folder = as_on_disk(folder);
    let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
    let same = entries.map(|it| it.file_name()).filter(|it| it.eq_ignore_ascii_case(name)).min();
    folder.join(same.as_deref().unwrap_or(name))
}

/// What a folder stands for: the projects in it; or else those below it that are for contracts; or else,
/// if it has no projects, its sources.
pub(super) fn inputs_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_project = |path: &PathBuf| extension(path) == "csproj";
    let mut own = files(folder, |entry| entry.depth() == 1 && !entry.file_type().is_dir())?;
    own.retain(is_project);
    if !own.is_empty() {
        return Ok(own);
    }
    let all = files(folder, |entry| {
        let name = entry.file_name().to_string_lossy();
        !(name.starts_with('.') || ["bin", "obj", "node_modules", "target"].contains(&&*name))
    })?;
    Ok(if all.iter().any(is_project) {
        all.into_iter().filter(|it| is_project(it) && project::is_for_contracts(it)).collect()
    } else {
        all.into_iter().filter(|it| extension(it) == "cs").collect()
    })
}

/// The files that a path with wildcards stands for.
pub(super) fn expand(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let Some(wildcard) = pattern.find(['*', '?']) else {
        return Ok(vec![as_on_disk(&folder.join(pattern))]);
    };
    let (base, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |it| it + 1));
    let rest = if rest.ends_with("**") { format!("{rest}/*") } else { rest.into() };
    let wanted = Pattern::new(&rest.replace('[', "[[]")).with_context(|| pattern.to_owned())?;
    let options = MatchOptions {
        require_literal_separator: true,
        case_sensitive: false,
        ..MatchOptions::new()
    };
    let base = as_on_disk(&folder.join(base));
    let depth = rest.split('/').count();
    let is_in_reach = |entry: &DirEntry| rest.contains("**") || entry.depth() <= depth;
    let mut files = if base.join(".").is_dir() { files(&base, is_in_reach)? } else { Vec::new() };
    files.retain(|it| it.strip_prefix(&base).is_ok_and(|it| wanted.matches_path_with(it, options)));
    Ok(files)
}

/// Every `.cs` file below the project, outside hidden folders and those of builds.
pub(super) fn default_sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files(folder, |entry| {
        let name = entry.file_name().to_string_lossy();
        !(name.starts_with('.') || (entry.depth() == 1 && ["bin", "obj"].contains(&&*name)))
    })?;
    files.retain(|path| extension(path) == "cs");
    Ok(files)
}

/// In order of their names. Links are followed, but no folder is entered twice.
fn files(folder: &Path, is_wanted: impl Fn(&DirEntry) -> bool) -> Result<Vec<PathBuf>> {
    let root = folder.join(".");
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    let mut is_new = |it: &DirEntry| {
        !it.file_type().is_dir() || it.path().canonicalize().is_ok_and(|it| seen.insert(it))
    };
    let entries = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|it| (it.depth() == 0 || is_wanted(it)) && is_new(it)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                files.push(folder.join(entry.path().strip_prefix(&root)?));
            }
            // A link that leads nowhere, or in a circle, hides no source.
            Err(error) if !error.path().is_some_and(Path::is_symlink) => return Err(error.into()),
            _ => {}
        }
    }
    Ok(files)
}
