//! Admitting, replacing and mining transactions.

use super::*;

fn transfer(from: &str, nonce: u64, tip: u64) -> Value {
    json!({ "from": from, "to": STRANGER, "nonce": nonce, "maxPriorityFeePerGas": tip, "maxFeePerGas": tip + 2_000_000_000 })
}

fn status(node: &TestNode) -> (u64, u64) {
    let status = node.ask("txpool_status", json!([]));
    (number(&status["pending"]), number(&status["queued"]))
}

#[test]
fn a_transaction_after_a_gap_waits_until_it_is_filled() {
    let node = TestNode::new();
    let early = node.ask("eth_sendTransaction", json!([transfer(ALICE, 1, 1)]));
    assert_eq!((status(&node), node.height()), ((0, 1), 0));
    assert!(node.ask("eth_getTransactionByHash", json!([early]))["blockNumber"].is_null());
    node.send(transfer(ALICE, 0, 1));
    assert_eq!(node.ask("eth_getTransactionReceipt", json!([early]))["status"], "0x1");
    assert_eq!(status(&node), (0, 0));
}

#[test]
fn the_pool_outlasts_a_restart_and_is_mined_best_paying_first() {
    let node = TestNode::manual();
    let sent = [(ALICE, 0, 1), (ALICE, 1, 9), (BOB, 0, 5)];
    let hashes = sent.map(|(from, nonce, tip)| {
        node.ask("eth_sendTransaction", json!([transfer(from, nonce, tip)]))
    });
    let node = node.restart(Mining::Manual);
    assert_eq!(node.ask("eth_getTransactionCount", json!([ALICE, "pending"])), "0x2");
    let pending = node.ask("eth_getBlockByNumber", json!(["pending", false]));
    node.tick();
    assert_eq!(node.head()["transactions"], json!([hashes[2], hashes[0], hashes[1]]));
    assert_eq!(pending["transactions"], node.head()["transactions"]);
}

#[test]
fn a_replacement_must_pay_a_tenth_more() {
    let node = TestNode::manual();
    let priced = |price: u64| json!([{ "to": BOB, "nonce": 0, "gasPrice": price }]);
    let first = node.ask("eth_sendTransaction", priced(2_000_000_000));
    let refusal = node.refusal("eth_sendTransaction", priced(2_199_999_999));
    assert!(refusal.message.contains("replacement transaction underpriced"));
    let second = node.ask("eth_sendTransaction", priced(2_200_000_000));
    assert!(node.ask("eth_getTransactionByHash", json!([first])).is_null());
    node.ask("evm_setAutomine", json!([true]));
    assert_eq!(node.head()["transactions"], json!([second]));
}

#[test]
fn a_revert_drops_what_came_to_the_pool_after_the_snapshot() {
    let node = TestNode::manual();
    node.send(transfer(ALICE, 0, 1));
    let snapshot = node.ask("evm_snapshot", json!([]));
    node.send(transfer(BOB, 0, 1));
    node.ask("evm_revert", json!([snapshot]));
    assert_eq!(status(&node), (1, 0));
}

#[test]
fn refusals_have_the_words_that_clients_look_for() {
    for node in [TestNode::new(), TestNode::manual()] {
        node.send(transfer(ALICE, 0, 1));
        node.tick();
        for (fields, words) in [
            (json!({ "nonce": 0 }), "nonce too low"),
            (json!({ "value": U256::MAX >> 1 }), "insufficient funds"),
            (json!({ "gas": 20_999 }), "intrinsic gas too low"),
            (json!({ "gas": 30_000_001 }), "intrinsic gas too high"),
            (json!({ "maxFeePerGas": 1 }), "max fee per gas less than block base fee"),
            (json!({ "chainId": 1 }), "invalid chain id"),
            (json!({ "from": STRANGER }), "unknown account"),
        ] {
            let mut tx = fields;
            tx["to"] = json!(BOB);
            let message = node.refusal("eth_sendTransaction", json!([tx])).message;
            assert!(message.contains(words), "{message}");
        }
        assert_eq!(status(&node), (0, 0));
    }
}

#[test]
fn two_impersonated_senders_of_one_transaction_get_two_hashes() {
    let node = TestNode::new();
    let contract = node.place(1, "STOP").to_string().to_lowercase();
    let receipts = [STRANGER, &contract].map(|sender| {
        node.ask("hardhat_impersonateAccount", json!([sender]));
        node.ask("hardhat_setBalance", json!([sender, "0xde0b6b3a7640000"]));
        let receipt = node.send(transfer(sender, 0, 1));
        assert_eq!(receipt["from"], sender);
        receipt
    });
    assert_ne!(receipts[0]["transactionHash"], receipts[1]["transactionHash"]);
}

#[test]
fn a_failing_transaction_is_mined() {
    let node = TestNode::new();
    assert_eq!(node.send(json!({ "to": node.place(1, "PUSH0 PUSH0 REVERT") }))["status"], "0x0");
}

#[test]
fn every_hardfork_mines_and_traces() {
    for hardfork in pila_ethereum::Upgrade::ALL {
        let chain = pila_node::ChainOptions { hardfork: Some(hardfork), ..Default::default() };
        let node = Node::open(Store::temporary(), Options { chain, ..Options::default() }).unwrap();
        let init = code("PUSH1 7 PUSH1 0 SSTORE");
        let hash = node.request("eth_sendTransaction", json!([{ "input": init }])).unwrap();
        let receipt = node.request("eth_getTransactionReceipt", json!([hash])).unwrap();
        let slot = node.request("eth_getStorageAt", json!([receipt["contractAddress"], "0x0"]));
        assert_eq!(slot.unwrap(), word(7), "{hardfork}");
        let trace = node.request("debug_traceTransaction", json!([hash])).unwrap();
        assert_eq!(trace["gas"], number(&receipt["gasUsed"]), "{hardfork}");
    }
}

