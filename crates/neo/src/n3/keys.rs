//! The N3 chain's keys. All of this is part of the store's format.
//!
//! A contract's keys start with its id. The native contracts lay theirs out as Neo's nodes do,
//! except for the Ledger contract, whose records are under an id of pila's own.

use pila_store::History;
use smallvec::SmallVec;

pub(super) const HISTORY: History = History(b'N');

/// The most bytes in a contract's own key.
pub(super) const MAX_KEY: usize = 64;
pub(super) const MAX_VALUE: usize = u16::MAX as usize;

pub(super) const OWN_ID: i32 = i32::MIN;

pub(super) fn is_own(key: &[u8]) -> bool {
    key.starts_with(&OWN_ID.to_le_bytes())
}

pub(super) fn of_contract(id: i32, key: &[u8]) -> Vec<u8> {
    [&id.to_le_bytes(), key].concat()
}

/// A key's contract id, and the contract's own key.
pub(super) fn split(key: &[u8]) -> Option<(i32, &[u8])> {
    key.split_first_chunk().map(|(id, rest)| (i32::from_le_bytes(*id), rest))
}

/// A key of a contract, from its parts, that is only to be read. One of a valid length needs no
/// allocation.
#[inline(always)]
pub(super) fn to_read<const N: usize>(id: i32, parts: [&[u8]; N]) -> SmallVec<[u8; 96]> {
    let mut whole = SmallVec::from_slice(&id.to_le_bytes());
    parts.into_iter().for_each(|part| whole.extend_from_slice(part));
    whole
}

pub(super) fn with_prefix(id: i32, prefix: u8, rest: &[u8]) -> Vec<u8> {
    let mut key = Vec::with_capacity(size_of_val(&id) + 1 + rest.len());
    key.extend(id.to_le_bytes());
    key.push(prefix);
    key.extend_from_slice(rest);
    key
}

#[derive(Clone, Copy, strum::FromRepr)]
#[repr(u8)]
pub(super) enum Own {
    Settings = 0,
    Head = 1,
    /// By index: the header, and the hashes of the transactions.
    Block = 2,
    /// By the block's hash.
    BlockIndex = 3,
    Transaction = 4,
    /// By the hash in a `Conflicts` attribute, and a signer of the transaction that has the
    /// attribute.
    Conflict = 5,
    /// By the hash of a transaction or a block: its executions, as JSON.
    Executions = 6,
    /// By a contract's hash: the digest of its record.
    ContractDigest = 7,
    /// By that digest: the contract's record.
    Contract = 8,
    /// By standard, account, time and index: a token transfer.
    Transfer = 9,
    /// By standard, account, asset and token: the last block that moved it.
    Holding = 10,
    /// By name: values that the node stores with the chain.
    Note = 11,
    /// Where a fork left its chain, as JSON.
    Fork = 12,
    /// By a key of the forked chain: the fork has removed it.
    Tombstone = 13,
}

/// Whether a key holds what only clients read, and only from the latest ledger.
pub(crate) fn is_index(key: &[u8]) -> bool {
    let kind = key.get(size_of_val(&OWN_ID)).copied().filter(|_| is_own(key));
    matches!(kind.and_then(Own::from_repr), Some(Own::Executions | Own::Transfer | Own::Holding))
}

impl Own {
    pub(super) fn key(self, rest: &[u8]) -> Vec<u8> {
        with_prefix(OWN_ID, self as u8, rest)
    }
}
