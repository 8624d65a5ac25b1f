//! `prestateTracer`: the state that a transaction needs, or what it changed.

use std::{collections::BTreeMap, io::Write};

use alloy_primitives::{Address, B256, Bytes, U256};
use pila_evm::{AccountChange, Evm, Execution, Transaction};
use serde::Serialize;

use super::{Accesses, Result, TracerConfig};
use crate::State;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    #[serde(skip_serializing_if = "Option::is_none")]
    balance: Option<U256>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nonce: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Bytes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code_hash: Option<B256>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    storage: BTreeMap<B256, B256>,
}

type Accounts = BTreeMap<Address, Account>;

pub(super) fn trace(
    evm: &mut Evm<State>,
    tx: &Transaction,
    config: TracerConfig,
    out: &mut impl Write,
) -> Result<Execution> {
    let mut accesses = Accesses::default();
    let execution = evm.trace(tx, &mut accesses)?;
    let state = &evm.database;
    if config.diff_mode {
        let [pre, post] = difference(state, &execution.changes, config)?;
        serde_json::to_writer(out, &BTreeMap::from([("pre", pre), ("post", post)]))?;
        return Ok(execution);
    }
    let Accesses { mut accessed, delegates, created } = accesses;
    // Authorities show only among the changes.
    let changed = execution.changes.iter().map(|change| change.address);
    for address in [tx.sender, evm.block.coinbase]
        .into_iter()
        .chain(tx.to.into_to())
        .chain(delegates)
        .chain(changed)
    {
        accessed.entry(address).or_default();
    }
    let mut accounts = Accounts::new();
    for (address, keys) in accessed {
        if config.include_empty || !created.contains(&address) || state.info(address)?.is_some() {
            accounts.insert(address, before(state, address, keys, config)?);
        }
    }
    serde_json::to_writer(out, &accounts)?;
    Ok(execution)
}

fn before(
    state: &State,
    address: Address,
    keys: impl IntoIterator<Item = U256>,
    config: TracerConfig,
) -> Result<Account> {
    let info = state.info(address)?.unwrap_or_default();
    let slot = |key: U256| Ok((key.into(), state.slot(address, key)?.into()));
    Ok(Account {
        balance: Some(info.balance),
        nonce: Some(info.nonce).filter(|&nonce| nonce > 0),
        code: Some(state.code_at(address)?.bytes().clone())
            .filter(|_| info.has_code() && !config.disable_code),
        code_hash: info.has_code().then_some(info.code_hash),
        storage: keys
            .into_iter()
            .filter(|_| !config.disable_storage)
            .map(slot)
            .collect::<Result<_>>()?,
    })
}

/// The changed accounts before, and their changed fields after. Neither shows a slot that is zero.
fn difference(
    state: &State,
    changes: &[AccountChange],
    config: TracerConfig,
) -> Result<[Accounts; 2]> {
    let mut pre = Accounts::new();
    let mut post = Accounts::new();
    for AccountChange { address, before: old, after, code, storage } in changes {
        if old.is_some() || code.is_none() {
            let keys = storage.iter().filter(|slot| !slot.before.is_zero()).map(|slot| slot.key);
            pre.insert(*address, before(state, *address, keys, config)?);
        }
        let (old, Some(new)) = (old.unwrap_or_default(), after) else { continue };
        let slots = storage.iter().filter(|slot| !slot.after.is_zero() && !config.disable_storage);
        let account = Account {
            balance: Some(new.balance).filter(|&balance| balance != old.balance),
            nonce: Some(new.nonce).filter(|&nonce| nonce != old.nonce),
            code: code.as_ref().filter(|_| !config.disable_code).map(|code| code.bytes().clone()),
            code_hash: code.as_ref().map(pila_evm::Code::hash),
            storage: slots.map(|slot| (slot.key.into(), slot.after.into())).collect(),
        };
        post.insert(*address, account);
    }
    Ok([pre, post])
}
