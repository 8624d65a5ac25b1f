//! `pila node`.

use std::{
    io,
    io::Write,
    net::{SocketAddr, TcpListener},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
};

use anyhow::{Context, Result, anyhow, ensure};
use pila_artifacts::files::read_text;
use pila_ethereum::parse;
use pila_neo::n3::Account;
use pila_neo_format::Dialect;
use pila_node::{
    CLUSTER_FILE, ChainOptions, DEFAULT_NEO_PORT, DEFAULT_PORT, Event, Guard, Listeners, Mining,
    NeoOptions, Node, Options,
};
use pila_sdk::{
    folder::open_store,
    import::read_genesis,
    neo::{accounts, show_gas},
};
use pila_store::Store;

use crate::{
    Status,
    args::node::{Funded, NodeArgs},
    print,
    print::{Stream, grouped, printable},
};

/// Lines that may wait for a slow terminal or a full pipe. Later ones are counted and dropped.
const WAITING_LINES: usize = 10_000;

const SHOWN_ACCOUNTS: usize = 20;

pub(super) fn run(args: NodeArgs, out: &mut Stream) -> Result<Status> {
    if !args.temp && args.folder.data.join(CLUSTER_FILE).exists() {
        #[cfg(feature = "cluster")]
        return super::cluster::node::run(&args, out);
        #[cfg(not(feature = "cluster"))]
        anyhow::bail!("the folder is a cluster's, and {}", crate::args::NO_CLUSTER);
    }
    let options = options(&args, !args.host.is_loopback() && !args.allow_dev_methods)?;
    let dump = args.load_state.as_deref().map(read_dump).transpose()?;
    // The folder comes first, so that a second node is told of that and not of the port; and the
    // port before the genesis, so that a failed start makes no chain.
    let store = if args.temp { Store::temporary() } else { open_store(&args.folder.data)? };
    let listeners = listeners(&args, DEFAULT_PORT, DEFAULT_NEO_PORT)?;
    let node = Node::open(store, options)?;
    if let Some(dump) = dump {
        node.start_from_dump(&dump).context("--load-state")?;
    }
    let greeting = if args.quiet { String::new() } else { greeting(&node, &args)? };
    serve(node.into(), listeners, &args, &greeting, out)
}

pub(super) fn serve(
    node: Arc<Node>,
    listeners: Listeners,
    args: &NodeArgs,
    greeting: &str,
    out: &mut Stream,
) -> Result<Status> {
    let address = listeners.ethereum.local_addr()?;
    let neo_address = listeners.neo.local_addr()?;
    let origins = args.allow_origin.clone();
    let hosts = args.allow_host.clone();
    let guard = Guard { origins, hosts, is_exposed: !args.host.is_loopback() };
    pila_node::serve(node, listeners, guard, || {
        // The node is of use even if nobody can read this.
        writeln!(out, "{greeting}Listening on {address}\nNeo's RPC is on {neo_address}")
            .and_then(|()| out.flush())
            .ok();
    })?;
    Ok(Status::Success)
}

/// anvil's files hold JSON, and what `anvil_dumpState` gives is hex, perhaps still in its quotes.
fn read_dump(path: &Path) -> Result<Vec<u8>> {
    let text = read_text(path)?;
    if text.trim_start().starts_with('{') {
        return Ok(text.into());
    }
    parse::hex(text.trim().trim_matches('"')).context("--load-state")
}

/// Binds both ports. `port` and `neo_port` are the defaults, for when no flag names another.
pub(super) fn listeners(args: &NodeArgs, port: u16, neo_port: u16) -> Result<Listeners> {
    let ethereum = listen(SocketAddr::new(args.host, args.port.unwrap_or(port)), "--port")?;
    Ok(Listeners { ethereum, neo: listen_for_neo(args, neo_port)? })
}

/// Several nodes that are run for Ethereum alone must not fail over a port that none of them asked for.
fn listen_for_neo(args: &NodeArgs, usual: u16) -> Result<TcpListener> {
    let on = |port| listen(SocketAddr::new(args.host, port), "--neo-port");
    match args.neo_port {
        Some(port) => on(port),
        None if args.port == Some(0) => on(0),
        None => on(usual).or_else(|_| {
            print::remark(
                "warning",
                &format!("port {usual} is in use, so Neo's RPC takes a free one"),
            );
            on(0)
        }),
    }
}

fn listen(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    TcpListener::bind(address).map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => {
            anyhow!("port {} is in use; choose another with {flag}", address.port())
        }
        _ => anyhow!("cannot listen on {address}: {error}"),
    })
}

