//! The opcodes that make, take apart and change arrays, structs and maps.

use std::iter;

use pila_neo_format::{ItemType, n3::*};

use super::{
    Vm,
    operators::{self, Failure, primitive},
};
use crate::{Fault, Handle, Heap, ITEM_LIMIT, Item, fast::ListKind, fault::require, map::Map};

const NO_LIST: Fault = Fault::Expected("an array or a struct");
const NO_COMPOUND: Fault = Fault::Expected("an array, a struct or a map");

/// The kind of list that an opcode makes.
pub(super) fn list_kind(opcode: u8) -> ListKind {
    match opcode {
        PACKSTRUCT | NEWSTRUCT0 | NEWSTRUCT => ListKind::Struct,
        _ => ListKind::Array,
    }
}

/// The result of `NEWMAP`, `NEWARRAY` and the like. `len` is the input, if the opcode has one.
#[inline(always)]
pub(super) fn new_compound(
    heap: &mut Heap,
    opcode: u8,
    operand: u8,
    len: Option<Item>,
) -> Result<Item, Fault> {
    if opcode == NEWMAP {
        return Ok(Item::Map(heap.add_map()));
    }
    let len = len.map_or(Ok(0), |len| operators::count(heap, len, "the count"))?;
    require(len <= ITEM_LIMIT, || Fault::TooManyItems)?;
    let kind =
        if opcode == NEWARRAY_T { ItemType::from_byte(operand) } else { Some(ItemType::Any) };
    let filler = match kind.ok_or(Fault::Invalid("there is no such type"))? {
        ItemType::Boolean => Item::False,
        ItemType::Integer => Item::Integer(0),
        ItemType::ByteString => heap.new_bytes(&[]),
        _ => Item::Null,
    };
    Ok(list_kind(opcode).item(heap.add_list_of(iter::repeat_n(filler, len))))
}

/// Sets a key of a map that is being made.
#[inline(always)]
fn add_entry(heap: &mut Heap, map: Handle, key: Item, value: Item) -> Result<(), Fault> {
    let found = operators::find(heap, map, primitive(key)?)?;
    heap.map_mut(map).set(found, key, value, false);
    heap.note_growth();
    Ok(())
}

/// A new map of keys and values. Of equal keys, the last one's value stays.
pub(super) fn pack_map(
    heap: &mut Heap,
    mut entries: impl Iterator<Item = (Item, Item)>,
) -> Result<Handle, Fault> {
    let map = heap.add_map();
    entries.try_for_each(|(key, value)| add_entry(heap, map, key, value)).map(|()| map)
}

/// `REVERSEITEMS`.
pub(super) fn reverse(heap: &mut Heap, holder: Item) -> Result<(), Fault> {
    match holder {
        Item::Buffer(bytes) => heap.bytes_mut(bytes).reverse(),
        _ => heap.list_to_shrink(holder.list().ok_or(NO_LIST)?).reverse(),
    }
    Ok(())
}

impl Vm {
    pub(super) fn execute_on_compound(&mut self, opcode: u8, operand: u8) -> Result<(), Failure> {
        if !self.heap.facts.frozen.is_empty() {
            self.check_unfrozen(opcode)?;
        }
        match opcode {
            SETITEM => self.set_item()?,
            APPEND => {
                let (item, holder) = (self.pop_value()?, self.take()?);
                self.references.release_dropped(&mut self.heap);
                self.heap.append(holder.list().ok_or(NO_LIST)?, item);
                self.count_in(holder, item);
            }
            REMOVE => self.remove()?,
            POPITEM => {
                let holder = self.take()?;
                let list = holder.list().ok_or(NO_LIST)?;
                let item = self
                    .heap
                    .list_to_shrink(list)
                    .pop()
                    .ok_or(Fault::Invalid("the array is empty"))?;
                let item = self.heap.detach(holder, item);
                self.push(item);
                self.count_out(holder, &[item]);
            }
            CLEARITEMS => self.clear()?,
            REVERSEITEMS => self.take().and_then(|holder| reverse(&mut self.heap, holder))?,
            UNPACK => {
                let holder = self.take()?;
                let items = self.contents(holder)?;
                items.iter().rev().for_each(|&item| self.push(item));
                self.push(Item::Integer(
                    items.len() as i64 / if holder.list().is_some() { 1 } else { 2 },
                ));
            }
            _ => {
                let compound = self.make(opcode, operand)?;
                self.push(compound);
            }
        }
        Ok(())
    }

