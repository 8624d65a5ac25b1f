//! The sandbox of Legacy: a new chain, with the script stored as a contract.

use anyhow::{Context, Result, bail, ensure};
use pila_debug::Session;
use pila_ethereum::parse;
use pila_neo::legacy::{Contract, Invocation, Ledger, Transaction};
use pila_neo_format::{Dialect, Hash160, manifest::ParameterType};
use pila_store::View;

use super::{
    RunOptions,
    neo::{NeoInputs, STRAY_ARGUMENTS, traced},
    outline,
};
use crate::{neo::scripts::CallScript, neo::values::Arguments, report::NeoReport};

pub(super) struct LegacyRun<'a> {
    inputs: NeoInputs<'a>,
    ledger: Ledger,
    invocation: Invocation,
    return_type: Option<ParameterType>,
    deployed: Option<Hash160>,
}

impl<'a> LegacyRun<'a> {
    pub(super) fn new(inputs: NeoInputs<'a>) -> Result<Self> {
        let NeoInputs { request, program, .. } = &inputs;
        ensure!(request.fork.is_none(), "Legacy has no forks to choose from");
        ensure!(
            request.scope.is_empty() && request.constructor_args.is_empty(),
            "Legacy has neither scopes nor constructors"
        );
        let abi = program.legacy_abi(request.abi.as_deref())?;
        let contract = program.legacy_contract(abi.as_ref());
        let mut ledger = Ledger::open(View::default())?;
        inputs.check_time(ledger.head().timestamp.into())?;
        let is_bare = request.call.is_none() && request.args.is_empty();
        let call = if is_bare {
            CallScript::bare(&program.script)
        } else {
            ensure!(request.call.is_some() || program.path.is_some(), STRAY_ARGUMENTS);
            CallScript::on_legacy(
                contract.hash(),
                abi.as_ref(),
                request.call.as_deref(),
                Arguments::Texts(&request.args),
                &|name| bail!("there is no account {name}"),
            )?
        };
        // A bare script may be longer than any contract. It then runs without being stored as one.
        if !is_bare || contract.script.len() <= Contract::MAX_SCRIPT {
            ledger = ledger.with_contract(&contract)?;
        }
        let signers = inputs.signers(Dialect::Legacy)?.accounts;
        let invocation = Invocation {
            tx: Transaction::invocation(call.script, 0, &signers, &[]),
            gas_limit: inputs.gas_limit,
            timestamp: inputs.time.try_into().context("--timestamp is beyond Legacy's 32 bits")?,
            message: request.message.as_deref().map(parse::hex).transpose().context("--message")?,
        };
        let deployed = (!is_bare).then(|| contract.hash());
        Ok(Self { inputs, ledger, invocation, return_type: call.return_type, deployed })
    }

    pub(super) fn run(self, options: RunOptions<'_>) -> Result<NeoReport> {
        let run = traced(options.tracer, |hook| self.ledger.invoke(&self.invocation, hook))?;
        let wants_stack_trace = !options.skip_outline && self.inputs.has_stack_trace(&run.vm);
        let mut report = NeoReport {
            return_type: self.return_type,
            deployed: self.deployed,
            call_stack: self.inputs.call_stack(&run.vm),
            hint: self.inputs.hint(&run.vm),
            ..NeoReport::of_legacy(run, &self.ledger)?
        };
        if wants_stack_trace {
            report.stack_trace = outline::source_stack_trace(&mut self.session()?);
        }
        Ok(report)
    }

    pub(super) fn session(&self) -> Result<Session> {
        self.inputs.session(|hook| Ok(self.ledger.invoke(&self.invocation, hook).map(drop)?))
    }
}
