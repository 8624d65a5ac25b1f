//! Parity's `trace_` methods and Otterscan's `ots_` methods, which both show a transaction's calls as a list.

pub(super) mod block_calls;
pub(super) mod otterscan;
pub(super) mod parity;
pub(super) mod search;
