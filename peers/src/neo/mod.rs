//! pila beside neo-go: on bare scripts, on one loop for each opcode, on whole contracts, and on a
//! node's history.

pub(crate) mod contracts;
pub(crate) mod history;
pub(crate) mod opcodes;
pub(crate) mod scripts;
mod workload;

use std::{hint::black_box, time::Duration};

use anyhow::Result;
use nix::time::ClockId;

/// The thread's CPU time for a task, in nanoseconds.
fn time<T>(task: impl FnOnce() -> T) -> Result<f64> {
    let now = || ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from);
    let start = now()?;
    black_box(task());
    Ok((now()? - start).as_nanos() as f64)
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
