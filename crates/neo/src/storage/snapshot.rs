//! A ledger's committed keys: the latest ones or those of an earlier version, and on a fork also
//! those of the forked chain.

use std::sync::Arc;

use pila_store::{Bytes, History, View};

use super::Changes;
use crate::{
    Error, Result,
    n3::{self, Fork},
};

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub view: View,
    pub history: History,
    /// `None` for the latest version.
    pub version: Option<u64>,
    pub fork: Option<Arc<Fork>>,
}

impl Snapshot {
    pub(crate) fn new(view: View, history: History) -> Self {
        Self { view, history, version: None, fork: None }
    }

    /// A value in this chain's own store.
    pub(super) fn local(&self, key: &[u8]) -> Result<Option<Bytes>> {
        Ok(self.history.get(&self.view, key, self.version)?)
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        match (self.local(key)?, &self.fork) {
            (None, Some(fork)) if fork.covers(key) && !self.is_removed(key)? => fork.get(key),
            (local, _) => Ok(local),
        }
    }

    /// Whether the fork has removed a key, so that the forked chain's value no longer counts.
    pub(super) fn is_removed(&self, key: &[u8]) -> Result<bool> {
        Ok(self.local(&Fork::tombstone(key))?.is_some())
    }

    /// The snapshot just before `key` was first stored, or this one if it never was.
    pub(crate) fn before(self, key: &[u8]) -> Result<Self> {
        let stored_at = self.history.next_change(&self.view, key, 0)?;
        Ok(Self { version: stored_at.map(|(version, _)| version - 1).or(self.version), ..self })
    }

    /// Adds a version with these changes.
    pub(super) fn record(mut self, mut changes: Changes) -> Result<Self> {
        if self.version.is_some() {
            return Err(Error::Block("it does not follow the latest block".to_owned()));
        }
        if let Some(fork) = &self.fork {
            let removed = changes.iter().filter(|(key, value)| value.is_none() && fork.covers(key));
            let tombstones: Vec<_> = removed.map(|(key, _)| Fork::tombstone(key)).collect();
            changes.extend(tombstones.into_iter().map(|key| (key, Some(Bytes::new()))));
        }
        self.history.record_with_indexes(&mut self.view, &changes, n3::is_index)?;
        Ok(self)
    }
}
