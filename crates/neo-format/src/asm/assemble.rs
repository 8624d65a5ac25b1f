//! The assembler.

use std::collections::HashMap;

use num_bigint::{BigInt, Sign};

use super::tokens::{Token, tokens};
use crate::{Argument, Dialect, Field, FormatError, Hash160, ItemType, ScriptBuilder, syscall};

/// No number that fits 32 bytes has more digits than this. The limit matters because parsing takes
/// quadratic time.
const MAX_DIGITS: usize = 100;

/// A use of a label, whose offset is filled in once all labels are known.
struct Reference<'a> {
    token: Token<'a>,
    origin: usize,
    place: std::ops::Range<usize>,
}

/// Turns text into a script.
pub fn assemble(dialect: Dialect, text: &str) -> Result<Vec<u8>, FormatError> {
    let mut script = Vec::new();
    let mut labels = HashMap::new();
    let mut references = Vec::new();
    let mut tokens = tokens(text);
    while let Some(token) = tokens.next() {
        let mut operand = || tokens.next().ok_or_else(|| token.error("lacks an operand"));
        if let Some(label) = token.text.strip_suffix(':') {
            if labels.insert(label, script.len()).is_some() {
                return Err(token.error("is defined twice"));
            }
        } else if token.text.eq_ignore_ascii_case("DATA") {
            script.extend(bytes(operand()?)?);
        } else if token.text.eq_ignore_ascii_case("PUSH") {
            let mut builder = ScriptBuilder::new(dialect);
            builder.push(constant(operand()?)?);
            script.extend(builder.finish());
        } else {
            let opcode = dialect.opcode_named(token.text);
            let (opcode, row) = opcode
                .and_then(|byte| Some((byte, dialect.opcode(byte)?)))
                .ok_or_else(|| token.error(format!("is no instruction of {dialect}")))?;
            let position = script.len();
            script.push(opcode);
            for &field in row.fields {
                let token = operand()?;
                let start = script.len();
                if let (Field::Offset(_) | Field::CallOffset, Some(size), true) =
                    (field, field.size(), token.text.starts_with('@'))
                {
                    let origin = position + if field == Field::CallOffset { 2 } else { 0 };
                    references.push(Reference { token, origin, place: start..start + size });
                    script.resize(start + size, 0);
                } else {
                    script.extend(encode(dialect, field, row.prefix_size(), token)?);
                }
            }
        }
    }
    for Reference { token, origin, place } in references {
        let &target = labels.get(&token.text[1..]).ok_or_else(|| token.error("is no label"))?;
        let distance = BigInt::from(target as i64 - origin as i64);
        let offset = signed(&distance, place.len()).ok_or_else(|| {
            token.error("is too far for this instruction; is there a long form, with _L?")
        })?;
        script[place].copy_from_slice(&offset);
    }
    Ok(script)
}

fn encode(
    dialect: Dialect,
    field: Field,
    prefix_size: usize,
    token: Token<'_>,
) -> Result<Vec<u8>, FormatError> {
    let is_literal = token.text.starts_with(['"', '0']);
    let size = field.size().unwrap_or(0);
    let too_large =
        || token.error(format!("does not fit {size} byte{}", if size == 1 { "" } else { "s" }));
    let content = match field {
        Field::Integer(_) | Field::Offset(_) | Field::CallOffset => {
            signed(&number(token)?, size).ok_or_else(too_large)?
        }
        Field::Type
            if let Some(kind) = ItemType::ALL
                .into_iter()
                .find(|kind| kind.to_string().eq_ignore_ascii_case(token.text)) =>
        {
            vec![kind as u8]
        }
        Field::Count(_) | Field::Type => {
            let count = u32::try_from(number(token)?).ok().filter(|count| count >> (8 * size) == 0);
            count.ok_or_else(too_large)?.to_le_bytes()[..size].to_vec()
        }
        Field::Hash => token
            .text
            .parse::<Hash160>()
            .map_err(|_| token.error("is not a hash of 40 hex digits"))?
            .0
            .to_vec(),
        Field::SyscallId | Field::SyscallName if !is_literal => {
            let id = syscall::id(token.text);
            syscall::find(dialect, id).ok_or_else(|| {
                token.error(format!("is no service of {dialect}; give any other by its bytes"))
            })?;
            id.to_le_bytes().to_vec()
        }
        _ => bytes(token)?,
    };
    if prefix_size == 0 {
        return if content.len() == size {
            Ok(content)
        } else {
            Err(token.error(format!("is not {size} bytes long")))
        };
    }
    let length = (content.len() as u64).to_le_bytes();
    if length[prefix_size..].iter().any(|&byte| byte != 0) {
        return Err(token.error("is too long for this instruction"));
    }
    Ok([&length[..prefix_size], &content].concat())
}

fn signed(value: &BigInt, size: usize) -> Option<Vec<u8>> {
    let mut bytes = value.to_signed_bytes_le();
    (bytes.len() <= size).then(|| {
        bytes.resize(size, if value.sign() == Sign::Minus { 0xff } else { 0 });
        bytes
    })
}

fn hex_digits(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or(text.strip_prefix("0X"))
}

fn number(token: Token<'_>) -> Result<BigInt, FormatError> {
    let (digits, radix) = hex_digits(token.text).map_or((token.text, 10), |digits| (digits, 16));
    let value = (digits.len() <= MAX_DIGITS)
        .then(|| BigInt::parse_bytes(digits.as_bytes(), radix))
        .flatten();
    value.filter(|value| signed(value, 32).is_some()).ok_or_else(|| {
        token.error("is not a number of up to 32 bytes, or an @label where one is allowed")
    })
}

/// Hex, or a string with JSON's escapes.
fn bytes(token: Token<'_>) -> Result<Vec<u8>, FormatError> {
    let bytes = match hex_digits(token.text) {
        Some(digits) => const_hex::decode(digits).ok(),
        None => serde_json::from_str::<String>(token.text).ok().map(String::into_bytes),
    };
    bytes.ok_or_else(|| token.error("is neither 0x and whole bytes of hex, nor \"text\""))
}

fn constant(token: Token<'_>) -> Result<Argument, FormatError> {
    Ok(match token.text {
        "null" => Argument::Null,
        "true" | "false" => Argument::Boolean(token.text == "true"),
        text if text.starts_with('"') || hex_digits(text).is_some() => {
            Argument::Bytes(bytes(token)?)
        }
        _ => Argument::Integer(number(token)?),
    })
}
