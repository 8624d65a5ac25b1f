//! Runs a test's calls as transactions, with the cheatcodes, and judges how each has ended.

use std::{mem, sync::Arc};

use alloy_primitives::{Address, Bytes, TxKind, U256, keccak256};
use pila_ethereum::tracers::InstructionCounter;
use pila_evm::{Evm, Execution, Outcome, Paused, Tracer, Transaction};
use serde::{Deserialize, Serialize};

use crate::{
    cheatcodes::{ASSUME, Cheatcodes, Hook, Observations},
    contracts::Contract,
    project::Resources,
    reasons,
    settings::Settings,
    state::{SharedState, State},
};

/// What one test's calls have in common.
pub(crate) struct Host {
    pub project: Arc<Resources>,
    pub settings: Settings,
    /// The test contract's index among the project's contracts.
    pub contract: usize,
    /// The test contract's address.
    pub address: Address,
}

/// All that one transaction leaves for the next.
#[derive(Clone)]
pub(crate) struct World {
    pub state: State,
    pub cheats: Cheatcodes,
}

/// A transaction of a test. As JSON it is part of a failure that is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub sender: Address,
    /// `None` for a creation.
    pub target: Option<Address>,
    pub input: Bytes,
    /// The seconds and the blocks that pass before it.
    pub warp: u64,
    pub roll: u64,
}

impl Call {
    pub(crate) fn new(sender: Address, target: Address, input: impl Into<Bytes>) -> Self {
        Self { sender, target: Some(target), input: input.into(), ..Self::default() }
    }
}

impl Host {
    pub(crate) fn contract(&self) -> &Contract {
        &self.project.contracts.all[self.contract]
    }

    /// A call to the test contract.
    pub(crate) fn call(&self, input: impl Into<Bytes>) -> Call {
        Call::new(self.settings.sender, self.address, input)
    }

    /// A call to a function of the test contract that has no parameters.
    pub(crate) fn call_to(&self, signature: &str) -> Call {
        self.call(keccak256(signature)[..4].to_vec())
    }
}

/// How a call has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Passed,
    /// `vm.assume` has rejected its input.
    Rejected,
    Skipped(String),
    Reverted,
    /// It returned, but an assertion that does not revert has failed.
    Flagged,
    /// pila cannot tell whether it would pass: it needs a cheatcode that pila lacks, or state that cannot be read.
    Broken(String),
}

pub(crate) struct CallResult {
    pub ending: Ending,
    /// `None` only if it is broken.
    pub execution: Option<Execution>,
    /// Without the intrinsic gas.
    pub gas: u64,
    pub observed: Observations,
}

impl CallResult {
    pub(crate) fn output(&self) -> &[u8] {
        self.execution.as_ref().map_or(&[], Execution::output)
    }

    /// Why it failed or was skipped, if it says.
    pub(crate) fn reason(&self, host: &Host) -> Option<String> {
        match &self.ending {
            Ending::Passed | Ending::Flagged => None,
            Ending::Skipped(reason) | Ending::Broken(reason) => {
                Some(reason.clone()).filter(|it| !it.is_empty())
            }
            Ending::Rejected | Ending::Reverted => Some(reasons::of_outcome(
                &self.execution.as_ref()?.outcome,
                &host.project.contracts,
            )),
        }
    }
}

/// An EVM for one thread. Its buffers are reused from run to run.
pub(crate) struct Executor {
    pub evm: Evm<SharedState>,
    pub hook: Hook,
    /// Is set if the project measures coverage.
    counter: Option<InstructionCounter>,
}

impl Executor {
    pub(crate) fn new(host: &Arc<Host>, world: &World) -> Self {
        let database = SharedState::default();
        database.set(world.state.clone());
        Self {
            evm: Evm::new(database.clone()).with_rules(host.settings.rules),
            hook: Hook::new(host.clone(), world.cheats.clone(), database),
            counter: host.project.coverage.is_some().then(InstructionCounter::default),
        }
    }

    /// Prepares for making the same call this many times.
    pub(crate) fn for_runs(mut self, runs: u64) -> Self {
        /// Fewer runs do not repay translating every path.
        const MIN_RUNS: u64 = 32;
        self.evm.expect_repeats(runs >= MIN_RUNS);
        self
    }

    pub(crate) fn world(&self) -> World {
        World { state: self.evm.database.get(), cheats: self.hook.cheats.clone() }
    }

