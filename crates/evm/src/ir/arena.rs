//! Storage for translated code, which one thread extends while any number run it.
//!
//! The register tier runs without bounds checks. That is sound for these reasons:
//!
//! 1. Only the one [`Writer`] writes. It writes each op and constant once, beyond all that is
//!    published, and then publishes it with a release store to a link or to `published`. A reader
//!    reaches an op only by an acquire load of one of those, or from an earlier op of the same
//!    block.
//! 2. Links are the only fields that change after publication. The writer stores them atomically,
//!    and readers load them atomically.
//! 3. [`Writer::append`] verifies each block. Every op must name registers and constants that exist
//!    and be followed by its data, and the last op must not fall through.
//! 4. An arena never moves or shrinks. To grow it, the writer makes a larger copy, in which the
//!    links still hold because they are relative. A frame that is running the old copy moves to the
//!    new one when it next reaches a link that is unlinked in the old.
#![allow(unsafe_code)]

use std::{
    cell::UnsafeCell,
    marker::PhantomData,
    mem::MaybeUninit,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use super::{
    handlers::{first_kind, may_precede},
    op::{self, LinkId, MAX_CONSTANTS, Op, OpIndex, Operand, REGISTERS, UNLINKED, kind},
};
use crate::word::Word;

type Cells<T> = Box<[UnsafeCell<MaybeUninit<T>>]>;

pub(crate) struct Arena {
    ops: Cells<Op>,
    constants: Cells<Word>,
    published: AtomicU32,
}

// SAFETY: points 1 and 2 above rule out data races.
unsafe impl Sync for Arena {}

fn cells<T>(len: usize) -> Cells<T> {
    std::iter::repeat_with(|| UnsafeCell::new(MaybeUninit::uninit())).take(len).collect()
}

impl Arena {
    fn with_room(ops: usize, constants: usize) -> Self {
        Self { ops: cells(ops), constants: cells(constants), published: AtomicU32::new(0) }
    }

    fn first_op(&self) -> *mut Op {
        UnsafeCell::raw_get(self.ops.as_ptr()).cast()
    }

    fn first_constant(&self) -> *mut Word {
        UnsafeCell::raw_get(self.constants.as_ptr()).cast()
    }

    /// `None` if the op is not in this copy of the arena.
    #[inline(always)]
    pub(crate) fn cursor(&self, at: OpIndex) -> Option<Cursor<'_>> {
        let is_published = at.0 < self.published.load(Ordering::Acquire);
        is_published
            .then(|| Cursor { op: self.first_op().wrapping_add(at.0 as usize), arena: PhantomData })
    }

    #[inline(always)]
    pub(crate) fn index_of(&self, cursor: Cursor<'_>) -> OpIndex {
        OpIndex(((cursor.op.addr() - self.first_op().addr()) / size_of::<Op>()) as u32)
    }

    #[inline(always)]
    pub(crate) fn operands<'a>(&'a self, registers: &'a mut [Word; REGISTERS]) -> Operands<'a> {
        // A constant's operand has 1 added as its tag. Starting one limb early cancels that.
        let constants = self.first_constant().cast::<u64>().wrapping_sub(1);
        Operands { registers: registers.as_mut_ptr().cast(), constants, borrow: PhantomData }
    }
}

