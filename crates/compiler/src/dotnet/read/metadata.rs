//! The tables and heaps that assemblies and PDBs both consist of.

use std::ops::Range;

use super::{Cursor, text};
use crate::error::{Error, Result};

/// A table's number, and one of its rows, counted from 1. Row 0 is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Token(pub u8, pub usize);

impl Token {
    pub fn from_il(token: usize) -> Self {
        Self((token >> 24) as u8, token & 0xff_ffff)
    }
}

#[derive(Clone, Copy)]
enum Column {
    U16,
    U32,
    Str,
    Guid,
    Blob,
    /// A row of one of these tables. The low bits say which.
    Row(&'static [u8]),
}

macro_rules! tables {
    ($($number:literal $name:ident $columns:tt)*) => {
        #[allow(dead_code, reason = "every table is listed, to know where the next one starts")]
        pub(crate) mod table {
            $(pub const $name: u8 = $number;)*
        }

        fn columns(number: u8) -> Option<&'static [Column]> {
            use {Column::*, table::*};
            match number {
                $($number => Some(&$columns),)*
                _ => None,
            }
        }
    };
}

const UNUSED: u8 = 63;
const TYPE: Column = Column::Row(&[table::TYPE_DEF, table::TYPE_REF, table::TYPE_SPEC]);
const METHOD_OR_REF: Column = Column::Row(&[table::METHOD, table::MEMBER_REF]);
const IMPLEMENTATION: Column =
    Column::Row(&[table::FILE, table::ASSEMBLY_REF, table::EXPORTED_TYPE]);
const HAS_DEBUG_INFORMATION: [u8; 27] = [
    0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0a, 0x00, 0x0e, 0x17, 0x14, 0x11, 0x1a, 0x1b, 0x20, 0x23,
    0x26, 0x27, 0x28, 0x2a, 0x2c, 0x2b, 0x30, 0x32, 0x33, 0x34, 0x35,
];
const HAS_ATTRIBUTE: Column = Column::Row(HAS_DEBUG_INFORMATION.split_at(22).0);

tables! {
    0x00 MODULE [U16, Str, Guid, Guid, Guid]
    0x01 TYPE_REF [Row(&[MODULE, MODULE_REF, ASSEMBLY_REF, TYPE_REF]), Str, Str]
    0x02 TYPE_DEF [U32, Str, Str, TYPE, Row(&[FIELD]), Row(&[METHOD])]
    0x04 FIELD [U16, Str, Blob]
    0x06 METHOD [U32, U16, U16, Str, Blob, Row(&[PARAM])]
    0x08 PARAM [U16, U16, Str]
    0x09 INTERFACE_IMPL [Row(&[TYPE_DEF]), TYPE]
    0x0a MEMBER_REF [Row(&[TYPE_DEF, TYPE_REF, MODULE_REF, METHOD, TYPE_SPEC]), Str, Blob]
    0x0b CONSTANT [U16, Row(&[FIELD, PARAM, PROPERTY]), Blob]
    0x0c ATTRIBUTE [HAS_ATTRIBUTE, Row(&[UNUSED, UNUSED, METHOD, MEMBER_REF, UNUSED]), Blob]
    0x0d FIELD_MARSHAL [Row(&[FIELD, PARAM]), Blob]
    0x0e SECURITY [U16, Row(&[TYPE_DEF, METHOD, ASSEMBLY]), Blob]
    0x0f CLASS_LAYOUT [U16, U32, Row(&[TYPE_DEF])]
    0x10 FIELD_LAYOUT [U32, Row(&[FIELD])]
    0x11 SIGNATURE [Blob]
    0x12 EVENT_MAP [Row(&[TYPE_DEF]), Row(&[EVENT])]
    0x14 EVENT [U16, Str, TYPE]
    0x15 PROPERTY_MAP [Row(&[TYPE_DEF]), Row(&[PROPERTY])]
    0x17 PROPERTY [U16, Str, Blob]
    0x18 SEMANTICS [U16, Row(&[METHOD]), Row(&[EVENT, PROPERTY])]
    0x19 METHOD_IMPL [Row(&[TYPE_DEF]), METHOD_OR_REF, METHOD_OR_REF]
    0x1a MODULE_REF [Str]
    0x1b TYPE_SPEC [Blob]
    0x1c IMPL_MAP [U16, Row(&[FIELD, METHOD]), Str, Row(&[MODULE_REF])]
    0x1d FIELD_RVA [U32, Row(&[FIELD])]
    0x20 ASSEMBLY [U32, U16, U16, U16, U16, U32, Blob, Str, Str]
    0x21 ASSEMBLY_PROCESSOR [U32]
    0x22 ASSEMBLY_OS [U32, U32, U32]
    0x23 ASSEMBLY_REF [U16, U16, U16, U16, U32, Blob, Str, Str, Blob]
    0x24 ASSEMBLY_REF_PROCESSOR [U32, Row(&[ASSEMBLY_REF])]
    0x25 ASSEMBLY_REF_OS [U32, U32, U32, Row(&[ASSEMBLY_REF])]
    0x26 FILE [U32, Str, Blob]
    0x27 EXPORTED_TYPE [U32, U32, Str, Str, IMPLEMENTATION]
    0x28 RESOURCE [U32, U32, Str, IMPLEMENTATION]
    0x29 NESTED_CLASS [Row(&[TYPE_DEF]), Row(&[TYPE_DEF])]
    0x2a GENERIC_PARAM [U16, U16, Row(&[TYPE_DEF, METHOD]), Str]
    0x2b METHOD_SPEC [METHOD_OR_REF, Blob]
    0x2c GENERIC_CONSTRAINT [Row(&[GENERIC_PARAM]), TYPE]
    0x30 DOCUMENT [Blob, Guid, Blob, Guid]
    0x31 METHOD_DEBUG [Row(&[DOCUMENT]), Blob]
    0x32 LOCAL_SCOPE [Row(&[METHOD]), Row(&[IMPORT_SCOPE]), Row(&[LOCAL_VARIABLE]), Row(&[LOCAL_CONSTANT]), U32, U32]
    0x33 LOCAL_VARIABLE [U16, U16, Str]
    0x34 LOCAL_CONSTANT [Str, Blob]
    0x35 IMPORT_SCOPE [Row(&[IMPORT_SCOPE]), Blob]
    0x36 STATE_MACHINE [Row(&[METHOD]), Row(&[METHOD])]
    0x37 DEBUG_INFORMATION [Row(&HAS_DEBUG_INFORMATION), Guid, Blob]
}

