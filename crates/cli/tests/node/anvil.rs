//! anvil's command line.

use std::{fs, io::BufRead};

use serde_json::{Value, json};

use crate::{
    ALICE, COUNTER, COUNTER_CODE, STRANGER, assert_refused, folder, number, pila,
    running::{Running, anvil, exchange},
};

const BOB: &str = "0x70997970c51812dc3a010c7d01b50e0d17dc79c8";
const CREATE2_DEPLOYER: &str = "0x4e59b44847b379578588920ca78fbf26c0b4956c";
const OTHER_PHRASE: &str =
    "gesture car maximum regret pudding merry fatal electric sea grab crack social";

fn start(flags: &str) -> Running {
    Running::anvil(folder().path(), &flags.split_whitespace().collect::<Vec<_>>())
}

fn block(node: &Running, tag: &str) -> Value {
    node.ask("eth_getBlockByNumber", json!([tag, true]))
}

fn pay(node: &Running, from: &str, gwei: u64) -> Value {
    let price = format!("{:#x}", gwei * 1_000_000_000);
    node.ask("eth_sendTransaction", json!([{ "from": from, "to": STRANGER, "gasPrice": price }]))
}

fn read_until(node: &mut Running, words: &str) -> String {
    let mut text = String::new();
    while !text.contains(words) {
        assert!(node.out.read_line(&mut text).unwrap() > 0, "{text}");
    }
    text
}

#[test]
fn the_banner_and_the_config_file_have_what_launchers_read_and_nothing_else_is_left() {
    let folder = folder();
    let flags = ["--config-out", "config.json", "--chain", "sepolia", "--balance", "5", "-a", "2"];
    let node = Running::anvil(folder.path(), &flags);
    let key = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
    for text in [
        "(0) 0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266 (5.000000000000000000 ETH)",
        &format!("Private Keys\n==================\n\n(0) {key}\n(1) "),
        "Chain ID\n==================\n\n11155111\n",
    ] {
        assert!(node.greeting.contains(text), "{}", node.greeting);
    }
    let config: Value =
        fs::read_to_string(folder.path().join("config.json")).unwrap().parse().unwrap();
    assert_eq!(config["available_accounts"], json!([ALICE, BOB]));
    assert_eq!(config["private_keys"][0], key);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn flags_for_anvils_internals_are_taken_and_those_for_other_chains_are_refused_by_name() {
    let flags = "--prune-history --steps-tracing -j 2 --transaction-block-keeper 5 --cache-path x -vvv \
        --color never --network ethereum --code-size-limit 4294967296 --no-request-size-limit";
    assert_eq!(start(flags).ask("eth_chainId", json!([])), "0x7a69");
    for flag in ["--celo", "--optimism", "--network=tempo"] {
        assert_refused(folder().path(), &["anvil", flag], &flag.replace('=', " "));
    }
    let output = anvil(folder().path()).args(["completions", "bash"]).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("_anvil()"));
}

#[test]
fn mnemonics_are_made_and_derived_as_anvil_does() {
    assert!(start("--mnemonic-seed-unsafe 1").greeting.contains(OTHER_PHRASE));
    let random = start("--mnemonic-random 24").greeting.clone();
    let phrase = random.lines().find_map(|line| line.strip_prefix("Mnemonic:")).unwrap();
    assert_eq!(phrase.split_whitespace().count(), 24);
    let first = |flags| start(flags).ask("eth_accounts", json!([]))[0].clone();
    assert_eq!(first("--derivation-path m/44'/60'/0'/0"), ALICE);
    assert_eq!(
        first("--derivation-path m/44'/60'/1'/0/"),
        "0x8c8d35429f74ec245f8ef2f4fd1e551cff97d650"
    );
    assert_refused(folder().path(), &["anvil", "--mnemonic-random", "13"], "12, 15, 18");
}

#[test]
fn a_container_gets_the_test_accounts_but_no_foreign_page_and_no_other_keys() {
    let status = |node: &Running, headers: &str| {
        let body = r#"{"id":1,"method":"anvil_mine","params":[]}"#;
        exchange(node.port, "POST", headers, body).unwrap().0[9..12].to_owned()
    };
    let folder = folder();
    let mut command = anvil(folder.path());
    let command = command.args(["--port", "0"]).env("ANVIL_IP_ADDR", "127.0.0.2,127.0.0.1");
    let node = Running::spawn_until(command, "Listening on 127.0.0.2");
    assert_eq!(status(&node, "Host: anvil:8545\r\n"), "200");
    assert_eq!(status(&node, "Host: host.docker.internal\r\n"), "200");
    assert_eq!(status(&node, "Host: evil.example\r\n"), "403");
    assert_eq!(status(&node, "Host: anvil\r\nOrigin: https://evil.example\r\n"), "403");
    assert_eq!(node.ask("eth_blockNumber", json!([])), "0x2");

    // No machine has this address, so a node that would serve development methods on it fails to listen.
    let exposed = ["anvil", "--host", "192.0.2.1", "--auto-impersonate"];
    assert_refused(folder.path(), &exposed, "cannot listen");
    let with_own_keys = [&exposed[..], &["--mnemonic", OTHER_PHRASE]].concat();
    assert_refused(folder.path(), &with_own_keys, "needs --allow-dev-methods");
}

#[test]
fn no_cors_leaves_out_the_headers() {
    for (flags, has_header) in [("", true), ("--no-cors", false)] {
        let headers = "Host: localhost\r\nOrigin: http://localhost:3000\r\n";
        let node = start(flags);
        let (head, _) = exchange(node.port, "OPTIONS", headers, "").unwrap();
        assert_eq!(head.contains("access-control-allow-origin"), has_header);
    }
}

