//! Neo's chains, from the commands and through the node's second port.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
    time::Duration,
};

use running::exchange;

use super::*;

/// The default committee's key, whose ordinary account this is.
const WIF: &str = "KzkKCY841hbyEuobA4F2pFVpVd2w8o6EkPGum7gevVRqjYyAXHNS";
const PLAIN: &str = "NfacrpbPkezVSRYSh22BSxNvpawfa8R2tg";

pub fn example(name: &str) -> String {
    format!("{}/../../examples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// What a command that succeeds prints.
#[track_caller]
pub fn done(folder: &Path, line: &str) -> String {
    let (status, text) = pila(folder, &line.split(' ').collect::<Vec<_>>());
    assert_eq!(status, 0, "{line}: {text}");
    text
}

#[track_caller]
pub fn deploy(folder: &Path, vm: &str, name: &str, flags: &[&str]) {
    let (status, text) = pila(
        folder,
        &[&["deploy", "--vm", vm, &example(&format!("{vm}/{name}.asm"))], flags].concat(),
    );
    assert!(status == 0 && text.contains("Deployed"), "{text}");
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "{text}");
}

#[test]
fn an_n3_contract_is_used_by_name_in_a_folder_and_through_the_node() {
    let folder = folder();
    let here = folder.path();
    deploy(here, "n3", "counter", &[]);
    let sent = done(here, "send Counter add alice 5 --from alice");
    assert_has(
        &sent,
        &[
            "the committee gave alice",
            "Added(who: N",
            "(alice), total: 5)",
            "\"total\" from nothing to 0x05",
            "+ storage 0.006 + network fee 0.0",
        ],
    );

    let node = Running::start(here, &[]);
    let rpc = format!("--rpc 127.0.0.1:{}", node.neo_port);
    assert_has(
        &done(here, &format!("send Counter add bob 2 --signer bob {rpc}")),
        &["Result    7", "in block 4"],
    );
    assert_has(&done(here, &format!("call Counter total {rpc}")), &["Result    7"]);
    assert_refused(here, &["call", "Counter", "total", "--rpc", &node.url()], "Neo port");
    assert_refused(
        here,
        &["deploy", "--vm", "n3", &example("n3/greeter.asm"), "--rpc", &node.url()],
        "--neo-port",
    );
    assert_refused(
        here,
        &["deploy", "--vm", "legacy", &example("legacy/token.asm"), "--rpc", &node.url()],
        "Legacy has no RPC",
    );
}

#[test]
fn a_failed_witness_check_names_the_account_and_the_scope_and_sends_nothing() {
    let folder = folder();
    deploy(folder.path(), "n3", "counter", &[]);
    for (flags, words) in [
        (&[][..], "(alice) did not sign, and Counter asked"),
        (
            &["--from", "alice", "--scope", "GAS"],
            "(alice) signed with the scope CustomContracts, which does not reach Counter",
        ),
    ] {
        let (status, text) =
            pila(folder.path(), &[&["send", "Counter", "add", "alice", "1"], flags].concat());
        assert!(status == 1 && text.contains(words) && !text.contains("Mined"), "{text}");
    }
    assert_has(
        &done(folder.path(), "send Counter add alice 1 --from alice --scope Counter"),
        &["Result    1"],
    );
}

#[test]
fn a_key_file_signs_on_every_chain_and_is_never_shown() {
    let folder = folder();
    let here = folder.path();
    let secret = "ac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
    for (name, text) in [
        ("wif", format!("\u{feff}{WIF}\r\n")),
        ("hex", format!("0x{secret}\n")),
        ("cut", WIF[1..].to_owned()),
    ] {
        fs::write(here.join(name), text).unwrap();
    }
    drop(Running::start(here, &["--fund", PLAIN]));
    assert_has(
        &done(here, &format!("send NEO transfer {PLAIN} bob 10000 null --key-file wif")),
        &["Result    true"],
    );
    assert_has(&done(here, &format!("send {STRANGER} --value 5 --key-file hex")), &["success"]);
    deploy(here, "legacy", "token", &["--key-file", "hex"]);
    assert_refused(here, &["send", "NEO", "symbol", "--key-file", "hex"], "Insufficient funds");
    for args in [
        &["send", "NEO", "symbol", "--key-file", "cut"][..],
        &["send", "NEO", "symbol", "--key-file", WIF],
        &["send", "NEO", "symbol", "--from", WIF],
        &["send", "NEO", "symbol", "--signer", secret],
        &["send", STRANGER, "--from", secret],
        &["node", "--port", "0", "--fund", WIF],
    ] {
        let (status, text) = pila(here, args);
        assert!(status == 2 && !text.contains(&WIF[1..]) && !text.contains(secret), "{text}");
    }
}

#[test]
fn a_legacy_token_is_deployed_moved_and_read_back_by_later_processes() {
    let folder = folder();
    let here = folder.path();
    deploy(here, "legacy", "token", &[]);
    done(here, "send token mint alice");
    let (status, text) = pila(here, &["send", "token", "transfer", "alice", "bob", "25"]);
    assert!(status == 1 && text.contains("(alice) did not sign"), "{text}");
    assert_has(
        &done(here, "send token transfer alice bob 25 --from alice"),
        &["Event     [\"transfer\"", "storage 2 ", "in block 3"],
    );
    drop(Running::start(here, &[]));
    assert_has(
        &(done(here, "call token balanceOf alice") + &done(here, "call token balanceOf bob")),
        &["Result    975", "Result    25"],
    );
}

#[test]
fn a_request_that_was_sent_without_a_node_is_answered_once_one_runs() {
    let (folder, listener) = (folder(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/", listener.local_addr().unwrap());
    deploy(folder.path(), "n3", "asker", &[]);
    assert_has(
        &done(folder.path(), &format!("send Asker ask {url} $.usd")),
        &["once `pila node` runs"],
    );
    let node = Running::start(folder.path(), &["--oracle-allow", &url]);
    let mut stream = listener.accept().unwrap().0;
    BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
    stream
        .write_all(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{\"usd\":42}")
        .unwrap();
    drop(stream);
    let is_stored = (0..600).any(|_| {
        thread::sleep(Duration::from_millis(50));
        done(folder.path(), &format!("call Asker last --rpc 127.0.0.1:{}", node.neo_port))
            .contains("\"[42]\"")
    });
    assert!(is_stored);
}

#[test]
fn the_neo_port_has_the_guards_and_the_genesis_is_checked() {
    let folder = folder();
    let (here, node) = (folder.path(), Running::start(folder.path(), &["--neo-network", "5"]));
    let request = r#"{"id":1,"method":"getversion"}"#;
    for (headers, status) in [
        ("Host: localhost\r\n", "200"),
        ("Host: example.com\r\n", "403"),
        ("Host: localhost\r\nOrigin: https://example.com\r\n", "403"),
    ] {
        assert!(
            exchange(node.neo_port, "POST", headers, request).unwrap().0.contains(status),
            "{headers}"
        );
    }
    assert_refused(
        here,
        &["node", "--temp", "--port", "0", "--neo-port", &node.neo_port.to_string()],
        "choose another with --neo-port",
    );
    drop(node);
    assert_refused(here, &["node", "--port", "0", "--neo-network", "6"], "the stored chain has 5");
    assert_refused(here, &["node", "--port", "0", "--fund", PLAIN], "not in the stored genesis");
}
