//! Interval arithmetic.

use crate::ir::{Prim, Width};

/// An inclusive range of integers. `i128::MIN` and `i128::MAX` mean that there is no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub low: i128,
    pub high: i128,
}

/// Widening thresholds: a bound that keeps growing in a loop jumps to the next of these, so that
/// the analysis terminates.
const THRESHOLDS: [i128; 8] =
    [0, 255, 1 << 24, (1 << 31) - 1, (1 << 32) - 1, (1 << 63) - 1, (1 << 64) - 1, i128::MAX];

impl From<Width> for Range {
    fn from(width: Width) -> Self {
        Self::new(width.min(), width.max())
    }
}

impl Range {
    pub const ALL: Self = Self::new(i128::MIN, i128::MAX);
    pub const EMPTY: Self = Self::new(i128::MAX, i128::MIN);
    /// The possible sizes of an item, on either machine.
    pub const SIZES: Self = Self::new(0, 1 << 21);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn exactly(value: i128) -> Self {
        Some(Self::new(value, value)).filter(|it| it.is_bounded()).unwrap_or(Self::ALL)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    /// Whether both bounds are small enough that sums of bounds cannot overflow.
    pub fn is_bounded(self) -> bool {
        self.low > -(1 << 125) && self.high < 1 << 125
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high && self.is_bounded()).then_some(self.low)
    }

