//! Laying each step's gas to its function, its line and its opcode.

use std::{cmp::Reverse, collections::BTreeMap, rc::Rc};

use foldhash::HashMap;

use super::{Node, Other, Part, Profile};
use crate::{
    Vm,
    machine::Machine,
    program::Program,
    text::printable,
    trail::{Activation, Trail},
};

/// Beyond so many chains of calls, a new one is laid to its caller.
const MAX_NODES: usize = 200_000;

/// A program's number, and a site in it.
type Place = (usize, Option<u32>);

#[derive(Default)]
struct Sampler {
    nodes: Vec<Node>,
    /// Few names are new, so a node is first looked for by what its name is made from.
    by_origin: HashMap<(usize, Place, Option<u32>), usize>,
    by_name: HashMap<(usize, String), usize>,
    /// For each activation: the node that it is called from, and its own.
    path: Vec<(usize, usize)>,
    /// Each with its gas and its steps.
    places: Vec<(Rc<Program>, Option<u32>, [u64; 2])>,
    place_numbers: HashMap<Place, usize>,
    opcodes: Vec<[u64; 2]>,
    /// The next step's place, with its number, and its opcode.
    next: (Option<Place>, usize, u8),
}

impl Sampler {
    fn aim(&mut self, trail: &Trail) {
        let Some(top) = trail.stack.last() else { return };
        let place = (top.program.id, top.site);
        self.next.2 = top.opcode();
        if self.next.0 == Some(place)
            && trail.kept == trail.stack.len()
            && trail.kept == self.path.len()
            && !trail.starts_line
        {
            return;
        }
        self.next.0 = Some(place);
        self.next.1 = *self.place_numbers.entry(place).or_insert_with(|| {
            self.places.push((top.program.clone(), top.site, [0; 2]));
            self.places.len() - 1
        });
        self.path.truncate(trail.kept.min(trail.stack.len() - 1));
        for (index, activation) in trail.stack.iter().enumerate().skip(self.path.len()) {
            let (outer, caller) = self.path.last().copied().unwrap_or_default();
            let is_dispatched = index > 0 && trail.stack[index - 1].is_dispatcher_of(activation);
            let parent = if is_dispatched { outer } else { caller };
            let node =
                if activation.is_borrowing { caller } else { self.child(parent, activation) };
            self.path.push((parent, node));
        }
    }

    fn child(&mut self, parent: usize, activation: &Activation) -> usize {
        let origin = (parent, (activation.program.id, activation.site), activation.entry);
        match self.by_origin.get(&origin) {
            Some(&node) => node,
            None if self.by_origin.len() >= MAX_NODES => parent,
            None => {
                let node = *self.by_name.entry((parent, activation.name())).or_insert_with_key(
                    |(_, name)| {
                        self.nodes.push(Node { name: name.clone(), parent, ..Node::default() });
                        self.nodes.len() - 1
                    },
                );
                self.by_origin.insert(origin, node);
                node
            }
        }
    }

    fn charge(&mut self, gas: u64) {
        let node = &mut self.nodes[self.path.last().map_or(0, |it| it.1)];
        (node.gas, node.steps) = (node.gas + gas, node.steps + 1);
        for sums in [&mut self.places[self.next.1].2, &mut self.opcodes[usize::from(self.next.2)]] {
            *sums = [sums[0] + gas, sums[1] + 1];
        }
    }

    fn functions(&mut self) -> Vec<Part> {
        for index in (1..self.nodes.len()).rev() {
            self.nodes[index].gas_with_calls += self.nodes[index].gas;
            let Node { parent, gas_with_calls, .. } = self.nodes[index];
            self.nodes[parent].gas_with_calls += gas_with_calls;
        }
        let nodes = &self.nodes;
        merged(nodes.iter().skip(1).map(|node| {
            let mut callers =
                std::iter::successors(Some(node.parent), |&it| (it > 0).then(|| nodes[it].parent));
            let is_recursive = callers.any(|it| nodes[it].name == node.name);
            let gas_with_calls = Some(if is_recursive { 0 } else { node.gas_with_calls });
            Part {
                name: node.name.clone(),
                gas: node.gas,
                steps: node.steps,
                gas_with_calls,
                source: None,
            }
        }))
    }

    fn lines(&self) -> Vec<Part> {
        merged(self.places.iter().map(|(program, site, [gas, steps])| {
            let span = program.site(*site).and_then(|it| it.span.as_ref());
            Part {
                name: span.map_or_else(
                    || format!("{} (no line)", program.name),
                    |it| printable(&format!("{}:{}", it.file.name(), it.start.0)),
                ),
                source: span
                    .and_then(|it| it.file.line(it.start.0))
                    .map(|text| printable(text.trim())),
                gas: *gas,
                steps: *steps,
                gas_with_calls: None,
            }
        }))
    }
}

/// Files of one name may lie in different folders, so a line's text is part of what it is.
fn merged(parts: impl Iterator<Item = Part>) -> Vec<Part> {
    let mut by_name: BTreeMap<_, Part> = BTreeMap::new();
    for part in parts {
        let sum = by_name.entry((part.name.clone(), part.source.clone())).or_default();
        let gas_with_calls = part.gas_with_calls.map(|gas| gas + sum.gas_with_calls.unwrap_or(0));
        *sum =
            Part { gas: sum.gas + part.gas, steps: sum.steps + part.steps, gas_with_calls, ..part };
    }
    let mut parts: Vec<_> = by_name.into_values().filter(|it| it.steps > 0).collect();
    parts.sort_by_key(|it| Reverse(it.gas));
    parts
}

impl Profile {
    pub(crate) fn of(vm: Vm, mut machine: Box<dyn Machine>) -> Self {
        let mut sampler = Sampler {
            nodes: vec![Node::default()],
            opcodes: vec![[0; 2]; 256],
            ..Sampler::default()
        };
        let before = Other { name: "before the first step", gas: machine.trail().gas_used as i64 };
        sampler.aim(machine.trail());
        machine.run(&mut |trail| {
            sampler.charge(trail.last.gas);
            sampler.aim(trail);
            true
        });
        let ending = machine.ending().expect("nothing has paused it");
        let other = ending.other_gas.into_iter().map(|(name, gas)| Other { name, gas });
        let opcode = |(byte, &[gas, steps]): (u8, &[u64; 2])| Part {
            name: vm.mnemonic(byte),
            gas,
            steps,
            ..Part::default()
        };
        Self {
            vm,
            outcome: printable(&ending.text),
            has_failed: ending.is_failure,
            steps: machine.trail().step,
            gas_used: ending.gas_used,
            other: other.chain([before]).filter(|it| it.gas != 0).collect(),
            functions: sampler.functions(),
            lines: sampler.lines(),
            opcodes: merged((0..=u8::MAX).zip(&sampler.opcodes).map(opcode)),
            stacks: sampler.nodes,
        }
    }
}
