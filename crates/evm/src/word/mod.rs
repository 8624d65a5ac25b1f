//! The pure opcodes: arithmetic, comparisons and bit operations on 256-bit words.
//!
//! These functions know nothing of stacks, registers or gas, so both tiers and the translator's
//! constant folding all call them. Arguments come in stack order, top first.

mod division;
mod modular;

use alloy_primitives::{Address, U256};

pub(crate) use division::{div, rem, sdiv, smod};
pub(crate) use modular::{Reciprocals, addmod, mulmod};

use crate::opcode::*;

pub(crate) type Word = U256;

/// The result of a pure opcode, whose `input(0)` is the top of the stack.
#[inline(always)]
pub(crate) fn compute<const OPCODE: u8>(
    input: impl Fn(usize) -> Word,
    reciprocals: &mut Reciprocals,
) -> Word {
    let first = input(0);
    match OPCODE {
        ADD => add(first, input(1)),
        MUL => mul(first, input(1)),
        SUB => sub(first, input(1)),
        DIV => div(first, input(1)),
        SDIV => sdiv(first, input(1)),
        MOD => rem(first, input(1)),
        SMOD => smod(first, input(1)),
        ADDMOD => addmod(first, input(1), input(2)),
        MULMOD => mulmod(first, input(1), input(2), reciprocals),
        SIGNEXTEND => sign_extend(first, input(1)),
        LT => from_bool(lt(first, input(1))),
        GT => from_bool(lt(input(1), first)),
        SLT => from_bool(slt(first, input(1))),
        SGT => from_bool(slt(input(1), first)),
        EQ => from_bool(eq(first, input(1))),
        ISZERO => from_bool(is_zero(first)),
        AND => first & input(1),
        OR => first | input(1),
        XOR => first ^ input(1),
        NOT => !first,
        BYTE => byte(first, input(1)),
        SHL | SHR => match below(first, 256) {
            Some(bits) if OPCODE == SHL => shl(input(1), bits),
            Some(bits) => shr(input(1), bits),
            None => Word::ZERO,
        },
        SAR => sar(input(1), below(first, 256).unwrap_or(255)),
        CLZ => from_u64(first.leading_zeros() as u64),
        _ => unreachable!("only pure opcodes are computed"),
    }
}

/// [`compute`], for an opcode that is known only at run time.
pub(crate) fn fold(opcode: u8, inputs: &[Word]) -> Word {
    seq_macro::seq!(OPCODE in 0..=255 {
        match opcode {
            #(OPCODE if const { properties(OPCODE).is_pure() } => {
                compute::<OPCODE>(|i| inputs[i], &mut Reciprocals::default())
            })*
            _ => unreachable!("only pure opcodes are folded"),
        }
    })
}

/// Copies a word limb by limb. The compiler would rather use vector loads, which stall for many
/// cycles on a word that arithmetic has just written as four limbs. This is worth 5% in the plain
/// tier.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn load(word: &Word) -> Word {
    let [a, b, c, d] = word.as_limbs();
    // SAFETY: a reference is always valid to read.
    let read = |limb: &u64| unsafe { std::ptr::read_volatile(limb) };
    Word::from_limbs([read(a), read(b), read(c), read(d)])
}

#[inline(always)]
pub(crate) const fn from_u64(value: u64) -> Word {
    Word::from_limbs([value, 0, 0, 0])
}

#[inline(always)]
pub(crate) const fn from_usize(value: usize) -> Word {
    from_u64(value as u64)
}

#[inline(always)]
pub(crate) const fn from_bool(value: bool) -> Word {
    from_u64(value as u64)
}

// An address is copied as 16 bytes and then 4. Reading it the same way avoids a store-forwarding
// stall.
#[inline(always)]
pub(crate) fn from_address(address: Address) -> Word {
    let [head @ .., a, b, c, d] = address.0.0;
    let (head, tail) = (u128::from_be_bytes(head), u32::from_be_bytes([a, b, c, d]));
    Word::from_limbs([
        (head << 32) as u64 | u64::from(tail),
        (head >> 32) as u64,
        (head >> 96) as u64,
        0,
    ])
}

#[inline(always)]
pub(crate) fn to_address(word: Word) -> Address {
    Address::from_word(word.into())
}

#[inline(always)]
pub(crate) const fn to_u64(word: Word) -> Option<u64> {
    let [low, a, b, c] = word.into_limbs();
    if a | b | c == 0 { Some(low) } else { None }
}

