//! Runs a few consecutive opcodes as one, for the [fast loop](super::fast).
//!
//! A [`Sequence`] sums the opcodes' rows at compile time, so that the stack and the gas are checked
//! once. [`Operands`] then calls each opcode's one function, and keeps the values between them in
//! locals. All its bookkeeping is constant once inlined.

use super::{
    Stack,
    fast::{Ahead, Frame, Registers},
};
use crate::{
    code::push_operand,
    gas::Gas,
    machine::{load_word, store_word},
    opcode::{properties::Class, *},
    rules::fixed_price,
    word::{self, Reciprocals, Word},
};

/// The most values that a sequence has computed and not yet used.
const MAX_RESULTS: usize = 3;

/// A taken jump also runs the `JUMPDEST` that it lands on.
const JUMPDEST_PRICE: u64 = fixed_price(JUMPDEST).unwrap();

/// What is known of some consecutive opcodes before they run.
pub(super) struct Sequence {
    /// The opcodes where they lie in the code, as a little-endian number.
    pattern: u128,
    /// The bits of `pattern` that are opcodes, and not immediate data.
    mask: u128,
    /// The items that the stack must have.
    inputs: usize,
    /// The most that the stack rises above its first height.
    growth: usize,
    /// The static gas of those opcodes whose price no fork changes.
    fixed_price: u64,
}

impl Sequence {
    pub(super) const fn of(opcodes: &[u8]) -> Self {
        let mut sum = Self { pattern: 0, mask: 0, inputs: 0, growth: 0, fixed_price: 0 };
        let mut offset = 0;
        // The stack's height above the deepest input so far.
        let mut height = 0;
        let mut index = 0;
        while index < opcodes.len() {
            let opcode = opcodes[index];
            index += 1;
            // Nothing may follow a jump, or a write that a failed check would have to undo.
            assert!(index == opcodes.len() || !matches!(opcode, JUMP | JUMPI | MSTORE));
            sum.pattern |= (opcode as u128) << (8 * offset);
            sum.mask |= 0xff << (8 * offset);
            offset += 1 + immediate_size(opcode);

            let (inputs, outputs) = stack_effect(opcode);
            sum.inputs += inputs.saturating_sub(height);
            height = height.saturating_sub(inputs) + outputs;
            if height > sum.inputs + sum.growth {
                sum.growth = height - sum.inputs;
            }
            if let Some(price) = fixed_price(opcode) {
                sum.fixed_price += price;
            }
        }
        sum
    }

    /// Whether the code starts with this sequence.
    #[inline(always)]
    pub(super) fn starts(&self, code: &Ahead) -> bool {
        u128::from_le_bytes(code.as_chunks().0[0]) & self.mask == self.pattern
    }
}

/// A sequence that is under way. Nothing is written to the stack before [`Self::finish`], so it can
/// be abandoned at any opcode.
pub(super) struct Operands<'a> {
    stack: &'a mut Stack,
    /// The stack's height below the sequence's inputs.
    bottom: usize,
    /// How many of those inputs have not been used. The `results` lie above them.
    input_count: usize,
    results: [Word; MAX_RESULTS],
    result_count: usize,
    /// How far the next opcode is from the sequence's start.
    offset: usize,
    pc: usize,
    gas: Gas,
}

impl<'a> Operands<'a> {
    /// Checks the stack's height and charges the fixed prices.
    #[inline(always)]
    pub(super) fn new(sequence: &Sequence, stack: &'a mut Stack, at: Registers) -> Option<Self> {
        let Registers { pc, height, mut gas } = at;
        let bottom = height.wrapping_sub(sequence.inputs);
        if bottom > STACK_LIMIT - sequence.inputs - sequence.growth {
            return None;
        }
        gas.charge(sequence.fixed_price).ok()?;
        let results = [Word::ZERO; MAX_RESULTS];
        let input_count = sequence.inputs;
        Some(Self { stack, bottom, input_count, results, result_count: 0, offset: 0, pc, gas })
    }

    /// Runs the next opcode. Returns `None` if it would halt or expand memory.
    #[inline(always)]
    pub(super) fn apply<const OPCODE: u8>(
        &mut self,
        code: &Ahead,
        frame: &mut Frame<'_>,
    ) -> Option<()> {
        if const { fixed_price(OPCODE).is_none() } {
            self.gas.charge(frame.prices[usize::from(OPCODE)]).ok()?;
        }
        let count = const { stack_effect(OPCODE).0 };
        let size = const { immediate_size(OPCODE) };
        let first = if count > 0 && OPCODE != POP { self.input(0) } else { Word::ZERO };
        let second = if count > 1 { self.input(1) } else { Word::ZERO };
        self.input_count -= count.saturating_sub(self.result_count);
        self.result_count = self.result_count.saturating_sub(count);
        self.pc += 1 + size;

        match OPCODE {
            POP | JUMPDEST => {}
            JUMPI if word::is_zero(second) => {}
            JUMP | JUMPI => {
                self.pc = frame.destinations.check(first)? + 1;
                self.gas.charge(JUMPDEST_PRICE).ok()?;
            }
            MLOAD => self.push(load_word(frame.memory, word::to_usize(first)?)?),
            MSTORE => store_word(frame.memory, word::to_usize(first)?, second)?,
            _ if const { matches!(properties(OPCODE).class, Class::Push) } => {
                self.push(push_operand(code, self.offset, size));
            }
            _ if const { properties(OPCODE).is_pure() && stack_effect(OPCODE).0 <= 2 } => {
                let input = |index| if index == 0 { first } else { second };
                self.push(word::compute::<OPCODE>(input, &mut Reciprocals::default()));
            }
            _ => return None,
        }
        self.offset += 1 + size;
        Some(())
    }

    /// The item that lies `depth` below the top.
    #[inline(always)]
    fn input(&self, depth: usize) -> Word {
        if depth < self.result_count {
            self.results[self.result_count - 1 - depth]
        } else {
            word::load(
                &self.stack[self.bottom + (self.input_count + self.result_count - 1 - depth)],
            )
        }
    }

    #[inline(always)]
    fn push(&mut self, value: Word) {
        self.results[self.result_count] = value;
        self.result_count += 1;
    }

    /// Writes the results to the stack.
    #[inline(always)]
    pub(super) fn finish(self) -> Registers {
        for index in 0..self.result_count {
            self.stack[self.bottom + (self.input_count + index)] = self.results[index];
        }
        let height = self.bottom + (self.input_count + self.result_count);
        Registers { pc: self.pc, height, gas: self.gas }
    }
}
