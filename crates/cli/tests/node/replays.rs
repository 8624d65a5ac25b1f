//! `--tx`: a mined transaction runs again on the state that it met.

use super::*;

fn example(name: &str) -> String {
    format!("{}/../../examples/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn json_of(folder: &Path, args: &[&str]) -> Value {
    let (_, text) = pila(folder, &[args, &["--json"]].concat());
    serde_json::from_str(&text).expect(&text)
}

/// At its end: the gas used, and the values of the changed rows of storage.
fn replay(folder: &Path, hash: &Value, place: &[&str]) -> (u64, Vec<String>) {
    let args = ["debug", "--step", "1000000", "--tx", hash.as_str().unwrap()];
    let end = json_of(folder, &[&args[..], place].concat());
    let storage = end["scopes"].as_array().unwrap().iter().find(|it| it["name"] == "Storage");
    let rows =
        storage.unwrap()["rows"].as_array().unwrap().iter().filter(|it| it["was"].is_string());
    let changes = rows.map(|it| format!("{} to {}", it["was"], it["value"]).replace('"', ""));
    (end["gasUsed"].as_u64().unwrap(), changes.collect())
}

#[test]
fn on_ethereum_it_follows_those_before_it_in_its_block() {
    let (home, elsewhere) = (folder(), folder());
    let node = Running::start(home.path(), &["--no-mining"]);
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    let send = |_| node.ask("eth_sendTransaction", json!([{ "to": COUNTER }]));
    let [_, second, _] = [(); 3].map(send);
    node.ask("evm_mine", json!([]));
    node.ask("anvil_setCode", json!([COUNTER, "0x00"]));
    let gas = number(&node.ask("eth_getTransactionReceipt", json!([second]))["gasUsed"]);

    let expected = (gas, vec!["1 to 2".to_owned()]);
    assert_eq!(replay(elsewhere.path(), &second, &["--rpc", &node.url()]), expected);
    drop(node);
    assert_eq!(replay(home.path(), &second, &[]), expected);
    assert_refused(home.path(), &["debug", "--tx", &"1".repeat(64)], "no mined transaction");
}

#[test]
fn on_n3_it_is_found_in_the_folder_and_on_neos_port() {
    let (home, elsewhere) = (folder(), folder());
    json_of(home.path(), &["deploy", "--vm", "n3", &example("n3/counter.asm")]);
    let add = |amount| json_of(home.path(), &["send", "Counter", "add", "committee", amount]);
    let [_, second, _] = ["1", "2", "4"].map(add);

    let gas = second["gasconsumed"].as_str().unwrap().parse().unwrap();
    let expected = (gas, vec!["1 to 3".to_owned()]);
    assert_eq!(replay(home.path(), &second["txid"], &[]), expected);
    let node = Running::start(home.path(), &[]);
    let url = format!("http://127.0.0.1:{}", node.neo_port);
    assert_eq!(replay(elsewhere.path(), &second["txid"], &["--rpc", &url]), expected);
}

#[test]
fn on_legacy_it_is_found_in_the_folder() {
    let home = folder();
    let counter = "PUSH \"n\" SYSCALL Neo.Storage.GetContext SYSCALL Neo.Storage.Get INC \
        PUSH \"n\" SYSCALL Neo.Storage.GetContext SYSCALL Neo.Storage.Put";
    let deployed = json_of(home.path(), &["deploy", "--vm", "legacy", counter]);
    let send =
        |()| json_of(home.path(), &["send", deployed["contract"].as_str().unwrap(), "count"]);
    let [_, second, _] = [(); 3].map(send);

    let gas = second["gasconsumed"].as_str().unwrap().parse().unwrap();
    assert_eq!(replay(home.path(), &second["txid"], &[]), (gas, vec!["1 to 2".to_owned()]));
}

#[test]
fn a_call_is_debugged_and_profiled_on_the_state_of_a_folder_or_a_node() {
    let folder = folder();
    let node = Running::start(folder.path(), &[]);
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    assert_eq!([node.count(), node.count()], [1, 2]);
    let check = |chain: [&str; 2]| {
        let call = [COUNTER, "--call", "next() returns (uint256)", "--sender", STRANGER];
        for command in [&["profile"][..], &["debug", "--json", "--step", "99"]] {
            let (status, text) = pila(folder.path(), &[command, &call, &chain].concat());
            assert!(status == 0 && text.contains("success: 3"), "{text}");
        }
    };
    check(["--rpc", &node.url()]);
    drop(node);
    check(["--data", ".pila"]);
    for (flags, words) in [
        (&[COUNTER, "--timestamp", "5"][..], "cannot be used with"),
        (&["STOP", "--call", "f()"], "there is no contract STOP"),
        (&[&example("Token.bin"), "--call", "name"], "with --address"),
    ] {
        assert_refused(folder.path(), &[&["profile", "--data", ".pila"], flags].concat(), words);
    }
}

#[test]
fn on_neo_a_call_is_profiled_on_the_state_of_a_folder_or_a_node() {
    let folder = folder();
    let here = folder.path();
    neo::deploy(here, "n3", "counter", &[]);
    neo::done(here, "send Counter add committee 5");
    neo::deploy(here, "legacy", "token", &[]);
    neo::done(here, "send token mint alice");

    let outcome =
        |line: &str| json_of(here, &line.split(' ').collect::<Vec<_>>())["outcome"].to_string();
    assert!(outcome("profile --data .pila token --call balanceOf alice").contains("0xe803"));
    assert!(outcome("profile --data .pila Counter --call add committee 2").contains('7'));
    assert!(
        outcome("profile --data .pila Counter --call add committee 2 --gas 0.001")
            .contains("FAULT")
    );
    let node = Running::start(here, &[]);
    let rpc = format!("--rpc http://127.0.0.1:{}", node.neo_port);
    assert!(outcome(&format!("profile {rpc} Counter --call add committee 3")).contains('8'));
}
