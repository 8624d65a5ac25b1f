//! The binary encoding that both networks use.

use pila_neo_format::{
    FormatError, Hash, Hash256,
    binary::{Reader, write_bytes, write_length},
    hash256,
};

pub(crate) type Decoded<T> = Result<T, FormatError>;

/// A type with a binary encoding on Neo's network.
pub trait Encoding: Sized {
    /// Decodes a value from the front of `reader`, enforcing the network's limits.
    fn read(reader: &mut Reader<'_>) -> Result<Self, FormatError>;

    /// Appends the encoding to `out`.
    fn write(&self, out: &mut Vec<u8>);

    /// Decodes a value that takes up all of `bytes`.
    fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let mut reader = Reader(bytes);
        let decoded = Self::read(&mut reader)?;
        require(reader.0.is_empty(), "the end", "more bytes follow").map(|()| decoded)
    }

    /// The encoded bytes.
    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }
}

pub(crate) fn malformed(place: &str, cause: &str) -> FormatError {
    FormatError { place: place.to_owned(), cause: cause.to_owned() }
}

pub(crate) fn require(holds: bool, place: &str, cause: &str) -> Decoded<()> {
    if holds { Ok(()) } else { Err(malformed(place, cause)) }
}

macro_rules! little_endian {
    ($($number:ty),*) => {$(
        impl Encoding for $number {
            fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
                reader.array("a number").map(Self::from_le_bytes)
            }

            fn write(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }
        }
    )*};
}

little_endian!(u8, u16, u32, u64, i32, i64);

impl<const N: usize> Encoding for Hash<N> {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        reader.array("a hash").map(Hash)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.0);
    }
}

pub(crate) fn read<T: Encoding>(reader: &mut Reader<'_>) -> Decoded<T> {
    T::read(reader)
}

pub(crate) fn read_list<T: Encoding>(
    reader: &mut Reader<'_>,
    limit: usize,
    field: &str,
) -> Decoded<Vec<T>> {
    (0..reader.length(limit, field)?).map(|_| T::read(reader)).collect()
}

pub(crate) fn write_list<T: Encoding>(out: &mut Vec<u8>, items: &[T]) {
    write_length(out, items.len());
    items.iter().for_each(|item| item.write(out));
}

/// The proof that an account authorises something: one script that pushes signatures, and one that
/// checks them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// The invocation script, which runs first.
    pub invocation: Vec<u8>,
    /// The verification script, whose hash is the account. It is empty for a deployed contract,
    /// whose own code verifies.
    pub verification: Vec<u8>,
}

impl Encoding for Witness {
    /// Applies Legacy's size limit, which is the larger of the two networks'.
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let mut script = |field| reader.bytes(1 << 16, field).map(<[u8]>::to_vec);
        Ok(Self {
            invocation: script("an invocation script")?,
            verification: script("a verification script")?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(out, &self.invocation);
        write_bytes(out, &self.verification);
    }
}

/// The Merkle root, which is zero for no hashes. The last hash of an odd level is paired with
/// itself.
pub(crate) fn merkle_root(mut level: Vec<Hash256>) -> Hash256 {
    while level.len() > 1 {
        level = level
            .chunks(2)
            .map(|pair| hash256(&[pair[0].0, pair[pair.len() - 1].0].concat()))
            .collect();
    }
    level.pop().unwrap_or_default()
}
