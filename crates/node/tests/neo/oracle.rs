//! Outside data, from a server that the test starts on loopback.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::mpsc::{self, Receiver},
    thread,
};

use super::*;

/// Gives its URL, and the paths that it is asked for.
fn serve() -> (String, Receiver<String>) {
    let (listener, (sender, receiver)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let path = head[0].split(' ').nth(1).unwrap();
            sender.send(path.to_owned()).ok();
            let (status, kind, body) = match path {
                "/open/moved" => ("302 Found\r\nLocation: price", "text/plain", String::new()),
                "/open/escape" => ("302 Found\r\nLocation: /secret", "text/plain", String::new()),
                "/open/circle" => ("302 Found\r\nLocation: circle", "text/plain", String::new()),
                "/open/missing" => ("404 Not Found", "text/plain", String::new()),
                "/open/page" => ("200 OK", "text/html", "{}".to_owned()),
                "/open/huge" => ("200 OK", "application/json", " ".repeat(65_536)),
                _ => (
                    "200 OK",
                    "application/json; charset=utf-8",
                    r#"{"price": {"usd": 42}}"#.to_owned(),
                ),
            };
            write!(
                stream,
                "HTTP/1.0 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            )
            .ok();
        }
    });
    (url, receiver)
}

/// What the example contract stores: the answer, or the code of the failure.
fn answer(node: &TestNode, asker: Hash160, url: &str, filter: &str) -> Vec<u8> {
    node.send(asker, "ask", &[url.into(), filter.into()]);
    assert_eq!([(); 2].map(|()| node.0.answer_oracle_requests().unwrap()), [1, 0]);
    BASE64_STANDARD
        .decode(node.ask("getstorage", json!([asker, base64("last")])).as_str().unwrap())
        .unwrap()
}

const FORBIDDEN: &[u8] = &[0x18];
const NOT_HTTPS: &[u8] = &[0x10];

#[test]
fn by_default_nobody_is_contacted() {
    let ((url, asked), node) = (serve(), TestNode::new());
    let asker = node.deploy_example("asker");
    assert_eq!(answer(&node, asker, &url, ""), NOT_HTTPS);
    assert_eq!(answer(&node, asker, &url.replace("http", "https"), ""), FORBIDDEN);
    assert!(asked.try_recv().is_err());
}

#[test]
fn allowed_data_is_fetched_filtered_and_stored() {
    let (url, asked) = serve();
    let node = TestNode::with(NeoOptions {
        oracle_allow: vec![format!("{url}/open").parse().unwrap()],
        ..NeoOptions::default()
    });
    let asker = node.deploy_example("asker");
    for (path, filter, expected) in [
        ("/open/price", "$.price.usd", &b"[42]"[..]),
        ("/open/moved", "", br#"{"price": {"usd": 42}}"#),
        ("/open/price", "$[", &[0xff, 0]),
        ("/open/circle", "", &[0xff, 0]),
        ("/open/missing", "", &[0x14]),
        ("/open/huge", "", &[0x1a]),
        ("/open/page", "", &[0x1f]),
        ("/open/escape", "", NOT_HTTPS),
        ("/opener", "", NOT_HTTPS),
        ("/open/../secret", "", NOT_HTTPS),
        ("/open/%2e%2e/secret", "", NOT_HTTPS),
        ("/open/..%2fsecret", "", NOT_HTTPS),
    ] {
        assert_eq!(answer(&node, asker, &format!("{url}{path}"), filter), expected, "{path}");
    }
    let (other, asked_of_other) = serve();
    for elsewhere in [
        format!("{other}/open/price"),
        format!("{url}@{}/open/price", &other["http://".len()..]),
        "file:///open".to_owned(),
    ] {
        assert_eq!(answer(&node, asker, &elsewhere, ""), NOT_HTTPS, "{elsewhere}");
    }
    assert!(asked.try_iter().all(|path| path.starts_with("/open/") && !path.contains("secret")));
    assert!(asked_of_other.try_recv().is_err());
}

#[test]
fn a_server_that_says_nothing_gives_a_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", silent.local_addr().unwrap());
    let node = TestNode::with(NeoOptions {
        oracle_allow: vec![url.parse().unwrap()],
        ..NeoOptions::default()
    });
    assert_eq!(answer(&node, node.deploy_example("asker"), &url, ""), [0x16]);
}

#[test]
fn requests_that_cannot_pay_for_an_answer_hold_up_no_others() {
    let node = TestNode::new();
    let asker = node.deploy_example("asker");
    let stingy = node.deploy(
        &include_str!("../../../../examples/n3/asker.asm").replace("100000000", "10000000"),
        include_str!("../../../../examples/n3/asker.manifest.json"),
    );
    node.send(*n3::POLICY, "setFeePerByte", &[100_000.into()]);
    (0..8).for_each(|_| drop(node.send(stingy, "ask", &["none".into(), "".into()])));
    node.send(asker, "ask", &["none".into(), "".into()]);
    assert_eq!(node.0.answer_oracle_requests().unwrap(), 1);
    assert!(node.0.answer_oracle_requests().unwrap_err().to_string().contains("network fee"));

    node.send(*n3::POLICY, "setFeePerByte", &[1_000.into()]);
    assert_eq!(node.0.answer_oracle_requests().unwrap(), 8);
}
