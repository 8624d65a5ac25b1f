//! The rules that fuse ops into superinstructions. They follow what compilers emit.

use super::{FastOp, Shuffle};
use crate::integer::{Arithmetic, Comparison};

/// The most ops that one rule fuses.
pub(super) const LONGEST_RULE: usize = 5;

/// The superinstruction for the last of `ops`, and how many ops it replaces.
pub(super) fn fuse(ops: &[FastOp]) -> Option<(FastOp, usize)> {
    use FastOp::*;
    match *ops {
        [
            ..,
            least,
            Tuck,
            Calculate(Arithmetic::Sub),
            CalculateWith(Arithmetic::And, mask),
            Add,
        ] => Some((Wrap(least.number()?.try_into().ok()?, mask), 5)),
        [.., Load(slot), HasType(types), JumpIf(truth, target)] => {
            Some((BranchOnSlotType(slot, if truth { types } else { types.others() }, target), 3))
        }
        [.., Pick(0), HasType(types), JumpIf(truth, target)] => {
            Some((BranchOnType(if truth { types } else { types.others() }, target), 3))
        }
        [.., first, second] => {
            let fused = match first.number() {
                Some(value) if let Some(fused) = with_constant(value, second) => fused,
                _ => fuse_pair(first, second)?,
            };
            Some((fused, 2))
        }
        _ => None,
    }
}

/// The superinstruction for a push of `value`, followed by an op that reads it as a number.
fn with_constant(value: i64, next: FastOp) -> Option<FastOp> {
    use FastOp::*;
    let count = u8::try_from(value).ok();
    Some(match next {
        Add => AddConstant(value),
        Calculate(Arithmetic::Sub) => AddConstant(value.checked_neg()?),
        Calculate(operation) => CalculateWith(operation, value),
        Compare(test) => CompareWith(test, value),
        Branch(test, target) => BranchWith(test, target, value),
        Pack(kind) => PackOf(kind, count?),
        Shuffle(self::Shuffle::Pick) => Pick(count?),
        Shuffle(self::Shuffle::Reverse) => Reverse(count?),
        Shuffle(self::Shuffle::Roll) if value == 2 => Rotate,
        Shuffle(shuffle) => ShuffleBy(shuffle, count?),
        _ => return None,
    })
}

fn fuse_pair(first: FastOp, second: FastOp) -> Option<FastOp> {
    use FastOp::*;
    let jumping_if = |truth, test: Comparison| if truth { test } else { test.negated() };
    Some(match (first, second) {
        (Nothing, Step) => return None,
        (Nothing, op) => op,

        (Compare(test), JumpIf(truth, target)) => Branch(jumping_if(truth, test), target),
        (CompareWith(test, value), JumpIf(truth, target)) => {
            BranchWith(jumping_if(truth, test), target, value)
        }
        (Not, JumpIf(truth, target)) => JumpIf(!truth, target),
        (HasType(types), Not) => HasType(types.others()),
        (Sign, CompareWith(test, value)) => CompareWith(test.of_sign(value), 0),
        (Sign, BranchWith(test, target, value)) => BranchWith(test.of_sign(value), target, 0),
        (Pick(depth), Sign) => PickSign(depth),
        (PickSign(0), BranchWith(test, target, value)) => {
            BranchOnTop(test.of_sign(value), target, 0)
        }
        (Pick(0), BranchWith(test, target, value)) => BranchOnTop(test, target, value),
        (Load(slot), BranchWith(test, target, value)) => BranchOnSlot(slot, test, target, value),
        (LoadTwo(left, right), Branch(test, target)) => BranchOnSlots(left, right, test, target),
        (PickSize(0), BranchWith(test, target, size)) => BranchOnSize(test, target, size),
        (Pick(depth), Branch(test, target)) => BranchOnPick(depth, test, target),
        (Equal(opcode, when_equal), JumpIf(truth, target)) => {
            BranchOnEqual(opcode, when_equal, truth, target)
        }
        (IncreaseAndLoad(slot, step), BranchWith(test, target, bound)) => {
            IncreaseAndBranch(slot, test, target, step, bound.try_into().ok()?)
        }

        (Drop, Drop) => DropTwo,
        (Swap, Pick(1)) => Tuck,
        // `DUP` is left alone, as many rules begin with it.
        (Pick(first), Pick(second @ 1..)) => PickTwo(first, second),
        (Pick(0), Store(slot)) => Copy(slot),
        (Load(first), Load(second)) => LoadTwo(first, second),

        (Load(slot), Add) => AddSlot(slot),
        (Load(slot), Calculate(operation)) => CalculateSlot(operation, slot),
        (Load(slot), AddConstant(value)) => LoadSum(slot, value),
        (Load(slot), CalculateWith(operation, value)) => LoadResult(slot, operation, value),
        (Pick(depth), AddConstant(value)) => PickResult(depth, Arithmetic::Add, value),
        (Pick(depth), CalculateWith(operation, value)) => PickResult(depth, operation, value),
        (Pick(depth), Add) => CalculatePick(Arithmetic::Add, depth),
        (Pick(depth), Calculate(operation)) => CalculatePick(operation, depth),
        (LoadTwo(left, right), Add) => LoadTotal(left, right),
        (Add, Store(slot)) => StoreSum(slot),
        (CalculateWith(operation, value), Store(slot)) => StoreResult(slot, operation, value),
        (LoadSum(from, value), Store(to)) if from == to => Increase(to, value),
        (LoadSum(from, value), Copy(to)) if from == to => {
            IncreaseAndLoad(to, value.try_into().ok()?)
        }

        // A map tells an integer from its bytes, so this is no rule for any number.
        (PushInteger(index), Element) => Field(index),
        (Pick(depth), Element) => PickElement(depth),
        (Load(slot), Size) => LoadSize(slot),
        (Pick(depth), Size) => PickSize(depth),
        (Load(slot), Field(index)) => LoadField(slot, index),
        (LoadTwo(holder, key), Element) => LoadElement(holder, key),
        _ => return None,
    })
}
