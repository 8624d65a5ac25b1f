//! Refuses a C# source whose code is not valid in its encoding. The C# compiler would silently put a
//! replacement character into the literal, and the contract would store that.

use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::files::read_bytes;

pub(super) fn check(source: &Path) -> Result<()> {
    let bytes = read_bytes(source)?;
    let (encoding, bom_length) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    let (text, malformed) = decode(&bytes[bom_length..], encoding);
    // Old projects often have comments in a local encoding, which do no harm.
    let comments = comments(&text);
    let is_code = |at: &usize| {
        let next = comments.partition_point(|comment| comment.1 <= *at);
        comments.get(next).is_none_or(|comment| *at < comment.0)
    };
    if let Some(at) = malformed.into_iter().find(is_code) {
        let line = text[..at].matches('\n').count() + 1;
        let column = text[..at].chars().rev().take_while(|&it| it != '\n').count() + 1;
        let file = source.display();
        let encoding = encoding.name();
        bail!(
            "{file}:{line}:{column}: this is not {encoding}, so it would be misread; save the file as UTF-8"
        );
    }
    Ok(())
}

/// The text, and where in it a replacement character stands for malformed bytes.
fn decode(mut bytes: &[u8], encoding: &'static Encoding) -> (String, Vec<usize>) {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut text = String::new();
    let mut malformed = Vec::new();
    loop {
        // A char of UTF-8 has at most four bytes, so each round makes progress.
        text.reserve(bytes.len() + 4);
        let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
        bytes = &bytes[read..];
        match result {
            DecoderResult::InputEmpty => return (text, malformed),
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(..) => {
                malformed.push(text.len());
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
    }
}

/// The start and the end of each comment, in order. A `#region` line counts as one.
fn comments(text: &str) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(skipped) = text[at..].find(['/', '#', '"', '\'']) {
        let start = at + skipped;
        let rest = &text[at + skipped..];
        let length_until = |end: &str, from: usize| {
            rest[from..].find(end).map_or(rest.len(), |it| from + it + end.len())
        };
        let is_line_comment = ["//", "#region", "#endregion"].iter().any(|it| rest.starts_with(it));
        let is_comment = is_line_comment || rest.starts_with("/*");
        at = start
            + match rest.as_bytes() {
                _ if is_line_comment => length_until("\n", 1),
                [b'/', b'*', ..] => length_until("*/", 2),
                [b'"', b'"', b'"', ..] => length_until("\"\"\"", 3),
                [b'"', ..] if text[..start].trim_end_matches('$').ends_with('@') => {
                    verbatim_length(rest)
                }
                [b'"' | b'\'', ..] => quoted_length(rest),
                _ => 1,
            };
        found.extend(is_comment.then_some((start, at)));
    }
    found
}

/// The length of the literal that `text` starts with, in which a doubled quote stands for one.
fn verbatim_length(text: &str) -> usize {
    let mut at = 1;
    while let Some(quote) = text[at..].find('"') {
        at += quote + 1;
        if !text[at..].starts_with('"') {
            return at;
        }
        at += 1;
    }
    text.len()
}

/// The length of the string or char literal that `text` starts with, which ends with its line at the latest.
fn quoted_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate();
    let quote = bytes.next().map(|it| it.1);
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' {
            bytes.next();
        } else if byte == b'\n' || Some(byte) == quote {
            return at + 1;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::comments;

    #[test]
    fn slashes_in_literals_start_no_comment() {
        let code = r#"a("//", '"', @"\", "\"//", """ " // """); /* one */ b / c // two"#;
        let found: Vec<_> =
            comments(code).into_iter().map(|(start, end)| &code[start..end]).collect();
        assert_eq!(found, ["/* one */", "// two"]);
    }
}
