//! What the sandboxes of N3 and Legacy share.

use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::{Notices, neo::Program};
use pila_debug::Session;
use pila_neo::{StepHook, Steppable, wallet::COMMITTEE};
use pila_neo_format::Dialect;
use pila_neovm::Inspect;

use super::RunTracer;
use crate::neo::accounts::NamedSigners;
use crate::{
    RunRequest,
    neo::{DEFAULT_GAS, accounts, capture_start, parse_gas},
};

pub(super) const STRAY_ARGUMENTS: &str =
    "there are arguments, but no --call; put assembly text in quotes";

/// A request, with its script loaded and its defaults filled in.
pub(super) struct NeoInputs<'a> {
    pub request: &'a RunRequest,
    pub notices: &'a Notices,
    pub program: Program,
    /// In datoshi.
    pub gas_limit: u64,
    /// The block's time, in seconds.
    pub time: u64,
}

impl<'a> NeoInputs<'a> {
    pub(super) fn new(
        dialect: Dialect,
        request: &'a RunRequest,
        optimize: bool,
        notices: &'a Notices,
    ) -> Result<Self> {
        if let Some(flag) = request.evm_flag() {
            bail!("{flag} is for the EVM, and means nothing to NeoVM");
        }
        let now = || SystemTime::UNIX_EPOCH.elapsed().map(|it| it.as_secs());
        Ok(Self {
            request,
            notices,
            gas_limit: request
                .gas
                .as_deref()
                .map_or(Ok(DEFAULT_GAS), parse_gas)
                .context("--gas")?,
            program: Program::load(&request.code, dialect, optimize, notices)?,
            time: request.timestamp.map_or_else(now, Ok)?,
        })
    }

    /// Each block is later than the last, and the deployment has a block between genesis and the call.
    pub(super) fn check_time(&self, genesis: u64) -> Result<()> {
        let earliest = genesis + 2;
        ensure!(
            self.time >= earliest,
            "--timestamp must be at least {earliest}, which is just after Neo's genesis block"
        );
        Ok(())
    }

    /// The accounts that the request names, or else the committee, which deployed the contract.
    pub(super) fn signers(&self, dialect: Dialect) -> Result<NamedSigners> {
        let named = &self.request.signer;
        let sender = ("--signer", named.first().map_or(COMMITTEE, String::as_str));
        let others = named.get(1..).unwrap_or_default();
        NamedSigners::parse(dialect, sender, others, &|text| accounts::parse(dialect, text))
    }

    /// Whether the run faulted, and there are sources to show where.
    pub(super) fn has_stack_trace(&self, vm: &dyn Inspect) -> bool {
        vm.fault().is_some() && matches!(self.program.debug_info(), Ok(Some(_)))
    }

    /// A debugging session at the start of the invocation that `invoke` makes.
    pub(super) fn session(
        &self,
        invoke: impl FnOnce(StepHook<'_>) -> Result<()>,
    ) -> Result<Session> {
        let start = capture_start(invoke)?.context("the script cannot be loaded")?;
        Ok(pila_artifacts::neo::session(&*start, [&self.program], &[]))
    }
}

/// Makes an invocation, with the tracer as its step hook if there is one.
pub(super) fn traced<T>(
    mut tracer: Option<&mut dyn RunTracer>,
    invoke: impl FnOnce(StepHook<'_>) -> Result<T, pila_neo::Error>,
) -> Result<T> {
    let mut traced = Ok(());
    let result = invoke(&mut |running: &mut dyn Steppable| {
        if let Some(tracer) = &mut tracer {
            traced = tracer.trace_neo(running);
        }
    });
    traced.and(Ok(result?))
}
