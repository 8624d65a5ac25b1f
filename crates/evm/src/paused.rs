//! A transaction that can be paused, cloned and inspected, for debuggers.
//!
//! A [`Paused`] owns the buffers that an [`Evm`](crate::Evm) otherwise lends to a transaction. Each
//! resumption builds a machine around them, and runs it in the plain tier.

use std::{mem, ops::Range, sync::Arc};

use alloy_primitives::{Address, Log, U256};

use crate::{
    Block, Call, CallHook, Code, Database, Execution, Tier, Tracer, TransactError, Transaction,
    TranslationCache,
    frames::{CallStack, FrameLoop, Position},
    gas::Gas,
    machine::{Buffers, Env, Machine, Memory, Message, StateGas},
    state::{AccountId, Slots},
    transact,
    translate::TranslationBudget,
    validation::Costs,
};

/// A transaction that is stopped between two instructions, for [`Evm::resume`](crate::Evm::resume).
/// A clone continues independently of the original.
pub struct Paused {
    tx: Arc<Transaction>,
    /// `None` until the transaction has started.
    sender: Option<AccountId>,
    /// The block as a hook has left it, between two runs.
    block: Option<Block>,
    buffers: Buffers,
    memory: Memory,
    stack: CallStack,
    machine: SavedMachine,
}

/// The fields of a [`Machine`] that must outlast it while the transaction is paused.
#[derive(Clone, Default)]
struct SavedMachine {
    gas: Gas,
    state_gas: StateGas,
    message: Message,
    callee: Message,
    output: Range<usize>,
    depth: usize,
    retained_bytes: usize,
}

/// A call that is running, or waiting for another.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FrameView<'a> {
    /// The call as it started. A creation's input is its `code`, and is empty here.
    pub call: Call<'a>,
    /// The code that the frame runs.
    pub code: &'a Code,
    /// The pc of the frame's next instruction.
    pub pc: usize,
    /// The frame's stack, bottom first.
    pub stack: &'a [U256],
    /// The frame's memory.
    pub memory: &'a [u8],
    /// The frame's gas, not counting what it has passed to a callee.
    pub gas_left: u64,
}

/// A slot that the transaction has read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct SlotView {
    pub address: Address,
    pub key: U256,
    /// The slot's value when the transaction began.
    pub original: U256,
    pub value: U256,
}

impl Clone for Paused {
    fn clone(&self) -> Self {
        let mut buffers = Buffers::default();
        let CallStack { frames, registers, executables } = &self.stack;
        let last = frames.last().map(|frame| frame.checkpoint.journal).unwrap_or_default();
        buffers.journal = self.buffers.journal.compact_copy(last);
        buffers.hook = self.buffers.hook.clone();
        buffers.return_data = self.buffers.return_data.clone();
        let registers = registers[..self.registers_in_use().min(registers.len())].to_vec();
        let stack =
            CallStack { frames: frames.clone(), registers, executables: executables.plain_copy() };
        Self {
            tx: self.tx.clone(),
            block: self.block.clone(),
            buffers,
            memory: self.memory.trimmed(),
            stack,
            machine: self.machine.clone(),
            ..*self
        }
    }
}

impl Paused {
    /// A transaction that has not started.
    pub fn new(tx: Transaction) -> Self {
        Self {
            tx: tx.into(),
            sender: None,
            block: None,
            buffers: Buffers::default(),
            memory: Memory::default(),
            stack: CallStack::default(),
            machine: SavedMachine::default(),
        }
    }

    /// The transaction that is being run.
    pub fn transaction(&self) -> &Transaction {
        &self.tx
    }

    fn registers_in_use(&self) -> usize {
        self.stack
            .frames
            .last()
            .map_or(0, |frame| frame.base + resume_point(&frame.position).height)
    }

    /// Roughly how many bytes a clone takes.
    pub fn size(&self) -> usize {
        let Buffers { journal, return_data, .. } = &self.buffers;
        let frames =
            size_of_val(&self.stack.frames[..]) + size_of::<U256>() * self.registers_in_use();
        size_of::<Self>() + frames + journal.size() + return_data.len() + self.memory.in_use()
    }

    /// How many calls are under way: none before it starts and after it ends.
    pub fn depth(&self) -> usize {
        self.stack.frames.len()
    }

