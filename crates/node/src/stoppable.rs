//! Stopping work that was started in this process, as on Ctrl-C in an interpreter.

use std::{cell::Cell, time::Instant};

use crate::interrupt::PROBE_INTERVAL;

#[derive(Clone, Copy)]
struct Check {
    should_stop: fn() -> bool,
    /// Is unset at first, so that short work never reads the clock.
    due: Option<Instant>,
    has_stopped: bool,
}

thread_local! {
    static CHECK: Cell<Option<Check>> = const { Cell::new(None) };
}

/// Runs `work`. Its long requests to a [`Node`](crate::Node) call `should_stop` on this thread, up to 20 times a
/// second. Once that returns true they fail, and commit nothing.
pub fn stoppable<T>(should_stop: fn() -> bool, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Check>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CHECK.set(self.0);
        }
    }
    let _restore =
        Restore(CHECK.replace(Some(Check { should_stop, due: None, has_stopped: false })));
    work()
}

/// Whether the [`stoppable`] work on this thread should stop.
pub fn is_told_to_stop() -> bool {
    let Some(mut check) = CHECK.get() else { return false };
    let now = Instant::now();
    if !check.has_stopped && check.due.is_none_or(|due| now >= due) {
        check.has_stopped = check.due.is_some() && (check.should_stop)();
        check.due = Some(now + PROBE_INTERVAL);
        CHECK.set(Some(check));
    }
    check.has_stopped
}
