//! Conversions from items to the parameters of syscalls and native methods, and from their results
//! to items.

use num_bigint::BigInt;
use pila_neo_format::{Hash, Hash160};
use pila_neovm::{Fault, Inspect, Item, View, n3};

use super::{Done, InteropContext};
use crate::{PublicKey, Value, n3::serialization::MAX_ITEMS, value::integer_from_bytes};

/// A type that an item can be converted to. Null converts only to an `Option`.
pub(crate) trait FromItem: Sized {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self>;
}

/// An input of `StdLib`, which has at most 1,024 bytes.
pub(crate) struct Limited<T>(pub T);

impl FromItem for Item {
    fn from_item(_: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        Ok(item)
    }
}

impl<T: FromItem> FromItem for Option<T> {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        (item != Item::Null).then(|| T::from_item(ic, item)).transpose()
    }
}

impl FromItem for bool {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        if item == Item::Null {
            Err(Fault::Expected("a truth value"))
        } else {
            n3::truth_of(ic.vm.heap(), item)
        }
    }
}

impl FromItem for BigInt {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        match ic.vm.heap().view(item) {
            View::Integer(number) => Ok(number),
            View::Boolean(truth) => Ok(truth.into()),
            View::Bytes(bytes) if bytes.len() <= 32 => Ok(integer_from_bytes(bytes)),
            _ => Err(Fault::Expected("an integer")),
        }
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl FromItem for $number {
            fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
                let number = match item {
                    Item::Integer(small) => i128::from(small).try_into().ok(),
                    _ => BigInt::from_item(ic, item)?.try_into().ok(),
                };
                number.ok_or(Fault::OutOfRange("an argument"))
            }
        }
    )*};
}

numbers!(u8, u32, u64, i32, i64);

impl FromItem for Vec<u8> {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        n3::bytes_of(ic.vm.heap(), item)
    }
}

impl FromItem for String {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        Self::from_utf8(Vec::from_item(ic, item)?).map_err(|_| Fault::Expected("UTF-8"))
    }
}

impl<T: FromItem + AsRef<[u8]>> FromItem for Limited<T> {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        Some(T::from_item(ic, item)?)
            .filter(|it| it.as_ref().len() <= 1_024)
            .map(Self)
            .ok_or(Fault::TooLarge("the input"))
    }
}

impl<const N: usize> FromItem for Hash<N> {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        let expected = if N == 20 { "a hash of 20 bytes" } else { "a hash of 32 bytes" };
        n3::borrow_bytes(ic.vm.heap(), item)
            .ok()
            .and_then(|bytes| bytes[..].try_into().ok())
            .map(Hash)
            .ok_or(Fault::Expected(expected))
    }
}

impl FromItem for PublicKey {
    fn from_item(ic: &mut InteropContext<'_>, item: Item) -> Done<Self> {
        Self::from_sec1(&Vec::from_item(ic, item)?).ok_or(Fault::Expected("a public key"))
    }
}

impl InteropContext<'_> {
    pub(crate) fn read<T: FromItem>(&mut self, item: Item) -> Done<T> {
        T::from_item(self, item)
    }

    pub(crate) fn pop<T: FromItem>(&mut self) -> Done<T> {
        let item = self.vm.pop()?;
        self.read(item)
    }

    /// The items of an array or a struct.
    pub(crate) fn items(&self, item: Item) -> Done<Vec<Item>> {
        match self.vm.heap().view(item) {
            View::Array(items) | View::Struct(items) => Ok(items.to_vec()),
            _ => Err(Fault::Expected("an array")),
        }
    }

    /// Reads a list that is given as an array, or as a count followed by that many items on the
    /// stack.
    pub(crate) fn list<T: FromItem>(&mut self, item: Item) -> Done<Vec<T>> {
        if item.list().is_some() {
            return self.items(item)?.into_iter().map(|item| self.read(item)).collect();
        }
        let count = Some(self.read::<u32>(item)?).filter(|&count| count as usize <= MAX_ITEMS);
        (0..count.ok_or(Fault::OutOfRange("the count"))?).map(|_| self.pop()).collect()
    }

    /// The running native method's argument at `index`, if it has one. Arguments stay on the stack
    /// until the method ends.
    pub(crate) fn optional_argument<T: FromItem>(&mut self, index: usize) -> Done<Option<T>> {
        let item = self.vm.stack().iter().rev().nth(index).copied();
        item.map(|item| self.read(item)).transpose()
    }

    pub(crate) fn argument<T: FromItem>(&mut self, index: usize) -> Done<T> {
        self.optional_argument(index)?.ok_or(Fault::StackUnderflow)
    }

    pub(crate) fn item(&mut self, value: impl Into<Value>) -> Done<Item> {
        value.into().to_item(self.vm.heap_mut())
    }

    /// Pushes a hash, or null for none.
    pub(crate) fn push_hash(&mut self, hash: Option<Hash160>) -> Done {
        let item = hash.map_or(Item::Null, |hash| self.vm.heap_mut().new_bytes(&hash.0));
        self.vm.push(item);
        Ok(())
    }

    pub(crate) fn push(&mut self, value: impl Into<Value>) -> Done {
        let item = self.item(value)?;
        self.vm.push(item);
        Ok(())
    }
}

/// A result is built eagerly this many times before lazy copies are used. Lazy copies disable the
/// machine's fast path, so ordinary contracts should never get them.
pub(super) const PLAIN_READS: u32 = 4;

/// Pushes the result of a syscall whose price does not cover building a large result each time.
/// `reads` is how often this result has been asked for, and `key` identifies it.
pub(super) fn push_repeatable(
    vm: &mut n3::Vm,
    key: u64,
    reads: u32,
    value: impl FnOnce() -> Done<Value>,
) -> Done {
    if reads > PLAIN_READS {
        return vm.push_copy(key, |heap| value()?.to_item(heap));
    }
    let item = value()?.to_item(vm.heap_mut())?;
    vm.push(item);
    Ok(())
}
