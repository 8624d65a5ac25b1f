//! Joins a branch and the assertion that fails behind it into one `ASSERT` or `ASSERTMSG` again,
//! where nothing else leads to that failure. `opt::expand` took them apart.

use pila_neo_format::n3;

use super::linear::{Action, Linear};
use crate::ir::Prim;

pub(super) fn rejoin(code: &mut Linear, with_messages: bool) {
    let references = code.references();
    let actions: Vec<_> = code.pieces.iter().map(|piece| piece.action.clone()).collect();
    // The code after the `PUSHF`, if a failing assertion starts here.
    let failure_at = |at: usize| {
        use Action::{Code, Stop};
        let length = match &actions[at..] {
            [Code(no), ..] if no[..] != [n3::PUSHF] => return None,
            [Code(_), Code(last), Stop, ..] if last[..] == [n3::ASSERT] => 1,
            [Code(_), Code(message), Code(last), Stop, ..]
                if with_messages
                    && message.first() == Some(&n3::PUSHDATA1)
                    && message.len() == 2 + usize::from(message[1])
                    && last[..] == [n3::ASSERTMSG] =>
            {
                2
            }
            _ => return None,
        };
        let rest = at + 1..at + 1 + length;
        references[rest.clone()].iter().all(|&it| it == 0).then(|| &actions[rest])
    };
    let owners: Vec<_> = code.pieces.iter().map(|piece| piece.owner).collect();
    code.rewrite(|at, piece, out| {
        let Action::If(test, expected, to) = piece.action else { return out.push(piece) };
        let is_private = |failure: usize| {
            references[failure] == usize::from(failure == to)
                && (failure != to || !actions[to - 1].falls_through())
                && owners[failure] == piece.owner
        };
        let ways = [(at + 1, expected, Some(to)), (to, !expected, None)];
        let Some((assertion, holds, next)) = ways.into_iter().find_map(|(failure, holds, next)| {
            Some((failure_at(failure).filter(|_| is_private(failure))?, holds, next))
        }) else {
            return out.push(piece);
        };
        let opcode = match (test, holds) {
            (None, true) => None,
            (None, false) => Some(n3::NOT),
            (Some(prim), true) => Some(prim.n3()),
            (Some(prim), false) => prim.negated().map(Prim::n3),
        };
        let test = opcode.map(|opcode| Action::Code(vec![opcode]));
        let actions =
            test.into_iter().chain(assertion.iter().cloned()).chain(next.map(Action::Goto));
        out.extend(actions.map(|action| piece.with(action)));
    });
    code.tidy();
}
