//! anvil's helpers for tokens, signatures and mining, and its further ways to read an account.

use super::*;

#[test]
fn a_tokens_balance_and_allowance_are_set_in_the_slot_that_holds_them() {
    let node = TestNode::new();
    // It reads a slot that does not count, and then the one at the hash of its call data.
    let token = node.place(
        1,
        "PUSH0 SLOAD POP  CALLDATASIZE PUSH0 PUSH0 CALLDATACOPY  CALLDATASIZE PUSH0 KECCAK256 SLOAD
         PUSH0 MSTORE PUSH1 32 PUSH0 RETURN",
    );
    let read = |input: String| node.ask("eth_call", json!([{ "to": token, "input": input }]));
    node.ask("anvil_dealERC20", json!([BOB, token, 7]));
    node.ask("anvil_setERC20Allowance", json!([ALICE, BOB, token, "0x9"]));
    assert_eq!(read(format!("0x70a08231{:0>64}", &BOB[2..])), word(7));
    assert_eq!(read(format!("0xdd62ed3e{:0>64}{:0>64}", &ALICE[2..], &BOB[2..])), word(9));
    assert_eq!(node.slot_0(token, "latest"), 0);
    let error = node.refusal("anvil_dealERC20", json!([BOB, STRANGER, 7]));
    assert!(error.message.contains("no slot found"), "{error}");
}

#[test]
fn an_impersonated_signature_recovers_to_the_chosen_account_until_a_revert() {
    let node = TestNode::new();
    let r_and_s = "11".repeat(32) + &"22".repeat(32);
    let input = format!("0x{:064x}{:064x}{r_and_s}", 1, 27);
    let recover =
        || node.ask("eth_call", json!([{ "to": Address::with_last_byte(1), "input": input }]));
    let (real, snapshot) = (recover(), node.ask("evm_snapshot", json!([])));
    node.ask("anvil_impersonateSignature", json!([[format!("0x{r_and_s}1b"), BOB]]));
    assert_eq!(recover(), format!("0x{:0>64}", &BOB[2..]));
    node.ask("evm_revert", json!([snapshot]));
    assert_eq!(recover(), real);
    assert_eq!(node.refusal("anvil_impersonateSignature", json!(["0x00", BOB])).code, -32602);
}

#[test]
fn a_send_can_wait_for_its_receipt() {
    let receipt = TestNode::new().ask("eth_sendTransactionSync", json!([{ "to": BOB }]));
    assert_eq!((&receipt["status"], &receipt["blockNumber"]), (&json!("0x1"), &json!("0x1")));
    let node = TestNode::manual();
    let error = node.refusal("eth_sendTransactionSync", json!([{ "to": BOB }, 1]));
    node.tick();
    assert_eq!((error.code, error.data), (4, Some(node.head()["transactions"][0].clone())));
}

#[test]
fn detailed_mining_shows_each_transactions_output() {
    let node = TestNode::manual();
    node.send(json!({ "to": node.place(1, COUNTER) }));
    node.send(json!({ "to": node.place(2, "PUSH2 0x6e6f PUSH0 MSTORE PUSH1 2 PUSH1 30 REVERT"), "gas": 50_000 }));
    let blocks = node.ask("evm_mine_detailed", json!([{ "blocks": 2 }]));
    let transactions = &blocks[0]["transactions"];
    assert_eq!(
        (&transactions[0]["output"], &transactions[1]["revertReason"]),
        (&word(1), &json!("no"))
    );
    assert_eq!(blocks[1]["hash"], node.head()["hash"]);
}

#[test]
fn an_account_has_the_storage_root_of_its_proof_and_its_code_is_found_by_hash() {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    (0..2).for_each(|_| _ = node.send(json!({ "to": counter })));
    for block in ["0x0", "0x1", "latest"] {
        let root = &node.ask("eth_getProof", json!([counter, [], block]))["storageHash"];
        assert_eq!(node.ask("eth_getAccount", json!([counter, block]))["storageRoot"], *root);
    }
    let hash =
        node.ask("eth_getAccount", json!([counter]))["codeHash"].as_str().unwrap().to_owned();
    assert_eq!(node.ask("debug_codeByHash", json!([hash])), json!(code(COUNTER)));
    assert_eq!(node.ask("debug_dbGet", json!([hash.replace("0x", "0x63")])), json!(code(COUNTER)));
}
