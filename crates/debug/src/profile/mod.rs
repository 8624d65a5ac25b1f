//! Where a run's gas goes.

mod flame;
mod sampler;

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use crate::{
    Vm,
    text::{grouped, shortened},
};

/// A run's gas, divided in three ways. Each way's parts, with `other`, add up to `gas_used`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    /// Its machine.
    pub vm: Vm,
    /// How it ended.
    pub outcome: String,
    /// It ended badly.
    pub has_failed: bool,
    /// Instructions run.
    pub steps: u64,
    /// In gas or datoshi, as a run with no profiler reports it.
    pub gas_used: u64,
    /// What no instruction is charged, such as intrinsic gas. A refund is negative.
    pub other: Vec<Other>,
    /// Dearest first, as are the next two.
    pub functions: Vec<Part>,
    /// By source line.
    pub lines: Vec<Part>,
    /// By opcode.
    pub opcodes: Vec<Part>,
    /// Each after its parent. The first is the root.
    #[serde(skip)]
    stacks: Vec<Node>,
}

/// Gas that is no instruction's.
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
    /// A line's is `FILE:LINE`, or `FUNCTION (no line)` for code that the compiler gave none.
    pub name: String,
    /// What its own instructions were charged.
    pub gas: u64,
    /// How many of those ran.
    pub steps: u64,
    /// For a function: with all that it called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gas_with_calls: Option<u64>,
    /// A line's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// A function, as reached by one chain of calls.
#[derive(Clone, Debug, Default)]
struct Node {
    name: String,
    parent: usize,
    gas: u64,
    steps: u64,
    gas_with_calls: u64,
}

impl Profile {
    /// Tables of so many rows at most.
    pub fn table(&self, rows: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let (unit, plural) = (self.vm.unit(), if self.steps == 1 { "" } else { "s" });
            let execution = self.vm.amount(self.execution());
            let others = self.other.iter().map(|it| self.vm.term(it.gas, it.name)).join("");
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

    fn write_parts(
        &self,
        f: &mut fmt::Formatter<'_>,
        title: &str,
        parts: &[Part],
        rows: usize,
    ) -> fmt::Result {
        let (shown, rest) = parts.split_at(parts.len().min(rows));
        let rest = (!rest.is_empty()).then(|| Part {
            name: format!("{} more", rest.len()),
            gas: rest.iter().map(|it| it.gas).sum(),
            steps: rest.iter().map(|it| it.steps).sum(),
            ..Part::default()
        });
        let width = shown
            .iter()
            .chain(&rest)
            .map(|it| it.name.chars().count())
            .max()
            .unwrap_or(0)
            .clamp(title.len(), 60);
        let mut line = |name: &str, gas: &str, share: &str, steps: &str, more: &str| {
            writeln!(
                f,
                "{}",
                format!("{name:<width$} {gas:>12} {share:>6} {steps:>11}  {more}").trim_end()
            )
        };
        line("", "", "", "", "")?;
        line(
            title,
            self.vm.unit(),
            "share",
            "steps",
            if shown.iter().any(|it| it.gas_with_calls.is_some()) { "with calls" } else { "" },
        )?;
        shown.iter().chain(&rest).try_for_each(|it| {
            let share = format!("{:.1}%", 100.0 * it.gas as f64 / self.execution().max(1) as f64);
            let with_calls = it.gas_with_calls.map(|gas| format!("{:>10}", self.vm.amount(gas)));
            let more = with_calls
                .or(it.source.as_ref().map(|text| shortened(text, 60)))
                .unwrap_or_default();
            line(
                &shortened(&it.name, width),
                &self.vm.amount(it.gas),
                &share,
                &grouped(it.steps),
                &more,
            )
        })
    }
}
