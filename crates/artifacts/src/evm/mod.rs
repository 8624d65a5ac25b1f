//! Contracts for the EVM, as solc, Vyper, Foundry, Hardhat and nodes write them.

pub mod abi;
mod contract;
pub(crate) mod formats;
pub(crate) mod link;
pub(crate) mod project;
pub(crate) mod symbols;

pub use contract::{Contract, assemble};
pub use symbols::{DebugInfo, Symbols, session};
