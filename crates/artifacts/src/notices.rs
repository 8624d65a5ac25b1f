//! Messages for the user that are neither a result nor an error.

use std::sync::Arc;

use parking_lot::Mutex;

/// A message beside a result. Its text may come from a contract or a file, so escape it for display.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// Something that the user should probably change.
    Warning(String),
    /// Something that was done on the user's behalf.
    Note(String),
    /// What a contract passed to `console.log`.
    ConsoleLog(String),
}

/// Collects notices. It is passed in rather than returned, so that the notices before an error are kept
/// too. Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Notices(Arc<Mutex<Vec<Notice>>>);

impl Notices {
    /// Adds a notice.
    pub fn push(&self, notice: Notice) {
        self.0.lock().push(notice);
    }

    /// Adds a warning.
    pub fn warn(&self, text: impl Into<String>) {
        self.push(Notice::Warning(text.into()));
    }

    /// Removes and returns the notices so far, oldest first.
    pub fn take(&self) -> Vec<Notice> {
        std::mem::take(&mut self.0.lock())
    }
}
