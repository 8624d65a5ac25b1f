//! Arguments and results as a program's values, checked and read by the types that a contract declares.

use std::fmt;

use anyhow::{Result, bail, ensure};
use num_bigint::BigInt;
use pila_neo::{Encoding, Value, display::Omission};
use pila_neo_format::{
    Argument, Dialect, Hash160, Hash256,
    manifest::{Parameter, ParameterType},
};

use super::arguments::{self, ContractNames};

/// An argument or a result on N3 or Legacy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum NeoValue {
    Null,
    Boolean(bool),
    Integer(BigInt),
    Bytes(Vec<u8>),
    /// Its UTF-8. For a parameter that is a hash or a key, it is that in hex, an address, or an account's name.
    Text(String),
    /// The script hash of an account or a contract.
    Account(Hash160),
    Array(Vec<NeoValue>),
    Map(Vec<(NeoValue, NeoValue)>),
}

/// The cause of an error that a call's arguments are to blame for.
#[derive(Debug)]
pub struct BadArgument {
    /// It is their number or a type that is wrong, and not a value.
    pub is_wrong_type: bool,
    message: String,
}

impl fmt::Display for BadArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for BadArgument {}

impl BadArgument {
    pub(super) fn wrong_type(message: String) -> Self {
        Self { is_wrong_type: true, message }
    }
}

/// The arguments of a request, in either form.
#[derive(Clone, Copy)]
pub(crate) enum Arguments<'a> {
    Texts(&'a [String]),
    Values(&'a [NeoValue]),
}

impl<'a> Arguments<'a> {
    pub(crate) fn of(texts: &'a [String], values: &'a [NeoValue]) -> Self {
        if values.is_empty() { Self::Texts(texts) } else { Self::Values(values) }
    }

    pub(crate) fn len(self) -> usize {
        match self {
            Self::Texts(texts) => texts.len(),
            Self::Values(values) => values.len(),
        }
    }

    pub(super) fn first_text(self) -> Option<&'a str> {
        match self {
            Self::Texts([text, ..]) | Self::Values([NeoValue::Text(text), ..]) => Some(text),
            _ => None,
        }
    }

    pub(super) fn read(
        self,
        dialect: Dialect,
        parameters: Option<&[Parameter]>,
        contracts: ContractNames<'_>,
    ) -> Result<Vec<Argument>> {
        let values = match self {
            Self::Texts(texts) => {
                return arguments::parse_all(dialect, parameters, texts, contracts);
            }
            Self::Values(values) => values,
        };
        let one = |(at, value): (usize, &NeoValue)| {
            let parameter = parameters.and_then(|parameters| parameters.get(at));
            let kind = parameter.map_or(ParameterType::Any, |it| it.kind);
            value.to_argument(dialect, kind, contracts).map_err(|error| BadArgument {
                is_wrong_type: error.is::<BadArgument>(),
                message: format!("{}: {error:#}", arguments::name_of(at, parameter)),
            })
        };
        Ok(values.iter().enumerate().map(one).collect::<Result<_, _>>()?)
    }
}

