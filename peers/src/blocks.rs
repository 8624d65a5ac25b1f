//! Checks and times revm and pila on recorded blocks, and prints a Markdown table of pila's speed as
//! multiples of revm's. `docs/performance.md` has the method.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use pila_conformance::{
    recorded::{RecordedBlock, RunTime},
    suite::find_files,
    timing::show_nanoseconds,
};
use pila_evm::{Parallelism, Tier, TranslationCache, primitives::Bytes};
use revm::{ExecuteCommitEvm, context::TxEnv, database::InMemoryDB};

use crate::peer::{self, Accounts};

/// How often a block has run before it counts as warm.
const WARM_RUNS: usize = 30;

/// A seasoned cache has run all but one of this many parts of the blocks, this many times.
const SEASONING_PARTS: usize = 4;
const SEASONING_RUNS: usize = 40;

/// Seasoning takes so long that only the first rounds do it.
const SEASONED_ROUNDS: usize = 3;

/// The differences between two runs of this benchmark are about this large.
const NOISE: f64 = 0.03;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    /// revm, committing after each transaction.
    RevmEach,
    /// revm, committing once for the block.
    RevmOnce,
    SeenOnce,
    Plain,
    Seasoned,
    Warm,
    Parallel,
}

const COLUMNS: [(Mode, &str); 5] = [
    (Mode::SeenOnce, "seen once"),
    (Mode::Plain, "plain tier"),
    (Mode::Seasoned, "seasoned"),
    (Mode::Warm, "warm"),
    (Mode::Parallel, "all cores"),
];

/// The speeds that pila is to reach, by summed time, on the blocks of the folder with this name.
const TARGETS: [(&str, Mode, f64); 6] = [
    ("blocks", Mode::SeenOnce, 1.55),
    ("blocks", Mode::Seasoned, 1.55),
    ("blocks", Mode::Warm, 1.85),
    ("blocks", Mode::Parallel, 2.1),
    ("outlier", Mode::SeenOnce, 1.5),
    ("outlier", Mode::Parallel, 2.0),
];

/// A block, with what revm makes of it and the best times so far.
struct Entry {
    block: RecordedBlock,
    revm_state: InMemoryDB,
    revm_transactions: Vec<TxEnv>,
    outputs: Vec<Bytes>,
    final_state: Accounts,
    best: BTreeMap<Mode, RunTime>,
}

pub fn run(paths: &[PathBuf], rounds: usize) -> Result<()> {
    let mut groups = BTreeMap::<PathBuf, Vec<Entry>>::new();
    for path in find_files(paths)? {
        let block = RecordedBlock::read(&path)?;
        let block = block.with_context(|| format!("{} is not a recorded block", path.display()))?;
        groups
            .entry(path.parent().unwrap_or(Path::new("")).to_owned())
            .or_default()
            .push(Entry::new(block));
    }

    let titles = COLUMNS.map(|(_, title)| title).join(" | ");
    println!("| block | txs | Mgas | revm | pila | {titles} | CPU on all cores |");
    println!("|---|{}", "--:|".repeat(5 + COLUMNS.len()));
    let mut misses = Vec::new();
    for (folder, entries) in &mut groups {
        entries.sort_by_key(|entry| entry.block.block.number);
        time_group(entries, rounds)?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        for entry in entries.chunks(1) {
            print_row(&entry[0].block.block.number.to_string(), entry);
        }
        print_row(&format!("**{name}**, summed"), entries);
        let [each, once] = [Mode::RevmEach, Mode::RevmOnce]
            .map(|mode| show_nanoseconds(total(entries, mode, clock).unwrap_or_default() * 1e9));
        eprintln!(
            "{name}: revm takes {each} committing each transaction, and {once} committing once"
        );
        misses.extend(missed_targets(&name, entries));
    }
    ensure!(misses.is_empty(), "targets missed: {}", misses.join("; "));
    Ok(())
}

/// In each round every mode runs all the blocks in order, so that none finds the processor's caches
/// and predictors trained on a block.
fn time_group(entries: &mut [Entry], rounds: usize) -> Result<()> {
    let warm: Vec<_> = entries.iter().map(|_| TranslationCache::default()).collect();
    for (entry, cache) in entries.iter().zip(&warm) {
        (0..WARM_RUNS).try_for_each(|_| entry.warm_up(cache))?;
    }
    for round in 0..rounds {
        for mode in [Mode::RevmEach, Mode::RevmOnce] {
            entries.iter_mut().try_for_each(|entry| entry.time_revm(mode))?;
        }
        // The mode that follows revm finds none of pila's own code in those caches, so each does in turn.
        let mut modes = [Mode::SeenOnce, Mode::Plain, Mode::Parallel];
        modes.rotate_left(round % 3);
        for mode in modes {
            let cache = TranslationCache::default();
            entries.iter_mut().try_for_each(|entry| entry.time_pila(mode, &cache))?;
        }
        for (entry, cache) in entries.iter_mut().zip(&warm) {
            entry.time_pila(Mode::Warm, cache)?;
        }
        if round < SEASONED_ROUNDS && entries.len() >= SEASONING_PARTS {
            (0..SEASONING_PARTS).try_for_each(|part| time_seasoned(entries, part))?;
        }
    }
    Ok(())
}

/// Times the blocks of one part, once each, with a cache that has run the other parts.
fn time_seasoned(entries: &mut [Entry], part: usize) -> Result<()> {
    let cache = TranslationCache::default();
    for _ in 0..SEASONING_RUNS {
        let mut others =
            entries.iter().enumerate().filter(|(index, _)| index % SEASONING_PARTS != part);
        others.try_for_each(|(_, entry)| entry.warm_up(&cache))?;
    }
    let mut timed = entries.iter_mut().skip(part).step_by(SEASONING_PARTS);
    timed.try_for_each(|entry| entry.time_pila(Mode::Seasoned, &cache))
}

