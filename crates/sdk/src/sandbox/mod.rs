//! Running code once, on a chain that is made for that run and then dropped.

pub(crate) mod evm;
pub(crate) mod evm_hints;
mod legacy;
mod n3;
mod neo;
mod neo_faults;
pub(crate) mod outline;

use anyhow::{Result, ensure};
use evm::EvmRun;
pub(crate) use evm::{GAS_LIMIT_WITH_STATE_GAS, run_replay};
use legacy::LegacyRun;
use n3::N3Run;
use neo::NeoInputs;
use pila_artifacts::Notices;
use pila_debug::Session;
use pila_evm::{Evm, Execution, Fork, Transaction};
use pila_neo::Steppable;
use pila_neo_format::Dialect;

use crate::{Report, RunRequest};

/// A sandbox with the code in place, or deployed, and the call that is to run next.
pub struct PreparedRun<'a> {
    machine: Machine<'a>,
    notices: &'a Notices,
}

enum Machine<'a> {
    Evm(Box<EvmRun>),
    N3(Box<N3Run<'a>>),
    Legacy(Box<LegacyRun<'a>>),
}

/// What a run is prepared for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Run,
    Debug,
    /// Debugging the deployment and its constructor, in place of a call.
    DebugDeployment,
}

/// How much a run finds out beyond its result.
#[derive(Default)]
pub struct RunOptions<'a> {
    /// Leave out the report's stack trace and call tree. They take a second, slower run.
    pub skip_outline: bool,
    /// Sees every step.
    pub tracer: Option<&'a mut dyn RunTracer>,
}

/// Runs the call of a [`PreparedRun`] in its place, in order to see each step.
pub trait RunTracer {
    /// Runs the transaction, whose rules are those of `fork`.
    fn trace_evm(&mut self, evm: &mut Evm, tx: &Transaction, fork: Fork) -> Result<Execution>;

    /// Steps the invocation. If it returns before the end, the rest runs untraced.
    fn trace_neo(&mut self, invocation: &mut dyn Steppable) -> Result<()>;
}

impl<'a> PreparedRun<'a> {
    /// Loads or compiles the code, deploys it if it needs that, and encodes the call.
    pub fn new(request: &'a RunRequest, notices: &'a Notices) -> Result<Self> {
        Self::prepare(request, Purpose::Run, true, notices)
    }

    /// `optimize` is for C# and Java.
    pub(crate) fn prepare(
        request: &'a RunRequest,
        purpose: Purpose,
        optimize: bool,
        notices: &'a Notices,
    ) -> Result<Self> {
        let is_deployment = purpose == Purpose::DebugDeployment;
        let machine = match request.code.dialect() {
            None => Machine::Evm(EvmRun::new(request, purpose)?.into()),
            Some(dialect) => {
                let inputs = NeoInputs::new(dialect, request, optimize, notices)?;
                if dialect == Dialect::N3 {
                    Machine::N3(N3Run::new(inputs, is_deployment)?.into())
                } else {
                    ensure!(
                        !is_deployment,
                        "a deployment on Legacy runs none of the contract's code"
                    );
                    Machine::Legacy(LegacyRun::new(inputs)?.into())
                }
            }
        };
        Ok(Self { machine, notices })
    }

    /// Runs the call. If the deployment before it failed, the report is of that.
    pub fn run(self) -> Result<Report> {
        self.run_with(RunOptions::default())
    }

    /// [`Self::run`], with options.
    pub fn run_with(self, options: RunOptions<'_>) -> Result<Report> {
        match self.machine {
            Machine::Evm(run) => run.run(options, self.notices).map(Into::into),
            Machine::N3(run) => run.run(options).map(Into::into),
            Machine::Legacy(run) => run.run(options).map(Into::into),
        }
    }

    pub(crate) fn into_session(self) -> Result<Session> {
        match self.machine {
            Machine::Evm(run) => run.into_session(),
            Machine::N3(run) => run.session(),
            Machine::Legacy(run) => run.session(),
        }
    }
}
