//! Commits, and their way to the disk.
//!
//! A commit goes to layers in memory, where a key that every block rewrites costs little. A sync
//! writes all waiting layers in one transaction, so commits that wait together share it.

use std::{fs::File, mem, path::Path, sync::Arc};

use parking_lot::Mutex;

use crate::{Result, StoreError, View, disk::Disk, folder, pages::Failure, view::Layer};

/// Once commits of this many bytes wait in memory, they are written without being asked for.
const WAITING_LIMIT: usize = 8 << 20;

/// What an entry takes in memory beyond its bytes.
const ENTRY_OVERHEAD: usize = 96;

/// Ordered keys and their values. Threads share one through `&` or `Arc`.
///
/// After a failed read or write it takes no more commits: see [`Self::failure`].
pub struct Store {
    current: Mutex<Current>,
    /// Held while writing. A temporary store has no file until it outgrows memory.
    disk: Mutex<Option<Disk>>,
    failure: Failure,
    /// Only a durable store has one. It is dropped last.
    folder_lock: Option<File>,
}

#[derive(Default)]
struct Current {
    view: View,
    /// How many of the view's oldest layers are being written, and so must stay as they are.
    in_flight: usize,
    waiting_bytes: usize,
    commits: u64,
    written_commits: u64,
}

impl Store {
    /// Opens the store in a folder, making both if need be, and locks it against other processes.
    pub fn open(folder: &Path) -> Result<Self> {
        let failure = Failure::default();
        let (disk, lock) = folder::open(folder, &failure)?;
        let view = View { file: Some(disk.snapshot()?), ..View::default() };
        Ok(Self {
            current: Mutex::new(Current { view, ..Current::default() }),
            disk: Mutex::new(Some(disk)),
            failure,
            folder_lock: Some(lock),
        })
    }

    /// Whether [`Self::open`] would find a store, and not make one.
    pub fn exists(folder: &Path) -> bool {
        folder::holds_a_store(folder)
    }

    /// A store that never syncs. What outgrows memory goes to a file that has no name, so nothing
    /// is left however the process ends.
    pub fn temporary() -> Self {
        Self {
            current: Mutex::default(),
            disk: Mutex::default(),
            failure: Failure::default(),
            folder_lock: None,
        }
    }

    /// Every commit so far. Writers start from this.
    pub fn latest(&self) -> View {
        self.current.lock().view.clone()
    }

    /// Every commit that a crash cannot take back; in a temporary store, every commit.
    pub fn synced(&self) -> View {
        let mut view = self.latest();
        if self.folder_lock.is_some() {
            view.committed.clear();
        }
        view
    }

    /// Adds the view's own writes to the store. Writers of the same keys must take turns: nothing
    /// here checks that what they read is still so.
    pub fn commit(&self, view: View) -> Result<()> {
        self.check()?;
        // Letting go of the rest of the view saves copying the layers that it shares.
        let written = { view }.written;
        if written.is_empty() {
            return Ok(());
        }
        let size = |(key, value): (&[u8], Option<&[u8]>)| {
            ENTRY_OVERHEAD + key.len() + value.map_or(0, <[u8]>::len)
        };
        let bytes: usize = written.iter().map(|(key, value)| size((key, value.as_deref()))).sum();
        let mut current = self.current.lock();
        current.push(written);
        current.commits += 1;
        current.waiting_bytes += bytes;
        let is_full = current.waiting_bytes > WAITING_LIMIT;
        drop(current);
        if is_full { self.write_waiting() } else { Ok(()) }
    }

    /// Returns once every commit so far is on the disk; at once in a temporary store.
    pub fn sync(&self) -> Result<()> {
        if self.folder_lock.is_some() { self.write_waiting() } else { self.check() }
    }

    /// The read or write that failed, if one did.
    pub fn failure(&self) -> Option<&StoreError> {
        self.failure.get()
    }

    fn check(&self) -> Result<()> {
        self.failure().cloned().map_or(Ok(()), Err)
    }

    fn write_waiting(&self) -> Result<()> {
        let needed = self.current.lock().commits;
        let is_done = || self.current.lock().written_commits >= needed;
        if is_done() {
            return Ok(());
        }
        let mut disk = self.disk.lock();
        if is_done() {
            return Ok(());
        }
        self.check()?;
        let disk = match &mut *disk {
            Some(disk) => disk,
            none => {
                let file = tempfile::tempfile()
                    .map_err(|error| self.failure.get_or_init(|| error.into()).clone())?;
                none.insert(Disk::create(file, false, &self.failure)?)
            }
        };
        let (layers, commits) = {
            let mut current = self.current.lock();
            (current.in_flight, current.waiting_bytes) = (current.view.committed.len(), 0);
            (current.view.committed.clone(), current.commits)
        };
        disk.write(&layers)?;
        let file = disk.snapshot()?;
        let mut current = self.current.lock();
        let written = mem::take(&mut current.in_flight);
        current.view.committed.drain(..written);
        current.view.file = Some(file);
        current.written_commits = commits;
        Ok(())
    }
}

impl Current {
    /// A layer that a reader holds must be copied to be added to. That is put off until the layer
    /// above it is half as large, which keeps both the copying and the layers logarithmic.
    fn push(&mut self, mut layer: Arc<Layer>) {
        let layers = &mut self.view.committed;
        while layers.len() > self.in_flight
            && let Some(mut below) = layers
                .pop_if(|below| Arc::strong_count(below) == 1 || below.len() <= 2 * layer.len())
        {
            Arc::make_mut(&mut below).extend(Arc::unwrap_or_clone(layer));
            layer = below;
        }
        layers.push(layer);
    }
}
