//! The opcodes of arrays, structs and maps.

use std::iter;

use pila_neo_format::legacy::*;

use super::{MAX_COMPOUND_SIZE, Vm, count::Tally, values};
use crate::{Fault, Handle, Heap, ITEM_LIMIT, Item, fast::ListKind, fault::require};

const NO_LIST: Fault = Fault::Expected("an array or a struct");
const NO_COMPOUND: Fault = Fault::Expected("an array, a struct or a map");
const TOO_LONG: Fault = Fault::TooLarge("a compound of more than 1,024 items");

/// The most items that one instruction may copy out of structs. The reference VM has no such limit,
/// and can be made to copy forever. But there too, a copy that is kept faults at 2,048 items.
const MAX_COPIED_ITEMS: usize = 8 * ITEM_LIMIT;

fn list_kind(opcode: u8) -> ListKind {
    if opcode == NEWARRAY { ListKind::Array } else { ListKind::Struct }
}

/// The result of `NEWARRAY` or `NEWSTRUCT` for a length, or else a new map.
#[inline(always)]
pub(super) fn new_compound(heap: &mut Heap, opcode: u8, len: Option<Item>) -> Result<Item, Fault> {
    let Some(len) = len else { return Ok(Item::Map(heap.add_map())) };
    let len = values::count(heap, len, "the count")?;
    require(len <= MAX_COMPOUND_SIZE, || TOO_LONG)?;
    Ok(list_kind(opcode).item(heap.add_list_of(iter::repeat_n(Item::False, len))))
}

#[inline(always)]
pub(super) fn key(item: Item) -> Result<Item, Fault> {
    require(!item.is_compound(), || Fault::Invalid("a compound is no key")).map(|()| item)
}

pub(super) fn has_key(heap: &Heap, holder: Item, key: Item) -> Result<bool, Fault> {
    if let Item::Map(map) = holder {
        return Ok(values::find(heap, map, key)?.is_ok());
    }
    let list = holder.list().ok_or(NO_COMPOUND)?;
    Ok(values::count(heap, key, "the index")? < heap.list(list).len())
}

impl Vm {
    #[inline]
    pub(super) fn execute_on_compound(&mut self, opcode: u8) -> Result<(), Fault> {
        match opcode {
            ARRAYSIZE => {
                let item = self.pop()?;
                let size = match item {
                    Item::Array(list) | Item::Struct(list) => self.heap.list(list).len(),
                    Item::Map(map) => self.heap.map(map).len(),
                    _ => values::span(&self.heap, item)?.len(),
                };
                self.push(Item::Integer(size as i64));
                return self.tally(if item.is_compound() {
                    Tally::Estimate(0)
                } else {
                    Tally::Exact(0)
                });
            }
            PACK => {
                let count = self.pop_count("the count")?;
                require(count <= MAX_COMPOUND_SIZE, || TOO_LONG)?;
                let items = self.stack.top(count)?.iter().rev().copied().collect();
                self.stack.height -= count;
                self.stack.push(self.heap.new_array(items));
            }
            UNPACK => {
                let items = self.heap.list(self.stack.pop()?.list().ok_or(NO_LIST)?);
                let count = items.len();
                items.iter().rev().for_each(|&item| self.stack.push(item));
                self.push(Item::Integer(count as i64));
                return self.tally(Tally::CheckedEstimate(count as i32));
            }
            NEWARRAY | NEWSTRUCT => return self.new_list(opcode),
            NEWMAP => self.stack.push(new_compound(&mut self.heap, opcode, None)?),
            APPEND => {
                let item = self.pop_value()?;
                let list = self.pop()?.list().ok_or(NO_LIST)?;
                require(self.heap.list(list).len() < MAX_COMPOUND_SIZE, || TOO_LONG)?;
                self.heap.append(list, item);
            }
            REVERSE => self.heap.list_to_shrink(self.stack.pop()?.list().ok_or(NO_LIST)?).reverse(),
            KEYS => {
                let Item::Map(map) = self.pop()? else { return Err(Fault::Expected("a map")) };
                let count = self.heap.map(map).len();
                self.stack.push(Item::Array(self.heap.list_keys(map)));
                return self.tally(Tally::CheckedEstimate(count as i32));
            }
            VALUES => {
                let items = match self.pop()? {
                    Item::Map(map) => self.heap.map(map).iter().map(|(_, value)| value).collect(),
                    holder => self.heap.list(holder.list().ok_or(NO_COMPOUND)?).to_vec(),
                };
                // The items become a struct's fields, so any structs among them are copied.
                let fields = Item::Struct(self.heap.add_list(items));
                let copy =
                    self.heap.copy_if_struct(fields, MAX_COPIED_ITEMS)?.list().ok_or(NO_LIST)?;
                self.push(Item::Array(copy));
            }
            _ => self.access(opcode)?,
        }
        Ok(())
    }

    /// Pops an item to put into a compound. Structs go in as copies.
    #[inline]
    fn pop_value(&mut self) -> Result<Item, Fault> {
        self.heap.copy_if_struct(self.stack.pop()?, MAX_COPIED_ITEMS)
    }

    /// `NEWARRAY` and `NEWSTRUCT`. The operand is a count, or an array or struct, in which case the
    /// new list's items are not added to the item count.
    fn new_list(&mut self, opcode: u8) -> Result<(), Fault> {
        let kind = |list| list_kind(opcode).item(list);
        let item = self.pop()?;
        if let Some(list) = item.list() {
            let same_kind = if kind(list) == item { item } else { kind(self.heap.copy_list(list)) };
            self.push(same_kind);
            return Ok(());
        }
        let list = new_compound(&mut self.heap, opcode, Some(item))?;
        self.push(list);
        self.tally(Tally::Checked(list.list().map_or(0, |list| self.heap.list(list).len() as i32)))
    }

    /// `PICKITEM`, `SETITEM` and `REMOVE`.
    #[inline]
    fn access(&mut self, opcode: u8) -> Result<(), Fault> {
        let value = if opcode == SETITEM { self.pop_value()? } else { Item::False };
        let key = key(self.pop()?)?;
        let holder = self.pop()?;
        if opcode == REMOVE {
            self.tally(Tally::Estimate(-2))?;
        }
        if let Item::Map(map) = holder {
            return self.access_map(opcode, map, key, value);
        }
        let list = holder.list().ok_or(NO_COMPOUND)?;
        let at = values::count(&self.heap, key, "the index")?;
        let items = self.heap.list(list);
        match opcode {
            _ if at >= items.len() => return Err(Fault::OutOfRange("the index")),
            PICKITEM => self.stack.push(items[at]),
            SETITEM => self.heap.set_element(list, at, value),
            _ => _ = self.heap.list_to_shrink(list).remove(at),
        }
        Ok(())
    }

    fn access_map(&mut self, opcode: u8, map: Handle, key: Item, value: Item) -> Result<(), Fault> {
        let found = values::find(&self.heap, map, key)?;
        self.heap.note_growth();
        let map = self.heap.map_mut(map);
        match (opcode, found) {
            (PICKITEM, _) => self
                .stack
                .push(map.value(found.map_err(|_| Fault::Invalid("the map has no such key"))?)),
            (SETITEM, Err(_)) if map.len() >= MAX_COMPOUND_SIZE => return Err(TOO_LONG),
            (SETITEM, _) => _ = map.set(found, key, value, true),
            _ => _ = found.map(|at| map.remove(at)),
        }
        Ok(())
    }
}
