//! Decides where sharing may add to a run's cost, so that no call becomes more than 1% dearer.
//!
//! Each instruction earns a hundredth of its price as *credit*, and each jump or call that sharing
//! adds spends its own price. All sums are over the cheapest path, so they hold for every run:
//!
//! - A routine has not spent more than it has earned when it returns, nor has a loop when it repeats.
//!   So a call that succeeds is within 1% of its own cost.
//! - In between, its debt never exceeds 1% of the fee that its caller paid to reach it. So a call
//!   that fails, at whatever instruction, is within 1% of its cost with that fee.
//!
//! What a routine leaves unspent is credit for its callers, so callees are visited first.

use std::collections::HashMap;

use itertools::Itertools;
use pila_neo_format::{Dialect, n3, syscall};

use crate::{
    back::{
        code::price_of,
        linear::{Action, Linear, Piece},
    },
    ir::postorder,
};

/// Credit is counted in hundredths of a price unit.
pub(super) type Credit = i64;

pub(super) fn cost_of(price: u32) -> Credit {
    100 * Credit::from(price)
}

const CONTRACT_CALL: &str = "System.Contract.Call";

/// More credit than any run has.
const PLENTY: Credit = 1 << 50;

/// What a path needs from some point on.
#[derive(Clone, Copy, Default)]
struct Outlook {
    /// The least credit that is earned before the routine returns or a loop repeats.
    to_return: Credit,
    /// The lowest that the credit earned can be on the way. It is never above zero.
    lowest: Credit,
}

pub(super) struct Budget<'a> {
    code: &'a Linear,
    /// What each piece earns, and what is spent just before it.
    earned: Vec<Credit>,
    spent: Vec<Credit>,
    /// The debt that a failing call may have.
    allowance: Credit,
    /// The outlook at the start of each routine that has been visited.
    callees: HashMap<usize, Outlook>,
    /// The present routine's pieces in reverse postorder, and each piece's index in that list.
    order: Vec<usize>,
    ranks: Vec<usize>,
    outlooks: Vec<Outlook>,
    balances: Vec<Credit>,
}

impl<'a> Budget<'a> {
    pub fn new(code: &'a Linear) -> Self {
        let count = code.pieces.len();
        // An exception that the contract catches does not end the call, so its debt could add up.
        let guarded = code.pieces.windows(2).filter(|it| matches!(it[0].action, Action::Try(_)));
        let catches_calls = guarded.into_iter().any(|it| it[1].action.target().is_some());
        let call_fee = syscall::find(Dialect::N3, syscall::id(CONTRACT_CALL))
            .map_or(0, |it| Credit::from(it.price));
        let has_allowance = code.dialect == Dialect::N3 && !catches_calls;
        Self {
            code,
            earned: code.pieces.iter().map(|piece| earnings(code, piece)).collect(),
            spent: vec![0; count],
            allowance: if has_allowance { call_fee } else { 0 },
            callees: HashMap::new(),
            order: Vec::new(),
            ranks: vec![usize::MAX; count],
            outlooks: vec![Outlook::default(); count],
            balances: vec![0; count],
        }
    }

    /// For each piece, the credit that could be spent just before it if none were spent elsewhere.
    /// It is negative on a path that has spent too much.
    pub fn slack(mut self) -> Vec<Credit> {
        let mut slack = vec![PLENTY; self.earned.len()];
        self.spend(1, |_, at, available| {
            slack[at] = slack[at].min(available);
            0
        });
        slack
    }

    /// Goes through each routine `rounds` times, callees first. `decide` gets the round, a piece
    /// and the credit that is available just before it, and returns how much it spends there.
    pub fn spend(&mut self, rounds: usize, mut decide: impl FnMut(usize, usize, Credit) -> Credit) {
        for start in self.routines() {
            self.enter(start);
            for round in 0..rounds {
                self.look_ahead();
                self.walk(|at, available| decide(round, at, available));
            }
            self.look_ahead();
            self.callees.insert(start, self.outlooks[start]);
        }
    }

    /// The start of each routine, with callees before their callers as far as recursion allows.
    fn routines(&mut self) -> Vec<usize> {
        let code = self.code;
        let mut callees = HashMap::new();
        for &(_, start) in &code.starts {
            self.enter(start);
            let called = self.order.iter().filter_map(|&at| code.pieces[at].action.callee());
            callees.insert(start, called.collect::<Vec<_>>());
        }
        postorder(code.starts.iter().map(|it| it.1), |start| callees[&start].clone())
    }

