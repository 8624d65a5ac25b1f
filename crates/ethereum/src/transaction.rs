//! Signed transactions: their encoding, their sender, and the form that the EVM takes.

use alloy_consensus::{EthereumTxEnvelope, Transaction, TxEip4844};
use alloy_eips::{Decodable2718, Encodable2718};
use alloy_primitives::{Address, B256, U256, keccak256};
use alloy_rlp::{EMPTY_STRING_CODE, Header, PayloadView};
use pila_evm::{Blobs, InvalidTransaction};
use rayon::prelude::*;

use crate::{BlockRules, Rejection};

/// A transaction as a block holds it: without its blobs.
pub type SignedTransaction = EthereumTxEnvelope<TxEip4844>;

/// Reads a transaction, in the one encoding that it has.
pub fn decode_transaction(bytes: &[u8]) -> Result<SignedTransaction, Rejection> {
    let tx = SignedTransaction::decode_2718_exact(bytes)
        .map_err(|error| Rejection::Encoding(error.to_string()))?;
    if tx.encoded_2718() != bytes {
        return Err(Rejection::Encoding("it is not in canonical form".to_owned()));
    }
    Ok(tx)
}

/// Who signed it, if the signature is one that these rules allow.
pub fn recover_sender(tx: &SignedTransaction, rules: &BlockRules) -> Result<Address, Rejection> {
    signer_of(tx.signature_hash(), tx, rules)
}

/// [`recover_sender`] for each of a block's transactions, on all cores if there are enough of them.
/// `known` gives the senders that have been recovered before.
pub fn recover_senders(
    transactions: &[SignedTransaction],
    rules: &BlockRules,
    known: impl Fn(&SignedTransaction) -> Option<Address>,
) -> Vec<Result<Address, Rejection>> {
    /// Waking other threads takes about as long as recovering a few senders.
    const MIN_PARALLEL: usize = 8;
    let known: Vec<_> = transactions.iter().map(known).collect();
    let recover =
        |(tx, known): (_, &Option<Address>)| known.map_or_else(|| recover_sender(tx, rules), Ok);
    if known.iter().filter(|sender| sender.is_none()).count() < MIN_PARALLEL {
        transactions.iter().zip(&known).map(recover).collect()
    } else {
        transactions.par_iter().zip(&known).map(recover).collect()
    }
}

/// Makes every check of an encoded transaction that needs no state or block, and returns its sender.
///
/// Fees may have 256 bits here, as the protocol allows. A [`SignedTransaction`] holds 128, which is
/// more than all the ether there is could pay.
pub fn check_transaction(bytes: &[u8], rules: &BlockRules) -> Result<Address, Rejection> {
    let malformed = |error: alloy_rlp::Error| Rejection::Encoding(error.to_string());
    let (kind, mut list) =
        bytes.split_at(usize::from(bytes.first().is_some_and(|&byte| byte < 0x80)));
    let (PayloadView::List(fields), []) = (Header::decode_raw(&mut list).map_err(malformed)?, list)
    else {
        return Err(malformed(alloy_rlp::Error::UnexpectedLength));
    };
    let encode = |fields: &[&[u8]]| {
        let payload = fields.concat();
        let mut encoded = kind.to_vec();
        Header { list: true, payload_length: payload.len() }.encode(&mut encoded);
        [encoded, payload].concat()
    };

    let (tip_at, price_at) = match kind {
        [] => (1, 1),
        [1] => (2, 2),
        _ => (2, 3),
    };
    let mut narrowed = fields.clone();
    let mut take_fee = |at: usize| {
        narrowed.get_mut(at).ok_or(alloy_rlp::Error::InputTooShort).map(|field| *field = &[1])?;
        alloy_rlp::decode_exact::<U256>(fields[at])
    };
    let tip = take_fee(tip_at).map_err(malformed)?;
    let price = take_fee(price_at).map_err(malformed)?;
    let tx = decode_transaction(&encode(&narrowed))?;

    let chain_id = tx.chain_id().filter(|_| tx.is_legacy()).map(alloy_rlp::encode);
    let mut signed = fields[..fields.len() - 3].to_vec();
    signed.extend(
        chain_id.iter().flat_map(|id| [id, &[EMPTY_STRING_CODE][..], &[EMPTY_STRING_CODE]]),
    );
    let sender = signer_of(keccak256(encode(&signed)), &tx, rules)?;

    // Whether the value can be paid as well is a matter of the sender's balance.
    let unvalued = pila_evm::Transaction { value: U256::ZERO, ..evm_transaction(&tx, sender) };
    unvalued.check(&pila_evm::Block::default(), &rules.evm).map_err(Rejection::Invalid)?;
    let faults = [
        (tip > price, InvalidTransaction::PriorityFeeAbovePrice),
        (price.checked_mul(U256::from(tx.gas_limit())).is_none(), InvalidTransaction::CostOverflow),
        (tx.nonce() == u64::MAX, InvalidTransaction::NonceExhausted),
    ];
    let fault = faults.into_iter().find_map(|(is_there, fault)| is_there.then_some(fault));
    fault.map_or(Ok(sender), |fault| Err(Rejection::Invalid(fault)))
}

fn signer_of(hash: B256, tx: &SignedTransaction, rules: &BlockRules) -> Result<Address, Rejection> {
    if tx.is_legacy() && tx.chain_id().is_some() && !rules.replay_protection {
        return Err(Rejection::ChainIdTooEarly);
    }
    let signature = tx.signature();
    let has_high_s = signature.normalize_s().is_some();
    let bytes = signature.as_bytes();
    let r_and_s = bytes.first_chunk().filter(|_| !(rules.low_s && has_high_s));
    r_and_s
        .and_then(|bytes| pila_evm_precompiles::recover_signer(hash, bytes, signature.v()))
        .ok_or(Rejection::Signature)
}

/// The transaction as the EVM runs it.
pub fn evm_transaction(tx: &impl Transaction, sender: Address) -> pila_evm::Transaction {
    pila_evm::Transaction {
        sender,
        to: tx.kind(),
        value: tx.value(),
        input: tx.input().clone(),
        gas_limit: tx.gas_limit(),
        gas_price: tx.max_fee_per_gas(),
        nonce: Some(tx.nonce()),
        chain_id: tx.chain_id(),
        access_list: tx.access_list().cloned(),
        max_priority_fee: tx.max_priority_fee_per_gas(),
        blobs: tx.blob_versioned_hashes().map(|hashes| Blobs {
            hashes: hashes.to_vec(),
            max_fee: U256::from(tx.max_fee_per_blob_gas().unwrap_or(0)),
        }),
        authorizations: tx.authorization_list().map(<[_]>::to_vec),
    }
}

/// [`evm_transaction`] for each transaction, up to the first that has no sender.
pub fn evm_transactions(
    transactions: &[SignedTransaction],
    senders: &[Result<Address, Rejection>],
) -> Vec<pila_evm::Transaction> {
    let pairs = transactions.iter().zip(senders);
    pairs.map_while(|(tx, sender)| Some(evm_transaction(tx, *sender.as_ref().ok()?))).collect()
}

/// The rules of a call that is never mined: any account may send it, with any gas limit. One
/// that `is_free` pays no base fee, which `BASEFEE` still gives.
pub fn rules_of_call(rules: pila_evm::Rules, is_free: bool) -> pila_evm::Rules {
    pila_evm::Rules {
        sender_has_no_code: false,
        max_transaction_gas: None,
        gas_within_block_limit: false,
        base_fee: rules.base_fee && !is_free,
        ..rules
    }
}
