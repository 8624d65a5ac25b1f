//! The names that stand for Ethereum's first accounts.

use alloy_primitives::Address;
use anyhow::Result;
use pila_ethereum::{parse, wallet};
use pila_neo::wallet::NAMES;

/// The index of the account with this name, such as 0 for `alice`.
pub(crate) fn index_of(name: &str) -> Option<usize> {
    NAMES.iter().position(|it| it.eq_ignore_ascii_case(name.trim()))
}

/// Reads an address, or the name of one of the default mnemonic's accounts.
pub fn development_account(text: &str) -> Result<Address> {
    let Some(index) = index_of(text) else { return Ok(parse::address(text)?) };
    let keys =
        wallet::derive_under(wallet::DEFAULT_PATH, wallet::DEFAULT_MNEMONIC, index as u16 + 1)?;
    Ok(keys[index].address())
}
