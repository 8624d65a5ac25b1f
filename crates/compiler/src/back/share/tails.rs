//! Tail merging: where all that can follow two places is the same code, one jumps to the other.
//!
//! The places may be in different functions. Slots and the stack belong to the running context and
//! not to the code, so equal code means the same wherever it lies.

use std::collections::HashMap;

use pila_neo_format::Dialect;

use super::budget::{Budget, cost_of, jump_price};
use crate::{
    back::linear::{Action, Linear, is_near},
    ir::Site,
};

/// A jump on Legacy spans at most twice this.
const LEGACY_REACH: usize = 16_000;

/// A short jump that comes from earlier in the script reaches at least this far back.
const VERY_NEAR: usize = 125;

pub(super) fn merge(code: &mut Linear, sites: &[Site]) {
    let (survey, slack) = (Survey::new(code), Budget::new(code).slack());
    // A path can take several of the new jumps, so each place must have credit for several. That is
    // nearly always enough, and it is checked afterwards.
    for (jumps, needs_credit_always) in [(2, false), (8, false), (8, true), (64, true)] {
        let needed = jumps * cost_of(jump_price(code.dialect));
        let mut merged = code.clone();
        let mut merger = Merger::new(&mut merged, &survey, sites);
        merger.run(|at| slack[at] >= needed, needs_credit_always);
        if Budget::new(&merged).slack().into_iter().all(|it| it >= 0) {
            *code = merged;
            return;
        }
    }
}

/// What is known about each piece before any is merged.
struct Survey {
    /// Two pieces have the same class only if the same code follows them.
    classes: Vec<usize>,
    positions: Vec<usize>,
    is_start: Vec<bool>,
    /// The bytes that become unreachable if the piece is replaced.
    savings: Vec<usize>,
    /// Whether the only jump that leads to the piece, or a branch around its code, can go to a copy
    /// instead. No jump is then added.
    is_absorbed: Vec<bool>,
}

impl Survey {
    fn new(code: &Linear) -> Self {
        let count = code.pieces.len();
        let (positions, references) = (code.positions(), code.references());
        let before = |at: usize| at.checked_sub(1).map(|it| &code.pieces[it].action);
        let is_fallen_into = |at: usize| before(at).is_some_and(Action::falls_through);
        let is_private = |at: usize| references[at] + usize::from(is_fallen_into(at)) == 1;
        let mut savings = vec![0; count];
        for at in (0..count).rev() {
            let private = code.successors(at).filter(|&it| is_private(it));
            savings[at] =
                positions[at + 1] - positions[at] + private.map(|it| savings[it]).sum::<usize>();
        }
        let mut is_start = vec![false; count];
        code.starts.iter().for_each(|it| is_start[it.1] = true);
        let is_absorbed = |at: usize| {
            let end = positions[at] + savings[at];
            let is_skipped =
                matches!(before(at), Some(&Action::If(.., to)) if positions[to] == end);
            !is_start[at] && is_private(at) && (is_skipped || !is_fallen_into(at))
        };
        let is_absorbed = (0..count).map(is_absorbed).collect();
        Self { classes: classes(code), positions, is_start, savings, is_absorbed }
    }
}

/// A piece's successors, in an order that does not depend on which way a branch is laid out.
fn ways(code: &Linear, at: usize) -> Vec<usize> {
    let mut ways: Vec<_> = code.successors(at).collect();
    if let Action::If(_, true, _) = code.pieces[at].action {
        ways.reverse();
    }
    ways
}

