//! `pila bench`.
//!
//! A run validates and executes the transaction and builds its changes and logs, over state in
//! memory that is never committed. The EVM forgets all of a transaction at its end, but for the
//! heat and translations of code that was there before it.

use std::{hint::black_box, io::Write, time::Duration};

use anyhow::Result;

use crate::{
    Status,
    cli::BenchArgs,
    output::{self, Stream, grouped, printable},
    statetest::{self, Case},
    timing::{self, Task},
};

struct Workload {
    name: String,
    gas: u64,
}

pub(crate) fn run(args: &BenchArgs, out: &mut Stream) -> Result<Status> {
    let files = statetest::find_files(&args.paths)?;
    let files = files.iter().map(|path| statetest::read(path)).collect::<Result<Vec<_>>>()?;
    let mut status = Status::Success;
    let (mut workloads, mut tasks) = (Vec::new(), Vec::new());
    for (name, test) in files.iter().flatten() {
        let has_several = test.cases(name).nth(1).is_some();
        for case in test.cases(name) {
            let name = printable(&if has_several {
                format!("{name}/{}/{}", case.fork_name, case.index)
            } else {
                name.clone()
            });
            match prepare(&case) {
                Ok((gas, task)) => {
                    workloads.push(Workload { name, gas });
                    tasks.push(task);
                }
                Err(Untimed::Skipped(reason)) => {
                    output::remark("skipped", &format!("{name}: {reason}"))
                }
                Err(Untimed::Failed(reason)) => {
                    output::remark("FAILED", &format!("{name}: {reason}"));
                    status = Status::Failure;
                }
            }
        }
    }

    let progress = output::progress(tasks.len() * timing::ROUNDS as usize, "batches");
    let times =
        timing::time_in_turn(&mut tasks, Duration::from_millis(args.ms.into()), || progress.inc(1));
    drop(progress);
    let width =
        workloads.iter().map(|workload| workload.name.chars().count()).max().unwrap_or(0).max(8);
    if !args.tsv && !workloads.is_empty() {
        writeln!(out, "{:<width$} {:>10} {:>14} {:>10}", "workload", "time", "gas", "Mgas/s")?;
    }
    for (Workload { name, gas }, nanoseconds) in workloads.into_iter().zip(times) {
        if args.tsv {
            writeln!(out, "{name}\t{nanoseconds:.0}\t{gas}")?;
        } else {
            let (time, rate) =
                (timing::show_nanoseconds(nanoseconds), (1e3 * gas as f64 / nanoseconds) as u64);
            writeln!(out, "{name:<width$} {time:>10} {:>14} {:>10}", grouped(gas), grouped(rate))?;
        }
    }
    Ok(status)
}

enum Untimed {
    Skipped(String),
    Failed(String),
}

/// Checks the case, and gives its gas and a task that runs it.
fn prepare<'a>(case: &Case<'a>) -> Result<(u64, Task<'a>), Untimed> {
    let fork = statetest::fork_of(case).map_err(Untimed::Skipped)?;
    let (mut evm, tx) = (case.evm(fork), case.transaction());
    let result = case.transaction().and_then(|tx| Ok(evm.transact(&tx)?));
    if let Some(failure) = case.judge(fork, &result).failure {
        return Err(Untimed::Failed(failure));
    }
    let (Ok(tx), Ok(execution)) = (tx, result) else {
        return Err(Untimed::Skipped("its transaction is rejected, as it should be".to_owned()));
    };
    Ok((execution.gas_used(), Box::new(move || drop(black_box(evm.transact(black_box(&tx)))))))
}