fn tag_bits(tables: &[u8]) -> u32 {
    tables.len().next_power_of_two().ilog2()
}

#[derive(Clone, Default)]
struct Table<'a> {
    rows: &'a [u8],
    /// Where each column starts in a row, and then the row's size.
    offsets: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Metadata<'a> {
    tables: Vec<Table<'a>>,
    strings: &'a [u8],
    blobs: &'a [u8],
    literals: &'a [u8],
    /// In a PDB, the id that ties it to its assembly.
    pub pdb_id: &'a [u8],
}

/// A limit far above the names that compilers write.
const MAX_NAME: usize = 4_096;

impl<'a> Metadata<'a> {
    pub fn parse(root: &'a [u8]) -> Result<Self> {
        if !root.starts_with(b"BSJB") {
            return Err(Error::damaged("its metadata has no signature"));
        }
        let mut header = Cursor::at(root, 12)?;
        let version_length = header.u32()?;
        header.take(version_length + 2)?;
        let mut this = Self::default();
        let mut tables = Cursor(&[]);
        let mut counts = [0; 64];
        for _ in 0..header.u16()? {
            let stream = Cursor::at(root, header.u32()?)?.take(header.u32()?)?;
            let length = header.0.iter().take(32).position(|&byte| byte == 0).unwrap_or(32);
            match &header.take((length + 4) & !3)?[..length] {
                b"#~" => tables = Cursor(stream),
                b"#Strings" => this.strings = stream,
                b"#Blob" => this.blobs = stream,
                b"#US" => this.literals = stream,
                b"#Pdb" => {
                    // This stream has the row counts of the assembly's tables, which determine the
                    // widths of the PDB's columns.
                    this.pdb_id = Cursor(stream).take(16)?;
                    let mut sizes = Cursor::at(stream, 24)?;
                    read_counts(sizes.unsigned(8)?, &mut sizes, &mut counts)?;
                }
                _ => {}
            }
        }
        let wide_heaps = tables.take(8)?[6];
        let (present, _sorted) = (tables.unsigned(8)?, tables.unsigned(8)?);
        read_counts(present, &mut tables, &mut counts)?;
        let size = |column: &Column| match *column {
            Column::U16 => 2,
            Column::U32 => 4,
            Column::Str => 2 << (wide_heaps & 1),
            Column::Guid => 2 << (wide_heaps >> 1 & 1),
            Column::Blob => 2 << (wide_heaps >> 2 & 1),
            Column::Row(all) => {
                2 << u8::from(
                    all.iter().any(|&it| counts[usize::from(it)] >= 0x1_0000 >> tag_bits(all)),
                )
            }
        };
        this.tables = vec![Table::default(); 64];
        for number in (0..64).filter(|number| present >> number & 1 == 1) {
            let columns = columns(number)
                .ok_or_else(|| Error::damaged(format!("it has the unknown table {number}")))?;
            let mut offsets = vec![0];
            columns
                .iter()
                .for_each(|column| offsets.push(offsets[offsets.len() - 1] + size(column)));
            let rows = tables.take(offsets[columns.len()] * counts[usize::from(number)])?;
            this.tables[usize::from(number)] = Table { rows, offsets };
        }
        Ok(this)
    }

