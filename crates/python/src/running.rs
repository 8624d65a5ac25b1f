//! Running pila's work without the GIL, so that Ctrl-C stops it, and reporting how it went.

use std::cell::{Cell, RefCell};

use pila_evm::TransactError;
use pila_sdk::{Notice, Notices, neo::BadArgument};
use pyo3::{
    exceptions::{PyRuntimeError, PyTypeError, PyValueError},
    import_exception,
    prelude::*,
};

import_exception!(pila._errors, Error);

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
    /// What a signal's handler has raised, usually `KeyboardInterrupt`.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

fn has_signal_raised() -> bool {
    let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
    raised.map(|error| RAISED.set(Some(error))).is_some()
}

/// Runs `work` without the GIL. It must take its locks itself, or a thread could wait for one while it holds the GIL.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> anyhow::Result<T> + Send,
) -> PyResult<T> {
    struct Running;
    impl Drop for Running {
        fn drop(&mut self) {
            IS_RUNNING.set(false);
        }
    }
    // The work that the signal has paused may hold the lock that the handler would wait for.
    if IS_RUNNING.replace(true) {
        return Err(PyRuntimeError::new_err(
            "pila cannot be called from a signal's handler while it runs",
        ));
    }
    let _running = Running;
    let result = py.detach(|| pila_sdk::stoppable(has_signal_raised, work));
    RAISED.take().map_or_else(|| result.map_err(exception), Err)
}

pub(crate) fn exception(error: anyhow::Error) -> PyErr {
    let of_argument = error.downcast_ref::<BadArgument>().map(|it| it.is_wrong_type);
    let of_options = error.downcast_ref::<pila::BadOptions>().map(|it| it.is_wrong_form);
    let is_invalid = matches!(error.downcast_ref(), Some(TransactError::Invalid(_)));
    let diagnostics =
        error.downcast_ref::<pila_sdk::CompilerError>().map(|it| format!("\n{}", it.output));
    let message = format!("{error:#}{}", diagnostics.unwrap_or_default());
    match of_argument.or(of_options) {
        Some(true) => PyTypeError::new_err(message),
        Some(false) => PyValueError::new_err(message),
        None if is_invalid => PyValueError::new_err(message),
        None => Error::new_err(message),
    }
}

/// Passes on warnings and what contracts have logged.
pub(crate) fn report(py: Python<'_>, notices: &Notices) -> PyResult<()> {
    for notice in notices.take() {
        let (function, text) = match notice {
            Notice::Warning(text) => ("warn", text),
            Notice::ConsoleLog(text) => ("console_log", text),
            Notice::Note(_) => continue,
        };
        py.import("pila._errors")?.call_method1(function, (text,))?;
    }
    Ok(())
}
