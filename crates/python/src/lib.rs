//! `pila._pila`, the native module of the Python package. It converts values, and leaves all else to `pila-sdk`.
//! The package's public classes are in `python/pila`, with this module's stubs.

mod abi;
mod evm;
mod neo;
mod node;
mod running;
mod values;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| pila::run(words))
}

#[pymodule]
mod _pila {
    #[pymodule_export]
    use super::{
        evm::{Abi, Function, Receipt, Recording, Simulator},
        neo::{Chain, Coverage, address_of, script_hash_of},
        node::Node,
        run_command,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
