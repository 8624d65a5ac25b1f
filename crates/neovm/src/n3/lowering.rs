//! Lowers N3's instructions to the fast path's ops.

use pila_neo_format::{Dialect, Instruction, binary::signed, n3::*};

use super::{Rules, operators};
use crate::{
    Fault, Handle, Heap, Item,
    fast::{ControlOp, FastOp, Lowering, Semantics, Slot, Space},
    integer::{Comparison, Integer},
    map::Found,
};

/// The comparison of a compare-and-jump opcode.
pub(super) fn branch_test(opcode: u8) -> Option<Comparison> {
    let tests = [
        Comparison::EQ,
        Comparison::NE,
        Comparison::GT,
        Comparison::GE,
        Comparison::LT,
        Comparison::LE,
    ];
    tests.get(usize::from(opcode.checked_sub(JMPEQ)? / 2)).copied()
}

/// The slot of a load or a store, and whether it is a store. These opcodes come in groups of eight,
/// and the last of each group takes the index as an operand.
pub(super) fn slot_access(opcode: u8, operand: u8) -> (Space, u8, bool) {
    let row = (opcode - LDSFLD0) / 8;
    let column = (opcode - LDSFLD0) % 8;
    let space = [Space::Statics, Space::Locals, Space::Arguments][usize::from(row / 2)];
    (space, if column == 7 { operand } else { column }, row % 2 == 1)
}

impl Lowering for Rules {
    const DIALECT: Dialect = Dialect::N3;

    fn lower(&self, instruction: &Instruction<'_>, script: &[u8], heap: &mut Heap) -> FastOp {
        let Instruction { opcode, operand, position, .. } = *instruction;
        let byte = operand.first().copied().unwrap_or(0);
        match opcode {
            PUSHINT8..=PUSHINT256 => FastOp::constant(
                heap.add_integer(Integer::from_le_bytes(operand).unwrap_or_default()),
                heap,
            ),
            PUSHM1..=PUSH16 => FastOp::Push(Item::Integer(i64::from(opcode) - i64::from(PUSH0))),
            PUSHT | PUSHF => FastOp::Push((opcode == PUSHT).into()),
            PUSHNULL => FastOp::Push(Item::Null),
            PUSHDATA1..=PUSHDATA4 => FastOp::push_bytes(operand, heap),
            NOP => FastOp::Nothing,
            JMP..=JMPLE_L => {
                let target = u32::try_from(position as i64 + signed(operand))
                    .ok()
                    .filter(|&at| (at as usize) < script.len());
                match (target, branch_test(opcode), opcode & !1) {
                    (None, ..) => FastOp::Step,
                    (Some(target), Some(test), _) => FastOp::Branch(test, target),
                    (Some(target), _, JMP) => FastOp::Jump(target),
                    (Some(target), _, opcode) => FastOp::JumpIf(opcode == JMPIF, target),
                }
            }
            CALL | CALL_L | RET | INITSLOT | TRY | ENDTRY | ENDTRY_L | ENDFINALLY | THROW
                if let Ok(price) = instruction.row.price.try_into() =>
            {
                let size = operand.len() as u8 + 1;
                let operand = signed(operand) as i32;
                FastOp::Control(ControlOp { opcode, size, price, operand })
            }
            PICK => FastOp::PickAny,
            SIGN => FastOp::Sign,
            NOT => FastOp::Not,
            BOOLAND => FastOp::AtLeast(2),
            BOOLOR => FastOp::AtLeast(1),
            SIZE => FastOp::Size(opcode),
            DROP => FastOp::Drop,
            NIP => FastOp::Nip,
            DUP => FastOp::Pick(0),
            OVER => FastOp::Pick(1),
            SWAP => FastOp::Swap,
            TUCK => FastOp::Tuck,
            ROT => FastOp::Rotate,
            REVERSE3 => FastOp::Reverse(3),
            REVERSE4 => FastOp::Reverse(4),
            LDSFLD0..=STARG => match slot_access(opcode, byte) {
                (space, index, false) => FastOp::Load(Slot(space, index)),
                (space, index, true) => FastOp::Store(Slot(space, index)),
            },
            ADD => FastOp::Add,
            INC => FastOp::AddConstant(1),
            DEC => FastOp::AddConstant(-1),
            NZ => FastOp::CompareWith(Comparison::NE, 0),
            SHL | SHR if !self.zero_shift_converts => FastOp::Step,
            PICKITEM => FastOp::Element(opcode),
            SETITEM => FastOp::SetElement,
            APPEND => FastOp::Append,
            REMOVE => FastOp::RemoveKey,
            _ if let Some(operation) = operators::arithmetic(opcode) => {
                FastOp::Calculate(operation)
            }
            _ if let Some(test) = operators::comparison(opcode) => FastOp::Compare(test),
            _ => match operators::input_count(opcode) {
                Some(1) => FastOp::Unary(opcode, byte),
                Some(2) => FastOp::Binary(opcode),
                Some(3) => FastOp::Ternary(opcode),
                _ => FastOp::Step,
            },
        }
    }

    #[inline(always)]
    fn fee(&self, instruction: &Instruction<'_>) -> u64 {
        self.scaled(instruction.row.price.into())
    }
}

impl Semantics for Rules {
    const COUNTS_REFERENCES: bool = true;
    const INDEXES_BYTES: bool = true;

    fn truth(heap: &Heap, item: Item) -> Result<bool, Fault> {
        operators::truth(heap, item)
    }

    #[inline(always)]
    fn find(heap: &Heap, map: Handle, key: Item) -> Option<Found> {
        operators::find(heap, map, operators::primitive(key).ok()?).ok()
    }

    #[inline(always)]
    fn apply(&self, heap: &mut Heap, opcode: u8, operand: u8, inputs: &[Item]) -> Option<Item> {
        operators::apply(self, heap, opcode, operand, inputs).ok()
    }
}
