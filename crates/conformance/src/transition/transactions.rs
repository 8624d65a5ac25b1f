//! The transactions of a transition: signed or with their keys in JSON, or as one RLP list.

use alloy_consensus::transaction::from_eip155_value;
use alloy_primitives::{B256, Signature, U128, U256};
use alloy_rlp::{Header, PayloadView};
use alloy_rpc_types_eth::TransactionRequest;
use anyhow::{Context, Result, bail};
use pila_ethereum::{
    Key, Rejection, SignedTransaction, decode_transaction, parse::Hex, unsigned_transaction,
};
use serde::Deserialize;

use super::{Failure, Inputs, STANDARD_INPUT};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    #[serde(flatten)]
    request: TransactionRequest,
    v: Option<U128>,
    y_parity: Option<U128>,
    #[serde(default)]
    r: U256,
    #[serde(default)]
    s: U256,
    secret_key: Option<Hex<B256>>,
    /// Whether a legacy transaction that is signed here names its chain.
    protected: Option<bool>,
}

/// One that cannot be decoded is rejected like any other, and the rest go on.
pub(super) fn read(
    inputs: &Inputs,
    name: &str,
    chain_id: u64,
) -> Result<Vec<Result<SignedTransaction, Rejection>>> {
    if name.ends_with(".rlp") || name == STANDARD_INPUT {
        let encoded: Option<Hex<Vec<u8>>> = inputs.read(name, "txsRlp")?;
        if let Some(Hex(list)) = encoded.filter(|list| !list.0.is_empty()) {
            return from_rlp(&list).context(Failure::Rlp);
        }
    }
    let described: Vec<Described> = inputs.read(name, "txs")?.unwrap_or_default();
    let signed = described.into_iter().enumerate().map(|(index, described)| {
        described
            .signed(chain_id)
            .map(Ok)
            .with_context(|| format!("transaction {index}"))
            .context(Failure::Json)
    });
    signed.collect()
}

fn from_rlp(mut list: &[u8]) -> Result<Vec<Result<SignedTransaction, Rejection>>> {
    let PayloadView::List(items) = Header::decode_raw(&mut list)? else {
        bail!("it is not a list")
    };
    // A typed transaction is wrapped in a string.
    let decode = |item: &[u8]| {
        decode_transaction(Header::decode_bytes(&mut { item }, false).unwrap_or(item))
    };
    Ok(items.into_iter().map(decode).collect())
}

impl Described {
    fn signed(mut self, chain_id: u64) -> Result<SignedTransaction> {
        let kind = *self.request.transaction_type.get_or_insert(0);
        // Some tools write every field for every type, and geth reads only the type's own.
        let request = &mut self.request;
        if kind < 2 {
            (request.max_fee_per_gas, request.max_priority_fee_per_gas) = (None, None);
        } else {
            request.gas_price = None;
        }
        request.access_list.take_if(|_| kind == 0);
        request.blob_versioned_hashes.take_if(|_| kind != 3);
        request.authorization_list.take_if(|_| kind != 4);

        let v = self.v.or(self.y_parity).unwrap_or_default().to::<u128>();
        if let Some(Hex(secret)) =
            self.secret_key.filter(|key| !key.0.is_zero() && self.r.is_zero() && self.s.is_zero())
        {
            let named = self.request.chain_id.filter(|_| kind > 0).unwrap_or(chain_id);
            self.request.chain_id =
                Some(named).filter(|_| kind > 0 || self.protected != Some(false));
            let key = Key::new(secret).context("its secretKey is not a key")?;
            return Ok(key.sign_transaction(unsigned_transaction(&self.request)?));
        }
        // A `v` that is no signature's is rejected with the rest of an invalid signature.
        let legacy = from_eip155_value(v).filter(|_| kind == 0);
        let y_is_odd =
            legacy.map(|(y_is_odd, _)| y_is_odd).or((kind > 0 && v < 2).then_some(v == 1));
        if let Some((_, named)) = legacy {
            self.request.chain_id = named;
        }
        let signature = Signature::new(
            if y_is_odd.is_some() { self.r } else { U256::ZERO },
            self.s,
            y_is_odd == Some(true),
        );
        Ok(SignedTransaction::new_unhashed(unsigned_transaction(&self.request)?, signature))
    }
}
