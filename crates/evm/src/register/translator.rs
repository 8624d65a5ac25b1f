//! Translates one contract, a block at a time, as its links are first followed.

use std::sync::Arc;

use alloy_primitives::map::HashMap;

use super::{
    arena::Arena,
    block::{Builder, MAX_OPS},
    emit::{Emitter, Output, Scratch, Target},
    merges::{Meeting, Merges},
    op::{LinkId, MAX_CONSTANTS, Op, OpIndex, Operand, REGISTERS, UNLINKED, kind::IF_EQ},
    path::{Next, Path, Slot, stack_in_order},
    trail::{Site, Trail},
    values::{Definition, ValueId, Values},
    window::CALLER_REGISTER,
};
use crate::{
    Code, Halt, OpcodeRules,
    frames::Exit,
    gas::Gas,
    opcode::STACK_LIMIT,
    plain::Place,
    word::{self, Word},
};

/// The work allowed for each byte of code, and for any code. A unit of work is an instruction
/// followed, an op written, or a stack slot that a block hands on: at most some 32 bytes.
const WORK_PER_BYTE: usize = 64;
const BASE_WORK: usize = 1 << 16;

/// Keeps links, pcs and the gas owed within 32 bits, whatever the size of the code.
const MAX_WORK: usize = 1 << 22;
const MAX_OWED: u32 = 1 << 30;

/// The most constants that one block adds: its ops' inputs, and its stack and memory.
const CONSTANTS_PER_BLOCK: usize = 8 * MAX_OPS + STACK_LIMIT + 64;

pub(super) struct Translator {
    rules: OpcodeRules,
    output: Output,
    open_links: HashMap<LinkId, Target>,
    meetings: HashMap<Meeting, OpIndex>,
    merges: Merges,
    trail: Trail,
    work: usize,
    budget: usize,
    /// The transaction that asks may do no more translation.
    pub is_paused: bool,
    /// What the open links and the meetings point to.
    stored_bytes: usize,
    values: Values,
    scratch: Scratch,
}

impl Translator {
    /// Translates the first block.
    pub(super) fn new(code: &Code, rules: &OpcodeRules) -> Self {
        let mut translator = Self {
            rules: *rules,
            output: Output::new(),
            open_links: HashMap::default(),
            meetings: HashMap::default(),
            merges: Merges::default(),
            trail: Trail::default(),
            work: 0,
            budget: (BASE_WORK + WORK_PER_BYTE.saturating_mul(code.bytes().len().min(MAX_WORK)))
                .min(MAX_WORK),
            is_paused: false,
            stored_bytes: 0,
            values: Values::default(),
            scratch: Scratch::default(),
        };
        translator.meeting(code, &Meeting::default());
        translator
    }

    pub(super) fn arena(&self) -> &Arc<Arena> {
        self.output.writer.arena()
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        let maps = self.open_links.capacity() * size_of::<(LinkId, Target)>()
            + self.meetings.capacity() * size_of::<(Meeting, OpIndex)>();
        let parts =
            self.output.size_in_bytes() + self.merges.size_in_bytes() + self.trail.size_in_bytes();
        size_of::<Self>()
            + maps
            + parts
            + self.stored_bytes
            + self.values.size_in_bytes()
            + self.scratch.size_in_bytes()
    }

    pub(super) fn work(&self) -> usize {
        self.work
    }

    fn is_exhausted(&self) -> bool {
        self.is_paused
            || self.work > self.budget
            || self.output.writer.constant_count() + CONSTANTS_PER_BLOCK > MAX_CONSTANTS
    }

    /// The code for a place where paths meet. `None` if the budget does not allow it.
    pub(super) fn meeting(&mut self, code: &Code, meeting: &Meeting) -> Option<OpIndex> {
        if let Some(&start) = self.meetings.get(meeting) {
            return Some(start);
        }
        if self.is_exhausted() {
            return None;
        }
        let stack = stack_in_order(meeting.height, &meeting.labels);
        let (pc, stretch) = (meeting.pc, self.trail.start_stretch(meeting.pc, 0, Site::default()));
        let path = Path {
            pc,
            next: Next::Root,
            stack,
            memory: Vec::new(),
            owed: 0,
            checked: 0,
            stretch,
            origin: 0,
            has_slid: meeting.has_slid,
        };
        let start = self.translate(code, &path, None);
        self.stored_bytes += size_of_val(&*meeting.labels);
        self.meetings.insert(meeting.clone(), start);
        Some(start)
    }

    /// Where a frame goes that has come to an open link: to an op, or out of this tier with its
    /// stack in order and its gas exact.
    pub(super) fn follow(
        &mut self,
        link: LinkId,
        code: &Code,
        registers: &mut [Word; REGISTERS],
        gas: &mut Gas,
    ) -> Result<OpIndex, Exit> {
        if let Some(start) = self.output.writer.target(link) {
            return Ok(start);
        }
        let start = match self.open_links[&link].clone() {
            Target::Meeting(meeting) => self.meeting(code, &meeting).ok_or_else(|| {
                for (place, pc) in meeting.labels {
                    registers[usize::from(place)] = word::from_u64(pc.into());
                }
                Exit::Untranslated(Place { pc: meeting.pc, height: meeting.height })
            })?,
            Target::Caller(callee) => {
                let number = registers[CALLER_REGISTER];
                let path = self.with_caller(&callee, number.to());
                if self.is_exhausted() {
                    return Err(self.leave(
                        &path,
                        self.jump_target(&path, registers),
                        code,
                        registers,
                        gas,
                    ));
                }
                self.try_caller(number, [Target::Path(path.into()), Target::Caller(callee)])
            }
            Target::Path(path) => {
                let target = self.jump_target(&path, registers);
                let is_for_plain = path.next == Next::Plain
                    || target
                        .is_some_and(|target| code.jump_destinations().check(target).is_none());
                if is_for_plain || path.owed > MAX_OWED || self.is_exhausted() {
                    return Err(self.leave(&path, target, code, registers, gas));
                }
                self.translate(code, &path, target)
            }
        };
        self.stored_bytes -=
            self.open_links.remove(&link).map_or(0, |target| target.size_in_bytes());
        self.output.writer.connect(link, start);
        Ok(start)
    }

