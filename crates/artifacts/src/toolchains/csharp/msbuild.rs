//! As much of MSBuild as can be had without running it: properties, imports and plain conditions,
//! as they are in a Release build.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use roxmltree::{Document, Node, ParsingOptions};

use super::files::as_on_disk;
use crate::{Notices, files::read_text};

pub(super) const FRAMEWORK: &str = "Neo.SmartContract.Framework";

/// A property that is defined by itself doubles with each line.
const MAX_VALUE: usize = 1 << 16;

/// Bounds the depth of imports too.
const MAX_FILES: usize = 64;

/// Of one file. The parser recurses, so this bounds its depth too.
const MAX_NODES: u32 = 10_000;

/// The properties and items that change what is compiled. Ignoring any other needs no warning.
const RELEVANT_SETTINGS: [&str; 10] = [
    FRAMEWORK,
    "CheckForOverflowUnderflow",
    "Compile",
    "DefineConstants",
    "EnableDefaultCompileItems",
    "EnableDefaultItems",
    "ImplicitUsings",
    "Import",
    "ProjectReference",
    "Using",
];

pub(super) struct Item {
    kind: String,
    /// By their names in lower case.
    attributes: HashMap<String, String>,
}

impl Item {
    pub fn get(&self, attribute: &str) -> &str {
        self.attributes.get(&attribute.to_lowercase()).map_or("", |it| it)
    }

    pub fn is(&self, attribute: &str, value: &str) -> bool {
        self.get(attribute).eq_ignore_ascii_case(value)
    }

    /// Whether it is about the package of Neo's framework.
    pub fn is_framework(&self) -> bool {
        self.is("Include", FRAMEWORK) || self.is("Update", FRAMEWORK)
    }

    /// The parts of a list of paths.
    pub fn paths(&self, attribute: &str) -> Result<Vec<String>> {
        paths(self.get(attribute))
    }
}

/// An item as it is written. MSBuild looks at items only when every property has its last value.
struct Declared {
    item: Item,
    /// Its group's and its own.
    conditions: Vec<String>,
    file: PathBuf,
}

#[derive(Default)]
pub(super) struct Evaluation {
    /// By their names in lower case.
    properties: HashMap<String, String>,
    declared: Vec<Declared>,
    items: Vec<Item>,
    /// Projects of the old form have none, and list their files.
    pub has_sdk: bool,
    files: Vec<PathBuf>,
    notices: Notices,
}

impl Evaluation {
    pub fn of(project: &Path, notices: &Notices) -> Result<Self> {
        let mut evaluation = Self { notices: notices.clone(), ..Self::default() };
        let whole = project.canonicalize()?;
        let folder = whole.parent().unwrap_or(&whole);
        evaluation.set("Configuration", "Release");
        evaluation.set("Platform", "AnyCPU");
        evaluation.set("MSBuildProjectDirectory", &folder.to_string_lossy());
        evaluation
            .set("MSBuildProjectName", &whole.file_stem().unwrap_or_default().to_string_lossy());
        let nearest = |name| folder.ancestors().map(|it| it.join(name)).find(|it| it.is_file());
        let files = [
            nearest("Directory.Build.props"),
            nearest("Directory.Packages.props"),
            Some(project.into()),
            nearest("Directory.Build.targets"),
        ];
        files.iter().flatten().try_for_each(|file| evaluation.read(file))?;
        for Declared { mut item, conditions, file } in std::mem::take(&mut evaluation.declared) {
            let setting = if item.is_framework() { FRAMEWORK } else { &item.kind };
            let holds = |it: &String| evaluation.holds(it, &file, [setting]);
            if conditions.iter().all(holds) {
                item.attributes.values_mut().for_each(|it| *it = evaluation.fill(it, &file));
                evaluation.items.push(item);
            }
        }
        Ok(evaluation)
    }

    pub fn get(&self, property: &str) -> &str {
        self.properties.get(&property.to_lowercase()).map_or("", |it| it)
    }

