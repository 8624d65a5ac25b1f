//! Building blocks, and checking those that others built.

mod access_list;
mod builder;
mod dao;
mod gas;
mod system;
mod validation;

use alloy_consensus::Header;
pub use builder::{Builder, Built};
pub use gas::BlockGas;

use crate::{BlockRules, InvalidBlock, SignedTransaction};

/// A block as the network encodes it.
pub type ConsensusBlock = alloy_consensus::Block<SignedTransaction>;

/// Reads a block, in the one encoding that it has.
pub fn decode_block(bytes: &[u8]) -> Result<ConsensusBlock, InvalidBlock> {
    let block: ConsensusBlock = alloy_rlp::decode_exact(bytes)
        .map_err(|error| InvalidBlock::Encoding(error.to_string()))?;
    if alloy_rlp::encode(&block) != bytes {
        return Err(InvalidBlock::Encoding("it is not in canonical form".to_owned()));
    }
    Ok(block)
}

/// What a transaction sees of the block with this header.
pub fn evm_block(header: &Header, rules: &BlockRules) -> pila_evm::Block {
    pila_evm::Block {
        number: header.number.wrapping_add_signed(rules.number_offset),
        timestamp: header.timestamp,
        coinbase: header.beneficiary,
        gas_limit: header.gas_limit,
        base_fee: header.base_fee_per_gas.unwrap_or(0),
        difficulty: header.difficulty,
        prevrandao: header.mix_hash,
        blob_base_fee: rules.blob_base_fee(header.excess_blob_gas.unwrap_or(0)),
        slot_number: header.slot_number.unwrap_or(0),
    }
}