    /// Makes the routine at `start` the present one. It includes the shared tails that it jumps to.
    fn enter(&mut self, start: usize) {
        self.order.drain(..).for_each(|at| self.ranks[at] = usize::MAX);
        self.ranks[start] = 0;
        let mut path = vec![(start, self.code.successors(start))];
        while let Some((at, rest)) = path.last_mut() {
            match rest.next() {
                Some(next) if self.ranks[next] == usize::MAX => {
                    self.ranks[next] = 0;
                    path.push((next, self.code.successors(next)));
                }
                Some(_) => {}
                None => {
                    self.order.push(*at);
                    path.pop();
                }
            }
        }
        self.order.reverse();
        self.order.iter().enumerate().for_each(|(rank, &at)| self.ranks[at] = rank);
    }

    /// The outlook for one piece alone, with the routine that it calls.
    fn step(&self, at: usize) -> Outlook {
        // A recursive call may use up the whole allowance, so it must be entered without debt.
        let unknown = Outlook { to_return: 0, lowest: -self.allowance };
        let callee = self.code.pieces[at].action.callee();
        let callee =
            callee.map_or_else(Outlook::default, |it| *self.callees.get(&it).unwrap_or(&unknown));
        let (earned, spent) = (self.earned[at], self.spent[at]);
        Outlook {
            to_return: earned - spent + callee.to_return,
            lowest: (earned + callee.lowest).min(0) - spent,
        }
    }

    fn look_ahead(&mut self) {
        for &at in self.order.iter().rev() {
            let returns =
                matches!(self.code.pieces[at].action, Action::Return | Action::TailCall(_));
            let mut rest = Outlook { to_return: if returns { 0 } else { PLENTY }, lowest: 0 };
            for next in self.code.successors(at) {
                let repeats = self.ranks[next] <= self.ranks[at];
                let next = if repeats { Outlook::default() } else { self.outlooks[next] };
                rest.to_return = rest.to_return.min(next.to_return);
                rest.lowest = rest.lowest.min(next.lowest);
            }
            let step = self.step(at);
            self.outlooks[at] = Outlook {
                to_return: (step.to_return + rest.to_return).min(PLENTY),
                lowest: (step.to_return + rest.lowest).min(step.lowest),
            };
        }
    }

    /// Carries the balance forward. Every path is then checked at the last place where it spends,
    /// when all of its earlier spending is in the balance and none is still to come.
    fn walk(&mut self, mut decide: impl FnMut(usize, Credit) -> Credit) {
        self.order.iter().for_each(|&at| self.balances[at] = PLENTY);
        self.balances[self.order[0]] = 0;
        // Credit from before a loop could pay for only one of its iterations.
        for &at in &self.order {
            for next in self.code.successors(at).filter(|&it| self.ranks[it] <= self.ranks[at]) {
                self.balances[next] = 0;
            }
        }
        for &at in &self.order {
            let (balance, outlook) = (self.balances[at], self.outlooks[at]);
            let available = balance + outlook.to_return.min(outlook.lowest + self.allowance);
            self.spent[at] += decide(at, available);
            let balance = (balance + self.step(at).to_return).min(PLENTY);
            for next in self.code.successors(at).filter(|&it| self.ranks[it] > self.ranks[at]) {
                self.balances[next] = self.balances[next].min(balance);
            }
        }
    }
}

/// What a piece earns at least, apart from any routine that it calls.
fn earnings(code: &Linear, piece: &Piece) -> Credit {
    let jump = jump_price(code.dialect);
    match &piece.action {
        Action::Code(bytes) => {
            let instructions = super::instructions(code.dialect, bytes);
            let certain = instructions.take_while_inclusive(|it| super::jump_target(it).is_none());
            certain.map(|it| Credit::from(price_of(code.dialect, &it))).sum()
        }
        Action::Stop | Action::Return => 0,
        _ if piece.is_detour => -cost_of(jump),
        // `islands` may send a call by way of a jump.
        Action::Call(_) if code.dialect == Dialect::N3 => {
            Credit::from(call_price()) - cost_of(jump)
        }
        _ => jump.into(),
    }
}

pub(super) fn jump_price(dialect: Dialect) -> u32 {
    let opcode = if dialect == Dialect::N3 { n3::JMP } else { pila_neo_format::legacy::JMP };
    dialect.opcode(opcode).map_or(0, |it| it.price)
}

pub(super) fn call_price() -> u32 {
    Dialect::N3.opcode(n3::CALL).map_or(0, |it| it.price)
}
