//! What is acknowledged stays, whatever happens to the process or the disk.

use std::{fs, io::Read, net::TcpListener, sync::Arc, thread, time::Duration};

use alloy_primitives::B256;
use alloy_trie::{TrieAccount, root};
use pila_ethereum::Chain;
use pila_store::Store;
use running::try_request;

use super::*;

/// The stored head's state root, and one computed from the stored accounts by another library.
fn stored_and_fresh_root(folder: &Path) -> (B256, B256) {
    let chain = Chain::new(Arc::new(Store::open(folder).unwrap()), None);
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

#[test]
fn a_hundred_kills_under_load_lose_nothing() {
    let (folder, mut random) = (folder(), fastrand::Rng::with_seed(5));
    let mut node = Running::start(folder.path(), &["--accounts", "3"]);
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    node.count();
    let (senders, mut all) = (node.ask("eth_accounts", json!([])), Vec::new());
    for round in 0..100 {
        let port = node.port;
        let acknowledged: Vec<_> = thread::scope(|scope| {
            let clients = [0, 1, 2].map(|index| {
                scope.spawn({
                    let sender = &senders[index];
                    move || load(port, sender)
                })
            });
            thread::sleep(Duration::from_micros(random.u64(..60_000)));
            drop(node);
            clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
        });
        // On a copy, so that the node itself meets the file as the kill left it.
        let copy = TempDir::new().unwrap();
        fs::copy(folder.path().join(".pila/chain.db"), copy.path().join("chain.db")).unwrap();
        let (stored, fresh) = stored_and_fresh_root(copy.path());
        assert_eq!(stored, fresh, "round {round}");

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
    assert!(all.len() > 100);
}

#[test]
fn a_folder_of_format_1_opens_whole() {
    let folder = folder();
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(&include_bytes!("format-1/chain.db.gz")[..])
        .read_to_end(&mut bytes)
        .unwrap();
    fs::write(folder.path().join("chain.db"), bytes).unwrap();
    let node = Running::start(folder.path(), &["--data", ".", "--no-mining"]);
    let answers: Vec<(String, Value, Value)> =
        serde_json::from_str(include_str!("format-1/answers.json")).unwrap();
    for (method, params, expected) in answers {
        assert_eq!(node.ask(&method, params), expected, "{method}");
    }
}

#[test]
fn a_failed_start_names_its_cause_and_leaves_the_blocks() {
    let folder = folder();
    let (here, file) = (folder.path(), folder.path().join(".pila/chain.db"));
    let flags = ["--chain-id", "5", "--balance", "1.5", "--fund", STRANGER];
    let node = Running::start(here, &flags);
    node.ask("anvil_mine", json!([3]));
    assert_eq!(node.ask("eth_getBalance", json!([STRANGER])), "0x14d1120d7b160000");
    let head = node.ask("eth_getBlockByNumber", json!(["latest", false]));
    assert_refused(
        here,
        &["node", "--port", &node.port.to_string()],
        "in use by another pila process",
    );
    assert_refused(here, &["call", COUNTER, "f()"], "pass --rpc");
    drop(node);

    let phrase = "legal winner thank year wave sausage worth useful legal winner thank yellow";
    for [flag, value] in [
        ["--chain-id", "6"],
        ["--hardfork", "cancun"],
        ["--accounts", "3"],
        ["--balance", "2"],
        ["--mnemonic", phrase],
        ["--gas-limit", "50000"],
        ["--base-fee", "0"],
        ["--code-size-limit", "9"],
        ["--fund", COUNTER],
        ["--fork-url", "http://127.0.0.1:9"],
    ] {
        assert_refused(here, &["node", "--port", "0", flag, value], flag);
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_refused(
        here,
        &["node", "--port", &taken.local_addr().unwrap().port().to_string()],
        "is in use; choose another",
    );

    let whole = fs::read(&file).unwrap();
    let newer = [b"pila store, format 2", &whole[20..]].concat();
    let overwritten = [&whole[..6_000], &vec![0x55; whole.len() - 6_000]].concat();
    // This bit tells redb which of its two last commits counts.
    let mut flipped = whole.clone();
    flipped[521] ^= 1;
    for (bytes, words) in [
        (newer, "upgrade pila"),
        (flipped, "is damaged"),
        (overwritten, "is damaged"),
        (whole[..whole.len() / 2].to_vec(), "is damaged"),
    ] {
        fs::write(&file, &bytes).unwrap();
        assert_refused(here, &["node", "--port", "0"], words);
        assert!(fs::read(&file).unwrap() == bytes, "{words}: the file was changed");
    }
    fs::write(&file, whole).unwrap();
    assert_eq!(
        Running::start(here, &flags).ask("eth_getBlockByNumber", json!(["latest", false])),
        head
    );
}

#[test]
fn a_full_disk_stops_the_node_and_keeps_what_was_acknowledged() {
    let folder = folder();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -f 2000; exec "$0" node --port 0"#, PILA]).current_dir(&folder);
    let mut node = Running::spawn(&mut limited);
    let large = json!([{ "to": STRANGER, "input": format!("0x{}", "ab".repeat(50_000)) }]);
    let mut replies =
        (0..200).map(|_| node.reply("eth_sendTransaction", large.clone())).enumerate();
    let (mined, refusal) = replies.find(|(_, reply)| reply.get("error").is_some()).unwrap();
    assert!(
        mined > 0 && refusal["error"]["message"].as_str().unwrap().contains("no space left"),
        "{refusal}"
    );
    assert_eq!(node.child.wait().unwrap().code(), Some(2));

    let node = Running::start(folder.path(), &[]);
    assert_eq!(number(&node.ask("eth_blockNumber", json!([]))), mined as u64);
    node.ask("eth_sendTransaction", large);
}

#[test]
fn a_temporary_chain_leaves_nothing() {
    let folder = folder();
    let mut command = Command::new(PILA);
    let node = Running::spawn(
        command
            .args(["node", "--temp", "--port", "0"])
            .current_dir(&folder)
            .env("TMPDIR", folder.path()),
    );
    node.ask("anvil_mine", json!([6_000]));
    assert_eq!(node.ask("eth_getBlockByNumber", json!(["0x1", false]))["number"], "0x1");
    drop(node);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
