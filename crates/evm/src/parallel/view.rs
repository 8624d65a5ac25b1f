//! The state as one thread of a batch sees it.

use std::cell::RefCell;

use alloy_primitives::{Address, B256, U256};

use super::{batch::Batch, overlay::Overlay};
use crate::{AccountInfo, Code, Database, DatabaseError};

/// The changes of the batch's first transactions.
#[derive(Default)]
pub(super) struct Committed {
    overlay: Overlay,
    count: usize,
    /// The database is slow, so its answers go into the overlay too. A shared reference to a database
    /// often cannot cache them, as with revm's `CacheDB`.
    pub keeps_reads: bool,
}

impl Committed {
    /// Applies the transactions that have been committed since the last call.
    #[inline]
    pub(super) fn latest(&mut self, batch: &Batch<'_>) -> &Overlay {
        while let Some(execution) = batch.execution(self.count) {
            self.overlay.apply(&execution.changes);
            self.count += 1;
        }
        &self.overlay
    }
}

/// The error that ends a run which is of no further use. No caller sees it.
pub(super) fn abandoned() -> DatabaseError {
    DatabaseError::new("the run was abandoned")
}

/// The database with the batch's committed changes on top, as they are at the time of each read.
pub(super) struct View<'a> {
    pub batch: &'a Batch<'a>,
    pub committed: &'a RefCell<Committed>,
    pub reader: &'a mut dyn Database,
    pub is_speculative: bool,
}

impl View<'_> {
    #[inline]
    fn read<T>(
        &mut self,
        changed: impl FnOnce(&Overlay) -> Option<T>,
        stored: impl FnOnce(&mut dyn Database) -> Result<T, DatabaseError>,
        keep: impl FnOnce(&mut Overlay, &T),
    ) -> Result<T, DatabaseError> {
        let committed = &mut *self.committed.borrow_mut();
        if let Some(value) = changed(committed.latest(self.batch)) {
            return Ok(value);
        }
        let value = stored(self.reader)?;
        if committed.keeps_reads {
            keep(&mut committed.overlay, &value);
        }
        Ok(value)
    }
}

impl Database for View<'_> {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        if self.batch.hooked_address == Some(address) {
            return Err(abandoned());
        }
        self.read(
            |state| Some(state.account(address)?.info),
            |stored| stored.account(address),
            |state, info| state.keep_account(address, *info),
        )
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        self.read(|state| state.code(hash), |stored| stored.code(hash), |_, _| {})
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        self.read(
            |state| state.account(address)?.slot(key),
            |stored| stored.storage(address, key),
            |state, value| state.keep_slot(address, key, *value),
        )
    }

    fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError> {
        // A read set cannot express this. Only a creation at an address that was paid beforehand asks.
        if self.is_speculative {
            return Err(abandoned());
        }
        self.read(
            |state| state.account(address)?.has_storage(),
            |stored| stored.has_storage(address),
            |_, _| {},
        )
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        self.reader.block_hash(number)
    }
}
