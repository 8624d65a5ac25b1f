//! Reads a `.csproj` for its sources and the few settings that change their meaning.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use glob::{MatchOptions, Pattern};
use walkdir::{DirEntry, WalkDir};

use super::msbuild::{Evaluation, Item};
use crate::{Notices, files::extension};

const MAX_DEPTH: usize = 64;

/// The sources and settings that compile to one assembly.
#[derive(Default)]
pub(crate) struct Project {
    pub sources: Vec<PathBuf>,
    /// The earlier projects that it may use, by their indices in the list.
    pub references: BTreeSet<usize>,
    /// What follows `global using`.
    pub usings: Vec<String>,
    /// For `#if`.
    pub symbols: Vec<String>,
    pub checks_overflow: bool,
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter))
}

/// These projects and those that they refer to, each after all that it needs.
pub(crate) fn read_all(paths: &[PathBuf], notices: &Notices) -> Result<Vec<Project>> {
    let mut reader = Reader { notices: notices.clone(), ..Reader::default() };
    paths.iter().try_for_each(|path| reader.visit(path, 0).map(drop))?;
    Ok(reader.projects)
}

#[derive(Default)]
struct Reader {
    projects: Vec<Project>,
    /// A project has no index while those that it refers to are being read.
    indices: HashMap<PathBuf, Option<usize>>,
    notices: Notices,
}

impl Reader {
    /// Returns the project's index.
    fn visit(&mut self, path: &Path, depth: usize) -> Result<usize> {
        let name = || path.display().to_string();
        ensure!(
            depth < MAX_DEPTH,
            "{}: projects refer to each other more than {MAX_DEPTH} deep",
            name()
        );
        let identity = path.canonicalize()?;
        if let Some(index) = self.indices.get(&identity) {
            return index.with_context(|| format!("{}: its references lead back to it", name()));
        }
        self.indices.insert(identity.clone(), None);
        let settings = Evaluation::of(path, &self.notices)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut references = BTreeSet::new();
        for item in settings.items("ProjectReference").filter(|item| is_library(item)) {
            for reference in item.paths("Include").with_context(name)? {
                let other = folder.join(reference);
                ensure!(other.is_file(), "{}: {}: No such file", name(), other.display());
                let index = self.visit(&other, depth + 1)?;
                references.extend(self.projects[index].references.iter().chain([&index]));
            }
        }
        let index = self.projects.len();
        self.projects.push(describe(&settings, folder, references).with_context(name)?);
        self.indices.insert(identity, Some(index));
        Ok(index)
    }
}

fn describe(settings: &Evaluation, folder: &Path, references: BTreeSet<usize>) -> Result<Project> {
    let has_implicit_usings = ["true", "enable"].iter().any(|it| settings.is("ImplicitUsings", it));
    let symbols = settings.get("DefineConstants").split([';', ',']).map(str::trim);
    Ok(Project {
        sources: sources(settings, folder)?,
        references,
        // The SDK's other implicit namespaces are of no use to a contract, and one has a second `List`.
        usings: settings
            .items("Using")
            .filter_map(using)
            .chain(has_implicit_usings.then(|| "System".into()))
            .collect(),
        symbols: symbols.filter(|it| is_name(it)).map(Into::into).collect(),
        checks_overflow: settings.is("CheckForOverflowUnderflow", "true"),
    })
}

/// An analyser or a tool is referred to only so that it is built first.
fn is_library(reference: &Item) -> bool {
    !reference.is("ReferenceOutputAssembly", "false") && !is_devpack(reference)
}

/// Neo's framework, for which pila has its own, or the tools that come with it.
fn is_devpack(reference: &Item) -> bool {
    let file = reference.get("Include").rsplit(['/', '\\']).next().unwrap_or_default();
    [
        "SmartContract.Framework",
        "SmartContract.Analyzer",
        "SmartContract.Testing",
        "Compiler.CSharp",
    ]
    .iter()
    .any(|name| file == format!("Neo.{name}.csproj"))
}

fn using(item: &Item) -> Option<String> {
    let name = Some(item.get("Include")).filter(|it| is_name(it))?;
    Some(match item.get("Alias") {
        alias if is_name(alias) => format!("{alias} = {name}"),
        _ if item.is("Static", "true") => format!("static {name}"),
        _ => name.into(),
    })
}

fn sources(settings: &Evaluation, folder: &Path) -> Result<Vec<PathBuf>> {
    let has_default_items = settings.has_sdk
        && !["EnableDefaultItems", "EnableDefaultCompileItems"]
            .iter()
            .any(|it| settings.is(it, "false"));
    let mut sources = if has_default_items { default_sources(folder)? } else { Vec::new() };
    for item in settings.items("Compile") {
        let matching = |attribute: &str| -> Result<Vec<PathBuf>> {
            let lists = item.paths(attribute)?.into_iter().map(|it| expand(folder, &it));
            Ok(lists.collect::<Result<Vec<_>>>()?.concat())
        };
        let without = |mut paths: Vec<PathBuf>, attribute: &str| -> Result<Vec<PathBuf>> {
            let unwanted: Vec<_> =
                matching(attribute)?.iter().filter_map(|it| it.canonicalize().ok()).collect();
            paths.retain(|it| !it.canonicalize().is_ok_and(|it| unwanted.contains(&it)));
            Ok(paths)
        };
        sources = without(sources, "Remove")?;
        sources.extend(without(matching("Include")?, "Exclude")?);
    }
    if let Some(missing) = sources.iter().find(|it| !it.is_file()) {
        bail!("{}: No such file", missing.display());
    }
    ensure!(!sources.is_empty(), "it has no .cs files");
    Ok(sources)
}

fn expand(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let Some(wildcard) = pattern.find(['*', '?']) else { return Ok(vec![folder.join(pattern)]) };
    let (base, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |it| it + 1));
    let rest = if rest.ends_with("**") { format!("{rest}/*") } else { rest.into() };
    let wanted = Pattern::new(&rest.replace('[', "[[]")).with_context(|| pattern.to_owned())?;
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let base = folder.join(base);
    let depth = rest.split('/').count();
    let is_in_reach = |entry: &DirEntry| rest.contains("**") || entry.depth() <= depth;
    let mut files = if base.join(".").is_dir() { files(&base, is_in_reach)? } else { Vec::new() };
    files.retain(|it| it.strip_prefix(&base).is_ok_and(|it| wanted.matches_path_with(it, options)));
    Ok(files)
}

/// Every `.cs` file below the project, outside hidden folders and those of builds.
fn default_sources(folder: &Path) -> Result<Vec<PathBuf>> {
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
