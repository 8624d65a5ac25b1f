//! Finding the built contracts in a project's folder, for their source lines.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Result, ensure};
use pila_debug::coverage::Coverage;
use pila_neo_format::Dialect;
use walkdir::{DirEntry, WalkDir};

use crate::{Code, Notices, evm::Contract, files::extension, neo::Program};

/// The most entries of a folder that are looked at. It may be a home folder.
const MAX_ENTRIES: usize = 100_000;
const MAX_DEPTH: usize = 10;

/// Whether a source is the user's own: a file on the disk that is no installed package's, and no
/// test or script of Foundry's.
pub(crate) fn is_own_source(path: &str) -> bool {
    let is_test = [".t.sol", ".s.sol"].iter().any(|ending| path.ends_with(ending));
    let path = Path::new(path);
    path.is_absolute() && !is_test && !path.ancestors().any(holds_packages)
}

fn holds_packages(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| {
        name == "node_modules"
            || ((name == "lib" || name == "dependencies")
                && folder.with_file_name("foundry.toml").is_file())
    })
}

/// A NEF file, or an artifact of Foundry or Hardhat, which is in a folder named after its source.
pub(crate) fn is_build(path: &Path) -> bool {
    let source = path.parent().map(extension).unwrap_or_default();
    match &*extension(path) {
        "json" => {
            matches!(&*source, "sol" | "vy") && !path.to_string_lossy().ends_with(".dbg.json")
        }
        other => other == "nef",
    }
}

/// Builds, sources, and folders to search for builds.
pub struct Builds {
    paths: Vec<PathBuf>,
    /// The files that have been read, each with the time at which it was last modified then.
    seen: HashMap<PathBuf, Option<SystemTime>>,
}

impl Builds {
    /// Nothing is read yet.
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self { paths, seen: HashMap::new() }
    }

    /// Adds the source lines of the builds that are new or have changed. A file that was named and cannot
    /// be read is an error. One that was found in a folder is passed over, as a compiler may be writing it.
    pub fn add_new_to(&mut self, coverage: &mut Coverage, notices: &Notices) -> Result<()> {
        for root in &self.paths {
            ensure!(root.exists(), "there is no {}", root.display());
            let is_searched = |entry: &DirEntry| {
                let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
                entry.depth() == 0 || !(is_hidden || holds_packages(entry.path()))
            };
            let entries = WalkDir::new(root).max_depth(MAX_DEPTH).sort_by_file_name().into_iter();
            for entry in entries.filter_entry(is_searched).take(MAX_ENTRIES).flatten() {
                let is_named = entry.depth() == 0;
                if !entry.path().is_file() || !(is_named || is_build(entry.path())) {
                    continue;
                }
                let modified = entry.metadata().ok().and_then(|it| it.modified().ok());
                if self.seen.insert(entry.path().into(), modified) != Some(modified) {
                    add(entry.path(), coverage, notices)
                        .or_else(|error| if is_named { Err(error) } else { Ok(()) })?;
                }
            }
        }
        Ok(())
    }
}

fn add(path: &Path, coverage: &mut Coverage, notices: &Notices) -> Result<()> {
    let code = Code::new(path.to_string_lossy());
    if code.dialect().is_some() {
        let table = Program::load(&code, Dialect::N3, true, notices)?.line_table();
        table.into_iter().for_each(|table| coverage.add_table(table));
        return Ok(());
    }
    let contract = Contract::load(&code)?;
    // An artifact brings the rest of its build with it, so most are known by the time they are reached.
    let runtime = contract.unlinked_runtime();
    if !runtime.is_empty() && !coverage.has_table_for(&runtime) {
        contract.symbols().line_tables().into_iter().for_each(|table| coverage.add_table(table));
    }
    Ok(())
}
