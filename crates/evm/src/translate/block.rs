//! Builds one block, by abstract interpretation of the bytecode along one path.
//!
//! The builder's stack holds SSA values, so `PUSH`, `DUP`, `SWAP` and `POP` leave no op. It follows
//! jumps whose targets are constants, and branches whose conditions are. It stops at any other jump
//! or branch, at a merge point, at the frame's end, or when the block is too long.

use super::{
    merges::{MergePoint, Merges, fingerprint},
    path::{Next, Path},
    pc_map::PcMap,
    simplify::{BranchFact, Condition, Facts},
    values::{Definition, Inputs, ValueId, Values},
};
use crate::{
    Code, OpcodeRules,
    code::push_operand,
    ir::{
        op::kind::{CHECK, IF_EQ},
        window::{Caller, SLID_HEIGHT, Slide},
    },
    opcode::{
        properties::{Class, MemoryWrite, Stability},
        *,
    },
    plain::ResumePoint,
    rules::fixed_price,
    word::{self, Word},
};

/// A block ends after about this many ops, which bounds the registers and constants that it needs.
pub(super) const MAX_OPS: usize = 256;

/// A block also ends after this many instructions, so that translation never runs far beyond what
/// the frame's gas pays for.
const MAX_INSTRUCTIONS: usize = 2_048;

/// The most static gas that may be deferred between two checks. It bounds how far a frame runs on
/// after it is out of gas.
const MAX_UNCHECKED_GAS: u32 = 1_024;

/// How many words of memory a path tracks.
const MAX_KNOWN_WORDS: usize = 12;

/// One of the two successors of a branch. The rest of its path is the block's.
pub(super) struct Edge {
    pub pc: usize,
    pub next: Next,
    /// The height of its stack, which lacks the jump's target if the jump is not taken.
    pub height: usize,
    pub facts: Facts,
}

/// How a block ends. The builder's path is then at that end.
#[allow(clippy::large_enum_variant)] // There is one at a time, and a box would be allocated for each block.
pub(super) enum Terminator {
    /// Its last op ends the frame.
    Frame,
    /// A conditional branch: the edge where the test holds, and then the other.
    Branch(Condition, [Edge; 2]),
    /// A jump to a target that is not a constant.
    Switch,
    /// A jump to a merge point.
    Merge(MergePoint),
    /// A call to a recursive function.
    SlideUp(Slide),
    /// The path leaves a recursive function's window, and continues in its caller's.
    SlideDown,
    /// The block ends for any other reason, and the path continues in a new block or in the plain
    /// tier.
    Split,
}

/// The static gas of each opcode that no fork changes, which spares most a search through the rules.
static FIXED_PRICES: [Option<u16>; 256] = {
    let mut prices = [None; 256];
    let mut opcode = 0;
    while opcode < prices.len() {
        if let Some(price) = fixed_price(opcode as u8) {
            assert!(price <= u16::MAX as u64);
            prices[opcode] = Some(price as u16);
        }
        opcode += 1;
    }
    prices
};

pub(super) struct Builder<'a> {
    pub code: &'a Code,
    pub rules: &'a OpcodeRules,
    pub pc_map: &'a mut PcMap,
    pub merges: &'a mut Merges,
    pub values: &'a mut Values,
    pub path: &'a mut Path<ValueId>,
    /// The result of [`Self::find_labels`].
    pub labels: &'a mut Vec<(u16, u32)>,
    /// The translator's count of work, which grows with each instruction and each scan of the
    /// stack.
    pub work: &'a mut usize,
}

/// Why the block ends. It is small, as every instruction's result has room for one.
#[derive(Clone, Copy)]
enum BlockEnd {
    Frame,
    Branch(ValueId),
    Switch,
    /// The merge point's labels are in [`Builder::labels`].
    Merge,
    SlideUp {
        by: u16,
        caller: u16,
    },
    SlideDown,
    Split,
}

