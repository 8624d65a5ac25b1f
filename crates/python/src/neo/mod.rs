//! What `pila.Neo` is built on.

mod values;

use std::{path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use pila_neo_format::{Dialect, Hash160};
use pila_sdk::{
    CallRequest, Code, DeployRequest, NeoOutcome, NeoTestChain, NodeCoverage, Notices,
    TransactionOptions,
    neo::{accounts, show_gas},
};
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    types::{PyDict, PyTuple},
};
use values::Converter;

use crate::{
    running::{self, run},
    values::{Object, bytes, u64_of, unsigned, wrong_value},
};

fn dialect(is_legacy: bool) -> Dialect {
    if is_legacy { Dialect::Legacy } else { Dialect::N3 }
}

fn account(text: &str, is_legacy: bool) -> PyResult<Hash160> {
    accounts::parse(dialect(is_legacy), text)
        .map_err(|error| PyValueError::new_err(format!("{error:#}")))
}

/// The address for a development account's name, a script hash or an address.
#[pyfunction]
pub(crate) fn address_of(text: &str, is_legacy: bool) -> PyResult<String> {
    Ok(account(text, is_legacy)?.to_address(dialect(is_legacy)))
}

/// The bytes of the script hash, as a contract has them.
#[pyfunction]
pub(crate) fn script_hash_of(text: &str, is_legacy: bool) -> PyResult<Vec<u8>> {
    Ok(account(text, is_legacy)?.0.to_vec())
}

/// The line coverage of the N3 chains that are made with it.
#[pyclass(frozen, module = "pila._pila")]
pub(crate) struct Coverage(Arc<Mutex<NodeCoverage>>);

#[pymethods]
impl Coverage {
    #[new]
    fn new(py: Python<'_>) -> PyResult<Self> {
        run(py, || Ok(Self(Mutex::new(NodeCoverage::new(Vec::new(), &Notices::default())?).into())))
    }

    /// The lines that have run, and all the lines.
    fn totals(&self, py: Python<'_>) -> PyResult<(usize, usize)> {
        run(py, || Ok(self.0.lock().coverage().totals()))
    }

    /// Writes an LCOV file.
    fn write(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        run(py, || self.0.lock().write(&path))
    }
}

/// An N3 or Legacy chain in memory.
#[pyclass(frozen, module = "pila._pila")]
pub(crate) struct Chain {
    inner: Mutex<NeoTestChain>,
    is_legacy: bool,
    coverage: Option<Arc<Mutex<NodeCoverage>>>,
    notices: Notices,
}

/// The first signer is the sender.
fn options(mut signers: Vec<String>, gas: Option<Object<'_>>) -> PyResult<TransactionOptions> {
    let gas = gas.map(|it| unsigned(&it, 63, &"gas")).transpose()?.map(|it| show_gas(it.to()));
    let from = (!signers.is_empty()).then(|| signers.remove(0));
    Ok(TransactionOptions { from, signer: signers, gas, ..TransactionOptions::default() })
}

impl Chain {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut NeoTestChain) -> anyhow::Result<T> + Send,
    ) -> PyResult<T> {
        let result = run(py, || {
            let chain = &mut self.inner.lock();
            let result = work(chain);
            self.coverage
                .iter()
                .try_for_each(|it| chain.update_coverage(&mut it.lock()))
                .and(result)
        });
        running::report(py, &self.notices)?;
        result
    }

    fn converter<'py>(&self, py: Python<'py>) -> PyResult<Converter<'py>> {
        Converter::new(py, dialect(self.is_legacy))
    }

    fn describe<'py>(&self, py: Python<'py>, outcome: NeoOutcome) -> PyResult<Bound<'py, PyDict>> {
        let converter = self.converter(py)?;
        let events = outcome.events.iter().map(|it| {
            Ok((converter.address(it.contract)?, &it.name, converter.write_all(&it.arguments)?))
        });
        let dict = PyDict::new(py);
        dict.set_item("value", converter.write(&outcome.value)?)?;
        dict.set_item("events", events.collect::<PyResult<Vec<_>>>()?)?;
        dict.set_item("fault", outcome.fault)?;
        dict.set_item("stack_trace", outcome.stack_trace)?;
        dict.set_item("missing_witnesses", outcome.missing_witnesses)?;
        dict.set_item("logs", outcome.logs)?;
        dict.set_item("gas", outcome.gas_consumed)?;
        dict.set_item("deployed", outcome.deployed.map(|it| it.to_string()))?;
        dict.set_item("transaction", outcome.mined.as_ref().map(|it| it.hash.to_string()))?;
        dict.set_item("fee", outcome.mined.map_or(0, |it| it.system_fee + it.network_fee))?;
        Ok(dict)
    }
}