    fn clear(&mut self) -> Result<(), Fault> {
        let holder = self.take()?;
        let mut compounds = Vec::new();
        let places = self.heap.open(holder, |compound| compounds.push(compound));
        match holder {
            Item::Map(map) => *self.heap.map_mut(map) = Map::default(),
            // Clearing an empty struct is no change, and must not make the heap forget its comparisons.
            Item::Struct(_) if places == 0 => {}
            _ => self.heap.list_to_shrink(holder.list().ok_or(NO_COMPOUND)?).clear(),
        }
        self.heap.forget_lazy_copy(holder);
        // The compound's contents count until the instruction ends, even if the stack had its last
        // reference.
        self.references.others -= places as isize;
        compounds.into_iter().for_each(|item| self.references.release(&mut self.heap, item));
        Ok(())
    }

    #[cold]
    fn check_unfrozen(&mut self, opcode: u8) -> Result<(), Fault> {
        let operands = match opcode {
            SETITEM => 3,
            APPEND | REMOVE => 2,
            POPITEM | CLEARITEMS | REVERSEITEMS => 1,
            _ => return Ok(()),
        };
        let holder = self.stack.top(operands)?[0];
        require(!self.heap.facts.frozen.contains(&holder), || {
            Fault::Invalid("the item is read-only")
        })
    }

    fn make(&mut self, opcode: u8, operand: u8) -> Result<Item, Fault> {
        Ok(match opcode {
            PACKMAP => Item::Map(self.pack_map()?),
            PACK | PACKSTRUCT => {
                let count = self.pop_count("the count")?;
                self.stack.top(count)?;
                let items = (0..count).map(|_| self.take()).collect::<Result<_, _>>()?;
                list_kind(opcode).item(self.heap.add_list(items))
            }
            KEYS => {
                let holder = self.take()?;
                let Item::Map(map) = self.heap.readable(holder) else {
                    return Err(Fault::Expected("a map"));
                };
                self.heap.map_mut(map).close_holes_if_many();
                Item::Array(self.heap.list_keys(map))
            }
            VALUES => Item::Array(self.values().map(|values| self.heap.add_list(values))?),
            NEWMAP | NEWARRAY0 | NEWSTRUCT0 => new_compound(&mut self.heap, opcode, 0, None)?,
            _ => {
                let len = self.take()?;
                new_compound(&mut self.heap, opcode, operand, Some(len))?
            }
        })
    }

    fn pack_map(&mut self) -> Result<Handle, Fault> {
        let count = self.pop_count("the count")?;
        let map = self.heap.add_map();
        for _ in 0..count {
            let key = primitive(self.take()?)?;
            let value = self.take()?;
            add_entry(&mut self.heap, map, key, value)?;
        }
        Ok(map)
    }

    fn values(&mut self) -> Result<Vec<Item>, Fault> {
        let mut values = match self.take()? {
            Item::Map(map) => self.heap.map(map).iter().map(|(_, value)| value).collect(),
            holder => self.heap.list(holder.list().ok_or(NO_COMPOUND)?).to_vec(),
        };
        for value in &mut values {
            *value = self.heap.copy_if_struct(*value, ITEM_LIMIT - 1)?;
        }
        Ok(values)
    }

