//! What `pila.Evm` is built on.

mod function;
mod receipt;

use std::sync::Arc;

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, U256};
pub(crate) use function::Function;
use parking_lot::Mutex;
use pila_artifacts::evm::{Contract, abi};
use pila_evm::{Account, Execution, Fork, Outcome};
use pila_sdk::{
    Code, Notices,
    simulator::{self, AccountEdit, Message},
};
use pyo3::{
    prelude::*,
    types::{PyBytes, PyTuple},
};
pub(crate) use receipt::{Receipt, Recording};

use crate::{
    running::{self, run},
    values::{self, Object, wrong_value},
};

/// A failure that has used more gas than this is not run again to be explained.
const MAX_EXPLAINED_GAS: u64 = 200_000_000;

/// An argument that may be `None`.
type Given<'a, 'py> = Option<&'a Object<'py>>;

/// A contract's ABI.
#[pyclass(frozen, module = "pila._pila")]
pub(crate) struct Abi(Arc<JsonAbi>);

#[pymethods]
impl Abi {
    /// From JSON in any form that the command's `--abi` takes.
    #[staticmethod]
    fn parse(json: &str) -> PyResult<Self> {
        let abi = serde_json::from_str(json).map_err(Into::into).and_then(|it| abi::from_json(&it));
        Ok(Self(abi.map_err(|error| wrong_value(&"abi", format_args!("{error:#}")))?.into()))
    }

    #[staticmethod]
    fn read(path: std::path::PathBuf) -> PyResult<Self> {
        Ok(Self(abi::read(&path).map_err(running::exception)?.into()))
    }

    fn signatures(&self) -> Vec<String> {
        self.0.functions().map(alloy_json_abi::Function::signature).collect()
    }
}

/// The EVM and its state.
#[pyclass(frozen, subclass, module = "pila._pila")]
pub(crate) struct Simulator {
    inner: Mutex<simulator::Simulator>,
    notices: Notices,
}

fn message(
    to: Option<Address>,
    input: Vec<u8>,
    [sender, value, gas]: [Given<'_, '_>; 3],
) -> PyResult<Message> {
    Ok(Message {
        to,
        input: input.into(),
        sender: sender.map(|it| values::address(it, &"sender")).transpose()?,
        value: value.map(|it| values::unsigned(it, 256, &"value")).transpose()?.unwrap_or_default(),
        gas: gas.map(|it| values::u64_of(it, &"gas")).transpose()?,
    })
}

fn raw_message(
    to: &Object<'_>,
    data: Given<'_, '_>,
    options: [Given<'_, '_>; 3],
) -> PyResult<Message> {
    let input = data.map(|it| values::bytes(it, &"data")).transpose()?.unwrap_or_default();
    message(Some(values::address(to, &"to")?), input, options)
}

impl Simulator {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut simulator::Simulator) -> anyhow::Result<T> + Send,
    ) -> PyResult<T> {
        let result = run(py, || work(&mut self.inner.lock()));
        running::report(py, &self.notices)?;
        result
    }

    /// Runs a transaction, and raises `Revert` if it fails.
    fn execute(&self, py: Python<'_>, message: &Message, is_kept: bool) -> PyResult<Execution> {
        let (execution, recording) =
            self.with(py, |simulator| execute(simulator, message, is_kept))?;
        receipt::unless_failed(py, execution, recording)
    }

    fn record(&self, py: Python<'_>, message: &Message) -> PyResult<Recording> {
        self.with(py, |simulator| simulator.record(message)).map(Recording)
    }

    fn read<T: Send + Default>(
        &self,
        address: &Object<'_>,
        read: impl FnOnce(&Account) -> T + Send,
    ) -> PyResult<T> {
        let at = values::address(address, &"address")?;
        self.with(address.py(), |simulator| Ok(simulator.account(at).map(read).unwrap_or_default()))
    }

    fn edit(&self, address: &Object<'_>, edit: AccountEdit) -> PyResult<()> {
        let at = values::address(address, &"address")?;
        self.with(address.py(), |simulator| {
            simulator.edit(at, edit);
            Ok(())
        })
    }
}

