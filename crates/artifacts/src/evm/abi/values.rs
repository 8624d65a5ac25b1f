//! Reading one argument by its type, as people type it and as pila, JSON and Remix print it.

use std::str::Chars;

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, B256, Function, U256};
use anyhow::{Context, Result, bail, ensure};
use pila_ethereum::parse;

/// Reads an address, or finds the account that has a name.
pub type Accounts<'a> = &'a dyn Fn(&str) -> Result<Address>;

/// A string is taken as it stands, unless it is within an array or a struct.
pub(super) fn read(ty: &DynSolType, text: &str, accounts: Accounts<'_>) -> Result<DynSolValue> {
    match ty {
        DynSolType::String => Ok(DynSolValue::String(text.to_owned())),
        _ => {
            let mut reader = Reader { rest: text, accounts };
            let value = reader.value(ty, None)?;
            ensure!(reader.rest.trim().is_empty(), "{:?} is left over", reader.rest.trim());
            Ok(value)
        }
    }
}

struct Reader<'a> {
    rest: &'a str,
    accounts: Accounts<'a>,
}

impl Reader<'_> {
    /// Skips `mark` if it comes next.
    fn eat(&mut self, mark: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    /// `closer` ends the list that the value is in. Recursion follows the type, whose depth is bounded.
    fn value(&mut self, ty: &DynSolType, closer: Option<char>) -> Result<DynSolValue> {
        Ok(match ty {
            DynSolType::Array(item) => {
                ensure!(self.eat('['), "an array is written as [1,2]");
                DynSolValue::Array(self.items(']', None, |_| item)?)
            }
            DynSolType::FixedArray(item, count) => {
                ensure!(self.eat('['), "an array is written as [1,2]");
                DynSolValue::FixedArray(self.items(']', Some(*count), |_| item)?)
            }
            DynSolType::Tuple(fields) | DynSolType::CustomStruct { tuple: fields, .. } => {
                let closer = if self.eat('[') { ']' } else { ')' };
                ensure!(closer == ']' || self.eat('('), "a struct is written as (1,true)");
                DynSolValue::Tuple(self.items(closer, Some(fields.len()), |index| &fields[index])?)
            }
            DynSolType::Address => DynSolValue::Address((self.accounts)(&self.word(closer)?)?),
            DynSolType::Uint(_) | DynSolType::Int(_) if closer.is_some() => {
                let word = self.word(closer)?;
                ensure!(!parse::is_digit_group(&word), "a comma ends an item; write 1_000");
                scalar(ty, word)?
            }
            _ => scalar(ty, self.word(closer)?)?,
        })
    }

    /// Reads a list whose opening bracket has been skipped.
    fn items<'t>(
        &mut self,
        closer: char,
        count: Option<usize>,
        type_at: impl Fn(usize) -> &'t DynSolType,
    ) -> Result<Vec<DynSolValue>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            ensure!(!self.rest.is_empty(), "a {closer} is missing");
            ensure!(count != Some(items.len()), "it has more than {} items", items.len());
            items.push(self.value(type_at(items.len()), Some(closer))?);
            ensure!(
                self.eat(',') || self.rest.starts_with(closer),
                "a comma or a {closer} is missing"
            );
        }
        match count.filter(|&count| count != items.len()) {
            Some(count) => bail!("it needs {count} items, and has {}", items.len()),
            None => Ok(items),
        }
    }

    /// The text of a value that is no list. Double quotes allow escapes, and single ones do not.
    fn word(&mut self, closer: Option<char>) -> Result<String> {
        const UNCLOSED: &str = "a closing quote is missing";
        if self.eat('\'') {
            let (word, rest) = self.rest.split_once('\'').context(UNCLOSED)?;
            self.rest = rest;
            return Ok(word.to_owned());
        }
        if self.eat('"') {
            let mut chars = self.rest.chars();
            let mut word = String::new();
            loop {
                match chars.next().context(UNCLOSED)? {
                    '"' => break,
                    '\\' => word.push(
                        unescape(&mut chars)
                            .context(r"an escape is invalid; write a backslash as \\")?,
                    ),
                    other => word.push(other),
                }
            }
            self.rest = chars.as_str();
            return Ok(word);
        }
        let end = closer.and_then(|closer| self.rest.find([',', closer]));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        ensure!(!word.is_empty(), "a value is missing");
        self.rest = rest;
        Ok(word.trim_end().to_owned())
    }
}

/// Reads what follows a backslash: JSON's escapes, and Rust's, which pila prints.
fn unescape(chars: &mut Chars<'_>) -> Option<char> {
    Some(match chars.next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        '0' => '\0',
        same @ ('"' | '\'' | '\\' | '/') => same,
        'u' if let Some(braced) = chars.as_str().strip_prefix('{') => {
            let (digits, rest) = braced.split_once('}')?;
            *chars = rest.chars();
            char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
        }
        'u' => {
            let text = chars.as_str();
            let unit = |digits: &str| u16::from_str_radix(digits.get(..4)?, 16).ok();
            let first = unit(text)?;
            let second = text[4..].strip_prefix(r"\u").and_then(unit);
            let decoded = char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?;
            *chars = text[if decoded.len_utf16() == 1 { 4 } else { 10 }..].chars();
            decoded
        }
        _ => return None,
    })
}

fn scalar(ty: &DynSolType, word: String) -> Result<DynSolValue> {
    Ok(match *ty {
        DynSolType::String => DynSolValue::String(word),
        DynSolType::Bool => {
            DynSolValue::Bool(word.to_lowercase().parse().ok().context("write true or false")?)
        }
        DynSolType::Uint(bits) => {
            let value: U256 = parse::number(&word)?;
            ensure!(value.bit_len() <= bits, "{word} does not fit in {bits} bits");
            DynSolValue::Uint(value, bits)
        }
        DynSolType::Int(bits) => {
            let value = parse::signed_number(&word)?;
            let magnitude = if value.is_negative() { !value } else { value };
            ensure!(magnitude.into_raw().bit_len() < bits, "{word} does not fit in {bits} bits");
            DynSolValue::Int(value, bits)
        }
        DynSolType::FixedBytes(size) => {
            DynSolValue::FixedBytes(B256::right_padding_from(&sized(&word, size)?), size)
        }
        DynSolType::Function => DynSolValue::Function(Function::from_slice(&sized(&word, 24)?)),
        _ => DynSolValue::Bytes(parse::hex(&word)?),
    })
}

fn sized(word: &str, size: usize) -> Result<Vec<u8>> {
    let bytes = parse::hex(word)?;
    ensure!(bytes.len() == size, "it needs {size} bytes, and has {}", bytes.len());
    Ok(bytes)
}
