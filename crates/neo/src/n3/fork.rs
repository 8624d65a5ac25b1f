//! A chain that starts from another chain's state at one block.
//!
//! The natives' settings and NEO's governance are copied when the fork is made, as every block reads
//! them. Contracts, their storage, balances and earlier blocks are read on demand from a [`Remote`],
//! under the same keys that the ledger stores them with. A key that the fork removes gets a tombstone.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use pila_neo_format::{Hash, Hash160, Hash256, hash256};
use pila_neovm::n3::Hardfork;
use pila_store::{Bytes, View};
use serde::{Deserialize, Serialize};

use super::{
    Block, Contract, Ledger, MANAGEMENT, Settings,
    keys::{self, HISTORY, MAX_KEY, OWN_ID, Own},
    natives::{self, forking},
    records::{self, STATE_UNKNOWN, StoredBlock, StoredTransaction},
    serialization::deserialize,
};
use crate::{
    Encoding, Error, Result,
    storage::{Entry, Storage},
};

/// The forked chain. Its state is that after the forked block. Answers should be cached, as the
/// same questions come again and again.
///
/// `None` means that the chain has no such thing. Whatever cannot be found out is an
/// [`Error::Remote`].
pub trait Remote: Send + Sync {
    /// A value in a contract's storage.
    fn stored(&self, contract: Hash160, key: &[u8]) -> Result<Option<Bytes>>;

    /// The first of a contract's keys that have the prefix and follow `after`, with their values.
    fn find(&self, contract: Hash160, prefix: &[u8], after: Option<&[u8]>) -> Result<Page>;

    /// The forked block or an earlier one.
    fn block(&self, index: u32) -> Result<Block>;

    /// The index of the block with this hash.
    fn block_index(&self, hash: Hash256) -> Result<Option<u32>>;

    /// The index of the block that has this transaction.
    fn transaction_height(&self, hash: Hash256) -> Result<Option<u32>>;

    /// The `executions` of the application log of a block or a transaction that exists, as JSON.
    fn executions(&self, hash: Hash256) -> Result<Bytes>;
}

/// Keys in ascending order, with their values.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The keys and values. There is at least one if the page is truncated.
    pub entries: Vec<(Vec<u8>, Bytes)>,
    /// More keys follow.
    pub is_truncated: bool,
}

/// Where a fork left its chain. This is stored with the fork, as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForkPoint {
    /// The forked block's index.
    pub index: u32,
    /// The forked block's hash.
    pub hash: Hash256,
    /// The forked chain's hardfork at the next block.
    #[serde(with = "hardfork_name")]
    pub hardfork: Hardfork,
    /// Contracts with this id or a higher one were deployed on the fork.
    first_own_id: i32,
    /// Oracle requests with this id or a higher one were made on the fork.
    pub(super) first_own_request: u64,
    /// The ids of the native contracts that the forked chain does not have yet.
    missing_natives: Vec<i32>,
}

pub(super) mod hardfork_name {
    use pila_neovm::n3::Hardfork;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(crate) fn serialize<S: Serializer>(hardfork: &Hardfork, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(hardfork)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Hardfork, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}

/// What a ledger reads from the chain that it is a fork of.
pub struct Fork {
    point: ForkPoint,
    remote: Option<Arc<dyn Remote>>,
    contracts: Mutex<RemoteContracts>,
}

/// The forked chain's contracts that have been read. Converting one takes far longer than a call.
#[derive(Default)]
struct RemoteContracts {
    hashes: HashMap<i32, Hash160>,
    digests: HashMap<Hash160, Hash256>,
    records: HashMap<Hash256, Bytes>,
}

fn malformed(what: &str) -> Error {
    Error::Remote(format!("{what} is missing or malformed"))
}

impl Fork {
    pub(super) fn new(point: ForkPoint, remote: Option<Arc<dyn Remote>>) -> Arc<Self> {
        Arc::new(Self { point, remote, contracts: Mutex::default() })
    }

    /// Where the fork left its chain.
    pub fn point(&self) -> &ForkPoint {
        &self.point
    }

