//! Clusters of processes, and the commands around them.
#![cfg(unix)]

mod commands;
mod faults;
mod manual;
mod names;
mod net;
mod partition;
mod stored;
#[path = "../command/transcript.rs"]
mod transcript;
mod wallet;

use std::{thread, time::Duration};

use alloy_primitives::Address;
use net::{Net, Node, PILA, number, pila, until};
use pila_neo_format::{Hash, Hash160};
use serde_json::{Value, json};
use wallet::{Chains, Wallet, raw_neo};

const PAYEE: Address = Address::repeat_byte(0xb0);
const NEO_PAYEE: Hash160 = Hash([0xb0; 20]);

/// One account, which pays one unit of a token on each chain at a time.
struct Payer {
    wallet: Wallet,
    chains: Chains,
    token: Address,
    payments: u64,
}

impl Payer {
    fn new(index: usize, node: &Node) -> Self {
        let mut wallet = Wallet::new(index);
        Self { token: wallet.deploy_token(node), chains: Chains::of(node), wallet, payments: 0 }
    }

    /// Gives what waits for both receipts on a node.
    fn send(&mut self, node: &Node) -> impl Fn(&Node) + use<> {
        let raw = self.wallet.transfer(self.chains, self.token, PAYEE, 1);
        let tx = self.wallet.transfer_neo(self.chains, NEO_PAYEE);
        let hash = node.ask("eth_sendRawTransaction", json!([raw]));
        node.ask_neo("sendrawtransaction", raw_neo(&tx));
        self.payments += 1;
        move |node| {
            let ask = || node.ask("eth_getTransactionReceipt", json!([hash]));
            assert_eq!(
                until("a receipt", || Some(ask()).filter(Value::is_object))["status"],
                "0x1"
            );
            node.wait_for_neo(tx.hash());
        }
    }

    fn pay(&mut self, node: &Node) {
        self.send(node)(node);
    }

    /// Waits until the nodes have the same blocks, with every payment in their state.
    fn assert_agreed<'a>(&self, nodes: impl IntoIterator<Item = &'a Node>) {
        let nodes: Vec<_> = nodes.into_iter().collect();
        let height = nodes.iter().map(|node| node.height()).max().unwrap();
        assert_same_chains(&nodes, height);
        for node in nodes {
            let balances = (node.tokens_of(self.token, PAYEE), node.gas_of(NEO_PAYEE));
            assert_eq!(balances, (self.payments, self.payments));
        }
    }
}

fn assert_same_chains(nodes: &[&Node], height: u64) {
    let chains = |node: &Node| {
        until("a node to catch up", || (node.height() >= height).then_some(()));
        let blocks = |height: u64| {
            let ethereum = node.ask("eth_getBlockByNumber", json!([format!("{height:#x}"), true]));
            (ethereum, node.ask_neo("getblock", json!([height])))
        };
        (0..=height).map(blocks).collect::<Vec<_>>()
    };
    let first = chains(nodes[0]);
    nodes[1..].iter().for_each(|node| assert!(chains(node) == first, "the chains differ"));
}

/// Four running validators, whose genesis funds the first four wallets.
fn four() -> Net {
    let mut net = Net::init(4, &["--fund", &Wallet::addresses(4)]);
    net.start(0..4);
    net
}

/// Long enough for several rounds, had there been a quorum.
fn linger() {
    thread::sleep(Duration::from_secs(4));
}

#[test]
fn transfers_sent_to_any_node_give_the_same_chains_on_all() {
    let net = four();
    let mut payer = Payer::new(0, net.node(0));
    for validator in (0..4).cycle().take(12) {
        payer.pay(net.node(validator));
    }
    payer.assert_agreed(net.running());

    let certificate = net.node(2).ask("pila_getCertificate", json!([2]));
    assert!(certificate["signatures"].as_array().unwrap().len() >= 3, "{certificate}");
    assert_eq!(net.node(2).ask("net_peerCount", json!([])), "0x3");
    assert_eq!(net.node(2).ask("eth_syncing", json!([])), false);
    for node in net.running() {
        assert!(!node.printed().contains("refused"), "{}", node.printed());
    }
}