impl Entry {
    fn new(block: RecordedBlock) -> Self {
        let mut revm_state = peer::database(block.fork, &block.state);
        let hashes = block
            .block_hashes
            .iter()
            .map(|(&number, &hash)| (number.try_into().unwrap_or_default(), hash));
        revm_state.cache.block_hashes.extend(hashes);
        Self {
            revm_state,
            revm_transactions: block.transactions.iter().map(|tx| peer::tx_env(tx, 0)).collect(),
            block,
            outputs: Vec::new(),
            final_state: Accounts::new(),
            best: BTreeMap::new(),
        }
    }

    fn note(&mut self, mode: Mode, time: RunTime) {
        let best = self.best.entry(mode).or_insert(time);
        if clock(mode, &time) < clock(mode, best) {
            *best = time;
        }
    }

    /// Also checks revm against the header, and keeps its results to check pila against.
    fn time_revm(&mut self, mode: Mode) -> Result<()> {
        let RecordedBlock { fork, block, .. } = &self.block;
        let mut evm = peer::evm(*fork, block, self.revm_state.clone());
        let transactions = self.revm_transactions.clone().into_iter();
        let (results, time) = RunTime::of(|| match mode {
            Mode::RevmOnce => evm.transact_many_commit(transactions).ok(),
            _ => transactions.map(|tx| evm.transact_commit(tx).ok()).collect(),
        });
        let name = || format!("revm on block {}", block.number);
        let results = results.context("a transaction is rejected").with_context(name)?;
        let receipts = results.iter().map(|it| {
            (it.is_success(), it.tx_gas_used(), if it.is_success() { it.logs() } else { &[] })
        });
        self.block.check_receipts(receipts).with_context(name)?;
        if mode == Mode::RevmEach {
            self.outputs =
                results.iter().map(|it| it.output().cloned().unwrap_or_default()).collect();
            self.final_state = peer::accounts_of_revm(&evm.ctx.journaled_state.database);
        }
        self.note(mode, time);
        Ok(())
    }

    fn time_pila(&mut self, mode: Mode, cache: &TranslationCache) -> Result<()> {
        let tier = if mode == Mode::Plain { Tier::Plain } else { Tier::Auto };
        let parallelism = if mode == Mode::Parallel { Parallelism::Auto } else { Parallelism::Off };
        let mut evm = self
            .block
            .evm()
            .with_cache(cache.clone())
            .with_tier(tier)
            .with_parallelism(parallelism);
        let name = format!("pila on block {}", self.block.block.number);
        let (executions, time) = self.block.run(&mut evm).with_context(|| name.clone())?;
        ensure!(
            executions.iter().map(|it| it.output()).eq(&self.outputs),
            "{name}: an output differs from revm's"
        );
        ensure!(
            peer::accounts_of_pila(&evm.database) == self.final_state,
            "{name}: the state differs from revm's"
        );
        self.note(mode, time);
        Ok(())
    }

    fn warm_up(&self, cache: &TranslationCache) -> Result<()> {
        let mut evm = self.block.evm().with_cache(cache.clone()).with_parallelism(Parallelism::Off);
        evm.transact_commit_all(&self.block.transactions)?;
        Ok(())
    }
}

fn clock(mode: Mode, time: &RunTime) -> Duration {
    if mode == Mode::Parallel { time.wall } else { time.thread }
}

/// The sum of the best times in seconds, if the mode was timed.
fn total(entries: &[Entry], mode: Mode, clock: impl Fn(Mode, &RunTime) -> Duration) -> Option<f64> {
    entries.iter().map(|entry| Some(clock(mode, entry.best.get(&mode)?).as_secs_f64())).sum()
}

/// revm's time in its faster mode.
fn revm_total(entries: &[Entry]) -> f64 {
    [Mode::RevmEach, Mode::RevmOnce]
        .into_iter()
        .filter_map(|mode| total(entries, mode, clock))
        .fold(f64::INFINITY, f64::min)
}

fn speed(entries: &[Entry], mode: Mode) -> Option<f64> {
    total(entries, mode, clock).map(|time| revm_total(entries) / time)
}

fn print_row(name: &str, entries: &[Entry]) {
    let count: usize = entries.iter().map(|entry| entry.block.transactions.len()).sum();
    let mgas = entries.iter().map(|entry| entry.block.gas_used).sum::<u64>() as f64 / 1e6;
    let times = [
        Some(revm_total(entries)),
        total(entries, Mode::SeenOnce, clock),
        total(entries, Mode::Parallel, |_, time| time.process),
    ];
    let [revm, pila, cpu] =
        times.map(|time| time.map_or(String::new(), |time| show_nanoseconds(time * 1e9)));
    let speeds = COLUMNS
        .map(|(mode, _)| speed(entries, mode).map_or(String::new(), |speed| format!("{speed:.2}")));
    println!("| {name} | {count} | {mgas:.1} | {revm} | {pila} | {} | {cpu} |", speeds.join(" | "));
}

fn missed_targets(group: &str, entries: &[Entry]) -> Vec<String> {
    let mut misses = Vec::new();
    for (mode, title) in COLUMNS {
        for (.., target) in TARGETS.iter().filter(|it| (it.0, it.1) == (group, mode)) {
            if speed(entries, mode).is_some_and(|speed| speed < *target) {
                misses.push(format!("{group}, {title}, is below {target}"));
            }
        }
    }
    if speed(entries, Mode::SeenOnce)
        < speed(entries, Mode::Plain).map(|plain| plain * (1.0 - NOISE))
    {
        misses.push(format!("{group}, seen once, is slower than on the plain tier"));
    }
    misses
}
