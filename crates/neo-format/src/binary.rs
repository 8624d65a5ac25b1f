//! Neo's binary encoding: little-endian numbers, and lengths of one, three, five or nine bytes.

use crate::FormatError;

/// A little-endian two's-complement number of up to eight bytes.
#[inline(always)]
pub fn signed(bytes: &[u8]) -> i64 {
    let Some((&top, rest)) = bytes.split_last() else { return 0 };
    rest.iter().rev().fold(i64::from(top as i8), |number, &byte| number << 8 | i64::from(byte))
}

/// Appends a length in its shortest form.
pub fn write_length(out: &mut Vec<u8>, length: usize) {
    let (mark, size) = match length as u64 {
        ..0xfd => (None, 1),
        0xfd..=0xffff => (Some(0xfd), 2),
        0x1_0000..=0xffff_ffff => (Some(0xfe), 4),
        _ => (Some(0xff), 8),
    };
    out.extend(mark);
    out.extend(&(length as u64).to_le_bytes()[..size]);
}

/// Appends bytes after their length.
pub fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_length(out, bytes.len());
    out.extend(bytes);
}

/// Reads fields off the front of some bytes. Each method takes the field's name, for its error.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// The next `len` bytes.
    pub fn take(&mut self, len: usize, field: &str) -> Result<&'a [u8], FormatError> {
        self.0.split_off(..len).ok_or_else(|| FormatError::new(field, "the data ends inside it"))
    }

    /// The next `N` bytes.
    pub fn array<const N: usize>(&mut self, field: &str) -> Result<[u8; N], FormatError> {
        let bytes = self.take(N, field)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    /// A length of at most `limit`.
    pub fn length(&mut self, limit: usize, field: &str) -> Result<usize, FormatError> {
        let length = match self.array(field)? {
            [0xfd] => u16::from_le_bytes(self.array(field)?).into(),
            [0xfe] => u32::from_le_bytes(self.array(field)?).into(),
            [0xff] => u64::from_le_bytes(self.array(field)?),
            [short] => short.into(),
        };
        let too_long = || {
            FormatError::new(
                field,
                format!("its length is {length}, and the most allowed is {limit}"),
            )
        };
        usize::try_from(length).ok().filter(|&length| length <= limit).ok_or_else(too_long)
    }

    /// At most `limit` bytes, after their length.
    pub fn bytes(&mut self, limit: usize, field: &str) -> Result<&'a [u8], FormatError> {
        let length = self.length(limit, field)?;
        self.take(length, field)
    }
}