/// The execution, and if it has failed, a recording that explains it.
fn execute(
    simulator: &mut simulator::Simulator,
    message: &Message,
    is_kept: bool,
) -> anyhow::Result<(Execution, Option<simulator::Recording>)> {
    let execution = if is_kept { simulator.transact(message) } else { simulator.call(message) }?;
    let is_explained = !matches!(execution.outcome, Outcome::Returned(_))
        && execution.gas_used() <= MAX_EXPLAINED_GAS;
    Ok((execution, is_explained.then(|| simulator.record(message)).transpose()?))
}

#[pymethods]
impl Simulator {
    #[new]
    #[pyo3(signature = (*, hardfork = None, chain_id = None))]
    fn new(py: Python<'_>, hardfork: Given<'_, '_>, chain_id: Given<'_, '_>) -> PyResult<Self> {
        let fork = |it| {
            values::text(it, &"hardfork")?
                .parse::<Fork>()
                .map_err(|error| wrong_value(&"hardfork", error))
        };
        let fork = hardfork.map(fork).transpose()?.unwrap_or_default();
        let chain_id =
            chain_id.map(|it| values::u64_of(it, &"chain_id")).transpose()?.unwrap_or(31_337);
        let notices = Notices::default();
        let inner = run(py, || simulator::Simulator::new(fork, chain_id, &notices))?;
        Ok(Self { inner: inner.into(), notices })
    }

