//! Python's values as those of Solidity's ABI, and back.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_json_abi::Param;
use alloy_primitives::B256;
use num_bigint::BigInt;
use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyBool, PyBytes, PyDict, PyList, PyTuple},
};

use crate::values::{self, Name, Object, wrong_type, wrong_value};

/// `fields` are those of the struct that the type is, or is an array of.
pub(crate) fn from_python(
    value: &Object<'_>,
    ty: &DynSolType,
    fields: &[Param],
    name: Name<'_>,
) -> PyResult<DynSolValue> {
    let sized = |size: usize| {
        let bytes = values::bytes(value, name)?;
        match bytes.len() {
            len if len == size => Ok(bytes),
            len => Err(wrong_value(name, format_args!("it has {len} bytes, not {size}"))),
        }
    };
    let array = |item: &DynSolType, len| -> PyResult<Vec<_>> {
        let one = |(at, it): (usize, &Object<'_>)| {
            from_python(it, item, fields, &format_args!("{name}[{at}]"))
        };
        items(value, len, name)?.iter().enumerate().map(one).collect()
    };
    Ok(match ty {
        DynSolType::Bool => {
            value.cast::<PyBool>().map_err(|_| wrong_type(name, "a bool", value))?.is_true().into()
        }
        DynSolType::Uint(bits) => DynSolValue::Uint(values::unsigned(value, *bits, name)?, *bits),
        DynSolType::Int(bits) => DynSolValue::Int(values::signed(value, *bits, name)?, *bits),
        DynSolType::Address => values::address(value, name)?.into(),
        DynSolType::FixedBytes(size) => {
            DynSolValue::FixedBytes(B256::right_padding_from(&sized(*size)?), *size)
        }
        DynSolType::Function => {
            DynSolValue::Function(alloy_primitives::Function::from_slice(&sized(24)?))
        }
        DynSolType::Bytes => DynSolValue::Bytes(values::bytes(value, name)?),
        DynSolType::String => values::text(value, name)?.to_owned().into(),
        DynSolType::Array(item) => DynSolValue::Array(array(item, None)?),
        DynSolType::FixedArray(item, len) => DynSolValue::FixedArray(array(item, Some(*len))?),
        DynSolType::Tuple(types) | DynSolType::CustomStruct { tuple: types, .. } => {
            DynSolValue::Tuple(of_struct(value, types, fields, name)?)
        }
    })
}

fn items<'py>(
    value: &Object<'py>,
    len: Option<usize>,
    name: Name<'_>,
) -> PyResult<Vec<Object<'py>>> {
    let of_tuple = |_| value.cast::<PyTuple>().map(|it| it.iter().collect());
    let items = value.cast::<PyList>().map(|it| it.iter().collect()).or_else(of_tuple);
    let items: Vec<_> = items.map_err(|_| wrong_type(name, "a list or a tuple", value))?;
    match len.filter(|len| *len != items.len()) {
        Some(len) => {
            Err(wrong_value(name, format_args!("it has {} items, not {len}", items.len())))
        }
        None => Ok(items),
    }
}

/// A struct is its fields in order, or a `dict` of them by name.
fn of_struct(
    value: &Object<'_>,
    types: &[DynSolType],
    fields: &[Param],
    name: Name<'_>,
) -> PyResult<Vec<DynSolValue>> {
    let items = match value.cast::<PyDict>() {
        Ok(dict) => {
            let found = fields
                .iter()
                .map(|it| dict.get_item(&it.name))
                .collect::<PyResult<Option<Vec<_>>>>()?;
            let names = || fields.iter().map(|it| &*it.name).collect::<Vec<_>>();
            let found = found.filter(|it| it.len() == dict.len() && it.len() == types.len());
            found
                .ok_or_else(|| wrong_value(name, format_args!("its keys must be {:?}", names())))?
        }
        Err(_) => items(value, Some(types.len()), name)?,
    };
    let one = |(at, (item, ty)): (usize, (&Object<'_>, &DynSolType))| {
        let (field, inner) = fields.get(at).map_or(("", &[][..]), |it| (&it.name, &it.components));
        match field {
            "" => from_python(item, ty, inner, &format_args!("{name}[{at}]")),
            _ => from_python(item, ty, inner, &format_args!("{name}.{field}")),
        }
    };
    items.iter().zip(types).enumerate().map(one).collect()
}

pub(crate) fn to_python<'py>(py: Python<'py>, value: &DynSolValue) -> PyResult<Object<'py>> {
    match value {
        DynSolValue::Bool(truth) => truth.into_bound_py_any(py),
        DynSolValue::Uint(number, _) => values::int(py, *number),
        DynSolValue::Int(number, _) => {
            BigInt::from_signed_bytes_be(&number.to_be_bytes::<32>()).into_bound_py_any(py)
        }
        DynSolValue::Address(address) => Ok(values::address_text(py, *address)),
        DynSolValue::FixedBytes(word, size) => Ok(PyBytes::new(py, &word[..*size]).into_any()),
        DynSolValue::Function(function) => Ok(PyBytes::new(py, &function[..]).into_any()),
        DynSolValue::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        DynSolValue::String(text) => text.into_bound_py_any(py),
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) => {
            all_to_python(py, items)?.into_bound_py_any(py)
        }
        _ => Ok(PyTuple::new(py, all_to_python(py, value.as_fixed_seq().unwrap_or_default())?)?
            .into_any()),
    }
}

pub(crate) fn all_to_python<'py>(
    py: Python<'py>,
    values: &[DynSolValue],
) -> PyResult<Vec<Object<'py>>> {
    values.iter().map(|it| to_python(py, it)).collect()
}
