//! Lowers Legacy's instructions to the fast path's ops.

use pila_neo_format::{Dialect, Instruction, binary::signed, legacy::*};

use super::{equality, values, vm::FEE_PER_UNIT};
use crate::{
    Fault, Handle, Heap, Item,
    fast::{FastOp, Lowering, Semantics, Slot, Space},
    integer::{Arithmetic, Comparison},
    map::Found,
};

pub(super) struct Legacy;

pub(super) fn arithmetic(opcode: u8) -> Option<Arithmetic> {
    Some(match opcode {
        ADD => Arithmetic::Add,
        SUB => Arithmetic::Sub,
        MUL => Arithmetic::Mul,
        DIV => Arithmetic::Div,
        MOD => Arithmetic::Mod,
        AND => Arithmetic::And,
        OR => Arithmetic::Or,
        XOR => Arithmetic::Xor,
        SHL => Arithmetic::Shl,
        SHR => Arithmetic::Shr,
        MIN => Arithmetic::Min,
        MAX => Arithmetic::Max,
        _ => return None,
    })
}

pub(super) fn comparison(opcode: u8) -> Option<Comparison> {
    Some(match opcode {
        NUMEQUAL => Comparison::EQ,
        NUMNOTEQUAL => Comparison::NE,
        LT => Comparison::LT,
        LTE => Comparison::LE,
        GT => Comparison::GT,
        GTE => Comparison::GE,
        _ => return None,
    })
}

impl Lowering for Legacy {
    const DIALECT: Dialect = Dialect::Legacy;

    /// Lowers only the instructions that change the item count by as much as they change the
    /// stack's height.
    fn lower(&self, instruction: &Instruction<'_>, script: &[u8], heap: &mut Heap) -> FastOp {
        let Instruction { opcode, operand, position, .. } = *instruction;
        match opcode {
            PUSHDATA1..=PUSHDATA4 if operand.is_empty() => FastOp::Step,
            ..=PUSHDATA4 => FastOp::push_bytes(operand, heap),
            PUSHM1..=PUSH16 => {
                FastOp::Push(Item::Integer(i64::from(opcode) - i64::from(PUSH1 - 1)))
            }
            // `NOP` is free, so a long run of them is left to the stepper, which skips it at once.
            NOP if script[position..].starts_with(&[NOP; 16]) => FastOp::Step,
            NOP => FastOp::Nothing,
            JMP..=JMPIFNOT => match u32::try_from(position as i64 + signed(operand))
                .ok()
                .filter(|&at| at as usize <= script.len())
            {
                None => FastOp::Step,
                Some(target) if opcode == JMP => FastOp::Jump(target),
                Some(target) => FastOp::JumpIf(opcode == JMPIF, target),
            },
            DUPFROMALTSTACK => FastOp::Load(Slot(Space::Locals, 0)),
            DROP => FastOp::Drop,
            NIP => FastOp::Nip,
            DUP => FastOp::Pick(0),
            OVER => FastOp::Pick(1),
            SWAP => FastOp::Swap,
            ROT => FastOp::Rotate,
            ADD => FastOp::Add,
            INC => FastOp::AddConstant(1),
            DEC => FastOp::AddConstant(-1),
            NZ => FastOp::CompareWith(Comparison::NE, 0),
            PICKITEM => FastOp::Element(opcode),
            NOT => FastOp::Unary(opcode, 0),
            EQUAL => FastOp::Binary(opcode),
            _ if let Some(operation) = arithmetic(opcode) => FastOp::Calculate(operation),
            _ => comparison(opcode).map_or(FastOp::Step, FastOp::Compare),
        }
    }

    fn fee(&self, instruction: &Instruction<'_>) -> u64 {
        u64::from(instruction.row.price) * FEE_PER_UNIT
    }
}

impl Semantics for Legacy {
    const COUNTS_REFERENCES: bool = false;
    const INDEXES_BYTES: bool = false;

    fn truth(heap: &Heap, item: Item) -> Result<bool, Fault> {
        Ok(values::truth(heap, item))
    }

    fn find(_: &Heap, _: Handle, _: Item) -> Option<Found> {
        None
    }

    fn apply(&self, heap: &mut Heap, opcode: u8, _: u8, inputs: &[Item]) -> Option<Item> {
        match (opcode, inputs) {
            (NOT, &[item]) => Some((!values::truth(heap, item)).into()),
            (EQUAL, &[left, right]) => Some(equality::are_equal(heap, left, right).into()),
            (PICKITEM, &[holder, key]) => {
                heap.list(holder.list()?).get(values::count(heap, key, "the index").ok()?).copied()
            }
            _ => None,
        }
    }
}
