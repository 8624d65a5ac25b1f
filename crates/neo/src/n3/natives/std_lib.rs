//! `StdLib`: encodings and text.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use num_bigint::{BigInt, Sign};
use pila_neovm::{Fault, Inspect};
use unicode_segmentation::UnicodeSegmentation;

use super::Table;
use crate::{
    Value,
    n3::{
        engine::{Done, Flags, InteropContext, Limited},
        item_json,
        serialization::{MAX_ITEM_SIZE, serialize_item},
    },
};

const NONE: Flags = Flags::NONE;

pub(super) const TABLE: Table = Table {
    name: "StdLib",
    id: -2,
    standards: &[],
    events: &[],
    methods: &[
        ("serialize(item: Any) ByteArray", 1 << 12, NONE, |ic| {
            let item = ic.argument(0)?;
            Ok(serialize_item(ic.vm.heap(), item, MAX_ITEM_SIZE)?.1.into())
        }),
        ("deserialize(data: ByteArray) Any", 1 << 14, NONE, |ic| {
            let bytes: Vec<u8> = ic.argument(0)?;
            ic.return_deserialized(&bytes)
        }),
        ("jsonSerialize(item: Any) ByteArray", 1 << 12, NONE, |ic| {
            let item = ic.argument(0)?;
            item_json::to_json(ic.vm.heap(), item).map(Value::from)
        }),
        ("jsonDeserialize(json: ByteArray) Any", 1 << 14, NONE, |ic| {
            item_json::from_json(&ic.argument::<Vec<u8>>(0)?)
        }),
        ("itoa(value: Integer) String", 1 << 12, NONE, itoa),
        ("itoa(value: Integer, base: Integer) String", 1 << 12, NONE, itoa),
        ("atoi(value: String) Integer", 1 << 6, NONE, atoi),
        ("atoi(value: String, base: Integer) Integer", 1 << 6, NONE, atoi),
        ("base64Encode(data: ByteArray) String", 1 << 5, NONE, |ic| {
            Ok(BASE64_STANDARD.encode(bytes(ic, 0)?).into())
        }),
        ("base64Decode(s: String) ByteArray", 1 << 5, NONE, |ic| {
            from_base64(&text(ic)?, DecodePaddingMode::RequireCanonical).map(Value::from)
        }),
        ("base64UrlEncode(data: String) String", 1 << 5, NONE, |ic| {
            Ok(BASE64_URL_SAFE_NO_PAD.encode(text(ic)?).into())
        }),
        ("base64UrlDecode(s: String) String", 1 << 5, NONE, |ic| {
            let bytes = from_base64(
                &text(ic)?.replace('-', "+").replace('_', "/"),
                DecodePaddingMode::Indifferent,
            )?;
            Ok(String::from_utf8_lossy(&bytes).into_owned().into())
        }),
        ("base58Encode(data: ByteArray) String", 1 << 13, NONE, |ic| {
            Ok(bs58::encode(bytes(ic, 0)?).into_string().into())
        }),
        ("base58Decode(s: String) ByteArray", 1 << 10, NONE, |ic| {
            decoded(bs58::decode(text(ic)?).into_vec())
        }),
        ("base58CheckEncode(data: ByteArray) String", 1 << 16, NONE, |ic| {
            Ok(bs58::encode(bytes(ic, 0)?).with_check().into_string().into())
        }),
        ("base58CheckDecode(s: String) ByteArray", 1 << 16, NONE, |ic| {
            decoded(bs58::decode(text(ic)?).with_check(None).into_vec())
        }),
        ("hexEncode(bytes: ByteArray) String", 1 << 5, NONE, |ic| {
            Ok(const_hex::encode(bytes(ic, 0)?).into())
        }),
        // The hex library would accept a `0x` prefix, which Neo does not.
        ("hexDecode(str: String) ByteArray", 1 << 5, NONE, |ic| {
            decoded(const_hex::decode(text(ic)?.replace(['x', 'X'], "?")))
        }),
        ("memoryCompare(str1: ByteArray, str2: ByteArray) Integer", 1 << 5, NONE, |ic| {
            Ok((bytes(ic, 0)?.cmp(&bytes(ic, 1)?) as i32).into())
        }),
        ("memorySearch(mem: ByteArray, value: ByteArray) Integer", 1 << 6, NONE, search),
        (
            "memorySearch(mem: ByteArray, value: ByteArray, start: Integer) Integer",
            1 << 6,
            NONE,
            search,
        ),
        (
            "memorySearch(mem: ByteArray, value: ByteArray, start: Integer, backward: Boolean) Integer",
            1 << 6,
            NONE,
            search,
        ),
        ("stringSplit(str: String, separator: String) Array", 1 << 8, NONE, split),
        (
            "stringSplit(str: String, separator: String, removeEmptyEntries: Boolean) Array",
            1 << 8,
            NONE,
            split,
        ),
        ("strLen(str: String) Integer", 1 << 8, NONE, |ic| {
            Ok(text(ic)?.graphemes(true).count().into())
        }),
    ],
};

