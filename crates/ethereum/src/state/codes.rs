//! Contracts' code, which is stored once under its hash.

use std::collections::BTreeMap;

use alloy_primitives::{B256, map::B256Map};
use parking_lot::RwLock;
use pila_evm::Code;
use pila_store::{Bytes, View};

use crate::{Result, keys};

const CAPACITY: usize = 16 << 20;

/// The bytes that a cache entry takes beyond its code.
const OVERHEAD: usize = 256;

/// Code that was read recently, so that it is analysed once.
#[derive(Default)]
pub(crate) struct CodeCache(RwLock<(B256Map<Code>, usize)>);

impl CodeCache {
    /// When it is full it starts again empty.
    pub(super) fn get_or(&self, hash: B256, load: impl FnOnce() -> Result<Code>) -> Result<Code> {
        if let Some(code) = self.0.read().0.get(&hash) {
            return Ok(code.clone());
        }
        let code = load()?;
        let (codes, size) = &mut *self.0.write();
        if *size > CAPACITY {
            (*codes, *size) = Default::default();
        }
        *size += code.bytes().len() + OVERHEAD;
        codes.insert(hash, code.clone());
        Ok(code)
    }
}

/// Stores code that is not stored yet, and marks it among the `changes` of the next version.
pub(super) fn store_code(
    view: &mut View,
    code: &Code,
    changes: &mut BTreeMap<Vec<u8>, Option<Bytes>>,
) -> Result<()> {
    let key = keys::code(code.hash());
    if !code.bytes().is_empty() && view.get(&key)?.is_none() {
        view.set(key, code.bytes().clone());
        changes.insert(keys::new_code(code.hash()), Some(Bytes::new()));
    }
    Ok(())
}

/// Removes the code that undone versions had stored, given the keys that undoing them restored.
pub(crate) fn remove_undone_codes(view: &mut View, restored: &BTreeMap<Vec<u8>, Option<Bytes>>) {
    for (key, _) in restored.iter().filter(|(_, value)| value.is_none()) {
        if let Some((&keys::NEW_CODE, hash)) = key.split_first() {
            view.remove([keys::CODES, hash].concat());
        }
    }
}

pub(crate) fn remove_all_codes(view: &mut View) -> Result<()> {
    for entry in view.clone().scan(keys::CODES) {
        view.remove(entry?.0);
    }
    Ok(())
}
