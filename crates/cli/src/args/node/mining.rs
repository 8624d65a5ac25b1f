//! When a node mines, and what.

use std::{num::NonZero, time::Duration};

use clap::{Args, ValueEnum};
use pila_ethereum::parse;
use pila_node::Mining;

use super::seconds;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Order {
    /// The highest tip first
    Fees,
    /// As they arrived
    Fifo,
}

#[derive(Args)]
#[command(next_help_heading = "Mining")]
pub(crate) struct MiningArgs {
    /// Mine a block at this interval, not one for each transaction
    #[arg(long, short, alias = "blockTime", value_name = "SECONDS", value_parser = seconds)]
    pub block_time: Option<Duration>,

    /// Mine only when asked
    #[arg(long, alias = "no-mine", conflicts_with = "block_time")]
    pub no_mining: bool,

    /// Let any account send without a signature
    #[arg(long, alias = "auto-unlock")]
    pub auto_impersonate: bool,

    /// The gas price to suggest [default: the base fee and 1 gwei]
    #[arg(long, value_name = "WEI", value_parser = parse::number::<u128>)]
    pub gas_price: Option<u128>,

    /// Suggest the base fee alone as the gas price
    #[arg(long, alias = "no-priority-fee")]
    pub disable_min_priority_fee: bool,

    /// Mine for each transaction as well as at the interval
    #[arg(long, requires = "block_time")]
    pub mixed_mining: bool,

    /// The order in which a block takes transactions
    #[arg(long, default_value = "fees", ignore_case = true)]
    pub order: Order,

    /// The most transactions in a block
    #[arg(long, value_name = "N")]
    pub max_transactions: Option<NonZero<usize>>,

    /// Let a transaction into the mempool whatever its gas, fees and sender's balance
    #[arg(long)]
    pub disable_pool_balance_checks: bool,
}

impl MiningArgs {
    pub(crate) fn mode(&self) -> Mining {
        match self.block_time {
            Some(interval) if self.mixed_mining => Mining::Mixed(interval),
            Some(interval) => Mining::Every(interval),
            None if self.no_mining => Mining::Manual,
            None => Mining::Auto,
        }
    }
}
