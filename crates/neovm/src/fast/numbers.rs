//! Arithmetic and comparisons: inline for small integers, and by a call for any other number.

use std::hint::cold_path;

use super::{Frame, Run};
use crate::{
    Heap, Item,
    integer::{Arithmetic, Comparison},
};

impl<'a, F: Frame<'a>> Run<'a, '_, F> {
    #[inline(always)]
    pub(super) fn result(
        &mut self,
        operation: Arithmetic,
        left: Item,
        right: Item,
    ) -> Option<Item> {
        match (left, right) {
            (Item::Integer(a), Item::Integer(b)) if let Some(result) = operation.small(a, b) => {
                Some(Item::Integer(result))
            }
            _ => {
                cold_path();
                calculate_wide(self.frame.heap_mut(), operation, left, right)
            }
        }
    }

    /// Replaces the top item by the result for it and `right`.
    #[inline(always)]
    pub(super) fn calculate_with(&mut self, operation: Arithmetic, right: Item) -> Option<()> {
        let top = self.stack.cell(0)?;
        top.set(self.result(operation, top.get(), right)?);
        Some(())
    }

    #[inline(always)]
    pub(super) fn calculate(&mut self, operation: Arithmetic) -> Option<()> {
        let (left, right) = (self.stack.cell(1)?, self.stack.peek(0)?);
        left.set(self.result(operation, left.get(), right)?);
        self.stack.height -= 1;
        Some(())
    }

    #[inline(always)]
    pub(super) fn wrap(&mut self, least: i64, mask: i64) -> Option<()> {
        let top = self.stack.cell(0)?;
        let offset = self.result(Arithmetic::Sub, top.get(), Item::Integer(least))?;
        let wrapped = self.result(Arithmetic::And, offset, Item::Integer(mask))?;
        top.set(self.result(Arithmetic::Add, Item::Integer(least), wrapped)?);
        Some(())
    }

    #[inline(always)]
    pub(super) fn holds(&self, test: Comparison, left: Item, right: Item) -> Option<bool> {
        match (left, right) {
            (Item::Integer(a), Item::Integer(b)) => Some(test.holds(a.cmp(&b))),
            _ => {
                cold_path();
                compare_wide(self.frame.heap(), test, left, right)
            }
        }
    }

    #[inline(always)]
    pub(super) fn sign(&self, item: Item) -> Option<i64> {
        match item {
            Item::Integer(value) => Some(value.signum()),
            _ => {
                cold_path();
                sign_wide(self.frame.heap(), item)
            }
        }
    }

    #[inline(always)]
    pub(super) fn truth(&self, item: Item) -> Option<bool> {
        match item {
            Item::True | Item::False => Some(item == Item::True),
            Item::Integer(value) => Some(value != 0),
            _ => {
                cold_path();
                if item.is_compound() { None } else { self.frame.truth(item) }
            }
        }
    }

    /// Reads an index, a depth or a length.
    #[inline(always)]
    pub(crate) fn count(&self, item: Item) -> Option<usize> {
        count(self.frame.heap(), item)
    }
}

#[inline(always)]
pub(super) fn count(heap: &Heap, item: Item) -> Option<usize> {
    let value = if let Item::Integer(value) = item { value } else { small(heap, item)? };
    u32::try_from(value).ok().map(|count| count as usize)
}

#[inline(never)]
fn small(heap: &Heap, item: Item) -> Option<i64> {
    heap.small_integer(item)
}

#[inline(never)]
fn calculate_wide(heap: &mut Heap, operation: Arithmetic, left: Item, right: Item) -> Option<Item> {
    let (left_value, right_value) = (heap.integer(left)?, heap.integer(right)?);
    // Whether a shift by zero converts its operand depends on the rules.
    let depends_on_rules = matches!(operation, Arithmetic::Shl | Arithmetic::Shr)
        && !matches!(left, Item::Integer(_) | Item::WideInteger(_))
        && right_value.to_i64() == Some(0);
    (!depends_on_rules && !heap.wants_collection()).then_some(())?;
    heap.calculate(operation, left_value, right_value).ok()
}

#[inline(never)]
fn sign_wide(heap: &Heap, item: Item) -> Option<i64> {
    Some(heap.integer(item)?.cmp(&0.into()) as i64)
}

#[inline(never)]
fn compare_wide(heap: &Heap, test: Comparison, left: Item, right: Item) -> Option<bool> {
    Some(test.holds(heap.integer(left)?.cmp(&heap.integer(right)?)))
}