    /// The path as it is in the window of the caller with this number.
    fn with_caller(&self, callee: &Path<Slot>, number: usize) -> Path<Slot> {
        let caller = &self.merges.callers[number];
        Path {
            stack: stack_in_order(caller.height + callee.stack.len(), &caller.labels),
            has_slid: caller.has_slid,
            // A return has slid down as far as it should.
            next: if let Next::Jump { .. } = callee.next {
                Next::Jump { switches: 1 }
            } else {
                callee.next
            },
            ..callee.clone()
        }
    }

    /// A block that goes the first way if the caller has this number, and else the second.
    fn try_caller(&mut self, number: Word, ways: [Target; 2]) -> OpIndex {
        let op = self.output.writer.end();
        let inputs = [Operand::register(CALLER_REGISTER), self.output.constant(number)];
        self.output.writer.append(&[Op { inputs, extra: [UNLINKED; 2], ..Op::new(IF_EQ) }]);
        for (side, target) in ways.into_iter().enumerate() {
            self.work += target.size_in_bytes() / 16;
            self.stored_bytes += target.size_in_bytes();
            self.open_links.insert(LinkId { op, side }, target);
        }
        op
    }

    /// Where the jump that the path is at goes this time.
    fn jump_target(&self, path: &Path<Slot>, registers: &[Word; REGISTERS]) -> Option<Word> {
        let is_jump = matches!(path.next, Next::Jump { .. } | Next::Guess { .. });
        path.stack.last().filter(|_| is_jump).map(|&slot| self.read(slot, registers))
    }

    fn read(&self, slot: Slot, registers: &[Word; REGISTERS]) -> Word {
        match slot {
            Slot::Register { index, .. } => registers[usize::from(index)],
            Slot::Label(value) | Slot::Small(value) => word::from_u64(value.into()),
            Slot::Constant(operand) => self.output.writer.constant(operand),
        }
    }

    /// Hands a frame to the plain tier, or halts it. `target` is that of the jump that it is at.
    fn leave(
        &self,
        path: &Path<Slot>,
        target: Option<Word>,
        code: &Code,
        registers: &mut [Word; REGISTERS],
        gas: &mut Gas,
    ) -> Exit {
        if gas.charge(path.owed.into()).is_err() {
            return self.out_of_gas(path.site(), code, *gas);
        }
        let place = match target.map(|target| code.jump_destinations().check(target).ok_or(target))
        {
            None => Place { pc: path.pc, height: path.stack.len() },
            Some(Ok(pc)) => Place { pc, height: path.stack.len() - 1 },
            Some(Err(target)) => return Exit::Halted(Halt::BadJump(target), Some(path.pc)),
        };
        let stack: Vec<Word> = path.stack.iter().map(|&slot| self.read(slot, registers)).collect();
        registers[..stack.len()].copy_from_slice(&stack);
        Exit::Untranslated(place)
    }

    /// The instruction that an op which can fail stands for.
    pub(super) fn site(&self, op: OpIndex) -> Site {
        self.trail.site(op).expect("ops that can fail are recorded")
    }

    /// The halt of a frame that cannot pay what it owes at `site`.
    pub(super) fn out_of_gas(&self, site: Site, code: &Code, gas: Gas) -> Exit {
        Exit::Halted(
            Halt::OutOfGas,
            Some(self.trail.first_unpaid(site, gas.left(), code.bytes(), &self.rules)),
        )
    }

    fn translate(&mut self, code: &Code, path: &Path<Slot>, guess: Option<Word>) -> OpIndex {
        let start = self.output.writer.end();
        self.merges.is_frugal = self.work > self.budget / 2;
        let (path, inputs) = self.import(path);
        self.work += path.stack.len();
        let Self {
            rules,
            trail,
            merges,
            values,
            work,
            output,
            scratch,
            open_links,
            stored_bytes,
            ..
        } = self;
        let end = Builder { code, rules, trail, merges, values, path, work }.build(guess);
        Emitter { values, output, trail, scratch }.emit(&inputs, &end, |link, target| {
            *stored_bytes += target.size_in_bytes();
            open_links.insert(link, target);
        });
        self.work += (self.output.writer.end().0 - start.0) as usize;
        start
    }

    /// Starts a block's values. Also gives those that are in registers.
    fn import(&mut self, path: &Path<Slot>) -> (Path<ValueId>, Vec<ValueId>) {
        self.values.clear();
        let mut in_register: Vec<Option<ValueId>> = Vec::with_capacity(path.stack.len() + 16);
        let path = path.map(|&slot| match slot {
            Slot::Register { index, bits } => {
                in_register.resize(in_register.len().max(usize::from(index) + 1), None);
                *in_register[usize::from(index)].get_or_insert_with(|| {
                    self.values.add(Definition::Register(index), bits.into())
                })
            }
            Slot::Label(pc) => {
                let value = word::from_u64(pc.into());
                self.values.add(Definition::Constant { value, is_label: true }, value.bit_len())
            }
            Slot::Small(value) => self.values.constant(word::from_u64(value.into())),
            Slot::Constant(operand) => self.values.constant(self.output.writer.constant(operand)),
        });
        (path, in_register.into_iter().flatten().collect())
    }
}
