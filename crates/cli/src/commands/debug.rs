//! `pila debug`, `pila profile` and `pila dap`: opening a run, and handing it to a front end.

use std::{
    env, fs, io,
    io::{IsTerminal, Write},
    net::{Ipv4Addr, TcpListener},
    path::Path,
};

use anyhow::{Context, Result, anyhow};
use pila_debug::{Direction, Session, StepKind, Stop, Vm, terminal::Screen, web::Page};
use pila_node::Guard;
use pila_sdk::{DebugRequest, Notices, debug_assembly};
use serde_json::Value;

use crate::{
    Status,
    args::debug::{DebugArgs, ProfileArgs},
    print,
    print::Stream,
};

pub(super) fn run(args: DebugArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let as_json = args.subject.run.json;
    let request = args.subject.into_request(args.optimize)?;
    let has_no_subject =
        request.run.code.source.is_empty() && request.tx.is_none() && request.chain.is_none();
    let mut session = match request.run.code.vm.unwrap_or(Vm::Evm) {
        // The page has an editor, and starts with an example in it.
        Vm::Evm if args.web && has_no_subject => debug_assembly(Vm::Evm, "PUSH1 3 PUSH1 4 ADD")?,
        vm if args.web && has_no_subject => debug_assembly(vm, "PUSH3 PUSH4 ADD")?,
        _ => request.check_optimize().and_then(|()| request.session(notices))?,
    };
    print::notices(notices);
    go_to_start(&mut session, &args.breakpoints, args.step)?;
    show(session, args.web.then(|| args.port.unwrap_or(0)), as_json, out)
}

/// Hands a session to the page if that has a `port`, or else to the terminal.
pub(super) fn show(
    session: Session,
    port: Option<u16>,
    as_json: bool,
    out: &mut Stream,
) -> Result<Status> {
    session.warnings.iter().for_each(|warning| print::remark("warning", warning));
    if let Some(port) = port {
        serve_page(session, port, out)?;
    } else if as_json {
        writeln!(out, "{}", serde_json::to_string(&session.snapshot(0))?)?;
    } else if io::stdout().is_terminal() {
        Screen::new(session).run().context("the terminal")?;
    } else {
        out.write_all(Screen::new(session).text(80, 24).as_bytes())?;
    }
    Ok(Status::Success)
}

/// Goes to the given step, or else the first breakpoint, or else the first line of a source.
pub(super) fn go_to_start(
    session: &mut Session,
    breakpoints: &[String],
    step: Option<u64>,
) -> Result<()> {
    for text in breakpoints {
        let breakpoint = session.breakpoint(text).map_err(|error| {
            session.warnings.iter().for_each(|warning| print::remark("warning", warning));
            anyhow!("--break: {error}")
        })?;
        session.breakpoints.push(breakpoint);
    }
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
    Ok(())
}

pub(super) fn profile(args: ProfileArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let as_json = args.subject.run.json;
    let request = args.subject.into_request(true)?;
    if let Some([first, second]) = &args.compare {
        let comparison = request.compare([first, second], notices)?;
        print::notices(notices);
        if as_json {
            writeln!(out, "{}", serde_json::to_string(&comparison)?)?;
        } else {
            write!(out, "{}", comparison.table(args.top))?;
        }
        return Ok(if comparison.has_failed() { Status::Failure } else { Status::Success });
    }
    let session = request.session(notices)?;
    print::notices(notices);
    show_profile(&session, args.top, args.svg.as_deref(), as_json, out)
}

pub(super) fn show_profile(
    session: &Session,
    rows: usize,
    svg: Option<&Path>,
    as_json: bool,
    out: &mut Stream,
) -> Result<Status> {
    session.warnings.iter().for_each(|warning| print::remark("warning", warning));
    let profile = session.profile();
    if as_json {
        writeln!(out, "{}", serde_json::to_string(&profile)?)?;
    } else {
        write!(out, "{}", profile.table(rows))?;
    }
    if let Some(path) = svg {
        fs::write(path, profile.flame_graph()).with_context(|| path.display().to_string())?;
    }
    Ok(if profile.has_failed { Status::Failure } else { Status::Success })
}

pub(super) fn serve_adapter(notices: &Notices) -> Result<Status> {
    let launch = |arguments: &Value| {
        if let Some(folder) = arguments["cwd"].as_str() {
            env::set_current_dir(folder).with_context(|| format!("cwd {folder}"))?;
        }
        match arguments["test"].as_str().filter(|name| !name.is_empty()) {
            Some(name) => super::test::launch(name, arguments, notices),
            None => DebugRequest::from_launch(arguments)?.session(notices),
        }
    };
    pila_debug::dap::serve(io::stdin(), io::stdout(), &|arguments| {
        let session = launch(arguments);
        print::notices(notices);
        session.inspect_err(print::compiler_output).map_err(|error| format!("{error:#}"))
    })?;
    Ok(Status::Success)
}

fn serve_page(session: Session, port: u16, out: &mut Stream) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("port {port} cannot be listened on"))?;
    let mut page = Page::new(
        session,
        Box::new(|vm, text| debug_assembly(vm, text).map_err(|error| format!("{error:#}"))),
    );
    writeln!(out, "The debugger is at http://{}/", listener.local_addr()?)?;
    out.flush()?;
    Ok(pila_node::serve_page(listener, Guard::default(), |path, body| page.answer(path, body))?)
}
