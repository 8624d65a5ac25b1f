//! Outlining: a sequence that occurs several times becomes a subroutine.
//!
//! A subroutine shares the stack with its caller but not the slots, so it can use none. It may hold
//! branches and loops if they stay inside it, or lead to code that only fails.

use std::{
    collections::{BinaryHeap, HashMap},
    ops::Range,
};

use itertools::Itertools;
use pila_neo_format::{Dialect, n3};

use super::budget::{Budget, Credit, call_price, cost_of, jump_price};
use crate::back::linear::{Action, Linear, Piece};

/// The most instructions in a subroutine. Finding repeats takes time in proportion to this.
const MAX_LENGTH: usize = 64;

const CALL_BYTES: usize = 5;

/// Calls are granted in rounds: first those that save at least the first of these many bytes.
const SAVINGS_BY_ROUND: [usize; 4] = [24, 12, 6, 0];

/// The budget allows few calls, so a sequence is ranked as if each call took this many more bytes.
const SCARCITY: usize = 4;

/// How often the choice is made again, without the places for which the budget had no room.
const ATTEMPTS: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Repeat {
    length: usize,
    bytes: usize,
    /// The first piece of each occurrence.
    places: Vec<usize>,
}

impl Repeat {
    /// The bytes saved, after the subroutine itself, if a call takes `call_bytes`.
    fn saving(&self, call_bytes: usize) -> isize {
        (self.bytes as isize - call_bytes as isize) * self.places.len() as isize
            - self.bytes as isize
            - 1
    }

    fn range(&self, place: usize) -> Range<usize> {
        place..place + self.length
    }
}