#[inline(always)]
pub(crate) fn to_usize(word: Word) -> Option<usize> {
    to_u64(word)?.try_into().ok()
}

/// `word` as an index, if it is less than `bound`.
#[inline(always)]
pub(crate) const fn below(word: Word, bound: usize) -> Option<usize> {
    match to_u64(word) {
        Some(value) if value < bound as u64 => Some(value as usize),
        _ => None,
    }
}

/// A big-endian word, read limb by limb. `ruint` would copy the bytes first, and stall as [`load`]
/// describes.
#[inline(always)]
pub(crate) fn from_bytes(bytes: &[u8; 32]) -> Word {
    let limb = |index: usize| u64::from_be_bytes(bytes.as_chunks().0[index]);
    Word::from_limbs([limb(3), limb(2), limb(1), limb(0)])
}

/// The 32 bytes of `data` at `offset`, padded with zeros.
#[inline(always)]
pub(crate) fn read_padded(data: &[u8], offset: usize) -> Word {
    let rest = data.get(offset..).unwrap_or_default();
    match rest.first_chunk::<32>() {
        Some(bytes) => from_bytes(bytes),
        None => load(&pad(rest)),
    }
}

#[inline(never)]
fn pad(short: &[u8]) -> Word {
    let mut bytes = [0; 32];
    bytes[..short.len()].copy_from_slice(short);
    Word::from_be_bytes(bytes)
}

// `is_zero` and `eq` work limb by limb, to avoid the stall that `load` describes.
#[inline(always)]
pub(crate) const fn is_zero(word: Word) -> bool {
    let [a, b, c, d] = word.into_limbs();
    a | b | c | d == 0
}

#[inline(always)]
pub(crate) fn eq(left: Word, right: Word) -> bool {
    is_zero(left ^ right)
}

#[inline(always)]
pub(crate) fn lt(left: Word, right: Word) -> bool {
    borrowing_sub(left, right).1
}

// `ruint`'s own addition is inlined only with link-time optimisation, which a build may not use.
#[inline(always)]
fn carrying_add(left: Word, right: Word) -> (Word, bool) {
    let mut limbs = left.into_limbs();
    let mut carry = false;
    for (limb, addend) in limbs.iter_mut().zip(right.into_limbs()) {
        (*limb, carry) = limb.carrying_add(addend, carry);
    }
    (Word::from_limbs(limbs), carry)
}

#[inline(always)]
fn borrowing_sub(left: Word, right: Word) -> (Word, bool) {
    let mut limbs = left.into_limbs();
    let mut borrow = false;
    for (limb, subtrahend) in limbs.iter_mut().zip(right.into_limbs()) {
        (*limb, borrow) = limb.borrowing_sub(subtrahend, borrow);
    }
    (Word::from_limbs(limbs), borrow)
}

#[inline(always)]
pub(crate) fn add(left: Word, right: Word) -> Word {
    carrying_add(left, right).0
}

#[inline(always)]
pub(crate) fn sub(left: Word, right: Word) -> Word {
    borrowing_sub(left, right).0
}

#[inline(always)]
pub(crate) fn slt(left: Word, right: Word) -> bool {
    const SIGN: Word = Word::from_limbs([0, 0, 0, 1 << 63]);
    lt(left ^ SIGN, right ^ SIGN)
}

#[inline(always)]
const fn is_negative(word: Word) -> bool {
    word.as_limbs()[3] >> 63 == 1
}

/// All ones if `word` is negative, else zero.
#[inline(always)]
const fn sign_fill(word: Word) -> Word {
    Word::from_limbs([(word.as_limbs()[3] as i64 >> 63) as u64; 4])
}

#[inline(always)]
fn mul(left: Word, right: Word) -> Word {
    let (left, right) = (left.into_limbs(), right.into_limbs());
    let mut product = [0; 4];
    for i in 0..4 {
        let mut carry = 0;
        for j in 0..4 - i {
            (product[i + j], carry) = left[i].carrying_mul_add(right[j], product[i + j], carry);
        }
    }
    Word::from_limbs(product)
}

