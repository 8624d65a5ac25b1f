//! Turns a block's values into ops: dead code elimination, register allocation and encoding.
//!
//! A backward pass finds each value's last use. A forward pass then allocates registers linearly. A
//! value that is on the stack at the block's end prefers the register of its slot, so that a merge
//! point needs few moves.

use alloy_primitives::map::HashMap;

use super::{
    block::{Edge, Terminator},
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

/// What to translate when an unlinked link is first followed.
#[derive(Clone)]
pub(super) enum Target {
    Path(std::sync::Arc<Path<Slot>>),
    MergePoint(MergePoint),
    /// A path that has just slid down, and so lacks the stack of its caller.
    Caller(std::sync::Arc<Path<Slot>>),
}

impl Target {
    /// The memory that it holds. The buckets of a switch share one path, so each counts a part of
    /// it.
    pub(super) fn size_in_bytes(&self) -> usize {
        match self {
            Self::Path(path) if matches!(path.next, Next::Speculate { .. }) => {
                path.size_in_bytes() / op::SWITCH_BUCKETS
            }
            Self::Path(path) | Self::Caller(path) => path.size_in_bytes(),
            Self::MergePoint(merge_point) => size_of_val(&*merge_point.labels),
        }
    }
}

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
}

/// Buffers that are reused from one block to the next.
#[derive(Default)]
pub(super) struct Scratch {
    uses: Vec<Use>,
    /// For each register, the time of the last read of what it holds.
    busy_until: Vec<u32>,
    ops: Vec<Op>,
}

impl Scratch {
    pub(super) fn size_in_bytes(&self) -> usize {
        self.uses.capacity() * size_of::<Use>()
            + self.busy_until.capacity() * size_of::<u32>()
            + self.ops.capacity() * size_of::<Op>()
    }
}

pub(super) struct Emitter<'a> {
    pub values: &'a Values,
    pub output: &'a mut Output,
    pub pc_map: &'a mut PcMap,
    pub scratch: &'a mut Scratch,
}

