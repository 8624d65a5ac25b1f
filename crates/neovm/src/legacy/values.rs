//! How Legacy reads an item as bytes, a number or a truth value, and when two are equal.

use std::collections::HashSet;

use num_bigint::BigInt;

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

/// A number of any size, as comparisons and bitwise operations take.
pub(super) fn unbounded(heap: &Heap, item: Item) -> Result<BigInt, Fault> {
    Ok(BigInt::from_signed_bytes_le(&span(heap, item).map_err(|_| NO_INTEGER)?))
}

pub(super) fn add_unbounded(heap: &mut Heap, value: &BigInt) -> Item {
    let bytes = value.to_signed_bytes_le();
    match Integer::from_le_bytes(&bytes) {
        Some(value) => heap.add_integer(value),
        None => Item::HugeInteger(heap.add_bytes(|_, new| *new = bytes)),
    }
}

/// A number whose value fits 32 bytes, however many it is written in.
#[inline]
pub(super) fn bounded(heap: &Heap, item: Item) -> Result<Integer, Fault> {
    let shortened = || {
        Integer::from_le_bytes(&unbounded(heap, item)?.to_signed_bytes_le())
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

/// By bytes where both have some, by fields for structs, and otherwise by identity.
pub(super) fn are_equal(heap: &Heap, left: Item, right: Item) -> bool {
    // A struct can hold another many times over, so each pair is compared only once.
    let (mut pairs, mut seen) = (Vec::new(), HashSet::new());
    let mut next = Some((left, right));
    while let Some((left, right)) = next {
        match (left, right) {
            _ if left == right => {}
            (Item::Struct(a), Item::Struct(b)) if heap.list(a).len() == heap.list(b).len() => {
                let fields = heap.list(a).iter().copied().zip(heap.list(b).iter().copied());
                pairs.extend(fields.filter(|&pair| seen.insert(pair)));
            }
            _ if matches!((span(heap, left), span(heap, right)), (Ok(a), Ok(b)) if *a == *b) => {}
            _ => return false,
        }
        next = pairs.pop();
    }
    true
}
