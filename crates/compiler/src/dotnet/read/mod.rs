//! Reads assemblies and portable PDBs, as ECMA-335 and the Portable PDB specification lay them out.

mod assembly;
pub(super) mod il;
mod image;
mod metadata;
mod pdb;

pub(super) use assembly::{Assembly, TypeDef, flags};
pub(super) use metadata::{Token, table};
pub(super) use pdb::Pdb;

use crate::error::{Error, Result};

/// Takes numbers and bytes off the front of some data.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn at(data: &'a [u8], offset: usize) -> Result<Self> {
        data.get(offset..).map(Self).ok_or_else(|| Error::damaged("something lies beyond its end"))
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| Error::damaged("something is cut short"))
    }

    /// A little-endian number of `size` bytes.
    pub fn unsigned(&mut self, size: usize) -> Result<u64> {
        Ok(self.take(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub fn signed(&mut self, size: usize) -> Result<i64> {
        self.take(size).map(pila_neo_format::binary::signed)
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn u16(&mut self) -> Result<usize> {
        Ok(self.unsigned(2)? as usize)
    }

    pub fn u32(&mut self) -> Result<usize> {
        Ok(self.unsigned(4)? as usize)
    }

    /// A number of one, two or four bytes, as its first bits say.
    pub fn compressed(&mut self) -> Result<usize> {
        let first = self.byte()?;
        let (bits, more) = match first.leading_ones() {
            0 => (first, 0),
            1 => (first & 0x3f, 1),
            2 => (first & 0x1f, 3),
            _ => return Err(Error::damaged("a number has no known form")),
        };
        Ok(self
            .take(more)?
            .iter()
            .fold(bits.into(), |number, &byte| number << 8 | usize::from(byte)))
    }

    /// A compressed signed number, whose sign is in its lowest bit.
    pub fn compressed_signed(&mut self) -> Result<isize> {
        let before = self.0.len();
        let number = self.compressed()? as isize;
        let bits = [6, 13, 28][(before - self.0.len()) / 2];
        Ok((number >> 1) - ((number & 1) << bits))
    }

    /// Bytes that are preceded by their compressed length.
    pub fn blob(&mut self) -> Result<&'a [u8]> {
        let length = self.compressed()?;
        self.take(length)
    }
}

fn text(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|_| Error::damaged("a name is not UTF-8"))
}
