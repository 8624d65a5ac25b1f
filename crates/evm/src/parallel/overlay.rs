//! The changes of committed transactions, to be read in front of a database that lacks them.
//!
//! Every lookup returns `None` for what the database must be asked for. The overlay can also keep a slow
//! database's answers.

use alloy_primitives::{
    Address, B256, U256,
    map::{AddressMap, B256Map, HashMap},
};

use crate::{AccountChange, AccountInfo, Code};

#[derive(Default)]
pub(super) struct Overlay {
    accounts: AddressMap<OverlayAccount>,
    codes: B256Map<Code>,
}

#[derive(Default)]
pub(super) struct OverlayAccount {
    pub info: Option<AccountInfo>,
    /// The account was absent or deployed at some time, so none of the database's slots count.
    is_wiped: bool,
    storage: HashMap<U256, U256>,
}

impl Overlay {
    pub(super) fn apply(&mut self, changes: &[AccountChange]) {
        for change in changes {
            let account = self.accounts.entry(change.address).or_default();
            account.info = change.after;
            if change.before.is_none() || change.after.is_none() || change.is_deployment() {
                account.is_wiped = true;
                account.storage = HashMap::default();
            }
            account.storage.extend(change.storage.iter().map(|slot| (slot.key, slot.after)));
            self.codes.extend(change.code.iter().map(|code| (code.hash(), code.clone())));
        }
    }

    /// Keeps the database's answer for an account that [`Self::account`] has just lacked.
    pub(super) fn keep_account(&mut self, address: Address, info: Option<AccountInfo>) {
        self.accounts.insert(address, OverlayAccount { info, ..OverlayAccount::default() });
    }

    /// The same for a slot, if its account is here.
    pub(super) fn keep_slot(&mut self, address: Address, key: U256, value: U256) {
        if let Some(account) = self.accounts.get_mut(&address) {
            account.storage.insert(key, value);
        }
    }

    #[inline]
    pub(super) fn account(&self, address: Address) -> Option<&OverlayAccount> {
        self.accounts.get(&address)
    }

    #[inline]
    pub(super) fn code(&self, hash: B256) -> Option<Code> {
        self.codes.get(&hash).cloned()
    }
}

impl OverlayAccount {
    #[inline]
    pub(super) fn slot(&self, key: U256) -> Option<U256> {
        self.storage.get(&key).copied().or(self.is_wiped.then_some(U256::ZERO))
    }

    /// The EVM asks this only of an account without nonce or code. No transaction can have cleared the
    /// database's slots of such an account one by one, as that takes code, and code is removed only
    /// with the whole account or with a higher nonce.
    pub(super) fn has_storage(&self) -> Option<bool> {
        let has_slot = self.storage.values().any(|value| !value.is_zero());
        (has_slot || self.is_wiped).then_some(has_slot)
    }
}
