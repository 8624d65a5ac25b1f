//! Token transfers a second and time to finality: four validators beside one durable node.
//!
//! Each client sends transfers to fresh addresses, and waits whenever so many of them are not yet
//! final on the node that it sends to. All are signed beforehand. Linux only.

#[allow(dead_code)]
#[path = "../tests/cluster/net.rs"]
mod net;
#[allow(dead_code)]
#[path = "../tests/cluster/wallet.rs"]
mod wallet;

use std::{
    collections::HashMap,
    fs,
    process::{Command, ExitCode},
    sync::{
        Condvar, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use alloy_primitives::{Address, keccak256};
use base64::{Engine, prelude::BASE64_STANDARD};
use net::{Net, Node, PILA, until};
use pila_neo::{Encoding, n3};
use pila_neo_format::Hash;
use pila_node::Client;
use serde_json::{Value, json};
use wallet::{Chains, Wallet, raw_neo};

#[derive(Clone, Copy)]
struct Load {
    clients: usize,
    /// How many transfers a client may have that are not yet final.
    window: usize,
    each: usize,
}

/// The targets are for the last.
const LOADS: [Load; 3] = [
    Load { clients: 1, window: 1, each: 100 },
    Load { clients: WALLETS, window: 1, each: 20 },
    Load { clients: 16, window: 50, each: 800 },
];
const WALLETS: usize = 256;

const PATIENCE: Duration = Duration::from_secs(60);

const RATE_TARGET: f64 = 1_000.0;
const MEDIAN_TARGET: Duration = Duration::from_secs(1);

struct Figures {
    per_second: f64,
    /// In order.
    waits: Vec<Duration>,
    cpu_microseconds: f64,
}

/// User and system time of all their threads, which Linux gives in hundredths of a second.
fn cpu_microseconds(nodes: &[&Node]) -> f64 {
    let of_one = |node: &&Node| {
        let stat = fs::read_to_string(format!("/proc/{}/stat", node.child.id())).unwrap();
        let after_name = stat.rsplit(')').next().unwrap().split_whitespace();
        after_name.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
    };
    nodes.iter().map(of_one).sum::<f64>() * 1e4
}

#[derive(Clone, Copy)]
enum Token {
    Erc20(Address),
    Gas,
}

struct Transfer {
    hash: String,
    params: Value,
}

impl Token {
    fn sign(self, wallet: &mut Wallet, chains: Chains) -> Transfer {
        let to = Address::random();
        match self {
            Self::Erc20(token) => {
                let raw = wallet.transfer(chains, token, to, 1);
                Transfer { hash: keccak256(&raw).to_string(), params: json!([raw]) }
            }
            Self::Gas => {
                let tx = wallet.transfer_neo(chains, Hash(to.0.0));
                Transfer { hash: tx.hash().to_string(), params: raw_neo(&tx) }
            }
        }
    }

    /// Gives what sends on a connection of its own.
    fn connect(self, node: &Node) -> impl Fn(&Transfer) {
        let (url, method) = match self {
            Self::Erc20(_) => (&node.urls[0], "eth_sendRawTransaction"),
            Self::Gas => (&node.urls[1], "sendrawtransaction"),
        };
        let client = Client::new(url, PATIENCE, 0).unwrap();
        move |transfer| drop(client.request(method, transfer.params.clone()).unwrap())
    }

    /// `None` if the node has no such block yet.
    fn hashes_in(self, node: &Node, height: u64) -> Option<Vec<String>> {
        match self {
            Self::Erc20(_) => {
                let mut block =
                    node.ask("eth_getBlockByNumber", json!([format!("{height:#x}"), false]));
                serde_json::from_value(block.get_mut("transactions")?.take()).ok()
            }
            Self::Gas => {
                let block = node.neo.request("getblock", json!([height])).ok()?;
                let block = n3::Block::from_bytes(&BASE64_STANDARD.decode(block.as_str()?).ok()?);
                Some(block.unwrap().transactions.iter().map(|tx| tx.hash().to_string()).collect())
            }
        }
    }

    fn assert_succeeded(self, node: &Node, Transfer { hash, .. }: &Transfer) {
        match self {
            Self::Erc20(_) => {
                let ask = || node.ask("eth_getTransactionReceipt", json!([hash]));
                let receipt = until("a receipt", || Some(ask()).filter(Value::is_object));
                assert_eq!(receipt["status"], "0x1");
            }
            Self::Gas => drop(node.wait_for_neo(hash.parse().unwrap())),
        }
    }
}

/// When each transaction was first seen in a node's blocks. If each client asked for its own,
/// asking would be most of the load.
#[derive(Default)]
struct Finals(Mutex<HashMap<String, Instant>>, Condvar);

impl Finals {
    fn gather(&self, token: Token, node: &Node, mut next: u64, is_over: &AtomicBool) {
        while !is_over.load(Ordering::Relaxed) {
            let Some(hashes) = token.hashes_in(node, next) else {
                thread::sleep(Duration::from_millis(10));
                continue;
            };
            self.0.lock().unwrap().extend(hashes.into_iter().map(|hash| (hash, Instant::now())));
            self.1.notify_all();
            next += 1;
        }
    }

    fn wait_for(&self, Transfer { hash, .. }: &Transfer) -> Instant {
        let lacks = |all: &mut HashMap<_, _>| !all.contains_key(hash);
        self.1.wait_timeout_while(self.0.lock().unwrap(), PATIENCE, lacks).unwrap().0[hash]
    }
}

/// Gives how long each took to be final. With no `finals` the node answers a send only then.
fn run_client(
    send: impl Fn(&Transfer),
    queue: &[Transfer],
    window: usize,
    finals: Option<&Finals>,
) -> Vec<Duration> {
    let mut times = Vec::new();
    for (at, transfer) in queue.iter().enumerate() {
        if let Some((finals, oldest)) = finals.zip(at.checked_sub(window)) {
            finals.wait_for(&queue[oldest]);
        }
        let start = Instant::now();
        send(transfer);
        times.push((start, Instant::now()));
    }
    let wait =
        |(transfer, (start, answered))| finals.map_or(answered, |it| it.wait_for(transfer)) - start;
    queue.iter().zip(times).map(wait).collect()
}

/// Clients take the nodes in turn.
fn measure(nodes: &[&Node], wallets: &mut [Wallet], token: Token, load: Load) -> Figures {
    let chains = Chains::of(nodes[0]);
    let sign = |wallet: &mut Wallet| (0..load.each).map(|_| token.sign(wallet, chains)).collect();
    let queues: Vec<Vec<_>> = wallets[..load.clients].iter_mut().map(sign).collect();
    let finals: Vec<_> =
        nodes.iter().filter(|_| nodes.len() > 1).map(|_| Finals::default()).collect();
    let (first, is_over) = (nodes[0].height(), &AtomicBool::default());
    let (cpu, start) = (cpu_microseconds(nodes), Instant::now());
    let mut waits: Vec<_> = thread::scope(|scope| {
        for (finals, node) in finals.iter().zip(nodes).take(load.clients) {
            scope.spawn(move || finals.gather(token, node, first, is_over));
        }
        let spawn = |(queue, at): (_, usize)| {
            let (send, finals) = (token.connect(nodes[at]), finals.get(at));
            scope.spawn(move || run_client(send, Vec::as_slice(queue), load.window, finals))
        };
        let clients: Vec<_> = queues.iter().zip((0..nodes.len()).cycle()).map(spawn).collect();
        let results: Vec<_> = clients.into_iter().map(|client| client.join()).collect();
        is_over.store(true, Ordering::Relaxed);
        results.into_iter().flat_map(Result::unwrap).collect()
    });
    let (count, elapsed) = (waits.len() as f64, start.elapsed());
    let cpu_microseconds = (cpu_microseconds(nodes) - cpu) / count;
    queues.iter().flatten().for_each(|transfer| token.assert_succeeded(nodes[0], transfer));
    waits.sort_unstable();
    Figures { per_second: count / elapsed.as_secs_f64(), waits, cpu_microseconds }
}

/// Arguments such as `four NEP-17 256` choose the rows that have all of those words.
fn is_wanted(row: &str) -> bool {
    let mut words = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    words.all(|word| row.split(' ').any(|own| own == word))
}

/// Gives whether the heaviest load met the targets on both chains.
fn run(name: &str, nodes: &[&Node]) -> bool {
    let (mut wallets, chains): (Vec<_>, _) =
        ((0..WALLETS).map(Wallet::new).collect(), Chains::of(nodes[0]));
    let token = wallets[0].deploy_token(nodes[0]);
    for index in 1..WALLETS {
        let to = wallets[index].address();
        nodes[0]
            .ask("eth_sendRawTransaction", json!([wallets[0].transfer(chains, token, to, 10_000)]));
    }
    let last = wallets[WALLETS - 1].address();
    until("the tokens", || nodes.iter().all(|node| node.tokens_of(token, last) > 0).then_some(()));

    let mut meets_targets = true;
    for (standard, token) in [("ERC-20", Token::Erc20(token)), ("NEP-17", Token::Gas)] {
        for (at, load @ Load { clients, window, .. }) in LOADS.into_iter().enumerate() {
            let row = format!("| {name} | {standard} | {clients} | {window} |");
            if !is_wanted(&row) {
                continue;
            }
            let Figures { per_second, waits, cpu_microseconds } =
                measure(nodes, &mut wallets, token, load);
            let (median, slow) = (waits[waits.len() / 2], waits[waits.len() * 99 / 100]);
            let [median_ms, slow_ms] = [median, slow].map(|wait| wait.as_secs_f64() * 1e3);
            println!(
                "{row} {per_second:.0} | {median_ms:.0} ms | {slow_ms:.0} ms | {cpu_microseconds:.0} µs |"
            );
            meets_targets &=
                at + 1 < LOADS.len() || (per_second >= RATE_TARGET && median < MEDIAN_TARGET);
        }
    }
    meets_targets
}

fn main() -> ExitCode {
    println!(
        "| nodes | token | clients | unfinished, each | transfers a second | median | 99th percentile | CPU a transfer |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    let fund = Wallet::addresses(WALLETS);
    let mut net = Net::init(4, &["--fund", &fund]);
    net.start(0..4);
    net.wait_for_sync();
    let meets_targets = run("four validators", &net.running().collect::<Vec<_>>());
    net.kill(0..4);

    let mut command = Command::new(PILA);
    command.args(["node", "--fund", &fund, "--data"]).arg(net.dir.path().join("single"));
    run("one durable node", &[&Node::spawn(command, net.dir.path().join("single.log"))]);
    if !meets_targets {
        eprintln!(
            "the cluster misses a target: {RATE_TARGET} transfers a second, with a median under {MEDIAN_TARGET:?}"
        );
    }
    ExitCode::from(u8::from(!meets_targets))
}
