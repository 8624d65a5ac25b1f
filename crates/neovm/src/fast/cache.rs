//! The programs of one run, and the cache through which runs pass them on.

use std::{collections::HashMap, sync::Arc};

use foldhash::fast::RandomState;
use lru::LruCache;
use parking_lot::Mutex;

use super::program::Program;
use crate::Script;

/// Decoded scripts, for [`n3::Vm::with_cache`](crate::n3::Vm::with_cache). The least recently used
/// are dropped first.
///
/// A script is known by its address, so a host must load clones of one [`Script`] to gain from this.
/// Code is decoded only as far as it runs, so a run takes a script out of the cache, adds to it,
/// and puts it back. Runs that overlap each get their own copy.
pub struct CodeCache {
    max_size: usize,
    entries: Mutex<Entries>,
}

struct Entries {
    /// By the script's address. Each copy holds its script, so the address cannot be reused. A list is
    /// empty while runs have all its copies.
    copies: LruCache<usize, Vec<Program>, RandomState>,
    size: usize,
}

/// The most copies of one program that are kept.
const MAX_COPIES: usize = 8;

fn address(script: &Script) -> usize {
    Arc::as_ptr(script).addr()
}

impl CodeCache {
    /// A cache of at most about this many bytes.
    pub fn new(max_size: usize) -> Self {
        let copies = LruCache::unbounded_with_hasher(RandomState::default());
        Self { max_size, entries: Mutex::new(Entries { copies, size: 0 }) }
    }

    /// The bytes that the cache holds.
    pub fn size(&self) -> usize {
        self.entries.lock().size
    }

    fn take(&self, script: &Script) -> Option<Program> {
        let entries = &mut *self.entries.lock();
        let program = entries.copies.peek_mut(&address(script))?.pop()?;
        entries.size -= program.size();
        Some(program)
    }

    fn put_back(&self, programs: impl Iterator<Item = Program>) {
        let entries = &mut *self.entries.lock();
        for mut program in programs {
            let address = address(&program.script);
            // If nothing else holds a script, no run can load it again.
            if Arc::strong_count(&program.script) == 1 {
                entries.copies.pop(&address);
                continue;
            }
            program.constants.clear();
            let copies = entries.copies.get_or_insert_mut(address, Vec::new);
            if copies.len() < MAX_COPIES {
                entries.size += program.size();
                copies.push(program);
            }
        }
        while entries.size > self.max_size
            && let Some((_, copies)) = entries.copies.pop_lru()
        {
            entries.size -= copies.iter().map(Program::size).sum::<usize>();
        }
    }
}

/// The scripts of one run.
#[derive(Clone)]
pub(crate) struct Programs {
    all: Vec<Program>,
    by_address: HashMap<usize, u32, RandomState>,
    pub cache: Option<Arc<CodeCache>>,
}

impl Default for Programs {
    fn default() -> Self {
        const USUAL_COUNT: usize = 12;
        let by_address = HashMap::with_capacity_and_hasher(USUAL_COUNT, RandomState::default());
        Self { all: Vec::with_capacity(USUAL_COUNT), by_address, cache: None }
    }
}

impl Programs {
    /// The script's program number. Clones of one script get the same number.
    pub(crate) fn number(&mut self, script: Script) -> u32 {
        *self.by_address.entry(address(&script)).or_insert_with(|| {
            let cached = self.cache.as_ref().and_then(|cache| cache.take(&script));
            self.all.push(cached.unwrap_or_else(|| Program::new(script)));
            self.all.len() as u32 - 1
        })
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, number: u32) -> &mut Program {
        &mut self.all[number as usize]
    }

    #[inline(always)]
    pub(crate) fn script(&self, number: u32) -> &Script {
        &self.all[number as usize].script
    }
}

impl Drop for Programs {
    fn drop(&mut self) {
        if let Some(cache) = &self.cache {
            cache.put_back(self.all.drain(..));
        }
    }
}
