//! Time, restarts, and going back.

use super::*;

const DAY: u64 = 86_400;

#[test]
fn a_receipt_is_there_as_soon_as_the_send_is_answered() {
    let receipt = TestNode::new().send(json!({ "to": BOB, "value": "0x1" }));
    assert_eq!((&receipt["status"], &receipt["blockNumber"]), (&json!("0x1"), &json!("0x1")));
}

#[test]
fn time_never_goes_back_over_a_restart() {
    let node = TestNode::new();
    let start = node.tick();
    node.ask("evm_increaseTime", json!([DAY]));
    let moved = node.tick();
    let node = node.restart(Mining::Auto);
    assert!(moved >= start + DAY && node.tick() >= moved);
    assert!(
        node.ask("evm_increaseTime", json!([0])).as_u64().unwrap() >= DAY,
        "the clock itself is kept"
    );
    assert!(
        node.refusal("evm_setNextBlockTimestamp", json!([start])).message.contains("lower than")
    );
}

#[test]
fn a_revert_keeps_a_move_of_the_clock_before_the_snapshot_and_undoes_one_after() {
    let node = TestNode::new();
    let start = node.tick();
    node.ask("evm_increaseTime", json!([DAY]));
    let snapshot = node.ask("evm_snapshot", json!([]));
    node.ask("evm_increaseTime", json!(["0x100000"]));
    assert!(node.tick() > start + 2 * DAY);
    assert_eq!(node.ask("evm_revert", json!([snapshot])), true);
    assert!((start + DAY..start + 2 * DAY).contains(&node.tick()));
}

#[test]
fn a_chosen_time_is_exact_and_moves_the_clock() {
    let node = TestNode::new();
    node.ask("evm_setNextBlockTimestamp", json!([4_000_000_000_u64]));
    assert_eq!(node.tick(), 4_000_000_000);
    node.ask("anvil_setBlockTimestampInterval", json!([7]));
    assert_eq!(node.tick(), 4_000_000_007);
    node.ask("anvil_removeBlockTimestampInterval", json!([]));
    node.ask("hardhat_mine", json!(["0x3", "0x64"]));
    let time =
        |block| number(&node.ask("eth_getBlockByNumber", json!([block, false]))["timestamp"]);
    assert_eq!(time("0x5") - time("0x3"), 200);
}

#[test]
fn a_rollback_after_a_restart_is_as_one_without() {
    let outcomes = [false, true].map(|restarts| {
        let mut node = TestNode::new();
        let counter = node.place(1, COUNTER);
        let hashes =
            [(); 4].map(|()| node.send(json!({ "to": counter }))["transactionHash"].clone());
        let third = node.ask("eth_getBlockByNumber", json!(["0x3", false]));
        if restarts {
            node = node.restart(Mining::Auto);
        }
        node.ask("anvil_rollback", json!([1]));
        assert_eq!(node.head(), third);
        assert!(node.ask("eth_getTransactionReceipt", json!([hashes[3]])).is_null());
        let proof = node.ask("eth_getProof", json!([counter, []]));
        let top: Bytes = serde_json::from_value(proof["accountProof"][0].clone()).unwrap();
        assert_eq!(json!(alloy_primitives::keccak256(top)), third["stateRoot"]);
        (
            node.slot_0(counter, "latest"),
            node.send(json!({ "to": counter }))["logs"][0]["data"].clone(),
        )
    });
    assert_eq!(outcomes, [(3, word(4)), (3, word(4))]);
}

#[test]
fn snapshots_outlast_a_restart_and_serve_once() {
    let node = TestNode::new();
    let first = node.ask("evm_snapshot", json!([]));
    node.ask("anvil_setBalance", json!([STRANGER, "0x5"]));
    let second = node.ask("evm_snapshot", json!([]));
    let node = node.restart(Mining::Auto);
    assert_eq!((&first, &second), (&json!("0x0"), &json!("0x1")));
    assert_eq!(node.ask("evm_revert", json!([first])), true);
    assert_eq!(node.ask("eth_getBalance", json!([STRANGER])), "0x0");
    assert_eq!([first, second].map(|id| node.ask("evm_revert", json!([id]))), [false, false]);
    assert_eq!(node.ask("evm_snapshot", json!([])), "0x2");
}

#[test]
fn the_state_at_a_block_has_the_edits_made_after_it() {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    node.send(json!({ "to": counter }));
    node.ask("anvil_setStorageAt", json!([counter, "0x0", "0x32"]));
    node.send(json!({ "to": counter }));
    assert_eq!(["0x0", "0x1", "0x2"].map(|block| node.slot_0(counter, block)), [0, 50, 51]);
    assert_eq!(node.ask("eth_call", json!([{ "to": counter }, "0x0"])), word(1));
    assert_eq!(
        node.ask("eth_getProof", json!([counter, ["0x0"], "0x1"]))["storageProof"][0]["value"],
        "0x32"
    );
}

#[test]
fn a_thousand_empty_blocks_come_in_one_commit() {
    let node = TestNode::new();
    std::thread::scope(|scope| {
        let miner = scope.spawn(|| node.ask("anvil_mine", json!([1000])));
        while !miner.is_finished() {
            assert!(matches!(node.height(), 0 | 1000));
        }
    });
    assert_eq!(node.height(), 1000);
    assert_eq!(node.refusal("anvil_mine", json!(["0xffffffffff"])).code, -32005);
}

