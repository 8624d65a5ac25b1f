//! `pila test`: a Foundry project's tests, or one of them in the debugger or the profiler.

use std::{collections::BTreeMap, fs, io::Write, sync::mpsc, thread, time::Instant};

use anyhow::{Context, Result, anyhow, ensure};
use pila_debug::Session;
use pila_test::{Filter, Notices, Options, Project, SuiteResult};
use serde_json::Value;

use super::debug;
use crate::{
    Status,
    args::test::TestArgs,
    print::{self, Stream, printable, tests},
};

pub(super) fn run(args: &TestArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let project = Project::open(&args.options(), notices)?;
    print::notices(notices);
    let filter = args.filter();
    if args.list {
        return list(&project, &filter, args.json, out);
    } else if filter.name.is_some() {
        return open_one(&project, &filter, args, out);
    }

    let start = Instant::now();
    let is_text = !args.json && !args.junit;
    let suites = run_and_print(&project, &filter, is_text.then_some(out))?;
    // A mistyped pattern must not pass in CI.
    ensure!(!suites.is_empty(), "no tests match; `pila test --list` shows those that there are");
    if args.json && args.gas_report {
        writeln!(out, "{}", tests::json::gas_report(&project.gas_report()))?;
    } else if args.json {
        writeln!(out, "{}", tests::json::results(&suites)?)?;
    } else if args.junit {
        tests::junit::write(&suites, start.elapsed(), out)?;
    } else {
        tests::tables::gas_report(&project.gas_report(), out)?;
        project.with_coverage(|coverage| tests::tables::coverage(coverage, out)).transpose()?;
        tests::text::summary(&suites, start.elapsed(), project.seed(), out)?;
    }
    if let Some((path, lcov)) = args.coverage.as_ref().zip(project.with_coverage(|it| it.to_lcov()))
    {
        let path = path.clone().unwrap_or_else(|| project.root().join("lcov.info"));
        fs::write(&path, lcov)
            .with_context(|| format!("cannot write the coverage to {}", path.display()))?;
    }
    out.flush()?;
    // Isolated calls cost more, so the values of such a run are not the project's.
    let changes =
        if args.gas_report { Vec::new() } else { project.update_gas_snapshots(&suites)? };
    changes.iter().for_each(|change| print::remark("gas snapshot", change));
    let has_failed = suites.iter().any(|suite| suite.count(pila_test::Status::Failure) > 0);
    Ok(if has_failed || !changes.is_empty() { Status::Failure } else { Status::Success })
}

/// Runs the tests, and prints each suite as it ends if there is a stream for that.
fn run_and_print(
    project: &Project,
    filter: &Filter,
    out: Option<&mut Stream>,
) -> Result<Vec<SuiteResult>> {
    let Some(out) = out else { return project.run(filter, |_| {}) };
    let (sender, texts) = mpsc::channel();
    thread::scope(|scope| {
        let running = scope.spawn(move || {
            project.run(filter, |suite| _ = sender.send(tests::text::suite(suite, project)))
        });
        for text in texts {
            out.write_all(text.as_bytes()).and_then(|()| out.flush())?;
        }
        running.join().map_err(|_| anyhow!("the tests broke off, which is a bug in pila"))?
    })
}

fn list(project: &Project, filter: &Filter, as_json: bool, out: &mut Stream) -> Result<Status> {
    let listed = project.list(filter)?;
    if as_json {
        let mut by_source = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (id, tests) in &listed {
            let (source, name) = id.rsplit_once(':').unwrap_or_default();
            let names: Vec<_> = tests.iter().filter_map(|it| it.split('(').next()).collect();
            by_source.entry(source).or_default().insert(name, names);
        }
        writeln!(out, "{}", serde_json::to_string(&by_source)?)?;
        return Ok(Status::Success);
    }
    for (id, tests) in &listed {
        writeln!(out, "{}", printable(id))?;
        tests.iter().try_for_each(|test| writeln!(out, "  {}", printable(test)))?;
    }
    Ok(Status::Success)
}

fn open_one(
    project: &Project,
    filter: &Filter,
    args: &TestArgs,
    out: &mut Stream,
) -> Result<Status> {
    let test = project.run_one(filter)?;
    tests::text::verdict(&test).lines().for_each(|line| print::remark("note", line));
    if args.profile.is_some() {
        return debug::show_profile(
            &project.replay(&test)?,
            args.top,
            args.svg.as_deref(),
            args.json,
            out,
        );
    }
    let is_at_failure = test.status == pila_test::Status::Failure
        && args.breakpoints.is_empty()
        && args.step.is_none();
    let mut session = if is_at_failure { project.debug(&test)? } else { project.replay(&test)? };
    if !is_at_failure {
        debug::go_to_start(&mut session, &args.breakpoints, args.step)?;
    }
    debug::show(session, args.web.then(|| args.port.unwrap_or(0)), args.json, out)
}

/// The session for an editor's launch configuration that names a test.
pub(super) fn launch(name: &str, arguments: &Value, notices: &Notices) -> Result<Session> {
    let no_build = ["noBuild", "no-build"].iter().any(|key| arguments[key] == true);
    let project = Project::open(&Options { no_build, ..Options::default() }, notices)?;
    let test = project.run_one(&Filter { name: Some(name.to_owned()), ..Filter::default() })?;
    project.debug(&test)
}
