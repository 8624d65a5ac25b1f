//! Forking through a provider that throttles, lags, prunes, reorganises or answers wrongly.

use std::{
    fs,
    io::{BufRead, BufReader},
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use super::{
    provider::{Answer, Call, Provider},
    *,
};

const KEY: &str = "s3cr3t-k3y-0f-th3-url";
const TOKEN: &str = "h3ad3r-t0k3n";

type Fault = Box<dyn FnMut(&Call) -> Option<Answer> + Send>;

/// A chain whose counter has counted to 2 in two blocks, behind a provider. Like geth, that has no
/// `eth_getAccountInfo`.
pub struct Hosted {
    pub chain: Running,
    pub provider: Provider,
    fault: Arc<Mutex<Fault>>,
}

pub fn error(code: i64, message: &str) -> Answer {
    Answer::Error(json!({ "code": code, "message": message }))
}

impl Hosted {
    pub fn start() -> Self {
        let chain = Running::start(Path::new("."), &["--temp", "--chain-id", "77"]);
        chain.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
        chain.ask("anvil_setBalance", json!([STRANGER, "0x9"]));
        assert_eq!([chain.count(), chain.count()], [1, 2]);
        let fault: Arc<Mutex<Fault>> = Arc::new(Mutex::new(Box::new(|_| None)));
        let (port, current) = (chain.port, fault.clone());
        let provider = Provider::start(move |call| {
            let faulty = current.lock().unwrap()(call);
            faulty.unwrap_or_else(|| match &*call.method {
                "eth_getAccountInfo" => error(-32601, "the method does not exist"),
                method => provider::relay(port, method, &call.params).into(),
            })
        });
        Self { chain, provider, fault }
    }

    /// From now on, `fault` may answer in the chain's place.
    pub fn set_fault(&self, fault: impl FnMut(&Call) -> Option<Answer> + Send + 'static) {
        *self.fault.lock().unwrap() = Box::new(fault);
    }

    fn fail_times(&self, mut times: usize, answer: impl Fn() -> Answer + Send + 'static) {
        self.set_fault(move |_| {
            times = times.checked_sub(1)?;
            Some(answer())
        });
    }

    /// A throwaway fork. The provider forgets the calls of its start.
    pub fn fork(&self, flags: &[&str]) -> Running {
        self.fork_in(Path::new("."), &[&["--temp"], flags].concat())
    }

    pub fn fork_in(&self, folder: &Path, flags: &[&str]) -> Running {
        let url = format!("{}/v2/{KEY}", self.provider.url);
        let fork = Running::start(folder, &[&["--fork-url", &url], flags].concat());
        self.provider.take_calls();
        fork
    }
}

impl Running {
    #[track_caller]
    pub fn slot(&self, key: u64) -> u64 {
        number(&self.ask("eth_getStorageAt", json!([COUNTER, format!("{key:#x}"), "latest"])))
    }

    #[track_caller]
    pub fn balance(&self, address: &str) -> u64 {
        number(&self.ask("eth_getBalance", json!([address, "latest"])))
    }

    pub fn first_warning(&mut self) -> String {
        let mut lines = BufReader::new(self.child.stderr.take().unwrap()).lines();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(lines.next()));
        receiver.recv_timeout(Duration::from_secs(20)).unwrap().unwrap().unwrap()
    }
}

fn account(index: u64) -> String {
    format!("{:#042x}", 0x1000 + index)
}

#[test]
fn a_slot_takes_one_request_and_an_account_one_batch() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&[]);
    for key in (0..20).chain(0..20) {
        assert_eq!(fork.slot(key), if key == 0 { 2 } else { 0 });
        thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(hosted.provider.take_methods(), ["eth_getStorageAt"; 20]);

    assert_eq!(fork.balance(STRANGER), 9);
    let calls = hosted.provider.take_calls();
    let forked =
        json!({ "blockHash": fork.ask("eth_getBlockByNumber", json!(["0x2", false]))["hash"] });
    assert_eq!(calls.len(), 3);
    assert!(calls.iter().all(|call| call.is_batched && call.params[1] == forked), "{calls:?}");
}

