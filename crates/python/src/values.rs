//! Python's numbers, bytes and addresses, with errors that name the argument.

use std::fmt::Display;

use alloy_primitives::{Address, I256, U256};
use num_bigint::{BigInt, BigUint};
use pila_ethereum::parse;
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    intern,
    prelude::*,
    types::{PyBool, PyByteArray, PyBytes, PyInt, PyString},
};

pub(crate) type Object<'py> = Bound<'py, PyAny>;

/// How an error names an argument. It is formatted only if there is an error.
pub(crate) type Name<'a> = &'a dyn Display;

pub(crate) fn wrong_type(name: Name<'_>, expected: &str, value: &Object<'_>) -> PyErr {
    let actual = value.get_type().name().map(|it| it.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("{name} must be {expected}, not {actual}"))
}

pub(crate) fn wrong_value(name: Name<'_>, cause: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name}: {cause}"))
}

/// `True` is an `int` too, but where a number is wanted it is a slip.
fn check_int(value: &Object<'_>, name: Name<'_>) -> PyResult<()> {
    match value.is_instance_of::<PyInt>() && !value.is_instance_of::<PyBool>() {
        true => Ok(()),
        false => Err(wrong_type(name, "an int", value)),
    }
}

pub(crate) fn unsigned(value: &Object<'_>, bits: usize, name: Name<'_>) -> PyResult<U256> {
    check_int(value, name)?;
    let large = || U256::try_from_le_slice(&value.extract::<BigUint>().ok()?.to_bytes_le());
    let number = value.extract::<u64>().ok().map(U256::from).or_else(large);
    let number = number.filter(|it| it.bit_len() <= bits);
    number.ok_or_else(|| wrong_value(name, format_args!("it must be from 0 to 2**{bits} - 1")))
}

pub(crate) fn u64_of(value: &Object<'_>, name: Name<'_>) -> PyResult<u64> {
    Ok(unsigned(value, 64, name)?.to())
}

pub(crate) fn signed(value: &Object<'_>, bits: usize, name: Name<'_>) -> PyResult<I256> {
    check_int(value, name)?;
    let bytes = value.extract::<BigInt>()?.to_signed_bytes_be();
    if bytes.len() > bits / 8 {
        return Err(wrong_value(
            name,
            format_args!("it must be from -2**{0} to 2**{0} - 1", bits - 1),
        ));
    }
    let mut word = [if bytes[0] < 0x80 { 0 } else { 0xff }; 32];
    word[32 - bytes.len()..].copy_from_slice(&bytes);
    Ok(I256::from_be_bytes(word))
}

pub(crate) fn int(py: Python<'_>, number: U256) -> PyResult<Object<'_>> {
    Ok(match u64::try_from(number) {
        Ok(small) => small.into_pyobject(py)?.into_any(),
        Err(_) => BigUint::from_bytes_le(&number.to_le_bytes::<32>()).into_pyobject(py)?.into_any(),
    })
}

/// The contents of `bytes` or a `bytearray`.
pub(crate) fn binary(value: &Object<'_>) -> Option<Vec<u8>> {
    let of_array = || value.cast::<PyByteArray>().ok().map(|it| it.to_vec());
    value.cast::<PyBytes>().ok().map(|it| it.as_bytes().to_vec()).or_else(of_array)
}

pub(crate) fn text<'a>(value: &'a Object<'_>, name: Name<'_>) -> PyResult<&'a str> {
    let text = value.cast::<PyString>().map_err(|_| wrong_type(name, "a str", value))?;
    text.to_str().map_err(|_| wrong_value(name, "it has a lone surrogate, and so no UTF-8"))
}

/// Bytes, or hex that starts with `0x`.
pub(crate) fn bytes(value: &Object<'_>, name: Name<'_>) -> PyResult<Vec<u8>> {
    match binary(value) {
        Some(bytes) => Ok(bytes),
        None if value.is_instance_of::<PyString>() => match text(value, name)? {
            hex if hex.starts_with("0x") => {
                parse::hex(hex).map_err(|error| wrong_value(name, error))
            }
            _ => Err(wrong_value(name, "a str for bytes must be hex that starts with 0x")),
        },
        None => Err(wrong_type(name, "bytes", value)),
    }
}

/// An address as text or as bytes, or the `address` of a contract or an account.
pub(crate) fn address(value: &Object<'_>, name: Name<'_>) -> PyResult<Address> {
    if value.is_instance_of::<PyString>() {
        return parse::address(text(value, name)?).map_err(|error| wrong_value(name, error));
    } else if let Some(bytes) = binary(value) {
        return Address::try_from(&bytes[..])
            .map_err(|_| wrong_value(name, "an address has 20 bytes"));
    }
    match value.getattr_opt(intern!(value.py(), "address"))? {
        Some(inner) if inner.is_instance_of::<PyString>() => address(&inner, name),
        _ => Err(wrong_type(name, "an address", value)),
    }
}

pub(crate) fn address_text(py: Python<'_>, address: Address) -> Object<'_> {
    PyString::new(py, address.to_checksum_buffer(None).as_str()).into_any()
}