fn classes(code: &Linear) -> Vec<usize> {
    let count = code.pieces.len();
    // A piece whose class is not known yet, because a jump leads back to it, equals only itself.
    let mut classes: Vec<_> = (0..count).collect();
    let mut known = HashMap::new();
    for at in (0..count).rev() {
        let ways: Vec<_> = ways(code, at).into_iter().map(|it| classes[it]).collect();
        let action = match code.pieces[at].action {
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

struct Merger<'a> {
    code: &'a mut Linear,
    survey: &'a Survey,
    sites: &'a [Site],
    /// For each class, the latest piece that kept its code, and the latest jump to that piece. The
    /// jump may be within a short jump's reach when the piece is not.
    copies: HashMap<usize, (usize, Option<usize>)>,
    /// The estimated new position of each piece so far.
    positions: Vec<usize>,
    /// The piece that each was last found to equal.
    twins: Vec<usize>,
}

impl<'a> Merger<'a> {
    fn new(code: &'a mut Linear, survey: &'a Survey, sites: &'a [Site]) -> Self {
        let twins = vec![usize::MAX; code.pieces.len()];
        Self { code, survey, sites, copies: HashMap::new(), positions: vec![0], twins }
    }

    fn run(&mut self, has_credit: impl Fn(usize) -> bool, needs_credit_always: bool) {
        let Survey { classes, positions, is_start, is_absorbed, .. } = self.survey;
        let mut is_reached = is_start.clone();
        for at in 0..classes.len() {
            self.code.successors(at).filter(|&it| it <= at).for_each(|it| is_reached[it] = true);
        }
        let mut bypassed = HashMap::new();
        for (at, &class) in classes.iter().enumerate() {
            let position = self.positions[at];
            if !is_reached[at] {
                self.positions.push(position);
                continue;
            }
            let mut size = positions[at + 1] - positions[at];
            let is_code = size > 0 && !matches!(self.code.pieces[at].action, Action::Goto(_));
            let is_allowed = has_credit(at) || (is_absorbed[at] && !needs_credit_always);
            match self.jump_for(at, has_credit(at)).filter(|_| is_code && is_allowed) {
                Some((to, added_bytes)) => {
                    self.note_sharing(at, to);
                    self.code.pieces[at].action = Action::Goto(to);
                    self.code.pieces[at].is_detour = true;
                    size = added_bytes;
                    match self.copies.get_mut(&class) {
                        _ if is_start[at] => {}
                        // The jumps that lead here need not take the detour if they reach the copy too.
                        _ if is_absorbed[at] || position - self.positions[to] < VERY_NEAR => {
                            bypassed.insert(at, to);
                        }
                        Some((original, relay)) if *original == to => *relay = Some(at),
                        _ => {}
                    }
                }
                // A function's first instruction stays its own, so that debuggers know what was called.
                None if is_code && !is_start[at] => _ = self.copies.insert(class, (at, None)),
                None => {}
            }
            self.positions.push(position + size);
            self.code.successors(at).for_each(|it| is_reached[it] = true);
        }
        for to in self.code.pieces.iter_mut().filter_map(|it| it.action.target_mut()) {
            *to = *bypassed.get(to).unwrap_or(to);
        }
        self.code.tidy();
    }

    /// The earlier piece that `at` can jump to, and the bytes that this adds, if it saves more.
    fn jump_for(&self, at: usize, may_use_relay: bool) -> Option<(usize, usize)> {
        let (dialect, position) = (self.code.dialect, self.positions[at]);
        let &(original, relay) = self.copies.get(&self.survey.classes[at])?;
        let mut targets = [original].into_iter().chain(relay.filter(|_| may_use_relay));
        let near = targets.find(|&it| is_near(position, self.positions[it]));
        let size = |is_long: bool| Action::Goto(0).size(dialect, is_long);
        let added =
            size(near.is_none()) - if self.survey.is_absorbed[at] { size(false) } else { 0 };
        let is_in_reach =
            dialect == Dialect::N3 || position - self.positions[original] < LEGACY_REACH;
        (is_in_reach && self.survey.savings[at] > added.max(1))
            .then_some((near.unwrap_or(original), added))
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
                _ => {
                    pending.extend(ways(self.code, removed).into_iter().zip(ways(self.code, kept)))
                }
            }
            if differs {
                self.code.pieces[kept].owner = None;
            }
        }
    }
}
