//! Running folders of Ethereum's tests on all cores.

use std::{
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
};

use alloy_primitives::B256;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;
use walkdir::WalkDir;

use crate::{
    Status,
    output::{self, Stream, printable},
};

/// An entry of geth's list of results.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CaseResult {
    pub name: String,
    pub pass: bool,
    pub state_root: B256,
    pub fork: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    pub index: Option<usize>,
}

/// A result, or the reason for skipping the case.
pub(crate) type Ran = Result<CaseResult, String>;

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

/// Prints each failure, the reasons for skipping, and the counts.
pub(crate) fn run(
    paths: &[PathBuf],
    as_json: bool,
    run_file: impl Fn(&Path) -> Result<Vec<Ran>> + Sync,
    out: &mut Stream,
) -> Result<Status> {
    let files = find_files(paths)?;
    let progress = output::progress(files.len(), "files");
    let outcomes: Vec<_> = files
        .par_iter()
        .with_max_len(1)
        .map(|path| run_file(path))
        .inspect(|_| progress.inc(1))
        .collect();
    drop(progress);

    let mut stderr = output::stderr();
    let summary = if as_json { &mut stderr } else { &mut *out };
    let (mut status, mut results, mut skipped) =
        (Status::Success, Vec::new(), BTreeMap::<_, usize>::new());
    for (path, outcome) in files.iter().zip(outcomes) {
        let cases = outcome.unwrap_or_else(|error| {
            output::complain(&error);
            status = Status::BadInput;
            Vec::new()
        });
        for ran in cases {
            if let Ok(CaseResult { name, fork, index, error: Some(error), .. }) = &ran {
                let case = index.map(|index| format!(", case {index}")).unwrap_or_default();
                writeln!(
                    summary,
                    "{}",
                    printable(&format!(
                        "FAILED {}: {name} ({fork}{case}): {error}",
                        path.display()
                    ))
                )?;
                status = status.max(Status::Failure);
            }
            match ran {
                Ok(result) => results.push(result),
                Err(reason) => *skipped.entry(reason).or_default() += 1,
            }
        }
    }
    for (reason, count) in &skipped {
        writeln!(summary, "skipped {count}: {}", printable(reason))?;
    }
    let passed = results.iter().filter(|result| result.pass).count();
    writeln!(
        summary,
        "{passed} passed, {} failed, {} skipped",
        results.len() - passed,
        skipped.values().sum::<usize>()
    )?;
    stderr.flush()?;
    if as_json {
        serde_json::to_writer_pretty(&mut *out, &results)?;
        writeln!(out)?;
    }
    Ok(status)
}
