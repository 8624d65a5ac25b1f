//! `debug` and `profile` of a call to a deployed contract, on the state of its chain.

use anyhow::{Context, Result, bail, ensure};
use pila_debug::Session;
use serde_json::json;

use super::{ethereum, replay};
use crate::{
    cli::{
        chain::{InvocationArgs, TargetArgs},
        debug::SubjectArgs,
    },
    input::values,
};

/// CODE is the contract's address; or its sources, with the address in `--address`.
pub(crate) fn session(args: &SubjectArgs) -> Result<Session> {
    let run = &args.run;
    let code = &run.code.code;
    ensure!(!code.is_empty(), "give the contract as CODE, or --tx and a transaction's hash");
    ensure!(run.call.is_some() || run.args.is_empty(), "there are arguments, but no --call");
    let (address, sources) = match (run.address, values::unchecked_address(code)) {
        (Some(address), _) => (address, Some(&run.code)),
        (None, Ok(_)) => (values::address(code)?, None),
        (None, Err(_)) => bail!(
            "with --data or --rpc, CODE is a deployed contract's address; to give its sources as CODE, \
             name the contract with --address"
        ),
    };
    let invocation = InvocationArgs {
        contract: address.to_string(),
        function: run.call.clone(),
        args: run.args.clone(),
        input: run.input.clone(),
        vm: run.code.vm.clone(),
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
    invocation.target.refuse_neo_flags()?;
    let connection = super::connection::Connection::open(&invocation.target, false)?;
    let contract = sources.map(crate::input::code::load).transpose()?;
    let abi = match &contract {
        Some(contract) => contract.abi(run.abi.as_deref())?,
        None => ethereum::abi_of(&connection, address, &invocation.target)?,
    };
    let (function, mut request) =
        ethereum::describe_call(&connection, address, abi.as_ref(), &invocation)?;
    request.gas_price = run.gas_price;
    let replay =
        connection.request("pila_getCallReplay", json!([request])).map_err(replay::explain)?;
    let symbols = contract.map(|contract| contract.symbols()).unwrap_or_default();
    replay::on_ethereum(&connection, replay, symbols, abi.as_ref(), function.as_ref())
        .context("the call")
}
