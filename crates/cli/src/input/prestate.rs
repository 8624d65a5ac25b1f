//! Accounts in geth's genesis or alloc form, which state tests use too.

use std::{collections::BTreeMap, fmt, marker::PhantomData, path::Path};

use alloy_primitives::{Address, B256, U256};
use anyhow::{Context, Result, ensure};
use pila_evm::{Account, InMemoryDatabase};
use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{hex, read_text, values};

/// What a genesis file says of the accounts and the block.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Genesis {
    pub alloc: Alloc,
    pub config: ChainConfig,
    pub number: Option<Number<u64>>,
    pub timestamp: Option<Number<u64>>,
    pub coinbase: Option<Text<Address>>,
    pub gas_limit: Option<Number<u64>>,
    pub base_fee_per_gas: Option<Number<u64>>,
    pub difficulty: Option<Number<U256>>,
    #[serde(alias = "mixhash")]
    pub mix_hash: Option<Text<B256>>,
    pub excess_blob_gas: Option<Number<u64>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChainConfig {
    pub chain_id: Option<Number<u64>>,
}

/// A node's answer for its `prestateTracer`.
#[derive(Deserialize)]
struct Reply {
    result: Alloc,
}

pub(crate) fn read(path: &Path) -> Result<Genesis> {
    let text = read_text(path)?;
    let parse = || -> Result<Genesis> {
        let keys: BTreeMap<String, IgnoredAny> = serde_json::from_str(&text)?;
        if keys.contains_key("result") {
            return Ok(Genesis {
                alloc: serde_json::from_str::<Reply>(&text)?.result,
                ..Genesis::default()
            });
        }
        if keys.contains_key("alloc") || keys.contains_key("config") {
            let stray = keys.keys().find(|key| values::unchecked_address(key).is_ok());
            ensure!(
                stray.is_none() && keys.contains_key("alloc"),
                "in a genesis file, the accounts go under \"alloc\""
            );
            return Ok(serde_json::from_str(&text)?);
        }
        Ok(Genesis { alloc: serde_json::from_str(&text)?, ..Genesis::default() })
    };
    parse().with_context(|| path.display().to_string())
}

#[derive(Default, Deserialize)]
#[serde(from = "Entries<Text<Address>, AccountFields>")]
pub(crate) struct Alloc(pub InMemoryDatabase);

/// Unknown fields are refused, as a misspelt one would silently leave an account without it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an account")]
struct AccountFields {
    balance: Option<Number<U256>>,
    nonce: Option<Number<u64>>,
    code: Option<Text<Vec<u8>>>,
    storage: Option<Entries<Text<B256>, Text<B256>>>,
    secret_key: IgnoredAny,
    private_key: IgnoredAny,
    code_hash: IgnoredAny,
    #[serde(alias = "_comment")]
    comment: IgnoredAny,
}

impl From<Entries<Text<Address>, AccountFields>> for Alloc {
    fn from(Entries(accounts): Entries<Text<Address>, AccountFields>) -> Self {
        let account = |fields: AccountFields| {
            let slots = fields.storage.into_iter().flat_map(|Entries(slots)| slots);
            Account {
                nonce: fields.nonce.unwrap_or_default().0,
                balance: fields.balance.unwrap_or_default().0,
                code: fields.code.map(|Text(code)| code).unwrap_or_default().into(),
                storage: slots.map(|(Text(key), Text(value))| (key.into(), value.into())).collect(),
            }
        };
        Self(
            accounts
                .into_iter()
                .map(|(Text(address), fields)| (address, account(fields)))
                .collect(),
        )
    }
}

/// A JSON number of any size, or a string that holds one in decimal or `0x` hex.
#[derive(Clone, Copy, Default)]
pub(crate) struct Number<T>(pub T);

impl<'de, T: TryFrom<U256>> Deserialize<'de> for Number<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        values::number(if text == "0x" { "0" } else { text }).map(Self).map_err(D::Error::custom)
    }
}

/// A string of hex.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Text<T>(pub T);

pub(crate) trait FromHex: Sized {
    fn from_hex(text: &str) -> Result<Self>;
}

impl FromHex for Vec<u8> {
    fn from_hex(text: &str) -> Result<Self> {
        hex::decode(text)
    }
}

impl FromHex for Address {
    fn from_hex(text: &str) -> Result<Self> {
        values::unchecked_address(text)
    }
}

/// A slot or its value: a number, so leading zeros may be left out.
impl FromHex for B256 {
    fn from_hex(text: &str) -> Result<Self> {
        let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        ensure!(
            digits.is_some() || text.len() <= 1 || text.len() == 64,
            "{text:?} could be decimal or hex; write it in hex, with 0x"
        );
        let number = U256::from_str_radix(digits.unwrap_or(text), 16);
        Ok(number
            .ok()
            .with_context(|| format!("{text:?} is not a hex number of up to 32 bytes"))?
            .into())
    }
}

impl<'de, T: FromHex> Deserialize<'de> for Text<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::from_hex(&String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
    }
}

impl<T: fmt::Display> fmt::Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A JSON object in which no key comes twice, however it is spelt.
struct Entries<K, V>(BTreeMap<K, V>);

impl<'de, K: Deserialize<'de> + Ord + fmt::Display, V: Deserialize<'de>> Deserialize<'de>
    for Entries<K, V>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EntriesVisitor(PhantomData))
    }
}

struct EntriesVisitor<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de> + Ord + fmt::Display, V: Deserialize<'de>> Visitor<'de>
    for EntriesVisitor<K, V>
{
    type Value = Entries<K, V>;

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
        Ok(Entries(entries))
    }
}
