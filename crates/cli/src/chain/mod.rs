//! The commands that work on a chain.

mod connection;
pub(crate) mod contracts;
pub(crate) mod import;
pub(crate) mod node;

use std::path::Path;

use anyhow::{Context, Result};
use pila_store::Store;

fn open_store(folder: &Path) -> Result<Store> {
    // Left alone, this signal would end the process at a limit on a file's size, with no message.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())?;
    Store::open(folder).with_context(|| folder.display().to_string())
}
