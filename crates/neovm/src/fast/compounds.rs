//! The ops that make, read and change compounds.
//!
//! Each leaves to the stepper any case in which the order of its changes to reference counts could
//! matter. The free functions are not inlined, and so are given no [`Window`](super::Window).

use std::cell::Cell;

use super::{Cells, Frame, ListKind, Run, Slot, numbers::count, perform::fits};
use crate::{Handle, Item, integer::small_size};

impl<'a, F: Frame<'a>> Run<'a, '_, F> {
    /// The number of elements, entries or bytes. Succeeds only if the item can be released.
    #[inline(always)]
    pub(super) fn size(&mut self, item: Item) -> Option<i64> {
        let len = match item {
            // The machines differ on the size of zero.
            Item::Integer(value) if value != 0 => return Some(small_size(value) as i64),
            Item::Array(list) | Item::Struct(list) => self.frame.heap().list(list).len(),
            Item::Map(map) => self.frame.heap().map(map).len(),
            _ => return Some(self.frame.byte_count(item)? as i64),
        };
        self.frame.is_counted(item).then_some(())?;
        self.frame.note_estimate();
        Some(len as i64)
    }

    /// Replaces the top `count` items, of which the lowest is the holder, by its element.
    #[inline(always)]
    pub(super) fn replace_by_element(&mut self, key: Item, count: usize) -> Option<()> {
        let holder = self.stack.peek(count - 1)?;
        let element = element(self.frame, holder, key)?;
        self.frame.acquire(element)?;
        self.frame.release(holder);
        self.stack.replace(count, element);
        Some(())
    }

    #[inline(always)]
    pub(super) fn load_element(&mut self, slot: Slot, key: Item) -> Option<()> {
        let holder = self.frame.slot(slot)?;
        let element = element(self.frame, holder, key)?;
        self.push_again(element)
    }

    #[inline(always)]
    pub(super) fn set_element(&mut self) -> Option<()> {
        let (holder, key, value) = (self.stack.peek(2)?, self.stack.peek(1)?, self.stack.peek(0)?);
        let height = self.stack.height - 3;
        self.frame.can_recount().then_some(())?;
        match (holder, key, value) {
            (Item::Array(list) | Item::Struct(list), Item::Integer(index), _)
                if !value.is_compound()
                    && self.frame.is_shared(holder)
                    && !self.frame.heap().list(list).get(index as usize)?.is_compound() =>
            {
                self.frame.release(holder);
                self.frame.heap_mut().set_element(list, index as usize, value);
            }
            (Item::Buffer(bytes), Item::Integer(index), Item::Integer(byte)) => {
                let bytes = self.frame.heap_mut().plain_bytes_mut(bytes)?;
                *bytes.get_mut(usize::try_from(index).ok()?)? = byte.try_into().ok()?;
            }
            _ => {
                set_any_element(self.frame, self.stack.top(3)?.first_chunk()?, height)?;
                self.refit();
            }
        }
        self.stack.height = height;
        self.frame.note_recount();
        Some(())
    }

    #[inline(always)]
    pub(super) fn append(&mut self) -> Option<()> {
        let (holder, item) = (self.stack.peek(1)?, self.stack.peek(0)?);
        append(self.frame, holder, item, self.stack.height - 2)?;
        self.stack.height -= 2;
        self.refit();
        Some(())
    }

    #[inline(always)]
    pub(super) fn new_compound(&mut self, opcode: u8, operand: u8, has_len: bool) -> Option<()> {
        let len = if has_len { Some(self.stack.peek(0)?) } else { None };
        let at = self.stack.height - usize::from(has_len);
        self.stack.cells.get(at)?.set(new_compound(self.frame, opcode, operand, len, at + 1)?);
        self.stack.height = at + 1;
        self.refit();
        Some(())
    }

    /// The `len` items are under `above` others, which are popped too.
    #[inline(always)]
    pub(super) fn pack(&mut self, kind: ListKind, len: usize, above: usize) -> Option<()> {
        let items = &self.stack.top(len + above)?[..len];
        let at = self.stack.height - len - above;
        self.stack.cells.get(at)?.set(pack(self.frame, kind, items, at + 1)?);
        self.stack.height = at + 1;
        self.refit();
        Some(())
    }

