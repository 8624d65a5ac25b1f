//! Times revm and pila in turn, and prints a Markdown table of pila's speed as multiples of revm's.

use std::{
    collections::BTreeMap,
    hint::black_box,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use pila_conformance::{
    statetest,
    statetest::Case,
    timing,
    timing::{Task, show_nanoseconds},
};
use pila_evm::{Evm, Fork, Tier, TranslationCache};

use crate::{peer, peer::Summary};

/// The geometric means that pila is to reach. Besides, no workload may be slower than on revm.
const TARGETS: [(&str, f64); 2] = [("apps", 2.5), ("compute", 2.2)];

const EXECUTION_GAS_UNDER_ANOTHER_FORK: u64 = 1 << 28;

/// revm, then pila by default, on the plain tier alone, and with nothing translated yet.
const CONTENDERS: usize = 4;

/// Under another fork, the workloads of `apps` are to keep this much of their speed.
const KEPT_UNDER_ANOTHER_FORK: f64 = 0.9;

pub fn run(paths: &[PathBuf], also: Option<Fork>, budget: Duration) -> Result<()> {
    let files = pila_conformance::suite::find_files(paths)?;
    let tests = files.iter().map(|path| statetest::read(path)).collect::<Result<Vec<_>>>()?;
    let mut names = Vec::new();
    let mut tasks = Vec::new();
    for (path, tests) in files.iter().zip(&tests) {
        for case in tests.iter().flat_map(|(name, test)| test.cases(name)) {
            for other in [None].into_iter().chain(also.map(Some)) {
                tasks.extend(contenders(&case, other).with_context(|| case.name.to_owned())?);
                names.push(((other, group(path)), case.name));
            }
        }
    }
    let times = timing::time_in_turn(&mut tasks, budget, || {});

    println!(
        "| workload | revm | pila | speed | plain tier | first run |\n|---|--:|--:|--:|--:|--:|"
    );
    let under =
        |other: Option<Fork>| other.map(|fork| format!(" under {fork}")).unwrap_or_default();
    let mut groups = BTreeMap::<_, Vec<[f64; 3]>>::new();
    for ((key @ (other, group), name), &[revm, pila, plain, first]) in
        names.iter().zip(times.as_chunks::<CONTENDERS>().0)
    {
        let speeds @ [speed, plain, first] = [pila, plain, first].map(|time| revm / time);
        let [revm, pila] = [revm, pila].map(show_nanoseconds);
        let under = under(*other);
        println!(
            "| {group}/{name}{under} | {revm} | {pila} | {speed:.2} | {plain:.2} | {first:.2} |"
        );
        groups.entry(key.clone()).or_default().push(speeds);
    }
    let mut misses = Vec::new();
    for ((other, group), rows) in &groups {
        let [speed, plain, first] = [0, 1, 2].map(|column| mean(rows, column));
        let under = under(*other);
        println!(
            "| **{group}**{under}, geometric mean | | | **{speed:.2}** | **{plain:.2}** | **{first:.2}** |"
        );
        let target = match other {
            None => TARGETS.iter().find(|(name, _)| name == group).map(|(_, target)| *target),
            Some(_) => (group == "apps")
                .then(|| KEPT_UNDER_ANOTHER_FORK * mean(&groups[&(None, group.clone())], 0)),
        };
        let missed = target.filter(|&target| speed < target);
        misses.extend(missed.map(|target| format!("{group}{under} is below {target:.2}")));
        misses.extend(
            rows.iter()
                .any(|row| row[0] < 1.0)
                .then(|| format!("a workload of {group}{under} is slower than on revm")),
        );
    }
    ensure!(misses.is_empty(), "targets missed: {}", misses.join("; "));
    Ok(())
}

/// The geometric mean of a column.
fn mean(rows: &[[f64; 3]], column: usize) -> f64 {
    (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp()
}

fn group(path: &Path) -> String {
    path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

/// Checks pila against the test and revm against pila, then gives their tasks: under the `other` fork if
/// there is one, and else under the case's own.
fn contenders<'a>(case: &Case<'a>, other: Option<Fork>) -> Result<[Task<'a>; CONTENDERS]> {
    let own: Fork = case.fork_name.parse()?;
    let mut tx = case.transaction()?;
    let result = case.evm(own).transact(&tx).map_err(Into::into);
    if let Some(failure) = case.check_result(own, &result).failure {
        bail!(failure);
    }
    let fork = other.unwrap_or(own);
    let mut rules = fork.rules();
    let mut block = case.block(fork);
    if other.is_some() {
        // The same work may cost several times as much, and must not be cut short by any cap.
        tx.gas_limit = u32::MAX.into();
        block.gas_limit = tx.gas_limit;
        rules.max_transaction_gas = None;
        rules.max_execution_gas = rules.max_execution_gas.map(|_| EXECUTION_GAS_UNDER_ANOTHER_FORK);
    }
    let evm = || Evm::new(case.state()).with_rules(rules).with_block(block.clone());
    let ours = evm().transact(&tx)?;
    ensure!(ours.is_success() == result?.is_success(), "it ends otherwise under {fork}");
    let mut revm = peer::revm(fork, &rules, &block, case.state(), &tx);
    let theirs = Summary::of_revm(&revm().context("revm rejects it")?, fork, case.state());
    ensure!(theirs == Summary::of_pila(&ours, fork, case.state()), "revm's result differs");

    let pila = |tier: Tier, starts_cold: bool| -> Task<'a> {
        let cache = TranslationCache::default();
        let tx = tx.clone();
        let mut evm = evm().with_tier(tier).with_cache(cache.clone());
        Box::new(move || {
            if starts_cold {
                cache.clear();
            }
            drop(black_box(evm.transact(black_box(&tx))));
        })
    };
    Ok([
        Box::new(move || drop(black_box(revm()))),
        pila(Tier::Auto, false),
        pila(Tier::Plain, false),
        pila(Tier::Auto, true),
    ])
}
