//! The precompiles that are priced by the word.

use ripemd::Ripemd160;
use sha2::{Digest, Sha256};

use crate::{Precompile, input::word};

/// SHA-256 of the input.
pub const SHA256: Precompile = Precompile {
    name: "SHA256",
    number: 2,
    price: |input| 60 + 12 * words(input),
    run: |input| Ok(Sha256::digest(input).to_vec()),
};

/// RIPEMD-160 of the input.
pub const RIPEMD160: Precompile = Precompile {
    name: "RIPEMD160",
    number: 3,
    price: |input| 600 + 120 * words(input),
    run: |input| Ok(word(&Ripemd160::digest(input))),
};

/// The input itself.
pub const IDENTITY: Precompile = Precompile {
    name: "ID",
    number: 4,
    price: |input| 15 + 3 * words(input),
    run: |input| Ok(input.to_vec()),
};

fn words(input: &[u8]) -> u64 {
    input.len().div_ceil(32) as u64
}
