//! Encodes the linked routines as a script, with each jump in its shortest form.

use std::{collections::HashMap, ops::Range};

use itertools::Itertools;
use pila_neo_format::{Dialect, MethodToken, legacy, n3};

use super::{
    code::Routine,
    linear::{Action, Linear},
};
use crate::{
    Error,
    ir::{FunctionId, Origin, Prim},
};

pub(crate) struct Script {
    pub bytes: Vec<u8>,
    pub tokens: Vec<MethodToken>,
    /// The position at which the code of each source location starts, in order.
    pub origins: Vec<(usize, Origin)>,
    /// The position at which each function is entered.
    pub starts: HashMap<FunctionId, usize>,
    /// The script's parts in order, each with its function. A function has several parts if shared
    /// code, which has no function, lies within it.
    pub parts: Vec<(Option<FunctionId>, Range<usize>)>,
}

impl Script {
    /// The start and the source location of each instruction in `range`.
    pub fn origins_in(&self, range: &Range<usize>) -> &[(usize, Origin)] {
        let index = |position: usize| self.origins.partition_point(|it| it.0 < position);
        &self.origins[index(range.start)..index(range.end)]
    }
}

pub(super) fn link(code: Linear) -> Result<Script, Error> {
    let positions = code.positions();
    let mut bytes = Vec::new();
    let mut origins = Vec::new();
    let mut parts = Vec::new();
    for (piece, (&start, &end)) in code.pieces.iter().zip(positions.iter().tuple_windows()) {
        let mut jump = |opcode: u8, to: usize| {
            let distance = positions[to] as i64 - start as i64;
            let is_long = end - start > piece.action.size(code.dialect, false);
            encode_jump(code.dialect, opcode, distance, is_long).map(|it| bytes.extend(it))
        };
        match piece.action {
            Action::Stop => continue,
            Action::Code(ref code) => bytes.extend(code),
            Action::Return if code.dialect == Dialect::N3 => bytes.push(n3::RET),
            Action::Return => bytes.push(legacy::RET),
            Action::Goto(to) | Action::TailCall(to) => jump(n3::JMP, to)?,
            Action::If(test, expected, to) => jump(jump_opcode(test, expected), to)?,
            Action::Call(to) => jump(n3::CALL, to)?,
            Action::Try(to) => jump(n3::TRY, to)?,
            Action::EndTry(to) => jump(n3::ENDTRY, to)?,
        }
        origins.push((start, if piece.owner.is_some() { piece.origin } else { Origin::default() }));
        let function = piece.owner.and_then(Routine::function);
        match parts.last_mut() {
            Some((last, Range { end: last_end, .. })) if *last == function => *last_end = end,
            _ => parts.push((function, start..end)),
        }
    }
    let starts = code.starts.iter().filter_map(|it| Some((it.0.function()?, positions[it.1])));
    Ok(Script { bytes, origins, starts: starts.collect(), parts, tokens: code.tokens })
}

fn jump_opcode(test: Option<Prim>, expected: bool) -> u8 {
    match if expected { test } else { test.and_then(Prim::negated) } {
        None if expected => n3::JMPIF,
        None => n3::JMPIFNOT,
        Some(Prim::NumEq) => n3::JMPEQ,
        Some(Prim::NumNe) => n3::JMPNE,
        Some(Prim::Lt) => n3::JMPLT,
        Some(Prim::Le) => n3::JMPLE,
        Some(Prim::Gt) => n3::JMPGT,
        Some(_) => n3::JMPGE,
    }
}

fn encode_jump(
    dialect: Dialect,
    opcode: u8,
    distance: i64,
    is_long: bool,
) -> Result<Vec<u8>, Error> {
    if dialect == Dialect::Legacy {
        let distance = i16::try_from(distance).map_err(|_| {
            Error::new("the contract is too large: a jump on Legacy spans at most 32,767 bytes")
        })?;
        let opcode = match opcode {
            n3::JMP => legacy::JMP,
            n3::JMPIF => legacy::JMPIF,
            n3::JMPIFNOT => legacy::JMPIFNOT,
            _ => legacy::CALL,
        };
        return Ok([&[opcode][..], &distance.to_le_bytes()].concat());
    }
    let size = if is_long { 4 } else { 1 };
    // A `TRY`'s second offset is for a `finally` block, which this compiler never emits.
    let no_finally = vec![0; if opcode == n3::TRY { size } else { 0 }];
    Ok([&[opcode + u8::from(is_long)][..], &distance.to_le_bytes()[..size], &no_finally].concat())
}
