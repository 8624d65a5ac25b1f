//! Arguments as users type them, read by the types that a contract declares.

use anyhow::{Context, Result, anyhow, bail, ensure};
use num_bigint::{BigInt, Sign};
use pila_ethereum::parse;
use pila_neo::wallet::Account;
use pila_neo_format::{
    Argument, Dialect, Hash160, Hash256,
    manifest::{Parameter, ParameterType},
};
use serde_json::value::RawValue;

use super::accounts;

/// Deeper than any contract takes, and shallow enough to recurse on.
const MAX_NESTING: usize = 64;

/// Returns the hash of the contract with a name.
pub(crate) type ContractNames<'a> = &'a dyn Fn(&str) -> Result<Hash160>;

pub(super) fn parse_all(
    dialect: Dialect,
    parameters: Option<&[Parameter]>,
    texts: &[String],
    contracts: ContractNames<'_>,
) -> Result<Vec<Argument>> {
    let one = |(at, text): (usize, &String)| {
        let parameter = parameters.and_then(|parameters| parameters.get(at));
        let kind = parameter.map_or(ParameterType::Any, |it| it.kind);
        parse_one(dialect, kind, text, contracts).with_context(|| name_of(at, parameter))
    };
    texts.iter().enumerate().map(one).collect()
}

pub(super) fn parse_one(
    dialect: Dialect,
    kind: ParameterType,
    text: &str,
    contracts: ContractNames<'_>,
) -> Result<Argument> {
    by_name(dialect, kind, text.trim(), contracts)
        .unwrap_or_else(|| Reader { dialect, contracts }.parse(kind, text))
}

/// How an error names the argument at an index.
pub(super) fn name_of(at: usize, parameter: Option<&Parameter>) -> String {
    let declared = parameter.map(|it| format!(" ({} {})", it.kind, it.name)).unwrap_or_default();
    format!("argument {}{declared}", at + 1)
}

/// A storage key or value on N3, or `None` for null. Hex is always bytes in the order written, as `pila send`
/// shows storage. The parts of an array are joined, as in a key with a prefix.
pub(crate) fn stored_bytes(text: &str, contracts: ContractNames<'_>) -> Result<Option<Vec<u8>>> {
    fn bytes(argument: Argument) -> Result<Vec<u8>> {
        Ok(match argument {
            Argument::Bytes(bytes) => bytes,
            Argument::Boolean(truth) => vec![truth.into()],
            Argument::Integer(number) if number == BigInt::ZERO => Vec::new(),
            Argument::Integer(number) => number.to_signed_bytes_le(),
            Argument::Array(parts) => {
                parts.into_iter().map(bytes).collect::<Result<Vec<_>>>()?.concat()
            }
            Argument::Null | Argument::Map(_) => {
                bail!("a map, or a null in an array, has no bytes")
            }
        })
    }
    if is_hex(text.trim()) {
        return Ok(Some(parse::hex(text)?));
    }
    let argument = parse_all(Dialect::N3, None, &[text.to_owned()], contracts)?.remove(0);
    (argument != Argument::Null).then(|| bytes(argument)).transpose()
}

/// An account or a contract by its name, which needs an `@` where the type allows text.
fn by_name(
    dialect: Dialect,
    kind: ParameterType,
    text: &str,
    contracts: ContractNames<'_>,
) -> Option<Result<Argument>> {
    use ParameterType::{Any, ByteArray, PublicKey};
    let name = text.trim_start_matches('@');
    let is_marked = name.len() < text.len();
    let account = Account::development(dialect, name);
    let is_literal = text == "null"
        || is_hex(text)
        || looks_like_address(text)
        || text.parse::<Hash160>().is_ok();
    match kind {
        PublicKey => account.map(|account| Ok(account.key().public().as_bytes().into())),
        Any | ByteArray | ParameterType::Hash160
            if is_marked || (kind == ParameterType::Hash160 && !is_literal) =>
        {
            let hash = account.map_or_else(|| contracts(name), |account| Ok(account.hash()));
            Some(hash.map(Into::into).context("it is no hash, address or account"))
        }
        _ => None,
    }
}

/// Reads the arguments of one call.
struct Reader<'a> {
    dialect: Dialect,
    contracts: ContractNames<'a>,
}