    pub fn count(&self, table: u8) -> usize {
        let table = &self.tables[usize::from(table)];
        table.offsets.last().map_or(0, |size| table.rows.len() / size)
    }

    pub fn rows(&self, table: u8) -> impl Iterator<Item = Token> + use<> {
        (1..=self.count(table)).map(move |row| Token(table, row))
    }

    pub fn number(&self, Token(table, row): Token, column: usize) -> Result<usize> {
        if table >= 64 || !(1..=self.count(table)).contains(&row) {
            return Err(Error::damaged("it refers to a row that it lacks"));
        }
        let Table { rows, offsets } = &self.tables[usize::from(table)];
        let start = (row - 1) * offsets[offsets.len() - 1] + offsets[column];
        Ok(Cursor(&rows[start..]).unsigned(offsets[column + 1] - offsets[column])? as usize)
    }

    pub fn token(&self, row: Token, column: usize) -> Result<Token> {
        let number = self.number(row, column)?;
        let Some(Column::Row(tables)) = columns(row.0).map(|it| it[column]) else {
            unreachable!("the column holds rows")
        };
        let bits = tag_bits(tables);
        Ok(Token(tables.get(number & ((1 << bits) - 1)).copied().unwrap_or(UNUSED), number >> bits))
    }

    /// The range of rows in another table that belong to `row`. It ends where the next row's range
    /// starts.
    pub fn list(&self, row: Token, column: usize) -> Result<Range<usize>> {
        let Token(table, first) = self.token(row, column)?;
        let limit = self.count(table) + 1;
        let end = if row.1 == self.count(row.0) {
            limit
        } else {
            self.number(Token(row.0, row.1 + 1), column)?
        };
        if first == 0 || first > end || end > limit {
            return Err(Error::damaged("a list of members is out of order"));
        }
        Ok(first..end)
    }

    pub fn string(&self, row: Token, column: usize) -> Result<&'a str> {
        let rest = Cursor::at(self.strings, self.number(row, column)?)?.0;
        let length = rest.iter().take(MAX_NAME).position(|&byte| byte == 0);
        text(&rest[..length.ok_or_else(|| Error::damaged("a name has no end"))?])
    }

    pub fn blob(&self, row: Token, column: usize) -> Result<Cursor<'a>> {
        self.blob_at(self.number(row, column)?)
    }

    pub fn blob_at(&self, offset: usize) -> Result<Cursor<'a>> {
        if offset == 0 {
            Ok(Cursor(&[]))
        } else {
            Cursor::at(self.blobs, offset)?.blob().map(Cursor)
        }
    }

    /// A string that `ldstr` pushes.
    pub fn literal(&self, offset: usize) -> Result<String> {
        let units = Cursor::at(self.literals, offset)?
            .blob()?
            .as_chunks()
            .0
            .iter()
            .map(|&pair| u16::from_le_bytes(pair));
        String::from_utf16(&units.collect::<Vec<_>>()).map_err(|_| {
            Error::new(
                "a string has half of a surrogate pair, which UTF-8 cannot hold; use a byte array",
            )
        })
    }
}

fn read_counts(present: u64, data: &mut Cursor<'_>, counts: &mut [usize; 64]) -> Result<()> {
    (0..64)
        .filter(|number| present >> number & 1 == 1)
        .try_for_each(|number| data.u32().map(|it| counts[number] = it))
}
