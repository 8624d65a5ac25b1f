//! The translator of one contract. It adds a block whenever a frame reaches an unlinked branch.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use alloy_primitives::map::HashMap;

use super::{
    block::{Builder, MAX_OPS},
    emit::{Emitter, Output, Scratch, Target},
    merges::{MergePoint, Merges},
    path::{Next, Path, Slot, canonical_stack},
    pc_map::{PcMap, Site},
    values::{Definition, ValueId, Values},
};
use crate::{
    Code, Halt, OpcodeRules,
    frames::Exit,
    gas::Gas,
    ir::{
        arena::Arena,
        op::{LinkId, MAX_CONSTANTS, Op, OpIndex, Operand, REGISTERS, UNLINKED, kind::IF_EQ},
        text::Listing,
        window::CALLER_REGISTER,
    },
    opcode::STACK_LIMIT,
    plain::ResumePoint,
    word::{self, Word},
};

/// A contract's limit on work is `BASE_WORK`, plus this for each byte of its code. A unit of work
/// is an instruction interpreted, an op written, or a stack slot passed to a block. It takes at
/// most about 32 bytes of memory.
const WORK_PER_BYTE: usize = 64;
const BASE_WORK: usize = 1 << 16;

/// These two keep links, pcs and deferred gas within 32 bits, whatever the size of the code.
const MAX_WORK: usize = 1 << 22;
const MAX_DEFERRED_GAS: u32 = 1 << 30;

/// The most constants that one block adds: its ops' inputs, and its stack and memory.
const CONSTANTS_PER_BLOCK: usize = 8 * MAX_OPS + STACK_LIMIT + 64;

