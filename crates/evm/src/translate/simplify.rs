//! Local optimisation of a block's values: constant folding, algebraic identities, strength
//! reduction and common subexpression elimination (CSE).
//!
//! Each value has a known width in bits, which removes masks and decides some comparisons. A
//! branch's test is fused with the comparison that feeds it, and each edge out of it learns what
//! the test implies.

use arrayvec::ArrayVec;

use super::values::{Definition, ValueId, Values};
use crate::{
    ir::op::{kind::*, starts_with_register},
    opcode::{
        properties::{Class, Stability},
        *,
    },
    word::{self, Word},
};

/// How many of the latest ops CSE searches.
const CSE_WINDOW: usize = 24;

/// What a conditional jump tests.
#[derive(Clone, Copy)]
pub(super) struct Condition {
    /// One of the `IF_` kinds.
    pub kind: u8,
    pub inputs: [ValueId; 2],
    /// The jump is taken if the test fails, not if it holds.
    pub is_negated: bool,
}

/// What taking one edge of a branch implies about a value.
#[derive(Clone, Copy)]
pub(super) enum BranchFact {
    Equals(Word),
    FitsBits(usize),
}

/// There is room for a comparison, two `ISZERO`s of it and one of its inputs. A third `ISZERO` is folded.
pub(super) type Facts = ArrayVec<(ValueId, BranchFact), 4>;

impl Values {
    /// The value of a pure opcode on `inputs`, simplified as far as possible.
    pub(super) fn compute(&mut self, opcode: u8, inputs: &[ValueId]) -> ValueId {
        let mut words = [Word::ZERO; 3];
        if inputs
            .iter()
            .zip(&mut words)
            .all(|(&id, word)| self.known(id).map(|known| *word = known).is_some())
        {
            return self.constant(word::fold(opcode, &words));
        }
        let (opcode, a, b) = match (opcode, inputs) {
            (GT, &[a, b]) => (LT, b, a),
            (SGT, &[a, b]) => (SLT, b, a),
            (_, &[a, b]) if starts_with_register(opcode) && self.known(a).is_some() => {
                (opcode, b, a)
            }
            (_, &[a, b]) => (opcode, a, b),
            (ISZERO, &[a]) => match self.defined_by(ISZERO, a) {
                Some([inner, _]) if self.bits(inner) <= 1 => return inner,
                _ => return self.with_cse(ISZERO, inputs),
            },
            _ => return self.with_cse(opcode, inputs),
        };
        let rewritten = match (self.known(a), self.known(b)) {
            (_, Some(right)) => self.with_constant_second(opcode, a, right),
            (Some(left), _) => self.with_constant_first(opcode, left, b),
            _ => None,
        };
        rewritten
            .or_else(|| self.by_structure(opcode, a, b))
            .unwrap_or_else(|| self.with_cse(opcode, &[a, b]))
    }

    fn with(&mut self, opcode: u8, a: ValueId, constant: Word) -> ValueId {
        let b = self.constant(constant);
        self.compute(opcode, &[a, b])
    }

    pub(super) fn shift(&mut self, opcode: u8, value: ValueId, bits: usize) -> ValueId {
        let bits = self.constant(word::from_usize(bits));
        self.compute(opcode, &[bits, value])
    }

    /// `x` and `c`, if `id` is `x opcode c`.
    fn split(&self, opcode: u8, id: ValueId) -> Option<(ValueId, Word)> {
        let [x, c] = self.defined_by(opcode, id)?;
        Some((x, self.known(c)?))
    }

