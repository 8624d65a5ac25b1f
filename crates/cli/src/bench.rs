//! `pila bench`.
//!
//! A run validates and executes the transaction and builds its changes and logs, over state in
//! memory that is never committed. The EVM forgets all of a transaction at its end, but for the
//! heat and translations of code that was there before it. A NeoVM script gets a new machine for
//! each run, and is decoded anew.

use std::{hint::black_box, io::Write, time::Duration};

use anyhow::{Result, bail};
use pila_neo_format::Dialect;
use pila_neovm::Script;

use crate::{
    Status,
    cli::BenchArgs,
    input, neo,
    output::{self, Stream, grouped, printable},
    statetest::{self, Case},
    timing::{self, Task},
};

struct Workload {
    name: String,
    gas: u64,
}

pub(crate) fn run(args: &BenchArgs, out: &mut Stream) -> Result<Status> {
    let (scripts, test_paths): (Vec<_>, Vec<_>) =
        args.paths.iter().cloned().partition(|path| args.vm.neo_dialect(path).is_some());
    if let Some(script) =
        test_paths.iter().find(|path| matches!(&*input::extension(path), "hex" | "asm"))
    {
        bail!(
            "{}: EVM workloads are state tests; for a NeoVM script, pass --vm n3 or --vm legacy",
            script.display()
        );
    }
    let files = statetest::find_files(&test_paths)?;
    let files = files.iter().map(|path| statetest::read(path)).collect::<Result<Vec<_>>>()?;
    let mut prepared = Vec::new();
    for (name, test) in files.iter().flatten() {
        let has_several = test.cases(name).nth(1).is_some();
        let name_of = |case: &Case<'_>| {
            if has_several {
                format!("{name}/{}/{}", case.fork_name, case.index)
            } else {
                name.clone()
            }
        };
        prepared.extend(test.cases(name).map(|case| (name_of(&case), prepare(&case))));
    }
    for (path, dialect) in
        scripts.iter().filter_map(|path| Some((path, args.vm.neo_dialect(path)?)))
    {
        let script = input::script::load(&path.to_string_lossy(), dialect, false)?.script;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        prepared.push((name, prepare_script(dialect, script, args.gas)));
    }

    let mut status = Status::Success;
    let (mut workloads, mut tasks) = (Vec::new(), Vec::new());
    for (name, prepared) in prepared {
        match prepared {
            Ok((gas, task)) => {
                workloads.push(Workload { name: printable(&name), gas });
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

    let progress = output::progress(tasks.len() * timing::ROUNDS as usize, "batches");
    let times =
        timing::time_in_turn(&mut tasks, Duration::from_millis(args.ms.into()), || progress.inc(1));
    drop(progress);
    let width =
        workloads.iter().map(|workload| workload.name.chars().count()).max().unwrap_or(0).max(8);
    if !args.tsv && !workloads.is_empty() {
        writeln!(out, "{:<width$} {:>10} {:>18}", "workload", "time", "gas")?;
    }
    for (Workload { name, gas }, nanoseconds) in workloads.into_iter().zip(times) {
        if args.tsv {
            writeln!(out, "{name}\t{nanoseconds:.0}\t{gas}")?;
        } else {
            writeln!(
                out,
                "{name:<width$} {:>10} {:>18}",
                timing::show_nanoseconds(nanoseconds),
                grouped(gas)
            )?;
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

/// Checks that the script halts, and gives its datoshi and a task that runs it.
fn prepare_script(
    dialect: Dialect,
    script: Script,
    gas_limit: u64,
) -> Result<(u64, Task<'static>), Untimed> {
    let vm = neo::run_bare(dialect, script.clone(), gas_limit, None);
    if let Some(fault) = vm.fault() {
        return Err(Untimed::Failed(fault.to_string()));
    }
    Ok((
        vm.gas_consumed(),
        Box::new(move || {
            drop(black_box(neo::run_bare(dialect, black_box(script.clone()), gas_limit, None)))
        }),
    ))
}
