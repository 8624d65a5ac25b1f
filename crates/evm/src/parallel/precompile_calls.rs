//! The results of a batch's slow precompile calls.
//!
//! A speculative run that is thrown away usually made the same calls as the final one will. So even a
//! chain of transactions that each depend on the last can have its proofs checked in parallel.

use std::{
    cell::Cell,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use alloy_primitives::map::HashMap;
use pila_evm_precompiles::{Precompile, PrecompileOutput, PrecompileResult};

/// A call that is quicker than this is not worth keeping.
const MIN_TIME: Duration = Duration::from_micros(2);

/// Longer inputs are mostly those of hashes, which cost little more than looking them up.
const MAX_INPUT: usize = 4 << 10;

/// The most bytes to keep, and about what an entry takes beyond its input and output.
const MAX_SIZE: usize = 32 << 20;
const ENTRY_SIZE: usize = 128;

/// What all threads of a batch share.
#[derive(Default)]
pub(super) struct PrecompileResults(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// By the precompile's number and then the input: the output, and the time that it took.
    by_number: HashMap<u16, HashMap<Vec<u8>, (PrecompileOutput, Duration)>>,
    size: usize,
}

/// One run's access to the [`PrecompileResults`].
pub(crate) struct PrecompileCalls<'a> {
    results: &'a PrecompileResults,
    time_saved: Cell<Duration>,
}

impl<'a> PrecompileCalls<'a> {
    pub(super) fn new(results: &'a PrecompileResults) -> Self {
        Self { results, time_saved: Cell::default() }
    }

    /// How much longer the run would have taken without the results of other runs.
    pub(super) fn time_saved(&self) -> Duration {
        self.time_saved.get()
    }

    /// [`Precompile::call`].
    pub(crate) fn call(&self, precompile: &Precompile, input: &[u8], gas: u64) -> PrecompileResult {
        if input.len() > MAX_INPUT {
            return precompile.call(input, gas);
        }
        let number = precompile.number();
        let known = self.lock().by_number.get(&number).and_then(|calls| calls.get(input).cloned());
        if let Some((output, time)) = known.filter(|(output, _)| output.gas_used <= gas) {
            self.time_saved.update(|saved| saved + time);
            return Ok(output);
        }

        let started = Instant::now();
        let output = precompile.call(input, gas)?;
        let time = started.elapsed();
        if time >= MIN_TIME {
            let entries = &mut *self.lock();
            entries.size += ENTRY_SIZE + input.len() + output.bytes.len();
            if entries.size <= MAX_SIZE {
                let calls = entries.by_number.entry(number).or_default();
                calls.insert(input.to_vec(), (output.clone(), time));
            }
        }
        Ok(output)
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.results.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
