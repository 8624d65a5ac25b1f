//! `ADDMOD` and `MULMOD`, whose sums and products do not wrap.

use super::{
    Word, add, borrowing_sub, carrying_add, division::divide, eq, funnel_left, lt, mul, rem, shr,
    sub,
};

#[inline(always)]
pub(crate) fn addmod(left: Word, right: Word, modulus: Word) -> Word {
    let (sum, carry) = carrying_add(left, right);
    let (less, borrow) = borrowing_sub(sum, modulus);
    let reduced = std::hint::select_unpredictable(borrow && !carry, sum, less);
    if (borrow || !carry) && lt(reduced, modulus) {
        reduced
    } else {
        reduce_sum(&sum, carry, &modulus)
    }
}

#[inline(never)]
fn reduce_sum(sum: &Word, carry: bool, modulus: &Word) -> Word {
    let [a, b, c, d] = sum.into_limbs();
    divide([a, b, c, d, carry.into()], *modulus).1
}

#[inline(always)]
pub(crate) fn mulmod(left: Word, right: Word, modulus: Word, known: &mut Reciprocals) -> Word {
    reduce_product(&left, &right, &modulus, known)
}

#[inline(never)]
fn reduce_product(left: &Word, right: &Word, modulus: &Word, known: &mut Reciprocals) -> Word {
    let (low, high) = full_product(*left, *right);
    if super::is_zero(high) {
        rem(low, *modulus)
    } else if eq(*modulus, Word::MAX) {
        // Contracts get the high half of a product this way. 2^256 is 1 in this ring.
        addmod(low, high, Word::MAX)
    } else if let Some(reciprocal) = known.of(*modulus) {
        let high = if lt(high, *modulus) { high } else { rem(high, *modulus) };
        reciprocal.remainder(high, low)
    } else {
        divide_double(high, low, modulus).1
    }
}

#[inline(never)]
fn divide_double(high: Word, low: Word, divisor: &Word) -> (Word, Word) {
    let [a, b, c, d] = low.into_limbs();
    let [e, f, g, h] = high.into_limbs();
    let ([a, b, c, d, ..], remainder) = divide([a, b, c, d, e, f, g, h], *divisor);
    (Word::from_limbs([a, b, c, d]), remainder)
}

/// The low and the high word.
#[inline(always)]
fn full_product(left: Word, right: Word) -> (Word, Word) {
    let (left, right) = (left.into_limbs(), right.into_limbs());
    let mut product = [0; 8];
    for i in 0..4 {
        let mut carry = 0;
        for j in 0..4 {
            (product[i + j], carry) = left[i].carrying_mul_add(right[j], product[i + j], carry);
        }
        product[i + 4] = carry;
    }
    let [a, b, c, d, e, f, g, h] = product;
    (Word::from_limbs([a, b, c, d]), Word::from_limbs([e, f, g, h]))
}

/// Caches the reciprocal of the last modulus, because field arithmetic uses one modulus throughout.
#[derive(Default)]
pub(crate) struct Reciprocals {
    modulus: Word,
    /// Computed when the same modulus is used a second time in a row.
    reciprocal: Option<Reciprocal>,
}

impl Reciprocals {
    #[inline(always)]
    fn of(&mut self, modulus: Word) -> Option<&Reciprocal> {
        if !eq(modulus, self.modulus) || modulus.as_limbs()[3] == 0 {
            (self.modulus, self.reciprocal) = (modulus, None);
            return None;
        }
        Some(self.reciprocal.get_or_insert_with(|| Reciprocal::new(modulus)))
    }
}

/// Division of two digits by one through multiplication (Möller and Granlund, "Improved division
/// by invariant integers"), where a digit is a whole word.
struct Reciprocal {
    /// The left shift that sets the modulus's top bit. It is less than 64.
    shift: u32,
    divisor: Word,
    /// (2^512 - 1) / divisor - 2^256.
    inverse: Word,
}

impl Reciprocal {
    #[cold]
    fn new(modulus: Word) -> Self {
        let shift = modulus.as_limbs()[3].leading_zeros();
        let divisor = modulus << shift;
        Self { shift, divisor, inverse: divide_double(!divisor, Word::MAX, &divisor).0 }
    }

    /// `high` is less than the modulus.
    #[inline(always)]
    fn remainder(&self, high: Word, low: Word) -> Word {
        let [a, b, c, d] = low.into_limbs();
        let [e, f, g, h] = high.into_limbs();
        let join = |high, low| funnel_left(high, low, self.shift);
        let low = Word::from_limbs([join(a, 0), join(b, a), join(c, b), join(d, c)]);
        let high = Word::from_limbs([join(e, d), join(f, e), join(g, f), join(h, g)]);

        let (fraction, quotient) = full_product(self.inverse, high);
        let (fraction, carry) = carrying_add(fraction, low);
        let quotient = add(add(quotient, high), super::from_u64(1 + carry as u64));
        let guess = sub(low, mul(quotient, self.divisor));
        let overshot = Word::from_limbs([u64::from(lt(fraction, guess)).wrapping_neg(); 4]);
        let mut remainder = add(guess, self.divisor & overshot);
        if !lt(remainder, self.divisor) {
            std::hint::cold_path();
            remainder = sub(remainder, self.divisor);
        }
        shr(remainder, self.shift as usize % 64)
    }
}