pub(crate) struct Translator {
    rules: OpcodeRules,
    output: Output,
    /// What to translate for each link that is still unlinked.
    open_links: HashMap<LinkId, Target>,
    /// The first op of each merge point that has been translated.
    merge_points: HashMap<MergePoint, OpIndex>,
    merges: Merges,
    pc_map: PcMap,
    work: usize,
    work_limit: usize,
    /// The transaction that holds the lock has spent its translation budget.
    pub(super) is_budget_spent: bool,
    has_failed: bool,
    /// The heap memory behind `open_links` and `merge_points`.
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
            merge_points: HashMap::default(),
            merges: Merges::default(),
            pc_map: PcMap::default(),
            work: 0,
            work_limit: (BASE_WORK
                + WORK_PER_BYTE.saturating_mul(code.bytes().len().min(MAX_WORK)))
            .min(MAX_WORK),
            is_budget_spent: false,
            has_failed: false,
            stored_bytes: 0,
            values: Values::default(),
            scratch: Scratch::default(),
        };
        translator.merge_point(code, &MergePoint::default());
        translator
    }

    pub(super) fn arena(&self) -> &Arc<Arena> {
        self.output.writer.arena()
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        let maps = self.open_links.capacity() * size_of::<(LinkId, Target)>()
            + self.merge_points.capacity() * size_of::<(MergePoint, OpIndex)>();
        let parts =
            self.output.size_in_bytes() + self.merges.size_in_bytes() + self.pc_map.size_in_bytes();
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

    /// Whether translating has panicked, after which nothing more is translated.
    pub(super) fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub(super) fn listing(&self) -> String {
        Listing::new(&self.output.writer).to_string()
    }

    /// Adds a block with `translate`. Returns `None` if translation has stopped, or `translate`
    /// panics.
    ///
    /// A panic is a bug of ours, but it need not fail the transaction. The published ops, their
    /// open links and their entries in the pc map are only ever added to, so frames in them can
    /// still run and deoptimise. Whatever else the panic left half done serves only further
    /// translation.
    fn extend(&mut self, translate: impl FnOnce(&mut Self) -> OpIndex) -> Option<OpIndex> {
        if self.has_stopped() {
            return None;
        }
        let start = panic::catch_unwind(AssertUnwindSafe(|| translate(self))).ok();
        self.has_failed = start.is_none();
        start
    }

    fn has_stopped(&self) -> bool {
        self.has_failed
            || self.is_budget_spent
            || self.work > self.work_limit
            || self.output.writer.constant_count() + CONSTANTS_PER_BLOCK > MAX_CONSTANTS
    }

    /// The first op for a frame that tiers up at `point`, or `None` if translation has stopped.
    pub(crate) fn entry_at(&mut self, code: &Code, point: ResumePoint) -> Option<OpIndex> {
        let ResumePoint { pc, height } = point;
        self.merge_point(code, &MergePoint { pc, height, ..MergePoint::default() })
    }

    /// The first op of a merge point's block, which is translated if it is new. Returns `None` if
    /// it is new and translation has stopped.
    fn merge_point(&mut self, code: &Code, merge_point: &MergePoint) -> Option<OpIndex> {
        if let Some(&start) = self.merge_points.get(merge_point) {
            return Some(start);
        }
        let start = self.extend(|this| {
            let path = Path {
                pc: merge_point.pc,
                next: Next::Entry,
                stack: canonical_stack(merge_point.height, &merge_point.labels),
                memory: Vec::new(),
                deferred_gas: 0,
                checked_gas: 0,
                segment: this.pc_map.start_segment(merge_point.pc, 0, Site::default()),
                predecessor: 0,
                has_slid: merge_point.has_slid,
            };
            this.translate(code, &path, None)
        })?;
        self.stored_bytes += size_of_val(&*merge_point.labels);
        self.merge_points.insert(merge_point.clone(), start);
        Some(start)
    }

    /// Translates the target of a link that a frame has reached, and returns its first op. If that
    /// cannot be done, returns the frame's exit instead: a halt, or a deoptimisation.
    pub(crate) fn follow(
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
            Target::MergePoint(merge_point) => {
                self.merge_point(code, &merge_point).ok_or_else(|| {
                    // The jump has charged the gas, and has left only the labels out of the stack.
                    for (slot, pc) in merge_point.labels {
                        registers[usize::from(slot)] = word::from_u64(pc.into());
                    }
                    Exit::Deopt(ResumePoint { pc: merge_point.pc, height: merge_point.height })
                })?
            }
            Target::Caller(callee) => {
                let number = registers[CALLER_REGISTER];
                let path = Arc::new(self.with_caller(&callee, number.to()));
                let targets = [Target::Path(path.clone()), Target::Caller(callee)];
                self.extend(|this| this.branch_on_caller(number, targets))
                    .ok_or_else(|| self.deoptimize(&path, code, registers, gas))?
            }
            Target::Path(path) => {
                let target = self.jump_target(&path, registers);
                let is_bad_jump =
                    target.is_some_and(|it| code.jump_destinations().check(it).is_none());
                if path.next == Next::Deopt || is_bad_jump || path.deferred_gas > MAX_DEFERRED_GAS {
                    return Err(self.deoptimize(&path, code, registers, gas));
                }
                self.extend(|this| this.translate(code, &path, target))
                    .ok_or_else(|| self.deoptimize(&path, code, registers, gas))?
            }
        };
        self.stored_bytes -=
            self.open_links.remove(&link).map_or(0, |target| target.size_in_bytes());
        self.output.writer.connect(link, start);
        Ok(start)
    }

    /// Rebases a path that has just slid down onto the stack of the caller with this number.
    fn with_caller(&self, callee: &Path<Slot>, number: usize) -> Path<Slot> {
        let caller = &self.merges.callers[number];
        Path {
            stack: canonical_stack(caller.height + callee.stack.len(), &caller.labels),
            has_slid: caller.has_slid,
            // Counting one switch keeps `Builder::jump` from sliding down again for the same
            // return.
            next: if let Next::Jump { .. } = callee.next {
                Next::Jump { switches: 1 }
            } else {
                callee.next
            },
            ..callee.clone()
        }
    }

    /// Emits a block that goes to the first target if the caller has this number, and else to the
    /// second.
    fn branch_on_caller(&mut self, number: Word, targets: [Target; 2]) -> OpIndex {
        let op = self.output.writer.end();
        let inputs = [Operand::register(CALLER_REGISTER), self.output.constant(number)];
        self.output.writer.append(&[Op { inputs, extra: [UNLINKED; 2], ..Op::new(IF_EQ) }]);
        for (side, target) in targets.into_iter().enumerate() {
            self.work += target.size_in_bytes() / 16;
            self.stored_bytes += target.size_in_bytes();
            self.open_links.insert(LinkId { op, side }, target);
        }
        op
    }

    /// The run-time target of the jump at which the path starts, if it starts at one.
    fn jump_target(&self, path: &Path<Slot>, registers: &[Word; REGISTERS]) -> Option<Word> {
        let is_jump = matches!(path.next, Next::Jump { .. } | Next::Speculate { .. });
        path.stack.last().filter(|_| is_jump).map(|&slot| self.read(slot, registers))
    }

    fn read(&self, slot: Slot, registers: &[Word; REGISTERS]) -> Word {
        match slot {
            Slot::Register { index, .. } => registers[usize::from(index)],
            Slot::Label(value) | Slot::Small(value) => word::from_u64(value.into()),
            Slot::Constant(operand) => self.output.writer.constant(operand),
        }
    }

    /// Hands a frame that is at the start of `path` to the plain tier, with its deferred gas
    /// charged and its stack in the first registers. Halts the frame if it lacks that gas, or is at
    /// an invalid jump.
    fn deoptimize(
        &self,
        path: &Path<Slot>,
        code: &Code,
        registers: &mut [Word; REGISTERS],
        gas: &mut Gas,
    ) -> Exit {
        if gas.charge(path.deferred_gas.into()).is_err() {
            return self.out_of_gas(path.site(), code, *gas);
        }
        let target = self.jump_target(path, registers);
        let point = match target.map(|target| code.jump_destinations().check(target).ok_or(target))
        {
            None => ResumePoint { pc: path.pc, height: path.stack.len() },
            Some(Ok(pc)) => ResumePoint { pc, height: path.stack.len() - 1 },
            Some(Err(target)) => return Exit::Halted(Halt::BadJump(target), Some(path.pc)),
        };
        let stack: Vec<Word> = path.stack.iter().map(|&slot| self.read(slot, registers)).collect();
        registers[..stack.len()].copy_from_slice(&stack);
        Exit::Deopt(point)
    }

    /// The pc of the instruction that a fallible op came from.
    pub(crate) fn pc_of(&self, op: OpIndex) -> usize {
        self.site(op).pc as usize
    }

    /// The halt of a frame that cannot pay the deferred gas of `op`.
    pub(crate) fn out_of_gas_at(&self, op: OpIndex, code: &Code, gas: Gas) -> Exit {
        self.out_of_gas(self.site(op), code, gas)
    }

    fn site(&self, op: OpIndex) -> Site {
        self.pc_map.site(op).expect("ops that can fail are recorded")
    }

    fn out_of_gas(&self, site: Site, code: &Code, gas: Gas) -> Exit {
        Exit::Halted(
            Halt::OutOfGas,
            Some(self.pc_map.out_of_gas_pc(site, gas.left(), code.bytes(), &self.rules)),
        )
    }

    /// Translates one block from the start of `path`. `guess` is the path's run-time jump target,
    /// if it has one.
    fn translate(&mut self, code: &Code, path: &Path<Slot>, guess: Option<Word>) -> OpIndex {
        let start = self.output.writer.end();
        self.merges.avoids_duplication = self.work > self.work_limit / 2;
        let (path, inputs) = self.import(path);
        self.work += path.stack.len();
        let Self {
            rules,
            pc_map,
            merges,
            values,
            work,
            output,
            scratch,
            open_links,
            stored_bytes,
            ..
        } = self;
        let end = Builder { code, rules, pc_map, merges, values, path, work }.build(guess);
        Emitter { values, output, pc_map, scratch }.emit(&inputs, &end, |link, target| {
            *stored_bytes += target.size_in_bytes();
            open_links.insert(link, target);
        });
        self.work += (self.output.writer.end().0 - start.0) as usize;
        start
    }

    /// Turns a saved path into a new block's values. Also returns the values that arrive in
    /// registers.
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
