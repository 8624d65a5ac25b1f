//! `debug` and `profile` of a call to a deployed contract, on the state of its chain.

use std::path::Path;

use alloy_primitives::Address;
use anyhow::{Context, Result, ensure};
use pila_debug::Session;
use pila_neo::Steppable;
use pila_neo_format::{Dialect, hash160};
use serde_json::json;

use super::{connection::Connection, contracts, ethereum, legacy::Legacy, n3::N3, replay};
use crate::{
    cli::{
        CodeArgs,
        chain::{InvocationArgs, TargetArgs},
        debug::SubjectArgs,
    },
    input::{self, script::Program, symbols, values},
};

/// CODE names the contract as `pila call` takes it, or is a file with its sources or its build.
pub(crate) fn session(args: &SubjectArgs) -> Result<Session> {
    let (run, code) = (&args.run, &args.run.code);
    ensure!(!code.code.is_empty(), "give the contract as CODE, or --tx and a transaction's hash");
    let mut invocation = InvocationArgs {
        contract: code.code.clone(),
        function: run.call.clone(),
        args: run.args.clone(),
        input: run.input.clone(),
        vm: code.vm.clone(),
        target: TargetArgs {
            from: run.sender.map(|sender| sender.to_string()),
            value: run.value,
            gas: run.gas.clone(),
            signer: run.signer.clone(),
            scope: run.scope.clone(),
            abi: run.abi.clone(),
            ..replay::target(args)
        },
    };
    let connection = Connection::open(&invocation.target, false)?;
    let is_file = Path::new(&code.code).is_file();
    ensure!(
        is_file || run.address.is_none(),
        "--address is for when CODE is a file; here CODE names the contract itself"
    );
    let dialect = if is_file {
        code.vm.neo_dialect(&code.code)
    } else {
        contracts::dialect(&connection, &invocation)?
    };
    let Some(dialect) = dialect else {
        let address = match run.address {
            None if !is_file => values::address(&code.code)?,
            given => given.context(
                "with --data or --rpc, name the deployed contract that CODE was built to with --address",
            )?,
        };
        return on_ethereum(
            &connection,
            address,
            is_file.then_some(code),
            &invocation,
            run.gas_price,
        );
    };

    if let Some(flag) = run.evm_flag() {
        anyhow::bail!("{flag} is for the EVM");
    }
    let programs = if is_file { replay::neo_builds(code, dialect)? } else { Vec::new() };
    if !programs.is_empty() {
        invocation.contract = deployed_name(&programs[0], dialect)?;
    }
    // As in `pila run`, the first signer is the sender.
    let target = &mut invocation.target;
    target.from = (!target.signer.is_empty()).then(|| target.signer.remove(0));
    let start = on_neo(&connection, dialect, &invocation)?;
    Ok(symbols::neo_session(&*start, &programs))
}

fn on_ethereum(
    connection: &Connection,
    address: Address,
    sources: Option<&CodeArgs>,
    invocation: &InvocationArgs,
    gas_price: Option<u128>,
) -> Result<Session> {
    invocation.target.refuse_neo_flags()?;
    ensure!(
        invocation.function.is_some() || invocation.args.is_empty(),
        "there are arguments, but no --call"
    );
    let contract = sources.map(input::code::load).transpose()?;
    let abi = match &contract {
        Some(contract) => contract.abi(invocation.target.abi.as_deref())?,
        None => ethereum::abi_of(connection, address, &invocation.target)?,
    };
    let (function, mut call) =
        ethereum::describe_call(connection, address, abi.as_ref(), invocation)?;
    call.gas_price = gas_price;
    let recorded =
        connection.request("pila_getCallReplay", json!([call])).map_err(replay::explain)?;
    let symbols = contract.map(|contract| contract.symbols()).unwrap_or_default();
    replay::on_ethereum(connection, recorded, symbols, abi.as_ref(), function.as_ref())
}

/// What the chain knows a build by: on N3 its manifest's name, and on Legacy its script's hash.
fn deployed_name(program: &Program, dialect: Dialect) -> Result<String> {
    Ok(match dialect {
        Dialect::N3 => program.manifest(None)?.context("CODE has no manifest that names it")?.name,
        Dialect::Legacy => hash160(&program.script).to_string(),
    })
}

/// The invocation's machine, before its first step.
fn on_neo(
    connection: &Connection,
    dialect: Dialect,
    args: &InvocationArgs,
) -> Result<Box<dyn Steppable>> {
    let mut start = None;
    let hook = &mut |running: &mut dyn Steppable| {
        start = Some(running.fork());
        running.abandon();
    };
    match dialect {
        Dialect::N3 => {
            let recorded = N3::new(connection, &args.target, Vec::new())?.record(args);
            recorded.map_err(replay::explain)?.run_with(hook)?;
        }
        Dialect::Legacy => {
            Legacy::new(connection, &args.target, Vec::new())?.invoke_with(args, hook)?
        }
    }
    start.context("the invocation did not start")
}
