//! `statetest` and `bench`, on a test of our own.

use serde_json::json;

use super::{
    side_files::{ADDRESS, KEY},
    *,
};

/// The root of the state that revm comes to as well.
const ROOT: &str = "0x4394ecce53414daf125c9d77459af9e137c5cc8cfaf90061bf5e9a9a3fc24a1e";
const NO_LOGS: &str = "0x1dcc4de8dec75d7aab85b567b6ccd41ad312451b948a7413f0a142fd40d49347";

/// Stores 3 + 4.
fn test(post: Value) -> String {
    let (sender, contract) = (format!("{:#042x}", 0xaaaa), format!("{:#042x}", 0xcccc));
    let test = json!({
        "env": { "currentCoinbase": sender, "currentGasLimit": "0xffffff", "currentNumber": "0x01", "currentTimestamp": "0x01", "currentBaseFee": "0x00" },
        "pre": {
            &sender: { "balance": "0xffffff", "code": "0x", "nonce": "0x00", "storage": {} },
            &contract: { "balance": "0x00", "code": "0x6003600401600055", "nonce": "0x01", "storage": {} },
        },
        "transaction": { "sender": sender, "to": contract, "nonce": "0x00", "gasPrice": "0x01", "data": ["0x"], "gasLimit": ["0xffff", "0x01"], "value": ["0x00"] },
        "post": post,
    });
    json!({ "sum": test }).to_string()
}

fn case(hash: &str) -> Value {
    json!({ "indexes": { "data": 0, "gas": 0, "value": 0 }, "hash": hash, "logs": NO_LOGS })
}

#[test]
fn summary_counts_every_case_and_gives_the_reason_for_skips() {
    let dir = WorkDir::new().with(
        "tests/deep/sum.json",
        test(json!({ "Osaka": [case(ROOT)], "Constantinople": [case(ROOT)] })),
    );
    for tier in ["plain", "register"] {
        let ran = dir.pila(&["statetest", "--tier", tier, "tests"]);
        assert_eq!(
            (ran.status, ran.out.lines().last()),
            (0, Some("1 passed, 0 failed, 1 skipped"))
        );
        assert_has(&ran.out, &["skipped 1: Constantinople never ran on mainnet"]);
    }
}

#[test]
fn each_kind_of_mismatch_fails() {
    let [mut wrong_logs, mut not_rejected, mut rejected] = [ROOT; 3].map(case);
    wrong_logs["logs"] = json!(ROOT);
    not_rejected["expectException"] = json!("TR_NoFunds");
    rejected["indexes"]["gas"] = json!(1);
    let ran = WorkDir::new()
        .with(
            "t.json",
            test(json!({ "Osaka": [case(NO_LOGS), wrong_logs, not_rejected, rejected] })),
        )
        .pila(&["statetest", "t.json"]);
    assert_eq!((ran.status, ran.out.lines().last()), (1, Some("0 passed, 4 failed, 0 skipped")));
    assert_has(
        &ran.out,
        &[
            "case 0): the state root",
            "case 1): the logs hash",
            "should be rejected",
            "was rejected",
        ],
    );
}

#[test]
fn json_is_geths_list() {
    let ran = WorkDir::new().with("t.json", test(json!({ "Osaka": [case(ROOT)] }))).pila(&[
        "statetest",
        "--json",
        "t.json",
    ]);
    let list: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(list, json!([{ "name": "sum", "pass": true, "stateRoot": ROOT, "fork": "Osaka" }]));
}

#[test]
fn malformed_file_is_named_and_the_others_still_run() {
    let good = test(json!({ "Osaka": [case(ROOT)] }));
    let dir = WorkDir::new()
        .with("a.json", &good[..40])
        .with("b.json", good.replace("\"data\":0", "\"data\":9"))
        .with("c.json", good);
    let ran = dir.pila(&["statetest", "."]);
    assert_eq!((ran.status, &*ran.out), (2, "1 passed, 0 failed, 0 skipped\n"));
    assert_has(&ran.err, &["a.json", "line 1 column 40", "b.json", "indexes"]);
}

