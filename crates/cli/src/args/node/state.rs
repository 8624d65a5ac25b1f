//! The files from which a node starts, and those that it writes.

use std::{path::PathBuf, time::Duration};

use clap::Args;

use super::seconds;

#[derive(Args)]
#[command(next_help_heading = "Files")]
pub(crate) struct StateArgs {
    /// Start from anvil's dump of a state. A stored chain must be unchanged, or have loaded or made that dump
    #[arg(long, value_name = "FILE")]
    pub load_state: Option<PathBuf>,

    /// Dump the chain to this file, or to state.json in this folder, at intervals and on stopping
    #[arg(long, value_name = "FILE")]
    pub dump_state: Option<PathBuf>,

    /// Both --load-state, if the file is there, and --dump-state
    #[arg(long, value_name = "FILE", conflicts_with_all = ["load_state", "dump_state"])]
    pub state: Option<PathBuf>,

    /// The interval between dumps
    #[arg(long, short = 's', value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub state_interval: Duration,

    /// Dump the state at earlier blocks too
    #[arg(long)]
    pub preserve_historical_states: bool,

    /// Write the accounts, their keys and the chain's settings to this file, as anvil's JSON
    #[arg(long, value_name = "FILE")]
    pub config_out: Option<PathBuf>,
}
