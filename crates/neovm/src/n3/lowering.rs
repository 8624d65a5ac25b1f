//! N3's instructions as actions of the tuned path.

use pila_neo_format::{Dialect, Instruction, binary::signed, n3::*};

use super::{Rules, operators};
use crate::{
    Fault, Handle, Heap, Item,
    integer::{Comparison, Integer},
    map::Found,
    tuned::{Action, Lowering, Semantics, Slot, Space, Transfer},
};

/// The comparison of a jump that has one.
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

/// The slot of a load or a store, and whether it is a store. They come in rows of eight opcodes, the
/// last of which has an operand.
pub(super) fn slot_access(opcode: u8, operand: u8) -> (Space, u8, bool) {
    let (row, column) = ((opcode - LDSFLD0) / 8, (opcode - LDSFLD0) % 8);
    let space = [Space::Statics, Space::Locals, Space::Arguments][usize::from(row / 2)];
    (space, if column == 7 { operand } else { column }, row % 2 == 1)
}

impl Lowering for Rules {
    const DIALECT: Dialect = Dialect::N3;

    fn lower(&self, instruction: &Instruction<'_>, script: &[u8], heap: &mut Heap) -> Action {
        let Instruction { opcode, operand, position, .. } = *instruction;
        let byte = operand.first().copied().unwrap_or(0);
        match opcode {
            PUSHINT8..=PUSHINT256 => Action::constant(
                heap.add_integer(Integer::from_le_bytes(operand).unwrap_or_default()),
                heap,
            ),
            PUSHM1..=PUSH16 => Action::Push(Item::Integer(i64::from(opcode) - i64::from(PUSH0))),
            PUSHT | PUSHF => Action::Push((opcode == PUSHT).into()),
            PUSHNULL => Action::Push(Item::Null),
            PUSHDATA1..=PUSHDATA4 => Action::push_bytes(operand, heap),
            NOP => Action::Nothing,
            JMP..=JMPLE_L => {
                let target = u32::try_from(position as i64 + signed(operand))
                    .ok()
                    .filter(|&at| (at as usize) < script.len());
                match (target, branch_test(opcode), opcode & !1) {
                    (None, ..) => Action::Step,
                    (Some(target), Some(test), _) => Action::Branch(test, target),
                    (Some(target), _, JMP) => Action::Jump(target),
                    (Some(target), _, opcode) => Action::JumpIf(opcode == JMPIF, target),
                }
            }
            CALL | CALL_L | RET | INITSLOT | TRY | ENDTRY | ENDTRY_L | ENDFINALLY | THROW
                if let Ok(price) = instruction.row.price.try_into() =>
            {
                let (size, operand) = (operand.len() as u8 + 1, signed(operand) as i32);
                Action::Transfer(Transfer { opcode, size, price, operand })
            }
            PICK => Action::PickAny,
            SIGN => Action::Sign,
            NOT => Action::Not,
            BOOLAND => Action::AtLeast(2),
            BOOLOR => Action::AtLeast(1),
            SIZE => Action::Size(opcode),
            DROP => Action::Drop,
            NIP => Action::Nip,
            DUP => Action::Pick(0),
            OVER => Action::Pick(1),
            SWAP => Action::Swap,
            TUCK => Action::Tuck,
            ROT => Action::Rotate,
            REVERSE3 => Action::Reverse(3),
            REVERSE4 => Action::Reverse(4),
            LDSFLD0..=STARG => match slot_access(opcode, byte) {
                (space, index, false) => Action::Load(Slot(space, index)),
                (space, index, true) => Action::Store(Slot(space, index)),
            },
            ADD => Action::Add,
            INC => Action::AddConstant(1),
            DEC => Action::AddConstant(-1),
            NZ => Action::CompareWith(Comparison::NE, 0),
            SHL | SHR if !self.zero_shift_converts => Action::Step,
            PICKITEM => Action::Element(opcode),
            SETITEM => Action::SetElement,
            APPEND => Action::Append,
            REMOVE => Action::RemoveKey,
            _ if let Some(operation) = operators::arithmetic(opcode) => {
                Action::Calculate(operation)
            }
            _ if let Some(test) = operators::comparison(opcode) => Action::Compare(test),
            _ => match operators::input_count(opcode) {
                Some(1) => Action::Unary(opcode, byte),
                Some(2) => Action::Binary(opcode),
                Some(3) => Action::Ternary(opcode),
                _ => Action::Step,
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
