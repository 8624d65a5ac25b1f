//! Forks of pila's node and of anvil read accounts from a slow provider with a rate limit.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use pila_node::Client;
use serde_json::{Value, json};

use crate::process::Process;

const ACCOUNTS: u64 = 200;
const FIRST_ACCOUNT: u64 = 0x1000;
const PARALLEL_CLIENTS: u64 = 16;

const LATENCY: Duration = Duration::from_millis(50);
/// In any one second. Each call of a batch counts, as it does with the large providers.
const CALLS_PER_SECOND: usize = 25;

/// A chain on which every account holds one wei.
struct Provider {
    has_account_info: bool,
    accepted: VecDeque<Instant>,
    traffic: Traffic,
}

/// Throttled requests and calls count too.
#[derive(Clone, Copy, Default)]
struct Traffic {
    requests: usize,
    calls: usize,
}

fn block(number: &Value) -> Value {
    let hash = format!("0x{}", "11".repeat(32));
    json!({
        "number": if number == "latest" { json!("0x1000") } else { number.clone() },
        "hash": hash, "parentHash": hash, "sha3Uncles": hash, "stateRoot": hash, "mixHash": hash,
        "transactionsRoot": hash, "receiptsRoot": hash, "miner": format!("0x{}", "00".repeat(20)),
        "logsBloom": format!("0x{}", "00".repeat(256)), "nonce": "0x0000000000000000",
        "difficulty": "0x0", "gasLimit": "0x1c9c380", "gasUsed": "0x0", "timestamp": "0x1",
        "baseFeePerGas": "0x1", "excessBlobGas": "0x0", "blobGasUsed": "0x0", "extraData": "0x",
        "transactions": [], "uncles": [],
    })
}

impl Provider {
    fn reply(&self, call: &Value) -> Value {
        let result = match call["method"].as_str().unwrap_or_default() {
            "eth_chainId" | "eth_blockNumber" => json!("0x1000"),
            "eth_getBlockByNumber" => block(&call["params"][0]),
            "eth_getBalance" | "eth_gasPrice" => json!("0x1"),
            "eth_getTransactionCount" | "eth_getStorageAt" => json!("0x0"),
            "eth_getCode" => json!("0x"),
            "eth_getAccountInfo" if self.has_account_info => {
                json!({ "balance": "0x1", "nonce": "0x0", "code": "0x" })
            }
            _ => {
                let error = json!({ "code": -32601, "message": "the method does not exist" });
                return json!({ "jsonrpc": "2.0", "id": call["id"], "error": error });
            }
        };
        json!({ "jsonrpc": "2.0", "id": call["id"], "result": result })
    }

    /// The status and the body for a request or a batch.
    fn respond(&mut self, request: &Value) -> (u16, Value) {
        let count = request.as_array().map_or(1, Vec::len);
        self.traffic.requests += 1;
        self.traffic.calls += count;
        self.accepted.retain(|time| time.elapsed() < Duration::from_secs(1));
        if self.accepted.len() + count > CALLS_PER_SECOND {
            let error = json!({ "code": 429, "message": "too many requests" });
            return (429, json!({ "jsonrpc": "2.0", "id": request.get("id"), "error": error }));
        }
        self.accepted.extend(vec![Instant::now(); count]);
        match request.as_array() {
            Some(calls) => (200, calls.iter().map(|call| self.reply(call)).collect()),
            None => (200, self.reply(request)),
        }
    }
}

/// Answers a connection's requests until it is closed.
fn converse(mut stream: &TcpStream, provider: &Mutex<Provider>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while reader.read_line(&mut head).ok()? > 2 {}
        let head = head.to_lowercase();
        let length =
            head.lines().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok())?;
        let request = serde_json::from_reader(reader.by_ref().take(length)).ok()?;
        let (status, body) = provider.lock().ok()?.respond(&request);
        thread::sleep(LATENCY);
        let body = body.to_string();
        let response =
            format!("HTTP/1.1 {status} \r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(response.as_bytes()).ok()?;
    }
}

