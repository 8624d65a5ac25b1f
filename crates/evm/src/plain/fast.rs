//! The plain tier's fast loop, which runs the common instructions that only compute.
//!
//! It either runs an instruction whole, or stops before it and leaves it to the stepper in the
//! [parent module](super). So it never halts a frame, traces or tiers up.
//!
//! Mainnet runs most instructions only a few times, so the loop's cost is mostly mispredicted
//! dispatch. Processors remember far more conditional branches than indirect ones. That is why
//! dispatch is a tree of comparisons, with the commonest opcodes nearest its root, and not a `match`.
//! After a change, check in the assembly that it has not become a jump table, and that the loop's
//! state is still in registers.

use super::{
    Stack, dup,
    sequence::{Operands, Sequence},
    swap,
};
use crate::{
    code::{JumpDestinations, push_operand},
    gas::Gas,
    opcode::*,
    rules::fixed_price,
};

/// The loop runs while this many bytes of code remain. No instruction or superinstruction is
/// longer, so their operands need neither bounds checks nor padding.
pub(super) const LOOKAHEAD: usize = 40;

/// The code from the pc on.
pub(super) type Ahead = [u8; LOOKAHEAD];

/// Code that starts with the 8 bytes by which Solidity builds an address's mask, `(1 << 160) - 1`.
const ADDRESS_MASK: Ahead = {
    let mut code = [STOP; LOOKAHEAD];
    code.split_at_mut(8).0.copy_from_slice(&[PUSH1, 1, PUSH1, 1, PUSH1, 160, SHL, SUB]);
    code
};

/// The loop's state.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub pc: usize,
    pub height: usize,
    /// The gas that the loop may spend, which can be less than the frame has.
    pub gas: Gas,
}

/// What the loop needs of its frame, beyond the code and the stack.
pub(super) struct Frame<'a> {
    pub destinations: JumpDestinations<'a>,
    /// The memory that is paid for.
    pub memory: &'a mut [u8],
    pub prices: &'a [u64; 256],
}

/// Runs instructions from `registers`, and leaves those at the first that it does not run.
#[inline(never)]
pub(super) fn run(
    code: &[u8],
    stack: &mut Stack,
    frame: &mut Frame<'_>,
    registers: &mut Registers,
) {
    let Some(last) = code.len().checked_sub(LOOKAHEAD) else { return };
    let mut at = *registers;
    while at.pc <= last
        && let Some(ahead) = code[at.pc..].first_chunk()
        && let Some(next) = dispatch(ahead, stack, frame, at)
    {
        at = next;
    }
    *registers = at;
}

/// Runs the instruction or superinstruction at the start of `ahead`. Returns `None`, with nothing
/// changed, if it is one for the stepper.
#[inline(always)]
fn dispatch(
    ahead: &Ahead,
    stack: &mut Stack,
    frame: &mut Frame<'_>,
    at: Registers,
) -> Option<Registers> {
    /// Runs these opcodes, which must be the next in the code.
    macro_rules! run {
        (in $code:expr => $($opcode:ident)+) => {{
            const SEQUENCE: Sequence = Sequence::of(&[$($opcode),+]);
            let mut operands = Operands::new(&SEQUENCE, stack, at)?;
            $(operands.apply::<$opcode>($code, frame)?;)+
            Some(operands.finish())
        }};
        ($($opcode:ident)+) => { run!(in ahead => $($opcode)+) };
    }
    /// Runs the first of these sequences that is next in the code, if any.
    macro_rules! first_of {
        ($([$($opcode:ident)+])+) => {
            $(if const { Sequence::of(&[$($opcode),+]) }.starts(ahead) {
                run!($($opcode)+)
            } else)+ {
                None
            }
        };
    }

    let opcode = ahead[0];
    if opcode >= DUP1 {
        if opcode < SWAP1 {
            let gas = charge::<DUP1, DUP16>(at.gas)?;
            dup(stack, at.height, usize::from(opcode - DUP1) + 1)?;
            Some(Registers { pc: at.pc + 1, height: at.height + 1, gas })
        } else if opcode <= SWAP16 {
            let gas = charge::<SWAP1, SWAP16>(at.gas)?;
            swap(stack, at.height, usize::from(opcode - SWAP1) + 2)?;
            Some(Registers { pc: at.pc + 1, height: at.height, gas })
        } else {
            None
        }
    } else if opcode >= PUSH1 {
        if opcode < PUSH2 {
            if ahead.starts_with(&ADDRESS_MASK[..8]) {
                // With constant operands, the compiler folds these opcodes to their result.
                run!(in &ADDRESS_MASK => PUSH1 PUSH1 PUSH1 SHL SUB)
            } else {
                run!(PUSH1)
            }
        } else if opcode < PUSH3 {
            first_of!([PUSH2 JUMP] [PUSH2 JUMPI] [PUSH2])
        } else if const { Sequence::of(&[PUSH4, EQ, PUSH2, JUMPI]) }.starts(ahead) {
            run!(PUSH4 EQ PUSH2 JUMPI)
        } else {
            let gas = charge::<PUSH3, PUSH32>(at.gas)?;
            let size = immediate_size(opcode);
            *stack.get_mut(at.height)? = push_operand(ahead, 0, size);
            Some(Registers { pc: at.pc + 1 + size, height: at.height + 1, gas })
        }
    } else if opcode >= POP {
        if opcode < MLOAD {
            run!(POP)
        } else if opcode < MSTORE8 {
            first_of!([MLOAD][MSTORE])
        } else if opcode < JUMPDEST {
            first_of!([JUMP][JUMPI])
        } else {
            first_of!([JUMPDEST][PUSH0])
        }
    } else if opcode < LT {
        first_of!([ADD][SUB][MUL])
    } else if opcode < AND {
        if opcode >= ISZERO {
            first_of!([ISZERO PUSH2 JUMPI] [ISZERO])
        } else if opcode >= EQ {
            first_of!([EQ PUSH2 JUMPI] [EQ])
        } else if opcode < GT {
            first_of!([LT ISZERO PUSH2 JUMPI] [LT PUSH2 JUMPI] [LT])
        } else if opcode < SLT {
            first_of!([GT ISZERO PUSH2 JUMPI] [GT PUSH2 JUMPI] [GT])
        } else {
            first_of!([SLT][SGT])
        }
    } else if opcode < OR {
        run!(AND)
    } else if opcode < BYTE {
        first_of!([OR][NOT][XOR])
    } else {
        first_of!([SHL][SHR])
    }
}

/// Charges for one of the opcodes from `FIRST` to `LAST`, which all have one price on every fork.
#[inline(always)]
fn charge<const FIRST: u8, const LAST: u8>(mut gas: Gas) -> Option<Gas> {
    let price = const {
        let price = fixed_price(FIRST).unwrap();
        let mut opcode = FIRST;
        while opcode <= LAST {
            assert!(fixed_price(opcode).unwrap() == price);
            opcode += 1;
        }
        price
    };
    gas.charge(price).ok().map(|()| gas)
}
