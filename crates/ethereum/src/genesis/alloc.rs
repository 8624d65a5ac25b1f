//! The accounts of a genesis file. State tests and `t8n` use the same form.

use alloy_primitives::{Address, B256, U256};
use pila_evm::{Account, InMemoryDatabase};
use serde::{Deserialize, de::IgnoredAny};

use crate::parse::{Hex, Number, UniqueKeys};

/// Accounts by address, in the JSON that geth calls `alloc`.
#[derive(Default, Deserialize)]
#[serde(from = "UniqueKeys<Hex<Address>, AccountFields>")]
pub struct Alloc(pub InMemoryDatabase);

/// Unknown fields are refused, as a misspelt one would silently leave an account without it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an account")]
struct AccountFields {
    balance: Option<Number<U256>>,
    nonce: Option<Number<u64>>,
    code: Option<Hex<Vec<u8>>>,
    storage: Option<UniqueKeys<Hex<B256>, Hex<B256>>>,
    secret_key: IgnoredAny,
    private_key: IgnoredAny,
    code_hash: IgnoredAny,
    #[serde(alias = "_comment")]
    comment: IgnoredAny,
}

impl From<UniqueKeys<Hex<Address>, AccountFields>> for Alloc {
    fn from(UniqueKeys(accounts): UniqueKeys<Hex<Address>, AccountFields>) -> Self {
        let account = |fields: AccountFields| {
            let slots = fields.storage.into_iter().flat_map(|UniqueKeys(slots)| slots);
            Account {
                nonce: fields.nonce.unwrap_or_default().0,
                balance: fields.balance.unwrap_or_default().0,
                code: fields.code.map(|Hex(code)| code).unwrap_or_default().into(),
                storage: slots.map(|(Hex(key), Hex(value))| (key.into(), value.into())).collect(),
            }
        };
        Self(
            accounts.into_iter().map(|(Hex(address), fields)| (address, account(fields))).collect(),
        )
    }
}