    pub(crate) fn set_world(&mut self, World { state, cheats }: World) {
        self.evm.database.set(state);
        self.hook.cheats = cheats;
    }

    /// Lets the call's time pass, and returns its transaction.
    pub(crate) fn prepare(&mut self, call: &Call) -> Transaction {
        let environment = &mut self.hook.cheats.environment;
        environment.timestamp = environment.timestamp.saturating_add(U256::from(call.warp));
        environment.number = environment.number.saturating_add(U256::from(call.roll));
        // The hook sets the rest of the block, once the transaction has started without fees.
        self.evm.block.coinbase = environment.block.coinbase;
        Transaction {
            sender: call.sender,
            to: call.target.map_or(TxKind::Create, TxKind::Call),
            input: call.input.clone(),
            gas_limit: self.hook.host.settings.gas_limit,
            ..Transaction::default()
        }
    }

    /// Runs a call. Its changes to accounts are dropped, and those to the rest of the world stay.
    pub(crate) fn run(&mut self, call: &Call) -> CallResult {
        let tx = self.prepare(call);
        let hooked = self.evm.hooked(&mut self.hook);
        let execution = match &mut self.counter {
            Some(counter) => hooked.trace(&tx, counter),
            None => hooked.transact(&tx),
        };
        // A run may deploy code that no other has, so the counter is emptied before it grows large.
        if self.counter.as_ref().is_some_and(|it| it.codes() > 256) {
            self.flush_coverage();
        }
        let mut observed = mem::take(&mut self.hook.observed);
        let ending = match (&execution, observed.missing_cheatcode.take()) {
            (_, Some(missing)) => Ending::Broken(missing),
            (Err(error), None) => Ending::Broken(error.to_string()),
            (Ok(execution), None) => self.ending(execution, &mut observed),
        };
        let execution = execution.ok();
        let gas = execution.as_ref().map_or(0, |it| it.gas_used().saturating_sub(it.gas.intrinsic));
        CallResult { ending, execution, gas, observed }
    }

    fn ending(&mut self, execution: &Execution, observed: &mut Observations) -> Ending {
        match (&execution.outcome, observed.skip_reason.take()) {
            (Outcome::Reverted(_), Some(reason)) => Ending::Skipped(reason),
            (Outcome::Reverted(data), _) if data == ASSUME => Ending::Rejected,
            (Outcome::Returned(_), _) if observed.is_flagged || self.says_it_failed(execution) => {
                Ending::Flagged
            }
            (Outcome::Returned(_), _) => Ending::Passed,
            _ => Ending::Reverted,
        }
    }

    /// Old versions of ds-test note a failure only in the test contract.
    fn says_it_failed(&mut self, execution: &Execution) -> bool {
        if !self.hook.host.settings.legacy_assertions {
            return false;
        }
        let before = self.world();
        self.evm.database.0.borrow_mut().commit(&execution.changes);
        let tx = self.prepare(&self.hook.host.call_to("failed()"));
        let answer = self.evm.hooked(&mut self.hook).transact(&tx);
        self.hook.observed = Observations::default();
        self.set_world(before);
        answer.is_ok_and(|it| it.is_success() && it.output().last() == Some(&1))
    }

    /// Runs a call and keeps all its changes.
    pub(crate) fn commit(&mut self, call: &Call) -> CallResult {
        let result = self.run(call);
        if let Some(execution) = &result.execution {
            self.evm.database.0.borrow_mut().commit(&execution.changes);
        }
        result
    }

    /// Runs a call and keeps nothing of it.
    pub(crate) fn peek(&mut self, call: &Call) -> CallResult {
        let before = self.world();
        let result = self.run(call);
        self.set_world(before);
        result
    }

    /// Shows a call to a tracer, until that pauses it. Nothing of the call is kept.
    pub(crate) fn trace(&mut self, call: &Call, tracer: &mut dyn Tracer) {
        let before = self.world();
        let mut paused = Paused::new(self.prepare(call));
        self.hook.observed.is_uncounted = true;
        // If the state cannot be read, the next call says so.
        _ = self.evm.hooked(&mut self.hook).resume(&mut paused, tracer);
        self.hook.observed = Observations::default();
        self.set_world(before);
    }

    fn flush_coverage(&mut self) {
        if let Some((counter, coverage)) =
            self.counter.as_mut().zip(self.hook.host.project.coverage.as_ref())
        {
            coverage.add(mem::take(counter));
        }
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.flush_coverage();
    }
}
