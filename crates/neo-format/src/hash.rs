//! Hashes and addresses. Neo stores a hash as the hash function gives it, and prints it reversed.

use std::{fmt, str::FromStr};

use ripemd::Ripemd160;
use sha2::{Digest, Sha256};

use crate::Dialect;

/// A hash, with its bytes in the order used in scripts and storage. As text it is `0x` followed by
/// the bytes in reverse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hash<const N: usize>(pub [u8; N]);

/// The hash of a script, which names a contract or an account.
pub type Hash160 = Hash<20>;

/// The hash of a block or a transaction.
pub type Hash256 = Hash<32>;

/// RIPEMD-160 of SHA-256.
pub fn hash160(data: &[u8]) -> Hash160 {
    Hash(Ripemd160::digest(Sha256::digest(data)).into())
}

/// SHA-256, twice.
pub fn hash256(data: &[u8]) -> Hash256 {
    Hash(Sha256::digest(Sha256::digest(data)).into())
}

impl<const N: usize> Default for Hash<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> fmt::Display for Hash<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.0;
        bytes.reverse();
        f.write_str(const_hex::Buffer::<N, true>::new().format(&bytes))
    }
}

impl<const N: usize> fmt::Debug for Hash<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<const N: usize> FromStr for Hash<N> {
    type Err = String;

    /// The digits are reversed with or without `0x`, as Neo's nodes read them.
    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.strip_prefix("0X").unwrap_or(text);
        let mut bytes: [u8; N] = const_hex::decode_to_array(digits)
            .map_err(|_| format!("{text:?} is not a hash of {} hex digits", 2 * N))?;
        bytes.reverse();
        Ok(Self(bytes))
    }
}

crate::json_string!(Hash160);
crate::json_string!(Hash256);

const fn address_version(dialect: Dialect) -> u8 {
    match dialect {
        Dialect::N3 => 53,
        Dialect::Legacy => 23,
    }
}

impl Hash160 {
    /// The address, which starts with N on N3 and with A on Legacy.
    pub fn to_address(self, dialect: Dialect) -> String {
        bs58::encode(self.0).with_check_version(address_version(dialect)).into_string()
    }

    /// The hash that an address stands for.
    pub fn from_address(address: &str, dialect: Dialect) -> Result<Self, String> {
        let mut decoded = [0; 25];
        match bs58::decode(address).with_check(Some(address_version(dialect))).onto(&mut decoded) {
            Ok(21) => Ok(Self(std::array::from_fn(|index| decoded[1 + index]))),
            Err(bs58::decode::Error::InvalidChecksum { .. }) => {
                Err(format!("{address:?} has a wrong checksum; is it mistyped?"))
            }
            _ => Err(format!("{address:?} is not a Neo {dialect} address")),
        }
    }
}