#[test]
fn an_account_takes_one_call_where_the_provider_has_one_for_it() {
    let hosted = Hosted::start();
    let port = hosted.chain.port;
    hosted.set_fault(move |call| Some(provider::relay(port, &call.method, &call.params).into()));
    assert_eq!(hosted.fork(&[]).balance(STRANGER), 9);
    assert_eq!(hosted.provider.take_methods(), ["eth_getAccountInfo"]);
}

#[test]
fn clients_that_want_the_same_slot_share_a_request() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&[]);
    hosted.set_fault(|_| {
        thread::sleep(Duration::from_millis(300));
        None
    });
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(fork.slot(0), 2)))));
    assert_eq!(hosted.provider.take_calls().len(), 1);
}

#[test]
fn a_provider_without_batches_or_block_hashes_is_read_all_the_same() {
    let hosted = Hosted::start();
    hosted.set_fault(|call| {
        let has_hash = call.params.to_string().contains("blockHash");
        let refused_batch = || Answer::Http("400 Bad Request", "no batches".into());
        call.is_batched
            .then(refused_batch)
            .or_else(|| has_hash.then(|| error(-32602, "invalid params")))
    });
    let fork = hosted.fork(&[]);
    assert_eq!((fork.balance(STRANGER), fork.slot(0)), (9, 2));
    assert_eq!(hosted.provider.take_calls().len(), 4, "neither is tried again");
}

#[test]
fn a_pause_that_the_provider_asks_for_holds_back_all_requests() {
    let hosted = Hosted::start();
    let infura = || {
        let data = json!({ "rate": { "backoff_seconds": 2 } });
        Answer::Error(
            json!({ "code": -32005, "message": "project ID request rate exceeded", "data": data }),
        )
    };
    let retry_after = || Answer::Http("429 Too Many Requests\r\nRetry-After: 3", String::new());
    for (answer, seconds) in [(retry_after as fn() -> Answer, 3), (infura, 2)] {
        let fork = hosted.fork(&[]);
        hosted.fail_times(1, answer);
        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(fork.slot(0), 2));
            thread::sleep(Duration::from_secs(1));
            assert_eq!(fork.slot(1), 0);
        });
        let calls = hosted.provider.take_calls();
        assert_eq!(calls.len(), 3);
        assert!(calls[1].time - calls[0].time >= Duration::from_secs(seconds), "{calls:?}");
    }
}

#[test]
fn each_way_of_throttling_or_lagging_is_waited_out() {
    let hosted = Hosted::start();
    let answers: [fn() -> Answer; 8] = [
        || error(-32007, "100/second limit reached"),
        || error(-32016, "over the limit"),
        || error(-32012, "out of credits"),
        || error(-32055, "slow down"),
        || error(429, "compute units per second exceeded"),
        || error(-32000, "header not found"),
        || Answer::Http("200 OK", json!({ "code": -32007, "message": "slow down" }).to_string()),
        || Answer::Http("503 Service Unavailable", String::new()),
    ];
    let fork = hosted.fork(&["--fork-retry-backoff", "10"]);
    for (key, answer) in (1..).zip(answers) {
        hosted.fail_times(3, answer);
        assert_eq!(fork.slot(key), 0);
        assert_eq!(hosted.provider.take_calls().len(), 4, "slot {key}");
    }
    hosted.fail_times(8, answers[5]);
    assert_eq!(fork.slot(0), 2, "a backend may lag for longer than a failure is tried again");
}

