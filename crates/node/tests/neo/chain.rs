//! Sending, reading blocks and transfers, and the development methods.

use super::*;

fn transfer(amount: i64) -> [Argument; 4] {
    [committee().into(), stranger().into(), amount.into(), Argument::Null]
}

#[test]
fn a_sent_transaction_is_in_a_block_with_its_log() {
    let node = TestNode::new();
    let hash = node.send(*n3::GAS, "transfer", &transfer(5));
    let (block, tx) =
        (node.ask("getblock", json!([1, true])), node.ask("getrawtransaction", json!([hash, 1])));
    assert_eq!(
        (&block["tx"][0]["hash"], &tx["blockhash"], &tx["confirmations"]),
        (&hash, &block["hash"], &json!(1))
    );
    assert_eq!(
        [node.ask("getbestblockhash", json!([])), node.ask("getblockhash", json!([1]))],
        [block["hash"].clone(), block["hash"].clone()]
    );
    assert_eq!(node.ask("getblockheader", json!([0, true]))["nextblockhash"], block["hash"]);
    assert_eq!(
        [node.ask("getblockcount", json!([])), node.ask("gettransactionheight", json!([hash]))],
        [2, 1]
    );
    let raw = node.ask("getrawtransaction", json!([hash]));
    assert_eq!(node.ask("calculatenetworkfee", json!([raw]))["networkfee"], tx["netfee"]);

    let log = node.ask("getapplicationlog", json!([hash, "application"]));
    assert_eq!(
        (
            &log["executions"][0]["gasconsumed"],
            &log["executions"][0]["notifications"][0]["eventname"]
        ),
        (&tx["sysfee"], &json!("Transfer"))
    );
    let of_block = node.ask("getapplicationlog", json!([block["hash"], "PostPersist"]));
    assert_eq!(
        (of_block["executions"].as_array().unwrap().len(), &of_block["blockhash"]),
        (1, &block["hash"])
    );
}

#[test]
fn each_refusal_has_neos_code_and_changes_nothing() {
    let (node, committee) = (TestNode::new(), Account::committee());
    let sound = node.prepare(vec![0x11]);
    let signed = |account: &Account, edit: &dyn Fn(&mut Transaction)| {
        let mut tx = sound.clone();
        edit(&mut tx);
        tx.witnesses = vec![account.witness(&tx.signed_data(1_234_567))];
        tx.to_bytes()
    };
    let (poor, mut forged) = (Account::new(Key::of_text("stranger")), sound.clone());
    forged.nonce += 1;
    for (bytes, code) in [
        (sound.to_bytes()[1..].to_vec(), -32602),
        (signed(&poor, &|_| {}), -500),
        (signed(&committee, &|tx| tx.network_fee -= 1), -511),
        (signed(&committee, &|tx| tx.script = vec![0x22]), -506),
        (signed(&committee, &|tx| tx.attributes.push(n3::Attribute::NotValidBefore(9))), -507),
        (forged.to_bytes(), -508),
        (signed(&committee, &|tx| tx.valid_until_block = 0), -510),
        (signed(&poor, &|tx| tx.signers = vec![Signer::new(stranger(), Scopes::Global)]), -511),
    ] {
        assert_eq!(node.error_code("sendrawtransaction", json!([base64(bytes)])), code);
    }
    assert_eq!(node.ask("getblockcount", json!([])), 1);
    node.ask("sendrawtransaction", json!([base64(sound.to_bytes())]));

    let unknown = "11".repeat(32);
    for (method, params, code) in [
        ("sendrawtransaction", json!([base64(sound.to_bytes())]), -501),
        ("getblock", json!([9]), -101),
        ("getcontractstate", json!([stranger()]), -102),
        ("getrawtransaction", json!([unknown]), -103),
        ("getstorage", json!(["GasToken", "AA=="]), -104),
        ("getapplicationlog", json!([unknown]), -105),
        ("getblockhash", json!([9]), -109),
        ("eth_chainId", json!([]), -32601),
    ] {
        assert_eq!(node.error_code(method, params), code, "{method}");
    }
}

#[test]
fn a_funded_account_has_its_balances_and_its_transfers() {
    let node =
        TestNode::with(NeoOptions { fund: vec![stranger(), stranger()], ..NeoOptions::default() });
    let hash = node.send(*n3::NEO, "transfer", &transfer(5));
    let balances =
        node.ask("getnep17balances", json!([stranger().to_address(Dialect::N3)]))["balance"].take();
    let amount = |symbol: &str| {
        balances.as_array().unwrap().iter().find(|it| it["symbol"] == symbol).unwrap()["amount"]
            .clone()
    };
    assert_eq!([amount("NEO"), amount("GAS")], ["10005", "100000000005000"]);
    let received = node.ask("getnep17transfers", json!([stranger()]))["received"].take();
    assert_eq!(
        (received.as_array().unwrap().len(), &received[1]["txhash"], &received[1]["amount"]),
        (2, &hash, &json!("5"))
    );
    assert_eq!(node.ask("getnep17transfers", json!([stranger(), 0, 1]))["received"], json!([]));
}

