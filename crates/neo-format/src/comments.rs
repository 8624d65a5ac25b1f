//! Comments in JSON, which Neo's nodes skip.

/// Replaces the `//` and `/* */` comments in JSON by spaces. A comment that .NET rejects is left in
/// place, for the parser to reject: one that is not closed, comes just before a colon, or contains
/// a Unicode line break.
pub fn without_comments(json: &[u8]) -> Vec<u8> {
    let mut out = json.to_vec();
    let mut at = 0;
    let mut is_in_string = false;
    while let Some(rest @ [_, ..]) = json.get(at..) {
        at += match rest[0] {
            b'\\' if is_in_string => 2,
            b'/' if !is_in_string => {
                let Some(length) = comment_length(rest) else { break };
                out[at..at + length].fill(b' ');
                length
            }
            byte => {
                is_in_string ^= byte == b'"';
                1
            }
        };
    }
    out
}

fn comment_length(text: &[u8]) -> Option<usize> {
    let length = match text {
        [_, b'*', rest @ ..] => rest.windows(2).position(|pair| pair == b"*/")? + 4,
        [_, b'/', ..] => {
            let line = text.split(|byte| b"\r\n".contains(byte)).next()?;
            let is_break =
                |bytes: &[u8]| matches!(str::from_utf8(bytes), Ok("\u{2028}" | "\u{2029}"));
            (!line.windows(3).any(is_break)).then_some(line.len())?
        }
        _ => return None,
    };
    (!text[length..].trim_ascii_start().starts_with(b":")).then_some(length)
}
