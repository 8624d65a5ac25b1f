//! Numbers and addresses, as typed in a flag or written in a file.

use alloy_dyn_abi::DynSolType;
use alloy_primitives::{Address, U256};
use anyhow::{Context, Result, anyhow, ensure};

/// Decimal or `0x` hex, with underscores, an exponent or a unit of ether if wanted.
pub(crate) fn number<T: TryFrom<U256>>(text: &str) -> Result<T> {
    let value = DynSolType::Uint(256)
        .coerce_str(&text.trim().replace('_', ""))
        .ok()
        .and_then(|value| value.as_uint());
    let (value, _) = value.with_context(|| {
        format!("{text:?} is not a whole number below 2^256, such as 1000, 0x3e8, 1e18 or 1.5ether")
    })?;
    T::try_from(value).map_err(|_| anyhow!("{text:?} does not fit in {} bits", 8 * size_of::<T>()))
}

/// An amount of ether, unless it names another unit. Gives wei.
pub(crate) fn ether(text: &str) -> Result<U256> {
    let has_unit = ["ether", "wei"].iter().any(|unit| text.trim().to_lowercase().ends_with(unit));
    number(&if has_unit { text.to_owned() } else { format!("{} ether", text.trim()) })
}

/// A would-be account, for an error. One that is much longer than any address may be a private key.
pub(crate) fn quoted_account(text: &str) -> String {
    const LONGEST_SHOWN: usize = 48;
    match text.chars().count() {
        ..=LONGEST_SHOWN => format!("{text:?}"),
        count => format!("a text of {count} characters"),
    }
}

/// An address as a person types it. Letters of both cases are EIP-55's checksum, which must be right.
pub(crate) fn address(text: &str) -> Result<Address> {
    let address = unchecked_address(text)?;
    let digits: String = text.chars().filter(char::is_ascii_hexdigit).collect();
    let digits = &digits[digits.len().saturating_sub(40)..];
    let has_checksum = digits.contains(char::is_lowercase) && digits.contains(char::is_uppercase);
    ensure!(
        !has_checksum || address.to_string().ends_with(digits),
        "{} has a wrong checksum, so a character may be mistyped; if it is right, write it in lower case",
        quoted_account(text)
    );
    Ok(address)
}

/// An address in any case, as other clients read those of genesis files and tests.
pub(crate) fn unchecked_address(text: &str) -> Result<Address> {
    let bytes = super::hex::decode(text)
        .map_err(|error| anyhow!("{} is not an address: {error}", quoted_account(text)))?;
    ensure!(
        bytes.len() == 20,
        "{} is not an address: it has {} hex digits, not 40",
        quoted_account(text),
        2 * bytes.len()
    );
    Ok(Address::from_slice(&bytes))
}

pub(crate) fn link(text: &str) -> Result<(String, Address)> {
    let (name, place) = text.rsplit_once('=').context("expected NAME=ADDRESS")?;
    Ok((name.trim().to_owned(), address(place)?))
}
