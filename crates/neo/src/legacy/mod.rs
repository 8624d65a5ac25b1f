//! Neo Legacy, with a ledger on which no coins move: its blocks hold only invocations.

mod assets;
mod chain_data;
mod contracts;
mod engine;
mod host_view;
mod iterators;
mod ledger;
mod payloads;
mod records;

pub use engine::Run;
pub use ledger::{FREE_GAS, Invocation, Ledger};
pub use payloads::{
    Asset, Attribute, Block, Contract, Descriptor, Header, Input, Kind, Output, Transaction,
};