    fn remote(&self) -> Result<&dyn Remote> {
        self.remote.as_deref().ok_or_else(|| Error::Remote("the fork is not connected".to_owned()))
    }

    /// The key that marks `key` as removed.
    pub(crate) fn tombstone(key: &[u8]) -> Vec<u8> {
        Own::Tombstone.key(key)
    }

    /// Whether the forked chain's value counts for a key that the fork has not written.
    pub(crate) fn covers(&self, key: &[u8]) -> bool {
        match keys::split(key) {
            Some((OWN_ID, [kind, ..])) => matches!(
                Own::from_repr(*kind),
                Some(
                    Own::Block
                        | Own::BlockIndex
                        | Own::Transaction
                        | Own::Executions
                        | Own::ContractDigest
                        | Own::Contract
                )
            ),
            Some((id, key)) => self.covers_storage(id, key),
            None => false,
        }
    }

    fn covers_storage(&self, id: i32, key: &[u8]) -> bool {
        let is_native_record =
            || forking::is_read_on_demand(id, key) && !self.point.missing_natives.contains(&id);
        key.len() <= MAX_KEY && ((1..self.point.first_own_id).contains(&id) || is_native_record())
    }

    /// The forked chain's value for a key that the fork [covers](Self::covers).
    pub(crate) fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        match keys::split(key) {
            Some((OWN_ID, [kind, rest @ ..])) => {
                Ok(Own::from_repr(*kind).map(|kind| self.record(kind, rest)).transpose()?.flatten())
            }
            Some((id, key)) if let Some(hash) = self.hash_of(id)? => {
                self.remote()?.stored(hash, key)
            }
            _ => Ok(None),
        }
    }

    /// The first of the forked chain's keys that have the prefix and follow `after`. Only contracts'
    /// storage can be listed.
    pub(crate) fn page(&self, prefix: &[u8], after: Option<&[u8]>) -> Result<Page> {
        let Some((id, prefix)) = keys::split(prefix) else { return Ok(Page::default()) };
        let is_listed = id != OWN_ID
            && (self.covers_storage(id, prefix)
                || (prefix.is_empty()
                    && forking::has_records(id)
                    && !self.point.missing_natives.contains(&id)));
        let hash = if is_listed { self.hash_of(id)? } else { None };
        let Some(hash) = hash else { return Ok(Page::default()) };
        let after = after.and_then(keys::split).map(|(_, key)| key);
        let mut page = self.remote()?.find(hash, prefix, after)?;
        page.entries.iter_mut().for_each(|(key, _)| *key = keys::of_contract(id, key));
        Ok(page)
    }

    /// All of the forked chain's keys with a prefix.
    pub(crate) fn all_entries(&self, prefix: &[u8]) -> Result<Vec<Entry>> {
        all_pages(|after| self.page(prefix, after))
    }

    pub(super) fn block(&self, index: u32) -> Result<Block> {
        self.remote()?.block(index)
    }

    fn hash_of(&self, id: i32) -> Result<Option<Hash160>> {
        let native = natives::native_contracts().find(|native| native.id == id);
        let known =
            native.map(|it| it.hash).or_else(|| self.contracts.lock().hashes.get(&id).copied());
        if known.is_some() {
            return Ok(known);
        }
        let stored = self.remote()?.stored(*MANAGEMENT, &forking::hash_key(id))?;
        stored
            .map(|hash| Hash160::from_bytes(&hash).map_err(|_| malformed("a contract's hash")))
            .transpose()
    }

