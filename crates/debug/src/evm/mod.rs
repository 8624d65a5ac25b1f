//! Debugging a transaction on the EVM.
//!
//! The EVM can pause a traced transaction, and a [`Paused`] transaction can be cloned. So a
//! checkpoint is such a clone together with the tracer's state. All checkpoints share one [`Evm`],
//! whose database is never written.

mod contracts;
mod emitters;
mod layout;
mod preimages;
mod scopes;
mod tracer;
mod variables;

use std::{cell::RefCell, rc::Rc};

use alloy_primitives::Address;
pub use contracts::{Abi, Callee, Contract, Contracts, position_of_code};
pub use layout::Layout;
use pila_evm::{CallHook, Database, Evm, Execution, Paused, Tracer, TransactError, Transaction};
pub use preimages::Preimages;
use tracer::{StateTracer, TracerState};
pub use variables::{Codegen, SolidityBuild};

use crate::{
    Scope, Session, Vm,
    machine::{Machine, Observer, RunResult},
    program::{Program, ProgramTable},
    state::{ExecutionState, VisibleFrame},
};

/// Debug information that all copies of a run share.
struct Shared {
    contracts: Contracts,
    programs: Rc<ProgramTable>,
}

impl Shared {
    fn codegen(&self, program: &Program) -> Option<Codegen> {
        Some(self.contracts.all[program.contract?].solidity.as_ref()?.codegen)
    }
}

/// A [`CallHook`] for a run in the debugger. Each checkpoint has a copy of it.
pub trait SessionHook: CallHook {
    /// A copy that goes on independently.
    fn fork(&self) -> Box<dyn SessionHook>;

    /// Is called before this copy's checkpoint uses the database. All checkpoints share one database, so a hook
    /// that changes it must here put it back as this copy left it.
    fn activate(&self);
}

/// Continues a transaction, with its hook if it has one.
fn resume<D: Database>(
    evm: &mut Evm<D>,
    hook: &mut Option<Box<dyn SessionHook>>,
    paused: &mut Paused,
    tracer: &mut dyn Tracer,
) -> Result<Option<Execution>, TransactError> {
    let Some(hook) = hook else { return evm.resume(paused, tracer) };
    hook.activate();
    evm.hooked(&mut **hook).resume(paused, tracer)
}

struct Run<D> {
    hook: Option<Box<dyn SessionHook>>,
    evm: Rc<RefCell<Evm<D>>>,
    shared: Rc<Shared>,
    paused: Paused,
    state: ExecutionState,
    tracer_state: TracerState,
    /// The outermost call's account and code.
    root: Option<(Address, Rc<Program>)>,
    result: Option<Rc<Result<Execution, TransactError>>>,
}

impl Session {
    /// Starts a session at the first instruction of a transaction.
    pub fn of_evm<D: Database + 'static>(
        evm: Evm<D>,
        tx: Transaction,
        contracts: Contracts,
    ) -> Result<Self, TransactError> {
        Self::of_hooked_evm(evm, None, tx, contracts)
    }

    /// [`Self::of_evm`], for a transaction that may have a hook.
    pub fn of_hooked_evm<D: Database + 'static>(
        mut evm: Evm<D>,
        mut hook: Option<Box<dyn SessionHook>>,
        tx: Transaction,
        mut contracts: Contracts,
    ) -> Result<Self, TransactError> {
        if contracts.all.iter().any(|it| it.layout.is_some() || it.solidity.is_some()) {
            contracts.preimages.record_hooked(&mut evm, hook.as_ref().map(|it| it.fork()), &tx);
        }
        let maps = contracts.all.iter().map(|it| it.map.clone()).collect();
        let programs = Rc::<ProgramTable>::default();
        let shared = Rc::new(Shared { contracts, programs: programs.clone() });
        let mut paused = Paused::new(tx);
        let mut state = ExecutionState::default();
        let mut tracer_state = TracerState::default();
        let mut tracer = StateTracer {
            shared: &shared,
            state: &mut state,
            tracer_state: &mut tracer_state,
            observer: &mut |_| false,
            has_stepped: true,
        };
        let result = resume(&mut evm, &mut hook, &mut paused, &mut tracer)?
            .map(|execution| Rc::new(Ok(execution)));
        let root = paused
            .frame(0)
            .zip(state.stack.first())
            .map(|(frame, it)| (frame.call.address, it.program.clone()));
        let run = Run {
            hook,
            evm: Rc::new(RefCell::new(evm)),
            shared,
            paused,
            state,
            tracer_state,
            root,
            result,
        };
        Ok(Self::new(Vm::Evm, Box::new(run), programs, maps))
    }
}

