//! Reads a `.csproj` for its sources and the few settings that change their meaning.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    files::{as_on_disk, default_sources, expand},
    msbuild::{Evaluation, FRAMEWORK, Item},
};
use crate::Notices;

const REFERENCES: [&str; 3] = ["PackageReference", "Reference", "ProjectReference"];

const MAX_DEPTH: usize = 64;

/// The sources and settings that compile to one assembly.
#[derive(Default)]
pub(super) struct Project {
    /// The assembly's name.
    pub name: Option<String>,
    /// The version of Neo's framework, as it is written.
    pub framework: Option<String>,
    /// Whether it is read only because another refers to it.
    pub is_library: bool,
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
pub(super) fn read_all(paths: &[PathBuf], notices: &Notices) -> Result<Vec<Project>> {
    let mut reader = Reader { notices: notices.clone(), ..Reader::default() };
    for path in paths {
        let index = reader.visit(path, 0)?;
        reader.projects[index].is_library = false;
    }
    Ok(reader.projects)
}

/// Whether a project refers to Neo's framework, and is not one of tests. One that cannot be read counts,
/// so that its error is reported.
pub(super) fn is_for_contracts(path: &Path) -> bool {
    Evaluation::of(path, &Notices::default()).map_or(true, |settings| {
        let is_of_tests = settings.is("IsTestProject", "true")
            || settings
                .items("PackageReference")
                .any(|it| it.is("Include", "Microsoft.NET.Test.Sdk"));
        let mut references = REFERENCES.iter().flat_map(|kind| settings.items(kind));
        !is_of_tests
            && references.any(|it| it.is_framework() || it.get("Include").contains(FRAMEWORK))
    })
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
                let other = as_on_disk(&folder.join(reference));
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
    let name = [settings.get("AssemblyName"), settings.get("MSBuildProjectName")];
    Ok(Project {
        name: name.into_iter().find(|it| is_assembly_name(it)).map(Into::into),
        framework: framework_version(settings),
        is_library: true,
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

/// The name becomes that of a file, and must not be taken for one of the libraries'.
fn is_assembly_name(text: &str) -> bool {
    is_name(&text.replace([' ', '-'], "")) && text.len() <= 200 && text != FRAMEWORK
}

fn framework_version(settings: &Evaluation) -> Option<String> {
    // Central package management has the version in an item of its own.
    let packages = settings.items("PackageVersion").chain(settings.items("PackageReference"));
    let versions = packages
        .filter(|it| it.is_framework())
        .flat_map(|it| [it.get("Version"), it.get("VersionOverride")]);
    // Projects of the old form name the assembly in full: `Name, Version=2.9.3.1, Culture=neutral`.
    let assemblies = settings.items("Reference").filter_map(|it| {
        it.get("Include").strip_prefix(FRAMEWORK)?.split_once("Version=")?.1.split(',').next()
    });
    assemblies.chain(versions).filter(|it| !it.is_empty()).last().map(Into::into)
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
