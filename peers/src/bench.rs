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
use pila_evm::{Fork, Tier, TranslationCache};

use crate::{peer, peer::Summary};

/// The geometric means that pila is to reach. Besides, no workload may be slower than on revm.
const TARGETS: [(&str, f64); 2] = [("apps", 2.5), ("compute", 2.2)];

/// revm, then pila by default, on the plain tier alone, and with nothing translated yet.
const CONTENDERS: usize = 4;

pub fn run(paths: &[PathBuf], budget: Duration) -> Result<()> {
    let files = pila_conformance::suite::find_files(paths)?;
    let tests = files.iter().map(|path| statetest::read(path)).collect::<Result<Vec<_>>>()?;
    let mut names = Vec::new();
    let mut tasks = Vec::new();
    for (path, tests) in files.iter().zip(&tests) {
        for case in tests.iter().flat_map(|(name, test)| test.cases(name)) {
            tasks.extend(contenders(&case).with_context(|| case.name.to_owned())?);
            names.push((group(path), case.name));
        }
    }
    let times = timing::time_in_turn(&mut tasks, budget, || {});

    println!(
        "| workload | revm | pila | speed | plain tier | first run |\n|---|--:|--:|--:|--:|--:|"
    );
    let mut groups = BTreeMap::<&str, Vec<[f64; 3]>>::new();
    for ((group, name), &[revm, pila, plain, first]) in
        names.iter().zip(times.as_chunks::<CONTENDERS>().0)
    {
        let speeds @ [speed, plain, first] = [pila, plain, first].map(|time| revm / time);
        let [revm, pila] = [revm, pila].map(show_nanoseconds);
        println!("| {group}/{name} | {revm} | {pila} | {speed:.2} | {plain:.2} | {first:.2} |");
        groups.entry(group).or_default().push(speeds);
    }
    let mut misses = Vec::new();
    for (group, rows) in &groups {
        let mean = |column: usize| {
            (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp()
        };
        let [speed, plain, first] = [0, 1, 2].map(mean);
        println!(
            "| **{group}**, geometric mean | | | **{speed:.2}** | **{plain:.2}** | **{first:.2}** |"
        );
        let missed = TARGETS.iter().filter(|(name, target)| name == group && speed < *target);
        misses.extend(missed.map(|(_, target)| format!("{group} is below {target}")));
        misses.extend(
            rows.iter()
                .any(|row| row[0] < 1.0)
                .then(|| format!("a workload of {group} is slower than on revm")),
        );
    }
    ensure!(misses.is_empty(), "targets missed: {}", misses.join("; "));
    Ok(())
}

fn group(path: &Path) -> String {
    path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

/// Checks pila against the test and revm against pila, then gives their tasks.
fn contenders<'a>(case: &Case<'a>) -> Result<[Task<'a>; CONTENDERS]> {
    let (fork, tx): (Fork, _) = (case.fork_name.parse()?, case.transaction()?);
    let result = case.evm(fork).transact(&tx).map_err(Into::into);
    if let Some(failure) = case.check_result(fork, &result).failure {
        bail!(failure);
    }
    let mut revm = peer::revm(fork, &case.block(fork), case.state(), &tx);
    let theirs = Summary::of_revm(&revm().context("revm rejects it")?, fork, case.state());
    ensure!(theirs == Summary::of_pila(&result?, case.state()), "revm's result differs");

    let pila = |tier: Tier, starts_cold: bool| -> Task<'a> {
        let cache = TranslationCache::default();
        let tx = tx.clone();
        let mut evm = case.evm(fork).with_tier(tier).with_cache(cache.clone());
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