fn options(args: &NodeArgs, is_public: bool) -> Result<Options> {
    ensure!(
        !(is_public && args.auto_impersonate),
        "--auto-impersonate beyond loopback needs --allow-dev-methods"
    );
    ensure!(
        args.gas_limit.is_none_or(|limit| limit >= 21_000),
        "--gas-limit must leave room for 21000 gas"
    );
    let fund: Vec<_> = args
        .fund
        .iter()
        .map(|text| Funded::parse(text))
        .collect::<Result<_>>()
        .context("--fund")?;
    ensure!(
        args.genesis.is_none() || fund.iter().all(|it| it.on_ethereum().is_none()),
        "with --genesis, Ethereum's accounts are funded in that file, not by --fund"
    );
    let chain = ChainOptions {
        chain_id: args.chain_id,
        hardfork: args.hardfork,
        mnemonic: args.mnemonic.clone(),
        accounts: args.accounts,
        balance: args.balance,
        fund: fund.iter().filter_map(Funded::on_ethereum).collect(),
        gas_limit: args.gas_limit,
        base_fee: args.base_fee,
        timestamp: args.timestamp,
        code_size_limit: args.code_size_limit.or(args.disable_code_size_limit.then_some(u32::MAX)),
        enable_tx_gas_limit: args.enable_tx_gas_limit,
        fork: args.fork.options()?,
        genesis: args.genesis.as_deref().map(read_genesis).transpose()?,
    };
    Ok(Options {
        chain,
        neo: NeoOptions {
            network: args.neo_network,
            fund: fund.iter().filter_map(Funded::on_neo).collect(),
            max_gas: args.neo_max_gas,
            oracle_allow: args.oracle_allow.clone(),
        },
        mining: args
            .block_time
            .map_or(if args.no_mining { Mining::Manual } else { Mining::Auto }, Mining::Every),
        auto_impersonate: args.auto_impersonate,
        gas_price: args.gas_price,
        is_public,
        answers_like_anvil: args.is_anvil,
        time_limit: args.time_limit,
        observer: Some(Box::new(printer(args.quiet))),
    })
}

fn greeting(node: &Node, args: &NodeArgs) -> Result<String> {
    let summary = node.summary()?;
    let keys = node.keys();
    let folder = printable(&args.folder.data.display().to_string());
    let head = summary.head;
    let mut text = match (args.temp, summary.was_stored) {
        (true, _) => "Started a temporary chain".to_owned(),
        (false, true) => format!("Resumed the chain in {folder} at block {head}"),
        (false, false) => format!("Started a new chain in {folder}"),
    };
    text.extend(summary.forked_at.map(|number| format!(", forked from another at block {number}")));
    text += &format!("\nChain id {}, with the rules of {}\n", summary.chain_id, summary.upgrade);
    let committee = accounts::show(Dialect::N3, Account::committee().hash());
    text += &format!(
        "Neo N3 network {}, at block {}, governed by {committee}\n\n",
        summary.neo_network, summary.neo_head
    );

    if !args.host.is_loopback() && !args.allow_dev_methods {
        return Ok(
            text + "Beyond loopback, signing and development methods are off: see --allow-dev-methods\n\n"
        );
    }
    if keys.is_empty() {
        return Ok(
            text + "The node holds no accounts. A chain made with --mnemonic needs it at each start\n\n"
        );
    }
    let shows_keys = args.mnemonic.is_none();
    text +=
        if shows_keys { "Accounts and their keys, which everyone knows\n" } else { "Accounts\n" };
    for (index, key) in keys.iter().enumerate().take(SHOWN_ACCOUNTS) {
        let secret = if shows_keys { format!("  {}", key.secret()) } else { String::new() };
        text += &format!("{index:>2}  {}{secret}\n", key.address());
    }
    text.extend(
        (keys.len() > SHOWN_ACCOUNTS)
            .then(|| format!("and {} more\n", keys.len() - SHOWN_ACCOUNTS)),
    );
    Ok(text + "\n")
}

/// Prints from a thread of its own, so that a reader who stalls does not stall the node.
pub(super) fn printer(is_quiet: bool) -> impl Fn(Event) + Send + Sync {
    let (sender, receiver) = mpsc::sync_channel(WAITING_LINES);
    let dropped = Arc::new(AtomicU64::new(0));
    let dropped_so_far = dropped.clone();
    thread::spawn(move || {
        let mut out = print::stdout();
        while let Ok(first) = receiver.recv() {
            for event in [first].into_iter().chain(receiver.try_iter()) {
                print_event(&event, &mut out).ok();
            }
            let count = dropped_so_far.swap(0, Ordering::Relaxed);
            if count > 0 {
                writeln!(out, "({count} more lines came too fast to print)").ok();
            }
            out.flush().ok();
        }
    });
    move |event| {
        if (!is_quiet || matches!(event, Event::Warning(_))) && sender.try_send(event).is_err() {
            dropped.fetch_add(1, Ordering::Relaxed);
        }
    }
}

fn print_event(event: &Event, out: &mut Stream) -> io::Result<()> {
    match event {
        Event::Transaction { hash, block, gas_used, created, failure } => {
            write!(out, "Block {block}  {hash}  {} gas", grouped(*gas_used))?;
            created.iter().try_for_each(|address| write!(out, "  created {address}"))?;
            failure.iter().try_for_each(|failure| write!(out, "  {}", printable(failure)))?;
            writeln!(out)
        }
        Event::Console(text) => {
            text.split('\n').try_for_each(|line| writeln!(out, "console.log: {}", printable(line)))
        }
        Event::NeoTransaction { hash, block, gas_consumed, fault } => {
            write!(out, "N3 block {block}  {hash}  {} GAS", show_gas(*gas_consumed))?;
            fault.iter().try_for_each(|fault| write!(out, "  FAULT: {}", printable(fault)))?;
            writeln!(out)
        }
        Event::NeoLog(text) => writeln!(out, "Runtime.Log: {}", printable(text)),
        Event::Note(text) => writeln!(out, "{}", printable(text)),
        Event::Warning(text) => {
            print::remark("warning", text);
            Ok(())
        }
    }
}
