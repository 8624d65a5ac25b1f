//! Errors with anvil's codes and in its words, which test suites that were written against it compare whole.
//!
//! The node's own message starts with geth's phrase and goes on to the details. That phrase selects anvil's.

use alloy_eips::BlockId;
use alloy_primitives::Bytes;
use pila_ethereum::messages;
use serde::Deserialize;

use super::{Request, lookup::header_not_found};
use crate::{
    RpcError,
    ethereum::EthereumNode,
    jsonrpc::{FAILED, INTERNAL, INVALID_PARAMS, REJECTED, REVERTED},
};

const NOT_FOUND: i64 = -32001;

const BARE_REVERT: &str = "execution reverted";

/// How the node's message starts, and anvil's code and message. The first row that fits counts.
const ERRORS: &[(&str, i64, &str)] = &[
    ("nonce too low", REJECTED, "nonce too low"),
    ("nonce too high", REJECTED, "Nonce too high"),
    ("nonce has max value", REJECTED, "nonce has max value"),
    ("insufficient funds", REJECTED, "Insufficient funds for gas * price + value"),
    ("intrinsic gas too low", FAILED, "intrinsic gas too low"),
    ("max fee per gas less than", REJECTED, "max fee per gas less than block base fee"),
    ("max priority fee per gas", REJECTED, "max priority fee per gas higher than max fee per gas"),
    ("max initcode size exceeded", REJECTED, "max initcode size exceeded"),
    ("invalid chain id", REJECTED, "invalid chain id for signer"),
    ("already known", REJECTED, "transaction already imported"),
    ("replacement transaction underpriced", REJECTED, "replacement transaction underpriced"),
    ("failed to decode signed transaction", INVALID_PARAMS, "Failed to decode transaction"),
    ("unknown account", INVALID_PARAMS, "No Signer available"),
    ("filter not found", FAILED, "filter not found"),
    ("block not found", NOT_FOUND, "Resource not found"),
    ("header not found", NOT_FOUND, "Resource not found"),
    ("transaction not found", NOT_FOUND, "transaction not found"),
    ("out of gas", INTERNAL, "EVM error OutOfGas"),
    ("invalid opcode 0xfe", INTERNAL, "EVM error InvalidFEOpcode"),
    ("invalid op", INTERNAL, "EVM error OpcodeNotFound"),
    ("stack underflow", INTERNAL, "EVM error StackUnderflow"),
    ("stack overflow", INTERNAL, "EVM error StackOverflow"),
    ("invalid jump destination", INTERNAL, "EVM error InvalidJump"),
    ("write protection", INTERNAL, "EVM error StateChangeDuringStaticCall"),
    ("return data out of bounds", INTERNAL, "EVM error OutOfOffset"),
    ("contract address collision", INTERNAL, "EVM error CreateCollision"),
    ("max code size exceeded", INTERNAL, "EVM error CreateContractSizeLimit"),
    ("the code to deploy starts with", INTERNAL, "EVM error CreateContractStartingWithEF"),
    ("precompile failed", INTERNAL, "EVM error PrecompileError"),
];

/// A method that is only hidden keeps its message, which says how to allow it.
pub(super) fn reword_missing(node: &EthereumNode, error: RpcError) -> RpcError {
    if node.answers_like_anvil && error.message.ends_with("is not available") {
        return RpcError::new(error.code, "Method not found");
    }
    error
}

/// Every development chain names a custom error as anvil does, where geth says nothing of it.
pub(super) fn reword(method: &str, request: &Request<'_>, error: RpcError) -> RpcError {
    let node = request.node;
    if error.code == REVERTED {
        let is_development = || node.ledger().is_ok_and(|it| it.spec().development.is_some());
        let is_reworded =
            node.answers_like_anvil || (error.message == BARE_REVERT && is_development());
        return match revert_reason(&error).filter(|_| is_reworded) {
            Some(reason) => RpcError { message: format!("{BARE_REVERT}: {reason}"), ..error },
            None => error,
        };
    }
    if !node.answers_like_anvil {
        return error;
    }
    with_details(method, request, &error).unwrap_or_else(|| {
        let row = ERRORS.iter().find(|(start, ..)| error.message.starts_with(start));
        row.map_or(error, |(_, code, message)| RpcError::new(*code, message))
    })
}

fn revert_reason(error: &RpcError) -> Option<String> {
    messages::anvil_revert_reason(&Bytes::deserialize(error.data.as_ref()?).ok()?)
}

/// The errors whose words depend on the method, or have numbers in them.
fn with_details(method: &str, request: &Request<'_>, error: &RpcError) -> Option<RpcError> {
    let message = &*error.message;
    let is_sent = method.starts_with("eth_send");
    if let Some(gas) = message.strip_prefix("out of gas: gas required exceeds allowance (") {
        let gas = gas.trim_end_matches(')');
        return Some(RpcError::rejected(format_args!(
            "Out of gas: gas required exceeds allowance: {gas}"
        )));
    }
    if message.starts_with("intrinsic gas too low") && !is_sent {
        return Some(RpcError::failed("intrinsic gas too high -- CallGasCostMoreThanGasLimit"));
    }
    if message.starts_with("intrinsic gas too high") && message.contains("block") {
        return Some(RpcError::failed(
            "intrinsic gas too high -- tx.gas_limit > env.block.gas_limit",
        ));
    }
    if message.starts_with("max priority fee per gas") && !is_sent {
        return Some(RpcError::invalid_params(
            "Invalid input: `max_priority_fee_per_gas` greater than `max_fee_per_gas`",
        ));
    }
    if message.contains("is lower than the previous block's timestamp") {
        let time = message.split(' ').nth(1)?;
        return Some(RpcError::invalid_params(format_args!(
            "Timestamp error: {time} is lower than previous block's timestamp"
        )));
    }
    if *error == header_not_found() {
        let height = request.node.ledger().ok()?.head().number;
        // No method has its block after the third parameter, and no later one looks like a block.
        let block: BlockId = (0..3).rev().find_map(|at| request.optional(at).ok()?)?;
        let number = block.as_u64().filter(|&number| number > height)?;
        return Some(RpcError::invalid_params(format_args!(
            "BlockOutOfRangeError: block height is {height} but requested was {number}"
        )));
    }
    None
}
