//! What a node reports to its observer.

use alloy_primitives::{Address, B256};
use pila_neo_format::Hash256;

use crate::InstructionCounts;

/// Something that the node's user may want to see. Its text may come from a contract or a client.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Event {
    /// A transaction was mined.
    Transaction {
        hash: B256,
        block: u64,
        gas_used: u64,
        created: Option<Address>,
        failure: Option<String>,
    },
    /// A contract called `console.log`.
    Console(String),
    /// The calls of a transaction or an `eth_call`, one on each line.
    Trace(String),
    /// An N3 transaction was put in a block. Its GAS is in datoshi.
    NeoTransaction { hash: Hash256, block: u32, gas_consumed: u64, fault: Option<String> },
    /// An N3 contract called `Runtime.Log`.
    NeoLog(String),
    /// The instructions that a call or a transaction ran on either chain, for each piece of code.
    Instructions(Vec<InstructionCounts>),
    /// Something went wrong that no reply reports.
    Warning(String),
    /// A change in a cluster that needs no action.
    Note(String),
}
