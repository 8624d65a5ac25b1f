//! The arithmetic of both machines, on signed numbers of up to 32 bytes.
//!
//! Division truncates towards zero, and a remainder takes the sign of the dividend, as in .NET.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use ruint::aliases::U256;

use crate::{Fault, fault::require};

pub(crate) const MAX_SIZE: usize = 32;

const OVERFLOW: Fault = Fault::TooLarge("an integer of more than 32 bytes");

/// A signed 256-bit integer, in two's complement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Integer(U256);

/// An operation on two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    And,
    Or,
    Xor,
    /// Shifts are by 0 to 256 bits.
    Shl,
    Shr,
    Min,
    Max,
}

/// Defines a method that computes in a primitive type, and gives `None` if a wider one is needed.
macro_rules! in_primitive {
    ($name:ident, $type:ty) => {
        #[inline(always)]
        pub(crate) fn $name(self, left: $type, right: $type) -> Option<$type> {
            let is_shift = (0..<$type>::BITS as $type).contains(&right);
            match self {
                Self::Add => left.checked_add(right),
                Self::Sub => left.checked_sub(right),
                Self::Mul => left.checked_mul(right),
                Self::Div => left.checked_div(right),
                Self::Mod => left.checked_rem(right),
                Self::And => Some(left & right),
                Self::Or => Some(left | right),
                Self::Xor => Some(left ^ right),
                Self::Shl if is_shift && left << right >> right == left => Some(left << right),
                Self::Shr if is_shift => Some(left >> right),
                Self::Shl | Self::Shr => None,
                Self::Min => Some(left.min(right)),
                Self::Max => Some(left.max(right)),
            }
        }
    };
}

impl Arithmetic {
    in_primitive!(small, i64);
    // Most amounts of tokens with 18 decimals need this width.
    in_primitive!(medium, i128);

    #[inline(always)]
    pub(crate) fn wide(self, left: Integer, right: Integer) -> Result<Integer, Fault> {
        if let (Some(left), Some(right)) = (left.to_i128(), right.to_i128())
            && let Some(result) = self.medium(left, right)
        {
            return Ok(Integer::from_halves(result as u128, (result >> 127) as u128));
        }
        let (a, b) = (left.is_negative(), right.is_negative());
        require(!matches!(self, Self::Div | Self::Mod) || !right.0.is_zero(), || {
            Fault::DivisionByZero
        })?;
        let shift = || {
            right
                .to_i64()
                .filter(|bits| (0..=256).contains(bits))
                .map(|bits| bits as usize)
                .ok_or(Fault::OutOfRange("the shift"))
        };
        let unless_wrapped = |result: Integer, can_wrap: bool| {
            require(!can_wrap || result.is_negative() == a, || OVERFLOW).map(|()| result)
        };
        match self {
            Self::Add => unless_wrapped(left.wrapping_add(right, false), a == b),
            Self::Sub => unless_wrapped(left.wrapping_add(Integer(!right.0), true), a != b),
            Self::Mul => Integer::signed(a != b, product(left.magnitude(), right.magnitude())),
            Self::Div => Integer::signed(a != b, Some(left.magnitude() / right.magnitude())),
            Self::Mod => Integer::signed(a, Some(left.magnitude() % right.magnitude())),
            Self::And => Ok(Integer(left.0 & right.0)),
            Self::Or => Ok(Integer(left.0 | right.0)),
            Self::Xor => Ok(Integer(left.0 ^ right.0)),
            Self::Shl => {
                let magnitude = left.magnitude();
                let bits = shift()?;
                Integer::signed(a, (magnitude.leading_zeros() >= bits).then(|| magnitude << bits))
            }
            Self::Shr => Ok(left.shifted_right(shift()?)),
            Self::Min => Ok(left.min(right)),
            Self::Max => Ok(left.max(right)),
        }
    }
}

/// Which orderings of two integers make a comparison true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Comparison(u8);

impl Comparison {
    pub(crate) const LT: Self = Self(0b001);
    pub(crate) const EQ: Self = Self(0b010);
    pub(crate) const GT: Self = Self(0b100);
    pub(crate) const GE: Self = Self::LT.negated();
    pub(crate) const NE: Self = Self::EQ.negated();
    pub(crate) const LE: Self = Self::GT.negated();

