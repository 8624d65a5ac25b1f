//! `EQUAL`: by bytes if both items can be read as bytes, field by field for structs, and otherwise
//! by identity.
//!
//! Legacy does not limit the size of a comparison, and two structs can expand to gigabytes. So long
//! byte strings and structs that were found equal are cached, and are not read again.

use super::values::span;
use crate::{Handle, Heap, Item, heap::SHORT_BYTES};

pub(super) fn are_equal(heap: &mut Heap, left: Item, right: Item) -> bool {
    match (left, right) {
        _ if left == right => true,
        (Item::Struct(left), Item::Struct(right)) => structs_are_equal(heap, left, right),
        _ => bytes_are_equal(heap, left, right),
    }
}

fn bytes_are_equal(heap: &mut Heap, left: Item, right: Item) -> bool {
    let compare =
        |heap: &Heap| matches!((span(heap, left), span(heap, right)), (Ok(a), Ok(b)) if *a == *b);
    if !matches!(left, Item::Bytes(bytes) | Item::HugeInteger(bytes) if heap.bytes(bytes).len() > SHORT_BYTES)
    {
        return compare(heap);
    }
    if heap.facts.equal_bytes.are_joined(left, right) {
        return true;
    }
    let are_equal = compare(heap);
    if are_equal {
        heap.facts.equal_bytes.join(left, right);
    }
    are_equal
}

/// This terminates because structs cannot form a cycle among themselves: a struct is copied when it
/// is put into another.
fn structs_are_equal(heap: &mut Heap, left: Handle, right: Handle) -> bool {
    // Pairs of structs, each with the index of the first field that has not been compared.
    let mut open = vec![(left, right, 0)];
    while let Some((left, right, start)) = open.pop() {
        let pair = (Item::Struct(left), Item::Struct(right));
        let len = heap.list(left).len();
        if len != heap.list(right).len() {
            return false;
        } else if start == 0 && heap.facts.equal_structs.are_joined(pair.0, pair.1) {
            continue;
        }

        let mut inner = None;
        for at in start..len {
            match (heap.list(left)[at], heap.list(right)[at]) {
                (a, b) if a == b => {}
                (Item::Struct(a), Item::Struct(b)) => {
                    inner = Some([(left, right, at + 1), (a, b, 0)]);
                    break;
                }
                (a, b) if bytes_are_equal(heap, a, b) => {}
                _ => return false,
            }
        }
        if let Some(inner) = inner {
            open.extend(inner);
        } else {
            heap.note_compared(left);
            heap.note_compared(right);
            heap.facts.equal_structs.join(pair.0, pair.1);
        }
    }
    true
}
