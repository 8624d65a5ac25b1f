//! Writing to the terminal, or to a pipe that may close.

use std::io::{self, BufWriter, ErrorKind, Write};

use indicatif::{ProgressBar, ProgressStyle};
pub(crate) use pila_debug::{grouped, printable};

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
    pub(crate) fn new(writer: impl Write + 'static) -> Self {
        Self { writer: BufWriter::new(Box::new(writer)), is_closed: false }
    }

    /// A trace is what was asked for, so with its reader gone there is no use in running on.
    pub(crate) fn end_trace_if_closed(&self) {
        if self.is_closed {
            std::process::exit(0);
        }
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

pub(crate) fn complain(error: &anyhow::Error) {
    let Some(pila_compiler::Error { calls, .. }) = error.downcast_ref() else {
        return remark("error", &format!("{error:#}"));
    };
    // Its last lines are the chain of calls.
    let text = error.to_string();
    let mut lines = text.rsplitn(calls.len() + 1, '\n').collect::<Vec<_>>().into_iter().rev();
    remark("error", lines.next().unwrap_or_default());
    lines.for_each(|line| _ = writeln!(io::stderr(), "{}", printable(line)));
}

/// A bar on standard error, if that is a terminal.
pub(crate) fn progress(len: usize, unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{pos}}/{{len}} {unit}, {{elapsed}}");
    let style = ProgressStyle::with_template(&template).expect("the template is well formed");
    ProgressBar::new(len as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
