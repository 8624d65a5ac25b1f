//! An item with all that it holds, apart from any machine.

use crate::PublicKey;
use num_bigint::BigInt;
use num_bigint::Sign;
use pila_neo_format::Hash;
use pila_neo_format::Hash160;
use pila_neovm::Fault;
use pila_neovm::Heap;
use pila_neovm::Item;
use pila_neovm::View;
use std::collections::HashSet;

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
        Self { heap, items_left: items, bytes_left: bytes, open: HashSet::new(), allows_sharing }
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
            items.iter().map(|&item| self.nested(item, depth + 1)).collect::<Result<Vec<_>, _>>()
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
        if self.allows_sharing {
            self.open.remove(&item);
        }
        Ok(value)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Unprintable> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(Unprintable::TooLarge)?;
        Ok(())
    }
}

/// An integer's bytes on N3, where zero has none.
pub(crate) fn integer_bytes(number: &BigInt) -> Vec<u8> {
    if number.sign() == Sign::NoSign { Vec::new() } else { number.to_signed_bytes_le() }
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

    /// With byte strings for buffers, which an event may not change.
    pub(crate) fn frozen(self) -> Self {
        let all = |items: Vec<Self>| items.into_iter().map(Self::frozen).collect();
        match self {
            Self::Buffer(bytes) => Self::Bytes(bytes),
            Self::Array(items) => Self::Array(all(items)),
            Self::Struct(items) => Self::Struct(all(items)),
            Self::Map(entries) => {
                Self::Map(entries.into_iter().map(|(key, value)| (key, value.frozen())).collect())
            }
            other => other,
        }
    }

    /// Makes it in a heap. A map follows N3's rules.
    pub fn to_item(&self, heap: &mut Heap) -> Result<Item, Fault> {
        let mut list = |items: &[Self]| {
            items.iter().map(|item| item.to_item(heap)).collect::<Result<Vec<_>, _>>()
        };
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
            Self::Array(items) => list(items).map(|items| heap.new_array(items))?,
            Self::Struct(items) => list(items).map(|items| heap.new_struct(items))?,
            Self::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| Ok((key.to_item(heap)?, value.to_item(heap)?)));
                let entries = entries.collect::<Result<Vec<_>, Fault>>()?;
                pila_neovm::n3::new_map(heap, &entries)?
            }
        })
    }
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
