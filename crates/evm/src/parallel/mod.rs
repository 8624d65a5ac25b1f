//! Runs a list of transactions on several cores, with exactly the results of running them in order.
//!
//! Execution is optimistic. One thread at a time commits the *head*, the first transaction that has
//! no final result. The others run later transactions *speculatively*, on the state committed so
//! far, and keep what each has read. When such a transaction becomes the head, its result is used if
//! those [`reads`] still hold, and otherwise it is run again.
//!
//! The threads work on a [`batch`] of transactions at a time, and only read the database meanwhile.
//! Each keeps the batch's committed changes in an [`overlay`] of its own, so reads take no lock. A
//! batch ends early if it is slower than one thread would be, or at a transaction that has no result.
//! The calling thread then runs that transaction itself, so any error or panic is that of a run in
//! order. [`ParallelBlock`] decides when to start a batch.

mod batch;
mod overlay;
mod pool;
mod precompile_calls;
mod reads;
mod view;
mod worker;

use std::{
    fmt,
    time::{Duration, Instant},
};

use alloy_primitives::Address;
use arrayvec::ArrayVec;
use batch::{Batch, BatchResult};
pub(crate) use precompile_calls::PrecompileCalls;
pub(crate) use reads::ReadSet;

use crate::{
    Block, Database, DatabaseError, Evm, Execution, TransactError, Transaction,
    engine::{Settings, Workspace},
};

/// Whether [`Evm::transact_all`] uses other threads. Every choice gives the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Parallelism {
    /// Use up to 8 cores, when and for as long as that is faster than one.
    #[default]
    Auto,
    /// Run every transaction on the calling thread.
    Off,
    /// Run every transaction speculatively, even on a state that is sure to change. This is slow,
    /// and is meant for tests.
    Forced,
}

/// The first transaction of a list that has no result.
#[derive(Debug, thiserror::Error)]
#[error("transaction {index}: {cause}")]
pub struct FailedTransaction {
    /// Its position in the list.
    pub index: usize,
    /// Why it has no result.
    pub cause: TransactError,
}

/// The most transactions in one batch, which bounds the memory that their results take.
const MAX_BATCH: usize = 4_096;

/// A batch is started only for about this much work, as one that conflicts throughout loses a tenth
/// of that before it is given up.
const MIN_WORK: Duration = Duration::from_millis(2);

/// What a list's first transaction may take beyond the others, because buffers and caches are cold.
const COLD_START: Duration = Duration::from_micros(100);

/// Calls with a longer input than this, such as swaps, usually run for tens of microseconds.
const LONG_INPUT: usize = 128;

/// Such calls to this many different contracts are taken to be enough work, without timing any
/// transaction first. That is so in nearly every real block.
const ENOUGH_LONG_CALLS: usize = 6;

/// After a batch that lost time, transactions run in order for this many times that loss.
const BACKOFF: u32 = 16;

/// Makes a reader of the database for one thread.
type OpenReader<'a> = dyn Fn() -> Box<dyn Database + 'a> + Sync + 'a;

/// Runs a block's transactions ahead of a caller who goes through them in order.
///
/// [`Evm::transact_all`] is simpler. Use this to leave some transactions out, as a block builder
/// does, or to run some with a [`CallHook`](crate::CallHook).
///
/// ```
/// use pila_evm::{Evm, ParallelBlock, Transaction};
///
/// let transactions = vec![Transaction { gas_limit: 50_000, ..Transaction::default() }; 100];
/// let mut evm = Evm::default();
/// let mut gas_left = 1_000_000;
///
/// let mut parallel = ParallelBlock::new(&transactions);
/// for (index, tx) in transactions.iter().enumerate() {
///     if tx.gas_limit > gas_left {
///         continue;
///     }
///     let ahead = parallel.take(&mut evm, index, gas_left);
///     let Ok(execution) = ahead.unwrap_or_else(|| evm.transact(tx)) else { continue };
///     evm.database.commit(&execution.changes);
///     gas_left -= execution.gas_used();
/// }
/// assert_eq!(gas_left, 1_000_000 - 46 * 21_000);
/// ```
pub struct ParallelBlock<'a> {
    transactions: &'a [Transaction],
    hooked_address: Option<Address>,
    /// The last batch's results that have not been taken.
    ready: std::vec::IntoIter<Execution>,
    /// The index of the first of them.
    next: usize,
    /// The error that comes after them, if the interrupt ended that batch.
    interruption: Option<DatabaseError>,
    /// No batch starts before this index.
    in_order_until: usize,
    /// When the first transaction was asked for.
    started: Option<Instant>,
}

impl<'a> ParallelBlock<'a> {
    /// Nothing runs before the first [`Self::take`].
    pub fn new(transactions: &'a [Transaction]) -> Self {
        Self {
            transactions,
            hooked_address: None,
            ready: Vec::new().into_iter(),
            next: 0,
            interruption: None,
            in_order_until: 0,
            started: None,
        }
    }

