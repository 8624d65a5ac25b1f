//! Printing reports, traces and messages, to a terminal or to a pipe that may close.

mod evm;
pub(crate) mod explain;
mod neo;
mod rehearsal;
pub(crate) mod tests;
pub(crate) mod trace;

use std::{
    io,
    io::{BufWriter, ErrorKind, Write},
};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
pub(crate) use pila_debug::{grouped, printable};
use pila_sdk::{CompilerError, Notice, Notices, Report, report::EvmDetails};
pub(crate) use rehearsal::rehearsal;

use crate::Status;

/// A buffered stream. Once its reader has gone, it takes all writes and drops them.
pub(crate) struct Stream {
    writer: BufWriter<Box<dyn Write>>,
    is_closed: bool,
}

pub(crate) fn stdout() -> Stream {
    Stream::new(io::stdout())
}

pub(crate) fn stderr() -> Stream {
    Stream::new(io::stderr())
}

impl Stream {
    fn new(writer: impl Write + 'static) -> Self {
        Self { writer: BufWriter::new(Box::new(writer)), is_closed: false }
    }

    fn unless_closed(
        &mut self,
        act: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.is_closed {
            return Ok(());
        }
        let result = act(&mut self.writer);
        self.is_closed = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe);
        if self.is_closed { Ok(()) } else { result }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(|writer| writer.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(|writer| writer.flush())
    }
}

/// Writes a line to standard error. If that fails there is nobody left to tell.
pub(crate) fn remark(label: &str, text: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", printable(text));
}

/// Prints the notices that have not been printed yet, on standard error.
pub(crate) fn notices(notices: &Notices) {
    for notice in notices.take() {
        match notice {
            Notice::Warning(text) => remark("warning", &text),
            Notice::Note(text) => remark("note", &text),
            Notice::ConsoleLog(text) => {
                text.split('\n').for_each(|line| remark("console.log", line))
            }
        }
    }
}

/// Prints a report and its hint, and returns the exit status that it calls for.
pub(crate) fn report(report: &Report, as_json: bool, out: &mut Stream) -> Result<Status> {
    match report {
        _ if as_json => writeln!(out, "{}", report.to_json()?)?,
        Report::Evm(report) => evm::text(report, out)?,
        Report::Neo(report) => neo::text(report, out)?,
    }
    out.flush()?;
    // Where the JSON has the hint, it is not printed again: standard error may be carrying a trace.
    let hint = match report {
        Report::Evm(report) if matches!(report.details, EvmDetails::Chain { .. }) => report.hint,
        _ if as_json => None,
        Report::Evm(report) => report.hint,
        Report::Neo(report) => report.hint.as_deref(),
    };
    hint.inspect(|hint| remark("hint", hint));
    Ok(if report.is_success() { Status::Success } else { Status::Failure })
}

/// If another compiler caused an error, prints what that compiler said, on standard error.
pub(crate) fn compiler_output(error: &anyhow::Error) {
    let output = error.downcast_ref::<CompilerError>().map_or("", |error| &error.output);
    for line in output.lines() {
        _ = writeln!(io::stderr(), "{}", printable(&line.replace('\t', " ")));
    }
}

pub(crate) fn error(error: &anyhow::Error) {
    compiler_output(error);
    let Some(errors) = error.downcast_ref::<pila_compiler::Error>() else {
        return remark("error", &format!("{error:#}"));
    };
    for error in errors.clone().split() {
        // The last lines of our compiler's error are its chain of calls, which stay on lines of their own.
        let text = error.to_string();
        let lines: Vec<_> = text.rsplitn(error.calls.len() + 1, '\n').collect();
        let mut lines = lines.into_iter().rev();
        remark("error", lines.next().unwrap_or_default());
        lines.for_each(|line| _ = writeln!(io::stderr(), "{}", printable(line)));
    }
}

/// A bar on standard error, if that is a terminal.
pub(crate) fn progress(len: usize, unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{pos}}/{{len}} {unit}, {{elapsed}}");
    let style = ProgressStyle::with_template(&template).expect("the template is well formed");
    ProgressBar::new(len as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
