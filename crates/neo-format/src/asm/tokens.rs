//! Splits assembly text into words, labels and quoted strings.

use crate::FormatError;

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// The token, including a string's quotes or a label's colon.
    pub text: &'a str,
    line: usize,
    /// The part of the line before the token.
    before: &'a str,
}

impl Token<'_> {
    pub(super) fn error(&self, cause: impl std::fmt::Display) -> FormatError {
        let shown: String = self.text.chars().take(70).collect();
        let place = format!("line {}, column {}", self.line, self.before.chars().count() + 1);
        FormatError::new(place, format!("{shown:?} {cause}"))
    }
}

pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    text.lines().flat_map(|line| line.split('\r')).zip(1..).flat_map(|(line, number)| {
        let mut rest = line;
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches(is_gap);
            let before = &line[..line.len() - rest.len()];
            let text;
            (text, rest) = rest.split_at(first_token_size(rest));
            (!text.is_empty()).then_some(Token { text, line: number, before })
        })
    })
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || c == ','
}

/// The length of the first token, or 0 at a comment or at the end.
fn first_token_size(text: &str) -> usize {
    let is_string = text.starts_with('"');
    let mut is_escaped = false;
    for (at, c) in text.char_indices().skip(usize::from(is_string)) {
        match c {
            '"' if is_string && !is_escaped => return at + 1,
            _ if is_string => is_escaped = c == '\\' && !is_escaped,
            ':' => return at + 1,
            _ if is_gap(c) || c == ';' || c == '#' || text[at..].starts_with("//") => return at,
            _ => {}
        }
    }
    text.len()
}
