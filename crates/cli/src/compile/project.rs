//! Reads a `.csproj` for its sources and the few settings that change their meaning.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::msbuild::{Evaluation, Item};
use crate::input::extension;

const MAX_DEPTH: usize = 64;

/// What becomes one assembly.
#[derive(Default)]
pub(super) struct Project {
    pub sources: Vec<PathBuf>,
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
pub(super) fn read_all(paths: &[PathBuf]) -> Result<Vec<Project>> {
    let (mut projects, mut seen) = (Vec::new(), Vec::new());
    paths.iter().try_for_each(|path| visit(path, 0, &mut seen, &mut projects))?;
    Ok(projects)
}

fn visit(
    path: &Path,
    depth: usize,
    seen: &mut Vec<PathBuf>,
    projects: &mut Vec<Project>,
) -> Result<()> {
    let name = || path.display().to_string();
    ensure!(path.is_file(), "{}: No such file", name());
    ensure!(
        depth < MAX_DEPTH,
        "{}: projects refer to each other more than {MAX_DEPTH} deep",
        name()
    );
    let identity = path.canonicalize()?;
    if seen.contains(&identity) {
        return Ok(());
    }
    seen.push(identity);
    let (settings, folder) = (Evaluation::of(path)?, path.parent().unwrap_or(Path::new("")));
    let items = |kind| settings.items.iter().filter(move |item| item.kind == kind);
    for item in items("ProjectReference").filter(|item| !is_devpack(item)) {
        for reference in item.paths("Include").with_context(name)? {
            visit(&folder.join(reference), depth + 1, seen, projects)?;
        }
    }
    let has_implicit_usings = ["true", "enable"].iter().any(|it| settings.is("ImplicitUsings", it));
    let symbols = settings.get("DefineConstants").split([';', ',']).map(str::trim);
    projects.push(Project {
        sources: sources(&settings, folder).with_context(name)?,
        // The SDK's other implicit namespaces are of no use to a contract, and one has a second `List`.
        usings: items("Using")
            .filter_map(using)
            .chain(has_implicit_usings.then(|| "System".into()))
            .collect(),
        symbols: symbols.filter(|it| is_name(it)).map(Into::into).collect(),
        checks_overflow: settings.is("CheckForOverflowUnderflow", "true"),
    });
    Ok(())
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
        _ if item.get("Static").eq_ignore_ascii_case("true") => format!("static {name}"),
        _ => name.into(),
    })
}

fn sources(settings: &Evaluation, folder: &Path) -> Result<Vec<PathBuf>> {
    let has_default_items = settings.has_sdk
        && !["EnableDefaultItems", "EnableDefaultCompileItems"]
            .iter()
            .any(|it| settings.is(it, "false"));
    let mut sources = if has_default_items { default_sources(folder)? } else { Vec::new() };
    for item in settings.items.iter().filter(|item| item.kind == "Compile") {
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
    if !pattern.contains(['*', '?']) {
        return Ok(vec![folder.join(pattern)]);
    }
    let pattern = if pattern.ends_with("**") { format!("{pattern}/*") } else { pattern.into() };
    let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy()))
        .join(pattern.replace('[', "[[]"));
    Ok(glob::glob(&whole.to_string_lossy())
        .with_context(|| pattern.clone())?
        .flatten()
        .filter(|it| it.is_file())
        .collect())
}

/// Every `.cs` file below the project, outside hidden folders and those of builds.
fn default_sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || (entry.depth() == 1 && ["bin", "obj"].contains(&&*name)))
    };
    let entries =
        WalkDir::new(folder.join(".")).sort_by_file_name().into_iter().filter_entry(is_source);
    let paths = entries
        .map(|entry| entry.map(|it| it.path().components().collect::<PathBuf>()))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(paths.into_iter().filter(|path| extension(path) == "cs" && path.is_file()).collect())
}
