//! A chain to talk JSON-RPC to: one in a data folder, or behind a URL.

use std::{fs, path::PathBuf, time::Duration};

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, Bytes, keccak256};
use anyhow::{Context, Result, anyhow, ensure};
use pila_node::{
    ChainOptions, Client, ClientError, Event, Mining, NeoOptions, Node, Options, RpcError,
};
use pila_store::{Store, StoreError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    node::{fork_options, print},
    open_store, refuse_cluster,
};
use crate::{
    cli::chain::{FORK_RETRIES, FORK_TIMEOUT_MS, TargetArgs},
    input::code::{parse_abi, read_abi},
    output,
};

const TIMEOUT: Duration = Duration::from_secs(60);
const READ_RETRIES: u32 = 3;

pub(super) struct Connection {
    peer: Peer,
    folder: PathBuf,
}

enum Peer {
    Folder(Box<Node>),
    /// A send that is tried again could be mined twice, so only `reads` retries.
    Url {
        reads: Client,
        sends: Client,
    },
}

/// Whether a node has refused a method for good, and has not merely throttled the request.
pub(super) fn lacks_method(error: &anyhow::Error) -> bool {
    error.downcast_ref::<RpcError>().is_some_and(|error| !error.is_rate_limit())
}

fn malformed(method: &str) -> String {
    format!("the node's answer to {method} is malformed")
}

impl Connection {
    /// Only one that `writes` makes a chain where there is none, or mines.
    pub(super) fn open(args: &TargetArgs, writes: bool) -> Result<Self> {
        let folder = args.folder.data.clone();
        if let Some(url) = &args.rpc {
            args.refuse_folder_flags()?;
            let client = |retries| Client::new(url, TIMEOUT, retries).context("--rpc");
            let peer = Peer::Url { reads: client(READ_RETRIES)?, sends: client(0)? };
            return Ok(Self { peer, folder });
        }
        refuse_cluster(&folder)?;
        ensure!(
            writes || Store::exists(&folder),
            "{} holds no chain; name one with --data or --rpc",
            folder.display()
        );
        let store = open_store(&folder).map_err(|error| match error.downcast_ref() {
            Some(StoreError::InUse) => {
                anyhow!("{error:#}; to use a running node, pass --rpc and its URL")
            }
            _ => error,
        })?;
        let fork = fork_options(args.fork_url.as_deref(), FORK_TIMEOUT_MS, FORK_RETRIES)?;
        let options = Options {
            chain: ChainOptions {
                mnemonic: args.mnemonic.clone(),
                fork,
                ..ChainOptions::default()
            },
            neo: NeoOptions {
                max_gas: args.neo_gas().unwrap_or_default(),
                ..NeoOptions::default()
            },
            mining: if writes { Mining::Auto } else { Mining::Manual },
            auto_impersonate: true,
            // The node serves only this command, which its user can interrupt.
            time_limit: Some(Duration::MAX),
            // What a send logs is shown once, from the call that tries it first.
            observer: Some(Box::new(|event| {
                if matches!(event, Event::Console(_) | Event::Warning(_)) {
                    print(&event, &mut output::stderr()).ok();
                }
            })),
            ..Options::default()
        };
        Ok(Self { peer: Peer::Folder(Box::new(Node::open(store, options)?)), folder })
    }

    /// Keeps a folder's node from printing `console.log` from here on.
    pub(super) fn hush(&self) -> Result<()> {
        if let Peer::Folder(node) = &self.peer {
            node.request("anvil_setLoggingEnabled", json!([false]))?;
        }
        Ok(())
    }

    /// The node's own error is an [`RpcError`].
    pub(super) fn request<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        T::deserialize(self.ask(Node::request, Client::request, method, params)?)
            .with_context(|| malformed(method))
    }

    pub(super) fn neo_request<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> Result<T> {
        let result = self.ask(Node::neo_request_raw, Client::request_raw, method, params)?;
        serde_json::from_str(result.get()).with_context(|| malformed(method))
    }

    pub(super) fn speaks_neo(&self) -> Result<bool> {
        match self.neo_request::<Value>("getversion", json!([])) {
            Err(error) if lacks_method(&error) => Ok(false),
            version => Ok(version?.get("protocol").is_some()),
        }
    }

    /// `None` behind a URL.
    pub(super) fn store(&self) -> Option<&Store> {
        if let Peer::Folder(node) = &self.peer { Some(node.store()) } else { None }
    }

    fn ask<T>(
        &self,
        in_folder: fn(&Node, &str, Value) -> Result<T, RpcError>,
        at_url: fn(&Client, &str, Value) -> Result<T, ClientError>,
        method: &str,
        params: Value,
    ) -> Result<T> {
        Ok(match &self.peer {
            Peer::Folder(node) => in_folder(node, method, params)?,
            Peer::Url { reads, sends } => {
                at_url(if method.contains("send") { sends } else { reads }, method, params)
                    .map_err(|error| match error {
                        ClientError::Answered(error) => error.into(),
                        error => anyhow!("the node at --rpc cannot be reached: {error}"),
                    })?
            }
        })
    }

    /// For a node that keeps no ABIs. Like pila's own, it goes by the contract's code.
    fn abi_file(&self, address: Address) -> Result<PathBuf> {
        let code: Bytes = self.request("eth_getCode", json!([address, "latest"]))?;
        Ok(self.folder.join("abi").join(format!("{:x}.json", keccak256(code))))
    }

    pub(super) fn remember_abi(&self, address: Address, abi: &JsonAbi) -> Result<()> {
        match self.request::<Value>("pila_setAbi", json!([address, abi])) {
            Err(error) if error.is::<RpcError>() && matches!(self.peer, Peer::Url { .. }) => {
                pila_store::prepare_folder(&self.folder)?;
                fs::create_dir_all(self.folder.join("abi"))?;
                Ok(fs::write(self.abi_file(address)?, json!(abi).to_string())?)
            }
            result => result.map(drop),
        }
    }

    pub(super) fn recall_abi(&self, address: Address) -> Result<Option<JsonAbi>> {
        if let Ok(Some(abi)) = self.request::<Option<Value>>("pila_getAbi", json!([address])) {
            return parse_abi(&abi).map(Some);
        }
        Some(self.abi_file(address)?)
            .filter(|file| file.is_file())
            .map(|file| read_abi(&file))
            .transpose()
    }
}
