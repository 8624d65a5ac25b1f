//! Constants, and constant folding.

use std::rc::Rc;

use num_bigint::{BigInt, Sign};
use pila_neo_format::{Dialect, ItemType};

use super::{Function, Inst, Op, Prim, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Const {
    Null,
    Bool(bool),
    Int(BigInt),
    Bytes(Rc<[u8]>),
}

macro_rules! const_from {
    ($($type:ty => |$value:ident| $constant:expr;)*) => {$(
        impl From<$type> for Const {
            fn from($value: $type) -> Self {
                $constant
            }
        }
    )*};
}

const_from! {
    bool => |value| Self::Bool(value);
    i32 => |value| Self::Int(value.into());
    i128 => |value| Self::Int(value.into());
    usize => |value| Self::Int(value.into());
    BigInt => |value| Self::Int(value);
    &[u8] => |value| Self::Bytes(value.into());
    Vec<u8> => |value| Self::Bytes(value.into());
    &str => |value| Self::Bytes(value.as_bytes().into());
}

/// Both machines' integers have at most this many bytes.
const INTEGER_BYTES: usize = 32;

/// Folding must not grow the script by more than a call would.
const MAX_FOLDED_BYTES: usize = 255;

impl Const {
    /// What `NEWARRAY_T` fills an array with.
    pub fn default_of(kind: ItemType) -> Self {
        match kind {
            ItemType::Integer => 0.into(),
            ItemType::Boolean => false.into(),
            _ => Self::Null,
        }
    }

    pub fn as_small(&self) -> Option<i128> {
        if let Self::Int(value) = self { value.try_into().ok() } else { None }
    }

    /// The integer that arithmetic would read from this constant.
    pub fn as_integer(&self) -> Option<BigInt> {
        match self {
            Self::Bool(value) => Some(u8::from(*value).into()),
            Self::Int(value) => Some(value.clone()),
            Self::Bytes(bytes) if bytes.len() <= INTEGER_BYTES => {
                Some(BigInt::from_signed_bytes_le(bytes))
            }
            _ => None,
        }
    }

    /// The truth value that a conditional jump would read.
    pub fn as_truth(&self) -> Option<bool> {
        if *self == Self::Null {
            Some(false)
        } else {
            Some(self.as_integer()?.sign() != Sign::NoSign)
        }
    }

    /// The bytes that `CAT` would read. The machines differ on null, false and zero.
    pub fn as_bytes(&self, dialect: Dialect) -> Option<Vec<u8>> {
        match (self, dialect) {
            (Self::Bytes(bytes), _) => Some(bytes.to_vec()),
            (Self::Int(value), _) if value.sign() != Sign::NoSign => {
                Some(value.to_signed_bytes_le())
            }
            (Self::Int(_), Dialect::N3) | (Self::Null, Dialect::Legacy) => Some(Vec::new()),
            (Self::Bool(value), Dialect::N3) => Some(vec![u8::from(*value)]),
            _ => None,
        }
    }

    pub fn fits_the_machine(&self) -> bool {
        !matches!(self, Self::Int(value) if value.to_signed_bytes_le().len() > INTEGER_BYTES)
    }

    fn item_type(&self) -> ItemType {
        match self {
            Self::Null => ItemType::Any,
            Self::Bool(_) => ItemType::Boolean,
            Self::Int(_) => ItemType::Integer,
            Self::Bytes(_) => ItemType::ByteString,
        }
    }
}

/// An integer type of at most 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Width {
    pub bits: u32,
    pub is_signed: bool,
}

impl Width {
    pub const fn signed(bits: u32) -> Self {
        Self { bits, is_signed: true }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, is_signed: false }
    }

    pub fn min(self) -> i128 {
        if self.is_signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + self.mask()
    }

    pub fn mask(self) -> i128 {
        (1 << self.bits) - 1
    }

    pub fn wrap(self, value: BigInt) -> BigInt {
        ((value - self.min()) & BigInt::from(self.mask())) + self.min()
    }
}

