//! Where everything is in the store. All of it is part of the store's format.

use alloy_primitives::{Address, B256, U256};
use pila_store::History;

/// The keys with history: accounts, slots, notes, the spec and the head.
pub(crate) const STATE: History = History(b'E');

pub(crate) const ACCOUNT: u8 = b'a';
pub(crate) const SLOT: u8 = b's';
/// A prefix that is followed by a code's hash. The key marks the version that first stored the code, so that going back before
/// that version can remove the code.
pub(crate) const NEW_CODE: u8 = b'c';
pub(crate) const HEAD: &[u8] = b"h";
/// The chain's own first header, once blocks from elsewhere have replaced it.
pub(crate) const REPLACED: &[u8] = b"g";
pub(crate) const SPEC: &[u8] = b"r";

pub(crate) fn account(address: Address) -> Vec<u8> {
    [&[ACCOUNT], address.as_slice()].concat()
}

pub(crate) fn slots(address: Address) -> Vec<u8> {
    [&[SLOT], address.as_slice()].concat()
}

pub(crate) fn slot(address: Address, key: U256) -> Vec<u8> {
    [&[SLOT], address.as_slice(), &key.to_be_bytes::<32>()].concat()
}

/// The address and the slot's bytes in a key that [`account`] or [`slot`] made. An account's key has no such bytes.
pub(crate) fn split_state_key(key: &[u8]) -> Option<(Address, &[u8])> {
    let (&(ACCOUNT | SLOT), rest) = key.split_first()? else { return None };
    rest.split_first_chunk::<20>().map(|(address, slot)| (address.into(), slot))
}

pub(crate) fn new_code(hash: B256) -> Vec<u8> {
    [&[NEW_CODE], hash.as_slice()].concat()
}

pub(crate) fn note(name: &[u8]) -> Vec<u8> {
    [b"n", name].concat()
}

// The rest has no history: it follows from the state, or belongs to one block.

pub(crate) const HEADERS: &[u8] = b"eh";
pub(crate) const CODES: &[u8] = b"ec";
pub(crate) const ACCOUNT_TRIE: &[u8] = b"et";

pub(crate) fn storage_trie(address: Address) -> Vec<u8> {
    [b"es", address.as_slice()].concat()
}

pub(crate) fn code(hash: B256) -> Vec<u8> {
    [CODES, hash.as_slice()].concat()
}

pub(crate) fn header(number: u64) -> Vec<u8> {
    [HEADERS, &number.to_be_bytes()].concat()
}

pub(crate) fn body(number: u64) -> Vec<u8> {
    [b"eb", &number.to_be_bytes()[..]].concat()
}

pub(crate) fn receipts(number: u64) -> Vec<u8> {
    [b"er", &number.to_be_bytes()[..]].concat()
}

/// A block's access list (EIP-7928), in RLP.
pub(crate) fn access_list(number: u64) -> Vec<u8> {
    [b"ea", &number.to_be_bytes()[..]].concat()
}

pub(crate) fn block_number(hash: B256) -> Vec<u8> {
    [b"en", hash.as_slice()].concat()
}

pub(crate) fn transaction_place(hash: B256) -> Vec<u8> {
    [b"ex", hash.as_slice()].concat()
}
