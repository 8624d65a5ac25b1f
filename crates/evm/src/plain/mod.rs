//! The plain tier: the baseline interpreter, which runs bytecode directly.
//!
//! It runs cold code, traced transactions and frames that have deoptimised, and the register tier
//! is tested against it. It has two parts:
//!
//! - The *stepper*, here, runs any one instruction. [`Interpreter::step`] is instantiated once for
//!   each opcode, with the opcode's row as constants. It checks the stack and charges the static
//!   gas, and then calls the opcode's one implementation in [`word`] or [`Machine`].
//! - The [`fast`] loop runs the common instructions through the same implementations, and hands all
//!   others to the stepper. Traced transactions do not use it.
//!
//! The stepper leaves for tier-up, or to poll the interrupt, only after a taken jump. Every loop in
//! a contract has one, and the register tier can be entered at any `JUMPDEST`.

mod fast;
mod sequence;

use seq_macro::seq;

use crate::{
    Code, Halt, Step, Tracer,
    code::{JumpDestinations, push_operand},
    frames::Exit,
    gas::Gas,
    machine::{Machine, Stop},
    opcode::{self, properties::Class, *},
    word::{self, Word},
};

pub(crate) type Stack = [Word; STACK_LIMIT];

/// Where a frame resumes in the plain tier: its pc and the height of its stack.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ResumePoint {
    pub pc: usize,
    pub height: usize,
}

/// Why the loop ended. The instruction at the pc has not completed.
#[derive(Clone, Copy)]
enum LoopExit {
    /// The opcode or its operand is invalid, or it lacks the stack items, the stack room or the static
    /// gas to start.
    CannotStart,
    BadJump,
    /// The gas has fallen below [`Interpreter::exit_below`]. The pc is at the target of a jump.
    BelowExitLevel,
    Stopped(Stop),
}

/// The loop's state, which the compiler keeps in the processor's registers.
struct Interpreter<'a> {
    code: &'a [u8],
    destinations: JumpDestinations<'a>,
    prices: &'a [u64; 256],
    stack: &'a mut Stack,
    pc: usize,
    height: usize,
    gas: Gas,
    /// The frame's gas on entry, less what has since been spent on opcodes that add no heat. So
    /// this less `gas` is the heat added. It rises with `gas` when state gas comes back.
    gas_at_start: u64,
    /// With less gas than this, either the code is hot or the interrupt is due to be polled. One
    /// comparison at each jump tests both.
    exit_below: u64,
}

/// Runs a frame from `point` until it ends, makes a call, or has spent `gas_until_tier_up` on
/// computation. Updates both arguments, so that the frame can be resumed.
#[inline(never)]
pub(crate) fn run(
    machine: &mut Machine<'_>,
    code: &Code,
    stack: &mut Stack,
    point: &mut ResumePoint,
    gas_until_tier_up: &mut u64,
) -> Exit {
    let mut interpreter = Interpreter::new(machine, code, stack, *point, *gas_until_tier_up);
    let reason = loop {
        interpreter.run_fast_loop(machine);
        if let Err(reason) = interpreter.dispatch(machine) {
            break reason;
        }
    };
    let computed = interpreter.gas_at_start - interpreter.gas.left();
    *gas_until_tier_up = gas_until_tier_up.saturating_sub(computed);
    let stats = &mut machine.buffers.stats;
    stats.plain_gas = stats.plain_gas.wrapping_add(computed);
    match interpreter.leave(machine, reason, point) {
        Exit::PollDue if *gas_until_tier_up == 0 => Exit::TierUp,
        exit => exit,
    }
}

/// Like [`run`], but tells `tracer` of every step, and never tiers up.
#[inline(never)]
pub(crate) fn trace(
    machine: &mut Machine<'_>,
    code: &Code,
    stack: &mut Stack,
    point: &mut ResumePoint,
    tracer: &mut dyn Tracer,
) -> Exit {
    let mut interpreter = Interpreter::new(machine, code, stack, *point, u64::MAX);
    loop {
        let opcode = interpreter.opcode();
        let gas_left = interpreter.gas.left();
        let journal = &machine.buffers.journal;
        let own = &journal[machine.message.account];
        let top = interpreter.stack[..interpreter.height].last();
        let selfdestruct = top
            .filter(|_| opcode == SELFDESTRUCT)
            .map(|&beneficiary| (own.address, word::to_address(beneficiary), own.info.balance));
        let step = Step {
            pc: interpreter.pc,
            opcode,
            gas_left,
            reservoir: machine.state_gas.reservoir,
            spilled_state_gas: machine.state_gas.spilled,
            refund: journal.earned_refund(),
            depth: machine.depth - 1,
            address: own.address,
            code: interpreter.code,
            stack: &interpreter.stack[..interpreter.height],
            memory: machine.memory.frame(),
            return_data: &machine.buffers.return_data,
        };
        if machine.can_pause && tracer.pauses(&step) {
            machine.gas = interpreter.gas;
            *point = ResumePoint { pc: step.pc, height: step.stack.len() };
            return Exit::Interrupted;
        }
        tracer.step(&step);
        let state_gas = machine.state_gas;
        let log_count = journal.logs.len();
        let result = interpreter.dispatch(machine);
        let cost =
            (gas_left + state_gas.spilled) - (interpreter.gas.left() + machine.state_gas.spilled);
        if machine.state_gas.used != state_gas.used {
            tracer.state_gas(machine.state_gas.used);
        }
        machine.buffers.journal.logs[log_count..].iter().for_each(|log| tracer.log(log));
        if let Err(reason) = result {
            let exit = interpreter.leave(machine, reason, point);
            tracer
                .step_end(cost, if let Exit::Halted(halt, _) = &exit { Some(halt) } else { None });
            if let (Exit::Returned, Some((address, beneficiary, balance))) = (&exit, selfdestruct) {
                tracer.selfdestruct(address, beneficiary, balance);
            }
            return exit;
        }
        tracer.step_end(cost, None);
    }
}

