//! The outline of a run, taken from the debugger: its call tree, and the stack trace of its failure.

use pila_artifacts::Notices;
use pila_debug::{CallNode, Frame, Session, grouped};

/// A longer run is left to the debugger, as following it is slower than running it.
const MAX_STEPS: u64 = 5_000_000;
const SHOWN_CALLS: usize = 100;
const SHOWN_FRAMES: usize = 32;

/// Where a transaction failed. Warnings about the sources matter only then.
pub(super) fn evm_stack_trace(session: &mut Session, notices: &Notices) -> Vec<String> {
    let frames = session.failure();
    if !frames.is_empty() {
        session.warnings.iter().for_each(|warning| notices.warn(warning));
    }
    // A single frame with no source adds nothing to the outcome.
    let is_useful = frames.len() > 1 || frames.iter().any(|it| it.location.is_some());
    if is_useful { stack_trace(&frames) } else { Vec::new() }
}

/// Where a run failed, if that has a source line.
pub fn source_stack_trace(session: &mut Session) -> Vec<String> {
    session.explore_to(MAX_STEPS);
    let frames = session.failure();
    if frames.iter().any(|it| it.location.is_some()) { stack_trace(&frames) } else { Vec::new() }
}

fn stack_trace(frames: &[Frame]) -> Vec<String> {
    let hidden = frames.len().saturating_sub(SHOWN_FRAMES);
    let rest = (hidden > 0).then(|| format!("… {hidden} more"));
    frames.iter().take(SHOWN_FRAMES).map(describe).chain(rest).collect()
}

fn describe(frame: &Frame) -> String {
    let arguments = frame.arguments.as_ref().map(|list| format!("({list})")).unwrap_or_default();
    match &frame.location {
        Some(location) => format!("{}{arguments} ({location})  {}", frame.name, location.text()),
        None => format!("{} (pc {})", frame.name, frame.pc),
    }
}

/// The calls to contracts, if there is more than one.
pub fn call_tree(session: &mut Session) -> Vec<String> {
    session.explore_to(MAX_STEPS);
    let vm = session.vm();
    let calls: Vec<&CallNode> = session.calls().iter().filter(|it| it.is_external).collect();
    if calls.len() < 2 {
        return Vec::new();
    }
    let mut lines = Vec::new();
    let mut callers = Vec::new();
    for call in calls.iter().take(SHOWN_CALLS) {
        callers.retain(|&depth| depth < call.depth);
        let result =
            if call.result.is_empty() { String::new() } else { format!(" -> {}", call.result) };
        let gas = call
            .end
            .map(|_| format!(" [{}]", vm.cost(call.gas, call.state_gas)))
            .unwrap_or_default();
        lines.push(format!(
            "{}{}{result}{gas}",
            "  ".repeat(callers.len().min(SHOWN_FRAMES)),
            call.label
        ));
        callers.push(call.depth);
    }
    let hidden = (calls.len() - lines.len()) as u64 + session.omitted_calls();
    lines.extend((hidden > 0).then(|| format!("… {} more", grouped(hidden))));
    lines.extend(
        (!session.length().1).then(|| format!("… and any after step {}", grouped(MAX_STEPS))),
    );
    lines
}
