//! Legacy's instructions as actions of the tuned path.

use pila_neo_format::{Dialect, Instruction, binary::signed, legacy::*};

use super::{equality, values, vm::FEE_PER_UNIT};
use crate::{
    Fault, Handle, Heap, Item,
    integer::{Arithmetic, Comparison},
    map::Found,
    tuned::{Action, Lowering, Semantics, Slot, Space},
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

    /// Only where the instruction's change to the count of items is its change to the stack's height.
    fn lower(&self, instruction: &Instruction<'_>, script: &[u8], heap: &mut Heap) -> Action {
        let Instruction { opcode, operand, position, .. } = *instruction;
        match opcode {
            PUSHDATA1..=PUSHDATA4 if operand.is_empty() => Action::Step,
            ..=PUSHDATA4 => Action::push_bytes(operand, heap),
            PUSHM1..=PUSH16 => {
                Action::Push(Item::Integer(i64::from(opcode) - i64::from(PUSH1 - 1)))
            }
            // `NOP` is free, so a long row of them is left for the machine to skip at once.
            NOP if script[position..].starts_with(&[NOP; 16]) => Action::Step,
            NOP => Action::Nothing,
            JMP..=JMPIFNOT => match u32::try_from(position as i64 + signed(operand))
                .ok()
                .filter(|&at| at as usize <= script.len())
            {
                None => Action::Step,
                Some(target) if opcode == JMP => Action::Jump(target),
                Some(target) => Action::JumpIf(opcode == JMPIF, target),
            },
            DUPFROMALTSTACK => Action::Load(Slot(Space::Locals, 0)),
            DROP => Action::Drop,
            NIP => Action::Nip,
            DUP => Action::Pick(0),
            OVER => Action::Pick(1),
            SWAP => Action::Swap,
            ROT => Action::Rotate,
            ADD => Action::Add,
            INC => Action::AddConstant(1),
            DEC => Action::AddConstant(-1),
            NZ => Action::CompareWith(Comparison::NE, 0),
            PICKITEM => Action::Element(opcode),
            NOT => Action::Unary(opcode, 0),
            EQUAL => Action::Binary(opcode),
            _ if let Some(operation) = arithmetic(opcode) => Action::Calculate(operation),
            _ => comparison(opcode).map_or(Action::Step, Action::Compare),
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