impl<'a> Interpreter<'a> {
    #[inline(always)]
    fn new<'m: 'a>(
        machine: &Machine<'m>,
        code: &'a Code,
        stack: &'a mut Stack,
        point: ResumePoint,
        gas_until_tier_up: u64,
    ) -> Self {
        Self {
            code: code.bytes(),
            destinations: code.jump_destinations(),
            prices: machine.env.prices,
            stack,
            pc: point.pc,
            height: point.height,
            gas: machine.gas,
            gas_at_start: machine.gas.left(),
            exit_below: machine
                .gas
                .left()
                .saturating_sub(gas_until_tier_up)
                .max(machine.poll_below),
        }
    }

    /// The fast loop gets only the gas above `exit_below`, so the jump that is to leave the tier is
    /// always the stepper's.
    #[inline(always)]
    fn run_fast_loop(&mut self, machine: &mut Machine<'_>) {
        if self.pc + fast::LOOKAHEAD > self.code.len() {
            return;
        }
        let withheld = self.exit_below.min(self.gas.left());
        let gas = Gas::new(self.gas.left() - withheld);
        let mut at = fast::Registers { pc: self.pc, height: self.height, gas };
        let memory = machine.memory.frame_mut();
        let mut frame =
            fast::Frame { destinations: self.destinations, memory, prices: self.prices };
        fast::run(self.code, self.stack, &mut frame, &mut at);
        (self.pc, self.height, self.gas) = (at.pc, at.height, at.gas);
        self.gas.give_back(withheld);
    }

