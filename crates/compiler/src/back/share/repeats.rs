//! Finds the repeated sequences that could become subroutines.
//!
//! A subroutine shares the stack with its caller but not the slots, so it can use none. It may hold
//! branches and loops if they stay inside it, or lead to shared code that only fails.

use std::{collections::HashMap, ops::Range};

use itertools::Itertools;
use pila_neo_format::{Dialect, n3};

use crate::back::linear::{Action, Linear, Piece};

/// The most instructions in a subroutine. Finding repeats takes time in proportion to this.
const MAX_LENGTH: usize = 64;

pub(super) const CALL_BYTES: usize = 5;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Repeat {
    pub length: usize,
    pub bytes: usize,
    /// The first piece of each occurrence.
    pub places: Vec<usize>,
}

impl Repeat {
    /// The bytes saved, after the subroutine itself, if a call takes `call_bytes`.
    pub fn saving(&self, call_bytes: usize) -> isize {
        (self.bytes as isize - call_bytes as isize) * self.places.len() as isize
            - self.bytes as isize
            - 1
    }

    pub fn range(&self, place: usize) -> Range<usize> {
        place..place + self.length
    }
}

/// Whether this code would do the same in a subroutine.
fn can_move(piece: &Piece) -> bool {
    match &piece.action {
        Action::Code(bytes) => super::instructions(Dialect::N3, bytes).all(|it| {
            let stays_inside = |to: i64| (0..=bytes.len() as i64).contains(&to);
            let needs_context =
                matches!(it.opcode, n3::INITSLOT | n3::LDLOC0..=n3::STARG | n3::TRY..=n3::RET);
            !needs_context && super::jump_target(&it).is_none_or(stays_inside)
        }),
        Action::Stop | Action::Goto(_) | Action::If(..) | Action::Call(_) => true,
        Action::Return | Action::TailCall(_) | Action::Try(_) | Action::EndTry(_) => false,
    }
}

/// For each piece, whether all paths from it fail, and would do so from a subroutine too.
pub(super) fn failures(code: &Linear) -> Vec<bool> {
    let mut sources = vec![Vec::new(); code.pieces.len()];
    (0..code.pieces.len()).for_each(|at| code.successors(at).for_each(|to| sources[to].push(at)));
    let mut waits_for: Vec<_> =
        (0..code.pieces.len()).map(|at| code.successors(at).count()).collect();
    let mut only_fails = vec![false; code.pieces.len()];
    let mut pending: Vec<_> =
        code.pieces.iter().positions(|it| it.action == Action::Stop).collect();
    while let Some(at) = pending.pop() {
        only_fails[at] = true;
        for &from in &sources[at] {
            waits_for[from] -= 1;
            pending.extend((waits_for[from] == 0 && can_move(&code.pieces[from])).then_some(from));
        }
    }
    only_fails
}

/// Whether a jump leaves the code around it for good, rather than being part of that code.
pub(super) fn is_side_exit(code: &Linear, only_fails: &[bool], at: usize) -> bool {
    code.pieces[at]
        .action
        .jump()
        .is_some_and(|to| only_fails[to] && code.pieces[to].owner.is_none())
}

/// The first and the last piece that a sequence must hold, so that no jump crosses its ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Extent(usize, usize);

impl Extent {
    fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

/// A piece as a part of a sequence.
#[derive(Clone, Copy)]
struct Letter {
    /// A number that equal pieces have in common. `None` if the piece must stay where it is.
    text: Option<usize>,
    /// Covers the piece, and where it jumps to.
    outgoing: Extent,
    /// Covers the jumps that lead to the piece.
    incoming: Extent,
}

fn letters(code: &Linear) -> Vec<Letter> {
    let (count, only_fails) = (code.pieces.len(), failures(code));
    let alone = |at| Letter { text: None, outgoing: Extent(at, at), incoming: Extent(at, at) };
    let mut letters: Vec<_> = (0..count).map(alone).collect();
    code.starts.iter().for_each(|it| letters[it.1].incoming = Extent(0, count));
    let mut known = HashMap::new();
    for (at, piece) in code.pieces.iter().enumerate() {
        let mut action = piece.action.clone();
        let is_relative = !is_side_exit(code, &only_fails, at);
        if let Some(to) = action.jump() {
            letters[to].incoming = letters[to].incoming.union(Extent(at, at));
            if is_relative {
                // A jump may lead to the piece just after the sequence.
                letters[at].outgoing = Extent(at.min(to), at.max(to.saturating_sub(1)));
                action.target_mut().into_iter().for_each(|to| *to = to.wrapping_sub(at));
            }
        }
        // The budget is kept for each function, so it cannot pay for a call in a tail that several share.
        if can_move(piece) && piece.owner.is_some() {
            let number = known.len();
            letters[at].text = Some(*known.entry((action, is_relative)).or_insert(number));
        }
    }
    letters
}

/// The sequences that occur more than once, are entered only at their start, and are left only at
/// their end or by a side exit. Each starts where `is_allowed` is set.
pub(super) fn find(code: &Linear, is_allowed: &[bool]) -> Vec<Repeat> {
    let (letters, positions) = (letters(code), code.positions());
    let mut repeats = Vec::new();
    let starts = is_allowed.iter().positions(|&it| it);
    let starts = starts.filter(|&at| code.pieces[at].action != Action::Stop);
    // Groups of equal sequences, which each round makes one piece longer.
    let mut groups = vec![starts.map(|at| (at, Extent(at, at))).collect_vec()];
    for length in 1..=MAX_LENGTH {
        let extend = |(start, extent): (usize, Extent)| {
            let letter = letters.get(start + length - 1)?;
            let extent = extent.union(letter.outgoing);
            let extent = if length > 1 { extent.union(letter.incoming) } else { extent };
            let can_close = extent.0 == start && extent.1 < start + MAX_LENGTH;
            can_close.then_some((letter.text?, (start, extent)))
        };
        for group in std::mem::take(&mut groups) {
            let by_text = group.into_iter().filter_map(extend).sorted().chunk_by(|it| it.0);
            let equal = by_text.into_iter().map(|it| it.1.map(|it| it.1).collect_vec());
            groups.extend(equal.filter(|it| it.len() > 1));
        }
        for group in &groups {
            let closed = group.iter().filter(|it| it.1.1 < it.0 + length).map(|it| it.0);
            let places = closed.filter(|&at| goes_on_after(code, at..at + length)).collect_vec();
            let sizes = places.iter().map(|&at| positions[at + length] - positions[at]);
            let repeat = Repeat { length, bytes: sizes.min().unwrap_or(0), places };
            repeats.extend((repeat.saving(CALL_BYTES) > 0).then_some(repeat));
        }
    }
    repeats
}

/// Whether a run can reach the piece after `range` from within it.
fn goes_on_after(code: &Linear, range: Range<usize>) -> bool {
    let end = range.end;
    code.pieces.get(end).is_some_and(|it| it.action != Action::Stop)
        && range.rev().any(|at| code.successors(at).contains(&end))
}
