//! Python's values as NeoVM's, and back.

use pila_neo_format::{Dialect, Hash160};
use pila_sdk::neo::{NeoValue, accounts};
use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyBool, PyBytes, PyDict, PyInt, PyList, PyString, PyTuple},
};

use crate::values::{self, Name, Object, wrong_type, wrong_value};

/// Deeper than any contract takes. It also ends the reading of a list that holds itself.
const MAX_NESTING: usize = 64;
/// More than a script has room for. Lists that share their items can hold far more than their memory suggests.
const MAX_ITEMS: usize = 1 << 20;

/// Converts the values of one call or result.
pub(super) struct Converter<'py> {
    dialect: Dialect,
    address_class: Object<'py>,
    items_left: usize,
}

impl<'py> Converter<'py> {
    pub(super) fn new(py: Python<'py>, dialect: Dialect) -> PyResult<Self> {
        Ok(Self {
            dialect,
            address_class: py.import("pila.neo")?.getattr("Address")?,
            items_left: MAX_ITEMS,
        })
    }

    pub(super) fn arguments(&mut self, args: &Bound<'py, PyTuple>) -> PyResult<Vec<NeoValue>> {
        args.iter()
            .enumerate()
            .map(|(at, it)| self.read(&it, 0, &format_args!("argument {}", at + 1)))
            .collect()
    }

    fn read(&mut self, value: &Object<'py>, depth: usize, name: Name<'_>) -> PyResult<NeoValue> {
        let items_left = self.items_left.checked_sub(1).filter(|_| depth <= MAX_NESTING);
        self.items_left =
            items_left.ok_or_else(|| wrong_value(name, "it is too large, or nested too deeply"))?;
        Ok(if value.is_none() {
            NeoValue::Null
        } else if let Ok(truth) = value.cast::<PyBool>() {
            NeoValue::Boolean(truth.is_true())
        } else if value.is_instance_of::<PyInt>() {
            NeoValue::Integer(value.extract()?)
        } else if let Some(bytes) = values::binary(value) {
            NeoValue::Bytes(bytes)
        } else if value.is_instance(&self.address_class)? {
            let hash = accounts::parse(self.dialect, values::text(value, name)?);
            NeoValue::Account(hash.map_err(|error| wrong_value(name, error))?)
        } else if value.is_instance_of::<PyString>() {
            NeoValue::Text(values::text(value, name)?.to_owned())
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            NeoValue::Array(
                value
                    .try_iter()?
                    .map(|it| self.read(&it?, depth + 1, name))
                    .collect::<PyResult<_>>()?,
            )
        } else if let Ok(dict) = value.cast::<PyDict>() {
            let entry = |(key, value)| {
                Ok((self.read(&key, depth + 1, name)?, self.read(&value, depth + 1, name)?))
            };
            NeoValue::Map(dict.copy()?.iter().map(entry).collect::<PyResult<_>>()?)
        } else if let Some(address) = value.getattr_opt("address")? {
            self.read(&address, depth + 1, name)?
        } else {
            return Err(wrong_type(
                name,
                "None, a bool, an int, bytes, a str, an address, a list or a dict",
                value,
            ));
        })
    }

    pub(super) fn address(&self, hash: Hash160) -> PyResult<Object<'py>> {
        self.address_class.call1((hash.to_address(self.dialect),))
    }

    pub(super) fn write(&self, value: &NeoValue) -> PyResult<Object<'py>> {
        let py = self.address_class.py();
        match value {
            NeoValue::Null => Ok(py.None().into_bound(py)),
            NeoValue::Boolean(truth) => truth.into_bound_py_any(py),
            NeoValue::Integer(number) => number.into_bound_py_any(py),
            NeoValue::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
            NeoValue::Text(text) => text.into_bound_py_any(py),
            NeoValue::Account(hash) => self.address(*hash),
            NeoValue::Array(items) => self.write_all(items)?.into_bound_py_any(py),
            NeoValue::Map(entries) => {
                let dict = PyDict::new(py);
                entries.iter().try_for_each(|(key, value)| {
                    dict.set_item(self.write(key)?, self.write(value)?)
                })?;
                Ok(dict.into_any())
            }
        }
    }

    pub(super) fn write_all(&self, values: &[NeoValue]) -> PyResult<Vec<Object<'py>>> {
        values.iter().map(|it| self.write(it)).collect()
    }
}
