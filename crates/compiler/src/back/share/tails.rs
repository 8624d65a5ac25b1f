//! Tail merging: where all that can follow two places is the same code, one jumps to the other.
//!
//! The places may be in different functions. Slots and the stack belong to the running context and
//! not to the code, so equal code means the same wherever it lies.

use std::collections::HashMap;

use pila_neo_format::Dialect;

use super::budget::{Budget, Credit, cost_of, jump_price};
use crate::{
    back::linear::{Action, Linear, is_near},
    ir::Site,
};

/// A jump on Legacy spans at most twice this.
const LEGACY_REACH: usize = 16_000;

/// A short jump that comes from earlier in the script reaches at least this far back.
const VERY_NEAR: usize = 125;

pub(super) fn merge(code: &mut Linear, sites: &[Site]) {
    let slack = Budget::new(code).slack();
    // A path can take several of the new jumps, so each place must have room for several. That is
    // nearly always enough, and it is checked afterwards.
    for jumps in [2, 8, 64] {
        let mut merged = code.clone();
        Merger::new(&mut merged, sites).run(&slack, jumps * cost_of(jump_price(code.dialect)));
        if Budget::new(&merged).slack().into_iter().all(|it| it >= 0) {
            *code = merged;
            return;
        }
    }
}

struct Merger<'a> {
    code: &'a mut Linear,
    sites: &'a [Site],
    /// The piece that each was last found to equal.
    twins: Vec<usize>,
}

/// The code that a class of equal tails shares.
#[derive(Clone, Copy)]
struct Copy {
    /// An index and a position.
    original: (usize, usize),
    /// The latest jump to the original, which may be within a short jump's reach when that is not.
    relay: (usize, usize),
}

impl<'a> Merger<'a> {
    fn new(code: &'a mut Linear, sites: &'a [Site]) -> Self {
        Self { twins: vec![usize::MAX; code.pieces.len()], code, sites }
    }

    /// The successors in an order that does not depend on which way a branch is laid out.
    fn ways(&self, at: usize) -> Vec<usize> {
        let mut ways: Vec<_> = self.code.successors(at).collect();
        if let Action::If(_, true, _) = self.code.pieces[at].action {
            ways.reverse();
        }
        ways
    }

    /// A number for each piece. Two have the same only if the same code follows them.
    fn classes(&self) -> Vec<usize> {
        let count = self.code.pieces.len();
        // A piece whose class is not known yet, because a jump leads back to it, equals only itself.
        let mut classes: Vec<_> = (0..count).collect();
        let mut known = HashMap::new();
        for at in (0..count).rev() {
            let ways: Vec<_> = self.ways(at).into_iter().map(|it| classes[it]).collect();
            let action = match self.code.pieces[at].action {
                Action::Goto(_) => {
                    classes[at] = ways[0];
                    continue;
                }
                Action::If(test, ..) => Action::If(test, true, 0),
                Action::Try(_) => Action::Try(0),
                Action::EndTry(_) => Action::EndTry(0),
                ref action => action.clone(),
            };
            classes[at] = *known.entry((action, ways)).or_insert(count + at);
        }
        classes
    }

