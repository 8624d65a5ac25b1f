//! Forking a second node on loopback.

use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use super::*;

const KEY: &str = "s3cr3t-k3y";

/// A chain of two blocks, which counted to 2, and its URL with a key.
fn upstream() -> (Running, String) {
    let node = Running::start(Path::new("."), &["--temp", "--chain-id", "77"]);
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    node.ask("anvil_setBalance", json!([STRANGER, "0x9"]));
    assert_eq!([node.count(), node.count()], [1, 2]);
    let url = format!("{}/{KEY}?key={KEY}", node.url());
    (node, url)
}

#[test]
fn local_changes_and_the_fork_point_outlast_a_restart() {
    let (folder, (upstream, url)) = (folder(), upstream());
    let fork = Running::start(folder.path(), &["--fork-url", &url]);
    assert_eq!((fork.ask("eth_chainId", json!([])), fork.count()), (json!("0x4d"), 3));
    drop(fork);
    (0..5).for_each(|_| assert!(upstream.count() > 2));

    let fork = Running::start(folder.path(), &["--fork-url", &url]);
    assert_eq!((fork.count(), fork.ask("eth_blockNumber", json!([]))), (4, json!("0x4")));
    assert_eq!(fork.ask("anvil_nodeInfo", json!([]))["forkConfig"]["forkBlockNumber"], 2);
    fork.ask("anvil_setStorageAt", json!([COUNTER, "0x0", "0x0"]));
    assert_eq!(fork.count(), 1, "a slot set to zero is not fetched again");
    fork.ask("anvil_reset", json!([]));
    assert_eq!(fork.count(), 3);
    fork.ask("anvil_reset", json!([{ "forking": { "blockNumber": 5 } }]));
    assert_eq!(fork.count(), 6);
}

#[test]
fn blocks_up_to_the_fork_are_the_upstreams_and_later_ones_are_not() {
    let (upstream, url) = upstream();
    let fork =
        Running::start(Path::new("."), &["--temp", "--fork-url", &url, "--fork-block-number", "1"]);
    let [first, second] =
        ["0x1", "0x2"].map(|block| upstream.ask("eth_getBlockByNumber", json!([block, false])));
    assert_eq!(fork.ask("eth_getBlockByNumber", json!(["latest", false])), first);
    assert!(fork.ask("eth_getBlockByHash", json!([second["hash"], false])).is_null());
    assert!(fork.ask("eth_getTransactionReceipt", json!([second["transactions"][0]])).is_null());
    for method in ["eth_getTransactionReceipt", "debug_traceTransaction"] {
        assert_eq!(
            fork.ask(method, json!([first["transactions"][0]])),
            upstream.ask(method, json!([first["transactions"][0]]))
        );
    }
    assert_eq!([fork.count(), fork.count()], [2, 3]);
    assert_eq!(
        fork.ask("eth_getLogs", json!([{ "fromBlock": "0x0" }])).as_array().unwrap().len(),
        3
    );
    let counts = ["0x0", "0x1", "0x2"]
        .map(|block| number(&fork.ask("eth_call", json!([{ "to": COUNTER }, block]))));
    assert_eq!(counts, [1, 2, 3]);
}

#[test]
fn without_its_upstream_a_fork_runs_from_its_cache_and_a_miss_is_an_error() {
    let (folder, (upstream, url)) = (folder(), upstream());
    let fork = Running::start(folder.path(), &["--fork-url", &url]);
    assert_eq!(number(&fork.ask("eth_call", json!([{ "to": COUNTER }]))), 3);
    let mut said = fork.greeting.clone() + &fork.ask("anvil_nodeInfo", json!([])).to_string();
    drop((fork, upstream));

    for (flags, count) in [(&["--fork-url", &url, "--retries", "1"][..], 3), (&[], 4)] {
        let fork = Running::start(folder.path(), flags);
        assert!(fork.ask("eth_getBlockByNumber", json!(["latest", false]))["hash"].is_string());
        assert_eq!(fork.count(), count);
        for (method, params) in [
            ("eth_getBalance", json!([STRANGER])),
            ("eth_getStorageAt", json!([COUNTER, "0x1"])),
            ("eth_sendTransaction", json!([{ "to": STRANGER, "gas": 21_000 }])),
        ] {
            let reply = fork.reply(method, params).to_string();
            assert!(reply.contains("the forked chain could not be read"), "{reply}");
            said += &reply;
        }
    }
    let stored = fs::read(folder.path().join(".pila/chain.db")).unwrap();
    assert!(!said.contains(KEY) && !String::from_utf8_lossy(&stored).contains(KEY));
}

