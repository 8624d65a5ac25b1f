//! The PE file around an assembly's metadata and code.

use super::Cursor;
use crate::error::{Error, Result, fail};

pub(super) struct Image<'a> {
    /// Each section's address in memory, and its bytes.
    sections: Vec<(usize, &'a [u8])>,
    pub metadata: &'a [u8],
}

const CLI_DIRECTORY: usize = 14;

impl<'a> Image<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        if !file.starts_with(b"MZ") {
            fail!("it is not a .NET assembly");
        }
        let mut header = Cursor::at(file, Cursor::at(file, 0x3c)?.u32()?)?;
        if header.take(4)? != b"PE\0\0" {
            fail!("it is not a .NET assembly");
        }
        let coff = header.take(20)?;
        let optional = header.take(Cursor::at(coff, 16)?.u16()?)?;
        let mut sections = Vec::new();
        for _ in 0..Cursor::at(coff, 2)?.u16()?.min(96) {
            let mut row = Cursor::at(header.take(40)?, 12)?;
            let (address, size, offset) = (row.u32()?, row.u32()?, row.u32()?);
            sections.push((address, Cursor::at(file, offset)?.take(size)?));
        }
        let is_64_bit = Cursor(optional).u16()? == 0x20b;
        let cli_address =
            Cursor::at(optional, if is_64_bit { 112 } else { 96 } + 8 * CLI_DIRECTORY)?.u32()?;
        if cli_address == 0 {
            fail!("it is a native library, not a .NET assembly");
        }
        let mut image = Self { sections, metadata: &[] };
        let mut cli = Cursor::at(image.at(cli_address)?.0, 8)?;
        image.metadata = image.at(cli.u32()?)?.take(cli.u32()?)?;
        Ok(image)
    }

    /// From an address to the end of its section.
    pub fn at(&self, address: usize) -> Result<Cursor<'a>> {
        let within = |&(start, bytes): &(usize, &'a [u8])| {
            bytes.get(address.checked_sub(start)?..).filter(|it| !it.is_empty())
        };
        self.sections
            .iter()
            .find_map(within)
            .map(Cursor)
            .ok_or_else(|| Error::damaged("an address is in no section"))
    }
}