impl NeoValue {
    fn to_argument(
        &self,
        dialect: Dialect,
        kind: ParameterType,
        contracts: ContractNames<'_>,
    ) -> Result<Argument> {
        use ParameterType as Type;
        let any = |value: &Self| value.to_argument(dialect, Type::Any, contracts);
        Ok(match (self, kind) {
            (Self::Null, _) => Argument::Null,
            (Self::Boolean(truth), Type::Any | Type::Boolean) => (*truth).into(),
            (Self::Integer(number), Type::Any | Type::Integer) => {
                ensure!(number.to_signed_bytes_le().len() <= 32, "it does not fit in 32 bytes");
                number.clone().into()
            }
            (Self::Text(text), Type::Any | Type::String | Type::ByteArray) => text.as_str().into(),
            (
                Self::Text(text),
                Type::Hash160 | Type::Hash256 | Type::PublicKey | Type::Signature,
            ) => arguments::parse_one(dialect, kind, text, contracts)?,
            (Self::Account(hash), Type::Any | Type::Hash160 | Type::ByteArray) => (*hash).into(),
            (Self::Account(hash), Type::String) => hash.to_address(dialect).as_str().into(),
            (Self::Bytes(bytes), Type::Any | Type::String | Type::ByteArray) => {
                Argument::Bytes(bytes.clone())
            }
            (
                Self::Bytes(bytes),
                Type::Hash160 | Type::Hash256 | Type::PublicKey | Type::Signature,
            ) => {
                let sizes: &[usize] = match kind {
                    Type::Hash160 => &[20],
                    Type::Hash256 => &[32],
                    Type::PublicKey => &[33, 65],
                    _ => &[64],
                };
                ensure!(
                    sizes.contains(&bytes.len()),
                    "it has {} bytes, not {}",
                    bytes.len(),
                    sizes[0]
                );
                Argument::Bytes(bytes.clone())
            }
            (Self::Array(items), Type::Any | Type::Array) => {
                Argument::Array(items.iter().map(any).collect::<Result<_>>()?)
            }
            (Self::Map(entries), Type::Any | Type::Map) => {
                let entry = |(key, value): &(Self, Self)| Ok((any(key)?, any(value)?));
                Argument::Map(entries.iter().map(entry).collect::<Result<_>>()?)
            }
            _ => bail!(BadArgument::wrong_type(format!("it is {}", self.description()))),
        })
    }

    fn description(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "a Boolean",
            Self::Integer(_) => "an integer",
            Self::Bytes(_) => "bytes",
            Self::Text(_) => "text",
            Self::Account(_) => "an account",
            Self::Array(_) => "an array",
            Self::Map(_) => "a map",
        }
    }

    /// A result as the type that is declared for it. One that is not of that type stays as the machine has it. A
    /// pointer or an object of the host's, which means nothing outside its run, is null.
    pub(crate) fn of_result(value: Value, kind: ParameterType) -> Result<Self> {
        use ParameterType as Type;
        let any = |value| Self::of_result(value, Type::Any);
        if let Value::Interop(number) = value
            && let Some(omission) = Omission::from_placeholder(number)
        {
            bail!("{}", omission.reason());
        }
        Ok(match (value, kind) {
            (Value::Null | Value::Pointer(_) | Value::Interop(_), _) | (_, Type::Void) => {
                Self::Null
            }
            (Value::Boolean(truth), Type::Integer) => Self::Integer(truth.into()),
            (Value::Boolean(truth), _) => Self::Boolean(truth),
            (Value::Integer(number), Type::Boolean) => Self::Boolean(number != BigInt::ZERO),
            (Value::Integer(number), _) => Self::Integer(number),
            (Value::Bytes(bytes) | Value::Buffer(bytes), _) => {
                Self::of_bytes(&bytes, kind).unwrap_or(Self::Bytes(bytes))
            }
            (Value::Array(items) | Value::Struct(items), _) => {
                Self::Array(items.into_iter().map(any).collect::<Result<_>>()?)
            }
            (Value::Map(entries), _) => {
                let entry = |(key, value)| Ok((any(key)?, any(value)?));
                Self::Map(entries.into_iter().map(entry).collect::<Result<_>>()?)
            }
        })
    }

    fn of_bytes(bytes: &[u8], kind: ParameterType) -> Option<Self> {
        Some(match kind {
            ParameterType::Boolean => Self::Boolean(bytes.iter().any(|&byte| byte != 0)),
            ParameterType::Integer => Self::Integer(BigInt::from_signed_bytes_le(bytes)),
            ParameterType::String => Self::Text(str::from_utf8(bytes).ok()?.to_owned()),
            ParameterType::Hash160 => Self::Account(Hash160::from_bytes(bytes).ok()?),
            ParameterType::Hash256 => Self::Text(Hash256::from_bytes(bytes).ok()?.to_string()),
            _ => return None,
        })
    }
}
