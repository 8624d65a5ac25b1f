//! The node and the commands around it, under Amsterdam.

use std::fs;

use alloy_eips::{eip7002, eip7251, eip8282};
use alloy_primitives::{B256, Bytes, keccak256};
use pila_ethereum::{Header, decode_block};

use super::{
    commands::{TOKEN, assert_prints, token_code},
    *,
};

const SYSTEM: &str = "0xfffffffffffffffffffffffffffffffffffffffe";

fn amsterdam(folder: &Path) -> Running {
    Running::start(folder, &["--hardfork", "amsterdam"])
}

impl Running {
    /// Sends a transaction with the node's own estimate, and returns its receipt.
    fn send(&self, tx: Value) -> Value {
        let hash = self.ask("eth_sendTransaction", json!([tx]));
        self.ask("eth_getTransactionReceipt", json!([hash]))
    }

    fn bytes(&self, method: &str, block: &str) -> Bytes {
        serde_json::from_value(self.ask(method, json!([block]))).unwrap()
    }
}

#[test]
fn an_estimate_is_the_least_gas_that_works_with_state_gas() {
    let folder = folder();
    let node = amsterdam(folder.path());
    let estimate = |tx: &Value| number(&node.ask("eth_estimateGas", json!([tx])));
    assert_eq!(estimate(&json!({ "from": ALICE, "to": STRANGER, "value": "0x1" })), 204_600);

    // The first sets a slot and clears it, so it needs gas that it does not pay for. The second deploys
    // 65,536 bytes, for far more gas than execution may use.
    for (init_code, least) in [("0x60015f555f5f55", 300_000), ("0x620100005ff3", 100_000_000)] {
        let gas = estimate(&json!({ "from": ALICE, "input": init_code }));
        assert!(gas > least, "{gas}");
        for (gas, status) in [(gas - 1, "0x0"), (gas, "0x1")] {
            let receipt = node.send(json!({ "input": init_code, "gas": format!("{gas:#x}") }));
            assert_eq!(receipt["status"], status, "{init_code} with {gas}");
        }
    }
}

#[test]
fn a_payment_is_logged_in_its_receipt_in_filters_and_in_traces() {
    let folder = folder();
    let node = amsterdam(folder.path());
    let filter = node.ask("eth_newFilter", json!([{ "address": SYSTEM }]));
    let receipt = node.send(json!({ "to": STRANGER, "value": "0x7" }));
    assert_eq!(receipt["logs"][0]["address"], SYSTEM);
    assert_eq!(node.ask("eth_getFilterChanges", json!([filter])), receipt["logs"]);
    let tracer = json!({ "tracer": "callTracer", "tracerConfig": { "withLog": true } });
    let trace = node.ask("debug_traceTransaction", json!([receipt["transactionHash"], tracer]));
    assert_eq!(trace["logs"][0]["topics"], receipt["logs"][0]["topics"]);

    let block = node.ask("eth_getBlockByNumber", json!(["latest", false]));
    assert_eq!([&receipt["gasUsed"], &block["gasUsed"]].map(number), [204_600, 183_600]);
    assert_eq!(block["slotNumber"], "0x1");
}

#[test]
fn a_blocks_access_list_is_served_after_a_restart_and_goes_with_its_block() {
    let folder = folder();
    let node = amsterdam(folder.path());
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    let snapshot = node.ask("evm_snapshot", json!([]));
    let hash = node.send(json!({ "to": COUNTER }))["transactionHash"].clone();
    drop(node);

    let node = amsterdam(folder.path());
    let header = node.ask("eth_getBlockByNumber", json!(["0x1", false]));
    let raw = node.bytes("debug_getRawBlockAccessList", "0x1");
    assert_eq!(json!(keccak256(raw)), header["blockAccessListHash"]);
    let list = node.ask("eth_getBlockAccessList", json!([header["hash"]]));
    let entry = |address| list.as_array().unwrap().iter().find(|it| it["address"] == address);
    let changes = json!([{ "index": "0x1", "value": B256::with_last_byte(1) }]);
    assert_eq!(
        entry(COUNTER).unwrap()["storageChanges"],
        json!([{ "key": B256::ZERO, "changes": changes }])
    );
    assert_eq!(entry(ALICE).unwrap()["nonceChanges"], json!([{ "index": "0x1", "value": "0x1" }]));
    assert_eq!(entry(SYSTEM), None);
    assert_eq!(node.ask("eth_getBlockAccessList", json!(["0x0"])), json!([]));

    let steps = node.ask("debug_traceTransaction", json!([hash]))["structLogs"].clone();
    let store = steps.as_array().unwrap().iter().find(|step| step["op"] == "SSTORE").unwrap();
    assert_eq!((&store["gasCost"], &store["stateGasCost"]), (&json!(10_100), &json!(97_920)));

    node.ask("evm_revert", json!([snapshot]));
    assert_eq!(node.ask("eth_getBlockAccessList", json!(["0x1"])), Value::Null);
}

