//! Legacy's [`HostView`], for debuggers.

use pila_neo_format::{Hash160, hash160};
use pila_neovm::Inspect;

use super::{
    engine::Engine,
    records::{self, ITEM},
};
use crate::{
    Encoding, HostView, LoadedScript, StorageChange, display, stepping::Host, storage::Storage,
};

const HASH_SIZE: usize = size_of::<Hash160>();

/// Converts a change in the store to the form that a contract sees. Returns `None` if the key is
/// not in a contract's storage.
pub(super) fn of_contract(
    StorageChange { key, before, after }: StorageChange,
) -> Option<StorageChange> {
    let [before, after] = [before, after].map(|value| value.map(|it| it.slice(1..)));
    Some(StorageChange { key: key.strip_prefix(&[ITEM])?.to_vec(), before, after })
}

impl Host for Engine {
    fn store(&mut self) -> &mut Storage {
        &mut self.storage
    }

    fn size(&self) -> usize {
        let logs = self.basic.logs.iter().map(|log| size_of_val(log) + log.1.len());
        self.storage.size()
            + self.footprint.bytes()
            + size_of_val(&self.basic.notifications[..])
            + logs.sum::<usize>()
    }
}

impl HostView for Engine {
    fn script(&self, vm: &dyn Inspect, context: usize) -> Option<LoadedScript<'_>> {
        Some(LoadedScript {
            hash: hash160(vm.context(context)?.script),
            manifest: None,
            call_flags: None,
        })
    }

    fn signers(&self) -> Vec<Hash160> {
        self.tx.signers().into_iter().collect()
    }

    fn counts(&self) -> (usize, usize) {
        (self.storage.mark(), self.basic.notifications.len())
    }

    fn written_since(&self, count: usize) -> Vec<Vec<u8>> {
        self.storage
            .written_since(count)
            .filter_map(|key| Some(key.strip_prefix(&[ITEM])?.to_vec()))
            .collect()
    }

    fn storage(&self, vm: &dyn Inspect, limit: usize) -> Vec<(String, usize, StorageChange)> {
        let prefix =
            self.script(vm, vm.depth().wrapping_sub(1)).map(|it| records::item_key(it.hash, &[]));
        let entries = self.storage.overview(
            self.storage_mark,
            prefix.as_deref(),
            |key, _| key.starts_with(&[ITEM]),
            limit,
        );
        let named = |entry: StorageChange| {
            let hash = Hash160::from_bytes(entry.key.get(..HASH_SIZE)?).ok()?;
            let name = records::contract(&self.storage, hash)
                .map(|it| String::from_utf8_lossy(&it.texts[0]).into_owned());
            Some((
                name.filter(|name| !name.is_empty()).unwrap_or_else(|| hash.to_string()),
                HASH_SIZE,
                entry,
            ))
        };
        entries.into_iter().filter_map(of_contract).filter_map(named).collect()
    }

    fn event(&self, vm: &dyn Inspect, index: usize) -> String {
        self.basic
            .notifications
            .get(index)
            .map(|it| display::item(vm.heap(), it.state, 400))
            .unwrap_or_default()
    }
}
