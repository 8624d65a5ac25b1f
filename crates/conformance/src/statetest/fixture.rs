//! The format of Ethereum's state tests.

use std::{collections::BTreeMap, path::Path};

use alloy_primitives::{Address, B256, Bytes, U256};
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::files::read_text;
use pila_ethereum::{Key, genesis::Alloc, parse, parse::Number};
use pila_evm::{
    AccessList, AccessListItem, Authorization, Blobs, Block, Fork, InMemoryDatabase,
    SignedAuthorization, Transaction,
};
use serde::{Deserialize, Deserializer, de::Error};

/// A state, a family of transactions, and the expected result of each on each fork.
#[derive(Deserialize)]
#[serde(expecting = "a state test")]
pub struct Test {
    env: Env,
    pre: Alloc,
    transaction: Transactions,
    post: BTreeMap<String, Vec<Expectation>>,
}

/// One transaction of a test on one fork.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// The test's name.
    pub name: &'a str,
    /// The fork, as the file spells it.
    pub fork_name: &'a str,
    /// Its place among the fork's cases.
    pub index: usize,
    pub(super) test: &'a Test,
    pub(super) expected: &'a Expectation,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Expectation {
    indexes: Indexes,
    pub hash: B256,
    pub logs: B256,
    pub expect_exception: Option<String>,
}

#[derive(Deserialize)]
struct Indexes {
    data: usize,
    gas: usize,
    value: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Env {
    current_coinbase: Address,
    current_gas_limit: Number<u64>,
    current_number: Number<u64>,
    current_timestamp: Number<u64>,
    current_difficulty: Option<Number<U256>>,
    current_base_fee: Option<Number<u64>>,
    current_random: Option<Number<U256>>,
    current_excess_blob_gas: Option<Number<u64>>,
    slot_number: Option<Number<u64>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transactions {
    sender: Option<Address>,
    secret_key: Option<String>,
    to: Option<String>,
    nonce: Unbounded,
    chain_id: Option<Unbounded>,
    gas_price: Option<Unbounded>,
    max_fee_per_gas: Option<Unbounded>,
    max_priority_fee_per_gas: Option<Unbounded>,
    max_fee_per_blob_gas: Option<Unbounded>,
    blob_versioned_hashes: Option<Vec<B256>>,
    authorization_list: Option<Vec<AuthorizationFields>>,
    access_lists: Option<Vec<Option<Vec<AccessFields>>>>,
    data: Vec<Bytes>,
    gas_limit: Vec<Unbounded>,
    value: Vec<Unbounded>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AccessFields {
    address: Address,
    storage_keys: Vec<B256>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AuthorizationFields {
    chain_id: Unbounded,
    address: Address,
    nonce: Unbounded,
    y_parity: Option<Unbounded>,
    v: Option<Unbounded>,
    r: Unbounded,
    s: Unbounded,
}

/// A number that a test may make too large on purpose. `None` if it passes 256 bits.
#[derive(Clone, Copy)]
struct Unbounded(Option<U256>);

impl<'de> Deserialize<'de> for Unbounded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text =
            <&serde_json::value::RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        let text = text.trim_start_matches("0x:bigint ");
        let is_hex = text
            .strip_prefix("0x")
            .is_some_and(|digits| digits.bytes().all(|c| c.is_ascii_hexdigit()));
        if is_hex {
            Ok(Self(text.parse().ok()))
        } else {
            parse::number(text).map(|n| Self(Some(n))).map_err(D::Error::custom)
        }
    }
}

impl Unbounded {
    fn get<T: TryFrom<U256>>(self, field: &str) -> Result<T> {
        self.0
            .and_then(|number| number.try_into().ok())
            .with_context(|| format!("its {field} is too large"))
    }
}

/// The tests of a file, by name.
pub fn read(path: &Path) -> Result<BTreeMap<String, Test>> {
    let text = read_text(path)?;
    let parse = || {
        let tests: BTreeMap<String, Test> =
            serde_json::from_str(&text).context("it is not a state test")?;
        for (name, test) in &tests {
            test.check().with_context(|| name.clone())?;
        }
        ensure!(
            tests.iter().any(|(name, test)| test.cases(name).next().is_some()),
            "it holds no test cases"
        );
        Ok(tests)
    };
    parse().with_context(|| path.display().to_string())
}

impl Test {
    /// All its cases, fork by fork.
    pub fn cases<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Case<'a>> {
        self.post.iter().flat_map(move |(fork_name, cases)| {
            cases.iter().enumerate().map(move |(index, expected)| Case {
                name,
                fork_name,
                index,
                test: self,
                expected,
            })
        })
    }

    fn check(&self) -> Result<()> {
        let tx = &self.transaction;
        tx.sender()?;
        tx.recipient()?;
        ensure!(
            tx.gas_price.or(tx.max_fee_per_gas).is_some(),
            "the transaction has no gasPrice or maxFeePerGas"
        );
        for Case { fork_name, index, expected, .. } in self.cases("") {
            let Indexes { data, gas, value } = expected.indexes;
            let is_in_range =
                data < tx.data.len() && gas < tx.gas_limit.len() && value < tx.value.len();
            ensure!(
                is_in_range,
                "the indexes of {fork_name}'s case {index} point past the transaction's lists"
            );
        }
        Ok(())
    }
}

impl Transactions {
    fn sender(&self) -> Result<Address> {
        match (self.sender, &self.secret_key) {
            (Some(sender), _) => Ok(sender),
            (None, Some(secret)) => {
                let key = secret.parse().ok().and_then(Key::new);
                Ok(key.context("the transaction's secretKey is not a key")?.address())
            }
            (None, None) => bail!("the transaction has no sender or secretKey"),
        }
    }

