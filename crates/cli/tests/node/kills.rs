//! Killing a process at random moments, on each of the three chains.

use std::{fs, process::Stdio, sync::Arc, thread, time::Duration};

use alloy_primitives::B256;
use alloy_trie::{TrieAccount, root};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_ethereum::Chain;
use pila_neo::{
    Encoding, legacy,
    n3::{self, Account, Scopes, Signer},
};
use pila_neo_format::{Dialect, Hash160, Hash256, ScriptBuilder};
use pila_store::{Store, View};
use running::try_request;

use super::*;

/// The stored head's state root, and one computed from the stored accounts by another library.
fn stored_and_fresh_root(store: Arc<Store>) -> (B256, B256) {
    let chain = Chain::new(store, None);
    let ledger = chain.latest().unwrap();
    let accounts = ledger.accounts().unwrap().into_iter().map(|(address, account)| {
        let storage_root = root::storage_root_unhashed(
            account.storage.into_iter().map(|(key, value)| (key.into(), value)),
        );
        (
            address,
            TrieAccount {
                nonce: account.nonce,
                balance: account.balance,
                storage_root,
                code_hash: account.code.hash(),
            },
        )
    });
    (ledger.head().state_root, root::state_root_unhashed(accounts))
}

/// Sends until the node is gone. Gives the acknowledged hashes.
fn load(port: u16, sender: &Value) -> Vec<Value> {
    let send = || {
        try_request(
            port,
            "eth_sendTransaction",
            json!([{ "from": sender, "to": COUNTER, "gas": 100_000 }]),
        )
    };
    std::iter::from_fn(send)
        .map(|reply| reply.get("result").expect("no send is refused").clone())
        .collect()
}

/// Sends one NEO a block to the zero account, until the node is gone.
fn load_neo(port: u16, round: u32) -> Vec<Value> {
    let (committee, mut script) = (Account::committee(), ScriptBuilder::new(Dialect::N3));
    script.call(
        *n3::NEO,
        "transfer",
        &[committee.hash().into(), Hash160::default().into(), 1.into(), 0.into()],
    );
    let (script, signers) =
        (script.finish(), vec![Signer::new(committee.hash(), Scopes::CalledByEntry)]);
    let model = n3::Transaction {
        system_fee: 1 << 24,
        network_fee: 1 << 24,
        valid_until_block: 80_000,
        signers,
        script,
        ..Default::default()
    };
    let send = |nonce| {
        let mut tx = n3::Transaction { nonce, ..model.clone() };
        tx.witnesses.push(committee.witness(&tx.signed_data(1_234_567)));
        try_request(port, "sendrawtransaction", json!([BASE64_STANDARD.encode(tx.to_bytes())]))
    };
    (round << 16..).map_while(send).map(|reply| reply["result"]["hash"].clone()).collect()
}

/// Runs the stored N3 blocks that `replay` lacks on it, and checks that the tokens' storage is then the same.
fn replayed(store: &Store, mut replay: n3::Ledger, acknowledged: &[Value]) -> n3::Ledger {
    let stored = n3::Ledger::open(store.synced()).unwrap().unwrap();
    for hash in acknowledged {
        assert!(
            stored
                .executions(hash.as_str().unwrap().parse::<Hash256>().unwrap())
                .unwrap()
                .is_some()
        );
    }
    while let Some(block) = stored.block(replay.head().index + 1).unwrap() {
        replay = replay.execute(&block).unwrap().0;
    }
    let tokens = |ledger: &n3::Ledger| {
        (ledger.head().clone(), [-5, -6].map(|id| ledger.find(id, &[], 0, 99).unwrap()))
    };
    assert_eq!(tokens(&stored), tokens(&replay));
    replay
}

#[test]
fn a_hundred_kills_under_load_lose_nothing() {
    let (folder, mut random) = (folder(), fastrand::Rng::with_seed(5));
    let mut node = Running::start(folder.path(), &["--accounts", "3"]);
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    node.count();
    let (senders, mut all) = (node.ask("eth_accounts", json!([])), Vec::new());
    let mut replay = n3::Ledger::genesis(View::default(), n3::Settings::default(), &[]).unwrap();
    for round in 0..100 {
        let (port, neo_port) = (node.port, node.neo_port);
        let (acknowledged, of_neo): (Vec<_>, _) = thread::scope(|scope| {
            let neo_client = scope.spawn(move || load_neo(neo_port, round));
            let clients = [0, 1, 2].map(|index| {
                scope.spawn({
                    let sender = &senders[index];
                    move || load(port, sender)
                })
            });
            thread::sleep(Duration::from_micros(random.u64(..60_000)));
            drop(node);
            (
                clients.into_iter().flat_map(|client| client.join().unwrap()).collect(),
                neo_client.join().unwrap(),
            )
        });
        // On a copy, so that the node itself meets the file as the kill left it.
        let copy = TempDir::new().unwrap();
        fs::copy(folder.path().join(".pila/chain.db"), copy.path().join("chain.db")).unwrap();
        // Opened once, as a process that another test is starting may share its lock for a moment.
        let store = Arc::new(Store::open(copy.path()).unwrap());
        let (stored, fresh) = stored_and_fresh_root(store.clone());
        assert_eq!(stored, fresh, "round {round}");
        replay = replayed(&store, replay, &of_neo);

        node = Running::start(folder.path(), &[]);
        assert!(node.greeting.contains("Resumed the chain in .pila"));
        assert_eq!(
            node.ask("eth_getBlockByNumber", json!(["latest", false]))["stateRoot"],
            json!(fresh)
        );
        all.extend(acknowledged.clone());
        for hash in if round == 99 { &all } else { &acknowledged } {
            // Each block counts once, so its log and the state at it both give its number.
            let receipt = node.ask("eth_getTransactionReceipt", json!([hash]));
            let block = &receipt["blockNumber"];
            let slot = node.ask("eth_getStorageAt", json!([COUNTER, "0x0", block]));
            assert_eq!([number(&receipt["logs"][0]["data"]), number(&slot)], [number(block); 2]);
        }
    }
    assert!(all.len() > 100 && replay.head().index > 20);
}

