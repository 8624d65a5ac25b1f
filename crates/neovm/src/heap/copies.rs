//! Lazy deep copies, which are made only as far as a script looks into them.
//!
//! `Iterator.Value` and `CurrentSigners` cost about as much as an addition, yet each call returns a
//! new tree of up to 2,048 items. So the tree is built once, as an immutable *template*, and each
//! call returns a *lazy copy* of it. A lazy copy has its own handle, and goes through three stages:
//!
//! 1. Unfilled: its cell is empty. An instruction that only reads uses the template instead.
//! 2. Filled: its cell has the template's elements, so the mutable ones among them are still
//!    templates. Such an element becomes a lazy copy itself when the script takes it.
//! 3. Complete: it is an ordinary object, and so is everything in it.
//!
//! A bit in the handle marks a template. Templates are never on a stack and have no reference
//! count. A template's `tally` instead holds the number of places in its whole tree, where a
//! *place* is one unit of N3's item count: an element, a map's key or a map's value.
//!
//! `n3/copies.rs` completes all copies before any code that is unaware of these stages sees them.

use foldhash::HashMap;

use super::Heap;
use crate::{Fault, ITEM_LIMIT, Item};

#[derive(Clone, Default)]
pub(super) struct Copies {
    /// The templates, by keys that the host chooses.
    templates: HashMap<u64, Item>,
    lazy: HashMap<Item, LazyCopy>,
    /// The argument of the last [`Heap::recycle_and_fill`].
    last_filled: Item,
}

#[derive(Clone)]
struct LazyCopy {
    /// The copy's template, until the copy is filled.
    unfilled: Option<Item>,
    /// The places that count for this copy besides those in its own cell and in `taken`.
    places_in_templates: usize,
    /// The compounds in its cell that are no longer templates.
    taken: Vec<Item>,
}

impl Copies {
    pub(super) fn templates(&self) -> impl Iterator<Item = Item> {
        self.templates.values().copied().chain(self.lazy.values().filter_map(|copy| copy.unfilled))
    }

    pub(super) fn retain(&mut self, is_live: impl Fn(Item) -> bool) {
        self.lazy.retain(|&item, _| is_live(item));
    }
}

impl Heap {
    #[inline(always)]
    pub(crate) fn has_lazy_copies(&self) -> bool {
        !self.copies.lazy.is_empty()
    }

    /// A lazy copy of the template under `key`, which `make` builds if there is none.
    pub(crate) fn copy_of_template(
        &mut self,
        key: u64,
        make: impl FnOnce(&mut Self) -> Result<Item, Fault>,
    ) -> Result<Item, Fault> {
        if let Some(&template) = self.copies.templates.get(&key) {
            return Ok(self.lazy_copy(template));
        }
        // A script cannot hold more iterators than this, so most of the templates are stale by now.
        if self.copies.templates.len() > ITEM_LIMIT {
            self.copies.templates.clear();
        }
        let tree = make(self)?;
        let template = self.turn_into_template(tree);
        self.copies.templates.insert(key, template);
        Ok(self.lazy_copy(template))
    }

    pub(crate) fn forget_template(&mut self, key: u64) {
        self.copies.templates.remove(&key);
    }

    fn turn_into_template(&mut self, root: Item) -> Item {
        let mut compounds = vec![root];
        let mut next = 0;
        while let Some(&compound) = compounds.get(next) {
            self.compounds_in(compound, &mut compounds);
            next += 1;
        }
        // In reverse order, each compound comes after those that it contains.
        for &compound in compounds.iter().rev() {
            let mut places = self.places_of(compound);
            self.replace_elements(compound, Item::is_mutable, |heap, element| {
                places += heap.places_in_template(element);
                element.into_template()
            });
            self.set_tally(compound, places as u32);
            if let Item::Map(map) = compound {
                self.map_mut(map).share_index();
            }
        }
        root.into_template()
    }

    fn places_in_template(&mut self, template: Item) -> usize {
        self.tally(template).map_or(0, |places| *places as usize)
    }

    fn set_tally(&mut self, item: Item, value: u32) {
        self.tally(item).into_iter().for_each(|tally| *tally = value);
    }

    /// Applies `replace` to each element of a list, or value of a map, for which `is_wanted` holds.
    fn replace_elements(
        &mut self,
        holder: Item,
        is_wanted: impl Fn(Item) -> bool,
        mut replace: impl FnMut(&mut Self, Item) -> Item,
    ) {
        match holder {
            Item::Array(list) | Item::Struct(list) => {
                let mut elements = std::mem::take(self.list_mut(list));
                for element in elements.iter_mut().filter(|element| is_wanted(**element)) {
                    *element = replace(self, *element);
                }
                *self.list_mut(list) = elements;
            }
            Item::Map(map) => {
                let mut entries = std::mem::take(self.map_mut(map));
                for value in entries.values_mut().filter(|value| is_wanted(**value)) {
                    *value = replace(self, *value);
                }
                *self.map_mut(map) = entries;
            }
            _ => {}
        }
    }

    /// An empty object of the same type, or the item itself if it is immutable.
    fn empty_like(&mut self, item: Item) -> Item {
        match item {
            Item::Array(_) => Item::Array(self.add_list_with(0, |_, _| {})),
            Item::Struct(_) => Item::Struct(self.add_list_with(0, |_, _| {})),
            Item::Map(_) => Item::Map(self.add_map()),
            Item::Buffer(_) => self.new_buffer(&[]),
            immutable => immutable,
        }
    }

