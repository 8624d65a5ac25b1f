//! A JSON array that is written an item at a time, for replies that may be too large for memory.

use std::io::{BufWriter, Write};

use serde::Serialize;

use crate::jsonrpc::Result;

pub(super) struct Array<W: Write> {
    out: BufWriter<W>,
    is_empty: bool,
}

impl<W: Write> Array<W> {
    pub(super) fn open(out: W) -> Result<Self> {
        let mut out = BufWriter::new(out);
        out.write_all(b"[")?;
        Ok(Self { out, is_empty: true })
    }

    /// Where to write the next item.
    pub(super) fn next(&mut self) -> Result<&mut BufWriter<W>> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.write_all(b",")?;
        }
        Ok(&mut self.out)
    }

    pub(super) fn push(&mut self, item: impl Serialize) -> Result<()> {
        Ok(serde_json::to_writer(self.next()?, &item)?)
    }

    pub(super) fn close(mut self) -> Result<()> {
        self.out.write_all(b"]")?;
        Ok(self.out.flush()?)
    }
}
