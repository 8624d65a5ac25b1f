//! A contract's function, called with Python's values.

use std::sync::Arc;

use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::{Param, StateMutability};
use alloy_primitives::{Address, Selector, hex};
use anyhow::ensure;
use pila_artifacts::evm::abi::decode_values;
use pila_evm::Execution;
use pila_sdk::simulator::Message;
use pyo3::{
    PyTraverseError, PyVisit,
    exceptions::{PyKeyError, PyTypeError},
    prelude::*,
    types::PyTuple,
};

use super::{Abi, Given, Receipt, Simulator, execute, message, receipt::unless_failed};
use crate::{
    abi,
    running::Error,
    values::{self, Object, wrong_value},
};

/// The parameters of a function or a constructor.
pub(super) struct Parameters {
    /// How an error names their function.
    owner: String,
    all: Vec<(Param, DynSolType)>,
}

impl Parameters {
    pub(super) fn new(owner: &str, parameters: &[Param]) -> PyResult<Self> {
        let all = parameters
            .iter()
            .map(|it| Ok((it.clone(), it.resolve().map_err(|error| wrong_value(&"abi", error))?)));
        Ok(Self { owner: owner.to_owned(), all: all.collect::<PyResult<_>>()? })
    }

    pub(super) fn encode(&self, args: &Bound<'_, PyTuple>) -> PyResult<Vec<u8>> {
        let Self { owner, all } = self;
        if args.len() != all.len() {
            return Err(PyTypeError::new_err(format!(
                "{owner} takes {} arguments, not {}",
                all.len(),
                args.len()
            )));
        }
        let one = |(at, (value, (parameter, ty))): (usize, (Object<'_>, &(Param, DynSolType)))| {
            let space = if parameter.name.is_empty() { "" } else { " " };
            let name = format_args!(
                "{owner}: argument {} ({}{space}{})",
                at + 1,
                parameter.ty,
                parameter.name
            );
            abi::from_python(&value, ty, &parameter.components, &name)
        };
        let values = args.iter().zip(all).enumerate().map(one).collect::<PyResult<_>>()?;
        Ok(DynSolValue::Tuple(values).abi_encode_params())
    }
}

pub(super) struct Overload {
    selector: Selector,
    inputs: Parameters,
    outputs: Vec<Param>,
    is_view: bool,
}

impl Overload {
    /// `None` for no outputs, the value for one, and a tuple for several.
    pub(super) fn decode<'py>(&self, py: Python<'py>, output: &[u8]) -> PyResult<Object<'py>> {
        if self.outputs.is_empty() {
            return Ok(py.None().into_bound(py));
        }
        let values = decode_values(&self.outputs, output).ok_or_else(|| {
            let cause = match output {
                [] => "nothing; is there a contract at the address?".to_owned(),
                _ => {
                    format!("what its ABI does not describe: {:.200}", hex::encode_prefixed(output))
                }
            };
            Error::new_err(format!("{} has returned {cause}", self.inputs.owner))
        })?;
        match &values[..] {
            [only] => abi::to_python(py, only),
            _ => Ok(PyTuple::new(py, abi::all_to_python(py, &values)?)?.into_any()),
        }
    }
}

/// A contract's function. Calling it returns its result, and keeps its changes unless it is `view` or `pure`.
#[pyclass(frozen, module = "pila._pila")]
pub(crate) struct Function {
    simulator: Py<Simulator>,
    address: Address,
    overloads: Vec<Arc<Overload>>,
}

impl Function {
    /// The one overload that the arguments fit, and its call data.
    fn encode_call(&self, args: &Bound<'_, PyTuple>) -> PyResult<(&Arc<Overload>, Vec<u8>)> {
        let call_data = |it: &Overload| Ok([&it.selector[..], &it.inputs.encode(args)?].concat());
        let counted = self.overloads.iter().filter(|it| it.inputs.all.len() == args.len());
        let first = counted.clone().next().unwrap_or(&self.overloads[0]);
        if counted.clone().count() < 2 {
            return Ok((first, call_data(first)?));
        }
        let mut fitting = counted.clone().filter_map(|it| Some((it, call_data(it).ok()?)));
        match (fitting.next(), fitting.next()) {
            (Some((one, _)), Some((other, _))) => Err(PyTypeError::new_err(format!(
                "the arguments fit both {0} and {1}; choose as in contract[\"{0}\"]",
                one.inputs.owner, other.inputs.owner
            ))),
            (Some(only), None) => Ok(only),
            (None, _) => {
                let errors = counted
                    .filter_map(|it| call_data(it).err())
                    .map(|it: PyErr| format!("\n  {}", it.value(args.py())));
                Err(PyTypeError::new_err(format!(
                    "the arguments fit no overload:{}",
                    errors.collect::<String>()
                )))
            }
        }
    }

