//! Setting storage, balances and code on an N3 chain.

use anyhow::{Context, Result};
use pila_artifacts::neo::Program;
use pila_neo::n3::rpc::views::base64;
use pila_neo_format::{Dialect, Hash160};
use serde_json::{Value as Json, json};

use super::N3;
use crate::{
    Edit,
    neo::{accounts, arguments, scripts::nef_of},
};

impl N3<'_> {
    /// An account, or else a contract by its name.
    fn account_or_contract(&self, text: &str) -> Result<Hash160> {
        accounts::parse(Dialect::N3, text).or_else(|error| self.hash_of(text).map_err(|_| error))
    }

    pub(in crate::client) fn edit(&self, edit: &Edit) -> Result<()> {
        let stored = |text| arguments::stored_bytes(text, &|name| self.hash_of(name));
        let (method, params) = match edit {
            Edit::Storage { contract, key, value, .. } => {
                let key = stored(key)
                    .and_then(|key| key.context("it cannot be null"))
                    .context("the key")?;
                let value = stored(value).context("the value")?;
                (
                    "pila_setStorage",
                    json!([self.hash_of(contract)?, base64(key), value.map(base64)]),
                )
            }
            Edit::Balance { account, amount, token, .. } => {
                let amount = arguments::whole_number(amount).with_context(|| {
                    format!(
                        "{amount:?} is not a whole number; give it in the token's smallest unit"
                    )
                })?;
                let token = token.as_deref().map(|token| self.hash_of(token)).transpose()?;
                (
                    "pila_setBalance",
                    json!([self.account_or_contract(account)?, amount.to_string(), token]),
                )
            }
            Edit::Code { contract, code, manifest } => {
                let program = Program::load(code, Dialect::N3, true, &self.connection.notices)?;
                let manifest = program.manifest(manifest.as_deref())?.map(|it| it.to_json());
                let nef = base64(nef_of(&program).to_bytes()?);
                ("pila_setCode", json!([self.account_or_contract(contract)?, nef, manifest]))
            }
        };
        self.connection.neo_request::<Json>(method, params).map(drop)
    }
}
