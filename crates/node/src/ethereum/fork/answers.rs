//! Reading the upstream node's answers strictly, and passing its errors on.

use std::{fmt::Display, str::FromStr};

use pila_ethereum::Error;
use serde::{Deserialize, Deserializer, de};

use crate::{ClientError, fork_cache::FetchError, interrupt};

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// The methods that run a call. An error from one of them is usually the call's own outcome.
pub(crate) const CALLS: [&str; 4] =
    ["eth_call", "eth_estimateGas", "eth_createAccessList", "eth_simulateV1"];

const UNREADABLE: &str = "the forked chain could not be read";

/// How nodes say that they have pruned a block's state.
const PRUNING_WORDS: [&str; 4] = ["trie node", "prune", "archive", "historical"];

/// A number that is given as `0x` and at least one digit. The number types' own parsers take `""` and `"0x"` for zero.
pub(super) struct Quantity<T>(pub T);

/// Bytes that are given as `0x` and their digits.
pub(super) struct Data(pub alloy_primitives::Bytes);

fn hex<'de, T: FromStr, D: Deserializer<'de>>(from: D, least_digits: usize) -> Result<T, D::Error> {
    let text = String::deserialize(from)?;
    let is_hex = text.strip_prefix("0x").is_some_and(|digits| {
        digits.len() >= least_digits && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    });
    text.parse().ok().filter(|_| is_hex).ok_or_else(|| de::Error::custom("not hexadecimal"))
}

impl<'de, T: FromStr> Deserialize<'de> for Quantity<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        hex(from, 1).map(Self)
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        hex(from, 0).map(Self)
    }
}

pub(super) fn failed(cause: impl Display) -> Error {
    Error::Remote(format!("{UNREADABLE}: {cause}"))
}

pub(super) fn malformed(method: &str) -> Error {
    failed(ClientError::Malformed(method.to_owned()))
}

impl FetchError for Error {
    fn unreadable(cause: impl Display) -> Self {
        failed(cause)
    }

    fn is_interruption(&self) -> bool {
        matches!(self, Self::Interrupted(_))
    }
}

/// The error for a request that failed. It keeps the provider's code, text and data, from which the client has
/// struck the secrets.
pub(super) fn describe(error: ClientError) -> Error {
    if let Err(cause) = interrupt::check_client() {
        return cause.into();
    }
    let ClientError::Answered(error) = error else { return failed(error) };
    let text = error.message.to_lowercase();
    let is_pruned = PRUNING_WORDS.iter().any(|word| text.contains(word));
    let hint = if is_pruned { " (it seems to keep no state this old)" } else { "" };
    Error::RemoteAnswered {
        code: error.code,
        message: format!("{UNREADABLE}: error {}: {}{hint}", error.code, error.message),
        data: error.data.map(Box::new),
    }
}

/// [`describe`], for one of the [`CALLS`]. Clients read a revert or a halt from the error's text, so that is unchanged.
pub(super) fn describe_outcome(error: ClientError) -> Error {
    match error {
        ClientError::Answered(error) if !error.is_rate_limit() => Error::RemoteAnswered {
            code: error.code,
            message: error.message,
            data: error.data.map(Box::new),
        },
        error => describe(error),
    }
}