#[test]
fn bench_times_only_what_is_right() {
    let dir = WorkDir::new()
        .with("good.json", test(json!({ "Osaka": [case(ROOT)] })))
        .with("bad.json", test(json!({ "Osaka": [case(NO_LOGS)] })));
    let ran = dir.pila(&["bench", "--ms", "1", "--tsv", "good.json"]);
    let fields: Vec<_> = ran.out.trim_end().split('\t').collect();
    assert!(
        matches!(fields[..], ["sum", time, "43112"] if time.parse::<u64>().unwrap() > 0),
        "{}",
        ran.out
    );
    let ran = dir.pila(&["bench", "--ms", "1", "--tsv", "bad.json"]);
    assert_eq!((ran.status, &*ran.out), (1, ""));
}

/// A block with one transfer, and the gas that its header is to show.
fn recorded_block(gas_used: &str) -> String {
    let (sender, hash) = (format!("0x{}", "11".repeat(20)), format!("0x{}", "22".repeat(32)));
    json!({
        "fork": "Shanghai",
        "number": 7,
        "header": {
            "miner": sender, "timestamp": "0x1", "gasLimit": "0x100000", "baseFeePerGas": "0x1",
            "difficulty": "0x0", "mixHash": hash,
        },
        "pre": { &sender: { "balance": "0x100000", "nonce": "0x0" } },
        "transactions": [{
            "hash": hash, "type": "0x0", "from": sender, "to": sender, "nonce": "0x0", "gas": "0x5208",
            "gasPrice": "0x1", "value": "0x1", "input": "0x", "v": "0x1b", "r": "0x1", "s": "0x1",
        }],
        "expected": {
            "gasUsed": gas_used,
            "receiptsRoot": "0x056b23fbba480696b65fe5a59b8f2148a1299103c4f57df839233af2cf4ca2d2",
        },
    })
    .to_string()
}

#[test]
fn bench_times_a_recorded_block_if_it_gives_its_receipts() {
    let dir = WorkDir::new()
        .with("good.json", recorded_block("0x5208"))
        .with("bad.json", recorded_block("0x5209"))
        .with("old.json", recorded_block("0x5208").replace("baseFeePerGas", "baseFee"));
    let ran = dir.pila(&["bench", "--tsv", "good.json"]);
    assert!(ran.out.starts_with("7\t") && ran.out.ends_with("\t21000\n"), "{}{}", ran.out, ran.err);
    let ran = dir.pila(&["bench", "--tsv", "bad.json"]);
    assert_eq!((ran.status, &*ran.out), (1, ""));
    assert_has(&ran.err, &["block 7", "21000, not 21001"]);
    assert_has(&dir.pila(&["bench", "old.json"]).err, &["old.json", "no baseFeePerGas"]);
    let dir = dir
        .with("cut.json", &recorded_block("0x5208")[..300])
        .with("headless.json", recorded_block("0x5208").replace("header", "head"));
    assert_has(&dir.pila(&["bench", "cut.json"]).err, &["cut.json", "EOF"]);
    assert_has(&dir.pila(&["bench", "headless.json"]).err, &["missing field `header`"]);
}

#[test]
fn a_missing_sender_follows_from_the_secret_key() {
    let result = |field: &str, value: &str| {
        let mut file: Value =
            serde_json::from_str(&test(json!({ "Osaka": [case(ROOT)] }))).unwrap();
        file["sum"]["pre"][ADDRESS] = json!({ "balance": "0xffffff" });
        let transaction = file["sum"]["transaction"].as_object_mut().unwrap();
        transaction.remove("sender");
        transaction.insert(field.into(), value.into());
        let ran = WorkDir::new().with("t.json", file.to_string()).pila(&["statetest", "t.json"]);
        ran.out + &ran.err
    };
    // The case fails either way, and its message has the root that the transaction led to.
    let with_sender = result("sender", ADDRESS);
    assert_has(&with_sender, &["root", "1 failed"]);
    assert_eq!(result("secretKey", KEY), with_sender);
    assert_has(&result("secretKey", "0x00"), &["secretKey is not a key"]);
    assert_has(&result("comment", ""), &["no sender or secretKey"]);
}
