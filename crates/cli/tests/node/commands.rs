//! `deploy`, `call`, `send`, `import`, `blocktest` and `t8n`.

use std::fs;

use alloy_primitives::hex;

use super::*;

pub(super) const TOKEN: &str = "0x5FbDB2315678afecb367f032d93F642f64180aa3";
const ALICES_KEY: &str = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";

pub(super) fn token_code() -> String {
    format!("{}/../../examples/Token.bin", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
pub(super) fn assert_prints(folder: &Path, args: &[&str], status: i32, words: &str) {
    let (own, text) = pila(folder, args);
    assert!(own == status && text.contains(words), "{args:?} gave {own}: {text}");
}

#[test]
fn a_token_is_used_through_the_folder_and_then_through_the_node() {
    let (home, elsewhere) = (folder(), folder());
    let (home, elsewhere) = (home.path(), elsewhere.path());
    assert_refused(home, &["call", TOKEN, "name"], "holds no chain");
    assert_prints(home, &["deploy", &token_code(), "1000"], 0, &format!("Deployed  {TOKEN}"));
    assert_prints(home, &["send", TOKEN, "transfer", STRANGER, "25"], 0, "value: 25)");
    assert_prints(
        home,
        &["send", TOKEN, "transfer", STRANGER, "1", "--from", "1"],
        1,
        "revert: InsufficientBalance(available: 0, needed: 1)",
    );
    assert_prints(home, &["call", TOKEN, "balanceOf", STRANGER, "--block", "1"], 0, "Returned  0");
    assert_refused(home, &["call", STRANGER, "name()"], "there is no contract");
    assert_refused(home, &["deploy", "0x6001600101"], "would leave no code");

    let node = Running::start(home, &[]);
    assert_eq!(node.ask("eth_blockNumber", json!([])), "0x2", "what failed was not sent");
    let url = node.url();
    assert_prints(
        elsewhere,
        &["send", TOKEN, "transfer", STRANGER, "5", "--rpc", &url, "--private-key", ALICES_KEY],
        0,
        "in block 3",
    );
    assert_prints(
        elsewhere,
        &["call", TOKEN, "balanceOf", STRANGER, "--rpc", &url, "--json"],
        0,
        r#""returned":"30""#,
    );
    assert_prints(
        elsewhere,
        &["send", STRANGER, "--value", "1ether", "--rpc", &url],
        0,
        "Gas       21,000",
    );
    assert_eq!(fs::read_dir(elsewhere).unwrap().count(), 0);
}

/// A genesis file, and the genesis block and two more in RLP.
fn exported_chain(folder: &Path) -> (Value, [Vec<u8>; 3]) {
    let config =
        json!({ "chainId": 1, "londonBlock": 0, "terminalTotalDifficulty": 0, "shanghaiTime": 0 });
    let genesis = json!({ "config": config, "gasLimit": "30000000", "alloc": { ALICE: { "balance": "1000000000000000000" } } });
    fs::write(folder.join("genesis.json"), genesis.to_string()).unwrap();
    let node = Running::start(folder, &["--temp", "--genesis", "genesis.json"]);
    (0..2).for_each(|_| {
        drop(node.ask("eth_sendTransaction", json!([{ "to": STRANGER, "value": "0x7" }])))
    });
    let raw = |block| {
        hex::decode(node.ask("debug_getRawBlock", json!([block])).as_str().unwrap()).unwrap()
    };
    (genesis, ["0x0", "0x1", "0x2"].map(raw))
}

/// The block with one bit of its state root changed.
fn spoiled(block: &[u8]) -> Vec<u8> {
    let mut block = block.to_vec();
    block[100] ^= 1;
    block
}

#[test]
fn an_import_keeps_the_blocks_before_a_bad_one_and_goes_on_from_them() {
    let folder = folder();
    let (here, (_, [_, first, second])) = (folder.path(), exported_chain(folder.path()));
    let write = |name: &str, parts: &[&[u8]]| fs::write(here.join(name), parts.concat()).unwrap();
    write("bad.rlp", &[&first, &spoiled(&second)]);
    write("short.rlp", &[&first, &second[..50]]);
    write("good.rlp", &[&first, &second]);
    assert_refused(here, &["import", "good.rlp"], "--genesis");
    assert_prints(
        here,
        &["import", "bad.rlp", "--genesis", "genesis.json"],
        1,
        "block 2: its state root is",
    );
    assert_refused(here, &["import", "short.rlp"], "ends in the middle of a block");
    assert_prints(
        here,
        &["import", "good.rlp"],
        0,
        "Imported 1 blocks, and had 1 already. The head is block 2",
    );
    assert_eq!(Running::start(here, &[]).ask("eth_getBalance", json!([STRANGER, "0x1"])), "0x7");
}

#[test]
fn a_blockchain_test_passes_only_with_the_right_verdicts() {
    let folder = folder();
    let (genesis, [zeroth, first, _]) = exported_chain(folder.path());
    let header = pila_ethereum::decode_block(&first).unwrap().header;
    let test = |network: &str, blocks: Value| {
        json!({
            "network": network, "pre": genesis["alloc"], "genesisRLP": hex::encode(&zeroth), "blocks": blocks,
            "lastblockhash": header.hash_slow(), "postStateHash": header.state_root,
        })
    };
    let valid = json!({ "rlp": hex::encode(&first), "blockHeader": {} });
    let tests = json!({
        "right": test("Shanghai", json!([{ "rlp": hex::encode(spoiled(&first)), "expectException": "root" }, valid])),
        "wrong": test("Shanghai", json!([{ "rlp": hex::encode(&first), "expectException": "root" }])),
        "later": test("Bogota", json!([valid])),
    });
    fs::write(folder.path().join("tests.json"), tests.to_string()).unwrap();
    let (status, text) = pila(folder.path(), &["blocktest", "tests.json"]);
    assert!(
        status == 1 && text.contains("wrong (Shanghai): block 0 of the list was accepted"),
        "{text}"
    );
    assert!(text.ends_with("1 passed, 1 failed, 1 skipped\n"), "{text}");
}

#[test]
fn a_transition_reads_and_writes_geths_files() {
    let folder = folder();
    let write =
        |name: &str, value: Value| fs::write(folder.path().join(name), value.to_string()).unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    write(
        "alloc.json",
        json!({ ALICE: { "balance": "0xffffffff" }, COUNTER: { "balance": "0x0", "code": COUNTER_CODE } }),
    );
    write(
        "env.json",
        json!({
            "currentCoinbase": STRANGER, "currentGasLimit": "0x1000000", "currentNumber": "1", "currentTimestamp": "12",
            "currentRandom": "0x0", "currentBaseFee": "0x7", "withdrawals": [],
        }),
    );
    let tx = json!({ "nonce": "0x0", "gas": "0x20000", "gasPrice": "0x8", "to": COUNTER, "input": "0x", "value": "0x0", "secretKey": ALICES_KEY });
    write("txs.json", json!([tx, tx]));
    assert_prints(folder.path(), &["t8n", "--state.fork", "Cancun"], 3, "parentBeaconBlockRoot");
    assert_prints(
        folder.path(),
        &[
            "t8n",
            "--state.fork",
            "Shanghai",
            "--output.basedir",
            "out",
            "--output.body",
            "txs.rlp",
            "--trace",
        ],
        0,
        "",
    );

    let [result, accounts]: [Value; 2] =
        ["result.json", "alloc.json"].map(|name| read(name).parse().unwrap());
    assert_eq!(
        (&result["rejected"][0]["index"], &accounts[STRANGER]["balance"]),
        (&json!(1), &result["gasUsed"])
    );
    let trace = read(&format!(
        "trace-0-{}.jsonl",
        result["receipts"][0]["transactionHash"].as_str().unwrap()
    ));
    assert!(trace.lines().nth(1).unwrap().contains("SLOAD"));
    let again = [
        "t8n",
        "--state.fork",
        "Shanghai",
        "--input.txs",
        "out/txs.rlp",
        "--output.result",
        "stdout",
        "--output.alloc",
        "",
    ];
    assert_prints(folder.path(), &again, 0, result["stateRoot"].as_str().unwrap());
}
