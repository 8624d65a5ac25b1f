//! Recording logs, the slots that are read and written, and the keys of mappings.

use std::sync::Arc;

use alloy_primitives::{
    Address, B256, Log, U256, keccak256,
    map::{AddressMap, B256Map, B256Set},
};
use alloy_sol_types::SolValue;
use anyhow::Result;
use pila_evm::{Access, HookState};

use super::table::{Context, Encoded, Table};

/// The slots of one account, in the order of their use. A write is a read too.
type ReadsAndWrites = (Vec<U256>, Vec<U256>);

/// What is known of one account's mappings.
#[derive(Clone, Default)]
struct Mappings {
    /// The key and the mapping's own slot, by the slot of a value.
    preimages: B256Map<[B256; 2]>,
    /// The slots of each mapping's values that have been written, or that lead to one that has.
    children: B256Map<Vec<B256>>,
    listed: B256Set,
}

impl Mappings {
    fn see_write(&mut self, mut slot: B256) {
        while let Some(&[_, parent]) = self.preimages.get(&slot)
            && self.listed.insert(slot)
        {
            self.children.entry(parent).or_default().push(slot);
            slot = parent;
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Recording {
    logs: Option<Arc<Vec<Log>>>,
    is_recording_slots: bool,
    slots: Option<Arc<AddressMap<ReadsAndWrites>>>,
    mappings: Option<Arc<AddressMap<Mappings>>>,
}

impl Recording {
    /// Asks the EVM to report what is being recorded.
    pub(super) fn apply(&self, state: &mut HookState<'_, '_>) {
        let overrides = state.overrides();
        overrides.reports_hashes = self.mappings.is_some();
        overrides.reports_storage = self.mappings.is_some() || self.is_recording_slots;
    }

    pub(super) fn see_log(&mut self, log: &Log) {
        if let Some(logs) = &mut self.logs {
            Arc::make_mut(logs).push(log.clone());
        }
    }

    pub(super) fn see_accesses(&mut self, state: &mut HookState<'_, '_>) {
        if !self.is_recording_slots && self.mappings.is_none() {
            return;
        }
        let mut slots = self.slots.as_mut().filter(|_| self.is_recording_slots).map(Arc::make_mut);
        let mut mappings = self.mappings.as_mut().map(Arc::make_mut);
        for access in state.take_accesses() {
            if let (Some(slots), Access::Load { address, key } | Access::Store { address, key }) =
                (&mut slots, access)
            {
                let (reads, writes) = slots.entry(address).or_default();
                reads.push(key);
                writes.extend(matches!(access, Access::Store { .. }).then_some(key));
            }
            match (&mut mappings, access) {
                (Some(all), Access::Hash { address, input }) => {
                    all.entry(address)
                        .or_default()
                        .preimages
                        .insert(keccak256(B256::concat_const::<32, 64>(input[0], input[1])), input);
                }
                (Some(all), Access::Store { address, key }) => {
                    all.entry(address).or_default().see_write(key.into())
                }
                _ => {}
            }
        }
    }
}

impl Context<'_, '_, '_> {
    fn change_recording(&mut self, change: impl FnOnce(&mut Recording)) -> Result<()> {
        change(&mut self.hook.cheats.recording);
        self.hook.cheats.recording.apply(self.state);
        Ok(())
    }

    fn mappings(&self, account: Address) -> Option<&Mappings> {
        self.hook.cheats.recording.mappings.as_ref()?.get(&account)
    }

    fn mapping_values(&self, account: Address, slot: B256) -> &[B256] {
        self.mappings(account).and_then(|it| it.children.get(&slot)).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn register(table: &mut Table) {
    table.add("recordLogs", |cx, (): ()| cx.change_recording(|it| it.logs = Some(Arc::default())));
    table.add("getRecordedLogs", |cx, (): ()| {
        let logs = cx.hook.cheats.recording.logs.replace(Arc::default()).unwrap_or_default();
        Ok(logs
            .iter()
            .map(|it| (it.topics().to_vec(), it.data.data.clone(), it.address))
            .collect::<Vec<_>>())
    });

    table.add("record", |cx, (): ()| {
        cx.change_recording(|it| (it.slots, it.is_recording_slots) = (Some(Arc::default()), true))
    });
    table.add("stopRecord", |cx, (): ()| cx.change_recording(|it| it.is_recording_slots = false));
    table.add("accesses", |cx, (account,): (Address,)| {
        let slots = cx.hook.cheats.recording.slots.as_ref().and_then(|it| it.get(&account));
        Ok(Encoded(slots.unwrap_or(&Default::default()).abi_encode_params()))
    });

    table.add("startMappingRecording", |cx, (): ()| {
        cx.change_recording(|it| _ = it.mappings.get_or_insert_default())
    });
    table.add("stopMappingRecording", |cx, (): ()| cx.change_recording(|it| it.mappings = None));
    table.add("getMappingLength", |cx, (account, slot): (Address, B256)| {
        Ok(cx.mapping_values(account, slot).len() as u64)
    });
    table.add("getMappingSlotAt", |cx, (account, slot, index): (Address, B256, U256)| {
        Ok(cx
            .mapping_values(account, slot)
            .get(index.saturating_to::<usize>())
            .copied()
            .unwrap_or_default())
    });
    table.add("getMappingKeyAndParentOf", |cx, (account, slot): (Address, B256)| {
        let found = cx.mappings(account).and_then(|it| it.preimages.get(&slot));
        Ok(found.map_or((false, B256::ZERO, B256::ZERO), |&[key, parent]| (true, key, parent)))
    });
}
