//! Replaying a transaction, in this process or another.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use pila_neo_format::Hash256;
use pila_neovm::n3::Hardfork;
use pila_store::View;
use serde::{Deserialize, Serialize};

use super::{
    Block, Invocation, Ledger, Run, Settings, Signer, Transaction,
    fork::hardfork_name,
    keys::{HISTORY, Own},
    natives, persistence,
};
use crate::{
    Encoding, Error, Result, ShouldStop, StepHook, Witness, stepping::NEVER, storage::Storage,
};

/// A self-contained record of a transaction: its block, and all the state that it and the
/// transactions before it in that block read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    settings: Settings,
    /// The block in hex. The keys and values in `entries` are hex too.
    block: String,
    index: usize,
    /// Whether the transaction is a test invocation, which was never mined.
    #[serde(default)]
    is_trial: bool,
    entries: BTreeMap<String, String>,
    #[serde(default, with = "hardfork_name")]
    hardfork: Hardfork,
}

fn malformed(cause: impl ToString) -> Error {
    Error::Block(format!("the replay is malformed: {}", cause.to_string()))
}

impl Ledger {
    /// Records a mined transaction for replay, or returns `None` if none of the chain's own blocks
    /// has it.
    pub fn replay(&self, hash: Hash256) -> Result<Option<Replay>> {
        self.replay_until(hash, NEVER)
    }

    /// [`Self::replay`], which gives [`Error::Stopped`] once `should_stop` is true.
    pub fn replay_until(
        &self,
        hash: Hash256,
        should_stop: ShouldStop<'_>,
    ) -> Result<Option<Replay>> {
        let mined = self.has_mined(hash)?.then(|| self.transaction(hash)).transpose()?;
        let Some((_, height)) = mined.flatten() else { return Ok(None) };
        let block =
            self.block(height)?.ok_or_else(|| Error::damaged("a block of the Neo chain"))?;
        let index = block.hashes().into_iter().position(|it| it == hash).unwrap_or_default();
        let before = self.storage().before(&Own::Transaction.key(&hash.0))?;
        self.record(before, &block, index, false, should_stop).map(Some)
    }

    /// Records a test invocation for replay, as if it were the next block's only transaction.
    pub fn replay_invocation(
        &self,
        invocation: &Invocation,
        should_stop: ShouldStop<'_>,
    ) -> Result<Replay> {
        let Invocation { script, mut signers, gas_limit, timestamp, .. } = invocation.clone();
        if signers.is_empty() {
            signers.push(Signer::default());
        }
        let tx = Transaction {
            system_fee: gas_limit.min(i64::MAX.cast_unsigned()),
            valid_until_block: self.head.index + 1,
            witnesses: vec![Witness::default(); signers.len()],
            signers,
            script,
            ..Transaction::default()
        };
        self.record(self.storage(), &self.build(vec![tx], timestamp, 0)?, 0, true, should_stop)
    }

    /// Runs a block's transaction on the storage `before` the block, and keeps what that reads.
    fn record(
        &self,
        before: Storage,
        block: &Block,
        index: usize,
        is_trial: bool,
        should_stop: ShouldStop<'_>,
    ) -> Result<Replay> {
        let mut storage = before.clone();
        storage.note_reads();
        let (storage, _) = persistence::replay(
            storage,
            &self.settings,
            block,
            index,
            is_trial,
            &mut |_| {},
            should_stop,
        )?;
        // A debugger labels storage with its contract's name, so read those contracts too.
        let ids = storage.reads().into_iter().filter_map(|key| key.first_chunk().copied());
        for id in ids.map(i32::from_le_bytes).dedup() {
            natives::contract_by_id(&storage, id);
        }
        let mut entries = BTreeMap::new();
        for key in storage.reads() {
            let Some(value) = before.get(&key) else { continue };
            // A cached contract's record was not read from storage, but another process will need
            // it.
            if key.starts_with(&Own::ContractDigest.key(&[])) {
                let key = Own::Contract.key(&value);
                entries.extend(
                    before
                        .get(&key)
                        .map(|record| (const_hex::encode(key), const_hex::encode(record))),
                );
            }
            entries.insert(const_hex::encode(key), const_hex::encode(value));
        }
        before.check()?;
        Ok(Replay {
            settings: (*self.settings).clone(),
            block: const_hex::encode(block.to_bytes()),
            index,
            is_trial,
            entries,
            hardfork: self.settings.hardfork,
        })
    }
}

impl Replay {
    /// Runs the transaction as it ran in its block.
    pub fn run_with(&self, hook: StepHook<'_>) -> Result<Run> {
        let block = Block::from_bytes(&const_hex::decode(&self.block).map_err(malformed)?)
            .map_err(malformed)?;
        let mut storage = Storage::new(View::default(), HISTORY);
        for (key, value) in &self.entries {
            storage.set(
                const_hex::decode(key).map_err(malformed)?,
                const_hex::decode(value).map_err(malformed)?,
            );
        }
        let storage = Storage::new(storage.into_view()?, HISTORY);
        let settings = Settings { hardfork: self.hardfork, ..self.settings.clone() };
        Ok(persistence::replay(
            storage,
            &Arc::new(settings),
            &block,
            self.index,
            self.is_trial,
            hook,
            NEVER,
        )?
        .1)
    }
}