    /// A compound's items. For a map they are its first key, its first value, and so on.
    fn contents(&self, holder: Item) -> Result<Vec<Item>, Fault> {
        match holder {
            Item::Map(map) => Ok(self.heap.map(map).iter().flat_map(<[Item; 2]>::from).collect()),
            _ => Ok(self.heap.list(holder.list().ok_or(NO_COMPOUND)?).to_vec()),
        }
    }

    /// Pops an item to put into a compound. Structs go in as copies.
    fn pop_value(&mut self) -> Result<Item, Fault> {
        let item = self.take()?;
        self.heap.copy_if_struct(item, ITEM_LIMIT - 1)
    }

    fn counts(&mut self, holder: Item) -> bool {
        self.heap.tally(holder).is_some_and(|count| *count > 0)
    }

    /// Updates the item count after `item` was added to `holder`.
    fn count_in(&mut self, holder: Item, item: Item) {
        if self.counts(holder) {
            self.references.others += 1;
            self.references.acquire(&mut self.heap, item);
        }
    }

    /// Updates the item count after `items` were removed from `holder`.
    fn count_out(&mut self, holder: Item, items: &[Item]) {
        if self.counts(holder) {
            self.references.others -= items.len() as isize;
            items.iter().for_each(|&item| self.references.release(&mut self.heap, item));
        }
    }

    /// The counts are updated in the same order as in the reference VM. The order matters only when
    /// there is a cycle.
    fn set_item(&mut self) -> Result<(), Failure> {
        let value = self.pop_value()?;
        let key = primitive(self.take()?)?;
        let holder = self.take()?;
        self.references.release_dropped(&mut self.heap);
        match holder {
            Item::Array(list) | Item::Struct(list) => {
                let at = operators::index(
                    &self.rules,
                    &self.heap,
                    key,
                    self.heap.list(list).len(),
                    "VMArray",
                )?;
                self.count_out(holder, &[self.heap.list(list)[at]]);
                self.references.release_dropped(&mut self.heap);
                self.heap.set_element(list, at, value);
                self.count_in(holder, value);
            }
            Item::Map(map) => {
                let found = operators::find(&self.heap, map, key)?;
                if self.counts(holder) {
                    match found {
                        Ok(at) => self.count_out(holder, &[self.heap.map(map).value(at)]),
                        Err(_) => self.references.others += 1,
                    }
                    self.references.release_dropped(&mut self.heap);
                    self.references.others += 1;
                    self.references.acquire(&mut self.heap, value);
                }
                self.heap.map_mut(map).set(found, key, value, false);
                self.heap.note_growth();
            }
            Item::Buffer(bytes) => {
                let at = operators::index(
                    &self.rules,
                    &self.heap,
                    key,
                    self.heap.bytes(bytes).len(),
                    "Buffer",
                )?;
                let lowest = if self.rules.negative_bytes { -128 } else { 0 };
                let byte = operators::integer(&self.heap, value)?
                    .to_i64()
                    .filter(|byte| (lowest..=255).contains(byte));
                self.heap.bytes_mut(bytes)[at] = byte.ok_or(Fault::OutOfRange("the byte"))? as u8;
            }
            _ => return Err(Fault::Expected("a compound or a buffer").into()),
        }
        Ok(())
    }

    fn remove(&mut self) -> Result<(), Fault> {
        let key = primitive(self.take()?)?;
        let holder = self.take()?;
        if let Item::Map(map) = holder {
            if let Some(value) = operators::find(&self.heap, map, key)?
                .ok()
                .and_then(|at| self.heap.map_mut(map).remove(at))
            {
                let value = self.heap.detach(holder, value);
                self.count_out(holder, &[key, value]);
            }
            return Ok(());
        }
        let list = holder.list().ok_or(NO_COMPOUND)?;
        let at = operators::count(&self.heap, key, "the index")?;
        require(at < self.heap.list(list).len(), || Fault::OutOfRange("the index"))?;
        let item = self.heap.list_to_shrink(list).remove(at);
        let item = self.heap.detach(holder, item);
        self.count_out(holder, &[item]);
        Ok(())
    }
}