impl Reader<'_> {
    fn parse(&self, kind: ParameterType, whole: &str) -> Result<Argument> {
        let dialect = self.dialect;
        let text = whole.trim();
        let sized = |sizes: &[usize]| {
            let bytes = parse::hex(text)?;
            ensure!(sizes.contains(&bytes.len()), "it has {} bytes, not {}", bytes.len(), sizes[0]);
            Ok(Argument::Bytes(bytes))
        };
        match kind {
            ParameterType::String => Ok(whole.into()),
            _ if text == "null" => Ok(Argument::Null),
            ParameterType::Boolean => Ok(text
                .to_lowercase()
                .parse::<bool>()
                .ok()
                .with_context(|| format!("{text:?} is neither true nor false"))?
                .into()),
            ParameterType::Integer => whole_number(text)
                .map(Argument::from)
                .with_context(|| format!("{text:?} is not a whole number of up to 32 bytes")),
            ParameterType::Hash160 if looks_like_address(text) => address(dialect, text),
            ParameterType::Hash160 => {
                accounts::check_letter_case(text)?;
                Ok(text
                    .parse::<Hash160>()
                    .map_err(|error| anyhow!("{error}, or an address"))?
                    .into())
            }
            ParameterType::Hash256 => {
                Ok(text.parse::<Hash256>().map_err(|error| anyhow!(error))?.into())
            }
            ParameterType::PublicKey => sized(&[33, 65]),
            ParameterType::Signature => sized(&[64]),
            ParameterType::ByteArray if looks_like_address(text) => address(dialect, text),
            ParameterType::ByteArray if is_hex(text) => Ok(Argument::Bytes(parse::hex(text)?)),
            ParameterType::ByteArray if text.starts_with('"') => self.json(text, 0),
            ParameterType::ByteArray
                if text.chars().all(|c| c.is_ascii_hexdigit()) && !text.is_empty() =>
            {
                bail!(
                    "{text:?} could be hex or text; write 0x{text} for bytes, or '\"{text}\"' for text"
                )
            }
            ParameterType::ByteArray => Ok(whole.into()),
            ParameterType::Array if !text.starts_with('[') => {
                bail!("an array is written as JSON, such as '[1, \"a\"]'")
            }
            ParameterType::Map if !text.starts_with('{') => {
                bail!("a map is written as JSON, such as '{{\"a\": 1}}'")
            }
            ParameterType::InteropInterface | ParameterType::Void => {
                bail!("only null can be passed for this type")
            }
            _ if text.starts_with(['[', '{', '"']) => self.json(&with_json_numbers(text), 0),
            _ => self.guess(whole),
        }
    }

    /// A value whose type is not declared, by its looks.
    fn guess(&self, whole: &str) -> Result<Argument> {
        let text = whole.trim();
        match &text.to_ascii_lowercase()[..] {
            "null" => Ok(Argument::Null),
            "true" | "false" => self.parse(ParameterType::Boolean, text),
            "none" | "nil" => {
                bail!("{text:?} could be null or text; write null, or '\"{text}\"' for text")
            }
            lower if looks_like_number(lower) => self
                .parse(ParameterType::Integer, text)
                .with_context(|| format!("for text, write '\"{text}\"'")),
            _ if text.starts_with('(') && text.ends_with(')') => {
                bail!("an array is written as JSON, such as '[1, 2]'; for text, write '\"{text}\"'")
            }
            _ => self.guess_string(whole),
        }
    }

    /// What some text stands for: a name's hash, an address, a hash, bytes, or itself.
    fn guess_string(&self, text: &str) -> Result<Argument> {
        if let Some(named) = by_name(self.dialect, ParameterType::Any, text, self.contracts) {
            return named;
        }
        let is_bare_hash =
            matches!(text.len(), 40 | 64 | 66) && text.chars().all(|c| c.is_ascii_hexdigit());
        ensure!(
            !is_bare_hash,
            "{text:?} could be hex or text; put 0x before it, or for text put it in quotes, and within JSON escape its first character"
        );
        let kind = match text.len() {
            _ if looks_like_address(text) => ParameterType::Hash160,
            _ if !is_hex(text) => ParameterType::String,
            42 => ParameterType::Hash160,
            66 => ParameterType::Hash256,
            _ => ParameterType::ByteArray,
        };
        self.parse(kind, text)
    }

    /// Raw values keep all the digits of a number. At the top, quotes make anything text. Further in,
    /// so does an escape for the first character.
    fn json(&self, text: &str, nesting: usize) -> Result<Argument> {
        ensure!(nesting <= MAX_NESTING, "it is nested more than {MAX_NESTING} deep");
        let inner = |raw: &RawValue| self.json(raw.get(), nesting + 1);
        match text.as_bytes().first() {
            Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(text)?
                .into_iter()
                .map(inner)
                .collect::<Result<_>>()
                .map(Argument::Array),
            Some(b'{') => {
                let entries: indexmap::IndexMap<String, &RawValue> = serde_json::from_str(text)?;
                entries
                    .into_iter()
                    .map(|(key, value)| Ok((self.guess_string(&key)?, inner(value)?)))
                    .collect::<Result<_>>()
                    .map(Argument::Map)
            }
            Some(b'"') if nesting == 0 || text.starts_with("\"\\u") => {
                Ok(serde_json::from_str::<String>(text)?.as_str().into())
            }
            Some(b'"') => self.guess_string(&serde_json::from_str::<String>(text)?),
            _ => self.guess(text),
        }
    }
}

