//! Blocks and transactions as they are stored.

use pila_neo_format::{Hash160, Hash256, binary::Reader};

use super::{Attribute, Block, Header, Transaction, keys::Own, rpc::replies};
use crate::{
    Encoding,
    encoding::{Decoded, read, read_list, write_list},
    storage::Storage,
};

/// The codes of Neo's `VMState`.
pub(super) const STATE_UNKNOWN: u8 = 0;
pub(super) const HALTED: u8 = 1;
pub(super) const FAULTED: u8 = 2;

pub(super) struct StoredBlock {
    pub header: Header,
    pub hashes: Vec<Hash256>,
}

pub(super) struct StoredTransaction {
    pub height: u32,
    /// [`HALTED`] or [`FAULTED`]; [`STATE_UNKNOWN`] for a transaction of a forked chain.
    pub state: u8,
    pub tx: Transaction,
}

impl Encoding for StoredBlock {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(Self {
            header: read(reader)?,
            hashes: read_list(reader, u16::MAX.into(), "the hashes")?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.header.write(out);
        write_list(out, &self.hashes);
    }
}

impl Encoding for StoredTransaction {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(Self {
            height: read(reader)?,
            state: read(reader)?,
            tx: Transaction::read_stored(reader)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.height.write(out);
        out.push(self.state);
        self.tx.write(out);
    }
}

/// The index of the last stored block. While a block runs, that is the one before.
pub(super) fn height(storage: &Storage) -> u32 {
    storage.record(&Own::Head.key(&[])).unwrap_or(0)
}

/// The last header. Every request reads it, so the block's transaction hashes are not decoded.
pub(super) fn head(storage: &Storage) -> Option<Header> {
    let key = Own::Block.key(&height(storage).to_be_bytes());
    storage.decoded(&key, |bytes| read(&mut Reader(bytes)).ok())
}

pub(super) fn block(storage: &Storage, index: u32) -> Option<StoredBlock> {
    storage.record(&Own::Block.key(&index.to_be_bytes()))
}

pub(super) fn index_of(storage: &Storage, hash: Hash256) -> Option<u32> {
    storage.record(&Own::BlockIndex.key(&hash.0))
}

pub(super) fn transaction(storage: &Storage, hash: Hash256) -> Option<StoredTransaction> {
    storage.record(&Own::Transaction.key(&hash.0))
}

pub(super) fn is_mined(storage: &Storage, hash: Hash256) -> bool {
    storage.has_locally(&Own::Transaction.key(&hash.0))
}

/// How a transaction ended. A forked chain tells that only in its application log.
pub(super) fn state(storage: &Storage, stored: &StoredTransaction) -> Option<u8> {
    if stored.state != STATE_UNKNOWN {
        return Some(stored.state);
    }
    storage.decoded(&Own::Executions.key(&stored.tx.hash().0), |json| {
        let [execution]: [replies::Execution; 1] = serde_json::from_slice(json).ok()?;
        Some(if execution.fault().is_some() { FAULTED } else { HALTED })
    })
}

fn conflict_key(hash: Hash256, signer: Hash160) -> Vec<u8> {
    Own::Conflict.key(&[&hash.0[..], &signer.0].concat())
}

/// The block in which this signer's transaction named `hash` in a `Conflicts` attribute.
pub(super) fn conflict(storage: &Storage, hash: Hash256, signer: Hash160) -> Option<u32> {
    storage.record(&conflict_key(hash, signer))
}

pub(super) fn add_transaction(storage: &mut Storage, stored: &StoredTransaction) {
    storage.set(Own::Transaction.key(&stored.tx.hash().0), stored.to_bytes());
    for attribute in &stored.tx.attributes {
        if let Attribute::Conflicts(hash) = attribute {
            for signer in &stored.tx.signers {
                storage.set(conflict_key(*hash, signer.account), stored.height.to_bytes());
            }
        }
    }
}

/// Stores a block and makes it the head.
pub(super) fn add_block(storage: &mut Storage, block: &Block) {
    let index = block.header.index;
    storage.set(
        Own::Block.key(&index.to_be_bytes()),
        StoredBlock { header: block.header.clone(), hashes: block.hashes() }.to_bytes(),
    );
    storage.set(Own::BlockIndex.key(&block.header.hash().0), index.to_bytes());
    storage.set(Own::Head.key(&[]), index.to_bytes());
}
