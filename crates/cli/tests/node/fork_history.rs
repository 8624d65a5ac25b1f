//! About blocks from before the fork, a fork answers as the forked chain does.

use super::{
    fork_providers::{Hosted, error},
    *,
};

#[test]
fn every_method_about_an_old_block_gives_the_forked_chains_answer() {
    let chain = Running::start(Path::new("."), &["--temp", "--hardfork", "amsterdam"]);
    chain.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    assert_eq!([chain.count(), chain.count()], [1, 2]);
    let fork = Running::start(Path::new("."), &["--temp", "--fork-url", &chain.url()]);
    assert_eq!(fork.count(), 3);

    let call = json!({ "from": ALICE, "to": COUNTER });
    for number in ["0x1", "0x2"] {
        let block = chain.ask("eth_getBlockByNumber", json!([number, false]));
        let (hash, tx) = (&block["hash"], &block["transactions"][0]);
        for (method, params) in [
            ("eth_getBlockByNumber", json!([number, true])),
            ("eth_getBlockByHash", json!([hash, true])),
            ("eth_getBlockReceipts", json!([hash])),
            ("eth_getBlockTransactionCountByHash", json!([hash])),
            ("eth_getTransactionByBlockNumberAndIndex", json!([number, "0x0"])),
            ("eth_getBlockAccessList", json!([number])),
            ("debug_getRawBlockAccessList", json!([hash])),
            ("debug_getRawBlock", json!([number])),
            ("debug_traceBlockByNumber", json!([number, { "tracer": "callTracer" }])),
            ("eth_getTransactionByHash", json!([tx])),
            ("eth_getTransactionReceipt", json!([tx])),
            ("eth_getRawTransactionByHash", json!([tx])),
            ("eth_getLogs", json!([{ "blockHash": hash }])),
            ("eth_getProof", json!([COUNTER, ["0x0"], number])),
            ("eth_getTransactionCount", json!([ALICE, number])),
            ("eth_getCode", json!([COUNTER, { "blockHash": hash }])),
            ("eth_getStorageAt", json!([COUNTER, "0x0", number])),
            ("eth_call", json!([call, number])),
            ("eth_estimateGas", json!([call, number])),
            ("eth_createAccessList", json!([call, number])),
            ("debug_traceCall", json!([call, number, { "tracer": "callTracer" }])),
            ("trace_block", json!([number])),
            ("trace_filter", json!([{ "fromBlock": "0x1", "toBlock": number }])),
            ("ots_getBlockDetails", json!([1])),
            ("trace_transaction", json!([tx])),
            ("trace_replayTransaction", json!([tx, ["trace", "stateDiff"]])),
            ("erigon_getHeaderByNumber", json!([number])),
            ("ots_getBlockDetails", json!([number])),
            ("ots_getBlockDetailsByHash", json!([hash])),
            ("ots_getBlockTransactions", json!([number, 0, 5])),
            ("eth_getAccount", json!([COUNTER, "0x1"])),
            ("eth_feeHistory", json!(["0x2", number, [50]])),
        ] {
            let [own, theirs] = [&fork, &chain].map(|node| node.ask(method, params.clone()));
            assert_eq!(own, theirs, "{method} at {number}");
        }
    }
}

#[test]
fn otterscan_shows_an_old_transaction_through_a_provider_without_its_methods() {
    let hosted = Hosted::start();
    hosted
        .set_fault(|call| call.method.starts_with("ots_").then(|| error(-32601, "no such method")));
    // As init code, this creates a contract that self-destructs, sends one wei to the counter, and reverts with 0x2a.
    let code = "0x6133ff5f526002601e5ff0505f5f5f5f600160c05af150602a5f5360015ffd";
    let tx = json!({ "data": code, "value": "0x1", "gas": 500_000 });
    let tx = hosted.chain.ask("eth_sendTransaction", json!([tx]));
    let fork = hosted.fork(&[]);
    assert_eq!(fork.ask("ots_getTransactionError", json!([tx])), "0x2a");
    for method in ["ots_traceTransaction", "ots_getInternalOperations"] {
        let [own, theirs] = [&fork, &hosted.chain].map(|node| node.ask(method, json!([tx])));
        assert_eq!((own.as_array().unwrap().len(), &own), (4, &theirs), "{method}");
    }
}

#[test]
fn the_forked_chains_code_is_found_by_its_hash() {
    let hosted = Hosted::start();
    let hash = hosted.chain.ask("web3_sha3", json!([COUNTER_CODE]));
    let fork = hosted.fork(&[]);
    hosted.set_fault(|_| Some(provider::Answer::Result(json!("0x00"))));
    assert!(fork.reply("debug_codeByHash", json!([hash])).to_string().contains("malformed"));
    hosted.set_fault(|_| None);
    assert_eq!(fork.ask("debug_codeByHash", json!([hash])), COUNTER_CODE);
}

#[test]
fn a_question_about_an_old_block_takes_one_request() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&[]);
    let tx =
        hosted.chain.ask("eth_getBlockByNumber", json!(["0x1", false]))["transactions"][0].take();
    for (method, params) in [
        ("eth_getBalance", json!([ALICE, "0x1"])),
        ("eth_getStorageAt", json!([COUNTER, "0x0", "0x1"])),
        ("eth_call", json!([{ "to": COUNTER }, "0x1"])),
        ("eth_getBlockByNumber", json!(["0x1", true])),
        ("eth_getBlockReceipts", json!(["0x1"])),
        ("eth_getTransactionReceipt", json!([tx])),
    ] {
        for _ in 0..2 {
            assert_eq!(fork.ask(method, params.clone()), hosted.chain.ask(method, params.clone()));
        }
        assert_eq!(hosted.provider.take_methods(), [method]);
    }
}

#[test]
fn an_old_blocks_revert_is_passed_on_unchanged() {
    let hosted = Hosted::start();
    // As init code, this reverts with the byte 0x2a.
    let params = json!([{ "data": "0x602a5f5360015ffd" }, "0x1"]);
    let reply = hosted.fork(&[]).reply("eth_call", params.clone());
    assert_eq!(reply["error"]["data"], "0x2a");
    assert_eq!(reply, hosted.chain.reply("eth_call", params));
}

#[test]
fn a_fee_history_reaches_back_across_the_fork() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&[]);
    assert_eq!([fork.count(), hosted.chain.count()], [3, 3]);
    let history =
        |node: &Running, count: u64| node.ask("eth_feeHistory", json!([count, "latest", [50]]));
    assert_eq!(history(&fork, 10), history(&hosted.chain, 10));
    hosted.set_fault(|_| Some(error(-32601, "the method does not exist")));
    assert_eq!(history(&fork, 3)["oldestBlock"], "0x2");
}

#[test]
fn a_transaction_from_before_the_fork_opens_in_the_debugger() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&[]);
    let tx =
        hosted.chain.ask("eth_getBlockByNumber", json!(["0x2", false]))["transactions"][0].take();
    let [own, theirs] = [&fork, &hosted.chain].map(|node| node.ask("pila_getReplay", json!([tx])));
    assert_eq!(own["reads"], theirs["reads"]);
    let (status, text) =
        pila(folder().path(), &["debug", "--tx", tx.as_str().unwrap(), "--rpc", &fork.url()]);
    assert_eq!(status, 0, "{text}");
}
