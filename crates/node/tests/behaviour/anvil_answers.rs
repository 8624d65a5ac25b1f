//! Where anvil's answers are not the specification's. The expected values are those of anvil 1.7.1.

use pila_node::MiningPolicy;

use super::*;

fn like_anvil() -> TestNode {
    TestNode::with(Options { answers_like_anvil: true, ..Options::default() })
}

#[test]
fn errors_have_anvils_codes_and_words() {
    let node = like_anvil();
    node.send(json!({ "to": BOB }));
    let call = |assembly| json!([{ "to": STRANGER, "gas": "0x10000" }, "latest", { STRANGER: { "code": code(assembly) } }]);
    let endless = "JUMPDEST PUSH0 JUMP";
    let panic = "PUSH4 0x4e487b71 PUSH0 MSTORE PUSH1 0x11 PUSH1 32 MSTORE PUSH1 36 PUSH1 28 REVERT";
    let send = "eth_sendTransaction";
    for (method, params, code, message) in [
        ("eth_call", call("INVALID"), -32603, "EVM error InvalidFEOpcode"),
        ("eth_call", call("PUSH0 JUMP"), -32603, "EVM error InvalidJump"),
        ("eth_createAccessList", call("POP"), -32603, "EVM error StackUnderflow"),
        ("eth_call", call(endless), -32603, "EVM error OutOfGas"),
        (
            "eth_estimateGas",
            call(endless),
            -32003,
            "Out of gas: gas required exceeds allowance: 65536",
        ),
        (
            "eth_call",
            call(panic),
            3,
            "execution reverted: panic: arithmetic underflow or overflow (0x11)",
        ),
        (send, json!([{ "to": BOB, "nonce": "0x0" }]), -32003, "nonce too low"),
        (send, json!([{ "to": BOB, "gas": "0x1" }]), -32000, "intrinsic gas too low"),
        (
            send,
            json!([{ "to": BOB, "gas": "0xfffffff" }]),
            -32000,
            "intrinsic gas too high -- tx.gas_limit > env.block.gas_limit",
        ),
        (
            send,
            json!([{ "to": BOB, "gasPrice": "0x1" }]),
            -32003,
            "max fee per gas less than block base fee",
        ),
        (
            send,
            json!([{ "to": BOB, "value": U256::from(1) << 100 }]),
            -32003,
            "Insufficient funds for gas * price + value",
        ),
        (send, json!([{ "from": STRANGER, "to": BOB }]), -32602, "No Signer available"),
        (
            "eth_getBalance",
            json!([BOB, "0x9"]),
            -32602,
            "BlockOutOfRangeError: block height is 1 but requested was 9",
        ),
        ("eth_getBalance", json!([BOB, word(1)]), -32001, "Resource not found"),
        (
            "evm_setNextBlockTimestamp",
            json!([1]),
            -32602,
            "Timestamp error: 1 is lower than previous block's timestamp",
        ),
        ("eth_nothing", json!([]), -32601, "Method not found"),
    ] {
        let error = node.refusal(method, params);
        assert_eq!((error.code, &*error.message), (code, message));
    }
}

#[test]
fn a_custom_error_is_named_on_every_development_chain() {
    for node in [TestNode::new(), like_anvil()] {
        let failing = node.place(1, "PUSH5 0xdeadbeefff PUSH0 MSTORE PUSH1 5 PUSH1 27 REVERT");
        let error = node.refusal("eth_call", json!([{ "to": failing }]));
        assert_eq!(error.message, "execution reverted: custom error 0xdeadbeef: ff");
        assert_eq!(error.data.unwrap(), "0xdeadbeefff");
    }
}

#[test]
fn only_anvils_receipt_has_its_blocks_time_and_blob_price() {
    let extras = |node: &TestNode| {
        let receipt = node.send(json!({ "to": BOB }));
        json!([receipt["blockTimestamp"], receipt["blobGasPrice"]])
    };
    let node = like_anvil();
    assert_eq!(extras(&node), json!([number(&node.head()["timestamp"]), "0x1"]));
    assert_eq!(extras(&TestNode::new()), json!([null, null]));
}

