//! Stack items. An item is plain data: anything of variable size lives in the run's
//! [`Heap`](crate::Heap).

use num_bigint::BigInt;

/// Refers to an object in one machine's heap.
///
/// A handle is valid while the machine can reach the object, and at least until the current syscall
/// returns. A host that needs it for longer calls [`Heap::keep`](crate::Heap::keep).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(pub(crate) u64);

impl Handle {
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The bit of a handle that marks an object as part of a template. See `heap/copies.rs`.
const TEMPLATE: u64 = 1 << 63;

/// A position in one loaded script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer(u64);

impl Pointer {
    pub(crate) fn new(instance: u32, position: usize) -> Self {
        Self(u64::from(instance) << 32 | position as u64)
    }

    pub(crate) fn instance(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// The position in the script.
    pub fn position(self) -> usize {
        self.0 as u32 as usize
    }
}

/// An item of either machine. `==` compares handles, not contents: see [`View`] for those.
///
/// Every payload is one word, so that an item travels in two registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Item {
    /// N3 only.
    #[default]
    Null,
    False,
    True,
    Integer(i64),
    /// An integer that does not fit `i64`.
    WideInteger(Handle),
    /// Legacy only: an integer of more than 32 bytes.
    HugeInteger(Handle),
    /// N3's ByteString and Legacy's ByteArray.
    Bytes(Handle),
    /// N3 only.
    Buffer(Handle),
    /// N3 only.
    Pointer(Pointer),
    /// A host's object, identified by a number that the host chooses.
    Interop(u64),
    Array(Handle),
    Struct(Handle),
    Map(Handle),
}

impl From<bool> for Item {
    #[inline(always)]
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

impl Item {
    /// Whether the item is an array, a struct or a map.
    #[inline(always)]
    pub fn is_compound(self) -> bool {
        matches!(self, Self::Array(_) | Self::Struct(_) | Self::Map(_))
    }

    /// Whether scripts can change the item, and so can distinguish it from an equal object.
    #[inline(always)]
    pub(crate) fn is_mutable(self) -> bool {
        self.is_compound() || matches!(self, Self::Buffer(_))
    }

    #[inline(always)]
    pub(crate) fn is_template(self) -> bool {
        match self {
            Self::Array(handle)
            | Self::Struct(handle)
            | Self::Map(handle)
            | Self::Buffer(handle) => handle.0 & TEMPLATE != 0,
            _ => false,
        }
    }

    /// The same item, marked as part of a template if it is mutable.
    pub(crate) fn into_template(mut self) -> Self {
        if let Self::Array(handle)
        | Self::Struct(handle)
        | Self::Map(handle)
        | Self::Buffer(handle) = &mut self
        {
            handle.0 |= TEMPLATE;
        }
        self
    }

    /// The handle of an array or a struct.
    #[inline(always)]
    pub fn list(self) -> Option<Handle> {
        if let Self::Array(handle) | Self::Struct(handle) = self { Some(handle) } else { None }
    }
}

/// A set of the variants of [`Item`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types(u16);

impl Types {
    /// An item of each variant.
    const SAMPLES: [Item; 13] = {
        let handle = Handle(0);
        [
            Item::Null,
            Item::False,
            Item::True,
            Item::Integer(0),
            Item::WideInteger(handle),
            Item::HugeInteger(handle),
            Item::Bytes(handle),
            Item::Buffer(handle),
            Item::Pointer(Pointer(0)),
            Item::Interop(0),
            Item::Array(handle),
            Item::Struct(handle),
            Item::Map(handle),
        ]
    };

    /// The variants that pass a test, which must not look at an item's payload.
    pub(crate) fn passing(test: impl Fn(Item) -> bool) -> Self {
        Self(Self::SAMPLES.into_iter().filter(|&item| test(item)).map(|it| 1 << number(it)).sum())
    }

    pub(crate) fn others(self) -> Self {
        Self(!self.0)
    }

    #[inline(always)]
    pub(crate) fn has(self, item: Item) -> bool {
        u32::from(self.0) >> number(item) & 1 == 1
    }
}

/// The index of the item's variant.
#[inline(always)]
fn number(item: Item) -> u32 {
    match item {
        Item::Null => 0,
        Item::False => 1,
        Item::True => 2,
        Item::Integer(_) => 3,
        Item::WideInteger(_) => 4,
        Item::HugeInteger(_) => 5,
        Item::Bytes(_) => 6,
        Item::Buffer(_) => 7,
        Item::Pointer(_) => 8,
        Item::Interop(_) => 9,
        Item::Array(_) => 10,
        Item::Struct(_) => 11,
        Item::Map(_) => 12,
    }
}

/// An item's contents, one level deep.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum View<'a> {
    Null,
    Boolean(bool),
    Integer(BigInt),
    Bytes(&'a [u8]),
    Buffer(&'a [u8]),
    Pointer(usize),
    Interop(u64),
    Array(&'a [Item]),
    Struct(&'a [Item]),
    Map(Vec<(Item, Item)>),
}

/// An item's bytes. A number's bytes are computed on demand.
pub(crate) enum Span<'a> {
    Stored(&'a [u8]),
    Number([u8; 32], usize),
}

impl std::ops::Deref for Span<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Stored(bytes) => bytes,
            Self::Number(bytes, len) => &bytes[..*len],
        }
    }
}
