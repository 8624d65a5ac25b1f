//! Enumerators, which have values, and iterators, which have keys too.

use pila_neovm::{Fault, Inspect, Item, View};

use super::engine::{Done, InteropContext, Object, ensure};
use crate::storage::{Cursor, Entry, entry_size};

/// The bytes before a contract's own key in the store.
const KEY_START: usize = 21;

/// The most concatenated enumerators that one step may visit. Concatenating an enumerator with
/// itself doubles their number.
const MAX_VISITS: u32 = 1_024;

const AT_NO_ITEM: Fault = Fault::Invalid("the enumerator is at no item");

/// An enumerator's state. It refers to other enumerators by their indices in the engine's list.
#[derive(Clone)]
pub(super) enum Enumerator {
    /// Sees the array as it changes, and stays at its last item.
    Array(Item, Option<usize>),
    /// A map's entries as of the enumerator's creation, and how many have been consumed.
    Entries(Vec<(Item, Item)>, usize),
    Stored(Box<Cursor>, Option<Entry>),
    Keys(usize),
    Values(usize),
    Joined {
        current: usize,
        second: usize,
        has_keys: bool,
    },
}

impl Enumerator {
    fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                // The entries are also kept in the machine's heap.
                Self::Entries(entries, _) => 2 * size_of_val(&entries[..]),
                Self::Stored(cursor, _) => cursor.size,
                _ => 0,
            }
    }
}

fn visit(visits_left: &mut u32) -> Done {
    *visits_left =
        visits_left.checked_sub(1).ok_or(Fault::TooLarge("the chain of joined enumerators"))?;
    Ok(())
}

impl InteropContext<'_> {
    pub(super) fn push_enumerator(&mut self, enumerator: Enumerator) -> Done {
        self.engine.footprint.add(enumerator.size())?;
        self.engine.enumerators.push(enumerator);
        self.push_object(Object::Enumerator(self.engine.enumerators.len() - 1))
    }

    fn pop_enumerator(&mut self, needs_keys: bool) -> Done<usize> {
        let Some(Object::Enumerator(at)) = self.pop_object()? else {
            return Err(Fault::Expected("an enumerator"));
        };
        let lacks_keys = matches!(
            self.engine.enumerators[at],
            Enumerator::Keys(_)
                | Enumerator::Values(_)
                | Enumerator::Joined { has_keys: false, .. }
        );
        ensure(!(needs_keys && lacks_keys), "the enumerator has no keys").map(|()| at)
    }

    pub(super) fn enumerator(&mut self, is_iterator: bool, name: &str) -> Done {
        let made = match name {
            "Next" => {
                let at = self.pop_enumerator(false)?;
                let has_item = self.advance(at, &mut { MAX_VISITS })?;
                return self.push(has_item);
            }
            "Key" | "Value" => {
                let at = self.pop_enumerator(name == "Key")?;
                return self.push_current(at, name == "Key", &mut { MAX_VISITS });
            }
            "Keys" => Enumerator::Keys(self.pop_enumerator(true)?),
            "Values" => Enumerator::Values(self.pop_enumerator(true)?),
            "Concat" => Enumerator::Joined {
                current: self.pop_enumerator(is_iterator)?,
                second: self.pop_enumerator(is_iterator)?,
                has_keys: is_iterator,
            },
            _ => self.enumerate(is_iterator)?,
        };
        self.push_enumerator(made)
    }

    fn enumerate(&mut self, takes_maps: bool) -> Done<Enumerator> {
        let source = self.vm.pop()?;
        let (held, made) = match self.vm.heap().view(source) {
            View::Array(_) | View::Struct(_) => (source, Enumerator::Array(source, None)),
            View::Map(entries) if takes_maps => {
                let flat = entries.iter().copied().flat_map(<[Item; 2]>::from).collect();
                (self.vm.heap_mut().new_array(flat), Enumerator::Entries(entries, 0))
            }
            _ => return Err(Fault::Expected("something to enumerate")),
        };
        self.vm.heap_mut().keep(held);
        Ok(made)
    }

    fn advance(&mut self, at: usize, visits_left: &mut u32) -> Done<bool> {
        visit(visits_left)?;
        Ok(match &mut self.engine.enumerators[at] {
            Enumerator::Array(array, index) => {
                let next = index.map_or(0, |index| index + 1);
                let has_item = item_of(self.vm.heap(), *array, next).is_some();
                *index = has_item.then_some(next).or(*index);
                has_item
            }
            Enumerator::Entries(entries, taken) => {
                *taken += 1;
                *taken <= entries.len()
            }
            Enumerator::Stored(cursor, current) => {
                let before = current.as_ref().map_or(0, entry_size);
                *current = self.engine.storage.advance(cursor);
                self.engine.footprint.resize(before, current.as_ref().map_or(0, entry_size))?;
                current.is_some()
            }
            &mut (Enumerator::Keys(inner) | Enumerator::Values(inner)) => {
                self.advance(inner, visits_left)?
            }
            &mut Enumerator::Joined { current, second, has_keys } => {
                self.advance(current, visits_left)? || {
                    self.engine.enumerators[at] =
                        Enumerator::Joined { current: second, second, has_keys };
                    current != second && self.advance(second, visits_left)?
                }
            }
        })
    }

    fn push_current(&mut self, at: usize, is_key: bool, visits_left: &mut u32) -> Done {
        visit(visits_left)?;
        let item = match &self.engine.enumerators[at] {
            Enumerator::Array(_, index) if is_key => index.map(|index| Item::Integer(index as i64)),
            Enumerator::Array(array, index) => {
                index.and_then(|index| item_of(self.vm.heap(), *array, index))
            }
            Enumerator::Entries(entries, taken) => entries
                .get(taken.wrapping_sub(1))
                .map(|&(key, value)| if is_key { key } else { value }),
            Enumerator::Stored(_, current) => {
                let bytes = current
                    .as_ref()
                    .map(|(key, value)| if is_key { &key[KEY_START..] } else { &value[1..] });
                bytes.map(|bytes| self.vm.heap_mut().new_bytes(bytes))
            }
            &Enumerator::Keys(inner) => return self.push_current(inner, true, visits_left),
            &Enumerator::Values(inner) => return self.push_current(inner, false, visits_left),
            &Enumerator::Joined { current, .. } => {
                return self.push_current(current, is_key, visits_left);
            }
        };
        self.vm.push(item.ok_or(AT_NO_ITEM)?);
        Ok(())
    }
}

fn item_of(heap: &pila_neovm::Heap, array: Item, index: usize) -> Option<Item> {
    let (View::Array(items) | View::Struct(items)) = heap.view(array) else { return None };
    items.get(index).copied()
}
