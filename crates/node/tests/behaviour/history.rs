//! Time, restarts, and going back.

use super::*;

const DAY: u64 = 86_400;

#[test]
fn a_receipt_is_there_as_soon_as_the_send_is_answered() {
    let receipt = Bench::new().send(json!({ "to": BOB, "value": "0x1" }));
    assert_eq!((&receipt["status"], &receipt["blockNumber"]), (&json!("0x1"), &json!("0x1")));
}

#[test]
fn time_never_goes_back_over_a_restart() {
    let bench = Bench::new();
    let start = bench.tick();
    bench.ask("evm_increaseTime", json!([DAY]));
    let moved = bench.tick();
    let bench = bench.restart(Mining::Auto);
    assert!(moved >= start + DAY && bench.tick() >= moved);
    assert!(
        bench.ask("evm_increaseTime", json!([0])).as_u64().unwrap() >= DAY,
        "the clock itself is kept"
    );
    assert!(
        bench.refusal("evm_setNextBlockTimestamp", json!([start])).message.contains("lower than")
    );
}

#[test]
fn a_revert_keeps_a_move_of_the_clock_before_the_snapshot_and_undoes_one_after() {
    let bench = Bench::new();
    let start = bench.tick();
    bench.ask("evm_increaseTime", json!([DAY]));
    let snapshot = bench.ask("evm_snapshot", json!([]));
    bench.ask("evm_increaseTime", json!(["0x100000"]));
    assert!(bench.tick() > start + 2 * DAY);
    assert_eq!(bench.ask("evm_revert", json!([snapshot])), true);
    assert!((start + DAY..start + 2 * DAY).contains(&bench.tick()));
}

#[test]
fn a_chosen_time_is_exact_and_moves_the_clock() {
    let bench = Bench::new();
    bench.ask("evm_setNextBlockTimestamp", json!([4_000_000_000_u64]));
    assert_eq!(bench.tick(), 4_000_000_000);
    bench.ask("anvil_setBlockTimestampInterval", json!([7]));
    assert_eq!(bench.tick(), 4_000_000_007);
    bench.ask("anvil_removeBlockTimestampInterval", json!([]));
    bench.ask("hardhat_mine", json!(["0x3", "0x64"]));
    let time =
        |block| number(&bench.ask("eth_getBlockByNumber", json!([block, false]))["timestamp"]);
    assert_eq!(time("0x5") - time("0x3"), 200);
}

#[test]
fn a_rollback_after_a_restart_is_as_one_without() {
    let outcomes = [false, true].map(|restarts| {
        let mut bench = Bench::new();
        let counter = bench.place(1, COUNTER);
        let hashes =
            [(); 4].map(|()| bench.send(json!({ "to": counter }))["transactionHash"].clone());
        let third = bench.ask("eth_getBlockByNumber", json!(["0x3", false]));
        if restarts {
            bench = bench.restart(Mining::Auto);
        }
        bench.ask("anvil_rollback", json!([1]));
        assert_eq!(bench.head(), third);
        assert!(bench.ask("eth_getTransactionReceipt", json!([hashes[3]])).is_null());
        let proof = bench.ask("eth_getProof", json!([counter, []]));
        let top: Bytes = serde_json::from_value(proof["accountProof"][0].clone()).unwrap();
        assert_eq!(json!(alloy_primitives::keccak256(top)), third["stateRoot"]);
        (
            bench.slot_0(counter, "latest"),
            bench.send(json!({ "to": counter }))["logs"][0]["data"].clone(),
        )
    });
    assert_eq!(outcomes, [(3, word(4)), (3, word(4))]);
}

#[test]
fn snapshots_outlast_a_restart_and_serve_once() {
    let bench = Bench::new();
    let first = bench.ask("evm_snapshot", json!([]));
    bench.ask("anvil_setBalance", json!([STRANGER, "0x5"]));
    let second = bench.ask("evm_snapshot", json!([]));
    let bench = bench.restart(Mining::Auto);
    assert_eq!((&first, &second), (&json!("0x0"), &json!("0x1")));
    assert_eq!(bench.ask("evm_revert", json!([first])), true);
    assert_eq!(bench.ask("eth_getBalance", json!([STRANGER])), "0x0");
    assert_eq!([first, second].map(|id| bench.ask("evm_revert", json!([id]))), [false, false]);
    assert_eq!(bench.ask("evm_snapshot", json!([])), "0x2");
}

