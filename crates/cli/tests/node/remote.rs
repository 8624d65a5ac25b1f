//! Reaching another node: schemes, proxies, and providers that fail or throttle.

use std::{
    io::{BufReader, Read},
    net::TcpListener,
    sync::atomic::{AtomicU32, Ordering},
    thread,
};

use super::*;

const PROXY_VARIABLES: [&str; 4] = ["all_proxy", "https_proxy", "http_proxy", "no_proxy"];

/// Tries to fork with only these proxy variables set, and gives the error. The URL's host is one that
/// no name server knows, so nothing leaves this machine.
fn fork_through(variables: &[(&str, String)], url: &str) -> String {
    let mut command = Command::new(PILA);
    for name in PROXY_VARIABLES {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    let flags = ["node", "--temp", "--port", "0", "--retries", "0", "--fork-url", url];
    let output = command.envs(variables.to_vec()).args(flags).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

fn listener(scheme: &str) -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// The first line that an HTTP proxy gets, while a SOCKS proxy is set for all schemes too.
fn asked_of_proxy(variable: &str, url: &str) -> String {
    let ((proxy, proxy_url), (_socks, socks_url)) = (listener("http"), listener("socks5h"));
    let head = thread::spawn(move || provider::read_head(&mut BufReader::new(proxy.accept()?.0)));
    fork_through(&[(variable, proxy_url), ("all_proxy", socks_url)], url);
    head.join().unwrap().unwrap().lines().next().unwrap().to_owned()
}

#[test]
fn a_url_without_a_scheme_gets_https_unless_its_host_has_one_label() {
    let remote = asked_of_proxy("https_proxy", "rpc.invalid/v2/key?next=http://x");
    assert_eq!(remote, "CONNECT rpc.invalid:443 HTTP/1.1");
    let container = asked_of_proxy("http_proxy", "invalid:8545/key");
    assert!(
        container.contains("http://invalid:8545/key") || container.contains("CONNECT invalid:8545")
    );

    let node = Running::start(Path::new("."), &["--temp"]);
    let local = format!("127.0.0.1:{}", node.port);
    let fork = Running::start(Path::new("."), &["--temp", "--fork-url", &local]);
    assert_eq!(fork.ask("eth_chainId", json!([])), "0x7a69");
}

#[test]
fn a_socks_proxy_is_used() {
    let (socks, url) = listener("socks5h");
    let version = thread::spawn(move || {
        let mut first = [0];
        socks.accept().unwrap().0.read_exact(&mut first).unwrap();
        first[0]
    });
    fork_through(&[("ALL_PROXY", url)], "https://rpc.invalid");
    assert_eq!(version.join().unwrap(), 5);
}

#[test]
fn a_proxy_that_cannot_be_used_refuses_the_start_without_its_password() {
    let variable = [("https_proxy", "gopher://me:s3cr3t@127.0.0.1:1".to_owned())];
    let error = fork_through(&variable, "https://rpc.invalid");
    assert!(error.contains("https_proxy does not name") && !error.contains("s3cr3t"), "{error}");
}

fn node_with_counter() -> Running {
    let node = Running::start(Path::new("."), &["--temp"]);
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    node
}

#[test]
fn a_nodes_own_error_is_not_shown_as_a_halt() {
    let node = node_with_counter();
    for (message, status, words) in [
        ("upstream is syncing", 2, "error: upstream is syncing"),
        ("invalid opcode: INVALID", 1, "Outcome   halt: invalid opcode"),
    ] {
        let port = node.port;
        let url = provider::serve(move |method, params| match method {
            "eth_call" => Err(json!({ "code": -32000, "message": message })),
            _ => provider::relay(port, method, params),
        });
        let (code, text) = pila(folder().path(), &["send", COUNTER, "f()", "--rpc", &url]);
        assert!(code == status && text.contains(words), "{text}");
    }
}

#[test]
fn a_send_waits_on_through_throttling_and_is_sent_once() {
    let (node, polls) = (node_with_counter(), AtomicU32::new(0));
    let port = node.port;
    let url = provider::serve(move |method, params| {
        match (method == "eth_getTransactionReceipt").then(|| polls.fetch_add(1, Ordering::Relaxed))
        {
            Some(0..5) => Err(json!({ "code": 429, "message": "too many requests" })),
            Some(5) => Err(json!({ "code": -32000, "message": "indexing is in progress" })),
            _ => provider::relay(port, method, params),
        }
    });
    let (status, text) = pila(folder().path(), &["send", COUNTER, "f()", "--rpc", &url]);
    assert!(status == 0 && text.contains("Mined     in block 1"), "{text}");
    assert_eq!(node.count(), 2);
}

#[test]
fn flags_of_a_folder_are_refused_beside_rpc() {
    let url = node_with_counter().url();
    for flag in ["--mnemonic", "--fork-url"] {
        assert_refused(folder().path(), &["call", COUNTER, "f()", "--rpc", &url, flag, "x"], flag);
    }
}
