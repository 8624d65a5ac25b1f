//! Parity's `trace_` methods, Otterscan's `ots_` methods, and geth's smaller tracers.

use super::*;

/// In block 1 the counter is called. In block 2 `outer` calls it with 1 wei, and then makes a contract.
/// Block 3 has a revert, sent by Bob.
struct Chain {
    node: TestNode,
    counter: Address,
    outer: Address,
    hashes: [Value; 3],
}

fn chain() -> Chain {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    let call = format!("PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 1 PUSH20 {counter:#x} GAS CALL");
    let create = "PUSH4 0x60015ff3 PUSH0 MSTORE PUSH1 4 PUSH1 28 PUSH0 CREATE";
    let outer = node.place(2, &format!("PUSH0 PUSH0 LOG0 {call} {create}"));
    let failing = node.place(3, "PUSH1 0xff PUSH0 MSTORE8 PUSH1 1 PUSH0 REVERT");
    let hashes = [
        json!({ "to": counter }),
        json!({ "to": outer, "value": "0x5", "input": "0x1234567800", "gas": 500_000 }),
        json!({ "from": BOB, "to": failing }),
    ]
    .map(|tx| node.send(tx)["transactionHash"].clone());
    Chain { node, counter, outer, hashes }
}

/// The value at a JSON pointer in each item of a list.
fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned()).collect()
}

#[test]
fn a_transactions_calls_are_listed_in_the_order_in_which_they_started() {
    let Chain { node, counter, outer, hashes } = chain();
    let traces = node.ask("trace_transaction", json!([hashes[1]]));
    assert_eq!(each(&traces, "/type"), json!(["call", "call", "create"]));
    assert_eq!(each(&traces, "/traceAddress"), json!([[], [0], [1]]));
    assert_eq!(each(&traces, "/action/to"), json!([outer, counter, null]));
    assert_eq!(traces[1]["result"]["output"], word(2));
    assert_eq!(traces[2]["result"]["address"], json!(outer.create(0)));
    assert_eq!(node.ask("trace_block", json!([2])), traces);
    assert_eq!(node.ask("trace_get", json!([hashes[1], ["0x1"]])), traces[2]);
    assert_eq!(node.ask("trace_transaction", json!([hashes[2]]))[0]["error"], "Reverted");
    assert_eq!(node.ask("trace_transaction", json!([word(1)])), json!([]));
}

#[test]
fn traces_are_those_of_the_block_that_replaced_a_reverted_one() {
    let Chain { node, .. } = chain();
    node.ask("trace_block", json!(["0x3"]));
    node.ask("anvil_rollback", json!([1]));
    node.send(json!({ "to": STRANGER }));
    assert_eq!(each(&node.ask("trace_block", json!(["0x3"])), "/action/to"), json!([STRANGER]));
}

#[test]
fn a_filter_selects_by_address_and_pages() {
    let Chain { node, counter, outer, .. } = chain();
    let blocks = |filter: Value| each(&node.ask("trace_filter", json!([filter])), "/blockNumber");
    assert_eq!(blocks(json!({})), json!([1, 2, 2, 2, 3]));
    assert_eq!(blocks(json!({ "toAddress": [counter] })), json!([1, 2]));
    assert_eq!(
        blocks(json!({ "fromAddress": [outer], "toAddress": [counter], "mode": "intersection" })),
        json!([2])
    );
    assert_eq!(blocks(json!({ "fromBlock": "0x2", "after": 2, "count": 5 })), json!([2, 3]));
    assert_eq!(
        node.refusal("trace_filter", json!([{ "fromBlock": "0x2", "toBlock": "0x1" }])).code,
        -32602
    );
}

#[test]
fn a_replay_has_the_traces_that_were_asked_for() {
    let Chain { node, counter, hashes, .. } = chain();
    let replay = node.ask("trace_replayTransaction", json!([hashes[0], ["stateDiff", "vmTrace"]]));
    let storage = &replay["stateDiff"][format!("{counter:#x}")]["storage"];
    assert_eq!(
        storage[word(0).as_str().unwrap()],
        json!({ "*": { "from": word(0), "to": word(1) } })
    );
    assert_eq!((&replay["output"], &replay["trace"]), (&word(1), &json!([])));
    assert_eq!(replay["vmTrace"]["code"], json!(code(COUNTER)));
    let block = node.ask("trace_replayBlockTransactions", json!(["0x1", ["stateDiff"]]));
    assert_eq!(
        (&block[0]["stateDiff"], &block[0]["transactionHash"]),
        (&replay["stateDiff"], &hashes[0])
    );

    let call = json!([{ "to": counter }, ["trace"]]);
    assert_eq!(node.ask("trace_call", call.clone())["output"], word(3));
    assert_eq!(
        each(&node.ask("trace_callMany", json!([[call, call]])), "/output"),
        json!([word(3), word(4)])
    );
    let raw = node.ask("eth_getRawTransactionByBlockNumberAndIndex", json!(["0x1", "0x0"]));
    assert_eq!(node.ask("trace_rawTransaction", json!([raw, ["trace"]]))["output"], word(3));
}