#[test]
fn an_idle_cluster_makes_no_blocks_even_with_a_transaction_behind_a_gap() {
    let net = four();
    let mut payer = Payer::new(0, net.node(0));
    let [first, second] =
        [(); 2].map(|()| payer.wallet.transfer(payer.chains, payer.token, PAYEE, 1));
    let height = net.wait_for_sync();
    net.node(1).ask("eth_sendRawTransaction", json!([second]));
    linger();
    net.running().for_each(|node| assert_eq!(node.height(), height));
    assert_eq!(
        net.node(2).ask("txpool_status", json!([])),
        json!({ "pending": "0x0", "queued": "0x1" })
    );

    net.node(3).transact(&first);
    until("both transfers", || (net.node(0).tokens_of(payer.token, PAYEE) == 2).then_some(()));
}

#[test]
fn one_empty_block_follows_the_last_transaction_for_clients_that_wait_for_a_new_block() {
    let net = four();
    let mut payer = Payer::new(0, net.node(0));
    net.wait_for_sync();
    let receipt = net.node(1).transact(&payer.wallet.transfer(payer.chains, payer.token, PAYEE, 1));
    let height = net.wait_for_sync();
    linger();
    assert_eq!([height, net.node(1).height()], [number(&receipt["blockNumber"]) + 1; 2]);
}

#[test]
fn heights_are_paced_however_fast_transactions_come() {
    let net = four();
    let mut payer = Payer::new(0, net.node(0));
    let (first, start) = (net.wait_for_sync(), std::time::Instant::now());
    for _ in 0..10 {
        net.node(0).transact(&payer.wallet.transfer(payer.chains, payer.token, PAYEE, 1));
    }
    assert!(u128::from(net.node(0).height() - first) <= 2 + start.elapsed().as_millis() / 150);
}

#[test]
fn a_follower_serves_reads_and_passes_transactions_on() {
    let mut net = four();
    let mut payer = Payer::new(0, net.node(0));
    payer.pay(net.node(1));
    assert_eq!(pila(net.dir.path(), &["cluster", "follow", "net/node0", "net/reader"]).0, 0);
    let reader = net.run("reader");
    payer.assert_agreed([net.node(1), &reader]);
    payer.pay(&reader);

    // The validators do not know where it is, so it must dial them again.
    net.kill(0..4);
    net.start(0..4);
    payer.pay(&reader);
    payer.assert_agreed(net.running().chain([&reader]));
    assert!(!reader.printed().contains("Voting"));
}

#[test]
fn a_cluster_has_no_development_accounts_or_methods() {
    let mut net = Net::init(4, &[]);
    net.start([0]);
    let node = net.node(0);
    assert_eq!(node.ask("eth_accounts", json!([])), json!([]));
    assert_eq!(
        node.ask("eth_getBalance", json!(["0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266"])),
        "0x0"
    );
    assert_ne!(node.ask("eth_chainId", json!([])), "0x7a69");
    assert_ne!(node.ask_neo("getversion", json!([]))["protocol"]["network"], 1_234_567);
    assert_eq!(node.gas_of(pila_neo::n3::Account::committee().hash()), 0);
    assert!(!node.ask_neo("listplugins", json!([])).to_string().contains("Oracle"));

    let ethereum = [
        "anvil_setBalance",
        "evm_mine",
        "evm_increaseTime",
        "hardhat_reset",
        "eth_sendTransaction",
        "eth_sign",
    ];
    let neo = ["pila_mine", "pila_increaseTime", "pila_revert", "submitblock"];
    for (client, methods) in [(&node.ethereum, &ethereum[..]), (&node.neo, &neo)] {
        for method in methods {
            let error = client.request(method, json!([])).unwrap_err().to_string();
            assert!(error.contains("does not exist in a cluster"), "{error}");
        }
    }
}
