//! A reply as it is written: in memory while it is short, and then in a file without a name.

use std::{
    fs::File,
    io,
    io::{Seek, SeekFrom, Write},
};

use tempfile::{SpooledData, SpooledTempFile};

use crate::RpcError;

const IN_MEMORY: usize = 4 << 20;

pub(crate) struct Output {
    spool: SpooledTempFile,
    len: u64,
    /// Writes past this fail.
    pub(super) limit: u64,
}

pub(crate) enum Answer {
    Short(Vec<u8>),
    Long(File),
}

impl Output {
    pub(super) fn new() -> Self {
        Self { spool: SpooledTempFile::new(IN_MEMORY), len: 0, limit: u64::MAX }
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn truncate(&mut self, len: u64) -> io::Result<()> {
        self.spool.set_len(len)?;
        self.len = self.spool.seek(SeekFrom::Start(len))?;
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<Answer> {
        self.spool.rewind()?;
        Ok(match self.spool.into_inner() {
            SpooledData::InMemory(cursor) => Answer::Short(cursor.into_inner()),
            SpooledData::OnDisk(file) => Answer::Long(file),
        })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.len + bytes.len() as u64 > self.limit {
            let cause = format!("a reply may have {} MiB on this connection", self.limit >> 20);
            return Err(io::Error::other(RpcError::limit(cause)));
        }
        let written = self.spool.write(bytes)?;
        self.len += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Answer {
    pub(crate) fn into_text(self) -> io::Result<String> {
        match self {
            Self::Short(bytes) => String::from_utf8(bytes).map_err(io::Error::other),
            Self::Long(file) => io::read_to_string(file),
        }
    }
}
