//! Attributes each step's gas to its function, its source line and its opcode.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashMap;

use super::{Node, Other, Part, Profile, Tally};
use crate::{
    Vm,
    machine::Machine,
    source::Span,
    state::{Effects, ExecutionState, StackFrame},
    text::printable,
};

/// Beyond this many distinct call paths, the gas of a new one is attributed to its caller.
const MAX_NODES: usize = 200_000;

/// A program's id, and a site in its source map.
type SiteId = (usize, Option<u32>);

/// The call-tree node and the line that one frame's steps are charged to.
#[derive(Clone, Copy, Default)]
struct CostCenter {
    /// The caller's node.
    parent: usize,
    node: usize,
    /// An index into `Profiler::lines`.
    line: usize,
}

/// The totals of one site that has a source line, or of all code in one function that has none.
struct Line {
    span: Option<Span>,
    node: usize,
    tally: Tally,
}

#[derive(Default)]
struct Profiler {
    nodes: Vec<Node>,
    /// Finds a node by parent, site and entry point, which avoids formatting its name at every
    /// step.
    by_origin: HashMap<(usize, SiteId, Option<u32>), usize>,
    by_name: HashMap<(usize, String), usize>,
    /// One for each frame of the call stack.
    path: Vec<CostCenter>,
    lines: Vec<Line>,
    /// Indices into `lines`, by site, and also by node for code that has no line.
    line_numbers: HashMap<(SiteId, Option<usize>), usize>,
    /// One for each opcode's byte.
    opcodes: Vec<Tally>,
    /// The site and the opcode of the next step.
    next_origin: Option<SiteId>,
    next_opcode: u8,
}

impl Profiler {
    /// Finds where the next step is to be charged.
    fn locate(&mut self, state: &ExecutionState) {
        let Some(top) = state.stack.last() else { return };
        let origin = Some((top.program.id, top.origin()));
        self.next_opcode = top.opcode();
        if self.next_origin == origin
            && state.unchanged_frames == state.stack.len()
            && state.unchanged_frames == self.path.len()
            && !state.starts_line
        {
            return;
        }
        self.next_origin = origin;
        self.path.truncate(state.unchanged_frames.min(state.stack.len() - 1));
        for (index, frame) in state.stack.iter().enumerate().skip(self.path.len()) {
            let caller = index.checked_sub(1).map(|below| &state.stack[below]);
            let callers = self.path.last().copied().unwrap_or_default();
            let is_dispatched = caller.is_some_and(|caller| caller.is_dispatcher_of(frame));
            let parent = if is_dispatched { callers.parent } else { callers.node };
            // A compiler-generated helper, such as a checked addition, is charged to the line that
            // calls it.
            let cost_center = if frame.is_helper {
                CostCenter { parent, ..callers }
            } else {
                let is_outermost = caller.is_none_or(|caller| caller.depth < frame.depth);
                self.cost_center(parent, frame, is_outermost)
            };
            self.path.push(cost_center);
        }
    }

    fn cost_center(&mut self, parent: usize, frame: &StackFrame, is_outermost: bool) -> CostCenter {
        let origin = frame.origin();
        let node = self.child(parent, frame, origin.or(frame.own_function(is_outermost)));
        let span = frame.program.site(origin).and_then(|site| site.span.as_ref());
        let key = ((frame.program.id, origin), span.is_none().then_some(node));
        let line = *self.line_numbers.entry(key).or_insert_with(|| {
            self.lines.push(Line { span: span.cloned(), node, tally: Tally::default() });
            self.lines.len() - 1
        });
        CostCenter { parent, node, line }
    }

