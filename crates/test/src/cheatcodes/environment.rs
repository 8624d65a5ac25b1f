//! The block and the transaction, as a test's code sees them.

use std::sync::Arc;

use alloy_primitives::{Address, B256, U256};
use anyhow::{Context as _, Result, ensure};
use pila_evm::{Block, HookState};

use super::table::{Context, Table};
use crate::forks::Fork;

#[derive(Clone, Default)]
pub(crate) struct Environment {
    /// Its number and its timestamp are not used: tests may set those above 2^64.
    pub block: Block,
    pub number: U256,
    pub timestamp: U256,
    pub chain_id: u64,
    pub gas_price: U256,
    pub blob_hashes: Option<Arc<[B256]>>,
    pub excess_blob_gas: u64,
}

impl Environment {
    pub(super) fn apply(&self, state: &mut HookState<'_, '_>) {
        state.block_mut().clone_from(&self.block);
        let overrides = state.overrides();
        overrides.number = Some(self.number);
        overrides.timestamp = Some(self.timestamp);
        overrides.chain_id = Some(self.chain_id);
        overrides.gas_price = Some(self.gas_price);
        overrides.blob_hashes.clone_from(&self.blob_hashes);
    }

    pub(super) fn on_fork(&self, fork: &Fork) -> Self {
        let block = fork.chain.block.clone();
        let (number, timestamp) = (U256::from(block.number), U256::from(block.timestamp));
        Self { block, number, timestamp, chain_id: fork.chain.chain_id, ..self.clone() }
    }
}

impl Context<'_, '_, '_> {
    fn environment(&self) -> &Environment {
        &self.hook.cheats.environment
    }

    pub(super) fn change_environment(
        &mut self,
        change: impl FnOnce(&mut Environment),
    ) -> Result<()> {
        change(&mut self.hook.cheats.environment);
        self.hook.cheats.environment.apply(self.state);
        Ok(())
    }

    fn set_prevrandao(&mut self, value: B256) -> Result<()> {
        ensure!(
            self.hook.host.settings.rules.prevrandao,
            "it needs Paris or later; use `difficulty`"
        );
        self.change_environment(|it| it.block.prevrandao = value)
    }
}

fn below_64_bits(value: U256, what: &str) -> Result<u64> {
    value.try_into().ok().with_context(|| format!("{what} must be less than 2^64"))
}

pub(super) fn register(table: &mut Table) {
    table.add("warp", |cx, (time,): (U256,)| cx.change_environment(|it| it.timestamp = time));
    table.add("roll", |cx, (number,): (U256,)| cx.change_environment(|it| it.number = number));
    table.add("coinbase", |cx, (account,): (Address,)| {
        cx.change_environment(|it| it.block.coinbase = account)
    });
    table.add("prevrandao", |cx, (value,): (B256,)| cx.set_prevrandao(value));
    table.add("prevrandao", |cx, (value,): (U256,)| cx.set_prevrandao(value.into()));
    table.add("difficulty", |cx, (value,): (U256,)| {
        ensure!(
            !cx.hook.host.settings.rules.prevrandao,
            "it is for forks before Paris; use `prevrandao`"
        );
        cx.change_environment(|it| it.block.difficulty = value)
    });
    table.add("chainId", |cx, (id,): (U256,)| {
        let id = below_64_bits(id, "chain ID")?;
        cx.change_environment(|it| it.chain_id = id)
    });
    table.add("fee", |cx, (fee,): (U256,)| {
        let fee = below_64_bits(fee, "base fee")?;
        cx.change_environment(|it| it.block.base_fee = fee)
    });
    table.add("txGasPrice", |cx, (price,): (U256,)| {
        below_64_bits(price, "gas price")?;
        cx.change_environment(|it| it.gas_price = price)
    });
    table.add("blobhashes", |cx, (hashes,): (Vec<B256>,)| {
        cx.hook.host.settings.rules.blobs.context("it needs Cancun or later")?;
        cx.change_environment(|it| it.blob_hashes = Some(hashes.into()))
    });
    // Despite its name, forge takes the argument for the block's excess blob gas, and derives the fee from that.
    table.add("blobBaseFee", |cx, (excess,): (U256,)| {
        let rules = cx.hook.host.settings.rules.blobs.context("it needs Cancun or later")?;
        let excess = below_64_bits(excess, "it")?;
        cx.change_environment(|it| {
            (it.excess_blob_gas, it.block.blob_base_fee) = (excess, rules.base_fee(excess))
        })
    });
    table.add("setBlockhash", |cx, (number, hash): (U256, B256)| {
        ensure!(number <= cx.environment().number, "the block must not be after the current one");
        let mut state = cx.hook.database.get();
        state.set_block_hash(below_64_bits(number, "block number")?, hash);
        cx.hook.replace_database(state);
        Ok(())
    });

    table.add("getBlockNumber", |cx, (): ()| Ok(cx.environment().number));
    table.add("getBlockTimestamp", |cx, (): ()| Ok(cx.environment().timestamp));
    table.add("getChainId", |cx, (): ()| Ok(cx.environment().chain_id));
    table.add("getBlobBaseFee", |cx, (): ()| Ok(cx.environment().excess_blob_gas));
    table.add("getBlobhashes", |cx, (): ()| {
        Ok(cx.environment().blob_hashes.as_deref().unwrap_or_default().to_vec())
    });
    // The contexts start with "any test", "forge test" and "forge coverage".
    table.add("isContext(uint8)", |cx, (context,): (u64,)| {
        let own = if cx.hook.host.project.coverage.is_some() { 2 } else { 1 };
        Ok(context == 0 || context == own)
    });
}