    /// Fills the empty `copy` with the template's own elements or bytes.
    fn copy_one_level(&mut self, template: Item, copy: Item) {
        match (template, copy) {
            (Item::Array(from) | Item::Struct(from), Item::Array(to) | Item::Struct(to)) => {
                self.fill_list(to, self.list(from).len(), |heap, items| {
                    items.extend_from_slice(heap.list(from))
                });
            }
            (Item::Map(from), Item::Map(to)) => {
                *self.map_mut(to) =
                    self.maps.cells[from.index()].content.copy(&mut self.spare_maps);
                self.allocated += self.map(to).size_in_bytes();
            }
            (Item::Buffer(from), Item::Buffer(to)) => {
                self.fill_bytes(to, Vec::new(), self.bytes(from).len(), |heap, bytes| {
                    bytes.extend_from_slice(heap.bytes(from))
                });
            }
            _ => {}
        }
    }

    fn lazy_copy(&mut self, template: Item) -> Item {
        let copy = self.empty_like(template);
        if template.is_template() {
            let places_in_templates = self.places_in_template(template);
            let state =
                LazyCopy { unfilled: Some(template), places_in_templates, taken: Vec::new() };
            self.copies.lazy.insert(copy, state);
        }
        copy
    }

    /// What to read in place of `item`: its template if it is an unfilled copy, or else itself.
    #[inline(always)]
    pub(crate) fn readable(&self, item: Item) -> Item {
        if !self.has_lazy_copies() {
            return item;
        }
        self.copies.lazy.get(&item).and_then(|copy| copy.unfilled).unwrap_or(item)
    }

    /// Fills `item` if it is an unfilled copy.
    pub(crate) fn fill(&mut self, item: Item) {
        let template = self.readable(item);
        let places = self.places_of(template);
        if let Some(copy) = self.copies.lazy.get_mut(&item).filter(|_| template != item) {
            copy.unfilled = None;
            copy.places_in_templates -= places;
            self.copy_one_level(template, item);
        }
    }

    /// [`Self::fill`], reusing the memory of the previously filled copy if that is now
    /// unreferenced. A loop thus copies into memory that is still in the processor's cache.
    ///
    /// Every compound that the machine can still reach must have a counted reference.
    pub(crate) fn recycle_and_fill(&mut self, item: Item) {
        let last = std::mem::replace(&mut self.copies.last_filled, item);
        if self.tally(last) == Some(&mut 0) && self.copies.lazy.remove(&last).is_some() {
            let freed = match last {
                Item::Array(list) | Item::Struct(list) => {
                    let items = &mut self.lists.cells[list.index()].content;
                    let size = size_of_val(&items[..]);
                    self.spare_lists.recycle(items);
                    size
                }
                Item::Map(map) => {
                    let entries = std::mem::take(self.map_mut(map));
                    let size = entries.size_in_bytes();
                    entries.recycle(&mut self.spare_maps);
                    size
                }
                _ => 0,
            };
            self.allocated = self.allocated.saturating_sub(freed);
        }
        self.fill(item);
    }

    /// For a lazy copy, returns the compounds that it has counted references to, and its number of
    /// places.
    pub(super) fn open_lazy_copy(&self, item: Item) -> Option<(&[Item], usize)> {
        let copy = self.copies.lazy.get(&item)?;
        Some((&copy.taken, copy.places_in_templates + self.places_of(item)))
    }

    /// Prepares for `element` to be removed from `holder`, whose contents are being counted.
    /// Returns the item that replaces `element` from now on, which has the one reference from
    /// `holder`.
    pub(crate) fn detach(&mut self, holder: Item, element: Item) -> Item {
        let places = if element.is_template() { self.places_in_template(element) } else { 0 };
        let Some(copy) = self.copies.lazy.get_mut(&holder) else { return element };
        if !element.is_template() {
            if element.is_compound() {
                copy.taken.retain(|&taken| taken != element);
            }
            return element;
        }
        copy.places_in_templates -= places;
        let own = self.lazy_copy(element);
        self.set_tally(own, 1);
        own
    }

    /// Replaces the template at index `at` in `holder` by a filled copy, and returns that copy.
    /// `holder`'s contents must be being counted.
    pub(crate) fn unshare(&mut self, holder: Item, at: usize, template: Item) -> Item {
        let own = self.detach(holder, template);
        self.fill(own);
        match holder {
            Item::Array(list) | Item::Struct(list) => self.list_mut(list)[at] = own,
            Item::Map(map) => _ = self.map_mut(map).set(Ok(at), Item::Null, own, false),
            _ => {}
        }
        if let Some(copy) = self.copies.lazy.get_mut(&holder).filter(|_| own.is_compound()) {
            copy.taken.push(own);
        }
        own
    }

    /// Makes a copy ordinary again, after its cell has been emptied.
    pub(crate) fn forget_lazy_copy(&mut self, item: Item) {
        self.copies.lazy.remove(&item);
    }

    /// Completes the lazy copies that are reachable from `roots`, and forgets all others.
    ///
    /// No ordinary compound contains a lazy copy, so only the copies themselves are searched.
    pub(crate) fn complete_copies(&mut self, roots: impl Iterator<Item = Item>) {
        let mut lazy: Vec<_> = roots.filter(|item| item.is_mutable()).collect();
        let mut with_templates = Vec::new();
        while let Some(item) = lazy.pop() {
            self.fill(item);
            if let Some(copy) = self.copies.lazy.remove(&item) {
                lazy.extend(copy.taken);
                with_templates.push(item);
            }
        }
        self.copies.lazy.clear();

        while let Some(holder) = with_templates.pop() {
            let references = self.tally(holder).map_or(0, |count| u32::from(*count > 0));
            self.replace_elements(holder, Item::is_template, |heap, template| {
                let own = heap.empty_like(template);
                heap.copy_one_level(template, own);
                heap.set_tally(own, references);
                with_templates.push(own);
                own
            });
        }
    }
}
