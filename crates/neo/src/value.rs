//! An item with all that it holds, apart from any machine.

use crate::PublicKey;
use foldhash::HashSet;
use num_bigint::BigInt;
use pila_neo_format::Hash;
use pila_neo_format::Hash160;
use pila_neovm::Fault;
use pila_neovm::Heap;
use pila_neovm::Item;
use pila_neovm::View;
use smallvec::SmallVec;

/// An item with all that it holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Value {
    #[default]
    Null,
    Boolean(bool),
    Integer(BigInt),
    Bytes(Vec<u8>),
    Buffer(Vec<u8>),
    Array(Vec<Value>),
    Struct(Vec<Value>),
    Map(Vec<(Value, Value)>),
    Pointer(usize),
    /// An object of the host's, by its number in one run.
    Interop(u64),
}

/// Why an item has no [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unprintable {
    /// It holds itself; or, where that is not allowed, one compound twice.
    #[error("recursive reference")]
    Recursive,
    /// Spelled out, it has too many items or bytes, or nests too deeply.
    #[error("too large")]
    TooLarge,
}

impl From<Unprintable> for Fault {
    fn from(cause: Unprintable) -> Self {
        match cause {
            Unprintable::Recursive => Self::Invalid("the item refers to one compound twice"),
            Unprintable::TooLarge => Self::TooLarge("the item"),
        }
    }
}

/// Copies items out of a heap, within limits that hold for all of them together.
pub(crate) struct Export<'a> {
    heap: &'a Heap,
    items_left: usize,
    bytes_left: usize,
    /// The compounds that may not be met again.
    open: HashSet<Item>,
    allows_sharing: bool,
}

/// No machine holds more items, so only one that is shared or circular could nest deeper.
const MAX_DEPTH: usize = 2_048;

impl<'a> Export<'a> {
    pub(crate) fn new(heap: &'a Heap, items: usize, bytes: usize, allows_sharing: bool) -> Self {
        Self {
            heap,
            items_left: items,
            bytes_left: bytes,
            open: HashSet::default(),
            allows_sharing,
        }
    }

    /// For what a run leaves or tells its user.
    pub(crate) fn for_display(heap: &'a Heap) -> Self {
        Self::new(heap, 1 << 16, 4 << 20, true)
    }

    pub(crate) fn value(&mut self, item: Item) -> Result<Value, Unprintable> {
        self.nested(item, 0).inspect_err(|_| self.open.clear())
    }

    fn nested(&mut self, item: Item, depth: usize) -> Result<Value, Unprintable> {
        self.items_left = self
            .items_left
            .checked_sub(1)
            .filter(|_| depth < MAX_DEPTH)
            .ok_or(Unprintable::TooLarge)?;
        if item.is_compound() && !self.open.insert(item) {
            return Err(Unprintable::Recursive);
        }
        self.spend(self.heap.huge_integer_size(item).unwrap_or(0))?;
        let heap = self.heap;
        let mut list = |items: &[Item]| {
            let mut values = Vec::with_capacity(items.len().min(self.items_left));
            for &item in items {
                values.push(self.nested(item, depth + 1)?);
            }
            Ok(values)
        };
        let value = match heap.view(item) {
            View::Null => Value::Null,
            View::Boolean(truth) => Value::Boolean(truth),
            View::Integer(number) => Value::Integer(number),
            View::Pointer(position) => Value::Pointer(position),
            View::Interop(number) => Value::Interop(number),
            View::Array(items) => Value::Array(list(items)?),
            View::Struct(items) => Value::Struct(list(items)?),
            View::Map(entries) => Value::map(list(
                &entries.into_iter().flat_map(<[Item; 2]>::from).collect::<Vec<_>>(),
            )?),
            View::Bytes(bytes) => self.spend(bytes.len()).map(|()| Value::Bytes(bytes.to_vec()))?,
            View::Buffer(bytes) => {
                self.spend(bytes.len()).map(|()| Value::Buffer(bytes.to_vec()))?
            }
        };
        if self.allows_sharing && item.is_compound() {
            self.open.remove(&item);
        }
        Ok(value)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Unprintable> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(Unprintable::TooLarge)?;
        Ok(())
    }
}

impl Value {
    /// Copies an item out of its heap.
    pub fn of_item(heap: &Heap, item: Item) -> Result<Self, Unprintable> {
        Export::new(heap, 1 << 20, 64 << 20, true).value(item)
    }
}

/// An integer's bytes on N3, where zero has none.
pub(crate) fn integer_bytes(number: &BigInt) -> Vec<u8> {
    with_integer_bytes(number, <[u8]>::to_vec)
}

/// [`integer_bytes`], with no allocation for a number of up to 16 bytes.
pub(crate) fn with_integer_bytes<T>(number: &BigInt, read: impl FnOnce(&[u8]) -> T) -> T {
    match i128::try_from(number) {
        Ok(0) => read(&[]),
        Ok(small) => {
            let digits = 128 - (small ^ small >> 127).leading_zeros() as usize;
            read(&small.to_le_bytes()[..=digits / 8])
        }
        Err(_) => read(&number.to_signed_bytes_le()),
    }
}

/// Reads a number in little-endian two's complement. This is quicker than `BigInt`'s own reader.
pub(crate) fn integer_from_bytes(bytes: &[u8]) -> BigInt {
    let mut small = [if bytes.last() >= Some(&0x80) { 0xff } else { 0 }; 16];
    match small.get_mut(..bytes.len()) {
        Some(low) => low.copy_from_slice(bytes),
        None => return BigInt::from_signed_bytes_le(bytes),
    }
    i128::from_le_bytes(small).into()
}

