//! The one redb table, of raw bytes, that holds every key.

use std::{fs::File, ops::Bound, sync::Arc};

use bytes::Bytes;
use redb::{Database, ReadOnlyTable, ReadableDatabase, ReadableTable, TableDefinition};

use crate::{
    Result, StoreError,
    pages::{Failure, Pages},
    view::{Entry, Layer},
};

const TABLE: TableDefinition<&[u8], &[u8]> = TableDefinition::new("keys");

const CACHE_SIZE: usize = 32 << 20;

/// A file of up to this size is checked whole as it opens, which takes a few milliseconds.
const CHECKED_SIZE: u64 = 16 << 20;

pub(crate) struct Disk {
    database: Database,
    is_durable: bool,
    failure: Failure,
}

/// The table as one transaction left it.
pub(crate) struct Snapshot {
    table: ReadOnlyTable<&'static [u8], &'static [u8]>,
    failure: Failure,
}

/// Names the first failure, of which later ones are echoes.
fn failed(failure: &Failure, error: impl Into<redb::Error>) -> StoreError {
    failure.get_or_init(|| StoreError::from_redb(error)).clone()
}

impl Disk {
    pub(crate) fn create(file: File, is_durable: bool, failure: &Failure) -> Result<Self> {
        let disk = Self::new(file, is_durable, false, failure)?;
        disk.write(&[])?;
        Ok(disk)
    }

    pub(crate) fn open(file: File, failure: &Failure) -> Result<Self> {
        // With no page at all, redb would start an empty table.
        let size = file.metadata()?.len();
        if size < 8192 {
            return Err(StoreError::Damaged("its file is cut short".to_owned()));
        }
        Self::new(file, true, size <= CHECKED_SIZE, failure)
    }

    fn new(file: File, is_durable: bool, checks_all: bool, failure: &Failure) -> Result<Self> {
        let database = Database::builder()
            .set_cache_size(CACHE_SIZE)
            .set_check_integrity_on_open(checks_all)
            .create_with_backend(Pages::new(file, is_durable, failure.clone()))
            .map_err(|error| failed(failure, error))?;
        Ok(Self { database, is_durable, failure: failure.clone() })
    }

    /// Writes the layers, oldest first, in one transaction.
    pub(crate) fn write(&self, layers: &[Arc<Layer>]) -> Result<()> {
        let write = || -> Result<(), redb::Error> {
            let mut transaction = self.database.begin_write()?;
            // Otherwise the first opening after a crash walks the whole file.
            transaction.set_quick_repair(self.is_durable);
            let mut table = transaction.open_table(TABLE)?;
            for (key, value) in layers.iter().flat_map(|layer| layer.iter()) {
                match value {
                    Some(value) => table.insert(&key[..], &value[..])?,
                    None => table.remove(&key[..])?,
                };
            }
            drop(table);
            Ok(transaction.commit()?)
        };
        write().map_err(|error| failed(&self.failure, error))
    }

    pub(crate) fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let open = || Ok::<_, redb::Error>(self.database.begin_read()?.open_table(TABLE)?);
        let table = open().map_err(|error| failed(&self.failure, error))?;
        Ok(Arc::new(Snapshot { table, failure: self.failure.clone() }))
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
