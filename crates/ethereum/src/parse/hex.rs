//! Hex as people paste and save it.

use super::ParseError;

/// Decodes hex. It takes any letter case, `0x`, quotes around it, line breaks anywhere and spaces between bytes.
pub fn hex(text: &str) -> Result<Vec<u8>, ParseError> {
    let body = unquoted(text.trim());
    let place = |at: usize| position(text, body.as_ptr().addr() - text.as_ptr().addr() + at);
    let mut bytes = Vec::with_capacity(body.len() / 2);
    // The first digit of a byte, and where it is.
    let mut open: Option<(u8, usize)> = None;
    // The white space since the last digit, if any, and whether a line ended in it.
    let mut gap = Some(true);
    let mut chars = body.char_indices();
    while let Some((at, c)) = chars.next() {
        if c.is_whitespace() {
            gap = Some(gap == Some(true) || matches!(c, '\n' | '\r'));
            continue;
        }
        let is_prefix = gap.is_some() && matches!(body.as_bytes()[at..], [b'0', b'x' | b'X', ..]);
        if let Some((_, lone)) = open.filter(|_| is_prefix || gap == Some(false)) {
            return Err(ParseError(format!(
                "the hex digit at {} is only half a byte",
                place(lone)
            )));
        }
        gap = None;
        if is_prefix {
            chars.next();
            continue;
        }
        let Some(digit) = c.to_digit(16) else {
            return Err(ParseError(format!("{c:?} at {} is not a hex digit", place(at))));
        };
        match open.take() {
            Some((high, _)) => bytes.push(high << 4 | digit as u8),
            None => open = Some((digit as u8, at)),
        }
    }
    if let Some((_, lone)) = open {
        let digits = 2 * bytes.len() + 1;
        return Err(ParseError(format!(
            "the hex has an odd number of digits, {digits}: the last, at {}, is only half a byte",
            place(lone)
        )));
    }
    Ok(bytes)
}

/// The text without the pair of quotes around it, if it has one. Typographic quotes count too.
pub fn unquoted(text: &str) -> &str {
    let pairs = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
    let inside = |(open, close)| text.strip_prefix::<char>(open)?.strip_suffix::<char>(close);
    pairs.into_iter().find_map(inside).unwrap_or(text)
}

fn position(text: &str, offset: usize) -> String {
    let before = &text[..offset];
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    match before.matches('\n').count() {
        0 if !text.trim_end().contains('\n') => format!("position {column}"),
        breaks => format!("line {}, column {column}", breaks + 1),
    }
}