#[test]
fn blocks_take_transactions_in_the_order_and_number_asked_for() {
    for (order, first) in [("fees", BOB), ("fifo", ALICE)] {
        let node = start(&format!("--no-mining --max-transactions 1 --order {order}"));
        pay(&node, ALICE, 2);
        pay(&node, BOB, 3);
        node.ask("evm_mine", json!([]));
        let mined = &block(&node, "latest")["transactions"];
        assert_eq!((mined.as_array().unwrap().len(), &mined[0]["from"]), (1, &json!(first)));
    }
}

#[test]
fn mixed_mining_mines_for_a_transaction_and_at_the_interval() {
    let node = start("--mixed-mining --block-time 1000");
    pay(&node, ALICE, 2);
    assert_eq!(node.ask("eth_blockNumber", json!([])), "0x1");
    let node = start("--mixed-mining --blockTime 0.01");
    assert!((0..10_000).any(|_| node.ask("eth_blockNumber", json!([])) != "0x0"));
}

#[test]
fn without_balance_checks_a_sender_may_be_funded_after_it_sends() {
    let node = start("--no-mining --auto-impersonate --disable-pool-balance-checks");
    let tx = json!({ "from": STRANGER, "to": ALICE, "gas": "0x5208", "value": "0x1" });
    let hash = node.ask("eth_sendTransaction", json!([tx]));
    node.ask("anvil_setBalance", json!([STRANGER, "0xffffffffffffffff"]));
    node.ask("evm_mine", json!([]));
    assert_eq!(node.ask("eth_getTransactionReceipt", json!([hash]))["status"], "0x1");
}

#[test]
fn the_chain_starts_as_its_flags_say_and_again_after_a_reset() {
    let node = start(
        "--number 100 --timestamp 1000 --distinct-timestamps --slots-in-an-epoch 2 --no-create2 \
         --disable-block-gas-limit --no-priority-fee",
    );
    for _ in 0..2 {
        assert_eq!(node.ask("eth_gasPrice", json!([])), "0x3b9aca00");
        assert_eq!(block(&node, "finalized")["number"], "0x64");
        (0..10).for_each(|_| drop(pay(&node, ALICE, 2)));
        let numbers =
            ["latest", "safe", "finalized"].map(|tag| number(&block(&node, tag)["number"]));
        assert_eq!(numbers, [110, 108, 106]);
        assert!(number(&block(&node, "latest")["timestamp"]) >= 1_010);
        assert_eq!(number(&block(&node, "latest")["gasLimit"]), u64::MAX);
        assert_eq!(node.ask("eth_getCode", json!([CREATE2_DEPLOYER, "latest"])), "0x");
        // PUSH1 50 BLOCKHASH, of a block before the first.
        node.ask("eth_call", json!([{ "input": "0x603240" }]));
        node.ask("anvil_reset", json!([]));
    }
}

#[test]
fn the_memory_limit_holds_to_the_word() {
    let node = start("--memory-limit 1024");
    let load_at =
        |offset: u16| node.reply("eth_call", json!([{ "input": format!("0x61{offset:04x}51") }]));
    assert_eq!(load_at(992)["result"], "0x");
    assert!(load_at(993)["error"].is_object());
}

#[test]
fn init_adds_a_genesis_files_accounts_to_a_development_chain() {
    let folder = folder();
    let alloc = json!({ COUNTER: { "code": COUNTER_CODE, "storage": { "0x0": "0x6" } } });
    let genesis = json!({ "config": { "chainId": 77 }, "timestamp": "0x10", "alloc": alloc });
    fs::write(folder.path().join("genesis.json"), genesis.to_string()).unwrap();
    let node = Running::anvil(folder.path(), &["--init", "genesis.json", "--hardfork", "cancun"]);
    assert_eq!((node.ask("eth_chainId", json!([])), node.count()), (json!("0x4d"), 7));
    node.ask("anvil_reset", json!([]));
    assert_eq!((&block(&node, "0x0")["timestamp"], node.count()), (&json!("0x10"), 7));
    let arguments = ["node", "--temp", "--init", "genesis.json", "--hardfork", "cancun"];
    assert_refused(folder.path(), &arguments, "cannot be used with --hardfork");
}

#[test]
fn traces_are_printed_and_console_logs_are_not_when_the_flags_say_so() {
    let mut node = start("--print-traces --disable-console-log");
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    let log_true = format!("0x32458eed{:064x}", 1);
    node.ask(
        "eth_call",
        json!([{ "to": "0x000000000000000000636f6e736f6c652e6c6f67", "input": log_true }]),
    );
    node.count();
    let text = read_until(&mut node, "Block 1");
    assert!(text.contains("0x32458eed") && text.contains("\n  LOG [] 0x"), "{text}");
    assert!(!text.contains("console.log"), "{text}");
}

#[test]
fn a_mistyped_command_line_repeats_no_key() {
    let url = "https://rpc.invalid/SECRET";
    for command in ["anvil", "node"] {
        for flags in [
            &["-f", url, "--fork-header", "X-Key:", "SECRET"][..],
            &["--port", "0", url],
            &["--fork-block-number", url],
        ] {
            let (status, text) = pila(folder().path(), &[&[command], flags].concat());
            assert!(status == 2 && !text.contains("SECRET"), "{text}");
        }
    }
}