#[test]
fn a_hundred_kills_of_a_legacy_send_lose_nothing() {
    let (folder, mut random, mut acknowledged) = (folder(), fastrand::Rng::with_seed(6), 0);
    neo::deploy(folder.path(), "legacy", "token", &[]);
    let start = std::time::Instant::now();
    neo::done(folder.path(), "send token mint alice");
    let usual = start.elapsed().as_micros() as u64;
    for _ in 0..100 {
        let mut command = Command::new(PILA);
        command
            .args("send token transfer alice bob 1 --from alice --json".split(' '))
            .current_dir(&folder);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        thread::sleep(Duration::from_micros(random.u64(..2 * usual)));
        child.kill().unwrap();
        let printed = serde_json::from_slice::<Value>(&child.wait_with_output().unwrap().stdout);

        let store = Store::open(&folder.path().join(".pila")).unwrap();
        let ledger = legacy::Ledger::open(store.synced()).unwrap();
        if let Ok(printed) = printed {
            assert!(
                ledger
                    .transaction(printed["txid"].as_str().unwrap().parse().unwrap())
                    .unwrap()
                    .is_some()
            );
            acknowledged += 1;
        }
        let token = Hash160::from_bytes(&ledger.note(b"name token").unwrap().unwrap()).unwrap();
        let balance = |name| {
            let account = pila_neo::Key::of_text(name).public().account(Dialect::Legacy);
            pila_neo_format::binary::signed(
                &ledger.stored(token, &account.0).unwrap().unwrap_or_default(),
            )
        };
        let transfers = i64::from(ledger.head().index) - 2;
        assert_eq!([balance("pila alice"), balance("pila bob")], [1_000 - transfers, transfers]);
    }
    println!("{acknowledged} of 100 sends were acknowledged before their kill");
}

/// Places code and reverts it, which compacts the file each time, and counts in between. Gives the
/// count that was last acknowledged when the node is gone.
fn churn(port: u16, mut acknowledged: u64) -> u64 {
    let ask = |method, params| Some(try_request(port, method, params)?["result"].take());
    let mut round = || {
        let hash = ask("eth_sendTransaction", json!([{ "to": COUNTER, "gas": 100_000 }]))?;
        acknowledged = number(&ask("eth_getTransactionReceipt", json!([hash]))?["logs"][0]["data"]);
        let snapshot = ask("evm_snapshot", json!([]))?;
        let code = format!("0x{acknowledged:016x}{}", "00".repeat(1_500_000));
        ask("anvil_setCode", json!([STRANGER, code]))?;
        ask("evm_revert", json!([snapshot]))
    };
    while round().is_some() {}
    acknowledged
}

#[test]
fn kills_while_space_is_given_back_lose_nothing() {
    let (folder, mut random) = (folder(), fastrand::Rng::with_seed(7));
    let copy = folder.path().join(".pila/chain.new");
    let mut node = Running::start(folder.path(), &[]);
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    let (mut acknowledged, mut unfinished_copies) = (node.count(), 0);
    for round in 0..30 {
        let port = node.port;
        let client = thread::spawn(move || churn(port, acknowledged));
        while !copy.exists() {
            assert!(!client.is_finished());
            thread::sleep(Duration::from_micros(100));
        }
        // Some kills fall within the copying, and some just after the copy has taken the file's place.
        thread::sleep(Duration::from_micros(random.u64(..1 << (round % 16))));
        drop(node);
        acknowledged = client.join().unwrap();
        unfinished_copies += u32::from(copy.exists());

        node = Running::start(folder.path(), &[]);
        let stored = number(&node.ask("eth_getStorageAt", json!([COUNTER, "0x0"])));
        assert!((acknowledged..=acknowledged + 1).contains(&stored), "round {round}");
        assert_eq!(number(&node.ask("eth_blockNumber", json!([]))), stored);
        acknowledged = stored;
    }
    assert!(unfinished_copies > 0 && !copy.exists());
}
