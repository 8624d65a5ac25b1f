//! The native contracts' storage on a fork: what is copied from the forked chain, and what is read
//! on demand.

use pila_neo_format::Hash160;
use pila_neovm::n3::Hardfork;

use super::{
    MANAGEMENT, gas, governance, management, native_contracts, neo, notary, oracle, policy, roles,
    slots::Slot,
};
use crate::{
    Error, Result,
    n3::{Header, Remote, Settings, keys},
    storage::{Entry, Storage},
};

/// The slots with a record for each contract or account.
const READ_ON_DEMAND: [Slot; 5] =
    [management::CONTRACT, management::HASH_BY_ID, neo::ACCOUNT, gas::ACCOUNT, notary::DEPOSIT];

/// The contracts whose whole storage is copied.
const COPIED_CONTRACTS: [i32; 3] = [policy::ID, roles::ID, oracle::ID];

/// The other contracts' slots that are copied, beside [`governance::SLOTS`].
const COPIED: [Slot; 5] =
    [management::NEXT_ID, management::MINIMUM_FEE, neo::SUPPLY, gas::SUPPLY, notary::MAX_DELTA];

/// Whether a native contract's key, or every key with this prefix, is read on demand.
pub(crate) fn is_read_on_demand(id: i32, key: &[u8]) -> bool {
    READ_ON_DEMAND.iter().any(|Slot(own, prefix)| *own == id && key.first() == Some(prefix))
}

/// Whether some of a native contract's keys are read on demand.
pub(crate) fn has_records(id: i32) -> bool {
    READ_ON_DEMAND.iter().any(|Slot(own, _)| *own == id)
}

/// `ContractManagement`'s key for a contract's state.
pub(crate) fn contract_key(hash: Hash160) -> Vec<u8> {
    [&[management::CONTRACT.1], &hash.0[..]].concat()
}

/// `ContractManagement`'s key for the hash of the contract with an id.
pub(crate) fn hash_key(id: i32) -> Vec<u8> {
    [&[management::HASH_BY_ID.1], &id.to_be_bytes()[..]].concat()
}

/// The ids of the native contracts that later hardforks add.
pub(crate) fn missing_natives(remote: &dyn Remote) -> Result<Vec<i32>> {
    let mut missing = Vec::new();
    for native in native_contracts().filter(|native| native.id <= notary::ID) {
        if remote.stored(*MANAGEMENT, &contract_key(native.hash))?.is_none() {
            missing.push(native.id);
        }
    }
    Ok(missing)
}

/// Writes the natives' storage for a fork after `head`, and returns the id of the next contract.
/// `copy` lists a contract's keys with a prefix on the forked chain. A setting that its hardfork does
/// not have yet keeps the value that it gets when it is introduced.
pub(crate) fn initialize(
    storage: &mut Storage,
    settings: &Settings,
    head: &Header,
    missing_natives: &[i32],
    copy: impl Fn(Hash160, &[u8]) -> Result<Vec<Entry>>,
) -> Result<i32> {
    policy::initialize(storage, settings);
    notary::initialize(storage);
    let slots =
        COPIED.into_iter().chain(governance::SLOTS).map(|Slot(id, prefix)| (id, vec![prefix]));
    let copied: Vec<_> = slots.chain(COPIED_CONTRACTS.map(|id| (id, Vec::new()))).collect();
    for native in native_contracts() {
        management::register(storage, native).map_err(|fault| Error::Block(fault.to_string()))?;
        let prefixes =
            copied.iter().filter(|(id, _)| *id == native.id && !missing_natives.contains(id));
        for (id, prefix) in prefixes {
            for (key, value) in copy(native.hash, prefix)? {
                storage.set(keys::of_contract(*id, &key), value);
            }
        }
    }
    if settings.hardfork < Hardfork::Faun {
        policy::upgrade_to_faun(storage, head.timestamp);
    }
    let next_id = management::NEXT_ID.integer(storage, &[]).try_into().ok().filter(|&id| id > 0);
    let is_whole = governance::committee(storage).len() == settings.committee.len();
    next_id.filter(|_| is_whole).ok_or_else(|| {
        Error::Remote("its node lacks the native contracts' state at that block".to_owned())
    })
}
