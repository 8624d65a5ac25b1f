//! From a client's description of a transaction to one that can be signed.

use alloy_consensus::{TxEip1559, TxEip2930, TxEip4844, TxEip7702, TxLegacy, TxType};
use alloy_eips::BlockId;
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::Ledger;

use super::{
    fees::Fees,
    stage::{Overrides, Stage, check_fees, input_of},
};
use crate::{
    Node, Result, RpcError,
    error::{FAILED, REVERTED},
    wallet::UnsignedTransaction,
};

/// The type that the request's fields call for; `usual` where they leave it open.
pub(super) fn type_of(request: &TransactionRequest, usual: TxType) -> TxType {
    let has_blobs = request.sidecar.is_some()
        || request.blob_versioned_hashes.as_ref().is_some_and(|it| !it.is_empty());
    match request.transaction_type {
        _ if request.authorization_list.as_ref().is_some_and(|list| !list.is_empty()) => {
            TxType::Eip7702
        }
        _ if has_blobs => TxType::Eip4844,
        Some(3) => TxType::Eip4844,
        Some(4) => TxType::Eip7702,
        _ if request.has_eip1559_fields() => TxType::Eip1559,
        Some(0) if request.access_list.as_ref().is_none_or(|list| list.is_empty()) => {
            TxType::Legacy
        }
        Some(0 | 1) => TxType::Eip2930,
        Some(2) => TxType::Eip1559,
        _ if request.gas_price.is_none() && usual != TxType::Legacy => usual,
        _ if request.access_list.is_some() => TxType::Eip2930,
        _ => TxType::Legacy,
    }
}

/// The transaction that a request describes: a legacy one, unless its fields call for another type.
/// A number that it lacks is zero.
pub fn unsigned_transaction(request: &TransactionRequest) -> Result<UnsignedTransaction> {
    assemble(request, type_of(request, TxType::Legacy))
}

pub(super) fn assemble(request: &TransactionRequest, kind: TxType) -> Result<UnsignedTransaction> {
    let (chain_id, nonce) = (request.chain_id.unwrap_or(0), request.nonce.unwrap_or(0));
    let (gas_limit, value, input) =
        (request.gas.unwrap_or(0), request.value.unwrap_or_default(), input_of(request)?);
    let (to, access_list) =
        (request.to.unwrap_or_default(), request.access_list.clone().unwrap_or_default());
    let gas_price = request.fee_cap().unwrap_or(0);
    let max_priority_fee_per_gas =
        request.max_priority_fee_per_gas.or(request.gas_price).unwrap_or(0);
    let recipient = || to.into_to().ok_or(pila_evm::InvalidTransaction::CannotCreate(kind as u8));
    Ok(match kind {
        TxType::Legacy => {
            TxLegacy { chain_id: request.chain_id, nonce, gas_price, gas_limit, to, value, input }
                .into()
        }
        TxType::Eip2930 => {
            TxEip2930 { chain_id, nonce, gas_price, gas_limit, to, value, access_list, input }
                .into()
        }
        TxType::Eip1559 => TxEip1559 {
            chain_id,
            nonce,
            gas_limit,
            max_fee_per_gas: gas_price,
            max_priority_fee_per_gas,
            to,
            value,
            access_list,
            input,
        }
        .into(),
        TxType::Eip4844 => UnsignedTransaction::Eip4844(TxEip4844 {
            chain_id,
            nonce,
            gas_limit,
            max_fee_per_gas: gas_price,
            max_priority_fee_per_gas,
            to: recipient()?,
            value,
            access_list,
            input,
            blob_versioned_hashes: match &request.sidecar {
                Some(sidecar) => sidecar.versioned_hashes().collect(),
                None => request.blob_versioned_hashes.clone().unwrap_or_default(),
            },
            max_fee_per_blob_gas: request.max_fee_per_blob_gas.unwrap_or(0),
        }),
        TxType::Eip7702 => TxEip7702 {
            chain_id,
            nonce,
            gas_limit,
            max_fee_per_gas: gas_price,
            max_priority_fee_per_gas,
            to: recipient()?,
            value,
            access_list,
            input,
            authorization_list: request.authorization_list.clone().unwrap_or_default(),
        }
        .into(),
    })
}

/// Estimates the gas if the request names none. With `may_fail`, a transaction that cannot succeed
/// gets all the gas there is, so that it is mined and its failure can be traced.
pub(super) fn fill_gas(
    node: &Node,
    request: &mut TransactionRequest,
    may_fail: bool,
) -> Result<()> {
    check_fees(request)?;
    if request.gas.is_none() {
        let mut stage = Stage::new(node, BlockId::pending(), request, Overrides::default())?;
        request.gas = Some(match stage.estimate() {
            Err(error) if may_fail && matches!(error.code, REVERTED | FAILED) => stage.tx.gas_limit,
            estimate => estimate?,
        });
    }
    Ok(())
}

/// Fills in the chain, the nonce and the fees for the block after `ledger`.
pub(super) fn complete(
    node: &Node,
    ledger: &Ledger,
    mut request: TransactionRequest,
) -> Result<UnsignedTransaction> {
    let (expected, fees) = (ledger.spec().chain_id, Fees::next(node, ledger)?);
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
        request.nonce = Some(node.next_nonce(ledger, request.from.unwrap_or_default())?);
    }
    let kind =
        type_of(&request, if fees.base.is_some() { TxType::Eip1559 } else { TxType::Legacy });
    if matches!(kind, TxType::Legacy | TxType::Eip2930) {
        request.gas_price.get_or_insert(fees.gas_price());
    } else if request.gas_price.is_none() {
        let usual_tip = fees.tip.min(request.max_fee_per_gas.unwrap_or(u128::MAX));
        let tip = *request.max_priority_fee_per_gas.get_or_insert(usual_tip);
        // Twice the base fee outlasts six full blocks.
        request
            .max_fee_per_gas
            .get_or_insert(tip.saturating_add(2 * u128::from(fees.base.unwrap_or(0))));
    }
    request.max_fee_per_blob_gas.get_or_insert(fees.blob.saturating_to::<u128>().saturating_mul(2));
    assemble(&request, kind)
}
