//! One batch of transactions: which thread does what next, and when the batch ends.
//!
//! A thread that asks for a task gets the head if no other thread is on it, and otherwise the next
//! transaction to speculate on. So some thread is always on the head, and none waits for another. If
//! that thread is still speculating, it checks its reads as it goes, and so leaves a loop that a
//! stale state led it into.
//!
//! Transactions are speculated on in order, except that those with very long inputs go first. They
//! tend to check proofs or many signatures, and one of them at the end of a block would leave all but
//! one thread idle. When their turn in order comes, they are run again if they have become stale.

use std::{
    cmp::Reverse,
    mem,
    panic::{self, AssertUnwindSafe},
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use alloy_primitives::Address;

use super::{
    OpenReader, Parallelism, ReadSet, is_worth_speculating, pool,
    precompile_calls::PrecompileResults, view::abandoned, worker::Worker,
};
use crate::{
    Block, DatabaseError, Execution, Transaction,
    engine::{Settings, Workspace},
};

/// A batch is given up once it is behind one thread by this, plus a tenth of that thread's time.
const TOLERATED_LOSS: Duration = Duration::from_micros(80);

/// A transaction with at least this much input is speculated on first, if it is among the
/// [`MAX_EARLY`] longest.
const EARLY_INPUT: usize = 1_000;
const MAX_EARLY: usize = 8;

/// A precompile cannot be interrupted, and nobody pays for a call that only a stale state leads to. So
/// a speculative run makes no dearer call than this, some milliseconds, unless a final run has made one.
const SPECULATIVE_PRECOMPILE_GAS: u64 = 500_000;

/// With [`Parallelism::Forced`], this many transactions are speculated on before the first of them
/// is committed.
const FORCED_DISTANCE: usize = 4;

pub(super) struct Batch<'a> {
    pub settings: &'a Settings,
    pub block: &'a Block,
    pub transactions: &'a [Transaction],
    pub hooked_address: Option<Address>,
    pub precompile_results: PrecompileResults,
    /// The final results. Those before `head` are set.
    executions: Vec<OnceLock<Execution>>,
    head: AtomicUsize,
    is_over: AtomicBool,
    /// The first error of the embedder's interrupt.
    interruption: OnceLock<DatabaseError>,
    /// The price of the dearest precompile call that a speculative run may make.
    precompile_gas: AtomicU64,
    started: Instant,
    queue: Mutex<Queue>,
}

pub(super) struct BatchResult {
    /// The results of the first transactions.
    pub executions: Vec<Execution>,
    /// The transaction after those had no result.
    pub stopped_at_failure: bool,
    /// The embedder's interrupt failed, and that transaction is to fail with this.
    pub interruption: Option<DatabaseError>,
    pub elapsed: Duration,
    /// About how long one thread would have taken.
    pub useful: Duration,
}

/// A speculative run that came to an end.
pub(super) struct Speculation {
    pub execution: Execution,
    pub reads: ReadSet,
    pub time: Duration,
}

pub(super) enum Task {
    /// Speculate on a transaction, unless an earlier speculation on it still holds.
    Speculate(usize, Option<Box<Speculation>>),
    /// Find the head's final result: from its speculation if that is valid, or else by running it.
    Commit(usize, Option<Box<Speculation>>),
}

/// What came of a [`Task`].
#[allow(clippy::large_enum_variant)] // A box would cost an allocation for each transaction.
pub(super) enum Report {
    Speculated(usize, Option<Box<Speculation>>),
    /// The head's result, and how long the run took that gave it.
    Committed {
        execution: Execution,
        time: Duration,
        was_speculated: bool,
    },
    /// The head is invalid, or could not be run.
    Failed,
}

enum Progress {
    NotStarted,
    /// A thread has it as its task.
    Taken,
    Speculated(Option<Box<Speculation>>),
}

