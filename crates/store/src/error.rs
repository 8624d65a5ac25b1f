//! Why the store could not be opened, read or written.

use std::io;

use crate::FORMAT;

/// A failure of the store. What was synced before it is still on the disk.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Another process has the folder open.
    #[error("the data folder is in use by another pila process")]
    InUse,
    /// A later release wrote the folder.
    #[error(
        "the data folder has format {0}, which is newer than this pila's format {FORMAT}; upgrade pila"
    )]
    NewerFormat(u32),
    /// The file is not as it was written.
    #[error("the data folder is damaged ({0}); restore it from a copy, or use another folder")]
    Damaged(String),
    /// The disk or the user's quota is full, or the file has reached its size limit.
    #[error("there is no space left on the disk ({0}); the blocks stored so far are safe")]
    Full(String),
    /// Any other failure of the file system.
    #[error("the data folder cannot be used: {0}")]
    Io(String),
}

impl From<&io::Error> for StoreError {
    fn from(error: &io::Error) -> Self {
        use io::ErrorKind::*;
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::Full(error.to_string()),
            InvalidData | UnexpectedEof => Self::Damaged(error.to_string()),
            _ => Self::Io(error.to_string()),
        }
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        Self::from(&error)
    }
}

impl StoreError {
    pub(crate) fn from_redb(error: impl Into<redb::Error>) -> Self {
        match error.into() {
            redb::Error::Io(error) => error.into(),
            redb::Error::Corrupted(cause) => Self::Damaged(cause),
            error @ redb::Error::PreviousIo => Self::Io(error.to_string()),
            error => Self::Damaged(error.to_string()),
        }
    }
}
