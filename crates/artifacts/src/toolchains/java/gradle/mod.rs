//! Reads a Gradle build. Its scripts are programs, so this understands only how they are commonly
//! written, and leaves unknown what would need them to run.

mod script;
mod variables;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use walkdir::WalkDir;

use super::{
    project::{DEFAULT_SOURCES, Module, Project, devpack_version, join, shown},
    tokens::Token::{self, *},
};
use crate::files::{extension, read_text};
use script::{Statement, items, split_once, statements};
use variables::Variables;

const PLUGIN: &str = "io.neow3j.gradle-plugin";

/// A project's path, such as `a:b`, which is empty for the root, and its folder.
type Member = (String, PathBuf);

fn script_in(folder: &Path, name: &str) -> Option<PathBuf> {
    ["gradle", "gradle.kts"]
        .iter()
        .map(|ending| folder.join(format!("{name}.{ending}")))
        .find(|it| it.is_file())
}

/// A file's text, which is empty if there is no such file.
fn text_of(file: Option<PathBuf>) -> Result<String> {
    file.filter(|it| it.is_file()).map_or(Ok(String::new()), |it| read_text(&shown(&it)))
}

fn literals<'t>(tokens: &[Token<'t>]) -> impl Iterator<Item = &'t str> {
    tokens.iter().filter_map(|it| if let Text(text, _) = it { Some(*text) } else { None })
}

/// The root project in `root`, and those that its settings include.
fn members(root: &Path) -> Result<Vec<Member>> {
    let mut members = vec![(String::new(), root.to_owned())];
    let mut variables = Variables::default();
    ["rootDir", "settingsDir"].iter().for_each(|it| variables.set(it, Some(".".into())));
    for Statement { tokens, .. } in statements(&text_of(script_in(root, "settings"))?) {
        let mut paths = literals(&tokens).map(|it| it.trim_start_matches(':'));
        if tokens[0] == Word("include") {
            members.extend(paths.map(|path| (path.into(), join(root, &path.replace(':', "/")))));
        } else if tokens.contains(&Word("projectDir"))
            && let Some((path, folder)) = paths.next_tuple()
            && let Some(member) = members.iter_mut().find(|it| it.0 == path)
        {
            member.1 = join(root, &variables.evaluate(&[Text(folder, true)]).unwrap_or_default());
        }
    }
    Ok(members.into_iter().unique_by(|it| it.0.clone()).collect())
}

/// Every project of the build that `folder` is a part of.
pub(super) fn read(folder: &Path) -> Result<Vec<Module>> {
    let root = folder.ancestors().find(|it| script_in(it, "settings").is_some());
    let included = root.map(members).transpose()?.filter(|all| all.iter().any(|it| it.1 == folder));
    let members = included.unwrap_or_else(|| vec![(String::new(), folder.into())]);
    let shared = shared_variables(&members[0].1)?;
    let module = |member: &Member| {
        let mut reader = Reader::new(member, &members, shared.clone());
        for ancestor in
            members.iter().filter(|it| is_within(&member.0, &it.0)).sorted_by_key(|it| it.0.len())
        {
            reader.run(ancestor)?;
        }
        Ok(reader.finish(folder == members[0].1 || member.1.starts_with(folder)))
    };
    members.iter().map(module).collect()
}

fn is_within(path: &str, ancestor: &str) -> bool {
    ancestor.is_empty() || format!("{path}:").starts_with(&format!("{ancestor}:"))
}

/// What all projects see: the version catalog, and the constants of `buildSrc`.
fn shared_variables(root: &Path) -> Result<Variables> {
    let mut variables = Variables::default();
    variables.set("rootDir", Some(root.display().to_string()));
    let catalog = root.join("gradle/libs.versions.toml");
    variables
        .add_catalog(&text_of(Some(catalog.clone()))?)
        .with_context(|| shown(&catalog).display().to_string())?;
    for entry in
        WalkDir::new(root.join("buildSrc/src/main")).sort_by_file_name().into_iter().flatten()
    {
        if ["kt", "groovy", "java"].contains(&extension(entry.path()).as_str()) {
            statements(&text_of(Some(entry.into_path()))?)
                .iter()
                .for_each(|it| variables.assign(it));
        }
    }
    Ok(variables)
}

/// Collects the settings of one project.
struct Reader<'b> {
    member: &'b Member,
    members: &'b [Member],
    variables: Variables,
    project: Project,
    /// Each neow3j artifact's name and version.
    artifacts: Vec<(String, String)>,
    dependencies: Vec<usize>,
}

impl<'b> Reader<'b> {
    fn new(member: &'b Member, members: &'b [Member], mut variables: Variables) -> Self {
        let folder = &member.1;
        variables.set("projectDir", Some(folder.display().to_string()));
        let file = script_in(folder, "build").or_else(|| script_in(&members[0].1, "build"));
        let project = Project {
            file: file.unwrap_or_else(|| folder.clone()),
            sources: vec![join(folder, DEFAULT_SOURCES)],
            ..Project::default()
        };
        Self {
            member,
            members,
            variables,
            project,
            artifacts: Vec::new(),
            dependencies: Vec::new(),
        }
    }

    fn finish(self, is_asked_for: bool) -> Module {
        let sources = self.project.sources.iter().unique().cloned().collect();
        let project =
            Project { devpack: devpack_version(&self.artifacts), sources, ..self.project };
        Module { project, dependencies: self.dependencies, is_asked_for }
    }

