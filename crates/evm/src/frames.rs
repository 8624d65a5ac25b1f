//! The frame loop: starts calls and creations, runs each frame on a tier, and ends it.
//!
//! A tier runs one frame until it returns, halts or makes a call, and says which with an [`Exit`].
//! For a call, the instruction has left a [`Message`] in the machine's `callee`. The loop pushes a
//! frame for it, and when that frame ends, writes its result into the caller's stack and resumes
//! the caller. So frames are data, and the depth of calls uses none of the host's stack.
//!
//! The loop also moves a frame between tiers, and calls the embedder's [`Tracer`] and [`CallHook`].

use alloy_primitives::Bytes;
use pila_evm_precompiles::{PrecompileError, RIPEMD160};

use crate::{
    CallHook, CallKind, Code, Halt, Outcome, Tier, Tracer, TranslationCache,
    executables::{ExecutableId, Executables},
    gas::Gas,
    hook,
    interpret::{self, IrPosition},
    ir::window::FRAME_REGISTERS,
    machine::{Machine, MemoryMark, Message, StateGas, Stop},
    opcode::STACK_LIMIT,
    plain::{self, ResumePoint},
    state::{Checkpoint, Mark},
    translate::TranslationBudget,
    word::{self, Word},
};

/// Why a tier stopped running a frame.
pub(crate) enum Exit {
    /// The frame succeeded. Here and for `Reverted`, its data is at the machine's `output`.
    Returned,
    Reverted,
    Halted(Halt, Option<usize>),
    /// The machine's `callee` is to run, and its result goes to register `result`. The callee may
    /// use the registers from `in_use` on.
    Calls {
        result: usize,
        in_use: usize,
    },
    /// The code has become hot. The plain tier has stopped at a `JUMPDEST`.
    TierUp,
    /// It is time to poll the interrupt. The plain tier has stopped at a `JUMPDEST`.
    PollDue,
    /// The register tier cannot continue, and has laid out the stack for the plain tier.
    Deopt(ResumePoint),
    /// Like `Deopt`, at a branch that is too cold to translate yet. The frame may tier up again.
    ColdBranch(ResumePoint),
    /// A read failed, the interrupt fired, or a tracer paused the run.
    Interrupted,
}

impl Exit {
    /// The exit for any `stop` but [`Stop::Call`]. `pc` is called only for a halt.
    #[inline]
    pub(crate) fn stopped(stop: Stop, pc: impl FnOnce() -> Option<usize>) -> Self {
        match stop {
            Stop::Return => Self::Returned,
            Stop::Revert => Self::Reverted,
            _ => stop.halt().map_or(Self::Interrupted, |halt| Self::Halted(halt, pc())),
        }
    }
}

/// How a call or creation ended. Its output is the machine's return data, and its unused gas is the
/// machine's `gas`.
#[derive(Clone)]
pub(crate) enum CallStatus {
    Success,
    Revert,
    Halt(Halt, Option<usize>),
}

impl CallStatus {
    pub(crate) fn outcome(self, output: &[u8]) -> Outcome {
        let output = if output.is_empty() { Bytes::new() } else { Bytes::copy_from_slice(output) };
        match self {
            Self::Success => Outcome::Returned(output),
            Self::Revert => Outcome::Reverted(output),
            Self::Halt(halt, pc) => Outcome::Halted { halt, pc },
        }
    }
}

/// The frame loop stopped before the transaction's end. If a read, the interrupt or a hook failed,
/// the cause is in the machine's `database_error`. Otherwise a tracer paused the run.
pub(crate) struct Interrupted;

/// The tier that a frame runs on, and where it resumes.
#[derive(Clone)]
pub(crate) enum Position {
    Plain(ResumePoint),
    /// In the plain tier after falling back to it. Such a frame never tiers up again.
    Deoptimized(ResumePoint),
    Translated(IrPosition),
}

/// The state and the state gas as a call found them.
#[derive(Clone, Copy)]
pub(crate) struct CallCheckpoint {
    pub journal: Checkpoint,
    state_gas: StateGas,
}

impl CallCheckpoint {
    /// Gives the machine the gas of its `callee`, which is about to start.
    #[inline(always)]
    fn start_callee(machine: &mut Machine<'_>) -> Self {
        let state_gas = machine.state_gas;
        machine.gas = Gas::new(machine.callee.gas);
        machine.state_gas.spilled = 0;
        Self { journal: machine.journal().checkpoint(), state_gas }
    }
}

