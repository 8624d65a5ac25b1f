//! The tables of a run of the tests: gas by function, coverage by file, and an invariant's targets.

use std::{collections::BTreeMap, io::Write};

use anyhow::Result;
use itertools::Itertools;
use pila_debug::coverage::Coverage;
use pila_test::{CallMetrics, ContractGas};

use crate::print::{Stream, grouped, printable};

/// Lines with the first column on the left, and the others on the right.
fn aligned<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Vec<String> {
    let rows: Vec<_> = [header.map(str::to_owned)].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let others = (1..N).map(|column| format!("  {:>1$}", row[column], widths[column])).join("");
        format!("{:1$}{others}", printable(&row[0]).to_string(), widths[0])
    };
    rows.iter().map(line).collect()
}

pub(crate) fn gas_report(report: &BTreeMap<String, ContractGas>, out: &mut Stream) -> Result<()> {
    for (id, contract) in report {
        let rows = contract.functions.iter().map(|(signature, gas)| {
            let (min, max) = gas.range();
            let [min, mean, median, max, calls] =
                [min, gas.mean(), gas.median(), max, gas.count()].map(grouped);
            [signature.clone(), min, mean, median, max, calls]
        });
        writeln!(
            out,
            "{}",
            aligned([id, "Min", "Mean", "Median", "Max", "Calls"], rows).join("\n")
        )?;
        if let Some((gas, size)) = contract.deployment {
            writeln!(out, "Deployment: {} gas, for {} bytes", grouped(gas), grouped(size as u64))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(crate) fn coverage(coverage: &Coverage, out: &mut Stream) -> Result<()> {
    let files = coverage.summary();
    let sum = |column: usize| {
        files.iter().fold((0, 0), |(a, b), (_, it)| (a + it[column].0, b + it[column].1))
    };
    let share = |(hit, all): (usize, usize)| {
        format!("{:.1}% ({hit}/{all})", 100.0 * hit as f64 / all.max(1) as f64)
    };
    let total = ("Total", [sum(0), sum(1)]);
    let rows = files
        .iter()
        .chain([&total])
        .map(|(path, [lines, functions])| [path.to_string(), share(*lines), share(*functions)]);
    Ok(writeln!(out, "{}\n", aligned(["File", "Lines", "Functions"], rows).join("\n"))?)
}

pub(super) fn targets(metrics: &BTreeMap<String, CallMetrics>) -> Vec<String> {
    let row = |(name, it): (&String, &CallMetrics)| {
        let name = name.rsplit(':').next().unwrap_or_default().to_owned();
        [name, grouped(it.calls), grouped(it.reverts), grouped(it.discards)]
    };
    if metrics.is_empty() {
        Vec::new()
    } else {
        aligned(["Function", "Calls", "Reverts", "Discards"], metrics.iter().map(row))
    }
}
