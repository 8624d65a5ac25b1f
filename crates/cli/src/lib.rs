//! The `pila` command: arguments and printing. The work is done by `pila-sdk` and the crates below it.
//!
//! It is a library so that the Python package has the same command, and the same options for its node.

mod args;
mod commands;
mod print;

use std::{ffi::OsString, io::Write};

pub use commands::node::embedded::{BadOptions, EmbeddedNode};
use pila_conformance::transition::Failure;
use pila_sdk::Notices;

/// The exit status of a command.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    /// The contract or a test failed.
    Failure = 1,
    BadInput = 2,
}

/// Runs a command line, whose first word is the program's name, and returns its exit status. It may end the process.
pub fn run(words: Vec<OsString>) -> u8 {
    let command = args::parse(words).unwrap_or_else(|error| error.exit());
    let mut out = print::stdout();
    let notices = Notices::default();
    let result = report_file_size_limit().and_then(|()| commands::run(command, &notices, &mut out));
    print::notices(&notices);
    let flushed = out.flush();
    match result.and_then(|status| Ok(flushed.map(|()| status)?)) {
        Ok(status) => status as u8,
        Err(error) => {
            print::error(&error);
            let failure = error.downcast_ref::<Failure>();
            failure.map_or(Status::BadInput as u8, |failure| *failure as u8)
        }
    }
}

/// Makes a write past `ulimit -f` fail with an error. By default a signal would end the process, with no
/// message.
fn report_file_size_limit() -> anyhow::Result<()> {
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())?;
    Ok(())
}