    pub fn items(&self, kind: &str) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.kind.eq_ignore_ascii_case(kind))
    }

    pub fn is(&self, property: &str, value: &str) -> bool {
        self.get(property).eq_ignore_ascii_case(value)
    }

    fn set(&mut self, property: &str, value: &str) {
        self.properties.insert(property.to_lowercase(), value.into());
    }

    fn read(&mut self, path: &Path) -> Result<()> {
        let text = read_text(path)?;
        let whole = path.canonicalize()?;
        if self.files.contains(&whole) {
            return Ok(());
        }
        self.files.push(whole.clone());
        self.evaluate(&text, &whole).with_context(|| path.display().to_string())
    }

    fn evaluate(&mut self, text: &str, file: &Path) -> Result<()> {
        ensure!(self.files.len() <= MAX_FILES, "the project has more than {MAX_FILES} imports");
        let options = ParsingOptions { nodes_limit: MAX_NODES, ..Default::default() };
        let document = Document::parse_with_options(text.trim_start(), options)
            .context("it is not XML that pila can read")?;
        let root = document.root_element();
        ensure!(name(root) == "Project", "it is not a project");
        self.has_sdk |= root.has_attribute("Sdk");
        let mut pending: Vec<_> = elements(root).rev().collect();
        while let Some(node) = pending.pop() {
            match name(node) {
                "Sdk" => self.has_sdk = true,
                "ItemGroup" => self.declared.extend(elements(node).map(|it| declare(it, file))),
                "Choose" => {
                    let taken = elements(node).find(|branch| self.applies(*branch, file));
                    pending.extend(taken.into_iter().flat_map(elements).rev());
                }
                "PropertyGroup" if self.applies(node, file) => {
                    elements(node).try_for_each(|property| self.assign(property, file))?;
                }
                "ImportGroup" if self.applies(node, file) => pending.extend(elements(node).rev()),
                "Import" if is_msbuilds_own(node) => {}
                "Import" if self.applies(node, file) => self.import(node, file)?,
                // What is in a target would count only if that ran.
                _ => {}
            }
        }
        Ok(())
    }

    fn assign(&mut self, property: Node<'_, '_>, file: &Path) -> Result<()> {
        if self.applies(property, file) {
            let value = self.fill(property.text().unwrap_or_default().trim(), file);
            ensure!(value.len() <= MAX_VALUE, "<{}> is too long", name(property));
            self.set(name(property), &value);
        }
        Ok(())
    }

    fn import(&mut self, node: Node<'_, '_>, file: &Path) -> Result<()> {
        let written = self.fill(node.attribute("Project").unwrap_or_default(), file);
        match paths(&written).as_deref() {
            _ if node.has_attribute("Sdk") => self.has_sdk = true,
            Ok([path]) if !path.contains('*') => {
                self.read(&as_on_disk(&file.parent().unwrap_or(file).join(path)))?;
            }
            _ => self.warn_of_ignored("Import", file, &written),
        }
        Ok(())
    }

    /// Puts in the properties' values. What only MSBuild knows stays as it is written.
    fn fill(&self, text: &str, file: &Path) -> String {
        let mut parts = text.split("$(");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let value = |property: &str| match &*property.to_lowercase() {
                "msbuildthisfiledirectory" => Some(format!("{}/", file.parent()?.display())),
                known if self.properties.contains_key(known) => Some(self.get(known).into()),
                own if own.starts_with("msbuild") || ["os", "solutiondir"].contains(&own) => None,
                other => {
                    other.chars().all(|it| it.is_alphanumeric() || it == '_').then(String::new)
                }
            };
            match part.split_once(')').and_then(|(property, rest)| Some((value(property)?, rest))) {
                Some((value, rest)) if filled.len() <= MAX_VALUE => filled.extend([&value, rest]),
                _ => filled.extend(["$(", part]),
            }
        }
        filled
    }

    fn warn_of_ignored(&self, setting: &str, file: &Path, reason: &str) {
        if RELEVANT_SETTINGS.iter().any(|it| it.eq_ignore_ascii_case(setting)) {
            let file = file.display();
            self.notices
                .warn(format!("{file}: <{setting}> is left out, as pila cannot judge {reason}"));
        }
    }

    fn applies(&self, node: Node<'_, '_>, file: &Path) -> bool {
        node.attribute("Condition")
            .is_none_or(|condition| self.holds(condition, file, node.descendants().map(name)))
    }

    /// `settings` are the names of what depends on the condition.
    fn holds<'a>(
        &self,
        condition: &str,
        file: &Path,
        settings: impl IntoIterator<Item = &'a str>,
    ) -> bool {
        let result = if condition.is_empty() {
            Some(true)
        } else {
            self.evaluate_condition(condition, file)
        };
        result.unwrap_or_else(|| {
            settings.into_iter().unique().for_each(|it| self.warn_of_ignored(it, file, condition));
            false
        })
    }

    /// Comparisons, `Exists` and `!Exists`, joined by `and` and `or`.
    fn evaluate_condition(&self, condition: &str, file: &Path) -> Option<bool> {
        let operand = |text: &str| {
            let text = text.trim();
            // A word or a property needs no quotes.
            let word = text.strip_prefix("$(").and_then(|it| it.strip_suffix(')')).unwrap_or(text);
            let is_word = word.chars().all(|it| it.is_alphanumeric() || "._".contains(it));
            let text = if is_word { text } else { text.strip_prefix('\'')?.strip_suffix('\'')? };
            Some(self.fill(text, file)).filter(|it| !text.contains('\'') && !it.contains("$("))
        };
        let are_equal = |(a, b)| Some(operand(a)?.eq_ignore_ascii_case(&operand(b)?));
        let term = |text| {
            let text: &str = str::trim(text);
            if let Some((function, path)) = text.strip_suffix(')').and_then(|it| it.split_once('('))
                && function.trim_matches(['!', ' ']).eq_ignore_ascii_case("Exists")
            {
                let path = operand(path)?.replace('\\', "/");
                let exists = !path.is_empty() && as_on_disk(&file.parent()?.join(path)).exists();
                return Some(exists != function.starts_with('!'));
            }
            text.split_once("==")
                .map_or_else(|| Some(!are_equal(text.split_once("!=")?)?), are_equal)
        };
        let plain = [(" AND ", " and "), (" And ", " and "), (" OR ", " or "), (" Or ", " or ")]
            .iter()
            .fold(condition.to_owned(), |text, (spelling, usual)| text.replace(spelling, usual));
        plain.split(" or ").try_fold(false, |any, terms| {
            Some(any | terms.split(" and ").try_fold(true, |all, it| Some(all & term(it)?))?)
        })
    }
}