/// A call or creation that is running, or waiting for its callee.
#[derive(Clone)]
pub(crate) struct Frame {
    pub message: Message,
    pub checkpoint: CallCheckpoint,
    pub caller_memory: MemoryMark,
    pub executable: ExecutableId,
    pub position: Position,
    /// Where the frame's stack or registers start in [`CallStack::registers`].
    pub base: usize,
    /// The frame's gas, while it waits for a callee.
    pub gas: Gas,
    /// The register for that callee's result.
    result: usize,
}

/// The frame loop's buffers, which are reused from one transaction to the next.
#[derive(Default)]
pub(crate) struct CallStack {
    pub frames: Vec<Frame>,
    pub registers: Vec<Word>,
    pub executables: Executables,
}

pub(crate) struct FrameLoop<'a> {
    pub stack: &'a mut CallStack,
    pub tier: Tier,
    pub cache: &'a TranslationCache,
    pub budget: TranslationBudget,
    pub tracer: Option<&'a mut dyn Tracer>,
    pub hook: Option<&'a mut dyn CallHook>,
}

impl FrameLoop<'_> {
    /// Runs the machine's `callee`, with all that it calls.
    #[inline]
    pub(crate) fn run(&mut self, machine: &mut Machine<'_>) -> Result<CallStatus, Interrupted> {
        self.stack.frames.clear();
        match self.begin_call(machine, 0)? {
            Some(status) => Ok(status),
            None => self.run_frames(machine),
        }
    }

    /// Ends the machine's `callee`, for which the transaction has no gas left. A tracer still sees the
    /// call, and a hook does not.
    #[cold]
    pub(crate) fn halt_before_start(&mut self, machine: &Machine<'_>) -> CallStatus {
        let status = CallStatus::Halt(Halt::OutOfGas, None);
        if let Some(tracer) = &mut self.tracer {
            let input = machine.memory.get(&machine.callee.input);
            tracer.enter(&machine.callee.describe(&machine.buffers.journal, input, 0));
            if machine.env.rules.gas.state.is_some() {
                tracer.state_gas(machine.state_gas.used);
            }
            tracer.exit(&status.clone().outcome(&[]), machine.callee.gas);
        }
        status
    }

    #[inline(never)]
    pub(crate) fn run_frames(
        &mut self,
        machine: &mut Machine<'_>,
    ) -> Result<CallStatus, Interrupted> {
        loop {
            if machine.env.interrupt.is_some() {
                machine.poll().map_err(|_| Interrupted)?;
            }
            let (frame, exit) = self.resume(machine);
            let status = match exit {
                Exit::Calls { result, in_use } => {
                    frame.gas = machine.gas;
                    frame.result = frame.base + result;
                    let base = frame.base + in_use;
                    let Some(status) = self.begin_call(machine, base)? else { continue };
                    status
                }
                Exit::Returned => self.pop_frame(machine, CallStatus::Success)?,
                Exit::Reverted => self.pop_frame(machine, CallStatus::Revert)?,
                Exit::Halted(halt, pc) => self.pop_frame(machine, CallStatus::Halt(halt, pc))?,
                Exit::TierUp | Exit::PollDue | Exit::Deopt(_) | Exit::ColdBranch(_) => continue,
                Exit::Interrupted => return Err(Interrupted),
            };
            if let CallStatus::Halt(Halt::MemoryLimit, _) = status {
                while !self.stack.frames.is_empty() {
                    self.pop_frame(machine, status.clone())?;
                }
            }
            let Some(caller) = self.stack.frames.last() else { return Ok(status) };
            self.stack.registers[caller.result] = return_to_caller(machine, caller, &status);
        }
    }

    /// Runs the innermost frame on its tier, and updates its position, which may change its tier.
    #[inline(always)]
    fn resume(&mut self, machine: &mut Machine<'_>) -> (&mut Frame, Exit) {
        let CallStack { frames, registers, executables } = &mut *self.stack;
        let frame = frames.last_mut().expect("a frame is running");
        let executable = executables.get(frame.executable);
        let rules = &machine.env.rules.opcodes;
        let code = &executable.code;
        let gas_until_tier_up = &mut executable.gas_until_tier_up;
        let exit = match (&mut frame.position, &mut self.tracer) {
            (Position::Plain(point) | Position::Deoptimized(point), Some(tracer)) => {
                plain::trace(machine, code, stack_at(registers, frame.base), point, *tracer)
            }
            (Position::Plain(point), None) => {
                let stack = stack_at::<STACK_LIMIT>(registers, frame.base);
                let exit = plain::run(machine, code, stack, point, gas_until_tier_up);
                if let Exit::TierUp = exit {
                    let opened = executable.handle(self.cache, rules, &mut self.budget);
                    let entry = opened.and_then(|(handle, code)| {
                        IrPosition::for_tier_up(handle, code, *point, &mut self.budget)
                    });
                    if entry.is_none() {
                        executable.count_deoptimization(&mut machine.buffers.stats);
                    }
                    frame.position =
                        entry.map_or(Position::Deoptimized(*point), Position::Translated);
                }
                exit
            }
            (Position::Deoptimized(point), None) => {
                plain::run(machine, code, stack_at(registers, frame.base), point, &mut { u64::MAX })
            }
            (Position::Translated(position), _) => {
                let registers = stack_at::<FRAME_REGISTERS>(registers, frame.base);
                let exit = match executable.handle(self.cache, rules, &mut self.budget) {
                    Some((handle, code)) => {
                        interpret::run(machine, code, handle, registers, position, &mut self.budget)
                    }
                    None => Exit::Deopt(ResumePoint::default()),
                };
                match exit {
                    Exit::ColdBranch(point) => frame.position = Position::Plain(point),
                    Exit::Deopt(point) => {
                        executable.count_deoptimization(&mut machine.buffers.stats);
                        frame.position = Position::Deoptimized(point);
                    }
                    _ => {}
                }
                exit
            }
        };
        (frame, exit)
    }

    /// Starts the machine's `callee`, with its registers from `base` on. Pushes a frame for it, or
    /// returns its status if it ends at once, as a precompile or an account without code does.
    #[inline(always)]
    fn begin_call(
        &mut self,
        machine: &mut Machine<'_>,
        base: usize,
    ) -> Result<Option<CallStatus>, Interrupted> {
        if self.is_observed()
            && let Some(status) = self.observe_start(machine)?
        {
            return Ok(Some(status));
        }
        let Message { kind, account, code_account, .. } = machine.callee;
        let checkpoint = CallCheckpoint::start_callee(machine);
        let executable = if kind.is_create() {
            if machine.has_collision(account).map_err(|_| Interrupted)? {
                let status = CallStatus::Halt(Halt::CreateCollision, None);
                return self.end_call(machine, checkpoint, status).map(Some);
            }
            Some(self.begin_creation(machine))
        } else {
            if matches!(kind, CallKind::Call | CallKind::StaticCall) {
                self.send_value(machine);
            }
            if machine.journal()[code_account].is_precompile {
                if machine.env.interrupt.is_some() {
                    machine.poll_before_precompile().map_err(|_| Interrupted)?;
                }
                let status = call_precompile(machine);
                return self.end_call(machine, checkpoint, status).map(Some);
            }
            match machine.code(code_account).map_err(|_| Interrupted)? {
                Some(_) => self.stack.executables.of_account(machine, code_account, self.tier),
                None => None,
            }
        };
        let Some(executable) = executable else {
            return self.end_call(machine, checkpoint, CallStatus::Success).map(Some);
        };

        machine.message = machine.callee.clone();
        if kind.is_create() {
            // The input was the init code, and a creation has no call data.
            machine.message.input.end = machine.message.input.start;
        }
        machine.depth += 1;
        let input = machine.memory.get(&machine.message.input);
        let position =
            self.stack.executables.get(executable).start_frame(input, self.tier, self.cache);
        self.stack.frames.push(Frame {
            message: machine.message.clone(),
            checkpoint,
            caller_memory: machine.memory.enter_frame(),
            executable,
            position,
            base,
            gas: Gas::default(),
            result: 0,
        });
        Ok(None)
    }

    /// Moves the value of the machine's `callee`.
    #[inline(always)]
    fn send_value(&mut self, machine: &mut Machine<'_>) {
        let Message { caller, account, value, .. } = machine.callee;
        if let Some(log) = machine.transfer(caller, account, value)
            && let Some(tracer) = &mut self.tracer
        {
            tracer.log(log);
        }
    }

    fn begin_creation(&mut self, machine: &mut Machine<'_>) -> ExecutableId {
        let account = machine.callee.account;
        let nonce = machine.env.rules.contract_nonce;
        machine.journal().mark(account, Mark::Created);
        self.send_value(machine);
        machine.journal().set_nonce(account, nonce);
        let init_code = Bytes::copy_from_slice(machine.memory.get(&machine.callee.input));
        self.stack.executables.push_init_code(Code::new(init_code), self.tier)
    }

    /// Ends the innermost frame, whose message becomes the machine's `callee` again.
    #[inline(always)]
    fn pop_frame(
        &mut self,
        machine: &mut Machine<'_>,
        mut status: CallStatus,
    ) -> Result<CallStatus, Interrupted> {
        let frame = self.stack.frames.pop().expect("a frame is running");
        machine.buffers.return_data.clear();
        if !matches!(status, CallStatus::Halt(..)) {
            machine.buffers.return_data.extend_from_slice(machine.memory.get(&machine.output));
        }
        machine.memory.leave_frame(frame.caller_memory);
        machine.depth -= 1;
        machine.callee = frame.message;
        if machine.callee.kind.is_create() {
            self.stack.executables.pop_init_code();
            if let CallStatus::Success = status
                && let Err(halt) = deploy(machine)
            {
                status = CallStatus::Halt(halt, None);
            }
        }
        self.end_call(machine, frame.checkpoint, status)
    }

    /// Ends the machine's `callee`, with or without a frame, and reverts it if it failed.
    #[inline(always)]
    fn end_call(
        &mut self,
        machine: &mut Machine<'_>,
        checkpoint: CallCheckpoint,
        mut status: CallStatus,
    ) -> Result<CallStatus, Interrupted> {
        if !matches!(status, CallStatus::Success) {
            if let Some(hook) = &mut self.hook {
                hook::calls::before_undo(machine, *hook);
            }
            undo_call(machine, checkpoint, &status);
        }
        if self.is_observed() {
            status = self.observe_end(machine, checkpoint, status)?;
        }
        if machine.env.rules.gas.state.is_some() {
            machine.return_state_gas(checkpoint.state_gas.spilled);
            self.trace_state_gas(machine);
        }
        Ok(status)
    }

    #[inline(always)]
    fn trace_state_gas(&mut self, machine: &Machine<'_>) {
        if let Some(tracer) = &mut self.tracer
            && machine.env.rules.gas.state.is_some()
        {
            tracer.state_gas(machine.state_gas.used);
        }
    }

    /// The one test that a call pays for tracers and hooks. All else is out of line.
    #[inline(always)]
    fn is_observed(&self) -> bool {
        self.tracer.is_some() | self.hook.is_some()
    }

    /// Shows the machine's `callee` to the hook and then to the tracer. If the hook keeps the call from
    /// running, this ends it and returns its status.
    #[cold]
    #[inline(never)]
    fn observe_start(
        &mut self,
        machine: &mut Machine<'_>,
    ) -> Result<Option<CallStatus>, Interrupted> {
        let answer = match &mut self.hook {
            Some(hook) => {
                // The hook sees and sets the caller's exact gas, whichever tier the caller is on.
                let caller = self.stack.frames.last_mut();
                let deferred = match caller.as_ref().map(|frame| &frame.position) {
                    Some(Position::Translated(_)) => machine.deferred_gas.into(),
                    _ => 0,
                };
                machine.gas = Gas::new(machine.gas.left() - deferred);
                let answer = hook::calls::before(machine, *hook).map_err(|_| Interrupted)?;
                if let Some(caller) = caller {
                    caller.gas = Gas::new(machine.gas.left() + deferred);
                }
                answer
            }
            None => None,
        };
        self.trace_state_gas(machine);
        if let Some(tracer) = &mut self.tracer {
            let input = machine.memory.get(&machine.callee.input);
            tracer.enter(&machine.callee.describe(&machine.buffers.journal, input, machine.depth));
        }
        let Some(status) = answer else { return Ok(None) };
        let checkpoint = CallCheckpoint::start_callee(machine);
        self.end_call(machine, checkpoint, status).map(Some)
    }

    /// Lets the hook replace the status of the machine's `callee`, and then tells the tracer.
    #[cold]
    #[inline(never)]
    fn observe_end(
        &mut self,
        machine: &mut Machine<'_>,
        mut checkpoint: CallCheckpoint,
        mut status: CallStatus,
    ) -> Result<CallStatus, Interrupted> {
        if let Some(hook) = &mut self.hook
            && let Some(new) =
                hook::calls::after(machine, *hook, &status).map_err(|_| Interrupted)?
        {
            // A call that had failed is undone already, and what the hook changed since then stays.
            if !matches!(status, CallStatus::Success) || machine.hook_buffers().keeps_changes {
                checkpoint.journal = machine.journal().checkpoint();
            }
            status = new;
            if !matches!(status, CallStatus::Success) {
                undo_call(machine, checkpoint, &status);
            }
        }
        if machine.callee.has_appended_input {
            machine.memory.truncate(machine.callee.input.start);
        }
        self.trace_state_gas(machine);
        if let Some(tracer) = &mut self.tracer {
            let outcome = status.clone().outcome(&machine.buffers.return_data);
            tracer.exit(&outcome, machine.callee_execution_gas());
        }
        Ok(status)
    }
}

