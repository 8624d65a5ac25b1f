//! Filling in what a client's transaction request leaves out: the gas, the nonce and the fees.

use alloy_consensus::TxType;
use alloy_eips::BlockId;
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::{Ledger, transaction_type, typed_transaction, wallet::UnsignedTransaction};

use super::{
    call_env::{CallEnv, Overrides},
    fees::Fees,
};
use crate::{
    RpcError,
    ethereum::EthereumNode,
    jsonrpc::{FAILED, REVERTED, Result},
};

/// Estimates the gas if the request names none. With `may_fail`, a transaction that cannot succeed
/// gets all the gas there is, so that it is mined and its failure can be traced.
pub(super) fn fill_gas(
    node: &EthereumNode,
    request: &mut TransactionRequest,
    may_fail: bool,
) -> Result<()> {
    if request.gas.is_none() {
        let mut env = CallEnv::new(node, BlockId::pending(), request, Overrides::default())?;
        env.fund_plain_transfer(node)?;
        request.gas = Some(match env.estimate() {
            Err(error) if may_fail && matches!(error.code, REVERTED | FAILED) => env.tx.gas_limit,
            estimate => estimate?,
        });
    }
    Ok(())
}

/// Fills in the chain, the nonce and the fees for the block after `ledger`.
pub(super) fn complete(
    node: &EthereumNode,
    ledger: &Ledger,
    mut request: TransactionRequest,
) -> Result<UnsignedTransaction> {
    let expected = ledger.spec().chain_id;
    let fees = Fees::next(node, ledger)?;
    match *request.chain_id.get_or_insert(expected) {
        given if given == expected => {}
        given => {
            return Err(RpcError::from(pila_evm::InvalidTransaction::WrongChain {
                given,
                expected,
            }));
        }
    }
    if request.nonce.is_none() {
        request.nonce =
            Some(node.mempool.next_nonce(node, ledger, request.from.unwrap_or_default())?);
    }
    let kind = transaction_type(
        &request,
        if fees.base.is_some() { TxType::Eip1559 } else { TxType::Legacy },
    );
    if matches!(kind, TxType::Legacy | TxType::Eip2930) {
        request.gas_price.get_or_insert(fees.gas_price());
    } else if request.gas_price.is_none() || request.max_fee_per_gas.is_some() {
        fill_dynamic_fees(node, &fees, &mut request);
    }
    let margin = if node.answers_like_anvil { 1 } else { 2 };
    request
        .max_fee_per_blob_gas
        .get_or_insert(fees.blob.saturating_to::<u128>().saturating_mul(margin));
    Ok(typed_transaction(&request, kind)?)
}

fn fill_dynamic_fees(node: &EthereumNode, fees: &Fees, request: &mut TransactionRequest) {
    if node.answers_like_anvil {
        // anvil's defaults leave no margin, and its tip may be above the request's own cap.
        let tip = *request.max_priority_fee_per_gas.get_or_insert(fees.tip);
        request.max_fee_per_gas.get_or_insert(fees.gas_price().max(tip));
    } else {
        let usual_tip = fees.tip.min(request.max_fee_per_gas.unwrap_or(u128::MAX));
        let tip = *request.max_priority_fee_per_gas.get_or_insert(usual_tip);
        // Twice the base fee outlasts six full blocks.
        let base_fees = 2 * u128::from(fees.base.unwrap_or(0));
        request.max_fee_per_gas.get_or_insert(tip.saturating_add(base_fees));
    }
}
