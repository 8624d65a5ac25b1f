//! What is stored for each height besides its blocks: the value's metadata and the commit
//! certificate.

use alloy_primitives::{B256, Bytes};
use borsh::{BorshDeserialize, BorshSerialize};
use pila_node::{ExecutedBlocks, Replica};
use pila_store::{StoreError, View};
use serde_json::{Value as Json, json};

use crate::{
    Genesis, Result,
    engine::{Certificate, encode},
    keys::Keys,
    value::{Value, ValueMetadata},
};

/// Its encoding is part of the store's format.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct CommitRecord {
    pub metadata: ValueMetadata,
    pub certificate: Certificate,
}

fn key(height: u64) -> Vec<u8> {
    [b"c", &height.to_be_bytes()[..]].concat()
}

fn damaged() -> StoreError {
    StoreError::Damaged("a height's certificate or blocks are missing or unreadable".to_owned())
}

impl CommitRecord {
    pub(crate) fn read(view: &View, height: u64) -> Result<Option<Self>, StoreError> {
        let stored = view.get(&key(height))?;
        stored.map(|bytes| borsh::from_slice(&bytes).map_err(|_| damaged())).transpose()
    }

    /// Stores the record and its blocks atomically, and returns once they are on disk.
    pub(crate) fn commit(&self, replica: &Replica, executed: ExecutedBlocks) -> Result<()> {
        Ok(replica.commit(executed, &key(self.certificate.height), encode(self))?)
    }

    /// Reassembles the decided value. Its blocks are not in the record, so they are read from their
    /// chains.
    pub(crate) fn value(&self, replica: &Replica) -> Result<Value> {
        let blocks = replica.blocks(self.certificate.height, self.metadata.neo_effects.into())?;
        let blocks = blocks.ok_or_else(damaged)?;
        Ok(Value { metadata: self.metadata.clone(), ethereum: blocks.ethereum, neo: blocks.neo })
    }

    pub(crate) fn to_json(&self, genesis: &Genesis, keys: &Keys) -> Json {
        let Self { metadata, certificate } = self;
        let name = |index: u8| genesis.validators.get(usize::from(index)).map(|it| &it.name);
        let signatures = certificate.signatures.iter().map(|(index, signature)| {
            json!({ "validator": name(*index), "signature": Bytes::copy_from_slice(signature) })
        });
        json!({
            "height": certificate.height,
            "round": certificate.round,
            "value": B256::from(certificate.value.hash),
            "time": metadata.time,
            "builder": name(keys.proposer(certificate.height, metadata.round)),
            "builtInRound": metadata.round,
            "reveal": Bytes::copy_from_slice(&metadata.reveal),
            "neoEffects": B256::from(metadata.neo_effects),
            "signatures": signatures.collect::<Json>(),
        })
    }
}
