//! Messages signed with the node's keys.

use std::collections::{BTreeMap, HashMap};

use alloy_dyn_abi::TypedData;
use alloy_primitives::{Address, B256, Bytes, eip191_hash_message};
use pila_ethereum::Key;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    RpcError,
    ethereum::{EthereumNode, rpc::Request},
    jsonrpc::{Reply, Result, reply},
};

/// Typed data may nest its structs this deep, and have this many fields once all are spelled out.
const TYPE_DEPTH: usize = 32;
const TYPE_FIELDS: u64 = 100_000;

impl EthereumNode {
    pub(super) fn key(&self, address: Address) -> Result<&Key> {
        self.keys.iter().find(|key| key.address() == address).ok_or_else(|| {
            RpcError::invalid_params(format_args!(
                "unknown account: the node has no key for {address}"
            ))
        })
    }
}

/// The node's own accounts, and then the impersonated ones.
pub(crate) fn accounts(request: &Request<'_>) -> Reply {
    let node = request.node;
    let mut others: Vec<_> = node.impersonated.lock().accounts.iter().copied().collect();
    others.retain(|address| node.key(*address).is_err());
    others.sort_unstable();
    reply(node.keys.iter().map(Key::address).chain(others).collect::<Vec<_>>())
}

fn sign_hash(request: &Request<'_>, account_at: usize, hash: B256) -> Reply {
    reply(Bytes::from(request.node.key(request.required(account_at)?)?.sign(hash).as_bytes()))
}

pub(crate) fn sign(request: &Request<'_>) -> Reply {
    sign_hash(request, 0, eip191_hash_message(request.required::<Bytes>(1)?))
}

/// Wallets take plain text here as well as hex.
pub(crate) fn personal_sign(request: &Request<'_>) -> Reply {
    let text: String = request.required(0)?;
    let bytes = text.parse::<Bytes>().ok().filter(|_| text.starts_with("0x"));
    sign_hash(request, 1, eip191_hash_message(bytes.unwrap_or_else(|| text.into_bytes().into())))
}

/// The data is an object, or a string that holds one.
pub(crate) fn sign_typed_data(request: &Request<'_>) -> Reply {
    let invalid = |error: &dyn std::fmt::Display| {
        RpcError::invalid_params(format_args!("invalid typed data: {error}"))
    };
    let data = match request.required(1)? {
        Value::String(text) => serde_json::from_str(&text).map_err(|error| invalid(&error))?,
        data => data,
    };
    let types = Types::deserialize(&data["types"]).map_err(|error| invalid(&error))?;
    let mut sizes = HashMap::new();
    if !types.keys().all(|name| measure(&types, name, 0, &mut sizes).is_some()) {
        return Err(invalid(&"its types are circular, or nested too deeply"));
    }
    let data = TypedData::deserialize(data).map_err(|error| invalid(&error))?;
    sign_hash(request, 0, data.eip712_signing_hash().map_err(|error| invalid(&error))?)
}

type Types = BTreeMap<String, Vec<Field>>;

#[derive(Deserialize)]
struct Field {
    #[serde(rename = "type")]
    kind: String,
}

/// A type's fields and depth, spelled out as the encoder will; `None` past the limits.
fn measure<'a>(
    types: &'a Types,
    kind: &'a str,
    above: usize,
    known: &mut HashMap<&'a str, (u64, usize)>,
) -> Option<(u64, usize)> {
    let name = kind.split('[').next()?;
    let dimensions = kind.matches('[').count();
    if above > TYPE_DEPTH {
        return None;
    }
    let (mut size, mut depth) = known.get(name).copied().unwrap_or((1, 0));
    if let Some(fields) = types.get(name).filter(|_| !known.contains_key(name)) {
        for field in fields {
            let (field_size, field_depth) = measure(types, &field.kind, above + 1, known)?;
            (size, depth) = (size + field_size, depth.max(field_depth + 1));
        }
        known.insert(name, (size, depth));
    }
    Some((size, depth + dimensions))
        .filter(|&(size, depth)| size <= TYPE_FIELDS && depth <= TYPE_DEPTH)
}
