//! Calls that build on each other, and requests about old blocks.

use pila_ethereum::Upgrade;

use super::*;

#[test]
fn a_simulation_at_an_old_block_builds_on_that_blocks_state_without_a_trie() {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    let last_hash =
        node.place(2, "PUSH1 1 NUMBER SUB BLOCKHASH PUSH0 MSTORE PUSH1 32 PUSH0 RETURN");
    let first = node.send(json!({ "to": counter }))["blockHash"].clone();
    (0..3).for_each(|_| _ = node.send(json!({ "to": counter })));
    let plan = json!({ "calls": [{ "to": counter }, { "to": last_hash }] });
    let simulate =
        |at| node.ask("eth_simulateV1", json!([{ "blockStateCalls": [plan, plan] }, at]));
    let blocks = simulate("0x1");
    let outline = |block: &Value| {
        json!([block["number"], block["calls"][0]["returnData"], block["calls"][1]["returnData"]])
    };
    assert_eq!(outline(&blocks[0]), json!(["0x2", word(2), first]));
    assert_eq!(outline(&blocks[1]), json!(["0x3", word(3), blocks[0]["hash"]]));
    assert_eq!(blocks[1]["stateRoot"], word(0));
    assert_ne!(simulate("latest")[1]["stateRoot"], word(0));
    assert_eq!(node.slot_0(counter, "latest"), 4);
}

#[test]
fn a_proof_that_is_asked_again_follows_the_chain() {
    let node = TestNode::new();
    let balance = || node.ask("eth_getProof", json!([STRANGER, [], "0x1"]))["balance"].clone();
    for wei in ["0x1", "0x2"] {
        node.send(json!({ "to": STRANGER, "value": wei }));
        node.tick();
        assert_eq!([balance(), balance()], [wei, wei]);
        node.ask("anvil_rollback", json!([2]));
    }
}

#[test]
fn bundles_of_calls_share_one_state() {
    let node = TestNode::new();
    let call = json!({ "to": node.place(1, COUNTER) });
    let failing = json!({ "to": node.place(2, "PUSH0 PUSH0 REVERT") });
    node.send(call.clone());
    let bundles = json!([{ "transactions": [call, failing] }, { "transactions": [call] }]);
    assert_eq!(
        node.ask("eth_callMany", json!([bundles])),
        json!([[{ "value": word(2) }, { "error": "execution reverted" }], [{ "value": word(3) }]])
    );
    let before_the_send = json!({ "blockNumber": "0x1", "transactionIndex": 0 });
    assert_eq!(node.ask("eth_callMany", json!([bundles, before_the_send]))[0][0]["value"], word(1));
}

#[test]
fn the_slot_number_can_be_overridden() {
    let mut options = Options::default();
    options.chain.hardfork = Some(Upgrade::Amsterdam);
    let node = TestNode::with(options);
    let call = json!({ "to": node.place(1, "SLOTNUM PUSH0 MSTORE PUSH1 32 PUSH0 RETURN") });
    let overrides = json!({ "slotNumber": "0x2a" });
    assert_eq!(node.ask("eth_call", json!([call, "latest", {}, overrides])), word(42));
    let plan = json!({ "blockStateCalls": [{ "blockOverrides": overrides, "calls": [call] }] });
    assert_eq!(node.ask("eth_simulateV1", json!([plan]))[0]["calls"][0]["returnData"], word(42));
}
