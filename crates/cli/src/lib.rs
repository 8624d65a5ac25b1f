//! The `pila` command: arguments, reading users' files, and printing.
//!
//! To embed a VM, use `pila-evm` or `pila-neovm`. This library exists so that the benchmarks against
//! other VMs can read and time workloads as the command does, and is no stable interface.

mod abi;
mod assembly;
mod bench;
mod blocktest;
mod chain;
mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod compile;
mod debug;
mod decoding;
mod input;
mod neo;
mod output;
mod run;
#[doc(hidden)]
pub mod statetest;
mod suite;
#[doc(hidden)]
pub mod timing;
mod transition;

use std::{io::Write, process::ExitCode};

use clap::{CommandFactory, Parser};
use cli::{Cli, Command};

/// How a command ended that had what it needed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    /// The contract or a test failed.
    Failure = 1,
    BadInput = 2,
}

/// Runs the command named by the process's arguments.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let mut out = output::stdout();
    let result = match command {
        Command::Run(args) => match args.code.vm.neo_dialect(&args.code.code) {
            Some(dialect) => neo::run(dialect, &args, &mut out),
            None => run::run(&args, &mut out),
        },
        Command::Debug(args) => debug::run(&args, &mut out),
        Command::Profile(args) => debug::profile(&args, &mut out),
        Command::Dap => debug::adapter::serve(),
        Command::Compile(args) => compile::run(&args, &mut out),
        Command::Node(args) => chain::node::run(*args, &mut out),
        #[cfg(feature = "cluster")]
        Command::Cluster(command) => cluster::run(command, &mut out),
        #[cfg(not(feature = "cluster"))]
        Command::Cluster { .. } => Err(anyhow::anyhow!(cli::NO_CLUSTER)),
        Command::Deploy(args) => chain::contracts::deploy(&args, &mut out),
        Command::Call(args) => chain::contracts::call(&args, &mut out),
        Command::Send(args) => chain::contracts::send(&args, &mut out),
        Command::Import(args) => chain::import::run(&args, &mut out),
        Command::Blocktest(args) => blocktest::run(&args, &mut out),
        Command::T8n(args) => transition::run(&args, &mut out),
        Command::Disasm(args) => assembly::disassemble(&args, &mut out),
        Command::Asm(args) => assembly::assemble(&args, &mut out),
        Command::Statetest(args) => statetest::run(&args, &mut out),
        Command::Bench(args) => bench::run(&args, &mut out),
        Command::Completions { shell } => completions(shell, &mut out),
    };
    let flushed = out.flush();
    ExitCode::from(result.and_then(|status| Ok(flushed.map(|()| status as u8)?)).unwrap_or_else(
        |error| {
            output::complain(&error);
            error
                .downcast_ref::<transition::Fault>()
                .map_or(Status::BadInput as u8, |fault| *fault as u8)
        },
    ))
}

fn completions(shell: clap_complete::Shell, out: &mut output::Stream) -> anyhow::Result<Status> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "pila", &mut script);
    out.write_all(&script)?;
    Ok(Status::Success)
}
