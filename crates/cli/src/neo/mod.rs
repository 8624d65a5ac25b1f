//! `pila run` on NeoVM: one invocation, with no chain behind it.

mod arguments;
mod contract;
mod invocation;
mod items;
mod report;
mod trace;

use alloy_primitives::utils::parse_units;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pila_neo_format::Dialect;
use pila_neovm::{DATOSHI_PER_GAS, Inspect, Machine, Script, State, legacy, n3};
use report::Report;

use crate::{Status, cli::RunArgs, input, output::Stream};

const DEFAULT_GAS: u64 = 100 * DATOSHI_PER_GAS;

/// An amount of GAS, in datoshi.
pub(crate) fn parse_gas(text: &str) -> Result<u64> {
    let digits = text.trim().replace('_', "");
    let is_exact = digits
        .split_once('.')
        .is_none_or(|(_, decimals)| decimals.trim_end_matches('0').len() <= 8);
    let is_number = digits.contains(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || c == '.');
    let amount = parse_units(&digits, 8)
        .ok()
        .filter(|_| is_exact && is_number)
        .map(|amount| amount.get_absolute().saturating_to());
    amount.with_context(|| {
        format!("{text:?} is not an amount of GAS, such as 100 or 0.5, with at most 8 decimals")
    })
}

pub(crate) fn run(dialect: Dialect, args: &RunArgs, out: &mut Stream) -> Result<Status> {
    if let Some(flag) = args.evm_flag() {
        bail!("{flag} is for the EVM, and means nothing to NeoVM");
    }
    let gas_limit = args.gas.as_deref().map_or(Ok(DEFAULT_GAS), parse_gas).context("--gas")?;
    let program = input::script::load(&args.code.code, dialect, args.code.base64)?;
    let report = |invocation, host| Report { args, program: &program, invocation, host };
    match dialect {
        Dialect::N3 => {
            ensure!(
                args.message.is_none(),
                "--message is for Legacy; N3 checks signatures through a service"
            );
            let fork: n3::Hardfork = args
                .fork
                .as_deref()
                .map_or(Ok(n3::Hardfork::default()), str::parse)
                .map_err(|error| anyhow!("{error}"))?;
            let (invocation, mut host) = invocation::on_n3(&program, args)?;
            let mut vm = n3::Vm::new(fork.rules(), gas_limit);
            vm.load(invocation.script.clone());
            drive(&mut vm, &mut host, args, out)?;
            report(invocation, legacy::BasicHost::default()).print(&vm, out)
        }
        Dialect::Legacy => {
            ensure!(args.fork.is_none(), "Legacy has no forks to choose from");
            let mut host = legacy::BasicHost::default();
            host.message =
                args.message.as_deref().map(input::hex::decode).transpose().context("--message")?;
            let invocation =
                invocation::on_legacy(&program, host.deploy(program.script.clone()), args)?;
            let mut vm = legacy::Vm::new(gas_limit);
            vm.load(invocation.script.clone());
            drive(&mut vm, &mut host, args, out)?;
            report(invocation, host).print(&vm, out)
        }
    }
}

fn drive<H>(
    vm: &mut impl Machine<H>,
    host: &mut H,
    args: &RunArgs,
    out: &mut Stream,
) -> Result<State> {
    if args.trace { trace::run(vm, host, args.json, out) } else { Ok(vm.run(host)) }
}

/// Whether a script gets through its first steps. Not by GAS: on Legacy, long stretches can be free.
fn starts_well(dialect: Dialect, script: Script) -> bool {
    const STEPS: usize = 10_000;
    run_bare(dialect, script, DEFAULT_GAS, Some(STEPS)).state() != State::Faulted
}

/// Runs a script as the entry context, with the latest rules: for so many `steps`, or to its end.
pub(crate) fn run_bare(
    dialect: Dialect,
    script: Script,
    gas_limit: u64,
    steps: Option<usize>,
) -> Box<dyn Inspect> {
    fn advance<H>(vm: &mut impl Machine<H>, mut host: H, steps: Option<usize>) {
        match steps {
            Some(steps) => (0..steps).for_each(|_| _ = vm.step_into(&mut host)),
            None => _ = vm.run(&mut host),
        }
    }
    match dialect {
        Dialect::N3 => {
            let mut vm = Box::new(n3::Vm::new(n3::Rules::default(), gas_limit));
            vm.load(script);
            advance(&mut *vm, n3::NoServices, steps);
            vm
        }
        Dialect::Legacy => {
            let mut vm = Box::new(legacy::Vm::new(gas_limit));
            vm.load(script);
            advance(&mut *vm, legacy::BasicHost::default(), steps);
            vm
        }
    }
}
