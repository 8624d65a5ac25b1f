//! Methods whose body is given as opcodes or syscalls, by attributes or annotations.

use pila_neo_format::{Dialect, ItemType, legacy, n3, syscall};

use crate::{
    error::{Result, fail},
    ir::{Builder, Const, Exit, External, Op, Prim, Value},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    /// Code for the target machine: usually one opcode with its operand, but possibly several or
    /// none.
    Code(Vec<u8>),
    /// An N3 opcode, which on Legacy is replaced by its equivalent.
    Portable(Vec<u8>),
    Syscall(String),
}

/// The order in which a sequence of several pieces takes its arguments. A single syscall always
/// takes the first on top.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ArgumentOrder {
    /// nccs puts the first on top if the list starts with a syscall, and else the last.
    ByFirstPiece,
    /// neow3j leaves them as they were pushed.
    LastOnTop,
}

/// Writes a call of such a method.
pub(crate) fn write(
    builder: &mut Builder,
    pieces: &[Piece],
    order: ArgumentOrder,
    args: &[Value],
    has_result: bool,
) -> Result<Option<Value>> {
    let dialect = builder.dialect;
    let mut code = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Syscall(name) if syscall::find(dialect, syscall::id(name)).is_none() => {
                fail!("{dialect} has no service {name:?}")
            }
            Piece::Syscall(name) if pieces.len() == 1 => {
                return Ok(builder.emit(External::Syscall(name.clone()), args, has_result));
            }
            Piece::Syscall(name) => {
                code.extend(if dialect == Dialect::N3 {
                    &[n3::SYSCALL][..]
                } else {
                    &[legacy::SYSCALL, 4]
                });
                code.extend(syscall::id(name).to_le_bytes());
            }
            Piece::Code(bytes) | Piece::Portable(bytes) => code.extend(bytes),
        }
    }
    let is_portable = pieces.iter().any(|piece| matches!(piece, Piece::Portable(_)));
    let language = if is_portable { Dialect::N3 } else { dialect };
    if let Some(result) = write_known(builder, language, &code, args, has_result, is_portable) {
        return Ok(result);
    }
    if language != dialect {
        fail!("this needs an opcode that Legacy's machine lacks; compile it for N3");
    }
    let mut position = 0;
    while position < code.len() {
        let Ok(instruction) = dialect.decode(&code, position) else {
            fail!(
                "its opcodes, {}, are not whole instructions of {dialect}",
                const_hex::encode(&code)
            )
        };
        position = instruction.end;
    }
    let is_first_on_top =
        order == ArgumentOrder::ByFirstPiece && matches!(pieces.first(), Some(Piece::Syscall(_)));
    Ok(builder.emit(External::Raw { code, is_first_on_top }, args, has_result))
}

/// Emits `code` as an IR operation, if there is one for it.
fn write_known(
    builder: &mut Builder,
    language: Dialect,
    code: &[u8],
    args: &[Value],
    has_result: bool,
    is_portable: bool,
) -> Option<Option<Value>> {
    let is_n3 = language == Dialect::N3;
    let op = match (code, args) {
        ([], &[only]) if has_result => return Some(Some(only)),
        ([n3::NOP], &[only]) if has_result && is_n3 => return Some(Some(only)),
        ([n3::ABORT], []) | ([n3::ABORTMSG], [_]) if is_n3 => {
            builder.exit(Exit::Abort(args.first().copied()));
            return Some(has_result.then(|| builder.constant(Const::Null)));
        }
        ([n3::PUSHDATA1, size, bytes @ ..], [])
            if is_n3 && has_result && usize::from(*size) == bytes.len() =>
        {
            return Some(Some(builder.constant(bytes)));
        }
        ([n3::NEWARRAY0], []) if is_n3 && has_result => Op::Pack(ItemType::Array),
        ([n3::NEWBUFFER], &[size]) if is_n3 && has_result => {
            return Some(Some(builder.new_buffer(size)));
        }
        (&[n3::CONVERT, kind], _) if is_n3 => {
            Op::Convert(ItemType::from_byte(kind).filter(|it| *it != ItemType::Any)?)
        }
        (&[n3::ISTYPE, kind], _) if is_n3 => {
            Op::IsType(ItemType::from_byte(kind).filter(|it| *it != ItemType::Any)?)
        }
        (&[opcode], _) => {
            let is_it = |prim: &&Prim| {
                if is_n3 { prim.n3() == opcode } else { prim.legacy() == Some(opcode) }
            };
            let prim = *Prim::ALL.iter().find(is_it)?;
            // N3's own `LT`, `LE`, `GT` and `GE` return false for null.
            Op::Prim(prim.tolerating_null().filter(|_| is_n3 && !is_portable).unwrap_or(prim))
        }
        _ => return None,
    };
    op.signature()
        .is_none_or(|it| it == (args.len(), has_result))
        .then(|| builder.emit(op, args, has_result))
}

/// Raises an event.
pub(crate) fn notify(builder: &mut Builder, name: &str, args: &[Value]) {
    let name = builder.constant(name);
    let (service, args) = match builder.dialect {
        Dialect::N3 => ("System.Runtime.Notify", vec![name, builder.array(args)]),
        Dialect::Legacy => ("Neo.Runtime.Notify", vec![builder.array(&[&[name], args].concat())]),
    };
    builder.effect(External::Syscall(service.into()), &args);
}
