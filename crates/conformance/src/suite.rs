//! Running folders of Ethereum's tests on all cores.

use std::path::{Path, PathBuf};

use alloy_primitives::B256;
use anyhow::{Result, ensure};
use pila_evm::{Parallelism, Tier};
use rayon::prelude::*;
use serde::Serialize;
use walkdir::WalkDir;

/// How a suite's transactions are run. Every choice must give the same results.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct RunMode {
    pub tier: Tier,
    pub parallelism: Parallelism,
}

/// An entry of geth's list of results.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CaseResult {
    /// The test's name.
    pub name: String,
    /// Whether the case passed.
    pub pass: bool,
    /// The root of the final state.
    pub state_root: B256,
    /// The fork, as the file spells it.
    pub fork: String,
    /// Why the case failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// In a state test, the case's index among those of its fork.
    #[serde(skip)]
    pub index: Option<usize>,
}

/// A result, or the reason for skipping the case.
pub type CaseRun = Result<CaseResult, String>;

/// The files named, and the `.json` files under the folders named, in order.
pub fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        // Hidden entries are other tools' notes, such as a release's `.meta` folder.
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_shown)
        {
            let entry = entry?;
            if entry.file_type().is_file()
                && entry
                    .path()
                    .extension()
                    .is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
            {
                files.push(entry.into_path());
            }
        }
        ensure!(
            files.len() > before,
            "{}: there are no .json files in this folder",
            path.display()
        );
    }
    Ok(files)
}

/// Runs files on all cores, and returns their results in the same order.
pub fn run_files(
    files: &[PathBuf],
    run_file: impl Fn(&Path) -> Result<Vec<CaseRun>> + Sync,
) -> Vec<Result<Vec<CaseRun>>> {
    // Files differ so much in length that each must be a job of its own.
    files.par_iter().with_max_len(1).map(|path| run_file(path)).collect()
}
