//! Concatenates the routines, and gives every jump its shortest encoding.

use std::{collections::HashMap, ops::Range};

use pila_neo_format::{Dialect, MethodToken, legacy, n3};

use super::code::{Code, Instr, Leave, Routine};
use crate::{
    Error,
    ir::{Origin, Prim},
};

pub(crate) struct Script {
    pub bytes: Vec<u8>,
    pub tokens: Vec<MethodToken>,
    /// The position at which the code of each source location starts, in order.
    pub origins: Vec<(usize, Origin)>,
    pub(super) ranges: Vec<(Routine, Range<usize>)>,
}

enum Piece {
    Bytes(Vec<u8>),
    /// A jump: its short-form N3 opcode, and its target as a routine's index and a chunk.
    Jump {
        opcode: u8,
        to: (usize, usize),
        is_long: bool,
    },
}

impl Piece {
    fn size(&self, dialect: Dialect) -> usize {
        match *self {
            Self::Bytes(ref bytes) => bytes.len(),
            Self::Jump { .. } if dialect == Dialect::Legacy => 3,
            Self::Jump { opcode, is_long, .. } => {
                1 + (if is_long { 4 } else { 1 }) * (1 + usize::from(opcode == n3::TRY))
            }
        }
    }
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

pub(super) fn link(dialect: Dialect, routines: &[(Routine, Code)]) -> Result<Script, Error> {
    let numbers: HashMap<_, _> =
        routines.iter().enumerate().map(|(number, it)| (it.0, number)).collect();
    let mut pieces = Vec::new();
    let mut tokens = Vec::new();
    let mut starts = Vec::new();
    for (number, (_, code)) in routines.iter().enumerate() {
        let jump = |opcode: u8, to: (usize, usize)| Piece::Jump { opcode, to, is_long: false };
        let mut chunk_starts = Vec::new();
        for (label, chunk) in code.chunks.iter().enumerate() {
            chunk_starts.push(pieces.len());
            for (instr, origin) in &chunk.instrs {
                let piece = match instr {
                    Instr::Call(routine) => jump(n3::CALL, (numbers[routine], 0)),
                    Instr::TailCall(routine) => jump(n3::JMP, (numbers[routine], 0)),
                    Instr::Try(handler) => jump(n3::TRY, (number, *handler)),
                    Instr::CallToken(token) => {
                        let index =
                            tokens.iter().position(|it| it == token).unwrap_or(tokens.len());
                        tokens.extend((index == tokens.len()).then(|| token.clone()));
                        Piece::Bytes([&[n3::CALLT][..], &(index as u16).to_le_bytes()].concat())
                    }
                    _ => Piece::Bytes(instr.encoded(dialect).unwrap_or_default()),
                };
                pieces.push((piece, *origin));
            }
            let jumps = match chunk.leave {
                Leave::Stop => vec![],
                Leave::Goto(next) => vec![(n3::JMP, next)],
                Leave::EndTry(next) => vec![(n3::ENDTRY, next)],
                Leave::If(test, [yes, no]) if yes == label + 1 => {
                    vec![(jump_opcode(test, false), no)]
                }
                Leave::If(test, [yes, no]) => vec![(jump_opcode(test, true), yes), (n3::JMP, no)],
            };
            let needed = jumps.into_iter().filter(|&it| it != (n3::JMP, label + 1));
            pieces.extend(
                needed.map(|(opcode, next)| (jump(opcode, (number, next)), chunk.leave_origin)),
            );
        }
        starts.push(chunk_starts);
    }

    let positions = relax_jumps(dialect, &mut pieces, &starts);
    let mut bytes = Vec::new();
    for (piece, _) in &pieces {
        match *piece {
            Piece::Bytes(ref piece) => bytes.extend(piece),
            Piece::Jump { opcode, to, is_long } => {
                let distance = positions[starts[to.0][to.1]] as i64 - bytes.len() as i64;
                bytes.extend(encode_jump(dialect, opcode, distance, is_long)?);
            }
        }
    }
    let start_of = |number: usize| {
        starts.get(number).map_or(bytes.len(), |chunks: &Vec<usize>| positions[chunks[0]])
    };
    let ranges = routines
        .iter()
        .enumerate()
        .map(|(number, it)| (it.0, start_of(number)..start_of(number + 1)))
        .collect();
    let origins =
        pieces.iter().zip(&positions).map(|(piece, &position)| (position, piece.1)).collect();
    Ok(Script { bytes, tokens, origins, ranges })
}

/// Branch relaxation: lengthens the jumps that do not fit the short form. Returns each piece's
/// position, followed by the end of the script.
fn relax_jumps(
    dialect: Dialect,
    pieces: &mut [(Piece, Origin)],
    starts: &[Vec<usize>],
) -> Vec<usize> {
    loop {
        let mut positions = vec![0];
        pieces.iter().for_each(|piece| {
            positions.push(positions[positions.len() - 1] + piece.0.size(dialect))
        });
        let mut has_grown = false;
        for ((piece, _), &from) in pieces.iter_mut().zip(&positions) {
            if let Piece::Jump { to, is_long: is_long @ false, .. } = piece {
                *is_long =
                    i8::try_from(positions[starts[to.0][to.1]] as i64 - from as i64).is_err();
                has_grown |= *is_long;
            }
        }
        if !has_grown {
            return positions;
        }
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
