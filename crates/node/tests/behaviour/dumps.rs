//! Dumping and loading state.

use super::*;

#[test]
fn a_fresh_chain_takes_a_dumps_accounts_and_blocks() {
    let source = TestNode::new();
    let counter = source.place(1, COUNTER);
    source.ask("anvil_setBalance", json!([STRANGER, "0xde0b6b3a7640000"]));
    let hash =
        source.ask("eth_sendUnsignedTransaction", json!([{ "from": STRANGER, "to": counter }]));
    source.send(json!({ "to": counter }));

    let node = TestNode::new();
    assert_eq!(
        node.ask("anvil_loadState", json!([source.ask("anvil_dumpState", json!([]))])),
        true
    );
    let node = node.restart(Mining::Auto);
    assert_eq!(node.head(), source.head());
    assert_eq!(
        node.ask("eth_getTransactionReceipt", json!([hash])),
        source.ask("eth_getTransactionReceipt", json!([hash]))
    );
    assert_eq!(node.send(json!({ "to": counter }))["logs"][0]["data"], word(3));
    assert!(node.refusal("eth_getBalance", json!([ALICE, "0x1"])).message.contains("not known"));
}

#[test]
fn a_chain_with_blocks_keeps_them() {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    let dump = node.ask("anvil_dumpState", json!([]));
    node.send(json!({ "to": counter }));
    node.ask("anvil_loadState", json!([dump]));
    assert_eq!((node.height(), node.slot_0(counter, "latest")), (1, 0));
    assert_eq!(node.ask("eth_getTransactionCount", json!([ALICE])), "0x1");
}

#[test]
fn a_damaged_dump_changes_nothing() {
    let node = TestNode::new();
    node.tick();
    let dump = node.ask("anvil_dumpState", json!([]));
    let (text, fresh) = (dump.as_str().unwrap(), TestNode::new());
    for damaged in ["0x", "0x7b7d", &text[..text.len() / 4 * 2]] {
        assert_eq!(fresh.refusal("anvil_loadState", json!([damaged])).code, -32602);
    }
    assert_eq!(fresh.height(), 0);
}

#[test]
fn a_revert_brings_back_the_genesis_that_a_dump_replaced() {
    let (source, node) = (TestNode::new(), TestNode::new());
    source.ask("anvil_setBalance", json!([STRANGER, "0x1"]));
    source.tick();
    let mut dump = unpacked(&source.ask("anvil_dumpState", json!([])));
    dump["blocks"][0]["header"]["extraData"] = json!("0x01");
    let (genesis, snapshot) = (node.head(), node.ask("evm_snapshot", json!([])));
    node.ask("anvil_loadState", json!([Bytes::from(dump.to_string().into_bytes())]));
    assert_ne!(node.ask("eth_getBlockByNumber", json!(["0x0", false])), genesis);
    node.ask("evm_revert", json!([snapshot]));
    assert_eq!(node.head(), genesis);
}

#[test]
fn a_dump_names_its_transactions_and_a_changed_chain_is_not_started_from_one() {
    let (source, node) = (TestNode::new(), TestNode::new());
    source.send(json!({ "to": BOB }));
    let mut dump = unpacked(&source.ask("anvil_dumpState", json!([])));
    dump["transactions"][0]["info"]["transaction_hash"] = word(7);
    assert!(node.node.start_from_dump(dump.to_string().as_bytes()).unwrap());
    assert_eq!(node.head()["transactions"], json!([word(7)]));
    assert_eq!(node.ask("eth_getTransactionReceipt", json!([word(7)]))["to"], BOB);
    assert!(!node.node.start_from_dump(dump.to_string().as_bytes()).unwrap());
}

fn unpacked(dump: &Value) -> Value {
    let bytes: Bytes = dump.as_str().unwrap().parse().unwrap();
    serde_json::from_reader(flate2::read::GzDecoder::new(&bytes[..])).unwrap()
}

#[test]
fn a_changed_chain_starts_only_from_the_dump_that_it_has_loaded() {
    let dump = |balance: &str| json!({ "accounts": { STRANGER: { "nonce": 0, "balance": balance, "code": "0x", "storage": {} } } });
    let (own, other) = (dump("0x1"), dump("0x2").to_string());
    let node = TestNode::new();
    assert!(node.node.start_from_dump(own.to_string().as_bytes()).unwrap());
    node.send(json!({ "to": STRANGER, "value": "0x5" }));

    let node = node.restart(Mining::Auto);
    for saved in [own.to_string(), format!("{own:#}")] {
        assert!(!node.node.start_from_dump(saved.as_bytes()).unwrap());
    }
    let error = node.node.start_from_dump(other.as_bytes()).unwrap_err();
    assert!(error.message.contains("did not start from this dump"), "{error}");
    assert_eq!(node.ask("eth_getBalance", json!([STRANGER])), "0x6");
}

