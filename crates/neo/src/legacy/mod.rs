//! Neo Legacy, with a ledger on which no coins move: its blocks hold only invocations.

mod assets;
mod chain_data;
mod contracts;
mod engine;
mod iterators;
mod ledger;
mod payloads;
mod records;
mod scene;

pub use engine::Run;
pub use ledger::{FREE_GAS, Ledger, Trial};
pub use payloads::{
    Asset, Attribute, Block, Contract, Descriptor, Header, Input, Kind, Output, Transaction,
};