#[derive(Default)]
struct Queue {
    progress: Vec<Progress>,
    /// The transactions to speculate on out of order, last first.
    early: Vec<usize>,
    /// No other transaction before this one is left to speculate on.
    next_speculation: usize,
    gas_left: u64,
    has_failed: bool,
    /// The time of the runs whose results were committed.
    useful: Duration,
    /// The time of the speculations that wait to be committed.
    pending: Duration,
    /// How many speculations have reached the head, and how many of those were valid.
    tried: u32,
    valid: u32,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        block: &'a Block,
        transactions: &'a [Transaction],
        gas_left: u64,
        hooked_address: Option<Address>,
    ) -> Self {
        let started = Instant::now();
        let progress = transactions.iter().map(|_| Progress::NotStarted).collect();
        let input_len = |index: &usize| transactions[*index].input.len();
        let mut early: Vec<_> =
            (0..transactions.len()).filter(|index| input_len(index) >= EARLY_INPUT).collect();
        early.sort_by_key(|index| Reverse(input_len(index)));
        early.truncate(MAX_EARLY);
        early.reverse();
        Self {
            settings,
            block,
            transactions,
            hooked_address,
            precompile_results: PrecompileResults::default(),
            executions: transactions.iter().map(|_| OnceLock::new()).collect(),
            head: AtomicUsize::new(0),
            is_over: AtomicBool::new(false),
            interruption: OnceLock::new(),
            precompile_gas: AtomicU64::new(SPECULATIVE_PRECOMPILE_GAS),
            started,
            queue: Mutex::new(Queue { progress, early, gas_left, ..Queue::default() }),
        }
    }

    /// Runs the batch on this thread and the pool's. If the pool is busy or the machine has one core,
    /// the result has no executions.
    pub(super) fn run(
        self,
        open_reader: &OpenReader<'_>,
        workspace: &mut Workspace,
    ) -> BatchResult {
        // The embedder's interrupt may answer only on the calling thread.
        let while_waiting = || {
            if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| self.poll(0, true))) {
                self.end();
                panic::resume_unwind(panic);
            }
        };
        let work = |workspace: &mut Workspace| Worker::run(&self, open_reader, workspace);
        pool::share(self.is_forced(), workspace, &work, &while_waiting);

        let queue = self.queue.into_inner().unwrap_or_else(PoisonError::into_inner);
        BatchResult {
            executions: self.executions.into_iter().map_while(OnceLock::into_inner).collect(),
            stopped_at_failure: queue.has_failed,
            interruption: self.interruption.into_inner(),
            elapsed: self.started.elapsed(),
            useful: queue.useful,
        }
    }

    pub(super) fn is_forced(&self) -> bool {
        self.settings.parallelism == Parallelism::Forced
    }

    pub(super) fn head(&self) -> usize {
        self.head.load(Ordering::Acquire)
    }

    /// The final result of the transaction at `index`, if it has one yet.
    #[inline]
    pub(super) fn execution(&self, index: usize) -> Option<&Execution> {
        self.executions.get(index)?.get()
    }

    fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    /// Fails if a run is to stop. `is_final` says that the run is not speculative.
    pub(super) fn poll(&self, precompile_gas: u64, is_final: bool) -> Result<(), DatabaseError> {
        if self.is_over() {
            return Err(abandoned());
        }
        if is_final && !self.may_speculate_on_precompile(precompile_gas) {
            self.precompile_gas.fetch_max(precompile_gas.saturating_mul(2), Ordering::Relaxed);
        }
        self.settings.poll_embedder(precompile_gas).map_err(|error| {
            // An interrupt may fail only once, so its error is kept. But if it refuses a speculative run's
            // precompile call, the final run may not make that call.
            if is_final || precompile_gas == 0 {
                self.interruption.get_or_init(|| error);
                self.end();
            }
            abandoned()
        })
    }

    pub(super) fn may_speculate_on_precompile(&self, gas: u64) -> bool {
        gas <= self.precompile_gas.load(Ordering::Relaxed)
    }

    /// Makes all threads stop at their next poll.
    pub(super) fn end(&self) {
        self.is_over.store(true, Ordering::Relaxed);
    }

    /// Takes the report of a thread's last task, which ended at `now`, and gives it the next. Returns
    /// `None` if there will be no more for that thread.
    pub(super) fn next_task(&self, report: Option<Report>, now: Instant) -> Option<Task> {
        let queue = &mut *self.queue.lock().ok()?;
        if let Some(report) = report {
            self.record(queue, report, now);
        }
        let head = self.head();
        if self.transactions.get(head).is_none_or(|tx| tx.gas_limit > queue.gas_left) {
            self.end();
        }
        if self.is_over() {
            return None;
        }

        let is_head_taken = matches!(queue.progress[head], Progress::Taken);
        let is_too_near = self.is_forced() && queue.next_speculation < head + FORCED_DISTANCE;
        if (is_head_taken || is_too_near)
            && let Some(index) = self.next_speculation(queue)
        {
            return Some(Task::Speculate(index, queue.take(index)));
        }
        if is_head_taken {
            return None;
        }
        queue.tried += u32::from(matches!(queue.progress[head], Progress::Speculated(_)));
        Some(Task::Commit(head, queue.take(head)))
    }

    /// Committed transactions stay [`Progress::Taken`], so none of them is chosen.
    fn next_speculation(&self, queue: &mut Queue) -> Option<usize> {
        while let Some(index) = queue.early.pop() {
            if matches!(queue.progress[index], Progress::NotStarted) {
                return Some(index);
            }
        }
        let is_candidate = |&index: &usize| {
            !matches!(queue.progress[index], Progress::Taken)
                && (self.is_forced() || is_worth_speculating(&self.transactions[index]))
        };
        let found = (queue.next_speculation..self.transactions.len()).find(is_candidate);
        queue.next_speculation = found.map_or(self.transactions.len(), |index| index + 1);
        found
    }

    fn record(&self, queue: &mut Queue, report: Report, now: Instant) {
        match report {
            Report::Speculated(index, speculation) => {
                queue.pending += speculation.as_ref().map_or(Duration::ZERO, |it| it.time);
                queue.progress[index] = Progress::Speculated(speculation);
            }
            Report::Committed { execution, time, was_speculated } => {
                queue.gas_left = queue.gas_left.saturating_sub(execution.gas_used());
                queue.useful += time;
                queue.valid += u32::from(was_speculated);
                let head = self.head();
                self.executions[head].get_or_init(|| execution);
                self.head.store(head + 1, Ordering::Release);
                if !self.is_forced() && queue.is_losing(now - self.started) {
                    self.end();
                }
            }
            Report::Failed => {
                queue.has_failed = !self.is_over();
                self.end();
            }
        }
    }
}

impl Queue {
    /// Makes a transaction some thread's task, and returns its speculation, if it has one.
    fn take(&mut self, index: usize) -> Option<Box<Speculation>> {
        match mem::replace(&mut self.progress[index], Progress::Taken) {
            Progress::Speculated(speculation) => speculation.inspect(|it| self.pending -= it.time),
            _ => None,
        }
    }

    /// Whether one thread would have got further in this time. The speculations that wait are taken
    /// to be valid as often as those so far.
    fn is_losing(&self, elapsed: Duration) -> bool {
        let allowed = self.useful + self.useful / 10 + TOLERATED_LOSS;
        elapsed > allowed && elapsed > allowed + self.pending * (self.valid + 1) / (self.tried + 1)
    }
}
