//! Lowers N3's instructions to the fast path's ops.

use pila_neo_format::{Dialect, Instruction, binary::signed, n3::*};

use super::{compounds::list_kind, operators};
use crate::{
    Heap, Item,
    fast::{FastOp, Lowering, MAX_CONSTANT_SIZE, Shuffle, Slot, Space},
    integer::{Arithmetic, Comparison, Integer},
    item::Types,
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

pub(super) struct N3;

impl Lowering for N3 {
    const DIALECT: Dialect = Dialect::N3;

    fn lower(instruction: &Instruction<'_>, script: &[u8], constant: u32) -> FastOp {
        let Instruction { opcode, operand, .. } = *instruction;
        let byte = operand.first().copied().unwrap_or(0);
        match opcode {
            PUSHINT8..=PUSHINT256 => Integer::from_le_bytes(operand)
                .and_then(Integer::to_i64)
                .map_or(FastOp::PushConstant(constant), FastOp::PushInteger),
            PUSHM1..=PUSH16 => FastOp::PushInteger(i64::from(opcode) - i64::from(PUSH0)),
            PUSHT | PUSHF => FastOp::PushBoolean(opcode == PUSHT),
            PUSHNULL => FastOp::PushNull,
            PUSHDATA1..=PUSHDATA4 if operand.len() <= MAX_CONSTANT_SIZE => {
                FastOp::PushConstant(constant)
            }
            NOP => FastOp::Nothing,
            PUSHA | JMP..=CALLA | THROW..=RET => {
                lower_control(instruction, script.len()).unwrap_or(FastOp::Step)
            }
            ASSERT => FastOp::Assert,
            ASSERTMSG => FastOp::AssertWithMessage,

            DEPTH => FastOp::Depth,
            DROP => FastOp::Drop,
            NIP => FastOp::Nip,
            XDROP => FastOp::Shuffle(Shuffle::Remove),
            DUP => FastOp::Pick(0),
            OVER => FastOp::Pick(1),
            PICK => FastOp::Shuffle(Shuffle::Pick),
            TUCK => FastOp::Tuck,
            SWAP => FastOp::Swap,
            ROT => FastOp::Rotate,
            ROLL => FastOp::Shuffle(Shuffle::Roll),
            REVERSE3 => FastOp::Reverse(3),
            REVERSE4 => FastOp::Reverse(4),
            REVERSEN => FastOp::Shuffle(Shuffle::Reverse),

            INITSLOT if operand != [0, 0] => FastOp::InitSlots(byte, operand[1]),
            LDSFLD0..=STARG => match slot_access(opcode, byte) {
                (space, index, false) => FastOp::Load(Slot(space, index)),
                (space, index, true) => FastOp::Store(Slot(space, index)),
            },

            MEMCPY => FastOp::CopyMemory,
            EQUAL | NOTEQUAL => FastOp::Equal(opcode, opcode == EQUAL),
            INVERT => FastOp::CalculateWith(Arithmetic::Xor, -1),
            NEGATE => FastOp::CalculateWith(Arithmetic::Mul, -1),
            SIGN => FastOp::Sign,
            ABS => FastOp::Abs,
            INC => FastOp::AddConstant(1),
            DEC => FastOp::AddConstant(-1),
            ADD => FastOp::Add,
            NOT => FastOp::Not,
            BOOLAND => FastOp::AtLeast(2),
            BOOLOR => FastOp::AtLeast(1),
            NZ => FastOp::CompareWith(Comparison::NE, 0),
            WITHIN => FastOp::Within,

            PACK | PACKSTRUCT => FastOp::Pack(list_kind(opcode)),
            PACKMAP => FastOp::PackMap,
            KEYS => FastOp::Keys,
            VALUES => FastOp::Values,
            UNPACK => FastOp::Unpack,
            NEWARRAY0 | NEWSTRUCT0 | NEWMAP => FastOp::NewEmpty(opcode),
            NEWARRAY | NEWARRAY_T | NEWSTRUCT => FastOp::NewFilled(opcode, byte),
            SIZE => FastOp::Size,
            PICKITEM => FastOp::Element,
            APPEND => FastOp::Append,
            SETITEM => FastOp::SetElement,
            REVERSEITEMS => FastOp::ReverseElements,
            REMOVE => FastOp::Remove,
            CLEARITEMS => FastOp::ClearElements,
            POPITEM => FastOp::PopElement,

            ISNULL => FastOp::HasType(Types::passing(|item| item == Item::Null)),
            ISTYPE if let Ok(wanted) = operators::real_type(byte) => {
                FastOp::HasType(Types::passing(|item| operators::type_of(item) == wanted))
            }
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

    fn constant(instruction: &Instruction<'_>, heap: &mut Heap) -> Item {
        operators::constant(heap, instruction.opcode, instruction.operand)
    }
}

/// Returns `None` for a target outside the script.
fn lower_control(instruction: &Instruction<'_>, script_len: usize) -> Option<FastOp> {
    let Instruction { opcode, operand, position, end, .. } = *instruction;
    let destination = position as i64 + signed(&operand[..operand.len().min(4)]);
    let target = u32::try_from(destination).ok().filter(|&at| (at as usize) < script_len);
    Some(match opcode {
        PUSHA => FastOp::PushPointer(target?),
        CALL | CALL_L => FastOp::Call(target?, end as u32),
        CALLA => FastOp::CallPointer(end as u32),
        TRY | TRY_L => {
            let (catch, finally) = operand.split_at(operand.len() / 2);
            FastOp::Try(position as u32, signed(catch) as i32, signed(finally) as i32)
        }
        ENDTRY | ENDTRY_L => FastOp::EndTry(destination),
        THROW => FastOp::Throw,
        ENDFINALLY => FastOp::EndFinally,
        RET => FastOp::Return,
        JMP | JMP_L => FastOp::Jump(target?),
        _ if let Some(test) = branch_test(opcode) => FastOp::Branch(test, target?),
        _ => FastOp::JumpIf(opcode & !1 == JMPIF, target?),
    })
}
