//! A Debug Adapter Protocol server, for editors.
//!
//! One thread reads requests, and the caller's thread answers them in order. A request to step or
//! continue is acknowledged first; the move then runs, and ends with a `stopped` or `terminated`
//! event.

mod breakpoints;
mod conventions;
mod views;
mod wire;

use std::{
    io::{self, BufReader, Read, Write},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

use breakpoints::RequestedBreakpoints;
use conventions::{Conventions, path_from_client};
use serde_json::{Value, json};
use views::Views;
use wire::{Outbox, Request};

use crate::{Direction, Session, StepKind, Stop, text::printable};

/// Starts the run that the arguments of a `launch` request ask for.
pub type Launcher<'a> = &'a dyn Fn(&Value) -> Result<Session, String>;

const THREAD: u8 = 1;
const NOT_LAUNCHED: &str = "nothing has been launched";

/// Answers requests until the editor disconnects or the input ends.
pub fn serve(
    input: impl Read + Send + 'static,
    output: impl Write,
    launcher: Launcher<'_>,
) -> io::Result<()> {
    let (sender, requests) = mpsc::sync_channel(64);
    let interruptions = Arc::new(AtomicUsize::new(0));
    let pending = interruptions.clone();
    // The reader keeps going during a long move, so that a `pause` can interrupt the move.
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        while let Some(request) = wire::read(&mut input).transpose() {
            let is_last = request.is_err();
            pending.fetch_add(request.as_ref().is_ok_and(interrupts).into(), Ordering::Relaxed);
            if sender.send(request).is_err() || is_last {
                break;
            }
        }
        // The editor is gone.
        pending.fetch_add(1, Ordering::Relaxed);
    });
    let mut adapter = Adapter {
        launcher,
        interruptions,
        session: None,
        conventions: Conventions::default(),
        breakpoints: RequestedBreakpoints::default(),
        stops_on_entry: false,
        is_configured: false,
        events: Vec::new(),
    };
    let mut outbox = Outbox { output, sent: 0 };
    for request in requests {
        let request = request?;
        adapter.interruptions.fetch_sub(interrupts(&request).into(), Ordering::Relaxed);
        let movement = movement(&request).filter(|_| adapter.session.is_some());
        outbox.respond(
            &request,
            if movement.is_some() {
                Ok(json!({ "allThreadsContinued": true }))
            } else {
                adapter.answer(&request)
            },
        )?;
        adapter.flush_events(&mut outbox)?;
        match (movement, request.command.as_str()) {
            (_, "disconnect") => break,
            (Some(movement), _) => adapter.go(movement),
            (_, "launch" | "configurationDone") if adapter.is_configured => adapter.start(),
            _ => {}
        }
        adapter.flush_events(&mut outbox)?;
    }
    Ok(())
}

fn interrupts(request: &Request) -> bool {
    matches!(request.command.as_str(), "pause" | "disconnect" | "terminate")
}

/// How to move. A kind of `None` is a single instruction.
type Move = (Option<StepKind>, Direction);

fn movement(request: &Request) -> Option<Move> {
    let by_line = request.arguments["granularity"] != "instruction";
    Some(match request.command.as_str() {
        "continue" => (Some(StepKind::Continue), Direction::Forward),
        "reverseContinue" => (Some(StepKind::Continue), Direction::Back),
        "next" => (
            Some(if by_line { StepKind::Over } else { StepKind::OverInstruction }),
            Direction::Forward,
        ),
        "stepIn" => (by_line.then_some(StepKind::Into), Direction::Forward),
        "stepOut" => (Some(StepKind::Out), Direction::Forward),
        "stepBack" => (by_line.then_some(StepKind::Over), Direction::Back),
        _ => return None,
    })
}

struct Adapter<'a> {
    launcher: Launcher<'a>,
    /// How many queued requests should interrupt the current move.
    interruptions: Arc<AtomicUsize>,
    session: Option<Session>,
    conventions: Conventions,
    breakpoints: RequestedBreakpoints,
    stops_on_entry: bool,
    is_configured: bool,
    /// Events to send after the current response.
    events: Vec<(&'static str, Value)>,
}

