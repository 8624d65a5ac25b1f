//! Translates one contract, a block at a time, as its links are first followed.

use std::sync::Arc;

use alloy_primitives::map::HashMap;

use super::{
    arena::Arena,
    block::{Builder, MAX_OPS},
    emit::{Emitter, Output, Scratch, Target},
    merges::{Meeting, Merges},
    op::{LinkId, MAX_CONSTANTS, OpIndex, REGISTERS},
    path::{Next, Path, Slot},
    trail::{Site, Trail},
    values::{Definition, ValueId, Values},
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
/// followed, an op written, or eight stack slots looked at.
const WORK_PER_BYTE: usize = 48;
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
    /// What the open links and the meetings point to.
    stored_bytes: usize,
    values: Values,
    scratch: Scratch,
}

impl Translator {
    /// Translates the first block, at [`OpIndex::START`].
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

    fn is_exhausted(&self) -> bool {
        self.work > self.budget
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
        let mut stack: Vec<_> =
            (0..meeting.height as u16).map(|index| Slot::Register { index, bits: 256 }).collect();
        meeting.labels.iter().for_each(|&(place, pc)| stack[usize::from(place)] = Slot::Label(pc));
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
            Target::Path(path) => {
                let is_jump = matches!(path.next, Next::Jump { .. } | Next::Guess { .. });
                let target =
                    path.stack.last().filter(|_| is_jump).map(|&slot| self.read(slot, registers));
                let will_halt = path.next == Next::Halt
                    || target
                        .is_some_and(|target| code.jump_destinations().check(target).is_none());
                if will_halt || path.owed > MAX_OWED || self.is_exhausted() {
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
        self.work += path.stack.len() / 2;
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
