//! The arguments of `statetest`, `blocktest`, `t8n` and `bench`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use pila_conformance::suite::RunMode;
use pila_ethereum::{Upgrade, parse};
use pila_evm::{Fork, Parallelism, Tier};

use super::run::VmArg;

#[derive(Args)]
pub(crate) struct StatetestArgs {
    /// Files, and folders to search for .json files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub mode: RunModeArgs,

    /// Run only this fork's cases, and count the others as skipped
    #[arg(long)]
    pub fork: Option<Fork>,

    /// Print geth's list of results, and the summary on standard error
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct RunModeArgs {
    /// How to run the code
    #[arg(long, value_enum, default_value_t = TierArg::Auto)]
    tier: TierArg,

    /// Run every transaction speculatively, as parallel execution does, however small its block
    #[arg(long)]
    parallel: bool,
}

impl RunModeArgs {
    pub(crate) fn get(&self) -> RunMode {
        let parallelism = if self.parallel { Parallelism::Forced } else { Parallelism::Off };
        RunMode { tier: self.tier.into(), parallelism }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum TierArg {
    /// Translate code once it has run enough
    Auto,
    /// Never translate
    Plain,
    /// Translate all code on its first run
    Register,
}

impl From<TierArg> for Tier {
    fn from(tier: TierArg) -> Self {
        match tier {
            TierArg::Auto => Self::Auto,
            TierArg::Plain => Self::Plain,
            TierArg::Register => Self::Register,
        }
    }
}

#[derive(Args)]
pub(crate) struct BenchArgs {
    /// State tests, recorded blocks or folders of them, or NeoVM scripts
    #[arg(required = true, value_name = "FILE")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub vm: VmArg,

    /// NeoVM: the limit, in GAS
    #[arg(long, default_value = "100000", value_parser = pila_sdk::neo::parse_gas)]
    pub gas: u64,

    /// Milliseconds to spend on each case; a long one takes more, as it runs at least 14 times
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    pub ms: u32,

    /// Print name, nanoseconds and gas with tabs between, and nothing else
    #[arg(long)]
    pub tsv: bool,
}

#[derive(Args)]
pub(crate) struct BlocktestArgs {
    /// Files, and folders to search for .json files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub mode: RunModeArgs,

    /// Run only the cases that end on this fork, and count the others as skipped
    #[arg(long)]
    pub fork: Option<Upgrade>,

    /// Print geth's list of results, and the summary on standard error
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct TransitionArgs {
    /// The accounts before, or `stdin`
    #[arg(long = "input.alloc", value_name = "FILE", default_value = "alloc.json")]
    pub alloc: String,

    /// The block, or `stdin`
    #[arg(long = "input.env", value_name = "FILE", default_value = "env.json")]
    pub env: String,

    /// The transactions, as JSON or in an .rlp file, or `stdin`
    #[arg(long = "input.txs", value_name = "FILE", default_value = "txs.json")]
    pub txs: String,

    /// The folder for output files
    #[arg(long = "output.basedir", value_name = "DIR")]
    pub folder: Option<PathBuf>,

    /// Where the accounts afterwards go: a file, `stdout`, `stderr`, or nowhere if empty
    #[arg(long = "output.alloc", value_name = "FILE", default_value = "alloc.json")]
    pub alloc_output: String,

    /// Where the roots and receipts go
    #[arg(long = "output.result", value_name = "FILE", default_value = "result.json")]
    pub result_output: String,

    /// Where the included transactions go, in RLP
    #[arg(long = "output.body", value_name = "FILE", default_value = "")]
    pub body_output: String,

    /// The rules, such as Osaka or ShanghaiToCancunAtTime15k
    #[arg(long = "state.fork", value_name = "FORK", default_value = "GrayGlacier")]
    pub fork: String,

    /// What transactions must name
    #[arg(long = "state.chainid", value_name = "N", default_value = "1", value_parser = parse::number::<u64>)]
    pub chain_id: u64,

    /// The miner's reward; -1 for none, which leaves the miner untouched
    #[arg(long = "state.reward", value_name = "WEI", default_value = "0", value_parser = reward)]
    pub reward: i128,

    /// Write each transaction's steps to trace-INDEX-HASH.jsonl
    #[arg(long)]
    pub trace: bool,

    /// With the memory
    #[arg(long = "trace.memory")]
    pub traces_memory: bool,

    /// Without the stack
    #[arg(long = "trace.nostack")]
    pub hides_stack: bool,

    /// With the return data
    #[arg(long = "trace.returndata")]
    pub traces_return_data: bool,

    /// Write the result of callTracer or prestateTracer to trace-INDEX-HASH.json
    #[arg(long = "trace.tracer", value_name = "NAME")]
    pub tracer: Option<String>,

    /// That tracer's settings
    #[arg(long = "trace.jsonconfig", value_name = "JSON", default_value = "{}")]
    pub tracer_config: String,

    /// Taken for geth's sake; there is no log
    #[arg(long, hide = true)]
    pub verbosity: Option<u8>,
}

fn reward(text: &str) -> Result<i128> {
    if text.starts_with('-') { Ok(text.parse()?) } else { Ok(parse::number(text)?) }
}
