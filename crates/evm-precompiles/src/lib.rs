//! Ethereum's precompiled contracts.
//!
//! Each [`Precompile`] is an address, a price and a function of its input. A fork that changed a
//! price has a constant of its own, and [`sets`] lists the contracts of each fork.
//!
//! ```
//! use pila_evm_precompiles::IDENTITY;
//!
//! let output = IDENTITY.call(b"echo", 100)?;
//! assert_eq!((output.gas_used, &output.bytes[..]), (18, &b"echo"[..]));
//! # Ok::<(), pila_evm_precompiles::PrecompileError>(())
//! ```

mod blake2;
mod bls12_381;
mod bn254;
mod hashes;
mod input;
mod kzg;
mod modexp;
pub mod sets;
mod signatures;

use std::borrow::Cow;

use alloy_primitives::{Address, Bytes};

pub use blake2::BLAKE2F;
pub use bls12_381::{
    BLS12_G1_ADD, BLS12_G1_MSM, BLS12_G2_ADD, BLS12_G2_MSM, BLS12_MAP_FP_TO_G1,
    BLS12_MAP_FP2_TO_G2, BLS12_PAIRING,
};
pub use bn254::{
    BN254_ADD, BN254_ADD_BYZANTIUM, BN254_MUL, BN254_MUL_BYZANTIUM, BN254_PAIRING,
    BN254_PAIRING_BYZANTIUM,
};
pub use hashes::{IDENTITY, RIPEMD160, SHA256};
pub use kzg::{
    POINT_EVALUATION,
    blobs::{CELLS_PER_BLOB, verify_blob},
};
pub use modexp::{MODEXP, MODEXP_BERLIN, MODEXP_BYZANTIUM};
pub use signatures::{ECRECOVER, P256_VERIFY, recover_signer};

/// A contract that the protocol provides.
#[derive(Clone, Copy, Debug)]
pub struct Precompile {
    name: &'static str,
    number: u16,
    /// Saturates at `u64::MAX`.
    price: fn(&[u8]) -> u64,
    run: fn(&[u8]) -> Result<Vec<u8>, PrecompileError>,
}

impl Precompile {
    /// Its name in EIP-7910.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its address, as a number.
    #[inline]
    pub const fn number(&self) -> u16 {
        self.number
    }

    /// Where contracts call it.
    #[inline]
    pub fn address(&self) -> Address {
        Address::left_padding_from(&self.number.to_be_bytes())
    }

    /// The gas that a call with this input costs, or `u64::MAX` if that is more.
    pub fn price(&self, input: &[u8]) -> u64 {
        (self.price)(input)
    }

    /// Runs it. The price is checked before any work is done.
    pub fn call(&self, input: &[u8], gas_limit: u64) -> PrecompileResult {
        let gas_used = self.price(input);
        if gas_used > gas_limit || gas_used == u64::MAX {
            return Err(PrecompileError::OutOfGas);
        }
        Ok(PrecompileOutput { gas_used, bytes: (self.run)(input)?.into() })
    }
}

/// What a call to a precompile gives.
pub type PrecompileResult = Result<PrecompileOutput, PrecompileError>;

/// The answer of a precompile that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrecompileOutput {
    /// The price of the call.
    pub gas_used: u64,
    /// The return data.
    pub bytes: Bytes,
}

/// Why a precompile failed. The call loses all the gas it was given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrecompileError {
    /// The price is above the gas given.
    #[error("out of gas")]
    OutOfGas,
    /// The input breaks the precompile's rules.
    #[error("{0}")]
    InvalidInput(Cow<'static, str>),
    /// The call is paid for, but its operands are too large to hold in memory.
    #[error("the operands are too large to hold in memory")]
    TooLarge,
}

const fn invalid(reason: &'static str) -> PrecompileError {
    PrecompileError::InvalidInput(Cow::Borrowed(reason))
}
