//! N3's port: subscriptions, blocks at an interval, and requests by GET.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use neo::{assert_has, deploy, done};
use tungstenite::{Message, WebSocket};

use super::*;

struct Socket(WebSocket<TcpStream>);

impl Socket {
    fn new(node: &Running) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", node.neo_port)).unwrap();
        Self(tungstenite::client(format!("ws://127.0.0.1:{}/ws", node.neo_port), stream).unwrap().0)
    }

    fn receive(&mut self) -> Value {
        serde_json::from_slice(&self.0.read().unwrap().into_data()).unwrap()
    }

    fn reply(&mut self, method: &str, params: Value) -> Value {
        self.0
            .send(Message::text(json!({ "id": 1, "method": method, "params": params }).to_string()))
            .unwrap();
        self.receive()
    }

    /// The events up to and including the next block's.
    fn until_block(&mut self) -> Vec<Value> {
        let mut events = vec![self.receive()];
        while events.last().unwrap()["method"] != "block_added" {
            events.push(self.receive());
        }
        events
    }
}

#[test]
fn a_subscriber_gets_what_its_filters_match_once_and_in_order() {
    let folder = folder();
    let here = folder.path();
    let node = Running::start(here, &["--temp", "--fund", "alice"]);
    deploy(here, "n3", "counter", &["--rpc", &node.neo_url()]);
    let mut socket = Socket::new(&node);
    let any = json!({ "type": "Any" });
    let ids = [
        json!(["block_added"]),
        json!(["header_of_added_block", { "since": 3 }]),
        json!(["transaction_added", { "sender": "0x0000000000000000000000000000000000000001" }]),
        json!(["transaction_executed", { "state": "HALT" }]),
        json!(["notification_from_execution", { "name": "Added", "parameters": [any, { "type": "Integer", "value": "5" }] }]),
        json!(["block_added", { "primary": 0 }]),
    ]
    .map(|params| socket.reply("subscribe", params)["result"].take());
    let mut add = |amount: u32| {
        done(
            here,
            &format!("send Counter add alice {amount} --from alice --rpc {}", node.neo_url()),
        );
        socket.until_block()
    };
    let streams =
        |events: &[Value]| events.iter().map(|it| it["method"].clone()).collect::<Vec<_>>();
    let executed = "transaction_executed";
    let events = add(5);
    assert_eq!(
        streams(&events),
        [executed, executed, "notification_from_execution", executed, "block_added"]
    );
    let block = &events[4]["params"][0];
    assert_eq!(events[0]["params"][0]["container"], block["hash"]);
    assert_eq!(events[2]["params"][0]["container"], block["tx"][0]["hash"]);
    assert_eq!(
        streams(&add(1)),
        [executed, executed, executed, "header_of_added_block", "block_added"]
    );

    assert_eq!(Socket::new(&node).reply("unsubscribe", json!([ids[3]]))["error"]["code"], -32602);
    assert_eq!(socket.reply("unsubscribe", json!([ids[3]]))["result"], true);
    node.ask_neo("pila_mine", json!([]));
    assert_eq!(streams(&socket.until_block()), ["header_of_added_block", "block_added"]);
    for params in [
        json!(["blocks"]),
        json!(["block_added", { "sinse": 1 }]),
        json!([executed, { "state": "BREAK" }]),
    ] {
        assert_eq!(socket.reply("subscribe", params)["error"]["code"], -32602);
    }
}

#[test]
fn with_a_block_time_blocks_come_by_themselves() {
    let folder = folder();
    let node = Running::start(folder.path(), &["--temp", "--block-time", "0.05"]);
    assert_eq!(node.ask_neo("getversion", json!([]))["protocol"]["msperblock"], 50);
    let mut socket = Socket::new(&node);
    socket.reply("subscribe", json!(["block_added"]));
    let [first, second] =
        [(); 2].map(|()| socket.receive()["params"][0]["index"].as_u64().unwrap());
    assert_eq!(second, first + 1);
    deploy(folder.path(), "n3", "counter", &["--rpc", &node.neo_url()]);
}

#[test]
fn a_get_reads_and_changes_nothing() {
    let node = Running::start(Path::new("."), &["--temp"]);
    let get = |query: &str, headers: &str| {
        let mut stream = TcpStream::connect(("127.0.0.1", node.neo_port)).unwrap();
        write!(
            stream,
            "GET /?jsonrpc=2.0&id=1&{query} HTTP/1.0\r\nHost: localhost\r\n{headers}\r\n"
        )
        .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        reply
    };
    let genesis = node.ask_neo("getblockhash", json!([0])).to_string();
    assert_has(&get("method=getblockhash&params=[0]", ""), &[r#""id":"1""#, &genesis]);
    assert_has(&get("method=getblockhash&params=WzBd", ""), &[&genesis]);
    assert_has(&get("method=getblockhash&params=[0", ""), &["-32700"]);
    assert_has(&get("method=pila_mine&params=[]", ""), &["must be sent by POST"]);
    assert_has(&get("method=getblockcount", "Sec-Fetch-Site: cross-site\r\n"), &["another site"]);
    assert_has(&get("method=getblockcount", ""), &[r#""result":1"#]);
}