    fn recipient(&self) -> Result<Option<Address>> {
        Ok(self
            .to
            .as_deref()
            .filter(|to| !to.is_empty())
            .map(parse::unchecked_address)
            .transpose()?)
    }
}

impl<'a> Case<'a> {
    /// The state before.
    pub fn state(&self) -> &'a InMemoryDatabase {
        &self.test.pre.0
    }

    /// The block. The rules leave out the fields that the fork does not have.
    pub fn block(&self, fork: Fork) -> Block {
        let env = &self.test.env;
        let excess_blob_gas = env.current_excess_blob_gas.unwrap_or_default().0;
        Block {
            number: env.current_number.0,
            timestamp: env.current_timestamp.0,
            coinbase: env.current_coinbase,
            gas_limit: env.current_gas_limit.0,
            base_fee: env.current_base_fee.unwrap_or_default().0,
            difficulty: env.current_difficulty.unwrap_or_default().0,
            prevrandao: env.current_random.unwrap_or_default().0.into(),
            blob_base_fee: fork
                .rules()
                .blobs
                .map_or(U256::ONE, |blobs| blobs.base_fee(excess_blob_gas)),
            slot_number: env.slot_number.unwrap_or_default().0,
        }
    }

    /// Fails if a field is too large for any transaction, which some tests intend.
    pub fn transaction(&self) -> Result<Transaction> {
        let tx = &self.test.transaction;
        let at = &self.expected.indexes;
        let access_list =
            tx.access_lists.as_ref().and_then(|lists| lists.get(at.data)?.as_ref()).map(|items| {
                let item = |item: &AccessFields| AccessListItem {
                    address: item.address,
                    storage_keys: item.storage_keys.clone(),
                };
                AccessList(items.iter().map(item).collect())
            });
        let blobs = tx.max_fee_per_blob_gas.map(|fee| {
            anyhow::Ok(Blobs {
                hashes: tx.blob_versioned_hashes.clone().unwrap_or_default(),
                max_fee: fee.get("blob fee")?,
            })
        });
        let authorizations = tx
            .authorization_list
            .as_ref()
            .map(|list| list.iter().map(AuthorizationFields::signed).collect());
        Ok(Transaction {
            sender: tx.sender()?,
            to: tx.recipient()?.into(),
            value: tx.value[at.value].get("value")?,
            input: tx.data[at.data].clone(),
            gas_limit: tx.gas_limit[at.gas].get("gas limit")?,
            gas_price: tx
                .max_fee_per_gas
                .or(tx.gas_price)
                .map_or(Ok(0), |price| price.get("gas price"))?,
            nonce: Some(tx.nonce.get("nonce")?),
            chain_id: tx.chain_id.map(|id| id.get("chain id")).transpose()?.filter(|&id| id != 0),
            access_list,
            max_priority_fee: tx
                .max_priority_fee_per_gas
                .map(|fee| fee.get("priority fee"))
                .transpose()?,
            blobs: blobs.transpose()?,
            authorizations: authorizations.transpose()?,
        })
    }
}

impl AuthorizationFields {
    fn signed(&self) -> Result<SignedAuthorization> {
        let chain_id = self.chain_id.get("authorization's chain id")?;
        let nonce = self.nonce.get("authorization's nonce")?;
        let parity = self
            .y_parity
            .or(self.v)
            .context("an authorization has no yParity")?
            .get("authorization's parity")?;
        let r = self.r.get("authorization's r")?;
        let s = self.s.get("authorization's s")?;
        Ok(SignedAuthorization::new_unchecked(
            Authorization { chain_id, address: self.address, nonce },
            parity,
            r,
            s,
        ))
    }
}
