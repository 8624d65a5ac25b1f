//! The tracers of geth's `debug` methods, in their formats.

mod calls;
mod logs;
mod prestate;
mod steps;
mod touches;

use std::io::{self, BufWriter, Write};

pub(crate) use logs::SimulatedLogs;
use pila_ethereum::State;
use pila_evm::{Evm, Execution, Transaction};
use serde::Deserialize;
pub(crate) use touches::Touches;

use crate::{Result, RpcError, interrupt};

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

/// Fails once the request is stopped. A step with a deep stack or a large memory takes long to write
/// and burns little gas, so the EVM's own polls would come too seldom.
struct Interruptible<'a>(&'a mut dyn Write);

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        interrupt::check().map_err(|cause| io::Error::other(RpcError::from(cause)))?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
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
        let (config, mut out) = (
            self.tracer_config.unwrap_or_default(),
            BufWriter::with_capacity(1 << 16, Interruptible(out)),
        );
        let execution = match self.tracer.as_deref().unwrap_or_default() {
            "" => steps::trace(evm, tx, self, &mut out)?,
            "callTracer" => calls::trace(evm, tx, config, &mut out)?,
            "prestateTracer" => prestate::trace(evm, tx, config, &mut out)?,
            _ => {
                return Err(RpcError::invalid_params(
                    "unknown tracer: there are callTracer and prestateTracer; name none for steps",
                ));
            }
        };
        out.flush()?;
        Ok(execution)
    }
}
