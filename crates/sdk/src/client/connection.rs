//! JSON-RPC to a chain: to a node in this process, or to one behind a URL.

use std::{
    env,
    fmt::Display,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use alloy_primitives::Address;
use anyhow::{Context, Result, anyhow, ensure};
use pila_artifacts::{Notice, Notices};
use pila_node::{
    ChainOptions, Client as RpcClient, ClientError, ClientSettings, Event, ForkOptions, Mining,
    NeoForkOptions, NeoOptions, Node, Options, RpcError,
};
use pila_store::{Store, StoreError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{NodeCoverage, folder};

const TIMEOUT: Duration = Duration::from_secs(60);
const READ_RETRIES: u32 = 3;

/// Which chain a [`Client`](crate::Client) uses.
#[derive(Clone)]
pub struct ClientOptions {
    /// The data folder. With `rpc`, it only holds the ABIs that such a node does not keep.
    pub folder: PathBuf,
    /// The URL of a running node, to use in place of the folder.
    pub rpc: Option<String>,
    /// The mnemonic of the folder's accounts, if it is not the default.
    pub mnemonic: Option<String>,
    /// If the folder is a fork: the URL from which it reads what it has not cached.
    pub fork_url: Option<String>,
    /// The same, if the folder's N3 chain is a fork.
    pub neo_fork_url: Option<String>,
    /// The most datoshi that a test invocation may use in the folder. By default it is 100 GAS.
    pub neo_max_gas: Option<u64>,
    /// Never make a chain in an empty folder, mine a block or send a transaction.
    pub read_only: bool,
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self {
            folder: folder::DEFAULT.into(),
            rpc: None,
            mnemonic: None,
            fork_url: None,
            neo_fork_url: None,
            neo_max_gas: None,
            read_only: false,
        }
    }
}

impl ClientOptions {
    /// The defaults, with the mnemonic of `PILA_MNEMONIC` and the URLs of `PILA_FORK_URL` and `PILA_NEO_FORK_URL`.
    pub fn from_env() -> Self {
        Self {
            mnemonic: env::var("PILA_MNEMONIC").ok(),
            fork_url: env::var("PILA_FORK_URL").ok(),
            neo_fork_url: env::var("PILA_NEO_FORK_URL").ok(),
            ..Self::default()
        }
    }

    /// [`Self::from_env`] for a folder or a node; `None` if neither is named.
    pub fn if_named(folder: Option<PathBuf>, rpc: Option<String>) -> Option<Self> {
        let defaults = (folder.is_some() || rpc.is_some()).then(Self::from_env)?;
        Some(Self { folder: folder.unwrap_or(defaults.folder), rpc, ..defaults })
    }
}

pub(super) struct Connection {
    transport: Transport,
    /// Where the ABIs are kept that a node does not keep. A temporary chain has no such place.
    pub abi_folder: Option<PathBuf>,
    read_only: bool,
    /// The node has turned out not to be pila's, so it is not asked what it remembers.
    pub is_foreign: AtomicBool,
    /// A report has all the items of an iterator, and not only those that fit on a screen.
    pub reads_whole_iterators: bool,
    pub notices: Notices,
}

#[allow(clippy::large_enum_variant)] // A client has only one.
enum Transport {
    InProcess(Box<Node>),
    /// A send that is tried again could be mined twice, so only `reads` retries.
    Url {
        reads: RpcClient,
        sends: RpcClient,
        url: String,
    },
}

/// Whether a node has refused a method for good, and has not merely throttled the request.
pub(super) fn lacks_method(error: &anyhow::Error) -> bool {
    error.downcast_ref::<RpcError>().is_some_and(|error| !error.is_rate_limit())
}

fn malformed(method: &str) -> String {
    format!("the node's answer to {method} is malformed")
}

impl Transport {
    fn in_process(
        store: Store,
        options: &ClientOptions,
        chain: ChainOptions,
        coverage: Option<&NodeCoverage>,
        notices: &Notices,
    ) -> Result<Self> {
        let fork = options.fork_url.as_deref().map(|url| {
            ForkOptions::from_urls(&[url], ClientSettings::default()).context("--fork-url")
        });
        let neo_fork = options.neo_fork_url.as_deref().map(|url| {
            NeoForkOptions::from_urls(&[url], ClientSettings::default()).context("--neo-fork-url")
        });
        let mining = if options.read_only { Mining::Manual } else { Mining::Auto };
        let notices = notices.clone();
        let mut node_options = Options {
            chain: ChainOptions {
                mnemonic: options.mnemonic.clone(),
                fork: fork.transpose()?.unwrap_or_default(),
                ..chain
            },
            neo: NeoOptions {
                max_gas: options.neo_max_gas,
                fork: neo_fork.transpose()?.unwrap_or_default(),
                mining,
                ..NeoOptions::default()
            },
            mining,
            auto_impersonate: true,
            // The node serves only this client, so a long call holds up nobody else.
            time_limit: Some(Duration::MAX),
            observer: Some(Box::new(move |event| match event {
                Event::Console(text) => notices.push(Notice::ConsoleLog(text)),
                Event::Warning(text) => notices.warn(text),
                _ => {}
            })),
            ..Options::default()
        };
        coverage.inspect(|it| it.watch(&mut node_options));
        Ok(Self::InProcess(Box::new(Node::open(store, node_options)?)))
    }
}

impl Connection {
    pub(super) fn open(options: &ClientOptions, notices: &Notices) -> Result<Self> {
        let ClientOptions { folder, read_only, .. } = options;
        let is_fork = options.fork_url.is_some() || options.neo_fork_url.is_some();
        let transport = if let Some(url) = &options.rpc {
            let client = |retries| RpcClient::new(url, TIMEOUT, retries).context("--rpc");
            Transport::Url { reads: client(READ_RETRIES)?, sends: client(0)?, url: url.clone() }
        } else if *read_only && is_fork && !Store::exists(folder) {
            // Nothing will be written, so no folder is made.
            folder::refuse_cluster(folder)?;
            Transport::in_process(
                Store::temporary(),
                options,
                ChainOptions::default(),
                None,
                notices,
            )?
        } else {
            folder::refuse_cluster(folder)?;
            ensure!(
                !read_only || Store::exists(folder),
                "{} holds no chain; name one with --data or --rpc",
                folder.display()
            );
            let store = folder::open_store(folder).map_err(|error| match error.downcast_ref() {
                Some(StoreError::InUse) => {
                    anyhow!("{error:#}; to use a running node, pass --rpc and its URL")
                }
                _ => error,
            })?;
            Transport::in_process(store, options, ChainOptions::default(), None, notices)?
        };
        let abi_folder = Some(folder.clone());
        Ok(Self {
            transport,
            abi_folder,
            read_only: *read_only,
            is_foreign: false.into(),
            reads_whole_iterators: false,
            notices: notices.clone(),
        })
    }

    pub(super) fn temporary(coverage: Option<&NodeCoverage>, notices: &Notices) -> Result<Self> {
        let transport = Transport::in_process(
            Store::temporary(),
            &ClientOptions::default(),
            ChainOptions::default(),
            coverage,
            notices,
        )?;
        Ok(Self {
            transport,
            abi_folder: None,
            read_only: false,
            is_foreign: false.into(),
            reads_whole_iterators: false,
            notices: notices.clone(),
        })
    }

    /// A temporary fork of the N3 chain behind the URL; `None` in this process.
    pub(super) fn fork_neo(&self) -> Result<Option<Self>> {
        let Transport::Url { url, .. } = &self.transport else { return Ok(None) };
        let options = ClientOptions { neo_fork_url: Some(url.clone()), ..ClientOptions::default() };
        self.temporary_fork(&options, ChainOptions::default()).map(Some)
    }

    /// A temporary fork of the Ethereum chain behind the URL, at a block or else the latest. It has no accounts of
    /// its own, so its state is that chain's. `None` if the node is pila's, which needs no fork to record a replay.
    pub(super) fn fork_other_ethereum(&self, block: Option<u64>) -> Result<Option<Self>> {
        let Transport::Url { url, .. } = &self.transport else { return Ok(None) };
        if self.request::<Value>("pila_getAbi", json!([Address::ZERO])).is_ok() {
            return Ok(None);
        }
        self.is_foreign.store(true, Ordering::Relaxed);
        let url = block.map_or_else(|| url.clone(), |number| format!("{url}@{number}"));
        let options =
            ClientOptions { fork_url: Some(url), read_only: true, ..ClientOptions::default() };
        let chain = ChainOptions {
            accounts: Some(0),
            disable_default_create2_deployer: true,
            ..ChainOptions::default()
        };
        self.temporary_fork(&options, chain).map(Some)
    }

    fn temporary_fork(&self, options: &ClientOptions, chain: ChainOptions) -> Result<Self> {
        let transport =
            Transport::in_process(Store::temporary(), options, chain, None, &self.notices)?;
        Ok(Self {
            transport,
            abi_folder: None,
            read_only: true,
            is_foreign: false.into(),
            reads_whole_iterators: false,
            notices: self.notices.clone(),
        })
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        ensure!(!self.read_only, "the client is read-only");
        Ok(())
    }

    /// Runs `action` while a node in this process reports no `console.log`.
    pub(super) fn without_logging<T>(&self, action: impl FnOnce() -> Result<T>) -> Result<T> {
        let Transport::InProcess(node) = &self.transport else { return action() };
        node.request("anvil_setLoggingEnabled", json!([false]))?;
        let result = action();
        node.request("anvil_setLoggingEnabled", json!([true]))?;
        result
    }

    /// Makes one of Ethereum's requests. The node's own error is an [`RpcError`].
    pub(super) fn request<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        T::deserialize(self.ask(Node::request, RpcClient::request, method, params)?)
            .with_context(|| malformed(method))
    }

    pub(super) fn neo_request<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> Result<T> {
        let result = self.ask(Node::neo_request_raw, RpcClient::request_raw, method, params)?;
        serde_json::from_str(result.get()).with_context(|| malformed(method))
    }

    pub(super) fn speaks_neo(&self) -> Result<bool> {
        match self.neo_request::<Value>("getversion", json!([])) {
            Err(error) if lacks_method(&error) => Ok(false),
            version => Ok(version?.get("protocol").is_some()),
        }
    }

    /// `None` behind a URL.
    pub(super) fn node(&self) -> Option<&Node> {
        if let Transport::InProcess(node) = &self.transport { Some(node) } else { None }
    }

    /// The chains' store; `None` behind a URL.
    pub(super) fn store(&self) -> Option<&Store> {
        self.node().map(Node::store)
    }

    fn ask<T>(
        &self,
        in_process: fn(&Node, &str, Value) -> Result<T, RpcError>,
        at_url: fn(&RpcClient, &str, Value) -> Result<T, ClientError>,
        method: &str,
        params: Value,
    ) -> Result<T> {
        Ok(match &self.transport {
            Transport::InProcess(node) => in_process(node, method, params)?,
            Transport::Url { reads, sends, .. } => {
                at_url(if method.contains("send") { sends } else { reads }, method, params)
                    .map_err(|error| match error {
                        ClientError::Answered(error) => error.into(),
                        error => anyhow!("the node at --rpc cannot be reached: {error}"),
                    })?
            }
        })
    }
}

/// Asks until a transaction that was sent is in a block. A node that fails or throttles meanwhile
/// does not end the wait, since the transaction may be mined all the same.
pub(super) fn wait_for<T>(hash: impl Display, ask: impl Fn() -> Result<Option<T>>) -> Result<T> {
    const LONGEST: Duration = Duration::from_secs(120);
    const FIRST_PAUSE: Duration = Duration::from_millis(50);
    const LONGEST_PAUSE: Duration = Duration::from_secs(1);
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        let failure = match ask() {
            Ok(Some(found)) => return Ok(found),
            Ok(None) => None,
            Err(error) => Some(error),
        };
        if start.elapsed() > LONGEST {
            let seconds = LONGEST.as_secs();
            return Err(match failure {
                Some(error) => error.context(format!(
                    "{hash} was sent, and may have been mined, but after {seconds} s the node does not tell"
                )),
                None => anyhow!("{hash} was sent, but is in no block after {seconds} s; it may still be mined"),
            });
        }
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 5 / 4);
    }
}
