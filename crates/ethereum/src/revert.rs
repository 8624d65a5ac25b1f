//! The two errors that are built into Solidity.

use alloy_primitives::U256;
use alloy_sol_types::{Panic, PanicKind, Revert, SolError};

/// The data of a revert that needs no ABI to decode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RevertReason {
    /// `Error(string)`. The text is the contract's own, and may hold control characters.
    Message(String),
    /// `Panic(uint256)`, with its code.
    Panic(U256),
}

impl RevertReason {
    /// `None` for a custom error, and for data that is malformed.
    pub fn decode(data: &[u8]) -> Option<Self> {
        let message = Revert::abi_decode(data).map(|revert| Self::Message(revert.reason));
        message.or_else(|_| Panic::abi_decode(data).map(|panic| Self::Panic(panic.code))).ok()
    }
}

/// What a panic code means: in pila's words, and in geth's for the codes that clients look for.
pub(crate) fn panic_texts(code: U256) -> (&'static str, Option<&'static str>) {
    match (Panic { code }).kind() {
        Some(PanicKind::Generic) => ("generic panic", None),
        Some(PanicKind::Assert) => ("assertion failed", Some("assert(false)")),
        Some(PanicKind::UnderOverflow) => {
            ("arithmetic overflow or underflow", Some("arithmetic underflow or overflow"))
        }
        Some(PanicKind::DivisionByZero) => {
            ("division or modulo by zero", Some("division or modulo by zero"))
        }
        Some(PanicKind::EnumConversionError) => ("invalid enum value", None),
        Some(PanicKind::StorageEncodingError) => ("corrupt byte array in storage", None),
        Some(PanicKind::EmptyArrayPop) => ("pop from an empty array", None),
        Some(PanicKind::ArrayOutOfBounds) => {
            ("array index out of bounds", Some("out-of-bounds access of an array or bytesN"))
        }
        Some(PanicKind::ResourceError) => ("too much memory allocated", None),
        Some(PanicKind::InvalidInternalFunction) => ("call to an uninitialised function", None),
        _ => ("unknown code", None),
    }
}

/// A panic code and its meaning, as in `panic 0x01: assertion failed`.
pub fn describe_panic(code: U256) -> String {
    format!("panic {code:#04x}: {}", panic_texts(code).0)
}