    fn run(&mut self, slack: &[Credit], needed: Credit) {
        let (dialect, count) = (self.code.dialect, self.code.pieces.len());
        let (classes, positions) = (self.classes(), self.code.positions());
        let references = self.code.references();
        let is_fallen_into: Vec<_> = [false]
            .into_iter()
            .chain(self.code.pieces.iter().map(|it| it.action.falls_through()))
            .collect();
        // The bytes that become unreachable if a piece is replaced.
        let mut savings = vec![0; count];
        for at in (0..count).rev() {
            let is_private = |&it: &usize| references[it] + usize::from(is_fallen_into[it]) == 1;
            let rest: usize =
                self.code.successors(at).filter(is_private).map(|it| savings[it]).sum();
            savings[at] = positions[at + 1] - positions[at] + rest;
        }
        let mut is_start = vec![false; count];
        self.code.starts.iter().for_each(|it| is_start[it.1] = true);
        let mut is_reached = is_start.clone();
        for at in 0..count {
            self.code.successors(at).filter(|&it| it <= at).for_each(|it| is_reached[it] = true);
        }
        let mut copies = HashMap::<usize, Copy>::new();
        let mut position = 0;
        let mut new_positions = vec![0; count];
        let mut bypassed = HashMap::new();
        for at in 0..count {
            if !is_reached[at] {
                continue;
            }
            new_positions[at] = position;
            let mut size = positions[at + 1] - positions[at];
            // The only jump that leads here, or a branch around this code, can go to the copy instead.
            let is_skipped = at > 0
                && matches!(self.code.pieces[at - 1].action,
                Action::If(.., to) if positions[to] == positions[at] + savings[at]);
            let is_absorbed = !is_start[at]
                && references[at] + usize::from(is_fallen_into[at]) == 1
                && (is_skipped || !is_fallen_into[at]);
            let absorbed = if is_absorbed { Action::Goto(0).size(dialect, false) } else { 0 };
            let copy = copies.get(&classes[at]).filter(|_| is_absorbed || slack[at] >= needed);
            let jump = copy.and_then(|copy| {
                let relay = (slack[at] >= needed).then_some(copy.relay);
                let near =
                    [copy.original].into_iter().chain(relay).find(|it| is_near(position, it.1));
                let size = Action::Goto(0).size(dialect, near.is_none());
                let is_in_reach =
                    dialect == Dialect::N3 || position - copy.original.1 < LEGACY_REACH;
                is_in_reach.then_some((near.unwrap_or(copy.original).0, size))
            });
            let is_jump = matches!(self.code.pieces[at].action, Action::Goto(_));
            match jump.filter(|it| savings[at] + absorbed > it.1 && savings[at] > 1 && !is_jump) {
                Some((to, jump_size)) => {
                    self.note_sharing(at, to);
                    self.code.pieces[at].action = Action::Goto(to);
                    self.code.pieces[at].is_detour = true;
                    size = jump_size - absorbed;
                    // The jumps that lead here need not take the detour if they reach the copy too.
                    if is_absorbed || (position - new_positions[to] < VERY_NEAR && !is_start[at]) {
                        bypassed.insert(at, to);
                    } else if let Some(copy) = copies
                        .get_mut(&classes[at])
                        .filter(|it| it.original.0 == to && !is_start[at])
                    {
                        copy.relay = (at, position);
                    }
                }
                // A function's first instruction stays its own, so that debuggers know what was called.
                None if is_start[at] || is_jump || size == 0 => {}
                None => {
                    _ = copies.insert(
                        classes[at],
                        Copy { original: (at, position), relay: (at, position) },
                    )
                }
            }
            position += size;
            self.code.successors(at).for_each(|it| is_reached[it] = true);
        }
        for to in self.code.pieces.iter_mut().filter_map(|it| it.action.target_mut()) {
            *to = *bypassed.get(to).unwrap_or(to);
        }
        self.code.tidy();
    }

    /// Takes the code from `kept` on out of its function, where it comes from other lines or another
    /// function than the code from `removed` on.
    fn note_sharing(&mut self, removed: usize, kept: usize) {
        let mut pending = vec![(removed, kept)];
        while let Some((removed, kept)) = pending.pop() {
            let [a, b] = [removed, kept].map(|at| &self.code.pieces[at]);
            if removed == kept || std::mem::replace(&mut self.twins[removed], kept) == kept {
                continue;
            }
            let differs = a.owner != b.owner
                || self.sites[a.origin.0].line() != self.sites[b.origin.0].line();
            match (&a.action, &b.action) {
                (&Action::Goto(next), _) => {
                    pending.push((next, kept));
                    continue;
                }
                (_, &Action::Goto(next)) => pending.push((removed, next)),
                _ => pending.extend(self.ways(removed).into_iter().zip(self.ways(kept))),
            }
            if differs {
                self.code.pieces[kept].owner = None;
            }
        }
    }
}
