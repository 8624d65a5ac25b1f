//! Transactions and blocks, in the network's encoding.

mod block;
mod signer;
mod transaction;

pub use block::{Block, Header};
pub use signer::{Condition, Rule, Scopes, Signer};
pub use transaction::{Attribute, OracleCode, Transaction};

use pila_neo_format::{Hash, Hash256, binary::Reader};
use sha2::{Digest, Sha256};

use crate::{
    Witness,
    encoding::{Decoded, read_list, require},
};

const MAX_WITNESS_SCRIPT: usize = 1_024;

/// N3 hashes once, where Legacy hashed twice.
fn hash_of(unsigned: &[u8]) -> Hash256 {
    Hash(Sha256::digest(unsigned).into())
}

/// What a witness signs.
fn signed_data(network: u32, hash: Hash256) -> Vec<u8> {
    [&network.to_le_bytes()[..], &hash.0].concat()
}

fn read_witnesses(reader: &mut Reader<'_>, count: usize) -> Decoded<Vec<Witness>> {
    let witnesses: Vec<Witness> = read_list(reader, count, "the witnesses")?;
    require(witnesses.len() == count, "the witnesses", "there must be one for each signer")?;
    let is_short = |witness: &Witness| {
        witness.invocation.len().max(witness.verification.len()) <= MAX_WITNESS_SCRIPT
    };
    require(witnesses.iter().all(is_short), "a witness", "a script has at most 1,024 bytes")
        .map(|()| witnesses)
}
