//! JSON whose numbers may have 256 bits, paths into it, and its values as Solidity's.
//!
//! serde_json would round such a number, and its feature that keeps them changes every other user of the crate. So
//! each number that does not fit 64 bits is read as a string that starts with [`NUMBER_MARK`].

use std::{borrow::Cow, sync::LazyLock};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{I256, Sign, U256, hex};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::{Map, Value};
use serde_json_path::JsonPath;

use super::text;
use crate::reasons;

/// A character that Unicode reserves for a program's own use.
const NUMBER_MARK: char = '\u{fdd0}';

/// The longest path. Its parser is recursive.
const MAX_PATH: usize = 1_000;
const MAX_PATH_BRACKETS: usize = 8;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is well formed")
}

static STRING_OR_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| regex(r#""(?:[^"\\]|\\.)*"|(-?[0-9][0-9.eE+-]*)"#));

pub(super) fn parse(text: &str) -> Result<Value> {
    let marked = STRING_OR_NUMBER.replace_all(
        text.trim_start_matches('\u{feff}'),
        |found: &Captures<'_>| {
            let is_marked = |it: &str| {
                serde_json::from_str::<serde_json::Number>(it).is_ok_and(|number| number.is_f64())
            };
            match found.get(1).filter(|it| is_marked(it.as_str())) {
                Some(number) => format!("\"{NUMBER_MARK}{}\"", number.as_str()),
                None => found[0].to_owned(),
            }
        },
    );
    serde_json::from_str(&marked).context("failed parsing JSON")
}

pub(super) fn print(value: &Value, is_pretty: bool) -> String {
    let text = if is_pretty { format!("{value:#}") } else { value.to_string() };
    let unmark = |found: &Captures<'_>| {
        found[0].trim_matches('"').strip_prefix(NUMBER_MARK).unwrap_or(&found[0]).to_owned()
    };
    if text.contains(NUMBER_MARK) {
        STRING_OR_NUMBER.replace_all(&text, unmark).into_owned()
    } else {
        text
    }
}

pub(super) fn number(text: impl std::fmt::Display) -> Value {
    format!("{NUMBER_MARK}{text}").into()
}

/// The digits of a value that is a number.
pub(super) fn number_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Number(number) => Some(number.to_string().into()),
        _ => value.as_str()?.strip_prefix(NUMBER_MARK).map(Cow::Borrowed),
    }
}

/// The values at a JSONPath. Its `$` may be left out, and a name after a dot may start with a digit or have hyphens.
pub(super) fn select<'a>(document: &'a Value, path: &str) -> Result<Vec<&'a Value>> {
    static BRACKETS_OR_NAME: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\[[^\]]*\]|(\.\.?)([^.\[*]+)|\.(\[)"));
    let nesting = path.matches(['(', '?']).count();
    ensure!(path.len() <= MAX_PATH && nesting <= MAX_PATH_BRACKETS, "the path is too long");
    let rest = path.strip_prefix('$').unwrap_or(path);
    let bracketed = BRACKETS_OR_NAME.replace_all(
        if rest == "." { "" } else { rest },
        |found: &Captures<'_>| match (found.get(1), found.get(2)) {
            (Some(dots), Some(name)) => {
                format!(
                    "{}[{}]",
                    if dots.len() == 2 { ".." } else { "" },
                    Value::from(name.as_str())
                )
            }
            _ => found[0].trim_start_matches('.').to_owned(),
        },
    );
    let parsed = JsonPath::parse(&format!("${bracketed}"))
        .ok()
        .with_context(|| format!("{path:?} is no JSONPath"))?;
    Ok(parsed.query(document).all())
}

/// Sets the value at a path of names with dots between them, and makes the objects that lead to it.
pub(super) fn set(document: &mut Value, path: &str, value: Value) -> Result<()> {
    ensure!(path.matches('.').count() < 100, "the path is too long");
    let mut place = document;
    for name in path.trim_start_matches('$').split('.').filter(|it| !it.is_empty()) {
        let object =
            place.as_object_mut().with_context(|| format!("what has `{name}` is not an object"))?;
        place = object.entry(name).or_insert_with(|| Map::new().into());
    }
    *place = value;
    Ok(())
}

fn integer(digits: &str) -> Result<DynSolValue> {
    let has_fraction = digits.contains('.') && !digits.contains(['e', 'E']);
    let value =
        match pila_ethereum::parse::scaled(&digits.to_lowercase(), 0).filter(|_| !has_fraction) {
            Some((Sign::Positive, size)) => Some(size.into()),
            Some((sign, size)) => I256::checked_from_sign_and_abs(sign, size).map(Into::into),
            None => None,
        };
    value.with_context(|| format!("unsupported JSON number: {digits}"))
}

