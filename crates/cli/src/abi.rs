//! Typed arguments into call data, and results, events and errors into text.

use std::{collections::HashSet, iter::repeat_n, sync::LazyLock};

use alloy_dyn_abi::{DynSolType, DynSolValue, EventExt, FunctionExt, JsonAbiExt, Specifier};
use alloy_json_abi::{Error, Event, Function, JsonAbi, Param};
use alloy_primitives::{Address, Log, U256, hex};
use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::{input, output::printable};

/// Decoded even without an ABI. A token's third value is indexed for an NFT, and not for a coin.
const STANDARD_EVENTS: [&str; 5] = [
    "Transfer(address indexed from, address indexed to, uint256 value)",
    "Transfer(address indexed from, address indexed to, uint256 indexed tokenId)",
    "Approval(address indexed owner, address indexed spender, uint256 value)",
    "Approval(address indexed owner, address indexed approved, uint256 indexed tokenId)",
    "ApprovalForAll(address indexed owner, address indexed operator, bool approved)",
];

/// The function that `--call` names, given so many arguments.
pub(crate) fn function(abi: Option<&JsonAbi>, name: &str, arguments: usize) -> Result<Function> {
    let known = || abi.into_iter().flat_map(JsonAbi::functions);
    let signatures = |functions: &mut dyn Iterator<Item = &Function>| {
        functions.map(Function::signature).collect::<Vec<_>>().join(", ")
    };
    let name = name.trim();
    if name.contains('(') {
        pila_node::check_array_dimensions(name)?;
        let malformed =
            || format!("{name:?} is not a signature such as 'transfer(address,uint256)'");
        let mut given = Function::parse(name).ok().with_context(malformed)?;
        // The selector is of the full names: `uint` counts as `uint256`.
        for param in &mut given.inputs {
            let ty = param.resolve().ok().with_context(malformed)?;
            *param = Param {
                name: param.name.clone(),
                ..Param::parse(&ty.sol_type_name()).ok().with_context(malformed)?
            };
        }
        let declared = known()
            .find(|function| given.outputs.is_empty() && function.selector() == given.selector());
        return Ok(declared.cloned().unwrap_or(given));
    }
    ensure!(
        abi.is_some(),
        "there is no ABI to tell the types of {name}; give its signature, such as '{name}(uint256)', or pass --abi"
    );
    let named: Vec<_> = known().filter(|function| function.name == name).collect();
    let fitting: Vec<_> =
        named.iter().copied().filter(|function| function.inputs.len() == arguments).collect();
    match (&named[..], &fitting[..]) {
        ([], _) => bail!("the ABI has no function {name}; it has: {}", signatures(&mut known())),
        (&[only], _) | (_, &[only]) => Ok(only.clone()),
        _ => bail!("{name} is overloaded; give one of: {}", signatures(&mut named.into_iter())),
    }
}

pub(crate) fn encode_call(function: &Function, arguments: &[String]) -> Result<Vec<u8>> {
    let encoded = encode(&function.signature(), &function.inputs, arguments)?;
    Ok([&function.selector()[..], &encoded].concat())
}

/// Types come from a first argument such as `(uint256,string)`, or from the ABI. One argument can
/// also be all of them, encoded.
pub(crate) fn encode_constructor(abi: Option<&JsonAbi>, arguments: &[String]) -> Result<Vec<u8>> {
    const WHAT: &str = "the constructor (--constructor-args)";
    if let Some((types, rest)) = arguments.split_first()
        && pila_node::check_array_dimensions(types).is_ok()
        && let Ok(given) =
            Function::parse(&format!("f{}", types.trim().trim_start_matches("constructor")))
        && types.trim().ends_with(')')
        && given.name == "f"
        && given.inputs.iter().all(|param| param.resolve().is_ok())
    {
        return encode(WHAT, &given.inputs, rest);
    }
    let encoded = match arguments {
        [only] => input::hex::decode(only)
            .ok()
            .filter(|bytes| !bytes.is_empty() && bytes.len().is_multiple_of(32)),
        _ => None,
    };
    let Some(abi) = abi else {
        return encoded.or(arguments.is_empty().then(Vec::new)).context(
            "there is no ABI to tell the constructor's types; give them first, as in \
             --constructor-args '(uint256,string)' 1 abc, or give all arguments encoded as hex",
        );
    };
    let inputs = abi.constructor().map_or(&[][..], |constructor| &constructor.inputs);
    encode(WHAT, inputs, arguments).or_else(|error| encoded.ok_or(error))
}

