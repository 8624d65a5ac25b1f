//! Runs one op: fetches its operands, deals with deferred gas, and stores its result. The opcodes'
//! own behaviour is in [`word`] and [`Machine`], shared with the plain tier.
#![allow(unsafe_code)]

use std::hint::cold_path;

use crate::{
    ir::{
        arena::{Cursor, Operands},
        op::{self, SWITCH_BUCKETS, kind::*},
    },
    machine::{Machine, Stop},
    opcode::{CODECOPY, MLOAD, MSTORE, properties},
    word::{self, Word},
};

/// Why a chain of handlers ends at an op. It is one byte, so that it is returned in a processor
/// register.
#[derive(Clone, Copy)]
pub(super) enum Break {
    /// The chain has reached its maximum length.
    ChainEnded,
    /// The op is `CODECOPY`. It needs the bytecode, which handlers are not passed.
    NeedsCode,
    /// The `MLOAD`, or for `GrowsToStore` the `MSTORE`, is beyond the frame's memory.
    GrowsToLoad,
    GrowsToStore,
    /// The branch took link 0, or for `SecondUnlinked` link 1, and its target is not translated.
    FirstUnlinked,
    SecondUnlinked,
    /// The frame cannot pay the op's deferred gas.
    OutOfGas,
    SlidesUp,
    SlidesDown,
    Stopped(Stop),
}

/// The position in the code and its operands, which must belong to the same arena.
pub(super) struct Executor<'a, 'b> {
    pub cursor: Cursor<'a>,
    pub operands: Operands<'b>,
}

/// The bucket for `target` in a switch that comes after `depth` others. Each depth uses 4 other
/// bits of a bijective hash, so eight switches tell any two pcs apart.
#[inline(always)]
fn switch_bucket(target: Word, depth: u32) -> usize {
    let scrambled = (target.as_limbs()[0] as u32).wrapping_mul(0x9e37_79b1);
    scrambled.rotate_left(4u32.wrapping_mul(depth + 1)) as usize % SWITCH_BUCKETS
}

impl Executor<'_, '_> {
    /// Runs the op at the cursor and advances the cursor. On a [`Break`], the cursor stays at the
    /// op.
    ///
    /// # Safety
    /// That op must be of kind `KIND`.
    #[inline(always)]
    pub(super) unsafe fn step<const KIND: u8>(
        &mut self,
        machine: &mut Machine<'_>,
    ) -> Result<(), Break> {
        // SAFETY: each branch calls a function only for the kinds that its contract allows.
        unsafe {
            if const { matches!(KIND, JUMP | SWITCH | IF_ZERO..=IF_DISJOINT) } {
                self.branch::<KIND>(machine)
            } else if const { KIND == CODECOPY } {
                Err(Break::NeedsCode)
            } else if const { op::does_work(KIND) } {
                self.work::<KIND>(machine, &[])
            } else {
                unreachable!("no op of this kind is ever run")
            }
        }
    }

    /// # Safety
    /// The op at the cursor must be of kind `KIND`, which must be a kind with links.
    #[inline(always)]
    unsafe fn branch<const KIND: u8>(&mut self, machine: &mut Machine<'_>) -> Result<(), Break> {
        let cursor = self.cursor;
        // SAFETY: the inputs, numbers and links used are those that this kind has.
        unsafe {
            let input = |index| {
                let is_register = index == 0 && const { op::starts_with_register(KIND) };
                word::load(self.operands.get(cursor.input(index), is_register))
            };
            let holds = match KIND {
                JUMP => {
                    machine.gas.charge(cursor.number().into()).map_err(|_| Break::OutOfGas)?;
                    false
                }
                SWITCH => {
                    let bucket = switch_bucket(input(0), cursor.number());
                    self.cursor = cursor.skip(1 + bucket / 2);
                    return self.follow(bucket % 2);
                }
                IF_ZERO => word::is_zero(input(0)),
                IF_EQ => word::eq(input(0), input(1)),
                IF_LT => word::lt(input(0), input(1)),
                IF_SLT => word::slt(input(0), input(1)),
                _ => word::is_zero(input(0) & input(1)),
            };
            if holds {
                // Keeps this a branch that the processor can predict. As a conditional move, it
                // would make every later op wait for the comparison.
                std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
                self.follow(0)
            } else {
                self.follow(1)
            }
        }
    }

