//! Instruction selection: the opcodes for each operation, once its operands are on the stack.

use pila_neo_format::{Dialect, ItemType, legacy, n3, n3::*, syscall};

use super::{
    code::{Code, Instr, Leave, Routine},
    schedule::filling,
};
use crate::{
    ir::{Const, External, Function, Inst, Op, Prim, Width},
    opt::{
        facts::{Fact, Kinds},
        range::Range,
    },
};

/// Emits `inst`, whose arguments have the facts `args`. If it ends in a comparison, that is
/// returned for the caller to emit, either as a jump or as a value. `is_only_number` says that
/// nothing but arithmetic reads its result.
pub(super) fn write(
    code: &mut Code,
    function: &Function,
    inst: &Inst,
    args: &[Fact],
    is_only_number: bool,
) -> Option<Prim> {
    let is_n3 = code.dialect == Dialect::N3;
    match inst.op {
        Op::Prim(prim) if prim.is_comparison() => return Some(prim),
        // Legacy's null is empty bytes.
        Op::Prim(Prim::IsNull) if !is_n3 => {
            code.push(Const::Null);
            code.op(EQUAL);
        }
        Op::Prim(Prim::AssertMessage) if !is_n3 => code.ops(&[DROP, ASSERT]),
        Op::Prim(prim) => code.op(prim.n3()),
        Op::Wrap(width) => wrap(code, width, args[0]),
        Op::Fits(width) if is_n3 && width.is_signed && args[0].is(Kinds::INTEGER) => {
            code.op(SIZE);
            code.push(width.bits as usize / 8);
            return Some(Prim::Le);
        }
        Op::Fits(width) if is_n3 && !width.is_signed => {
            code.push(width.bits as usize);
            code.ops(&[SHR, NOT]);
        }
        Op::Fits(width) => {
            code.push(width.min());
            code.push(width.max() + 1);
            code.op(WITHIN);
        }
        Op::Convert(kind) if is_n3 => convert(code, kind, args[0]),
        Op::Convert(ItemType::Integer) => code.ops(&[INVERT, INVERT]),
        Op::Convert(ItemType::Boolean) => code.ops(&[NOT, NOT]),
        Op::Convert(_) | Op::Keep => {}
        Op::IntegerOrZero => {
            // Null is false. The jump also faults on bytes that are too many for a number.
            code.add(Instr::Bytes(vec![DUP, JMPIF, 4, DROP, PUSH0]));
            if !is_only_number || !args[0].is(Kinds::PRIMITIVE.or(Kinds::NULL)) {
                let kinds = args[0].kinds.without(Kinds::NULL).or(Kinds::INTEGER);
                convert(code, ItemType::Integer, Fact { kinds, ..args[0] });
            }
        }
        Op::IsType(kind) => code.bytes(ISTYPE, &[kind as u8]),
        Op::Pack(shape) => pack(code, shape, inst.args.len(), filling(function, inst)),
        Op::CopyStruct => code.ops(&[UNPACK, PACKSTRUCT]),
        Op::NewArray(kind) => new_array(code, kind),
        Op::ByteAt if is_n3 => code.op(PICKITEM),
        Op::ByteAt => {
            // Legacy's SUBSTR stops at the end without a fault. The zero byte makes it unsigned.
            code.push(1);
            code.ops(&[SUBSTR, DUP, SIZE, ASSERT]);
            code.push(vec![0]);
            code.ops(&[CAT, ABS]);
        }
        Op::LoadStatic(id) => code.slot((LDSFLD0, id.0)),
        Op::StoreStatic(id) => code.slot((STSFLD0, id.0)),
        Op::ReserveStatics(count) => code.bytes(INITSSLOT, &[count as u8]),
        Op::Call(id) => code.add(Instr::Call(Routine::Function(id))),
        Op::External(ref external) => {
            call_out(code, external, inst.args.len(), inst.result.is_some())
        }
        Op::Load(_) | Op::Store(_) => unreachable!("variables are the frame's concern"),
        Op::Note(_) => unreachable!("the front ends remove their notes"),
    }
    None
}

/// Leaves a comparison's answer on the stack.
pub(super) fn compare(code: &mut Code, prim: Prim, args: &[Fact]) {
    let is_order = !matches!(prim, Prim::NumEq | Prim::NumNe);
    if code.dialect == Dialect::Legacy
        || !is_order
        || !args.iter().any(|arg| arg.may_be(Kinds::NULL))
    {
        return code.op(prim.n3());
    }
    // `LT` answers false for null, where `JMPLT` faults. Both uses of a comparison must agree.
    let weight = code.weight();
    let arms = [code.new_chunk(weight / 2), code.new_chunk(weight / 2)];
    let join = code.new_chunk(weight);
    code.leave(Leave::If(Some(prim), arms));
    for (arm, answer) in arms.into_iter().zip([true, false]) {
        code.at = arm;
        code.push(answer);
        code.leave(Leave::Goto(join));
    }
    code.at = join;
}

