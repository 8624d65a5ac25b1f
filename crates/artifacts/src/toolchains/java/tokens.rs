//! Splits Java, Groovy or Kotlin into tokens. The three agree on all that pila looks for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'t> {
    /// A name, a keyword or a number.
    Word(&'t str),
    /// What is between a literal's quotes, and whether they are double, which interpolate.
    Text(&'t str, bool),
    /// Any other character but spaces. A line's end is `\n`.
    Sign(char),
}

impl<'t> Token<'t> {
    /// The characters of a word or a literal.
    pub fn text(self) -> Option<&'t str> {
        if let Self::Word(text) | Self::Text(text, _) = self { Some(text) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Java,
    /// Groovy or Kotlin, where `${…}` in a literal may have quotes of its own.
    Script,
}

/// The tokens, each with its offset. Comments are left out, and no text is an error.
pub(super) fn tokens(text: &str, language: Language) -> Vec<(usize, Token<'_>)> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (length, token) = match first {
            '/' if rest.starts_with("//") => (rest.find(['\n', '\r']).unwrap_or(rest.len()), None),
            '/' if rest.starts_with("/*") => {
                (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), None)
            }
            '"' | '\'' => {
                let (length, inner) = literal(rest, language);
                (length, Some(Token::Text(inner, first == '"')))
            }
            '\n' | '\r' => (1, Some(Token::Sign('\n'))),
            _ if first.is_whitespace() => (first.len_utf8(), None),
            _ if is_word(first) => {
                let length = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
                (length, Some(Token::Word(&rest[..length])))
            }
            _ => (first.len_utf8(), Some(Token::Sign(first))),
        };
        found.extend(token.map(|token| (at, token)));
        at += length;
    }
    found
}

/// The length of the literal that `text` starts with, and what is between its quotes. One that is not
/// closed ends with its line.
fn literal(text: &str, language: Language) -> (usize, &str) {
    let is_block = text.starts_with("\"\"\"") || text.starts_with("'''");
    let (quote, body) = text.split_at(if is_block { 3 } else { 1 });
    let interpolates = language == Language::Script && quote.starts_with('"');
    let mut is_in_braces = false;
    let mut chars = body.char_indices();
    while let Some((at, letter)) = chars.next() {
        match letter {
            '\n' if !is_block => return (quote.len() + at, &body[..at]),
            '\\' => _ = chars.next(),
            '$' if interpolates && body[at..].starts_with("${") => is_in_braces = true,
            '}' => is_in_braces = false,
            _ if !is_in_braces && body[at..].starts_with(quote) => {
                return (at + 2 * quote.len(), &body[..at]);
            }
            _ => {}
        }
    }
    (text.len(), body)
}
