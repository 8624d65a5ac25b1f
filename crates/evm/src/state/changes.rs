//! The difference that a transaction makes.

use alloy_primitives::{Address, U256};

use crate::{AccountInfo, Code};

/// One account, before and after a transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccountChange {
    /// Which account.
    pub address: Address,
    /// `None` if it did not exist.
    pub before: Option<AccountInfo>,
    /// `None` if it is removed, with all its storage.
    pub after: Option<AccountInfo>,
    /// Its new code, if that changed.
    pub code: Option<Code>,
    /// The slots that changed, in the order of their first access.
    pub storage: Vec<SlotChange>,
}

impl AccountChange {
    /// Whether a contract was deployed here. It then has no slots but those in [`Self::storage`], even if
    /// the database could not tell that the account had some.
    pub fn is_deployment(&self) -> bool {
        self.code.as_ref().is_some_and(|code| !code.bytes().is_empty() && code.delegate().is_none())
    }
}

/// One slot, before and after a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotChange {
    /// Which slot.
    pub key: U256,
    /// Its old value.
    pub before: U256,
    /// Its new value.
    pub after: U256,
}

/// What a transaction accessed and left as it was, also in calls that failed. With its changes, this is
/// its part of a block access list (EIP-7928). An entry of its own access list counts only if it is used.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StateReads {
    /// The accounts that have no [`AccountChange`].
    pub accounts: Vec<Address>,
    /// The slots that have no [`SlotChange`], each with its account.
    pub slots: Vec<(Address, U256)>,
}