#[test]
fn only_anvils_answers_have_a_bare_signed_transaction_and_a_total_difficulty() {
    let (usual, anvil) = (TestNode::new(), like_anvil());
    let tx = json!([{ "to": BOB, "gasPrice": "0xffffffff" }]);
    let signed = usual.ask("eth_signTransaction", tx.clone());
    assert_eq!(anvil.ask("eth_signTransaction", tx), signed["raw"]);
    assert_eq!(
        (usual.head().get("totalDifficulty"), &anvil.head()["totalDifficulty"]),
        (None, &json!("0x0"))
    );
}

#[test]
fn anvil_estimates_a_transfer_that_the_sender_cannot_pay() {
    let transfer = json!([{ "from": STRANGER, "to": BOB, "value": "0x1" }]);
    assert_eq!(like_anvil().ask("eth_estimateGas", transfer.clone()), "0x5208");
    let error = TestNode::new().refusal("eth_estimateGas", transfer);
    assert!(error.message.starts_with("insufficient funds"), "{error}");
}

#[test]
fn a_filled_transaction_can_be_estimated_and_sent_with_both_its_prices() {
    let node = TestNode::new();
    let filled =
        node.ask("eth_fillTransaction", json!([{ "from": ALICE, "to": BOB }]))["tx"].clone();
    assert!(filled["gasPrice"].is_string() && filled["maxFeePerGas"].is_string(), "{filled}");
    assert_eq!(node.ask("eth_estimateGas", json!([filled])), "0x5208");
    let receipt = node.send(filled);
    assert_eq!((&receipt["status"], &receipt["type"]), (&json!("0x1"), &json!("0x2")));
}

#[test]
fn a_call_runs_at_a_price_below_the_base_fee() {
    let node = TestNode::new();
    let price = node.place(1, "GASPRICE PUSH0 MSTORE PUSH1 32 PUSH0 RETURN");
    for field in ["gasPrice", "maxFeePerGas"] {
        assert_eq!(
            node.ask("eth_call", json!([{ "from": ALICE, "to": price, field: "0x1" }])),
            word(1)
        );
        assert_eq!(
            node.ask("eth_estimateGas", json!([{ "from": ALICE, "to": BOB, field: "0x1" }])),
            "0x5208"
        );
    }
}

#[test]
fn anvils_default_fees_are_the_gas_price_and_the_usual_tip() {
    let node = like_anvil();
    let fees = |tx: Value| {
        let tx = &node.ask("eth_fillTransaction", json!([tx]))["tx"];
        (number(&tx["maxFeePerGas"]), number(&tx["maxPriorityFeePerGas"]))
    };
    let price = number(&node.ask("eth_gasPrice", json!([])));
    assert_eq!(fees(json!({ "to": BOB })), (price, 1_000_000_000));
    assert_eq!(fees(json!({ "to": BOB, "maxPriorityFeePerGas": "0x5" })), (price, 5));
    assert_eq!(fees(json!({ "to": BOB, "maxFeePerGas": "0x5" })), (5, 1_000_000_000));
    assert_eq!(node.refusal("anvil_setMinGasPrice", json!([1])).code, -32602);
}

#[test]
fn anvils_mempool_replaces_at_any_higher_fee_and_drops_what_the_base_fee_passes() {
    let mining_policy = MiningPolicy {
        replaces_at_any_higher_fee: true,
        drops_below_base_fee: true,
        ..MiningPolicy::default()
    };
    let node =
        TestNode::with(Options { mining: Mining::Manual, mining_policy, ..Options::default() });
    let tx = |fee: u64, value: u64| json!([{ "to": BOB, "nonce": 0, "maxFeePerGas": fee, "value": U256::from(value) }]);
    node.ask("eth_sendTransaction", tx(2_000_000_000, 0));
    let error = node.refusal("eth_sendTransaction", tx(2_000_000_000, 1));
    assert!(error.message.contains("underpriced"), "{error}");
    let hash = node.ask("eth_sendTransaction", tx(2_000_000_001, 1));
    node.ask("anvil_setNextBlockBaseFeePerGas", json!([3_000_000_000_u64]));
    node.tick();
    assert_eq!(node.ask("eth_getTransactionByHash", json!([hash])), Value::Null);
}

#[test]
fn the_block_after_an_interval_is_removed_has_a_later_second() {
    let node = like_anvil();
    node.ask("anvil_setBlockTimestampInterval", json!([86_400]));
    let last = node.tick();
    node.ask("anvil_removeBlockTimestampInterval", json!([]));
    assert!((last + 1..last + 60).contains(&node.tick()));
}
