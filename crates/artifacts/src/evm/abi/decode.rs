//! Describing calls, results, events and errors as text.

use std::{iter::repeat_n, sync::LazyLock};

use alloy_dyn_abi::{DynSolType, DynSolValue, EventExt, FunctionExt, JsonAbiExt, Specifier};
use alloy_json_abi::{Error, Event, Function, JsonAbi, Param};
use alloy_primitives::{Log, U256, hex};
use pila_debug::printable;
use pila_ethereum::{RevertReason, describe_panic};

/// Decoded even without an ABI. A token's third value is indexed for an NFT, and not for a coin.
const STANDARD_EVENTS: [&str; 5] = [
    "Transfer(address indexed from, address indexed to, uint256 value)",
    "Transfer(address indexed from, address indexed to, uint256 indexed tokenId)",
    "Approval(address indexed owner, address indexed spender, uint256 value)",
    "Approval(address indexed owner, address indexed approved, uint256 indexed tokenId)",
    "ApprovalForAll(address indexed owner, address indexed operator, bool approved)",
];

/// The values, if `data` is a sound encoding of `params`.
fn decoded<'a, P: Specifier<DynSolType> + 'a>(
    params: impl IntoIterator<Item = &'a P>,
    data: &[u8],
    decode: impl FnOnce() -> Option<Vec<DynSolValue>>,
) -> Option<Vec<DynSolValue>> {
    let types = params.into_iter().map(|param| param.resolve().ok()).collect::<Option<Vec<_>>>()?;
    check_layout(types.iter(), data, &mut data.len().div_ceil(32)).and_then(|_| decode())
}

/// Checks that each value fits its type, and that all take no more than `words`: offsets that overlap
/// can make a little data decode to gigabytes. Returns the size of the values' heads.
fn check_layout<'a>(
    types: impl Iterator<Item = &'a DynSolType>,
    data: &[u8],
    words: &mut usize,
) -> Option<usize> {
    let take_word = |data: &[u8], words: &mut usize| {
        *words = words.checked_sub(1)?;
        data.first_chunk().map(|word| U256::from_be_bytes::<32>(*word))
    };
    let mut head = 0;
    for ty in types {
        let mut body = data.get(head..)?;
        if ty.is_dynamic() {
            body = data.get(take_word(body, words)?.try_into().ok()?..)?;
        }
        let size = match ty {
            _ if ty.is_zst() => return None,
            DynSolType::Tuple(fields) | DynSolType::CustomStruct { tuple: fields, .. } => {
                check_layout(fields.iter(), body, words)?
            }
            DynSolType::FixedArray(item, count) => {
                check_layout(repeat_n(&**item, *count), body, words)?
            }
            DynSolType::Array(item) => check_layout(
                repeat_n(&**item, take_word(body, words)?.try_into().ok()?),
                &body[32..],
                words,
            )?,
            _ => {
                let word = take_word(body, words)?;
                let fits = match ty {
                    DynSolType::Bytes | DynSolType::String => {
                        *words = words.checked_sub(usize::try_from(word).ok()?.div_ceil(32))?;
                        true
                    }
                    DynSolType::Uint(bits) => word.bit_len() <= *bits,
                    DynSolType::Int(bits) => word.bit_len().min((!word).bit_len()) < *bits,
                    DynSolType::Bool => word.bit_len() <= 1,
                    DynSolType::Address => word.bit_len() <= 160,
                    _ => true,
                };
                fits.then_some(32)?
            }
        };
        head += if ty.is_dynamic() { 32 } else { size };
    }
    Some(head)
}

/// A function's results as text. `None` if it declares none, or if `output` is not what it declares.
pub fn describe_output(function: &Function, output: &[u8]) -> Option<String> {
    let values = decoded(&function.outputs, output, || function.abi_decode_output(output).ok())
        .filter(|values| !values.is_empty())?;
    Some(named_values(function.outputs.iter().map(|param| param.name.as_str()), &values))
}

/// As `name(arguments)`.
pub(crate) fn describe_call(function: &Function, input: &[u8]) -> Option<String> {
    let arguments = input.get(4..)?;
    let values =
        decoded(&function.inputs, arguments, || function.abi_decode_input(arguments).ok())?;
    let names = function.inputs.iter().map(|param| param.name.as_str());
    Some(format!("{}({})", printable(&function.name), named_values(names, &values)))
}

/// A log as text, by the ABI of the contract that emitted it or else as a standard token's event.
pub fn describe_log(abi: Option<&JsonAbi>, log: &Log) -> Option<String> {
    abi.and_then(|abi| declared_event(abi, log)).or_else(|| standard_event(log))
}

pub(crate) fn declared_event(abi: &JsonAbi, log: &Log) -> Option<String> {
    describe_event(abi.events().filter(|event| !event.anonymous), log)
}