    fn with_constant_second(&mut self, opcode: u8, a: ValueId, c: Word) -> Option<ValueId> {
        let is_zero = c.is_zero();
        Some(match opcode {
            ADD | OR | XOR if is_zero => a,
            MUL | DIV | SDIV | MOD | SMOD | AND | LT if is_zero => self.constant(Word::ZERO),
            EQ if is_zero => self.compute(ISZERO, &[a]),
            SUB => self.with(ADD, a, c.wrapping_neg()),
            MUL if c.is_power_of_two() => self.shift(SHL, a, c.trailing_zeros()),
            DIV if c.is_power_of_two() => self.shift(SHR, a, c.trailing_zeros()),
            MOD if c.is_power_of_two() => self.with(AND, a, c - Word::ONE),
            AND if c.trailing_ones() >= self.bits(a) => a,
            LT if c.bit_len() > self.bits(a) => self.constant(Word::ONE),
            EQ if c.bit_len() > self.bits(a) => self.constant(Word::ZERO),
            EQ if self.bits(a) == 1 => a,
            ADD | MUL | AND | OR | XOR => {
                let (x, inner) = self.split(opcode, a)?;
                self.with(opcode, x, word::fold(opcode, &[inner, c]))
            }
            _ => return None,
        })
    }

    fn with_constant_first(&mut self, opcode: u8, c: Word, b: ValueId) -> Option<ValueId> {
        let small = word::below(c, 256);
        Some(match (opcode, small) {
            (SHL | SHR | SAR, Some(0)) => b,
            (SHL, None) => self.constant(Word::ZERO),
            (SHR, _) if small.is_none_or(|bits| bits >= self.bits(b)) => self.constant(Word::ZERO),
            (SAR, _) if self.bits(b) < 256 => self.shift(SHR, b, small.unwrap_or(256)),
            (SIGNEXTEND, _) if small.is_none_or(|last| self.is_extended_from(b, last)) => b,
            (LT, Some(0)) => {
                let is_zero = self.compute(ISZERO, &[b]);
                self.compute(ISZERO, &[is_zero])
            }
            (LT, _) if c.bit_len() > self.bits(b) || c.trailing_ones() >= self.bits(b) => {
                self.constant(Word::ZERO)
            }
            _ => return None,
        })
    }

    /// Whether extending the sign of byte number `last` leaves the value as it is.
    fn is_extended_from(&self, id: ValueId, last: usize) -> bool {
        let inner = self.defined_by(SIGNEXTEND, id).and_then(|[inner, _]| self.known(inner));
        last >= 31
            || self.bits(id) < 8 * (last + 1)
            || inner.is_some_and(|inner| inner <= word::from_usize(last))
    }

    fn by_structure(&mut self, opcode: u8, a: ValueId, b: ValueId) -> Option<ValueId> {
        Some(match opcode {
            AND | OR if a == b => a,
            XOR | LT | SLT if a == b => self.constant(Word::ZERO),
            EQ if a == b => self.constant(Word::ONE),
            // `(x + p) - (x + q)`, by which Solidity finds the size of what it wrote at the free
            // memory pointer.
            SUB => {
                let [(x, p), (y, q)] =
                    [a, b].map(|id| self.split(ADD, id).unwrap_or((id, Word::ZERO)));
                (x == y).then(|| self.constant(p.wrapping_sub(q)))?
            }
            DIV => {
                let [x, y] = self.defined_by(MUL, a)?;
                let other =
                    [(x, y), (y, x)].into_iter().find(|&(factor, _)| self.same(factor, b))?.1;
                self.with_cse(UNDO_MUL, &[b, other])
            }
            // A sum that cannot wrap is no less than its terms.
            LT if self.bits(a) < 256
                && self.defined_by(ADD, a)?.iter().any(|&term| self.same(term, b)) =>
            {
                self.constant(Word::ZERO)
            }
            SLT if self.bits(a).max(self.bits(b)) < 256 => self.compute(LT, &[a, b]),
            _ => return None,
        })
    }

