//! Ethereum's state tests.

mod check;
mod fixture;

use std::path::Path;

use anyhow::Result;
pub use check::CaseOutcome;
pub use fixture::{Case, Test, read};
use pila_evm::{Fork, UnknownFork};
use rayon::prelude::*;

use crate::suite::{CaseResult, CaseRun, RunMode};

/// The case's fork, or the reason for skipping it.
pub(crate) fn fork_of(case: &Case<'_>) -> Result<Fork, String> {
    case.fork_name.parse().map_err(|error| match error {
        UnknownFork::Constantinople => error.to_string(),
        UnknownFork::Other(name) => format!("pila has no fork named {name}"),
    })
}

/// Runs a file's cases on all cores. With `only`, cases of other forks are skipped.
pub fn run_file(path: &Path, only: Option<Fork>, mode: RunMode) -> Result<Vec<CaseRun>> {
    let tests = read(path)?;
    let cases: Vec<_> = tests.iter().flat_map(|(name, test)| test.cases(name)).collect();
    let run_case = |case: &Case<'_>| {
        let fork = fork_of(case)?;
        if only.is_some_and(|only| only != fork) {
            return Err("--fork names another fork".to_owned());
        }
        let CaseOutcome { state_root, failure } = case.run(fork, mode);
        Ok(CaseResult {
            name: case.name.to_owned(),
            pass: failure.is_none(),
            state_root,
            fork: case.fork_name.to_owned(),
            error: failure,
            index: Some(case.index),
        })
    };
    Ok(cases.par_iter().map(run_case).collect())
}
