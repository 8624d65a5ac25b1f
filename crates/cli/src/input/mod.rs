//! Reading what users hand over.

mod artifact;
pub(crate) mod code;
mod compilers;
pub(crate) mod genesis;
pub(crate) mod hex;
pub(crate) mod key;
mod link;
pub(crate) mod prestate;
pub(crate) mod script;
pub(crate) mod symbols;
pub(crate) mod values;

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use pila_evm::asm;
use pila_neo_format::Dialect;

/// No file may be larger. The largest public state test has under 100 MiB.
const MAX_FILE_SIZE: u64 = 512 << 20;

/// The text of an argument that is a literal, a file, or `-` for standard input.
pub(crate) struct Source {
    /// For messages.
    pub name: String,
    pub text: String,
    pub kind: SourceKind,
}

#[derive(PartialEq, Eq)]
pub(crate) enum SourceKind {
    Literal,
    StandardInput,
    File(PathBuf),
}

impl Source {
    pub(crate) fn read(argument: &str) -> Result<Self> {
        let path = Path::new(argument);
        let (name, text, kind) = if argument == "-" {
            let text = decode(&read_all(io::stdin()).context("standard input")?);
            ("standard input", text, SourceKind::StandardInput)
        } else if path.is_file() || looks_like_path(argument) {
            (argument, read_text(path)?, SourceKind::File(path.into()))
        } else {
            return Ok(Self::literal(argument));
        };
        Ok(Self { name: name.to_owned(), text, kind })
    }

    fn literal(text: &str) -> Self {
        Self {
            name: "the code".to_owned(),
            text: text.trim_start_matches('\u{feff}').to_owned(),
            kind: SourceKind::Literal,
        }
    }
}

/// Whether it could only be meant as a path.
fn looks_like_path(argument: &str) -> bool {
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
fn looks_like_assembly(text: &str) -> bool {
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

/// In lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The machine of a compiled Neo contract.
pub(crate) fn dialect_of_file(path: &Path) -> Option<Dialect> {
    match extension(path).as_str() {
        "nef" => Some(Dialect::N3),
        "avm" => Some(Dialect::Legacy),
        _ => None,
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    read_bytes(path).map(|bytes| decode(&bytes))
}

/// UTF-8, or what its byte-order mark says.
fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let bytes = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("{}: No such file", path.display())
        }
        file => file.map_err(Into::into).and_then(read_all),
    };
    bytes.with_context(|| path.display().to_string())
}

fn read_all(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_SIZE, "it is larger than {} MiB", MAX_FILE_SIZE >> 20);
    Ok(bytes)
}
