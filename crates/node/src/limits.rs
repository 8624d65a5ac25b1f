//! What the node refuses to go beyond. `docs/node.md` lists the same.

use std::time::Duration;

/// Bytes in a request or a batch.
pub const REQUEST_SIZE: usize = 64 << 20;
/// Requests in a batch.
pub const BATCH_LENGTH: usize = 5_000;
/// Bytes in a reply over HTTP. A long one waits in a temporary file, not in memory.
pub const HTTP_REPLY_SIZE: u64 = 4 << 30;
/// Bytes in a reply that must be held in memory: over WebSocket, from an upstream node, or of logs.
pub const HELD_REPLY_SIZE: usize = 128 << 20;
/// Dimensions of one type in an ABI.
pub const ARRAY_DIMENSIONS: usize = pila_ethereum::parse::MAX_ARRAY_DIMENSIONS;
/// Bytes in a state dump, unpacked.
pub const DUMP_SIZE: u64 = 1 << 30;

/// How long one call, estimate, trace, search of logs or sent transaction may run, by default.
pub const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Requests that run at once, each on a thread of its own. Further ones wait their turn.
pub const THREADS: usize = 256;
/// How many of those may be long ones. Further ones are refused, which keeps threads for the short.
pub const LONG_REQUESTS: usize = 192;
/// A request is long once it has run for this time.
pub const LONG_REQUEST_TIME: Duration = Duration::from_secs(1);

/// Gas that a call, an estimate or a whole simulation may burn on a chain with Ethereum's full rules.
pub const CALL_GAS: u64 = 50_000_000;
/// The same on a development chain, where it holds for transactions too.
pub const DEVELOPMENT_CALL_GAS: u64 = 10_000_000_000;
/// Blocks in a simulation.
pub const SIMULATED_BLOCKS: u64 = 256;
/// Blocks in a fee history, and slots in a proof or in `eth_getStorageValues`.
pub const LIST_LENGTH: usize = 1_024;
/// Blocks mined by one request.
pub const MINED_BLOCKS: u64 = 1_000_000;

/// The percentage by which a transaction must outbid the pooled one that it replaces.
pub const REPLACEMENT_PRICE_BUMP: u128 = 10;
/// Transactions in the mempool.
pub const POOL_LENGTH: u64 = 20_000;
/// Bytes of transactions in the mempool.
pub const POOL_SIZE: u64 = 64 << 20;
/// N3 transactions in the mempool, which may have as many bytes.
pub const NEO_POOL_LENGTH: usize = 5_000;
/// Bytes in one of a cluster's Ethereum transactions.
pub const RELAYED_SIZE: usize = 1 << 20;
/// Bytes of transactions in one of a cluster's blocks, on either chain.
pub const BLOCK_SIZE: usize = 2 << 20;

/// Filters, and as many subscriptions.
pub const WATCHERS: usize = 2_000;
/// Addresses and topics in one filter.
pub const FILTER_TERMS: usize = 10_000;
/// A filter that is not polled for this long is removed.
pub const FILTER_LIFE: Duration = Duration::from_secs(300);
/// Bytes waiting for one filter or one WebSocket client, which is dropped beyond them.
pub const BACKLOG_SIZE: usize = 32 << 20;

/// Neo's iterator sessions. The least recently used makes room for a new one.
pub const SESSIONS: usize = 1_000;
/// Bytes in the iterators of all sessions. Sessions are evicted for this limit too.
pub const SESSIONS_SIZE: usize = 256 << 20;
/// A session that is not used for this long is removed.
pub const SESSION_LIFE: Duration = Duration::from_secs(60);
/// Items that one request may take from an iterator.
pub const ITERATOR_ITEMS: usize = 100;
/// Transfers or tokens in one reply.
pub const TOKEN_RESULTS: usize = 1_000;
/// N3 blocks mined by one request.
pub const NEO_MINED_BLOCKS: u64 = 100_000;
/// What the oracle's fetching of one URL may take, with its redirects.
pub const ORACLE_TIME: Duration = Duration::from_secs(5);

/// The last transactions of a contract that a rehearsal of its update runs.
pub const REHEARSAL_TRANSACTIONS: usize = 20;

/// The last blocks in which a rehearsal looks for those.
pub const REHEARSAL_BLOCKS: u32 = 100_000;

/// The same for the blocks from before a fork, each of which is fetched.
pub const REHEARSAL_FORKED_BLOCKS: u32 = 250;
