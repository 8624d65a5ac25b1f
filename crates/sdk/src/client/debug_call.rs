//! Trying a call of a deployed contract on the state of its chain, to debug it or to report it.

use std::path::Path;

use alloy_primitives::Address;
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::{Code, evm::Contract, neo::Program};
use pila_debug::Session;
use pila_ethereum::parse;
use pila_neo_format::{Dialect, hash160};

use super::{
    Client, EthereumReplay, debug_transaction::explain, ethereum, ethereum_replay::Recipient,
    keys::NeoKeys, legacy::Legacy, n3::N3,
};
use crate::{
    CallRequest, Report, RunOptions, RunRequest, TransactionOptions, neo::capture_start,
    sandbox::run_replay,
};

/// A call whose chain and contract are known.
enum Call {
    Ethereum(Box<EthereumReplay>),
    /// With the builds that the user gave for the contract.
    Neo(Dialect, Box<CallRequest>, Vec<Program>),
}

impl Client {
    /// A session before the first step of a call. Nothing is sent.
    ///
    /// The request's code names the contract as a [`CallRequest`] does, or is a file with the contract's
    /// sources or its build. On Ethereum a file needs the request's `address` too. The chain supplies the
    /// rules and the block, so fields that set up a sandbox, such as `fork` and `timestamp`, are refused.
    pub fn debug_call(&self, run: &RunRequest) -> Result<Session> {
        match self.find_call(run)? {
            Call::Ethereum(replay) => {
                replay.into_session(self.replay_upgrade, self.replay_gas_limit)
            }
            Call::Neo(dialect, call, programs) => self.debug_neo_call(dialect, &call, &programs),
        }
    }

    /// Runs the call of [`Self::debug_call`], and reports it.
    pub(crate) fn run_call(&self, run: &RunRequest, options: RunOptions<'_>) -> Result<Report> {
        match self.find_call(run)? {
            Call::Ethereum(replay) => run_replay(*replay, options, &self.connection.notices),
            Call::Neo(dialect, call, programs) => {
                ensure!(
                    options.tracer.is_none(),
                    "on a Neo chain, step with `debug` in place of --trace"
                );
                self.invoke_on_neo(dialect, &call, false, &programs)
            }
        }
    }

    fn find_call(&self, run: &RunRequest) -> Result<Call> {
        if let Some((flag, _)) = run.sandbox_flags().into_iter().find(|(_, is_set)| *is_set) {
            bail!("{flag} is for a sandbox, and not for a call on a chain");
        }
        let code = &run.code;
        let mut call = CallRequest {
            contract: code.source.clone(),
            function: run.call.clone(),
            args: run.args.clone(),
            values: Vec::new(),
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
        let is_file = Path::new(&code.source).is_file()
            || (run.address.is_some() && Contract::is_built(code));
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
            let replay =
                self.replay_ethereum_call(address, is_file.then_some(code), &call, run.gas_price)?;
            return Ok(Call::Ethereum(replay.into()));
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
        Ok(Call::Neo(dialect, call.into(), programs))
    }

    pub(super) fn debug_neo_call(
        &self,
        dialect: Dialect,
        call: &CallRequest,
        programs: &[Program],
    ) -> Result<Session> {
        let start = capture_start(|hook| match dialect {
            Dialect::N3 => {
                let recorded =
                    N3::new(&self.connection, &call.options, NeoKeys::default())?.record(call);
                Ok(recorded.map_err(explain)?.run_with(hook).map(drop)?)
            }
            Dialect::Legacy => Legacy::new(&self.connection, &call.options, NeoKeys::default())?
                .invoke_with(call, hook),
        })?;
        Ok(self.neo_session(&*start.context("the invocation did not start")?, programs))
    }

    fn replay_ethereum_call(
        &self,
        address: Address,
        sources: Option<&Code>,
        request: &CallRequest,
        gas_price: Option<u128>,
    ) -> Result<EthereumReplay> {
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
        let recipient = Recipient {
            contract: contract.as_ref(),
            abi: abi.as_ref(),
            function: function.as_ref(),
        };
        EthereumReplay::of_call(connection, &call, recipient)
    }
}

/// What the chain knows a build by: on N3 its manifest's name, and on Legacy its script's hash.
fn deployed_name(program: &Program, dialect: Dialect) -> Result<String> {
    Ok(match dialect {
        Dialect::N3 => program.manifest(None)?.context("CODE has no manifest that names it")?.name,
        Dialect::Legacy => hash160(&program.script).to_string(),
    })
}
