//! Ethereum's block rules, state trie and chain, with keys, geth's genesis file and geth's tracers.
//!
//! A [`Ledger`] is the whole chain at one moment, as a value. Building a block on it ([`Builder`]),
//! executing one that someone else built ([`Ledger::execute`]) and editing its [`State`] each give
//! a new ledger and change nothing else. Only [`Chain::commit`] stores one.
//!
//! ```
//! use std::sync::Arc;
//! use pila_ethereum::{Builder, Chain, Header, Spec, Upgrade};
//! use pila_store::Store;
//!
//! let chain = Chain::new(Arc::new(Store::temporary()), None);
//! let genesis = Header { gas_limit: 30_000_000, ..Header::default() };
//! chain.commit(chain.begin(Spec::at(Upgrade::Cancun))?.into_genesis(genesis)?)?;
//!
//! let parent = chain.latest()?;
//! let built = Builder::new(parent.state(), parent.next_header(12))?.finish(Vec::new(), Vec::new())?;
//! let checked = parent.execute(built.block.to_consensus())?;
//! chain.commit(checked)?;
//! assert_eq!(chain.latest()?.head().hash(), built.block.header.hash());
//! # Ok::<(), pila_ethereum::Error>(())
//! ```

mod block;
mod chain;
pub mod console;
mod error;
pub mod genesis;
mod keys;
mod ledger;
pub mod messages;
pub mod parse;
mod replay;
mod request;
mod revert;
mod rules;
mod state;
pub mod tracers;
mod transaction;
pub mod trie;
pub mod wallet;

pub use alloy_consensus::{Header, Receipt};
pub use block::{BlockGas, Builder, Built, ConsensusBlock, decode_block, evm_block};
pub use chain::Chain;
pub use error::{Error, InvalidBlock, Rejection};
pub use genesis::Genesis;
pub use ledger::{Block, Ledger, SealedHeader};
pub use replay::{MinedOutcome, Reads, Replay};
pub use request::{
    RequestError, request_input, transaction_type, typed_transaction, unsigned_transaction,
};
pub use revert::{RevertReason, describe_panic};
pub use rules::{BlobSchedule, BlockRules, Development, Spec, UnknownUpgrade, Upgrade};
pub use state::{AccountProof, Remote, State};
pub use transaction::{
    SignedTransaction, check_transaction, decode_transaction, evm_transaction, evm_transactions,
    recover_sender, recover_senders, rules_of_call,
};
pub use wallet::Key;

type Result<T, E = Error> = std::result::Result<T, E>;
