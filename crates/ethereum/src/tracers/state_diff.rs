//! Parity's `stateDiff`: each field of each account that a transaction changed.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, U64};
use pila_evm::AccountChange;
use serde::Serialize;
use serde_json::{Value, json};

use super::Result;
use crate::State;

/// `state` is the state before the changes.
pub fn state_diff(state: &State, changes: &[AccountChange]) -> Result<BTreeMap<Address, Value>> {
    let mut accounts = BTreeMap::new();
    for AccountChange { address, before, after, code, storage } in changes {
        if before == after && storage.is_empty() {
            continue;
        }
        let old_code = state.code_at(*address)?;
        let new_code = code.as_ref().unwrap_or(&old_code);
        let slots = storage.iter().map(|slot| {
            let old = before.map(|_| B256::from(slot.before));
            (B256::from(slot.key), change(old, after.map(|_| B256::from(slot.after))))
        });
        let account = json!({
            "balance": change(before.map(|it| it.balance), after.map(|it| it.balance)),
            "nonce": change(before.map(|it| U64::from(it.nonce)), after.map(|it| U64::from(it.nonce))),
            "code": change(before.map(|_| old_code.bytes()), after.map(|_| new_code.bytes())),
            "storage": slots.collect::<BTreeMap<_, _>>(),
        });
        accounts.insert(*address, account);
    }
    Ok(accounts)
}

/// `None` stands for an account that does not exist.
fn change<T: PartialEq + Serialize>(old: Option<T>, new: Option<T>) -> Value {
    match (old, new) {
        (None, Some(new)) => json!({ "+": new }),
        (Some(old), None) => json!({ "-": old }),
        (Some(old), Some(new)) if old != new => json!({ "*": { "from": old, "to": new } }),
        _ => json!("="),
    }
}
