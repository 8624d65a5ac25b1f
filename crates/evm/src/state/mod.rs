//! Accounts and storage: where they are read from, and how a transaction changes them.

mod changes;
mod database;
mod in_memory;
mod journal;
mod slots;

pub use changes::{AccountChange, SlotChange, StateReads};
pub use database::{AccountInfo, Database, DatabaseError};
pub use in_memory::{Account, InMemoryDatabase};
pub use journal::RECORD_LIMIT;
pub(crate) use journal::{AccountId, Checkpoint, Journal, Mark};
pub(crate) use slots::{SlotId, Slots};
