//! What a request offers or asks for is heeded, or refused.

use super::*;

const RETURN_TOP: &str = "PUSH0 MSTORE PUSH1 32 PUSH0 RETURN";

#[test]
fn a_call_has_all_the_gas_that_it_offers_in_a_block_of_the_usual_limit() {
    let node = TestNode::new();
    let gas_left = node.place(1, &format!("GAS {RETURN_TOP}"));
    for offered in [100_000_000, 1 << 62] {
        let left = node.ask("eth_call", json!([{ "to": gas_left, "gas": offered }]));
        assert_eq!(number(&left), offered - 21_002);
    }
    let limit = node.place(2, &format!("GASLIMIT {RETURN_TOP}"));
    assert_eq!(
        node.ask("eth_call", json!([{ "to": limit, "gas": 100_000_000 }])),
        word(30_000_000)
    );

    // Six megabytes of memory cost more than a block has.
    let hungry = node.place(3, "PUSH4 6000000 MLOAD");
    let needed = node.ask("eth_estimateGas", json!([{ "to": hungry, "gas": 100_000_000 }]));
    assert!((69_000_000..70_000_000).contains(&number(&needed)));
    let without_offer = node.refusal("eth_call", json!([{ "to": hungry }]));
    assert_eq!(without_offer.message, "out of gas: the call offered none, and was given 30000000");
}

#[test]
fn a_call_that_burns_the_nodes_limit_is_told_so() {
    let node = TestNode::new();
    let hungry = node.place(1, "PUSH4 100000000 MLOAD");
    let error = node.refusal("eth_call", json!([{ "to": hungry, "gas": 1_u64 << 62 }]));
    assert!(error.message.contains("at most 10000000000 gas"), "{error}");
}

#[test]
fn a_traced_call_runs_before_the_transaction_that_its_index_names() {
    let node = TestNode::manual();
    let counter = node.place(1, COUNTER);
    (0..3).for_each(|_| drop(node.send(json!({ "to": counter, "gas": 100_000 }))));
    node.tick();
    let params = |index: Value| json!([{ "to": counter }, "latest", { "tracer": "callTracer", "txIndex": index }]);
    for (index, count) in [(json!("0x0"), 1), (json!(2), 3), (Value::Null, 4)] {
        assert_eq!(node.ask("debug_traceCall", params(index))["output"], word(count));
    }
    assert!(node.refusal("debug_traceCall", params(json!(3))).message.contains("out of range"));
}

#[test]
fn block_overrides_are_heeded_or_refused() {
    let node = TestNode::new();
    node.ask("anvil_mine", json!([3]));
    let call = json!({ "to": node.place(1, &format!("PUSH1 1 BLOCKHASH {RETURN_TOP}")) });
    let with = |overrides: Value| json!([call, "latest", {}, overrides]);
    assert_eq!(node.ask("eth_call", with(json!({ "blockHash": { "1": word(7) } }))), word(7));
    let own = &node.ask("eth_getBlockByNumber", json!(["0x1", false]))["hash"];
    assert_eq!(&node.ask("eth_call", with(json!({ "blockHash": { "2": word(7) } }))), own);
    assert_eq!(node.refusal("eth_call", with(json!({ "beaconRoot": word(7) }))).code, -32602);
}

#[test]
fn what_cannot_be_kept_is_refused() {
    let node = TestNode::new();
    let abi = json!([{ "type": "error", "name": "E", "inputs": [{ "type": format!("bool{}", "[]".repeat(33)) }] }]);
    assert!(node.refusal("pila_setAbi", json!([BOB, abi])).message.contains("32 array dimensions"));
}

#[test]
fn a_precompile_that_would_outlast_the_time_limit_is_not_started() {
    // BLAKE2's compression function, with four billion rounds.
    let input = format!("0xf0000000{}", "00".repeat(209));
    let call =
        json!({ "to": Address::with_last_byte(9), "input": input, "gas": 5_000_000_000_u64 });
    assert!(TestNode::new().refusal("eth_call", json!([call])).message.contains("--time-limit"));
}

#[test]
fn on_a_public_node_a_call_gets_no_more_than_the_limit() {
    let node = TestNode::with(Options { is_public: true, ..Options::default() });
    let call = json!({ "to": STRANGER, "gas": 1_u64 << 40 });
    let with = |assembly: &str| json!([call, "latest", { STRANGER: { "code": code(assembly) } }]);
    assert_eq!(node.ask("eth_call", with(&format!("GAS {RETURN_TOP}"))), word(50_000_000 - 21_002));
    let error = node.refusal("eth_call", with("PUSH4 6000000 MLOAD"));
    assert!(error.message.contains("at most 50000000 gas"), "{error}");
}
