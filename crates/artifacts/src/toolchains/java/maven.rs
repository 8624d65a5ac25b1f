//! Reads Maven's `pom.xml`, with its parents and modules.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node, ParsingOptions};

use super::project::{DEFAULT_SOURCES, Module, Project, devpack_version, join, shown};
use crate::files::read_text;

const MAX_PARENTS: usize = 32;
/// The limit on the properties that one value refers to, directly or not.
const MAX_SUBSTITUTIONS: usize = 64;
const MAX_VALUE_LENGTH: usize = 4096;

#[derive(Clone)]
struct Dependency {
    group: String,
    artifact: String,
    version: String,
}

/// One file's settings, with their properties not yet filled in.
#[derive(Default)]
struct Pom {
    file: PathBuf,
    artifact: String,
    /// The parent's `artifactId`, and its file.
    parent: Option<(String, PathBuf)>,
    properties: HashMap<String, String>,
    modules: Vec<PathBuf>,
    dependencies: Vec<Dependency>,
    managed: Vec<Dependency>,
    source_directory: Option<String>,
    /// What build-helper-maven-plugin adds.
    added_sources: Vec<String>,
}

/// The elements at a path of names below `node`.
fn elements<'d, 'i>(node: Node<'d, 'i>, path: &str) -> Vec<Node<'d, 'i>> {
    path.split('/').fold(vec![node], |nodes, name| {
        nodes.iter().flat_map(Node::children).filter(|it| it.tag_name().name() == name).collect()
    })
}

fn text(node: Node<'_, '_>) -> String {
    let parts = node.children().filter(Node::is_text).filter_map(|it| it.text());
    parts.collect::<String>().trim().into()
}

fn value(node: Node<'_, '_>, path: &str) -> Option<String> {
    elements(node, path).first().copied().map(text)
}

fn pom_at(folder: &Path, relative: &str) -> PathBuf {
    let path = join(folder, relative);
    let file = if path.is_dir() { path.join("pom.xml") } else { path };
    file.canonicalize().unwrap_or(file)
}

impl Pom {
    fn read(file: &Path) -> Result<Self> {
        let name = shown(file);
        let xml = read_text(&name)?;
        let options = ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = Document::parse_with_options(xml.trim_start(), options)
            .with_context(|| name.display().to_string())?;
        let root = document.root_element();
        ensure!(root.tag_name().name() == "project", "{}: it has no <project>", name.display());
        let folder = file.parent().unwrap_or(file);
        let artifact = value(root, "artifactId").unwrap_or_default();
        let mut pom = Self { file: file.into(), artifact, ..Self::default() };
        let parent_path = value(root, "parent/relativePath").unwrap_or("..".into());
        pom.parent = value(root, "parent/artifactId")
            .filter(|_| !parent_path.is_empty())
            .map(|artifact| (artifact, pom_at(folder, &parent_path)));
        for key in ["groupId", "artifactId", "version"] {
            let inherited = value(root, &format!("parent/{key}"));
            let own = value(root, key).or(inherited.clone());
            pom.properties.extend(own.map(|it| (format!("project.{key}"), it)));
            pom.properties.extend(inherited.map(|it| (format!("project.parent.{key}"), it)));
        }
        pom.add(root, folder);
        for profile in elements(root, "profiles/profile") {
            if value(profile, "activation/activeByDefault").is_some_and(|it| it == "true") {
                pom.add(profile, folder);
            }
        }
        Ok(pom)
    }

    /// Adds the settings of the project or of a profile.
    fn add(&mut self, node: Node<'_, '_>, folder: &Path) {
        let properties = elements(node, "properties");
        for property in properties.iter().flat_map(Node::children).filter(Node::is_element) {
            self.properties.insert(property.tag_name().name().into(), text(property));
        }
        self.modules.extend(
            elements(node, "modules/module").into_iter().map(|it| pom_at(folder, &text(it))),
        );
        let dependencies = |path| {
            elements(node, path).into_iter().map(|it| {
                let [group, artifact, version] = ["groupId", "artifactId", "version"]
                    .map(|key| value(it, key).unwrap_or_default());
                Dependency { group, artifact, version }
            })
        };
        self.dependencies.extend(dependencies("dependencies/dependency"));
        self.managed.extend(dependencies("dependencyManagement/dependencies/dependency"));
        self.source_directory =
            value(node, "build/sourceDirectory").or(self.source_directory.take());
        for execution in elements(node, "build/plugins/plugin/executions/execution") {
            if elements(execution, "goals/goal").into_iter().any(|it| text(it) == "add-source") {
                self.added_sources.extend(
                    elements(execution, "configuration/sources/source").into_iter().map(text),
                );
            }
        }
    }
}

