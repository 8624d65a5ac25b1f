//! The frame loop: starts calls and creations, runs each on a tier, and ends it.
//!
//! Frames are data, so the depth of calls never reaches the host's stack.

use alloy_primitives::{Address, Bytes};
use pila_evm_precompiles::{PrecompileError, RIPEMD160};

use crate::{
    Call, CallKind, Code, Halt, Outcome, Tier, Tracer, TranslationCache,
    executables::{ExecutableId, Executables},
    gas::{self, Gas},
    machine::{Machine, MemoryMark, Message, Stop},
    opcode::STACK_LIMIT,
    plain::{self, Place},
    register::{Allowance, FRAME_REGISTERS, Progress},
    state::{Checkpoint, Mark},
    word::{self, Word},
};

/// Why a tier gave a frame back.
pub(crate) enum Exit {
    /// With the machine's `output`.
    Returned,
    Reverted,
    Halted(Halt, Option<usize>),
    /// The machine's `callee` is to run. Registers from `in_use` on are free meanwhile.
    Calls {
        result: usize,
        in_use: usize,
    },
    /// The plain tier has spent its patience, and stands at a `JUMPDEST`.
    Hot,
    /// The plain tier stands at a `JUMPDEST`, and it is time to poll the interrupt.
    PollDue,
    /// The register tier cannot go on, and has put the stack in order.
    Untranslated(Place),
    /// See the type of this name.
    Interrupted,
}

impl Exit {
    /// For any stop but [`Stop::Call`].
    #[inline]
    pub(crate) fn stopped(stop: Stop, pc: impl FnOnce() -> Option<usize>) -> Self {
        match stop {
            Stop::Return => Self::Returned,
            Stop::Revert => Self::Reverted,
            _ => stop.halt().map_or(Self::Interrupted, |halt| Self::Halted(halt, pc())),
        }
    }
}

/// How a message ended. Its output is in the machine's return data, and its unused gas in `gas`.
#[derive(Clone)]
pub(crate) enum Ending {
    Success,
    Revert,
    Halt(Halt, Option<usize>),
}

impl Ending {
    pub(crate) fn outcome(self, output: &[u8]) -> Outcome {
        let output = if output.is_empty() { Bytes::new() } else { Bytes::copy_from_slice(output) };
        match self {
            Self::Success => Outcome::Returned(output),
            Self::Revert => Outcome::Reverted(output),
            Self::Halt(halt, pc) => Outcome::Halted { halt, pc },
        }
    }
}

/// A read failed or the interrupt fired, and the cause is in the machine's `database_error`; or else a
/// tracer paused.
pub(crate) struct Interrupted;

#[derive(Clone)]
pub(crate) enum Position {
    Plain(Place),
    /// Where translation gave up, it stays given up for the frame.
    PlainForGood(Place),
    Translated(Progress),
}

#[derive(Clone)]
pub(crate) struct Frame {
    pub message: Message,
    pub checkpoint: Checkpoint,
    pub caller_memory: MemoryMark,
    pub executable: ExecutableId,
    pub position: Position,
    /// Where its stack, or its registers, start among those of all frames.
    pub base: usize,
    /// While it waits: its gas, and the register for the callee's result.
    pub gas: Gas,
    result: usize,
}

/// The frame loop's buffers, which serve one transaction after another.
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
    pub allowance: Allowance,
    pub tracer: Option<&'a mut dyn Tracer>,
}

