//! Stopping a request whose client has left, or whose time is up.
//!
//! A request runs on one thread from start to end, so its limits are kept in a thread-local. The
//! machines and the long loops call [`check`], which never fails on a thread that serves no
//! request: mining at intervals and a cluster's blocks are never stopped. A stopped request gives
//! an error and commits nothing, so no limit here changes a block's result.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    limits,
    load::{Load, TIME_SLICE, Turn},
};

/// How often a request asks whether its client is still there. The first time is after this long
/// too, so a quick request takes effect even if its client did not wait for the reply.
pub(crate) const PROBE_INTERVAL: Duration = Duration::from_millis(50);

/// About the rate at which the slowest precompiles burn gas.
const PRECOMPILE_GAS_PER_SECOND: f64 = 50e6;

/// The sender of a request or a batch.
pub(crate) struct Caller {
    probe: Box<dyn Fn() -> bool>,
    next_probe: Cell<Instant>,
    has_left: Cell<bool>,
    /// The load of the server that it called; `None` for a caller in this process.
    load: Option<Arc<Load>>,
}

/// Why a request was stopped.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
pub enum Interrupted {
    #[error("the client has closed its connection")]
    ClientLeft,
    #[error(
        "the request needs more than its time limit of {0:?}, which the node's --time-limit or a trace's timeout sets"
    )]
    TimeLimit(Duration),
    #[error("{} long requests are running already; try again later", limits::LONG_REQUESTS)]
    Busy,
}

struct RunningRequest {
    caller: Rc<Caller>,
    started: Instant,
    time_limit: Duration,
    /// How much of the time since `started` does not count against the limit.
    exempt_time: Duration,
    is_timed: bool,
    long_request_permit: Option<OwnedSemaphorePermit>,
    turn: Option<Turn>,
    slice_started: Instant,
    /// Once a request has been told to stop, it stays stopped.
    stopped: Option<Interrupted>,
}

thread_local! {
    static CURRENT: RefCell<Option<RunningRequest>> = const { RefCell::new(None) };
}

impl Caller {
    /// A client of a server. `has_left` tells whether it has closed its connection.
    pub(crate) fn remote(has_left: impl Fn() -> bool + 'static, load: Arc<Load>) -> Self {
        Self { probe: Box::new(has_left), load: Some(load), ..Self::in_process() }
    }

    pub(crate) fn in_process() -> Self {
        Self {
            probe: Box::new(crate::is_told_to_stop),
            next_probe: Cell::new(Instant::now() + PROBE_INTERVAL),
            has_left: Cell::new(false),
            load: None,
        }
    }

    pub(crate) fn check_present(&self) -> Result<(), Interrupted> {
        self.check_present_at(Instant::now())
    }

    fn check_present_at(&self, now: Instant) -> Result<(), Interrupted> {
        if !self.has_left.get() && now >= self.next_probe.get() {
            self.next_probe.set(now + PROBE_INTERVAL);
            self.has_left.set((self.probe)());
        }
        if self.has_left.get() { Err(Interrupted::ClientLeft) } else { Ok(()) }
    }
}

impl RunningRequest {
    /// `ahead` is the time that it is about to run for with no further check.
    fn check(&mut self, ahead: Duration) -> Result<(), Interrupted> {
        let now = Instant::now();
        self.caller.check_present_at(now)?;
        let age = (now - self.started).saturating_sub(self.exempt_time) + ahead;
        if self.is_timed && age > self.time_limit {
            return Err(Interrupted::TimeLimit(self.time_limit));
        }
        let Some(load) = &self.caller.load else { return Ok(()) };
        if self.long_request_permit.is_none() && age > limits::LONG_REQUEST_TIME {
            self.long_request_permit = Some(load.admit_long_request().ok_or(Interrupted::Busy)?);
        }
        if self.is_timed && now - self.slice_started > TIME_SLICE {
            // Giving up the turn first puts this request behind those that wait.
            self.turn = None;
            self.turn = load.wait_for_turn();
            self.slice_started = Instant::now();
        }
        Ok(())
    }
}

fn with_current<T>(action: impl FnOnce(&mut RunningRequest) -> T) -> Option<T> {
    CURRENT.with_borrow_mut(|current| current.as_mut().map(action))
}

/// Runs `work` as a request of `caller`'s.
pub(crate) fn run<T>(caller: &Rc<Caller>, time_limit: Duration, work: impl FnOnce() -> T) -> T {
    /// The thread serves other requests afterwards, also after a panic.
    struct Restore(Option<RunningRequest>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }
    let now = Instant::now();
    let _restore = Restore(CURRENT.replace(Some(RunningRequest {
        caller: caller.clone(),
        started: now,
        time_limit,
        exempt_time: Duration::ZERO,
        is_timed: true,
        long_request_permit: None,
        turn: None,
        slice_started: now,
        stopped: None,
    })));
    work()
}

/// Fails if the request that this thread is serving should stop.
pub(crate) fn check() -> Result<(), Interrupted> {
    check_ahead(Duration::ZERO)
}

/// [`check`], which also fails if a precompile of this price would run past the time limit, since
/// nothing can stop it once it has started.
pub(crate) fn check_before_precompile(gas: u64) -> Result<(), Interrupted> {
    check_ahead(Duration::from_secs_f64(gas as f64 / PRECOMPILE_GAS_PER_SECOND))
}

fn check_ahead(ahead: Duration) -> Result<(), Interrupted> {
    let cause = with_current(|request| {
        request.stopped = request.stopped.or_else(|| request.check(ahead).err());
        request.stopped
    });
    cause.flatten().map_or(Ok(()), Err)
}

/// Fails only if the request's client has left. This is for waiting on another node, which is no load on this one.
pub(crate) fn check_client() -> Result<(), Interrupted> {
    with_current(|request| request.caller.check_present()).unwrap_or(Ok(()))
}

/// [`check`], in the form that Neo's ledgers take.
pub(crate) fn should_stop() -> bool {
    check().is_err()
}

/// Lowers the time limit of the request that this thread is serving.
pub(crate) fn shorten_time_limit(limit: Duration) {
    with_current(|request| request.time_limit = request.time_limit.min(limit));
}

/// Runs `work` with the request's clock paused; it still stops if its client leaves. This is for
/// waiting, and for mining the mempool, which a time limit would leave stuck for good.
pub(crate) fn untimed<T>(work: impl FnOnce() -> T) -> T {
    let was_timed = with_current(|request| {
        request.turn = None;
        std::mem::replace(&mut request.is_timed, false)
    });
    if was_timed != Some(true) {
        return work();
    }
    let paused_at = Instant::now();
    let result = work();
    with_current(|request| {
        request.is_timed = true;
        request.slice_started = Instant::now();
        request.exempt_time += request.slice_started - paused_at;
    });
    result
}

/// Locks a mutex that a long request may hold, unless this request is stopped while it waits.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>, Interrupted> {
    if let Some(guard) = mutex.try_lock() {
        return Ok(guard);
    }
    untimed(|| {
        loop {
            if let Some(guard) = mutex.try_lock_for(PROBE_INTERVAL) {
                return Ok(guard);
            }
            check()?;
        }
    })
}

impl From<Interrupted> for pila_ethereum::Error {
    fn from(cause: Interrupted) -> Self {
        Self::Interrupted(cause.to_string())
    }
}