/// Whether an import is of a file that comes with MSBuild or Visual Studio. Those name no sources.
fn is_msbuilds_own(import: Node<'_, '_>) -> bool {
    let path = import.attribute("Project").unwrap_or_default();
    path.starts_with("$(") && path.contains("Microsoft.")
}

fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn elements<'a, 'text>(node: Node<'a, 'text>) -> impl DoubleEndedIterator<Item = Node<'a, 'text>> {
    node.children().filter(Node::is_element)
}

fn declare(node: Node<'_, '_>, file: &Path) -> Declared {
    // What is said of an item can be written as attributes or as elements.
    let inner = elements(node).map(|it| (name(it), it.text().unwrap_or_default().trim()));
    let written = node.attributes().map(|it| (it.name(), it.value())).chain(inner);
    let attributes = written.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    let conditions = node.ancestors().take(2).filter_map(|it| it.attribute("Condition"));
    Declared {
        item: Item { kind: name(node).into(), attributes },
        conditions: conditions.map(Into::into).collect(),
        file: file.into(),
    }
}

fn paths(list: &str) -> Result<Vec<String>> {
    ensure!(
        !list.contains("$(") && !list.contains("@("),
        "pila runs no MSBuild, so it cannot tell what {list} is; give the .cs files themselves"
    );
    let parts = list.split(';').map(str::trim).filter(|it| !it.is_empty());
    Ok(parts.map(|it| it.replace('\\', "/")).collect())
}
