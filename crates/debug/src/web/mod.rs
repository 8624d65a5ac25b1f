//! The browser front end: its static files, and a JSON API at `/api`. The caller provides the HTTP
//! server.

mod breakpoints;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Breakpoint, Direction, Frame, Session, StepKind, Stop, Vm, source::SourceFile, text::printable,
};

const INITIAL_EXPLORATION: Duration = Duration::from_millis(200);
const IDLE_EXPLORATION: Duration = Duration::from_millis(60);

/// A long move runs in slices of this time. The page asks for each in turn, so that it can show progress and stop.
const SLICE: Duration = Duration::from_millis(100);

/// Stepping over or out depends on the frame that it starts in, so it cannot be sliced. It is paused after this time.
const LONGEST_MOVE: Duration = Duration::from_secs(5);

/// How many instructions are sent on each side of the current one.
const CODE_CONTEXT: usize = 300;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/page.css", "text/css; charset=utf-8", include_str!("page/page.css")),
    ("/page.js", SCRIPT, include_str!("page/page.js")),
    ("/draw.js", SCRIPT, include_str!("page/draw.js")),
    ("/source.js", SCRIPT, include_str!("page/source.js")),
    ("/syntax.js", SCRIPT, include_str!("page/syntax.js")),
    ("/requests.js", SCRIPT, include_str!("page/requests.js")),
    ("/elements.js", SCRIPT, include_str!("page/elements.js")),
];

/// Starts a session for assembly text that the user typed, or returns an error message.
pub type Assembler = Box<dyn Fn(Vm, &str) -> Result<Session, String>>;

