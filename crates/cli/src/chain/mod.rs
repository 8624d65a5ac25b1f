//! The commands that work on a chain.

mod connection;
pub(crate) mod contracts;
mod ethereum;
pub(crate) mod import;
mod legacy;
mod n3;
pub(crate) mod node;
pub(crate) mod replay;
mod signing;

use std::{
    fmt::Display,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use pila_store::Store;

fn open_store(folder: &Path) -> Result<Store> {
    // Left alone, this signal would end the process at a limit on a file's size, with no message.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())?;
    Store::open(folder).with_context(|| folder.display().to_string())
}

/// Asks until a transaction that was sent is in a block.
fn wait_for<T>(hash: impl Display, ask: impl Fn() -> Result<Option<T>>) -> Result<T> {
    const LONGEST: Duration = Duration::from_secs(120);
    const PAUSE: Duration = Duration::from_millis(200);
    let start = Instant::now();
    while start.elapsed() < LONGEST {
        if let Some(found) = ask().with_context(|| format!("{hash} was sent"))? {
            return Ok(found);
        }
        thread::sleep(PAUSE);
    }
    bail!(
        "{hash} was sent, but is in no block after {} s; it may still be mined",
        LONGEST.as_secs()
    )
}
