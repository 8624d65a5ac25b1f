//! HTTP, WebSocket, the guards and the limits.

use std::{
    io::{BufRead, BufReader, Read},
    net::TcpStream,
    thread,
};

use running::{exchange, try_post};
use tungstenite::{Message, WebSocket, client::IntoClientRequest};

use super::*;

fn temporary(flags: &[&str]) -> Running {
    Running::start(Path::new("."), &[&["--temp"], flags].concat())
}

fn connect(node: &Running, origin: &str) -> Option<WebSocket<TcpStream>> {
    let mut request = node.url().replace("http", "ws").into_client_request().unwrap();
    request.headers_mut().insert("origin", origin.parse().unwrap());
    Some(
        tungstenite::client(request, TcpStream::connect(("127.0.0.1", node.port)).unwrap()).ok()?.0,
    )
}

fn receive(socket: &mut WebSocket<TcpStream>) -> Value {
    serde_json::from_slice(&socket.read().unwrap().into_data()).unwrap()
}

fn subscribe(node: &Running, topic: &str) -> (WebSocket<TcpStream>, Value) {
    let mut socket = connect(node, "http://localhost:3000").unwrap();
    let request = json!({ "id": 0, "method": "eth_subscribe", "params": [topic] });
    socket.send(Message::binary(request.to_string())).unwrap();
    let id = receive(&mut socket)["result"].take();
    (socket, id)
}

#[test]
fn only_local_pages_and_listed_ones_are_answered() {
    let node = temporary(&["--allow-origin", "https://app.example/", "--allow-host", "chain"]);
    for (host, origin, is_allowed) in [
        ("127.0.0.1:1", None, true),
        ("[::1]:8545", Some("http://localhost:5173"), true),
        ("chain:8545", Some("https://app.example"), true),
        ("localhost", Some("https://other.example"), false),
        ("localhost", Some("http://localhost.other.example"), false),
        ("localhost", Some("http://app.example"), false),
        ("localhost", Some("null"), false),
        ("other.example:8545", None, false),
        ("127.0.0.1.other.example", None, false),
    ] {
        let before = number(&node.ask("eth_blockNumber", json!([])));
        let headers = format!(
            "Host: {host}\r\n{}",
            origin.map(|it| format!("Origin: {it}\r\n")).unwrap_or_default()
        );
        let head =
            exchange(node.port, "POST", &headers, r#"{"id":1,"method":"evm_mine"}"#).unwrap().0;
        assert_eq!(head.contains(" 403 "), !is_allowed, "{headers}");
        assert_eq!(head.contains("access-control-allow-origin"), is_allowed && origin.is_some());
        assert_eq!(number(&node.ask("eth_blockNumber", json!([]))) - before, u64::from(is_allowed));
    }
    assert!(connect(&node, "https://other.example").is_none());
}

#[test]
fn requests_and_batches_follow_json_rpc() {
    let node = temporary(&[]);
    let post = |body: &str| try_post(node.port, body).unwrap();
    let batch = post(
        r#"[{"id":0,"method":"eth_chainId"},{"method":"evm_mine"},7,{"id":"x","method":"nope"},{"id":null,"method":"eth_blockNumber"}]"#,
    );
    let outline: Vec<_> = batch
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["id"], it["result"], it["error"]["code"]]))
        .collect();
    assert_eq!(
        json!(outline),
        json!([
            [0, "0x7a69", null],
            [null, null, -32600],
            ["x", null, -32601],
            [null, "0x1", null]
        ])
    );
    let too_many = json!(vec![json!({ "id": 1, "method": "evm_mine" }); 5_001]).to_string();
    let deep = format!(
        r#"{{"id":1,"method":"eth_call","params":[{}{}]}}"#,
        "[".repeat(200_000),
        "]".repeat(200_000)
    );
    for (body, code) in [
        ("{", -32700),
        ("[]", -32600),
        (&too_many, -32005),
        (&deep, -32602),
        (&" ".repeat(65 << 20), -32005),
    ] {
        assert_eq!(post(body)["error"]["code"], code);
    }
    assert_eq!(node.ask("eth_blockNumber", json!([])), "0x1");
    assert!(
        node.ask("web3_clientVersion", json!([]))
            .as_str()
            .unwrap()
            .starts_with("anvil-compatible/pila/v")
    );
}

