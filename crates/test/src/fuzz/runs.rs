//! Spreading a test's runs over the threads, and taking their results in order.

use std::{
    ops::ControlFlow,
    sync::atomic::{AtomicU64, Ordering},
    time::Instant,
};

use rayon::prelude::*;

use crate::settings::Fuzzing;

/// Runs are made this many at a time, so that their results never take more memory.
const WAVE: u64 = 4_096;

/// Makes a test's runs, and gives `take` their results in order until it breaks.
///
/// `run` gets a worker and the run's number. It breaks if the run ends the test, and later runs are then given up.
/// A thread takes at least `batch` runs at a time, which repays making a worker for them.
pub(super) fn in_order<W, R: Send>(
    settings: &Fuzzing,
    batch: usize,
    new_worker: impl Fn() -> W + Sync + Send,
    run: impl Fn(&mut W, u64) -> ControlFlow<R, R> + Sync + Send,
    mut take: impl FnMut(R) -> ControlFlow<()>,
) {
    let deadline = settings.timeout.map(|timeout| Instant::now() + timeout);
    let count = if deadline.is_some() { u64::MAX } else { settings.runs };
    let last_wanted = AtomicU64::new(u64::MAX);
    for first in (0..count).step_by(WAVE as usize) {
        let attempt = |worker: &mut W, offset: usize| {
            let number = first + offset as u64;
            let is_late = number > 0 && deadline.is_some_and(|it| Instant::now() > it);
            if is_late || number > last_wanted.load(Ordering::Relaxed) {
                return None;
            }
            Some(match run(worker, number) {
                ControlFlow::Continue(result) => result,
                ControlFlow::Break(result) => {
                    last_wanted.fetch_min(number, Ordering::Relaxed);
                    result
                }
            })
        };
        let offsets = (0..WAVE.min(count - first) as usize).into_par_iter().with_min_len(batch);
        let results: Vec<_> = offsets.map_init(&new_worker, attempt).collect();
        let has_ended = results.iter().any(Option::is_none);
        if results.into_iter().flatten().try_for_each(&mut take).is_break() || has_ended {
            return;
        }
    }
}