#[test]
fn geths_smaller_tracers_answer_alone_or_together() {
    let Chain { node, hashes, .. } = chain();
    let trace = |name: &str, config: Value| {
        node.ask(
            "debug_traceTransaction",
            json!([hashes[1], { "tracer": name, "tracerConfig": config }]),
        )
    };
    assert_eq!(trace("4byteTracer", json!({})), json!({ "0x12345678-1": 1 }));
    assert_eq!(each(&trace("flatCallTracer", json!({})), "/blockNumber"), json!([2, 2, 2]));
    assert_eq!(
        trace("muxTracer", json!({ "4byteTracer": null, "noopTracer": {} })),
        json!({ "4byteTracer": { "0x12345678-1": 1 }, "noopTracer": {} })
    );
    let calls = trace("callTracer", json!({ "withLog": true }));
    assert_eq!(
        (&calls["logs"][0]["index"], &calls["calls"][0]["logs"][0]["index"]),
        (&json!("0x0"), &json!("0x1"))
    );

    let counted = &trace("erc7562Tracer", json!({}))["calls"][0];
    let slot = word(0).as_str().unwrap().to_owned();
    assert_eq!(counted["accessedSlots"]["reads"], json!({ &slot: [word(1)] }));
    assert_eq!(counted["accessedSlots"]["writes"], json!({ &slot: 1 }));
    assert_eq!(counted["usedOpcodes"]["0x55"], 1);

    let nested = json!([hashes[1], { "tracer": "muxTracer", "tracerConfig": { "muxTracer": {} } }]);
    assert_eq!(node.refusal("debug_traceTransaction", nested).code, -32602);
}

#[test]
fn otterscan_is_shown_a_transactions_calls_transfers_and_error() {
    let Chain { node, counter, outer, hashes } = chain();
    let calls = node.ask("ots_traceTransaction", json!([hashes[1]]));
    assert_eq!(
        (each(&calls, "/type"), each(&calls, "/depth")),
        (json!(["CALL", "CALL", "CREATE"]), json!([0, 1, 1]))
    );
    let operations = node.ask("ots_getInternalOperations", json!([hashes[1]]));
    assert_eq!(operations[1], json!({ "type": 0, "from": outer, "to": counter, "value": "0x1" }));
    assert_eq!(operations[2]["type"], 2);
    let errors = hashes.map(|hash| node.ask("ots_getTransactionError", json!([hash])));
    assert_eq!(errors, ["0x", "0x", "0xff"]);
}

#[test]
fn otterscan_is_shown_a_block_with_its_fees() {
    let Chain { node, hashes, .. } = chain();
    let receipt = node.ask("eth_getTransactionReceipt", json!([hashes[1]]));
    let details = node.ask("ots_getBlockDetails", json!([2]));
    assert_eq!(details["block"]["transactionCount"], 1);
    assert_eq!(
        number(&details["totalFees"]),
        number(&receipt["gasUsed"]) * number(&receipt["effectiveGasPrice"])
    );
    assert_eq!(node.ask("ots_getBlockDetailsByHash", json!([receipt["blockHash"]])), details);
    assert_eq!(node.ask("erigon_getHeaderByNumber", json!([2]))["hash"], receipt["blockHash"]);
    let page = |index| {
        each(
            &node.ask("ots_getBlockTransactions", json!([2, index, 1]))["receipts"],
            "/transactionHash",
        )
    };
    assert_eq!((page(0), page(u64::MAX)), (json!([hashes[1]]), json!([])));
}

#[test]
fn an_address_is_searched_for_in_pages_newest_first() {
    let Chain { node, counter, hashes, .. } = chain();
    let search = |way: &str, start: u64, length: u64| {
        let page =
            node.ask(&format!("ots_searchTransactions{way}"), json!([counter, start, length]));
        json!([each(&page["txs"], "/hash"), page["firstPage"], page["lastPage"]])
    };
    assert_eq!(search("Before", 0, 9), json!([[hashes[1], hashes[0]], true, true]));
    assert_eq!(search("Before", 0, 1), json!([[hashes[1]], true, false]));
    assert_eq!(search("Before", 2, 1), json!([[hashes[0]], false, true]));
    assert_eq!(search("After", 0, 1), json!([[hashes[0]], false, true]));
    assert_eq!(search("After", 1, 9), json!([[hashes[1]], true, false]));
}

#[test]
fn a_creator_and_a_senders_transaction_are_found() {
    let Chain { node, counter, outer, hashes } = chain();
    let made = outer.create(0);
    assert_eq!(
        node.ask("ots_getContractCreator", json!([made])),
        json!({ "hash": hashes[1], "creator": outer })
    );
    assert_eq!(node.ask("ots_getContractCreator", json!([counter])), Value::Null);
    assert_eq!([1, 2].map(|block| node.ask("ots_hasCode", json!([made, block]))), [false, true]);
    let by_nonce = |nonce| node.ask("ots_getTransactionBySenderAndNonce", json!([ALICE, nonce]));
    assert_eq!([1, 2].map(by_nonce), [hashes[1].clone(), Value::Null]);
    let waiting = node.ask("eth_sendTransaction", json!([{ "to": BOB, "nonce": "0x7" }]));
    assert_eq!(
        node.ask("eth_getTransactionBySenderAndNonce", json!([ALICE, "0x7"]))["hash"],
        waiting
    );
}