    fn message(
        &self,
        args: &Bound<'_, PyTuple>,
        options: [Given<'_, '_>; 3],
    ) -> PyResult<(&Arc<Overload>, Message)> {
        let (overload, input) = self.encode_call(args)?;
        Ok((overload, message(Some(self.address), input, options)?))
    }

    fn execute(
        &self,
        py: Python<'_>,
        overload: &Overload,
        message: &Message,
        is_kept: bool,
    ) -> PyResult<Execution> {
        let (execution, recording) = self.simulator.get().with(py, |simulator| {
            // A call to no code succeeds, and only a missing result would show that.
            let has_code =
                || simulator.account(self.address).is_some_and(|it| !it.code.bytes().is_empty());
            ensure!(
                !overload.outputs.is_empty() || has_code(),
                "there is no contract at {}",
                self.address
            );
            execute(simulator, message, is_kept)
        })?;
        unless_failed(py, execution, recording)
    }

    fn result<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        options: [Given<'_, '_>; 3],
        may_write: bool,
    ) -> PyResult<Object<'py>> {
        let (overload, message) = self.message(args, options)?;
        let execution =
            self.execute(args.py(), overload, &message, may_write && !overload.is_view)?;
        overload.decode(args.py(), execution.output())
    }
}

#[pymethods]
impl Function {
    /// `name` is a name, which stands for all its overloads, or a signature.
    #[new]
    fn new(
        simulator: Py<Simulator>,
        address: &Object<'_>,
        abi: &Abi,
        name: &str,
    ) -> PyResult<Self> {
        let overload = |it: &alloy_json_abi::Function| {
            Ok(Arc::new(Overload {
                selector: it.selector(),
                inputs: Parameters::new(&it.signature(), &it.inputs)?,
                outputs: it.outputs.clone(),
                is_view: matches!(
                    it.state_mutability,
                    StateMutability::View | StateMutability::Pure
                ),
            }))
        };
        let named = abi.0.functions().filter(|it| it.name == name || it.signature() == name);
        let overloads: Vec<_> = named.map(overload).collect::<PyResult<_>>()?;
        if overloads.is_empty() {
            return Err(PyKeyError::new_err(name.to_owned()));
        }
        Ok(Self { simulator, address: values::address(address, &"address")?, overloads })
    }

    #[pyo3(signature = (*args, sender = None, value = None, gas = None))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        sender: Given<'_, 'py>,
        value: Given<'_, 'py>,
        gas: Given<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        self.result(args, [sender, value, gas], true)
    }

    /// Returns the function's result, and keeps none of its changes.
    #[pyo3(signature = (*args, sender = None, value = None, gas = None))]
    fn call<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        sender: Given<'_, 'py>,
        value: Given<'_, 'py>,
        gas: Given<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        self.result(args, [sender, value, gas], false)
    }

    /// Keeps the function's changes, and returns its result with its gas and events.
    #[pyo3(signature = (*args, sender = None, value = None, gas = None))]
    fn transact(
        &self,
        args: &Bound<'_, PyTuple>,
        sender: Given<'_, '_>,
        value: Given<'_, '_>,
        gas: Given<'_, '_>,
    ) -> PyResult<Receipt> {
        let (overload, message) = self.message(args, [sender, value, gas])?;
        let execution = self.execute(args.py(), overload, &message, true)?;
        Ok(Receipt::new(self.simulator.clone_ref(args.py()), execution, Some(overload.clone())))
    }

    /// The function's tree of calls, whether or not it fails. None of its changes are kept.
    #[pyo3(signature = (*args, sender = None, value = None, gas = None))]
    fn trace<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        sender: Given<'_, 'py>,
        value: Given<'_, 'py>,
        gas: Given<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        let (_, message) = self.message(args, [sender, value, gas])?;
        self.simulator.get().record(args.py(), &message)?.trace(args.py())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.simulator)
    }

    /// The call data for these arguments.
    #[pyo3(signature = (*args))]
    fn encode(&self, args: &Bound<'_, PyTuple>) -> PyResult<Vec<u8>> {
        Ok(self.encode_call(args)?.1)
    }
}
