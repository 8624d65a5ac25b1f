//! Long division on 64-bit limbs (Knuth's algorithm D), unrolled for each length of divisor.

use super::{Word, from_u64, funnel_left, funnel_right, is_negative, lt, shr, sub, to_u64};

/// Division by zero yields zero, here and below.
#[inline(always)]
pub(crate) fn div(dividend: Word, divisor: Word) -> Word {
    match (to_u64(dividend), to_u64(divisor)) {
        (Some(dividend), Some(divisor)) => from_u64(dividend.checked_div(divisor).unwrap_or(0)),
        _ => wide_div(&dividend, &divisor),
    }
}

#[inline(always)]
pub(crate) fn rem(dividend: Word, divisor: Word) -> Word {
    match (to_u64(dividend), to_u64(divisor)) {
        (Some(dividend), Some(divisor)) => from_u64(dividend.checked_rem(divisor).unwrap_or(0)),
        _ => wide_rem(&dividend, &divisor),
    }
}

/// Rounds towards zero. The lowest number divided by -1 wraps to itself.
#[inline(always)]
pub(crate) fn sdiv(dividend: Word, divisor: Word) -> Word {
    let quotient = div(magnitude(dividend), magnitude(divisor));
    negate_if(is_negative(dividend) != is_negative(divisor), quotient)
}

/// Takes the sign of the dividend.
#[inline(always)]
pub(crate) fn smod(dividend: Word, divisor: Word) -> Word {
    negate_if(is_negative(dividend), rem(magnitude(dividend), magnitude(divisor)))
}

#[inline(always)]
fn magnitude(word: Word) -> Word {
    negate_if(is_negative(word), word)
}

/// Without a branch, as signs are hard to predict.
#[inline(always)]
fn negate_if(condition: bool, word: Word) -> Word {
    let fill = Word::from_limbs([u64::from(condition).wrapping_neg(); 4]);
    sub(word ^ fill, fill)
}

#[inline(never)]
fn wide_div(dividend: &Word, divisor: &Word) -> Word {
    if lt(*dividend, *divisor) {
        Word::ZERO
    } else if is_power_of_two(*divisor) {
        shr(*dividend, divisor.trailing_zeros())
    } else {
        Word::from_limbs(divide(dividend.into_limbs(), *divisor).0)
    }
}

#[inline(never)]
fn wide_rem(dividend: &Word, divisor: &Word) -> Word {
    if lt(*dividend, *divisor) { *dividend } else { divide(dividend.into_limbs(), *divisor).1 }
}

#[inline(always)]
fn is_power_of_two(word: Word) -> bool {
    super::is_zero(word & sub(word, Word::ONE)) && !super::is_zero(word)
}

/// Quotient and remainder of a dividend of 4 to 8 limbs.
#[inline(always)]
pub(super) fn divide<const M: usize>(dividend: [u64; M], divisor: Word) -> ([u64; M], Word) {
    match divisor.into_limbs() {
        [0, 0, 0, 0] => ([0; M], Word::ZERO),
        [a, 0, 0, 0] => by_one_limb(dividend, a),
        [a, b, 0, 0] => by_limbs(dividend, [a, b]),
        [a, b, c, 0] => by_limbs(dividend, [a, b, c]),
        limbs => by_limbs(dividend, limbs),
    }
}

#[inline(always)]
fn by_one_limb<const M: usize>(mut limbs: [u64; M], divisor: u64) -> ([u64; M], Word) {
    let mut remainder = 0;
    for limb in limbs.iter_mut().rev() {
        (*limb, remainder) = if remainder == 0 && *limb < divisor {
            (0, *limb)
        } else {
            two_by_one(remainder, *limb, divisor)
        };
    }
    (limbs, from_u64(remainder))
}

/// The divisor's top limb is not zero.
#[inline(always)]
fn by_limbs<const M: usize, const N: usize>(
    dividend: [u64; M],
    divisor: [u64; N],
) -> ([u64; M], Word) {
    let shift = divisor[N - 1].leading_zeros();
    let shifted = |limbs: &[u64], i: usize| {
        let below = if i == 0 { 0 } else { limbs[i - 1] };
        funnel_left(limbs.get(i).copied().unwrap_or(0), below, shift)
    };
    let divisor: [u64; N] = std::array::from_fn(|i| shifted(&divisor, i));
    let mut partial: [u64; N] = std::array::from_fn(|i| shifted(&dividend, M + 1 - N + i));
    let mut quotient = [0; M];
    for place in (0..=M - N).rev() {
        quotient[place] = next_digit(&mut partial, shifted(&dividend, place), &divisor);
    }
    let limb = |i: usize| partial.get(i).copied().unwrap_or(0);
    let remainder = std::array::from_fn(|i| funnel_right(limb(i + 1), limb(i), shift));
    (quotient, Word::from_limbs(remainder))
}

/// Brings `limb` down into `partial`, which is less than `divisor` before and after.
#[inline(always)]
fn next_digit<const N: usize>(partial: &mut [u64; N], limb: u64, divisor: &[u64; N]) -> u64 {
    let mut top = partial[N - 1];
    *partial = std::array::from_fn(|i| if i == 0 { limb } else { partial[i - 1] });
    if top == 0 && partial[N - 1] < divisor[N - 1] {
        return 0;
    }
    // With the divisor's top bit set, this guess is at most 2 too high.
    let mut digit = if top < divisor[N - 1] {
        two_by_one(top, partial[N - 1], divisor[N - 1]).0
    } else {
        u64::MAX
    };
    let (mut carry, mut borrow) = (0, false);
    let product = divisor.map(|limb| {
        let low;
        (low, carry) = limb.carrying_mul(digit, carry);
        low
    });
    for i in 0..N {
        (partial[i], borrow) = partial[i].borrowing_sub(product[i], borrow);
    }
    top = top.borrowing_sub(carry, borrow).0;
    while top != 0 {
        digit -= 1;
        let mut carry = false;
        for i in 0..N {
            (partial[i], carry) = partial[i].carrying_add(divisor[i], carry);
        }
        top = top.wrapping_add(carry.into());
    }
    digit
}

/// Quotient and remainder of `high:low`. `high` must be less than `divisor`.
#[inline(always)]
fn two_by_one(high: u64, low: u64, divisor: u64) -> (u64, u64) {
    let quotient = ((u128::from(high) << 64 | u128::from(low)) / u128::from(divisor)) as u64;
    (quotient, low.wrapping_sub(quotient.wrapping_mul(divisor)))
}
