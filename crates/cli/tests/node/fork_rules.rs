//! A fork runs by the rules of the chain that it was made from.

use std::{fs, io::Read};

use super::*;

const BLOBBASEFEE: &str = "0x4a5f5260205ff3";
const DIFFICULTY: &str = "0x4460005260206000f3";
const NUMBER: &str = "0x4360005260206000f3";
/// The gas that `PUSH1 0 SLOAD POP GAS` takes, which is 7 more than the `SLOAD`.
const SLOAD_GAS: &str = "0x5a600054505a900360005260206000f3";
/// The hash of the block before `NUMBER`.
const PARENT_HASH: &str = "0x600143034060005260206000f3";

const MIX_HASH: u64 = 0x1234;

/// A chain with no accounts, whose headers are those that `fields` gives for a number.
fn chain(id: u64, head: u64, fields: impl Fn(u64) -> Value + Send + Sync + 'static) -> String {
    provider::serve(move |method, params| {
        Ok(match method {
            "eth_chainId" => json!(format!("{id:#x}")),
            "eth_getBlockByNumber" => {
                let at = if params[0] == "latest" { head } else { number(&params[0]) };
                if at > head {
                    return Ok(Value::Null);
                }
                let mut header = json!({
                    "number": format!("{at:#x}"), "hash": word(at), "parentHash": word(at.saturating_sub(1)),
                    "gasLimit": "0x1c9c380", "gasUsed": "0x0", "mixHash": word(MIX_HASH),
                });
                let more = fields(at).as_object().unwrap().clone();
                header.as_object_mut().unwrap().extend(more);
                header
            }
            "eth_getCode" => json!("0x"),
            _ => json!("0x0"),
        })
    })
}

fn word(number: u64) -> String {
    format!("{number:#066x}")
}

/// Mainnet with a block every 12 seconds, whose head comes after the second blob upgrade.
fn recent_mainnet() -> String {
    const HEAD: u64 = 24_450_000;
    chain(1, HEAD, |at| {
        let time = 1_771_000_000 - 12 * (HEAD - at);
        json!({ "timestamp": time, "baseFeePerGas": "0x1", "excessBlobGas": 183_000_000 })
    })
}

fn fork_of(url: &str, flags: &[&str]) -> Running {
    Running::start(Path::new("."), &[&["--temp", "--fork-url", url], flags].concat())
}

impl Running {
    #[track_caller]
    fn evaluate(&self, code: &str, block: &str) -> u64 {
        let overrides = json!({ COUNTER: { "code": code } });
        number(&self.ask("eth_call", json!([{ "to": COUNTER }, block, overrides])))
    }
}

#[test]
fn mainnets_blob_fee_follows_the_schedule_of_the_blocks_time() {
    let url = recent_mainnet();
    let fork = fork_of(&url, &["--chain-id", "31337"]);
    assert!(fork.greeting.contains("the rules of Bpo2"), "{}", fork.greeting);
    assert_eq!(fork.evaluate(BLOBBASEFEE, "latest"), 6_334_648);

    // A million blocks earlier, Prague's fraction made the same excess far dearer.
    let by_prague = fork.evaluate(BLOBBASEFEE, &format!("{:#x}", 23_450_000));
    assert_eq!(by_prague / 100_000_000_000_000, 74);
    assert_eq!(fork_of(&url, &["--hardfork", "prague"]).evaluate(BLOBBASEFEE, "latest"), by_prague);

    fork.ask("anvil_reset", json!([{ "forking": { "blockNumber": 23_450_000 } }]));
    assert_eq!(fork.ask("anvil_nodeInfo", json!([]))["hardFork"], "Prague");
    fork.ask("evm_increaseTime", json!([100_000_000]));
    fork.ask("evm_mine", json!([]));
    assert_eq!(fork.ask("anvil_nodeInfo", json!([]))["hardFork"], "Prague");
}

#[test]
fn a_block_from_before_berlin_has_its_prices_and_its_difficulty() {
    let url = chain(1, 12_000_000, |_| json!({ "timestamp": 1_615_234_816, "difficulty": "0x77" }));
    let fork = fork_of(&url, &[]);
    for _ in 0..2 {
        assert_eq!(fork.evaluate(DIFFICULTY, "latest"), 0x77);
        assert_eq!(fork.evaluate(SLOAD_GAS, "latest"), 807);
        let hash = fork.ask("eth_sendTransaction", json!([{ "to": STRANGER, "value": "0x1" }]));
        assert_eq!(fork.ask("eth_getTransactionReceipt", json!([hash]))["status"], "0x1");
    }
    let overridden = fork_of(&url, &["--hardfork", "osaka"]);
    assert_eq!(overridden.evaluate(DIFFICULTY, "latest"), MIX_HASH);
    assert_eq!(overridden.evaluate(SLOAD_GAS, "latest"), 2_107);
}