impl<D: Database + 'static> Machine for Run<D> {
    fn fork(&self) -> Box<dyn Machine> {
        Box::new(Self {
            hook: self.hook.as_ref().map(|it| it.fork()),
            evm: self.evm.clone(),
            shared: self.shared.clone(),
            paused: self.paused.clone(),
            state: self.state.clone(),
            tracer_state: self.tracer_state.clone(),
            root: self.root.clone(),
            result: self.result.clone(),
        })
    }

    fn size(&self) -> usize {
        self.paused.size()
            + self.state.size()
            + self.tracer_state.entries.size()
            + size_of_val(&self.tracer_state.emitters.by_log[..])
    }

    fn state(&self) -> &ExecutionState {
        &self.state
    }

    fn run(&mut self, observer: Observer<'_>) {
        if self.result.is_some() {
            return;
        }
        let Self { shared, state, tracer_state, .. } = self;
        let mut tracer = StateTracer { shared, state, tracer_state, observer, has_stepped: false };
        let Some(result) =
            resume(&mut self.evm.borrow_mut(), &mut self.hook, &mut self.paused, &mut tracer)
                .transpose()
        else {
            return;
        };
        state.truncate(0);
        state.starts_line = false;
        state.set_gas_used(tracer_state.outermost_gas);
        self.result = Some(Rc::new(result));
        observer(state);
    }

    fn gas_left(&self) -> u64 {
        let running = self.paused.frame(self.paused.depth().wrapping_sub(1));
        running.map_or(self.tracer_state.gas_limit.saturating_sub(self.state.gas_used), |it| {
            it.gas_left
        })
    }

    fn scopes(&self, depth: usize) -> Vec<Scope> {
        scopes::all(self, depth)
    }

    fn variables(&self, frame: &VisibleFrame) -> Vec<Scope> {
        variables::scopes(self, frame).unwrap_or_default()
    }

    fn result(&self) -> Option<RunResult> {
        let execution = match &**self.result.as_ref()? {
            Ok(execution) => execution,
            Err(error) => {
                let text = format!("the machine failed: {error}");
                return Some(RunResult {
                    text,
                    is_failure: true,
                    gas_used: self.state.gas_used,
                    other_gas: Vec::new(),
                });
            }
        };
        let gas = execution.gas;
        let tx = self.paused.transaction();
        let precompiles = self.evm.borrow().rules().precompiles;
        let is_precompile = precompiles.iter().any(|it| tx.to.to() == Some(&it.address()));
        let outside_steps = if is_precompile { "precompile" } else { "outside the code" };
        let parts = [
            ("intrinsic", gas.intrinsic as i64),
            (outside_steps, gas.execution as i64 - self.state.gas_used as i64),
            ("refund", -(gas.refund as i64)),
            ("calldata floor", (gas.total() + gas.refund - gas.spent()) as i64),
        ];
        let result = self.shared.contracts.result(
            self.tracer_state.outermost,
            tx.input.first_chunk().copied(),
            tx.to.is_create(),
            &execution.outcome,
        );
        Some(RunResult {
            text: match execution.is_success() {
                true if result.is_empty() => "success".to_owned(),
                true => format!("success: {result}"),
                false => result,
            },
            is_failure: !execution.is_success(),
            gas_used: gas.total(),
            other_gas: parts.to_vec(),
        })
    }
}
