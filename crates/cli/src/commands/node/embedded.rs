//! `pila node` within another program.

use std::{
    ffi::OsString,
    fmt,
    net::{SocketAddr, TcpListener},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use anyhow::{Result, anyhow, bail};
use clap::error::ErrorKind;
use pila_node::Node;

use super::{guard, options::options, with_node};
use crate::args::{self, Command};

/// A node with the flags of `pila node`. Its chain is temporary unless it has `--data`, and it listens only on the
/// ports that are named. A thread of its own mines at intervals and writes its files.
pub struct EmbeddedNode {
    /// The node, which answers requests on any thread.
    pub node: Arc<Node>,
    /// Where it serves Ethereum's methods.
    pub address: Option<SocketAddr>,
    /// Where it serves N3's.
    pub neo_address: Option<SocketAddr>,
    server: Option<JoinHandle<Result<()>>>,
}

/// The flags for an [`EmbeddedNode`] are wrong.
#[derive(Debug)]
pub struct BadOptions {
    /// There is no such flag, or it has a value too many or too few.
    pub is_wrong_form: bool,
    message: String,
}

impl fmt::Display for BadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for BadOptions {}

impl From<clap::Error> for BadOptions {
    fn from(error: clap::Error) -> Self {
        // The later paragraphs are about the command line's usage.
        let text = error.to_string();
        let words = text.split("\n\n").next().unwrap_or_default().split_whitespace().skip(1);
        Self {
            is_wrong_form: matches!(
                error.kind(),
                ErrorKind::UnknownArgument | ErrorKind::TooManyValues | ErrorKind::DisplayHelp
            ),
            message: words.collect::<Vec<_>>().join(" "),
        }
    }
}

impl EmbeddedNode {
    /// Starts a node. Each flag is one word, such as `--chain-id=1`.
    pub fn start(flags: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let words = ["pila".into(), "node".into()].into_iter().chain(flags).collect();
        let Command::Node(mut args) = args::parse(words).map_err(BadOptions::from)? else {
            bail!("these are no flags of a node");
        };
        args.other_networks.refuse()?;
        args.is_embedded = true;
        args.temp = args.first_typed(&["data"]).is_none();
        options(&args)
            .map_err(|error| BadOptions { is_wrong_form: false, message: format!("{error:#}") })?;
        let (sender, started) = mpsc::channel();
        let server = thread::Builder::new().stack_size(8 << 20).spawn(move || {
            with_node(*args, |node, listeners, args| {
                let first =
                    |all: &[TcpListener]| all.first().map(TcpListener::local_addr).transpose();
                let ready = (node.clone(), first(&listeners.ethereum)?, first(&listeners.neo)?);
                Ok(pila_node::serve_until_stopped(node, listeners, guard(args), || {
                    _ = sender.send(ready)
                })?)
            })
        })?;
        match started.recv() {
            Ok((node, address, neo_address)) => {
                Ok(Self { node, address, neo_address, server: Some(server) })
            }
            Err(_) => join(server).and(Err(anyhow!("the node has not started"))),
        }
    }

    /// Stops the node, and waits until its files are written. Dropping it does the same, but hides any failure.
    pub fn stop(&mut self) -> Result<()> {
        self.node.stop();
        self.server.take().map_or(Ok(()), join)
    }
}

impl Drop for EmbeddedNode {
    fn drop(&mut self) {
        _ = self.stop();
    }
}

fn join(server: JoinHandle<Result<()>>) -> Result<()> {
    server.join().map_err(|_| anyhow!("the node's thread broke off"))?
}
