//! The opcodes that pop a fixed number of items, push one, and have no side effects.

use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo_format::{ItemType, n3::*};

use super::{MAX_ITEM_SIZE, Rules, equality};
use crate::{
    Fault, Handle, Heap, Item, View,
    fault::require,
    integer::{Arithmetic, Comparison, Integer},
    item::Span,
    map::Found,
};

const MAX_KEY_SIZE: usize = 64;
const NO_INTEGER: Fault = Fault::Expected("an integer");

pub(super) enum Failure {
    Fault(Fault),
    /// An exception that the script can catch. It can also read the text, so the reference VM's
    /// wording is consensus.
    Catchable(Box<str>),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

#[inline(always)]
pub(super) fn span(heap: &Heap, item: Item) -> Result<Span<'_>, Fault> {
    heap.span(item, &[], &[0])
}

#[inline(always)]
pub(super) fn integer(heap: &Heap, item: Item) -> Result<Integer, Fault> {
    heap.integer(item).ok_or(NO_INTEGER)
}

/// Reads an item as a number from 0 to `i32::MAX`.
#[inline(always)]
pub(super) fn count(heap: &Heap, item: Item, what: &'static str) -> Result<usize, Fault> {
    let value =
        if let Item::Integer(value) = item { Some(value) } else { integer(heap, item)?.to_i64() };
    match value {
        Some(value @ 0..=0x7fff_ffff) => Ok(value as usize),
        _ => Err(Fault::OutOfRange(what)),
    }
}

pub(super) fn truth(heap: &Heap, item: Item) -> Result<bool, Fault> {
    match item {
        Item::Null | Item::False | Item::Integer(0) => Ok(false),
        Item::Bytes(_) => {
            Ok(heap.integer(item).ok_or(Fault::TooLarge("a truth value of more than 32 bytes"))?
                != 0.into())
        }
        _ => Ok(true),
    }
}

#[inline]
pub(super) fn type_of(item: Item) -> ItemType {
    match item {
        Item::Null => ItemType::Any,
        Item::False | Item::True => ItemType::Boolean,
        Item::Integer(_) | Item::WideInteger(_) | Item::HugeInteger(_) => ItemType::Integer,
        Item::Bytes(_) => ItemType::ByteString,
        Item::Buffer(_) => ItemType::Buffer,
        Item::Pointer(_) => ItemType::Pointer,
        Item::Interop(_) => ItemType::InteropInterface,
        Item::Array(_) => ItemType::Array,
        Item::Struct(_) => ItemType::Struct,
        Item::Map(_) => ItemType::Map,
    }
}

#[inline]
fn is_primitive(item: Item) -> bool {
    matches!(type_of(item), ItemType::Boolean | ItemType::Integer | ItemType::ByteString)
}

#[inline]
pub(super) fn primitive(item: Item) -> Result<Item, Fault> {
    require(is_primitive(item), || Fault::Expected("a boolean, an integer or a byte string"))
        .map(|()| item)
}

pub(super) fn arithmetic(opcode: u8) -> Option<Arithmetic> {
    Some(match opcode {
        ADD => Arithmetic::Add,
        SUB => Arithmetic::Sub,
        MUL => Arithmetic::Mul,
        DIV => Arithmetic::Div,
        MOD => Arithmetic::Mod,
        AND => Arithmetic::And,
        OR => Arithmetic::Or,
        XOR => Arithmetic::Xor,
        SHL => Arithmetic::Shl,
        SHR => Arithmetic::Shr,
        MIN => Arithmetic::Min,
        MAX => Arithmetic::Max,
        _ => return None,
    })
}

pub(super) fn comparison(opcode: u8) -> Option<Comparison> {
    Some(match opcode {
        NUMEQUAL => Comparison::EQ,
        NUMNOTEQUAL => Comparison::NE,
        LT => Comparison::LT,
        LE => Comparison::LE,
        GT => Comparison::GT,
        GE => Comparison::GE,
        _ => return None,
    })
}

