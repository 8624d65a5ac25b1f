//! The `debug` tracers.

use super::*;

/// A transaction, second in its block, that calls the counter and then self-destructs.
fn traced() -> (TestNode, Value, Address, Address) {
    let node = TestNode::manual();
    let counter = node.place(1, COUNTER);
    let outer = node.place(
        2,
        &format!("PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 PUSH20 {counter:#x} GAS CALL CALLER SELFDESTRUCT"),
    );
    node.send(json!({ "to": counter }));
    let hash = node.ask("eth_sendTransaction", json!([{ "to": outer, "value": "0x5" }]));
    node.tick();
    node.ask("anvil_setCode", json!([counter, "0x"]));
    (node, hash, counter, outer)
}

#[test]
fn steps_come_from_the_state_that_the_transaction_had() {
    let (node, hash, ..) = traced();
    let trace = node.ask("debug_traceTransaction", json!([hash]));
    let steps = trace["structLogs"].as_array().unwrap();
    let storage = |op: &str| {
        steps.iter().find(|step| step["op"] == op).unwrap()["storage"][word(0).as_str().unwrap()]
            .clone()
    };
    assert_eq!((storage("SLOAD"), storage("SSTORE")), (word(1), word(2)));
    assert_eq!(
        trace["gas"],
        number(&node.ask("eth_getTransactionReceipt", json!([hash]))["gasUsed"])
    );
    let short =
        node.ask("debug_traceTransaction", json!([hash, { "limit": 2, "disableStack": true }]));
    assert_eq!(short["structLogs"].as_array().unwrap().len(), 2);
    assert!(short["structLogs"][1].get("stack").is_none());
}

#[test]
fn the_call_tracer_gives_the_tree() {
    let (node, hash, counter, outer) = traced();
    let top = node.ask(
        "debug_traceTransaction",
        json!([hash, { "tracer": "callTracer", "tracerConfig": { "withLog": true } }]),
    );
    let outline =
        |frame: &Value| json!([frame["type"], frame["from"], frame["to"], frame["value"]]);
    assert_eq!(outline(&top), json!(["CALL", ALICE, outer, "0x5"]));
    assert_eq!(outline(&top["calls"][0]), json!(["CALL", outer, counter, "0x0"]));
    assert_eq!(outline(&top["calls"][1]), json!(["SELFDESTRUCT", outer, ALICE, "0x5"]));
    assert_eq!(
        (&top["calls"][0]["output"], &top["calls"][0]["logs"][0]["data"]),
        (&word(2), &word(2))
    );
}

#[test]
fn the_deepest_calls_are_traced() {
    let node = TestNode::new();
    node.ask("evm_setBlockGasLimit", json!([10_000_000_000_u64]));
    node.tick();
    let endless = node.place(1, "PUSH0 PUSH0 PUSH0 PUSH0 ADDRESS GAS DELEGATECALL");
    // Reading the reply as a value fails on its depth, after the node has made all of it.
    let error = node.refusal(
        "debug_traceCall",
        json!([{ "to": endless }, "latest", { "tracer": "callTracer" }]),
    );
    assert!(error.message.contains("recursion limit"), "{error}");
}

#[test]
fn the_prestate_tracer_gives_what_was_read_or_what_changed() {
    let (node, hash, counter, _) = traced();
    let trace = |config| {
        node.ask(
            "debug_traceTransaction",
            json!([hash, { "tracer": "prestateTracer", "tracerConfig": config }]),
        )
    };
    let (address, slot) = (format!("{counter:#x}"), word(0).as_str().unwrap().to_owned());
    let (read, changed) = (trace(json!({})), trace(json!({ "diffMode": true })));
    assert_eq!(
        (&read[&address]["code"], &read[&address]["storage"][&slot]),
        (&json!(code(COUNTER)), &word(1))
    );
    assert_eq!(changed["post"][&address], json!({ "storage": { slot: word(2) } }));
    assert_eq!(
        (&changed["pre"][ALICE]["nonce"], &changed["post"][ALICE]["nonce"]),
        (&json!(1), &json!(2))
    );
}
