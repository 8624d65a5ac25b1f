//! Running one node of a cluster.

use std::{env, io, thread};

use anyhow::{Context, Result, bail};
use pila_cluster::{Cluster, NodeFolder, Setup};
use pila_node::{NeoOptions, Options, VALIDATOR_KEY_FILE};
use pila_sdk::Notices;
use pila_store::Store;

use crate::{
    Status,
    args::node::NodeArgs,
    commands::node::{listeners, printer, serve},
    print,
    print::{Stream, printable},
};

/// Names a level, such as `info`, down to which Malachite's own log is printed.
const LOG_VARIABLE: &str = "PILA_LOG";

/// The flags of `pila node` that a cluster's node takes.
const CLUSTER_FLAGS: &[&str] = &[
    "data",
    "quiet",
    "until-input-ends",
    "disable-console-log",
    "port",
    "neo-port",
    "host",
    "allow-origin",
    "allow-host",
    "time-limit",
    "ipc",
    "no-cors",
    "gas-price",
    "disable-min-priority-fee",
    "neo-max-gas",
    "timeout",
    "retries",
    "steps-tracing",
];

pub(crate) fn run(args: &NodeArgs, out: &mut Stream) -> Result<Status> {
    refuse_development_flags(args)?;
    let level = env::var(LOG_VARIABLE).ok().filter(|it| !it.is_empty()).map(|it| it.parse());
    let engine_log = level.transpose().context(LOG_VARIABLE)?;
    let folder = NodeFolder::read(&args.folder.data)?;
    let name = folder.path.display().to_string();
    let notices = Notices::default();
    let secret = folder.secret(&notices).inspect(|_| print::notices(&notices))?;
    if secret.is_none() && folder.validator_index().is_some() {
        print::remark(
            "warning",
            &format!("{name} has no {VALIDATOR_KEY_FILE}, so the node only follows"),
        );
    }
    let store = Store::open(&folder.path).context(name.clone())?;
    let listeners = listeners(args, folder.settings.port, folder.settings.neo_port)?;
    folder.record_address(listeners.ethereum.first().context("--host")?.local_addr()?)?;

    let role = role(&folder, secret.is_some());
    let options = Options {
        neo: NeoOptions { max_gas: args.neo_max_gas, ..NeoOptions::default() },
        gas_price: args.mining.gas_price,
        suggests_no_tip: args.mining.disable_min_priority_fee,
        time_limit: args.server.time_limit,
        observer: Some(Box::new(printer(args))),
        ..Options::default()
    };
    let NodeFolder { path, genesis, settings } = folder;
    let setup = Setup { folder: path, genesis, settings, secret, options, engine_log };
    let cluster = Cluster::start(store, setup).context(name)?;
    let replica = cluster.replica().clone();
    let node = replica.node().clone();
    let summary = replica.node().summary()?;
    if args.until_input_ends {
        thread::spawn(move || {
            io::copy(&mut io::stdin(), &mut io::sink()).ok();
            replica.stop(None);
        });
    }
    let greeting = format!(
        "{role}\nChain id {} and Neo N3 network {}, at block {}\n",
        summary.chain_id, summary.neo_network, summary.head
    );
    serve(node, listeners, args, if args.quiet { "" } else { &greeting }, out)
}

fn role(NodeFolder { genesis, settings, .. }: &NodeFolder, has_key: bool) -> String {
    let name = printable(&settings.name);
    let count = genesis.validators.len();
    if has_key {
        format!("{name} is one of {count} validators, and waits for peers on {}", settings.listen)
    } else {
        format!("{name} follows a cluster of {count} validators")
    }
}

fn refuse_development_flags(args: &NodeArgs) -> Result<()> {
    match args.typed_flags.iter().find(|flag| !CLUSTER_FLAGS.contains(&flag.as_str())) {
        Some(flag) => bail!(
            "--{flag} is for a development node; a cluster's chain follows only from its genesis \
             and the blocks that its validators agree on"
        ),
        None => Ok(()),
    }
}