const MALFORMED: Fault = Fault::Invalid("the text is not in that encoding");

fn bytes(ic: &mut InteropContext<'_>, index: usize) -> Done<Vec<u8>> {
    ic.argument(index).map(|Limited(bytes)| bytes)
}

fn text(ic: &mut InteropContext<'_>) -> Done<String> {
    ic.argument(0).map(|Limited(text)| text)
}

fn decoded<E>(result: Result<Vec<u8>, E>) -> Done<Value> {
    result.map(Value::from).map_err(|_| MALFORMED)
}

/// .NET ignores white space, and trailing bits that belong to no byte.
fn from_base64(text: &str, padding: DecodePaddingMode) -> Done<Vec<u8>> {
    let config = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(padding);
    GeneralPurpose::new(&alphabet::STANDARD, config)
        .decode(text.replace([' ', '\t', '\r', '\n'], ""))
        .map_err(|_| MALFORMED)
}

fn is_hex(ic: &mut InteropContext<'_>) -> Done<bool> {
    match ic.optional_argument::<i32>(1)?.unwrap_or(10) {
        base @ (10 | 16) => Ok(base == 16),
        _ => Err(Fault::Invalid("the base must be 10 or 16")),
    }
}

/// Hex is in two's complement, with as few digits as keep the sign.
fn itoa(ic: &mut InteropContext<'_>) -> Done<Value> {
    let number: BigInt = ic.argument(0)?;
    if !is_hex(ic)? {
        return Ok(number.to_string().into());
    }
    let digits = const_hex::encode(number.to_signed_bytes_be());
    let sign_digit = if number.sign() == Sign::Minus { 'f' } else { '0' };
    let next_has_sign = digits.as_bytes()[1] >= b'8';
    let is_spare = digits.starts_with(sign_digit) && next_has_sign == (sign_digit == 'f');
    Ok(digits[usize::from(is_spare)..].into())
}

fn atoi(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (text, is_hex) = (text(ic)?, is_hex(ic)?);
    // .NET ignores zero bytes after a number.
    let text = text.trim_end_matches('\0');
    let (digits, radix) =
        if is_hex { (text, 16) } else { (text.strip_prefix(['+', '-']).unwrap_or(text), 10) };
    let number = BigInt::parse_bytes(text.as_bytes(), radix)
        .filter(|_| digits.chars().all(|digit| digit.is_digit(radix)));
    let number = number.ok_or(Fault::Invalid("the text is not a number"))?;
    let is_negative = is_hex && text.as_bytes()[0] >= b'8';
    Ok(if is_negative { number - (BigInt::from(1) << (4 * text.len())) } else { number }.into())
}

fn search(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (memory, wanted): (_, Vec<u8>) = (bytes(ic, 0)?, ic.argument(1)?);
    let start = ic.optional_argument::<i32>(2)?.unwrap_or(0);
    let is_backward = ic.optional_argument(3)?.unwrap_or(false);
    let start = usize::try_from(start)
        .ok()
        .filter(|&start| start <= memory.len())
        .ok_or(Fault::OutOfRange("the start"))?;
    let found = if is_backward {
        (0..=start).rfind(|&at| memory[at..start].starts_with(&wanted))
    } else {
        (start..=memory.len()).find(|&at| memory[at..].starts_with(&wanted))
    };
    Ok(found.map_or(-1, |at| at as i32).into())
}

/// An empty separator splits nothing.
fn split(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (text, separator): (_, String) = (text(ic)?, ic.argument(1)?);
    let drops_empty = ic.optional_argument(2)?.unwrap_or(false);
    let parts = text.splitn(if separator.is_empty() { 1 } else { usize::MAX }, &separator);
    Ok(Value::array(parts.filter(|part| !(drops_empty && part.is_empty()))))
}
