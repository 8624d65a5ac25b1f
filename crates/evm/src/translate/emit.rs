//! Turns a block's values into ops: dead code elimination, register allocation and encoding.
//!
//! A backward pass finds each value's last use. A forward pass then allocates registers linearly. A
//! value that is on the stack at the block's end prefers the register of its slot, so that a merge
//! point needs few moves.

use alloy_primitives::map::HashMap;

use super::{
    block::{Edge, Terminator},
    links::{Links, SavedPath, Target},
    merges::MergePoint,
    path::{Next, Path, Slot, canonical_stack},
    pc_map::PcMap,
    simplify::BranchFact,
    values::{Definition, ValueId, Values},
};
use crate::{
    ir::{
        arena::Writer,
        handlers,
        op::{self, LinkId, Op, OpIndex, Operand, UNLINKED, kind::*},
    },
    opcode::{SHL, SHR, properties},
    word::{self, Word},
};

/// An arena's writer, with a table that stores each constant only once.
pub(super) struct Output {
    pub writer: Writer,
    constants: HashMap<Word, Operand>,
}

impl Output {
    pub(super) fn new() -> Self {
        Self { writer: Writer::new(), constants: HashMap::default() }
    }

    pub(super) fn constant(&mut self, value: Word) -> Operand {
        *self.constants.entry(value).or_insert_with(|| self.writer.add_constant(value))
    }

    #[inline(always)]
    fn constant_slot(&mut self, value: Word) -> Slot {
        match word::to_u64(value).map(u32::try_from) {
            Some(Ok(small)) => Slot::Small(small),
            _ => Slot::Constant(self.constant(value)),
        }
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.writer.size_in_bytes() + self.constants.capacity() * size_of::<(Word, Operand)>()
    }
}

/// The last use of a value that is live after the block. Times count ops from 1, so 0 means unused.
const LIVE_OUT: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Use {
    /// The time of the last op that reads the value.
    last: u32,
    /// The value's stack slot at the end of the block. In that register it needs no move.
    wanted: Option<u16>,
    register: u16,
    /// The value is on the stack or in the known memory at the end of the block.
    is_on_path: bool,
    /// A bit for each edge of the final branch on which the value is a constant.
    constant_on: u8,
}

/// Buffers that are reused from one block to the next.
#[derive(Default)]
pub(super) struct Scratch {
    uses: Vec<Use>,
    /// For each register, the time of the last read of what it holds.
    busy_until: Vec<u32>,
    ops: Vec<Op>,
    /// The path at the end of the block, and a copy with the facts of one edge.
    saved: Path<Slot>,
    refined: Path<Slot>,
}

pub(super) struct Emitter<'a> {
    pub values: &'a Values,
    pub output: &'a mut Output,
    pub links: &'a mut Links,
    pub pc_map: &'a mut PcMap,
    pub scratch: &'a mut Scratch,
}

