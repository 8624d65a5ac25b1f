//! The evaluation stacks of all contexts, one on top of the other.

use crate::{Fault, Item};

#[derive(Clone, Default)]
pub(crate) struct Stack {
    /// Has spare cells above the stack, so that the fast path can push without reallocating.
    pub cells: Vec<Item>,
    pub height: usize,
    /// Where the running context's items start.
    pub floor: usize,
}

impl Stack {
    /// The items of all contexts, bottom first.
    #[inline(always)]
    pub(crate) fn all(&self) -> &[Item] {
        &self.cells[..self.height]
    }

    /// The running context's number of items.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.height - self.floor
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: Item) {
        if self.height == self.cells.len() {
            self.grow();
        }
        self.cells[self.height] = item;
        self.height += 1;
    }

    #[cold]
    fn grow(&mut self) {
        self.cells.resize(2 * self.height + 60, Item::Null);
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self) -> Result<Item, Fault> {
        let item = self.peek(0)?;
        self.height -= 1;
        Ok(item)
    }

    /// The top is at depth 0.
    #[inline(always)]
    pub(crate) fn peek(&self, depth: usize) -> Result<Item, Fault> {
        if depth < self.len() {
            Ok(self.cells[self.height - 1 - depth])
        } else {
            Err(Fault::StackUnderflow)
        }
    }

    /// The top `count` items, bottom first.
    #[inline(always)]
    pub(crate) fn top(&mut self, count: usize) -> Result<&mut [Item], Fault> {
        if count <= self.len() {
            Ok(&mut self.cells[self.height - count..self.height])
        } else {
            Err(Fault::StackUnderflow)
        }
    }

    /// Brings the item at `depth` to the top.
    #[inline]
    pub(crate) fn roll(&mut self, depth: usize) -> Result<(), Fault> {
        self.top(depth.saturating_add(1)).map(|items| items.rotate_left(1))
    }

    pub(crate) fn remove(&mut self, depth: usize) -> Result<Item, Fault> {
        self.roll(depth).and_then(|()| self.pop())
    }

    /// Puts `item` under the top `depth` items.
    pub(crate) fn insert(&mut self, depth: usize, item: Item) -> Result<(), Fault> {
        self.top(depth)?;
        self.push(item);
        self.top(depth + 1).map(|items| items.rotate_right(1))
    }

    /// Drops all of the running context's items but the top `count`.
    pub(crate) fn keep_top(&mut self, count: usize) -> Result<(), Fault> {
        self.top(count)?;
        self.cells.copy_within(self.height - count..self.height, self.floor);
        self.height = self.floor + count;
        Ok(())
    }
}
