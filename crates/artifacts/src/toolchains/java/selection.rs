//! Decides which sources to compile. Only what a contract uses is compiled with it, so that the
//! off-chain code of the same project does not matter.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use pila_compiler::Version;

use super::{
    javac::Classes,
    project::{self, Project},
    release,
    source::{Source, files_in},
};
use crate::{Notice, Notices};

#[derive(Default)]
pub(super) struct Selection {
    /// The sources that are compiled in any case.
    pub roots: Vec<Source>,
    /// The sources that are compiled if a root uses them.
    pub neighbours: Vec<Source>,
    packages: BTreeSet<String>,
    /// The classes that build files name as their contracts.
    named: Vec<String>,
    /// The projects that the roots are in, each with whether the user gave it as an input.
    projects: Vec<(Project, bool)>,
}

fn read_all(folders: &[PathBuf]) -> Result<Vec<Source>> {
    folders.iter().flat_map(|it| files_in(it)).map(|it| Source::read(&it)).collect()
}

fn identity(source: &Source) -> PathBuf {
    source.path.canonicalize().unwrap_or_else(|_| source.path.clone())
}

/// Splits a folder's sources into those that can be contracts, and the rest.
fn split(sources: Vec<Source>, others: &[Source]) -> (Vec<Source>, Vec<Source>) {
    if sources.iter().any(|it| it.has_manifest) {
        return sources.into_iter().partition(|it| it.has_manifest || it.has_callback);
    }
    let packages: HashSet<_> = sources.iter().chain(others).map(|it| it.package.clone()).collect();
    let is_on_chain = |it: &Source| !it.is_off_chain(|package| packages.contains(package));
    let has_devpack = sources.iter().any(|it| it.uses_devpack() && is_on_chain(it));
    sources.into_iter().partition(|it| is_on_chain(it) && (it.uses_devpack() || !has_devpack))
}

impl Selection {
    /// Each of `paths` is a source, a folder or a build file.
    pub fn of(paths: &[PathBuf], notices: &Notices) -> Result<Self> {
        let mut this = Self::default();
        let mut loose = Vec::new();
        for path in paths {
            let count = this.roots.len() + loose.len();
            let given = Some(path.clone()).filter(|it| project::is_build_file(it));
            if let Some(file) = given.or_else(|| project::build_file_in(path)) {
                this.add_build(&file, notices)?;
            } else if path.is_dir() {
                let (roots, neighbours) = split(read_all(std::slice::from_ref(path))?, &[]);
                loose.extend(roots);
                this.neighbours.extend(neighbours);
            } else {
                loose.push(Source::read(path)?);
            }
            ensure!(
                this.roots.len() + loose.len() > count,
                "{}: there is no contract in it: a Java class with a manifest annotation, or one that needs no library but the devpack",
                path.display()
            );
        }
        this.add_enclosing_projects(&loose, notices)?;
        this.roots.extend(loose);
        this.tidy();
        Ok(this)
    }

    fn add_build(&mut self, file: &Path, notices: &Notices) -> Result<()> {
        let mut projects = project::read(file)?;
        if projects.iter().any(|it| it.devpack.is_some()) {
            projects.retain(|it| it.devpack.is_some());
        }
        for project in projects {
            let (own, used) = (read_all(&project.sources)?, read_all(&project.used_sources)?);
            let (roots, neighbours) = match &project.contract {
                Some(_) if own.is_empty() => continue,
                Some(name) => {
                    self.named.push(name.clone());
                    split_by_name(own, name, &project, notices)?
                }
                None => split(own, &used),
            };
            if !roots.is_empty() {
                self.roots.extend(roots);
                self.neighbours.extend(neighbours.into_iter().chain(used));
                self.projects.push((project, true));
            }
        }
        Ok(())
    }

    /// A source in a project gets that project's other sources, and its release of the devpack.
    fn add_enclosing_projects(&mut self, sources: &[Source], notices: &Notices) -> Result<()> {
        let paths = sources.iter().map(identity);
        let by_build = paths.filter_map(|path| Some((project::build_file_above(&path)?, path)));
        for (file, paths) in by_build.into_group_map().into_iter().collect::<BTreeMap<_, _>>() {
            let projects = project::read(&file).unwrap_or_else(|error| {
                notices.warn(format!("{error:#}; so the build file is ignored"));
                Vec::new()
            });
            for project in projects {
                let mut folders = project.sources.iter().filter_map(|it| it.canonicalize().ok());
                if folders.any(|folder| paths.iter().any(|it| it.starts_with(&folder))) {
                    self.neighbours.extend(read_all(&project.sources)?);
                    self.neighbours.extend(read_all(&project.used_sources)?);
                    self.projects.push((project, false));
                }
            }
        }
        Ok(())
    }

