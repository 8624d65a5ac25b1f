//! The arithmetic of both machines, on signed numbers of up to 32 bytes.
//!
//! Division truncates towards zero, and a remainder takes the sign of the dividend, as in .NET.

use std::cmp::Ordering;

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

impl Arithmetic {
    /// The result for 64-bit operands, or `None` if [`Self::wide`] must compute it.
    #[inline(always)]
    pub(crate) fn small(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Sub => left.checked_sub(right),
            Self::Mul => left.checked_mul(right),
            Self::Div => left.checked_div(right),
            Self::Mod => left.checked_rem(right),
            Self::And => Some(left & right),
            Self::Or => Some(left | right),
            Self::Xor => Some(left ^ right),
            Self::Shl => (0..64)
                .contains(&right)
                .then(|| left << right)
                .filter(|shifted| shifted >> right == left),
            Self::Shr => (0..64).contains(&right).then(|| left >> right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
        }
    }

    #[inline(always)]
    pub(crate) fn wide(self, left: Integer, right: Integer) -> Result<Integer, Fault> {
        let (a, b) = (left.is_negative(), right.is_negative());
        let divisor = || {
            Some(right.magnitude())
                .filter(|divisor| !divisor.is_zero())
                .ok_or(Fault::DivisionByZero)
        };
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
            Self::Add => unless_wrapped(Integer(left.0.wrapping_add(right.0)), a == b),
            Self::Sub => unless_wrapped(Integer(left.0.wrapping_sub(right.0)), a != b),
            Self::Mul => Integer::signed(a != b, left.magnitude().checked_mul(right.magnitude())),
            Self::Div => Integer::signed(a != b, Some(left.magnitude() / divisor()?)),
            Self::Mod => Integer::signed(a, Some(left.magnitude() % divisor()?)),
            Self::And => Ok(Integer(left.0 & right.0)),
            Self::Or => Ok(Integer(left.0 | right.0)),
            Self::Xor => Ok(Integer(left.0 ^ right.0)),
            Self::Shl => {
                let magnitude = left.magnitude();
                let bits = shift()?;
                Integer::signed(a, (magnitude.leading_zeros() >= bits).then(|| magnitude << bits))
            }
            Self::Shr => Ok(Integer(left.0.arithmetic_shr(shift()?.min(255)))),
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

impl From<i64> for Integer {
    #[inline(always)]
    fn from(value: i64) -> Self {
        let fill = (value >> 63) as u64;
        Self(U256::from_limbs([value as u64, fill, fill, fill]))
    }
}

impl Ord for Integer {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.0.cmp(&other.0))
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
    pub(crate) fn is_negative(self) -> bool {
        self.0.as_limbs()[3] >> 63 == 1
    }

    #[inline(always)]
    fn magnitude(self) -> U256 {
        if self.is_negative() { self.0.wrapping_neg() } else { self.0 }
    }

    /// Applies a sign to a magnitude. `None` is a magnitude that has already overflowed.
    #[inline(always)]
    fn signed(is_negative: bool, magnitude: Option<U256>) -> Result<Self, Fault> {
        let magnitude = magnitude.ok_or(OVERFLOW)?;
        let value = Self(if is_negative { magnitude.wrapping_neg() } else { magnitude });
        require(value.is_negative() == is_negative || magnitude.is_zero(), || OVERFLOW)
            .map(|()| value)
    }

    pub(crate) fn pow(self, exponent: Self) -> Result<Self, Fault> {
        let exponent = exponent
            .to_i64()
            .filter(|exponent| (0..=256).contains(exponent))
            .ok_or(Fault::OutOfRange("the exponent"))?;
        Self::signed(
            self.is_negative() && exponent % 2 == 1,
            self.magnitude().checked_pow(U256::from(exponent)),
        )
    }

    pub(crate) fn sqrt(self) -> Result<Self, Fault> {
        require(!self.is_negative(), || Fault::Invalid("a negative number has no square root"))?;
        Ok(Self(self.0.root(2)))
    }

    pub(crate) fn mul_mod(self, factor: Self, modulus: Self) -> Result<Self, Fault> {
        require(!modulus.0.is_zero(), || Fault::DivisionByZero)?;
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
