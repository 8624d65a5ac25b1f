//! `EQUAL`: by value for primitives and structs, within size limits, and otherwise by identity.

use crate::{Fault, Handle, Heap, ITEM_LIMIT, Item, fault::require};

const MAX_COMPARED_SIZE: usize = 65_536;
/// Comparisons of more pairs of items than this take longer than their price covers, so their
/// results are cached.
const CACHE_THRESHOLD: usize = 32;
const TOO_MUCH: Fault = Fault::TooLarge("what is compared");

/// Equality without a budget, and without looking into structs.
#[inline(always)]
pub(super) fn are_same_value(heap: &Heap, left: Item, right: Item) -> bool {
    match (left, right) {
        (Item::Bytes(a), Item::Bytes(b)) => heap.bytes(a) == heap.bytes(b),
        (Item::WideInteger(a), Item::WideInteger(b)) => heap.wide(a) == heap.wide(b),
        // Each copy of a template is a distinct object, so a template is not equal to itself.
        _ => left == right && !left.is_template(),
    }
}

#[inline]
pub(super) fn are_equal(heap: &mut Heap, left: Item, right: Item) -> Result<bool, Fault> {
    match (left, right) {
        (Item::Struct(_), Item::Struct(_)) => structs_are_equal(heap, left, right),
        _ => require(cost(heap, left, right) <= MAX_COMPARED_SIZE, || TOO_MUCH)
            .map(|()| are_same_value(heap, left, right)),
    }
}

/// What comparing two items takes from the size limit. The right item's bytes count only if the
/// left item is bytes too.
#[inline]
fn cost(heap: &Heap, left: Item, right: Item) -> usize {
    let size =
        |item| if let Item::Bytes(bytes) = item { Some(heap.bytes(bytes).len()) } else { None };
    size(left).map_or(1, |left| left.max(size(right).unwrap_or(0)).max(1))
}

fn structs_are_equal(heap: &mut Heap, left: Item, right: Item) -> Result<bool, Fault> {
    if let Some(&known) = heap.facts.struct_comparisons.get(&(left, right)) {
        return Ok(known);
    }
    let (are_equal, compared) = compare_structs(heap, left, right)?;
    if compared > CACHE_THRESHOLD {
        heap.facts.struct_comparisons.insert((left, right), are_equal);
    }
    Ok(are_equal)
}

/// Returns whether two structs are equal, and how many pairs of items were compared.
///
/// Fields are compared last to first. The order decides whether a difference or the size limit is
/// reached first.
fn compare_structs(heap: &mut Heap, left: Item, right: Item) -> Result<(bool, usize), Fault> {
    let mut budget = MAX_COMPARED_SIZE;
    let mut compared = 0;
    // Pairs of structs, each with the number of its fields that are still to be compared.
    let mut open: Vec<(Handle, Handle, usize)> = Vec::new();
    let (mut left, mut right) = (left, right);
    loop {
        require(compared < ITEM_LIMIT, || TOO_MUCH)?;
        compared += 1;
        budget = budget.checked_sub(cost(heap, left, right)).ok_or(TOO_MUCH)?;
        match (left, right) {
            (Item::Struct(a), Item::Struct(b)) if a != b || left.is_template() => {
                heap.note_compared(a);
                heap.note_compared(b);
                match heap.list(a).len() {
                    len if len != heap.list(b).len() => return Ok((false, compared)),
                    0 => {}
                    len => open.push((a, b, len)),
                }
            }
            _ if are_same_value(heap, left, right) => {}
            _ => return Ok((false, compared)),
        }

        let Some((a, b, fields_left)) = open.last_mut() else { return Ok((true, compared)) };
        *fields_left -= 1;
        (left, right) = (heap.list(*a)[*fields_left], heap.list(*b)[*fields_left]);
        open.pop_if(|(.., fields_left)| *fields_left == 0);
    }
}