/// One session, shown to one user.
pub struct Page {
    session: Session,
    assembler: Assembler,
    frame: usize,
    /// The text that the user last ran, for the editor of a page that is loaded again.
    assembly: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
enum Command {
    Show,
    Explore,
    Go { step: u64 },
    Instruction { back: bool },
    Into { back: bool },
    Over { back: bool },
    Out { back: bool },
    Continue { back: bool },
    Frame { index: usize },
    Break { text: String },
    BreakAtPc { pc: usize },
    BreakAtLine { line: usize },
    Clear { index: usize },
    Wrote { slot: String },
    Assemble { vm: Vm, text: String },
}

impl Command {
    /// Whether giving it again, after it was paused, leads to the same step as one long move would.
    fn can_resume(&self) -> bool {
        matches!(self, Self::Go { .. } | Self::Into { .. } | Self::Continue { .. })
    }
}

/// What a command has come to.
struct Reply {
    /// A message for the user.
    remark: String,
    /// Whether the same command has to be given again to finish its move.
    is_unfinished: bool,
}

impl From<String> for Reply {
    fn from(remark: String) -> Self {
        Self { remark, is_unfinished: false }
    }
}

/// Tells a file's text from any other, including an earlier version of the same file.
fn source_id(file: &SourceFile) -> String {
    let mut hasher = DefaultHasher::new();
    (&file.path, file.text()).hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

#[derive(Deserialize)]
struct Request {
    #[serde(flatten)]
    command: Command,
    /// The id of the source text that the page already has, which need not be sent again.
    source: Option<String>,
}

impl Page {
    /// A page that opens at the session's current step.
    pub fn new(mut session: Session, assembler: Assembler) -> Self {
        session.explore_for(INITIAL_EXPLORATION);
        Self { session, assembler, frame: 0, assembly: None }
    }

    /// Answers an HTTP request with a media type and a body, or `None` for an unknown path. `body`
    /// is `Some` only for a POST.
    pub fn answer(&mut self, path: &str, body: Option<&[u8]>) -> Option<(&'static str, Vec<u8>)> {
        let Some(body) = body.filter(|_| path == "/api") else {
            return FILES.iter().find(|it| it.0 == path).map(|it| (it.1, it.2.into()));
        };
        let reply = match serde_json::from_slice::<Request>(body) {
            Err(error) => json!({ "error": error.to_string() }),
            Ok(request) => match self.execute(request.command) {
                Ok(reply) => self.view(&reply, request.source.as_deref()),
                Err(error) => json!({ "error": printable(&error) }),
            },
        };
        Some(("application/json", reply.to_string().into()))
    }

    fn execute(&mut self, command: Command) -> Result<Reply, String> {
        let start = Instant::now();
        let step = self.session.step();
        let can_resume = command.can_resume();
        let limit = if can_resume { SLICE } else { LONGEST_MOVE };
        self.session.is_interrupted = Box::new(move || start.elapsed() > limit);
        let way = |back| if back { Direction::Back } else { Direction::Forward };
        let session = &mut self.session;
        let stop = match command {
            Command::Show => return Ok(printable(&session.warnings.join(" ")).into()),
            Command::Go { step } => session.go_to(step),
            Command::Instruction { back } => session.step_instruction(way(back)),
            Command::Into { back } => session.step_by(StepKind::Into, way(back)),
            Command::Over { back } => session.step_by(StepKind::Over, way(back)),
            Command::Out { back } => session.step_by(StepKind::Out, way(back)),
            Command::Continue { back } => session.step_by(StepKind::Continue, way(back)),
            Command::Wrote { slot } if session.go_to_write(&slot) => Stop::Arrived,
            Command::Wrote { .. } => return Ok("No step so far has written it.".to_owned().into()),
            other => return self.configure(other).map(|remark| printable(&remark).into()),
        };
        if step != self.session.step() {
            self.frame = 0;
        }
        Ok(Reply { remark: stop.remark(), is_unfinished: can_resume && stop == Stop::Interrupted })
    }

    /// Runs the commands that do not change the current step, and returns a message for the user.
    fn configure(&mut self, command: Command) -> Result<String, String> {
        let session = &mut self.session;
        let shown = |session: &Session| {
            session.snapshot(0).frames.into_iter().nth(self.frame).ok_or("no code is running")
        };
        match command {
            Command::Explore => session.explore_for(IDLE_EXPLORATION),
            Command::Frame { index } => {
                self.frame = index.min(session.snapshot(0).frames.len().saturating_sub(1))
            }
            Command::Break { text } => return breakpoints::add(session, &text),
            Command::BreakAtPc { pc } => {
                session.toggle(Breakpoint::Pc(Some(shown(session)?.program), pc))
            }
            Command::BreakAtLine { line } => {
                let now = session.snapshot(0);
                let file = &now.line_of(self.frame).ok_or("it has no source")?.1.file;
                breakpoints::toggle_line(session, file, line)?;
            }
            Command::Clear { index } if index < session.breakpoints.len() => {
                _ = session.breakpoints.remove(index)
            }
            Command::Assemble { vm, text } => {
                self.session = (self.assembler)(vm, &text)?;
                self.frame = 0;
                self.assembly = Some(text);
                self.session.explore_for(INITIAL_EXPLORATION);
            }
            _ => {}
        }
        Ok(String::new())
    }

    fn view(&self, reply: &Reply, known_source: Option<&str>) -> Value {
        let session = &self.session;
        let snapshot = self.session.snapshot(self.frame);
        let vm = session.vm();
        let (steps, is_complete) = session.length();
        let frame = snapshot.frames.get(self.frame);
        let call = |it: &crate::CallNode| {
            let state =
                if it.state_gas == 0 { String::new() } else { vm.term(it.state_gas, "state") };
            json!({ "call": it, "gas": vm.amount(it.gas) + &state })
        };
        let source = snapshot.line_of(self.frame).map(|(_, it)| {
            let lines = || {
                it.file
                    .text()
                    .lines()
                    .map(|line| line.split('\t').map(printable).collect::<Vec<_>>().join("\t"))
            };
            let on_line = |breakpoint: &Breakpoint| match breakpoint {
                Breakpoint::Line(file, line) if file.path == it.file.path => Some(*line),
                _ => None,
            };
            let id = source_id(&it.file);
            json!({
                "id": id,
                "location": it,
                "name": printable(it.file.name()),
                "lines": (known_source != Some(&id)).then(|| lines().collect::<Vec<_>>()),
                "breakpoints": session.breakpoints.iter().filter_map(on_line).collect::<Vec<_>>(),
            })
        });
        json!({
            "vm": vm,
            "machine": vm.name(),
            "steps": steps,
            "isComplete": is_complete,
            "gas": {
                "unit": vm.unit(),
                "used": vm.amount(snapshot.gas_used),
                "left": vm.amount(snapshot.gas_left),
                "state": snapshot.state_gas.map(|gas| vm.amount(gas)),
                "charged": snapshot.last.as_ref().map(|it| vm.cost(it.gas, it.state_gas)),
            },
            "frame": self.frame,
            "places": snapshot.frames.iter().map(|it| it.location.as_ref().map_or_else(|| format!("pc {}", it.pc), ToString::to_string)).collect::<Value>(),
            "code": frame.map_or_else(Vec::new, |it| self.code(it)),
            "hasSources": session.has_sources(),
            "source": source,
            "calls": session.calls().iter().map(call).collect::<Value>(),
            "omittedCalls": session.omitted_calls(),
            "breakpoints": session.breakpoints.iter().map(ToString::to_string).collect::<Value>(),
            "remark": reply.remark,
            "isUnfinished": reply.is_unfinished,
            "assembly": self.assembly,
            "snapshot": snapshot,
        })
    }

    fn code(&self, frame: &Frame) -> Vec<Value> {
        let Some(program) = self.session.program(frame.program) else { return Vec::new() };
        let index = program.index_of(frame.pc);
        let line = program.map.span_at(frame.pc);
        let row = |(at, &pc): (usize, &usize)| {
            let pc = if at == index { frame.pc } else { pc };
            json!({
                "pc": pc,
                "text": program.instruction(pc),
                "hex": const_hex::encode(program.bytes_at(pc).get(..1).unwrap_or_default()),
                "isOfLine": line.zip(program.map.span_at(pc)).is_some_and(|(a, b)| a.shares_line_with(b)),
                "hasBreakpoint": self.session.breakpoints.contains(&Breakpoint::Pc(Some(program.id), pc)),
            })
        };
        program
            .pcs()
            .iter()
            .enumerate()
            .take(index + CODE_CONTEXT)
            .skip(index.saturating_sub(CODE_CONTEXT))
            .map(row)
            .collect()
    }
}
