//! The storage backend under redb, which adds a checksum to each page.
//!
//! redb does not verify the pages that it reads, so a damaged one could cause a panic or look like
//! missing keys. Its own integrity check reads the whole file. Here each page is verified as it is
//! read.

use std::{
    fs::File,
    io,
    sync::{Arc, OnceLock},
};

use redb::{BackendError, StorageBackend, backends::FileBackend};

use crate::{StoreError, folder::PREAMBLE_SIZE};

const PAGE: usize = 4096;
const STRIDE: usize = PAGE + SUM;
const SUM: usize = size_of::<u32>();

/// The first page holds only redb's header, which it rewrites in place. Its checksum follows it in
/// the same sector, so that a crash leaves both old or both new.
const HEADER: usize = 320;

/// A store's first failure. After one, redb refuses all work without repeating the cause.
pub(crate) type Failure = Arc<OnceLock<StoreError>>;

#[derive(Debug)]
pub(crate) struct Pages {
    file: FileBackend,
    syncs: bool,
    failure: Failure,
}

impl Pages {
    pub(crate) fn new(file: File, syncs: bool, failure: Failure) -> Self {
        Self { file: FileBackend::new(file), syncs, failure }
    }

    fn noting_failure<T>(&self, result: Result<T, BackendError>) -> Result<T, BackendError> {
        if let Err(BackendError::Io(error)) = &result {
            self.failure.get_or_init(|| error.into());
        }
        result
    }

    fn read_checked(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let first = first_page(offset, out.len())?;
        let mut stored = vec![0; out.len() / PAGE * STRIDE];
        self.file.read(position(first), &mut stored)?;
        for ((number, stored), out) in
            (first..).zip(stored.chunks(STRIDE)).zip(out.chunks_mut(PAGE))
        {
            let (page, sum) = stored.split_at(PAGE);
            if sum != checksum(number, page) {
                return Err(invalid(format!("page {number} fails its checksum")));
            }
            out.copy_from_slice(page);
        }
        Ok(())
    }

    fn read_header(&self, out: &mut [u8]) -> Result<(), BackendError> {
        let mut stored = [0; HEADER + SUM];
        self.file.read(position(0), &mut stored)?;
        let (header, sum) = stored.split_at(HEADER);
        // The header is all zeros until it is first written.
        if sum != checksum(0, header) && stored != [0; HEADER + SUM] {
            return Err(invalid("its header fails its checksum".to_owned()));
        }
        out.copy_from_slice(&header[..out.len()]);
        Ok(())
    }

    fn write_checked(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let first = first_page(offset, data.len())?;
        let mut stored = Vec::with_capacity(data.len() / PAGE * STRIDE);
        for (number, page) in (first..).zip(data.chunks(PAGE)) {
            stored.extend_from_slice(page);
            stored.extend_from_slice(&checksum(number, page));
        }
        self.file.write(position(first), &stored)
    }
}

fn position(page: u64) -> u64 {
    page.saturating_mul(STRIDE as u64).saturating_add(PREAMBLE_SIZE as u64)
}

/// The checksum covers the page's number, so that a page in the wrong place fails too.
fn checksum(number: u64, page: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(number as u32);
    hasher.update(page);
    hasher.finalize().to_le_bytes()
}

fn invalid(cause: String) -> BackendError {
    BackendError::Io(io::Error::new(io::ErrorKind::InvalidData, cause))
}

fn first_page(offset: u64, len: usize) -> Result<u64, BackendError> {
    if offset.is_multiple_of(PAGE as u64) && len.is_multiple_of(PAGE) {
        return Ok(offset / PAGE as u64);
    }
    Err(invalid(format!("{len} bytes at {offset} are not whole pages")))
}

impl StorageBackend for Pages {
    fn len(&self) -> Result<u64, BackendError> {
        let len = self.noting_failure(self.file.len())?;
        Ok(len.saturating_sub(position(0)) / STRIDE as u64 * PAGE as u64)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.noting_failure(self.file.set_len(position(len.div_ceil(PAGE as u64))))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.noting_failure(if offset == 0 && out.len() <= HEADER {
            self.read_header(out)
        } else {
            self.read_checked(offset, out)
        })
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.noting_failure(if (offset, data.len()) == (0, HEADER) {
            self.file.write(position(0), &[data, &checksum(0, data)].concat())
        } else {
            self.write_checked(offset, data)
        })
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        if self.syncs { self.noting_failure(self.file.sync_data()) } else { Ok(()) }
    }
}
