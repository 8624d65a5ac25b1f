//! The block that a fork stands on, and following the forked chain when a reorganisation replaces that block.
//!
//! A node that has another block at the fork's height has either reorganised, or serves another chain. It has
//! reorganised if it has the same chain id and still has an ancestor of the forked block: the parent, or the
//! checkpoint that was noted when the fork was made.

use std::time::Duration;

use alloy_primitives::{B256, U64};
use pila_ethereum::{Error, Ledger, SealedHeader};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    RemoteHeader, Upstream,
    answers::{Quantity, Result, describe, failed},
    upstream::BLOCK_BY_NUMBER,
};
use crate::{Client, ClientError, Event, fork_cache::put, jsonrpc::client::OnLag};

/// The prefix of the hash of a forked block's checkpoint. It is followed by the forked block's hash.
const CHECKPOINTS: &[u8] = b"uk";
/// The prefix of the hash of the block that has replaced a forked block. It is followed by the forked block's hash.
const REPLACEMENTS: &[u8] = b"ur";

/// How far before the forked block its checkpoint is. Ethereum's blocks are final after about half as many.
const CHECKPOINT_DEPTH: u64 = 128;

/// How long a start waits for a URL that the fork can do without.
const START_TIMEOUT: Duration = Duration::from_secs(5);

/// The block that the fork starts from.
#[derive(Clone, Copy, Default)]
pub(super) struct ForkPoint {
    pub number: u64,
    /// The block whose state is read: [`Self::first_hash`], or the block that has replaced it.
    pub hash: B256,
    /// The block that the fork was made from, which stays the parent of the fork's own blocks.
    first_hash: B256,
    parent_hash: B256,
    pub is_arbitrum: bool,
}

impl ForkPoint {
    pub(super) fn new(header: &SealedHeader, is_arbitrum: bool) -> Self {
        let hash = header.hash();
        let parent_hash = header.parent_hash;
        Self { number: header.number, hash, first_hash: hash, parent_hash, is_arbitrum }
    }

    pub(super) fn is_replaced(&self) -> bool {
        self.hash != self.first_hash
    }

    fn key(&self, prefix: &[u8]) -> Vec<u8> {
        [prefix, self.first_hash.as_slice()].concat()
    }

    fn checkpoint_number(&self) -> u64 {
        self.number.saturating_sub(CHECKPOINT_DEPTH)
    }
}

fn header_at(client: &Client, block: Value) -> Result<Option<RemoteHeader>, ClientError> {
    match client.call_parsed(BLOCK_BY_NUMBER, &json!([block, false]), OnLag::Fail) {
        Err(error) if error.is_lag() => Ok(None),
        found => found,
    }
}

fn header_numbered(client: &Client, number: u64) -> Result<Option<RemoteHeader>, ClientError> {
    match header_at(client, json!(U64::from(number)))? {
        Some(other) if other.number() != number => {
            Err(ClientError::Malformed(BLOCK_BY_NUMBER.into()))
        }
        found => Ok(found),
    }
}

fn chain_id_of(client: &Client) -> Result<u64, ClientError> {
    let Quantity::<U64>(id) = client.call_parsed("eth_chainId", &json!([]), OnLag::Fail)?;
    Ok(id.to())
}

impl Upstream {
    /// Returns the previous one.
    pub(super) fn set_point(&self, point: ForkPoint) -> ForkPoint {
        std::mem::replace(&mut self.source.point.lock(), point)
    }

    /// Takes up the fork point of a stored fork.
    pub(super) fn restore_point(&self, ledger: &Ledger) -> Result<()> {
        let point = ForkPoint::new(&ledger.first_header()?, ledger.spec().number_offset != 0);
        let hash = self.stored_hash(&point.key(REPLACEMENTS))?.unwrap_or(point.hash);
        self.set_point(ForkPoint { hash, ..point });
        Ok(())
    }

    fn stored_hash(&self, key: &[u8]) -> Result<Option<B256>> {
        let stored = self.source.node.store.latest().get(key)?;
        Ok(stored.and_then(|bytes| B256::try_from(&bytes[..]).ok()))
    }

    fn store_hash(&self, key: Vec<u8>, hash: Option<B256>) -> Result<()> {
        Ok(put(&self.source.node.store, key, hash.map(|hash| hash.to_vec().into()))?)
    }

    /// Notes the checkpoint of a new fork point. Without one, the fork follows only a reorganisation of one block.
    pub(super) fn note_checkpoint(&self) -> Result<()> {
        let point = self.point();
        self.store_hash(point.key(REPLACEMENTS), None)?;
        let client = self.client().filter(|_| point.number > 1);
        match client.map(|client| header_numbered(client, point.checkpoint_number())) {
            Some(Ok(Some(header))) => self.store_hash(point.key(CHECKPOINTS), Some(header.hash)),
            _ => Ok(()),
        }
    }