#[test]
fn the_state_at_a_block_has_the_edits_made_after_it() {
    let bench = Bench::new();
    let counter = bench.place(1, COUNTER);
    bench.send(json!({ "to": counter }));
    bench.ask("anvil_setStorageAt", json!([counter, "0x0", "0x32"]));
    bench.send(json!({ "to": counter }));
    assert_eq!(["0x0", "0x1", "0x2"].map(|block| bench.slot_0(counter, block)), [0, 50, 51]);
    assert_eq!(bench.ask("eth_call", json!([{ "to": counter }, "0x0"])), word(1));
    assert_eq!(
        bench.ask("eth_getProof", json!([counter, ["0x0"], "0x1"]))["storageProof"][0]["value"],
        "0x32"
    );
}

#[test]
fn a_thousand_empty_blocks_come_in_one_commit() {
    let bench = Bench::new();
    std::thread::scope(|scope| {
        let miner = scope.spawn(|| bench.ask("anvil_mine", json!([1000])));
        while !miner.is_finished() {
            assert!(matches!(bench.height(), 0 | 1000));
        }
    });
    assert_eq!(bench.height(), 1000);
    assert_eq!(bench.refusal("anvil_mine", json!(["0xffffffffff"])).code, -32005);
}

#[test]
fn a_revert_gives_a_filter_its_logs_again_as_removed() {
    let bench = Bench::new();
    let counter = bench.place(1, COUNTER);
    let [logs, others] = [json!(counter), json!(BOB)]
        .map(|address| bench.ask("eth_newFilter", json!([{ "address": address }])));
    let snapshot = bench.ask("evm_snapshot", json!([]));
    let mut log = bench.send(json!({ "to": counter }))["logs"][0].clone();
    assert_eq!(bench.ask("eth_getFilterChanges", json!([logs])), json!([log]));
    bench.ask("evm_revert", json!([snapshot]));
    log["removed"] = json!(true);
    assert_eq!(bench.ask("eth_getFilterChanges", json!([logs])), json!([log]));
    assert_eq!(bench.ask("eth_getFilterChanges", json!([others])), json!([]));
    assert_eq!(bench.ask("eth_uninstallFilter", json!([logs])), true);
    assert!(
        bench.refusal("eth_getFilterChanges", json!([logs])).message.contains("filter not found")
    );
}

#[test]
fn a_reorg_replaces_blocks_and_a_reset_removes_them() {
    let bench = Bench::new();
    let counter = bench.place(1, COUNTER);
    (0..3).for_each(|_| drop(bench.send(json!({ "to": counter }))));
    bench.ask("anvil_reorg", json!([2, [[{ "from": BOB, "to": counter }, 1]]]));
    assert_eq!(
        (bench.height(), bench.slot_0(counter, "0x2"), bench.slot_0(counter, "0x3")),
        (3, 1, 2)
    );

    bench.ask("anvil_reset", json!([]));
    let bench = bench.restart(Mining::Auto);
    assert_eq!((bench.height(), bench.ask("eth_getCode", json!([counter]))), (0, json!("0x")));
    assert_eq!(bench.head()["stateRoot"], Bench::new().head()["stateRoot"]);
    let elsewhere = json!([{ "forking": { "jsonRpcUrl": "http://127.0.0.1:9" } }]);
    assert!(bench.refusal("anvil_reset", elsewhere).message.contains("contacts no URL"));
}

#[test]
fn an_interval_comes_before_each_block_and_a_reorg_always_gives_other_blocks() {
    let bench = Bench::new();
    let start = bench.tick();
    bench.ask("anvil_mine", json!([3, 3_600]));
    assert!(number(&bench.head()["timestamp"]) >= start + 3 * 3_600);

    bench.ask("anvil_setBlockTimestampInterval", json!([1]));
    bench.ask("anvil_mine", json!([2]));
    let mut heads = vec![bench.head()];
    for _ in 0..2 {
        bench.ask("anvil_reorg", json!([2, []]));
        assert!(!heads.contains(&bench.head()));
        heads.push(bench.head());
    }
}

#[test]
fn a_revert_of_a_repeated_transaction_keeps_its_first_receipt() {
    let bench = Bench::new();
    let tx = json!({ "to": BOB, "gas": 21_000, "gasPrice": "0xffffffff" });
    let first = bench.send(tx.clone());
    let snapshot = bench.ask("evm_snapshot", json!([]));
    bench.ask("anvil_setNonce", json!([ALICE, 0]));
    assert_eq!(bench.send(tx)["transactionHash"], first["transactionHash"]);
    bench.ask("evm_revert", json!([snapshot]));
    assert_eq!(bench.ask("eth_getTransactionReceipt", json!([first["transactionHash"]])), first);
}
