//! How the editor counts lines and columns, and how it writes paths.

use std::path;

use serde_json::Value;
use url::Url;

/// What the editor has said of itself in `initialize`.
#[derive(Clone, Copy, Default)]
pub(super) struct Conventions {
    /// What to subtract from our lines, which count from 1.
    pub line_shift: usize,
    /// What to subtract from our columns, which count from 1.
    pub column_shift: usize,
    uses_uris: bool,
}

impl Conventions {
    pub(super) fn of_client(arguments: &Value) -> Self {
        let [line_shift, column_shift] =
            ["linesStartAt1", "columnsStartAt1"].map(|name| usize::from(arguments[name] == false));
        Self { line_shift, column_shift, uses_uris: arguments["pathFormat"] == "uri" }
    }

    /// A file's absolute path, as the editor writes it.
    pub(super) fn path_for_client(self, path: &str) -> String {
        let path = path::absolute(path).unwrap_or_else(|_| path.into());
        let uri = Url::from_file_path(&path).ok().filter(|_| self.uses_uris);
        uri.map_or_else(|| path.to_string_lossy().into_owned(), String::from)
    }
}

/// The path that a `file:` URI stands for. Any other text is a path already.
pub(super) fn path_from_client(text: &str) -> String {
    let uri = Url::parse(text).ok().filter(|it| it.scheme() == "file");
    let path = uri.and_then(|it| it.to_file_path().ok());
    path.map_or_else(|| text.to_owned(), |it| it.to_string_lossy().into_owned())
}
