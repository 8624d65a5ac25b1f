//! Byte arrays on Legacy, whose machine cannot change bytes in place.
//!
//! A write to an element makes a changed copy, and puts that in the variable which held the array.
//! The result is the language's only if nothing else that is read later holds the same array. So a
//! front end leaves a marker for each write, and [`resolve_writes`] proves that, or refuses.

mod aliases;
mod liveness;

use std::hash::Hash;

use super::worklist::Worklist;
use crate::{
    error::{Error, Result},
    ir::{Builder, External, Inst, Note, Op, Prim, Value, patch_buffer},
};

/// The marker is a syscall that no machine has. It takes the old array and the new, and returns the
/// new one.
const REPLACE: &str = "Pila.ReplaceBytes";

fn is_write(inst: &Inst) -> bool {
    matches!(&inst.op, Op::External(external) if external.name() == REPLACE)
}

/// Emits `array[index] = byte`, and returns the value that stands for the array from here on.
pub(crate) fn write(code: &mut Builder, array: Value, index: Value, byte: Value) -> Value {
    if code.patch_last(|function, last| patch_buffer(function, last, &[array, index, byte])) {
        return array;
    }
    // An index past the end makes `rest` negative, and slicing faults on any negative count.
    let size = code.value(Prim::Size, &[array]);
    let next = code.with(Prim::Add, index, 1);
    let rest = code.value(Prim::Sub, &[size, next]);
    let head = code.value(Prim::Left, &[array, index]);
    let tail = code.value(Prim::Substr, &[array, next, rest]);
    // With bit 8 set, the number has a first byte even if `byte` is zero.
    let padded = code.with(Prim::Or, byte, 0x100);
    let padded = code.with(Prim::And, padded, 0x1ff);
    let middle = code.with(Prim::Left, padded, 1);
    let start = code.value(Prim::Cat, &[head, middle]);
    let whole = code.value(Prim::Cat, &[start, tail]);
    let handler = code.handler.take();
    let replaced = code.value(External::Syscall(REPLACE.into()), &[array, whole]);
    code.handler = handler;
    replaced
}

/// A new byte array of `length` zeros, on either machine.
pub(crate) fn new_buffer(code: &mut Builder, length: Value) -> Value {
    let is_small = matches!(code.function.small_constant(length), Some(0..=0xffff));
    if code.dialect == pila_neo_format::Dialect::N3 || is_small {
        return code.new_buffer(length);
    }
    let header = code.new_block();
    let zero = code.constant(vec![0]);
    code.jump(header, &[zero]);
    code.block = header;
    let zeros = code.add_param(header);
    let size = code.value(Prim::Size, &[zeros]);
    let is_short = code.value(Prim::Lt, &[size, length]);
    code.when(is_short, true, |code| {
        let doubled = code.value(Prim::Cat, &[zeros, zeros]);
        code.jump(header, &[doubled]);
    });
    code.value(Prim::Left, &[zeros, length])
}

/// Replaces each write's marker by stores to the variables that hold the array.
pub(crate) fn resolve_writes<Task: Clone + Eq + Hash>(work: &mut Worklist<Task>) -> Result<()> {
    if !work.program.functions.iter().any(|function| function.insts().any(is_write)) {
        return Ok(());
    }
    // Damaged bytecode can give code that the analysis could not follow.
    work.program.verify().map_err(Error::damaged)?;
    let holders = aliases::analyse(&work.program)
        .map_err(|(position, message)| work.locate_at(Some(position), Error::new(message)))?;
    for (function, mut holders) in work.program.functions.iter_mut().zip(holders) {
        for block in &mut function.blocks {
            for inst in std::mem::take(&mut block.insts) {
                let Some(array) = inst.result.filter(|_| is_write(&inst)) else {
                    block.insts.push(inst);
                    continue;
                };
                let origin = inst.origin;
                block.insts.push(Inst::new(
                    Op::Note(Note::Primitive),
                    vec![inst.args[1]],
                    Some(array),
                    origin,
                ));
                let variables = holders.remove(&array).unwrap_or_default();
                let store = |variable| Inst::new(Op::Store(variable), vec![array], None, origin);
                block.insts.extend(variables.into_iter().map(store));
            }
        }
    }
    Ok(())
}
