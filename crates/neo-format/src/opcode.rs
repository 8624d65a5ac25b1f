//! What the two instruction sets have in common: how an instruction is laid out.

use std::fmt;

use crate::{legacy, n3};

/// One of Neo's two instruction sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Neo N3, which is live.
    N3,
    /// Neo 2.x.
    Legacy,
}

/// A row of an opcode table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    /// The mnemonic.
    pub name: &'static str,
    /// The price, in the machine's units.
    pub price: u32,
    /// The fields of the operand.
    pub fields: &'static [Field],
    prefix_size: u8,
    fixed_size: u8,
}

/// A part of an operand, with its size in bytes where that varies. Numbers are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A signed number.
    Integer(u8),
    /// An unsigned number.
    Count(u8),
    /// A signed distance from the start of the instruction.
    Offset(u8),
    /// Two bytes: a signed distance from the instruction's third byte.
    CallOffset,
    /// Bytes to push.
    Bytes(u8),
    /// Bytes to push, after a length of this size.
    Data(u8),
    /// An [`ItemType`].
    Type,
    /// A script hash.
    Hash,
    /// Four bytes.
    SyscallId,
    /// A name or an id, after a length of one byte.
    SyscallName,
}

impl Field {
    /// The field's size, or `None` if it has a length prefix.
    pub const fn size(self) -> Option<usize> {
        Some(match self {
            Self::Integer(size) | Self::Count(size) | Self::Offset(size) | Self::Bytes(size) => {
                size as usize
            }
            Self::Type => 1,
            Self::CallOffset => 2,
            Self::SyscallId => 4,
            Self::Hash => 20,
            Self::Data(_) | Self::SyscallName => return None,
        })
    }
}

impl Opcode {
    pub(crate) const fn new(name: &'static str, price: u32, fields: &'static [Field]) -> Self {
        let prefix_size = match fields {
            [Field::Data(size)] => *size,
            [Field::SyscallName] => 1,
            _ => 0,
        };
        let mut fixed_size = 0;
        let mut rest = fields;
        while let [field, others @ ..] = rest {
            if let Some(size) = field.size() {
                fixed_size += size as u8;
            }
            rest = others;
        }
        Self { name, price, fields, prefix_size, fixed_size }
    }

    /// The size of the operand's length prefix, or 0 if there is none.
    pub const fn prefix_size(&self) -> usize {
        self.prefix_size as usize
    }
}

macro_rules! opcodes {
    ($($byte:literal $name:ident $price:literal [$($field:expr),*];)*) => {
        $(
            #[doc = concat!("Opcode ", stringify!($byte), ".")]
            pub const $name: u8 = $byte;
        )*

        pub(crate) static TABLE: [Option<crate::Opcode>; 256] = {
            use crate::Field::*;
            let mut table = [None; 256];
            $(table[$byte] = Some(crate::Opcode::new(stringify!($name), $price, &[$($field),*]));)*
            table
        };
    };
}
pub(crate) use opcodes;

/// An opcode and its operand, in a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    /// The instruction's position in the script.
    pub position: usize,
    /// The position of the next instruction.
    pub end: usize,
    /// The opcode's byte.
    pub opcode: u8,
    /// The opcode's row in the table.
    pub row: &'static Opcode,
    /// The operand, without its length prefix.
    pub operand: &'a [u8],
}

/// Why bytes could not be decoded as an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// No opcode has this byte.
    #[error("undefined opcode {0:#04x}")]
    Undefined(u8),
    /// The script ends inside the instruction.
    #[error("the script ends inside an instruction")]
    CutShort,
}

impl Dialect {
    /// The row of `byte`.
    #[inline(always)]
    pub fn opcode(self, byte: u8) -> Option<&'static Opcode> {
        let table = if self == Self::N3 { &n3::TABLE } else { &legacy::TABLE };
        table[usize::from(byte)].as_ref()
    }

    /// The opcode with this mnemonic, in any letter case.
    pub fn opcode_named(self, name: &str) -> Option<u8> {
        (0..=u8::MAX)
            .find(|&byte| self.opcode(byte).is_some_and(|row| row.name.eq_ignore_ascii_case(name)))
    }

    /// The instruction at `position`. Past the end of a script there is a `RET` of no length.
    #[inline(always)]
    pub fn decode(self, script: &[u8], position: usize) -> Result<Instruction<'_>, DecodeError> {
        let ret = if self == Self::N3 { n3::RET } else { legacy::RET };
        let opcode = script.get(position).copied().unwrap_or(ret);
        let row = self.opcode(opcode).ok_or(DecodeError::Undefined(opcode))?;
        let start = position + 1 + row.prefix_size();
        let mut size = usize::from(row.fixed_size);
        if row.prefix_size > 0 {
            let prefix = script.get(position + 1..start).ok_or(DecodeError::CutShort)?;
            size = prefix.iter().rev().fold(0, |size, &byte| size << 8 | usize::from(byte));
        }
        let start = start.min(script.len());
        let operand = script[start..].get(..size).ok_or(DecodeError::CutShort)?;
        Ok(Instruction { position, end: start + size, opcode, row, operand })
    }

    /// Whether all of a script decodes, and every offset in it leads to an instruction or its end.
    pub fn is_well_formed(self, script: &[u8]) -> bool {
        let mut starts = vec![false; script.len() + 1];
        let mut targets = Vec::new();
        let mut position = 0;
        while position < script.len() {
            let Ok(instruction) = self.decode(script, position) else { return false };
            starts[position] = true;
            targets.extend(
                instruction.fields().filter_map(|(field, bytes)| instruction.target(field, bytes)),
            );
            position = instruction.end;
        }
        starts[position] = true;
        targets
            .into_iter()
            .all(|target| usize::try_from(target).is_ok_and(|at| starts.get(at) == Some(&true)))
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl<'a> Instruction<'a> {
    /// Each field with its bytes.
    pub fn fields(&self) -> impl Iterator<Item = (Field, &'a [u8])> + use<'a> {
        let mut rest = self.operand;
        self.row.fields.iter().map(move |&field| {
            let bytes;
            (bytes, rest) = rest.split_at(field.size().unwrap_or(rest.len()));
            (field, bytes)
        })
    }

    /// The target of a field that is an offset. It may be outside the script.
    #[inline(always)]
    pub fn target(&self, field: Field, bytes: &[u8]) -> Option<i64> {
        let origin = match field {
            Field::Offset(_) => self.position,
            Field::CallOffset => self.position + 2,
            _ => return None,
        };
        Some(origin as i64 + crate::binary::signed(bytes))
    }
}

/// The types of N3's items, with the bytes that opcodes name them by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ItemType {
    Any = 0x00,
    Pointer = 0x10,
    Boolean = 0x20,
    Integer = 0x21,
    ByteString = 0x28,
    Buffer = 0x30,
    Array = 0x40,
    Struct = 0x41,
    Map = 0x48,
    InteropInterface = 0x60,
}

impl ItemType {
    /// All of them.
    pub const ALL: [Self; 10] = [
        Self::Any,
        Self::Pointer,
        Self::Boolean,
        Self::Integer,
        Self::ByteString,
        Self::Buffer,
        Self::Array,
        Self::Struct,
        Self::Map,
        Self::InteropInterface,
    ];

    /// The type with this byte.
    #[inline]
    pub fn from_byte(byte: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|&kind| kind as u8 == byte)
    }
}

impl fmt::Display for ItemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
