//! Times tasks in turn, so that a busy spell of the machine hits them all alike.

use std::time::Duration;

use anyhow::Result;
use cpu_time::ThreadTime;

use crate::recorded::RecordedBlock;

/// The number of batches in which each task is timed.
pub const ROUNDS: u32 = 14;

/// One run of something.
pub type Task<'a> = Box<dyn FnMut() + 'a>;

fn time_batch(task: &mut Task<'_>, runs: u32) -> Duration {
    let start = ThreadTime::now();
    (0..runs).for_each(|_| task());
    start.elapsed()
}

/// How many runs fill `length`. Finding that out also warms the task up.
fn batch_size(task: &mut Task<'_>, length: Duration) -> u32 {
    let mut runs = 1;
    loop {
        let taken = time_batch(task, runs);
        if 2 * taken >= length || runs >= 1 << 30 {
            return (f64::from(runs) * length.div_duration_f64(taken)).clamp(1.0, 2e9) as u32;
        }
        runs *= 2;
    }
}

/// Nanoseconds of this thread's CPU time for one run of each task, in its best batch.
/// Each task takes about `budget` in all. `after_batch` is called [`ROUNDS`] times for each.
pub fn time_in_turn(
    tasks: &mut [Task<'_>],
    budget: Duration,
    mut after_batch: impl FnMut(),
) -> Vec<f64> {
    // Reading the clock is a system call, which a shorter batch would feel.
    let length = (budget / (ROUNDS + 1)).max(Duration::from_micros(200));
    let sizes: Vec<u32> = tasks.iter_mut().map(|task| batch_size(task, length)).collect();
    let mut best = vec![f64::INFINITY; tasks.len()];
    for _ in 0..ROUNDS {
        for ((task, &runs), best) in tasks.iter_mut().zip(&sizes).zip(&mut best) {
            *best = best.min(time_batch(task, runs).as_nanos() as f64 / f64::from(runs));
            after_batch();
        }
    }
    best
}

/// Nanoseconds of this thread's CPU time for a first run of each block, in the best of [`ROUNDS`] runs.
/// The blocks take turns, and `after_run` is called after each run.
pub fn time_blocks(blocks: &[RecordedBlock], mut after_run: impl FnMut()) -> Result<Vec<f64>> {
    let mut best = vec![f64::INFINITY; blocks.len()];
    for _ in 0..ROUNDS {
        for (block, best) in blocks.iter().zip(&mut best) {
            *best = best.min(block.time_first_run()?);
            after_run();
        }
    }
    Ok(best)
}

/// Three digits and a unit.
pub fn show_nanoseconds(nanoseconds: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (scale, unit) =
        units.into_iter().find(|&(scale, _)| nanoseconds >= scale).unwrap_or((1.0, "ns"));
    let value = nanoseconds / scale;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
