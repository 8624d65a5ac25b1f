//! The objects of one run.
//!
//! Items are copied freely, and what they name is found again by marking from the machine's roots
//! between instructions. So cycles are freed, and nothing here recurses.

use std::{
    hash::{BuildHasher, Hash},
    slice::SliceIndex,
};

use foldhash::fast::RandomState;
use num_bigint::BigInt;

use crate::{
    Fault, Handle, Item, View,
    fault::require,
    integer::{Arithmetic, Integer},
    item::Span,
    map::Map,
};

/// The most bytes that a run's live objects may take: 2.25 GiB. Neo's own limits allow 256 MiB on
/// N3 and 2 GiB on Legacy, so only a script that cheats their counts, or has its host keep much,
/// can get here.
pub const HEAP_LIMIT: u64 = 9 << 28;

/// Collections are at least this many bytes of new objects apart.
const MIN_ALLOWANCE: usize = 1 << 16;

/// What any object takes besides its contents.
const OVERHEAD: usize = 48;

/// A freed byte string of up to this capacity is used again.
const REUSED_CAPACITY: usize = 128;

#[derive(Clone, Default)]
struct Slab<T> {
    cells: Vec<T>,
    is_marked: Vec<bool>,
    free: Vec<u32>,
}

impl<T: Default> Slab<T> {
    /// The cell holds what its last sweep left.
    #[inline(always)]
    fn take(&mut self) -> (Handle, &mut T) {
        let at = self.free.pop().map_or(self.cells.len(), |at| at as usize);
        if at == self.cells.len() {
            self.cells.push(T::default());
            self.is_marked.push(false);
        }
        (Handle(at as u64), &mut self.cells[at])
    }

    /// Whether it was unmarked.
    fn mark(&mut self, handle: Handle) -> bool {
        !std::mem::replace(&mut self.is_marked[handle.index()], true)
    }

    /// Frees what is unmarked, and gives the size of the rest.
    fn sweep(&mut self, size: impl Fn(&T) -> usize, wipe: impl Fn(&mut T)) -> usize {
        self.free.clear();
        let mut live = 0;
        for (at, (cell, is_marked)) in
            self.cells.iter_mut().zip(&mut self.is_marked).enumerate().rev()
        {
            if std::mem::take(is_marked) {
                live += OVERHEAD + size(cell);
            } else {
                wipe(cell);
                self.free.push(at as u32);
            }
        }
        live
    }
}

#[derive(Clone, Default)]
pub(crate) struct Compound<T> {
    pub content: T,
    /// N3's count of references to it, or the number of Legacy's last count that met it.
    pub tally: u32,
}

/// The contents of a machine's items.
#[derive(Clone, Default)]
pub struct Heap {
    integers: Slab<Integer>,
    bytes: Slab<Vec<u8>>,
    lists: Slab<Compound<Vec<Item>>>,
    maps: Slab<Compound<Map>>,
    kept: Vec<Item>,
    /// Bytes made since the last collection, and how many more than the least may be.
    made: usize,
    allowance: usize,
    /// Seeded, since scripts choose the keys.
    hasher: RandomState,
}

impl Heap {
    /// About the bytes that a clone of it takes.
    pub fn size(&self) -> usize {
        let cells = self.integers.cells.len()
            + self.bytes.cells.len()
            + self.lists.cells.len()
            + self.maps.cells.len();
        let lists = self.lists.cells.iter().map(|list| size_of_val(&list.content[..]));
        let maps = self.maps.cells.iter().map(|map| OVERHEAD * map.content.len());
        OVERHEAD * cells
            + self.bytes.cells.iter().map(Vec::len).chain(lists).chain(maps).sum::<usize>()
    }

