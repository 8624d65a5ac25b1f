//! The fast path's view of the running context's stack.

use std::cell::Cell;

use crate::Item;

/// Items are borrowed as cells, so that a call or a return can take another slice of them.
pub(crate) type Cells = [Cell<Item>];

#[inline(always)]
pub(crate) fn cells_of(items: &mut [Item]) -> &Cells {
    Cell::from_mut(items).as_slice_of_cells()
}

/// It is never passed to a function that is not inlined, so that it stays in registers.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    /// The stack and its spare cells. The slice ends at the item limit or before, so one bounds
    /// check catches both overflow and underflow.
    pub cells: &'a Cells,
    pub height: usize,
}

impl<'a> Window<'a> {
    /// The top is at depth 0.
    #[inline(always)]
    pub(crate) fn cell(&self, depth: usize) -> Option<&'a Cell<Item>> {
        self.cells.get(self.height.wrapping_sub(1 + depth))
    }

    #[inline(always)]
    pub(crate) fn peek(&self, depth: usize) -> Option<Item> {
        self.cell(depth).map(Cell::get)
    }

    /// The top `count` cells, bottom first.
    #[inline(always)]
    pub(crate) fn top(&self, count: usize) -> Option<&'a Cells> {
        self.cells.get(self.height.checked_sub(count)?..self.height)
    }

    /// The cell above the top.
    #[inline(always)]
    pub(crate) fn next(&self) -> Option<&'a Cell<Item>> {
        self.cells.get(self.height)
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: Item) -> Option<()> {
        self.next()?.set(item);
        self.height += 1;
        Some(())
    }

    /// Replaces the top `count` items, which the caller has checked to exist, by `result`.
    #[inline(always)]
    pub(crate) fn replace(&mut self, count: usize, result: Item) {
        self.cells[self.height - count].set(result);
        self.height -= count - 1;
    }
}

/// Exchanges two items field by field. `Cell::swap` would load each as a whole, which stalls the
/// processor just after its fields were stored.
#[inline(always)]
pub(super) fn swap(a: &Cell<Item>, b: &Cell<Item>) {
    let item = a.get();
    a.set(b.get());
    b.set(item);
}

#[inline(always)]
pub(super) fn reverse(mut cells: &Cells) {
    while let [first, middle @ .., last] = cells {
        swap(first, last);
        cells = middle;
    }
}

/// Moves the first item to the end.
#[inline(always)]
pub(super) fn rotate(cells: &Cells) {
    let Some(first) = cells.first() else { return };
    let mut moved = first.get();
    for cell in cells.iter().rev() {
        let displaced = cell.get();
        cell.set(moved);
        moved = displaced;
    }
}
