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
pub(crate) mod trial;

use std::{
    fmt::Display,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
use pila_store::Store;

/// A folder that has this file is that of a cluster's node.
pub(crate) const CLUSTER_FILE: &str = "cluster.json";
pub(crate) const KEY_FILE: &str = "validator.key";

/// That of a development chain.
fn open_store(folder: &Path) -> Result<Store> {
    refuse_cluster(folder)?;
    open_any_store(folder)
}

fn refuse_cluster(folder: &Path) -> Result<()> {
    let (name, first) = (folder.display(), folder.join("node0"));
    ensure!(
        !folder.join(CLUSTER_FILE).exists(),
        "{name} is a cluster's node; run it with `pila node --data {name}`, and use its RPC"
    );
    ensure!(
        !first.join(CLUSTER_FILE).exists() || Store::exists(folder),
        "{name} holds a cluster; run it with `pila cluster up {name}`, or one node with `pila node --data {}`",
        first.display()
    );
    ensure!(
        ![KEY_FILE, "following.wal"].iter().any(|file| folder.join(file).exists()),
        "{name} is a cluster's node, but has no {CLUSTER_FILE}; restore that file"
    );
    let is_named_so = folder.file_name().is_some_and(|it| it.to_string_lossy().starts_with("node"));
    ensure!(
        folder.exists()
            || !is_named_so
            || !folder.with_file_name("node0").join(CLUSTER_FILE).exists(),
        "the cluster has no node {name}"
    );
    Ok(())
}

pub(crate) fn open_any_store(folder: &Path) -> Result<Store> {
    // Left alone, this signal would end the process at a limit on a file's size, with no message.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())?;
    Store::open(folder).with_context(|| folder.display().to_string())
}

/// Asks until a transaction that was sent is in a block. A node that fails or throttles meanwhile
/// does not end the wait, since the transaction may be mined all the same.
fn wait_for<T>(hash: impl Display, ask: impl Fn() -> Result<Option<T>>) -> Result<T> {
    const LONGEST: Duration = Duration::from_secs(120);
    const FIRST_PAUSE: Duration = Duration::from_millis(50);
    const LONGEST_PAUSE: Duration = Duration::from_secs(1);
    let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
    loop {
        let failure = match ask() {
            Ok(Some(found)) => return Ok(found),
            Ok(None) => None,
            Err(error) => Some(error),
        };
        if start.elapsed() > LONGEST {
            let seconds = LONGEST.as_secs();
            return Err(match failure {
                Some(error) => error.context(format!(
                    "{hash} was sent, and may have been mined, but after {seconds} s the node does not tell"
                )),
                None => anyhow!("{hash} was sent, but is in no block after {seconds} s; it may still be mined"),
            });
        }
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 5 / 4);
    }
}
