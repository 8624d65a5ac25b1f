//! What gas costs now.

use alloy_primitives::{U64, U128, U256};
use pila_ethereum::Ledger;

use crate::{
    ethereum::{EthereumNode, rpc::Request, settings},
    jsonrpc::{Reply, Result, reply},
};

/// The prices and the gas limit of the next block.
pub(crate) struct Fees {
    /// `None` before London.
    pub base: Option<u64>,
    pub tip: u128,
    pub blob: U256,
    pub gas_limit: u64,
}

impl Fees {
    pub(crate) fn next(node: &EthereumNode, ledger: &Ledger) -> crate::Result<Self> {
        let header = settings::next_header(ledger)?;
        let base = header.base_fee_per_gas;
        let above_base = |price: u128| price.saturating_sub(base.unwrap_or(0).into());
        Ok(Self {
            base,
            gas_limit: header.gas_limit,
            tip: node.gas_price.lock().map_or(node.usual_tip, above_base),
            blob: ledger
                .spec()
                .rules_of(&header)
                .blob_base_fee(header.excess_blob_gas.unwrap_or(0)),
        })
    }

    pub(crate) fn gas_price(&self) -> u128 {
        self.tip.saturating_add(self.base.unwrap_or(0).into())
    }
}

fn next(request: &Request<'_>) -> Result<Fees> {
    Ok(Fees::next(request.node, &request.node.ledger()?)?)
}

pub(crate) fn gas_price(request: &Request<'_>) -> Reply {
    reply(U128::from(next(request)?.gas_price()))
}

pub(crate) fn priority_fee(request: &Request<'_>) -> Reply {
    reply(U128::from(next(request)?.tip))
}

pub(crate) fn base_fee(request: &Request<'_>) -> Reply {
    reply(next(request)?.base.map(U64::from))
}

pub(crate) fn blob_base_fee(request: &Request<'_>) -> Reply {
    reply(next(request)?.blob)
}
