//! Which variables and values a function can still read, before it is in SSA form.

use std::collections::BTreeSet;

use crate::ir::{Block, Function, Inst, Op, Value, Var};

/// What can hold an item within a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    Var(Var),
    Value(Value),
}

type Live = BTreeSet<Holder>;

pub(super) struct Liveness {
    /// For each block, what is live once its parameters are set.
    pub at_start: Vec<Live>,
    /// For each block and instruction, what it uses or sets that nothing reads afterwards.
    pub deaths: Vec<Vec<Vec<Holder>>>,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut this = Self { at_start: vec![Live::new(); count], deaths: vec![Vec::new(); count] };
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for (index, block) in function.blocks.iter().enumerate().rev() {
                let mut live = this.at_end(function, block);
                let deaths = block.insts.iter().rev().map(|it| step_back(function, it, &mut live));
                this.deaths[index] = deaths.collect();
                this.deaths[index].reverse();
                is_changed |= live != this.at_start[index];
                this.at_start[index] = live;
            }
        }
        this
    }

    fn at_end(&self, function: &Function, block: &Block) -> Live {
        let used = block.exit.uses().filter(|&it| function.constant(it).is_none());
        let mut live: Live = used.map(Holder::Value).collect();
        for target in block.exit.targets() {
            let params = &function.blocks[target.block.0].params;
            let is_param =
                |it: &Holder| matches!(it, Holder::Value(value) if params.contains(value));
            live.extend(self.at_start[target.block.0].iter().filter(|it| !is_param(it)));
        }
        live
    }
}

/// Turns what is live after `inst` into what is live before it, and returns what dies there.
fn step_back(function: &Function, inst: &Inst, live: &mut Live) -> Vec<Holder> {
    let args = inst.args.iter().filter(|&&it| function.constant(it).is_none());
    let mut used: Vec<_> = args.copied().map(Holder::Value).collect();
    let mut set = inst.result.map(Holder::Value);
    match inst.op {
        Op::Load(variable) => used.push(Holder::Var(variable)),
        Op::Store(variable) => set = Some(Holder::Var(variable)),
        _ => {}
    }
    let deaths = used.iter().chain(&set).filter(|it| !live.contains(it)).copied().collect();
    set.inspect(|it| _ = live.remove(it));
    live.extend(used);
    deaths
}