    /// Goes through the script of `owner`, which is this project or one above it.
    fn run(&mut self, owner: &Member) -> Result<()> {
        self.variables.add_properties(&text_of(Some(owner.1.join("gradle.properties")))?);
        for statement in statements(&text_of(script_in(&owner.1, "build"))?) {
            let is_own = self.applies(&statement, owner);
            self.execute(&statement, is_own);
            if let [Word("apply"), rest @ ..] = &statement.tokens[..]
                && rest.contains(&Word("from"))
                && let Some(path) = literals(rest).last()
            {
                let base =
                    if rest.contains(&Word("rootProject")) { &self.members[0].1 } else { &owner.1 };
                let path = self.variables.evaluate(&[Text(path, true)]).unwrap_or_default();
                for applied in statements(&text_of(Some(join(base, &path)))?) {
                    self.execute(&applied, self.scope(&applied, owner).unwrap_or(is_own));
                }
            }
        }
        Ok(())
    }

    fn applies(&self, statement: &Statement<'_>, owner: &Member) -> bool {
        self.scope(statement, owner).unwrap_or(owner == self.member)
    }

    /// If a statement of `owner` is in a block that configures projects, whether this is one of them.
    fn scope(&self, statement: &Statement<'_>, owner: &Member) -> Option<bool> {
        statement.blocks.iter().rev().find_map(|head| match &head[..] {
            [Word("allprojects")] => Some(true),
            [Word("subprojects")] | [Word("configure"), _, Word("subprojects"), ..] => {
                Some(owner != self.member)
            }
            [Word("project"), Sign('('), Text(path, _), Sign(')')] => {
                Some(path.trim_start_matches(':') == self.member.0)
            }
            _ => None,
        })
    }

    /// A statement for another project counts only for its variables, which subprojects inherit.
    fn execute(&mut self, statement: &Statement<'_>, is_own: bool) {
        if is_own || !statement.is_in("project") {
            self.variables.assign(statement);
        }
        if !is_own {
            return;
        }
        let tokens = &statement.tokens[..];
        if statement.is_in("dependencies") {
            self.add_dependencies(&tokens[1..]);
        } else if statement.is_in("plugins") {
            self.add_plugin(tokens);
        } else if ["sourceSets", "main", "java"].iter().all(|it| statement.has(it)) {
            self.add_sources(tokens);
        } else if ["neow3jCompiler", "neow3jCompile", "Neow3jPluginOptions", "Neow3jCompileTask"]
            .iter()
            .any(|it| statement.has(it))
            && let Some((_, rest)) = split_once(tokens, &[Word("className")])
        {
            let ([Sign('='), value @ ..] | [Sign('.'), Word("set"), value @ ..] | value) = rest;
            let name = self.variables.evaluate(value);
            self.project.contract = name.filter(|it| !it.is_empty() && !it.contains("${"));
        }
    }

    fn add_dependencies(&mut self, arguments: &[Token<'_>]) {
        let arguments = items(arguments);
        let named = |key: &str| {
            arguments.iter().find_map(|argument| match argument {
                [Word(name), Sign(':' | '='), value @ ..] if *name == key => {
                    Some(self.variables.evaluate(value).unwrap_or("$".into()))
                }
                _ => None,
            })
        };
        let mut coordinates =
            vec![["group", "name", "version"].into_iter().filter_map(named).join(":")];
        for argument in &arguments {
            match argument {
                [Word("project"), Sign('('), rest @ ..] if literals(rest).next().is_some() => {
                    let path = literals(rest).next().unwrap_or_default().trim_start_matches(':');
                    self.dependencies.extend(self.members.iter().position(|it| it.0 == path));
                }
                // The accessor of `:my-lib` is `projects.myLib`.
                [Word("projects"), rest @ ..] => {
                    let accessor = rest.iter().filter_map(|it| it.text()).join(":");
                    let is_it =
                        |it: &Member| it.0.replace(['-', '_'], "").eq_ignore_ascii_case(&accessor);
                    self.dependencies.extend(self.members.iter().position(is_it));
                }
                _ => coordinates.extend(self.variables.evaluate(argument)),
            }
        }
        for coordinate in coordinates.iter().flat_map(|it| it.split("io.neow3j:").skip(1)) {
            let (name, version) =
                coordinate.trim().split_once(':').unwrap_or((coordinate.trim(), ""));
            // A classifier, an extension, or the next library of a bundle may follow.
            let end = version.find([':', '@']).unwrap_or(version.len());
            let version = &version[..end];
            let version = if version.contains(',') {
                version
            } else {
                version.split(' ').next().unwrap_or_default()
            };
            self.artifacts.push((name.into(), version.into()));
        }
    }

    fn add_plugin(&mut self, tokens: &[Token<'_>]) {
        let version = match tokens {
            [Word("alias"), accessor @ ..] => self
                .variables
                .evaluate(accessor)
                .and_then(|it| Some(it.strip_prefix(PLUGIN)?.strip_prefix(':')?.to_owned())),
            _ if literals(tokens).next() == Some(PLUGIN) => split_once(tokens, &[Word("version")])
                .and_then(|(_, rest)| {
                    self.variables
                        .evaluate(split_once(rest, &[Word("apply")]).map_or(rest, |it| it.0))
                }),
            _ => None,
        };
        self.artifacts.extend(version.map(|it| ("gradle-plugin".into(), it)));
    }

    fn add_sources(&mut self, tokens: &[Token<'_>]) {
        let is_setter = |it: &Token<'_>| matches!(it, Word("srcDir" | "srcDirs" | "setSrcDirs"));
        let Some(at) = tokens.iter().position(is_setter) else { return };
        if tokens[at] == Word("setSrcDirs") || tokens.get(at + 1) == Some(&Sign('=')) {
            self.project.sources.clear();
        }
        for literal in tokens[at..].iter().filter(|it| matches!(it, Text(..))) {
            let folder = self.variables.evaluate(&[*literal]).unwrap_or_default();
            self.project.sources.push(join(&self.member.1, &folder));
        }
    }
}
