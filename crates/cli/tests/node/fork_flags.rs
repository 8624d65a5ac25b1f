//! anvil's flags for a fork, and moving a fork to another block.

use std::time::Duration;

use super::{
    fork_providers::{Hosted, error},
    provider::Answer,
    *,
};

fn head(node: &Running) -> u64 {
    number(&node.ask("eth_blockNumber", json!([])))
}

#[track_caller]
fn assert_fork_refused(hosted: &Hosted, folder: &Path, flags: &[&str], words: &str) {
    let start = ["node", "--port", "0", "--fork-url", &hosted.provider.url];
    assert_refused(folder, &[&start, flags].concat(), words);
}

#[test]
fn a_negative_block_number_counts_back_from_the_latest() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&["--fork-block-number", "-1"]);
    assert_eq!((head(&fork), fork.slot(0)), (1, 1));
    assert_fork_refused(&hosted, folder().path(), &["--fork-block-number=-3"], "only 2 blocks");
}

#[test]
fn a_fork_after_a_transaction_has_that_one_and_the_earlier_ones_of_its_block() {
    let (folder, hosted) = (folder(), Hosted::start());
    hosted.chain.ask("evm_setAutomine", json!([false]));
    let send =
        |()| hosted.chain.ask("eth_sendTransaction", json!([{ "to": COUNTER, "gas": 100_000 }]));
    let hashes = [(); 3].map(send);
    hosted.chain.ask("evm_mine", json!([4_000_000_000_u64]));
    let [first, second, _] = hashes.each_ref().map(|hash| hash.as_str().unwrap());

    let flags = ["--fork-transaction-hash", second, "--chain-id", "5"];
    let fork = hosted.fork_in(folder.path(), &flags);
    let block = fork.ask("eth_getBlockByNumber", json!(["latest", false]));
    assert_eq!(block["transactions"], json!([first, second]));
    assert_eq!((number(&block["number"]), number(&block["timestamp"])), (3, 4_000_000_000));
    assert!(fork.ask("eth_getTransactionReceipt", json!([hashes[2]])).is_null());
    assert_eq!(fork.count(), 5);
    drop(fork);

    let fork = hosted.fork_in(folder.path(), &flags);
    for _ in 0..2 {
        fork.ask("anvil_reset", json!([]));
        assert_eq!((head(&fork), fork.count()), (3, 5));
    }
    drop(fork);
    assert_fork_refused(
        &hosted,
        folder.path(),
        &["--fork-transaction-hash", first],
        "does not start at",
    );
    let unknown = format!("0x{}", "1".repeat(64));
    assert_fork_refused(
        &hosted,
        folder.path(),
        &["--temp", "--fork-transaction-hash", &unknown],
        "not mined",
    );
}

#[test]
fn a_given_chain_id_is_not_asked_for() {
    let (folder, hosted) = (folder(), Hosted::start());
    hosted.set_fault(|call| (call.method == "eth_chainId").then(|| error(-32000, "not allowed")));
    for id in ["base", "8453"] {
        let fork =
            hosted.fork_in(folder.path(), &["--fork-chain-id", id, "--fork-block-number", "2"]);
        assert_eq!(number(&fork.ask("eth_chainId", json!([]))), 8_453);
    }
    assert_fork_refused(&hosted, folder.path(), &["--fork-chain-id", "1"], "made from chain 8453");
}

#[test]
fn without_storage_caching_a_restart_fetches_again_and_keeps_the_changes() {
    let (folder, hosted) = (folder(), Hosted::start());
    let fork = hosted.fork_in(folder.path(), &["--no-storage-caching"]);
    assert_eq!([fork.slot(1), fork.slot(1)], [0, 0]);
    assert_eq!(hosted.provider.take_calls().len(), 1);
    assert_eq!(fork.count(), 3);
    drop(fork);
    let fork = hosted.fork_in(folder.path(), &[]);
    assert_eq!(fork.slot(1), 0);
    assert_eq!(hosted.provider.take_methods(), ["eth_getStorageAt"]);
    assert_eq!(fork.count(), 4);
}

#[test]
fn retries_and_their_backoff_are_as_given() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&["--retries", "2", "--fork-retry-backoff", "400"]);
    hosted.set_fault(|_| Some(Answer::Http("502 Bad Gateway", String::new())));
    assert!(
        fork.reply("eth_getStorageAt", json!([COUNTER, "0x0"])).to_string().contains("status 502")
    );
    let calls = hosted.provider.take_calls();
    assert_eq!(calls.len(), 3);
    assert!(calls[2].time - calls[0].time >= Duration::from_millis(400 + 800));
}

#[test]
fn compute_units_set_the_rate_after_throttling_unless_there_is_no_rate_limit() {
    let hosted = Hosted::start();
    let time_for_slots = |flags: &[&str]| {
        let fork = hosted.fork(flags);
        let mut answer = Some(error(429, "too many requests"));
        hosted.set_fault(move |_| answer.take());
        (1..=4).for_each(|key| assert_eq!(fork.slot(key), 0));
        let calls = hosted.provider.take_calls();
        calls[4].time - calls[0].time
    };
    let at_one_a_second = Duration::from_secs(3);
    assert!(time_for_slots(&["--compute-units-per-second", "20"]) >= at_one_a_second);
    assert!(time_for_slots(&["--cups", "20", "--no-rpc-rate-limit"]) < at_one_a_second);
}

#[test]
fn several_urls_take_turns_and_stand_in_for_each_other() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&["--rpc-url", &hosted.chain.url()]);
    (1..=10).for_each(|key| assert_eq!(fork.slot(key), 0));
    assert_eq!(hosted.provider.take_calls().len(), 5);
    hosted.set_fault(|_| Some(Answer::Http("503 Service Unavailable", String::new())));
    (11..=20).for_each(|key| assert_eq!(fork.slot(key), 0));
    assert_eq!(hosted.provider.take_calls().len(), 1);

    hosted.set_fault(|_| None);
    let other = Running::start(Path::new("."), &["--temp"]);
    assert_fork_refused(&hosted, folder().path(), &["-f", &other.url()], "different chains");
}

#[test]
fn a_resumed_fork_gives_its_age_and_a_reset_moves_it_to_the_latest_block() {
    let folder = folder();
    let chain = Running::start(Path::new("."), &["--temp", "--timestamp", "1700000000"]);
    let flags = ["--fork-url", &chain.url()];
    assert!(!Running::start(folder.path(), &flags).greeting.contains("anvil_reset"));
    chain.ask("anvil_mine", json!([4]));

    let fork = Running::start(folder.path(), &flags);
    let advice = r#"anvil_reset with {"forking":{}}"#;
    assert!(
        fork.greeting.contains(" days old") && fork.greeting.contains(advice),
        "{}",
        fork.greeting
    );
    fork.ask("anvil_reset", json!([]));
    assert_eq!(head(&fork), 0);
    fork.ask("anvil_setRpcUrl", json!([chain.url()]));
    fork.ask("anvil_reset", json!([{ "forking": {} }]));
    assert_eq!(head(&fork), 4);

    let reply = fork.reply("anvil_reset", json!([{ "forking": { "blockNumber": 9 } }]));
    assert!(reply.to_string().contains("no block 9"), "{reply}");
    assert_eq!((head(&fork), fork.balance(STRANGER)), (4, 0));
}
