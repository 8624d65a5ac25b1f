//! From JSON-RPC's transaction request, in which every field is optional, to a transaction that can
//! be signed.

use alloy_consensus::{TxEip1559, TxEip2930, TxEip4844, TxEip7702, TxLegacy, TxType};
use alloy_primitives::Bytes;
use alloy_rpc_types_eth::{TransactionRequest, request::TransactionInputError};

use crate::{Rejection, messages, wallet::UnsignedTransaction};

/// Why a request describes no transaction.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// The request has both `input` and `data`, and they differ.
    #[error("{0}")]
    Input(TransactionInputError),
    /// No transaction of its type can have these fields.
    #[error("{}", messages::rejection(.0))]
    Rejected(Rejection),
}

/// A request's call data, which it may name `input` or `data`.
pub fn request_input(request: &TransactionRequest) -> Result<Bytes, RequestError> {
    let input = request.input.unique_input().map_err(RequestError::Input)?;
    Ok(input.cloned().unwrap_or_default())
}

/// The type that the request's fields call for; `usual` where they leave it open.
pub fn transaction_type(request: &TransactionRequest, usual: TxType) -> TxType {
    let has_blobs = request.sidecar.is_some()
        || request.blob_versioned_hashes.as_ref().is_some_and(|it| !it.is_empty());
    match request.transaction_type {
        _ if request.authorization_list.as_ref().is_some_and(|list| !list.is_empty()) => {
            TxType::Eip7702
        }
        _ if has_blobs => TxType::Eip4844,
        Some(3) => TxType::Eip4844,
        Some(4) => TxType::Eip7702,
        // A transaction that a node has shown has both kinds of price, and its type says which counts.
        _ if request.has_eip1559_fields() && request.gas_price.is_none() => TxType::Eip1559,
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
pub fn unsigned_transaction(
    request: &TransactionRequest,
) -> Result<UnsignedTransaction, RequestError> {
    typed_transaction(request, transaction_type(request, TxType::Legacy))
}

/// The transaction of a given type that a request describes. A number that the request lacks is zero.
pub fn typed_transaction(
    request: &TransactionRequest,
    kind: TxType,
) -> Result<UnsignedTransaction, RequestError> {
    let chain_id = request.chain_id.unwrap_or(0);
    let nonce = request.nonce.unwrap_or(0);
    let gas_limit = request.gas.unwrap_or(0);
    let value = request.value.unwrap_or_default();
    let input = request_input(request)?;
    let to = request.to.unwrap_or_default();
    let access_list = request.access_list.clone().unwrap_or_default();
    let gas_price = match kind {
        TxType::Legacy | TxType::Eip2930 => request.fee_cap(),
        _ => request.max_fee_per_gas.or(request.gas_price),
    }
    .unwrap_or(0);
    let max_priority_fee_per_gas =
        request.max_priority_fee_per_gas.unwrap_or(request.gas_price.unwrap_or(0).min(gas_price));
    let recipient = || {
        let cause = pila_evm::InvalidTransaction::CannotCreate(kind as u8);
        to.into_to().ok_or(RequestError::Rejected(Rejection::Invalid(cause)))
    };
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
