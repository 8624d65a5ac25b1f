//! One module for each command, or for each family of commands.

mod assembly;
mod bench;
#[cfg(feature = "cluster")]
mod cluster;
mod compile;
mod contracts;
mod debug;
mod import;
pub(crate) mod node;
mod run;
mod suites;
mod test;
mod transition;

use std::io::Write;

use anyhow::Result;
use clap::{Args, CommandFactory};
use pila_sdk::Notices;

use crate::{
    Status,
    args::{
        Cli, Command,
        node::{AnvilArgs, AnvilCommand},
    },
    print::Stream,
};

pub(crate) fn run(command: Command, notices: &Notices, out: &mut Stream) -> Result<Status> {
    match command {
        Command::Run(args) => run::run(*args, notices, out),
        Command::Debug(args) => debug::run(*args, notices, out),
        Command::Profile(args) => debug::profile(*args, notices, out),
        Command::Test(args) => test::run(&args, notices, out),
        Command::Dap => debug::serve_adapter(notices),
        Command::Compile(args) => compile::run(&args, notices, out),
        Command::Node(args) => node::run(*args, out),
        Command::Anvil(args) => match args.command {
            None => node::run(args.node.for_anvil()?, out),
            Some(AnvilCommand::Completions { shell }) => {
                completions(shell, AnvilArgs::augment_args(clap::Command::new("anvil")), out)
            }
        },
        #[cfg(feature = "cluster")]
        Command::Cluster(command) => cluster::run(command, out),
        #[cfg(not(feature = "cluster"))]
        Command::Cluster { .. } => Err(anyhow::anyhow!(crate::args::NO_CLUSTER)),
        Command::Deploy(args) => contracts::deploy(*args, notices, out),
        Command::Call(args) => contracts::call(*args, notices, out),
        Command::Send(args) => contracts::send(*args, notices, out),
        Command::Set(command) => contracts::set(*command, notices),
        Command::Import(args) => import::run(&args, out),
        Command::Blocktest(args) => suites::blocktest(&args, out),
        Command::T8n(args) => transition::run(*args, out),
        Command::Disasm(args) => assembly::disassemble(args, notices, out),
        Command::Asm(args) => assembly::assemble(&args, out),
        Command::Statetest(args) => suites::statetest(&args, out),
        Command::Bench(args) => bench::run(&args, notices, out),
        Command::Completions { shell } => completions(shell, Cli::command(), out),
    }
}

fn completions(
    shell: clap_complete::Shell,
    mut command: clap::Command,
    out: &mut Stream,
) -> Result<Status> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    let name = command.get_name().to_owned();
    clap_complete::generate(shell, &mut command, name, &mut script);
    out.write_all(&script)?;
    Ok(Status::Success)
}
