//! Outlining: a sequence that occurs several times becomes a subroutine, where the budget allows.

use std::{
    collections::{BinaryHeap, HashMap},
    ops::Range,
};

use itertools::Itertools;
use pila_neo_format::Dialect;

use super::{
    budget::{Budget, Credit, call_price, cost_of, jump_price},
    repeats::{CALL_BYTES, Repeat, failures, find, is_side_exit},
};
use crate::back::linear::{Action, Linear, Piece};

/// Calls are granted in rounds: first those that save at least the first of these many bytes.
const SAVINGS_BY_ROUND: [usize; 4] = [24, 12, 6, 0];

/// The budget allows few calls, so a sequence is ranked as if each call took this many more bytes.
const SCARCITY: usize = 4;

/// How often the choice is made again, without the places for which the budget had no room.
const ATTEMPTS: usize = 3;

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
