//! The encoded values that have passed validation at the current height.
//!
//! The codec writes each value into Malachite's write-ahead log beside its id, and restores it here
//! when the log is replayed. Malachite syncs that log before it sends a vote, so a value is on disk
//! before any vote for it leaves the node, at no extra fsync.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use malachite_app::consensus::ProposedValue;
use parking_lot::Mutex;

use super::{Context, ValueId, round_number};

#[derive(Clone, Default)]
pub(crate) struct ProposalStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    proposals: HashMap<ValueId, Bytes>,
    /// The first value that the replayed write-ahead log has for each height and round.
    restored: HashMap<(u64, u32), ValueId>,
}

impl ProposalStore {
    pub(crate) fn get(&self, id: ValueId) -> Option<Bytes> {
        self.0.lock().proposals.get(&id).cloned()
    }

    pub(crate) fn put(&self, id: ValueId, encoded: Bytes) {
        self.0.lock().proposals.insert(id, encoded);
    }

    pub(super) fn restore(&self, value: &ProposedValue<Context>, encoded: Bytes) {
        self.put(value.value, encoded);
        let place = (value.height.0, round_number(value.round));
        self.0.lock().restored.entry(place).or_insert(value.value);
    }

    /// The value that the write-ahead log had for this round when the node restarted.
    pub(crate) fn proposed_in(&self, height: u64, round: u32) -> Option<ValueId> {
        self.0.lock().restored.get(&(height, round)).copied()
    }

    pub(crate) fn clear(&self) {
        *self.0.lock() = Contents::default();
    }
}
