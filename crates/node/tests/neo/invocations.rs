//! Test invocations, their diagnostics and their iterators.

use super::*;

#[test]
fn diagnostics_tell_the_calls_the_changes_and_the_missing_witnesses() {
    let node = TestNode::new();
    let counter = node.deploy_example("counter");
    let arguments =
        json!([{ "type": "Hash160", "value": stranger() }, { "type": "Integer", "value": "5" }]);
    let add = |scopes: &str| {
        node.ask(
            "invokefunction",
            json!([counter, "add", arguments, [{ "account": stranger(), "scopes": scopes }], true]),
        )
    };
    let (allowed, refused) = (add("CalledByEntry"), add("None"));
    assert_eq!(
        (&allowed["stack"], &refused["state"]),
        (&json!([{ "type": "Integer", "value": "5" }]), &json!("FAULT"))
    );
    assert_eq!(allowed["diagnostics"]["invokedcontracts"]["call"], json!([{ "hash": counter }]));
    assert_eq!(
        allowed["diagnostics"]["storagechanges"],
        json!([{ "state": "Added", "key": base64("\x01\0\0\0total"), "value": "BQ==", "before": null }])
    );
    assert_eq!(
        refused["diagnostics"]["missingwitnesses"],
        json!([{ "account": stranger(), "contract": counter, "scopes": "None" }])
    );
    assert_eq!(node.error_code("getstorage", json!([counter, base64("total")])), -104);
}

#[test]
fn a_test_invocation_has_100_gas_unless_the_node_allows_more() {
    let burn = json!([base64(
        assemble(Dialect::N3, "PUSH 10000000000 SYSCALL System.Runtime.BurnGas").unwrap()
    )]);
    let generous =
        TestNode::with(NeoOptions { max_gas: Some(10_100_000_000), ..NeoOptions::default() });
    assert_eq!(
        [TestNode::new(), generous]
            .map(|node| node.ask("invokescript", burn.clone())["state"].take()),
        ["FAULT", "HALT"]
    );
}

#[test]
fn a_session_walks_an_iterator_as_it_was() {
    let node = TestNode::new();
    let block =
        |byte| node.send(*n3::POLICY, "blockAccount", &[pila_neo_format::Hash([byte; 20]).into()]);
    (1..=3).for_each(|byte| drop(block(byte)));
    let opened = node.ask("invokefunction", json!([*n3::POLICY, "getBlockedAccounts"]));
    block(4);
    let take = |count| json!([opened["session"], opened["stack"][0]["id"], count]);
    assert_eq!(
        [2, 2, 2].map(|count| node.ask("traverseiterator", take(count)).as_array().unwrap().len()),
        [2, 1, 0]
    );
    assert_eq!(node.error_code("traverseiterator", take(101)), -32602);
    assert_eq!(node.error_code("traverseiterator", json!([opened["session"], "other", 1])), -108);
    assert_eq!(node.ask("terminatesession", json!([opened["session"]])), true);
    assert_eq!(node.ask("terminatesession", json!([opened["session"]])), false);
    assert_eq!(node.error_code("traverseiterator", take(1)), -107);

    let page = node.ask("findstorage", json!([-7, "Dw==", 3]));
    assert_eq!(
        (&page["next"], &page["truncated"], page["results"].as_array().unwrap().len()),
        (&json!(4), &json!(false), 1)
    );
}

#[test]
fn a_contracts_verify_method_can_be_tried() {
    let node = TestNode::new();
    let verify = |account: Hash160| {
        node.ask(
            "invokecontractverify",
            json!(["Treasury", [], [{ "account": account, "scopes": "Global" }]]),
        )["stack"][0]["value"]
            .take()
    };
    assert_eq!([verify(committee()), verify(stranger())], [true, false]);
    assert_eq!(node.error_code("invokecontractverify", json!(["GasToken"])), -512);
}

#[test]
fn parameters_of_every_type_reach_the_contract_and_malformed_ones_are_refused() {
    let node = TestNode::new();
    let library = node.ask("getcontractstate", json!(["stdlib"]))["hash"].take();
    let to_json = |parameter: Value| {
        node.0.neo_request("invokefunction", json!([library, "jsonSerialize", [parameter]]))
    };
    let typed = |kind: &str, value: Value| json!({ "type": kind, "value": value });
    let map = typed(
        "Map",
        json!([{ "key": typed("String", json!("k")), "value": typed("ByteArray", json!("dg==")) }]),
    );
    let all = typed(
        "Array",
        json!([typed("Boolean", json!(true)), typed("Integer", json!(-5)), { "type": "Any" }, map]),
    );
    assert_eq!(to_json(all).unwrap()["stack"][0]["value"], base64(r#"[true,-5,null,{"k":"v"}]"#));
    for malformed in [
        typed("Integer", json!("9".repeat(99))),
        typed("Hash160", json!("0x12")),
        typed("ByteArray", json!("!")),
        typed("Float", json!(1)),
        json!(5),
    ] {
        assert_eq!(to_json(malformed).unwrap_err().code, -32602);
    }
}

#[test]
fn sessions_make_room_when_their_iterators_are_large() {
    let node = TestNode::new();
    let method = json!({ "name": "find", "parameters": [], "returntype": "Any", "offset": 0, "safe": false });
    let finder = node.deploy(
        "PUSH 60000 NEWBUFFER PUSH1 SYSCALL System.Storage.Local.Put PUSH 1800
         again: PUSH0 PUSH0 SYSCALL System.Storage.Local.Find SWAP DEC DUP JMPIF @again
         DROP PUSH 1800 PACK",
        &json!({ "name": "Finder", "features": {}, "abi": { "methods": [method] }, "trusts": [] })
            .to_string(),
    );
    let script =
        [call_script(finder, "find", &[]), assemble(Dialect::N3, "UNPACK DROP").unwrap()].concat();
    let sessions =
        [(); 3].map(|()| node.ask("invokescript", json!([base64(&script)]))["session"].take());
    let is_open = |session| node.ask("terminatesession", json!([session])) == true;
    assert_eq!(sessions.map(is_open), [false, true, true]);
}
