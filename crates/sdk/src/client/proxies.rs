//! The ABI of a deployed contract on Ethereum. A proxy has its implementation's functions too.

use std::path::Path;

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, B256, Bytes, b256, hex};
use anyhow::Result;
use pila_artifacts::evm::Symbols;
use serde_json::json;

use super::connection::Connection;

/// ERC-1967's slots.
const IMPLEMENTATION: B256 =
    b256!("360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc");
const BEACON: B256 = b256!("a3f0ad74e5423aebfd80d3ef4346578335a9a72aeaee59ff6cb3582b35133d50");

/// The selector of a beacon's `implementation()`.
const BEACON_QUERY: &str = "0x5c60da1b";

/// What comes before the address in the code of an ERC-1167 clone, and of an EIP-7702 account.
const CODE_PREFIXES: [&[u8]; 2] = [&hex!("363d3d373d3d3d363d73"), &hex!("ef0100")];

/// The longest chain of proxies that is followed.
const MAX_HOPS: usize = 4;

fn implementation(connection: &Connection, proxy: Address, code: &[u8]) -> Option<Address> {
    if let Some(rest) = CODE_PREFIXES.iter().find_map(|prefix| code.strip_prefix(*prefix)) {
        return rest.first_chunk().map(Address::from);
    }
    let stored = |slot: B256| {
        let word = connection.request("eth_getStorageAt", json!([proxy, slot, "latest"])).ok()?;
        Some(Address::from_word(word)).filter(|it| !it.is_zero())
    };
    stored(IMPLEMENTATION).or_else(|| {
        let call = json!([{ "to": stored(BEACON)?, "data": BEACON_QUERY }, "latest"]);
        let output: Bytes = connection.request("eth_call", call).ok()?;
        Some(Address::from_word(output.first_chunk()?.into()))
    })
}

/// The ABI that the chain remembers for a contract, or else that of its build in the current project.
pub(super) fn abi_at(connection: &Connection, mut address: Address) -> Result<Option<JsonAbi>> {
    let mut merged: Option<JsonAbi> = None;
    for _ in 0..=MAX_HOPS {
        let code = connection.code(address)?;
        let abi = connection.recall_abi(address)?.or_else(|| {
            let mut symbols = Symbols::default();
            symbols.add_from_project(Path::new("."), &[&code]);
            symbols.abi_of(&code).cloned()
        });
        let may_forward = !code.is_empty() && abi.as_ref().is_none_or(|abi| abi.fallback.is_some());
        abi.inspect(|abi| {
            merged = Some(merged.take().map_or_else(|| abi.clone(), |outer| merge(outer, abi)))
        });
        match may_forward.then(|| implementation(connection, address, &code)).flatten() {
            Some(next) => address = next,
            None => break,
        }
    }
    Ok(merged)
}

/// A proxy's own function hides its implementation's with the same selector.
fn merge(mut proxy: JsonAbi, implementation: &JsonAbi) -> JsonAbi {
    for function in implementation.functions() {
        if proxy.functions().all(|own| own.selector() != function.selector()) {
            proxy.functions.entry(function.name.clone()).or_default().push(function.clone());
        }
    }
    for event in implementation.events() {
        proxy.events.entry(event.name.clone()).or_default().push(event.clone());
    }
    for error in implementation.errors() {
        proxy.errors.entry(error.name.clone()).or_default().push(error.clone());
    }
    proxy
}