/// `None` for an opcode that [`apply`] does not know.
pub(super) fn input_count(opcode: u8) -> Option<usize> {
    match opcode {
        NEWBUFFER | INVERT | SIGN..=DEC | SQRT | NOT | NZ | SIZE | ISNULL | ISTYPE | CONVERT => {
            Some(1)
        }
        CAT
        | LEFT
        | RIGHT
        | AND..=XOR
        | EQUAL
        | NOTEQUAL
        | ADD..=POW
        | SHL
        | SHR
        | BOOLAND
        | BOOLOR
        | NUMEQUAL..=MAX
        | HASKEY
        | PICKITEM => Some(2),
        SUBSTR | MODMUL | MODPOW | WITHIN => Some(3),
        _ => None,
    }
}

/// `inputs` are bottom first.
#[inline(always)]
pub(super) fn apply(
    rules: &Rules,
    heap: &mut Heap,
    opcode: u8,
    operand: u8,
    inputs: &[Item],
) -> Result<Item, Failure> {
    Ok(match (opcode, inputs) {
        (NEWBUFFER, &[size]) => {
            let size = count(heap, size, "the size")?;
            require(size <= MAX_ITEM_SIZE, || Fault::TooLarge("the buffer"))?;
            Item::Buffer(heap.add_bytes(size, |_, bytes| bytes.resize(size, 0)))
        }
        (CAT, &[Item::Bytes(a) | Item::Buffer(a), Item::Bytes(b) | Item::Buffer(b)])
            if heap.bytes(a).len() + heap.bytes(b).len() <= MAX_ITEM_SIZE =>
        {
            Item::Buffer(heap.join_bytes(a, b))
        }
        (CAT, &[left, right]) => {
            let len = span(heap, left)?.len() + span(heap, right)?.len();
            require(len <= MAX_ITEM_SIZE, || Fault::TooLarge("the buffer"))?;
            Item::Buffer(heap.add_bytes(len, |heap, bytes| {
                for part in [left, right] {
                    bytes.extend_from_slice(span(heap, part).as_deref().unwrap_or_default());
                }
            }))
        }
        (SUBSTR, &[text, start, len]) => Item::Buffer(part(
            heap,
            text,
            count(heap, start, "the index")?,
            count(heap, len, "the count")?,
        )?),
        (LEFT, &[text, len]) => Item::Buffer(part(heap, text, 0, count(heap, len, "the count")?)?),
        (RIGHT, &[text, len]) => {
            let len = count(heap, len, "the count")?;
            Item::Buffer(part(heap, text, span(heap, text)?.len().saturating_sub(len), len)?)
        }

        (EQUAL | NOTEQUAL, &[left, right]) => {
            (equality::are_equal(heap, left, right)? == (opcode == EQUAL)).into()
        }
        (NOT, &[item]) => (!truth(heap, item)?).into(),
        (BOOLAND, &[left, right]) => (truth(heap, left)? & truth(heap, right)?).into(),
        (BOOLOR, &[left, right]) => (truth(heap, left)? | truth(heap, right)?).into(),
        (LT..=GE, &[Item::Null, _] | &[_, Item::Null]) => Item::False,

        (SIZE, &[item]) => Item::Integer(match item {
            Item::Array(list) | Item::Struct(list) => heap.list(list).len(),
            Item::Map(map) => heap.map(map).len(),
            _ => span(heap, item)?.len(),
        } as i64),
        (HASKEY, &[holder, key]) => has_key(rules, heap, holder, primitive(key)?)?.into(),
        (PICKITEM, &[holder, key]) => pick(rules, heap, holder, primitive(key)?)?,
        (ISNULL, &[item]) => (item == Item::Null).into(),
        (ISTYPE, &[item]) => (type_of(item) == real_type(operand)?).into(),
        (CONVERT, &[item]) => convert(heap, item, real_type(operand)?)?,
        _ => on_integers(heap, opcode, inputs)?,
    })
}