    /// `KEYS` or `VALUES`.
    #[inline(always)]
    pub(super) fn list_contents(&mut self, lists_keys: bool) -> Option<()> {
        let top = self.stack.cell(0)?;
        top.set(list_contents(self.frame, top.get(), lists_keys, self.stack.height)?);
        self.refit();
        Some(())
    }

    #[inline(always)]
    pub(super) fn unpack(&mut self) -> Option<()> {
        let holder = self.stack.peek(0)?;
        self.stack.height +=
            unpack(self.frame, holder, &self.stack.cells[self.stack.height - 1..])?;
        Some(())
    }
}

/// Succeeds only if the holder can be released.
#[inline(always)]
fn element<'a, F: Frame<'a>>(frame: &mut F, holder: Item, key: Item) -> Option<Item> {
    let heap = frame.heap();
    let element = match holder {
        Item::Array(list) | Item::Struct(list) if frame.is_counted(holder) => {
            *heap.list(list).get(count(heap, key)?)?
        }
        Item::Buffer(bytes) | Item::Bytes(bytes) if F::INDEXES_BYTES => {
            Item::Integer((*heap.bytes(bytes).get(count(heap, key)?)?).into())
        }
        Item::Map(map) if frame.is_counted(holder) => value_in(frame, map, key)?,
        _ => return None,
    };
    frame.note_estimate();
    Some(element)
}

#[inline(never)]
fn value_in<'a>(frame: &impl Frame<'a>, map: Handle, key: Item) -> Option<Item> {
    Some(frame.heap().map(map).value(frame.find(map, key)?.ok()?))
}

/// Whether releasing the item changes the reference count of no other compound, and it is not
/// `holder` itself.
#[inline(always)]
fn is_separate<'a>(frame: &impl Frame<'a>, item: Item, holder: Item) -> bool {
    !item.is_compound()
        || (item != holder
            && (frame.is_shared(item) || (frame.is_counted(item) && frame.heap().is_flat(item))))
}

/// Returns the item that goes into `holder` for `value`: a copy if it is a struct. Checks that there
/// is room for that and for `places` more.
#[inline(always)]
fn move_into<'a, F: Frame<'a>>(
    frame: &mut F,
    holder: Item,
    value: Item,
    height: usize,
    places: usize,
) -> Option<Item> {
    let is_simple = frame.is_shared(holder) && is_separate(frame, value, holder);
    (is_simple && !frame.heap().wants_collection()).then_some(())?;
    let Item::Struct(original) = value else {
        // The instruction pops at least as many items as it adds.
        frame.hold(places);
        return Some(value);
    };
    let places = places + frame.heap().list(original).len();
    (frame.heap().is_flat(value) && fits(frame, height, places)).then_some(())?;
    let copy = Item::Struct(frame.heap_mut().copy_list(original));
    frame.adopt(copy);
    frame.hold(places);
    frame.release(value);
    Some(copy)
}

/// `height` is the stack's after the instruction.
#[inline(never)]
fn set_any_element<'a, F: Frame<'a>>(
    frame: &mut F,
    inputs: &[Cell<Item>; 3],
    height: usize,
) -> Option<()> {
    let (holder, key, value) = (inputs[0].get(), inputs[1].get(), inputs[2].get());
    let can_replace = |frame: &F, old: Item| {
        is_separate(frame, old, holder) && !(old.is_compound() && old == value)
    };
    if let Item::Map(map) = holder {
        let found = frame.find(map, key)?;
        let entries = frame.heap().map(map);
        let (old, places) = match found {
            Ok(at) => (entries.value(at), 0),
            Err(_) if entries.len() < F::MAX_LEN => (Item::Null, F::PLACES_OF_ENTRY),
            Err(_) => return None,
        };
        can_replace(frame, old).then_some(())?;
        let value = move_into(frame, holder, value, height, places)?;
        frame.release(old);
        frame.heap_mut().map_mut(map).set(found, key, value, F::FILLS_HOLES);
        if found.is_err() {
            frame.heap_mut().note_growth();
        }
    } else {
        let (list, index) = (holder.list()?, count(frame.heap(), key)?);
        let old = *frame.heap().list(list).get(index).filter(|&&old| can_replace(frame, old))?;
        let value = move_into(frame, holder, value, height, 0)?;
        frame.release(old);
        frame.heap_mut().set_element(list, index, value);
    }
    frame.release(holder);
    Some(())
}