impl Emitter<'_> {
    /// Appends the block, which ends where `path` is, and opens its links. `inputs` are the values
    /// that registers hold at its start.
    pub(super) fn emit(mut self, inputs: &[ValueId], path: &Path<ValueId>, terminator: Terminator) {
        let height = self.find_uses(path, &terminator);
        self.scratch.ops.clear();
        self.scratch.busy_until.clear();
        for &id in inputs {
            if let Definition::Register(register) = *self.values.definition(id) {
                self.occupy(id, register.into(), 0);
            }
        }
        for (&id, time) in self.values.ops.iter().zip(1..) {
            self.operation(id, time, height);
        }

        match terminator {
            Terminator::Frame => {}
            Terminator::Branch(condition, edges) => {
                let inputs = condition.inputs.map(|id| self.operand(id));
                let op = self.push(Op { inputs, extra: [UNLINKED; 2], ..Op::new(condition.kind) });
                self.save_edges(op, path, &edges);
            }
            Terminator::Switch => {
                let (Next::Jump { switches }, Some(&target)) = (path.next, path.stack.last())
                else {
                    unreachable!("a switch stands for a jump")
                };
                let inputs = [self.operand(target); 2];
                self.push(Op { inputs, extra: [switches, 0], ..Op::new(SWITCH) });
                let target = self.save(path, Next::Speculate { switches: switches + 1 });
                for _ in 0..op::data_count(SWITCH) {
                    let op = self.push(Op { extra: [UNLINKED; 2], ..Op::new(LINKS) });
                    (0..2).for_each(|side| self.links.open(LinkId { op, side }, target));
                }
            }
            Terminator::Merge(merge_point) => {
                self.move_to_canonical(&path.stack, &merge_point.labels);
                let target = self.links.add_merge_point(merge_point);
                self.jump(path.deferred_gas, path, target);
            }
            Terminator::SlideUp(slide) => {
                self.move_to_canonical(&path.stack, &[]);
                let op = self.push(slide.to_op());
                self.pc_map.record(op, path.site());
                let height = path.stack.len() - slide.by;
                let labels = Vec::new();
                let entry = MergePoint { pc: path.pc, height, labels, has_slid: true };
                let target = self.links.add_merge_point(entry);
                self.jump(path.deferred_gas, path, target);
            }
            Terminator::SlideDown => {
                self.move_to_canonical(&path.stack, &[]);
                self.push(Op::new(SLIDE_DOWN));
                let canonical = path.with(canonical_stack(path.stack.len(), &[]), Vec::new());
                let saved = self.links.store(&canonical);
                let target = Target::Caller(self.links.add_path(saved));
                self.jump(0, path, target);
            }
            Terminator::Split => {
                let target = self.save(path, path.next);
                self.jump(0, path, target);
            }
        }
        #[cfg(test)]
        super::tests::panic_if_due();
        handlers::fuse_pairs(&mut self.scratch.ops);
        self.output.writer.append(&self.scratch.ops);
    }

    fn jump(&mut self, gas: u32, path: &Path<ValueId>, target: Target) {
        let op = self.push(Op { extra: [gas, UNLINKED], ..Op::new(JUMP) });
        self.pc_map.record(op, path.site());
        self.links.open(LinkId { op, side: 1 }, target);
    }

    /// Finds each value's last use and preferred register. Returns the stack's height at the
    /// block's end.
    fn find_uses(&mut self, path: &Path<ValueId>, terminator: &Terminator) -> usize {
        let uses = &mut self.scratch.uses;
        uses.clear();
        uses.resize(self.values.len(), Use::default());
        let height = path.stack.len();
        // The edges, as bits, that have each stack item but the top, the top, and the known memory.
        let (mut with_stack, mut with_top, mut with_memory) = (1, 1, 1);
        match terminator {
            Terminator::Frame => (with_stack, with_top, with_memory) = (0, 0, 0),
            Terminator::Switch | Terminator::Split => {}
            Terminator::Merge(_) | Terminator::SlideUp(_) | Terminator::SlideDown => {
                with_memory = 0
            }
            Terminator::Branch(condition, edges) => {
                (with_stack, with_top, with_memory) = (0b11, 0, 0b11);
                for (side, edge) in edges.iter().enumerate() {
                    with_top |= u8::from(edge.height == height) << side;
                    for (id, fact) in &edge.facts {
                        let is_constant = matches!(fact, BranchFact::Equals(_));
                        uses[id.index()].constant_on |= u8::from(is_constant) << side;
                    }
                }
                condition.inputs.iter().for_each(|id| uses[id.index()].last = LIVE_OUT);
            }
        }
        let mut keep = |id: ValueId, edges: u8, slot: Option<u16>| {
            let value = &mut uses[id.index()];
            value.is_on_path = true;
            if edges & !value.constant_on != 0 {
                value.last = LIVE_OUT;
                value.wanted = value.wanted.or(slot);
            }
        };
        for (slot, &id) in path.stack.iter().enumerate() {
            keep(id, if slot + 1 == height { with_top } else { with_stack }, Some(slot as u16));
        }
        path.memory.iter().for_each(|&(_, id)| keep(id, with_memory, None));
        for (at, &id) in self.values.ops.iter().enumerate().rev() {
            let definition = self.values.definition(id);
            if uses[id.index()].last > 0 || matches!(definition, Definition::Effect { .. }) {
                for input in definition.inputs() {
                    let input = &mut uses[input.index()];
                    input.last = input.last.max(at as u32 + 1);
                }
            }
        }
        if with_stack == 0 { 0 } else { height }
    }

    /// An op reads its inputs before it writes, so a register last read now is free.
    fn is_free(&self, register: usize, now: u32) -> bool {
        self.scratch.busy_until.get(register).is_none_or(|&until| until <= now)
    }

    #[inline]
    fn occupy(&mut self, id: ValueId, register: usize, now: u32) {
        let Scratch { uses, busy_until, .. } = &mut *self.scratch;
        if busy_until.len() <= register {
            busy_until.resize(register + 1, 0);
        }
        uses[id.index()].register = register as u16;
        busy_until[register] = uses[id.index()].last.max(now);
    }

    /// The first free register above a stack of this height, so that it is no slot's preferred
    /// register.
    fn spare_register(&self, height: usize, now: u32) -> usize {
        (height..).find(|&register| self.is_free(register, now)).expect("the range has no end")
    }

    fn operation(&mut self, id: ValueId, now: u32, height: usize) {
        let definition = self.values.definition(id);
        let (mut kind, mut inputs, mut extra) = match *definition {
            Definition::Pure { .. } if self.scratch.uses[id.index()].last == 0 => return,
            Definition::Pure { kind, .. } => (kind, definition.inputs(), [0; 2]),
            Definition::Effect { kind, displacement, deferred_gas, site, .. } => {
                self.pc_map.record(self.next_index(), site);
                (kind, definition.inputs(), [deferred_gas, displacement])
            }
            _ => return,
        };
        if let SHL | SHR = kind
            && let Some(bits) = self.values.known(inputs[0]).and_then(|bits| word::below(bits, 256))
        {
            kind = if kind == SHL { SHL_BY } else { SHR_BY } + (bits / 64) as u8;
            inputs = &inputs[1..];
            extra[0] = bits as u32 % 64;
        }

        let mut op = Op { extra, ..Op::new(kind) };
        let mut data = Op::new(INPUTS);
        for (index, &input) in inputs.iter().enumerate() {
            op.set_input(&mut data, index, self.operand(input));
        }
        if properties(kind).may_start_frame {
            let last_in_use = self.scratch.busy_until.iter().rposition(|&until| until > now);
            data.extra[0] = last_in_use.map_or(0, |register| register as u32 + 1);
        }
        if op::has_result(kind) {
            let wanted = self.scratch.uses[id.index()].wanted.map(usize::from);
            let register = wanted.filter(|&register| self.is_free(register, now));
            let register = register.unwrap_or_else(|| self.spare_register(height, now));
            self.occupy(id, register, now);
            op.result = Operand::register(register);
        }
        self.scratch.ops.push(op);
        self.scratch.ops.extend((op::data_count(kind) > 0).then_some(data));
    }

    fn next_index(&self) -> OpIndex {
        OpIndex(self.output.writer.end().0 + self.scratch.ops.len() as u32)
    }

    fn push(&mut self, op: Op) -> OpIndex {
        let index = self.next_index();
        self.scratch.ops.push(op);
        index
    }

    fn operand(&mut self, id: ValueId) -> Operand {
        match self.values.known(id) {
            Some(value) => self.output.constant(value),
            None => Operand::register(self.scratch.uses[id.index()].register.into()),
        }
    }

    /// Puts the path in [`Scratch::saved`], with each value named by where it is after the block.
    fn locate(&mut self, path: &Path<ValueId>) {
        let Scratch { uses, saved, .. } = &mut *self.scratch;
        saved.convert(
            path,
            #[inline(always)]
            |id| match self.values.definition(id) {
                Definition::Constant { value, is_label: true } => {
                    Slot::Label(value.as_limbs()[0] as u32)
                }
                Definition::Constant { value, .. } => self.output.constant_slot(*value),
                _ => Slot::Register {
                    index: uses[id.index()].register,
                    bits: self.values.bits(id) as u16,
                },
            },
        );
    }

    /// Saves the path, for translating its successor later.
    fn save(&mut self, path: &Path<ValueId>, next: Next) -> Target {
        self.locate(path);
        let saved = SavedPath { next, ..self.links.store(&self.scratch.saved) };
        Target::Path(self.links.add_path(saved))
    }

    /// Saves the path for each edge of the branch `op`, with what that edge implies.
    fn save_edges(&mut self, op: OpIndex, path: &Path<ValueId>, edges: &[Edge; 2]) {
        self.locate(path);
        let mut unrefined = None;
        for (side, edge) in edges.iter().enumerate() {
            let is_on_path = |(id, _): &(ValueId, _)| self.scratch.uses[id.index()].is_on_path;
            let mut saved = if edge.facts.iter().any(is_on_path) {
                self.refine(path, &edge.facts);
                self.links.store(&self.scratch.refined)
            } else {
                unrefined.get_or_insert_with(|| self.links.store(&self.scratch.saved)).clone()
            };
            saved.stack.end = saved.stack.start + edge.height as u32;
            let id = self.links.add_path(SavedPath { pc: edge.pc, next: edge.next, ..saved });
            self.links.open(LinkId { op, side }, Target::Path(id));
        }
    }

    /// Makes [`Scratch::refined`] a copy of [`Scratch::saved`] in which `facts` hold.
    fn refine(&mut self, path: &Path<ValueId>, facts: &[(ValueId, BranchFact)]) {
        let Scratch { saved, refined, .. } = &mut *self.scratch;
        refined.convert(saved, |slot| slot);
        let stack = path.stack.iter().zip(&mut refined.stack);
        let memory =
            path.memory.iter().zip(&mut refined.memory).map(|((_, id), (_, slot))| (id, slot));
        for (id, slot) in stack.chain(memory) {
            match (facts.iter().find(|(other, _)| other == id), &mut *slot) {
                (Some((_, BranchFact::Equals(value))), Slot::Register { .. }) => {
                    *slot = self.output.constant_slot(*value);
                }
                (Some((_, BranchFact::FitsBits(most))), Slot::Register { bits, .. }) => {
                    *bits = usize::from(*bits).min(*most) as u16;
                }
                _ => {}
            }
        }
    }

    /// Emits the parallel move that puts each stack item in the register of its slot, except
    /// `labels`.
    fn move_to_canonical(&mut self, stack: &[ValueId], labels: &[(u16, u32)]) {
        let mut labels = labels.iter().map(|&(slot, _)| usize::from(slot)).peekable();
        let mut sources: Vec<Option<Operand>> = (stack.iter().enumerate())
            .map(|(slot, &id)| {
                let source = labels.next_if_eq(&slot).is_none().then(|| self.operand(id));
                source.filter(|&source| source != Operand::register(slot))
            })
            .collect();
        let slot_of = |source: Operand| {
            Some(source.index()).filter(|&at| !source.is_constant() && at < stack.len())
        };
        let mut readers = vec![0u16; stack.len()];
        sources.iter().filter_map(|&source| slot_of(source?)).for_each(|slot| readers[slot] += 1);

        // A register that no remaining move reads can be written, which may free its own source in
        // turn.
        for start in 0..stack.len() {
            let mut slot = start;
            while readers[slot] == 0
                && let Some(source) = sources[slot].take()
            {
                self.copy(slot, source);
                let Some(freed) = slot_of(source) else { break };
                readers[freed] -= 1;
                slot = freed;
            }
        }
        // Only cycles remain. Each is broken with a spare register.
        for start in 0..stack.len() {
            let mut slot = start;
            if sources[start].is_some() {
                self.copy(stack.len(), Operand::register(start));
            }
            while let Some(source) = sources[slot].take() {
                self.copy(
                    slot,
                    if source.index() == start { Operand::register(stack.len()) } else { source },
                );
                slot = source.index();
            }
        }
    }

    fn copy(&mut self, register: usize, source: Operand) {
        self.push(Op { result: Operand::register(register), inputs: [source; 2], ..Op::new(MOVE) });
    }
}