impl Adapter<'_> {
    fn flush_events(&mut self, outbox: &mut Outbox<impl Write>) -> io::Result<()> {
        self.events.drain(..).try_for_each(|(event, body)| outbox.send_event(event, body))
    }

    fn answer(&mut self, Request { command, arguments, .. }: &Request) -> Result<Value, String> {
        match command.as_str() {
            "initialize" => {
                self.conventions = Conventions::of_client(arguments);
                self.events.push(("initialized", json!({})));
                return Ok(capabilities());
            }
            "launch" => self.launch(arguments)?,
            "configurationDone" => self.is_configured = true,
            "threads" => return Ok(json!({ "threads": [{ "id": THREAD, "name": "main" }] })),
            "terminate" => self.events.push(("terminated", json!({}))),
            "pause" | "disconnect" => {}
            "setBreakpoints"
            | "setFunctionBreakpoints"
            | "setInstructionBreakpoints"
            | "setExceptionBreakpoints" => {
                return Ok(
                    json!({ "breakpoints": self.breakpoints.replace(command, arguments, self.conventions, self.session.as_mut()) }),
                );
            }
            "evaluate" if let Some(result) = self.console_command(arguments) => return result,
            _ => {
                return Views {
                    session: self.session.as_ref().ok_or(NOT_LAUNCHED)?,
                    conventions: self.conventions,
                }
                .answer(command, arguments);
            }
        }
        Ok(json!({}))
    }

    fn launch(&mut self, arguments: &Value) -> Result<(), String> {
        let mut arguments = arguments.clone();
        for key in ["program", "cwd", "abi", "manifest", "prestate", "data"] {
            if let Some(Value::String(text)) = arguments.get_mut(key) {
                *text = path_from_client(text);
            }
        }
        let mut session = (self.launcher)(&arguments)
            .map_err(|error| error.lines().map(printable).collect::<Vec<_>>().join("\n"))?;
        let pending = self.interruptions.clone();
        session.is_interrupted = Box::new(move || pending.load(Ordering::Relaxed) > 0);
        session.warnings.iter().for_each(|warning| self.print("important", warning));
        let changes = self.breakpoints.apply(self.conventions, Some(&mut session));
        self.events.extend(
            changes
                .into_iter()
                .map(|it| ("breakpoint", json!({ "reason": "changed", "breakpoint": it }))),
        );
        if arguments["noDebug"] == true {
            session.breakpoints.clear();
        }
        self.stops_on_entry = arguments["stopOnEntry"] == true && arguments["noDebug"] != true;
        self.session = Some(session);
        Ok(())
    }

    /// Handles `goto N` and `wrote NAME` from the debug console. The protocol has no requests for
    /// them.
    fn console_command(&mut self, arguments: &Value) -> Option<Result<Value, String>> {
        let (word, rest) = arguments["expression"]
            .as_str()
            .filter(|_| arguments["context"] == "repl")?
            .trim()
            .split_once(' ')?;
        let session = self.session.as_mut()?;
        let moved = match word {
            "goto" => rest
                .trim()
                .parse()
                .map(|step| _ = session.go_to(step))
                .map_err(|_| "give a step's number"),
            "wrote" => {
                let slot =
                    views::row_named(&session.snapshot(0), rest.trim(), |row| row.slot.is_some())
                        .and_then(|row| row.slot);
                slot.ok_or("State and Storage have no row of that name").and_then(|slot| {
                    session.go_to_write(&slot).then_some(()).ok_or("no step so far has written it")
                })
            }
            _ => return None,
        };
        let result =
            json!({ "result": format!("step {}", session.step()), "variablesReference": 0 });
        Some(moved.map(|()| self.stopped("goto", "")).map(|()| result).map_err(String::from))
    }

    fn start(&mut self) {
        match self.session.as_ref().map(|it| it.breakpoint_at_start().is_some()) {
            // A test that has failed is launched at its failure.
            Some(_) if self.session.as_ref().is_some_and(|it| it.step() > 0) => {
                self.stopped("exception", "The test fails here.");
            }
            Some(_) if self.stops_on_entry => self.stopped("entry", ""),
            Some(true) => self.stopped("breakpoint", ""),
            Some(false) => self.go((Some(StepKind::Continue), Direction::Forward)),
            None => {}
        }
    }

    fn go(&mut self, (kind, direction): Move) {
        let Some(session) = &mut self.session else { return };
        let was_at_end = session.result().is_some();
        let stop = match kind {
            Some(kind) => session.step_by(kind, direction),
            None => session.step_instruction(direction),
        };
        let (vm, result) = (session.vm(), session.result());
        match stop {
            // A step stops at the end once, so that the result can be seen and stepped back from.
            Stop::End
                if let Some(result) =
                    result.filter(|_| was_at_end || kind == Some(StepKind::Continue)) =>
            {
                self.print(
                    "stdout",
                    &format!("{} ({} {})", result.text, vm.amount(result.gas_used), vm.unit()),
                );
                self.events.extend([
                    ("exited", json!({ "exitCode": u8::from(result.is_failure) })),
                    ("terminated", json!({})),
                ]);
            }
            Stop::Breakpoint(ref breakpoint) if breakpoint.is_failure() => {
                self.stopped("exception", &stop.remark())
            }
            Stop::Breakpoint(_) => self.stopped("breakpoint", &stop.remark()),
            Stop::Interrupted => self.stopped("pause", ""),
            Stop::Start if kind == Some(StepKind::Continue) => self.stopped("entry", ""),
            Stop::Arrived | Stop::Start | Stop::End => self.stopped("step", ""),
        }
    }

    fn stopped(&mut self, reason: &str, text: &str) {
        self.events.push(("stopped", json!({ "reason": reason, "text": text, "threadId": THREAD, "allThreadsStopped": true })));
    }

    fn print(&mut self, category: &str, text: &str) {
        self.events
            .push(("output", json!({ "category": category, "output": printable(text) + "\n" })));
    }
}

fn capabilities() -> Value {
    let filter = |name: &str, label: &str, default: bool| json!({ "filter": name, "label": label, "default": default });
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsStepBack": true,
        "supportsSteppingGranularity": true,
        "supportsDisassembleRequest": true,
        "supportsInstructionBreakpoints": true,
        "supportsFunctionBreakpoints": true,
        "supportsEvaluateForHovers": true,
        "supportsTerminateRequest": true,
        "exceptionBreakpointFilters": [
            filter("revert", "Reverts and throws", true),
            filter("fault", "Halts and faults", true),
            filter("write", "Writes to storage", false),
            filter("event", "Events", false),
        ],
    })
}
