//! Solidity's tokens, and a cursor over them.

use std::ops::Range;

/// The operators of more than one character. Each comes before those that it starts with.
const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "**", "<<", ">>", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
    "==", "!=", "<=", ">=", "=>", ":=", "->",
];

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

pub(super) fn is_identifier(token: &str) -> bool {
    token.starts_with(|c: char| is_letter(c) && !c.is_ascii_digit())
}

/// Words, numbers, quoted strings and punctuation, with their offsets. Comments are skipped.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let rest = &text[at..];
            let first = rest.chars().next()?;
            let until =
                |end: &str| rest[2..].find(end).map_or(rest.len(), |found| found + 2 + end.len());
            let run =
                |is_part: &dyn Fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
            let (length, is_token) = match first {
                '/' if rest.starts_with("//") => (until("\n"), false),
                '/' if rest.starts_with("/*") => (until("*/"), false),
                '"' | '\'' => (quoted_length(rest.as_bytes()), true),
                '0'..='9' => (run(&|c| is_letter(c) || c == '.'), true),
                _ if is_letter(first) => (run(&is_letter), true),
                _ if first.is_whitespace() => (run(&char::is_whitespace), false),
                _ => {
                    let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
                    (operator.map_or(first.len_utf8(), |it| it.len()), true)
                }
            };
            at += length;
            if is_token {
                return Some((start, &rest[..length]));
            }
        }
    })
}

fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(text.len())
}

/// A position in a text's tokens. Past the last, every token is empty.
pub(super) struct Cursor<'a> {
    text: &'a str,
    tokens: Vec<(usize, &'a str)>,
    /// The index of the next token.
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, tokens: tokens(text).collect(), at: 0 }
    }

    pub(super) fn token(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |it| it.1)
    }

    pub(super) fn peek(&self) -> &'a str {
        self.token(self.at)
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.at >= self.tokens.len()
    }

    pub(super) fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.at = (self.at + 1).min(self.tokens.len());
        token
    }

    /// Takes the next token if it is this one.
    pub(super) fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.at += usize::from(is_next);
        is_next
    }

    pub(super) fn offset_of(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.text.len(), |it| it.0)
    }

    /// The bytes from the token at `first` to the last one that was taken.
    pub(super) fn bytes_since(&self, first: usize) -> Range<usize> {
        let start = self.offset_of(first);
        let last = self.at.checked_sub(1).map(|last| self.offset_of(last) + self.token(last).len());
        start..last.unwrap_or(start).max(start)
    }

    pub(super) fn text_since(&self, first: usize) -> &'a str {
        &self.text[self.bytes_since(first)]
    }

    /// Takes one token, or a whole group if that token opens one.
    pub(super) fn skip(&mut self) {
        let mut depth = 0_usize;
        loop {
            match self.take() {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth == 0 || self.is_at_end() {
                return;
            }
        }
    }

    /// Skips up to one of these tokens, or to the end of the enclosing group.
    pub(super) fn skip_until(&mut self, ends: &[&str]) {
        while !ends.contains(&self.peek()) && !matches!(self.peek(), ")" | "]" | "}" | "") {
            self.skip();
        }
    }

    /// Takes a name such as `Lib.Order`.
    pub(super) fn path(&mut self) -> Option<Vec<&'a str>> {
        let mut path = Vec::new();
        while path.is_empty() || self.eat(".") {
            path.push(is_identifier(self.peek()).then(|| self.take())?);
        }
        Some(path)
    }
}