/// The `N` registers from `base` on.
#[inline(always)]
fn stack_at<const N: usize>(registers: &mut Vec<Word>, base: usize) -> &mut [Word; N] {
    if registers.len() < base + N {
        registers.resize(base + N, Word::ZERO);
    }
    registers[base..].first_chunk_mut().expect("they were just made")
}

/// Makes `caller` the running frame again, and hands it the callee's unused gas and output. Returns
/// the word that the caller's instruction pushes.
#[inline(always)]
fn return_to_caller(machine: &mut Machine<'_>, caller: &Frame, status: &CallStatus) -> Word {
    let unused = std::mem::replace(&mut machine.gas, caller.gas);
    machine.gas.give_back(unused.left());
    machine.message = caller.message.clone();
    let callee = &machine.callee;
    let data = &mut machine.buffers.return_data;
    let succeeded = matches!(status, CallStatus::Success);
    if callee.kind.is_create() && succeeded {
        data.clear();
        return word::from_address(machine.buffers.journal[callee.account].address);
    }
    let len = data.len().min(callee.output.len());
    machine.memory.get_mut(&callee.output)[..len].copy_from_slice(&data[..len]);
    word::from_bool(succeeded)
}

#[inline(never)]
fn call_precompile(machine: &mut Machine<'_>) -> CallStatus {
    let callee = &machine.callee;
    let env = &machine.env;
    let address = machine.buffers.journal[callee.code_account].address;
    let input = machine.memory.get(&callee.input);
    let call = || env.precompiles.call(env.rules, address, input, callee.gas, env.precompile_calls);
    // A delegation to a precompile runs no code.
    let halt = match if callee.is_delegated { None } else { call() } {
        None => return CallStatus::Success,
        Some(Ok(output)) => {
            machine.gas = Gas::new(callee.gas - output.gas_used);
            machine.buffers.return_data.extend_from_slice(&output.bytes);
            return CallStatus::Success;
        }
        Some(Err(PrecompileError::OutOfGas)) => Halt::OutOfGas,
        Some(Err(PrecompileError::TooLarge)) => Halt::MemoryLimit,
        Some(Err(error)) => Halt::Precompile(error),
    };
    CallStatus::Halt(halt, None)
}

