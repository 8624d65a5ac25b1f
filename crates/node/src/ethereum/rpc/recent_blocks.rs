//! Finding a mined transaction.
//!
//! A block is stored whole, and its senders all ask for their receipts at once. So the last few
//! that were asked for stay decoded; otherwise a block would cost the square of its length.

use std::{
    collections::VecDeque,
    sync::{Arc, OnceLock},
};

use alloy_consensus::Receipt;
use alloy_primitives::B256;
use parking_lot::Mutex;
use pila_ethereum::{Block, Ledger, SealedHeader};

use crate::jsonrpc::Result;

const KEPT_BLOCKS: usize = 4;

pub(super) struct DecodedBlock {
    pub block: Block,
    receipts: OnceLock<Result<Vec<Receipt>>>,
}

impl DecodedBlock {
    /// They are decoded when first asked for, from a ledger that has the block.
    pub(super) fn receipts(&self, ledger: &Ledger) -> Result<&[Receipt]> {
        let decoded = self.receipts.get_or_init(|| Ok(ledger.receipts(self.block.header.number)?));
        decoded.as_deref().map_err(Clone::clone)
    }
}

/// Requests for the same block share one decoding of it.
type Slot = Arc<OnceLock<Result<Arc<DecodedBlock>>>>;

#[derive(Default)]
pub(crate) struct RecentBlocks(Mutex<VecDeque<(B256, Slot)>>);

impl RecentBlocks {
    /// The block that holds a transaction, and its index there.
    pub(super) fn find(
        &self,
        ledger: &Ledger,
        hash: B256,
    ) -> Result<Option<(Arc<DecodedBlock>, usize)>> {
        let Some((number, index)) = ledger.place_of(hash)? else { return Ok(None) };
        let Some(header) = ledger.header(number)? else { return Ok(None) };
        let decode = |header: SealedHeader| {
            Ok(Arc::new(DecodedBlock {
                block: ledger.block_of(header)?,
                receipts: OnceLock::new(),
            }))
        };
        // A development chain's block has one transaction, whose logs may be too vast to keep.
        let mined = match index {
            0 => decode(header)?,
            _ => self.slot(header.hash()).get_or_init(|| decode(header)).clone()?,
        };
        Ok((index < mined.block.senders.len()).then_some((mined, index)))
    }

    fn slot(&self, hash: B256) -> Slot {
        let mut slots = self.0.lock();
        if let Some((_, slot)) = slots.iter().find(|(own, _)| *own == hash) {
            return slot.clone();
        }
        slots.truncate(KEPT_BLOCKS - 1);
        slots.push_front((hash, Slot::default()));
        slots[0].1.clone()
    }
}
