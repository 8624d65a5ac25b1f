//! Slot allocation: gives each kept value one of N3's argument or local slots. Values whose live
//! ranges do not overlap share a slot.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use itertools::Itertools;
use pila_neo_format::n3;

use super::schedule::{Schedule, Step, exception_of};
use crate::ir::{Exit, Function, Op, Value, Var};

/// Slots are numbered through the arguments and then the locals.
pub(super) struct Slots {
    of_values: HashMap<Value, usize>,
    of_variables: Vec<usize>,
    /// If a callee may throw, the slot that holds the stack depth to unwind to: that with just the
    /// exception on top.
    pub depth_mark: Option<usize>,
    pub argument_count: usize,
    pub local_count: usize,
}

/// Groups of values that are coalesced into one slot, and the interference between groups.
struct Classes {
    leaders: Vec<usize>,
    conflicts: Vec<BTreeSet<usize>>,
}

impl Classes {
    fn find(&mut self, mut value: usize) -> usize {
        while self.leaders[value] != value {
            self.leaders[value] = self.leaders[self.leaders[value]];
            value = self.leaders[value];
        }
        value
    }

    fn define(&mut self, value: Value, live: &BTreeSet<Value>) {
        for other in live.iter().filter(|&&other| other != value) {
            self.conflicts[value.0].insert(other.0);
            self.conflicts[other.0].insert(value.0);
        }
    }

    fn join(&mut self, a: Value, b: Value) {
        let mut pair = [self.find(a.0), self.find(b.0)];
        pair.sort_by_key(|&it| self.conflicts[it].len());
        let [small, large] = pair;
        if small != large && !self.conflicts[small].contains(&large) {
            self.leaders[small] = large;
            for other in std::mem::take(&mut self.conflicts[small]) {
                self.conflicts[other].remove(&small);
                self.conflicts[other].insert(large);
                self.conflicts[large].insert(other);
            }
        }
    }
}

/// A limit on simultaneously live values, far above the number of slots. It keeps the interference
/// table from growing quadratically.
const MAX_LIVE: usize = 512;

/// This many slots of each kind have opcodes of their own, and the others take a second byte.
const SHORT_SLOTS: usize = 7;

impl Slots {
    /// Returns `None` if there are too few slots.
    pub fn allocate(function: &Function, schedule: &Schedule, depths: &[u32]) -> Option<Self> {
        let (mut classes, kept) = conflicts(function, schedule)?;
        let mut moves = Vec::new();
        for (block, &depth) in function.blocks.iter().zip(depths) {
            for target in block.exit.targets() {
                let pairs = function.blocks[target.block.0].params.iter().zip(&target.args);
                moves.extend(
                    pairs
                        .filter(|it| function.constant(*it.1).is_none())
                        .map(|(&a, &b)| (Reverse(depth), a, b)),
                );
            }
        }
        moves.sort();
        moves.into_iter().for_each(|(_, param, arg)| classes.join(param, arg));

        let argument_count = function.params().len();
        let mut count = argument_count;
        let mut take = || (count, count += 1).0;
        let of_variables: Vec<_> =
            function.variables.iter().map(|it| it.parameter.unwrap_or_else(&mut take)).collect();
        let guards_a_call = |block: &crate::ir::Block| {
            matches!(
                (block.insts.last().map(|it| &it.op), &block.exit),
                (Some(Op::Call(_) | Op::External(_)), Exit::Guard(..))
            )
        };
        let depth_mark = function.blocks.iter().any(guards_a_call).then(&mut take);
        let reserved: BTreeSet<_> = of_variables.iter().copied().chain(depth_mark).collect();

        let params = function.params().iter().enumerate();
        let mut of_classes: HashMap<_, _> =
            params.map(|(slot, param)| (classes.find(param.0), slot)).collect();
        let mut of_values = HashMap::new();
        for value in kept {
            let class = classes.find(value.0);
            if !of_classes.contains_key(&class) {
                let used: BTreeSet<_> =
                    classes.conflicts[class].iter().filter_map(|it| of_classes.get(it)).collect();
                let slot = (0..).find(|slot| !used.contains(slot) && !reserved.contains(slot))?;
                of_classes.insert(class, slot);
                count = count.max(slot + 1);
            }
            of_values.insert(value, of_classes[&class]);
        }
        if function.variables.is_empty() && count > argument_count + SHORT_SLOTS {
            let locals = (argument_count..count).filter(|slot| !reserved.contains(slot));
            order_by_use(&mut of_values, locals.collect(), schedule);
        }
        let local_count = count - argument_count;
        (local_count.max(argument_count) <= 255).then_some(Self {
            of_values,
            of_variables,
            depth_mark,
            argument_count,
            local_count,
        })
    }

    pub fn of_value(&self, value: Value) -> Option<usize> {
        self.of_values.get(&value).copied()
    }

    pub fn of_variable(&self, variable: Var) -> usize {
        self.of_variables[variable.0]
    }

    /// The opcode for slot 0 of its kind, and its index among those.
    pub fn load(&self, slot: usize) -> (u8, usize) {
        slot.checked_sub(self.argument_count)
            .map_or((n3::LDARG0, slot), |index| (n3::LDLOC0, index))
    }

    pub fn store(&self, slot: usize) -> (u8, usize) {
        slot.checked_sub(self.argument_count)
            .map_or((n3::STARG0, slot), |index| (n3::STLOC0, index))
    }
}

/// Renumbers `slots` so that the most used come first.
fn order_by_use(of_values: &mut HashMap<Value, usize>, slots: Vec<usize>, schedule: &Schedule) {
    let mut uses = HashMap::<_, usize>::new();
    of_values
        .iter()
        .for_each(|it| *uses.entry(*it.1).or_default() += 1 + schedule.use_counts[it.0.0]);
    let by_use = slots.iter().sorted_by_key(|slot| Reverse(uses.get(slot)));
    let numbers: HashMap<_, _> = by_use.zip(&slots).collect();
    of_values.values_mut().for_each(|slot| *slot = numbers.get(&*slot).map_or(*slot, |it| **it));
}

/// The interference between values, and all kept values in the order of their definitions.
fn conflicts(function: &Function, schedule: &Schedule) -> Option<(Classes, Vec<Value>)> {
    let count = function.value_count();
    let mut classes =
        Classes { leaders: (0..count).collect(), conflicts: vec![BTreeSet::new(); count] };
    let mut kept = Vec::new();
    for (block, steps) in function.blocks.iter().zip(&schedule.steps).rev() {
        let mut live = schedule.live_out(function, block);
        let exception = exception_of(block, &schedule.use_counts).map(Step::Keep);
        for step in steps.iter().chain(&exception).rev() {
            match *step {
                Step::Keep(value) => {
                    classes.define(value, &live);
                    live.remove(&value);
                    kept.push(value);
                }
                Step::Fetch(value) if function.constant(value).is_none() => _ = live.insert(value),
                _ => {}
            }
            if live.len() > MAX_LIVE {
                return None;
            }
        }
        // The function's own parameters are in place already, and an unused one takes up nothing.
        let is_written = |param: &&Value| !function.params().contains(param);
        live.extend(block.params.iter().filter(is_written));
        block.params.iter().for_each(|&param| classes.define(param, &live));
        kept.extend(block.params.iter().rev());
    }
    kept.reverse();
    Some((classes, kept))
}
