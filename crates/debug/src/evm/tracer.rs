//! The EVM tracer that keeps an [`ExecutionState`] up to date, and pauses the transaction when the
//! debugger asks.

use std::{cell::OnceCell, hash::BuildHasher, rc::Rc};

use alloy_primitives::{Address, Log, U256};
use foldhash::fast::FixedState;
use pila_evm::{
    Call, Halt, Outcome, Step, Tracer,
    opcode::{
        JUMP, JUMPDEST, JUMPI, PUSH1, PUSH32, RETURNDATASIZE, REVERT, SSTORE, STACK_LIMIT,
        immediate_size,
    },
};

use super::{Callee, Codegen, Shared, emitters::Emitters, variables::Entries};
use crate::{
    Vm,
    machine::Observer,
    program::Program,
    source::Jump,
    state::{CallEvent, ExecutionState, Failure, StackFrame},
};

/// The most call data that is kept for decoding.
const KEPT_BYTES: usize = 8 << 10;

/// The part of the tracer that persists between steps, and is copied with each checkpoint.
#[derive(Clone, Default)]
pub(super) struct TracerState {
    /// The gas given to the outermost call.
    pub gas_limit: u64,
    /// The gas that suspended callers have held back.
    held: u64,
    calls: Vec<OpenCall>,
    opcode: u8,
    /// The gas left in the running call. Here and in `held`, state gas is as if it were never charged.
    gas_left: u64,
    /// A hash of the revert data of the last call to end, if that call failed.
    failure: Option<u64>,
    /// The last step that ran `RETURNDATASIZE`.
    output_size_read_at: Option<u64>,
    pub emitters: Emitters,
    pub entries: Entries,
    /// How the running code was generated.
    codegen: Option<Codegen>,
    /// The code that the outermost call ran. It is set when that call ends.
    pub outermost: Callee,
    /// The execution gas of that call, once it has ended.
    pub outermost_gas: u64,
}

impl TracerState {
    /// The code that the active call at this depth runs.
    pub(super) fn callee(&self, depth: usize) -> Callee {
        self.calls.get(depth).map(|call| call.code.callee()).unwrap_or_default()
    }
}

/// The code of a call.
#[derive(Clone)]
struct CalledCode {
    address: Address,
    /// Known once the code runs. A call to a precompile or an empty account has none.
    program: Rc<OnceCell<Rc<Program>>>,
}

impl CalledCode {
    fn callee(&self) -> Callee {
        Callee {
            code_address: self.address,
            contract: self.program.get().and_then(|it| it.contract),
        }
    }

    fn name(&self) -> String {
        let named = self.program.get().filter(|program| !program.name.starts_with("0x"));
        named.map_or_else(|| self.address.to_string(), |program| program.name.clone())
    }
}

#[derive(Clone)]
struct OpenCall {
    /// The gas that the caller held back.
    held: u64,
    /// The height of the debugger's call stack in the caller.
    height: usize,
    selector: Option<[u8; 4]>,
    is_creation: bool,
    code: CalledCode,
}

pub(super) struct StateTracer<'a> {
    pub shared: &'a Rc<Shared>,
    pub state: &'a mut ExecutionState,
    pub tracer_state: &'a mut TracerState,
    pub observer: Observer<'a>,
    /// Whether an instruction has run since the transaction was resumed. The EVM first asks
    /// `pauses` about the instruction at which it had paused, which must not pause it again.
    pub has_stepped: bool,
}

pub(super) fn storage_key(address: Address, slot: U256) -> Vec<u8> {
    [&address[..], &slot.to_be_bytes::<32>()].concat()
}

/// Whether this is a conditional jump that will not be taken, or the push of its target. Compilers
/// turn `if (c) continue;` into one such jump and attribute it to the `continue`, where stepping
/// should not stop if the condition is false.
fn is_jump_not_taken(step: &Step<'_>) -> bool {
    match (step.opcode, step.stack) {
        (JUMPI, [.., condition, _]) => condition.is_zero(),
        (PUSH1..=PUSH32, [.., condition]) => {
            condition.is_zero()
                && step.code.get(step.pc + 1 + immediate_size(step.opcode)) == Some(&JUMPI)
        }
        _ => false,
    }
}

/// The gas that the frame would have left if state gas were free.
#[inline]
fn gas_left(step: &Step<'_>) -> u64 {
    step.gas_left + step.spilled_state_gas
}