    /// What `item` holds.
    pub fn view(&self, item: Item) -> View<'_> {
        match item {
            Item::Null => View::Null,
            Item::False | Item::True => View::Boolean(item == Item::True),
            Item::Integer(value) => View::Integer(value.into()),
            Item::WideInteger(handle) => {
                View::Integer(BigInt::from_signed_bytes_le(&self.wide(handle).to_le_bytes().0))
            }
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

    /// The size in bytes of an integer of more than 32, which takes time to [`view`](Self::view).
    pub fn huge_integer_size(&self, item: Item) -> Option<usize> {
        if let Item::HugeInteger(handle) = item { Some(self.bytes(handle).len()) } else { None }
    }

    /// A new byte string.
    pub fn new_bytes(&mut self, bytes: &[u8]) -> Item {
        Item::Bytes(self.add_bytes(|_, new| new.extend_from_slice(bytes)))
    }

    /// A new array.
    pub fn new_array(&mut self, items: Vec<Item>) -> Item {
        Item::Array(self.add_list(items))
    }

    /// A new buffer.
    pub fn new_buffer(&mut self, bytes: &[u8]) -> Item {
        Item::Buffer(self.add_bytes(|_, new| new.extend_from_slice(bytes)))
    }

    /// A new struct.
    pub fn new_struct(&mut self, items: Vec<Item>) -> Item {
        Item::Struct(self.add_list(items))
    }

    /// An integer, if it has at most 32 bytes.
    pub fn new_integer(&mut self, value: &BigInt) -> Result<Item, Fault> {
        let value = Integer::from_le_bytes(&value.to_signed_bytes_le());
        Ok(self.add_integer(value.ok_or(Fault::TooLarge("an integer of more than 32 bytes"))?))
    }

    /// Makes `item`, and all that it holds, last as long as the machine.
    pub fn keep(&mut self, item: Item) {
        self.made += size_of::<Item>();
        self.kept.push(item);
    }

    /// New bytes, which `fill` may take from other objects.
    #[inline(always)]
    pub(crate) fn add_bytes(&mut self, fill: impl FnOnce(&Self, &mut Vec<u8>)) -> Handle {
        let (handle, cell) = self.bytes.take();
        let mut bytes = std::mem::take(cell);
        fill(self, &mut bytes);
        self.made += OVERHEAD + bytes.len();
        self.bytes.cells[handle.index()] = bytes;
        handle
    }

    #[inline(always)]
    pub(crate) fn copy_bytes(
        &mut self,
        source: Handle,
        range: impl SliceIndex<[u8], Output = [u8]>,
    ) -> Handle {
        self.add_bytes(
            #[inline(always)]
            |heap, new| new.extend_from_slice(&heap.bytes(source)[range]),
        )
    }

    #[inline(always)]
    pub(crate) fn add_integer(&mut self, value: Integer) -> Item {
        if let Some(small) = value.to_i64() {
            return Item::Integer(small);
        }
        self.made += OVERHEAD;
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
        self.made += OVERHEAD + size_of_val(&*items);
        let (handle, cell) = self.lists.take();
        cell.content = items;
        handle
    }

    pub(crate) fn add_map(&mut self) -> Handle {
        self.made += OVERHEAD;
        self.maps.take().0
    }

    /// Takes note that a compound has got one more item.
    #[inline]
    pub(crate) fn note_growth(&mut self) {
        self.made += OVERHEAD;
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
        &mut self.bytes.cells[handle.index()]
    }

    #[inline(always)]
    pub(crate) fn list(&self, handle: Handle) -> &[Item] {
        &self.lists.cells[handle.index()].content
    }

    #[inline(always)]
    pub(crate) fn list_mut(&mut self, handle: Handle) -> &mut Vec<Item> {
        &mut self.lists.cells[handle.index()].content
    }

    #[inline(always)]
    pub(crate) fn map(&self, handle: Handle) -> &Map {
        &self.maps.cells[handle.index()].content
    }

    #[inline(always)]
    pub(crate) fn map_mut(&mut self, handle: Handle) -> &mut Map {
        &mut self.maps.cells[handle.index()].content
    }

    /// `None` unless `item` is a compound.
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

    /// Adds the compounds in `item` to `found`. Gives the number of its items, or of its entries.
    pub(crate) fn compounds_in(&self, item: Item, found: &mut Vec<Item>) -> usize {
        match item {
            Item::Array(handle) | Item::Struct(handle) => {
                found.extend(self.list(handle).iter().filter(|item| item.is_compound()));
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

    /// The number that an integer, a boolean or up to 32 bytes stand for, on both machines.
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

    /// The bytes of any item that has some. The machines differ on those of zero and of false.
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

    /// A copy of a struct and of the structs in it, which may have `limit` items in all.
    pub(crate) fn copy_if_struct(&mut self, item: Item, limit: usize) -> Result<Item, Fault> {
        let Item::Struct(original) = item else { return Ok(item) };
        let root = self.add_list(self.list(original).to_vec());
        let (mut unfinished, mut count) = (vec![root], self.list(root).len());
        while let Some(copy) = unfinished.pop().filter(|_| count <= limit) {
            for at in 0..self.list(copy).len() {
                if let (Item::Struct(inner), true) = (self.list(copy)[at], count <= limit) {
                    let inner = self.add_list(self.list(inner).to_vec());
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

    #[inline(always)]
    pub(crate) fn wants_collection(&self) -> bool {
        self.made > MIN_ALLOWANCE + self.allowance
    }

    /// Frees all that neither `roots` nor the kept items lead to.
    #[cold]
    pub(crate) fn collect(&mut self, roots: impl Iterator<Item = Item>) -> Result<(), Fault> {
        let mut unmarked: Vec<Item> = roots.chain(self.kept.iter().copied()).collect();
        let roots_size = size_of_val(&*unmarked);
        while let Some(item) = unmarked.pop() {
            match item {
                Item::WideInteger(handle) => _ = self.integers.mark(handle),
                Item::Bytes(handle) | Item::Buffer(handle) | Item::HugeInteger(handle) => {
                    _ = self.bytes.mark(handle)
                }
                Item::Array(handle) | Item::Struct(handle) if self.lists.mark(handle) => {
                    unmarked.extend(self.list(handle))
                }
                Item::Map(handle) if self.maps.mark(handle) => {
                    unmarked.extend(self.map(handle).iter().flat_map(<[Item; 2]>::from))
                }
                _ => {}
            }
        }
        let wipe_bytes = |bytes: &mut Vec<u8>| {
            if bytes.capacity() > REUSED_CAPACITY { *bytes = Vec::new() } else { bytes.clear() }
        };
        let live = roots_size
            + self.integers.sweep(|_| 0, |_| {})
            + self.bytes.sweep(Vec::capacity, wipe_bytes)
            + self.lists.sweep(
                |list| list.content.capacity() * size_of::<Item>(),
                |list| *list = Compound::default(),
            )
            + self.maps.sweep(|map| map.content.size_in_bytes(), |map| *map = Compound::default());
        // A collection takes time for each cell, free or not, so as many objects come between two.
        let cells = self.integers.cells.len()
            + self.bytes.cells.len()
            + self.lists.cells.len()
            + self.maps.cells.len();
        (self.made, self.allowance) = (0, live / 4 + cells * OVERHEAD / 4);
        require(live as u64 <= HEAP_LIMIT, || Fault::MemoryLimit)
    }
}
