//! Peephole optimisation, mostly of the shuffling that results from keeping values on the stack.

use pila_neo_format::{Dialect, n3::*};

use super::code::{Chunk, Instr, Leave};
use crate::ir::{Origin, Prim};

pub(super) fn run(chunk: &mut Chunk, dialect: Dialect) {
    let mut kept = Vec::with_capacity(chunk.instrs.len());
    for next in std::mem::take(&mut chunk.instrs) {
        kept.push(next);
        while let Some((count, opcodes)) = shorter_end(&kept, dialect) {
            let origin = kept[kept.len() - 1].1;
            kept.truncate(kept.len() - count);
            kept.extend(opcodes.into_iter().map(|opcode| (Instr::Op(opcode), origin)));
        }
    }
    while let (Leave::If(test, labels), Some((Instr::Op(last), _))) =
        (&mut chunk.leave, kept.last())
    {
        match (*last, *test) {
            (SWAP, Some(prim)) => *test = prim.mirrored(),
            (NOT, None) => labels.swap(0, 1),
            _ => break,
        }
        kept.pop();
    }
    chunk.instrs = kept;
}

/// How many instructions at the end can be replaced, and the opcodes that replace them.
fn shorter_end(instrs: &[(Instr, Origin)], dialect: Dialect) -> Option<(usize, Vec<u8>)> {
    use Instr::{Op, Push};
    let back = |count: usize| instrs.len().checked_sub(count).map(|at| &instrs[at].0);
    let &Op(last) = back(1)? else { return None };
    let small = if let Some(Push(constant)) = back(2) { constant.as_small() } else { None };
    Some(match (back(2)?, last) {
        (Op(SWAP), SWAP) | (Op(DUP | OVER) | Push(_), DROP) => (2, vec![]),
        (Op(DUP), SWAP) => (2, vec![DUP]),
        (Op(SWAP), DROP) => (2, vec![NIP]),
        (Op(SWAP), OVER) => (2, vec![TUCK]),
        (Op(ROT), ROT) if back(3) == Some(&Op(ROT)) => (3, vec![]),
        (Op(SWAP), ROT) if dialect == Dialect::N3 => (2, vec![REVERSE3]),
        (Op(SWAP), _) => {
            (2, vec![Prim::ALL.iter().find(|prim| prim.n3() == last)?.mirrored()?.n3()])
        }
        (_, ADD | SUB) if matches!(small, Some(1 | -1)) => {
            (2, vec![if (last == ADD) == (small == Some(1)) { INC } else { DEC }])
        }
        (_, ROLL) => {
            // Rolling each of the top n items to the top in turn leaves them unchanged.
            let count = 2 * (usize::try_from(small?).ok()? + 1);
            (1..=count).all(|it| back(it) == back(2 - it % 2)).then_some((count, vec![]))?
        }
        _ => return None,
    })
}