impl StateTracer<'_> {
    fn start_code(&mut self, step: &Step<'_>) {
        let (Shared { contracts, programs }, Some(call)) =
            (&**self.shared, self.tracer_state.calls.last())
        else {
            return;
        };
        let describe = || contracts.describe(step.code, call.code.address);
        let mut program = programs.program(Vm::Evm, step.code, &[], describe);
        if program.name.starts_with("0x") {
            // Unknown code is named after its account, so accounts with the same code need separate
            // programs.
            program = programs.program(Vm::Evm, step.code, &call.code.address[..], describe);
        }
        call.code.program.get_or_init(|| program.clone());
        self.tracer_state.codegen = self.shared.codegen(&program);
        self.tracer_state.entries.enter_call(self.state.stack.len());
        self.state.stack.push(StackFrame::new(
            program,
            step.depth,
            call.selector.map(u32::from_be_bytes),
        ));
    }

    /// Decides whether a failed call only propagated its callee's failure.
    ///
    /// That requires the same revert data, and a `RETURNDATASIZE` since the callee ended. Empty
    /// reverts and panics often match by chance, so for those the `RETURNDATASIZE` must also be
    /// among the last few steps.
    fn failure(&mut self, outcome: &Outcome) -> Option<Failure> {
        const PANIC: [u8; 4] = [0x4e, 0x48, 0x7b, 0x71];
        const STEPS_TO_PASS_ON: u64 = 8;
        let output = outcome.output();
        let digest = (!outcome.is_success()).then(|| FixedState::default().hash_one(output));
        let is_same = std::mem::replace(&mut self.tracer_state.failure, digest) == digest;
        let is_distinctive = !output.is_empty() && !output.starts_with(&PANIC);
        let asked = self.tracer_state.output_size_read_at.take();
        let has_copied =
            asked.is_some_and(|step| is_distinctive || self.state.step - step <= STEPS_TO_PASS_ON);
        digest.map(|_| if is_same && has_copied { Failure::Propagated } else { Failure::Own })
    }

    /// Pushes or pops the frames of internal functions for a jump that has led to `step`.
    fn follow_jump(&mut self, step: &Step<'_>) {
        /// An optimiser may turn a function's last call into a jump, so one return ends several.
        const TAIL_CALLS: usize = 4;
        let stack = &mut self.state.stack;
        let base = self.tracer_state.calls.last().map_or(0, |it| it.height);
        let [callers @ .., top] = &stack[base..] else { return };
        let jump = top.program.map.jump_at(top.pc);
        // Vyper's source maps do not mark returns, so a jump to just after the call site counts as
        // one.
        let reach = if jump == Jump::Returns { TAIL_CALLS } else { 1 };
        let returned = callers.iter().rev().take(reach).position(|caller| caller.pc + 1 == step.pc);
        match (jump, returned) {
            (Jump::Calls, _) if callers.len() < STACK_LIMIT => {
                let callee = top.callee();
                if let Some(codegen) = self.tracer_state.codegen {
                    self.tracer_state.entries.enter_function(stack.len(), callee.pc, step, codegen);
                }
                stack.push(callee);
            }
            (Jump::Returns, _) | (Jump::Within, Some(_)) if !callers.is_empty() => {
                let height = stack.len() - 1 - returned.unwrap_or(0);
                self.state.truncate(height);
            }
            _ => {}
        }
    }
}

