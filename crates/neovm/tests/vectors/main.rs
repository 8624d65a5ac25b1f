//! Runs NeoVM's vectors from the folder named by `PILA_NEO_VECTORS`.

mod generated;
mod upstream;

use std::path::PathBuf;

use pila_neovm::{Script, legacy::BasicHost};
use serde_json::Value;

fn folder() -> PathBuf {
    std::env::var("PILA_NEO_VECTORS").unwrap().into()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn hex(value: &Value) -> Vec<u8> {
    const_hex::decode(value.as_str().unwrap()).unwrap()
}

fn legacy_host(contracts: impl Iterator<Item = Vec<u8>>, message: Option<Vec<u8>>) -> BasicHost {
    let mut host = BasicHost::default();
    host.message = message;
    contracts.for_each(|script| _ = host.deploy(Script::from(script)));
    host
}

/// Prints each failure and the count.
fn report(suite: &str, results: Vec<Result<(), String>>) {
    let failures: Vec<_> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    failures.iter().for_each(|failure| println!("{:.600}", failure));
    println!("{suite}: {} passed, {} failed", results.len() - failures.len(), failures.len());
    assert!(failures.is_empty() && !results.is_empty());
}
