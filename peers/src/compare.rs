//! The generator of pila's property tests, against revm.

use std::{collections::BTreeMap, ops::Range};

use anyhow::{Result, ensure};
use pila_evm::{Evm, Fork, Tier};
use rayon::prelude::*;

use crate::{
    generator::{Scenario, scenario},
    peer::{self, Summary},
};

pub fn run(fork: Option<Fork>, seeds: Range<u64>) -> Result<()> {
    let endings =
        seeds.into_par_iter().map(|seed| compare(fork, seed)).collect::<Result<Vec<_>>>()?;
    let mut counts = BTreeMap::<_, usize>::new();
    endings.iter().for_each(|ending| *counts.entry(ending).or_default() += 1);
    println!("endings: {counts:?}");
    println!("compare: {} passed, 0 failed", endings.len());
    Ok(())
}

/// Gives how the transaction ended.
fn compare(fork: Option<Fork>, seed: u64) -> Result<&'static str> {
    let Scenario { fork, block, state, tx } = scenario(fork, seed);
    let expected = peer::revm(fork, &fork.rules(), &block, &state, &tx)()
        .map(|result| Summary::of_revm(&result, fork, &state));
    let mut results = Vec::new();
    for tier in Tier::ALL {
        let result = Evm::new(&state)
            .with_rules(fork)
            .with_block(block.clone())
            .with_tier(tier)
            .transact(&tx)
            .ok();
        let summary = result.as_ref().map(|execution| Summary::of_pila(execution, fork, &state));
        ensure!(
            summary == expected,
            "seed {seed}, {fork}, {tier:?}:\npila {summary:?}\nrevm {expected:?}"
        );
        results.push(result);
    }
    ensure!(
        results.iter().all(|result| *result == results[0]),
        "seed {seed}: pila's tiers differ: {results:?}"
    );
    Ok(expected.map_or("rejected", |summary| summary.status))
}
