//! Ethereum's JSON-RPC methods.

mod anvil_errors;
mod array;
mod caches;
mod debug;
mod dev;
mod eth;
mod fork_fees;
mod fork_otterscan;
mod forward;
mod lookup;
mod methods;
mod parameters;
mod recent_blocks;
mod rewound;
mod traces;
mod views;
pub(super) mod watchers;

pub(super) use caches::Caches;
use debug::transaction_index;
pub(crate) use dev::load::start_from_dump;
pub(crate) use eth::fees::Fees;
use lookup::find_header;
use parameters::{Hash, Word};
use pila_ethereum::Ledger;
pub(super) use recent_blocks::RecentBlocks;
pub(super) use rewound::RewoundLedger;
use serde_json::value::RawValue;
pub(super) use traces::block_calls::CallCache;

use super::EthereumNode;
use crate::{
    Event,
    jsonrpc::{self, Output, Result, Service, Subscriber},
};

type Request<'a> = jsonrpc::Request<'a, EthereumNode>;

impl Service for EthereumNode {
    fn call(
        &self,
        method: &str,
        params: Option<&RawValue>,
        subscriber: Option<&Subscriber>,
        out: &mut Output,
    ) -> Result<()> {
        let handler = methods::find(method, self.shared.access)
            .map_err(|error| anvil_errors::reword_missing(self, error))?;
        let request = Request::new(self, params, subscriber)?;
        let result = match &self.upstream {
            Some(upstream) => forward::run(upstream, method, &handler, &request, out),
            None => handler.run(&request, out),
        };
        result.map_err(|error| anvil_errors::reword(method, &request, error))
    }
}

/// The node's ways to write, for changes that fail with an RPC error.
impl Request<'_> {
    fn write<T>(
        &self,
        change: impl FnOnce(Ledger, &mut Vec<Event>) -> Result<(Ledger, T)>,
    ) -> Result<T> {
        self.node.write(change)
    }

    /// [`Self::write`], with no events and no result.
    fn change(&self, change: impl FnOnce(Ledger) -> Result<Ledger>) -> Result<()> {
        self.write(|ledger, _| Ok((change(ledger)?, ())))
    }
}
