//! A transaction's calls and logs as indented text, for the node's log.

use alloy_primitives::{Log, hex};
use pila_ethereum::{State, messages};
use pila_evm::{Call, Evm, Outcome, Tracer, TransactError, Transaction};

const MAX_LINES: usize = 10_000;

/// Input, output and a log's data are cut after a selector and four words.
const SHOWN_BYTES: usize = 4 + 4 * 32;

/// Runs a transaction without keeping its changes, and describes its calls.
pub(crate) fn of(evm: &mut Evm<State>, tx: &Transaction) -> Result<String, TransactError> {
    let mut tree = CallTree::default();
    evm.trace(tx, &mut tree)?;
    if tree.lines.len() == MAX_LINES {
        tree.lines.push("(more is not shown)".to_owned());
    }
    Ok(tree.lines.join("\n"))
}

#[derive(Default)]
struct CallTree {
    lines: Vec<String>,
    depth: usize,
}

impl CallTree {
    fn add(&mut self, line: impl FnOnce() -> String) {
        if self.lines.len() < MAX_LINES {
            self.lines.push("  ".repeat(self.depth) + &line());
        }
    }
}

fn shown(bytes: &[u8]) -> String {
    match bytes.get(..SHOWN_BYTES).filter(|start| start.len() < bytes.len()) {
        Some(start) => format!("{}… ({} bytes)", hex::encode_prefixed(start), bytes.len()),
        None => hex::encode_prefixed(bytes),
    }
}

impl Tracer for CallTree {
    fn enter(&mut self, call: &Call<'_>) {
        self.add(|| {
            let kind = format!("{:?}", call.kind).to_uppercase();
            let value = if call.value.is_zero() {
                String::new()
            } else {
                format!(" with {} wei", call.value)
            };
            format!("{kind} {} {}{value}", call.code_address, shown(call.input))
        });
        self.depth += 1;
    }

    fn exit(&mut self, outcome: &Outcome, gas_used: u64) {
        self.add(|| {
            let result = messages::failure_with_reason(outcome);
            format!("← {} [{gas_used} gas]", result.unwrap_or_else(|| shown(outcome.output())))
        });
        self.depth = self.depth.saturating_sub(1);
    }

    fn log(&mut self, log: &Log) {
        self.add(|| format!("LOG {:?} {}", log.topics(), shown(&log.data.data)));
    }
}
