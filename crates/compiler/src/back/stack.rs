//! Keeps values on the evaluation stack itself. That saves `INITSLOT` on N3, and is the only option
//! on Legacy.

use std::collections::{BTreeSet, HashSet};

use pila_neo_format::n3;

use super::code::Code;
use crate::ir::{Function, Value};

/// Another edge that brings a new value for a parameter must move all that lies above it. So a
/// parameter that would be deeper than this goes on top.
const MAX_PARAMETER_DEPTH: usize = 8;

/// A function's part of the stack, bottom first. `None` is an operand that is about to be consumed,
/// or a dead item.
#[derive(Clone, Debug, Default)]
pub(super) struct Stack(pub Vec<Option<Value>>);

impl Stack {
    pub fn pop(&mut self, count: usize) {
        self.0.truncate(self.0.len() - count);
    }

    fn position(&self, value: Value) -> Option<usize> {
        self.0.iter().rposition(|&item| item == Some(value))
    }

    /// Puts `value` on top as an operand: the value itself at its last use, else a copy.
    pub fn fetch(&mut self, code: &mut Code, function: &Function, value: Value, is_last_use: bool) {
        match (function.constant(value), self.position(value)) {
            (Some(constant), _) => code.push(constant.clone()),
            (_, Some(position)) if is_last_use => {
                code.roll(self.0.len() - 1 - position);
                self.0.remove(position);
            }
            (_, Some(position)) => code.pick(self.0.len() - 1 - position),
            (None, None) => unreachable!("a live value is on the stack"),
        }
        self.0.push(None);
    }

    /// Drops all but the items that `keeps` chooses.
    pub fn retain(&mut self, code: &mut Code, keeps: impl Fn(usize, Option<Value>) -> bool) {
        for position in (0..self.0.len()).rev() {
            if !keeps(position, self.0[position]) {
                let depth = self.0.len() - 1 - position;
                if depth < 3 {
                    code.roll(depth);
                    code.op(n3::DROP);
                } else {
                    code.push(depth);
                    code.op(n3::XDROP);
                }
                self.0.remove(position);
            }
        }
    }

    /// Drops dead items for as long as one of the top two is dead.
    pub fn drop_near_top(&mut self, code: &mut Code, is_live: impl Fn(Value) -> bool) {
        let is_dead = |item: &Option<Value>| !item.is_some_and(&is_live);
        while let Some(depth) = self.0.iter().rev().take(2).position(is_dead) {
            code.op(if depth == 0 { n3::DROP } else { n3::NIP });
            self.0.remove(self.0.len() - 1 - depth);
        }
    }

    /// Makes the stack hold exactly `wanted`.
    pub fn arrange(&mut self, code: &mut Code, function: &Function, wanted: &[Value]) {
        let needed: HashSet<_> = wanted.iter().collect();
        self.retain(code, |_, item| item.is_some_and(|value| needed.contains(&value)));
        // Items that are already in order stay, and the rest are moved above them one by one.
        let mut rest = self.0.iter();
        let staying =
            wanted.iter().take_while(|&&value| rest.any(|&item| item == Some(value))).count();
        for (index, &value) in wanted.iter().enumerate().skip(staying) {
            let is_last_use =
                !wanted[..staying].contains(&value) && !wanted[index + 1..].contains(&value);
            self.fetch(code, function, value, is_last_use);
        }
    }

    /// An order for a block's live values and parameters that needs little shuffling from this
    /// stack.
    pub fn order_for(&self, live: &BTreeSet<Value>, params: &[Value], args: &[Value]) -> Self {
        let mut order = Vec::new();
        let mut is_placed = vec![false; params.len()];
        for (position, item) in self.0.iter().enumerate() {
            let Some(value) = *item else { continue };
            if live.contains(&value) {
                order.push(Some(value));
            } else if let Some(index) = args.iter().position(|&arg| arg == value)
                && self.0.len() - position <= MAX_PARAMETER_DEPTH
            {
                is_placed[index] = true;
                order.push(Some(params[index]));
            }
        }
        order.extend(params.iter().zip(is_placed).filter(|it| !it.1).map(|it| Some(*it.0)));
        Self(order)
    }
}