/// Stores the return data as the code of the machine's `callee`.
#[inline(never)]
fn deploy(machine: &mut Machine<'_>) -> Result<(), Halt> {
    let rules = machine.env.rules;
    let code = &machine.buffers.return_data;
    if rules.max_code_size.is_some_and(|limit| code.len() > limit) {
        return Err(Halt::CodeTooLarge);
    }
    if rules.reserve_ef_prefix && code.first() == Some(&0xef) {
        return Err(Halt::ReservedCodePrefix);
    }
    let len = code.len();
    if pay_for_code(machine, len).is_err() {
        machine.buffers.return_data.clear();
        return if rules.unpaid_code_fails { Err(Halt::OutOfGas) } else { Ok(()) };
    }
    let code = &machine.buffers.return_data;
    if !code.is_empty() {
        let code = Code::new(Bytes::copy_from_slice(code));
        machine.retain_bytes(code.bytes().len()).map_err(|_| Halt::MemoryLimit)?;
        machine.buffers.journal.set_code(machine.callee.account, code);
    }
    Ok(())
}

fn pay_for_code(machine: &mut Machine<'_>, len: usize) -> Result<(), Stop> {
    let prices = &machine.env.rules.gas;
    machine.gas.charge(len as u64 * u64::from(prices.code_deposit_byte))?;
    machine.gas.charge_words(len, prices.code_deposit_word)?;
    machine.charge_state_gas(len as u64 * prices.state.map_or(0, |it| u64::from(it.code_byte)))
}

/// Reverts the state changes of a call that failed, and gives their state gas back. A halt also costs the
/// call its gas and its output.
#[inline(never)]
fn undo_call(machine: &mut Machine<'_>, checkpoint: CallCheckpoint, status: &CallStatus) {
    machine.undo_state_gas(checkpoint.state_gas);
    if let CallStatus::Halt(..) = status {
        machine.gas = Gas::default();
        machine.buffers.return_data.clear();
    }
    // A touch of the RIPEMD-160 precompile's account survives a revert. Clients removed that
    // account by such a bug in block 2,675,119, and the bug became consensus.
    let keeps_touch = machine.env.rules.clear_empty_accounts;
    let journal = machine.journal();
    let ripemd = journal.find(RIPEMD160.address()).ok();
    let touched = ripemd.filter(|&id| keeps_touch && journal[id].is(Mark::Touched));
    journal.revert(checkpoint.journal);
    if let Some(id) = touched {
        journal.mark_unjournaled(id, Mark::Touched);
    }
}
