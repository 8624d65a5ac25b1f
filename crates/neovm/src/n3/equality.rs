//! `EQUAL`: by value for primitives and structs, within a budget, and otherwise by identity.

use crate::{Fault, Heap, ITEM_LIMIT, Item, fault::require};

const MAX_COMPARED_SIZE: usize = 65_536;
const TOO_MUCH: Fault = Fault::TooLarge("what is compared");

/// Equality without a budget, and without looking into structs.
#[inline]
pub(super) fn are_same_value(heap: &Heap, left: Item, right: Item) -> bool {
    match (left, right) {
        (Item::Bytes(a), Item::Bytes(b)) => heap.bytes(a) == heap.bytes(b),
        (Item::WideInteger(a), Item::WideInteger(b)) => heap.wide(a) == heap.wide(b),
        _ => left == right,
    }
}

#[inline]
pub(super) fn are_equal(heap: &Heap, left: Item, right: Item) -> Result<bool, Fault> {
    match (left, right) {
        (Item::Struct(_), Item::Struct(_)) => structs_are_equal(heap, left, right),
        _ => require(cost(heap, left, right) <= MAX_COMPARED_SIZE, || TOO_MUCH)
            .map(|()| are_same_value(heap, left, right)),
    }
}

/// The bytes on the right count only if there are bytes on the left.
#[inline]
fn cost(heap: &Heap, left: Item, right: Item) -> usize {
    let size =
        |item| if let Item::Bytes(bytes) = item { Some(heap.bytes(bytes).len()) } else { None };
    size(left).map_or(1, |left| left.max(size(right).unwrap_or(0)).max(1))
}

/// Fields are compared last to first, which decides whether a difference or the budget comes first.
fn structs_are_equal(heap: &Heap, left: Item, right: Item) -> Result<bool, Fault> {
    let (mut pairs, mut budget) = (vec![(left, right)], MAX_COMPARED_SIZE);
    for _ in 0..ITEM_LIMIT {
        let Some((left, right)) = pairs.pop() else { break };
        budget = budget.checked_sub(cost(heap, left, right)).ok_or(TOO_MUCH)?;
        match (left, right) {
            (Item::Struct(a), Item::Struct(b))
                if a != b && heap.list(a).len() == heap.list(b).len() =>
            {
                pairs.extend(heap.list(a).iter().copied().zip(heap.list(b).iter().copied()));
            }
            _ if are_same_value(heap, left, right) => {}
            _ => return Ok(false),
        }
    }
    require(pairs.is_empty(), || TOO_MUCH).map(|()| true)
}
