//! Errors in a node's command line, which may hold a provider's key or a mnemonic.

use std::ffi::OsString;

use clap::{
    Error,
    error::{ContextKind, ErrorKind},
};

/// clap's error, unless it repeats a URL or a value that belongs to no flag.
pub(crate) fn without_secrets(error: Error, words: &[OsString]) -> Error {
    let argument = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let is_stray_value = match error.kind() {
        ErrorKind::InvalidSubcommand => true,
        ErrorKind::UnknownArgument => !argument.starts_with('-'),
        _ => false,
    };
    if is_stray_value {
        let text = "a value belongs to no flag; put quotes around a header or a mnemonic that has spaces\n";
        return Error::raw(error.kind(), text);
    }
    let message = error.to_string();
    let words = words.iter().map(|word| word.to_string_lossy());
    let repeats_url =
        |word: &str| word.split_once("://").is_some_and(|(_, rest)| message.contains(rest));
    if error.use_stderr() && words.into_iter().any(|word| repeats_url(&word)) {
        let flag = argument.split([' ', '=']).next().filter(|flag| !flag.contains("://"));
        return Error::raw(error.kind(), format!("{} takes no URL\n", flag.unwrap_or("that flag")));
    }
    error
}