#[test]
fn a_chain_changes_fork_at_its_time_and_an_import_names_what_is_wrong_with_a_block() {
    const START: u64 = 4_000_000_000;
    let folder = folder();
    let here = folder.path();
    let config = json!({
        "chainId": 1, "londonBlock": 0, "terminalTotalDifficulty": 0, "osakaTime": 0,
        "amsterdamTime": START + 2,
    });
    let alloc = json!({
        ALICE: { "balance": "1000000000000000000" },
        eip7002::WITHDRAWAL_REQUEST_PREDEPLOY_ADDRESS.to_string(): { "code": "0x00" },
        eip7251::CONSOLIDATION_REQUEST_PREDEPLOY_ADDRESS.to_string(): { "code": "0x00" },
        eip8282::BUILDER_DEPOSIT_CONTRACT_ADDRESS.to_string(): { "code": "0x00" },
        eip8282::BUILDER_EXIT_CONTRACT_ADDRESS.to_string(): { "code": "0x00" },
    });
    let genesis =
        json!({ "config": config, "timestamp": START, "gasLimit": "30000000", "alloc": alloc });
    fs::write(here.join("genesis.json"), genesis.to_string()).unwrap();
    let node = Running::start(here, &["--temp", "--genesis", "genesis.json"]);
    for (second, to, gas) in [(1, STRANGER, 21_000), (2, COUNTER, 204_600)] {
        node.ask("evm_setNextBlockTimestamp", json!([START + second]));
        assert_eq!(number(&node.send(json!({ "to": to, "value": "0x7" }))["gasUsed"]), gas);
    }

    let [first, second] = ["0x1", "0x2"].map(|block| node.bytes("debug_getRawBlock", block));
    let import = |spoil: fn(&mut Header), status, words| {
        let mut block = decode_block(&second).unwrap();
        spoil(&mut block.header);
        fs::write(here.join("chain.rlp"), [first.to_vec(), alloy_rlp::encode(block)].concat())
            .unwrap();
        assert_prints(here, &["import", "chain.rlp", "--genesis", "genesis.json"], status, words);
    };
    import(
        |header| header.block_access_list_hash = Some(B256::ZERO),
        1,
        "its access list's hash is",
    );
    import(|header| header.slot_number = None, 1, "its slot number is absent");
    import(
        |header| header.gas_used = 21_000,
        1,
        "its gas used is 21000, and should be 183600, the larger of 21000 execution gas and 183600 state gas",
    );
    import(|_| {}, 0, "The head is block 2");

    for _ in 0..2 {
        node.ask("evm_mine", json!([]));
    }
    let mut last = decode_block(&node.bytes("debug_getRawBlock", "0x4")).unwrap();
    last.header.slot_number = Some(0);
    let blocks = [node.bytes("debug_getRawBlock", "0x3").to_vec(), alloy_rlp::encode(last)];
    fs::write(here.join("more.rlp"), blocks.concat()).unwrap();
    assert_prints(here, &["import", "more.rlp"], 1, "its slot number is 0, and should be at least");
}

#[test]
fn a_mined_transaction_is_compared_under_two_forks_with_its_own_gas_limit() {
    let folder = folder();
    let here = folder.path();
    assert_prints(here, &["deploy", &token_code(), "1000"], 0, TOKEN);
    let (_, sent) = pila(here, &["send", TOKEN, "transfer", STRANGER, "25", "--json"]);
    let sent: Value = sent.parse().unwrap();
    let compare = ["profile", "--compare", "osaka,amsterdam"];
    let mined = ["--tx", sent["transactionHash"].as_str().unwrap()];
    assert_prints(here, &[&compare[..], &mined].concat(), 1, "amsterdam: halt: out of gas");
    assert_prints(here, &[&compare[..], &mined].concat(), 1, "+89,220");
    let call = ["--data", ".pila", TOKEN, "--call", "transfer", COUNTER, "1"];
    assert_prints(here, &[&compare[..], &call].concat(), 0, "+89,220");
}

#[test]
fn a_comparison_shows_that_a_call_with_fixed_gas_breaks_and_what_it_would_cost() {
    // Calls itself with 50,000 gas to fill a slot, and reverts if that fails.
    let code = "CALLDATASIZE PUSH @store JUMPI
        PUSH0 PUSH0 PUSH1 1 PUSH0 PUSH0 ADDRESS PUSH2 50000 CALL PUSH @done JUMPI PUSH0 PUSH0 REVERT
        store: JUMPDEST PUSH1 1 PUSH0 SSTORE
        done: JUMPDEST";
    let arguments = ["profile", code, "--compare", "osaka,amsterdam", "--json"];
    let (status, comparison) = pila(folder().path(), &arguments);
    let comparison: Value = comparison.parse().unwrap();
    assert_eq!((status, &comparison["needsMoreGas"]), (1, &json!([false, true])));
    assert_eq!(comparison["opcodes"][0]["stateGas"], json!([0, 97_920]));
}
