//! The pools and blocks of a cluster's nodes, with the test in place of consensus.

use std::{
    ops::RangeInclusive,
    sync::{Arc, Mutex},
};

use alloy_consensus::TxEip1559;
use alloy_eips::Encodable2718;
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_ethereum::Key;
use pila_neo::{Encoding, n3};
use pila_node::{ClusterGenesis, Network, PayloadAttributes, RelayedTransaction, Replica};
use pila_store::{StoreError, View};

use super::*;

const ETHER: u128 = 1_000_000_000_000_000_000;
const GAS: u64 = 100_000_000;

#[derive(Default)]
struct Outbox(Mutex<Vec<RelayedTransaction>>);

impl Network for Outbox {
    fn relay(&self, tx: RelayedTransaction) {
        self.0.lock().unwrap().push(tx);
    }

    fn peer_count(&self) -> usize {
        0
    }

    fn catching_up(&self) -> Option<RangeInclusive<u64>> {
        None
    }

    fn status(&self) -> Value {
        Value::Null
    }

    fn certificate(&self, _: &View, _: u64) -> Result<Value, StoreError> {
        Ok(Value::Null)
    }
}

fn key() -> Key {
    Key::new(B256::repeat_byte(7)).unwrap()
}

fn neo_account() -> n3::Account {
    n3::Account::new(pila_neo::Key::of_text("payer"))
}

/// Clients ask the first node. The second proposes.
struct Pair([Replica; 2], Arc<Outbox>);

impl Pair {
    fn new() -> Self {
        let genesis = ClusterGenesis {
            digest: B256::ZERO,
            time: 1_700_000_000,
            chain_id: 77,
            balances: vec![(key().address(), U256::from(ETHER))],
            neo_network: 77,
            neo_committee: vec![pila_neo::Key::of_text("member").public()],
            neo_funded: vec![neo_account().hash()],
            rewards_by_votes_at_election: false,
            hardfork: pila_ethereum::Upgrade::Osaka,
        };
        let outbox = Arc::<Outbox>::default();
        let open = |()| {
            Replica::open(
                Store::temporary(),
                &genesis,
                Options::default(),
                std::time::Duration::from_secs(60),
                outbox.clone(),
            )
        };
        Self([(); 2].map(open).map(Result::unwrap), outbox)
    }

    fn send(&self, nonce: u64, price: u128, value: u128) -> Result<Value, RpcError> {
        let tx = TxEip1559 {
            chain_id: 77,
            nonce,
            gas_limit: 21_000,
            max_fee_per_gas: price,
            max_priority_fee_per_gas: price / 2,
            to: Address::repeat_byte(0xb0).into(),
            value: U256::from(value),
            ..Default::default()
        };
        let raw = Bytes::from(key().sign_transaction(tx.into()).encoded_2718());
        self.0[0].node().request("eth_sendRawTransaction", json!([raw]))
    }

    fn send_neo(&self, tx: &n3::Transaction) -> Result<Value, RpcError> {
        let raw = BASE64_STANDARD.encode(tx.to_bytes());
        self.0[0].node().neo_request("sendrawtransaction", json!([raw]))
    }

    /// Makes the next height final on both. Gives the hashes of Ethereum's transactions in it, and
    /// how many N3's block has.
    fn agree(&self) -> (Value, usize) {
        let [follower, proposer] = &self.0;
        self.1.0.lock().unwrap().drain(..).for_each(|tx| proposer.admit(&tx).unwrap());
        let (_, time, _) = proposer.head().unwrap();
        let attributes = PayloadAttributes { time: time + 1, randomness: B256::ZERO, primary: 0 };
        let (blocks, executed) = proposer.build(&attributes).unwrap();
        proposer.commit(executed, b"c", Vec::new()).unwrap();
        follower.commit(follower.execute(&attributes, &blocks).unwrap(), b"c", Vec::new()).unwrap();
        let block = follower.node().request("eth_getBlockByNumber", json!(["latest", false]));
        let neo_count = n3::Block::from_bytes(&blocks.neo).unwrap().transactions.len();
        (block.unwrap()["transactions"].take(), neo_count)
    }