    pub fn contains(self, value: i128) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn is_within(self, other: impl Into<Self>) -> bool {
        let other = other.into();
        other.low <= self.low && self.high <= other.high
    }

    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(self.low.min(other.low), self.high.max(other.high)),
        }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// `self`, widened to contain `next`.
    pub fn widened(self, next: Self) -> Self {
        let above =
            |bound: i128| THRESHOLDS.into_iter().find(|&it| it >= bound).unwrap_or(i128::MAX);
        Self::new(
            if next.low < self.low { !above(!next.low) } else { self.low },
            if next.high > self.high { above(next.high) } else { self.high },
        )
    }

    /// The part of `self` for which `self comparison other` can hold.
    pub fn given(self, comparison: Prim, other: Self) -> Self {
        let (low, high) = (other.lower(), other.upper());
        self.intersection(match (comparison, other.single()) {
            _ if other.is_empty() => Self::EMPTY,
            (Prim::Lt, _) => Self::between(None, high.map(|it| it - 1)),
            (Prim::Le, _) => Self::between(None, high),
            (Prim::Gt, _) => Self::between(low.map(|it| it + 1), None),
            (Prim::Ge, _) => Self::between(low, None),
            (Prim::NumEq, _) => other,
            (_, Some(value)) if value == self.low => Self::between(Some(value + 1), None),
            (_, Some(value)) if value == self.high => Self::between(None, Some(value - 1)),
            _ => Self::ALL,
        })
    }

    /// The answer of a comparison, if it is the same for all values.
    pub fn decide(self, comparison: Prim, other: Self) -> Option<bool> {
        let is_impossible = |comparison| self.given(comparison, other).is_empty();
        is_impossible(comparison)
            .then_some(false)
            .or(is_impossible(comparison.negated()?).then_some(true))
    }

    fn lower(self) -> Option<i128> {
        Some(self.low).filter(|low| low.unsigned_abs() < 1 << 125)
    }

    fn upper(self) -> Option<i128> {
        Some(self.high).filter(|high| high.unsigned_abs() < 1 << 125)
    }

    fn between(low: Option<i128>, high: Option<i128>) -> Self {
        let wide = Self::new(low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX));
        Self::new(wide.lower().unwrap_or(i128::MIN), wide.upper().unwrap_or(i128::MAX))
    }

    fn negated(self) -> Self {
        Self::between(self.upper().map(|it| -it), self.lower().map(|it| -it))
    }

    fn magnitude(self) -> Option<i128> {
        Some(self.lower()?.abs().max(self.upper()?.abs()))
    }

    fn plus(self, other: Self) -> Self {
        let sum = |a: Option<i128>, b: Option<i128>| Some(a? + b?);
        Self::between(sum(self.lower(), other.lower()), sum(self.upper(), other.upper()))
    }

    /// The range of an operation that is monotonic in each argument, from its results at the four
    /// corners.
    fn corners(self, other: Self, apply: impl Fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let a = [self.lower()?, self.upper()?];
        let b = [other.lower()?, other.upper()?];
        let values =
            [apply(a[0], b[0])?, apply(a[0], b[1])?, apply(a[1], b[0])?, apply(a[1], b[1])?];
        Some(Self::between(values.into_iter().min(), values.into_iter().max()))
    }

    /// Values of the same sign that are no further from zero.
    fn toward_zero(self) -> Self {
        self.union(Self::exactly(0))
    }

    /// The smallest two's-complement range that contains both. Bitwise operations stay within it.
    fn same_bits(self, other: Self) -> Option<Self> {
        let both = self.union(other);
        let mask = i128::MAX >> (both.upper()?.max(!both.lower()?).leading_zeros() - 1);
        Some(Self::between(Some(if both.low < 0 { !mask } else { 0 }), Some(mask)))
    }

    /// The range of `prim`'s result, for arguments in these ranges. None of them may be empty.
    pub fn of(prim: Prim, args: &[Self]) -> Self {
        let natural = Self::between(Some(0), None);
        let by_sign = |a: Self, b: Self| if a.low >= 0 && b.low >= 0 { natural } else { Self::ALL };
        let count = |count: i128| u32::try_from(count).ok().filter(|&count| count < 120);
        match (prim, args) {
            (Prim::Add, &[a, b]) => a.plus(b),
            (Prim::Sub, &[a, b]) => a.plus(b.negated()),
            (Prim::Negate, &[a]) => a.negated(),
            (Prim::Invert, &[a]) => a.negated().plus(Self::exactly(-1)),
            (Prim::Abs, &[a]) => Self::between(Some(0), a.magnitude()),
            (Prim::Sign, _) => Self::new(-1, 1),
            (Prim::Min, &[a, b]) => Self::new(a.low.min(b.low), a.high.min(b.high)),
            (Prim::Max, &[a, b]) => Self::new(a.low.max(b.low), a.high.max(b.high)),
            (Prim::Mul, &[a, b]) => a.corners(b, i128::checked_mul).unwrap_or(by_sign(a, b)),
            (Prim::Div, &[a, b]) if b.low > 0 => {
                a.corners(b, i128::checked_div).unwrap_or(a.toward_zero())
            }
            (Prim::Div, &[a, b]) if b.low == 0 => a.toward_zero(),
            (Prim::Div, &[a, _]) => a.union(a.negated()),
            (Prim::Mod, &[a, b]) => {
                let limit = b.magnitude().map(|it| (it - 1).max(0));
                a.toward_zero().intersection(Self::between(limit.map(|it| -it), limit))
            }
            (Prim::Shl, &[a, b]) => {
                a.corners(b, |a, b| a.checked_mul(1 << count(b)?)).unwrap_or(by_sign(a, a))
            }
            (Prim::Shr, &[a, b]) => {
                a.corners(b, |a, b| Some(a >> count(b)?)).unwrap_or(a.toward_zero())
            }
            (Prim::And, &[a, b]) if a.low >= 0 || b.low >= 0 => {
                let limit = |it: Self| if it.low >= 0 { it.high } else { i128::MAX };
                Self::new(0, limit(a).min(limit(b)))
            }
            (Prim::And | Prim::Or | Prim::Xor, &[a, b]) => a.same_bits(b).unwrap_or(by_sign(a, b)),
            (Prim::Sqrt, &[a]) => Self::new(0, a.high.max(0)),
            (Prim::Size, _) => Self::SIZES,
            _ => Self::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use pila_neo_format::Dialect;

    use super::*;
    use crate::ir::{Const, Op, fold};

    #[test]
    fn every_result_lies_in_the_range_worked_out_for_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut checked = 0;
        for _ in 0..40_000 {
            let mut pick = || {
                let bits = [1, 3, 8, 31, 64, 100][random.usize(..6)];
                let mut ends = [0; 3].map(|_| random.i128(-(1 << bits)..=1 << bits));
                ends.sort();
                let low = if random.u8(..8) == 0 { i128::MIN } else { ends[0] };
                let high = if random.u8(..8) == 0 { i128::MAX } else { ends[2] };
                (Range::new(low, high), ends[random.usize(..3)])
            };
            let (ranges, values): (Vec<_>, Vec<_>) = [pick(), pick()].into_iter().unzip();
            let prim = Prim::ALL[random.usize(..Prim::ALL.len())];
            let count = prim.arity().min(2);
            let constants: Vec<_> = values[..count].iter().map(|&it| Const::from(it)).collect();
            match fold(&Op::Prim(prim), &constants.iter().collect::<Vec<_>>(), Dialect::N3) {
                Some(Const::Bool(truth)) if prim.is_comparison() => {
                    assert_ne!(
                        ranges[0].decide(prim, ranges[1]),
                        Some(!truth),
                        "{prim:?} {ranges:?}"
                    );
                }
                Some(Const::Int(result)) => {
                    let range = Range::of(prim, &ranges[..count]);
                    assert!(
                        range.low == i128::MIN || result >= range.low.into(),
                        "{prim:?} {ranges:?}"
                    );
                    assert!(
                        range.high == i128::MAX || result <= range.high.into(),
                        "{prim:?} {ranges:?}"
                    );
                }
                _ => continue,
            }
            checked += 1;
        }
        assert!(checked > 10_000);
    }
}
