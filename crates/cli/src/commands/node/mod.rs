//! `pila node` and `pila anvil`.

mod banner;
mod coverage;
mod dumps;
pub(crate) mod embedded;
mod greeting;
mod listeners;
mod log;
mod options;
mod periodic;

use std::{io::Write, net::TcpListener, sync::Arc};

use anyhow::{Context, Result};
use coverage::CoverageFile;
use dumps::Dumps;
use itertools::Itertools;
pub(super) use listeners::listeners;
pub(super) use log::printer;
use pila_node::{CLUSTER_FILE, DEFAULT_NEO_PORT, DEFAULT_PORT, Guard, Listeners, Node};
use pila_sdk::folder::open_store;
use pila_store::Store;

use crate::{
    Status,
    args::node::NodeArgs,
    print::{Stream, printable},
};

pub(super) fn run(args: NodeArgs, out: &mut Stream) -> Result<Status> {
    args.other_networks.refuse()?;
    if !args.temp && args.folder.data.join(CLUSTER_FILE).exists() {
        #[cfg(feature = "cluster")]
        return super::cluster::node::run(&args, out);
        #[cfg(not(feature = "cluster"))]
        anyhow::bail!("the folder is a cluster's, and {}", crate::args::NO_CLUSTER);
    }
    with_node(args, |node, listeners, args| {
        let greeting = match (args.quiet, args.is_anvil) {
            (true, _) => String::new(),
            (false, true) => banner::banner(&node, args)?,
            (false, false) => greeting::greeting(&node, args)?,
        };
        serve(node, listeners, args, &greeting, out)
    })
}

/// Starts the node that the arguments describe, and keeps its dumps and its coverage up to date while `serve` runs.
fn with_node<T>(
    mut args: NodeArgs,
    serve: impl FnOnce(Arc<Node>, Listeners, &NodeArgs) -> Result<T>,
) -> Result<T> {
    if let Some(phrase) = options::new_mnemonic(&args)? {
        args.chain.mnemonic = Some(phrase);
    }
    let mut options = options::options(&args)?;
    let dump = dumps::read(&args)?;
    if let Some(dump) = &dump {
        options.chain.fork.prefer_start_of(dump);
    }
    let dumps = Dumps::new(&args)?;
    // The folder comes first, so that a second node is told of that and not of the port; and the
    // port before the genesis, so that a failed start makes no chain.
    let store = if args.temp { Store::temporary() } else { open_store(&args.folder.data)? };
    let listeners = listeners(&args, DEFAULT_PORT, DEFAULT_NEO_PORT)?;
    let coverage = CoverageFile::new(&args, &mut options)?;
    let node = Arc::new(Node::open(store, options)?);
    if let Some(dump) = dump {
        node.start_from_dump(&dump).context(dumps::load_flag(&args))?;
    }
    if let Some(path) = &args.files.config_out {
        banner::write_config(&node, &args, path).context("--config-out")?;
    }
    let run = || serve(node.clone(), listeners, &args);
    let run = || match dumps {
        Some(dumps) => dumps.during(&node, run),
        None => run(),
    };
    match coverage {
        Some(coverage) => coverage.during(&node, run),
        None => run(),
    }
}

pub(super) fn serve(
    node: Arc<Node>,
    listeners: Listeners,
    args: &NodeArgs,
    greeting: &str,
    out: &mut Stream,
) -> Result<Status> {
    let server = &args.server;
    let mut text = greeting.to_owned();
    if !(args.is_anvil && args.quiet) {
        text.extend(
            server
                .ipc
                .iter()
                .map(|path| format!("IPC path: {}\n", printable(&path.display().to_string()))),
        );
        text += &format!("Listening on {}\n", addresses(&listeners.ethereum)?);
        if !listeners.neo.is_empty() {
            text += &format!("Neo's RPC is on {}\n", addresses(&listeners.neo)?);
        }
    }
    pila_node::serve(node, listeners, guard(args), || {
        // The node is of use even if nobody can read this.
        out.write_all(text.as_bytes()).and_then(|()| out.flush()).ok();
    })?;
    Ok(Status::Success)
}

fn guard(args: &NodeArgs) -> Guard {
    let server = &args.server;
    Guard {
        origins: server.allow_origin.clone(),
        hosts: server.allow_host.clone(),
        is_exposed: server.is_exposed(),
        allows_container_names: args.is_anvil,
        omits_cors: server.no_cors,
        has_no_size_limit: server.no_request_size_limit,
    }
}

fn addresses(listeners: &[TcpListener]) -> Result<String> {
    Ok(listeners.iter().map(TcpListener::local_addr).process_results(|mut it| it.join(", "))?)
}