impl Value {
    /// From keys and values in turn.
    pub(crate) fn map(flat: Vec<Self>) -> Self {
        let mut flat = flat.into_iter();
        Self::Map(std::iter::from_fn(|| flat.next().zip(flat.next())).collect())
    }

    /// An array.
    pub fn array<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }

    /// The items of an array or a struct.
    pub fn items(&self) -> Option<&[Self]> {
        if let Self::Array(items) | Self::Struct(items) = self { Some(items) } else { None }
    }

    /// Those of a byte string or a buffer.
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) | Self::Buffer(bytes) = self { Some(bytes) } else { None }
    }

    /// The number that it stands for, as a machine would read it.
    pub fn integer(&self) -> Option<BigInt> {
        match self {
            Self::Integer(number) => Some(number.clone()),
            Self::Boolean(truth) => Some((*truth).into()),
            Self::Bytes(bytes) if bytes.len() <= 32 => Some(BigInt::from_signed_bytes_le(bytes)),
            _ => None,
        }
    }

    /// The account that 20 bytes name.
    pub fn hash160(&self) -> Option<Hash160> {
        self.bytes()?.try_into().ok().map(Hash)
    }

    /// Replaces its buffers by byte strings, which an event may not change.
    pub(crate) fn freeze(&mut self) {
        match self {
            Self::Buffer(bytes) => *self = Self::Bytes(std::mem::take(bytes)),
            Self::Array(items) | Self::Struct(items) => items.iter_mut().for_each(Self::freeze),
            Self::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.freeze()),
            _ => {}
        }
    }

    /// Makes it in a heap. A map follows N3's rules.
    #[inline]
    pub fn to_item(&self, heap: &mut Heap) -> Result<Item, Fault> {
        Ok(match self {
            Self::Null => Item::Null,
            Self::Boolean(truth) => (*truth).into(),
            Self::Integer(number) => {
                i64::try_from(number).map(Item::Integer).or_else(|_| heap.new_integer(number))?
            }
            Self::Bytes(bytes) => heap.new_bytes(bytes),
            Self::Buffer(bytes) => heap.new_buffer(bytes),
            Self::Interop(number) => Item::Interop(*number),
            Self::Pointer(_) => return Err(Fault::Invalid("a pointer cannot be copied")),
            Self::Array(values) => new_list(heap, values, Heap::new_array_of)?,
            Self::Struct(values) => new_list(heap, values, Heap::new_struct_of)?,
            Self::Map(entries) => new_map(heap, entries)?,
        })
    }
}

#[inline(never)]
fn new_list(
    heap: &mut Heap,
    values: &[Value],
    make: impl FnOnce(&mut Heap, &[Item]) -> Item,
) -> Result<Item, Fault> {
    let mut items = SmallVec::<[Item; 8]>::with_capacity(values.len());
    for value in values {
        items.push(value.to_item(heap)?);
    }
    Ok(make(heap, &items))
}

#[inline(never)]
fn new_map(heap: &mut Heap, entries: &[(Value, Value)]) -> Result<Item, Fault> {
    let entries = entries.iter().map(|(key, value)| Ok((key.to_item(heap)?, value.to_item(heap)?)));
    let entries = entries.collect::<Result<Vec<_>, Fault>>()?;
    pila_neovm::n3::new_map(heap, &entries)
}

macro_rules! value_from {
    ($($($type:ty),* => |$value:ident| $made:expr;)*) => {$($(
        impl From<$type> for Value {
            fn from($value: $type) -> Self {
                $made
            }
        }
    )*)*};
}

value_from! {
    () => |_nothing| Self::Null;
    bool => |truth| Self::Boolean(truth);
    u8, u16, u32, u64, usize, i32, i64 => |number| Self::Integer(number.into());
    BigInt => |number| Self::Integer(number);
    Vec<u8> => |bytes| Self::Bytes(bytes);
    &[u8], &str, String, pila_store::Bytes => |bytes| Self::Bytes(bytes.into());
    PublicKey => |key| Self::Bytes(key.0.into());
}

impl<const N: usize> From<Hash<N>> for Value {
    fn from(hash: Hash<N>) -> Self {
        Self::Bytes(hash.0.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// A list of values, each made from what is given.
macro_rules! values {
    ($($item:expr),* $(,)?) => { vec![$($crate::Value::from($item)),*] };
}
pub(crate) use values;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_convert_as_big_integers_do_at_every_width() {
        let mut heap = Heap::default();
        for bits in 0..=257 {
            let power: BigInt = BigInt::from(1) << bits;
            let numbers: [BigInt; 4] = [&power - 1, -&power - 1, -&power, power];
            for number in numbers {
                let bytes = number.to_signed_bytes_le();
                assert_eq!(integer_bytes(&number), if bytes == [0] { &[] } else { &bytes[..] });
                assert_eq!(integer_from_bytes(&bytes), number);
                let item = heap.new_integer(&number).ok();
                let expected = (bytes.len() <= 32).then_some(View::Integer(number));
                assert_eq!(item.map(|item| heap.view(item)), expected);
            }
        }
        assert_eq!(integer_from_bytes(&[]), BigInt::ZERO);
    }
}
