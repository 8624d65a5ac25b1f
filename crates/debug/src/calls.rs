//! The call tree, which is built as each step runs for the first time.

use serde::Serialize;

use crate::{
    state::{CallEvent, ExecutionState, Failure},
    text::{printable, shortened},
};

/// The most nodes that are kept for external calls, and separately for internal ones.
const MAX_NODES: usize = 1_000;
const TEXT_WIDTH: usize = 400;

/// A call to a contract, or to a function within one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallNode {
    /// The node's depth in the tree.
    pub depth: usize,
    /// The callee's name, with the arguments for an external call.
    pub label: String,
    /// Whether this is a call to a contract, as opposed to an internal function.
    pub is_external: bool,
    /// The call's first step.
    pub start: u64,
    /// The step after the call's last, once that has been explored.
    pub end: Option<u64>,
    /// The gas used, including that of nested calls, but without state gas.
    pub gas: u64,
    /// The EVM's state gas, likewise. It is negative if the call undid more new state than it made.
    #[serde(skip_serializing_if = "is_zero")]
    pub state_gas: i64,
    /// The return value, or the reason for the failure.
    pub result: String,
    /// Whether the call reverted, threw or faulted.
    pub has_failed: bool,
}

pub(crate) fn is_zero(gas: &i64) -> bool {
    *gas == 0
}

struct Open {
    node: Option<usize>,
    /// For an internal function, the height of the call stack inside it. `None` for an external
    /// call.
    height: Option<usize>,
    gas_at_start: u64,
    state_gas_at_start: u64,
}

#[derive(Default)]
pub(crate) struct CallTree {
    /// In the order in which they start.
    pub nodes: Vec<CallNode>,
    /// How many external calls got no node because of [`MAX_NODES`].
    pub omitted: u64,
    /// If the last call to end has failed, the step that was the original cause.
    pub failure: Option<u64>,
    /// The last step that threw, not counting rethrows.
    throw: Option<u64>,
    open: Vec<Open>,
    /// How many nodes are internal calls, and how many are external.
    counts: [usize; 2],
}

impl CallTree {
    #[inline]
    pub(crate) fn record(&mut self, state: &ExecutionState) {
        if state.last.has_reverted && !state.last.has_rethrown {
            self.throw = Some(state.step - 1);
        }
        if state.unchanged_frames < state.stack.len()
            || state.starts_line
            || !state.last.call_events.is_empty()
            || self.has_left_function(state)
        {
            self.record_change(state);
        }
    }

    fn has_left_function(&self, state: &ExecutionState) -> bool {
        self.open
            .last()
            .and_then(|it| it.height)
            .is_some_and(|height| height > state.unchanged_frames)
    }

    fn record_change(&mut self, state: &ExecutionState) {
        for event in &state.last.call_events {
            match event {
                CallEvent::Enter(label) => {
                    self.failure = None;
                    self.enter(state, None, &**label);
                }
                CallEvent::Exit { result, failure, gas } => {
                    while self.open.last().is_some_and(|it| it.height.is_some()) {
                        self.leave(state);
                    }
                    let earlier = match failure {
                        Some(Failure::Propagated) => self.failure,
                        Some(Failure::Rethrown) => self.throw,
                        Some(Failure::Own) | None => None,
                    };
                    self.failure = earlier.or(failure.map(|_| state.step.saturating_sub(1)));
                    if let Some(node) = self.leave(state) {
                        node.result = tidy(&result());
                        node.has_failed = failure.is_some();
                        node.gas = gas.unwrap_or(node.gas);
                    }
                }
            }
        }
        while self.has_left_function(state) {
            self.leave(state);
        }
        let [.., caller, callee] = &state.stack[..] else { return };
        let height = Some(state.stack.len());
        let is_function = match callee.program.vm.dialect() {
            None => callee.has_line && callee.depth == caller.depth && caller.has_line,
            Some(_) => {
                let is_new =
                    state.unchanged_frames < state.stack.len() && state.last.call_events.is_empty();
                is_new
                    && !caller.is_dispatcher_of(callee)
                    && callee.program.map.variables_at(callee.pc).is_none_or(|it| it.has_lines)
            }
        };
        if is_function && self.open.last().is_none_or(|it| it.height != height) {
            self.enter(state, height, &|| callee.name());
        }
    }

    fn enter(&mut self, state: &ExecutionState, height: Option<usize>, label: &dyn Fn() -> String) {
        let is_external = height.is_none();
        let count = &mut self.counts[usize::from(is_external)];
        let node = (*count < MAX_NODES).then_some(self.nodes.len());
        if node.is_some() {
            *count += 1;
            let depth = self.open.iter().filter(|it| it.node.is_some()).count();
            let label = tidy(&label());
            let result = String::new();
            self.nodes.push(CallNode {
                depth,
                label,
                is_external,
                start: state.step,
                end: None,
                gas: 0,
                state_gas: 0,
                result,
                has_failed: false,
            });
        }
        self.omitted += u64::from(is_external && node.is_none());
        // The account that an external call makes is charged just before it, and counts as its own.
        let for_account = if is_external { state.last.state_gas } else { 0 };
        let state_gas_at_start = state.state_gas.unwrap_or(0).saturating_sub_signed(for_account);
        self.open.push(Open { node, height, gas_at_start: state.gas_used, state_gas_at_start });
    }

    fn leave(&mut self, state: &ExecutionState) -> Option<&mut CallNode> {
        let open = self.open.pop()?;
        let node = &mut self.nodes[open.node?];
        node.end = Some(state.step);
        node.gas = state.gas_used - open.gas_at_start;
        node.state_gas =
            state.state_gas.unwrap_or(0).wrapping_sub(open.state_gas_at_start).cast_signed();
        Some(node)
    }
}

fn tidy(text: &str) -> String {
    shortened(&printable(text), TEXT_WIDTH)
}
