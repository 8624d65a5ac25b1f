//! The heap of one run.
//!
//! An [`Item`] is `Copy`, and refers to a heap object by handle. Between instructions, a
//! mark-and-sweep collector frees what the machine's roots no longer reach. So cycles are freed,
//! and nothing here recurses.

mod collection;
mod copies;
mod facts;
mod reuse;
mod slab;

use std::{
    hash::{BuildHasher, Hash},
    ops::Range,
};

use foldhash::fast::RandomState;
use num_bigint::BigInt;
use pila_neo_format::binary::signed;

use self::{copies::Copies, facts::Facts, slab::Slab};
pub(crate) use self::{facts::SHORT_BYTES, slab::Spares};

use crate::{
    Fault, Handle, Item, View,
    fault::require,
    integer::{Arithmetic, Integer},
    item::Span,
    map::{Entry, Map},
};

/// The most bytes that a run's live objects may take: 2.25 GiB. Neo's own limits allow 256 MiB on
/// N3 and 2 GiB on Legacy, so a script can reach this only by evading their item counts, or by
/// making its host keep many objects.
pub const HEAP_LIMIT: u64 = 9 << 28;

/// The bytes that each object takes besides its contents.
const OVERHEAD: usize = 48;

#[derive(Clone, Default)]
pub(crate) struct Compound<T> {
    pub content: T,
    /// On N3, the compound's reference count. On Legacy, the number of the last recount that
    /// visited it.
    pub tally: u32,
    /// Whether a cached comparison may depend on this struct's fields.
    was_compared: bool,
    /// Whether the compound is known to contain no compounds, so that counting can skip its
    /// contents.
    is_flat: bool,
}

/// The objects that a machine's items refer to.
#[derive(Clone, Default)]
pub struct Heap {
    integers: Slab<Integer>,
    bytes: Slab<Vec<u8>>,
    lists: Slab<Compound<Vec<Item>>>,
    maps: Slab<Compound<Map>>,
    kept: Vec<Item>,
    spare_bytes: Spares<u8>,
    spare_lists: Spares<Item>,
    spare_maps: Spares<Option<Entry>>,
    copies: Copies,
    pub(crate) facts: Facts,
    /// The bytes allocated since the last collection. The next is due when this exceeds the minimum
    /// interval plus `allowance`.
    allocated: usize,
    allowance: usize,
    /// Seeded, since scripts choose the keys.
    hasher: RandomState,
}

impl Heap {
    /// The approximate size of a clone, in bytes.
    pub fn size(&self) -> usize {
        let lists = self.lists.used().iter().map(|list| size_of_val(&list.content[..]));
        let maps = self.maps.used().iter().map(|map| OVERHEAD * map.content.len());
        OVERHEAD * self.cell_count()
            + self.bytes.used().iter().map(Vec::len).chain(lists).chain(maps).sum::<usize>()
    }