/// A value in the type that it looks like. An object's fields come in the order of a struct in `structs` that has
/// just those, and otherwise in the order of their names.
pub(super) fn guess<'a>(
    value: &Value,
    structs: &dyn Fn() -> &'a [Vec<String>],
) -> Result<DynSolValue> {
    if let Some(digits) = number_text(value) {
        return integer(&digits);
    }
    Ok(match value {
        Value::Bool(value) => (*value).into(),
        Value::String(text) => guess_text(text),
        Value::Array(items) => {
            DynSolValue::Array(items.iter().map(|it| guess(it, structs)).try_collect()?)
        }
        Value::Object(fields) => {
            let fits = |names: &&Vec<String>| {
                names.len() == fields.len() && names.iter().all(|it| fields.contains_key(it))
            };
            let declared = structs().iter().find(fits).map(|names| names.iter().collect_vec());
            let names = declared.unwrap_or_else(|| fields.keys().sorted().collect());
            DynSolValue::Tuple(
                names.into_iter().map(|name| guess(&fields[name], structs)).try_collect()?,
            )
        }
        Value::Null | Value::Number(_) => U256::ZERO.into(),
    })
}

fn guess_text(text: &str) -> DynSolValue {
    if let Some(digits) = text.strip_prefix("0x")
        && let Ok(bytes) = hex::decode(format!("{}{digits}", "0".repeat(digits.len() % 2)))
    {
        return match bytes.len() {
            20 => DynSolValue::Address(alloy_primitives::Address::from_slice(&bytes)),
            32 => U256::from_be_slice(&bytes).into(),
            _ => DynSolValue::Bytes(bytes),
        };
    }
    // `vm.serializeUint` writes a number that does not fit 64 bits as a string.
    let is_digits = text.trim_start_matches('-').bytes().all(|it| it.is_ascii_digit());
    let is_long = is_digits && text.parse::<i64>().is_err() && text.parse::<u64>().is_err();
    is_long.then(|| integer(text).ok()).flatten().unwrap_or_else(|| text.to_owned().into())
}

/// A value in the given type.
pub(super) fn coerce(value: &Value, ty: &DynSolType) -> Result<DynSolValue> {
    let all = |items: &[Value], ty| items.iter().map(|it| coerce(it, ty)).try_collect();
    Ok(match (value, ty) {
        (Value::Array(items), DynSolType::Array(ty)) => DynSolValue::Array(all(items, ty)?),
        (Value::Array(items), DynSolType::FixedArray(ty, len)) if items.len() == *len => {
            DynSolValue::FixedArray(all(items, ty)?)
        }
        (Value::Array(items), DynSolType::Tuple(types)) if items.len() == types.len() => {
            DynSolValue::Tuple(
                items.iter().zip(types).map(|(it, ty)| coerce(it, ty)).try_collect()?,
            )
        }
        (Value::Object(fields), DynSolType::CustomStruct { prop_names, tuple, .. }) => {
            let field = |(name, ty): (&String, _)| {
                coerce(
                    fields
                        .get(name)
                        .with_context(|| format!("field {name:?} not found in JSON object"))?,
                    ty,
                )
            };
            DynSolValue::Tuple(prop_names.iter().zip(tuple).map(field).try_collect()?)
        }
        (Value::Object(_), _) => bail!("expected {ty}, found JSON object"),
        (Value::Array(_), _) => bail!("expected {ty}, found JSON array"),
        (
            _,
            DynSolType::Array(_)
            | DynSolType::FixedArray(..)
            | DynSolType::Tuple(_)
            | DynSolType::CustomStruct { .. },
        ) => {
            bail!("expected {ty}, found {}", print(value, false))
        }
        _ => {
            let text = number_text(value)
                .or(value.as_str().map(Into::into))
                .unwrap_or_else(|| value.to_string().into());
            text::parse(&text, ty).with_context(|| format!("failed parsing {text:?}"))?
        }
    })
}

/// A value as `vm.serialize*` writes it. A string that holds a JSON object becomes that object.
pub(super) fn of_solidity(value: &DynSolValue) -> Value {
    match value {
        DynSolValue::Bool(value) => (*value).into(),
        DynSolValue::Array(items) => items.iter().map(of_solidity).collect(),
        DynSolValue::String(text) => {
            parse(text).ok().filter(Value::is_object).unwrap_or_else(|| text.clone().into())
        }
        DynSolValue::Uint(number, _) => {
            u64::try_from(*number).map_or_else(|_| number.to_string().into(), Value::from)
        }
        DynSolValue::Int(number, _) => {
            i64::try_from(*number).map_or_else(|_| number.to_string().into(), Value::from)
        }
        other => reasons::plain(other).into(),
    }
}
