//! Lowers Legacy's instructions to the fast path's ops.

use pila_neo_format::{Dialect, Instruction, binary::signed, legacy::*};

use crate::{
    Heap, Item,
    fast::{FastOp, ListKind, Lowering, MAX_CONSTANT_SIZE, Shuffle, Slot, Space},
    integer::{Arithmetic, Comparison},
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

    fn lower(instruction: &Instruction<'_>, script: &[u8], constant: u32) -> FastOp {
        let Instruction { opcode, operand, position, .. } = *instruction;
        match opcode {
            PUSHDATA1..=PUSHDATA4 if operand.is_empty() => FastOp::Step,
            ..=PUSHDATA4 if operand.len() <= 8 => FastOp::PushNumber(constant, signed(operand)),
            ..=PUSHDATA4 if operand.len() <= MAX_CONSTANT_SIZE => FastOp::PushConstant(constant),
            PUSHM1..=PUSH16 => FastOp::PushInteger(i64::from(opcode) - i64::from(PUSH1 - 1)),
            // `NOP` is free, so a long run of them is left to the stepper, which skips it at once.
            NOP if script[position..].starts_with(&[NOP; 16]) => FastOp::Step,
            NOP => FastOp::Nothing,
            JMP..=CALL | CALL_I => lower_jump(instruction, script.len()).unwrap_or(FastOp::Step),
            // The implicit `RET` at the end of a script is free.
            RET if position < script.len() => FastOp::Return,
            THROWIFNOT => FastOp::Assert,

            DUPFROMALTSTACK => FastOp::PeekAlt,
            TOALTSTACK => FastOp::ToAlt,
            FROMALTSTACK => FastOp::FromAlt,
            XDROP => FastOp::Shuffle(Shuffle::Remove),
            XSWAP => FastOp::Shuffle(Shuffle::Exchange),
            XTUCK => FastOp::Shuffle(Shuffle::Insert),
            PICK => FastOp::Shuffle(Shuffle::Pick),
            ROLL => FastOp::Shuffle(Shuffle::Roll),
            DEPTH => FastOp::Depth,
            DROP => FastOp::Drop,
            NIP => FastOp::Nip,
            DUP => FastOp::Pick(0),
            OVER => FastOp::Pick(1),
            SWAP => FastOp::Swap,
            ROT => FastOp::Rotate,
            TUCK => FastOp::Tuck,

            SIZE => FastOp::Unary(opcode, 0),
            CAT | LEFT | RIGHT | HASKEY => FastOp::Binary(opcode),
            SUBSTR => FastOp::Ternary(opcode),
            EQUAL => FastOp::Equal(opcode, true),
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

            ARRAYSIZE => FastOp::Size,
            PACK => FastOp::Pack(ListKind::Array),
            UNPACK => FastOp::Unpack,
            PICKITEM => FastOp::Element,
            SETITEM => FastOp::SetElement,
            REVERSE => FastOp::ReverseElements,
            REMOVE => FastOp::Remove,
            KEYS => FastOp::Keys,
            VALUES => FastOp::Values,
            APPEND => FastOp::Append,
            NEWARRAY | NEWSTRUCT => FastOp::NewFilled(opcode, 0),
            NEWMAP => FastOp::NewEmpty(opcode),
            _ if let Some(operation) = arithmetic(opcode) => FastOp::Calculate(operation),
            _ => comparison(opcode).map_or(FastOp::Step, FastOp::Compare),
        }
    }

    /// Compilers keep a method's locals in an array on top of the alt stack.
    fn fuse(ops: &[FastOp]) -> Option<(FastOp, usize)> {
        use FastOp::*;
        let local = |index: FastOp| Some(Slot(Space::Locals, index.number()?.try_into().ok()?));
        match *ops {
            [.., FromAlt, Pick(0), ToAlt] => Some((PeekAlt, 3)),
            [.., PeekAlt, index, Element] => Some((Load(local(index)?), 3)),
            [.., PeekAlt, index, Rotate, SetElement] => Some((Store(local(index)?), 4)),
            _ => None,
        }
    }

    fn constant(instruction: &Instruction<'_>, heap: &mut Heap) -> Item {
        heap.new_bytes(instruction.operand)
    }
}

/// Lowers a jump or a call. Returns `None` for a target outside the script.
fn lower_jump(instruction: &Instruction<'_>, script_len: usize) -> Option<FastOp> {
    let target = instruction.fields().find_map(|(field, bytes)| instruction.target(field, bytes));
    let target = u32::try_from(target?).ok().filter(|&at| at as usize <= script_len)?;
    let end = instruction.end as u32;
    Some(match (instruction.opcode, instruction.operand) {
        (JMP, _) => FastOp::Jump(target),
        (CALL, _) => FastOp::Call(target, end),
        (CALL_I, &[results, arguments, ..]) => {
            FastOp::CallIsolated(results, arguments, target, end)
        }
        (opcode, _) => FastOp::JumpIf(opcode == JMPIF, target),
    })
}
