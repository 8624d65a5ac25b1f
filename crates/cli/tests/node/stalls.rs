//! No client can stall the node: abandoned requests, the time limit, and too many connections.

use std::{
    io::Write,
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    Encoding,
    n3::{Account, Scopes, Signer, Transaction},
};
use tungstenite::Message;

use super::*;

/// Hashes for as long as its gas lasts.
const ENDLESS_CODE: &str = "0x5b6120005f20505f56";
/// `JMP 0`
const ENDLESS_SCRIPT: [u8; 2] = [0x22, 0];

/// Long enough for the slowest machine, and far shorter than the work would take if it ran on.
const PATIENCE: Duration = Duration::from_secs(100);

/// A node on which the endless code and script would run for hours.
fn node_with_endless_work(time_limit: &str) -> Running {
    let limits =
        ["--gas-limit", "9000000000", "--neo-max-gas", "10000000", "--time-limit", time_limit];
    let node = Running::start(Path::new("."), &[&["--temp"], &limits[..]].concat());
    node.ask("anvil_setCode", json!([COUNTER, ENDLESS_CODE]));
    node
}

fn endless_requests(node: &Running) -> Vec<(u16, &'static str, Value)> {
    let call = json!({ "to": COUNTER, "gas": 8_000_000_000_u64 });
    let simulation = json!({ "blockStateCalls": [{ "calls": [call] }] });
    vec![
        (node.port, "eth_call", json!([call])),
        (node.port, "eth_estimateGas", json!([call])),
        (node.port, "eth_createAccessList", json!([call])),
        (node.port, "eth_simulateV1", json!([simulation])),
        (node.port, "debug_traceCall", json!([call, "latest", { "tracer": "callTracer" }])),
        (node.port, "eth_sendTransaction", json!([call])),
        (node.neo_port, "sendrawtransaction", json!([endless_neo_transaction()])),
        (node.neo_port, "invokescript", json!([BASE64_STANDARD.encode(ENDLESS_SCRIPT)])),
    ]
}

fn endless_neo_transaction() -> String {
    let committee = Account::committee();
    let mut tx = Transaction {
        system_fee: 1_500 * 100_000_000,
        network_fee: 1 << 24,
        valid_until_block: 100,
        signers: vec![Signer::new(committee.hash(), Scopes::CalledByEntry)],
        script: ENDLESS_SCRIPT.into(),
        ..Transaction::default()
    };
    tx.witnesses.push(committee.witness(&tx.signed_data(1_234_567)));
    BASE64_STANDARD.encode(tx.to_bytes())
}

fn body(method: &str, params: &Value) -> String {
    json!({ "id": 1, "method": method, "params": params }).to_string()
}