    pub(crate) const fn negated(self) -> Self {
        Self(self.0 ^ 0b111)
    }

    /// Given the test `sign(x) <op> value`, returns the equivalent comparison of `x` with zero.
    pub(crate) fn of_sign(self, value: i64) -> Self {
        let bit = |sign: i64| u8::from(self.holds(sign.cmp(&value))) << (sign + 1);
        Self(bit(-1) | bit(0) | bit(1))
    }

    #[inline(always)]
    pub(crate) fn holds(self, ordering: Ordering) -> bool {
        self.0 >> (ordering as i8 + 1) & 1 == 1
    }
}

/// Returns `None` if the product does not fit.
#[inline(always)]
fn product(left: U256, right: U256) -> Option<U256> {
    let ((left, 0), (right, 0)) = (Integer(left).halves(), Integer(right).halves()) else {
        return left.checked_mul(right);
    };
    let (low, high) = left.carrying_mul(right, 0);
    Some(Integer::from_halves(low, high).0)
}

/// The length of the shortest encoding of an integer, which is at least one.
#[inline(always)]
pub(crate) fn small_size(value: i64) -> usize {
    let digits = (value ^ value >> 63) as u64;
    ((digits | 1).ilog2() + 1) as usize / 8 + 1
}

impl From<i64> for Integer {
    #[inline(always)]
    fn from(value: i64) -> Self {
        let fill = (value >> 63) as u64;
        Self(U256::from_limbs([value as u64, fill, fill, fill]))
    }
}

impl Ord for Integer {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        let (own, other) = (self.halves(), other.halves());
        (own.1 as i128, own.0).cmp(&(other.1 as i128, other.0))
    }
}

impl PartialOrd for Integer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Integer {
    /// Returns `None` for more than 32 bytes. An empty slice is zero.
    #[inline]
    pub(crate) fn from_le_bytes(bytes: &[u8]) -> Option<Self> {
        if bytes.len() <= 8 {
            return Some(pila_neo_format::binary::signed(bytes).into());
        }
        let mut all = [if bytes.last()? >> 7 == 1 { 0xff } else { 0 }; MAX_SIZE];
        all.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(Self(U256::from_le_bytes(all)))
    }

    /// Returns `None` for a number of more than 32 bytes.
    pub(crate) fn from_big(value: &BigInt) -> Option<Self> {
        let mut limbs = [0; 4];
        for (at, digit) in value.iter_u64_digits().enumerate() {
            *limbs.get_mut(at)? = digit;
        }
        Self::signed(value.sign() == Sign::Minus, Some(U256::from_limbs(limbs))).ok()
    }

    pub(crate) fn to_big(self) -> BigInt {
        let general = || BigInt::from_signed_bytes_le(&self.to_le_bytes().0);
        self.to_i128().map_or_else(general, BigInt::from)
    }

    /// All 32 bytes, and the length of the shortest encoding, which is at least one.
    #[inline]
    pub(crate) fn to_le_bytes(self) -> ([u8; MAX_SIZE], usize) {
        let digits = if self.is_negative() { !self.0 } else { self.0 };
        (self.0.to_le_bytes(), digits.bit_len() / 8 + 1)
    }

    #[inline(always)]
    pub(crate) fn to_i64(self) -> Option<i64> {
        let [low, a, b, c] = self.0.into_limbs();
        let fill = (low as i64 >> 63) as u64;
        ((a ^ fill) | (b ^ fill) | (c ^ fill) == 0).then_some(low as i64)
    }

    #[inline(always)]
    fn to_i128(self) -> Option<i128> {
        let (low, high) = self.halves();
        (high == (low as i128 >> 127) as u128).then_some(low as i128)
    }

    /// The low half and the high half. Sums, shifts and comparisons of these stay in registers.
    #[inline(always)]
    fn halves(self) -> (u128, u128) {
        let [a, b, c, d] = self.0.into_limbs();
        (u128::from(a) | u128::from(b) << 64, u128::from(c) | u128::from(d) << 64)
    }

