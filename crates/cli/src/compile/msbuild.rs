//! As much of MSBuild as can be had without running it: properties, imports and plain conditions,
//! as they are in a Release build.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};

use crate::{input::read_text, output::remark};

/// A property that is defined by itself doubles with each line.
const MAX_VALUE: usize = 1 << 16;

/// Bounds the depth of imports too.
const MAX_FILES: usize = 64;

/// The properties and items that change what is compiled. Nothing is said of others.
const HEEDED: [&str; 9] = [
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
    pub kind: String,
    attributes: HashMap<String, String>,
}

impl Item {
    pub fn get(&self, attribute: &str) -> &str {
        self.attributes.get(attribute).map_or("", |it| it)
    }

    /// The parts of a list of paths.
    pub fn paths(&self, attribute: &str) -> Result<Vec<String>> {
        let text = self.get(attribute);
        ensure!(
            !text.contains("$(") && !text.contains("@("),
            "pila runs no MSBuild, so it cannot tell what {text} is; give the .cs files themselves"
        );
        let parts = text.split(';').map(str::trim).filter(|it| !it.is_empty());
        Ok(parts.map(|it| it.replace('\\', "/")).collect())
    }
}

#[derive(Default)]
pub(super) struct Evaluation {
    /// By their names in lower case.
    properties: HashMap<String, String>,
    pub items: Vec<Item>,
    /// Projects of the old form have none, and list their files.
    pub has_sdk: bool,
    files: Vec<PathBuf>,
}

impl Evaluation {
    pub fn of(project: &Path) -> Result<Self> {
        let (mut evaluation, whole) = (Self::default(), project.canonicalize()?);
        let folder = whole.parent().unwrap_or(&whole);
        evaluation.set("Configuration", "Release");
        evaluation.set("Platform", "AnyCPU");
        evaluation.set("MSBuildProjectDirectory", &folder.to_string_lossy());
        evaluation
            .set("MSBuildProjectName", &whole.file_stem().unwrap_or_default().to_string_lossy());
        let nearest = |name| folder.ancestors().map(|it| it.join(name)).find(|it| it.is_file());
        let files = [
            nearest("Directory.Build.props"),
            Some(project.into()),
            nearest("Directory.Build.targets"),
        ];
        files.iter().flatten().try_for_each(|file| evaluation.read(file))?;
        Ok(evaluation)
    }

    pub fn get(&self, property: &str) -> &str {
        self.properties.get(&property.to_lowercase()).map_or("", |it| it)
    }

    pub fn is(&self, property: &str, value: &str) -> bool {
        self.get(property).eq_ignore_ascii_case(value)
    }

    fn set(&mut self, property: &str, value: &str) {
        self.properties.insert(property.to_lowercase(), value.into());
    }

    fn read(&mut self, path: &Path) -> Result<()> {
        let (text, whole) = (read_text(path)?, path.canonicalize()?);
        if self.files.contains(&whole) {
            return Ok(());
        }
        self.files.push(whole.clone());
        self.evaluate(&text, &whole).with_context(|| path.display().to_string())
    }

    fn evaluate(&mut self, text: &str, file: &Path) -> Result<()> {
        ensure!(self.files.len() <= MAX_FILES, "the project has more than {MAX_FILES} imports");
        let document = Document::parse(text.trim_start()).context("it is not XML")?;
        let (root, folder) = (document.root_element(), file.parent().unwrap_or(file));
        ensure!(name(root) == "Project", "it is not a project");
        self.has_sdk |= root.has_attribute("Sdk") || root.children().any(|it| name(it) == "Sdk");
        // What is in a target would count only if that ran.
        let outside_targets = root.children().filter(|it| name(*it) != "Target");
        for node in outside_targets.flat_map(|it| it.descendants()).filter(Node::is_element) {
            let group = node.parent().map_or("", name);
            let is_setting =
                ["PropertyGroup", "ItemGroup"].contains(&group) || name(node) == "Import";
            if !is_setting || !self.applies(node, file) {
                continue;
            }
            if group == "PropertyGroup" {
                let value = self.fill(node.text().unwrap_or_default().trim(), file);
                ensure!(value.len() <= MAX_VALUE, "<{}> is too long", name(node));
                self.set(name(node), &value);
                continue;
            }
            let attributes =
                node.attributes().map(|it| (it.name().into(), self.fill(it.value(), file)));
            let item = Item { kind: name(node).into(), attributes: attributes.collect() };
            match item.paths("Project").as_deref() {
                _ if item.kind != "Import" => self.items.push(item),
                _ if node.has_attribute("Sdk") => self.has_sdk = true,
                Ok([path]) => self.read(&folder.join(path))?,
                // MSBuild's own files name no sources.
                _ if item.get("Project").contains("Microsoft.") => {}
                _ => leave_out(node, file, item.get("Project")),
            }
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

    fn applies(&self, node: Node<'_, '_>, file: &Path) -> bool {
        // A branch of a <Choose> is taken if none before it is.
        let passed_over = node
            .ancestors()
            .filter(|it| ["When", "Otherwise"].contains(&name(*it)))
            .flat_map(|branch| branch.prev_siblings().skip(1));
        let mut wanted =
            node.ancestors().map(|it| (it, true)).chain(passed_over.map(|it| (it, false)));
        wanted.all(|(holder, truth)| {
            let Some(condition) = holder.attribute("Condition") else { return true };
            let verdict = self.judge(condition, file);
            if verdict.is_none() {
                leave_out(node, file, condition);
            }
            verdict == Some(truth)
        })
    }

    /// Comparisons and `Exists`, joined by `and` and `or`.
    fn judge(&self, condition: &str, file: &Path) -> Option<bool> {
        let operand = |text: &str| {
            let text = text.trim().strip_prefix('\'')?.strip_suffix('\'')?;
            Some(self.fill(text, file)).filter(|it| !text.contains('\'') && !it.contains("$("))
        };
        let are_equal = |(a, b)| Some(operand(a)?.eq_ignore_ascii_case(&operand(b)?));
        let term = |text| {
            let text: &str = str::trim(text);
            if let Some(path) = text.strip_prefix("Exists(").and_then(|it| it.strip_suffix(')')) {
                return Some(file.parent()?.join(operand(path)?.replace('\\', "/")).exists());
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

fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn leave_out(node: Node<'_, '_>, file: &Path, reason: &str) {
    if HEEDED.contains(&name(node)) {
        let (file, name) = (file.display(), name(node));
        remark("warning", &format!("{file}: <{name}> is left out, as pila cannot judge {reason}"));
    }
}
