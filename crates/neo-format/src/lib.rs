//! The formats of Neo N3 and Neo Legacy: opcodes, scripts, assembly text, hashes and addresses,
//! NEF files, manifests and debug information.
//!
//! ```
//! use pila_neo_format::{Dialect, ScriptBuilder, asm, n3};
//!
//! let mut script = ScriptBuilder::new(Dialect::N3);
//! script.push(3).push(4).op(n3::ADD);
//! assert_eq!(script.finish(), asm::assemble(Dialect::N3, "PUSH3 PUSH4 ADD")?);
//! # Ok::<(), pila_neo_format::FormatError>(())
//! ```

pub mod asm;
pub mod binary;
mod builder;
mod comments;
pub mod debug_info;
mod hash;
pub mod legacy;
pub mod manifest;
pub mod n3;
mod nef;
mod opcode;
pub mod syscall;

pub use builder::{Argument, ScriptBuilder};
pub use comments::without_comments;
pub use hash::{Hash, Hash160, Hash256, hash160, hash256};
pub use nef::{MethodToken, Nef};
pub use opcode::{DecodeError, Dialect, Field, Instruction, ItemType, Opcode};

/// Input that is not what its format asks for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct FormatError {
    /// A field's name, or a line and column.
    pub place: String,
    /// What is wrong there.
    pub cause: String,
}

impl FormatError {
    fn new(place: impl ToString, cause: impl ToString) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }
}

/// Names the field at which parsing failed.
fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, FormatError> {
    let bytes = without_comments(text.as_bytes());
    let mut parser = serde_json::Deserializer::from_slice(&bytes);
    let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| {
        let path = error.path().to_string();
        // The last part is `?` where the text broke off before a field's name.
        let path = path.trim_end_matches(['?', '.']);
        FormatError::new(if path.is_empty() { "JSON" } else { path }, error.inner())
    })?;
    parser.end().map_err(|error| FormatError::new("JSON", error))?;
    Ok(value)
}

/// Go's tools write an empty list as `null`.
fn null_as_empty<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    <Option<T> as serde::Deserialize>::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// Stores a type in JSON as the string that it prints as and parses from.
macro_rules! json_string {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
use json_string;