/// Sends a request, and leaves its reply unread.
fn post(port: u16, body: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let head = format!("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    stream
}

/// Waits until the node's threads are running, or until none is.
#[cfg(target_os = "linux")]
#[track_caller]
fn wait_until_busy(node: &Running, is_wanted: bool) {
    let is_busy = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", node.child.id())).unwrap();
        let mut states =
            threads.filter_map(|it| std::fs::read_to_string(it.ok()?.path().join("stat")).ok());
        states.any(|stat| stat.contains(") R "))
    };
    let (start, mut times_seen) = (Instant::now(), 0);
    while times_seen < 10 {
        assert!(start.elapsed() < PATIENCE, "the node's being busy is still not {is_wanted}");
        times_seen = if is_busy() == is_wanted { times_seen + 1 } else { 0 };
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn work_stops_when_its_client_leaves() {
    let node = node_with_endless_work("100000");
    // The first connections have threads of their own, and the later ones share one.
    for copies in [1, 45] {
        let requests = endless_requests(&node);
        let all = requests.iter().cycle().take(copies * requests.len());
        let clients: Vec<_> =
            all.map(|(port, method, params)| post(*port, &body(method, params))).collect();
        wait_until_busy(&node, true);
        drop(clients);
        wait_until_busy(&node, false);
    }
    assert_eq!(node.ask("eth_blockNumber", json!([])), "0x0");
    node.ask("eth_sendTransaction", json!([{ "to": ALICE }]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_batch_and_a_websockets_requests_stop_when_their_client_leaves() {
    let node = node_with_endless_work("100000");
    let call = body("eth_call", &json!([{ "to": COUNTER }]));
    let batch = post(node.port, &format!("[{}]", vec![call.clone(); 1_000].join(",")));
    let (mut socket, _) = tungstenite::connect(node.url().replace("http", "ws")).unwrap();
    (0..100).for_each(|_| socket.send(Message::text(call.clone())).unwrap());
    wait_until_busy(&node, true);
    drop((batch, socket));
    wait_until_busy(&node, false);
}

#[test]
fn work_stops_at_the_time_limit_and_changes_nothing() {
    let node = node_with_endless_work("0.05");
    for (port, method, params) in endless_requests(&node) {
        let error = running::try_request(port, method, params).unwrap()["error"].take();
        assert!(error["message"].as_str().unwrap().contains("--time-limit"), "{method}: {error}");
    }
    assert_eq!(node.ask("eth_blockNumber", json!([])), "0x0");
}

#[test]
fn a_traces_own_timeout_is_heeded() {
    let options = json!({ "tracer": "callTracer", "timeout": "20ms" });
    let node = node_with_endless_work("100000");
    let reply = node.reply("debug_traceCall", json!([{ "to": COUNTER }, "latest", options]));
    assert!(reply.to_string().contains("time limit of 20ms"), "{reply}");
}

#[test]
fn the_time_limit_does_not_keep_a_pooled_transaction_out_of_its_block() {
    let node = Running::start(Path::new("."), &["--temp", "--no-mining", "--time-limit", "0.001"]);
    node.ask("anvil_setCode", json!([COUNTER, ENDLESS_CODE]));
    let hash = node.ask("eth_sendTransaction", json!([{ "to": COUNTER, "gas": 29_000_000 }]));
    node.ask("evm_mine", json!([]));
    assert_eq!(
        number(&node.ask("eth_getTransactionReceipt", json!([hash]))["gasUsed"]),
        29_000_000
    );
}

fn node_with_ulimit(flag: &str) -> Running {
    let script = format!("ulimit {flag} 256 && exec \"$0\" node --temp --port 0");
    Running::spawn(Command::new("sh").args(["-c", &script, PILA]))
}

fn idle_connections(node: &Running) -> Vec<TcpStream> {
    let connect = |_| {
        let stream = post(node.port, &body("eth_chainId", &json!([])));
        stream.peek(&mut [0]).ok();
        stream
    };
    (0..300).map(connect).collect()
}

#[test]
fn the_soft_limit_on_open_files_is_raised() {
    let node = node_with_ulimit("-Sn");
    let _idle = idle_connections(&node);
    assert_eq!(node.ask("eth_chainId", json!([])), "0x7a69");
}

#[test]
fn at_the_hard_limit_on_open_files_the_node_says_so_and_lives() {
    let mut node = node_with_ulimit("-n");
    let (mut first, _) = tungstenite::connect(node.url().replace("http", "ws")).unwrap();
    let idle = idle_connections(&node);
    let mut warning = String::new();
    let stderr = node.child.stderr.as_mut().unwrap();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(stderr), &mut warning).unwrap();
    assert!(warning.contains("limit of open files"), "{warning}");

    // So many blocks outgrow memory, and need the store's file.
    first.send(Message::text(body("anvil_mine", &json!([8_000])))).unwrap();
    assert!(first.read().unwrap().to_text().unwrap().contains(r#""result""#));
    drop(idle);
    let start = Instant::now();
    while running::try_request(node.port, "eth_blockNumber", json!([]))
        .is_none_or(|it| it["result"] != "0x1f40")
    {
        assert!(start.elapsed() < PATIENCE);
    }
}
