//! Keeping a server responsive while many long requests run.
//!
//! Each request has a thread. With hundreds of them runnable, the system's scheduler leaves the
//! threads that accept connections and answer short requests waiting for many seconds. So long
//! requests take turns on the processor, and only so many of them are admitted.

use std::{num::NonZero, sync::Arc, thread, time::Duration};

use parking_lot::{Condvar, Mutex};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::limits;

/// The length of a turn. A request that ends sooner never waits for one.
pub(crate) const TIME_SLICE: Duration = Duration::from_millis(3);

const TURNS_PER_CORE: usize = 2;

/// A request that gets no turn in this time runs for a slice without one. Those that hold the turns
/// may be in a precompile, or waiting for the disk.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// What all requests of one server share.
pub(crate) struct Load {
    long_requests: Arc<Semaphore>,
    free_turns: Mutex<usize>,
    /// parking_lot wakes waiters in order and never spuriously, so a notification hands over a turn.
    turn_handed_over: Condvar,
}

/// The right to compute, until it is dropped.
pub(crate) struct Turn(Arc<Load>);

impl Load {
    pub(crate) fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            long_requests: Arc::new(Semaphore::new(limits::LONG_REQUESTS)),
            free_turns: Mutex::new(TURNS_PER_CORE * cores),
            turn_handed_over: Condvar::new(),
        }
    }

    /// `None` if [`limits::LONG_REQUESTS`] are running.
    pub(crate) fn admit_long_request(&self) -> Option<OwnedSemaphorePermit> {
        self.long_requests.clone().try_acquire_owned().ok()
    }

    /// `None` after [`LONGEST_WAIT`].
    pub(crate) fn wait_for_turn(self: &Arc<Self>) -> Option<Turn> {
        let mut free = self.free_turns.lock();
        if *free > 0 {
            *free -= 1;
        } else if self.turn_handed_over.wait_for(&mut free, LONGEST_WAIT).timed_out() {
            return None;
        }
        Some(Turn(self.clone()))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut free = self.0.free_turns.lock();
        if !self.0.turn_handed_over.notify_one() {
            *free += 1;
        }
    }
}
