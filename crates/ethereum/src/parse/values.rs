//! Addresses, and the limit on ABI types.

use alloy_primitives::Address;

use super::ParseError;

/// The most array dimensions that one type in an ABI may have.
pub const MAX_ARRAY_DIMENSIONS: usize = 32;

/// Quotes text that was meant as an account, for an error message. Text that is much longer than any
/// address is left out, because it may be a private key.
pub fn quoted_account(text: &str) -> String {
    const LONGEST_SHOWN: usize = 48;
    match text.chars().count() {
        ..=LONGEST_SHOWN => format!("{text:?}"),
        count => format!("a text of {count} characters"),
    }
}

/// Reads an address that a person typed. Mixed case is taken as EIP-55's checksum, and is checked.
pub fn address(text: &str) -> Result<Address, ParseError> {
    let address = unchecked_address(text)?;
    let digits: String = text.chars().filter(char::is_ascii_hexdigit).collect();
    let digits = &digits[digits.len().saturating_sub(40)..];
    let has_checksum = digits.contains(char::is_lowercase) && digits.contains(char::is_uppercase);
    if has_checksum && !address.to_string().ends_with(digits) {
        return Err(ParseError(format!(
            "{} has a wrong checksum, so a character may be mistyped; if it is right, write it in lower case",
            quoted_account(text)
        )));
    }
    Ok(address)
}

/// Reads an address in any letter case, as other clients do in genesis files and tests.
pub fn unchecked_address(text: &str) -> Result<Address, ParseError> {
    let invalid =
        |cause| ParseError(format!("{} is not an address: {cause}", quoted_account(text)));
    let bytes = super::hex(text).map_err(|error| invalid(error.0))?;
    Address::try_from(&bytes[..])
        .map_err(|_| invalid(format!("it has {} hex digits, not 40", 2 * bytes.len())))
}

/// Refuses the text of an ABI or a signature in which a type has more than [`MAX_ARRAY_DIMENSIONS`].
/// alloy recurses once for each dimension, and has no limit of its own.
pub fn check_array_dimensions(text: &str) -> Result<(), ParseError> {
    let mut types = text.split(['"', ',', '(', ')']);
    if types.any(|it| it.matches('[').count() > MAX_ARRAY_DIMENSIONS) {
        return Err(ParseError(format!(
            "a type has more than {MAX_ARRAY_DIMENSIONS} array dimensions"
        )));
    }
    Ok(())
}
