//! N3 transactions that take long to run.

use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    Encoding,
    n3::{Account, Block, Scopes, Signer, Transaction},
};
use pila_neo_format::{Dialect, asm::assemble};
use pila_node::RelayedTransaction;

use super::*;

/// With [`MOST_GAS`], this runs for a minute or more on any machine.
const ENDLESS: &str = "PUSH 65536 NEWBUFFER CONVERT ByteString DUP CONVERT Buffer CONVERT ByteString \
    again: OVER OVER EQUAL DROP JMP @again";
const MOST_GAS: u64 = 1_400;

fn sender() -> Account {
    Account::new(pila_neo::Key::of_text("sender"))
}

fn testnet(limit_ms: u32) -> Testnet {
    let mut testnet = Testnet { neo_time_limit_ms: limit_ms.try_into().ok(), ..Testnet::new() };
    testnet.genesis.neo_funded.insert(sender().hash());
    testnet
}

/// A transaction with more GAS gets a higher priority in the mempool.
fn transaction(nonce: u32, text: &str, gas: u64) -> Transaction {
    let mut tx = Transaction {
        nonce,
        system_fee: gas * 100_000_000,
        network_fee: 10_000_000 + gas * 10_000,
        valid_until_block: 1_000,
        signers: vec![Signer::new(sender().hash(), Scopes::CalledByEntry)],
        script: assemble(Dialect::N3, text).unwrap(),
        ..Transaction::default()
    };
    tx.witnesses = vec![sender().witness(&tx.signed_data(77))];
    tx
}

impl TestNode {
    /// Admits a transaction as if a peer had relayed it, which skips the test invocation.
    fn admit(&self, tx: &Transaction) -> Result<(), pila_node::RpcError> {
        Ok(self.replica().admit(&RelayedTransaction::Neo(tx.to_bytes().into()))?)
    }

    fn has_mined(&self, tx: &Transaction) -> bool {
        self.replica().node().neo_request("gettransactionheight", json!([tx.hash()])).is_ok()
    }
}

#[test]
fn a_client_is_told_that_its_transaction_runs_for_too_long() {
    let testnet = testnet(100);
    let node = testnet.isolated("node");
    let raw = BASE64_STANDARD.encode(transaction(0, ENDLESS, MOST_GAS).to_bytes());
    let error = node.replica().node().neo_request("sendrawtransaction", json!([raw])).unwrap_err();
    assert!(error.code == -505 && error.to_string().contains("more than 100ms"), "{error}");
    assert!(!node.replica().has_ready_transactions());
}

#[test]
fn a_slow_transaction_is_not_proposed_or_pooled_again_and_keeps_no_other_out() {
    let testnet = testnet(500);
    let node = testnet.isolated("node");
    let slow = transaction(0, ENDLESS, MOST_GAS);
    let quick = transaction(1, "PUSH1", 1);
    [&slow, &quick].into_iter().for_each(|tx| node.admit(tx).unwrap());

    let proposed = Block::from_bytes(&node.build(&testnet.keys(1)).neo).unwrap();
    assert_eq!(proposed.transactions, [quick]);
    assert!(node.has_logged(&format!("dropped {}", slow.hash())));
    assert_eq!(node.admit(&slow).unwrap_err().code, -505);
}

#[test]
fn the_limit_does_not_apply_to_another_proposers_block() {
    let mut testnet = testnet(600_000);
    let builder = testnet.isolated("builder");
    testnet.neo_time_limit_ms = 1.try_into().ok();
    let verifier = testnet.isolated("verifier");
    builder.admit(&transaction(0, ENDLESS, 2)).unwrap();

    let proposal = builder.build(&testnet.keys(1));
    assert_eq!(Block::from_bytes(&proposal.neo).unwrap().transactions.len(), 1);
    assert!(proposal.execute(verifier.replica(), &testnet.keys(1), &verifier.head()).is_ok());
}

#[test]
fn a_cluster_drops_a_slow_transaction_and_then_idles() {
    let testnet = testnet(500);
    let nodes = [0, 1, 2, 3].map(|index| testnet.validator(index));
    wait_until_idle(&nodes);
    let slow = transaction(0, ENDLESS, MOST_GAS);
    let quick = transaction(1, "PUSH1", 1);
    nodes.iter().for_each(|node| _ = node.admit(&slow));
    nodes[0].admit(&quick).unwrap();
    nodes[0].pay();

    until("the quick transaction", || nodes[3].has_mined(&quick).then_some(()));
    until("empty pools", || {
        nodes.iter().all(|node| !node.replica().has_ready_transactions()).then_some(())
    });
    wait_until_idle(&nodes);
    assert!(!nodes[0].has_mined(&slow));
}

#[test]
fn a_loop_that_moves_a_large_array_becomes_final() {
    let testnet = testnet(60_000);
    let nodes = [0, 1, 2, 3].map(|index| testnet.validator(index));
    wait_until_idle(&nodes);
    let moves = format!(
        "INITSSLOT 1 {} PUSH 2000 PACK STSFLD0 again: LDSFLD0 PUSHNULL STSFLD0 STSFLD0 JMP @again",
        "NEWARRAY0 ".repeat(2_000)
    );
    let tx = transaction(0, &moves, 5);
    nodes.iter().for_each(|node| _ = node.admit(&tx));
    until("the transaction", || nodes.iter().all(|node| node.has_mined(&tx)).then_some(()));
}