    /// Drops repeated sources, and makes roots of the neighbours that `javac` would not find.
    fn tidy(&mut self) {
        let mut seen = HashSet::new();
        self.roots.retain(|it| seen.insert(identity(it)));
        self.neighbours.retain(|it| seen.insert(identity(it)));
        self.neighbours.retain(|it| !it.package.starts_with("io.neow3j.devpack"));
        // `javac` looks for a class only in the file of its name.
        let has_hidden_class = |source: &mut Source| {
            let hidden =
                source.classes.iter().filter(|it| source.path.file_stem() != Some(it.as_ref()));
            let users = self.roots.iter().filter(|it| it.package == source.package);
            users
                .cartesian_product(hidden)
                .any(|(root, name)| root.mentions(name) && !root.classes.contains(name))
        };
        let needed = self.neighbours.extract_if(.., has_hidden_class).collect_vec();
        self.roots.extend(needed);
        self.packages =
            self.roots.iter().chain(&self.neighbours).map(|it| it.package.clone()).collect();
    }

    pub fn has_package(&self, package: &str) -> bool {
        self.packages.contains(package)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.roots.iter().chain(&self.neighbours).map(|it| it.path.clone()).collect()
    }

    /// The release of the devpack that the projects name, if they name one.
    pub fn release(&self, notices: &Notices) -> Result<Option<Version>> {
        let mut found = Vec::new();
        for (project, is_given) in &self.projects {
            let Some(text) = &project.devpack else {
                if self.roots.iter().any(Source::uses_devpack) {
                    notices.warn(format!(
                        "{}: pila finds no dependency on neow3j's devpack in it; give the release with --framework VERSION",
                        project.file.display()
                    ));
                }
                continue;
            };
            match release::resolve(text).with_context(|| project.file.display().to_string()) {
                Ok(version) => found.push((version, project.file.display())),
                Err(error) if *is_given => return Err(error),
                Err(error) => notices.warn(format!("{error:#}")),
            }
        }
        if !found.iter().map(|it| it.0).all_equal() {
            let list =
                found.iter().map(|(version, file)| format!("{version} in {file}")).join(", ");
            bail!(
                "the projects name different releases of the devpack ({list}); compile each by itself, or choose one with --framework"
            );
        }
        Ok(found.first().map(|it| it.0))
    }

    /// The classes that are contracts, given all that `javac` compiled. It is empty if the compiler's
    /// own rule finds them.
    pub fn contracts(&self, classes: &Classes) -> Result<Vec<String>> {
        let compiled: HashSet<_> = classes.iter().map(|it| &*it.0).collect();
        let is_used = |it: &&Source| compiled.contains(&*(it.class_path() + ".class"));
        let used = self.neighbours.iter().filter(is_used).collect_vec();
        // `javac` saw only one of the sources that have the same name.
        let mut by_name: HashMap<_, _> =
            self.roots.iter().map(|it| (it.class_name(), it)).collect();
        for source in &used {
            if let Some(other) = by_name.insert(source.class_name(), source) {
                bail!(
                    "{} and {} are both {}; compile the contracts that use them separately",
                    other.path.display(),
                    source.path.display(),
                    source.class_name()
                );
            }
        }
        if self.named.is_empty() && !used.iter().any(|it| it.has_manifest) {
            return Ok(Vec::new());
        }
        let marked = self.roots.iter().filter(|it| it.has_manifest || it.has_callback);
        let names = self.named.iter().cloned().chain(marked.map(Source::class_name)).collect_vec();
        Ok(if names.is_empty() {
            self.roots.iter().map(Source::class_name).collect()
        } else {
            names
        })
    }
}

/// Splits a project's sources into that of the class which its build file names, and the rest.
fn split_by_name(
    sources: Vec<Source>,
    name: &str,
    project: &Project,
    notices: &Notices,
) -> Result<(Vec<Source>, Vec<Source>)> {
    let file = project.file.display();
    let outermost = name.split('$').next().unwrap_or(name);
    let (roots, others): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|it| it.class_name() == outermost);
    ensure!(!roots.is_empty(), "{file}: its className is {name}, but no source has that class");
    if others.iter().any(|it| it.has_manifest) {
        let folders = project.sources.iter().map(|it| it.display()).join(" ");
        notices.push(Notice::Note(format!(
            "{file} names {name} as the contract; to compile the others too, give {folders} instead"
        )));
    }
    Ok((roots, others))
}