/// Points at a published op.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    op: *mut Op,
    arena: PhantomData<&'a Arena>,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(crate) fn handler(self) -> u16 {
        // SAFETY: the op is published, and this field never changes.
        unsafe { (*self.op).handler }
    }

    #[inline(always)]
    pub(crate) fn input(self, index: usize) -> Operand {
        // SAFETY: as in `handler`.
        unsafe { (*self.op).inputs[index] }
    }

    /// The gas that a jump charges, or a switch's depth: `extra[0]`.
    ///
    /// # Safety
    /// The op must not be a conditional branch or a switch's data.
    #[inline(always)]
    pub(crate) unsafe fn number(self) -> u32 {
        // SAFETY: by the contract this field is no link, so it never changes.
        unsafe { (*self.op).extra[0] }
    }

    /// # Safety
    /// The op must hold no links.
    #[inline(always)]
    pub(crate) unsafe fn op(self) -> &'a Op {
        // SAFETY: the op is published, and by the contract none of it changes.
        unsafe { &*self.op }
    }

    /// # Safety
    /// The op so many places on must be in the same block.
    #[inline(always)]
    pub(crate) unsafe fn skip(self, count: usize) -> Self {
        // SAFETY: a block is published as a whole.
        Self { op: unsafe { self.op.add(count) }, ..self }
    }

    /// Where the link leads, if it has been translated.
    ///
    /// # Safety
    /// The op must hold a link on that side.
    #[inline(always)]
    pub(crate) unsafe fn follow(self, side: usize) -> Option<Self> {
        // SAFETY: links are only ever accessed atomically, and lead to published ops.
        unsafe {
            let link = AtomicU32::from_ptr(&raw mut (*self.op).extra[side]).load(Ordering::Acquire);
            (link != UNLINKED)
                .then(|| Self { op: self.op.byte_offset(link as i32 as isize), ..self })
        }
    }
}

/// A frame's registers, and the constants of an arena.
pub(crate) struct Operands<'a> {
    registers: *mut u64,
    constants: *mut u64,
    borrow: PhantomData<&'a mut [Word]>,
}

impl Operands<'_> {
    /// # Safety
    /// `operand` must be an input of an op of the same arena, and a register if `is_register`.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, operand: Operand, is_register: bool) -> &Word {
        let is_constant = !is_register && operand.is_constant();
        let base = std::hint::select_unpredictable(is_constant, self.constants, self.registers);
        // SAFETY: `Writer::append` checked the operand.
        unsafe { &*base.wrapping_add(operand.0.into()).cast() }
    }

    /// # Safety
    /// `register` must be the result of an op.
    #[inline(always)]
    pub(crate) unsafe fn set(&mut self, register: Operand, value: Word) {
        // SAFETY: `Writer::append` checked the register.
        unsafe { self.registers.add(register.0.into()).cast::<Word>().write(value) }
    }
}

/// The only way to change an arena.
pub(crate) struct Writer {
    arena: Arc<Arena>,
    ops: usize,
    constants: usize,
}

impl Writer {
    pub(crate) fn new() -> Self {
        Self { arena: Arc::new(Arena::with_room(256, 64)), ops: 0, constants: 0 }
    }

