//! A deployed contract, and how it is stored.

use std::{
    collections::HashSet,
    sync::{Arc, LazyLock, OnceLock},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use foldhash::fast::RandomState;
use lru::LruCache;
use parking_lot::Mutex;
use pila_neo_format::{
    Hash160, Hash256, Nef,
    binary::{Reader, write_bytes},
    hash256,
    manifest::{Manifest, Party, Wildcard},
};
use pila_neovm::Script;

use super::{
    keys::Own,
    natives,
    serialization::{MAX_ITEM_SIZE, serialize},
};
use crate::{Encoding, PublicKey, encoding::read, storage::Storage};

static PARSED: LazyLock<Mutex<Parsed>> = LazyLock::new(|| {
    Mutex::new(Parsed {
        contracts: LruCache::unbounded_with_hasher(RandomState::default()),
        size: 0,
    })
});

/// A cache of parsed contracts, by the digests of their stored records. Runs that get the same
/// contract from it share its decoded script too.
struct Parsed {
    /// Each with the size of its record.
    contracts: LruCache<Hash256, (Arc<Contract>, usize), RandomState>,
    size: usize,
}

impl Parsed {
    /// For the records together. Their contracts take some times as much.
    const MAX_SIZE: usize = 8 << 20;

    /// Adds a contract unless another thread has, and drops the least recently used.
    fn insert(&mut self, digest: Hash256, contract: Contract, size: usize) -> Arc<Contract> {
        let (contract, _) = self.contracts.get_or_insert(digest, || {
            self.size += size;
            (Arc::new(contract), size)
        });
        let contract = contract.clone();
        while self.size > Self::MAX_SIZE
            && let Some((_, (_, size))) = self.contracts.pop_lru()
        {
            self.size -= size;
        }
        contract
    }
}

/// A contract on the chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contract {
    /// The id under which the contract's storage is kept. A native contract's is negative.
    pub id: i32,
    /// How often the contract has been updated.
    pub update_counter: u16,
    /// The contract's hash, which an update does not change.
    pub hash: Hash160,
    /// The contract's NEF file.
    pub nef: Nef,
    /// The contract's manifest.
    pub manifest: Manifest,
    /// The NEF's script, in the form that machines share.
    pub(super) script: Script,
    /// The manifest's groups: each key with its signature of the contract's hash, or `None` if either
    /// is malformed. Parsing a key takes microseconds, so it is done once.
    pub(super) groups: Vec<Option<(PublicKey, Vec<u8>)>>,
    group_keys: HashSet<[u8; 33]>,
    /// The offset of `_initialize`.
    pub(super) initializer: Option<usize>,
    state: CachedState,
}

/// See [`Contract::serialized_state`]. It follows from the other fields, so comparisons ignore it.
#[derive(Debug, Default)]
struct CachedState(OnceLock<Option<Vec<u8>>>);

/// A clone starts empty, since the other fields are public and may be changed in it.
impl Clone for CachedState {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for CachedState {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for CachedState {}

impl Contract {
    pub(super) fn new(
        id: i32,
        update_counter: u16,
        hash: Hash160,
        nef: Nef,
        manifest: Manifest,
    ) -> Self {
        let groups = manifest.groups.iter().map(|group| {
            group
                .pubkey
                .parse::<PublicKey>()
                .ok()
                .zip(BASE64_STANDARD.decode(&group.signature).ok())
        });
        let groups: Vec<_> = groups.collect();
        let group_keys = groups.iter().flatten().map(|(key, _)| key.0).collect();
        Self {
            id,
            update_counter,
            hash,
            script: nef.script[..].into(),
            initializer: manifest.method("_initialize", 0).map(|method| method.offset),
            state: CachedState::default(),
            nef,
            manifest,
            groups,
            group_keys,
        }
    }

    pub(super) fn load(storage: &Storage, hash: Hash160) -> Option<Arc<Self>> {
        if let Some(native) = natives::find(hash) {
            return Some(native.contract.clone());
        }
        let digest: Hash256 = storage.record(&Own::ContractDigest.key(&hash.0))?;
        if let Some((contract, _)) = PARSED.lock().contracts.get(&digest) {
            return Some(contract.clone());
        }
        let parse = |record: &[u8]| Some((Self::from_record(record)?, record.len()));
        let (contract, size) = storage.decoded(&Own::Contract.key(&digest.0), parse)?;
        Some(PARSED.lock().insert(digest, contract, size))
    }

    pub(super) fn to_record(&self) -> Vec<u8> {
        let mut record =
            [self.id.to_bytes(), self.update_counter.to_bytes(), self.hash.to_bytes()].concat();
        write_bytes(&mut record, &self.nef_bytes());
        record.extend(self.manifest.to_json().bytes());
        record
    }

    pub(super) fn save(&self, storage: &mut Storage) {
        let record = self.to_record();
        let digest = hash256(&record);
        Self::erase(storage, self.hash);
        storage.set(Own::ContractDigest.key(&self.hash.0), digest.to_bytes());
        storage.set(Own::Contract.key(&digest.0), record);
    }

    pub(super) fn erase(storage: &mut Storage, hash: Hash160) {
        if let Some(digest) = storage.get(&Own::ContractDigest.key(&hash.0)) {
            storage.remove(Own::Contract.key(&digest));
            storage.remove(Own::ContractDigest.key(&hash.0));
        }
    }

    fn from_record(record: &[u8]) -> Option<Self> {
        let reader = &mut Reader(record);
        let (id, update_counter, hash) =
            (read(reader).ok()?, read(reader).ok()?, read(reader).ok()?);
        let nef = Nef::from_bytes(reader.bytes(usize::MAX, "").ok()?).ok()?;
        Some(Self::new(id, update_counter, hash, nef, serde_json::from_slice(reader.0).ok()?))
    }

    pub(super) fn nef_bytes(&self) -> Vec<u8> {
        self.nef.to_bytes().expect("it was read from such bytes")
    }

    /// [`Self::to_value`], serialized once: tokens ask for it at each transfer to a contract. `None`
    /// if it is too large for that.
    pub(super) fn serialized_state(&self) -> Option<&[u8]> {
        self.state.0.get_or_init(|| serialize(&self.to_value(), MAX_ITEM_SIZE).ok()).as_deref()
    }

    pub(super) fn is_in_group(&self, key: &[u8]) -> bool {
        self.group_keys.contains(key)
    }

    /// Whether this contract's manifest permits it to call a method of `callee`.
    pub(super) fn may_call(&self, callee: &Self, method: &str) -> bool {
        self.manifest.permissions.iter().any(|permission| {
            let covers_callee = match &permission.contract {
                Party::Anyone => true,
                Party::Contract(hash) => *hash == callee.hash,
                Party::Group(key) => callee.is_in_group(key),
            };
            covers_callee
                && match &permission.methods {
                    Wildcard::All => true,
                    Wildcard::Only(names) => names.iter().any(|name| name == method),
                }
        })
    }
}
