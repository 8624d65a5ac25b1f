//! Reading and writing any account.

use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes, U256};
use anyhow::{Result, ensure};
use pila_evm::{AccountInfo, Code};

use super::{
    keys::Wallet,
    table::{Context, Table},
};

impl Context<'_, '_, '_> {
    /// Reads an account, and warms it.
    pub(super) fn account(&mut self, address: Address) -> Result<AccountInfo> {
        self.state.set_warm(address, true)?;
        Ok(self.state.account(address)?)
    }

    /// As in forge, the change outlasts a revert of the frame that makes it.
    fn edit_account(
        &mut self,
        address: Address,
        change: impl FnOnce(&mut AccountInfo),
    ) -> Result<()> {
        let mut info = self.account(address)?;
        change(&mut info);
        Ok(self.state.set_unjournaled(address, info.balance, info.nonce)?)
    }

    fn refuse_precompile(&self, address: Address) -> Result<()> {
        let precompiles = self.hook.host.settings.rules.precompiles;
        ensure!(
            !precompiles.iter().any(|it| it.address() == address),
            "cannot use precompile {address} as an argument"
        );
        Ok(())
    }

    fn warm_slot(&mut self, address: Address, key: U256) -> Result<()> {
        self.state.set_warm(address, true)?;
        Ok(self.state.set_slot_warm(address, key, true)?)
    }

    pub(super) fn store(&mut self, address: Address, key: U256, value: U256) -> Result<()> {
        self.warm_slot(address, key)?;
        Ok(self.state.set_storage(address, key, value)?)
    }

    /// The keys of the account's slots that have been written or loaded.
    fn known_slots(&self, address: Address) -> Vec<U256> {
        let loaded = self.state.loaded().slots.into_iter().filter(|it| it.address == address);
        let written = self.hook.database.0.borrow().written_storage(address).into_keys();
        loaded.map(|it| it.key).chain(written).collect()
    }

    fn copy_storage(&mut self, from: Address, to: Address) -> Result<()> {
        self.account(from)?;
        self.account(to)?;
        let warm: Vec<_> = self
            .state
            .loaded()
            .slots
            .into_iter()
            .filter(|it| it.address == from && it.is_warm)
            .collect();
        for key in [self.known_slots(from), self.known_slots(to)].concat() {
            let value = self.state.storage(from, key)?;
            self.state.set_storage(to, key, value)?;
        }
        Ok(warm.iter().try_for_each(|slot| self.state.set_slot_warm(to, slot.key, true))?)
    }

    /// Warms or cools one slot of an account, or all. As in forge, that has no effect on a slot not yet loaded.
    fn set_slots_warm(&mut self, address: Address, key: Option<B256>, is_warm: bool) -> Result<()> {
        for slot in self.state.loaded().slots {
            if slot.address == address && key.is_none_or(|key| key == B256::from(slot.key)) {
                self.state.set_slot_warm(address, slot.key, is_warm)?;
            }
        }
        Ok(())
    }

    pub(super) fn label(&mut self, address: Address, label: String) {
        let labels = &mut self.hook.cheats.labels;
        if labels.get(&address) != Some(&label) {
            Arc::make_mut(labels).insert(address, label);
        }
    }
}

pub(super) fn register(table: &mut Table) {
    table.add("deal", |cx, (account, balance): (Address, U256)| {
        cx.edit_account(account, |it| it.balance = balance)
    });
    table.add("getNonce", |cx, (account,): (Address,)| Ok(cx.account(account)?.nonce));
    table.add("getNonce", |cx, (wallet,): (Wallet,)| Ok(cx.account(wallet.0)?.nonce));
    table.add("setNonce", |cx, (account, nonce): (Address, u64)| {
        let current = cx.account(account)?.nonce;
        ensure!(
            nonce >= current,
            "new nonce ({nonce}) must be equal to or higher than the account's ({current})"
        );
        cx.edit_account(account, |it| it.nonce = nonce)
    });
    table.add("setNonceUnsafe", |cx, (account, nonce): (Address, u64)| {
        cx.edit_account(account, |it| it.nonce = nonce)
    });
    table.add("resetNonce", |cx, (account,): (Address,)| {
        cx.edit_account(account, |it| it.nonce = it.has_code().into())
    });
    table.add("etch", |cx, (account, code): (Address, Bytes)| {
        cx.refuse_precompile(account)?;
        cx.account(account)?;
        let code = Code::new(code);
        let is_malformed = code.bytes().starts_with(&[0xef, 0x01]) && code.delegate().is_none();
        ensure!(!is_malformed, "code that starts with 0xef01 must be a delegation");
        Ok(cx.state.set_code(account, code)?)
    });

    table.add("load", |cx, (account, key): (Address, B256)| {
        cx.refuse_precompile(account)?;
        cx.warm_slot(account, key.into())?;
        Ok(cx.state.storage(account, key.into())?)
    });
    table.add("store", |cx, (account, key, value): (Address, B256, B256)| {
        cx.refuse_precompile(account)?;
        cx.store(account, key.into(), value.into())
    });
    table.add("copyStorage", |cx, (from, to): (Address, Address)| cx.copy_storage(from, to));
    table.add("cloneAccount", |cx, (from, to): (Address, Address)| {
        let info = cx.account(from)?;
        cx.edit_account(to, |it| *it = info)?;
        let code = cx.state.code(from)?;
        cx.state.set_code(to, code)?;
        cx.copy_storage(from, to)
    });

    table.add("warmSlot", |cx, (account, key): (Address, B256)| {
        cx.set_slots_warm(account, Some(key), true)
    });
    table.add("coolSlot", |cx, (account, key): (Address, B256)| {
        cx.set_slots_warm(account, Some(key), false)
    });
    table.add("cool", |cx, (account,): (Address,)| cx.set_slots_warm(account, None, false));

    table.add("label", |cx, (account, label): (Address, String)| {
        cx.label(account, label);
        Ok(())
    });
    table.add("getLabel", |cx, (account,): (Address,)| {
        Ok(cx
            .hook
            .cheats
            .labels
            .get(&account)
            .cloned()
            .unwrap_or_else(|| format!("unlabeled:{account}")))
    });
}