#[test]
fn unique_tokens_are_listed_for_their_owner() {
    let parts = [
        (
            "mint",
            1,
            "DUP PUSH 0x0a SYSCALL System.Storage.Local.Put PUSH 0x0a PUSH1 ROT PUSHNULL PUSH4 PACK PUSH \"Transfer\" SYSCALL System.Runtime.Notify PUSH0 RET ",
        ),
        ("ownerOf", 1, "SYSCALL System.Storage.Local.Get RET "),
        ("properties", 1, "PUSH \"id\" PUSH \"First\" PUSH \"name\" PUSH2 PACKMAP RET "),
    ];
    let (mut text, mut methods) = (String::new(), Vec::new());
    let any = |count| {
        (0..count).map(|at| json!({ "name": format!("p{at}"), "type": "Any" })).collect::<Value>()
    };
    for (name, count, code) in parts {
        let offset = assemble(Dialect::N3, &text).unwrap().len();
        methods.push(json!({ "name": name, "parameters": any(count), "returntype": "Any", "offset": offset, "safe": false }));
        text += code;
    }
    let abi =
        json!({ "methods": methods, "events": [{ "name": "Transfer", "parameters": any(4) }] });
    let node = TestNode::new();
    let token = node.deploy(
        &text,
        &json!({ "name": "Art", "supportedstandards": ["NEP-11"], "abi": abi, "features": {}, "trusts": [] }).to_string(),
    );
    let held = |account: Hash160| {
        node.ask("getnep11balances", json!([account]))["balance"][0]["tokens"].clone()
    };
    node.send(token, "mint", &[committee().into()]);
    node.send(token, "mint", &[stranger().into()]);
    assert_eq!(
        [held(committee()), held(stranger())],
        [Value::Null, json!([{ "tokenid": "0a", "amount": "1", "lastupdatedblock": 3 }])]
    );
    assert_eq!(node.ask("getnep11transfers", json!([stranger()]))["received"][0]["tokenid"], "0a");
    assert_eq!(
        node.ask("getnep11properties", json!([token, "0a"])),
        json!({ "name": "First", "id": "Cg==" })
    );
}

#[test]
fn a_revert_takes_back_blocks_and_the_clock() {
    let node = TestNode::new();
    let time = || {
        node.ask("getblockheader", json!([node.ask("getbestblockhash", json!([])), true]))["time"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(node.ask("pila_mine", json!([2])), 3);
    let (start, snapshot) = (time(), node.ask("pila_snapshot", json!([])));
    node.ask("pila_increaseTime", json!([3_600]));
    let hash = node.send(*n3::GAS, "transfer", &transfer(5));
    assert!(time() >= start + 3_600_000);
    node.ask("pila_mine", json!([3, 3_600]));
    assert!(time() >= start + 4 * 3_600_000);

    let later = node.ask("pila_snapshot", json!([]));
    assert_eq!(
        [&snapshot, &later, &snapshot].map(|id| node.ask("pila_revert", json!([id]))),
        [true, false, false]
    );
    assert_eq!(
        (node.error_code("getrawtransaction", json!([hash])), node.ask("pila_mine", json!([]))),
        (-103, json!(4))
    );
    assert!(time() < start + 3_600_000);
    assert_eq!(node.ask("getnep17balances", json!([stranger()]))["balance"], json!([]));
}

#[test]
fn another_nodes_block_is_taken_unless_the_node_is_public() {
    let (source, copy) = (TestNode::new(), TestNode::new());
    source.send(*n3::GAS, "transfer", &transfer(5));
    let block = json!([source.ask("getblock", json!([1]))]);
    assert_eq!(
        copy.ask("submitblock", block.clone())["hash"],
        source.ask("getbestblockhash", json!([]))
    );
    assert_eq!(copy.error_code("submitblock", block.clone()), -501);
    let public = TestNode(
        Node::open(Store::temporary(), Options { is_public: true, ..Options::default() }).unwrap(),
    );
    assert_eq!(
        [public.error_code("submitblock", block), public.error_code("pila_mine", json!([]))],
        [-32601; 2]
    );
}
