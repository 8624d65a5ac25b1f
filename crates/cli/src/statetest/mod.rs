//! `pila statetest`.

mod check;
mod fixture;

use std::{
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
};

use alloy_primitives::B256;
use anyhow::{Result, ensure};
pub use check::Verdict;
pub(crate) use check::state_root;
pub use fixture::{Case, Test, read};
use pila_evm::{Fork, UnknownFork};
use rayon::prelude::*;
use serde::Serialize;
use walkdir::WalkDir;

use crate::{
    Status,
    cli::StatetestArgs,
    output::{self, Stream, printable},
};

/// An entry of geth's list of results.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CaseResult {
    name: String,
    pass: bool,
    state_root: B256,
    fork: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip)]
    index: usize,
}

/// A result, or the reason for skipping the case.
type Ran = Result<CaseResult, String>;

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

/// The case's fork, or the reason for skipping it.
pub(crate) fn fork_of(case: &Case<'_>) -> Result<Fork, String> {
    case.fork_name.parse().map_err(|error| match error {
        UnknownFork::Constantinople => error.to_string(),
        UnknownFork::Other(name) => format!("pila has no fork named {name}"),
    })
}

fn run_file(path: &Path, args: &StatetestArgs) -> Result<Vec<Ran>> {
    let tests = read(path)?;
    let cases: Vec<_> = tests.iter().flat_map(|(name, test)| test.cases(name)).collect();
    let run_case = |case: &Case<'_>| {
        let fork = fork_of(case)?;
        if args.fork.is_some_and(|only| only != fork) {
            return Err("--fork names another fork".to_owned());
        }
        let Verdict { state_root, failure } = case.run(fork, args.tier.into());
        let (name, fork) = (case.name.to_owned(), case.fork_name.to_owned());
        Ok(CaseResult {
            name,
            pass: failure.is_none(),
            state_root,
            fork,
            error: failure,
            index: case.index,
        })
    };
    Ok(cases.par_iter().map(run_case).collect())
}

pub(crate) fn run(args: &StatetestArgs, out: &mut Stream) -> Result<Status> {
    let files = find_files(&args.paths)?;
    let progress = output::progress(files.len(), "files");
    let outcomes: Vec<_> = files
        .par_iter()
        .with_max_len(1)
        .map(|path| run_file(path, args))
        .inspect(|_| progress.inc(1))
        .collect();
    drop(progress);

    let mut stderr = output::stderr();
    let summary = if args.json { &mut stderr } else { &mut *out };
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
                writeln!(
                    summary,
                    "{}",
                    printable(&format!(
                        "FAILED {}: {name} ({fork}, case {index}): {error}",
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
    if args.json {
        serde_json::to_writer_pretty(&mut *out, &results)?;
        writeln!(out)?;
    }
    Ok(status)
}
