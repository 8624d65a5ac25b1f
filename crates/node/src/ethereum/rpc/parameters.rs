//! The kinds of parameter that only Ethereum's methods take.

use alloy_eips::BlockId;
use alloy_primitives::{B256, U256};
use serde::{Deserialize, Deserializer, de::Error};

use super::Request;
use crate::jsonrpc::Result;

impl Request<'_> {
    /// The block that a parameter names; the latest if it is absent.
    pub(crate) fn block(&self, at: usize) -> Result<BlockId> {
        match self.optional(at) {
            Ok(block) => Ok(block.unwrap_or(BlockId::latest())),
            Err(_) => self.required_block(at),
        }
    }

    pub(crate) fn required_block(&self, at: usize) -> Result<BlockId> {
        // Otterscan sends a JSON number, and anvil takes one.
        self.required(at).or_else(|error| self.required(at).map(BlockId::number).map_err(|_| error))
    }
}

/// 32 bytes, with `0x`.
pub(crate) struct Hash(pub B256);

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let hash = text.strip_prefix("0x").and_then(|digits| digits.parse().ok());
        hash.map(Self).ok_or_else(|| D::Error::custom("a hash is 0x and 64 hex digits"))
    }
}

/// A slot or its value: up to 32 bytes of hex, in which leading zeros may be left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Word {
    pub value: U256,
    /// It had all 64 digits.
    pub is_padded: bool,
}

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let digits = text.strip_prefix("0x").or((text.len() == 64).then_some(&text));
        let word = digits.filter(|digits| digits.len() <= 64).and_then(|digits| {
            Some(Self {
                value: U256::from_str_radix(digits, 16).ok()?,
                is_padded: digits.len() == 64,
            })
        });
        word.ok_or_else(|| D::Error::custom("a storage key or value is 0x and up to 64 hex digits"))
    }
}
