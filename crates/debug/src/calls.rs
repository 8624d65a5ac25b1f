//! The tree of a run's calls, gathered as it is first run.

use serde::Serialize;

use crate::{
    text::{printable, shortened},
    trail::{Crossing, Failure, Trail},
};

/// Of each kind of call, so many are kept.
const MAX_NODES: usize = 1_000;
const TEXT_WIDTH: usize = 400;

/// A call to a contract, or to a function within one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallNode {
    /// How many calls of the tree it lies within.
    pub depth: usize,
    /// With its arguments, if it is to a contract.
    pub label: String,
    /// It is to a contract.
    pub is_external: bool,
    /// The step at which it starts.
    pub start: u64,
    /// The step after its last, once that is known.
    pub end: Option<u64>,
    /// With that of its own calls.
    pub gas: u64,
    /// What it returned, or why it failed.
    pub result: String,
    /// It reverted, threw or faulted.
    pub has_failed: bool,
}

struct Open {
    node: Option<usize>,
    /// For a function, the height of the trail in it.
    height: Option<usize>,
    gas_at_start: u64,
}

#[derive(Default)]
pub(crate) struct CallTree {
    /// In the order in which they start.
    pub nodes: Vec<CallNode>,
    /// Calls to contracts that have no node.
    pub omitted: u64,
    /// The step that first failed in the way that the last call to end did.
    pub failure: Option<u64>,
    /// The last step that threw something new.
    throw: Option<u64>,
    open: Vec<Open>,
    /// Of functions, and of calls to contracts.
    counts: [usize; 2],
}

impl CallTree {
    #[inline]
    pub(crate) fn record(&mut self, trail: &Trail) {
        if trail.last.has_reverted && !trail.last.has_rethrown {
            self.throw = Some(trail.step - 1);
        }
        if trail.kept < trail.stack.len()
            || trail.starts_line
            || !trail.last.crossings.is_empty()
            || self.has_left_function(trail)
        {
            self.record_change(trail);
        }
    }

    fn has_left_function(&self, trail: &Trail) -> bool {
        self.open.last().and_then(|it| it.height).is_some_and(|height| height > trail.kept)
    }

    fn record_change(&mut self, trail: &Trail) {
        for crossing in &trail.last.crossings {
            match crossing {
                Crossing::Enter(label) => {
                    self.failure = None;
                    self.enter(trail, None, &**label);
                }
                Crossing::Exit { result, failure, gas } => {
                    while self.open.last().is_some_and(|it| it.height.is_some()) {
                        self.leave(trail);
                    }
                    let earlier = match failure {
                        Some(Failure::PassedOn) => self.failure,
                        Some(Failure::Rethrown) => self.throw,
                        Some(Failure::Own) | None => None,
                    };
                    self.failure = earlier.or(failure.map(|_| trail.step.saturating_sub(1)));
                    if let Some(node) = self.leave(trail) {
                        (node.result, node.has_failed) = (tidy(&result()), failure.is_some());
                        node.gas = gas.unwrap_or(node.gas);
                    }
                }
            }
        }
        while self.has_left_function(trail) {
            self.leave(trail);
        }
        let [.., caller, callee] = &trail.stack[..] else { return };
        let height = Some(trail.stack.len());
        let is_function = match callee.program.vm.dialect() {
            None => callee.has_line && callee.depth == caller.depth && caller.has_line,
            Some(_) => {
                let is_new = trail.kept < trail.stack.len() && trail.last.crossings.is_empty();
                is_new
                    && !caller.is_dispatcher_of(callee)
                    && callee.program.map.variables_at(callee.pc).is_none_or(|it| it.has_lines)
            }
        };
        if is_function && self.open.last().is_none_or(|it| it.height != height) {
            self.enter(trail, height, &|| callee.name());
        }
    }

    fn enter(&mut self, trail: &Trail, height: Option<usize>, label: &dyn Fn() -> String) {
        let is_external = height.is_none();
        let count = &mut self.counts[usize::from(is_external)];
        let node = (*count < MAX_NODES).then_some(self.nodes.len());
        if node.is_some() {
            *count += 1;
            let depth = self.open.iter().filter(|it| it.node.is_some()).count();
            let (label, result) = (tidy(&label()), String::new());
            self.nodes.push(CallNode {
                depth,
                label,
                is_external,
                start: trail.step,
                end: None,
                gas: 0,
                result,
                has_failed: false,
            });
        }
        self.omitted += u64::from(is_external && node.is_none());
        self.open.push(Open { node, height, gas_at_start: trail.gas_used });
    }

    fn leave(&mut self, trail: &Trail) -> Option<&mut CallNode> {
        let open = self.open.pop()?;
        let node = &mut self.nodes[open.node?];
        (node.end, node.gas) = (Some(trail.step), trail.gas_used - open.gas_at_start);
        Some(node)
    }
}

fn tidy(text: &str) -> String {
    shortened(&printable(text), TEXT_WIDTH)
}
