//! What is stored of each height beside its blocks: the proposal's seal, and the commit certificate.

use alloy_primitives::{B256, Bytes};
use borsh::{BorshDeserialize, BorshSerialize};
use pila_node::{ExecutedBlocks, Replica};
use pila_store::{StoreError, View};
use serde_json::{Value, json};

use crate::{
    Genesis, Result,
    engine::{Certificate, encode},
    keys::Keys,
    proposal::{Proposal, Seal},
};

/// Its encoding is part of the store's format.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Record {
    pub seal: Seal,
    pub certificate: Certificate,
}

fn key(height: u64) -> Vec<u8> {
    [b"c", &height.to_be_bytes()[..]].concat()
}

fn damaged() -> StoreError {
    StoreError::Damaged("a height's certificate or blocks are missing or unreadable".to_owned())
}

impl Record {
    pub(crate) fn read(view: &View, height: u64) -> Result<Option<Self>, StoreError> {
        let stored = view.get(&key(height))?;
        stored.map(|bytes| borsh::from_slice(&bytes).map_err(|_| damaged())).transpose()
    }

    /// Returns once it and its blocks are on the disk.
    pub(crate) fn commit(&self, replica: &Replica, executed: ExecutedBlocks) -> Result<()> {
        Ok(replica.commit(executed, &key(self.certificate.height), encode(self))?)
    }

    /// The proposal that was agreed on. Its blocks are stored only once, in their chains.
    pub(crate) fn proposal(&self, replica: &Replica) -> Result<Proposal> {
        let blocks = replica.blocks(self.certificate.height, self.seal.neo_effects.into())?;
        let blocks = blocks.ok_or_else(damaged)?;
        Ok(Proposal { seal: self.seal.clone(), ethereum: blocks.ethereum, neo: blocks.neo })
    }

    pub(crate) fn to_json(&self, genesis: &Genesis, keys: &Keys) -> Value {
        let Self { seal, certificate } = self;
        let name = |seat: u8| genesis.validators.get(usize::from(seat)).map(|it| &it.name);
        let signatures = certificate.signatures.iter().map(|(seat, signature)| {
            json!({ "validator": name(*seat), "signature": Bytes::copy_from_slice(signature) })
        });
        json!({
            "height": certificate.height,
            "round": certificate.round,
            "value": B256::from(certificate.value.hash),
            "time": seal.time,
            "builder": name(keys.proposer(certificate.height, seal.round)),
            "builtInRound": seal.round,
            "reveal": Bytes::copy_from_slice(&seal.reveal),
            "neoEffects": B256::from(seal.neo_effects),
            "signatures": signatures.collect::<Value>(),
        })
    }
}