/// The result, if the arguments are constants and the machine would not fault.
pub(crate) fn fold(op: &Op, args: &[&Const], dialect: Dialect) -> Option<Const> {
    let is_n3 = dialect == Dialect::N3;
    let result = match (op, args) {
        (Op::Wrap(width), [value]) => width.wrap(value.as_integer()?).into(),
        (Op::Fits(width), [value]) => {
            value.as_integer().map(|it| width.wrap(it.clone()) == it)?.into()
        }
        (Op::IsType(kind), [value]) => (value.item_type() == *kind).into(),
        (Op::Convert(_), [Const::Null]) if is_n3 => Const::Null,
        (Op::IntegerOrZero, [Const::Null]) => 0.into(),
        (Op::Convert(ItemType::Integer) | Op::IntegerOrZero, [value]) => value.as_integer()?.into(),
        (Op::Convert(ItemType::Boolean), [value]) => value.as_truth()?.into(),
        (Op::Convert(ItemType::ByteString), [value]) => value.as_bytes(dialect)?.into(),
        (Op::ByteAt | Op::Prim(Prim::PickItem), [Const::Bytes(bytes), index]) => {
            usize::from(*bytes.get(usize::try_from(index.as_small()?).ok()?)?).into()
        }
        (Op::Prim(Prim::Size), [Const::Bytes(bytes)]) => bytes.len().into(),
        (Op::Prim(Prim::IsNull), [value]) if is_n3 => (**value == Const::Null).into(),
        (Op::Prim(Prim::IsNull), [value]) => value.as_bytes(dialect)?.is_empty().into(),
        (Op::Prim(Prim::Equal), [a, b]) if is_n3 => (a == b).into(),
        (Op::Prim(Prim::Equal), [a, b]) => (a.as_bytes(dialect)? == b.as_bytes(dialect)?).into(),
        (Op::Prim(Prim::Not), [value]) => (!value.as_truth()?).into(),
        (Op::Prim(Prim::BoolAnd), [a, b]) => (a.as_truth()? & b.as_truth()?).into(),
        (Op::Prim(Prim::BoolOr), [a, b]) => (a.as_truth()? | b.as_truth()?).into(),
        (Op::Prim(prim), _) => {
            let integers: Option<Vec<_>> = args.iter().map(|arg| arg.as_integer()).collect();
            calculate(prim.faulting_on_null().unwrap_or(*prim), &integers?)?
        }
        _ => return None,
    };
    Some(result).filter(Const::fits_the_machine)
}

fn calculate(prim: Prim, args: &[BigInt]) -> Option<Const> {
    let count = |value: &BigInt| u32::try_from(value).ok().filter(|&count| count <= 256);
    Some(match (prim, args) {
        (Prim::Add, [a, b]) => (a + b).into(),
        (Prim::Sub, [a, b]) => (a - b).into(),
        (Prim::Mul, [a, b]) => (a * b).into(),
        (Prim::Div, [a, b]) => a.checked_div(b)?.into(),
        (Prim::Mod, [a, b]) => (a - a.checked_div(b)? * b).into(),
        (Prim::Negate, [a]) => (-a).into(),
        (Prim::Abs, [a]) => BigInt::from(a.magnitude().clone()).into(),
        (Prim::Sign, [a]) => (a.sign().cmp(&Sign::NoSign) as i32).into(),
        (Prim::Min, [a, b]) => a.min(b).clone().into(),
        (Prim::Max, [a, b]) => a.max(b).clone().into(),
        (Prim::Pow, [a, b]) => a.pow(count(b)?).into(),
        (Prim::Shl, [a, b]) => (a << count(b)?).into(),
        (Prim::Shr, [a, b]) => (a >> count(b)?).into(),
        (Prim::And, [a, b]) => (a & b).into(),
        (Prim::Or, [a, b]) => (a | b).into(),
        (Prim::Xor, [a, b]) => (a ^ b).into(),
        (Prim::Invert, [a]) => (!a).into(),
        (Prim::NumEq, [a, b]) => (a == b).into(),
        (Prim::NumNe, [a, b]) => (a != b).into(),
        (Prim::Lt, [a, b]) => (a < b).into(),
        (Prim::Le, [a, b]) => (a <= b).into(),
        (Prim::Gt, [a, b]) => (a > b).into(),
        (Prim::Ge, [a, b]) => (a >= b).into(),
        (Prim::Within, [x, low, end]) => (low <= x && x < end).into(),
        _ => return None,
    })
}

/// Folds a store of a constant into the buffer that `last` has just created. Returns whether it
/// did.
pub(crate) fn patch_buffer(function: &mut Function, last: &mut Inst, store: &[Value]) -> bool {
    let patched = || {
        let &[buffer, index, byte] = store else { return None };
        let mut bytes = match (&last.op, function.constant(*last.args.first()?)?) {
            _ if last.result != Some(buffer) => return None,
            (Op::Convert(ItemType::Buffer), Const::Bytes(bytes)) => bytes.to_vec(),
            (Op::Prim(Prim::NewBuffer), size) => {
                vec![
                    0;
                    usize::try_from(size.as_small()?).ok().filter(|&it| it <= MAX_FOLDED_BYTES)?
                ]
            }
            _ => return None,
        };
        let byte = u8::try_from(function.small_constant(byte)?).ok()?;
        *bytes.get_mut(usize::try_from(function.small_constant(index)?).ok()?)? = byte;
        Some(bytes)
    };
    let Some(bytes) = patched() else { return false };
    last.op = Op::Convert(ItemType::Buffer);
    last.args = vec![function.intern(bytes)];
    true
}