fn dump_of(node: &TestNode, with_history: bool) -> Value {
    serde_json::from_slice(&node.node.dump_state(with_history).unwrap()).unwrap()
}

/// A node that started from the dump, and its warnings.
fn started_from(dump: &Value) -> (TestNode, Vec<String>) {
    let (sender, events) = std::sync::mpsc::channel();
    let observer = Box::new(move |event| _ = sender.send(event));
    let node = TestNode::with(Options { observer: Some(observer), ..Options::default() });
    assert!(node.node.start_from_dump(dump.to_string().as_bytes()).unwrap());
    let warning =
        |event| if let pila_node::Event::Warning(text) = event { Some(text) } else { None };
    (node, events.try_iter().filter_map(warning).collect())
}

#[test]
fn a_dump_with_history_has_the_state_at_each_block() {
    let source = TestNode::new();
    let counter = source.place(1, COUNTER);
    source.send(json!({ "to": counter }));
    source.ask("anvil_setBalance", json!([STRANGER, "0x7"]));
    let hash = source.send(json!({ "to": counter }))["transactionHash"].clone();
    source.ask("anvil_setStorageAt", json!([counter, "0x0", word(0)]));
    source.tick();

    let (node, warnings) = started_from(&dump_of(&source, true));
    assert_eq!((node.head(), warnings), (source.head(), Vec::new()));
    assert_eq!(["0x0", "0x1", "0x2", "0x3"].map(|at| node.slot_0(counter, at)), [0, 1, 0, 0]);
    let balance = |at| node.ask("eth_getBalance", json!([STRANGER, at]));
    assert_eq!(["0x0", "0x1"].map(balance), ["0x0", "0x7"]);
    let trace = |node: &TestNode| node.ask("debug_traceTransaction", json!([hash]));
    assert_eq!(trace(&node), trace(&source));
    node.ask("anvil_rollback", json!([2]));
    assert_eq!((node.height(), node.slot_0(counter, "latest")), (1, 1));
}

#[test]
fn the_forms_of_early_anvils_load() {
    let source = TestNode::new();
    let receipts = [json!({ "to": BOB }), json!({ "to": BOB, "gasPrice": "0xffffffff" })]
        .map(|tx| source.send(tx));
    let mut dump = dump_of(&source, false);
    for (number, name) in [(1, "EIP1559"), (2, "Legacy")] {
        let tx = &mut dump["blocks"][number]["transactions"][0]["transaction"];
        tx.as_object_mut().unwrap().remove("type");
        *tx = json!({ name: tx });
    }
    dump["best_block_number"] = json!("0x2");
    let (node, warnings) = started_from(&dump);
    assert_eq!(warnings, [""; 0]);
    for receipt in receipts {
        let hash = &receipt["transactionHash"];
        assert_eq!(node.ask("eth_getTransactionReceipt", json!([hash])), receipt);
    }

    dump["blocks"][2]["header"].as_object_mut().unwrap().remove("withdrawalsRoot");
    let (node, _) = started_from(&dump);
    assert_eq!(node.restart(Mining::Auto).send(json!({ "to": BOB }))["blockNumber"], "0x3");
}

#[test]
fn history_that_cannot_be_read_is_named_and_the_accounts_load() {
    let source = TestNode::new();
    let counter = source.place(1, COUNTER);
    (0..2).for_each(|_| _ = source.send(json!({ "to": counter })));
    let mut dump = dump_of(&source, false);
    dump["blocks"][1]["transactions"][0]["transaction"]["type"] = json!("0x7e");
    dump["blocks"][2]["header"] = json!({});
    let (node, warnings) = started_from(&dump);
    assert_eq!((node.height(), node.slot_0(counter, "latest")), (2, 2));
    assert!(warnings[0].contains("some of its blocks (1 in all)"), "{warnings:?}");
    assert!(warnings[1].contains("transaction 0 of block 1"), "{warnings:?}");
}