/// Returns the new subroutines, which end the script.
pub(super) fn run(code: &mut Linear) -> Vec<Range<usize>> {
    // `islands` may send the call by way of a jump.
    let cost = cost_of(call_price() + jump_price(Dialect::N3));
    let slack = Budget::new(code).slack();
    let mut is_allowed: Vec<_> = slack.iter().map(|&it| it >= cost).collect();
    // The budget takes the way to a handler to start before the guarded instruction.
    for start in code.pieces.iter().positions(|it| matches!(it.action, Action::Try(_))) {
        let length = code.pieces[start..].iter().take_while(|it| it.action.falls_through()).count();
        is_allowed[start..start + length].fill(false);
    }
    let repeats = find(code, &is_allowed);
    let mut best = Vec::new();
    let total = |chosen: &[Repeat]| chosen.iter().map(|it| it.saving(CALL_BYTES)).sum::<isize>();
    for _ in 0..ATTEMPTS {
        let mut chosen = choose(&repeats, &is_allowed);
        let refused = grant(Budget::new(code), cost, &mut chosen);
        if total(&chosen) > total(&best) {
            best = chosen;
        }
        if refused.is_empty() {
            break;
        }
        refused.into_iter().for_each(|at| is_allowed[at] = false);
    }
    extract(code, &best);
    let mut end = code.pieces.len() - best.iter().map(|it| it.length + 1).sum::<usize>();
    let body = |repeat: &Repeat| {
        end += repeat.length + 1;
        end - repeat.length - 1..end
    };
    best.iter().map(body).collect()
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
fn failures(code: &Linear) -> Vec<bool> {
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
fn is_side_exit(code: &Linear, only_fails: &[bool], at: usize) -> bool {
    code.pieces[at]
        .action
        .jump()
        .is_some_and(|to| only_fails[to] && code.pieces[to].owner.is_none())
}

/// All sequences that occur more than once, and that are entered only at their start and left only
/// at their end or by a side exit.
fn find(code: &Linear, is_allowed: &[bool]) -> Vec<Repeat> {
    let count = code.pieces.len();
    let (positions, only_fails) = (code.positions(), failures(code));
    let mut known = HashMap::new();
    // For each piece: its text as a number, and the least and the greatest index that a sequence
    // must hold if it has this piece, or has it other than first.
    let mut texts = vec![None; count];
    let mut leads_to: Vec<_> = (0..count).map(|at| (at, at)).collect();
    let mut comes_from = leads_to.clone();
    code.starts.iter().for_each(|it| comes_from[it.1] = (0, count));
    for (at, piece) in code.pieces.iter().enumerate() {
        let mut action = piece.action.clone();
        let is_relative = !is_side_exit(code, &only_fails, at);
        if let Some(to) = action.jump() {
            comes_from[to] = (comes_from[to].0.min(at), comes_from[to].1.max(at));
            if is_relative {
                // A jump may lead to the piece just after the sequence.
                leads_to[at] = (at.min(to), at.max(to.saturating_sub(1)));
                action.target_mut().into_iter().for_each(|to| *to = to.wrapping_sub(at));
            }
        }
        // The budget is kept for each function, so it cannot pay for a call in a tail that several share.
        if can_move(piece) && piece.owner.is_some() {
            let number = known.len();
            texts[at] = Some(*known.entry((action, is_relative)).or_insert(number));
        }
    }
    let mut repeats = Vec::new();
    // Groups of equal sequences, each with the least and the greatest index that it must hold.
    let starts = (0..count).filter(|&at| is_allowed[at] && code.pieces[at].action != Action::Stop);
    let mut groups = vec![Vec::from_iter(starts.map(|at| (at, at, at)))];
    for length in 1..=MAX_LENGTH {
        let mut longer = Vec::new();
        for group in groups {
            let extended = group.into_iter().filter_map(|(start, low, high)| {
                let at = start + length - 1;
                let from = if length == 1 { (at, at) } else { *comes_from.get(at)? };
                let (low, high) =
                    (low.min(leads_to[at].0).min(from.0), high.max(leads_to[at].1).max(from.1));
                (low >= start && high < start + MAX_LENGTH)
                    .then_some((texts[at]?, (start, low, high)))
            });
            let by_text = extended.sorted().chunk_by(|it| it.0);
            let equal = by_text.into_iter().map(|it| it.1.map(|it| it.1).collect_vec());
            longer.extend(equal.filter(|it| it.len() > 1));
        }
        for group in &longer {
            let is_closed = |&&(start, _, high): &&(usize, usize, usize)| {
                // A `Stop` must stay with the code before it.
                high < start + length
                    && code.pieces.get(start + length).is_some_and(|it| it.action != Action::Stop)
                    && code.pieces[start + length - 1].action.falls_through()
                        | (start..start + length)
                            .any(|at| code.pieces[at].action.jump() == Some(start + length))
            };
            let places: Vec<_> = group.iter().filter(is_closed).map(|it| it.0).collect();
            let sizes = places.iter().map(|&at| positions[at + length] - positions[at]);
            let repeat = Repeat { length, bytes: sizes.min().unwrap_or(0), places };
            repeats.extend((repeat.saving(CALL_BYTES) > 0).then_some(repeat));
        }
        groups = longer;
    }
    repeats
}

/// Takes the repeats that save most, as far as they do not overlap.
fn choose(repeats: &[Repeat], is_allowed: &[bool]) -> Vec<Repeat> {
    let rank = |repeat: &Repeat| repeat.saving(CALL_BYTES + SCARCITY);
    let mut queue: BinaryHeap<_> = repeats.iter().map(|it| (rank(it), it.clone())).collect();
    let mut is_taken = vec![false; is_allowed.len()];
    let mut chosen = Vec::new();
    while let Some((_, mut repeat)) = queue.pop() {
        let (length, before) = (repeat.length, repeat.places.len());
        let mut free_from = 0;
        repeat.places.retain(|&at| {
            let is_free =
                at >= free_from && is_allowed[at] && !is_taken[at..at + length].contains(&true);
            free_from = if is_free { at + length } else { free_from };
            is_free
        });
        if repeat.saving(CALL_BYTES) <= 0 {
            continue;
        }
        if repeat.places.len() < before {
            queue.push((rank(&repeat), repeat));
        } else {
            repeat.places.iter().for_each(|&at| is_taken[repeat.range(at)].fill(true));
            chosen.push(repeat);
        }
    }
    chosen
}

/// Removes the places at which the budget has no room for a call, and returns them.
fn grant(mut budget: Budget<'_>, cost: Credit, chosen: &mut Vec<Repeat>) -> Vec<usize> {
    let mut waiting = HashMap::new();
    for repeat in chosen.iter() {
        let each = repeat.saving(CALL_BYTES) as usize / repeat.places.len();
        waiting.extend(repeat.places.iter().map(|&at| (at, each)));
    }
    budget.spend(SAVINGS_BY_ROUND.len(), |round, at, available| {
        let is_granted =
            available >= cost && waiting.get(&at).is_some_and(|&it| it >= SAVINGS_BY_ROUND[round]);
        if is_granted && waiting.remove(&at).is_some() { cost } else { 0 }
    });
    chosen.iter_mut().for_each(|it| it.places.retain(|at| !waiting.contains_key(at)));
    chosen.retain(|it| it.saving(CALL_BYTES) > 0);
    waiting.into_keys().collect()
}

fn extract(code: &mut Linear, chosen: &[Repeat]) {
    let only_fails = failures(code);
    let mut calls = HashMap::new();
    let mut is_removed = vec![false; code.pieces.len()];
    for repeat in chosen {
        let (model, body) = (repeat.places[0], code.pieces.len());
        for at in repeat.range(model) {
            let mut piece = Piece { owner: None, ..code.pieces[at].clone() };
            if piece.action.jump().is_some() && !is_side_exit(code, &only_fails, at) {
                piece.action.target_mut().into_iter().for_each(|to| *to = *to - model + body);
            }
            code.pieces.push(piece);
        }
        code.pieces.push(Piece { owner: None, ..code.pieces[model].with(Action::Return) });
        for &place in &repeat.places {
            calls.insert(place, body);
            is_removed[repeat.range(place)].fill(true);
        }
    }
    code.rewrite(|at, piece, out| match calls.get(&at) {
        Some(&body) => out.push(piece.with(Action::Call(body))),
        None if is_removed.get(at) == Some(&true) => {}
        None => out.push(piece),
    });
}
