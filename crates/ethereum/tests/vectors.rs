//! Ethereum's transaction and trie tests, from the folder that `PILA_ETHEREUM_VECTORS` names.

use std::path::PathBuf;

use alloy_primitives::{Address, B256, hex, keccak256};
use pila_ethereum::{Upgrade, check_transaction, decode_transaction, recover_sender, trie::Trie};
use pila_store::View;
use serde_json::Value;

/// Each test of each file under a folder, with the file's name.
fn tests(folder: &str) -> Vec<(String, String, Value)> {
    let root = PathBuf::from(std::env::var("PILA_ETHEREUM_VECTORS").unwrap()).join(folder);
    let files = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap);
    let mut tests = Vec::new();
    for file in files.filter(|entry| entry.file_type().is_file()) {
        let all: serde_json::Map<_, _> =
            serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
        let name = file.file_name().to_string_lossy();
        tests.extend(all.into_iter().map(|(key, test)| (name.to_string(), key, test)));
    }
    tests
}

fn sender_and_hash(bytes: &[u8], upgrade: Upgrade) -> Option<(Address, B256)> {
    let sender = check_transaction(bytes, &upgrade.rules()).ok()?;
    // Those with fees of over 128 bits have no decoded form.
    let Ok(tx) = decode_transaction(bytes) else { return Some((sender, keccak256(bytes))) };
    assert_eq!(recover_sender(&tx, &upgrade.rules()), Ok(sender));
    Some((sender, *tx.hash()))
}

#[test]
#[ignore = "needs the fixtures"]
fn transactions() {
    let (tests, mut cases, mut failures) = (tests("transaction"), 0, Vec::new());
    for (_, name, test) in &tests {
        let bytes = hex::decode(test["txbytes"].as_str().unwrap()).unwrap();
        for (fork, result) in test["result"].as_object().unwrap() {
            let field = |name: &str| result[name].as_str().unwrap();
            let expected = result["exception"]
                .is_null()
                .then(|| (field("sender").parse().unwrap(), field("hash").parse().unwrap()));
            if sender_and_hash(&bytes, fork.parse().unwrap()) != expected {
                failures.push(format!("{name} on {fork}: {result}"));
            }
            cases += 1;
        }
    }
    println!("{} transaction tests, {cases} cases", tests.len());
    assert!(cases > 0 && failures.is_empty(), "{failures:#?}");
}

/// Keys are walked in the store, not in the trie.
fn check_neighbours(test: &Value) {
    let text = |value: &Value| value.as_str().unwrap().as_bytes().to_vec();
    let mut view = View::default();
    test["in"].as_array().unwrap().iter().for_each(|key| view.set(text(key), ""));
    for case in test["tests"].as_array().unwrap() {
        let (key, keys) =
            (text(&case[0]), || view.scan(&[]).map(|entry| entry.unwrap().0.to_vec()));
        assert_eq!(
            keys().take_while(|other| *other < key).last().unwrap_or_default(),
            text(&case[1])
        );
        assert_eq!(keys().find(|other| *other > key).unwrap_or_default(), text(&case[2]));
    }
}

#[test]
#[ignore = "needs the fixtures"]
fn tries() {
    let bytes = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => hex::decode(digits).unwrap(),
        None => text.as_bytes().to_vec(),
    };
    let mut passed = 0;
    for (file, name, test) in tests("trie") {
        let Some(expected) = test["root"].as_str() else {
            check_neighbours(&test);
            passed += 1;
            continue;
        };
        let pairs: Vec<(&str, &Value)> = match &test["in"] {
            Value::Array(pairs) => pairs.iter().map(|p| (p[0].as_str().unwrap(), &p[1])).collect(),
            map => map.as_object().unwrap().iter().map(|(key, value)| (&key[..], value)).collect(),
        };
        let (trie, mut view) = (Trie(b""), View::default());
        for (key, value) in pairs {
            let is_secure = file.to_lowercase().contains("secure");
            let key = if is_secure { keccak256(bytes(key)).to_vec() } else { bytes(key) };
            trie.update(&mut view, [(key, value.as_str().map(bytes).unwrap_or_default())]).unwrap();
        }
        assert_eq!(trie.root(&view).unwrap().to_string(), expected, "{file}: {name}");
        passed += 1;
    }
    println!("{passed} trie tests passed");
    assert!(passed > 0);
}