    /// The node under `parent` for the function that holds `site`.
    fn child(&mut self, parent: usize, frame: &StackFrame, site: Option<u32>) -> usize {
        let origin = (parent, (frame.program.id, site), frame.entry);
        match self.by_origin.get(&origin) {
            Some(&node) => node,
            None if self.by_origin.len() >= MAX_NODES => parent,
            None => {
                let node = *self.by_name.entry((parent, frame.name_at(site))).or_insert_with_key(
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

    fn charge(&mut self, step: &Effects) {
        let cost_center = self.path.last().copied().unwrap_or_default();
        for tally in [
            &mut self.nodes[cost_center.node].tally,
            &mut self.lines[cost_center.line].tally,
            &mut self.opcodes[usize::from(self.next_opcode)],
        ] {
            tally.gas += step.gas;
            tally.state_gas += step.state_gas;
            tally.steps += 1;
        }
    }

    fn functions(&mut self) -> Vec<Part> {
        for index in (1..self.nodes.len()).rev() {
            self.nodes[index].gas_with_calls += self.nodes[index].tally.gas;
            let Node { parent, gas_with_calls, .. } = self.nodes[index];
            self.nodes[parent].gas_with_calls += gas_with_calls;
        }
        let nodes = &self.nodes;
        merged(nodes.iter().skip(1).map(|node| {
            let mut callers =
                std::iter::successors(Some(node.parent), |&it| (it > 0).then(|| nodes[it].parent));
            let is_recursive = callers.any(|it| nodes[it].name == node.name);
            let gas_with_calls = Some(if is_recursive { 0 } else { node.gas_with_calls });
            Part { gas_with_calls, ..Part::new(node.name.clone(), node.tally) }
        }))
    }

    fn lines(&self) -> Vec<Part> {
        merged(self.lines.iter().map(|Line { span, node, tally }| {
            let name = span.as_ref().map_or_else(
                || format!("{} (no line)", self.nodes[*node].name),
                |it| printable(&format!("{}:{}", it.file.name(), it.start.0)),
            );
            let text = span.as_ref().and_then(|it| it.file.line(it.start.0));
            Part { source: text.map(|text| printable(text.trim())), ..Part::new(name, *tally) }
        }))
    }
}

/// Sums the parts that have the same name and source text, most expensive first. The text is
/// compared because files in different folders may have the same name.
fn merged(parts: impl Iterator<Item = Part>) -> Vec<Part> {
    let mut by_name: BTreeMap<_, Part> = BTreeMap::new();
    for mut part in parts {
        let sum = by_name.entry((part.name.clone(), part.source.clone())).or_default();
        part.gas_with_calls = part.gas_with_calls.map(|gas| gas + sum.gas_with_calls.unwrap_or(0));
        part.add(sum);
        *sum = part;
    }
    let mut parts: Vec<_> = by_name.into_values().filter(|it| it.steps > 0).collect();
    parts.sort_by_key(|it| Reverse(it.total()));
    parts
}

impl Profile {
    pub(crate) fn of(vm: Vm, mut machine: Box<dyn Machine>) -> Self {
        let mut profiler = Profiler {
            nodes: vec![Node::default()],
            opcodes: vec![Tally::default(); 256],
            ..Profiler::default()
        };
        let start = machine.state();
        let before = [
            Other { name: "before the first step", gas: start.gas_used as i64 },
            Other {
                name: super::STATE_BEFORE_FIRST_STEP,
                gas: start.state_gas.unwrap_or(0) as i64,
            },
        ];
        profiler.locate(machine.state());
        machine.run(&mut |state| {
            profiler.charge(&state.last);
            profiler.locate(state);
            true
        });
        let result = machine.result().expect("nothing has paused it");
        let other = result.other_gas.into_iter().map(|(name, gas)| Other { name, gas });
        let opcode = |(byte, tally): (u8, &Tally)| Part::new(vm.mnemonic(byte), *tally);
        Self {
            vm,
            outcome: printable(&result.text),
            has_failed: result.is_failure,
            steps: machine.state().step,
            gas_used: result.gas_used,
            state_gas: machine.state().state_gas,
            other: other.chain(before).filter(|it| it.gas != 0).collect(),
            functions: profiler.functions(),
            lines: profiler.lines(),
            opcodes: merged((0..=u8::MAX).zip(&profiler.opcodes).map(opcode)),
            stacks: profiler.nodes,
        }
    }
}
