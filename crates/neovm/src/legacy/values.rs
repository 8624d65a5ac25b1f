//! How Legacy reads an item as bytes, a number, a truth value or a key.

use super::unbounded;
use crate::{
    Fault, Handle, Heap, Item,
    integer::{Integer, MAX_SIZE},
    item::Span,
    map::Found,
};

const NO_INTEGER: Fault = Fault::Expected("an integer");

#[inline(always)]
pub(super) fn span(heap: &Heap, item: Item) -> Result<Span<'_>, Fault> {
    heap.span(item, &[0], &[])
}

pub(super) fn truth(heap: &Heap, item: Item) -> bool {
    match item {
        Item::Null | Item::False | Item::Integer(0) => false,
        Item::Bytes(bytes) => {
            heap.bytes(bytes).len() > MAX_SIZE || heap.bytes(bytes).iter().any(|&byte| byte != 0)
        }
        _ => true,
    }
}

/// The bytes of a number of any size, as comparisons and bitwise operations take.
pub(super) fn number(heap: &Heap, item: Item) -> Result<Span<'_>, Fault> {
    span(heap, item).map_err(|_| NO_INTEGER)
}

/// Allocates the number that `write` computes from `operands`. It may be at most one byte longer
/// than the longer operand.
pub(super) fn add_unbounded(
    heap: &mut Heap,
    operands: [Item; 2],
    write: impl FnOnce(&[u8], &[u8], &mut Vec<u8>),
) -> Result<Item, Fault> {
    let len = number(heap, operands[0])?.len().max(number(heap, operands[1])?.len()) + 1;
    let result = heap.add_bytes(len, |heap, out| {
        if let [Ok(left), Ok(right)] = operands.map(|item| number(heap, item)) {
            write(&left, &right, out);
            out.truncate(unbounded::trimmed(out).len());
            if out.len() < len / 2 && len > MAX_SIZE {
                out.shrink_to_fit();
            }
        }
    });
    Ok(Integer::from_le_bytes(heap.bytes(result))
        .map_or(Item::HugeInteger(result), |value| heap.add_integer(value)))
}

/// A number whose value fits 32 bytes, however many it is written in.
#[inline]
pub(super) fn bounded(heap: &Heap, item: Item) -> Result<Integer, Fault> {
    let shortened = || {
        Integer::from_le_bytes(unbounded::trimmed(&number(heap, item)?))
            .ok_or(Fault::TooLarge("an integer of more than 32 bytes"))
    };
    heap.integer(item).map_or_else(shortened, Ok)
}

#[inline]
pub(super) fn small(heap: &Heap, item: Item, what: &'static str) -> Result<i32, Fault> {
    bounded(heap, item)?
        .to_i64()
        .and_then(|value| value.try_into().ok())
        .ok_or(Fault::OutOfRange(what))
}

#[inline]
pub(super) fn count(heap: &Heap, item: Item, what: &'static str) -> Result<usize, Fault> {
    small(heap, item, what)?.try_into().map_err(|_| Fault::OutOfRange(what))
}

/// Keys are the same if their bytes are.
pub(super) fn find(heap: &Heap, map: Handle, key: Item) -> Result<Found, Fault> {
    let bytes = span(heap, key)?;
    Ok(heap
        .map(map)
        .find(heap.hash(&*bytes), |other| span(heap, other).is_ok_and(|other| *other == *bytes)))
}