impl Tracer for StateTracer<'_> {
    #[inline]
    fn pauses(&mut self, step: &Step<'_>) -> bool {
        if !self.has_stepped {
            return false;
        }
        let height_before = self.state.stack.len();
        if self.state.stack.last().is_none_or(|top| top.depth < step.depth) {
            self.start_code(step);
        } else if self.tracer_state.opcode == JUMP && self.state.last.fault.is_none() {
            self.follow_jump(step);
        }
        if let (JUMP | JUMPI, Some(top)) = (self.tracer_state.opcode, self.state.stack.last_mut())
            && step.opcode == JUMPDEST
        {
            top.note_jump(step.pc);
        }
        if self.tracer_state.codegen == Some(Codegen::OptimizedLegacy) {
            let TracerState { entries, opcode, .. } = &mut *self.tracer_state;
            entries.note_step(*opcode, step);
            if let (JUMP | JUMPI, [callers @ .., top]) = (*opcode, &self.state.stack[..])
                && callers.len() < height_before
                && step.pc != top.pc + 1
            {
                entries.note_jump(callers.len(), &top.program.map, top.pc, step.pc);
            }
        }
        self.state.starts_line = self.state.stack.last_mut().is_some_and(|top| {
            top.pc = step.pc;
            top.program.map.site_at(step.pc).is_some()
                && !is_jump_not_taken(step)
                && top.go_to(step.pc)
        });
        self.state.set_gas_used(
            self.tracer_state.gas_limit.saturating_sub(self.tracer_state.held + gas_left(step)),
        );
        !(self.observer)(self.state)
    }

    #[inline]
    fn step(&mut self, step: &Step<'_>) {
        self.state.begin_step();
        self.has_stepped = true;
        self.tracer_state.opcode = step.opcode;
        self.tracer_state.gas_left = gas_left(step);
        if step.opcode == RETURNDATASIZE {
            self.tracer_state.output_size_read_at = Some(self.state.step);
        }
        if let (SSTORE, Some(&slot)) = (step.opcode, step.stack.last()) {
            self.state.last.written.push(storage_key(step.address, slot));
            // A caller that goes on to write storage has handled its callee's failure.
            self.tracer_state.failure = None;
        }
    }

    #[inline]
    fn step_end(&mut self, cost: u64, halt: Option<&Halt>) {
        self.tracer_state.gas_left -= cost;
        self.state.last.has_reverted = self.tracer_state.opcode == REVERT && halt.is_none();
        if halt.is_some() {
            self.state.last.written.clear();
        }
    }

    fn state_gas(&mut self, total: u64) {
        self.state.set_state_gas(total);
    }

    fn enter(&mut self, call: &Call<'_>) {
        let tracer_state = &mut *self.tracer_state;
        let is_creation = call.kind.is_create();
        let open_call = OpenCall {
            held: tracer_state.gas_left,
            height: self.state.stack.len(),
            selector: call.input.first_chunk().copied().filter(|_| !is_creation),
            is_creation,
            code: CalledCode { address: call.code_address, program: Rc::default() },
        };
        tracer_state.emitters.enter();
        if call.depth == 0 {
            tracer_state.gas_limit = call.gas;
        }
        tracer_state.held += open_call.held;
        tracer_state.failure = None;
        let shared = self.shared.clone();
        let code = open_call.code.clone();
        let Call { kind, value, .. } = *call;
        let input = call.input[..call.input.len().min(KEPT_BYTES)].to_vec();
        self.state.last.call_events.push(CallEvent::Enter(Rc::new(move || {
            let is_paid = !value.is_zero() && kind != pila_evm::CallKind::DelegateCall;
            shared.contracts.call(kind, code.callee(), &code.name(), &input)
                + &if is_paid { format!(" with {value} wei") } else { String::new() }
        })));
        tracer_state.calls.push(open_call);
    }

    fn exit(&mut self, outcome: &Outcome, gas_used: u64) {
        let Some(OpenCall { held, height, selector, is_creation, code }) =
            self.tracer_state.calls.pop()
        else {
            return;
        };
        let callee = code.callee();
        self.tracer_state.held -= held;
        self.tracer_state.emitters.exit(outcome);
        if self.tracer_state.calls.is_empty() {
            self.tracer_state.outermost = callee;
            self.tracer_state.outermost_gas = gas_used;
        }
        if let Outcome::Halted { halt, .. } = outcome {
            self.state.last.fault.get_or_insert_with(|| halt.to_string());
        }
        self.state.truncate(height);
        self.tracer_state.codegen =
            self.state.stack.last().and_then(|top| self.shared.codegen(&top.program));
        // Whatever has ended the call, its caller goes on in a new basic block.
        self.tracer_state.entries.end_block();
        let failure = self.failure(outcome);
        let shared = self.shared.clone();
        let outcome = outcome.clone();
        let result =
            Rc::new(move || shared.contracts.result(callee, selector, is_creation, &outcome));
        self.state.last.call_events.push(CallEvent::Exit { result, failure, gas: Some(gas_used) });
    }

    fn log(&mut self, log: &Log) {
        self.state.last.has_event = true;
        let running = self.tracer_state.calls.last().map(|call| call.code.callee());
        self.tracer_state.emitters.log(log, running);
    }
}
