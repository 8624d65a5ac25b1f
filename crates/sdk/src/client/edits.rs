//! Setting a development chain's state without a transaction.

use std::path::PathBuf;

use alloy_primitives::{B256, U256};
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::{Code, evm::Contract};
use pila_debug::Vm;
use pila_ethereum::parse;
use pila_neo::wallet::Account;
use pila_neo_format::Dialect;
use serde_json::{Value, json};

use super::{Client, ethereum, keys::NeoKeys, n3::N3};
use crate::{CallRequest, TransactionOptions};

/// A change to a development chain's state. Values are text, as for a [`CallRequest`]. A `vm` of `None` is the
/// machine of the chain that has the contract or the account.
#[derive(Clone, Debug)]
#[allow(missing_docs)] // Each is the argument of `pila set` with its name.
pub enum Edit {
    /// Sets a slot on Ethereum, or a key on N3.
    Storage { contract: String, key: String, value: String, vm: Option<Vm> },
    /// Sets a balance in the smallest unit: of a token, or else of ether or GAS.
    Balance { account: String, amount: String, token: Option<String>, vm: Option<Vm> },
    /// Replaces a contract's code, and keeps its storage.
    Code { contract: String, code: Code, manifest: Option<PathBuf> },
}

impl Client {
    /// Makes an edit. A node must have its development methods, so not be a cluster's.
    pub fn edit(&self, edit: &Edit) -> Result<()> {
        self.connection.check_writable()?;
        match self.dialect_to_edit(edit)? {
            None => self.edit_ethereum(edit),
            Some(Dialect::N3) => {
                N3::new(&self.connection, &TransactionOptions::default(), NeoKeys::default())?
                    .edit(edit)
            }
            Some(Dialect::Legacy) => bail!("Legacy's state cannot be set"),
        }
    }

    fn dialect_to_edit(&self, edit: &Edit) -> Result<Option<Dialect>> {
        let of_contract = |contract: &str, vm| {
            self.dialect_of(&CallRequest {
                contract: contract.into(),
                vm,
                ..CallRequest::default()
            })
        };
        match edit {
            Edit::Code { code, .. } => Ok(code.dialect()),
            Edit::Storage { contract, vm, .. }
            | Edit::Balance { token: Some(contract), vm, .. } => of_contract(contract, *vm),
            Edit::Balance { vm: Some(vm), .. } => Ok(vm.dialect()),
            Edit::Balance { .. } if self.connection.store().is_none() => {
                Ok(self.connection.speaks_neo()?.then_some(Dialect::N3))
            }
            Edit::Balance { account, .. } => {
                let is_neos = account.len() == 34 || account == pila_neo::wallet::COMMITTEE;
                ensure!(
                    is_neos || Account::development(Dialect::N3, account).is_none(),
                    "{account} is an account on both Ethereum and N3; choose with --vm"
                );
                Ok(is_neos.then_some(Dialect::N3))
            }
        }
    }

    fn edit_ethereum(&self, edit: &Edit) -> Result<()> {
        let word = |text| parse::number::<U256>(text).map(B256::from);
        let (method, params) = match edit {
            Edit::Storage { contract, key, value, .. } => {
                let (slot, value) =
                    (word(key).context("the slot")?, word(value).context("the value")?);
                ("anvil_setStorageAt", json!([parse::address(contract)?, slot, value]))
            }
            Edit::Balance { account, amount, token, .. } => {
                let account = ethereum::account(&self.connection, account)?;
                let amount = parse::number::<U256>(amount).context("the amount")?;
                match token {
                    Some(token) => {
                        ("anvil_dealERC20", json!([account, parse::address(token)?, amount]))
                    }
                    None => ("anvil_setBalance", json!([account, amount])),
                }
            }
            Edit::Code { contract, code, manifest } => {
                ensure!(manifest.is_none(), "--manifest is for N3");
                let (bytes, is_creation) = Contract::load(code)?.bytecode(false)?;
                ensure!(
                    !is_creation,
                    "CODE has only creation code, and this needs the deployed code"
                );
                let bytes = alloy_primitives::Bytes::from(bytes);
                ("anvil_setCode", json!([parse::address(contract)?, bytes]))
            }
        };
        self.connection.request::<Value>(method, params).map(drop)
    }
}
