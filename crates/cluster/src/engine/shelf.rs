//! The bytes of the valid proposals of the height that is being decided.
//!
//! They go into Malachite's record of votes with each proposal's id, and come back here when that is
//! read. So they are on the disk before any vote for them is sent, with no sync of their own.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use malachite_app::consensus::ProposedValue;
use parking_lot::Mutex;

use super::{Context, Id, number_of};

#[derive(Clone, Default)]
pub(crate) struct Shelf(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    proposals: HashMap<Id, Bytes>,
    /// Those from the record, by height and round.
    recorded: HashMap<(u64, u32), Id>,
}

impl Shelf {
    pub(crate) fn get(&self, id: Id) -> Option<Bytes> {
        self.0.lock().proposals.get(&id).cloned()
    }

    pub(crate) fn put(&self, id: Id, proposal: Bytes) {
        self.0.lock().proposals.insert(id, proposal);
    }

    pub(super) fn restore(&self, value: &ProposedValue<Context>, proposal: Bytes) {
        self.put(value.value, proposal);
        let place = (value.height.0, number_of(value.round));
        self.0.lock().recorded.entry(place).or_insert(value.value);
    }

    /// What the record has for a round.
    pub(crate) fn proposed_in(&self, height: u64, round: u32) -> Option<Id> {
        self.0.lock().recorded.get(&(height, round)).copied()
    }

    pub(crate) fn clear(&self) {
        *self.0.lock() = Contents::default();
    }
}
