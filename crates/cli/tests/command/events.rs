//! An event is decoded with the ABI of the code that emitted it.

use alloy_primitives::{hex, keccak256};
use serde_json::json;

use super::*;

const FIRST_DEPLOYED: &str = "0x5FbDB2315678afecb367f032d93F642f64180aa3";

fn assemble(text: &str) -> String {
    hex::encode(pila_evm::asm::assemble(text).unwrap())
}

/// Logs `Sold(uint256,uint256)` with 7 as its topic and 500 as its data.
fn emit() -> String {
    let topic = keccak256("Sold(uint256,uint256)");
    format!("PUSH2 500 PUSH0 MSTORE PUSH1 7 PUSH32 {topic} PUSH1 32 PUSH0 LOG2")
}

/// Puts some code at the start of memory.
fn load(code: &str) -> String {
    let words = code.as_bytes().chunks(64).enumerate();
    let store = |(index, word): (usize, &[u8])| {
        format!("PUSH32 0x{:0<64} PUSH {} MSTORE ", str::from_utf8(word).unwrap(), 32 * index)
    };
    words.map(store).collect()
}

fn artifact(constructor: &str, runtime: &str, fields: [(&str, bool); 2]) -> Value {
    let runtime = assemble(runtime);
    let creation =
        format!("{constructor} {} PUSH {} PUSH0 RETURN", load(&runtime), runtime.len() / 2);
    let inputs = fields
        .map(|(name, indexed)| json!({ "name": name, "type": "uint256", "indexed": indexed }));
    let abi = json!([
        { "type": "event", "name": "Sold", "anonymous": false, "inputs": inputs },
        { "type": "function", "name": "buy", "inputs": [], "outputs": [], "stateMutability": "nonpayable" },
    ]);
    json!({ "abi": abi, "bin": assemble(&creation), "bin-runtime": runtime })
}

/// A shop whose constructor makes a till. Buying logs in the shop, and then runs `call` on the till.
fn shop(call: &str, has_till: bool) -> WorkDir {
    let till = artifact("", &emit(), [("item", true), ("price", false)]);
    let creation = till["bin"].as_str().unwrap();
    let constructor =
        format!("{} PUSH {} PUSH0 PUSH0 CREATE PUSH0 SSTORE", load(creation), creation.len() / 2);
    let runtime = format!("{} PUSH0 PUSH0 PUSH0 PUSH0 {call}", emit());
    let mut contracts = json!({ "Shop.sol:Shop": artifact(&constructor, &runtime, [("buyer", false), ("shelf", true)]) });
    if has_till {
        contracts["Shop.sol:Till"] = till;
    }
    WorkDir::new().with("out.json", json!({ "contracts": contracts }).to_string())
}

const CALL: &str = "PUSH0 PUSH0 SLOAD GAS CALL";
const DELEGATECALL: &str = "PUSH0 SLOAD GAS DELEGATECALL";
const BUY: [&str; 5] = ["out.json", "--contract", "Shop", "--call", "buy"];

const OF_SHOP: &str = "Sold(buyer: 500, shelf: 7)";
const OF_TILL: &str = "Sold(item: 7, price: 500)";

fn events(result: &Value) -> Vec<Option<&str>> {
    result["logs"].as_array().unwrap().iter().map(|log| log["event"].as_str()).collect()
}

#[test]
fn run_and_debug_decode_a_callees_event_with_its_own_abi() {
    for call in [CALL, DELEGATECALL] {
        let dir = shop(call, true);
        assert_has(&dir.pila(&[&["run"], &BUY[..]].concat()).out, &[OF_SHOP, OF_TILL]);
        assert_eq!(events(&dir.run(&BUY)), [Some(OF_SHOP), Some(OF_TILL)]);
        let at_end = dir.pila(&[&["debug", "--json", "--step", "999"], &BUY[..]].concat());
        assert_has(&at_end.out, &[OF_SHOP, OF_TILL]);
    }
}

#[test]
fn an_unknown_callees_event_is_not_decoded_with_the_callers_abi() {
    assert_eq!(events(&shop(CALL, false).run(&BUY)), [Some(OF_SHOP), None]);
}

#[test]
fn send_decodes_each_event_with_the_abi_that_the_chain_remembers() {
    for (has_till, of_till) in [(true, Some(OF_TILL)), (false, None)] {
        let dir = shop(CALL, has_till);
        assert_eq!(dir.pila(&["deploy", "out.json", "--contract", "Shop"]).status, 0);
        let sent = dir.pila(&["send", FIRST_DEPLOYED, "buy", "--json"]);
        assert_eq!(events(&serde_json::from_str(&sent.out).unwrap()), [Some(OF_SHOP), of_till]);
    }
}
