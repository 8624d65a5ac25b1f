//! The data folder: its lock, its file, and the format's version.

use std::{
    fs::{self, File, TryLockError},
    io::{Read, Write},
    path::{Path, PathBuf},
};

use crate::{
    Result, StoreError,
    disk::{Disk, Snapshot},
    pages::Failure,
};

/// The version of everything that is stored: the file, and the keys and values of every chain.
pub const FORMAT: u32 = 1;

/// The file starts with a line of text that gives the format, padded to this size.
pub(crate) const PREAMBLE_SIZE: usize = 512;
const SIGNATURE: &str = "pila store, format ";

const FILE_NAME: &str = "chain.db";

/// Creates the folder if it does not exist, with a `.gitignore` that excludes it from git. A folder
/// that already has other files is the user's, and is left as it is.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    if fs::read_dir(folder)?.next().is_none() {
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    Ok(())
}

pub(crate) fn holds_a_store(folder: &Path) -> bool {
    folder.join(FILE_NAME).exists()
}

/// A data folder that this process has to itself.
pub(crate) struct Folder {
    /// The store's file. Links are resolved, so that replacing the file leaves them in place.
    path: PathBuf,
    /// The file's directory, for syncing a rename. That is only possible on Unix.
    directory: Option<File>,
    _lock: File,
}

impl Folder {
    /// Locks the folder against other processes. Makes it, and an empty store in it, if need be.
    pub(crate) fn lock(folder: &Path) -> Result<Self> {
        prepare_folder(folder)?;
        let lock = File::options().create(true).append(true).open(folder.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::InUse,
            TryLockError::Error(error) => error.into(),
        })?;
        let path = folder.join(FILE_NAME);
        let exists = path.try_exists()?;
        let path =
            if exists { path.canonicalize()? } else { folder.canonicalize()?.join(FILE_NAME) };
        let directory = path.parent().filter(|_| cfg!(unix)).map(File::open).transpose()?;
        let locked = Self { path, directory, _lock: lock };
        if exists {
            // A crash during a compaction leaves the unfinished copy behind.
            fs::remove_file(locked.draft_path()).ok();
        } else {
            locked.write_draft(None)?;
            locked.adopt_draft()?;
            // The folder itself may have just been created, so its parent is synced too.
            File::open(folder.join("..")).and_then(|parent| parent.sync_all()).ok();
        }
        Ok(locked)
    }

    pub(crate) fn open_file(&self, failure: &Failure) -> Result<Disk> {
        let mut file = File::options().read(true).write(true).open(&self.path)?;
        check_preamble(&mut file)?;
        Disk::open(file, true, failure)
    }

    fn draft_path(&self) -> PathBuf {
        self.path.with_extension("new")
    }

    /// Writes a whole file under another name: an empty store, or a compact copy of `source`.
    pub(crate) fn write_draft(&self, source: Option<&Snapshot>) -> Result<File> {
        let path = self.draft_path();
        let write = || {
            let mut file =
                File::options().read(true).write(true).create(true).truncate(true).open(&path)?;
            if source.is_some() {
                file.set_permissions(fs::metadata(&self.path)?.permissions())?;
            }
            let preamble = format!("{SIGNATURE}{FORMAT}\n");
            file.write_all(format!("{preamble:\0<PREAMBLE_SIZE$}").as_bytes())?;
            Disk::create(file.try_clone()?, true, source)?;
            Ok(file)
        };
        write().inspect_err(|_| drop(fs::remove_file(&path)))
    }

    /// Atomically renames the draft over the store's file. A crash leaves one complete file or the
    /// other, so an empty or short file always means damage.
    pub(crate) fn adopt_draft(&self) -> Result<()> {
        fs::rename(self.draft_path(), &self.path)?;
        Ok(self.directory.iter().try_for_each(File::sync_all)?)
    }
}

fn check_preamble(file: &mut File) -> Result<()> {
    let mut preamble = Vec::new();
    file.take(PREAMBLE_SIZE as u64).read_to_end(&mut preamble)?;
    let format = String::from_utf8_lossy(&preamble)
        .strip_prefix(SIGNATURE)
        .and_then(|rest| rest.split_once('\n')?.0.parse::<u32>().ok());
    match format {
        Some(FORMAT) => Ok(()),
        Some(format) if format > FORMAT => Err(StoreError::NewerFormat(format)),
        _ => Err(StoreError::Damaged(format!("{FILE_NAME} does not start as a pila store does"))),
    }
}
