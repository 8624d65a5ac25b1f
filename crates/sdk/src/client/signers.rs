//! Who signs a transaction on either of Neo's chains.

use anyhow::{Context, Result, ensure};
use pila_neo::{
    Key,
    wallet::{Account, COMMITTEE, Wallet},
};
use pila_neo_format::{Dialect, Hash160};

use crate::{TransactionOptions, neo::accounts};

/// The accounts that a request names, and the keys at hand for them.
pub(super) struct Signers {
    dialect: Dialect,
    wallet: Wallet,
    /// The sender is the first.
    pub accounts: Vec<Hash160>,
}

impl Signers {
    pub(super) fn new(
        dialect: Dialect,
        options: &TransactionOptions,
        keys: Vec<Key>,
    ) -> Result<Self> {
        ensure!(dialect == Dialect::N3 || keys.len() < 2, "on Legacy, --key-file takes one key");
        let wallet = Wallet::new(dialect, keys);
        let own = wallet.accounts();
        let sender = match (&options.from, own.first()) {
            (None, Some(own)) => own.hash(),
            (from, _) => {
                accounts::parse(dialect, from.as_deref().unwrap_or(COMMITTEE)).context("--from")?
            }
        };
        let accounts = accounts::signing_accounts(dialect, sender, &options.signer)?;
        ensure!(
            own.is_empty() || own.iter().any(|own| accounts.contains(&own.hash())),
            "neither --from nor --signer is the key's account"
        );
        Ok(Self { dialect, wallet, accounts })
    }

    /// The account with this script hash, with its keys.
    pub(super) fn account(&self, hash: Hash160) -> Result<Account> {
        self.wallet.account(hash).with_context(|| {
            format!("there is no key for {}; give --key-file", hash.to_address(self.dialect))
        })
    }
}