fn encode(what: &str, params: &[Param], arguments: &[String]) -> Result<Vec<u8>> {
    if params.len() != arguments.len() {
        let wanted: Vec<_> = params
            .iter()
            .map(|param| format!("{} {}", param.selector_type(), param.name).trim().to_owned())
            .collect();
        let plural = if params.len() == 1 { "" } else { "s" };
        bail!(
            "{what} takes {} argument{plural} ({}), not {}",
            params.len(),
            wanted.join(", "),
            arguments.len()
        );
    }
    let values = params.iter().zip(arguments).zip(1..).map(|((param, text), place)| {
        let ty = param.resolve()?;
        if ty == DynSolType::String {
            return Ok(DynSolValue::String(text.clone()));
        }
        let is_number = matches!(ty, DynSolType::Uint(_) | DynSolType::Int(_));
        let value = ty
            .coerce_str(&if is_number {
                text.trim().replace('_', "")
            } else {
                text.trim().to_owned()
            })
            .map_err(|error| {
                // The parser's message starts with the text, and a caret under it.
                let cause = error
                    .to_string()
                    .lines()
                    .skip_while(|line| line.trim() != "^")
                    .skip(1)
                    .map(|line| format!(": {line}"))
                    .collect::<String>();
                anyhow!("argument {place} of {what}, {text:?}, is not a valid {ty}{cause}")
            })?;
        check_checksums(text, &value).with_context(|| format!("argument {place} of {what}"))?;
        Ok(value)
    });
    Ok(DynSolValue::Tuple(values.collect::<Result<_>>()?).abi_encode_params())
}

/// Checks each address of `value` as it is spelled in the `text` that the value was read from.
fn check_checksums(text: &str, value: &DynSolValue) -> Result<()> {
    let (mut addresses, mut unvisited) = (HashSet::new(), vec![value]);
    while let Some(value) = unvisited.pop() {
        addresses.extend(value.as_address());
        unvisited.extend(value.as_array().or(value.as_fixed_seq()).unwrap_or_default());
    }
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.parse::<Address>().is_ok_and(|address| addresses.contains(&address)))
        .try_for_each(|word| input::values::address(word).map(drop))
}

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
/// can make a little data decode to gigabytes. Gives the size of the values' heads.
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
            DynSolType::Tuple(fields) => check_layout(fields.iter(), body, words)?,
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

/// `None` if the function declares no results, or the output is not what it declares.
pub(crate) fn describe_output(function: &Function, output: &[u8]) -> Option<String> {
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

/// A log of the contract that has this ABI.
pub(crate) fn describe_log(abi: Option<&JsonAbi>, log: &Log) -> Option<String> {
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

fn describe_event<'a>(candidates: impl Iterator<Item = &'a Event>, log: &Log) -> Option<String> {
    candidates.filter(|event| Some(&event.selector()) == log.topics().first()).find_map(|event| {
        let values =
            decoded(event.inputs.iter().filter(|param| !param.indexed), &log.data.data, || {
                let parts = event.decode_log(&log.data).ok()?;
                let (mut indexed, mut body) = (parts.indexed.into_iter(), parts.body.into_iter());
                event
                    .inputs
                    .iter()
                    .map(|param| if param.indexed { indexed.next() } else { body.next() })
                    .collect()
            })?;
        let names = event.inputs.iter().map(|param| param.name.as_str());
        Some(format!("{}({})", printable(&event.name), named_values(names, &values)))
    })
}

/// Why a contract reverted.
pub(crate) enum Reason {
    /// As the contract gave it, not yet safe to print.
    Message(String),
    /// A panic or a custom error.
    Described(String),
}

pub(crate) fn revert_reason(abi: Option<&JsonAbi>, data: &[u8]) -> Option<Reason> {
    let (selector, arguments) = data.split_first_chunk::<4>()?;
    let built_in = ["Error(string)", "Panic(uint256)"]
        .into_iter()
        .filter_map(|error| Error::parse(error).ok());
    let error = built_in
        .chain(abi.into_iter().flat_map(JsonAbi::errors).cloned())
        .find(|error| error.selector() == selector)?;
    let values = decoded(&error.inputs, arguments, || error.abi_decode_input(arguments).ok())?;
    Some(match (error.name.as_str(), &values[..]) {
        ("Error", [DynSolValue::String(message)]) => Reason::Message(message.clone()),
        ("Panic", [DynSolValue::Uint(code, _)]) => {
            Reason::Described(format!("panic {code:#04x}: {}", panic_cause(*code)))
        }
        _ => {
            let names = error.inputs.iter().map(|param| param.name.as_str());
            Reason::Described(format!(
                "{}({})",
                printable(&error.name),
                named_values(names, &values)
            ))
        }
    })
}

fn panic_cause(code: U256) -> &'static str {
    match code.saturating_to::<u8>() {
        0x00 => "generic panic",
        0x01 => "assertion failed",
        0x11 => "arithmetic overflow or underflow",
        0x12 => "division or modulo by zero",
        0x21 => "invalid enum value",
        0x22 => "corrupt byte array in storage",
        0x31 => "pop from an empty array",
        0x32 => "array index out of bounds",
        0x41 => "too much memory allocated",
        0x51 => "call to an uninitialised function",
        _ => "unknown code",
    }
}

fn named_values<'a>(names: impl Iterator<Item = &'a str>, values: &[DynSolValue]) -> String {
    let named = |(name, value): (&str, _)| match name {
        "" => show(value),
        _ => format!("{}: {}", printable(name), show(value)),
    };
    names.zip(values).map(named).collect::<Vec<_>>().join(", ")
}

/// Recursion is bounded by the tuples that the type parser lets nest, and by `check_array_dimensions`.
fn show(value: &DynSolValue) -> String {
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