/// Rewrites the numbers in some JSON that only pila's grammar allows, such as `1_000` and `-0x10`, in plain decimal.
fn with_json_numbers(text: &str) -> String {
    let mut rewritten = String::with_capacity(text.len());
    let mut is_in_string = false;
    let mut is_escaped = false;
    for piece in text.split_inclusive(['"', '\\', '[', ']', '{', '}', ',', ':']) {
        let word = piece.trim_end_matches(['"', '\\', '[', ']', '{', '}', ',', ':']);
        // Hex with no sign is bytes or a hash, as it is outside JSON.
        let is_number = !is_in_string && !is_hex(word.trim()) && !parse::is_digit_group(word);
        match whole_number(word).filter(|_| is_number) {
            Some(number) => rewritten.extend([&number.to_string(), &piece[word.len()..]]),
            None => rewritten.push_str(piece),
        }
        let ends_with = |c| piece.ends_with(c) && !(is_escaped && word.is_empty());
        is_in_string ^= ends_with('"');
        is_escaped = ends_with('\\');
    }
    rewritten
}

/// Whether lower-case text is meant as a number, though perhaps one that a contract cannot take.
fn looks_like_number(text: &str) -> bool {
    let unsigned = text.trim_start_matches(['-', '+']);
    if is_hex(unsigned) {
        return unsigned != text;
    }
    let units = ["gas", "neo", "ether", "eth", "gwei", "wei"];
    let amount = units.iter().find_map(|unit| unsigned.strip_suffix(unit)).unwrap_or(unsigned);
    let digits = amount.trim_end().replace(['_', ','], "");
    amount.starts_with(|c: char| c.is_ascii_digit() || c == '.') && digits.parse::<f64>().is_ok()
}

fn is_hex(text: &str) -> bool {
    text.starts_with("0x") || text.starts_with("0X")
}

/// Whether text is meant as an address. That of the other chain counts too, and so does one with a
/// typo, so that they are refused and not taken as text.
fn looks_like_address(text: &str) -> bool {
    // A character too many or too few is a slip only in text that looks like no word.
    let is_like_base58 =
        text.contains(|c: char| c.is_ascii_digit()) && !text.contains(['0', 'O', 'I', 'l']);
    (text.len() == 34 || (matches!(text.len(), 32..=36) && is_like_base58))
        && text.starts_with(['N', 'A'])
        && text.chars().all(|c| c.is_ascii_alphanumeric())
}

fn address(dialect: Dialect, text: &str) -> Result<Argument> {
    Ok(Hash160::from_address(text, dialect).map_err(|error| anyhow!(error))?.into())
}

pub(crate) fn whole_number(text: &str) -> Option<BigInt> {
    let (sign, magnitude) = parse::scaled(text, 0)?;
    let magnitude = BigInt::from_bytes_be(Sign::Plus, &magnitude.to_be_bytes::<32>());
    let value = if sign.is_negative() { -magnitude } else { magnitude };
    (value.to_signed_bytes_le().len() <= 32).then_some(value)
}