#[inline(never)]
fn append<'a, F: Frame<'a>>(frame: &mut F, holder: Item, item: Item, height: usize) -> Option<()> {
    let list = holder.list()?;
    (frame.can_recount() && frame.heap().list(list).len() < F::MAX_LEN).then_some(())?;
    let item = move_into(frame, holder, item, height, 1)?;
    frame.heap_mut().append(list, item);
    frame.release(holder);
    frame.note_recount();
    Some(())
}

#[inline(never)]
fn new_compound<'a>(
    frame: &mut impl Frame<'a>,
    opcode: u8,
    operand: u8,
    len: Option<Item>,
    height: usize,
) -> Option<Item> {
    let places = len.map_or(Some(0), |len| count(frame.heap(), len))?;
    (fits(frame, height, places) && !frame.heap().wants_collection()).then_some(())?;
    let compound = frame.new_compound(opcode, operand, len)?;
    frame.adopt(compound);
    frame.hold(places);
    Some(compound)
}

#[inline(never)]
fn pack<'a, F: Frame<'a>>(
    frame: &mut F,
    kind: ListKind,
    items: &Cells,
    height: usize,
) -> Option<Item> {
    let is_allowed = items.len() <= F::MAX_LEN && fits(frame, height, items.len());
    let can_move = items.iter().all(|item| frame.is_counted(item.get()));
    (is_allowed && can_move && !frame.heap().wants_collection()).then_some(())?;
    let list = kind.item(frame.heap_mut().add_list_of(items.iter().rev().map(Cell::get)));
    frame.adopt(list);
    frame.hold(items.len());
    Some(list)
}

#[inline(never)]
fn list_contents<'a, F: Frame<'a>>(
    frame: &mut F,
    holder: Item,
    lists_keys: bool,
    height: usize,
) -> Option<Item> {
    let Item::Map(map) = holder else { return None };
    let entries = frame.heap().map(map);
    let len = entries.len();
    let can_run = fits(frame, height, len) && frame.is_counted(holder);
    (can_run && !frame.heap().wants_collection()).then_some(())?;
    let list = if lists_keys {
        if !F::FILLS_HOLES {
            frame.heap_mut().map_mut(map).close_holes_if_many();
        }
        frame.note_estimate();
        frame.heap_mut().list_keys(map)
    } else {
        (frame.can_recount() && !entries.iter().any(|(_, value)| value.is_compound()))
            .then_some(())?;
        frame.heap_mut().list_values(map)
    };
    frame.adopt(Item::Array(list));
    frame.hold(len);
    frame.release(holder);
    if !lists_keys {
        frame.note_recount();
    }
    Some(Item::Array(list))
}

/// Writes the elements and their number to `cells`, and returns that number.
#[inline(never)]
fn unpack<'a>(frame: &mut impl Frame<'a>, holder: Item, cells: &Cells) -> Option<usize> {
    let items = frame.heap().list(holder.list()?);
    let (len_cell, cells) = cells.get(..=items.len())?.split_last()?;
    let is_flat = frame.heap().is_flat(holder);
    let can_copy = is_flat || items.iter().all(|&item| frame.is_counted(item));
    (can_copy && frame.is_counted(holder)).then_some(())?;
    cells.iter().zip(items.iter().rev()).for_each(|(cell, &item)| cell.set(item));
    len_cell.set(Item::Integer(cells.len() as i64));
    if !is_flat {
        cells.iter().for_each(|cell| _ = frame.acquire(cell.get()));
    }
    frame.release(holder);
    frame.note_estimate();
    Some(cells.len())
}

/// Only the first input may be a compound.
#[inline(never)]
pub(super) fn apply<'a, const N: usize>(
    frame: &mut impl Frame<'a>,
    opcode: u8,
    operand: u8,
    inputs: &[Cell<Item>; N],
) -> Option<Item> {
    let inputs: [Item; N] = std::array::from_fn(|at| inputs[at].get());
    let (&first, rest) = inputs.split_first()?;
    let can_release = frame.is_counted(first) && !rest.iter().any(|item| item.is_compound());
    (can_release && !frame.heap().wants_collection()).then_some(())?;
    let result = frame.apply(opcode, operand, &inputs)?;
    frame.acquire(result)?;
    frame.release(first);
    Some(result)
}
