//! A deployed contract, and how it is stored.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, LazyLock},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use pila_neo_format::{
    Hash160, Hash256, Nef,
    binary::{Reader, write_bytes},
    hash256,
    manifest::{Manifest, Party, Wildcard},
};
use pila_neovm::Script;

use super::{keys::Own, natives};
use crate::{Encoding, PublicKey, encoding::read, storage::Storage};

/// A cache of parsed contracts, keyed by the digest of their stored records.
static PARSED: LazyLock<Mutex<HashMap<Hash256, Arc<Contract>>>> = LazyLock::new(Mutex::default);
const PARSED_LIMIT: usize = 256;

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
}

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
        if let Some(contract) = PARSED.lock().get(&digest) {
            return Some(contract.clone());
        }
        let contract = Arc::new(storage.decoded(&Own::Contract.key(&digest.0), Self::from_record)?);
        let mut parsed = PARSED.lock();
        if parsed.len() >= PARSED_LIMIT {
            parsed.clear();
        }
        parsed.insert(digest, contract.clone());
        Some(contract)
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
