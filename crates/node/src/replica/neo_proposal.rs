//! Choosing the transactions of an N3 block that this node proposes, so that it runs within a round.
//!
//! The limits here are this node's own choice. They decide what it pools and proposes, and never what
//! it accepts from another proposer.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use pila_neo::n3::{Invocation, Ledger, Transaction};
use pila_neovm::DATOSHI_PER_GAS;

use super::{PayloadAttributes, Replica, ReplicaMempools, blocks::NeoOutcome};
use crate::{Error, Event, MempoolError, Result, interrupt, neo::pool};

/// No opcode or service takes longer for one GAS; see `docs/performance.md`.
const MOST_TIME_FOR_ONE_GAS: Duration = Duration::from_millis(150);

/// A block takes no further transaction once it has run for this part of one transaction's limit.
const BLOCK_SHARE: u32 = 5;

/// After this many transactions have passed the limit, the next block is left to try the others.
const MAX_OVERRUNS: usize = 2;

/// Times the transactions of a block as they run.
struct Stopwatch {
    limit: Duration,
    first_began: Cell<Option<Instant>>,
    /// The index of the running transaction, and when it began.
    running: Cell<Option<(usize, Instant)>>,
    stop: Cell<Option<Stop>>,
}

/// Why a block was given up, with the index of the transaction at which it was.
#[derive(Clone, Copy)]
enum Stop {
    /// Those before it have used the block's time.
    Full(usize),
    /// It has passed the limit by itself.
    Overrun(usize),
}

impl Stopwatch {
    fn new(limit: Duration) -> Self {
        Self {
            limit,
            first_began: Cell::default(),
            running: Cell::default(),
            stop: Cell::default(),
        }
    }

    fn should_stop(&self, index: usize) -> bool {
        let now = Instant::now();
        let first_began = self.first_began.get().unwrap_or(now);
        self.first_began.set(Some(first_began));
        self.stop.set(match self.running.get() {
            Some((running, began)) if running == index => {
                (now - began > self.limit).then_some(Stop::Overrun(index))
            }
            _ => {
                self.running.set(Some((index, now)));
                (now - first_began > self.limit / BLOCK_SHARE).then_some(Stop::Full(index))
            }
        });
        self.stop.get().is_some()
    }
}

impl ReplicaMempools {
    pub(super) fn too_slow(&self) -> Error {
        MempoolError::NeoTooSlow { limit: self.neo_time_limit }.into()
    }

    /// How long a block may spend on verifying transactions, and again on running all but its last.
    pub(super) fn neo_block_time(&self) -> Duration {
        self.neo_time_limit / BLOCK_SHARE
    }

    /// Tries a client's transaction that has the GAS to pass the limit. The client so gets an answer,
    /// and the cluster does not wait while each proposer finds out.
    pub(super) fn check_running_time(&self, ledger: &Ledger, tx: &Transaction) -> Result<()> {
        if MOST_TIME_FOR_ONE_GAS.mul_f64(tx.system_fee as f64 / DATOSHI_PER_GAS as f64)
            <= self.neo_time_limit
        {
            return Ok(());
        }
        let invocation = Invocation {
            signers: tx.signers.clone(),
            witnesses: tx.witnesses.clone(),
            gas_limit: tx.system_fee,
            lists_changes: false,
            ..Invocation::new(tx.script.clone())
        };
        let began = Instant::now();
        let should_stop = || began.elapsed() > self.neo_time_limit || interrupt::should_stop();
        match ledger.invoke_until(&invocation, &should_stop) {
            Err(pila_neo::Error::Stopped) if !interrupt::should_stop() => Err(self.too_slow()),
            result => Ok(result.map(drop)?),
        }
    }
}

impl Replica {
    /// The best pooled transactions that are still valid, as far as there is time to verify them.
    fn choose_neo(&self, ledger: &Ledger) -> Result<Vec<Transaction>> {
        let mempools = &self.mempools;
        let began = Instant::now();
        let best = mempools.neo.lock().best();
        let is_late = || began.elapsed() > mempools.neo_block_time();
        pool::choose(ledger, best, is_late, |tx, error| {
            mempools.drop_neo(&self.node.neo, tx, error)
        })
    }

    pub(super) fn build_neo(
        &self,
        ledger: Ledger,
        attributes: &PayloadAttributes,
    ) -> Result<NeoOutcome> {
        let mempools = &self.mempools;
        let mut chosen = self.choose_neo(&ledger)?;
        let mut overruns = 0;
        // Once those that are left have been seen to fit, they run without a limit.
        let mut has_fitted = false;
        loop {
            let watch = Stopwatch::new(mempools.neo_time_limit);
            let should_stop = |index| !has_fitted && watch.should_stop(index);
            let result =
                self.run_neo(attributes, ledger.clone(), chosen.clone(), |ledger, block| {
                    ledger.execute_interruptible(block, |_| true, &should_stop)
                });
            match (result, watch.stop.get()) {
                (Ok(outcome), _) => return Ok(outcome),
                (Err(pila_neo::Error::Stopped), Some(Stop::Full(index))) => {
                    chosen.truncate(index);
                    has_fitted = true;
                }
                (Err(pila_neo::Error::Stopped), Some(Stop::Overrun(index))) => {
                    let slow = chosen.remove(index).hash();
                    mempools.neo.lock().ban(slow);
                    self.emit(Event::Warning(format!("dropped {slow}: {}", mempools.too_slow())));
                    overruns += 1;
                    if overruns < MAX_OVERRUNS {
                        // Slow transactions pay nothing, as they are never mined, so they must not be
                        // able to keep quick ones out by offering a higher fee.
                        chosen.sort_by_key(|tx| tx.system_fee);
                    } else {
                        chosen.truncate(index);
                        has_fitted = true;
                    }
                }
                // Some rules hold only for a block as a whole, such as that no two transactions conflict.
                (Err(error), _) => {
                    match &chosen[..] {
                        [] => return Err(error.into()),
                        [only] => mempools.drop_neo(&self.node.neo, only, error)?,
                        _ => {}
                    }
                    chosen.truncate(chosen.len() / 2);
                }
            }
        }
    }
}
