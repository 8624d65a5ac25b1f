//! Hex, numbers and addresses, as people type them in a flag or write them in a JSON file.

mod hex;
mod json;
mod numbers;
mod values;

use std::fmt::Display;

pub use hex::{hex, unquoted};
pub(crate) use json::UniqueKeys;
pub use json::{FromHex, Hex, Number};
pub use numbers::{ether, is_digit_group, number, scaled, signed_number};
pub use values::{
    MAX_ARRAY_DIMENSIONS, address, check_array_dimensions, quoted_account, unchecked_address,
};

/// Why some text could not be read, in words for the person who wrote it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub(crate) String);

impl ParseError {
    /// An error whose message starts with the place that was being read.
    pub(crate) fn at(place: &str, cause: impl Display) -> Self {
        Self(format!("{place}: {cause}"))
    }
}

impl From<serde_json::Error> for ParseError {
    fn from(error: serde_json::Error) -> Self {
        Self(error.to_string())
    }
}
