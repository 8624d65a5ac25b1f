//! `pila bench`.

use std::{io::Write, path::Path, time::Duration};

use anyhow::{Result, bail};
use pila_artifacts::{Notices, files::extension, neo::Program};
use pila_conformance::{
    recorded::RecordedBlock,
    statetest::{self, Case},
    suite::find_files,
    timing,
    workload::{Untimed, Workload},
};

use crate::{
    Status,
    args::conformance::BenchArgs,
    print::{self, Stream, grouped, printable},
};

struct Row {
    name: String,
    gas: u64,
}

pub(super) fn run(args: &BenchArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let code = |path: &Path| args.vm.code(path.to_string_lossy());
    let (scripts, test_paths): (Vec<_>, Vec<_>) =
        args.paths.iter().cloned().partition(|path| code(path).dialect().is_some());
    if let Some(script) = test_paths.iter().find(|path| matches!(&*extension(path), "hex" | "asm"))
    {
        bail!(
            "{}: EVM workloads are state tests; for a NeoVM script, pass --vm n3 or --vm legacy",
            script.display()
        );
    }
    let mut files = Vec::new();
    let mut blocks = Vec::new();
    for path in find_files(&test_paths)? {
        match RecordedBlock::read(&path)? {
            Some(block) => blocks.push(block),
            None => files.push(statetest::read(&path)?),
        }
    }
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
        prepared.extend(test.cases(name).map(|case| (name_of(&case), Workload::of_case(&case))));
    }
    for (path, dialect) in scripts.iter().filter_map(|path| Some((path, code(path).dialect()?))) {
        let script = Program::load(&code(path), dialect, true, notices)?.script;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        prepared.push((name, Workload::of_script(dialect, script, args.gas)));
    }

    let mut status = Status::Success;
    let mut rows = Vec::new();
    let mut tasks = Vec::new();
    for (name, prepared) in prepared {
        match prepared {
            Ok(Workload { gas, task }) => {
                rows.push(Row { name: printable(&name), gas });
                tasks.push(task);
            }
            Err(Untimed::Skipped(reason)) => print::remark("skipped", &format!("{name}: {reason}")),
            Err(Untimed::Failed(reason)) => {
                print::remark("FAILED", &format!("{name}: {reason}"));
                status = Status::Failure;
            }
        }
    }

    blocks.retain(|block| {
        let failure = block.time_first_run().err();
        if let Some(reason) = &failure {
            print::remark("FAILED", &format!("block {}: {reason:#}", block.block.number));
            status = Status::Failure;
        }
        failure.is_none()
    });
    let block_row =
        |it: &RecordedBlock| Row { name: it.block.number.to_string(), gas: it.gas_used };
    rows.extend(blocks.iter().map(block_row));

    let progress = print::progress(rows.len() * timing::ROUNDS as usize, "batches");
    let mut times =
        timing::time_in_turn(&mut tasks, Duration::from_millis(args.ms.into()), || progress.inc(1));
    times.extend(timing::time_blocks(&blocks, || progress.inc(1))?);
    drop(progress);
    let width = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0).max(8);
    if !args.tsv && !rows.is_empty() {
        writeln!(out, "{:<width$} {:>10} {:>18}", "workload", "time", "gas")?;
    }
    for (Row { name, gas }, nanoseconds) in rows.into_iter().zip(times) {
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