/// A POM and its parents, nearest first. A parent that only a repository has is left out.
struct Lineage(Vec<Pom>);

impl Lineage {
    fn read(file: &Path) -> Result<Self> {
        let mut poms = vec![Pom::read(file)?];
        while let Some((artifact, file)) = poms.last().and_then(|it| it.parent.as_ref())
            && file.is_file()
            && let parent = Pom::read(file)?
            && parent.artifact == *artifact
        {
            ensure!(poms.len() < MAX_PARENTS, "{}: it is its own parent", shown(file).display());
            poms.push(parent);
        }
        Ok(Self(poms))
    }

    fn folder(&self) -> &Path {
        self.0[0].file.parent().unwrap_or(&self.0[0].file)
    }

    /// Fills in `${…}`, up to the first that is not known.
    fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..MAX_SUBSTITUTIONS {
            let Some((before, rest)) = text.split_once("${") else { break };
            let Some((name, after)) = rest.split_once('}') else { break };
            let value = match name {
                "basedir" | "project.basedir" => Some(self.folder().display().to_string()),
                _ => self.0.iter().find_map(|it| it.properties.get(name)).cloned(),
            };
            let Some(value) = value.filter(|_| text.len() < MAX_VALUE_LENGTH) else { break };
            text = format!("{before}{value}{after}");
        }
        text
    }

    /// The version of each neow3j artifact. The nearest declaration of one hides the others.
    fn neow3j_artifacts(&self) -> Vec<(String, String)> {
        let dependencies = || self.0.iter().flat_map(|it| it.dependencies.iter().rev());
        let is_neow3j = |it: &&Dependency| self.expand(&it.group) == "io.neow3j";
        let artifact = |dependency: &Dependency| {
            let name = self.expand(&dependency.artifact);
            let all = dependencies().chain(self.0.iter().flat_map(|it| &it.managed));
            let declared = all
                .filter(is_neow3j)
                .find(|it| self.expand(&it.artifact) == name && !it.version.is_empty());
            (name, declared.map(|it| self.expand(&it.version)).unwrap_or_default())
        };
        dependencies().filter(is_neow3j).map(artifact).collect()
    }

    fn project(&self) -> Project {
        let main = self.0.iter().find_map(|it| it.source_directory.as_deref());
        let added = self.0.iter().flat_map(|it| &it.added_sources).map(String::as_str);
        let folders = [main.unwrap_or(DEFAULT_SOURCES)].into_iter().chain(added);
        Project {
            file: self.0[0].file.clone(),
            sources: folders.map(|it| join(self.folder(), &self.expand(it))).collect(),
            devpack: devpack_version(&self.neow3j_artifacts()),
            ..Project::default()
        }
    }
}

/// Every module of the build that `folder` is a part of.
pub(super) fn read(folder: &Path) -> Result<Vec<Module>> {
    let given = pom_at(folder, "pom.xml");
    // What was asked for comes first. The parents' other modules matter only as dependencies.
    let parents = Lineage::read(&given)?.0.into_iter().skip(1).map(|it| (it.file, false));
    let mut pending: Vec<_> = parents.chain([(given, true)]).collect();
    let mut seen = BTreeSet::new();
    let mut lineages = Vec::new();
    while let Some((file, is_asked_for)) = pending.pop() {
        if seen.insert(file.clone()) && (is_asked_for || file.is_file()) {
            let lineage = Lineage::read(&file)?;
            pending.extend(lineage.0[0].modules.iter().rev().map(|it| (it.clone(), is_asked_for)));
            lineages.push((lineage, is_asked_for));
        }
    }
    let indices: HashMap<_, _> =
        lineages.iter().enumerate().map(|(index, it)| (&it.0.0[0].artifact, index)).collect();
    let module = |(lineage, is_asked_for): &(Lineage, bool)| {
        let group_of = |index: usize| lineages[index].0.expand("${project.groupId}");
        let index_of = |it: &Dependency| {
            let index = *indices.get(&lineage.expand(&it.artifact))?;
            (group_of(index) == lineage.expand(&it.group)).then_some(index)
        };
        Module {
            project: lineage.project(),
            dependencies: lineage
                .0
                .iter()
                .flat_map(|it| &it.dependencies)
                .filter_map(index_of)
                .collect(),
            is_asked_for: *is_asked_for,
        }
    };
    Ok(lineages.iter().map(module).collect())
}