#[test]
fn requests_slow_down_to_the_providers_rate() {
    const RATE: usize = 40;
    let hosted = Hosted::start();
    let fork = hosted.fork(&[]);
    let mut accepted: Vec<Instant> = Vec::new();
    hosted.set_fault(move |_| {
        accepted.retain(|time| time.elapsed() < Duration::from_secs(1));
        if accepted.len() >= RATE {
            return Some(Answer::Http("429 Too Many Requests", String::new()));
        }
        accepted.push(Instant::now());
        None
    });
    thread::scope(|scope| {
        for first in 1..=8 {
            let fork = &fork;
            scope
                .spawn(move || (0..20).for_each(|step| assert_eq!(fork.slot(first + 8 * step), 0)));
        }
    });
    let calls = hosted.provider.take_calls().len();
    assert!(calls < 200, "160 slots took {calls} requests");
}

#[test]
fn the_wait_for_a_provider_that_keeps_throttling_ends() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&["--timeout", "1000"]);
    for status in ["429 Too Many Requests\r\nRetry-After: 86400", "429 Too Many Requests"] {
        hosted.set_fault(move |_| Some(Answer::Http(status, "quota used up".into())));
        let start = Instant::now();
        let reply = fork.reply("eth_getStorageAt", json!([COUNTER, "0x0"])).to_string();
        assert!(reply.contains("status 429") && reply.contains("quota used up"), "{reply}");
        assert!(start.elapsed() < Duration::from_secs(15));
    }
    hosted.set_fault(|_| None);
    assert_eq!(fork.slot(0), 2);
}

#[test]
fn a_replaced_block_is_followed_with_a_warning_also_after_a_restart() {
    let (folder, hosted) = (folder(), Hosted::start());
    hosted.chain.ask("anvil_mine", json!([3]));
    let mut fork = hosted.fork_in(folder.path(), &[]);
    assert_eq!(fork.balance(STRANGER), 9);
    fork.ask("anvil_setBalance", json!([account(0), "0x7"]));
    let reorganise = |balance: &str| {
        hosted.chain.ask("anvil_reorg", json!([3, []]));
        hosted.chain.ask("anvil_setBalance", json!([STRANGER, balance]));
        hosted.chain.ask("eth_getBlockByNumber", json!(["0x5", false]))
    };

    let block = reorganise("0xa");
    // The call reads the stranger's balance, which is cached, and then a slot, which is not.
    let code = json!({ ALICE: { "code": "0x60aa315f526001545060205ff3" } });
    assert_eq!(number(&fork.ask("eth_call", json!([{ "to": ALICE }, "latest", code]))), 10);
    let warning = fork.first_warning();
    assert!(
        warning.contains("replaced its block 5")
            && warning.contains(block["hash"].as_str().unwrap())
    );
    assert_eq!(fork.ask("eth_getBlockByNumber", json!(["0x5", false])), block);
    assert_eq!((fork.balance(&account(0)), fork.count()), (7, 3));
    drop(fork);

    assert_eq!(Running::start(folder.path(), &[]).balance(STRANGER), 10);
    reorganise("0xb");
    let fork = hosted.fork_in(folder.path(), &[]);
    assert_eq!((fork.slot(9), fork.balance(STRANGER)), (0, 11));
}

