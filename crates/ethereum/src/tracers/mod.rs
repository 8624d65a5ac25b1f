//! geth's and Parity's tracers, in their output formats.

mod accesses;
mod calls;
mod counts;
mod eip3155;
mod erc7562;
mod flat;
mod lines;
mod logs;
mod prestate;
mod selectors;
mod state_diff;
mod struct_logs;
mod vm_trace;

use std::{
    collections::BTreeMap,
    io,
    io::{BufWriter, Write},
};

pub use accesses::Accesses;
pub use counts::InstructionCounter;
pub use eip3155::Eip3155;
pub use flat::{FlatCall, FrameKind, TransactionPlace, flat_calls};
pub use lines::{LineFormat, opcode_name, write_words};
pub use logs::SimulatedLogs;
use pila_evm::{Evm, Execution, TransactError, Transaction};
use serde::Deserialize;
use serde_json::Value;
pub use state_diff::state_diff;
pub use vm_trace::write_vm_trace;

use crate::{Error, State};

/// Which tracer to use and how, read from the JSON that `debug_traceTransaction` takes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TraceOptions {
    tracer: Option<String>,
    /// A [`TracerConfig`], or for `muxTracer` one under the name of each of its tracers.
    tracer_config: Value,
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
    convert_parity_errors: bool,
    include_precompiles: bool,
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
    #[error(
        "unknown tracer: there are callTracer, flatCallTracer, prestateTracer, 4byteTracer, \
         erc7562Tracer, noopTracer and muxTracer; name none for steps"
    )]
    UnknownTracer,
    /// The tracer does not take this configuration.
    #[error("invalid tracerConfig: {0}")]
    InvalidConfig(serde_json::Error),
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
        self.trace_mined(evm, tx, None, out)
    }

    /// [`Self::trace`], for a transaction whose place in the chain may be known.
    pub fn trace_mined(
        &self,
        evm: &mut Evm<State>,
        tx: &Transaction,
        place: Option<TransactionPlace>,
        out: &mut dyn Write,
    ) -> Result<Execution> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let execution = match self.tracer.as_deref().unwrap_or_default() {
            "" => struct_logs::trace(evm, tx, self, &mut out)?,
            name => trace_by_name(name, &self.tracer_config, evm, tx, place, &mut out)?,
        };
        out.flush()?;
        Ok(execution)
    }
}

fn trace_by_name(
    name: &str,
    config: &Value,
    evm: &mut Evm<State>,
    tx: &Transaction,
    place: Option<TransactionPlace>,
    out: &mut impl Write,
) -> Result<Execution> {
    fn read<'a, T: Default + Deserialize<'a>>(config: &'a Value) -> Result<T> {
        Ok(Option::deserialize(config).map_err(TraceError::InvalidConfig)?.unwrap_or_default())
    }
    match name {
        "callTracer" => calls::trace(evm, tx, read(config)?, out),
        "flatCallTracer" => flat::trace(evm, tx, read(config)?, place, out),
        "prestateTracer" => prestate::trace(evm, tx, read(config)?, out),
        "erc7562Tracer" => erc7562::trace(evm, tx, read(config)?, out),
        "4byteTracer" => selectors::trace(evm, tx, out),
        "noopTracer" => {
            out.write_all(b"{}")?;
            Ok(evm.transact(tx)?)
        }
        // A run changes nothing, so each tracer can have one of its own.
        "muxTracer" => {
            let mut last = None;
            out.write_all(b"{")?;
            for (name, config) in read::<BTreeMap<String, Value>>(config)? {
                // Nesting would let a short request ask for any number of runs.
                if name == "muxTracer" {
                    return Err(TraceError::InvalidConfig(serde::de::Error::custom(
                        "muxTracer cannot contain itself",
                    )));
                }
                write!(out, "{}{}:", if last.is_some() { "," } else { "" }, Value::from(&*name))?;
                last = Some(trace_by_name(&name, &config, evm, tx, place, out)?);
            }
            out.write_all(b"}")?;
            last.map_or_else(|| Ok(evm.transact(tx)?), Ok)
        }
        _ => Err(TraceError::UnknownTracer),
    }
}
