//! `pila debug`, `pila profile` and `pila dap`: loading a run, and handing it to a front end.

pub(crate) mod adapter;
pub(crate) mod outline;

use std::{
    fs,
    io::{self, IsTerminal, Write},
    net::{Ipv4Addr, TcpListener},
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use pila_debug::{Direction, Session, StepKind, Stop, Vm, terminal::Screen, web::Page};
use pila_node::Guard;

use crate::{
    Status, chain,
    cli::{
        RunArgs,
        debug::{DebugArgs, ProfileArgs, SubjectArgs},
    },
    compile, neo,
    output::{self, Stream},
    run::stage::{Purpose, Stage},
};

pub(crate) fn run(args: &DebugArgs, out: &mut Stream) -> Result<Status> {
    let DebugArgs { subject, .. } = args;
    let has_no_subject = subject.run.code.code.is_empty()
        && subject.tx.is_none()
        && subject.data.is_none()
        && subject.rpc.is_none();
    let mut session = match subject.run.code.vm.neo_dialect("") {
        Some(dialect) if args.web && has_no_subject => {
            assembled(dialect.into(), "PUSH3 PUSH4 ADD")?
        }
        None if args.web && has_no_subject => assembled(Vm::Evm, "PUSH1 3 PUSH1 4 ADD")?,
        _ => load_for_debugger(subject, args.optimize)?,
    };
    for text in &args.breakpoints {
        let breakpoint = session.breakpoint(text).map_err(|error| {
            session.warnings.iter().for_each(|warning| output::remark("warning", warning));
            anyhow!("--break: {error}")
        })?;
        session.breakpoints.push(breakpoint);
    }
    go_to_start(&mut session, args.step);
    session.warnings.iter().for_each(|warning| output::remark("warning", warning));

    if args.web {
        serve_page(session, args.port.unwrap_or(0), out)?;
    } else if subject.run.json {
        writeln!(out, "{}", serde_json::to_string(&session.snapshot(0))?)?;
    } else if io::stdout().is_terminal() {
        Screen::new(session).run().context("the terminal")?;
    } else {
        out.write_all(Screen::new(session).text(80, 24).as_bytes())?;
    }
    Ok(Status::Success)
}

/// The given step, or else the first breakpoint, or else the first line of a source.
fn go_to_start(session: &mut Session, step: Option<u64>) {
    let has_line = session.snapshot(0).frames.iter().any(|it| it.location.is_some());
    if let Some(step) = step {
        session.go_to(step);
    } else if !session.breakpoints.is_empty() {
        if session.breakpoint_at_start().is_none()
            && session.step_by(StepKind::Continue, Direction::Forward) == Stop::End
        {
            session.warnings.push("The run reaches no breakpoint.".to_owned());
        }
    } else if session.has_sources()
        && !has_line
        && session.step_by(StepKind::Into, Direction::Forward) == Stop::End
    {
        session.go_to(0);
    }
}

pub(crate) fn profile(args: &ProfileArgs, out: &mut Stream) -> Result<Status> {
    let session = load(&args.subject, true)?;
    session.warnings.iter().for_each(|warning| output::remark("warning", warning));
    let profile = session.profile();
    if args.subject.run.json {
        writeln!(out, "{}", serde_json::to_string(&profile)?)?;
    } else {
        write!(out, "{}", profile.table(args.top))?;
    }
    if let Some(path) = &args.svg {
        fs::write(path, profile.flame_graph()).with_context(|| path.display().to_string())?;
    }
    Ok(if profile.has_failed { Status::Failure } else { Status::Success })
}

fn load_for_debugger(args: &SubjectArgs, optimize: bool) -> Result<Session> {
    ensure!(
        !optimize || compile::is_compilable(Path::new(&args.run.code.code)),
        "--optimize is for C# and Java; for other code, build it as you want and give the result"
    );
    load(args, optimize)
}

fn load(args: &SubjectArgs, optimize: bool) -> Result<Session> {
    ensure!(!args.run.trace, "--trace is for `pila run`");
    match &args.tx {
        Some(hash) => chain::replay::session(hash, args),
        None if args.data.is_some() || args.rpc.is_some() => chain::trial::session(args),
        None => fresh(&args.run, optimize, args.deployment),
    }
}

fn fresh(args: &RunArgs, optimize: bool, is_deployment: bool) -> Result<Session> {
    ensure!(!args.code.code.is_empty(), "give CODE, or --tx and a transaction's hash");
    match args.code.vm.neo_dialect(&args.code.code) {
        Some(dialect) => neo::session(dialect, args, optimize, is_deployment),
        None => {
            let purpose = if is_deployment { Purpose::DebugDeployment } else { Purpose::Debug };
            Stage::new(args, purpose)?.into_session()
        }
    }
}

/// The text is only ever assembled: it comes from a page, and must not name a file.
fn assembled(vm: Vm, text: &str) -> Result<Session> {
    #[derive(Parser)]
    struct Bare {
        #[command(flatten)]
        run: RunArgs,
    }
    let code = match vm.dialect() {
        None => pila_evm::asm::assemble(text)?,
        Some(dialect) => pila_neo_format::asm::assemble(dialect, text)?,
    };
    let (name, hex) = (serde_json::to_value(vm)?, const_hex::encode_prefixed(code));
    fresh(
        &Bare::try_parse_from(["pila", "--vm", name.as_str().unwrap_or_default(), &hex])?.run,
        false,
        false,
    )
}

fn serve_page(session: Session, port: u16, out: &mut Stream) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("port {port} cannot be listened on"))?;
    let mut page = Page::new(
        session,
        Box::new(|vm, text| assembled(vm, text).map_err(|error| format!("{error:#}"))),
    );
    writeln!(out, "The debugger is at http://{}/", listener.local_addr()?)?;
    out.flush()?;
    Ok(pila_node::serve_page(listener, Guard::default(), |path, body| page.answer(path, body))?)
}
