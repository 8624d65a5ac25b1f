//! `pila statetest` and `pila blocktest`.

use std::{
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use pila_conformance::{
    blocktest, statetest,
    suite::{CaseResult, CaseRun, find_files, run_files},
};

use crate::{
    Status,
    args::conformance::{BlocktestArgs, StatetestArgs},
    print::{self, Stream, printable},
};

pub(super) fn statetest(args: &StatetestArgs, out: &mut Stream) -> Result<Status> {
    run(&args.paths, args.json, |path| statetest::run_file(path, args.fork, args.mode.get()), out)
}

pub(super) fn blocktest(args: &BlocktestArgs, out: &mut Stream) -> Result<Status> {
    run(&args.paths, args.json, |path| blocktest::run_file(path, args.fork, args.mode.get()), out)
}

/// Runs the files, and prints each failure, the reasons for skipping, and the counts.
fn run(
    paths: &[PathBuf],
    as_json: bool,
    run_file: impl Fn(&Path) -> Result<Vec<CaseRun>> + Sync,
    out: &mut Stream,
) -> Result<Status> {
    let files = find_files(paths)?;
    let progress = print::progress(files.len(), "files");
    let outcomes = run_files(&files, |path| {
        let cases = run_file(path);
        progress.inc(1);
        cases
    });
    drop(progress);

    let mut stderr = print::stderr();
    let summary = if as_json { &mut stderr } else { &mut *out };
    let mut status = Status::Success;
    let mut results = Vec::new();
    let mut skipped = BTreeMap::<_, usize>::new();
    for (path, outcome) in files.iter().zip(outcomes) {
        let cases = outcome.unwrap_or_else(|error| {
            print::error(&error);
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
