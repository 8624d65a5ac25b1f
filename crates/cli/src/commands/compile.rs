//! `pila compile`.

use std::io::Write;

use anyhow::Result;
use pila_artifacts::{
    Notices,
    neo::{Choice, compile, default_target, deployment_cost},
};
use pila_compiler::Options;
use pila_sdk::neo::show_gas;

use crate::{
    Status,
    args::compile::{CompileArgs, Target},
    print::{self, Stream, explain, grouped, printable},
};

pub(super) fn run(args: &CompileArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let framework = args.compiler.framework;
    let target =
        args.target.map_or_else(|| default_target(&args.inputs, framework), Target::dialect);
    let options = Options { target, optimize: !args.no_optimize, framework, devpack: framework };
    let choice = args.contract.as_deref().map_or(Choice::All, Choice::Named);
    let mut compiled = compile(&args.inputs, choice, options, &args.compiler.placeholder, notices)?;
    print::notices(notices);
    // Every file is written before any line is printed, because a reader such as `head` may end the command.
    let scripts = compiled.write(&args.out)?;
    for (contract, script) in compiled.contracts.iter().zip(scripts) {
        if args.ssa {
            contract.form.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        }
        if args.explain {
            explain::print(
                contract,
                options.target,
                &|document| compiled.sources.locate(document),
                out,
            )?;
        }
        writeln!(
            out,
            "{}  {} bytes of script; deploying it costs {} GAS",
            printable(&script.display().to_string()).trim_start_matches("./"),
            grouped(contract.script.len() as u64),
            show_gas(deployment_cost(contract))
        )?;
    }
    Ok(Status::Success)
}
