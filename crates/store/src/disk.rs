//! The redb database in the store's file: one table of raw bytes that holds every key.

use std::{fs::File, ops::Bound, sync::Arc};

use bytes::Bytes;
use redb::{
    Database, ReadOnlyTable, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction,
};

use crate::{
    Result, StoreError,
    pages::{Failure, Pages},
    view::{Entry, Layer},
};

const KEYS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("keys");

/// A table with one row, which holds the fields of [`Usage`]. redb could report its free space only
/// by walking the file.
const USAGE: TableDefinition<(), (u64, u64)> = TableDefinition::new("usage");

const CACHE_SIZE: usize = 32 << 20;

/// A file of up to this size is checked whole as it opens, which takes a few milliseconds.
const CHECKED_SIZE: u64 = 16 << 20;

/// Less free space than this is not worth a compaction.
const TOLERATED_WASTE: u64 = 1 << 20;

/// Half-full pages and redb's growth by doubling make a file up to this many times its contents.
const NATURAL_OVERHEAD: u64 = 4;

pub(crate) struct Disk {
    database: Database,
    /// The size of the file when it was opened.
    opened_size: u64,
    is_durable: bool,
    failure: Failure,
}

/// How many bytes of keys and values the file holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    now: u64,
    /// The highest that count has been since the file was created or compacted. The file still has
    /// room for that much.
    peak: u64,
}

/// A redb read transaction on the table. While it lives, redb cannot reuse any page that is freed.
pub(crate) struct Snapshot {
    table: ReadOnlyTable<&'static [u8], &'static [u8]>,
    failure: Failure,
}

/// Converts an error. If the store has failed before, returns that first failure, which is the real
/// cause.
fn failed(failure: &Failure, error: impl Into<redb::Error>) -> StoreError {
    failure.get_or_init(|| StoreError::from_redb(error)).clone()
}

fn entry_size(key: &[u8], value: Option<&[u8]>) -> u64 {
    value.map_or(0, |value| (key.len() + value.len()) as u64)
}

impl Usage {
    /// Whether over half of the contents have been removed. A compaction then copies fewer bytes
    /// than were removed, so its cost stays proportional to the writes.
    pub(crate) fn needs_compaction(self) -> bool {
        self.peak - self.now > self.now.max(TOLERATED_WASTE)
    }
}

impl Disk {
    /// Starts a database in a file that has no pages yet, with the contents of `source` if given.
    pub(crate) fn create(file: File, is_durable: bool, source: Option<&Snapshot>) -> Result<()> {
        let disk = Self::new(file, is_durable, false, &Failure::default())?;
        disk.transact(|transaction, usage| {
            let mut table = transaction.open_table(KEYS)?;
            if let Some(source) = source {
                for entry in source.table.iter()? {
                    let (key, value) = entry?;
                    table.insert(key.value(), value.value())?;
                    usage.now += entry_size(key.value(), Some(value.value()));
                }
            }
            Ok(())
        })?;
        disk.database.close().map_err(StoreError::from_redb)
    }

    pub(crate) fn open(file: File, is_durable: bool, failure: &Failure) -> Result<Self> {
        // With no page at all, redb would start an empty table.
        let size = file.metadata()?.len();
        if size < 8192 {
            return Err(StoreError::Damaged("its file is cut short".to_owned()));
        }
        Self::new(file, is_durable, size <= CHECKED_SIZE, failure)
    }

    fn new(file: File, is_durable: bool, checks_all: bool, failure: &Failure) -> Result<Self> {
        let opened_size = file.metadata()?.len();
        let database = Database::builder()
            .set_cache_size(CACHE_SIZE)
            .set_check_integrity_on_open(checks_all)
            .create_with_backend(Pages::new(file, is_durable, failure.clone()))
            .map_err(|error| failed(failure, error))?;
        Ok(Self { database, opened_size, is_durable, failure: failure.clone() })
    }

    /// Writes the layers, oldest first, in one transaction. Returns each changed key's previous
    /// value, in the order of the writes.
    pub(crate) fn write(&self, layers: &[Arc<Layer>]) -> Result<(Vec<Entry>, Usage)> {
        let mut replaced = Vec::new();
        let usage = self.transact(|transaction, usage| {
            let mut table = transaction.open_table(KEYS)?;
            for (key, value) in layers.iter().flat_map(|layer| layer.iter()) {
                let before = match value {
                    Some(value) => table.insert(&key[..], &value[..])?,
                    None => table.remove(&key[..])?,
                };
                let before = before.as_ref().map(|before| before.value());
                if before != value.as_deref() {
                    usage.now += entry_size(key, value.as_deref());
                    usage.now = usage.now.saturating_sub(entry_size(key, before));
                    replaced.push((key.clone(), before.map(Bytes::copy_from_slice)));
                }
            }
            Ok(())
        })?;
        Ok((replaced, usage))
    }

    /// Runs `write` in one transaction, and stores the usage as `write` leaves it.
    fn transact(
        &self,
        write: impl FnOnce(&WriteTransaction, &mut Usage) -> Result<(), redb::Error>,
    ) -> Result<Usage> {
        let transact = || -> Result<Usage, redb::Error> {
            let mut transaction = self.database.begin_write()?;
            // Otherwise the first opening after a crash walks the whole file.
            transaction.set_quick_repair(self.is_durable);
            let mut usage = self.read_usage(&transaction)?;
            write(&transaction, &mut usage)?;
            usage.peak = usage.peak.max(usage.now);
            transaction.open_table(USAGE)?.insert((), (usage.now, usage.peak))?;
            transaction.commit()?;
            Ok(usage)
        };
        transact().map_err(|error| failed(&self.failure, error))
    }

    /// A file that has no record of its usage is measured once, by reading all of it.
    fn read_usage(&self, transaction: &WriteTransaction) -> Result<Usage, redb::Error> {
        if let Some(stored) = transaction.open_table(USAGE)?.get(())? {
            let (now, peak) = stored.value();
            return Ok(Usage { now, peak });
        }
        let mut now = 0;
        for entry in transaction.open_table(KEYS)?.iter()? {
            let (key, value) = entry?;
            now += entry_size(key.value(), Some(value.value()));
        }
        Ok(Usage { now, peak: self.opened_size / NATURAL_OVERHEAD })
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        let open = || Ok::<_, redb::Error>(self.database.begin_read()?.open_table(KEYS)?);
        let table = open().map_err(|error| failed(&self.failure, error))?;
        Ok(Snapshot { table, failure: self.failure.clone() })
    }
}

impl Snapshot {
    pub(crate) fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        let value = self.table.get(key).map_err(|error| failed(&self.failure, error))?;
        Ok(value.map(|value| Bytes::copy_from_slice(value.value())))
    }

    pub(crate) fn range(
        &self,
        bounds: (Bound<&[u8]>, Bound<&[u8]>),
    ) -> Result<impl DoubleEndedIterator<Item = Result<Entry>> + use<'_>> {
        let entries = self.table.range(bounds).map_err(|error| failed(&self.failure, error))?;
        Ok(entries.map(|entry| {
            let (key, value) = entry.map_err(|error| failed(&self.failure, error))?;
            Ok((key.value().into(), Some(Bytes::copy_from_slice(value.value()))))
        }))
    }
}