#[test]
fn a_revert_gives_a_filter_its_logs_again_as_removed() {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    let [logs, others] = [json!(counter), json!(BOB)]
        .map(|address| node.ask("eth_newFilter", json!([{ "address": address }])));
    let snapshot = node.ask("evm_snapshot", json!([]));
    let mut log = node.send(json!({ "to": counter }))["logs"][0].clone();
    assert_eq!(node.ask("eth_getFilterChanges", json!([logs])), json!([log]));
    node.ask("evm_revert", json!([snapshot]));
    log["removed"] = json!(true);
    assert_eq!(node.ask("eth_getFilterChanges", json!([logs])), json!([log]));
    assert_eq!(node.ask("eth_getFilterChanges", json!([others])), json!([]));
    assert_eq!(node.ask("eth_uninstallFilter", json!([logs])), true);
    assert!(
        node.refusal("eth_getFilterChanges", json!([logs])).message.contains("filter not found")
    );
}

#[test]
fn a_reorg_replaces_blocks_and_a_reset_removes_them() {
    let node = TestNode::new();
    let counter = node.place(1, COUNTER);
    (0..3).for_each(|_| drop(node.send(json!({ "to": counter }))));
    node.ask("anvil_reorg", json!([2, [[{ "from": BOB, "to": counter }, 1]]]));
    assert_eq!(
        (node.height(), node.slot_0(counter, "0x2"), node.slot_0(counter, "0x3")),
        (3, 1, 2)
    );

    node.ask("anvil_reset", json!([]));
    let node = node.restart(Mining::Auto);
    assert_eq!((node.height(), node.ask("eth_getCode", json!([counter]))), (0, json!("0x")));
    assert_eq!(node.head()["stateRoot"], TestNode::new().head()["stateRoot"]);
    let elsewhere = json!([{ "forking": { "jsonRpcUrl": "http://127.0.0.1:9" } }]);
    assert!(node.refusal("anvil_reset", elsewhere).message.contains("contacts no URL"));
}

#[test]
fn an_interval_comes_before_each_block_and_a_reorg_always_gives_other_blocks() {
    let node = TestNode::new();
    let start = node.tick();
    node.ask("anvil_mine", json!([3, 3_600]));
    assert!(number(&node.head()["timestamp"]) >= start + 3 * 3_600);

    node.ask("anvil_setBlockTimestampInterval", json!([1]));
    node.ask("anvil_mine", json!([2]));
    let mut heads = vec![node.head()];
    for _ in 0..2 {
        node.ask("anvil_reorg", json!([2, []]));
        assert!(!heads.contains(&node.head()));
        heads.push(node.head());
    }
}

#[test]
fn a_revert_of_a_repeated_transaction_keeps_its_first_receipt() {
    let node = TestNode::new();
    let tx = json!({ "to": BOB, "gas": 21_000, "gasPrice": "0xffffffff" });
    let first = node.send(tx.clone());
    let snapshot = node.ask("evm_snapshot", json!([]));
    node.ask("anvil_setNonce", json!([ALICE, 0]));
    assert_eq!(node.send(tx)["transactionHash"], first["transactionHash"]);
    node.ask("evm_revert", json!([snapshot]));
    assert_eq!(node.ask("eth_getTransactionReceipt", json!([first["transactionHash"]])), first);
}

#[test]
fn logs_are_found_among_many_empty_blocks_also_after_those_are_replaced() {
    let node = TestNode::new();
    let counter = node.place(0, COUNTER);
    let found = |from: u64| {
        let logs = node
            .ask("eth_getLogs", json!([{ "address": counter, "fromBlock": format!("{from:#x}") }]));
        logs.as_array().unwrap().iter().map(|log| number(&log["blockNumber"])).collect::<Vec<_>>()
    };
    for blocks in [[31, 32, 1_023, 2_100], [1, 64, 1_024, 2_047]] {
        let snapshot = node.ask("evm_snapshot", json!([]));
        for block in blocks {
            node.ask("anvil_mine", json!([block - 1 - node.height()]));
            node.send(json!({ "to": counter }));
        }
        assert_eq!(
            (found(0), found(0), found(blocks[1])),
            (blocks.to_vec(), blocks.to_vec(), blocks[1..].to_vec())
        );
        node.ask("evm_revert", json!([snapshot]));
    }
}

#[test]
fn a_fee_history_and_an_old_proof_are_of_the_blocks_that_the_chain_has_now() {
    let node = TestNode::new();
    for tip in [5, 9] {
        let snapshot = node.ask("evm_snapshot", json!([]));
        node.send(json!({ "to": STRANGER, "value": tip, "maxPriorityFeePerGas": tip }));
        node.tick();
        for _ in 0..2 {
            let history = node.ask("eth_feeHistory", json!([2, "latest", [50]]));
            assert_eq!(history["reward"], json!([[format!("{tip:#x}")], ["0x0"]]));
            assert_eq!(
                number(&node.ask("eth_getProof", json!([STRANGER, [], "0x1"]))["balance"]),
                tip
            );
        }
        node.ask("evm_revert", json!([snapshot]));
    }
}