impl Builder<'_> {
    /// Builds the block. If the path is at a [`Next::Speculate`], `guess` is the jump's run-time
    /// target.
    pub(super) fn build(mut self, guess: Option<Word>) -> Terminator {
        if let (Next::Speculate { switches }, Some(guess), Some(&target)) =
            (self.path.next, guess, self.path.stack.last())
        {
            self.path.next = Next::Jump { switches };
            let guess = self.values.constant(guess);
            let inputs = [target, guess];
            let condition = Condition { kind: IF_EQ, inputs, is_negated: false };
            let facts = self.values.known(guess).map(|value| (target, BranchFact::Equals(value)));
            let edges = [self.edge(facts.into_iter().collect()), self.edge(Facts::new())];
            return Terminator::Branch(condition, edges);
        }
        let mut stop = BlockEnd::Split;
        for _ in 0..MAX_INSTRUCTIONS {
            *self.work += 1;
            if let Err(cause) = self.advance() {
                stop = cause;
                break;
            }
        }
        let Path { pc, deferred_gas, has_slid, .. } = *self.path;
        let height = self.path.stack.len();
        match stop {
            BlockEnd::Frame => Terminator::Frame,
            BlockEnd::Branch(value) => self.branch(value),
            BlockEnd::Switch => Terminator::Switch,
            BlockEnd::Merge => {
                Terminator::Merge(MergePoint { pc, height, labels: self.labels.clone(), has_slid })
            }
            BlockEnd::SlideUp { by, caller } => {
                let entry = ResumePoint { pc, height };
                Terminator::SlideUp(Slide { by: by.into(), caller, entry, deferred_gas })
            }
            BlockEnd::SlideDown => Terminator::SlideDown,
            BlockEnd::Split => Terminator::Split,
        }
    }

    /// An edge that continues the path as it is.
    fn edge(&self, facts: Facts) -> Edge {
        Edge { pc: self.path.pc, next: self.path.next, height: self.path.stack.len(), facts }
    }

    /// Interprets one instruction, or completes a jump.
    fn advance(&mut self) -> Result<(), BlockEnd> {
        if let Next::Jump { .. } = self.path.next {
            return self.jump();
        }
        let pc = self.path.pc;
        let opcode = self.code.bytes().get(pc).copied().unwrap_or(STOP);
        if self.values.ops.len() >= MAX_OPS {
            return Err(BlockEnd::Split);
        }
        if opcode == JUMPDEST {
            self.pass_jumpdest()?;
        }
        let Some((inputs, outputs)) = stack_effect_at(opcode, self.code.bytes(), pc) else {
            self.path.next = Next::Deopt;
            return Err(BlockEnd::Split);
        };
        let height = self.path.stack.len();
        if self.path.has_slid && inputs > height {
            return Err(BlockEnd::SlideDown);
        }
        let limit = if self.path.has_slid { SLID_HEIGHT } else { STACK_LIMIT };
        let fits = inputs <= height && height - inputs + outputs <= limit;
        let price =
            FIXED_PRICES[usize::from(opcode)].map(u64::from).or_else(|| self.rules.price(opcode));
        let Some(price) = price.filter(|_| fits) else {
            self.path.next = Next::Deopt;
            return Err(BlockEnd::Split);
        };
        self.path.next = Next::Instruction;
        self.path.deferred_gas += price as u32;
        if self.path.deferred_gas - self.path.checked_gas > MAX_UNCHECKED_GAS
            && !properties(opcode).always_checks_gas
        {
            self.effect(CHECK, &[]);
        }
        self.instruction(opcode)?;
        if self.path.next == Next::Instruction {
            self.path.pc += instruction_size(self.code.bytes(), pc);
        }
        Ok(())
    }

    /// Finds the stack slots that hold labels, each with its pc, bottom first.
    fn find_labels(&mut self) {
        *self.work += self.path.stack.len() / 8;
        self.labels.clear();
        let slots = self.path.stack.iter().zip(0..);
        self.labels.extend(slots.filter_map(|(&id, at)| Some((at, self.values.label(id)?))));
    }

    /// Continues through the `JUMPDEST` at the pc, or ends the block if that is a merge point.
    fn pass_jumpdest(&mut self) -> Result<(), BlockEnd> {
        self.find_labels();
        // A recursion that did not get a window would be inlined without end, so it merges without
        // its labels.
        let recurs = copies_of_last(self.labels) > 2;
        if recurs || self.merges.avoids_duplication {
            self.labels.clear();
        }
        let point =
            fingerprint((self.path.pc, self.path.stack.len(), &self.labels, self.path.has_slid));
        if self.path.next == Next::Entry {
            self.merges.force_merge(point);
        } else if self.merges.should_merge(point, self.path.predecessor) || recurs {
            return Err(BlockEnd::Merge);
        }
        self.path.predecessor = point;
        Ok(())
    }

    /// Follows the jump whose target is on top of the stack. Within a window, a jump to an unknown
    /// target with no label left on the stack is taken for the recursive function's return.
    fn jump(&mut self) -> Result<(), BlockEnd> {
        let Some(target) = self.path.stack.last().and_then(|&id| self.values.known(id)) else {
            let is_first_try = self.path.next == Next::Jump { switches: 0 };
            let returns = self.path.has_slid
                && is_first_try
                && !self.path.stack.iter().any(|id| id.is_label());
            return Err(if returns { BlockEnd::SlideDown } else { BlockEnd::Switch });
        };
        let target = self.code.jump_destinations().check(target).ok_or(BlockEnd::Split)?;
        let path = &mut *self.path;
        let after_jump = path.pc + 1;
        path.stack.pop();
        path.predecessor = fingerprint((path.predecessor, path.pc));
        path.segment = self.pc_map.start_segment(target, path.deferred_gas, path.site());
        (path.pc, path.next) = (target, Next::Instruction);
        self.recursive_call(after_jump).map_or(Ok(()), Err)
    }

    /// The slide for the jump just made, if that calls a recursive function. A function counts as
    /// recursive once it is called with a return address that is already on the stack.
    fn recursive_call(&mut self, after_jump: usize) -> Option<BlockEnd> {
        self.find_labels();
        let copies = copies_of_last(self.labels);
        let (floor, return_address) = self.labels.pop()?;
        let Path { pc, has_slid, .. } = *self.path;
        // Compilers put the return address right after the call's jump.
        if copies > 1 && return_address as usize == after_jump {
            self.merges.recursive.insert(pc);
        }
        let by = usize::from(floor);
        let height = self.path.stack.len();
        if !self.merges.recursive.contains(&pc) || by == 0 || height - by > SLID_HEIGHT / 4 {
            return None;
        }
        let caller =
            self.merges.number(Caller { height: by, labels: self.labels.clone(), has_slid })?;
        Some(BlockEnd::SlideUp { by: floor, caller })
    }

    /// Ends the block at a `JUMPI` whose target is on top of the stack and whose condition is
    /// `value`.
    fn branch(self, value: ValueId) -> Terminator {
        let mut taken = self.edge(self.values.facts(value, false));
        taken.next = Next::Jump { switches: 0 };
        let mut not_taken = self.edge(self.values.facts(value, true));
        not_taken.height -= 1;
        not_taken.pc += 1;
        let condition = self.values.condition(value);
        Terminator::Branch(
            condition,
            if condition.is_negated { [not_taken, taken] } else { [taken, not_taken] },
        )
    }

    /// Applies an instruction to the stack, which has its inputs and room for its outputs.
    fn instruction(&mut self, opcode: u8) -> Result<(), BlockEnd> {
        let pc = self.path.pc;
        let stack = &mut self.path.stack;
        let (count, outputs) = stack_effect(opcode);
        let bottom = stack.len() - count;
        let top = stack.len().wrapping_sub(1);
        match (properties(opcode).class, opcode) {
            (_, JUMPDEST) => {}
            (_, POP) => stack.truncate(bottom),
            (Class::Dup, _) => stack.push(stack[bottom]),
            (Class::Swap, _) => stack.swap(bottom, top),
            (Class::DeepStack, _) => {
                let op = DeepStackOp::at(self.code.bytes(), pc).expect("it has a stack effect");
                let (inputs, outputs) = op.stack_effect();
                let bottom = stack.len() - inputs;
                stack.resize(bottom + outputs, stack[bottom]);
                op.apply(&mut stack[bottom..]);
            }
            (Class::Push, _) => {
                let code = self.code.bytes();
                let size = immediate_size(opcode);
                let value = push_operand(code, pc, size);
                // Unless the code is very short, a one-byte constant is far more likely a number
                // than a return address.
                let is_label = (size > 1 || code.len() <= 256)
                    && self.code.jump_destinations().check(value).is_some();
                stack.push(match u32::try_from(value) {
                    Ok(small) => self.values.small(small, is_label),
                    Err(_) => self.values.constant(value),
                });
            }
            (_, JUMP) => self.path.next = Next::Jump { switches: 0 },
            (_, JUMPI) => {
                let value = stack.swap_remove(bottom);
                match self.values.known(value) {
                    None => return Err(BlockEnd::Branch(value)),
                    Some(Word::ZERO) => stack.truncate(bottom),
                    Some(_) => self.path.next = Next::Jump { switches: 0 },
                }
            }
            _ => {
                let mut inputs = Inputs::default();
                stack.drain(bottom..).rev().zip(&mut inputs).for_each(|(id, input)| *input = id);
                let result = self.operation(opcode, &inputs[..count]);
                self.path.stack.extend((outputs > 0).then_some(result));
            }
        }
        if properties(opcode).ends_frame { Err(BlockEnd::Frame) } else { Ok(()) }
    }

    fn operation(&mut self, opcode: u8, inputs: &[ValueId]) -> ValueId {
        match opcode {
            PC => self.values.constant(word::from_usize(self.path.pc)),
            CODESIZE => self.values.constant(word::from_usize(self.code.bytes().len())),
            EXP => self.exp(inputs[0], inputs[1]),
            MLOAD => self.mload(inputs[0]),
            MSTORE => {
                self.invalidate_memory(properties(MSTORE).memory_write, inputs);
                self.note_word(inputs[0], inputs[1]);
                self.access(MSTORE, inputs[0], inputs[1])
            }
            _ => match properties(opcode).class {
                Class::Pure => self.values.compute(opcode, inputs),
                Class::Read(Stability::None) => self.values.without_cse(opcode, inputs),
                Class::Read(_) => self.values.with_cse(opcode, inputs),
                _ => {
                    self.invalidate_memory(properties(opcode).memory_write, inputs);
                    if properties(opcode).may_start_frame {
                        self.values.ops_before_call = self.values.ops.len();
                    }
                    self.effect(opcode, inputs)
                }
            },
        }
    }

    fn effect(&mut self, kind: u8, given: &[ValueId]) -> ValueId {
        let mut inputs = Inputs::default();
        inputs[..given.len()].copy_from_slice(given);
        self.path.checked_gas = self.path.deferred_gas;
        let definition = Definition::Effect {
            kind,
            inputs,
            displacement: 0,
            deferred_gas: self.path.deferred_gas,
            site: self.path.site(),
        };
        self.values.add(definition, self.values.result_bits(kind, given))
    }

    /// Adds an `MLOAD` or `MSTORE`. If its offset is a value plus a constant, the constant becomes
    /// the op's displacement.
    fn access(&mut self, kind: u8, offset: ValueId, value: ValueId) -> ValueId {
        let sum = self
            .values
            .defined_by(ADD, offset)
            .and_then(|[base, addend]| Some((base, self.offset(addend)?)));
        let (base, displacement) = sum.unwrap_or((offset, 0));
        let mut inputs = Inputs::default();
        let deferred_gas = self.path.deferred_gas;
        let site = self.path.site();
        (inputs[0], inputs[1]) = (base, value);
        self.values.add(Definition::Effect { kind, inputs, displacement, deferred_gas, site }, 256)
    }

    /// With a constant exponent, the whole price of `EXP` is static and the result can often be
    /// folded.
    fn exp(&mut self, base: ValueId, exponent: ValueId) -> ValueId {
        let Some(power) = self.values.known(exponent) else {
            return self.effect(EXP, &[base, exponent]);
        };
        let result = match (self.values.known(base), word::to_u64(power)) {
            (Some(base), Some(_)) => self.values.constant(word::exp(base, power)),
            (None, Some(2)) => self.values.compute(MUL, &[base, base]),
            _ => return self.effect(EXP, &[base, exponent]),
        };
        let path = &mut *self.path;
        path.deferred_gas += self.rules.exponent_price(power) as u32;
        path.segment = self.pc_map.start_segment(path.pc + 1, path.deferred_gas, path.site());
        result
    }

    /// The value of `id`, if it is a constant that fits 32 bits.
    fn offset(&self, id: ValueId) -> Option<u32> {
        word::to_u64(self.values.known(id)?)?.try_into().ok()
    }

    fn mload(&mut self, offset: ValueId) -> ValueId {
        let wanted = self.offset(offset);
        let value = match self.path.memory.iter().position(|&(at, _)| Some(at) == wanted) {
            Some(known) => self.path.memory.remove(known).1,
            None => self.access(MLOAD, offset, offset),
        };
        self.note_word(offset, value);
        value
    }

    /// Records that memory holds `value` at `offset`, if that is a constant.
    fn note_word(&mut self, offset: ValueId, value: ValueId) {
        let Some(offset) = self.offset(offset) else { return };
        if self.path.memory.len() == MAX_KNOWN_WORDS {
            self.path.memory.remove(0);
        }
        self.path.memory.push((offset, value));
    }

    /// Forgets each known word of memory that an instruction with these inputs may overwrite.
    fn invalidate_memory(&mut self, write: MemoryWrite, inputs: &[ValueId]) {
        let constant = |input: u8| self.offset(inputs[usize::from(input)]);
        let (offset, len) = match write {
            MemoryWrite::Nothing => return,
            MemoryWrite::Bytes { offset_input, len } => (constant(offset_input), Some(len.into())),
            MemoryWrite::Range { offset_input, len_input } => {
                (constant(offset_input), constant(len_input))
            }
            MemoryWrite::Anything => (None, None),
        };
        match (offset.map(u64::from), len) {
            (_, Some(0)) => {}
            (None, _) => self.path.memory.clear(),
            (Some(start), _) => {
                let end = len.map_or(u64::MAX, |len| start + u64::from(len));
                self.path
                    .memory
                    .retain(|&(at, _)| u64::from(at) + 32 <= start || u64::from(at) >= end);
            }
        }
    }
}

/// How often the topmost label is on the stack.
fn copies_of_last(labels: &[(u16, u32)]) -> usize {
    labels.iter().filter(|label| labels.last().is_some_and(|last| last.1 == label.1)).count()
}
