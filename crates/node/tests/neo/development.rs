//! Edits, impersonation, the mempool, and earlier states.

use pila_neo::Witness;
use pila_node::Mining;

use super::*;

fn total(node: &TestNode, method: &str, params: Value) -> Value {
    node.ask(method, params)["stack"][0]["value"].take()
}

/// Adds to the counter in the stranger's name, with no signature.
fn unsigned_add(node: &TestNode, counter: Hash160, amount: i64) -> Transaction {
    let script = call_script(counter, "add", &[stranger().into(), amount.into()]);
    let tx = node.ledger().prepare_unsigned(&[stranger()], script).unwrap();
    Transaction { valid_until_block: tx.valid_until_block + 9, system_fee: 2 * tx.system_fee, ..tx }
}

fn raw(tx: &Transaction) -> Value {
    json!([base64(tx.to_bytes())])
}

#[test]
fn an_account_sends_without_a_signature_only_while_it_is_impersonated() {
    let node = TestNode::new();
    let counter = node.deploy_example("counter");
    node.ask("pila_setBalance", json!([stranger(), "1000000000"]));
    assert_eq!(
        node.ask("getnep17balances", json!([stranger()]))["balance"][0]["amount"],
        "1000000000"
    );
    assert_eq!(node.error_code("sendrawtransaction", raw(&unsigned_add(&node, counter, 1))), -500);

    node.ask("pila_impersonateAccount", json!([stranger()]));
    let signed = unsigned_add(&node, counter, 1);
    let bare = Transaction { witnesses: vec![Witness::default()], ..signed.clone() };
    assert_eq!(
        node.ask("calculatenetworkfee", raw(&bare))["networkfee"],
        signed.network_fee.to_string()
    );
    node.ask("sendrawtransaction", raw(&bare));
    node.ask("pila_stopImpersonatingAccount", json!([stranger()]));
    assert_eq!(node.error_code("sendrawtransaction", raw(&unsigned_add(&node, counter, 2))), -500);
    node.ask("pila_sendUnsignedTransaction", raw(&unsigned_add(&node, counter, 2)));
    assert_eq!(total(&node, "invokefunction", json!([counter, "total"])), "3");
}

#[test]
fn an_edit_belongs_to_the_last_block_and_a_revert_undoes_it() {
    let node = TestNode::new();
    let counter = node.deploy_example("counter");
    let set =
        |value: Value| node.ask("pila_setStorage", json!(["Counter", base64("total"), value]));
    set(base64([5]).into());
    node.ask("pila_mine", json!([]));
    let snapshot = node.ask("pila_snapshot", json!([]));
    set(Value::Null);
    let at =
        |block: Value| total(&node, "invokefunctionhistoric", json!([block, counter, "total"]));
    assert_eq!(
        [at(1.into()), at(node.ask("getblockhash", json!([1]))), at(2.into())],
        ["5", "5", "0"]
    );
    let script = base64(call_script(counter, "total", &[]));
    assert_eq!(node.ask("invokescripthistoric", json!([0, script]))["state"], "FAULT");
    assert_eq!(node.error_code("invokescripthistoric", json!([3, script])), -109);
    node.ask("pila_revert", json!([snapshot]));
    assert_eq!(at(2.into()), "5");
    assert_eq!(node.error_code("pila_setStorage", json!(["GasToken", "", ""])), -32602);
}

#[test]
fn a_public_node_allows_no_edits() {
    let node =
        Node::open(Store::temporary(), Options { is_public: true, ..Options::default() }).unwrap();
    for name in
        ["setStorage", "setBalance", "setCode", "impersonateAccount", "sendUnsignedTransaction"]
    {
        assert_eq!(node.neo_request(&format!("pila_{name}"), json!([])).unwrap_err().code, -32601);
    }
}

#[test]
fn pooled_transactions_share_a_block_and_survive_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let open = |mining| {
        let neo = NeoOptions { mining, fund: vec![stranger()], ..NeoOptions::default() };
        TestNode(
            Node::open(Store::open(folder.path()).unwrap(), Options { neo, ..Options::default() })
                .unwrap(),
        )
    };
    let counter = open(Mining::Auto).deploy_example("counter");
    let node = open(Mining::Manual);
    let [first, second, third] = [1, 2, 4].map(|amount| unsigned_add(&node, counter, amount));
    for tx in [&first, &second] {
        node.ask("pila_sendUnsignedTransaction", raw(tx));
    }
    assert_eq!(node.error_code("pila_sendUnsignedTransaction", raw(&first)), -503);
    assert_eq!(node.ask("getrawmempool", json!([])), json!([first.hash(), second.hash()]));
    assert_eq!(node.ask("getrawtransaction", json!([first.hash()])), raw(&first)[0]);
    assert_eq!(node.error_code("gettransactionheight", json!([first.hash()])), -103);
    node.ask("pila_mine", json!([2]));
    assert_eq!(node.ask("getblock", json!([2, true]))["tx"].as_array().unwrap().len(), 2);
    assert_eq!(node.ask("getrawmempool", json!([])), json!([]));

    node.ask("pila_sendUnsignedTransaction", raw(&third));
    drop(node);
    assert_eq!(total(&open(Mining::Auto), "invokefunction", json!([counter, "total"])), "7");
}

#[test]
fn a_pooled_transaction_that_has_become_invalid_is_dropped() {
    let node = TestNode::with(NeoOptions {
        mining: Mining::Manual,
        fund: vec![stranger()],
        ..NeoOptions::default()
    });
    let tx = node.ledger().prepare_unsigned(&[stranger()], vec![0x11]).unwrap();
    node.ask("pila_sendUnsignedTransaction", raw(&tx));
    node.ask("pila_setBalance", json!([stranger(), 0]));
    node.ask("pila_mine", json!([]));
    assert_eq!(node.error_code("getrawtransaction", json!([tx.hash()])), -103);
}

#[test]
fn paging_through_storage_sees_changes_between_pages() {
    let node = TestNode::new();
    let counter = node.deploy_example("counter");
    let set =
        |key: u8, value: Value| node.ask("pila_setStorage", json!([counter, base64([key]), value]));
    (0..120).for_each(|key| drop(set(key, "".into())));
    let first_key = |start: u8| {
        node.ask("findstorage", json!([counter, "", start]))["results"][0]["key"].clone()
    };
    let starts = [70, 70, 0, 50, 100, 50, 119, 1, 71];
    assert_eq!(starts.map(first_key), starts.map(|key| base64([key])));
    assert_eq!([120, 121, 120].map(first_key), [const { Value::Null }; 3]);
    first_key(0);
    set(0, Value::Null);
    assert_eq!(first_key(50), base64([51]));
}
