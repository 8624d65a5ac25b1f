//! All routines as one sequence of instructions, in which jumps name their targets by index. Code
//! is shared in this form, since a jump on NeoVM may lead anywhere in the script.

use std::collections::HashMap;

use pila_neo_format::{Dialect, MethodToken, n3};

use super::code::{Code, Instr, Leave, Routine};
use crate::ir::{Origin, Prim};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// Code that goes on to the next piece, unless a `Stop` follows it.
    Code(Vec<u8>),
    /// Marks that the code before it throws or faults. It takes no bytes.
    Stop,
    Return,
    Goto(usize),
    /// Jumps if the item on top, or this comparison of the two on top, is as given.
    If(Option<Prim>, bool, usize),
    Call(usize),
    TailCall(usize),
    Try(usize),
    EndTry(usize),
}

impl Action {
    pub fn target_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Code(_) | Self::Stop | Self::Return => None,
            Self::Goto(to) | Self::If(.., to) | Self::Try(to) | Self::EndTry(to) => Some(to),
            Self::Call(to) | Self::TailCall(to) => Some(to),
        }
    }

    pub fn target(&self) -> Option<usize> {
        self.jump().or(self.callee())
    }

    /// The target, if it is in the same routine.
    pub fn jump(&self) -> Option<usize> {
        match *self {
            Self::Goto(to) | Self::If(.., to) | Self::Try(to) | Self::EndTry(to) => Some(to),
            _ => None,
        }
    }

    pub fn callee(&self) -> Option<usize> {
        if let Self::Call(to) | Self::TailCall(to) = *self { Some(to) } else { None }
    }

    pub fn falls_through(&self) -> bool {
        matches!(self, Self::Code(_) | Self::If(..) | Self::Call(_) | Self::Try(_))
    }

    pub fn size(&self, dialect: Dialect, is_long: bool) -> usize {
        let offset = if is_long { 4 } else { 1 };
        match self {
            Self::Code(bytes) => bytes.len(),
            Self::Stop => 0,
            Self::Return => 1,
            _ if dialect == Dialect::Legacy => 3,
            Self::Try(_) => 1 + 2 * offset,
            _ => 1 + offset,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub action: Action,
    pub origin: Origin,
    /// `None` for code that stands for several source lines or functions, and so belongs to none.
    pub owner: Option<Routine>,
    /// Whether this is a jump that only the sharing of code has made necessary.
    pub is_detour: bool,
}

impl Piece {
    /// Another piece for the same source.
    pub fn with(&self, action: Action) -> Self {
        Self { action, origin: self.origin, owner: self.owner, is_detour: false }
    }
}

#[derive(Clone)]
pub(super) struct Linear {
    pub dialect: Dialect,
    pub pieces: Vec<Piece>,
    /// The first piece of each routine.
    pub starts: Vec<(Routine, usize)>,
    pub tokens: Vec<MethodToken>,
}

impl Linear {
    pub fn new(dialect: Dialect, routines: &[(Routine, Code)]) -> Self {
        // Targets are first numbered by chunk, through all the routines.
        let mut count = 0;
        let firsts: HashMap<_, _> = routines
            .iter()
            .map(|(routine, code)| (*routine, (count, count += code.chunks.len()).0))
            .collect();
        let mut this = Self { dialect, pieces: Vec::new(), starts: Vec::new(), tokens: Vec::new() };
        let mut places = Vec::new();
        for (routine, code) in routines {
            this.starts.push((*routine, this.pieces.len()));
            for chunk in &code.chunks {
                let (first, next) = (firsts[routine], places.len() + 1 - firsts[routine]);
                places.push(this.pieces.len());
                let piece = |action, origin| Piece {
                    action,
                    origin,
                    owner: Some(*routine),
                    is_detour: false,
                };
                for (instr, origin) in &chunk.instrs {
                    let action = match instr {
                        Instr::Op(n3::RET) => Action::Return,
                        Instr::Call(callee) => Action::Call(firsts[callee]),
                        Instr::TailCall(callee) => Action::TailCall(firsts[callee]),
                        Instr::Try(handler) => Action::Try(first + handler),
                        Instr::CallToken(token) => this.call_token(token),
                        _ => Action::Code(instr.encoded(dialect).unwrap_or_default()),
                    };
                    this.pieces.push(piece(action, *origin));
                }
                let falls = matches!(
                    chunk.instrs.last(),
                    Some((Instr::Op(n3::RET) | Instr::TailCall(_), _))
                );
                let goto = |label: usize| (label != next).then_some(Action::Goto(first + label));
                let jumps = match chunk.leave {
                    Leave::Stop => [(!falls).then_some(Action::Stop), None],
                    Leave::Goto(label) => [goto(label), None],
                    Leave::EndTry(label) => [Some(Action::EndTry(first + label)), None],
                    Leave::If(test, [yes, no]) if yes == next => {
                        [Some(Action::If(test, false, first + no)), None]
                    }
                    Leave::If(test, [yes, no]) => {
                        [Some(Action::If(test, true, first + yes)), goto(no)]
                    }
                };
                this.pieces
                    .extend(jumps.into_iter().flatten().map(|it| piece(it, chunk.leave_origin)));
            }
        }
        this.targets_mut().for_each(|to| *to = places[*to]);
        this
    }

    fn call_token(&mut self, token: &MethodToken) -> Action {
        let index = self.tokens.iter().position(|it| it == token).unwrap_or(self.tokens.len());
        self.tokens.extend((index == self.tokens.len()).then(|| token.clone()));
        Action::Code([&[n3::CALLT][..], &(index as u16).to_le_bytes()].concat())
    }

    fn targets_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.pieces.iter_mut().filter_map(|piece| piece.action.target_mut())
    }

    /// The pieces that can run right after this one in the same context.
    pub fn successors(&self, at: usize) -> impl Iterator<Item = usize> + use<> {
        let action = &self.pieces[at].action;
        action.falls_through().then_some(at + 1).into_iter().chain(action.jump())
    }

    /// For each piece, how many jumps and calls lead to it. The start of a routine counts as one.
    pub fn references(&self) -> Vec<usize> {
        let mut counts = vec![0; self.pieces.len()];
        let targets = self.pieces.iter().filter_map(|piece| piece.action.target());
        targets.chain(self.starts.iter().map(|it| it.1)).for_each(|to| counts[to] += 1);
        counts
    }

    /// Replaces each piece by those that `edit` adds to a list. Targets are given as old indices,
    /// and move to the first replacement, or else to what comes next.
    pub fn rewrite(&mut self, mut edit: impl FnMut(usize, Piece, &mut Vec<Piece>)) {
        let mut places = Vec::with_capacity(self.pieces.len());
        for (at, piece) in std::mem::take(&mut self.pieces).into_iter().enumerate() {
            places.push(self.pieces.len());
            edit(at, piece, &mut self.pieces);
        }
        self.retarget(&places);
    }

    fn retarget(&mut self, places: &[usize]) {
        self.targets_mut().for_each(|to| *to = places[*to]);
        self.starts.iter_mut().for_each(|it| it.1 = places[it.1]);
    }

    /// Puts the pieces in this order. Returns the new index of each.
    pub fn reorder(&mut self, order: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut places = vec![0; self.pieces.len()];
        let mut old: Vec<_> = std::mem::take(&mut self.pieces).into_iter().map(Some).collect();
        for at in order {
            places[at] = self.pieces.len();
            self.pieces.extend(old[at].take());
        }
        self.retarget(&places);
        places
    }

    /// Removes unreachable code and needless jumps.
    pub fn tidy(&mut self) {
        let mut is_reached = vec![false; self.pieces.len()];
        let mut pending: Vec<_> = self.starts.iter().map(|it| it.1).collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut is_reached[at], true) {
                pending.extend(self.successors(at).chain(self.pieces[at].action.callee()));
            }
        }
        self.rewrite(|at, piece, out| out.extend(is_reached[at].then_some(piece)));
        let references = self.references();
        let mut is_start = vec![false; self.pieces.len()];
        self.starts.iter().for_each(|it| is_start[it.1] = true);
        self.rewrite(|at, piece, out| {
            match (&piece.action, out.last_mut().map(|it| &mut it.action)) {
                (&Action::Goto(to), _) if to == at + 1 && !is_start[at] => {}
                (&Action::Goto(to), Some(Action::If(_, expected, skip)))
                    if *skip == at + 1 && references[at] == 0 =>
                {
                    (*expected, *skip) = (!*expected, to);
                }
                _ => out.push(piece),
            }
        });
    }

    /// Branch relaxation: each piece's position, and then the script's end, when every jump has the
    /// shortest encoding that reaches its target.
    pub fn positions(&self) -> Vec<usize> {
        // Lengthening one jump can push just one more out of range, and so on. After this many
        // rounds each jump is lengthened that could ever need it.
        const EXACT_ROUNDS: usize = 16;
        let place = |is_long: &[bool]| {
            let mut positions = vec![0];
            for (piece, &is_long) in self.pieces.iter().zip(is_long) {
                positions.push(
                    positions[positions.len() - 1] + piece.action.size(self.dialect, is_long),
                );
            }
            positions
        };
        let too_far = |positions: &[usize]| -> Vec<bool> {
            let targets = self.pieces.iter().map(|piece| piece.action.target()).zip(positions);
            targets.map(|(to, &from)| to.is_some_and(|to| !is_near(from, positions[to]))).collect()
        };
        let mut is_long = vec![false; self.pieces.len()];
        for _ in 0..EXACT_ROUNDS {
            let positions = place(&is_long);
            let needed = too_far(&positions);
            if needed == is_long {
                return positions;
            }
            is_long = needed;
        }
        place(&too_far(&place(&vec![true; self.pieces.len()])))
    }
}

/// Whether N3's short jumps reach from one position to the other.
pub(super) fn is_near(from: usize, to: usize) -> bool {
    i8::try_from(to as i64 - from as i64).is_ok()
}