pub(crate) fn standard_event(log: &Log) -> Option<String> {
    static EVENTS: LazyLock<Vec<Event>> = LazyLock::new(|| {
        STANDARD_EVENTS.iter().filter_map(|signature| Event::parse(signature).ok()).collect()
    });
    describe_event(EVENTS.iter(), log)
}

/// The event of `abi` that a log is, and its values.
pub fn event_values<'a>(abi: &'a JsonAbi, log: &Log) -> Option<(&'a Event, Vec<DynSolValue>)> {
    decode_event(abi.events(), log)
}

fn describe_event<'a>(candidates: impl Iterator<Item = &'a Event>, log: &Log) -> Option<String> {
    let (event, values) = decode_event(candidates, log)?;
    let names = event.inputs.iter().map(|param| param.name.as_str());
    Some(format!("{}({})", printable(&event.name), named_values(names, &values)))
}

fn decode_event<'a>(
    candidates: impl Iterator<Item = &'a Event>,
    log: &Log,
) -> Option<(&'a Event, Vec<DynSolValue>)> {
    candidates.filter(|event| Some(&event.selector()) == log.topics().first()).find_map(|event| {
        let values =
            decoded(event.inputs.iter().filter(|param| !param.indexed), &log.data.data, || {
                let parts = event.decode_log(&log.data).ok()?;
                let mut indexed = parts.indexed.into_iter();
                let mut body = parts.body.into_iter();
                event
                    .inputs
                    .iter()
                    .map(|param| if param.indexed { indexed.next() } else { body.next() })
                    .collect()
            })?;
        Some((event, values))
    })
}

/// Why a contract reverted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The contract's own message, which may hold control characters.
    Message(String),
    /// A panic or a custom error, as text that is safe to print.
    Described(String),
}

/// Decodes the data of a revert: one of Solidity's built-in errors, or a custom error of `abi`.
pub fn revert_reason(abi: Option<&JsonAbi>, data: &[u8]) -> Option<Reason> {
    match RevertReason::decode(data) {
        Some(RevertReason::Message(message)) => return Some(Reason::Message(message)),
        Some(RevertReason::Panic(code)) => return Some(Reason::Described(describe_panic(code))),
        None => {}
    }
    let (error, values) = custom_error(abi?, data)?;
    let names = error.inputs.iter().map(|param| param.name.as_str());
    Some(Reason::Described(format!("{}({})", printable(&error.name), named_values(names, &values))))
}

/// The error of `abi` that the data of a revert encodes, and its arguments.
pub fn custom_error<'a>(abi: &'a JsonAbi, data: &[u8]) -> Option<(&'a Error, Vec<DynSolValue>)> {
    let (selector, arguments) = data.split_first_chunk::<4>()?;
    let error = abi.errors().find(|error| error.selector() == selector)?;
    Some((error, decode_values(&error.inputs, arguments)?))
}

/// The values that `data` encodes. `None` if it is no sound encoding of `params`, which takes no more memory to
/// find out than `data` has.
pub fn decode_values(params: &[Param], data: &[u8]) -> Option<Vec<DynSolValue>> {
    let types = params.iter().map(|param| param.resolve().ok()).collect::<Option<_>>()?;
    let decode =
        || DynSolType::Tuple(types).abi_decode_sequence(data).ok()?.as_tuple().map(<[_]>::to_vec);
    decoded(params, data, decode)
}

fn named_values<'a>(names: impl Iterator<Item = &'a str>, values: &[DynSolValue]) -> String {
    let named = |(name, value): (&str, _)| match name {
        "" => show(value),
        _ => format!("{}: {}", printable(name), show(value)),
    };
    names.zip(values).map(named).collect::<Vec<_>>().join(", ")
}

/// A value as text. Recursion is bounded by the tuples that the type parser lets nest, and by `check_array_dimensions`.
pub fn show(value: &DynSolValue) -> String {
    let list = |items: &[DynSolValue]| items.iter().map(show).collect::<Vec<_>>().join(", ");
    match value {
        DynSolValue::Bool(value) => value.to_string(),
        DynSolValue::Int(value, _) => value.to_string(),
        DynSolValue::Uint(value, _) => value.to_string(),
        DynSolValue::Address(address) => address.to_string(),
        DynSolValue::Function(function) => function.to_string(),
        DynSolValue::FixedBytes(word, size) => hex::encode_prefixed(&word[..*size]),
        DynSolValue::Bytes(bytes) => hex::encode_prefixed(bytes),
        DynSolValue::String(text) => format!("{text:?}"),
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) => format!("[{}]", list(items)),
        tuple => format!("({})", list(tuple.as_fixed_seq().unwrap_or_default())),
    }
}
