//! The parts of ops that touch the heap. Each returns `None`, with nothing changed, to leave the
//! instruction to the stepper.

use super::Semantics;
use crate::{
    Handle, Heap, Item,
    integer::{Arithmetic, Comparison},
};

/// Adds a reference, unless it would be a compound's first.
#[inline(always)]
pub(super) fn acquire<S: Semantics>(heap: &mut Heap, item: Item) -> Option<()> {
    if S::COUNTS_REFERENCES && item.is_compound() {
        *heap.tally(item).filter(|count| **count > 0)? += 1;
    }
    Some(())
}

/// Removes a reference, unless it is a compound's last.
#[inline(always)]
pub(super) fn release<S: Semantics>(heap: &mut Heap, item: Item) -> Option<()> {
    if S::COUNTS_REFERENCES && item.is_compound() {
        *heap.tally(item).filter(|count| **count > 1)? -= 1;
    }
    Some(())
}

/// Releases `old` and acquires `new`, or does neither.
#[inline(always)]
pub(super) fn exchange<S: Semantics>(heap: &mut Heap, old: Item, new: Item) -> Option<()> {
    if S::COUNTS_REFERENCES && new.is_compound() && *heap.tally(new)? == 0 {
        return None;
    }
    release::<S>(heap, old)?;
    acquire::<S>(heap, new)
}

/// Gives whether the key is new.
#[inline(never)]
pub(super) fn set_value<S: Semantics>(
    heap: &mut Heap,
    map: Handle,
    key: Item,
    value: Item,
) -> Option<bool> {
    let found = S::find(heap, map, key)?;
    let replaces_compound = found.is_ok_and(|at| heap.map(map).value(at).is_compound());
    if value.is_compound() || replaces_compound || heap.wants_collection() {
        return None;
    }
    release::<S>(heap, Item::Map(map))?;
    heap.map_mut(map).set(found, key, value, false);
    if found.is_err() {
        heap.note_growth();
    }
    Some(found.is_err())
}

/// Gives whether the key was there.
#[inline(never)]
pub(super) fn remove_key<S: Semantics>(heap: &mut Heap, map: Handle, key: Item) -> Option<bool> {
    let found = S::find(heap, map, key)?;
    if found.is_ok_and(|at| heap.map(map).value(at).is_compound()) {
        return None;
    }
    release::<S>(heap, Item::Map(map))?;
    Some(found.is_ok_and(|at| heap.map_mut(map).remove(at).is_some()))
}

#[inline(never)]
pub(super) fn append<S: Semantics>(heap: &mut Heap, holder: Item, item: Item) -> Option<()> {
    let list = holder.list().filter(|_| !item.is_compound() && !heap.wants_collection())?;
    release::<S>(heap, holder)?;
    heap.list_mut(list).push(item);
    heap.note_growth();
    Some(())
}

#[inline(never)]
pub(super) fn calculate_wide(
    heap: &mut Heap,
    operation: Arithmetic,
    left: Item,
    right: Item,
) -> Option<Item> {
    let left = heap.integer(left)?;
    let right = heap.integer(right).filter(|_| !heap.wants_collection())?;
    heap.calculate(operation, left, right).ok()
}

#[inline(never)]
pub(super) fn sign_wide(heap: &Heap, item: Item) -> Option<Item> {
    Some(Item::Integer(heap.integer(item)?.cmp(&0.into()) as i64))
}

#[inline(never)]
pub(super) fn compare_wide(heap: &Heap, test: Comparison, left: Item, right: Item) -> Option<bool> {
    Some(test.holds(heap.integer(left)?.cmp(&heap.integer(right)?)))
}

/// Only the first input may be a compound.
#[inline(never)]
pub(super) fn apply<S: Semantics, const N: usize>(
    rules: &S,
    heap: &mut Heap,
    [opcode, operand]: [u8; 2],
    inputs: &[Item; N],
) -> Option<Item> {
    let (&first, rest) = inputs.split_first()?;
    if heap.wants_collection() || rest.iter().any(|item| item.is_compound()) {
        return None;
    }
    let result = rules.apply(heap, opcode, operand, inputs)?;
    exchange::<S>(heap, first, result).map(|()| result)
}