    /// Leaves every transaction that accesses `address` to the caller, who can then run it with a
    /// hook for calls to that address.
    #[must_use]
    pub fn with_hooked_address(self, address: Address) -> Self {
        Self { hooked_address: Some(address), ..self }
    }

    /// What `evm.transact` would give for the transaction at `index`, or `None` if the caller is to
    /// run it. Running ahead stops at the first transaction that the block has no `gas_left` for.
    ///
    /// Ask in increasing order of `index`. Before asking for the next transaction, commit this one's
    /// changes to the database, and change nothing else in `evm`. To leave a transaction out, do not
    /// ask for it.
    pub fn take<D>(
        &mut self,
        evm: &mut Evm<D>,
        index: usize,
        gas_left: u64,
    ) -> Option<Result<Execution, TransactError>>
    where
        D: Sync,
        for<'d> &'d D: Database,
    {
        let Evm { database, block, settings, workspace } = evm;
        let database = &*database;
        self.take_with(settings, workspace, block, &|| Box::new(database), index, gas_left)
    }

    fn take_with(
        &mut self,
        settings: &Settings,
        workspace: &mut Workspace,
        block: &Block,
        open_reader: &OpenReader<'_>,
        index: usize,
        gas_left: u64,
    ) -> Option<Result<Execution, TransactError>> {
        if index != self.next {
            // These results include the changes of a transaction that was left out.
            self.ready = Vec::new().into_iter();
        }
        self.next = index.wrapping_add(1);
        let known = self.next_result();
        if known.is_some() || index < self.in_order_until {
            return known;
        }
        let rest = self.transactions.get(index..)?;
        let transactions = &rest[..rest.len().min(MAX_BATCH)];
        let is_wanted = match settings.parallelism {
            Parallelism::Auto => self.has_enough_work(index, transactions),
            Parallelism::Off => false,
            Parallelism::Forced => true,
        };
        if !is_wanted {
            return None;
        }
        let batch = Batch::new(settings, block, transactions, gas_left, self.hooked_address);
        let result = batch.run(open_reader, workspace);
        if settings.parallelism == Parallelism::Auto {
            self.in_order_until = index + result.executions.len() + backoff(&result);
        }
        self.ready = result.executions.into_iter();
        self.interruption = result.interruption;
        self.next_result()
    }

    fn next_result(&mut self) -> Option<Result<Execution, TransactError>> {
        self.ready.next().map(Ok).or_else(|| Some(Err(self.interruption.take()?.into())))
    }

    /// Whether `transactions`, which start at `index`, are likely to repay waking other threads. If
    /// not, this sets when to ask again.
    fn has_enough_work(&mut self, index: usize, transactions: &[Transaction]) -> bool {
        let looks_long = match self.started {
            None => {
                self.started = Some(Instant::now());
                has_varied_long_calls(transactions)
            }
            Some(started) => {
                let pace =
                    started.elapsed().saturating_sub(COLD_START).div_f64(index.max(1) as f64);
                pace.mul_f64(transactions.len() as f64) >= MIN_WORK
            }
        };
        if !looks_long {
            self.in_order_until = index + index.clamp(1, 8);
            return false;
        }
        // Sharing a transfer's result with the other threads costs about as much as computing it.
        if transactions.iter().filter(|tx| is_worth_speculating(tx)).count()
            < 2 + transactions.len() / 32
        {
            self.in_order_until = index + transactions.len();
            return false;
        }
        true
    }
}

impl fmt::Debug for ParallelBlock<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParallelBlock").field("next", &self.next).finish_non_exhaustive()
    }
}

fn has_varied_long_calls(transactions: &[Transaction]) -> bool {
    let mut targets = ArrayVec::<_, ENOUGH_LONG_CALLS>::new();
    transactions.iter().filter(|tx| tx.input.len() > LONG_INPUT).any(|tx| {
        if !targets.contains(&tx.to) {
            targets.push(tx.to);
        }
        targets.is_full()
    })
}

/// A transaction without input is nearly always a transfer, which is quicker to run than to validate.
fn is_worth_speculating(tx: &Transaction) -> bool {
    !tx.input.is_empty()
}

/// How many transactions to run in order after a batch.
fn backoff(result: &BatchResult) -> usize {
    let lost = result.elapsed.saturating_sub(result.useful);
    // A batch that committed nothing has no pace, and is taken to have had the quickest calls.
    let pace = result.useful.checked_div(result.executions.len() as u32).unwrap_or_default();
    let count = (BACKOFF * lost).div_duration_f64(pace.max(Duration::from_micros(1)));
    usize::from(result.stopped_at_failure) + (count as usize).min(MAX_BATCH)
}