/// `factor * other / factor`, with the product wrapping. Unless it wraps, that needs no division.
#[inline(always)]
pub(crate) fn undo_mul(factor: Word, other: Word) -> Word {
    let [a, b] = [factor, other].map(|word| word.into_limbs());
    let fits =
        |a: [u64; 4], b: [u64; 4]| a[2] | a[3] | b[2] | b[3] == 0 || a[1] | a[2] | a[3] | b[3] == 0;
    if (fits(a, b) || fits(b, a)) && !is_zero(factor) {
        other
    } else {
        undo_wide_mul(&factor, &other)
    }
}

#[inline(never)]
fn undo_wide_mul(factor: &Word, other: &Word) -> Word {
    let fits = factor.leading_zeros() + other.leading_zeros() >= 256;
    if fits && !is_zero(*factor) { *other } else { div(mul(*factor, *other), *factor) }
}

/// The high limb of `high:low` shifted left by `bits` modulo 64. Written with rotations, as the
/// plain form compiles to a double shift that is slow on AMD processors.
#[inline(always)]
const fn funnel_left(high: u64, low: u64, bits: u32) -> u64 {
    let kept = u64::MAX << (bits % 64);
    high.rotate_left(bits) & kept | low.rotate_left(bits) & !kept
}

/// The low limb of `high:low` shifted right by `bits` modulo 64.
#[inline(always)]
const fn funnel_right(high: u64, low: u64, bits: u32) -> u64 {
    let kept = u64::MAX >> (bits % 64);
    low.rotate_right(bits) & kept | high.rotate_right(bits) & !kept
}

/// `bits` is less than 256.
#[inline(always)]
pub(crate) fn shl(value: Word, bits: usize) -> Word {
    let [a, b, c, d] = value.into_limbs();
    let join = |high, low| funnel_left(high, low, bits as u32);
    Word::from_limbs(match bits / 64 {
        0 => [join(a, 0), join(b, a), join(c, b), join(d, c)],
        1 => [0, join(a, 0), join(b, a), join(c, b)],
        2 => [0, 0, join(a, 0), join(b, a)],
        _ => [0, 0, 0, join(a, 0)],
    })
}

/// `bits` is less than 256.
#[inline(always)]
pub(crate) fn shr(value: Word, bits: usize) -> Word {
    let [a, b, c, d] = value.into_limbs();
    let join = |high, low| funnel_right(high, low, bits as u32);
    Word::from_limbs(match bits / 64 {
        0 => [join(b, a), join(c, b), join(d, c), join(0, d)],
        1 => [join(c, b), join(d, c), join(0, d), 0],
        2 => [join(d, c), join(0, d), 0, 0],
        _ => [join(0, d), 0, 0, 0],
    })
}

#[inline(always)]
fn sar(value: Word, bits: usize) -> Word {
    let fill = sign_fill(value);
    shr(value ^ fill, bits) ^ fill
}

/// `BYTE` counts from the most significant end; past the word it yields zero.
#[inline(always)]
fn byte(index: Word, value: Word) -> Word {
    below(index, 32).map_or(Word::ZERO, |index| from_u64(value.byte(31 - index).into()))
}

/// Copies the top bit of byte number `last_byte`, counted from the least significant, upwards.
#[inline(always)]
fn sign_extend(last_byte: Word, value: Word) -> Word {
    let Some(last_byte) = below(last_byte, 31) else { return value };
    let spare_bits = 56 - 8 * (last_byte % 8);
    let extend = |limb: u64| (((limb << spare_bits) as i64) >> spare_bits) as u64;
    let fill = |limb: u64| (((limb << spare_bits) as i64) >> 63) as u64;
    let [a, b, c, d] = value.into_limbs();
    Word::from_limbs(match last_byte / 8 {
        0 => [extend(a), fill(a), fill(a), fill(a)],
        1 => [a, extend(b), fill(b), fill(b)],
        2 => [a, b, extend(c), fill(c)],
        _ => [a, b, c, extend(d)],
    })
}

pub(crate) fn exp(base: Word, exponent: Word) -> Word {
    if is_zero(exponent) {
        return Word::ONE;
    }
    if base.is_power_of_two() {
        // Before `SHL` existed, compilers shifted by multiplying with such a power.
        let bits = base.trailing_zeros() * below(exponent, 256).unwrap_or(256);
        return if bits < 256 { shl(Word::ONE, bits) } else { Word::ZERO };
    }
    (0..exponent.bit_len() - 1).rev().fold(base, |power, bit| {
        let square = mul(power, power);
        if exponent.bit(bit) { mul(square, base) } else { square }
    })
}

#[cfg(test)]
mod tests;
