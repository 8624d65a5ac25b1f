//! Transactions and blocks, in the network's encoding.

mod block;
mod parts;
mod transaction;

pub use block::{Block, Header};
pub use parts::{Asset, Attribute, Contract, Descriptor, Input, Output};
pub use transaction::{Kind, Transaction};

/// The most items of a list that has no limit of its own.
const MAX_LIST: usize = 1 << 24;
