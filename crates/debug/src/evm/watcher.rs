//! Keeps a trail from what the EVM tells its tracers.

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

use super::{Callee, Known, emitters::Emitters};
use crate::{
    Vm,
    machine::Observer,
    program::Program,
    source::Jump,
    trail::{Activation, Crossing, Failure, Trail},
};

/// No more of a call's input or output is kept for decoding.
const KEPT_BYTES: usize = 8 << 10;

/// What a watcher remembers from one step to the next.
#[derive(Clone, Default)]
pub(super) struct Ledger {
    /// The outermost call's gas.
    pub budget: u64,
    /// What the waiting calls have kept of it.
    held: u64,
    calls: Vec<Entered>,
    opcode: u8,
    /// The running call's.
    gas_left: u64,
    /// A digest of what the last call to end failed with.
    failure: Option<u64>,
    /// The last step that asked for the size of that call's output.
    asked_output: Option<u64>,
    pub emitters: Emitters,
    /// What the outermost call ran, once it has ended.
    pub outermost: Callee,
}

impl Ledger {
    /// What the call under way at this depth runs.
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
struct Entered {
    /// The caller's.
    held: u64,
    /// The height of the trail in the caller.
    height: usize,
    selector: Option<[u8; 4]>,
    is_creation: bool,
    code: CalledCode,
}

pub(super) struct Watcher<'a> {
    pub known: &'a Rc<Known>,
    pub trail: &'a mut Trail,
    pub ledger: &'a mut Ledger,
    pub observer: Observer<'a>,
    /// A run that is resumed is first asked about the place where it has already paused.
    pub has_stepped: bool,
}

pub(super) fn storage_key(address: Address, slot: U256) -> Vec<u8> {
    [&address[..], &slot.to_be_bytes::<32>()].concat()
}

/// Compilers fold `if (c) continue;` into one such jump, and lay it to the `continue`.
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

impl Watcher<'_> {
    fn start_code(&mut self, step: &Step<'_>) {
        let (Known { contracts, catalogue }, Some(call)) =
            (&**self.known, self.ledger.calls.last())
        else {
            return;
        };
        let describe = || contracts.describe(step.code, call.code.address);
        let mut program = catalogue.program(Vm::Evm, step.code, &[], describe);
        if program.name.starts_with("0x") {
            // It is named after its account, and others may have the same code.
            program = catalogue.program(Vm::Evm, step.code, &call.code.address[..], describe);
        }
        call.code.program.get_or_init(|| program.clone());
        self.trail.stack.push(Activation::new(
            program,
            step.depth,
            call.selector.map(u32::from_be_bytes),
        ));
    }

    /// Failures with no reason, and panics, look alike, so for those the code must show that it
    /// reverts with its callee's output.
    fn failure(&mut self, outcome: &Outcome) -> Option<Failure> {
        const PANIC: [u8; 4] = [0x4e, 0x48, 0x7b, 0x71];
        const STEPS_TO_PASS_ON: u64 = 8;
        let output = outcome.output();
        let digest = (!outcome.is_success()).then(|| FixedState::default().hash_one(output));
        let is_same = std::mem::replace(&mut self.ledger.failure, digest) == digest;
        let is_telling = !output.is_empty() && !output.starts_with(&PANIC);
        let asked = self.ledger.asked_output.take();
        let has_copied =
            asked.is_some_and(|step| is_telling || self.trail.step - step <= STEPS_TO_PASS_ON);
        digest.map(|_| if is_same && has_copied { Failure::PassedOn } else { Failure::Own })
    }

    /// Follows the functions of the source through a jump to `target`.
    fn follow_jump(&mut self, target: usize) {
        /// An optimiser may turn a function's last call into a jump, so one return ends several.
        const TAIL_CALLS: usize = 4;
        let (stack, base) =
            (&mut self.trail.stack, self.ledger.calls.last().map_or(0, |it| it.height));
        let [callers @ .., top] = &stack[base..] else { return };
        let jump = top.program.map.jump_at(top.pc);
        // Vyper marks no returns.
        let reach = if jump == Jump::Returns { TAIL_CALLS } else { 1 };
        let returned = callers.iter().rev().take(reach).position(|caller| caller.pc + 1 == target);
        match (jump, returned) {
            (Jump::Calls, _) if callers.len() < STACK_LIMIT => {
                let callee = top.callee();
                stack.push(callee);
            }
            (Jump::Returns, _) | (Jump::Within, Some(_)) if !callers.is_empty() => {
                let height = stack.len() - 1 - returned.unwrap_or(0);
                self.trail.truncate(height);
            }
            _ => {}
        }
    }
}