#[inline(never)]
fn on_integers(heap: &mut Heap, opcode: u8, inputs: &[Item]) -> Result<Item, Fault> {
    let mut values = [Integer::default(); 3];
    for (value, &input) in values.iter_mut().zip(inputs) {
        let Some(integer) = heap.integer(input) else { return Err(NO_INTEGER) };
        *value = integer;
    }
    let [a, b, c] = values;
    let zero = Integer::default();
    let result = match opcode {
        _ if let Some(test) = comparison(opcode) => return Ok(test.holds(a.cmp(&b)).into()),
        _ if let Some(operation) = arithmetic(opcode) => return heap.calculate(operation, a, b),
        NZ => return Ok((a != zero).into()),
        WITHIN => return Ok((b <= a && a < c).into()),
        SIGN => (a.cmp(&zero) as i64).into(),
        INVERT => Arithmetic::Xor.wide(a, (-1).into())?,
        ABS if !a.is_negative() => a,
        ABS | NEGATE => Arithmetic::Sub.wide(zero, a)?,
        INC => Arithmetic::Add.wide(a, 1.into())?,
        DEC => Arithmetic::Sub.wide(a, 1.into())?,
        POW => a.pow(b)?,
        SQRT => a.sqrt()?,
        MODMUL => a.mul_mod(b, c)?,
        _ => a.pow_mod(b, c)?,
    };
    Ok(heap.add_integer(result))
}

/// The item that `PUSHINT…` or `PUSHDATA…` pushes.
#[inline]
pub(super) fn constant(heap: &mut Heap, opcode: u8, operand: &[u8]) -> Item {
    match (opcode <= PUSHINT256).then(|| Integer::from_le_bytes(operand)).flatten() {
        Some(integer) => heap.add_integer(integer),
        None => heap.new_bytes(operand),
    }
}

/// `MEMCPY`, which changes nothing if it fails.
pub(super) fn copy_memory(
    heap: &mut Heap,
    target: Handle,
    to: usize,
    source: Item,
    from: usize,
    count: usize,
) -> Result<(), Fault> {
    require(from + count <= span(heap, source)?.len(), || Fault::OutOfRange("the source"))?;
    require(to + count <= heap.bytes(target).len(), || Fault::OutOfRange("the target"))?;
    let mut bytes = std::mem::take(heap.bytes_mut(target));
    if source == Item::Buffer(target) {
        bytes.copy_within(from..from + count, to);
    } else {
        bytes[to..to + count].copy_from_slice(&span(heap, source)?[from..from + count]);
    }
    *heap.bytes_mut(target) = bytes;
    Ok(())
}

/// A copy of some of an item's bytes.
#[inline(always)]
fn part(heap: &mut Heap, item: Item, start: usize, len: usize) -> Result<Handle, Fault> {
    if let Item::Bytes(source) | Item::Buffer(source) = item
        && start + len <= heap.bytes(source).len()
    {
        return Ok(heap.copy_bytes(source, start..start + len));
    }
    require(start + len <= span(heap, item)?.len(), || Fault::OutOfRange("the range"))?;
    Ok(heap.add_bytes(len, |heap, bytes| {
        bytes
            .extend_from_slice(&span(heap, item).as_deref().unwrap_or_default()[start..start + len])
    }))
}

#[inline]
pub(super) fn real_type(byte: u8) -> Result<ItemType, Fault> {
    match ItemType::from_byte(byte) {
        None | Some(ItemType::Any) => Err(Fault::Invalid("there is no such type")),
        Some(kind) => Ok(kind),
    }
}

#[inline(always)]
fn convert(heap: &mut Heap, item: Item, to: ItemType) -> Result<Item, Fault> {
    let has_bytes = is_primitive(item) || matches!(item, Item::Buffer(_));
    Ok(match (item, to) {
        _ if item == Item::Null || type_of(item) == to => item,
        (Item::Buffer(bytes), ItemType::ByteString) => {
            Item::Bytes(heap.copy_bytes(bytes, 0..heap.bytes(bytes).len()))
        }
        (_, ItemType::Boolean) => truth(heap, item)?.into(),
        (_, ItemType::Integer) if has_bytes => {
            let value = Integer::from_le_bytes(&span(heap, item)?)
                .ok_or(Fault::TooLarge("an integer of more than 32 bytes"))?;
            heap.add_integer(value)
        }
        (_, ItemType::ByteString | ItemType::Buffer) if has_bytes => {
            let copy = match span(heap, item)? {
                Span::Number(bytes, len) => heap.add_slice(&bytes[..len]),
                Span::Stored(_) => part(heap, item, 0, span(heap, item)?.len())?,
            };
            if to == ItemType::Buffer { Item::Buffer(copy) } else { Item::Bytes(copy) }
        }
        (Item::Array(list), ItemType::Struct) => Item::Struct(heap.copy_list(list)),
        (Item::Struct(list), ItemType::Array) => Item::Array(heap.copy_list(list)),
        _ => return Err(Fault::Invalid("the item cannot be converted to that type")),
    })
}

