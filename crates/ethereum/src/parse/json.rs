//! Numbers, hex and maps in the JSON of genesis files and test fixtures.

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use alloy_primitives::{Address, B256, U256};
use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::ParseError;

/// A JSON number of any size, or a string that holds one in decimal or `0x` hex.
#[derive(Clone, Copy, Default)]
pub struct Number<T>(pub T);

impl<'de, T: TryFrom<U256>> Deserialize<'de> for Number<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        super::number(if text == "0x" { "0" } else { text }).map(Self).map_err(D::Error::custom)
    }
}

/// A string of hex.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hex<T>(pub T);

/// What a [`Hex`] can hold.
pub trait FromHex: Sized {
    /// Reads the contents of the JSON string.
    fn from_hex(text: &str) -> Result<Self, ParseError>;
}

impl FromHex for Vec<u8> {
    fn from_hex(text: &str) -> Result<Self, ParseError> {
        super::hex(text)
    }
}

impl FromHex for Address {
    fn from_hex(text: &str) -> Result<Self, ParseError> {
        super::unchecked_address(text)
    }
}

/// A storage slot or its value is a number, so leading zeros may be left out.
impl FromHex for B256 {
    fn from_hex(text: &str) -> Result<Self, ParseError> {
        let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        if digits.is_none() && text.len() > 1 && text.len() != 64 {
            return Err(ParseError(format!(
                "{text:?} could be decimal or hex; write it in hex, with 0x"
            )));
        }
        U256::from_str_radix(digits.unwrap_or(text), 16)
            .map(Into::into)
            .map_err(|_| ParseError(format!("{text:?} is not a hex number of up to 32 bytes")))
    }
}

impl<'de, T: FromHex> Deserialize<'de> for Hex<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::from_hex(&String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
    }
}

impl<T: fmt::Display> fmt::Display for Hex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A JSON object in which no key comes twice, however it is spelt.
pub(crate) struct UniqueKeys<K, V>(pub BTreeMap<K, V>);

impl<'de, K: Deserialize<'de> + Ord + fmt::Display, V: Deserialize<'de>> Deserialize<'de>
    for UniqueKeys<K, V>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(UniqueKeysVisitor(PhantomData))
    }
}

struct UniqueKeysVisitor<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de> + Ord + fmt::Display, V: Deserialize<'de>> Visitor<'de>
    for UniqueKeysVisitor<K, V>
{
    type Value = UniqueKeys<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = BTreeMap::new();
        while let Some(key) = map.next_key::<K>()? {
            if entries.contains_key(&key) {
                return Err(A::Error::custom(format!("{key} is given twice")));
            }
            entries.insert(key, map.next_value()?);
        }
        Ok(UniqueKeys(entries))
    }
}
