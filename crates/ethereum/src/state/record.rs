//! Accounts and slots as they are stored.
//!
//! In a fork of a remote chain a missing key means "ask there", so what is known to be gone or zero
//! is stored too, as an empty value.

use alloy_primitives::{B256, KECCAK256_EMPTY, U256};
use alloy_rlp::{RlpDecodable, RlpEncodable};
use pila_evm::AccountInfo;
use pila_store::Bytes;

use crate::{Error, Result};

#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    /// `None` if there is no such account.
    pub info: Option<AccountInfo>,
    /// Slots that are not stored here are the remote chain's.
    pub inherits_storage: bool,
}

#[derive(RlpEncodable, RlpDecodable)]
#[rlp(trailing)]
struct Stored {
    nonce: u64,
    balance: U256,
    inherits_storage: bool,
    code_hash: Option<B256>,
}

impl Record {
    pub(super) fn encode(self) -> Bytes {
        let encode = |info: AccountInfo| {
            alloy_rlp::encode(Stored {
                nonce: info.nonce,
                balance: info.balance,
                inherits_storage: self.inherits_storage,
                code_hash: info.has_code().then_some(info.code_hash),
            })
        };
        self.info.map(encode).unwrap_or_default().into()
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let Stored { nonce, balance, inherits_storage, code_hash } =
            alloy_rlp::decode_exact(bytes).map_err(|_| Error::damaged("an account"))?;
        let code_hash = code_hash.unwrap_or(KECCAK256_EMPTY);
        Ok(Self { info: Some(AccountInfo { nonce, balance, code_hash }), inherits_storage })
    }
}

pub(super) fn encode_word(value: U256) -> Bytes {
    value.to_be_bytes_trimmed_vec().into()
}

pub(super) fn decode_word(bytes: &[u8]) -> Result<U256> {
    U256::try_from_be_slice(bytes).ok_or_else(|| Error::damaged("a storage slot"))
}