fn wrap(code: &mut Code, width: Width, operand: Fact) {
    if !width.is_signed {
        code.push(width.mask());
        return code.op(AND);
    }
    if code.dialect == Dialect::Legacy || width.bits < 32 || !operand.is(Kinds::INTEGER) {
        return wrap_signed(code, width);
    }
    // A counter whose range only just exceeds its width almost never wraps, so there a costly call
    // to the shared routine is worth the bytes that it saves.
    let margin = width.max() >> 6;
    let is_unlikely =
        operand.range.is_within(Range::new(width.min() - margin, width.max() + margin));
    code.ops(&[DUP, SIZE]);
    code.push(width.bits as usize / 8);
    code.rarely(Some(Prim::Gt), true, |code| {
        if is_unlikely {
            code.add(Instr::Call(Routine::Wrap(width)))
        } else {
            wrap_signed(code, width)
        }
    });
}

/// `((x - min) & mask) + min`
pub(super) fn wrap_signed(code: &mut Code, width: Width) {
    code.push(width.min());
    code.ops(&[TUCK, SUB]);
    if width.bits == 64 && code.dialect == Dialect::N3 {
        // The mask is `~(2 * min)`, and would take 17 bytes to push.
        code.ops(&[OVER, DUP, ADD, INVERT]);
    } else {
        code.push(width.mask());
    }
    code.ops(&[AND, ADD]);
}

/// `CONVERT` costs 8,192, and most conversions can be had for less.
fn convert(code: &mut Code, kind: ItemType, operand: Fact) {
    let plainly = |code: &mut Code| code.bytes(CONVERT, &[kind as u8]);
    let cheaply = |code: &mut Code| match kind {
        ItemType::Boolean => code.ops(&[NOT, NOT]),
        ItemType::Buffer => {
            code.push(0);
            code.op(CAT);
        }
        _ if operand.is(Kinds::BOOLEAN) => code.op(ABS),
        _ => {
            if operand.may_be(Kinds::BUFFER) {
                code.op(DUP);
                code.bytes(ISTYPE, &[ItemType::Buffer as u8]);
                code.rarely(None, true, plainly);
            }
            code.ops(&[INVERT, INVERT]);
        }
    };
    let has_shortcut = matches!(kind, ItemType::Integer | ItemType::Boolean)
        || (kind == ItemType::Buffer && !operand.may_be(Kinds::BUFFER));
    if !has_shortcut {
        plainly(code);
    } else if operand.may_be(Kinds::NULL) {
        code.ops(&[DUP, ISNULL]);
        code.rarely(None, false, cheaply);
    } else {
        cheaply(code);
    }
}

fn new_array(code: &mut Code, kind: ItemType) {
    // Legacy fills an array with false, which is also zero and null there.
    if kind == ItemType::Any || code.dialect == Dialect::Legacy {
        code.op(NEWARRAY);
    } else {
        code.bytes(NEWARRAY_T, &[kind as u8]);
    }
}

fn pack(code: &mut Code, shape: ItemType, count: usize, filling: Option<ItemType>) {
    let is_struct = shape == ItemType::Struct;
    let is_n3 = code.dialect == Dialect::N3;
    if count == 0 && is_n3 {
        return code.op(if is_struct { NEWSTRUCT0 } else { NEWARRAY0 });
    }
    code.push(count);
    match filling {
        Some(_) if is_struct => code.op(NEWSTRUCT),
        Some(kind) => new_array(code, kind),
        None if !is_struct => code.op(PACK),
        None if is_n3 => code.op(PACKSTRUCT),
        // Given an Array, `NEWSTRUCT` takes its items as they are, whereas `SETITEM` would copy
        // Structs.
        None => code.ops(&[PACK, NEWSTRUCT]),
    }
}

fn call_out(code: &mut Code, external: &External, count: usize, has_result: bool) {
    let results = u8::from(has_result);
    match external {
        External::Syscall(name) if code.dialect == Dialect::N3 => {
            code.bytes(n3::SYSCALL, &syscall::id(name).to_le_bytes())
        }
        External::Syscall(name) => {
            code.bytes(legacy::SYSCALL, &[&[4][..], &syscall::id(name).to_le_bytes()].concat())
        }
        External::Token(token) => code.add(Instr::CallToken(token.clone())),
        External::Method { name, call_flags } => {
            code.push(count);
            code.ops(&[PACK, DUP]);
            code.push(0);
            code.ops(&[PICKITEM, OVER]);
            code.push(0);
            code.op(REMOVE);
            code.push(usize::from(*call_flags));
            code.push(name.as_str());
            code.op(ROT);
            code.bytes(n3::SYSCALL, &syscall::id("System.Contract.Call").to_le_bytes());
            code.ops(if has_result { &[] } else { &[DROP] });
        }
        // Unlike `APPCALL`, these calls give the callee only its arguments, not the whole stack.
        External::AppCall(Some(hash)) => {
            code.bytes(legacy::CALL_E, &[&[results, count as u8][..], &hash.0].concat())
        }
        External::AppCall(None) => {
            code.bytes(legacy::CALL_ED, &[results, count.saturating_sub(1) as u8])
        }
        External::Raw { code: bytes, .. } => code.add(Instr::Bytes(bytes.clone())),
    }
}
