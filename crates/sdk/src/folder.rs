//! Opening the data folder of a development chain.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use pila_node::{CLUSTER_FILE, VALIDATOR_KEY_FILE};
use pila_store::Store;

/// The folder that commands use unless they are given another.
pub const DEFAULT: &str = ".pila";

/// Opens a folder's store, or makes one there. A cluster's folder is refused, because only the blocks that
/// its validators agree on may change it.
pub fn open_store(folder: &Path) -> Result<Store> {
    refuse_cluster(folder)?;
    Store::open(folder).with_context(|| folder.display().to_string())
}

pub(crate) fn refuse_cluster(folder: &Path) -> Result<()> {
    let name = folder.display();
    let first = folder.join("node0");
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
        ![VALIDATOR_KEY_FILE, "following.wal"].iter().any(|file| folder.join(file).exists()),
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
