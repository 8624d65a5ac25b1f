//! geth's tracers, in geth's output formats.

mod accesses;
mod calls;
mod eip3155;
mod lines;
mod logs;
mod prestate;
mod struct_logs;

use std::{
    io,
    io::{BufWriter, Write},
};

pub use accesses::Accesses;
pub use eip3155::Eip3155;
pub use lines::{LineFormat, opcode_name, write_words};
pub use logs::SimulatedLogs;
use pila_evm::{Evm, Execution, TransactError, Transaction};
use serde::Deserialize;

use crate::{Error, State};

/// Which tracer to use and how, read from the JSON that `debug_traceTransaction` takes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TraceOptions {
    tracer: Option<String>,
    tracer_config: Option<TracerConfig>,
    disable_stack: Option<bool>,
    disable_storage: Option<bool>,
    enable_memory: Option<bool>,
    /// The older way to ask for memory, which Hardhat still has.
    disable_memory: Option<bool>,
    enable_return_data: Option<bool>,
    /// The most steps to show; zero for all.
    limit: Option<u64>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TracerConfig {
    only_top_call: bool,
    with_log: bool,
    diff_mode: bool,
    include_empty: bool,
    disable_code: bool,
    disable_storage: bool,
}

/// The most bytes that `callTracer` collects. Its tree is held in memory until the transaction ends.
pub const MAX_CALL_TREE_SIZE: usize = 128 << 20;

/// Why there is no trace.
#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    /// The transaction is invalid, or the state could not be read.
    #[error("{0}")]
    Chain(Error),
    /// The trace could not be written.
    #[error("{0}")]
    Io(io::Error),
    /// The options name a tracer that pila does not have.
    #[error("unknown tracer: there are callTracer and prestateTracer; name none for steps")]
    UnknownTracer,
    /// The call tree is larger than [`MAX_CALL_TREE_SIZE`].
    #[error("the calls take over {} MiB", MAX_CALL_TREE_SIZE >> 20)]
    TooLarge,
}

type Result<T, E = TraceError> = std::result::Result<T, E>;

impl From<Error> for TraceError {
    fn from(error: Error) -> Self {
        Self::Chain(error)
    }
}

impl From<TransactError> for TraceError {
    fn from(error: TransactError) -> Self {
        Self::Chain(error.into())
    }
}

impl From<io::Error> for TraceError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<serde_json::Error> for TraceError {
    fn from(error: serde_json::Error) -> Self {
        Self::Io(error.into())
    }
}

impl TraceOptions {
    /// Runs a transaction, and writes its trace as JSON.
    pub fn trace(
        &self,
        evm: &mut Evm<State>,
        tx: &Transaction,
        out: &mut dyn Write,
    ) -> Result<Execution> {
        let config = self.tracer_config.unwrap_or_default();
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let execution = match self.tracer.as_deref().unwrap_or_default() {
            "" => struct_logs::trace(evm, tx, self, &mut out)?,
            "callTracer" => calls::trace(evm, tx, config, &mut out)?,
            "prestateTracer" => prestate::trace(evm, tx, config, &mut out)?,
            _ => return Err(TraceError::UnknownTracer),
        };
        out.flush()?;
        Ok(execution)
    }
}