    /// The default mnemonic's first ten accounts, which start with 10,000 ether each.
    #[getter]
    fn accounts(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |simulator| Ok(simulator.accounts().iter().map(Address::to_string).collect()))
    }

    /// The block's time, in seconds since 1970.
    #[getter]
    fn timestamp(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |simulator| Ok(simulator.block_mut().timestamp))
    }

    #[setter]
    fn set_timestamp(&self, value: &Object<'_>) -> PyResult<()> {
        let time = values::u64_of(value, &"timestamp")?;
        self.with(value.py(), |simulator| {
            Ok(std::mem::replace(&mut simulator.block_mut().timestamp, time))
        })
        .map(drop)
    }

    /// The block's number.
    #[getter]
    fn block_number(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |simulator| Ok(simulator.block_mut().number))
    }

    #[setter]
    fn set_block_number(&self, value: &Object<'_>) -> PyResult<()> {
        let number = values::u64_of(value, &"block_number")?;
        self.with(value.py(), |simulator| {
            Ok(std::mem::replace(&mut simulator.block_mut().number, number))
        })
        .map(drop)
    }

    /// An account's wei.
    fn balance<'py>(&self, address: &Object<'py>) -> PyResult<Object<'py>> {
        values::int(address.py(), self.read(address, |it| it.balance)?)
    }

    /// An account's nonce.
    fn nonce(&self, address: &Object<'_>) -> PyResult<u64> {
        self.read(address, |it| it.nonce)
    }

    /// An account's code.
    fn code(&self, address: &Object<'_>) -> PyResult<Vec<u8>> {
        self.read(address, |it| it.code.bytes().to_vec())
    }

    /// The value of a slot of an account's storage.
    fn storage<'py>(&self, address: &Object<'py>, slot: &Object<'py>) -> PyResult<Object<'py>> {
        let key = values::unsigned(slot, 256, &"slot")?;
        values::int(
            slot.py(),
            self.read(address, |it| it.storage.get(&key).copied().unwrap_or(U256::ZERO))?,
        )
    }

    /// Sets an account's wei.
    fn set_balance(&self, address: &Object<'_>, balance: &Object<'_>) -> PyResult<()> {
        self.edit(
            address,
            AccountEdit {
                balance: Some(values::unsigned(balance, 256, &"balance")?),
                ..AccountEdit::default()
            },
        )
    }

    /// Sets an account's nonce.
    fn set_nonce(&self, address: &Object<'_>, nonce: &Object<'_>) -> PyResult<()> {
        self.edit(
            address,
            AccountEdit { nonce: Some(values::u64_of(nonce, &"nonce")?), ..AccountEdit::default() },
        )
    }

    /// Sets an account's code, and keeps its storage.
    fn set_code(&self, address: &Object<'_>, code: &Object<'_>) -> PyResult<()> {
        self.edit(
            address,
            AccountEdit {
                code: Some(values::bytes(code, &"code")?.into()),
                ..AccountEdit::default()
            },
        )
    }

    /// Sets a slot of an account's storage.
    fn set_storage(
        &self,
        address: &Object<'_>,
        slot: &Object<'_>,
        value: &Object<'_>,
    ) -> PyResult<()> {
        let slot =
            Some((values::unsigned(slot, 256, &"slot")?, values::unsigned(value, 256, &"value")?));
        self.edit(address, AccountEdit { slot, ..AccountEdit::default() })
    }

    /// Runs a transaction with raw call data, keeps none of its changes, and returns its output.
    #[pyo3(signature = (to, data = None, *, sender = None, value = None, gas = None))]
    fn call<'py>(
        &self,
        to: &Object<'py>,
        data: Given<'_, 'py>,
        sender: Given<'_, 'py>,
        value: Given<'_, 'py>,
        gas: Given<'_, 'py>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let execution =
            self.execute(to.py(), &raw_message(to, data, [sender, value, gas])?, false)?;
        Ok(PyBytes::new(to.py(), execution.output()))
    }

    /// Runs a transaction with raw call data, and keeps its changes.
    #[pyo3(signature = (to, data = None, *, sender = None, value = None, gas = None))]
    fn transact(
        this: &Bound<'_, Self>,
        to: &Object<'_>,
        data: Given<'_, '_>,
        sender: Given<'_, '_>,
        value: Given<'_, '_>,
        gas: Given<'_, '_>,
    ) -> PyResult<Receipt> {
        let execution =
            this.get().execute(to.py(), &raw_message(to, data, [sender, value, gas])?, true)?;
        Ok(Receipt::new(this.clone().unbind(), execution, None))
    }

    /// The tree of calls of a transaction with raw call data, whether or not it fails. None of its changes are kept.
    #[pyo3(signature = (to, data = None, *, sender = None, value = None, gas = None))]
    fn trace<'py>(
        &self,
        to: &Object<'py>,
        data: Given<'_, 'py>,
        sender: Given<'_, 'py>,
        value: Given<'_, 'py>,
        gas: Given<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        self.record(to.py(), &raw_message(to, data, [sender, value, gas])?)?.trace(to.py())
    }

    /// Saves the state and the block, and returns an id for `revert`.
    fn snapshot(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |simulator| Ok(simulator.snapshot()))
    }

    /// Goes back to a snapshot. That one stays, and the later ones are dropped.
    fn revert(&self, snapshot: &Object<'_>) -> PyResult<()> {
        let id = values::u64_of(snapshot, &"snapshot")?;
        let is_found = self.with(snapshot.py(), |simulator| Ok(simulator.revert(id)))?;
        is_found.then_some(()).ok_or_else(|| wrong_value(&"snapshot", "there is no such snapshot"))
    }

    fn _deploy(
        &self,
        code: String,
        contract: Option<String>,
        abi: Option<&Abi>,
        args: &Bound<'_, PyTuple>,
        options: [Option<Object<'_>>; 3],
    ) -> PyResult<(String, Abi)> {
        let py = args.py();
        let (mut build, own_abi) = run(py, || {
            let build = Contract::load(&Code { contract, ..Code::new(code) })?;
            let abi = build.abi(None)?;
            Ok((build, abi))
        })?;
        let abi = abi.map_or_else(|| own_abi.unwrap_or_default().into(), |it| it.0.clone());
        let inputs = abi.constructor().map_or(&[][..], |it| &it.inputs);
        let arguments = function::Parameters::new("the constructor", inputs)?.encode(args)?;
        let mut message = message(None, Vec::new(), options.each_ref().map(Option::as_ref))?;
        let (address, (execution, recording)) = self.with(py, |simulator| {
            message.input = [simulator.link(&mut build)?, arguments].concat().into();
            // The sources come first, as they also explain a constructor that reverts.
            let address = simulator.next_address(&message);
            simulator.describe(address, Some(abi.clone()), build);
            Ok((address, execute(simulator, &message, true)?))
        })?;
        receipt::unless_failed(py, execution, recording).map(|_| (address.to_string(), Abi(abi)))
    }

    /// Gives an account its ABI, and returns its address.
    fn _describe(&self, address: &Object<'_>, abi: &Abi) -> PyResult<String> {
        let at = values::address(address, &"address")?;
        self.with(address.py(), |simulator| {
            simulator.add_abi(at, &abi.0);
            Ok(at.to_string())
        })
    }
}
