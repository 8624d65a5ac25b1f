//! Formatting of text and numbers for display.

use itertools::Itertools;

/// Escapes control and bidirectional characters, so that untrusted text stays on one line and
/// cannot act on a terminal.
pub fn printable(text: &str) -> String {
    let is_bidi = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || is_bidi(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

/// Shortens text to `width` characters by cutting out its middle. Both ends stay, since they tell
/// hashes apart.
pub(crate) fn shortened(text: &str, width: usize) -> String {
    let count = text.chars().count();
    if count <= width {
        return text.to_owned();
    }
    let tail = width.saturating_sub(1) / 3;
    let head = text.chars().take(width.saturating_sub(tail + 1));
    head.chain(['…']).chain(text.chars().skip(count - tail)).collect()
}

/// Groups digits with commas: `1234567` becomes `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// Formats bytes as hex. Long input is truncated, and followed by its length.
pub(crate) fn hex(bytes: &[u8]) -> String {
    const SHOWN: usize = 1_024;
    match bytes.get(..SHOWN).filter(|_| bytes.len() > SHOWN) {
        Some(start) => format!("0x{}… ({} bytes)", const_hex::encode(start), bytes.len()),
        None => const_hex::encode_prefixed(bytes),
    }
}