/// Gives the provider and its URL.
fn serve(has_account_info: bool) -> Result<(Arc<Mutex<Provider>>, String)> {
    let provider =
        Provider { has_account_info, accepted: VecDeque::new(), traffic: Traffic::default() };
    let provider = Arc::new(Mutex::new(provider));
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    let served = provider.clone();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let provider = served.clone();
            thread::spawn(move || converse(&stream, &provider));
        }
    });
    Ok((provider, url))
}

/// Runs init code that adds up the balances, so each account is fetched only after the one before.
fn in_one_call(client: &Client) -> Result<()> {
    let accounts = FIRST_ACCOUNT..FIRST_ACCOUNT + ACCOUNTS;
    // PUSH2 account BALANCE ADD
    let additions: String = accounts.map(|account| format!("61{account:04x}3101")).collect();
    let call = json!({ "data": format!("0x5f{additions}5f5260205ff3") });
    let sum = client.request("eth_call", json!([call, "latest"]))?;
    ensure!(sum == format!("{ACCOUNTS:#066x}"), "the balances add up to {sum}");
    Ok(())
}

fn from_many_clients(client: &Client) -> Result<()> {
    let read = |first: u64| {
        (first..ACCOUNTS).step_by(PARALLEL_CLIENTS as usize).try_for_each(|index| {
            let account = format!("{:#042x}", FIRST_ACCOUNT + index);
            let balance = client.request("eth_getBalance", json!([account, "latest"]))?;
            ensure!(balance == "0x1", "a balance is {balance}");
            Ok(())
        })
    };
    thread::scope(|scope| {
        let threads: Vec<_> =
            (0..PARALLEL_CLIENTS).map(|first| scope.spawn(move || read(first))).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().ok().context("a client panicked")?)
    })
}

type Workload = fn(&Client) -> Result<()>;

/// From starting the node to the workload's last answer.
fn measure(
    program: &Path,
    args: &[&str],
    has_account_info: bool,
    workload: Workload,
) -> Result<(Duration, Traffic)> {
    let (provider, url) = serve(has_account_info)?;
    let start = Instant::now();
    let args = [args, &["--no-storage-caching", "--fork-url", &url]].concat();
    let (_process, address) = Process::start(program, &args, "Listening on ")?;
    workload(&Client::new(&address, Duration::from_secs(300), 0)?)?;
    let traffic = provider.lock().ok().context("the provider panicked")?.traffic;
    Ok((start.elapsed(), traffic))
}

pub(crate) fn run(pila: &Path, anvil: &Path) -> Result<()> {
    println!("| Workload | `eth_getAccountInfo` | Node | Seconds | HTTP requests | Calls |");
    println!("|---|---|---|---|---|---|");
    let mut is_ahead = true;
    for (name, workload) in
        [("One call", in_one_call as Workload), ("16 clients", from_many_clients)]
    {
        for has_account_info in [false, true] {
            let row = |node: &str, program: &Path, args: &[&str]| {
                let measured = measure(program, args, has_account_info, workload);
                let figures = match &measured {
                    Ok((time, it)) => {
                        format!("{:.1} | {} | {}", time.as_secs_f64(), it.requests, it.calls)
                    }
                    Err(error) => format!("failed: {error} | |"),
                };
                println!(
                    "| {name} | {} | {node} | {figures} |",
                    if has_account_info { "Yes" } else { "No" }
                );
                measured
            };
            let (time, traffic) = row("pila", pila, &["node", "--temp"])?;
            if let Ok((their_time, theirs)) = row("anvil", anvil, &[]) {
                is_ahead &= time <= their_time && traffic.calls <= theirs.calls;
            }
        }
    }
    ensure!(is_ahead, "pila was slower than anvil, or made more calls");
    Ok(())
}