#[test]
fn a_transaction_may_offer_more_gas_than_it_may_burn() {
    let node = TestNode::new();
    node.ask("anvil_setBlockGasLimit", json!([1_u64 << 50]));
    let send = |to| json!({ "to": to, "gas": 1_000_000_000_000_u64 });
    assert_eq!(node.send(send(node.place(1, COUNTER)))["status"], "0x1");
    let hungry = node.place(2, "PUSH0 PUSH4 0x05000000 MSTORE");
    let refusal = node.refusal("eth_sendTransaction", json!([send(hungry)]));
    assert!(refusal.message.contains("10000000000"), "{refusal}");
}

/// Long inputs to many contracts make the node run the block in parallel.
#[test]
fn a_full_mempool_is_mined_as_its_transactions_would_be_one_by_one() {
    // Works for a while. Then every eighth call counts, and every 16th logs its number to the console.
    let code = "
               PUSH2 3000
        work:  JUMPDEST PUSH1 1 SWAP1 SUB DUP1 PUSH @work JUMPI
               PUSH0 CALLDATALOAD DUP1 PUSH1 7 AND PUSH @end JUMPI
               PUSH0 SLOAD PUSH1 1 ADD DUP1 PUSH0 SSTORE PUSH0 MSTORE PUSH1 32 PUSH0 LOG0
               DUP1 PUSH1 15 AND PUSH @end JUMPI
               PUSH4 0xf82c50f1 PUSH0 MSTORE PUSH1 32 MSTORE
               PUSH0 PUSH0 PUSH1 36 PUSH1 28 PUSH11 0x636f6e736f6c652e6c6f67 GAS STATICCALL
        end:   JUMPDEST";
    let [one_by_one, together] = [Mining::default(), Mining::Manual].map(|mining| {
        let lines = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
        let heard = lines.clone();
        let observer = move |event| {
            if let pila_node::Event::Console(line) = event {
                heard.lock().unwrap().push(line);
            }
        };
        let node = TestNode::with(Options { mining, observer: Some(Box::new(observer)), ..Options::default() });
        let contracts: Vec<_> = (0..7).map(|index| node.place(index, code)).collect();
        let send = |index: u64| {
            let input = Bytes::from([&U256::from(index).to_be_bytes::<32>()[..], &[1; 200]].concat());
            let from = [ALICE, BOB][index as usize % 2];
            let tx = json!({ "from": from, "to": contracts[index as usize % 7], "input": input, "gas": "0x40000", "gasPrice": "0x100000000" });
            node.ask("eth_sendTransaction", json!([tx]))
        };
        let hashes: Vec<_> = (0..64).map(send).collect();
        node.tick();
        let receipts = hashes.iter().map(|hash| node.ask("eth_getTransactionReceipt", json!([hash])));
        let results: Vec<_> = receipts.map(|it| (number(&it["gasUsed"]), it["logs"][0]["data"].clone())).collect();
        let lines = lines.lock().unwrap().clone();
        (results, lines)
    });
    assert_eq!(together.1, ["0", "16", "32", "48"]);
    assert_eq!(together, one_by_one);
}

#[test]
fn counts_and_next_nonces_follow_any_sequence_of_changes_to_the_pool() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut node = TestNode::manual();
    let mut snapshot = node.ask("evm_snapshot", json!([]));
    let mut hashes = Vec::new();
    for _ in 0..300 {
        let sender = [ALICE, BOB][rng.usize(..2)];
        let mined = number(&node.ask("eth_getTransactionCount", json!([sender, "latest"])));
        match rng.u8(..20) {
            0 => _ = node.tick(),
            1 => {
                node.ask("evm_revert", json!([snapshot]));
                snapshot = node.ask("evm_snapshot", json!([]));
            }
            2 => _ = node.ask("anvil_setNonce", json!([sender, mined + 1])),
            3 => node = node.restart(Mining::Manual),
            4..8 => {
                _ = rng.choice(&hashes).map(|hash| node.ask("anvil_dropTransaction", json!([hash])))
            }
            _ => {
                let tx = transfer(sender, mined + rng.u64(..6), 1);
                hashes.extend(node.node.request("eth_sendTransaction", json!([tx])).ok());
            }
        }
        let (mut pending, mut all) = (0, 0);
        for sender in [ALICE, BOB] {
            let content = node.ask("txpool_contentFrom", json!([sender]));
            let halves = ["pending", "queued"].map(|half| content[half].as_object().unwrap());
            let nonces: Vec<u64> =
                halves.iter().flat_map(|it| it.keys()).map(|it| it.parse().unwrap()).collect();
            let count = |tag| number(&node.ask("eth_getTransactionCount", json!([sender, tag])));
            let gap = (count("latest")..).find(|nonce| !nonces.contains(nonce)).unwrap();
            assert_eq!(count("pending"), gap);
            pending += gap - count("latest");
            all += nonces.len() as u64;
        }
        assert_eq!(status(&node), (pending, all - pending));
    }
}