impl Tracer for Watcher<'_> {
    #[inline]
    fn pauses(&mut self, step: &Step<'_>) -> bool {
        if !self.has_stepped {
            return false;
        }
        if self.trail.stack.last().is_none_or(|top| top.depth < step.depth) {
            self.start_code(step);
        } else if self.ledger.opcode == JUMP && self.trail.last.fault.is_none() {
            self.follow_jump(step.pc);
        }
        if let (JUMP | JUMPI, Some(top)) = (self.ledger.opcode, self.trail.stack.last_mut())
            && step.opcode == JUMPDEST
        {
            top.land(step.pc);
        }
        self.trail.starts_line = self.trail.stack.last_mut().is_some_and(|top| {
            top.pc = step.pc;
            top.program.map.site_at(step.pc).is_some()
                && !is_jump_not_taken(step)
                && top.go_to(step.pc)
        });
        self.trail
            .set_gas_used(self.ledger.budget.saturating_sub(self.ledger.held + step.gas_left));
        !(self.observer)(self.trail)
    }

    #[inline]
    fn step(&mut self, step: &Step<'_>) {
        self.trail.begin_step();
        (self.has_stepped, self.ledger.opcode, self.ledger.gas_left) =
            (true, step.opcode, step.gas_left);
        if step.opcode == RETURNDATASIZE {
            self.ledger.asked_output = Some(self.trail.step);
        }
        if let (SSTORE, Some(&slot)) = (step.opcode, step.stack.last()) {
            self.trail.last.written.push(storage_key(step.address, slot));
            // A caller that goes on to write has dealt with its callee's failure.
            self.ledger.failure = None;
        }
    }

    #[inline]
    fn step_end(&mut self, cost: u64, halt: Option<&Halt>) {
        self.ledger.gas_left -= cost;
        self.trail.last.has_reverted = self.ledger.opcode == REVERT && halt.is_none();
        if halt.is_some() {
            self.trail.last.written.clear();
        }
    }

    fn enter(&mut self, call: &Call<'_>) {
        let (ledger, is_creation) = (&mut *self.ledger, call.kind.is_create());
        let entered = Entered {
            held: ledger.gas_left,
            height: self.trail.stack.len(),
            selector: call.input.first_chunk().copied().filter(|_| !is_creation),
            is_creation,
            code: CalledCode { address: call.code_address, program: Rc::default() },
        };
        ledger.emitters.enter();
        if call.depth == 0 {
            ledger.budget = call.gas;
        }
        (ledger.held, ledger.failure) = (ledger.held + entered.held, None);
        let (known, code) = (self.known.clone(), entered.code.clone());
        let (Call { kind, value, .. }, input) =
            (*call, call.input[..call.input.len().min(KEPT_BYTES)].to_vec());
        self.trail.last.crossings.push(Crossing::Enter(Rc::new(move || {
            let is_paid = !value.is_zero() && kind != pila_evm::CallKind::DelegateCall;
            known.contracts.call(kind, code.callee(), &code.name(), &input)
                + &if is_paid { format!(" with {value} wei") } else { String::new() }
        })));
        ledger.calls.push(entered);
    }

    fn exit(&mut self, outcome: &Outcome, gas_used: u64) {
        let Some(Entered { held, height, selector, is_creation, code }) = self.ledger.calls.pop()
        else {
            return;
        };
        let callee = code.callee();
        self.ledger.held -= held;
        self.ledger.emitters.exit(outcome);
        if self.ledger.calls.is_empty() {
            self.ledger.outermost = callee;
        }
        if let Outcome::Halted { halt, .. } = outcome {
            self.trail.last.fault.get_or_insert_with(|| halt.to_string());
        }
        self.trail.truncate(height);
        let failure = self.failure(outcome);
        let (known, outcome) = (self.known.clone(), outcome.clone());
        let result =
            Rc::new(move || known.contracts.result(callee, selector, is_creation, &outcome));
        self.trail.last.crossings.push(Crossing::Exit { result, failure, gas: Some(gas_used) });
    }

    fn log(&mut self, _: &Log) {
        self.trail.last.has_event = true;
        self.ledger.emitters.by_log.extend(self.ledger.calls.last().map(|call| call.code.callee()));
    }
}
