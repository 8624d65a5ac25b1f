//! Who signs a transaction on either of Neo's chains.

use anyhow::{Context, Result, bail, ensure};
use pila_neo::wallet::{Account, COMMITTEE, Wallet, WalletFile};
use pila_neo_format::{Dialect, Hash160};

use super::keys::NeoKeys;
use crate::{
    TransactionOptions,
    neo::accounts::{self, NamedSigners},
};

/// The accounts that a request names, and the keys at hand for them.
pub(super) struct Signers {
    dialect: Dialect,
    wallet: Wallet,
    pub named: NamedSigners,
}

/// A label in the user's own wallet comes before the development account of that name.
fn labelled_or_named(dialect: Dialect, file: &WalletFile, text: &str) -> Result<Hash160> {
    match file.labelled(text)[..] {
        [] => accounts::parse(dialect, text),
        [only] => Ok(only),
        _ => bail!(
            "several of the wallet's accounts have the label {text:?}; name one by its address"
        ),
    }
}

impl Signers {
    pub(super) fn new(
        dialect: Dialect,
        options: &TransactionOptions,
        keys: NeoKeys,
    ) -> Result<Self> {
        let name_all = |default: Option<Hash160>, account: &dyn Fn(&str) -> Result<Hash160>| {
            let default = default.map_or(COMMITTEE.to_owned(), |hash| hash.to_address(dialect));
            let sender = options.from.as_ref().unwrap_or(&default);
            NamedSigners::parse(dialect, ("--from", sender), &options.signer, account)
        };
        let (wallet, named) = match keys {
            NeoKeys::Plain(keys) => {
                ensure!(
                    dialect == Dialect::N3 || keys.len() < 2,
                    "on Legacy, --key-file takes one key"
                );
                let wallet = Wallet::new(dialect, keys);
                let own = wallet.accounts();
                let named = name_all(own.first().map(Account::hash), &|text| {
                    accounts::parse(dialect, text)
                })?;
                ensure!(
                    own.is_empty() || own.iter().any(|own| named.accounts.contains(&own.hash())),
                    "neither --from nor --signer is the key's account"
                );
                (wallet, named)
            }
            NeoKeys::Encrypted { file, name, password } => {
                let default =
                    file.default_account().with_context(|| format!("{name} has no keys"))?;
                let named =
                    name_all(Some(default), &|text| labelled_or_named(dialect, &file, text))?;
                let unlocked =
                    named.accounts.iter().filter_map(|&it| file.unlock(it, &password).transpose());
                let own = unlocked.collect::<Result<Vec<_>, _>>().context(name.clone())?;
                ensure!(!own.is_empty(), "neither --from nor --signer is an account of {name}");
                (Wallet::of_accounts(dialect, own), named)
            }
        };
        Ok(Self { dialect, wallet, named })
    }

    /// The account with this script hash, with its keys.
    pub(super) fn account(&self, hash: Hash160) -> Result<Account> {
        self.wallet.account(hash).with_context(|| {
            format!(
                "there is no key for {}; give --key-file or --wallet",
                hash.to_address(self.dialect)
            )
        })
    }
}