    pub(crate) fn arena(&self) -> &Arc<Arena> {
        &self.arena
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.arena.ops) + size_of_val(&*self.arena.constants)
    }

    /// Where the next block will start.
    pub(crate) fn end(&self) -> OpIndex {
        OpIndex(self.ops as u32)
    }

    pub(crate) fn constant_count(&self) -> usize {
        self.constants
    }

    pub(crate) fn add_constant(&mut self, value: Word) -> Operand {
        let operand = Operand::constant(self.constants);
        self.reserve(0, 1);
        // SAFETY: there is room, and no published op names this constant.
        unsafe { self.arena.first_constant().add(self.constants).write(value) };
        self.constants += 1;
        operand
    }

    pub(crate) fn constant(&self, operand: Operand) -> Word {
        assert!(operand.is_constant() && operand.index() < self.constants);
        // SAFETY: it was written by `add_constant`.
        unsafe { self.arena.first_constant().add(operand.index()).read() }
    }

    /// A copy of a published op.
    pub(crate) fn op(&self, at: OpIndex) -> Op {
        assert!((at.0 as usize) < self.ops);
        // SAFETY: `append` wrote the op. Only this writer changes its links, and not through
        // `&self`.
        unsafe { self.arena.first_op().add(at.0 as usize).read() }
    }

    /// Panics if `block` is malformed, which would be a fault of the translator.
    pub(crate) fn append(&mut self, block: &[Op]) {
        assert!(self.is_well_formed(block), "malformed block: {block:?}");
        self.reserve(block.len(), 0);
        // SAFETY: there is room, and nothing leads to these places yet.
        unsafe { self.arena.first_op().add(self.ops).copy_from(block.as_ptr(), block.len()) };
        self.ops += block.len();
        self.arena.published.store(self.ops as u32, Ordering::Release);
    }

    /// Where a link leads, if anywhere yet.
    pub(crate) fn target(&self, link: LinkId) -> Option<OpIndex> {
        let offset = self.link(link).load(Ordering::Relaxed);
        let ops_away = offset as i32 / size_of::<Op>() as i32;
        (offset != UNLINKED).then(|| OpIndex(link.op.0.wrapping_add_signed(ops_away)))
    }

    pub(crate) fn connect(&mut self, link: LinkId, target: OpIndex) {
        assert!((target.0 as usize) < self.ops);
        let offset = target.0.wrapping_sub(link.op.0).wrapping_mul(size_of::<Op>() as u32);
        self.link(link).store(offset, Ordering::Release);
    }

    fn link(&self, LinkId { op, side }: LinkId) -> &AtomicU32 {
        let cursor = self.arena.cursor(op).expect("links are in published ops");
        let is_link = match first_kind(cursor.handler()) {
            Some(kind::JUMP) => side == 1,
            Some(kind::LINKS | kind::IF_ZERO..=kind::IF_DISJOINT) => true,
            _ => false,
        };
        assert!(is_link);
        // SAFETY: the field is a link, so everyone accesses it atomically.
        unsafe { AtomicU32::from_ptr(&raw mut (*cursor.op).extra[side]) }
    }

    fn reserve(&mut self, ops: usize, constants: usize) {
        let ops = self.ops + ops;
        let constants = self.constants + constants;
        let old = &*self.arena;
        if ops <= old.ops.len() && constants <= old.constants.len() {
            return;
        }
        assert!(ops <= i32::MAX as usize / size_of::<Op>() && constants <= MAX_CONSTANTS);
        let room = |needed: usize, had: usize| needed.next_power_of_two().max(had);
        let mut new =
            Arena::with_room(room(ops, old.ops.len()), room(constants, old.constants.len()));
        // SAFETY: the new arena is larger and not shared, and only this thread writes the old one.
        unsafe {
            new.first_op().copy_from(old.first_op(), self.ops);
            new.first_constant().copy_from(old.first_constant(), self.constants);
        }
        *new.published.get_mut() = self.ops as u32;
        self.arena = Arc::new(new);
    }

    fn is_well_formed(&self, mut block: &[Op]) -> bool {
        let is_register =
            |operand: Operand| operand.0.is_multiple_of(4) && operand.index() < REGISTERS;
        let is_constant = |operand: Operand| operand.0 % 4 == 1 && operand.index() < self.constants;
        while let Some((first, rest)) = block.split_first() {
            let Some(kind) = first_kind(first.handler) else { return false };
            let Some((data, rest)) = rest.split_at_checked(op::data_count(kind)) else {
                return false;
            };
            let has_valid_inputs = (0..op::input_count(kind)).all(|index| {
                let input = first.input(index, || data[0]);
                is_register(input)
                    || (is_constant(input) && (index > 0 || !op::starts_with_register(kind)))
            });
            let has_valid_data = data.iter().all(|data| match kind {
                kind::SWITCH => data.handler == kind::LINKS.into() && data.extra == [UNLINKED; 2],
                _ => data.handler == kind::INPUTS.into(),
            });
            let has_open_links = match kind {
                kind::JUMP => first.extra[1] == UNLINKED,
                kind::IF_ZERO..=kind::IF_DISJOINT => first.extra == [UNLINKED; 2],
                _ => true,
            };
            let is_paired_rightly = may_precede(first.handler, rest.first());
            if !(is_register(first.result)
                && has_valid_inputs
                && has_valid_data
                && has_open_links
                && is_paired_rightly)
            {
                return false;
            }
            if op::ends_block(kind) {
                return rest.is_empty();
            }
            block = rest;
        }
        false
    }
}
