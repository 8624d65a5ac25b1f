//! Committing and syncing.
//!
//! A commit adds a layer in memory, where rewriting the same key in every block is cheap. A sync
//! writes all waiting layers in one redb transaction, so concurrent commits share its cost.

use std::{
    fs::File,
    mem,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{
    Result, StoreError, View,
    disk::{Disk, Snapshot},
    folder::{self, Folder},
    generations::Generation,
    pages::Failure,
    view::Layer,
};

/// Once commits of this many bytes are waiting in memory, they are written without waiting for a
/// sync.
const WAITING_LIMIT: usize = 8 << 20;

/// A temporary store that cannot make its file keeps up to this many bytes in memory.
const FILELESS_LIMIT: usize = 1 << 30;

/// What an entry takes in memory beyond its bytes.
const ENTRY_OVERHEAD: usize = 96;

/// How long to wait before trying again, when there was no room for a compacted copy of the file.
const COMPACTION_RETRY: Duration = Duration::from_secs(60);

/// An ordered key-value store. Threads share one through `&` or `Arc`.
///
/// After a failed read or write it accepts no more commits: see [`Self::failure`].
pub struct Store {
    current: Mutex<Current>,
    /// Held while writing. A temporary store has no file until it outgrows memory.
    file: Mutex<Option<OpenFile>>,
    failure: Failure,
    /// The locked folder of a durable store. This field is dropped last.
    folder: Option<Folder>,
}

struct OpenFile {
    /// The file as it is now.
    generation: Arc<Generation>,
    disk: Disk,
    compaction_failed_at: Option<Instant>,
}

impl OpenFile {
    fn new(disk: Disk) -> Result<Self> {
        let generation = Arc::new(Generation::first(disk.snapshot()?));
        Ok(Self { generation, disk, compaction_failed_at: None })
    }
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
        let folder = Folder::lock(folder)?;
        let file = OpenFile::new(folder.open_file(&failure)?)?;
        let view = View { file: Some(file.generation.clone()), ..View::default() };
        Ok(Self {
            current: Mutex::new(Current { view, ..Current::default() }),
            file: Mutex::new(Some(file)),
            failure,
            folder: Some(folder),
        })
    }

    /// Whether [`Self::open`] would find a store, and not make one.
    pub fn exists(folder: &Path) -> bool {
        folder::holds_a_store(folder)
    }

    /// Whether this store came from [`Self::temporary`], and so ends with the process.
    pub fn is_temporary(&self) -> bool {
        self.folder.is_none()
    }

    /// A store that never syncs. What outgrows memory goes to a file that has no name, so nothing
    /// is left however the process ends.
    pub fn temporary() -> Self {
        Self {
            current: Mutex::default(),
            file: Mutex::default(),
            failure: Failure::default(),
            folder: None,
        }
    }

    /// A view of every commit so far. Writers start from this.
    pub fn latest(&self) -> View {
        self.current.lock().view.clone()
    }

    /// A view of every commit that is on disk. In a temporary store, of every commit.
    pub fn synced(&self) -> View {
        let mut view = self.latest();
        if self.folder.is_some() {
            view.committed.clear();
        }
        view
    }

    /// Adds the view's own writes to the store, atomically. Conflicts are not detected, so callers
    /// must serialise writers of the same keys.
    pub fn commit(&self, view: View) -> Result<()> {
        self.check()?;
        // Dropping the rest of the view first avoids copying the layers that it shares.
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
        if self.folder.is_some() { self.write_waiting() } else { self.check() }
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
        let mut file = self.file.lock();
        if is_done() {
            return Ok(());
        }
        self.check()?;
        self.write_to(&mut file).map_err(|error| self.failure.get_or_init(|| error).clone())
    }

    fn write_to(&self, file: &mut Option<OpenFile>) -> Result<()> {
        let file = match file {
            Some(file) => file,
            none => match temporary_file(None) {
                Ok(file) => none.insert(OpenFile::new(Disk::open(file, false, &self.failure)?)?),
                // The process may be short of descriptors for a while. The next commit tries again.
                Err(_) if self.current.lock().waiting_bytes < FILELESS_LIMIT => return Ok(()),
                Err(error) => return Err(error),
            },
        };
        let (layers, commits) = {
            let mut current = self.current.lock();
            current.in_flight = current.view.committed.len();
            current.waiting_bytes = 0;
            (current.view.committed.clone(), current.commits)
        };
        let (replaced, usage) = file.disk.write(&layers)?;
        let generation = Arc::new(file.generation.next(file.disk.snapshot()?, replaced));
        {
            let mut current = self.current.lock();
            let written = mem::take(&mut current.in_flight);
            current.view.committed.drain(..written);
            current.view.file = Some(generation.clone());
            current.written_commits = commits;
        }
        file.generation = generation;
        let may_try = file.compaction_failed_at.is_none_or(|at| at.elapsed() > COMPACTION_RETRY);
        if usage.needs_compaction() && may_try { self.compact(file) } else { Ok(()) }
    }

    /// Reclaims free space by replacing the file with a copy of its contents. redb's own compaction
    /// would block all readers, and a crash during it would need a full repair.
    ///
    /// If the copy cannot be written, as on a nearly full disk, the store has not failed: the old
    /// file stays in use.
    fn compact(&self, file: &mut OpenFile) -> Result<()> {
        let source = file.disk.snapshot()?;
        let copy = match &self.folder {
            Some(folder) => folder.write_draft(Some(&source)),
            None => temporary_file(Some(&source)),
        };
        drop(source);
        let Ok(copy) = copy else {
            file.compaction_failed_at = Some(Instant::now());
            return Ok(());
        };
        self.folder.iter().try_for_each(Folder::adopt_draft)?;
        let disk = Disk::open(copy, self.folder.is_some(), &self.failure)?;
        file.generation.move_to(disk.snapshot()?);
        file.disk = disk;
        Ok(())
    }
}

/// A database in a file without a name, with the contents of `source` if that is given.
fn temporary_file(source: Option<&Snapshot>) -> Result<File> {
    let file = tempfile::tempfile()?;
    Disk::create(file.try_clone()?, false, source)?;
    Ok(file)
}

impl Current {
    /// Adds a layer. Merging into a layer that a reader holds requires copying it, so that is
    /// deferred until the layer above is half as large. This keeps both the amortised copying and
    /// the number of layers logarithmic.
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
