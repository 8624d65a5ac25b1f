//! What requests have worked out from blocks, kept for the next such request.

use std::sync::Arc;

use alloy_primitives::{B256, Bloom, map::B256Map};
use parking_lot::Mutex;

use super::{dev::dump::ReadKeys, eth::fee_history::BlockFees};
use crate::jsonrpc::Result;

#[derive(Default)]
pub(crate) struct Caches {
    pub(super) fees: ByBlock<Arc<BlockFees>, 4_096>,
    /// The union of the blooms of a span of blocks, under the last of them.
    pub(super) blooms: ByBlock<Bloom, 32_768>,
    pub(super) reads: ByBlock<Arc<ReadKeys>, 16_384>,
}

/// Values by a block's hash, so that no revert can make one wrong. It starts afresh when it is full.
pub(super) struct ByBlock<T, const CAPACITY: usize>(Mutex<B256Map<T>>);

impl<T, const CAPACITY: usize> Default for ByBlock<T, CAPACITY> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone, const CAPACITY: usize> ByBlock<T, CAPACITY> {
    pub(super) fn get_or_make(
        &self,
        hash: B256,
        make: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        if let Some(value) = self.0.lock().get(&hash) {
            return Ok(Some(value.clone()));
        }
        let Some(value) = make()? else { return Ok(None) };
        let mut values = self.0.lock();
        if values.len() >= CAPACITY {
            values.clear();
        }
        values.insert(hash, value.clone());
        Ok(Some(value))
    }
}