#[test]
fn a_url_of_another_chain_is_not_read_from() {
    let (folder, (_upstream, url)) = (folder(), upstream());
    drop(Running::start(folder.path(), &["--fork-url", &url]));
    let other = Running::start(Path::new("."), &["--temp", "--chain-id", "77", "--timestamp", "5"]);
    other.ask("anvil_mine", json!([5]));
    let with_other = ["node", "--port", "0", "--fork-url", &other.url()];
    assert_refused(folder.path(), &with_other, "it has another block 2");
    let fork = Running::start(folder.path(), &["--fork-url", &url]);
    let url = other.url();
    for (method, params) in [
        ("anvil_setRpcUrl", json!([url])),
        ("hardhat_reset", json!([{ "forking": { "jsonRpcUrl": url } }])),
    ] {
        assert!(fork.reply(method, params).to_string().contains("contacts no URL"));
    }
}

#[test]
fn an_upstream_that_echoes_redirects_or_hangs_gives_an_error_without_the_key() {
    let echo =
        json!({ "error": { "code": -32000, "message": format!("bad key {KEY}") } }).to_string();
    let target = TcpListener::bind("127.0.0.1:0").unwrap();
    let redirect = format!("307 Moved\r\nLocation: http://{}/", target.local_addr().unwrap());
    for (status, body, words) in
        [("200 OK", &*echo, "error -32000"), (&redirect, "", "status 307"), ("", "", "in time")]
    {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/{KEY}", listener.local_addr().unwrap());
        let response = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        let timeout = if status.is_empty() { "100" } else { "20000" };
        thread::scope(|scope| {
            if !status.is_empty() {
                scope.spawn(|| {
                    let mut stream = listener.accept().unwrap().0;
                    assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
                    stream.write_all(response.as_bytes()).unwrap();
                    stream.read_to_end(&mut Vec::new()).ok();
                });
            }
            let (code, text) = pila(
                Path::new("."),
                &["node", "--temp", "--port", "0", "--fork-url", &url, "--timeout", timeout],
            );
            assert!(code == 2 && text.contains(words) && !text.contains(KEY), "{text}");
        });
    }
    target.set_nonblocking(true).unwrap();
    assert!(target.accept().is_err());
}

#[test]
fn a_node_that_takes_the_upstreams_port_is_not_read_from() {
    let (upstream, url) = upstream();
    let fork = Running::start(Path::new("."), &["--temp", "--fork-url", &format!("{url}@1")]);
    assert_eq!(fork.count(), 2);
    let port = upstream.port.to_string();
    drop(upstream);
    let other = Running::spawn(Command::new(PILA).args(["node", "--temp", "--port", &port]));
    other.ask("anvil_mine", json!([5]));
    let reply = fork.reply("eth_getBalance", json!([STRANGER]));
    assert!(reply.to_string().contains("another block 1"), "{reply}");
}

#[test]
fn a_dump_has_what_the_forks_transactions_read() {
    const TOKEN: &str = "0x00000000000000000000000000000000000000d0";
    let (folder, (upstream, url)) = (folder(), upstream());
    // The token returns its slot 1, and the reader calls it.
    upstream.ask("anvil_setCode", json!([TOKEN, "0x6001545f5260205ff3"]));
    upstream.ask("anvil_setStorageAt", json!([TOKEN, "0x1", "0x2a"]));
    upstream.ask("anvil_setCode", json!([STRANGER, "0x60205f5f5f60d05afa60205ff3"]));
    let fork = Running::start(folder.path(), &["--fork-url", &url]);
    fork.ask("eth_sendTransaction", json!([{ "to": STRANGER, "gas": 100_000 }]));
    drop((fork, upstream));

    let dump = Running::start(folder.path(), &[]).ask("anvil_dumpState", json!([]));
    let plain = Running::start(Path::new("."), &["--temp"]);
    plain.ask("anvil_loadState", json!([dump]));
    assert_eq!(number(&plain.ask("eth_call", json!([{ "to": STRANGER }]))), 42);
}

#[test]
fn a_lagging_backends_answers_are_not_kept() {
    let ((upstream, _), lags) = (upstream(), Arc::new(AtomicBool::new(true)));
    let (port, is_lagging) = (upstream.port, lags.clone());
    let url = provider::serve(move |method, params| {
        let mut answer = provider::relay(port, method, params)?;
        if let (Some(list), true) = (answer.as_array_mut(), is_lagging.load(Ordering::Relaxed)) {
            list.pop();
        }
        Ok(answer)
    });
    let fork = Running::start(Path::new("."), &["--temp", "--fork-url", &url]);
    let lengths = || {
        [
            ("eth_getLogs", json!([{ "fromBlock": "0x1", "toBlock": "0x2" }])),
            ("eth_getLogs", json!([{ "fromBlock": "0x2", "toBlock": "0x2" }])),
            ("eth_getBlockReceipts", json!(["0x2"])),
        ]
        .map(|(method, params)| fork.ask(method, params).as_array().unwrap().len())
    };
    assert_eq!(lengths(), [1, 0, 0]);
    lags.store(false, Ordering::Relaxed);
    assert_eq!(lengths(), [2, 1, 1]);
    lags.store(true, Ordering::Relaxed);
    assert_eq!(lengths(), [2, 1, 1], "whole answers are kept");
}