    /// What `item` holds.
    #[inline]
    pub fn view(&self, item: Item) -> View<'_> {
        match item {
            Item::Null => View::Null,
            Item::False | Item::True => View::Boolean(item == Item::True),
            Item::Integer(value) => View::Integer(value.into()),
            Item::WideInteger(handle) => View::Integer(self.wide(handle).to_big()),
            Item::HugeInteger(handle) => {
                View::Integer(BigInt::from_signed_bytes_le(self.bytes(handle)))
            }
            Item::Bytes(handle) => View::Bytes(self.bytes(handle)),
            Item::Buffer(handle) => View::Buffer(self.bytes(handle)),
            Item::Pointer(pointer) => View::Pointer(pointer.position()),
            Item::Interop(number) => View::Interop(number),
            Item::Array(handle) => View::Array(self.list(handle)),
            Item::Struct(handle) => View::Struct(self.list(handle)),
            Item::Map(handle) => View::Map(self.map(handle).iter().collect()),
        }
    }

    /// The size in bytes of an integer that has more than 32, and so is slow to
    /// [`view`](Self::view). `None` for any other item.
    pub fn huge_integer_size(&self, item: Item) -> Option<usize> {
        if let Item::HugeInteger(handle) = item { Some(self.bytes(handle).len()) } else { None }
    }

    /// A new byte string.
    #[inline]
    pub fn new_bytes(&mut self, bytes: &[u8]) -> Item {
        Item::Bytes(self.add_slice(bytes))
    }

    /// A new array.
    pub fn new_array(&mut self, items: Vec<Item>) -> Item {
        Item::Array(self.add_list(items))
    }

    /// A new buffer.
    pub fn new_buffer(&mut self, bytes: &[u8]) -> Item {
        Item::Buffer(self.add_slice(bytes))
    }

    /// A new struct.
    pub fn new_struct(&mut self, items: Vec<Item>) -> Item {
        Item::Struct(self.add_list(items))
    }

    /// [`Self::new_array`] of a copy of these items.
    #[inline]
    pub fn new_array_of(&mut self, items: &[Item]) -> Item {
        Item::Array(self.add_list_of(items.iter().copied()))
    }

    /// [`Self::new_struct`] of a copy of these items.
    #[inline]
    pub fn new_struct_of(&mut self, items: &[Item]) -> Item {
        Item::Struct(self.add_list_of(items.iter().copied()))
    }

    /// An integer from its bytes in little-endian two's complement, if there are at most 32.
    #[inline]
    pub fn new_integer_of(&mut self, bytes: &[u8]) -> Option<Item> {
        Integer::from_le_bytes(bytes).map(|value| self.add_integer(value))
    }

    /// An integer, if it has at most 32 bytes.
    pub fn new_integer(&mut self, value: &BigInt) -> Result<Item, Fault> {
        let value = Integer::from_big(value);
        Ok(self.add_integer(value.ok_or(Fault::TooLarge("an integer of more than 32 bytes"))?))
    }

    /// Keeps `item` and everything in it alive for as long as the machine.
    pub fn keep(&mut self, item: Item) {
        self.allocated += size_of::<Item>();
        self.kept.push(item);
    }

    #[inline(always)]
    pub(crate) fn add_slice(&mut self, bytes: &[u8]) -> Handle {
        let handle = self.add_empty_bytes(bytes.len());
        self.bytes.cells[handle.index()].extend_from_slice(bytes);
        handle
    }

    /// Allocates about `len` bytes. `fill` writes them, and may read other objects.
    #[inline(always)]
    pub(crate) fn add_bytes(
        &mut self,
        len: usize,
        fill: impl FnOnce(&Self, &mut Vec<u8>),
    ) -> Handle {
        let (handle, cell) = self.bytes.take();
        let bytes = std::mem::take(cell);
        self.fill_bytes(handle, bytes, len, fill);
        handle
    }

    #[inline(always)]
    fn fill_bytes(
        &mut self,
        empty: Handle,
        mut bytes: Vec<u8>,
        len: usize,
        fill: impl FnOnce(&Self, &mut Vec<u8>),
    ) {
        self.spare_bytes.reserve(&mut bytes, len);
        fill(self, &mut bytes);
        self.allocated += OVERHEAD + len;
        self.bytes.cells[empty.index()] = bytes;
    }

    #[inline(always)]
    pub(crate) fn copy_bytes(&mut self, source: Handle, range: Range<usize>) -> Handle {
        let copy = self.add_empty_bytes(range.len());
        self.extend_bytes(copy, source, range);
        copy
    }

    #[inline(always)]
    pub(crate) fn join_bytes(&mut self, first: Handle, second: Handle) -> Handle {
        let lens = (self.bytes(first).len(), self.bytes(second).len());
        let joined = self.add_empty_bytes(lens.0 + lens.1);
        self.extend_bytes(joined, first, 0..lens.0);
        self.extend_bytes(joined, second, 0..lens.1);
        joined
    }

    /// Allocates room for `len` bytes, which the caller must fill.
    #[inline(always)]
    fn add_empty_bytes(&mut self, len: usize) -> Handle {
        self.allocated += OVERHEAD + len;
        let (handle, cell) = self.bytes.take();
        self.spare_bytes.reserve(cell, len);
        handle
    }

    #[inline(always)]
    fn extend_bytes(&mut self, new: Handle, source: Handle, range: Range<usize>) {
        let cells = self.bytes.cells.get_disjoint_mut([new.index(), source.index()]);
        let [new, source] = cells.expect("a new object is not its own source");
        new.extend_from_slice(&source[range]);
    }

    #[inline(always)]
    pub(crate) fn add_integer(&mut self, value: Integer) -> Item {
        if let Some(small) = value.to_i64() {
            return Item::Integer(small);
        }
        self.allocated += OVERHEAD;
        let (handle, cell) = self.integers.take();
        *cell = value;
        Item::WideInteger(handle)
    }

    #[inline(always)]
    pub(crate) fn calculate(
        &mut self,
        operation: Arithmetic,
        left: Integer,
        right: Integer,
    ) -> Result<Item, Fault> {
        operation.wide(left, right).map(|result| self.add_integer(result))
    }

    pub(crate) fn add_list(&mut self, items: Vec<Item>) -> Handle {
        self.allocated += OVERHEAD + size_of_val(&*items);
        let (handle, cell) = self.lists.take();
        cell.is_flat = !items.iter().any(|item| item.is_compound());
        cell.content = items;
        handle
    }

    /// Allocates a list of these items.
    #[inline(always)]
    pub(crate) fn add_list_of(&mut self, items: impl ExactSizeIterator<Item = Item>) -> Handle {
        self.allocated += OVERHEAD + items.len() * size_of::<Item>();
        let (handle, cell) = self.lists.take();
        self.spare_lists.reserve(&mut cell.content, items.len());
        let mut is_flat = true;
        cell.content.extend(items.inspect(|item| is_flat &= !item.is_compound()));
        cell.is_flat = is_flat;
        handle
    }

    /// Allocates a list of `len` items. `fill` writes them, and may read other objects.
    #[inline]
    pub(crate) fn add_list_with(
        &mut self,
        len: usize,
        fill: impl FnOnce(&Self, &mut Vec<Item>),
    ) -> Handle {
        let handle = self.lists.take().0;
        self.fill_list(handle, len, fill);
        handle
    }

    #[inline]
    fn fill_list(&mut self, empty: Handle, len: usize, fill: impl FnOnce(&Self, &mut Vec<Item>)) {
        let mut items = std::mem::take(&mut self.lists.cells[empty.index()].content);
        self.spare_lists.reserve(&mut items, len);
        items.reserve_exact(len);
        fill(self, &mut items);
        self.allocated += OVERHEAD + size_of_val(&*items);
        self.lists.cells[empty.index()].content = items;
    }

    /// A new list with the same items.
    #[inline]
    pub(crate) fn copy_list(&mut self, source: Handle) -> Handle {
        let copy = self.add_list_with(self.list(source).len(), |heap, items| {
            items.extend_from_slice(heap.list(source))
        });
        self.lists.cells[copy.index()].is_flat = self.lists.cells[source.index()].is_flat;
        copy
    }

    /// A new list of a map's keys.
    pub(crate) fn list_keys(&mut self, map: Handle) -> Handle {
        let len = self.map(map).len();
        let list = self.add_list_with(len, |heap, keys| heap.map(map).copy_keys(keys));
        self.lists.cells[list.index()].is_flat = true;
        list
    }

    /// A new list of a map's values, of which none may be a compound.
    pub(crate) fn list_values(&mut self, map: Handle) -> Handle {
        let list = self.add_list_with(self.map(map).len(), |heap, values| {
            values.extend(heap.map(map).iter().map(|(_, value)| value))
        });
        self.lists.cells[list.index()].is_flat = true;
        list
    }

    pub(crate) fn add_map(&mut self) -> Handle {
        self.allocated += OVERHEAD;
        self.maps.take().0
    }

    /// Accounts for a compound having grown by one item.
    #[inline]
    pub(crate) fn note_growth(&mut self) {
        self.allocated += OVERHEAD;
    }

    #[inline(always)]
    pub(crate) fn wide(&self, handle: Handle) -> Integer {
        self.integers.cells[handle.index()]
    }

    #[inline(always)]
    pub(crate) fn bytes(&self, handle: Handle) -> &[u8] {
        &self.bytes.cells[handle.index()]
    }

    #[inline(always)]
    pub(crate) fn bytes_mut(&mut self, handle: Handle) -> &mut Vec<u8> {
        self.facts.note_changed_buffer(handle);
        &mut self.bytes.cells[handle.index()]
    }

    /// [`Self::bytes_mut`] for the fast path. Returns `None` if a write might invalidate a cached
    /// fact.
    #[inline(always)]
    pub(crate) fn plain_bytes_mut(&mut self, handle: Handle) -> Option<&mut Vec<u8>> {
        self.bytes.cells.get_mut(handle.index()).filter(|_| !self.facts.has_texts())
    }

    #[inline(always)]
    pub(crate) fn list(&self, handle: Handle) -> &[Item] {
        &self.lists.cells[handle.index()].content
    }

    /// The list, for a change that keeps it flat only if `stays_flat`.
    #[inline(always)]
    fn list_to_change(&mut self, handle: Handle, stays_flat: bool) -> &mut Vec<Item> {
        let list = &mut self.lists.cells[handle.index()];
        if !stays_flat {
            list.is_flat = false;
        }
        if list.was_compared {
            list.was_compared = false;
            self.facts.forget_struct_comparisons();
        }
        &mut list.content
    }

    #[inline(always)]
    pub(crate) fn list_mut(&mut self, handle: Handle) -> &mut Vec<Item> {
        self.list_to_change(handle, false)
    }

    /// [`Self::list_mut`] for a caller that only removes or reorders elements.
    #[inline(always)]
    pub(crate) fn list_to_shrink(&mut self, handle: Handle) -> &mut Vec<Item> {
        self.list_to_change(handle, true)
    }

    #[inline(always)]
    pub(crate) fn set_element(&mut self, list: Handle, at: usize, item: Item) {
        self.list_to_change(list, !item.is_compound())[at] = item;
    }

    #[inline(always)]
    pub(crate) fn append(&mut self, list: Handle, item: Item) {
        self.list_to_change(list, !item.is_compound()).push(item);
        self.note_growth();
    }

    /// Whether the item is a list that is known to hold no compounds.
    #[inline(always)]
    pub(crate) fn is_flat(&self, item: Item) -> bool {
        item.list().is_some_and(|list| self.lists.cells[list.index()].is_flat)
    }

    #[inline(always)]
    pub(crate) fn map(&self, handle: Handle) -> &Map {
        &self.maps.cells[handle.index()].content
    }

    #[inline(always)]
    pub(crate) fn map_mut(&mut self, handle: Handle) -> &mut Map {
        &mut self.maps.cells[handle.index()].content
    }

    /// A compound's `tally` field, or `None` for any other item.
    #[inline(always)]
    pub(crate) fn tally(&mut self, item: Item) -> Option<&mut u32> {
        match item {
            Item::Array(handle) | Item::Struct(handle) => {
                Some(&mut self.lists.cells[handle.index()].tally)
            }
            Item::Map(handle) => Some(&mut self.maps.cells[handle.index()].tally),
            _ => None,
        }
    }

    /// A compound's `tally` field, or zero for any other item.
    #[inline(always)]
    pub(crate) fn tally_of(&self, item: Item) -> u32 {
        match item {
            Item::Array(handle) | Item::Struct(handle) => self.lists.cells[handle.index()].tally,
            Item::Map(handle) => self.maps.cells[handle.index()].tally,
            _ => 0,
        }
    }

    /// Adds the compounds in `item` to `found`. Returns the number of `item`'s elements or entries.
    pub(crate) fn compounds_in(&self, item: Item, found: &mut Vec<Item>) -> usize {
        match item {
            Item::Array(handle) | Item::Struct(handle) => {
                if !self.is_flat(item) {
                    found.extend(self.list(handle).iter().filter(|item| item.is_compound()));
                }
                self.list(handle).len()
            }
            Item::Map(handle) => {
                found.extend(
                    self.map(handle)
                        .iter()
                        .map(|(_, value)| value)
                        .filter(|item| item.is_compound()),
                );
                self.map(handle).len()
            }
            _ => 0,
        }
    }

    /// What a compound's own cell adds to N3's item count: one for each element, or two for each
    /// entry of a map.
    #[inline(always)]
    fn places_of(&self, item: Item) -> usize {
        match item {
            Item::Array(list) | Item::Struct(list) => self.list(list).len(),
            Item::Map(map) => 2 * self.map(map).len(),
            _ => 0,
        }
    }

    /// If the item is a flat list with one reference, releases that and returns the list's length.
    #[inline(always)]
    pub(crate) fn release_flat(&mut self, item: Item) -> Option<usize> {
        let list = &mut self.lists.cells[item.list()?.index()];
        (list.is_flat && list.tally == 1).then_some(())?;
        list.tally = 0;
        Some(list.content.len())
    }

    /// Visits the compounds that `item` has a counted reference to. Returns what `item` adds to
    /// N3's item count, excluding their contents.
    #[inline(always)]
    pub(crate) fn open(&self, item: Item, visit: impl FnMut(Item)) -> usize {
        if self.has_lazy_copies()
            && let Some((taken, places)) = self.open_lazy_copy(item)
        {
            taken.iter().copied().for_each(visit);
            return places;
        }
        match item {
            Item::Array(list) | Item::Struct(list) if !self.lists.cells[list.index()].is_flat => {
                self.list(list).iter().copied().filter(|item| item.is_compound()).for_each(visit);
            }
            Item::Map(map) => {
                self.map(map)
                    .iter()
                    .map(|(_, value)| value)
                    .filter(|item| item.is_compound())
                    .for_each(visit);
            }
            _ => {}
        }
        self.places_of(item)
    }

    /// Reads an integer, a boolean or up to 32 bytes as a number. Both machines agree on this.
    #[inline(always)]
    pub(crate) fn integer(&self, item: Item) -> Option<Integer> {
        match item {
            Item::Integer(value) => Some(value.into()),
            Item::WideInteger(handle) => Some(self.wide(handle)),
            Item::False | Item::True => Some(i64::from(item == Item::True).into()),
            Item::Bytes(handle) => Integer::from_le_bytes(self.bytes(handle)),
            _ => None,
        }
    }

    /// [`Self::integer`] for a number that is written in at most eight bytes.
    #[inline(always)]
    pub(crate) fn small_integer(&self, item: Item) -> Option<i64> {
        match item {
            Item::Integer(value) => Some(value),
            Item::False | Item::True => Some((item == Item::True).into()),
            Item::Bytes(handle) if self.bytes(handle).len() <= 8 => {
                Some(signed(self.bytes(handle)))
            }
            _ => None,
        }
    }

    /// The bytes of any item that can be read as bytes. The machines differ on those of zero and
    /// false.
    #[inline(always)]
    pub(crate) fn span(
        &self,
        item: Item,
        zero: &'static [u8],
        falsehood: &'static [u8],
    ) -> Result<Span<'_>, Fault> {
        let number = |(bytes, len)| Span::Number(bytes, len);
        Ok(match item {
            Item::Bytes(handle) | Item::Buffer(handle) | Item::HugeInteger(handle) => {
                Span::Stored(self.bytes(handle))
            }
            Item::False => Span::Stored(falsehood),
            Item::True => Span::Stored(&[1]),
            Item::Integer(0) => Span::Stored(zero),
            Item::Integer(value) => number(Integer::from(value).to_le_bytes()),
            Item::WideInteger(handle) => number(self.wide(handle).to_le_bytes()),
            _ => return Err(Fault::Expected("bytes")),
        })
    }

    /// Copies a struct and its nested structs, up to `limit` items in all. Any other item is
    /// returned as it is.
    pub(crate) fn copy_if_struct(&mut self, item: Item, limit: usize) -> Result<Item, Fault> {
        let Item::Struct(original) = item else { return Ok(item) };
        let root = self.copy_list(original);
        let mut unfinished = if self.is_flat(item) { Vec::new() } else { vec![root] };
        let mut count = self.list(root).len();
        while let Some(copy) = unfinished.pop().filter(|_| count <= limit) {
            for at in 0..self.list(copy).len() {
                if let (Item::Struct(inner), true) = (self.list(copy)[at], count <= limit) {
                    let inner = self.copy_list(inner);
                    count += self.list(inner).len();
                    self.list_mut(copy)[at] = Item::Struct(inner);
                    unfinished.push(inner);
                }
            }
        }
        require(count <= limit, || Fault::TooLarge("the struct to copy"))
            .map(|()| Item::Struct(root))
    }

    #[inline(always)]
    pub(crate) fn hash(&self, key: impl Hash) -> u64 {
        self.hasher.hash_one(key)
    }

    fn cell_count(&self) -> usize {
        self.integers.used().len()
            + self.bytes.used().len()
            + self.lists.used().len()
            + self.maps.used().len()
    }
}
