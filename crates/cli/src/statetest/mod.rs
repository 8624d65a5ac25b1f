//! `pila statetest`.

mod check;
mod fixture;

use std::path::Path;

use anyhow::Result;
pub use check::Verdict;
pub(crate) use check::state_root;
pub use fixture::{Case, Test, read};
use pila_evm::{Fork, UnknownFork};
use rayon::prelude::*;

pub use crate::suite::find_files;
use crate::{
    Status,
    cli::StatetestArgs,
    output::Stream,
    suite::{self, CaseResult, Ran},
};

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
            index: Some(case.index),
        })
    };
    Ok(cases.par_iter().map(run_case).collect())
}

pub(crate) fn run(args: &StatetestArgs, out: &mut Stream) -> Result<Status> {
    suite::run(&args.paths, args.json, |path| run_file(path, args), out)
}