#[test]
fn on_arbitrum_number_is_that_of_the_chain_below() {
    let url = chain(
        42_161,
        400_000_000,
        |at| json!({ "timestamp": 1_771_000_000, "difficulty": "0x1", "l1BlockNumber": at / 20 }),
    );
    let fork = fork_of(&url, &[]);
    assert_eq!(fork.evaluate(NUMBER, "latest"), 20_000_000);
    assert_eq!(fork.evaluate(NUMBER, &format!("{:#x}", 300_000_000)), 15_000_000);
    assert_eq!(fork.evaluate(DIFFICULTY, "latest"), 1);
    fork.ask("evm_mine", json!([]));
    assert_eq!(number(&fork.ask("eth_blockNumber", json!([]))), 400_000_001);
    assert_eq!(fork.evaluate(NUMBER, "latest"), 20_000_001);
    assert_eq!(fork.evaluate(PARENT_HASH, "latest"), 400_000_000);
}

#[test]
fn the_op_stacks_use_of_blob_gas_raises_no_blob_fee() {
    let url = chain(8_453, 9, |_| json!({ "timestamp": 1_771_000_000, "blobGasUsed": 50_000_400 }));
    assert_eq!(fork_of(&url, &[]).evaluate(BLOBBASEFEE, "pending"), 1);
}

#[test]
fn a_chain_that_is_on_amsterdam_is_forked_with_its_rules() {
    const SLOTNUM: &str = "0x4b5f5260205ff3";
    let fields = |time: u64| move |at: u64| json!({ "timestamp": time, "blockAccessListHash": word(1), "slotNumber": at + 1_000 });
    // Sepolia has a date for it, mainnet has none, and the last chain is unknown.
    for (id, time) in [(11_155_111, 1_795_000_000), (1, 1_900_000_000), (7_777, 5)] {
        let fork = fork_of(&chain(id, 30_000_000, fields(time)), &[]);
        assert!(fork.greeting.contains("the rules of Amsterdam"), "{}", fork.greeting);
        assert_eq!(fork.evaluate(SLOTNUM, "latest"), 30_001_000);
        fork.ask("evm_mine", json!([]));
        assert_eq!(fork.evaluate(SLOTNUM, "latest"), 30_001_001);
    }

    let sepolia = chain(11_155_111, 12_000_000, fields(1_795_000_000));
    let flags = ["node", "--temp", "--port", "0", "--fork-url", &sepolia];
    let early = [&flags[..], &["--hardfork", "bpo2", "--timestamp", "5"]].concat();
    assert_refused(Path::new("."), &early, "time is 1795000000 already");
    assert_eq!(fork_of(&sepolia, &["--hardfork", "bpo2"]).evaluate(NUMBER, "latest"), 12_000_000);
}

#[test]
fn a_stored_fork_keeps_its_rules_and_refuses_a_url_with_another_chain_id() {
    let (folder, url) = (folder(), recent_mainnet());
    for flags in [&["--fork-url", &url][..], &["--fork-url", &url, "--hardfork", "bpo2"], &[]] {
        assert_eq!(Running::start(folder.path(), flags).evaluate(BLOBBASEFEE, "latest"), 6_334_648);
    }
    assert_refused(folder.path(), &["node", "--port", "0", "--hardfork", "osaka"], "has Bpo2");
    let other = chain(10, 24_450_000, |_| json!({ "timestamp": 1_771_000_000 }));
    assert_refused(folder.path(), &["node", "--port", "0", "--fork-url", &other], "id 10, not 1");
}

/// The fixture is a fork of `recent_mainnet` with `--chain-id 31337`, which has mined one block
/// and cached an empty answer to `eth_getLogs`.
#[test]
fn a_fork_of_format_1_keeps_osakas_rules_but_not_its_empty_logs() {
    let (folder, mut bytes) = (folder(), Vec::new());
    let mut packed = flate2::read::GzDecoder::new(&include_bytes!("format-1/fork.db.gz")[..]);
    packed.read_to_end(&mut bytes).unwrap();
    fs::write(folder.path().join("chain.db"), bytes).unwrap();
    let fork = Running::start(folder.path(), &["--data", ".", "--fork-url", &recent_mainnet()]);
    assert_eq!(fork.evaluate(NUMBER, "latest"), 24_450_001);

    // This provider's answer is no list, so an error shows that it was asked again.
    let logs = fork.reply("eth_getLogs", json!([{ "fromBlock": "0x1", "toBlock": "0x2" }]));
    assert!(logs.to_string().contains("answer to eth_getLogs is malformed"), "{logs}");
    for reset in [json!([]), json!([{ "forking": { "blockNumber": 24_449_000 } }])] {
        fork.ask("anvil_reset", reset);
        assert_eq!(fork.evaluate(BLOBBASEFEE, "latest") / 100_000_000_000_000, 74);
    }
}

#[test]
fn the_last_blocks_before_the_merge_give_their_difficulty() {
    for (id, head, time, expected) in [
        (1, 15_537_393, 1_663_224_162, 0x77),
        (1, 15_537_394, 1_663_224_179, MIX_HASH),
        (11_155_111, 1_000_000, 1_650_000_000, 0x77),
    ] {
        let url = chain(id, head, move |_| json!({ "timestamp": time, "difficulty": "0x77" }));
        assert_eq!(fork_of(&url, &[]).evaluate(DIFFICULTY, "latest"), expected, "block {head}");
    }
}

