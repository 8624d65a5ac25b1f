//! Debugging a call of a deployed contract, on the state of its chain.

use std::path::Path;

use alloy_primitives::Address;
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::{Code, evm::Contract, neo::Program};
use pila_debug::Session;
use pila_ethereum::parse;
use pila_neo_format::{Dialect, hash160};
use serde_json::json;

use super::{Client, debug_transaction::explain, ethereum, keys::NeoKeys, legacy::Legacy, n3::N3};
use crate::{CallRequest, RunRequest, TransactionOptions, neo::capture_start};

impl Client {
    /// A session before the first step of a call. Nothing is sent.
    ///
    /// The request's code names the contract as a [`CallRequest`] does, or is a file with the contract's
    /// sources or its build. On Ethereum a file needs the request's `address` too. The chain supplies the
    /// rules and the block, so fields that set up a sandbox, such as `fork` and `timestamp`, are refused.
    pub fn debug_call(&self, run: &RunRequest) -> Result<Session> {
        if let Some((flag, _)) = run.sandbox_flags().into_iter().find(|(_, is_set)| *is_set) {
            bail!("{flag} is for a sandbox, and not for a call on a chain");
        }
        let code = &run.code;
        let mut call = CallRequest {
            contract: code.source.clone(),
            function: run.call.clone(),
            args: run.args.clone(),
            input: run.input.clone(),
            vm: code.vm,
            block: None,
            options: TransactionOptions {
                from: run.sender.map(|sender| sender.to_string()),
                key: None,
                value: run.value,
                gas: run.gas.clone(),
                signer: run.signer.clone(),
                scope: run.scope.clone(),
                abi: run.abi.clone(),
            },
        };
        let is_file = Path::new(&code.source).is_file();
        ensure!(
            is_file || run.address.is_none(),
            "--address is for when CODE is a file; here CODE names the contract itself"
        );
        let dialect = if is_file { code.dialect() } else { self.dialect_of(&call)? };
        let Some(dialect) = dialect else {
            let address = match run.address {
                None if !is_file => parse::address(&code.source)?,
                given => given.context(
                    "with --data or --rpc, name the deployed contract that CODE was built to with --address",
                )?,
            };
            return self.debug_ethereum_call(
                address,
                is_file.then_some(code),
                &call,
                run.gas_price,
            );
        };

        self.refuse_other_rules_on_neo()?;
        if let Some(flag) = run.evm_flag() {
            bail!("{flag} is for the EVM");
        }
        let programs = if is_file { self.neo_builds(code, dialect)? } else { Vec::new() };
        if let Some(program) = programs.first() {
            call.contract = deployed_name(program, dialect)?;
        }
        // As in a sandbox, the first signer is the sender.
        let options = &mut call.options;
        options.from = (!options.signer.is_empty()).then(|| options.signer.remove(0));
        let start = capture_start(|hook| match dialect {
            Dialect::N3 => {
                let recorded =
                    N3::new(&self.connection, &call.options, NeoKeys::default())?.record(&call);
                Ok(recorded.map_err(explain)?.run_with(hook).map(drop)?)
            }
            Dialect::Legacy => Legacy::new(&self.connection, &call.options, NeoKeys::default())?
                .invoke_with(&call, hook),
        })?;
        Ok(pila_artifacts::neo::session(
            &*start.context("the invocation did not start")?,
            &programs,
        ))
    }

    fn debug_ethereum_call(
        &self,
        address: Address,
        sources: Option<&Code>,
        request: &CallRequest,
        gas_price: Option<u128>,
    ) -> Result<Session> {
        let connection = &self.connection;
        request.options.refuse_neo_fields()?;
        ensure!(
            request.function.is_some() || request.args.is_empty(),
            "there are arguments, but no --call"
        );
        let contract = sources.map(Contract::load).transpose()?;
        let abi = match &contract {
            Some(contract) => contract.abi(request.options.abi.as_deref())?,
            None => ethereum::abi_of(connection, address, &request.options)?,
        };
        let (function, mut call) =
            ethereum::describe_call(connection, address, abi.as_ref(), request)?;
        call.gas_price = gas_price;
        let recorded = connection.request("pila_getCallReplay", json!([call])).map_err(explain)?;
        let symbols = contract.map(|contract| contract.symbols()).unwrap_or_default();
        self.replay_on_ethereum(recorded, symbols, abi.as_ref(), function.as_ref())
    }
}

/// What the chain knows a build by: on N3 its manifest's name, and on Legacy its script's hash.
fn deployed_name(program: &Program, dialect: Dialect) -> Result<String> {
    Ok(match dialect {
        Dialect::N3 => program.manifest(None)?.context("CODE has no manifest that names it")?.name,
        Dialect::Legacy => hash160(&program.script).to_string(),
    })
}