    /// Whether `other`, a node's block at the fork's height, has an ancestor in common with the forked block.
    fn is_on_same_chain(&self, client: &Client, other: &RemoteHeader) -> Result<bool> {
        let point = self.point();
        if point.number > 0 && other.parent_hash == point.parent_hash {
            return Ok(true);
        }
        let Some(checkpoint) = self.stored_hash(&point.key(CHECKPOINTS))? else { return Ok(false) };
        let found = header_numbered(client, point.checkpoint_number()).map_err(describe)?;
        Ok(found.is_some_and(|header| header.hash == checkpoint))
    }

    /// How a node's chain id differs from the forked chain's.
    fn id_mismatch(&self, client: &Client) -> Result<Option<String>> {
        let expected = self.source.chain_id.get().filter(|_| !self.source.is_id_given);
        let Some(&expected) = expected else { return Ok(None) };
        let found = chain_id_of(client).map_err(describe)?;
        Ok((found != expected).then(|| format!("it has the chain id {found}, not {expected}")))
    }

    pub(super) fn check_urls_agree(&self, id: u64) -> Result<()> {
        let client = self.client().filter(|client| client.has_several_urls());
        let each = client.into_iter().flat_map(|it| it.each_without_retries(START_TIMEOUT));
        match each.filter_map(|client| chain_id_of(&client).ok()).find(|&other| other != id) {
            Some(other) => Err(Error::Remote(format!(
                "the URLs of --fork-url are of different chains, with the ids {id} and {other}"
            ))),
            None => Ok(()),
        }
    }

    /// How the chain at one of the URLs differs from the one that was forked. A URL that cannot be asked now
    /// does not count, as a stored fork runs without it too.
    pub(super) fn mismatch(&self) -> Option<String> {
        let mut each = self.client()?.each_without_retries(START_TIMEOUT);
        each.find_map(|client| self.mismatch_of(&client).ok().flatten())
    }

    fn mismatch_of(&self, client: &Client) -> Result<Option<String>> {
        if let Some(difference) = self.id_mismatch(client)? {
            return Ok(Some(difference));
        }
        let ForkPoint { number, hash, .. } = self.point();
        if let Some(header) = header_numbered(client, number).map_err(describe)? {
            let is_same = header.hash == hash || self.is_on_same_chain(client, &header)?;
            return Ok((!is_same).then(|| format!("it has another block {number}")));
        }
        // A backend of the same chain may lag a little behind the fork's block.
        let head = header_at(client, json!("latest")).map_err(describe)?.map(|it| it.number());
        let far_behind = head.filter(|&head| head < number - number / 10);
        Ok(far_behind.map(|head| format!("it ends at block {head}, long before {number}")))
    }

    /// Refuses an answer that belongs to another block at the fork's height: a block, a transaction, a receipt,
    /// or a list of receipts, logs or traces that ends in one.
    pub(super) fn check_is_of_forked_block(&self, answer: &Value) -> Result<()> {
        let point = self.point();
        let item = answer.as_array().and_then(|items| items.last()).unwrap_or(answer);
        let names_other = |number: &str, hash: &str| {
            U64::deserialize(&item[number]).is_ok_and(|it| it == U64::from(point.number))
                && B256::deserialize(&item[hash]).is_ok_and(|it| it != point.hash)
        };
        if !names_other("blockNumber", "blockHash") && !names_other("number", "hash") {
            return Ok(());
        }
        self.with_client(|client| self.check_not_replaced(client))?;
        Err(failed(format_args!("its node answered from another block {}", point.number)))
    }

    /// Fails if the upstream node now has another block at the fork's height. If that is a replacement, the fork
    /// moves to it, and the request that failed here can be run again.
    pub(super) fn check_not_replaced(&self, client: &Client) -> Result<()> {
        let point = self.point();
        let ForkPoint { number, hash: old, .. } = point;
        let replaced =
            || failed(format_args!("its block {number} has just been replaced; try again"));
        if self.source.point.lock().hash != old {
            return Err(replaced());
        }
        let found = header_numbered(client, number).ok().flatten();
        let Some(new) = found.filter(|header| header.hash != old) else { return Ok(()) };
        if self.id_mismatch(client)?.is_some() || !self.is_on_same_chain(client, &new)? {
            return Err(failed(format_args!(
                "--fork-url names a chain with another block {number}"
            )));
        }
        let mut current = self.source.point.lock();
        if current.hash == old {
            self.store_hash(point.key(REPLACEMENTS), Some(new.hash))?;
            current.hash = new.hash;
            drop(current);
            self.source.node.emit(Event::Warning(format!(
                "the forked chain has replaced its block {number}, {old}. State that the fork has not \
                 changed now comes from the new block {number}, {}",
                new.hash
            )));
        }
        Err(replaced())
    }
}