impl Emitter<'_> {
    /// Appends the block, and gives each of its links to `open`. `inputs` are the values that
    /// registers hold at its start.
    pub(super) fn emit(
        mut self,
        inputs: &[ValueId],
        terminator: &Terminator,
        mut open: impl FnMut(LinkId, Target),
    ) {
        let height = self.find_uses(terminator);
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
                for (side, Edge { path, facts }) in edges.iter().enumerate() {
                    open(LinkId { op, side }, self.save(path, path.next, facts));
                }
            }
            Terminator::Switch(path) => {
                let (Next::Jump { switches }, Some(&target)) = (path.next, path.stack.last())
                else {
                    unreachable!("a switch stands for a jump")
                };
                let inputs = [self.operand(target); 2];
                self.push(Op { inputs, extra: [switches, 0], ..Op::new(SWITCH) });
                let target = self.save(path, Next::Speculate { switches: switches + 1 }, &[]);
                for _ in 0..op::data_count(SWITCH) {
                    let op = self.push(Op { extra: [UNLINKED; 2], ..Op::new(LINKS) });
                    (0..2).for_each(|side| open(LinkId { op, side }, target.clone()));
                }
            }
            Terminator::Merge(merge_point, path) => {
                self.move_to_canonical(&path.stack, &merge_point.labels);
                open(self.jump(path.deferred_gas, path), Target::MergePoint(merge_point.clone()));
            }
            Terminator::SlideUp(slide, path) => {
                self.move_to_canonical(&path.stack, &[]);
                let op = self.push(slide.to_op());
                self.pc_map.record(op, path.site());
                let height = path.stack.len() - slide.by;
                let labels = Vec::new();
                let entry = MergePoint { pc: path.pc, height, labels, has_slid: true };
                open(self.jump(path.deferred_gas, path), Target::MergePoint(entry));
            }
            Terminator::SlideDown(path) => {
                self.move_to_canonical(&path.stack, &[]);
                self.push(Op::new(SLIDE_DOWN));
                let stack = canonical_stack(path.stack.len(), &[]);
                let memory = Vec::new();
                let canonical_path = Path { stack, memory, ..path.map(|_| Slot::Small(0)) };
                open(self.jump(0, path), Target::Caller(canonical_path.into()));
            }
            Terminator::Split(path) => open(self.jump(0, path), self.save(path, path.next, &[])),
        }
        #[cfg(test)]
        super::tests::panic_if_due();
        handlers::fuse_pairs(&mut self.scratch.ops);
        self.output.writer.append(&self.scratch.ops);
    }

    fn jump(&mut self, gas: u32, path: &Path<ValueId>) -> LinkId {
        let op = self.push(Op { extra: [gas, UNLINKED], ..Op::new(JUMP) });
        self.pc_map.record(op, path.site());
        LinkId { op, side: 1 }
    }

    /// Finds each value's last use and preferred register. Returns the stack's height at the
    /// block's end.
    fn find_uses(&mut self, terminator: &Terminator) -> usize {
        let uses = &mut self.scratch.uses;
        uses.clear();
        uses.resize(self.values.len(), Use::default());
        let mut height = 0;
        let mut keep =
            |path: &Path<ValueId>, with_memory: bool, facts: &[(ValueId, BranchFact)]| {
                height = height.max(path.stack.len());
                let count = if with_memory { usize::MAX } else { path.stack.len() };
                for (slot, &id) in path.values().take(count).enumerate() {
                    if !matches!(fact(facts, id), Some(BranchFact::Equals(_))) {
                        let value = &mut uses[id.index()];
                        value.last = LIVE_OUT;
                        value.wanted =
                            value.wanted.or((slot < path.stack.len()).then_some(slot as u16));
                    }
                }
            };
        match terminator {
            Terminator::Frame => {}
            Terminator::Switch(path) | Terminator::Split(path) => keep(path, true, &[]),
            Terminator::Merge(_, path)
            | Terminator::SlideUp(_, path)
            | Terminator::SlideDown(path) => keep(path, false, &[]),
            Terminator::Branch(condition, edges) => {
                edges.iter().for_each(|edge| keep(&edge.path, true, &edge.facts));
                condition.inputs.iter().for_each(|id| uses[id.index()].last = LIVE_OUT);
            }
        }
        for (at, &id) in self.values.ops.iter().enumerate().rev() {
            let definition = self.values.definition(id);
            if uses[id.index()].last > 0 || matches!(definition, Definition::Effect { .. }) {
                for input in definition.inputs() {
                    let input = &mut uses[input.index()];
                    input.last = input.last.max(at as u32 + 1);
                }
            }
        }
        height
    }

    /// An op reads its inputs before it writes, so a register last read now is free.
    fn is_free(&self, register: usize, now: u32) -> bool {
        self.scratch.busy_until.get(register).is_none_or(|&until| until <= now)
    }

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

    /// Saves the path, with `facts` applied, for translating a successor later.
    fn save(
        &mut self,
        path: &Path<ValueId>,
        next: Next,
        facts: &[(ValueId, BranchFact)],
    ) -> Target {
        let slots = path.map(|&id| {
            let (known, bits) = match fact(facts, id) {
                Some(BranchFact::Equals(value)) => (Some(value), 0),
                Some(BranchFact::FitsBits(bits)) => {
                    (self.values.known(id), bits.min(self.values.bits(id)))
                }
                None => (self.values.known(id), self.values.bits(id)),
            };
            match (known, self.values.label(id)) {
                (_, Some(pc)) => Slot::Label(pc),
                (Some(value), _) => u32::try_from(value)
                    .map_or_else(|_| Slot::Constant(self.output.constant(value)), Slot::Small),
                (None, _) => Slot::Register {
                    index: self.scratch.uses[id.index()].register,
                    bits: bits as u16,
                },
            }
        });
        Target::Path(Path { next, ..slots }.into())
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

fn fact(facts: &[(ValueId, BranchFact)], id: ValueId) -> Option<BranchFact> {
    facts.iter().find(|(other, _)| *other == id).map(|(_, fact)| *fact)
}
