//! JSON-RPC over a Unix socket.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::Shutdown,
    os::unix::{fs::PermissionsExt, net::UnixStream},
};

use serde_json::{Value, json};

use crate::{STRANGER, assert_refused, folder, running::Running};

#[test]
fn requests_need_no_framing_and_are_answered_after_the_client_stops_sending() {
    let folder = folder();
    let _node = Running::anvil(folder.path(), &["--ipc", "node.ipc"]);
    let path = folder.path().join("node.ipc");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let mut stream = UnixStream::connect(path).unwrap();
    let requests = r#"{"id":"}\"{","method":"eth_chainId"}[{"id":2,
        "method":"eth_blockNumber"}] nonsense
        "#;
    requests.bytes().for_each(|byte| stream.write_all(&[byte]).unwrap());
    stream.shutdown(Shutdown::Write).unwrap();
    let mut replies = String::new();
    stream.read_to_string(&mut replies).unwrap();
    for part in [r#""result":"0x7a69""#, r#""result":"0x0"}]"#, "-32700"] {
        assert!(replies.contains(part) && replies.lines().count() == 3, "{replies}");
    }
}

#[test]
fn a_subscriber_hears_of_blocks() {
    let folder = folder();
    let node = Running::anvil(folder.path(), &["--ipc", "node.ipc"]);
    let mut stream = UnixStream::connect(folder.path().join("node.ipc")).unwrap();
    stream.write_all(br#"{"id":1,"method":"eth_subscribe","params":["newHeads"]}"#).unwrap();
    let mut replies =
        BufReader::new(stream).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
    let id = replies.next().unwrap()["result"].clone();
    node.ask("evm_mine", json!([]));
    let params = replies.next().unwrap()["params"].clone();
    assert_eq!((&params["subscription"], &params["result"]["number"]), (&id, &json!("0x1")));
}

#[test]
fn a_file_at_the_sockets_path_is_kept() {
    let folder = folder();
    fs::write(folder.path().join("notes"), "kept").unwrap();
    assert_refused(folder.path(), &["anvil", "--port", "0", "--ipc", "notes"], "not a socket");
    assert_eq!(fs::read_to_string(folder.path().join("notes")).unwrap(), "kept");
}

#[test]
fn sends_that_wait_for_their_receipts_do_not_hold_up_the_request_that_mines_them() {
    let folder = folder();
    let node = Running::anvil(folder.path(), &["--ipc", "node.ipc", "--no-mining"]);
    let mut stream = UnixStream::connect(folder.path().join("node.ipc")).unwrap();
    let send =
        json!({ "id": 1, "method": "eth_sendTransactionSync", "params": [{ "to": STRANGER }] });
    stream.write_all(send.to_string().repeat(40).as_bytes()).unwrap();
    while node.ask("txpool_status", json!([]))["pending"] != "0x28" {}
    stream.write_all(br#"{"id":2,"method":"evm_mine"}"#).unwrap();
    let replies = BufReader::new(stream).lines().take(41);
    assert_eq!(replies.filter(|line| line.as_ref().unwrap().contains("logsBloom")).count(), 40);
}

#[test]
fn a_quick_request_takes_effect_though_its_client_has_left() {
    let folder = folder();
    let node = Running::anvil(folder.path(), &["--ipc", "node.ipc"]);
    let mut stream = UnixStream::connect(folder.path().join("node.ipc")).unwrap();
    stream.write_all(br#"{"id":1,"method":"evm_mine"}"#).unwrap();
    drop(stream);
    assert!((0..20_000).any(|_| node.ask("eth_blockNumber", json!([])) == "0x1"));
}
