//! Calls, estimates, signatures and `console.log`.

use std::sync::{Arc, Mutex};

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::keccak256;
use pila_node::Event;

use super::*;

#[test]
fn a_plain_transfer_is_estimated_at_exactly_21000() {
    assert_eq!(
        TestNode::new()
            .ask("eth_estimateGas", json!([{ "from": ALICE, "to": BOB, "value": "0x1" }])),
        "0x5208"
    );
}

#[test]
fn a_revert_with_no_data_has_empty_data_from_every_method() {
    let node = TestNode::new();
    let call = json!([{ "to": node.place(1, "PUSH0 PUSH0 REVERT") }]);
    for method in ["eth_call", "eth_estimateGas", "eth_fillTransaction"] {
        let RpcError { code, message, data } = node.refusal(method, call.clone());
        assert_eq!(
            (code, &*message, data),
            (3, "execution reverted", Some(json!("0x"))),
            "{method}"
        );
    }
}

#[test]
fn an_estimate_is_the_least_gas_with_which_a_caught_call_still_succeeds() {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    let caller =
        node.place(2, &format!("PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 PUSH20 {counter:#x} GAS CALL"));
    let gas = number(&node.ask("eth_estimateGas", json!([{ "to": caller }])));
    let logs =
        |gas: u64| node.send(json!({ "to": caller, "gas": gas }))["logs"].as_array().unwrap().len();
    assert_eq!((logs(gas - 1), logs(gas)), (0, 1));
}

#[test]
fn an_estimate_leaves_enough_for_a_creation_whose_failure_would_be_caught() {
    let node = TestNode::new();
    // The init code returns 100 bytes, which take 20,000 gas to store.
    let factory = node.place(1, "PUSH4 0x60645ff3 PUSH0 MSTORE PUSH1 4 PUSH1 28 PUSH0 CREATE");
    node.send(json!({ "to": factory }));
    assert_eq!(node.ask("eth_getCode", json!([factory.create(0)])), json!(Bytes::from([0; 100])));
}

#[test]
fn an_endless_call_ends_at_the_gas_limit() {
    let node = TestNode::new();
    let call = json!([{ "to": node.place(1, "JUMPDEST PUSH0 JUMP"), "gas": 40_000_000 }]);
    assert_eq!(node.refusal("eth_call", call).message, "out of gas");
}

#[test]
fn overrides_hold_for_one_call() {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    let accounts = json!({ counter.to_string(): { "stateDiff": { "0x0": "0x9" } } });
    assert_eq!(node.ask("eth_call", json!([{ "to": counter }, "latest", accounts])), word(10));
    let clock = json!({ STRANGER: { "code": code("TIMESTAMP BASEFEE ADD PUSH0 MSTORE PUSH1 32 PUSH0 RETURN") } });
    let block = json!({ "time": "0x5", "baseFeePerGas": "0x2" });
    assert_eq!(node.ask("eth_call", json!([{ "to": STRANGER }, "latest", clock, block])), word(7));
    assert_eq!(node.ask("eth_call", json!([{ "to": counter }])), word(1));
}

#[test]
fn typed_data_that_would_explode_is_refused() {
    let mut types = json!({ "EIP712Domain": [] });
    for level in 0..30 {
        let next = format!("T{}", level + 1);
        types[format!("T{level}")] =
            json!([{ "name": "a", "type": next }, { "name": "b", "type": next }]);
    }
    let data = json!({ "types": types, "primaryType": "T0", "domain": {}, "message": {} });
    assert!(
        TestNode::new()
            .refusal("eth_signTypedData_v4", json!([ALICE, data]))
            .message
            .contains("nested too deeply")
    );
}

#[test]
fn console_log_is_told_once_for_a_send_and_costs_what_it_would_anywhere() {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let heard = lines.clone();
    let observer = move |event| {
        if let Event::Console(line) = event {
            heard.lock().unwrap().push(line);
        }
    };
    let node = TestNode::with(Options { observer: Some(Box::new(observer)), ..Options::default() });
    let values =
        DynSolValue::Tuple(vec!["%s is 100%".to_owned().into(), U256::from(7).into(), true.into()]);
    let input = Bytes::from(
        [&keccak256("log(string,uint256,bool)")[..4], &values.abi_encode_params()].concat(),
    );
    let gas = ["0x636f6e736f6c652e6c6f67", "0x636f6e736f6c652e6c6f68"].map(|address| {
        let relay = format!("CALLDATASIZE PUSH0 PUSH0 CALLDATACOPY PUSH0 PUSH0 CALLDATASIZE PUSH0 PUSH11 {address} GAS STATICCALL");
        node.send(json!({ "to": node.place(1, &relay), "input": input }))["gasUsed"].clone()
    });
    assert_eq!(*lines.lock().unwrap(), ["7 is 100% true"]);
    assert_eq!(gas[0], gas[1]);
}

#[test]
fn a_public_node_neither_signs_nor_edits() {
    let node = TestNode::with(Options { is_public: true, ..Options::default() });
    assert_eq!(node.ask("eth_accounts", json!([])), json!([]));
    for method in [
        "eth_sendTransaction",
        "eth_sendUnsignedTransaction",
        "personal_sign",
        "evm_mine",
        "hardhat_setBalance",
        "anvil_dumpState",
        "pila_setAbi",
    ] {
        let error = node.refusal(method, json!([]));
        assert!(error.code == -32601 && error.message.contains("--allow-dev-methods"), "{method}");
    }
}
