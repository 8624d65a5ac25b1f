//! Running one node of a cluster.

use std::{env, io, thread};

use anyhow::{Context, Result, bail};
use pila_cluster::{Cluster, NodeFolder, Setup};
use pila_node::{NeoOptions, Options, VALIDATOR_KEY_FILE};
use pila_sdk::Notices;
use pila_store::Store;

use crate::{
    Status,
    args::{chain::is_typed, node::NodeArgs},
    commands::node::{listeners, printer, serve},
    print,
    print::{Stream, printable},
};

/// Names a level, such as `info`, down to which Malachite's own log is printed.
const LOG_VARIABLE: &str = "PILA_LOG";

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
    folder.record_address(listeners.ethereum.local_addr()?)?;

    let role = role(&folder, secret.is_some());
    let options = Options {
        neo: NeoOptions { max_gas: args.neo_max_gas, ..NeoOptions::default() },
        gas_price: args.gas_price,
        time_limit: args.time_limit,
        observer: Some(Box::new(printer(args.quiet))),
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
    let flags = [
        ("allow-dev-methods", args.allow_dev_methods),
        ("block-time", args.block_time.is_some()),
        ("no-mining", args.no_mining),
        ("auto-impersonate", args.auto_impersonate),
        ("chain-id", args.chain_id.is_some()),
        ("hardfork", args.hardfork.is_some()),
        ("accounts", args.accounts.is_some()),
        ("balance", args.balance.is_some()),
        ("mnemonic", is_typed(&args.mnemonic, "PILA_MNEMONIC")),
        ("fund", !args.fund.is_empty()),
        ("neo-network", args.neo_network.is_some()),
        ("gas-limit", args.gas_limit.is_some()),
        ("base-fee", args.base_fee.is_some()),
        ("timestamp", args.timestamp.is_some()),
        ("code-size-limit", args.code_size_limit.is_some()),
        ("disable-code-size-limit", args.disable_code_size_limit),
        ("enable-tx-gas-limit", args.enable_tx_gas_limit),
        ("genesis", args.genesis.is_some()),
        ("load-state", args.load_state.is_some()),
        ("fork-url", is_typed(&args.fork.fork_url, "PILA_FORK_URL")),
        ("fork-block-number", args.fork.fork_block_number.is_some()),
        ("oracle-allow", !args.oracle_allow.is_empty()),
    ];
    match flags.into_iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => bail!(
            "--{flag} is for a development node; a cluster's chain follows only from its genesis \
             and the blocks that its validators agree on"
        ),
        None => Ok(()),
    }
}
