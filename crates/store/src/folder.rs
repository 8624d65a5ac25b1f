//! The data folder: its lock, its file, and the format's version.

use std::{
    fs::{self, File, TryLockError},
    io::{Read, Write},
    path::Path,
};

use crate::{Result, StoreError, disk::Disk, pages::Failure};

/// The version of everything that is stored: the file, and the keys and values of every chain.
pub const FORMAT: u32 = 1;

/// The file starts with a line of text that gives the format, padded to this size.
pub(crate) const PREAMBLE_SIZE: usize = 512;
const SIGNATURE: &str = "pila store, format ";

const FILE_NAME: &str = "chain.db";

/// Makes the folder if there is none, such that git ignores it. A folder that has other files in it
/// is the user's, and is left as it is.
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

/// Gives the open file, and the lock that keeps other processes out for as long as it lives.
pub(crate) fn open(folder: &Path, failure: &Failure) -> Result<(Disk, File)> {
    prepare_folder(folder)?;
    let lock = File::options().create(true).append(true).open(folder.join("lock"))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => StoreError::InUse,
        TryLockError::Error(error) => error.into(),
    })?;
    let path = folder.join(FILE_NAME);
    if !path.try_exists()? {
        create(folder, &path, failure)?;
    }
    let mut file = File::options().read(true).write(true).open(path)?;
    check_preamble(&mut file)?;
    Ok((Disk::open(file, failure)?, lock))
}

/// The file gets its name only once it is whole, so an empty or short one is always a damaged one.
fn create(folder: &Path, path: &Path, failure: &Failure) -> Result<()> {
    let unfinished = path.with_extension("new");
    let mut file =
        File::options().read(true).write(true).create(true).truncate(true).open(&unfinished)?;
    let preamble = format!("{SIGNATURE}{FORMAT}\n");
    file.write_all(format!("{preamble:\0<PREAMBLE_SIZE$}").as_bytes())?;
    drop(Disk::create(file, true, failure)?);
    fs::rename(unfinished, path)?;
    if cfg!(unix) {
        // The folder may be as new as the file.
        File::open(folder)?.sync_all()?;
        File::open(folder.join("..")).and_then(|parent| parent.sync_all()).ok();
    }
    Ok(())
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