    /// The call at `depth`, where 0 is the transaction's own.
    pub fn frame(&self, depth: usize) -> Option<FrameView<'_>> {
        let frames = &self.stack.frames;
        let journal = &self.buffers.journal;
        let frame = frames.get(depth)?;
        let callee = frames.get(depth + 1);
        let message = &frame.message;
        let point = resume_point(&frame.position);
        let creations = frames[..depth].iter().filter(|it| it.message.kind.is_create()).count();
        let call = message.describe(journal, self.memory.get(&message.input), depth);
        let next_mark = frames.get(depth + 2).map(|it| it.caller_memory);
        Some(FrameView {
            call,
            code: self.stack.executables.code(frame.executable, creations),
            pc: point.pc,
            stack: &self.stack.registers
                [frame.base..callee.map_or(frame.base + point.height, |it| it.base)],
            memory: callee.map_or(self.memory.frame(), |it| {
                let mut range = self.memory.of_caller(it.caller_memory, next_mark);
                if it.message.has_appended_input {
                    range.end = it.message.input.start;
                }
                self.memory.get(&range)
            }),
            gas_left: if callee.is_some() { frame.gas } else { self.machine.gas }.left(),
        })
    }

    /// The gas that only [state gas](crate::StateGasSchedule) may draw on.
    pub fn reservoir(&self) -> u64 {
        self.machine.state_gas.reservoir
    }

    /// The output of the running frame's last call.
    pub fn return_data(&self) -> &[u8] {
        &self.buffers.return_data
    }

    /// The logs so far, without those of calls that failed.
    pub fn logs(&self) -> &[Log] {
        &self.buffers.journal.logs
    }

    /// The storage slots that the transaction has used, in order of first access.
    pub fn storage(&self) -> impl Iterator<Item = SlotView> {
        self.slots(&self.buffers.journal.storage)
    }

    /// The transient storage slots that the transaction has written, in order of first write.
    pub fn transient_storage(&self) -> impl Iterator<Item = SlotView> {
        self.slots(&self.buffers.journal.transient)
    }

    fn slots<'a>(&'a self, slots: &'a Slots) -> impl Iterator<Item = SlotView> {
        let address = |owner: AccountId| self.buffers.journal[owner].address;
        slots.all().iter().map(move |it| SlotView {
            address: address(it.owner),
            key: it.key,
            original: it.original,
            value: it.value,
        })
    }

    pub(crate) fn run(
        &mut self,
        env: Env<'_>,
        costs: &Costs,
        database: &mut dyn Database,
        cache: &TranslationCache,
        tracer: &mut dyn Tracer,
        hook: Option<&mut dyn CallHook>,
    ) -> Result<Option<Execution>, TransactError> {
        if self.sender.is_some() && self.stack.frames.is_empty() {
            return Ok(None);
        }
        if let Some(block) = self.block.take() {
            *env.block = block;
        }
        let mut machine =
            Machine::new(env, database, &mut self.buffers, mem::take(&mut self.memory));
        machine.can_pause = true;
        self.machine.exchange(&mut machine);
        let mut frames = FrameLoop {
            stack: &mut self.stack,
            tier: Tier::Plain,
            cache,
            budget: TranslationBudget::MAX,
            tracer: Some(tracer),
            hook: hook.map(|hook| hook as &mut dyn CallHook),
        };
        let mut advance = || {
            let (sender, status) = match self.sender {
                Some(sender) => (sender, frames.run_frames(&mut machine)),
                None => {
                    let prepared = transact::pre_execution(&mut machine, costs)?;
                    (*self.sender.insert(prepared.sender), prepared.run(&mut machine, &mut frames))
                }
            };
            match (status, machine.database_error.take()) {
                (Ok(status), _) => {
                    transact::post_execution(&mut machine, sender, costs, status).map(Some)
                }
                (_, error) => error.map_or(Ok(None), |error| Err(error.into())),
            }
        };
        let result = advance();
        self.machine.exchange(&mut machine);
        self.block = Some(machine.env.block.clone());
        self.memory = machine.memory;
        if result.is_err() {
            self.stack.frames.clear();
        }
        result
    }
}

impl SavedMachine {
    fn exchange(&mut self, machine: &mut Machine<'_>) {
        mem::swap(&mut self.gas, &mut machine.gas);
        mem::swap(&mut self.state_gas, &mut machine.state_gas);
        mem::swap(&mut self.message, &mut machine.message);
        mem::swap(&mut self.callee, &mut machine.callee);
        mem::swap(&mut self.output, &mut machine.output);
        mem::swap(&mut self.depth, &mut machine.depth);
        mem::swap(&mut self.retained_bytes, &mut machine.retained_bytes);
    }
}

fn resume_point(position: &Position) -> crate::plain::ResumePoint {
    match position {
        Position::Plain(point) | Position::Deoptimized(point) => *point,
        Position::Translated(_) => unreachable!("a traced frame is never translated"),
    }
}