#[test]
fn a_stored_fork_starts_with_a_provider_that_lags_but_not_with_a_far_shorter_chain() {
    let folder = folder();
    drop(Running::start(folder.path(), &["--fork-url", &recent_mainnet()]));
    let ending_at = |head| chain(1, head, |_| json!({ "timestamp": 1_771_000_000 }));
    let lagging = Running::start(folder.path(), &["--fork-url", &ending_at(24_449_999)]);
    assert_eq!(number(&lagging.ask("eth_blockNumber", json!([]))), 24_450_000);
    drop(lagging);
    let flags = ["node", "--port", "0", "--fork-url", &ending_at(7)];
    assert_refused(folder.path(), &flags, "it ends at block 7");
}

#[test]
fn logs_from_long_before_the_fork_are_cached() {
    let folder = folder();
    let (old, recent) = (1_000_000, 24_449_000);
    let logs = |fork: &Running, first: u64| {
        let range =
            json!({ "fromBlock": format!("{first:#x}"), "toBlock": format!("{:#x}", first + 100) });
        fork.reply("eth_getLogs", json!([range]))["result"].as_array().map(Vec::len)
    };
    let headers = Running::start(Path::new("."), &["--temp", "--fork-url", &recent_mainnet()]);
    let port = headers.port;
    let url = provider::serve(move |method, params| match method {
        "eth_getLogs" => Ok(json!([{
            "blockNumber": params[0]["fromBlock"], "address": COUNTER, "topics": [], "data": "0x",
        }])),
        _ => provider::relay(port, method, params),
    });
    let fork = Running::start(folder.path(), &["--fork-url", &url]);
    assert_eq!([logs(&fork, old), logs(&fork, recent)], [Some(1), Some(1)]);
    drop(fork);
    let offline = Running::start(folder.path(), &[]);
    assert_eq!([logs(&offline, old), logs(&offline, recent)], [Some(1), None]);
}

#[test]
fn a_chain_whose_gas_limit_is_zero_has_no_limit() {
    let fork = fork_of(&chain(7_777, 9, |_| json!({ "timestamp": 5, "gasLimit": "0x0" })), &[]);
    assert_eq!(fork.evaluate(NUMBER, "latest"), 9);
    let hash = fork.ask("eth_sendTransaction", json!([{ "to": STRANGER, "value": "0x1" }]));
    assert_eq!(fork.ask("eth_getTransactionReceipt", json!([hash]))["status"], "0x1");
}

#[test]
fn arbsys_gives_arbitrums_own_block_numbers_and_hashes() {
    const ARBSYS: &str = "0x0000000000000000000000000000000000000064";
    let mix_hash = format!("0x{:048x}{:016x}", 40, 0);
    let fields =
        move |at: u64| json!({ "timestamp": 5, "l1BlockNumber": at / 20, "mixHash": mix_hash });
    let fork = fork_of(&chain(42_161, 400_000_000, fields), &[]);
    let call = |data: &str| fork.reply("eth_call", json!([{ "to": ARBSYS, "data": data }]));
    let hash_of = |block: u64| call(&format!("0x2b407a82{block:064x}"));
    assert_eq!(number(&call("0xa3b1b31d")["result"]), 400_000_000);
    fork.ask("evm_mine", json!([]));
    assert_eq!(number(&call("0xa3b1b31d")["result"]), 400_000_001);
    assert_eq!(number(&hash_of(399_999_990)["result"]), 399_999_990);
    assert_eq!(number(&call("0xd127f54a")["result"]), 42_161);
    assert_eq!(number(&call("0x051038f2")["result"]), 95);
    for refused in [hash_of(400_000_001), hash_of(7), call("0x12345678")] {
        assert_eq!(refused["error"]["code"], 3);
    }
}

#[test]
fn a_block_from_before_amsterdam_keeps_its_rules_on_a_chain_with_no_table() {
    const SLOTNUM: &str = "0x4b5f5260205ff3";
    for (id, time) in [(7_777, 5), (1, 1_900_000_000)] {
        let url = chain(id, 30_000_000, move |at| match at {
            ..29_000_000 => json!({ "timestamp": at + time }),
            _ => json!({ "timestamp": at + time, "blockAccessListHash": word(1), "slotNumber": 7 }),
        });
        let fork = fork_of(&url, &[]);
        assert_eq!(fork.evaluate(SLOTNUM, &format!("{:#x}", 29_000_000)), 7);
        let overrides = json!({ COUNTER: { "code": SLOTNUM } });
        let earlier = fork
            .reply("eth_call", json!([{ "to": COUNTER }, format!("{:#x}", 28_999_999), overrides]));
        assert!(earlier.to_string().contains("opcode"), "{earlier}");
    }
}
