//! The methods of anvil and Hardhat, which change the chain as no transaction could.

pub(super) mod abis;
pub(super) mod clock;
pub(super) mod dump;
mod dumped_blocks;
mod dumped_states;
pub(super) mod edits;
pub(super) mod history;
pub(super) mod load;
pub(super) mod modes;
pub(super) mod reset;
pub(super) mod tokens;