    /// Adds an op without effects, unless a recent op already computes the same value.
    pub(super) fn with_cse(&mut self, kind: u8, inputs: &[ValueId]) -> ValueId {
        let is_same = |&&id: &&ValueId| match self.definition(id) {
            Definition::Pure { kind: other, inputs: others } => {
                *other == kind && inputs.iter().zip(others).all(|(&a, &b)| self.same(a, b))
            }
            _ => false,
        };
        let oldest = match properties(kind).class {
            Class::Read(Stability::UntilCall) => self.ops_before_call,
            _ => 0,
        };
        let earlier = self.ops[oldest..].iter().rev().take(CSE_WINDOW).find(is_same).copied();
        earlier.unwrap_or_else(|| self.without_cse(kind, inputs))
    }

    /// Adds an op without effects, even if an identical one exists, as its result may have changed.
    pub(super) fn without_cse(&mut self, kind: u8, given: &[ValueId]) -> ValueId {
        let mut inputs = [ValueId::default(); 3];
        inputs[..given.len()].copy_from_slice(given);
        self.add(Definition::Pure { kind, inputs }, self.result_bits(kind, given))
    }

    /// A number of bits that the op's result is sure to fit; 256 or more if nothing is known.
    pub(super) fn result_bits(&self, kind: u8, inputs: &[ValueId]) -> usize {
        let bits = |index: usize| self.bits(inputs[index]);
        let shift = || self.known(inputs[0]).and_then(|bits| word::below(bits, 256));
        match kind {
            ADD => bits(0).max(bits(1)) + 1,
            MUL => bits(0) + bits(1),
            DIV => bits(0),
            MOD | AND => bits(0).min(bits(1)),
            OR | XOR => bits(0).max(bits(1)),
            ADDMOD | MULMOD => bits(2),
            SHL => bits(1) + shift().unwrap_or(256),
            SHR => bits(1).saturating_sub(shift().unwrap_or(0)),
            _ => properties(kind).result_bits.into(),
        }
    }

    /// The branch test for "`id` is not zero", where `id` is not a constant.
    pub(super) fn condition(&self, mut id: ValueId) -> Condition {
        let mut is_negated = false;
        while let Some([inner, _]) = self.defined_by(ISZERO, id) {
            (id, is_negated) = (inner, !is_negated);
        }
        let (kind, inputs, holds_if_zero) = match *self.definition(id) {
            Definition::Pure { kind: EQ, inputs: [a, b, _] } => (IF_EQ, [a, b], false),
            Definition::Pure { kind: LT, inputs: [a, b, _] } => (IF_LT, [a, b], false),
            Definition::Pure { kind: SLT, inputs: [a, b, _] } => (IF_SLT, [a, b], false),
            Definition::Pure { kind: AND, inputs: [a, b, _] } => (IF_DISJOINT, [a, b], true),
            Definition::Pure { kind: XOR | SUB, inputs: [a, b, _] } if self.known(a).is_none() => {
                (IF_EQ, [a, b], true)
            }
            _ => (IF_ZERO, [id, id], true),
        };
        Condition { kind, inputs, is_negated: is_negated != holds_if_zero }
    }

    /// The facts that follow from `id` being zero, or from its not being zero.
    pub(super) fn facts(&self, mut id: ValueId, mut is_zero: bool) -> Facts {
        let mut facts = Facts::new();
        loop {
            if is_zero || self.bits(id) == 1 {
                facts.try_push((id, BranchFact::Equals(word::from_bool(!is_zero)))).ok();
            }
            let Some([inner, _]) = self.defined_by(ISZERO, id) else { break };
            (id, is_zero) = (inner, !is_zero);
        }
        if let Definition::Pure { kind: kind @ (EQ | LT), inputs: [a, b, _] } = *self.definition(id)
        {
            let fact = match (kind, is_zero, self.known(a), self.known(b)) {
                (EQ, false, _, Some(value)) => Some((a, BranchFact::Equals(value))),
                (LT, false, None, _) => Some((a, BranchFact::FitsBits(self.bits(b)))),
                (LT, true, _, None) => Some((b, BranchFact::FitsBits(self.bits(a)))),
                _ => None,
            };
            facts.extend(fact.filter(|_| !facts.is_full()));
        }
        facts
    }
}
