//! Code that was read lately, so that it is hashed and analysed once.

use alloy_primitives::{B256, map::B256Map};
use parking_lot::Mutex;
use pila_evm::Code;

use crate::Result;

const CAPACITY: usize = 16 << 20;

/// What an entry takes beyond its code.
const OVERHEAD: usize = 256;

#[derive(Default)]
pub(crate) struct CodeCache(Mutex<(B256Map<Code>, usize)>);

impl CodeCache {
    /// When it is full it starts again empty.
    pub(super) fn get_or(&self, hash: B256, load: impl FnOnce() -> Result<Code>) -> Result<Code> {
        if let Some(code) = self.0.lock().0.get(&hash) {
            return Ok(code.clone());
        }
        let code = load()?;
        let (codes, size) = &mut *self.0.lock();
        if *size > CAPACITY {
            (*codes, *size) = Default::default();
        }
        *size += code.bytes().len() + OVERHEAD;
        codes.insert(hash, code.clone());
        Ok(code)
    }
}
