//! Reads a `.csproj` for its sources and the few settings that change their meaning.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use roxmltree::{Document, Node};
use walkdir::WalkDir;

use crate::{
    input::{extension, read_text},
    output::remark,
};

#[derive(Default)]
pub(super) struct Project {
    pub sources: Vec<PathBuf>,
    /// Namespaces that every file uses.
    pub usings: Vec<String>,
    /// For `#if`.
    pub symbols: Vec<String>,
    pub checks_overflow: bool,
    /// The project files that were read.
    pub files: Vec<PathBuf>,
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter))
}

impl Project {
    /// Adds a project, and those that it refers to.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let text = read_text(&path)?;
            let identity = path.canonicalize()?;
            if !self.files.contains(&identity) {
                self.files.push(identity);
                pending
                    .extend(self.read(&path, &text).with_context(|| path.display().to_string())?);
            }
        }
        ensure!(!self.sources.is_empty(), "{}: it has no .cs files", path.display());
        Ok(())
    }

    /// Gives the projects that it refers to.
    fn read(&mut self, path: &Path, text: &str) -> Result<Vec<PathBuf>> {
        let document = Document::parse(text.trim_start()).context("it is not XML")?;
        let (root, folder) = (document.root_element(), path.parent().unwrap_or(Path::new("")));
        ensure!(root.has_tag_name("Project"), "it is not a project");
        let (mut items, mut references) = (Vec::new(), Vec::new());
        // Projects of the old form list their files.
        let mut has_default_items =
            root.has_attribute("Sdk") || root.children().any(|it| it.has_tag_name("Sdk"));
        for node in root
            .children()
            .filter(|it| it.tag_name().name().ends_with("Group"))
            .flat_map(|group| group.children())
        {
            let (name, value) = (node.tag_name().name(), node.text().unwrap_or_default().trim());
            let is_on = ["true", "enable"].iter().any(|it| it.eq_ignore_ascii_case(value));
            let matters =
                ["Compile", "ProjectReference", "DefineConstants", "CheckForOverflowUnderflow"]
                    .contains(&name);
            if matters && !applies(node, path) {
                continue;
            }
            match name {
                "EnableDefaultItems" | "EnableDefaultCompileItems" => has_default_items &= is_on,
                "CheckForOverflowUnderflow" => self.checks_overflow = is_on,
                "DefineConstants" => self.symbols.extend(
                    value.split([';', ',']).map(str::trim).filter(|it| is_name(it)).map(Into::into),
                ),
                "ImplicitUsings" if is_on => self.usings.push("System".into()),
                "Using" if node.attributes().len() == 1 => self
                    .usings
                    .extend(node.attribute("Include").filter(|it| is_name(it)).map(Into::into)),
                "Compile" => items.push(node),
                "ProjectReference" => references.extend(
                    patterns(node, "Include")?
                        .into_iter()
                        .filter(|it| !it.contains("/Neo."))
                        .map(|it| folder.join(it)),
                ),
                _ => {}
            }
        }
        let mut sources = if has_default_items { default_sources(folder)? } else { Vec::new() };
        for item in items {
            let matching = |attribute: &str| -> Result<Vec<PathBuf>> {
                Ok(patterns(item, attribute)?
                    .iter()
                    .map(|it| expand(folder, it))
                    .collect::<Result<Vec<_>>>()?
                    .concat())
            };
            let unwanted: Vec<_> = [matching("Remove")?, matching("Exclude")?]
                .concat()
                .iter()
                .filter_map(|it| it.canonicalize().ok())
                .collect();
            sources.extend(matching("Include")?);
            sources.retain(|it| !it.canonicalize().is_ok_and(|it| unwanted.contains(&it)));
        }
        if let Some(missing) = sources.iter().find(|it| !it.is_file()) {
            bail!("{}: No such file", missing.display());
        }
        self.sources.extend(sources);
        Ok(references)
    }
}

/// Whether it holds in a Release build. A condition on anything else would take MSBuild to judge.
fn applies(node: Node<'_, '_>, path: &Path) -> bool {
    node.ancestors().filter_map(|it| it.attribute("Condition")).all(|condition| {
        let filled =
            condition.replace("$(Configuration)", "Release").replace("$(Platform)", "AnyCPU");
        let sides = |operator: &str| {
            filled.split_once(operator).map(|(a, b)| a.trim().eq_ignore_ascii_case(b.trim()))
        };
        let is_simple = !filled.contains('(') && filled.matches('\'').count() == 4;
        sides("==").or(sides("!=").map(|is_equal| !is_equal)).filter(|_| is_simple).unwrap_or_else(
            || {
                remark(
                    "warning",
                    &format!(
                        "{}: <{}> is left out, as pila cannot judge {condition}",
                        path.display(),
                        node.tag_name().name()
                    ),
                );
                false
            },
        )
    })
}

fn patterns(node: Node<'_, '_>, attribute: &str) -> Result<Vec<String>> {
    let text = node.attribute(attribute).unwrap_or_default().replace('\\', "/");
    let text = text
        .replace("$(MSBuildThisFileDirectory)", "./")
        .replace("$(MSBuildProjectDirectory)", ".");
    ensure!(
        !text.contains("$(") && !text.contains("@("),
        "pila runs no MSBuild, so it cannot tell what {text} is; give the .cs files themselves"
    );
    Ok(text.split(';').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect())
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
