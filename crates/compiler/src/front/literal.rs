//! Text that stands for a hash, a key or a number, and is converted at compile time.

use num_bigint::BigInt;
use pila_neo_format::{Dialect, Hash160};

use crate::{
    error::{Error, Result},
    ir::{Builder, Const, Value},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    /// An address, or hex that is big-endian.
    Hash160,
    /// Hex of this many bytes, in the order written.
    Sized(usize),
    /// Hex of 32 bytes that is big-endian.
    Hash256,
    /// Hex of a compressed point of secp256r1.
    PublicKey,
    Hex,
    Integer,
    Boolean,
    Text,
}

impl Literal {
    pub fn parse(self, text: &str, dialect: Dialect) -> Result<Const> {
        let hex = |size: Option<usize>| {
            const_hex::decode(text).ok().filter(|it| size.is_none_or(|size| it.len() == size))
        };
        let reversed =
            |size: usize| hex(Some(size)).map(|bytes| bytes.into_iter().rev().collect::<Vec<_>>());
        let (constant, expected) = match self {
            Self::Hash160 => {
                let address =
                    || Hash160::from_address(text, dialect).ok().map(|hash| hash.0.to_vec());
                (
                    reversed(20).or_else(address).map(Const::from),
                    "an address or 20 bytes of hex".into(),
                )
            }
            Self::Hash256 => (reversed(32).map(Const::from), "32 bytes of hex".into()),
            Self::Sized(size) => (hex(Some(size)).map(Const::from), format!("{size} bytes of hex")),
            Self::PublicKey => (
                hex(Some(33)).filter(|it| is_public_key(it)).map(Const::from),
                "a public key: 33 bytes of hex that are a point of secp256r1".into(),
            ),
            Self::Hex => (hex(None).map(Const::from), "hex".into()),
            Self::Integer => {
                let number = Some(text)
                    .filter(|text| text.len() < 100)
                    .and_then(|text| text.parse::<BigInt>().ok());
                (
                    number.map(Const::from).filter(Const::fits_the_machine),
                    "an integer of at most 256 bits".into(),
                )
            }
            Self::Boolean => {
                (text.to_lowercase().parse::<bool>().ok().map(Const::from), "true or false".into())
            }
            Self::Text => (Some(text.into()), String::new()),
        };
        constant.ok_or_else(|| Error::new(format!("{text:?} is not {expected}")))
    }

    /// Converts `value`, which must be a string constant.
    pub fn convert(self, builder: &mut Builder, value: Value) -> Result<Value> {
        let constant = match builder.function.constant(value) {
            Some(Const::Bytes(bytes)) => {
                self.parse(&String::from_utf8_lossy(bytes), builder.dialect)?
            }
            Some(Const::Null) => Const::Null,
            _ => {
                return Err(Error::new(
                    "this conversion is done at compile time, so it needs a string literal; at run time, parse the text or cast its bytes",
                ));
            }
        };
        Ok(builder.constant(constant))
    }
}

pub(crate) fn hash160(text: &str, dialect: Dialect) -> Result<Hash160> {
    match Literal::Hash160.parse(text, dialect)? {
        Const::Bytes(bytes) => Ok(pila_neo_format::Hash(std::array::from_fn(|index| bytes[index]))),
        _ => unreachable!("a hash is bytes"),
    }
}

pub(crate) fn is_public_key(bytes: &[u8]) -> bool {
    matches!(bytes, [2 | 3, ..]) && p256::PublicKey::from_sec1_bytes(bytes).is_ok()
}

/// The char as text, if `value` is a constant one that is not ASCII.
pub(crate) fn char_beyond_ascii(builder: &Builder, value: Value) -> Option<String> {
    let code = u32::try_from(builder.function.small_constant(value)?).ok()?;
    char::from_u32(code).filter(|letter| !letter.is_ascii()).map(String::from)
}