    fn has_ready_transactions(&self) -> [bool; 2] {
        self.0.each_ref().map(Replica::has_ready_transactions)
    }
}

fn neo_transaction(edit: impl FnOnce(&mut n3::Transaction)) -> n3::Transaction {
    let mut tx = n3::Transaction {
        system_fee: GAS,
        network_fee: GAS,
        valid_until_block: 100,
        signers: vec![n3::Signer::new(neo_account().hash(), n3::Scopes::CalledByEntry)],
        script: vec![pila_neo_format::n3::PUSH1],
        ..Default::default()
    };
    edit(&mut tx);
    tx.witnesses = vec![neo_account().witness(&tx.signed_data(77))];
    tx
}

const PRICE: u128 = 2_000_000_000;

#[test]
fn a_replacement_reaches_the_proposer_and_the_first_is_never_mined() {
    let pair = Pair::new();
    pair.send(0, PRICE, 1).unwrap();
    assert!(pair.send(0, PRICE + 1, 2).unwrap_err().message.contains("underpriced"));
    let second = pair.send(0, 2 * PRICE, 2).unwrap();
    assert_eq!(pair.agree().0, json!([second]));
    assert_eq!(pair.has_ready_transactions(), [false; 2]);
    assert!(pair.send(0, 3 * PRICE, 3).unwrap_err().message.contains("nonce too low"));
}

#[test]
fn one_behind_a_gap_is_no_work_until_the_gap_is_filled() {
    let pair = Pair::new();
    let later = pair.send(1, PRICE, 1).unwrap();
    assert_eq!((pair.agree().0, pair.has_ready_transactions()), (json!([]), [false; 2]));
    let first = pair.send(0, PRICE, 1).unwrap();
    assert_eq!(pair.agree().0, json!([first, later]));
}

#[test]
fn one_that_its_sender_can_no_longer_pay_leaves_every_pool() {
    let pair = Pair::new();
    let [first, _] = [0, 1].map(|nonce| pair.send(nonce, PRICE, ETHER / 3 * 2).unwrap());
    assert_eq!((pair.agree().0, pair.has_ready_transactions()), (json!([first]), [false; 2]));
}

#[test]
fn an_n3_transaction_is_pooled_and_mined_once() {
    let (pair, tx) = (Pair::new(), neo_transaction(|_| ()));
    pair.send_neo(&tx).unwrap();
    assert_eq!(pair.send_neo(&tx).unwrap_err().code, -503);
    assert_eq!((pair.agree().1, pair.has_ready_transactions()), (1, [false; 2]));
    assert_eq!(pair.send_neo(&tx).unwrap_err().code, -501);
}

#[test]
fn n3s_pool_takes_no_more_fees_than_a_sender_has() {
    let pair = Pair::new();
    let costly = |nonce| neo_transaction(|tx| (tx.nonce, tx.network_fee) = (nonce, 600_000 * GAS));
    pair.send_neo(&costly(1)).unwrap();
    assert_eq!(pair.send_neo(&costly(2)).unwrap_err().code, -511);
}

#[test]
fn of_two_n3_transactions_that_conflict_the_better_paying_is_mined() {
    let (pair, first) = (Pair::new(), neo_transaction(|_| ()));
    let rival = neo_transaction(|tx| {
        (tx.network_fee, tx.attributes) = (2 * GAS, vec![n3::Attribute::Conflicts(first.hash())]);
    });
    [&first, &rival].into_iter().for_each(|tx| drop(pair.send_neo(tx).unwrap()));
    assert_eq!([(); 2].map(|()| pair.agree().1), [1, 0]);
    let log = |tx: &n3::Transaction| {
        pair.0[0].node().neo_request("getapplicationlog", json!([tx.hash()]))
    };
    assert!(log(&rival).is_ok() && log(&first).is_err());
    assert!(!pair.has_ready_transactions()[1]);
}
