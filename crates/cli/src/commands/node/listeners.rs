//! Opening a node's ports and its Unix socket.

use std::{
    io,
    net::{SocketAddr, TcpListener},
};

use anyhow::{Context, Result, anyhow};
use pila_node::Listeners;

use crate::{args::node::NodeArgs, print};

/// `port` and `neo_port` are the defaults, for when no flag names another.
pub(crate) fn listeners(args: &NodeArgs, port: u16, neo_port: u16) -> Result<Listeners> {
    #[cfg(not(unix))]
    anyhow::ensure!(args.server.ipc.is_none(), "--ipc needs Unix sockets");
    Ok(Listeners {
        ethereum: match args.server.port {
            None if args.is_embedded => Vec::new(),
            given => listen(args, given.unwrap_or(port), "--port")?,
        },
        neo: listen_for_neo(args, neo_port)?,
        #[cfg(unix)]
        ipc: args
            .server
            .ipc
            .as_deref()
            .map(pila_node::IpcListener::bind)
            .transpose()
            .context("--ipc")?,
    })
}

/// Several nodes that are run for Ethereum alone must not fail over a port that none of them asked for.
fn listen_for_neo(args: &NodeArgs, usual: u16) -> Result<Vec<TcpListener>> {
    let on = |port| listen(args, port, "--neo-port");
    match args.server.neo_port {
        Some(port) => on(port),
        None if args.is_anvil || args.is_embedded => Ok(Vec::new()),
        None if args.server.port == Some(0) => on(0),
        None => on(usual).or_else(|_| {
            print::remark(
                "warning",
                &format!("port {usual} is in use, so Neo's RPC takes a free one"),
            );
            on(0)
        }),
    }
}

/// Binds a port on each host.
fn listen(args: &NodeArgs, port: u16, flag: &str) -> Result<Vec<TcpListener>> {
    let bind = |address| {
        TcpListener::bind(address).map_err(|error| match error.kind() {
            io::ErrorKind::AddrInUse => {
                anyhow!("port {port} is in use; choose another with {flag}")
            }
            _ => anyhow!("cannot listen on {address}: {error}"),
        })
    };
    args.server.host.iter().map(|&host| bind(SocketAddr::new(host, port))).collect()
}