    #[inline(always)]
    fn from_halves(low: u128, high: u128) -> Self {
        Self(U256::from_limbs([low as u64, (low >> 64) as u64, high as u64, (high >> 64) as u64]))
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self, carry: bool) -> Self {
        let (own, other) = (self.halves(), other.halves());
        let (low, carry) = own.0.carrying_add(other.0, carry);
        Self::from_halves(low, own.1.carrying_add(other.1, carry).0)
    }

    #[inline(always)]
    fn wrapping_neg(self) -> Self {
        Self(!self.0).wrapping_add(Self::default(), true)
    }

    #[inline(always)]
    fn shifted_right(self, bits: usize) -> Self {
        let (low, high) = (self.halves().0, self.halves().1 as i128);
        match bits {
            0 => self,
            1..128 => Self::from_halves(
                low >> bits | (high as u128) << (128 - bits),
                (high >> bits) as u128,
            ),
            _ => Self::from_halves((high >> (bits - 128).min(127)) as u128, (high >> 127) as u128),
        }
    }

    #[inline(always)]
    pub(crate) fn is_negative(self) -> bool {
        self.0.as_limbs()[3] >> 63 == 1
    }

    #[inline(always)]
    fn magnitude(self) -> U256 {
        if self.is_negative() { self.wrapping_neg().0 } else { self.0 }
    }

    /// Applies a sign to a magnitude. `None` is a magnitude that has already overflowed.
    #[inline(always)]
    fn signed(is_negative: bool, magnitude: Option<U256>) -> Result<Self, Fault> {
        let magnitude = magnitude.ok_or(OVERFLOW)?;
        let value = if is_negative { Self(magnitude).wrapping_neg() } else { Self(magnitude) };
        require(value.is_negative() == is_negative || magnitude.is_zero(), || OVERFLOW)
            .map(|()| value)
    }

    pub(crate) fn pow(self, exponent: Self) -> Result<Self, Fault> {
        let exponent = exponent
            .to_i64()
            .filter(|exponent| (0..=256).contains(exponent))
            .ok_or(Fault::OutOfRange("the exponent"))?;
        if let Some(power) = self.to_i64().and_then(|base| base.checked_pow(exponent as u32)) {
            return Ok(power.into());
        }
        Self::signed(
            self.is_negative() && exponent % 2 == 1,
            self.magnitude().checked_pow(U256::from(exponent)),
        )
    }

    pub(crate) fn sqrt(self) -> Result<Self, Fault> {
        require(!self.is_negative(), || Fault::Invalid("a negative number has no square root"))?;
        Ok(match self.halves() {
            (low, 0) => Self::from_halves(low.isqrt(), 0),
            _ => Self(self.0.root(2)),
        })
    }

    pub(crate) fn mul_mod(self, factor: Self, modulus: Self) -> Result<Self, Fault> {
        require(!modulus.0.is_zero(), || Fault::DivisionByZero)?;
        if let (Some(a), Some(b), Some(modulus)) =
            (self.to_i64(), factor.to_i64(), modulus.to_i64())
        {
            return Ok(((i128::from(a) * i128::from(b) % i128::from(modulus)) as i64).into());
        }
        let remainder = self.magnitude().mul_mod(factor.magnitude(), modulus.magnitude());
        Self::signed(self.is_negative() != factor.is_negative(), Some(remainder))
    }

    /// An exponent of -1 asks for the inverse.
    pub(crate) fn pow_mod(self, exponent: Self, modulus: Self) -> Result<Self, Fault> {
        if exponent == Self::from(-1) {
            let has_domain = self > Self::from(0) && modulus > Self::from(1);
            let inverse = has_domain.then(|| (self.0 % modulus.0).inv_mod(modulus.0)).flatten();
            return inverse.map(Self).ok_or(Fault::Invalid("there is no such inverse"));
        }
        require(!exponent.is_negative(), || Fault::OutOfRange("the exponent"))?;
        require(!modulus.0.is_zero(), || Fault::DivisionByZero)?;
        let remainder = self.magnitude().pow_mod(exponent.0, modulus.magnitude());
        Self::signed(self.is_negative() && exponent.0.bit(0), Some(remainder))
    }
}
