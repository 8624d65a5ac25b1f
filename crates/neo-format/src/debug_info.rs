//! Debug information (NEP-19), as JSON or as a zip file that holds it.
#![allow(missing_docs)] // Fields have the names of that standard.

use std::{
    fmt,
    io::{Cursor, Read, Write},
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{FormatError, Hash160, from_json};

/// The most bytes of JSON that a zip file may unpack to.
const MAX_SIZE: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct DebugInfo {
    /// The hash of the script, not of the deployed contract.
    pub hash: Hash160,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub documents: Vec<String>,
    pub document_root: Option<String>,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub static_variables: Vec<Variable>,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub methods: Vec<Method>,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Method {
    pub id: String,
    /// A namespace, a comma, and a name.
    pub name: String,
    pub range: Range,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub params: Vec<Variable>,
    #[serde(rename = "return", default, skip_serializing_if = "Option::is_none")]
    pub return_type: Option<String>,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub variables: Vec<Variable>,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub sequence_points: Vec<SequencePoint>,
    /// Where each local can be seen. This is pila's addition to the standard.
    #[serde(rename = "x-scopes", default, skip_serializing_if = "Option::is_none")]
    pub scopes: Option<Vec<LocalScope>>,
}

/// A local, and the instructions at which it is in scope. Several locals may use one slot in turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalScope {
    pub variable: Variable,
    pub ranges: Vec<Range>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub id: String,
    pub name: String,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub params: Vec<Variable>,
}

/// Written `name,type` or `name,type,slot`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub kind: String,
    /// The variable's slot. If it is `None`, the slot is the variable's index in its list.
    pub slot: Option<usize>,
}

/// The positions of the first and last instructions of a method or a scope, written `first-last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub first: usize,
    pub last: usize,
}

/// Written `position[document]line:column-line:column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SequencePoint {
    pub position: usize,
    pub document: usize,
    pub start: (usize, usize),
    pub end: (usize, usize),
}

/// Parses numbers that are separated by these characters.
fn numbers<const N: usize>(text: &str, separators: &str) -> Result<[usize; N], String> {
    let is_separator = |c: char| !c.is_ascii_digit();
    let numbers =
        text.split(is_separator).map(|digits| digits.parse().ok()).collect::<Option<Vec<_>>>();
    let numbers = numbers.filter(|_| text.matches(is_separator).collect::<String>() == separators);
    numbers
        .and_then(|all| all.try_into().ok())
        .ok_or_else(|| format!("{text:?} is not {N} numbers parted by {separators:?}"))
}

impl FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        numbers(text, "-").map(|[first, last]| Self { first, last })
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

impl FromStr for SequencePoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let [position, document, a, b, c, d] = numbers(text, "[]:-:")?;
        Ok(Self { position, document, start: (a, b), end: (c, d) })
    }
}

impl fmt::Display for SequencePoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { position, document, start, end } = self;
        write!(f, "{position}[{document}]{}:{}-{}:{}", start.0, start.1, end.0, end.1)
    }
}

impl FromStr for Variable {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("{text:?} is not name,type or name,type,slot");
        let (name, kind, slot) = match text.split(',').collect::<Vec<_>>()[..] {
            [name, kind] => (name, kind, None),
            [name, kind, slot] => (name, kind, Some(slot.parse().map_err(|_| malformed())?)),
            _ => return Err(malformed()),
        };
        Ok(Self { name: name.to_owned(), kind: kind.to_owned(), slot })
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.name, self.kind)?;
        self.slot.map_or(Ok(()), |slot| write!(f, ",{slot}"))
    }
}

crate::json_string!(Variable);
crate::json_string!(Range);
crate::json_string!(SequencePoint);

impl DebugInfo {
    /// Whether this describes `script`. Debug information without a hash matches any script.
    pub fn is_for(&self, script: &[u8]) -> bool {
        self.hash == Default::default() || self.hash == crate::hash160(script)
    }

    /// Reads a `.debug.json` file.
    pub fn from_json(text: &str) -> Result<Self, FormatError> {
        let info: Self = from_json(text.trim_start_matches('\u{feff}'))?;
        let names_no_document = |method: &Method| {
            method.sequence_points.iter().any(|point| point.document >= info.documents.len())
        };
        match info.methods.iter().position(names_no_document) {
            Some(index) => Err(FormatError::new(
                format!("methods[{index}].sequence-points"),
                "one names a document that is not listed",
            )),
            None => Ok(info),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("all keys are strings")
    }

    /// Reads a `.nefdbgnfo` or `.avmdbgnfo` file.
    pub fn from_zip(file: &[u8]) -> Result<Self, FormatError> {
        let mut text = String::new();
        let mut unpack = || {
            ZipArchive::new(Cursor::new(file))?
                .by_index(0)?
                .take(MAX_SIZE + 1)
                .read_to_string(&mut text)
        };
        match unpack() {
            Ok(size) if size as u64 > MAX_SIZE => {
                Err(FormatError::new("zip", "it unpacks to more than 64 MiB"))
            }
            Ok(_) => Self::from_json(&text),
            Err(error) => Err(FormatError::new("zip", error)),
        }
    }

    /// A reproducible zip file that contains `NAME.debug.json`.
    pub fn to_zip(&self, name: &str) -> Vec<u8> {
        let pack = || -> std::io::Result<Vec<u8>> {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            zip.start_file(format!("{name}.debug.json"), SimpleFileOptions::DEFAULT)?;
            zip.write_all(self.to_json().as_bytes())?;
            Ok(zip.finish()?.into_inner())
        };
        pack().expect("memory takes any bytes")
    }

    /// The method that holds the instruction at `position`.
    pub fn method_at(&self, position: usize) -> Option<&Method> {
        self.methods
            .iter()
            .find(|method| (method.range.first..=method.range.last).contains(&position))
    }
}
