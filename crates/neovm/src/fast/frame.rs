//! What each machine supplies to the fast path.

use pila_neo_format::{Dialect, Instruction};

use super::{Cells, FastOp, Flow, Run, Slot};
use crate::{Handle, Heap, Item, map::Found};

/// Lowers a machine's instructions to the fast path's ops. The result must not depend on the
/// machine's rules, since runs with different rules share it.
pub(crate) trait Lowering {
    const DIALECT: Dialect;

    /// `constant` is the number for the instruction's constant, if it pushes one.
    fn lower(instruction: &Instruction<'_>, script: &[u8], constant: u32) -> FastOp;

    /// A superinstruction of this machine alone for the last of `ops`, and how many it replaces.
    fn fuse(_ops: &[FastOp]) -> Option<(FastOp, usize)> {
        None
    }

    /// The item that a push instruction pushes.
    fn constant(instruction: &Instruction<'_>, heap: &mut Heap) -> Item;
}

/// The parts of a machine that the fast path borrows, besides the top of its stack, and the rules by
/// which that machine counts items.
///
/// A method that returns `None` has changed nothing, and leaves the instruction to the stepper.
pub(crate) trait Frame<'a>: Sized {
    type Lowering: Lowering;

    /// Whether `PICKITEM` can index a byte string.
    const INDEXES_BYTES: bool;
    /// The most elements or entries of one compound.
    const MAX_LEN: usize;
    /// What an entry of a map adds to the item count.
    const PLACES_OF_ENTRY: usize;
    /// See [`Map::set`](crate::map::Map::set).
    const FILLS_HOLES: bool;

    /// Runs one of the machine's own ops.
    fn perform(run: &mut Run<'a, '_, Self>, op: FastOp) -> Option<Flow>;

    fn heap(&self) -> &Heap;

    fn heap_mut(&mut self) -> &mut Heap;

    /// The running context's stack, followed by spare cells.
    fn stack(&self) -> &'a Cells;

    /// The height of that stack at which the item count is at its limit.
    fn max_height(&self) -> isize;

    fn slot(&mut self, slot: Slot) -> Option<Item>;

    /// Moves an item into a slot, and releases the item that was there.
    fn store(&mut self, slot: Slot, item: Item) -> Option<()>;

    /// Whether the item's contents are being counted. Only such an item can be acquired, released,
    /// or moved with no change to any count.
    fn is_counted(&self, item: Item) -> bool;

    /// Whether a compound's contents still count after it is released once.
    fn is_shared(&self, compound: Item) -> bool;

    /// Notes a new reference to an item.
    fn acquire(&mut self, item: Item) -> Option<()>;

    /// Notes that a reference to an item is gone.
    fn release(&mut self, item: Item) -> Option<()>;

    /// Notes the first reference to a new compound. The caller counts its contents.
    fn adopt(&mut self, compound: Item);

    /// Counts more items in compounds.
    fn hold(&mut self, count: usize);

    /// Notes an instruction that makes Legacy's item count an estimate.
    #[inline(always)]
    fn note_estimate(&mut self) {}

    /// Whether an instruction that makes Legacy recount its items may run.
    #[inline(always)]
    fn can_recount(&self) -> bool {
        true
    }

    /// Notes that such an instruction has run.
    #[inline(always)]
    fn note_recount(&mut self) {}

    fn truth(&self, item: Item) -> Option<bool>;

    /// The number of an item's bytes.
    fn byte_count(&self, item: Item) -> Option<usize>;

    fn find(&self, map: Handle, key: Item) -> Option<Found>;

    /// A new compound that holds no compounds. `len` is the instruction's input, if it has one.
    fn new_compound(&mut self, opcode: u8, operand: u8, len: Option<Item>) -> Option<Item>;

    /// The result of an opcode that has no side effects. `inputs` are bottom first.
    fn apply(&mut self, opcode: u8, operand: u8, inputs: &[Item]) -> Option<Item>;
}
