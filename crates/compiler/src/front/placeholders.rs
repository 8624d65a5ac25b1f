//! Placeholders: a string literal that is exactly `${name}`, in code, an attribute or an annotation,
//! stands for a value that is given when compiling.

use crate::{
    Placeholders,
    error::{Error, Result, fail},
};

/// The name, if `literal` is a placeholder.
pub(crate) fn name_of(literal: &str) -> Option<&str> {
    literal.strip_prefix("${")?.strip_suffix('}').filter(|name| !name.contains(['{', '}']))
}

/// The text that `literal` stands for.
pub(crate) fn fill<'t>(literal: &'t str, values: &'t Placeholders) -> Result<&'t str> {
    let Some(name) = name_of(literal) else { return Ok(literal) };
    match values.get(name) {
        Some(value) => Ok(value),
        None => fail!(
            "the placeholder {literal} has no value; give it one with --placeholder {name}=VALUE"
        ),
    }
}

/// The error for a value that no placeholder uses, since its name is probably misspelt.
pub(crate) fn unused(name: &str) -> Error {
    Error::new(format!(
        "the placeholder {name} is given a value, but no string literal is exactly \"${{{name}}}\""
    ))
}