#[test]
fn a_subscriber_hears_of_blocks_mined_at_intervals() {
    let node = temporary(&["--block-time", "0.02"]);
    let (mut socket, id) = subscribe(&node, "newHeads");
    let [first, second] = [(); 2].map(|()| receive(&mut socket)["params"].take());
    assert_eq!(
        (&first["subscription"], &first["result"]["hash"]),
        (&id, &second["result"]["parentHash"])
    );
}

#[test]
fn a_stalled_subscriber_is_dropped_and_holds_up_nobody() {
    let node = temporary(&["--gas-limit", "1000000000"]);
    // Logs half a megabyte.
    node.ask("anvil_setCode", json!([COUNTER, "0x620800005fa0"]));
    let (mut stalled, _) = subscribe(&node, "logs");
    for _ in 0..64 {
        node.ask("eth_sendTransaction", json!([{ "to": COUNTER, "gas": 6_000_000 }]));
    }
    assert!(std::iter::from_fn(|| stalled.read().ok()).take(64).count() < 64);
}

#[test]
fn a_heavy_call_holds_up_nobody() {
    let node = temporary(&["--gas-limit", "10000000000"]);
    // Hashes for as long as the gas lasts, which is minutes.
    node.ask("anvil_setCode", json!([COUNTER, "0x5b6120005f20505f56"]));
    let port = node.port;
    let heavy =
        thread::spawn(move || running::try_request(port, "eth_call", json!([{ "to": COUNTER }])));
    for _ in 0..50 {
        node.ask("eth_sendTransaction", json!([{ "to": ALICE }]));
    }
    assert!(!heavy.is_finished());
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_trace_is_whole_and_takes_little_memory() {
    let node = temporary(&[]);
    // Leaves eight full words on the stack, and loops until the gas is gone.
    node.ask("anvil_setCode", json!([COUNTER, "0x5f19808080808080805b600956"]));
    let hash = node.ask("eth_sendTransaction", json!([{ "to": COUNTER, "gas": 1_221_000 }]));
    let request =
        json!({ "id": 1, "method": "debug_traceTransaction", "params": [hash] }).to_string();
    let body = BufReader::new(exchange(node.port, "POST", "", &request).unwrap().1);
    let (objects, size) = body
        .split(b'{')
        .fold((0, 0), |(objects, size), part| (objects + 1, size + part.unwrap().len()));
    assert!(objects > 300_000 && size > 160 << 20, "{objects} objects in {size} bytes");
    let status = std::fs::read_to_string(format!("/proc/{}/status", node.child.id())).unwrap();
    let peak: usize = status
        .split_whitespace()
        .skip_while(|word| *word != "VmHWM:")
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    assert!(peak << 10 < size / 2, "{peak} KiB");
}

#[test]
fn a_contracts_words_reach_the_terminal_as_text() {
    let mut node = temporary(&[]);
    // Reverts with its input.
    node.ask("anvil_setCode", json!([COUNTER, "0x365f5f37365ffd"]));
    let reason = format!("0x08c379a0{:064x}{:064x}{:0<64}", 32, 4, "1b5b324a");
    node.ask("eth_sendTransaction", json!([{ "to": COUNTER, "input": reason }]));
    let line = node.out.by_ref().lines().next().unwrap().unwrap();
    assert!(
        line.starts_with("Block 1  0x") && line.ends_with(r"execution reverted: \u{1b}[2J"),
        "{line}"
    );
}

#[test]
fn idle_connections_hold_up_no_others() {
    let folder = folder();
    let node = Running::start(folder.path(), &[]);
    let _idle = [(); 20].map(|()| std::net::TcpStream::connect(("127.0.0.1", node.port)).unwrap());
    assert_eq!(node.ask("eth_blockNumber", json!([])), "0x0");
}
