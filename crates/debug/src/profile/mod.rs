//! Where a run's gas goes.

mod compare;
mod flame;
mod profiler;

use std::fmt;

pub use compare::{Comparison, PartPair};
use itertools::Itertools;
use serde::Serialize;

use crate::{
    Vm,
    text::{grouped, shortened},
};

/// The entry of [`Profile::other`] for the state gas of a transaction's authorizations and its new recipient.
const STATE_BEFORE_FIRST_STEP: &str = "state before the first step";

/// A run's gas by function, by line and by opcode. Each of the three lists, with its state gas and
/// together with `other`, adds up to `gas_used`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    /// The machine that ran.
    pub vm: Vm,
    /// The run's outcome.
    pub outcome: String,
    /// Whether the run ended in a revert, a halt or a fault.
    pub has_failed: bool,
    /// Instructions run.
    pub steps: u64,
    /// The total in gas or datoshi, as the same run reports it without a profiler.
    pub gas_used: u64,
    /// The part of `gas_used` that is the EVM's state gas, under rules that have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_gas: Option<u64>,
    /// Gas that belongs to no instruction, such as intrinsic gas. A refund is negative.
    pub other: Vec<Other>,
    /// By function. This list and the next two are sorted by gas, highest first.
    pub functions: Vec<Part>,
    /// By source line.
    pub lines: Vec<Part>,
    /// By opcode.
    pub opcodes: Vec<Part>,
    /// The call tree, for the flame graph. The root comes first, and each node follows its parent.
    #[serde(skip)]
    stacks: Vec<Node>,
}

/// Gas that belongs to no instruction.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Other {
    pub name: &'static str,
    pub gas: i64,
}

/// A function, a line or an opcode.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    /// The name. For a line it is `FILE:LINE`, or `FUNCTION (no line)` for code with no source
    /// line.
    pub name: String,
    /// The gas of this part's own instructions, without state gas.
    pub gas: u64,
    /// Their state gas. It is negative where more came back than was charged, as at a `REVERT`.
    #[serde(skip_serializing_if = "crate::calls::is_zero")]
    pub state_gas: i64,
    /// How many of this part's instructions ran.
    pub steps: u64,
    /// For a function, the gas including its callees, without state gas.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gas_with_calls: Option<u64>,
    /// For a line, its source text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// A function, as reached by one chain of calls.
#[derive(Clone, Debug, Default)]
struct Node {
    name: String,
    parent: usize,
    tally: Tally,
    gas_with_calls: u64,
}

/// What some steps add up to.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    gas: u64,
    state_gas: i64,
    steps: u64,
}

impl Part {
    fn new(name: String, Tally { gas, state_gas, steps }: Tally) -> Self {
        Self { name, gas, state_gas, steps, ..Self::default() }
    }

    fn add(&mut self, other: &Self) {
        self.gas += other.gas;
        self.state_gas += other.state_gas;
        self.steps += other.steps;
    }

    /// Its gas and its state gas together.
    fn total(&self) -> i64 {
        self.state_gas.saturating_add_unsigned(self.gas)
    }
}

impl Profile {
    /// The profile as text tables of at most `rows` rows each.
    pub fn table(&self, rows: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let unit = self.vm.unit();
            let plural = if self.steps == 1 { "" } else { "s" };
            let execution = self.vm.amount(self.execution());
            let state = Other { name: "state", gas: self.state_gas_of_steps() };
            let terms = [&state].into_iter().filter(|it| it.gas != 0).chain(&self.other);
            let others = terms.map(|it| self.vm.term(it.gas, it.name)).join("");
            let sum = if others.is_empty() {
                others
            } else {
                format!(" ({execution} execution{others})")
            };
            writeln!(f, "{:<9} {}", "Outcome", self.outcome)?;
            let label = if self.vm == Vm::Evm { "Gas" } else { unit };
            writeln!(
                f,
                "{label:<9} {}{sum}, in {} step{plural}",
                self.vm.amount(self.gas_used),
                grouped(self.steps)
            )?;
            let has_lines = self.lines.iter().any(|it| it.source.is_some());
            let tables = [
                ("Function", &self.functions[..]),
                ("Line", if has_lines { &self.lines } else { &[] }),
                ("Opcode", &self.opcodes),
            ];
            tables
                .into_iter()
                .filter(|it| !it.1.is_empty())
                .try_for_each(|(title, parts)| self.write_parts(f, title, parts, rows))
        })
    }

    fn execution(&self) -> u64 {
        self.stacks[0].gas_with_calls
    }

    fn state_gas_of_steps(&self) -> i64 {
        self.opcodes.iter().map(|it| it.state_gas).sum()
    }

    fn write_parts(
        &self,
        f: &mut fmt::Formatter<'_>,
        title: &str,
        parts: &[Part],
        rows: usize,
    ) -> fmt::Result {
        let (shown, rest) = parts.split_at(parts.len().min(rows));
        let rest = (!rest.is_empty()).then(|| {
            let mut sum = Part { name: format!("{} more", rest.len()), ..Part::default() };
            rest.iter().for_each(|part| sum.add(part));
            sum
        });
        let width = shown
            .iter()
            .chain(&rest)
            .map(|it| it.name.chars().count())
            .max()
            .unwrap_or(0)
            .clamp(title.len(), 60);
        let state_width = if self.state_gas.is_some() { 13 } else { 0 };
        let mut line =
            |name: &str, [gas, state]: [&str; 2], share: &str, steps: &str, more: &str| {
                let state = if state_width == 0 { "" } else { state };
                let text = format!(
                    "{name:<width$} {gas:>12}{state:>state_width$} {share:>6} {steps:>11}  {more}"
                );
                writeln!(f, "{}", text.trim_end())
            };
        // Shares are of what was charged. State gas that came back would shrink the whole below its parts.
        let whole = parts.iter().map(|it| it.total().max(0) as f64).sum::<f64>().max(1.0);
        line("", ["", ""], "", "", "")?;
        line(
            title,
            [self.vm.unit(), "state gas"],
            "share",
            "steps",
            if shown.iter().any(|it| it.gas_with_calls.is_some()) { "with calls" } else { "" },
        )?;
        shown.iter().chain(&rest).try_for_each(|it| {
            let share = format!("{:.1}%", 100.0 * it.total() as f64 / whole);
            let with_calls = it.gas_with_calls.map(|gas| format!("{:>10}", self.vm.amount(gas)));
            let more = with_calls
                .or(it.source.as_ref().map(|text| shortened(text, 60)))
                .unwrap_or_default();
            line(
                &shortened(&it.name, width),
                [&self.vm.amount(it.gas), &self.vm.signed(it.state_gas)],
                &share,
                &grouped(it.steps),
                &more,
            )
        })
    }
}
