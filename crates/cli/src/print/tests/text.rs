//! Results for a terminal. A test's line is as forge prints it, since scripts and editors look for that.

use std::{fmt::Write as _, io::Write, time::Duration};

use alloy_primitives::U256;
use anyhow::Result;
use console::style;
use pila_test::{
    Counterexample, Kind, Project, ShownCall, Status, SuiteResult, TestResult, describe_log,
};

use super::tables;
use crate::print::{Stream, printable};

fn figures(kind: &Kind) -> String {
    match kind {
        Kind::Unit { gas } => format!("gas: {gas}"),
        Kind::Fuzz { runs, mean_gas, median_gas } | Kind::Table { runs, mean_gas, median_gas } => {
            format!("runs: {runs}, μ: {mean_gas}, ~: {median_gas}")
        }
        Kind::Invariant { runs, calls, reverts, optimization_best_value, .. } => {
            let best =
                optimization_best_value.map(|value| format!("best: {value}, ")).unwrap_or_default();
            format!("{best}runs: {runs}, calls: {calls}, reverts: {reverts}")
        }
    }
}

fn describe_step(call: &ShownCall) -> String {
    let name = call.contract_name.rsplit(':').next().unwrap_or_default();
    let mut text =
        format!("{name}({}).{}({}) from {}", call.addr, call.func_name, call.args, call.sender);
    if call.warp > 0 || call.roll > 0 {
        _ = write!(text, ", {} s and {} blocks later", call.warp, call.roll);
    }
    printable(&text).to_string()
}

/// A test's verdict, with its reason and its counterexample. It has no colours.
pub(crate) fn verdict(test: &TestResult) -> String {
    let word = match test.status {
        Status::Success => "PASS",
        Status::Failure => "FAIL",
        Status::Skipped => "SKIP",
    };
    let reason = test.reason.as_ref().map(|it| format!(": {}", printable(it))).unwrap_or_default();
    let mut text =
        format!("[{word}{reason}] {} ({})", printable(&test.signature), figures(&test.kind));
    match &test.counterexample {
        Some(Counterexample::Single(call)) => {
            _ = write!(
                text,
                "\n  Counterexample: {}({})",
                printable(&call.func_name),
                printable(&call.args)
            );
        }
        Some(Counterexample::Sequence(original, calls)) => {
            _ = write!(text, "\n  Sequence (shrunk from {original} calls):");
            calls.iter().for_each(|call| _ = write!(text, "\n    {}", describe_step(call)));
        }
        None => {}
    }
    text
}

fn coloured_verdict(test: &TestResult) -> String {
    let text = verdict(test);
    let (word, rest) = text.split_at("[PASS".len());
    let word = match test.status {
        Status::Success => style(&word[1..]).green(),
        Status::Failure => style(&word[1..]).red(),
        Status::Skipped => style(&word[1..]).yellow(),
    };
    format!("[{word}{rest}")
}

pub(super) fn log_lines(test: &TestResult) -> Vec<String> {
    let texts = test.logs.iter().filter_map(describe_log);
    texts
        .flat_map(|text| {
            text.split('\n').map(|line| printable(line).to_string()).collect::<Vec<_>>()
        })
        .collect()
}

fn section(text: &mut String, title: &str, lines: Vec<String>) {
    if !lines.is_empty() {
        _ = writeln!(text, "  {title}:");
        lines.iter().for_each(|line| _ = writeln!(text, "    {line}"));
    }
}

pub(crate) fn suite(suite: &SuiteResult, project: &Project) -> String {
    let mut text =
        format!("Ran {} for {}\n", counted(suite.tests.len(), "test"), printable(&suite.id));
    suite.warnings.iter().for_each(|warning| _ = writeln!(text, "warning: {}", printable(warning)));
    for test in &suite.tests {
        _ = writeln!(text, "{}", coloured_verdict(test));
        section(&mut text, "Logs", log_lines(test));
        if let (2.., Kind::Invariant { metrics, .. }) = (project.verbosity(), &test.kind) {
            section(&mut text, "Targets", tables::targets(metrics));
        }
        let is_traced = project.verbosity() >= if test.status == Status::Failure { 3 } else { 4 };
        if let Some(Ok(mut session)) = is_traced.then(|| project.replay(test)) {
            section(&mut text, "Calls", pila_sdk::call_tree(&mut session));
            section(&mut text, "At", pila_sdk::source_stack_trace(&mut session));
        }
    }
    text + "\n"
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The failures again, the totals, and how to look into a failure.
pub(crate) fn summary(
    suites: &[SuiteResult],
    duration: Duration,
    seed: U256,
    out: &mut Stream,
) -> Result<()> {
    let all = suites.iter().flat_map(|suite| suite.tests.iter().map(move |test| (suite, test)));
    let failures: Vec<_> = all.filter(|(_, test)| test.status == Status::Failure).collect();
    if !failures.is_empty() && suites.len() > 1 {
        writeln!(out, "Failing tests:")?;
        for (suite, test) in &failures {
            writeln!(out, "{}: {}", printable(suite.name()), coloured_verdict(test))?;
        }
        writeln!(out)?;
    }
    let [passed, failed, skipped] = [Status::Success, Status::Failure, Status::Skipped]
        .map(|status| suites.iter().map(|suite| suite.count(status)).sum::<usize>());
    let ran = counted(suites.len(), "test suite");
    writeln!(
        out,
        "Ran {ran} in {duration:.2?}: {passed} passed, {failed} failed, {skipped} skipped"
    )?;
    if failures.iter().any(|(_, test)| !matches!(test.kind, Kind::Unit { .. })) {
        writeln!(out, "To repeat these runs: --fuzz-seed {seed}")?;
    }
    let is_test = |test: &TestResult| !["setUp()", "constructor()"].contains(&&*test.signature);
    if let Some((suite, test)) = failures.iter().find(|(_, test)| is_test(test)) {
        let name =
            format!("{}.{}", suite.name(), test.signature.split('(').next().unwrap_or_default());
        writeln!(
            out,
            "To step through a failure: pila test --debug {}",
            printable(&shlex::try_quote(&name)?)
        )?;
    }
    Ok(())
}