#[test]
fn a_providers_reason_is_passed_on_without_any_secret() {
    let (folder, hosted) = (folder(), Hosted::start());
    let header = format!("Authorization: Bearer {TOKEN}");
    let fork = hosted.fork_in(folder.path(), &["--fork-header", &header]);
    let mut said = fork.greeting.clone();

    hosted.set_fault(|_| {
        let data = json!({ "to": "0xa", "see": format!("https://dashboard/{KEY}") });
        let message = format!("block range too large for key {KEY}");
        Some(Answer::Error(json!({ "code": -32005, "message": message, "data": data })))
    });
    let error = fork.reply("eth_getLogs", json!([{ "fromBlock": "0x0" }]))["error"].take();
    assert_eq!(error["code"], -32005);
    assert!(error["message"].as_str().unwrap().ends_with("block range too large for key ***"));
    assert_eq!(error["data"], json!({ "to": "0xa", "see": "https://dashboard/***" }));
    let calls = hosted.provider.take_calls();
    assert_eq!(calls.len(), 1, "a limit on a request's size is no throttling");
    assert!(calls[0].head.contains(&header.to_lowercase()));

    let answers: [(fn() -> Answer, _); 3] = [
        (
            || {
                Answer::Http(
                    "403 Forbidden",
                    format!("{TOKEN} is not on the allowlist of /v2/{KEY}"),
                )
            },
            "*** is not on the allowlist",
        ),
        (
            || {
                Answer::Http(
                    "403 Forbidden",
                    json!({ "error": { "code": -32600, "message": format!("{KEY} is inactive") } })
                        .to_string(),
                )
            },
            "error -32600: *** is inactive",
        ),
        (|| Answer::Result(json!([{ "blockNumber": "0x2", "note": KEY }])), "malformed"),
    ];
    for (answer, words) in answers {
        hosted.set_fault(move |_| Some(answer()));
        for (method, params) in [
            ("eth_getLogs", json!([{ "fromBlock": "0x0" }])),
            ("eth_getBalance", json!([STRANGER])),
        ] {
            let reply = fork.reply(method, params).to_string();
            assert!(reply.contains(words), "{reply}");
            said += &reply;
        }
    }
    said += &fork.ask("anvil_nodeInfo", json!([])).to_string();
    drop(fork);
    said += &String::from_utf8_lossy(&fs::read(folder.path().join(".pila/chain.db")).unwrap());
    let bad_header = ["node", "--temp", "--fork-url", &hosted.provider.url, "--fork-header", TOKEN];
    let (status, text) = pila(folder.path(), &bad_header);
    assert!(status == 2 && text.contains("--fork-header"), "{text}");
    said += &text;
    assert!(!said.contains(KEY) && !said.contains(TOKEN));
}

#[test]
fn pruned_state_is_an_error_that_says_so() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&[]);
    hosted.set_fault(|call| {
        (call.method == "eth_getStorageAt").then(|| error(-32000, "missing trie node 1a2b"))
    });
    for block in ["0x1", "latest"] {
        let reply = fork.reply("eth_getStorageAt", json!([COUNTER, "0x0", block])).to_string();
        assert!(
            reply.contains("missing trie node 1a2b") && reply.contains("no state this old"),
            "{reply}"
        );
    }
    assert_eq!(hosted.provider.take_calls().len(), 3, "neither is tried again");
}

