//! Reading users' files, and telling a path from code that is given in its place.

use std::{
    fs::File,
    io,
    io::Read,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, Result, bail, ensure};
use pila_evm::asm;
use pila_neo_format::Dialect;

/// No file may be larger. The largest public state test has under 100 MiB.
const MAX_FILE_SIZE: u64 = 512 << 20;

/// The text of an argument that is a literal, a file, or `-` for standard input.
pub struct Source {
    /// What to call it in a message.
    pub name: String,
    /// The contents.
    pub text: String,
    /// Where the text came from.
    pub kind: SourceKind,
}

/// Where a [`Source`] came from.
#[derive(PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SourceKind {
    Literal,
    StandardInput,
    File(PathBuf),
}

impl Source {
    /// Reads standard input for `-`, a file for what is or looks like a path, and otherwise takes the
    /// argument itself.
    pub fn read(argument: &str) -> Result<Self> {
        let path = Path::new(argument);
        let (name, text, kind) = if argument == "-" {
            ("standard input", standard_input()?, SourceKind::StandardInput)
        } else if path.is_file() || looks_like_path(argument) {
            (argument, read_text(path)?, SourceKind::File(path.into()))
        } else {
            return Ok(Self::literal(argument));
        };
        Ok(Self { name: name.to_owned(), text, kind })
    }

    pub(crate) fn literal(text: &str) -> Self {
        Self {
            name: "the code".to_owned(),
            text: text.trim_start_matches('\u{feff}').to_owned(),
            kind: SourceKind::Literal,
        }
    }
}

/// The text is kept, because a request may be run more than once.
fn standard_input() -> Result<String> {
    static TEXT: OnceLock<String> = OnceLock::new();
    if let Some(text) = TEXT.get() {
        return Ok(text.clone());
    }
    let text = decode(&read_all(io::stdin()).context("standard input")?);
    Ok(TEXT.get_or_init(|| text).clone())
}

/// Whether it could only be meant as a path.
pub(crate) fn looks_like_path(argument: &str) -> bool {
    let text = argument.trim().trim_start_matches('\u{feff}');
    if text.contains('\n') || text.starts_with(['{', '[', '=']) || looks_like_assembly(text) {
        return false;
    }
    // Hex with a stray character is longer than a name, or starts with a digit.
    let is_name = text.starts_with(char::is_alphabetic)
        && text.len() <= 40
        && !text.contains(char::is_whitespace)
        && !text.chars().all(|c| c.is_ascii_hexdigit());
    is_name || (text.contains(['/', '\\', '.']) && !text.contains("__"))
}

/// Whether it starts with a mnemonic, a label or a comment.
pub(crate) fn looks_like_assembly(text: &str) -> bool {
    let first =
        text.split(|c: char| c.is_whitespace() || c == ',' || c == ';').next().unwrap_or_default();
    let is_label = first.split_once(':').is_some_and(|(name, rest)| {
        !name.contains("__") && !name.contains(['/', '\\', '.']) && !rest.starts_with(['/', '\\'])
    });
    text.starts_with([';', '#'])
        || text.starts_with("//")
        || is_label
        || ["PUSH", "DATA"].iter().any(|word| word.eq_ignore_ascii_case(first))
        || asm::opcode_named(first).is_some()
        || [Dialect::N3, Dialect::Legacy]
            .iter()
            .any(|dialect| dialect.opcode_named(first).is_some())
}

/// A path's extension in lower case; empty if it has none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The dialect of a compiled Neo contract, by its extension.
pub fn dialect_of_file(path: &Path) -> Option<Dialect> {
    match extension(path).as_str() {
        "nef" => Some(Dialect::N3),
        "avm" => Some(Dialect::Legacy),
        _ => None,
    }
}

/// Reads a file as UTF-8, or in the encoding that its byte-order mark names.
pub fn read_text(path: &Path) -> Result<String> {
    read_bytes(path).map(|bytes| decode(&bytes))
}

/// UTF-8, or what its byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Reads a file of up to 512 MiB. An error names the file.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let bytes = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("{}: No such file", path.display())
        }
        file => file.map_err(Into::into).and_then(read_all),
    };
    bytes.with_context(|| path.display().to_string())
}

pub(crate) fn read_all(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_SIZE, "it is larger than {} MiB", MAX_FILE_SIZE >> 20);
    Ok(bytes)
}
