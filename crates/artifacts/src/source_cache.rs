//! Finding the source files that a compiler's output names.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use alloy_primitives::keccak256;
use pila_compiler::library::framework_source;
use pila_debug::source::{Mismatch, SourceFile, SourceMap};
use serde::{Deserialize, Serialize};

use crate::files::{extension, read_text};

/// An artifact may come from anyone, and must not have the debugger show any other kind of file.
const SOURCE_KINDS: [&str; 13] =
    ["sol", "yul", "vy", "vyi", "cs", "fs", "vb", "java", "kt", "py", "go", "ts", "asm"];
const MAX_SIZE: u64 = 16 << 20;

/// A source, as a compiler's output lists it.
pub(crate) struct ListedSource {
    pub id: i64,
    pub path: String,
    pub content: Option<String>,
    pub keccak: Option<String>,
}

/// A source that is stored whole, as its path and its text.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(String, String)", into = "(String, String)")]
pub(crate) struct StoredSource(pub Rc<SourceFile>);

impl From<(String, String)> for StoredSource {
    fn from((path, text): (String, String)) -> Self {
        Self(SourceFile::new(path, text))
    }
}

impl From<StoredSource> for (String, String) {
    fn from(StoredSource(file): StoredSource) -> Self {
        (file.path.clone(), file.text().to_owned())
    }
}

/// Reads each source file once, and remembers those that are missing or have changed.
pub(crate) struct SourceCache {
    /// Where a relative path may start: the artifact's folder, those above it, and the current one.
    folders: Vec<PathBuf>,
    files: HashMap<(String, Option<String>), Option<Rc<SourceFile>>>,
    missing: Vec<String>,
    changed: Vec<String>,
}

impl SourceCache {
    pub(crate) fn new(artifact: Option<&Path>) -> Self {
        let artifact = artifact.and_then(|it| it.canonicalize().ok());
        let folders = artifact
            .iter()
            .flat_map(|it| it.ancestors().skip(1))
            .map(PathBuf::from)
            .chain([".".into()])
            .collect();
        Self { folders, files: HashMap::new(), missing: Vec::new(), changed: Vec::new() }
    }

    fn find(&self, forms: &[PathBuf]) -> Option<PathBuf> {
        let paths =
            forms.iter().flat_map(|form| self.folders.iter().map(move |folder| folder.join(form)));
        let is_source = |path: &PathBuf| {
            SOURCE_KINDS.contains(&&*extension(path))
                && path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SIZE)
        };
        paths.filter_map(|path| path.canonicalize().ok()).find(is_source)
    }

    pub(crate) fn get(&mut self, listed: &ListedSource) -> Option<Rc<SourceFile>> {
        let key = (listed.path.clone(), listed.keccak.clone());
        if !self.files.contains_key(&key) {
            let file = self.read(listed);
            self.files.insert(key.clone(), file);
        }
        self.files[&key].clone()
    }

    fn find_listed(&self, path: &str) -> Option<PathBuf> {
        self.find(&[
            path.into(),
            Path::new("node_modules").join(path),
            without_hardhat_prefix(path),
        ])
    }

    /// Whether the file on the disk is no longer the one that was compiled.
    pub(crate) fn has_changed(
        &self,
        ListedSource { path, content, keccak, .. }: &ListedSource,
    ) -> bool {
        let Some(text) = self.find_listed(path).and_then(|it| fs::read_to_string(it).ok()) else {
            return false;
        };
        match content {
            Some(content) => *content != text,
            None => as_compiled(text, keccak.as_deref()).is_none(),
        }
    }

    fn read(
        &mut self,
        ListedSource { path, content, keccak, .. }: &ListedSource,
    ) -> Option<Rc<SourceFile>> {
        let found = self.find_listed(path);
        let name = found.as_ref().map_or_else(|| path.clone(), |it| it.display().to_string());
        // Offsets count the bytes that the compiler saw, so the file is not decoded as others are.
        let Some(text) = content.clone().or_else(|| fs::read_to_string(found?).ok()) else {
            self.missing.push(path.clone());
            return None;
        };
        let text = as_compiled(text, keccak.as_deref());
        self.changed.extend(text.is_none().then(|| path.clone()));
        Some(SourceFile::new(name, text?))
    }

    /// A document of NEP-19's debug information. Its path may be that on the machine that compiled it.
    pub(crate) fn document(&mut self, root: Option<&str>, path: &str) -> Option<Rc<SourceFile>> {
        if let Some(text) = framework_source(path) {
            return Some(SourceFile::new(path.to_owned(), text.to_owned()));
        }
        let [root, path] =
            [root.unwrap_or_default(), path].map(|it| PathBuf::from(it.replace('\\', "/")));
        let whole = root.join(&path);
        let ends = (1..whole.iter().count()).map(|skipped| whole.iter().skip(skipped).collect());
        let found = self.find(&[whole.clone()].into_iter().chain(ends).collect::<Vec<_>>());
        let file = found
            .and_then(|it| Some(SourceFile::new(it.display().to_string(), read_text(&it).ok()?)));
        self.missing.extend(file.is_none().then(|| path.display().to_string()));
        file
    }

    pub(crate) fn warning(&self) -> Option<String> {
        let listed = |paths: &[String]| match paths {
            [] => None,
            [only] => Some(only.clone()),
            [first, rest @ ..] => Some(format!("{first} and {} more", rest.len())),
        };
        let changed = listed(&self.changed)
            .map(|it| format!("Changed since it was compiled, and set aside: {it}."));
        let missing = listed(&self.missing).map(|it| format!("Source not found: {it}."));
        changed.into_iter().chain(missing).reduce(|a, b| format!("{a} {b}"))
    }
}

/// The form of a text that has this hash. Foundry takes out carriage returns first.
fn as_compiled(text: String, keccak: Option<&str>) -> Option<String> {
    let forms = [text.replace("\r\n", "\n"), text];
    forms.into_iter().rfind(|text| keccak.is_none_or(|hash| keccak256(text).to_string() == hash))
}

/// Hardhat 3 has `project/PATH`, and `npm/PACKAGE@VERSION/PATH`.
fn without_hardhat_prefix(path: &str) -> PathBuf {
    let in_package = path.strip_prefix("npm/").and_then(|rest| {
        let (package, rest) = rest.rsplit_once('@')?;
        Some(Path::new("node_modules").join(package).join(rest.split_once('/')?.1))
    });
    in_package.unwrap_or_else(|| path.trim_start_matches("project/").into())
}

/// The source map, or an empty one and a warning if it does not match the code.
pub(crate) fn unless_mismatched(
    map: Result<SourceMap, Mismatch>,
    name: &str,
    warnings: &mut Vec<String>,
) -> Rc<SourceMap> {
    let warn = |cause: &Mismatch| {
        warnings
            .push(format!("The source map of {name} does not match, and is set aside: {cause}."))
    };
    Rc::new(map.inspect_err(warn).unwrap_or_default())
}