#[test]
fn a_wrong_or_partial_answer_is_an_error_and_is_not_kept() {
    let hosted = Hosted::start();
    let fork = hosted.fork(&["--retries", "0"]);
    let assert_fails = |method: &str, params: Value| {
        let reply = fork.reply(method, params);
        assert!(reply["error"]["message"].to_string().contains("could not be read"), "{reply}");
    };
    let too_long = format!("0x1{}", "0".repeat(64));
    for wrong in
        [Value::Null, json!(""), json!("0x"), json!("12"), json!(0), json!({}), json!(too_long)]
    {
        hosted.set_fault(move |call| {
            matches!(&*call.method, "eth_getStorageAt" | "eth_getBalance")
                .then(|| Answer::Result(wrong.clone()))
        });
        assert_fails("eth_getStorageAt", json!([COUNTER, "0x0"]));
        assert_fails("eth_getCode", json!([STRANGER]));
        assert_fails("eth_getBalance", json!([STRANGER, "0x1"]));
    }
    for body in ["", "[]", r#"{"id":1}"#, r#"{"id":9,"result":"0x0"}"#, r#"{"id":1,"result":"0x0"#]
    {
        hosted.set_fault(move |_| Some(Answer::Http("200 OK", body.into())));
        assert_fails("eth_getStorageAt", json!([COUNTER, "0x0"]));
        assert_fails("eth_getBalance", json!([STRANGER]));
    }
    let genesis = hosted.chain.ask("eth_getBlockByNumber", json!(["0x0", false]));
    for wrong in [genesis, json!({ "number": "0x1" })] {
        hosted.set_fault(move |_| Some(Answer::Result(wrong.clone())));
        assert_fails("eth_getBlockByNumber", json!(["0x1", false]));
    }
    let mut block = hosted.chain.ask("eth_getBlockByNumber", json!(["0x1", false]));
    let tx = block["transactions"][0].take();
    let mut receipt = hosted.chain.ask("eth_getTransactionReceipt", json!([tx]));
    let (receipts, logs) = (json!([receipt]), receipt["logs"].take());
    let range = json!([{ "fromBlock": "0x0", "toBlock": "0x0" }]);
    for (method, params, wrong) in [
        ("eth_getBlockByNumber", json!(["0x1", false]), block),
        ("eth_getTransactionReceipt", json!([tx]), receipt),
        ("eth_getBlockReceipts", json!(["0x0"]), receipts),
        ("eth_getLogs", range, logs),
        ("eth_call", json!([{ "to": COUNTER }, "0x0"]), json!([{}])),
        ("eth_getProof", json!([COUNTER, [], "0x0"]), Value::Null),
        ("eth_getBlockTransactionCountByNumber", json!(["0x0"]), json!([{}])),
    ] {
        hosted
            .set_fault(move |call| (call.method == method).then(|| Answer::Result(wrong.clone())));
        assert_fails(method, params);
    }
    hosted.set_fault(|_| None);
    assert_eq!((fork.slot(0), fork.balance(STRANGER)), (2, 9));
    assert!(fork.ask("eth_getBlockByNumber", json!(["0x1", false]))["hash"].is_string());
}

#[test]
fn a_websocket_carries_the_headers_and_is_opened_again_if_it_breaks() {
    let hosted = Hosted::start();
    let url = hosted.provider.url.replace("http", "ws");
    let fork =
        Running::start(Path::new("."), &["--temp", "-f", &url, "--fork-header", "X-Key: abc"]);
    hosted.fail_times(1, || Answer::Http("500 Broken", String::new()));
    assert_eq!((fork.balance(STRANGER), fork.count()), (9, 3));
    let is_right =
        |call: &Call| call.head.contains("upgrade: websocket") && call.head.contains("x-key: abc");
    assert!(hosted.provider.take_calls().iter().all(is_right));
}

/// Elsewhere the system's verifier takes no certificates from a file.
#[cfg(target_os = "linux")]
#[test]
fn tls_needs_a_certificate_that_the_system_trusts() {
    let (folder, hosted) = (folder(), Hosted::start());
    let port = hosted.chain.port;
    let relay = move |call: &Call| provider::relay(port, &call.method, &call.params).into();
    let (provider, certificate) = Provider::start_with_tls(relay);
    fs::write(folder.path().join("own.pem"), certificate).unwrap();
    fs::write(folder.path().join("other.pem"), Provider::start_with_tls(relay).1).unwrap();
    for url in [provider.url.clone(), provider.url.replace("https", "wss")] {
        let trusting = |file: &str| {
            let mut command = Command::new(PILA);
            command.args(["node", "--temp", "--port", "0", "--fork-url", &format!("{url}/{KEY}")]);
            command.env("SSL_CERT_FILE", folder.path().join(file)).env_remove("SSL_CERT_DIR");
            command
        };
        assert_eq!(Running::spawn(&mut trusting("own.pem")).count(), 3);
        provider.take_calls();
        let refusal = String::from_utf8(trusting("other.pem").output().unwrap().stderr).unwrap();
        assert!(refusal.contains("certificate") && !refusal.contains(KEY), "{refusal}");
        assert!(provider.take_calls().is_empty());
    }
}