impl FrameLoop<'_> {
    /// Runs the machine's `callee`, with all that it calls.
    #[inline]
    pub(crate) fn run(&mut self, machine: &mut Machine<'_>) -> Result<Ending, Interrupted> {
        self.stack.frames.clear();
        match self.start(machine, 0)? {
            Some(ending) => Ok(ending),
            None => self.run_frames(machine),
        }
    }

    #[inline(never)]
    pub(crate) fn run_frames(&mut self, machine: &mut Machine<'_>) -> Result<Ending, Interrupted> {
        loop {
            if machine.setting.interrupt.is_some() {
                machine.poll().map_err(|_| Interrupted)?;
            }
            let (frame, exit) = self.resume(machine);
            let ending = match exit {
                Exit::Calls { result, in_use } => {
                    (frame.gas, frame.result) = (machine.gas, frame.base + result);
                    let base = frame.base + in_use;
                    let Some(ending) = self.start(machine, base)? else { continue };
                    ending
                }
                Exit::Returned => self.finish(machine, Ending::Success),
                Exit::Reverted => self.finish(machine, Ending::Revert),
                Exit::Halted(halt, pc) => self.finish(machine, Ending::Halt(halt, pc)),
                Exit::Hot | Exit::PollDue | Exit::Untranslated(_) => continue,
                Exit::Interrupted => return Err(Interrupted),
            };
            if let Ending::Halt(Halt::MemoryLimit, _) = ending {
                while !self.stack.frames.is_empty() {
                    self.finish(machine, ending.clone());
                }
            }
            let Some(caller) = self.stack.frames.last() else { return Ok(ending) };
            self.stack.registers[caller.result] = hand_back(machine, caller, &ending);
        }
    }

    /// Runs the innermost frame on its tier, and notes where it is to go on.
    #[inline(always)]
    fn resume(&mut self, machine: &mut Machine<'_>) -> (&mut Frame, Exit) {
        let CallStack { frames, registers, executables } = &mut *self.stack;
        let frame = frames.last_mut().expect("a frame is running");
        let executable = executables.get(frame.executable);
        let rules = &machine.setting.rules.opcodes;
        let (code, patience) = (&executable.code, &mut executable.patience);
        let exit = match (&mut frame.position, &mut self.tracer) {
            (Position::Plain(place) | Position::PlainForGood(place), Some(tracer)) => {
                plain::trace(machine, code, stack_at(registers, frame.base), place, *tracer)
            }
            (Position::Plain(place), None) => {
                let stack = stack_at::<STACK_LIMIT>(registers, frame.base);
                let exit = plain::run(machine, code, stack, place, patience);
                if let Exit::Hot = exit {
                    let opened = executable.program(rules, &mut self.allowance);
                    let entry = opened.and_then(|(program, code)| {
                        program.entry_at(code, *place, &mut self.allowance)
                    });
                    frame.position =
                        entry.map_or(Position::PlainForGood(*place), Position::Translated);
                }
                exit
            }
            (Position::PlainForGood(place), None) => {
                plain::run(machine, code, stack_at(registers, frame.base), place, &mut { u64::MAX })
            }
            (Position::Translated(progress), _) => {
                let registers = stack_at::<FRAME_REGISTERS>(registers, frame.base);
                let exit = match executable.program(rules, &mut self.allowance) {
                    Some((program, code)) => {
                        program.run(machine, code, registers, progress, &mut self.allowance)
                    }
                    None => Exit::Untranslated(Place::default()),
                };
                if let Exit::Untranslated(place) = exit {
                    frame.position = Position::PlainForGood(place);
                }
                exit
            }
        };
        (frame, exit)
    }

    /// Starts the machine's `callee`. Gives its ending if it needs no frame.
    #[inline(always)]
    fn start(
        &mut self,
        machine: &mut Machine<'_>,
        base: usize,
    ) -> Result<Option<Ending>, Interrupted> {
        let Message { kind, caller, account, code_account, value, gas, .. } = machine.callee;
        if let Some(tracer) = &mut self.tracer {
            tracer.enter(&describe(machine));
        }
        machine.gas = Gas::new(gas);
        let checkpoint = machine.journal().checkpoint();
        let executable = if kind.is_create() {
            if machine.is_taken(account).map_err(|_| Interrupted)? {
                let ending = Ending::Halt(Halt::CreateCollision, None);
                return Ok(Some(self.settle(machine, checkpoint, ending)));
            }
            Some(self.begin_creation(machine))
        } else {
            if matches!(kind, CallKind::Call | CallKind::StaticCall) {
                machine.journal().transfer(caller, account, value);
            }
            if machine.journal()[code_account].is_precompile {
                if machine.setting.interrupt.is_some() {
                    machine.poll_before_precompile().map_err(|_| Interrupted)?;
                }
                let ending = call_precompile(machine);
                return Ok(Some(self.settle(machine, checkpoint, ending)));
            }
            match machine.code(code_account).map_err(|_| Interrupted)? {
                Some(_) => {
                    self.stack.executables.of_account(machine, code_account, self.tier, self.cache)
                }
                None => None,
            }
        };
        let Some(executable) = executable else {
            return Ok(Some(self.settle(machine, checkpoint, Ending::Success)));
        };

        machine.message = machine.callee.clone();
        if kind.is_create() {
            machine.message.input = 0..0;
        }
        machine.depth += 1;
        let is_hot = self.stack.executables.get(executable).patience == 0;
        self.stack.frames.push(Frame {
            message: machine.message.clone(),
            checkpoint,
            caller_memory: machine.memory.enter_frame(),
            executable,
            position: if is_hot {
                Position::Translated(Progress::default())
            } else {
                Position::Plain(Place::default())
            },
            base,
            gas: Gas::default(),
            result: 0,
        });
        Ok(None)
    }

    fn begin_creation(&mut self, machine: &mut Machine<'_>) -> ExecutableId {
        let Message { caller, account, value, .. } = machine.callee;
        let nonce = machine.setting.rules.contract_nonce;
        let journal = machine.journal();
        journal.mark(account, Mark::Created);
        journal.transfer(caller, account, value);
        journal.set_nonce(account, nonce);
        let init_code = Bytes::copy_from_slice(machine.memory.get(&machine.callee.input));
        self.stack.executables.push_init_code(Code::new(init_code), self.tier)
    }

    /// Ends the innermost frame, whose message becomes the machine's `callee` again.
    #[inline(always)]
    fn finish(&mut self, machine: &mut Machine<'_>, mut ending: Ending) -> Ending {
        let frame = self.stack.frames.pop().expect("a frame is running");
        machine.buffers.return_data.clear();
        if !matches!(ending, Ending::Halt(..)) {
            machine.buffers.return_data.extend_from_slice(machine.memory.get(&machine.output));
        }
        machine.memory.leave_frame(frame.caller_memory);
        machine.depth -= 1;
        machine.callee = frame.message;
        if machine.callee.kind.is_create() {
            self.stack.executables.pop_init_code();
            if let Ending::Success = ending
                && let Err(halt) = deploy(machine)
            {
                ending = Ending::Halt(halt, None);
            }
        }
        self.settle(machine, frame.checkpoint, ending)
    }

    /// Undoes the machine's `callee` if it failed.
    #[inline(always)]
    fn settle(
        &mut self,
        machine: &mut Machine<'_>,
        checkpoint: Checkpoint,
        ending: Ending,
    ) -> Ending {
        if !matches!(ending, Ending::Success) {
            revert(machine, checkpoint);
        }
        if let Ending::Halt(..) = ending {
            machine.gas = Gas::default();
            machine.buffers.return_data.clear();
        }
        if let Some(tracer) = &mut self.tracer {
            let outcome = ending.clone().outcome(&machine.buffers.return_data);
            tracer.exit(&outcome, machine.callee.gas - machine.gas.left());
        }
        ending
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

/// Makes `caller` the running frame again, and gives what its instruction pushes.
#[inline(always)]
fn hand_back(machine: &mut Machine<'_>, caller: &Frame, ending: &Ending) -> Word {
    let unused = std::mem::replace(&mut machine.gas, caller.gas);
    machine.gas.give_back(unused.left());
    machine.message = caller.message.clone();
    let (callee, data) = (&machine.callee, &mut machine.buffers.return_data);
    let succeeded = matches!(ending, Ending::Success);
    if callee.kind.is_create() && succeeded {
        data.clear();
        return word::from_address(machine.buffers.journal[callee.account].address);
    }
    let len = data.len().min(callee.output.len());
    machine.memory.get_mut(&callee.output)[..len].copy_from_slice(&data[..len]);
    word::from_bool(succeeded)
}

#[inline(never)]
fn call_precompile(machine: &mut Machine<'_>) -> Ending {
    let (callee, setting) = (&machine.callee, &machine.setting);
    let address = machine.buffers.journal[callee.code_account].address;
    let call = || {
        setting.precompiles.call(
            setting.rules,
            address,
            machine.memory.get(&callee.input),
            callee.gas,
        )
    };
    // A delegation to a precompile runs no code.
    let halt = match if callee.is_delegated { None } else { call() } {
        None => return Ending::Success,
        Some(Ok(output)) => {
            machine.gas = Gas::new(callee.gas - output.gas_used);
            machine.buffers.return_data.extend_from_slice(&output.bytes);
            return Ending::Success;
        }
        Some(Err(PrecompileError::OutOfGas)) => Halt::OutOfGas,
        Some(Err(PrecompileError::TooLarge)) => Halt::MemoryLimit,
        Some(Err(error)) => Halt::Precompile(error),
    };
    Ending::Halt(halt, None)
}

/// Stores the return data as the code of the machine's `callee`.
#[inline(never)]
fn deploy(machine: &mut Machine<'_>) -> Result<(), Halt> {
    let (rules, code) = (machine.setting.rules, &mut machine.buffers.return_data);
    if rules.max_code_size.is_some_and(|limit| code.len() > limit) {
        return Err(Halt::CodeTooLarge);
    }
    if rules.reserve_ef_prefix && code.first() == Some(&0xef) {
        return Err(Halt::ReservedCodePrefix);
    }
    if machine.gas.charge(code.len() as u64 * gas::CODE_BYTE).is_err() {
        code.clear();
        return if rules.unpaid_code_fails { Err(Halt::OutOfGas) } else { Ok(()) };
    }
    if !code.is_empty() {
        let code = Code::new(Bytes::copy_from_slice(code));
        machine.retain_bytes(code.bytes().len()).map_err(|_| Halt::MemoryLimit)?;
        machine.buffers.journal.deploy(machine.callee.account, code);
    }
    Ok(())
}

/// A touch of RIPEMD-160's account outlasts a revert: clients once removed that account so, in
/// block 2,675,119, and the fault became the rule.
#[inline(never)]
fn revert(machine: &mut Machine<'_>, checkpoint: Checkpoint) {
    let keeps_touch = machine.setting.rules.clear_empty_accounts;
    let journal = machine.journal();
    let ripemd = journal.find(RIPEMD160.address()).ok();
    let touched = ripemd.filter(|&id| keeps_touch && journal[id].is(Mark::Touched));
    journal.revert(checkpoint);
    if let Some(id) = touched {
        journal.mark_for_good(id, Mark::Touched);
    }
}

#[cold]
fn describe<'m>(machine: &'m Machine<'_>) -> Call<'m> {
    let callee = &machine.callee;
    let address_of = |id| -> Address { machine.buffers.journal[id].address };
    Call {
        kind: callee.kind,
        caller: address_of(callee.caller),
        address: address_of(callee.account),
        code_address: address_of(callee.code_account),
        value: callee.value,
        input: machine.memory.get(&callee.input),
        gas: callee.gas,
        depth: machine.depth,
    }
}
