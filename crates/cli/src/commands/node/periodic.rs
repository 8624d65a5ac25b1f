//! Work that a node repeats while it is served.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::Result;

use crate::print;

/// Runs `work` at intervals while `serve` runs. Its failures are warnings.
pub(super) fn during<T>(
    interval: Duration,
    mut work: impl FnMut() -> Result<()> + Send,
    serve: impl FnOnce() -> Result<T>,
) -> Result<T> {
    thread::scope(|scope| {
        let (_is_serving, has_ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while has_ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                if let Err(error) = work() {
                    print::remark("warning", &format!("{error:#}"));
                }
            }
        });
        serve()
    })
}
