//! What a transaction has done, or why it has failed. Most of that is converted only when it is asked for.

use std::sync::Arc;

use alloy_primitives::{Log, hex};
use pila_artifacts::evm::abi::{Reason, event_values, revert_reason};
use pila_evm::{Execution, Outcome};
use pila_sdk::simulator;
use pyo3::{
    PyTraverseError, PyVisit,
    prelude::*,
    types::{PyBytes, PyDict, PyTuple},
};

use super::{Simulator, function::Overload};
use crate::{
    abi,
    running::run,
    values::{self, Object},
};

/// The result of a transaction that has succeeded.
#[pyclass(frozen, module = "pila._pila")]
pub(crate) struct Receipt {
    simulator: Py<Simulator>,
    function: Option<Arc<Overload>>,
    output: alloy_primitives::Bytes,
    logs: Vec<Log>,
    /// The transaction's gas, with its intrinsic gas and after its refund.
    #[pyo3(get)]
    gas_used: u64,
}

fn class<'py>(py: Python<'py>, module: &str, name: &str) -> PyResult<Object<'py>> {
    py.import(module)?.getattr(name)
}

impl Receipt {
    pub(super) fn new(
        simulator: Py<Simulator>,
        execution: Execution,
        function: Option<Arc<Overload>>,
    ) -> Self {
        let (gas_used, output) = (execution.gas_used(), execution.output().to_vec().into());
        Self { simulator, function, output, logs: execution.logs, gas_used }
    }

    fn log<'py>(&self, py: Python<'py>, log: &Log) -> PyResult<Object<'py>> {
        let abi = self.simulator.get().with(py, |simulator| Ok(simulator.abi_for(log)))?;
        let decoded = abi.as_ref().and_then(|abi| event_values(abi, log));
        let args = PyDict::new(py);
        for (at, (parameter, value)) in
            decoded.iter().flat_map(|(event, values)| event.inputs.iter().zip(values)).enumerate()
        {
            let name =
                if parameter.name.is_empty() { at.to_string() } else { parameter.name.clone() };
            args.set_item(name, abi::to_python(py, value)?)?;
        }
        let topics = PyTuple::new(py, log.topics().iter().map(|it| PyBytes::new(py, &it[..])))?;
        let name = decoded.map(|(event, _)| &event.name);
        let fields = (
            values::address_text(py, log.address),
            topics,
            PyBytes::new(py, &log.data.data),
            name,
            args,
        );
        class(py, "pila.evm", "Log")?.call1(fields)
    }
}

#[pymethods]
impl Receipt {
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.simulator)
    }

    fn __repr__(&self) -> String {
        format!("<Receipt of {} gas, with {} logs>", self.gas_used, self.logs.len())
    }

    /// What the call has returned, as bytes.
    #[getter]
    fn output(&self) -> &[u8] {
        &self.output
    }

    /// The function's result; for raw call data, `output`.
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let raw = || Ok(PyBytes::new(py, &self.output).into_any());
        self.function.as_ref().map_or_else(raw, |it| it.decode(py, &self.output))
    }

    /// The events, in order.
    #[getter]
    fn logs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        self.logs.iter().map(|log| self.log(py, log)).collect()
    }
}

/// A transaction with the state that it has read.
#[pyclass(frozen, module = "pila._pila")]
pub(crate) struct Recording(pub(super) simulator::Recording);

#[pymethods]
impl Recording {
    fn stack_trace(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        run(py, || Ok(pila_sdk::source_stack_trace(&mut self.0.session()?)))
    }

    pub(super) fn trace<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let calls = run(py, || {
            let calls = self.0.calls()?.into_iter();
            Ok(calls
                .map(|it| (it.depth, it.label, it.result, it.gas, it.has_failed))
                .collect::<Vec<_>>())
        })?;
        class(py, "pila.evm", "Call")?.call_method1("_tree", (calls,))
    }
}

/// Raises `Revert` if the execution has failed.
pub(super) fn unless_failed(
    py: Python<'_>,
    execution: Execution,
    recording: Option<simulator::Recording>,
) -> PyResult<Execution> {
    let reason = match &execution.outcome {
        Outcome::Returned(_) => return Ok(execution),
        Outcome::Halted { halt, .. } => halt.to_string(),
        Outcome::Reverted(data) if data.is_empty() => "reverted with no data".to_owned(),
        Outcome::Reverted(data) => {
            match recording.as_ref().map_or_else(|| revert_reason(None, data), |it| it.reason(data))
            {
                Some(Reason::Message(text) | Reason::Described(text)) => text,
                None => format!("reverted with {:.200}", hex::encode_prefixed(data)),
            }
        }
    };
    let fields = (
        reason,
        PyBytes::new(py, execution.output()),
        execution.gas_used(),
        recording.map(Recording),
    );
    Err(PyErr::from_value(class(py, "pila._errors", "Revert")?.call1(fields)?))
}