#[pymethods]
impl Chain {
    #[new]
    fn new(py: Python<'_>, is_legacy: bool, coverage: Option<&Coverage>) -> PyResult<Self> {
        let (coverage, notices) = (coverage.map(|it| it.0.clone()), Notices::default());
        let inner = run(py, || {
            let coverage = coverage.as_ref().map(|it| it.lock());
            NeoTestChain::new(dialect(is_legacy), coverage.as_deref(), &notices)
        })?;
        Ok(Self { inner: inner.into(), is_legacy, coverage, notices })
    }

    /// `code` is the source and the name of a contract in it. `updated` is the contract to replace, if any.
    fn deploy<'py>(
        &self,
        code: (String, Option<String>),
        data: &Bound<'py, PyTuple>,
        updated: Option<String>,
        signers: Vec<String>,
        gas: Option<Object<'py>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let request = DeployRequest {
            code: Code { contract: code.1, ..Code::new(code.0) },
            args: Vec::new(),
            values: self.converter(data.py())?.arguments(data)?,
            update: updated.is_some(),
            address: updated,
            options: options(signers, gas)?,
        };
        self.describe(data.py(), self.with(data.py(), |chain| chain.deploy(request))?)
    }

    /// `target` is the contract and the method.
    fn invoke<'py>(
        &self,
        target: (String, String),
        args: &Bound<'py, PyTuple>,
        is_sent: bool,
        signers: Vec<String>,
        gas: Option<Object<'py>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let values = self.converter(args.py())?.arguments(args)?;
        let request = CallRequest {
            values,
            options: options(signers, gas)?,
            ..CallRequest::new(&target.0, &target.1, &[])
        };
        self.describe(args.py(), self.with(args.py(), |chain| chain.invoke(request, is_sent))?)
    }

    fn contract<'py>(
        &self,
        py: Python<'py>,
        name: &str,
    ) -> PyResult<(Object<'py>, Vec<(String, bool)>)> {
        let (hash, methods) = self.with(py, |chain| chain.contract(name))?;
        Ok((self.converter(py)?.address(hash)?, methods))
    }

    fn storage(&self, contract: &str, prefix: &Object<'_>) -> PyResult<Vec<(Vec<u8>, Vec<u8>)>> {
        let (contract, start) = (account(contract, self.is_legacy)?, bytes(prefix, &"prefix")?);
        self.with(prefix.py(), |chain| chain.storage(contract, &start))
    }

    fn set_storage(
        &self,
        contract: &str,
        key: &Object<'_>,
        value: Option<&Object<'_>>,
    ) -> PyResult<()> {
        let (py, contract, key) =
            (key.py(), account(contract, self.is_legacy)?, bytes(key, &"key")?);
        let value = value.map(|it| bytes(it, &"value")).transpose()?;
        self.with(py, |chain| chain.set_storage(contract, &key, value.as_deref()))
    }

    fn head(&self, py: Python<'_>) -> PyResult<(u32, u64)> {
        self.with(py, |chain| chain.head())
    }

    fn mine(&self, blocks: &Object<'_>, seconds: &Object<'_>) -> PyResult<()> {
        let (count, ahead) =
            (unsigned(blocks, 32, &"blocks")?.to(), unsigned(seconds, 32, &"seconds")?.to());
        self.with(blocks.py(), |chain| chain.mine(count, ahead))
    }

    fn snapshot(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, NeoTestChain::snapshot)
    }

    fn revert(&self, snapshot: &Object<'_>) -> PyResult<()> {
        let id = u64_of(snapshot, &"snapshot")?;
        let is_found = self.with(snapshot.py(), |chain| chain.revert(id))?;
        is_found.then_some(()).ok_or_else(|| wrong_value(&"snapshot", "there is no such snapshot"))
    }
}