    /// One of pila's own records, made from the forked chain's.
    fn record(&self, kind: Own, key: &[u8]) -> Result<Option<Bytes>> {
        let hash =
            || Hash256::from_bytes(key).map_err(|_| Error::damaged("a key of the Neo chain"));
        let up_to_fork = |index: Option<u32>| index.filter(|&index| index <= self.point.index);
        let block_index = || Ok::<_, Error>(up_to_fork(self.remote()?.block_index(hash()?)?));
        let height = || Ok::<_, Error>(up_to_fork(self.remote()?.transaction_height(hash()?)?));
        Ok(match kind {
            Own::Block
                if let Some(index) = up_to_fork(key.try_into().ok().map(u32::from_be_bytes)) =>
            {
                let block = self.block(index)?;
                Some(StoredBlock { hashes: block.hashes(), header: block.header }.to_bytes().into())
            }
            Own::BlockIndex => block_index()?.map(|index| index.to_bytes().into()),
            Own::Transaction if let Some(height) = height()? => {
                let hash = hash()?;
                let tx = self.block(height)?.transactions.into_iter().find(|tx| tx.hash() == hash);
                let tx = tx.ok_or_else(|| malformed("a block's transaction"))?;
                Some(StoredTransaction { height, state: STATE_UNKNOWN, tx }.to_bytes().into())
            }
            Own::Executions if height()?.is_some() || block_index()?.is_some() => {
                Some(self.remote()?.executions(hash()?)?)
            }
            Own::ContractDigest if let Ok(hash) = key.try_into() => {
                self.digest(Hash(hash))?.map(|digest| digest.to_bytes().into())
            }
            // A contract's record is read only after its digest.
            Own::Contract => self.contracts.lock().records.get(&hash()?).cloned(),
            _ => None,
        })
    }

    fn digest(&self, hash: Hash160) -> Result<Option<Hash256>> {
        if let Some(digest) = self.contracts.lock().digests.get(&hash) {
            return Ok(Some(*digest));
        }
        let Some(stored) = self.remote()?.stored(*MANAGEMENT, &forking::contract_key(hash))? else {
            return Ok(None);
        };
        let contract = deserialize(&stored).ok().as_ref().and_then(Contract::from_value);
        let contract = contract.filter(|contract| contract.hash == hash);
        let contract = contract.ok_or_else(|| malformed(&format!("the contract {hash}")))?;
        let record = contract.to_record();
        let digest = hash256(&record);
        let mut contracts = self.contracts.lock();
        contracts.hashes.insert(contract.id, hash);
        contracts.digests.insert(hash, digest);
        contracts.records.insert(digest, record.into());
        Ok(Some(digest))
    }
}

fn all_pages(page_after: impl Fn(Option<&[u8]>) -> Result<Page>) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    loop {
        let page = page_after(entries.last().map(|(key, _)| &key[..]))?;
        entries.extend(page.entries);
        if !page.is_truncated {
            return Ok(entries);
        }
    }
}

impl Ledger {
    /// A new chain, in a view that has none, which continues another from the block at `index`.
    /// `settings` are the other chain's, with its hardfork at the next block.
    pub fn fork_of(
        view: View,
        mut settings: Settings,
        index: u32,
        remote: Arc<dyn Remote>,
    ) -> Result<Self> {
        settings.check()?;
        settings.follow(settings.hardfork);
        let block = remote.block(index)?;
        let mut storage = Storage::new(view, HISTORY);
        let missing_natives = forking::missing_natives(&*remote)?;
        let copy =
            |contract, prefix: &[u8]| all_pages(|after| remote.find(contract, prefix, after));
        let first_own_id =
            forking::initialize(&mut storage, &settings, &block.header, &missing_natives, copy)?;
        let hash = block.header.hash();
        let first_own_request = natives::oracle::next_id(&storage);
        let hardfork = settings.hardfork;
        let point =
            ForkPoint { index, hash, hardfork, first_own_id, first_own_request, missing_natives };
        storage.set(
            Own::Settings.key(&[]),
            serde_json::to_vec(&settings).expect("its keys are names"),
        );
        storage.set(Own::Fork.key(&[]), serde_json::to_vec(&point).expect("its keys are names"));
        records::add_block(&mut storage, &block);
        let fork = Fork::new(point, Some(remote));
        Self::reopen(storage.into_view()?, settings.into(), Some(fork))
    }

    /// `None` unless the chain is a fork.
    pub fn fork(&self) -> Option<&Arc<Fork>> {
        self.snapshot.fork.as_ref()
    }

    /// Connects a fork that was [opened](Self::open) to its chain.
    pub fn with_remote(mut self, remote: Arc<dyn Remote>) -> Self {
        self.snapshot.fork = self.fork().map(|fork| Fork::new(fork.point.clone(), Some(remote)));
        self
    }
}
