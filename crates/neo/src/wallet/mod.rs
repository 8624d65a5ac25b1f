//! Accounts and their private keys, on either chain.

mod nep6;

pub use nep6::{WalletError, WalletFile};
use pila_neo_format::{Dialect, Hash160, hash160};

use crate::{Key, PublicKey, Witness, n3::Settings};

/// The name of the development account that has all of N3's NEO and GAS at genesis.
pub const COMMITTEE: &str = "committee";

/// The names of the other development accounts.
pub const NAMES: [&str; 5] = ["alice", "bob", "carol", "dave", "erin"];

/// An account's verification script, with the private keys that satisfy it.
#[derive(Clone)]
pub struct Account {
    dialect: Dialect,
    /// In the order in which the script checks their signatures. There is at least one.
    keys: Vec<Key>,
    verification: Vec<u8>,
}

impl Account {
    /// A key's single-signature account on N3.
    pub fn new(key: Key) -> Self {
        Self::single(Dialect::N3, key)
    }

    /// A key's single-signature account on either chain.
    pub fn single(dialect: Dialect, key: Key) -> Self {
        Self { dialect, verification: key.public().script(dialect), keys: vec![key] }
    }

    /// The N3 account that needs `threshold` of these keys. `None` unless that is at least one, and at
    /// most all.
    pub fn multisig(threshold: usize, keys: &[Key]) -> Option<Self> {
        let mut keys = keys.to_vec();
        keys.sort_by_key(Key::public);
        let public: Vec<_> = keys.iter().map(Key::public).collect();
        let keys = keys.get(..threshold).filter(|it| !it.is_empty())?.to_vec();
        let verification = PublicKey::multisig_script(threshold, &public);
        Some(Self { dialect: Dialect::N3, keys, verification })
    }

    /// The account of N3's default committee, which has all NEO and GAS at genesis. The committee's
    /// one member is also the validator.
    pub fn committee() -> Self {
        let key = Settings::development_key();
        let verification = PublicKey::quorum_script(&[key.public()]);
        Self { dialect: Dialect::N3, keys: vec![key], verification }
    }

    /// The development account with this name, in any letter case and with or without an `@`.
    /// Everyone knows these accounts' keys.
    pub fn development(dialect: Dialect, name: &str) -> Option<Self> {
        match &name.trim_start_matches('@').to_lowercase()[..] {
            COMMITTEE if dialect == Dialect::N3 => Some(Self::committee()),
            COMMITTEE => Some(Self::single(dialect, Settings::development_key())),
            name if NAMES.contains(&name) => {
                Some(Self::single(dialect, Key::of_text(&format!("pila {name}"))))
            }
            _ => None,
        }
    }

    /// Every development account, with its name.
    pub fn all_development(dialect: Dialect) -> impl Iterator<Item = (&'static str, Self)> {
        let names = [COMMITTEE].into_iter().chain(NAMES);
        names.filter_map(move |name| Some((name, Self::development(dialect, name)?)))
    }

    /// The development account with this script hash, and its name.
    pub fn find_development(dialect: Dialect, hash: Hash160) -> Option<(&'static str, Self)> {
        Self::all_development(dialect).find(|(_, account)| account.hash() == hash)
    }

    /// Its key, or the first of its keys.
    pub fn key(&self) -> &Key {
        &self.keys[0]
    }

    /// Its script hash, which its address encodes.
    pub fn hash(&self) -> Hash160 {
        hash160(&self.verification)
    }

    /// Its witness without signatures, which is enough to calculate a network fee.
    pub fn unsigned(&self) -> Witness {
        Witness { invocation: Vec::new(), verification: self.verification.clone() }
    }

    /// Its witness for the signed data of a transaction or a block.
    pub fn witness(&self, data: &[u8]) -> Witness {
        let pushes = self.keys.iter().map(|key| key.witness(self.dialect, data, Vec::new()));
        Witness { invocation: pushes.flat_map(|it| it.invocation).collect(), ..self.unsigned() }
    }
}

/// The accounts that some private keys can sign for, beside the development accounts.
pub struct Wallet {
    dialect: Dialect,
    accounts: Vec<Account>,
}

impl Wallet {
    /// A wallet with exactly these accounts.
    pub fn of_accounts(dialect: Dialect, accounts: Vec<Account>) -> Self {
        Self { dialect, accounts }
    }

    /// A wallet with every account that belongs to these keys alone: on N3, their multi-signature
    /// accounts of every threshold too.
    pub fn new(dialect: Dialect, mut keys: Vec<Key>) -> Self {
        keys.sort_by_key(Key::public);
        keys.dedup_by_key(|key| key.public());
        let multisig =
            |threshold| Account::multisig(threshold, &keys).filter(|_| dialect == Dialect::N3);
        let default = match &keys[..] {
            [] => None,
            [only] => Some(Account::single(dialect, only.clone())),
            _ => multisig(PublicKey::quorum(keys.len())),
        };
        let others = (1..=keys.len()).filter_map(multisig);
        Self { dialect, accounts: default.into_iter().chain(others).collect() }
    }

    /// The keys' own accounts. The first is the default: that of a single key, or the one that needs
    /// more than two thirds of several keys, as the validators' account does.
    pub fn accounts(&self) -> &[Account] {
        &self.accounts
    }

    /// The account with this script hash, if it is the keys' own or a development account.
    pub fn account(&self, hash: Hash160) -> Option<Account> {
        let own = self.accounts.iter().find(|own| own.hash() == hash).cloned();
        own.or_else(|| Some(Account::find_development(self.dialect, hash)?.1))
    }
}
