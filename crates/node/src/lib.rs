//! A durable development node for Ethereum and Neo N3: pending transactions, block production, the
//! oracle service and JSON-RPC.
//!
//! A [`Node`] answers requests in the calling thread. [`serve`] puts one behind HTTP and WebSocket.
//! A [`Replica`] is a node whose blocks are agreed with others.
//!
//! Each chain has a folder, `ethereum/` or `neo/`, with its RPC methods in `rpc/`. The two know nothing of
//! each other, and share only a store and its commits (`shared.rs`). `replica/` builds on both. Code
//! outside the `rpc/` folders fails with an [`Error`], which `jsonrpc/` turns into an [`RpcError`].
//!
//! ```
//! use pila_node::{Node, Options};
//! use pila_store::Store;
//! use serde_json::json;
//!
//! let node = Node::open(Store::temporary(), Options::default())?;
//! node.request("anvil_mine", json!([3]))?;
//! assert_eq!(node.request("eth_blockNumber", json!([]))?, "0x3");
//! assert_eq!(node.neo_request("getblockcount", json!([]))?, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod coverage;
mod debug_info;
mod error;
mod ethereum;
mod event;
mod folder;
mod fork_cache;
mod interrupt;
mod jsonrpc;
pub mod limits;
mod load;
mod neo;
mod network;
mod node;
mod options;
mod replica;
mod server;
mod shared;
mod state_file;
mod stoppable;

pub use coverage::InstructionCounts;
pub use error::{Error, MempoolError, StartError};
pub use ethereum::fork::{ForkOptions, ForkSummary, RemoteChain};
pub use ethereum::genesis::DEFAULT_BALANCE;
pub use event::Event;
pub use folder::{CLUSTER_FILE, VALIDATOR_KEY_FILE};
pub use interrupt::Interrupted;
pub use jsonrpc::{BadProxy, Client, ClientError, ClientSettings, Pacing, RpcError};
pub use neo::{AllowedUrl, NeoForkOptions};
pub use network::{Network, RelayedTransaction};
pub use node::{Node, Protocol, Summary};
pub use options::{ChainOptions, Mining, MiningPolicy, NeoOptions, Options};
pub use replica::{BlockError, Blocks, ClusterGenesis, ExecutedBlocks, PayloadAttributes, Replica};
#[cfg(unix)]
pub use server::IpcListener;
pub use server::{
    DEFAULT_NEO_PORT, DEFAULT_PORT, Guard, Listeners, Resource, serve, serve_page,
    serve_until_stopped,
};
pub use state_file::StateFile;
pub use stoppable::{is_told_to_stop, stoppable};

type Result<T, E = Error> = std::result::Result<T, E>;
