//! Finds the source files that debug information names.

use std::path::{Path, PathBuf};

use itertools::Itertools;

/// The files that a compilation was given, or found in a project.
pub struct Sources(pub(super) Vec<PathBuf>);

impl Sources {
    /// The folder that `document` is relative to.
    pub(super) fn root_of(&self, document: &str) -> Option<PathBuf> {
        let relative = Path::new(document.trim_start_matches("./"));
        // A relative path's folders end at the current one, and the root may be above that.
        let whole = self.0.iter().filter_map(|path| path.canonicalize().ok()).collect_vec();
        let given = self.0.iter().chain(&whole).find(|path| path.ends_with(relative));
        let root = given.and_then(|path| path.ancestors().nth(relative.components().count()));
        let mut folders = self.0.iter().chain(&whole).flat_map(|path| path.ancestors().skip(1));
        root.or_else(|| folders.find(|folder| folder.join(relative).is_file())).map(Into::into)
    }

    /// The path of a document that debug information names.
    pub fn locate(&self, document: &str) -> PathBuf {
        let relative = Path::new(document.trim_start_matches("./"));
        // A class names its source by its package, though the file need not be in such a folder.
        let namesake = || {
            self.0
                .iter()
                .filter(|it| it.file_name() == relative.file_name())
                .exactly_one()
                .ok()
                .cloned()
        };
        self.root_of(document)
            .map(|root| root.join(relative))
            .or_else(namesake)
            .unwrap_or(relative.into())
    }
}
