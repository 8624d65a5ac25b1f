//! One thread's part in a batch.

use std::{
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe},
    time::{Duration, Instant},
};

use super::{
    OpenReader, PrecompileCalls, ReadSet,
    batch::{Batch, Report, Speculation, Task},
    view::{Committed, View, abandoned},
};
use crate::{
    Block, Database, Execution,
    engine::{RunOptions, Workspace},
    machine::Interrupt,
    state::Journal,
};

/// A speculative run polls after this much gas, which takes some tens of microseconds. That bounds
/// how long a stale run holds up the batch.
const SPECULATIVE_POLL_INTERVAL: u64 = 1 << 14;

/// With forced parallelism no thread need be on the head, so a speculative run that loops is ended
/// after this many polls.
const MAX_FORCED_POLLS: u32 = 1 << 12;

/// A run that takes more nanoseconds for a unit of gas than this has been waiting for its database.
const SLOW_NANOSECONDS_PER_GAS: u64 = 30;

pub(super) struct Worker<'a> {
    batch: &'a Batch<'a>,
    reader: &'a mut dyn Database,
    workspace: &'a mut Workspace,
    block: Block,
    /// A run's database and its polls both use it.
    committed: RefCell<Committed>,
}

impl Worker<'_> {
    /// Does the batch's tasks until none is left for this thread. A panic, which may come from a stale
    /// state, only ends the batch.
    pub(super) fn run(batch: &Batch<'_>, open_reader: &OpenReader<'_>, workspace: &mut Workspace) {
        let work = || {
            let mut worker = Worker {
                batch,
                reader: &mut *open_reader(),
                workspace,
                block: batch.block.clone(),
                committed: RefCell::default(),
            };
            let mut report = None;
            let mut now = Instant::now();
            while let Some(task) = batch.next_task(report, now) {
                report = Some(match task {
                    Task::Speculate(index, earlier) => worker.speculate(index, earlier, &mut now),
                    Task::Commit(index, speculation) => worker.commit(index, speculation, &mut now),
                });
            }
        };
        if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
            batch.end();
        }
    }

    /// Here and in [`Self::commit`], `now` is updated if the task ran a transaction.
    fn speculate(
        &mut self,
        index: usize,
        earlier: Option<Box<Speculation>>,
        now: &mut Instant,
    ) -> Report {
        let batch = self.batch;
        let tx = &batch.transactions[index];
        let state = self.committed.get_mut().latest(batch);
        if let Some(earlier) = earlier.filter(|it| it.reads.holds(tx, state)) {
            return Report::Speculated(index, Some(earlier));
        }

        let committed = &self.committed;
        let polls = Cell::new(0_u32);
        let polls_as_head = Cell::new(0_u32);
        let poll = |journal: &Journal, precompile_gas| {
            polls.update(|count| count.saturating_add(1));
            let is_head = batch.head() == index;
            polls_as_head.update(|count| count.wrapping_add(is_head.into()));
            let is_long_call = !batch.may_speculate_on_precompile(precompile_gas);
            // The reads are checked ever more rarely, as each check goes through all of them.
            let is_stale = (polls_as_head.get().is_power_of_two() || (is_head && is_long_call))
                && !ReadSet::of(journal).holds(tx, committed.borrow_mut().latest(batch));
            let is_too_long =
                (is_long_call && !is_head) || (batch.is_forced() && polls.get() > MAX_FORCED_POLLS);
            if is_stale || is_too_long {
                Err(abandoned())
            } else {
                batch.poll(precompile_gas, false)
            }
        };
        let calls = PrecompileCalls::new(&batch.precompile_results);
        let options = RunOptions {
            interrupt: Some(Interrupt { poll: &poll, interval: SPECULATIVE_POLL_INTERVAL }),
            precompile_calls: Some(&calls),
            ..RunOptions::default()
        };
        let view = &mut View { batch, committed, reader: self.reader, is_speculative: true };

        let started = Instant::now();
        let result = batch.settings.speculate(self.workspace, view, &mut self.block, tx, options);
        *now = Instant::now();
        let time = *now - started + calls.time_saved();
        if let Ok((execution, _)) = &result {
            self.note_pace(execution, *now - started);
        }
        let speculation = |(execution, reads)| Box::new(Speculation { execution, reads, time });
        Report::Speculated(index, result.ok().map(speculation))
    }

    fn commit(
        &mut self,
        index: usize,
        speculation: Option<Box<Speculation>>,
        now: &mut Instant,
    ) -> Report {
        let batch = self.batch;
        let tx = &batch.transactions[index];
        let state = self.committed.get_mut().latest(batch);
        if let Some(speculation) = speculation.filter(|it| it.reads.holds(tx, state)) {
            let Speculation { mut execution, reads, time } = *speculation;
            reads.rebase(&mut execution.changes, state);
            return Report::Committed { execution, time, was_speculated: true };
        }

        let poll = |_: &Journal, precompile_gas| batch.poll(precompile_gas, true);
        let calls = PrecompileCalls::new(&batch.precompile_results);
        let options = RunOptions {
            interrupt: Some(Interrupt::new(&poll)),
            precompile_calls: Some(&calls),
            ..RunOptions::default()
        };
        let committed = &self.committed;
        let view = &mut View { batch, committed, reader: self.reader, is_speculative: false };

        let started = Instant::now();
        let result = batch.settings.transact(self.workspace, view, &mut self.block, tx, options);
        *now = Instant::now();
        let time = *now - started + calls.time_saved();
        let Ok(execution) = result else { return Report::Failed };
        self.note_pace(&execution, *now - started);
        Report::Committed { execution, time, was_speculated: false }
    }

    fn note_pace(&mut self, execution: &Execution, time: Duration) {
        let usual =
            Duration::from_nanos(execution.gas_used().saturating_mul(SLOW_NANOSECONDS_PER_GAS));
        self.committed.get_mut().keeps_reads |= time > usual;
    }
}