    #[inline(always)]
    fn opcode(&self) -> u8 {
        self.code.get(self.pc).copied().unwrap_or(STOP)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dispatch(&mut self, machine: &mut Machine<'_>) -> Result<(), LoopExit> {
        seq!(OPCODE in 0..=255 {
            match self.opcode() {
                #(OPCODE => self.step::<OPCODE>(machine),)*
            }
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step<const OPCODE: u8>(&mut self, machine: &mut Machine<'_>) -> Result<(), LoopExit> {
        if const { matches!(properties(OPCODE).class, Class::DeepStack) } {
            return self.deep_stack_op::<OPCODE>();
        }
        let (inputs, outputs) = const { stack_effect(OPCODE) };
        // One comparison finds both underflow and overflow, and spares every bounds check below.
        let bottom = self.height.wrapping_sub(inputs);
        if const { opcode::info(OPCODE).is_none() || OPCODE == INVALID }
            || bottom > STACK_LIMIT - inputs.max(outputs)
            || self.gas.charge(self.prices[usize::from(OPCODE)]).is_err()
        {
            std::hint::cold_path();
            return Err(LoopExit::CannotStart);
        }
        let stack = &mut *self.stack;
        let top = (bottom + inputs).wrapping_sub(1);
        match OPCODE {
            POP | JUMPDEST => {}
            PC => stack[bottom] = word::from_usize(self.pc),
            _ if const { matches!(properties(OPCODE).class, Class::Push) } => {
                stack[bottom] = push_operand(self.code, self.pc, immediate_size(OPCODE));
                self.pc += immediate_size(OPCODE);
            }
            _ if const { matches!(properties(OPCODE).class, Class::Dup) } => {
                dup(stack, bottom + inputs, inputs).ok_or(LoopExit::CannotStart)?;
            }
            _ if const { matches!(properties(OPCODE).class, Class::Swap) } => {
                swap(stack, bottom + inputs, inputs).ok_or(LoopExit::CannotStart)?;
            }
            JUMPI if word::is_zero(word::load(&stack[bottom])) => {}
            JUMP | JUMPI => {
                self.pc =
                    self.destinations.check(word::load(&stack[top])).ok_or(LoopExit::BadJump)?;
                self.height = bottom;
                return if self.gas.left() < self.exit_below {
                    Err(LoopExit::BelowExitLevel)
                } else {
                    Ok(())
                };
            }
            _ if const { properties(OPCODE).is_pure() } => {
                let input = |index| word::load(&stack[top - index]);
                stack[bottom] = word::compute::<OPCODE>(input, &mut machine.buffers.reciprocals);
            }
            _ => {
                let result = self.effect::<OPCODE>(machine, top)?;
                if outputs > 0 {
                    self.stack[bottom] = result;
                }
            }
        }
        self.height = bottom + outputs;
        self.pc += 1;
        Ok(())
    }

    #[inline(always)]
    fn deep_stack_op<const OPCODE: u8>(&mut self) -> Result<(), LoopExit> {
        let op = DeepStackOp::at(self.code, self.pc).ok_or(LoopExit::CannotStart)?;
        let (inputs, outputs) = op.stack_effect();
        let bottom = self.height.checked_sub(inputs).ok_or(LoopExit::CannotStart)?;
        let items = self.stack.get_mut(bottom..bottom + outputs).ok_or(LoopExit::CannotStart)?;
        self.gas.charge(self.prices[usize::from(OPCODE)]).map_err(|_| LoopExit::CannotStart)?;
        op.apply(items);
        self.height = bottom + outputs;
        self.pc += 2;
        Ok(())
    }

    #[inline(always)]
    fn effect<const OPCODE: u8>(
        &mut self,
        machine: &mut Machine<'_>,
        top: usize,
    ) -> Result<Word, LoopExit> {
        let stack = &*self.stack;
        let input = |index| &stack[top - index];
        if const { properties(OPCODE).is_read() } {
            return machine.effect::<OPCODE>(self.code, input).map_err(LoopExit::Stopped);
        }
        machine.gas = self.gas;
        let result = machine.effect::<OPCODE>(self.code, input);
        // Translation does not speed up state access or callees, so their gas adds no heat.
        if const { !properties(OPCODE).adds_heat } {
            // This is negative if the instruction gave state gas back.
            let spent = (self.gas.left() + self.prices[usize::from(OPCODE)])
                .wrapping_sub(machine.gas.left());
            self.gas_at_start = self.gas_at_start.wrapping_sub(spent);
            self.exit_below =
                self.exit_below.saturating_sub_signed(spent.cast_signed()).max(machine.poll_below);
        }
        self.gas = machine.gas;
        result.map_err(LoopExit::Stopped)
    }

    #[inline(always)]
    fn leave(self, machine: &mut Machine<'_>, reason: LoopExit, point: &mut ResumePoint) -> Exit {
        machine.gas = self.gas;
        let pc = self.pc;
        let height = self.height;
        let opcode = self.opcode();
        match reason {
            LoopExit::CannotStart => {
                let effect = stack_effect_at(opcode, self.code, pc);
                Exit::Halted(halt_cause(opcode, effect, height, self.prices), Some(pc))
            }
            LoopExit::BadJump => Exit::Halted(Halt::BadJump(self.stack[height - 1]), Some(pc)),
            LoopExit::BelowExitLevel => {
                *point = ResumePoint { pc, height };
                Exit::PollDue
            }
            LoopExit::Stopped(Stop::Call) => {
                let bottom = height - stack_effect(opcode).0;
                *point = ResumePoint { pc: pc + 1, height: bottom + 1 };
                Exit::Calls { result: bottom, in_use: bottom }
            }
            LoopExit::Stopped(stop) => Exit::stopped(stop, || Some(pc)),
        }
    }
}

/// Copies the deepest of the top `inputs` items to above them. `None` if the stack lacks them, or is
/// full.
#[inline(always)]
fn dup(stack: &mut Stack, height: usize, inputs: usize) -> Option<()> {
    *stack.get_mut(height)? = word::load(stack.get(height.wrapping_sub(inputs))?);
    Some(())
}

/// Exchanges the deepest of the top `inputs` items with the topmost. `None` if the stack lacks them.
#[inline(always)]
fn swap(stack: &mut Stack, height: usize, inputs: usize) -> Option<()> {
    let [bottom, top] = [inputs, 1].map(|depth| height.wrapping_sub(depth));
    (stack[top], stack[bottom]) = (word::load(stack.get(bottom)?), word::load(stack.get(top)?));
    Some(())
}

/// Why the instruction could not start.
#[cold]
fn halt_cause(
    opcode: u8,
    effect: Option<(usize, usize)>,
    height: usize,
    prices: &[u64; 256],
) -> Halt {
    if prices[usize::from(opcode)] == u64::MAX {
        return Halt::InvalidOpcode(opcode);
    }
    let Some((inputs, outputs)) = effect else { return Halt::InvalidOperand(opcode) };
    match height.checked_sub(inputs) {
        None => Halt::StackUnderflow,
        Some(bottom) if bottom + outputs > STACK_LIMIT => Halt::StackOverflow,
        Some(_) => Halt::OutOfGas,
    }
}