    /// The slow path of `MLOAD` and `MSTORE`, which expands memory.
    ///
    /// # Safety
    /// The op at the cursor must be of kind `KIND`, which must be `MLOAD` or `MSTORE`.
    #[inline(always)]
    pub(super) unsafe fn grow_and_access<const KIND: u8>(
        &mut self,
        machine: &mut Machine<'_>,
    ) -> Result<(), Break> {
        // SAFETY: these hold no links, have the inputs and the result used, and end no block.
        unsafe {
            let op = self.cursor.op();
            let input = |index: usize| word::load(self.operands.get(op.inputs[index], false));
            let offset = word::add(input(0), word::from_u64(op.extra[1].into()));
            if KIND == MLOAD {
                let value = with_exact_gas(machine, op.extra[0], |machine| machine.mload(offset))?;
                self.operands.set(op.result, value);
            } else {
                with_exact_gas(machine, op.extra[0], |machine| {
                    machine.mstore(offset, || input(1))
                })?;
            }
            self.cursor = self.cursor.skip(1);
        }
        Ok(())
    }

    /// # Safety
    /// The op at the cursor must hold a link on that side.
    #[inline(always)]
    unsafe fn follow(&mut self, side: usize) -> Result<(), Break> {
        // SAFETY: by the contract.
        let Some(target) = (unsafe { self.cursor.follow(side) }) else {
            cold_path();
            return Err(if side == 0 { Break::FirstUnlinked } else { Break::SecondUnlinked });
        };
        self.cursor = target;
        Ok(())
    }

    /// # Safety
    /// The op at the cursor must be of kind `KIND`, which must be a kind without links.
    #[inline(always)]
    pub(super) unsafe fn work<const KIND: u8>(
        &mut self,
        machine: &mut Machine<'_>,
        code: &[u8],
    ) -> Result<(), Break> {
        let cursor = self.cursor;
        let operands = &self.operands;
        // SAFETY: by the contract.
        let op = unsafe { cursor.op() };
        let operand = |index| {
            assert!(index < const { op::input_count(KIND) });
            let is_register = index == 0 && const { op::starts_with_register(KIND) };
            // SAFETY: the op has this input, and has data if the input is in it.
            unsafe { operands.get(op.input(index, || *cursor.skip(1).op()), is_register) }
        };
        let input = |index| word::load(operand(index));
        let number = op.extra[0];
        let result = match KIND {
            MOVE => input(0),
            CHECK => with_exact_gas(machine, number, |_| Ok(Word::ZERO))?,
            SLIDE_UP => {
                with_exact_gas(machine, number, |_| Ok(Word::ZERO)).and(Err(Break::SlidesUp))?
            }
            SLIDE_DOWN => return Err(Break::SlidesDown),
            UNDO_MUL => word::undo_mul(input(0), input(1)),
            SHL_BY..=SHL_BY_LAST => word::shl(input(0), op::shift_bits(KIND, number)),
            SHR_BY..=SHR_BY_LAST => word::shr(input(0), op::shift_bits(KIND, number)),
            _ if const { properties(KIND).is_pure() } => {
                word::compute::<KIND>(input, &mut machine.buffers.reciprocals)
            }
            // The fast path cannot fail and changes nothing outside the frame, so it skips the gas
            // check.
            MLOAD => machine.memory.load(input(0), op.extra[1]).ok_or(Break::GrowsToLoad)?,
            MSTORE => machine
                .memory
                .store(input(0), op.extra[1], input(1))
                .map(|()| Word::ZERO)
                .ok_or(Break::GrowsToStore)?,
            _ if const { properties(KIND).is_read() } => {
                machine.effect::<KIND>(code, operand).map_err(Break::Stopped)?
            }
            _ => with_exact_gas(
                machine,
                number,
                #[inline(always)]
                |machine| machine.effect::<KIND>(code, operand),
            )?,
        };
        if const { op::has_result(KIND) } {
            // SAFETY: it is the result of an op.
            unsafe { self.operands.set(op.result, result) };
        }
        assert!(const { !op::ends_block(KIND) }, "the frame went on after its end");
        // SAFETY: the op does not end its block.
        self.cursor = unsafe { cursor.skip(1 + const { op::data_count(KIND) }) };
        Ok(())
    }
}

/// Runs `effect` with the frame's exact gas. The deferred gas is charged for that time, and is
/// given back if the frame continues, because later ops count it again.
#[inline(always)]
fn with_exact_gas<'m, T>(
    machine: &mut Machine<'m>,
    deferred_gas: u32,
    effect: impl FnOnce(&mut Machine<'m>) -> Result<T, Stop>,
) -> Result<T, Break> {
    if machine.gas.charge(deferred_gas.into()).is_err() {
        cold_path();
        return Err(Break::OutOfGas);
    }
    let result = effect(machine);
    if let Err(Stop::Call) = result {
        machine.deferred_gas = deferred_gas;
    }
    if matches!(result, Ok(_) | Err(Stop::Call)) {
        machine.gas.give_back(deferred_gas.into());
    }
    result.map_err(Break::Stopped)
}
