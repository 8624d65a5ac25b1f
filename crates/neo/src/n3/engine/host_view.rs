//! N3's [`HostView`], for debuggers.

use itertools::Itertools;
use pila_neo_format::{Dialect, Hash160, manifest::ParameterType};
use pila_neovm::{Heap, Inspect};

use super::{Container, Engine};
use crate::{
    HostView, LoadedScript, StorageChange, Value, display,
    n3::{Contract, Notification, keys, natives},
    stepping::Host,
    storage::Storage,
};

const ID_SIZE: usize = size_of::<i32>();

impl Host for Engine {
    fn store(&mut self) -> &mut Storage {
        &mut self.storage
    }

    fn size(&self) -> usize {
        const PER_RECORD: usize = 512;
        let records =
            self.frames.len() + self.notifications.len() + self.logs.len() + self.calls.len() / 16;
        self.storage.size() + self.footprint.bytes() + PER_RECORD * records
    }
}

impl HostView for Engine {
    fn script(&self, vm: &dyn Inspect, context: usize) -> Option<LoadedScript<'_>> {
        let frame = self.frames.get(vm.context(context)?.instance)?;
        let manifest = frame.contract.as_ref().map(|contract| &contract.manifest);
        Some(LoadedScript { hash: frame.hash, manifest, call_flags: Some(frame.flags.bits()) })
    }

    fn signers(&self) -> Vec<Hash160> {
        let Container::Transaction(tx) = &self.env.container else { return Vec::new() };
        tx.signers
            .iter()
            .map(|signer| signer.account)
            .filter(|&it| it != Hash160::default())
            .collect()
    }

    fn counts(&self) -> (usize, usize) {
        (self.storage.mark(), self.notifications.len())
    }

    fn written_since(&self, count: usize) -> Vec<Vec<u8>> {
        self.storage.written_since(count).map(<[u8]>::to_vec).collect()
    }

    fn storage(&self, _: &dyn Inspect, limit: usize) -> Vec<(String, usize, StorageChange)> {
        let running = self.frames.last().and_then(|frame| frame.contract.as_ref());
        let id_of = |key: &[u8]| key.first_chunk().map(|&id| i32::from_le_bytes(id));
        // Every call reads the native contracts' settings and contracts' records. Showing those
        // reads would bury the rest.
        let is_shown = |key: &[u8], is_written: bool| {
            id_of(key).is_some_and(|id| {
                id != keys::OWN_ID
                    && (id >= 0 || is_written || running.is_some_and(|it| it.id == id))
            })
        };
        let prefix = running.filter(|it| it.id >= 0).map(|it| keys::of_contract(it.id, &[]));
        let named = |entry: StorageChange| {
            let id = id_of(&entry.key).unwrap_or_default();
            let contract = natives::contract_by_id(&self.storage, id);
            (
                contract.map_or_else(|| format!("contract {id}"), |it| it.manifest.name.clone()),
                ID_SIZE,
                entry,
            )
        };
        self.storage
            .overview(self.storage_mark, prefix.as_deref(), is_shown, limit)
            .into_iter()
            .map(named)
            .collect()
    }

    fn event(&self, _: &dyn Inspect, index: usize) -> String {
        let Some(Notification { contract, name, state }) = self.notifications.get(index) else {
            return String::new();
        };
        let contract = Contract::load(&self.storage, *contract);
        let declared = contract
            .as_ref()
            .and_then(|it| it.manifest.abi.events.iter().find(|it| it.name == *name));
        let argument = |(index, value): (usize, &Value)| {
            let parameter = declared.and_then(|it| it.parameters.get(index));
            let mut heap = Heap::default();
            let kind = parameter.map_or(ParameterType::Any, |it| it.kind);
            let text = value
                .to_item(&mut heap)
                .map(|item| display::typed(&heap, Dialect::N3, item, kind, 160))
                .unwrap_or_default();
            parameter.map_or(text.clone(), |it| format!("{}: {text}", it.name))
        };
        let from =
            contract.as_ref().map(|it| format!(" from {}", it.manifest.name)).unwrap_or_default();
        format!("{name}({}){from}", state.iter().enumerate().map(argument).join(", "))
    }
}