/// Looks up a primitive key. Keys of different types are never equal.
#[inline(always)]
pub(super) fn find(heap: &Heap, map: Handle, key: Item) -> Result<Found, Fault> {
    if let Item::Integer(value) = key {
        return Ok(heap.map(map).find(heap.hash(value), |other| other == key));
    }
    find_by_bytes(heap, map, key)
}

#[inline(never)]
fn find_by_bytes(heap: &Heap, map: Handle, key: Item) -> Result<Found, Fault> {
    if let Item::Bytes(handle) = key
        && let bytes = heap.bytes(handle)
        && bytes.len() <= MAX_KEY_SIZE
    {
        let is_key = |other| other == key || equality::are_same_value(heap, key, other);
        return Ok(heap.map(map).find(heap.hash(bytes), is_key));
    }
    let bytes = span(heap, key)?;
    require(bytes.len() <= MAX_KEY_SIZE, || Fault::TooLarge("a key of more than 64 bytes"))?;
    Ok(heap.map(map).find(heap.hash(&*bytes), |other| equality::are_same_value(heap, key, other)))
}

/// `key` as an index, if it is one below `len`. `holder` is the reference VM's name for the holder's type.
#[inline]
pub(super) fn index(
    rules: &Rules,
    heap: &Heap,
    key: Item,
    len: usize,
    holder: &str,
) -> Result<usize, Failure> {
    let small =
        if let Item::Integer(value) = key { Some(value) } else { integer(heap, key)?.to_i64() };
    match small {
        Some(index) if (index as u64) < len as u64 => Ok(index as usize),
        _ if !rules.wide_indices && small.is_none_or(|index| i32::try_from(index).is_err()) => {
            Err(Fault::OutOfRange("the index").into())
        }
        _ => {
            let index = num_bigint::BigInt::from_signed_bytes_le(&span(heap, key)?[..]);
            Err(Failure::Catchable(
                format!("The index of {holder} is out of range, {index}/[0, {len}).").into(),
            ))
        }
    }
}

fn has_key(rules: &Rules, heap: &Heap, holder: Item, key: Item) -> Result<bool, Fault> {
    let len = match holder {
        Item::Map(map) => return Ok(find(heap, map, key)?.is_ok()),
        Item::Array(list) | Item::Struct(list) => heap.list(list).len(),
        Item::Bytes(bytes) | Item::Buffer(bytes) => heap.bytes(bytes).len(),
        _ => return Err(Fault::Expected("a compound or bytes")),
    };
    let index = count(heap, key, "the index")?;
    require(!rules.bounded_haskey || index < MAX_ITEM_SIZE, || Fault::OutOfRange("the index"))
        .map(|()| index < len)
}

#[inline]
fn pick(rules: &Rules, heap: &Heap, holder: Item, key: Item) -> Result<Item, Failure> {
    match holder {
        Item::Array(list) | Item::Struct(list) => {
            Ok(heap.list(list)[index(rules, heap, key, heap.list(list).len(), "VMArray")?])
        }
        Item::Map(map) => find(heap, map, key)?
            .map(|at| heap.map(map).value(at))
            .map_err(|_| missing_key(heap, key)),
        _ => {
            let bytes = span(heap, holder)?;
            let name = if let Item::Buffer(_) = holder { "Buffer" } else { "PrimitiveType" };
            Ok(Item::Integer(bytes[index(rules, heap, key, bytes.len(), name)?].into()))
        }
    }
}

#[cold]
fn missing_key(heap: &Heap, key: Item) -> Failure {
    let key = match heap.view(key) {
        View::Integer(number) => number.to_string(),
        View::Bytes(bytes) => match str::from_utf8(bytes) {
            Ok(text) => format!("\"{text}\""),
            Err(_) => format!("\"Base64: {}\"", BASE64_STANDARD.encode(bytes)),
        },
        _ => if key == Item::True { "True" } else { "False" }.to_owned(),
    };
    Failure::Catchable(format!("Key {key} not found in Map.").into())
}
