//! Neo N3, with every hardfork up to Gorgon from its genesis.

mod contract;
mod contract_item;
mod edits;
mod engine;
mod execution;
mod fork;
mod item_json;
mod json;
mod json_path;
mod keys;
mod ledger;
mod manifest;
mod natives;
mod payloads;
mod persistence;
mod records;
mod rehearsal;
mod replay;
pub mod rpc;
mod serialization;
mod signing;
mod standard_script;
mod transfers;
mod verification;

pub use crate::wallet::Account;
pub use contract::Contract;
pub use engine::StorageIterator;
pub use execution::{
    CallRecord, Execution, Invocation, MissingWitness, Notification, Run, Trigger,
};
pub use fork::{Fork, ForkPoint, Page, Remote};
pub use json_path::filter_json;
pub(crate) use keys::is_index;
pub use ledger::{Ledger, Settings};
pub use natives::{
    GAS, MANAGEMENT, NEO, NOTARY, ORACLE, OracleRequest, POLICY, ROLES, Role, native_contracts,
};
pub use payloads::{
    Attribute, Block, Condition, Header, OracleCode, Rule, Scopes, Signer, Transaction,
};
pub use rehearsal::{Rehearsal, RehearsalStart};
pub use replay::Replay;
pub(crate) use standard_script::StandardScript;
pub use transfers::{Standard, Transfer};
pub use verification::{Impersonated, Rejection};
