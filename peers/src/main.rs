//! pila beside its peers, revm, neo-go and anvil.

#[cfg(feature = "benchmarks")]
mod bench;
#[cfg(feature = "benchmarks")]
mod blocks;
mod compare;
#[cfg(feature = "benchmarks")]
mod fork;
#[path = "../../crates/evm/tests/generator/mod.rs"]
mod generator;
#[cfg(feature = "benchmarks")]
mod methods;
#[cfg(feature = "benchmarks")]
mod neo;
#[cfg(feature = "benchmarks")]
mod neo_go;
#[cfg(feature = "benchmarks")]
mod node;
mod peer;
#[cfg(feature = "benchmarks")]
mod process;
#[cfg(feature = "benchmarks")]
mod token;

#[cfg(feature = "benchmarks")]
use std::path::PathBuf;

use clap::Parser;
use pila_evm::Fork;

#[derive(Parser)]
enum Command {
    /// Check and time pila and revm on recorded blocks; the blocks of each folder are summed
    #[cfg(feature = "benchmarks")]
    Blocks {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// How often each block is timed in each mode
        #[arg(long, default_value_t = 10)]
        rounds: usize,
    },
    /// Time pila and revm in turn on state tests; a workload's group is the name of its folder
    #[cfg(feature = "benchmarks")]
    Bench {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Milliseconds for each workload on each contender
        #[arg(long, default_value_t = 700)]
        ms: u64,
        /// Run every workload under this fork too, and compare its mean speed with that under its own
        #[arg(long, value_name = "FORK")]
        also: Option<Fork>,
    },
    /// Time pila and neo-go in turn on the scripts of a folder's index.json
    #[cfg(feature = "benchmarks")]
    Neo {
        folder: PathBuf,
        /// The neo-go program, which is started on loopback and ended again
        #[arg(long)]
        neo_go: PathBuf,
    },
    /// Time pila and neo-go on a small loop for each opcode and type of operand
    #[cfg(feature = "benchmarks")]
    Opcodes {
        /// Only the loops with this in their bodies
        #[arg(default_value = "")]
        word: String,
        /// The neo-go program, which is started on loopback and ended again
        #[arg(long)]
        neo_go: PathBuf,
    },
    /// Time pila and neo-go on whole contracts (Linux only)
    #[cfg(feature = "benchmarks")]
    Contracts(neo::contracts::Args),
    /// Have pila's node and neo-go list token transfers and add empty blocks (Linux only)
    #[cfg(feature = "benchmarks")]
    History {
        /// A release build of the pila program
        #[arg(long)]
        pila: PathBuf,
        /// The neo-go program. Both are started on loopback and ended again
        #[arg(long)]
        neo_go: PathBuf,
    },
    /// Send token transfers to pila's node and to anvil, and measure their processes (Linux only)
    #[cfg(feature = "benchmarks")]
    Node {
        /// A release build of the pila program
        #[arg(long)]
        pila: PathBuf,
        /// The anvil program. Both are started on loopback and ended again
        #[arg(long)]
        anvil: PathBuf,
    },
    /// Measure the CPU of each common method on pila's node and on anvil (Linux only)
    #[cfg(feature = "benchmarks")]
    Methods(methods::Args),
    /// Have forks of pila's node and of anvil read accounts from a slow provider with a rate limit
    #[cfg(feature = "benchmarks")]
    Fork {
        /// The pila program
        #[arg(long)]
        pila: PathBuf,
        /// The anvil program. Both are started on loopback and ended again
        #[arg(long)]
        anvil: PathBuf,
    },
    /// Ask pila's node and neo-go to try a token's transfer, and measure their processes (Linux only)
    #[cfg(feature = "benchmarks")]
    Token {
        /// A NEP-17 contract's .nef file, whose deployer may call mint(to, amount)
        contract: PathBuf,
        /// A release build of the pila program
        #[arg(long)]
        pila: PathBuf,
        /// The neo-go program. Both are started on loopback and ended again
        #[arg(long)]
        neo_go: PathBuf,
    },
    /// Run generated transactions on pila and revm, and stop at the first difference
    Compare {
        #[arg(long, default_value_t = 1_000_000)]
        cases: u64,
        #[arg(long, default_value_t = 0)]
        first_seed: u64,
        /// Generate for this fork alone
        #[arg(long)]
        fork: Option<Fork>,
    },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        #[cfg(feature = "benchmarks")]
        Command::Blocks { paths, rounds } => blocks::run(&paths, rounds),
        #[cfg(feature = "benchmarks")]
        Command::Bench { paths, ms, also } => {
            bench::run(&paths, also, std::time::Duration::from_millis(ms))
        }
        #[cfg(feature = "benchmarks")]
        Command::Neo { folder, neo_go } => neo::scripts::run(&folder, &neo_go),
        #[cfg(feature = "benchmarks")]
        Command::Opcodes { word, neo_go } => neo::opcodes::run(&word, &neo_go),
        #[cfg(feature = "benchmarks")]
        Command::Contracts(args) => neo::contracts::run(&args),
        #[cfg(feature = "benchmarks")]
        Command::History { pila, neo_go } => neo::history::run(&pila, &neo_go),
        #[cfg(feature = "benchmarks")]
        Command::Node { pila, anvil } => node::run(&pila, &anvil),
        #[cfg(feature = "benchmarks")]
        Command::Methods(args) => methods::run(&args),
        #[cfg(feature = "benchmarks")]
        Command::Fork { pila, anvil } => fork::run(&pila, &anvil),
        #[cfg(feature = "benchmarks")]
        Command::Token { contract, pila, neo_go } => token::run(&contract, &pila, &neo_go),
        Command::Compare { cases, first_seed, fork } => {
            compare::run(fork, first_seed..first_seed + cases)
        }
    }
}
