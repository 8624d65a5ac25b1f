//! The translator of one contract. It adds a block whenever a frame reaches an unlinked branch.

use std::{
    cell::Cell,
    mem,
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use alloy_primitives::map::HashMap;

use super::{
    block::{Builder, MAX_OPS},
    emit::{self, Emitter, Output},
    links::{Links, Target},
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

/// A path is translated at this visit. It must then run about as many times again to repay that.
pub(crate) const HOT_VISITS: u8 = 28;

/// Buffers that are reused from one block to the next. All of a thread's translators share them, so
/// that they stay in the processor's cache.
#[derive(Default)]
struct Scratch {
    values: Values,
    path: Path<ValueId>,
    labels: Vec<(u16, u32)>,
    /// The values that arrive in registers, and by register the last such value of any block.
    inputs: Vec<ValueId>,
    input_in: Vec<ValueId>,
    emitter: emit::Scratch,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

pub(crate) struct Translator {
    rules: OpcodeRules,
    output: Output,
    links: Links,
    /// The path of the link that is being followed. It is kept for its allocations.
    followed: Path<Slot>,
    /// The first op of each merge point that has been translated.
    merge_points: HashMap<MergePoint, OpIndex>,
    merges: Merges,
    pc_map: PcMap,
    work: usize,
    work_limit: usize,
    /// The frame that holds the lock is eager, and its transaction has some of its budget left.
    pub(super) may_translate: bool,
    has_failed: bool,
    /// The heap memory behind `merge_points`.
    label_bytes: usize,
}

impl Translator {
    /// Translates the first block.
    pub(super) fn new(code: &Code, rules: &OpcodeRules) -> Self {
        let mut translator = Self {
            rules: *rules,
            output: Output::new(),
            links: Links::default(),
            followed: Path::default(),
            merge_points: HashMap::default(),
            merges: Merges::default(),
            pc_map: PcMap::default(),
            work: 0,
            work_limit: (BASE_WORK
                + WORK_PER_BYTE.saturating_mul(code.bytes().len().min(MAX_WORK)))
            .min(MAX_WORK),
            may_translate: true,
            has_failed: false,
            label_bytes: 0,
        };
        translator.merge_point(code, &MergePoint::default());
        translator
    }

    pub(super) fn arena(&self) -> &Arc<Arena> {
        self.output.writer.arena()
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        size_of::<Self>()
            + self.merge_points.capacity() * size_of::<(MergePoint, OpIndex)>()
            + self.label_bytes
            + self.output.size_in_bytes()
            + self.links.size_in_bytes()
            + self.merges.size_in_bytes()
            + self.pc_map.size_in_bytes()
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
            || !self.may_translate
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
        self.label_bytes += size_of_val(&*merge_point.labels);
        self.merge_points.insert(merge_point.clone(), start);
        Some(start)
    }

    /// Translates the target of a link that a frame has reached, and returns its first op. If that
    /// cannot be done, or the link is cold and the frame is not eager, returns the frame's exit
    /// instead: a halt, or a deoptimisation. A frame that finds the link hot becomes eager.
    pub(crate) fn follow(
        &mut self,
        link: LinkId,
        is_eager: &mut bool,
        code: &Code,
        registers: &mut [Word; REGISTERS],
        gas: &mut Gas,
    ) -> Result<OpIndex, Exit> {
        if let Some(start) = self.output.writer.target(link) {
            return Ok(start);
        }
        let open = self.links.get(link);
        open.visits = open.visits.saturating_add(1);
        *is_eager |= open.visits >= HOT_VISITS;
        self.may_translate &= *is_eager;
        let target = open.target;
        let mut path = mem::take(&mut self.followed);
        let start = self.translate_target(target, &mut path, code, registers, gas);
        self.followed = path;
        start.inspect(|&start| self.output.writer.connect(link, start))
    }

    /// [`Self::follow`] once the link's target is known. `path` is only a buffer.
    fn translate_target(
        &mut self,
        target: Target,
        path: &mut Path<Slot>,
        code: &Code,
        registers: &mut [Word; REGISTERS],
        gas: &mut Gas,
    ) -> Result<OpIndex, Exit> {
        let start = match target {
            Target::MergePoint(index) => {
                let merge_point = self.links.merge_point(index).clone();
                return self.merge_point(code, &merge_point).ok_or_else(|| {
                    // The jump has charged the gas, and has left only the labels out of the stack.
                    for (slot, pc) in merge_point.labels {
                        registers[usize::from(slot)] = word::from_u64(pc.into());
                    }
                    Exit::Deopt(ResumePoint { pc: merge_point.pc, height: merge_point.height })
                });
            }
            Target::Caller(callee) => {
                let number = registers[CALLER_REGISTER];
                self.links.load(callee, path);
                *path = self.with_caller(path, number.to());
                self.extend(|this| this.branch_on_caller(number, path, target))
            }
            Target::Path(id) => {
                self.links.load(id, path);
                let guess = self.jump_target(path, registers);
                let is_bad_jump =
                    guess.is_some_and(|it| code.jump_destinations().check(it).is_none());
                if path.next == Next::Deopt || is_bad_jump || path.deferred_gas > MAX_DEFERRED_GAS {
                    None
                } else {
                    self.extend(|this| this.translate(code, path, guess))
                }
            }
        };
        start.ok_or_else(|| self.deoptimize(path, code, registers, gas))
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

    /// Emits a block that continues with `path` if the caller has this number, and else goes to
    /// `otherwise`.
    fn branch_on_caller(&mut self, number: Word, path: &Path<Slot>, otherwise: Target) -> OpIndex {
        let op = self.output.writer.end();
        let inputs = [Operand::register(CALLER_REGISTER), self.output.constant(number)];
        self.output.writer.append(&[Op { inputs, extra: [UNLINKED; 2], ..Op::new(IF_EQ) }]);
        self.work += 4 + path.stack.len();
        let saved = self.links.store(path);
        let target = Target::Path(self.links.add_path(saved));
        self.links.open(LinkId { op, side: 0 }, target);
        self.links.open(LinkId { op, side: 1 }, otherwise);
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
        self.work += path.stack.len() + path.memory.len();
        let mut scratch = SCRATCH.take().unwrap_or_default();
        self.import(path, &mut scratch);

        let Self { rules, pc_map, merges, work, output, links, .. } = self;
        let Scratch { values, path, labels, inputs, emitter, .. } = &mut *scratch;
        let end = Builder { code, rules, pc_map, merges, values, path, labels, work }.build(guess);
        Emitter { values, output, links, pc_map, scratch: emitter }.emit(inputs, path, end);
        SCRATCH.set(Some(scratch));
        self.work += (self.output.writer.end().0 - start.0) as usize;
        start
    }

    /// Turns a saved path into a new block's values and path.
    fn import(&self, saved: &Path<Slot>, scratch: &mut Scratch) {
        let Scratch { values, path, inputs, input_in, .. } = scratch;
        values.clear();
        inputs.clear();
        input_in.resize(REGISTERS, ValueId::default());
        path.convert(
            saved,
            #[inline(always)]
            |slot| match slot {
                Slot::Register { index, bits } => {
                    let id = &mut input_in[usize::from(index)];
                    if !values.is_input(*id, index) {
                        *id = values.add(Definition::Register(index), bits.into());
                        inputs.push(*id);
                    }
                    *id
                }
                Slot::Label(pc) => values.small(pc, true),
                Slot::Small(value) => values.small(value, false),
                Slot::Constant(operand) => values.constant(self.output.writer.constant(operand)),
            },
        );
    }
}
