//! `--state` and `--dump-state`.

use std::{fs, process::Command, thread, time::Duration};

use serde_json::{Value, json};

use crate::{COUNTER, COUNTER_CODE, STRANGER, assert_refused, folder, running::Running};

fn stop(mut node: Running) {
    Command::new("sh").args(["-c", &format!("kill {}", node.child.id())]).status().unwrap();
    assert!(node.child.wait().unwrap().success());
}

#[test]
fn a_chain_goes_on_from_the_state_that_was_dumped_as_it_stopped() {
    let folder = folder();
    fs::create_dir(folder.path().join("kept")).unwrap();
    for count in 1..=3 {
        let node = Running::anvil(folder.path(), &["--state", "kept"]);
        node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
        assert_eq!(node.count(), count);
        assert_eq!(node.ask("eth_blockNumber", json!([])), format!("{count:#x}"));
        stop(node);
    }
    let names = fs::read_dir(folder.path().join("kept")).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(names.collect::<Vec<_>>(), ["state.json"]);
}

#[test]
fn a_durable_chain_that_is_ahead_of_its_own_dump_is_resumed() {
    let folder = folder();
    let start = || Running::start(folder.path(), &["--state", "state.json"]);
    let node = start();
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    node.count();
    stop(node);
    assert_eq!(start().count(), 2);
    assert_eq!(start().count(), 3);
}

#[test]
fn the_file_is_whole_at_any_time() {
    let folder = folder();
    let node =
        Running::anvil(folder.path(), &["--dump-state", "s.json", "-s", "0.001", "-b", "0.001"]);
    let mut best = 0;
    while best < 50 {
        thread::sleep(Duration::from_millis(1));
        if let Ok(text) = fs::read_to_string(folder.path().join("s.json")) {
            best = text.parse::<Value>().unwrap()["best_block_number"].as_u64().unwrap();
        }
    }
    drop(node);
}

#[test]
fn a_file_that_cannot_be_read_or_written_stops_the_start_and_is_kept() {
    let folder = folder();
    let here = folder.path();
    fs::write(here.join("cut.json"), r#"{"accounts":{"#).unwrap();
    assert_refused(here, &["anvil", "--port", "0", "--state", "cut.json"], "failed to decode");
    assert_eq!(fs::read_to_string(here.join("cut.json")).unwrap(), r#"{"accounts":{"#);
    assert_refused(here, &["anvil", "--port", "0", "--dump-state", "cut.json/x"], "cannot dump");
}

#[test]
fn the_gas_limit_and_the_coinbase_outlast_a_restart() {
    let folder = folder();
    let node = Running::anvil(folder.path(), &["--state", "new/"]);
    node.ask("evm_setBlockGasLimit", json!(["0x5f5e100"]));
    node.ask("anvil_setCoinbase", json!([COUNTER]));
    node.ask("evm_mine", json!([]));
    stop(node);
    let node = Running::anvil(folder.path(), &["--state", "new/"]);
    let next = node.ask("eth_getBlockByNumber", json!(["pending", false]));
    assert_eq!([&next["gasLimit"], &next["miner"]], ["0x5f5e100", COUNTER]);
}

#[test]
fn a_fork_keeps_its_blocks_when_the_forked_chain_has_moved_on() {
    let folder = folder();
    let chain = Running::start(folder.path(), &["--temp"]);
    chain.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    let url = chain.url();
    for count in 1..=2 {
        chain.ask("anvil_mine", json!([5]));
        let fork = Running::anvil(folder.path(), &["--fork-url", &url, "--state", "s.json"]);
        assert_eq!(fork.count(), count);
        let logs = fork.ask("eth_getLogs", json!([{ "fromBlock": "0x6" }]));
        assert_eq!(logs.as_array().unwrap().len() as u64, count);
        stop(fork);
    }
}

#[test]
fn a_fork_is_dumped_though_its_block_was_replaced_and_its_provider_is_gone() {
    let folder = folder();
    let chain = Running::start(folder.path(), &["--temp"]);
    chain.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    chain.ask("anvil_mine", json!([2]));
    let flags = ["--fork-url", &chain.url(), "--retries", "0", "--state", "s.json"];
    let fork = Running::anvil(folder.path(), &flags);
    fork.count();
    chain.ask("anvil_reorg", json!([1, []]));
    fork.ask("eth_getBalance", json!([STRANGER]));
    drop(chain);
    stop(fork);
    assert_eq!(Running::anvil(folder.path(), &["--state", "s.json"]).count(), 2);
}
