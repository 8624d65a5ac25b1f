//! The `pila` command: arguments and printing. The work is done by `pila-sdk` and the crates below it.

mod args;
mod commands;
mod print;

use std::{io::Write, process::ExitCode};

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

fn main() -> ExitCode {
    let command = args::parse();
    let mut out = print::stdout();
    let notices = Notices::default();
    let result = report_file_size_limit().and_then(|()| commands::run(command, &notices, &mut out));
    print::notices(&notices);
    let flushed = out.flush();
    match result.and_then(|status| Ok(flushed.map(|()| status)?)) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            print::error(&error);
            let failure = error.downcast_ref::<Failure>();
            ExitCode::from(failure.map_or(Status::BadInput as u8, |failure| *failure as u8))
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
