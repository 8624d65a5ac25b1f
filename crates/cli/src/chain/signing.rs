//! Who signs on either of Neo's chains.

use anyhow::{Context, Result, ensure};
use pila_neo::{Key, n3::Account};
use pila_neo_format::{Dialect, Hash160};

use crate::{cli::chain::TargetArgs, neo::accounts};

pub(super) struct Signing {
    dialect: Dialect,
    own: Option<Account>,
    /// The sender first.
    pub accounts: Vec<Hash160>,
}

impl Signing {
    pub(super) fn new(dialect: Dialect, args: &TargetArgs, key: Option<Key>) -> Result<Self> {
        let own = key.map(|key| accounts::of_key(dialect, key));
        let sender = match (&args.from, &own) {
            (None, Some(own)) => own.hash(),
            (from, _) => accounts::parse(dialect, from.as_deref().unwrap_or(accounts::COMMITTEE))
                .context("--from")?,
        };
        let accounts = accounts::signing(dialect, sender, &args.signer)?;
        ensure!(
            own.as_ref().is_none_or(|own| accounts.contains(&own.hash())),
            "neither --from nor --signer is the key's account"
        );
        Ok(Self { dialect, own, accounts })
    }

    /// The key for one of its accounts.
    pub(super) fn key_of(&self, hash: Hash160) -> Result<Account> {
        let own = self.own.clone().filter(|own| own.hash() == hash);
        let found = own.or_else(|| Some(accounts::find(self.dialect, hash)?.1));
        found.with_context(|| {
            format!("there is no key for {}; give --key-file", hash.to_address(self.dialect))
        })
    }
}
