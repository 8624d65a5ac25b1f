//! The threads that help with batches. They start with the first batch, and sleep between batches,
//! as starting a thread takes as long as several transactions.

use std::{
    cell::Cell,
    num::NonZero,
    sync::{
        LazyLock, Mutex,
        mpsc::{self, RecvTimeoutError, TryRecvError},
    },
    thread,
    time::{Duration, Instant},
};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::engine::Workspace;

/// The dependencies within a real block leave more threads than this with nothing to do.
const MAX_THREADS: usize = 8;

/// The calling thread waits this long for the others before it sleeps, because waking up is slow.
const SPIN_TIME: Duration = Duration::from_micros(300);

/// How long it then sleeps at a time.
const SLEEP_TIME: Duration = Duration::from_millis(5);

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// `None` if the system refuses to start threads.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads(CORES.clamp(2, MAX_THREADS) - 1);
    builder.thread_name(|index| format!("pila-evm-{index}")).build().ok()
});

/// Is held by the caller that the pool is working for.
static IN_USE: Mutex<()> = Mutex::new(());

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

/// Runs `work` on this thread and on each of the pool's, and calls `while_waiting` now and then until
/// all have finished. Unless `is_forced`, it does nothing if there is no other core or another caller
/// has the pool.
pub(super) fn share(
    is_forced: bool,
    workspace: &mut Workspace,
    work: &(dyn Fn(&mut Workspace) + Sync),
    while_waiting: &dyn Fn(),
) {
    let turn = IN_USE.try_lock();
    let is_busy = matches!(turn, Err(std::sync::TryLockError::WouldBlock));
    let pool = if is_busy || (*CORES == 1 && !is_forced) { None } else { POOL.as_ref() };
    let Some(pool) = pool else {
        if is_forced {
            work(workspace);
        }
        return;
    };

    pool.in_place_scope(|scope| {
        // Each thread reports its share of the tiers' statistics, and so that it has finished.
        let (sender, receiver) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, pool.current_num_threads()) {
            scope.spawn(move |_| {
                let mut workspace = WORKSPACE.take().unwrap_or_default();
                work(&mut workspace);
                let stats = std::mem::take(&mut workspace.buffers.stats);
                WORKSPACE.set(Some(workspace));
                sender.send(stats).ok();
            });
        }
        work(workspace);

        let finished = Instant::now();
        loop {
            let received = match receiver.try_recv() {
                Err(TryRecvError::Empty) if finished.elapsed() < SPIN_TIME => {
                    thread::yield_now();
                    continue;
                }
                Ok(stats) => Ok(stats),
                Err(_) => receiver.recv_timeout(SLEEP_TIME),
            };
            match received {
                Ok(stats) => workspace.buffers.stats.add(stats),
                Err(RecvTimeoutError::Timeout) => while_waiting(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
    });
}
