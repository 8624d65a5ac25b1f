//! A durable development node for Ethereum and Neo N3: pending transactions, block production, the
//! oracle service and JSON-RPC.
//!
//! A [`Node`] answers requests in the calling thread. [`serve`] puts one behind HTTP and WebSocket.
//! A [`Replica`] is a node whose blocks are agreed with others.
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

mod client;
mod console;
mod error;
mod fork;
mod gas_limit;
mod interrupt;
pub mod limits;
mod load;
mod mining;
mod neo;
mod node;
mod options;
mod pool;
mod proxy;
mod replica;
mod rpc;
mod server;
mod settings;
mod setup;
mod tracers;
mod wallet;
mod watch;

pub use client::{Client, ClientError};
pub use error::{RpcError, StartError};
pub use neo::AllowedUrl;
pub use node::{Event, Node, Summary};
pub use options::{ChainOptions, ForkOptions, Genesis, Mining, NeoOptions, Options};
pub use proxy::BadProxy;
pub use replica::{
    BlockError, Blocks, ClusterGenesis, ExecutedBlocks, Network, PayloadAttributes,
    RelayedTransaction, Replica,
};
pub use rpc::{check_array_dimensions, unsigned_transaction};
pub use server::{Guard, Listeners, Resource, serve, serve_page};
pub use tracers::TraceOptions;
pub use wallet::{DEFAULT_MNEMONIC, Key, UnsignedTransaction};

type Result<T, E = RpcError> = std::result::Result<T, E>;
