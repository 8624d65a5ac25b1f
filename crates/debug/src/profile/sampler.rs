//! Laying each step's gas to its function, its line and its opcode.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashMap;

use super::{Node, Other, Part, Profile};
use crate::{
    Vm,
    machine::Machine,
    source::Span,
    text::printable,
    trail::{Activation, Trail},
};

/// Beyond so many chains of calls, a new one is laid to its caller.
const MAX_NODES: usize = 200_000;

/// A program's number, and a site in it.
type SiteId = (usize, Option<u32>);

/// Where one activation's steps are charged.
#[derive(Clone, Copy, Default)]
struct Account {
    /// The node that it is called from.
    parent: usize,
    node: usize,
    /// An index of `Sampler::lines`.
    line: usize,
}

/// A site with a line; or, without one, all the code of a function that has no line.
struct Line {
    span: Option<Span>,
    node: usize,
    gas: u64,
    steps: u64,
}

#[derive(Default)]
struct Sampler {
    nodes: Vec<Node>,
    /// Few names are new, so a node is first looked for by what its name is made from.
    by_origin: HashMap<(usize, SiteId, Option<u32>), usize>,
    by_name: HashMap<(usize, String), usize>,
    /// One for each activation.
    path: Vec<Account>,
    lines: Vec<Line>,
    /// By site, and for code with no line by node too.
    line_numbers: HashMap<(SiteId, Option<usize>), usize>,
    /// Each with its gas and its steps.
    opcodes: Vec<[u64; 2]>,
    /// The next step's origin, and its opcode.
    next_origin: Option<SiteId>,
    next_opcode: u8,
}

impl Sampler {
    /// Finds where the next step is to be charged.
    fn aim(&mut self, trail: &Trail) {
        let Some(top) = trail.stack.last() else { return };
        let origin = Some((top.program.id, top.origin()));
        self.next_opcode = top.opcode();
        if self.next_origin == origin
            && trail.kept == trail.stack.len()
            && trail.kept == self.path.len()
            && !trail.starts_line
        {
            return;
        }
        self.next_origin = origin;
        self.path.truncate(trail.kept.min(trail.stack.len() - 1));
        for (index, activation) in trail.stack.iter().enumerate().skip(self.path.len()) {
            let caller = index.checked_sub(1).map(|below| &trail.stack[below]);
            let callers = self.path.last().copied().unwrap_or_default();
            let is_dispatched = caller.is_some_and(|caller| caller.is_dispatcher_of(activation));
            let parent = if is_dispatched { callers.parent } else { callers.node };
            // A routine of the compiler's, such as a checked addition, works for the line that calls it.
            let account = if activation.is_borrowing {
                Account { parent, ..callers }
            } else {
                let is_outermost = caller.is_none_or(|caller| caller.depth < activation.depth);
                self.account(parent, activation, is_outermost)
            };
            self.path.push(account);
        }
    }

    fn account(&mut self, parent: usize, activation: &Activation, is_outermost: bool) -> Account {
        let origin = activation.origin();
        let node = self.child(parent, activation, origin.or(activation.own_function(is_outermost)));
        let span = activation.program.site(origin).and_then(|site| site.span.as_ref());
        let key = ((activation.program.id, origin), span.is_none().then_some(node));
        let line = *self.line_numbers.entry(key).or_insert_with(|| {
            self.lines.push(Line { span: span.cloned(), node, gas: 0, steps: 0 });
            self.lines.len() - 1
        });
        Account { parent, node, line }
    }

    /// The node under `parent` for the function that holds `site`.
    fn child(&mut self, parent: usize, activation: &Activation, site: Option<u32>) -> usize {
        let origin = (parent, (activation.program.id, site), activation.entry);
        match self.by_origin.get(&origin) {
            Some(&node) => node,
            None if self.by_origin.len() >= MAX_NODES => parent,
            None => {
                let node = *self
                    .by_name
                    .entry((parent, activation.name_at(site)))
                    .or_insert_with_key(|(_, name)| {
                        self.nodes.push(Node { name: name.clone(), parent, ..Node::default() });
                        self.nodes.len() - 1
                    });
                self.by_origin.insert(origin, node);
                node
            }
        }
    }

    fn charge(&mut self, gas: u64) {
        let account = self.path.last().copied().unwrap_or_default();
        let node = &mut self.nodes[account.node];
        (node.gas, node.steps) = (node.gas + gas, node.steps + 1);
        let line = &mut self.lines[account.line];
        (line.gas, line.steps) = (line.gas + gas, line.steps + 1);
        let sums = &mut self.opcodes[usize::from(self.next_opcode)];
        *sums = [sums[0] + gas, sums[1] + 1];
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
        merged(self.lines.iter().map(|Line { span, node, gas, steps }| {
            Part {
                name: span.as_ref().map_or_else(
                    || format!("{} (no line)", self.nodes[*node].name),
                    |it| printable(&format!("{}:{}", it.file.name(), it.start.0)),
                ),
                source: span
                    .as_ref()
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
