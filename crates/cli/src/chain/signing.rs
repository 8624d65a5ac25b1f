//! Who signs on either of Neo's chains.

use anyhow::{Context, Result, ensure};
use pila_neo::{Key, PublicKey, Witness};
use pila_neo_format::{Dialect, Hash160, hash160};

use crate::{cli::chain::TargetArgs, neo::accounts};

/// An account's script, and the keys that satisfy it, in its order.
#[derive(Clone)]
pub(super) struct Signatory {
    dialect: Dialect,
    keys: Vec<Key>,
    verification: Vec<u8>,
}

impl Signatory {
    /// Every account that is these keys' alone. The first is the usual one: that of a single key, or
    /// of more than two thirds of several, which is the validators' account.
    fn all_of(dialect: Dialect, mut keys: Vec<Key>) -> Vec<Self> {
        keys.sort_by_key(Key::public);
        keys.dedup_by_key(|key| key.public());
        let public: Vec<_> = keys.iter().map(Key::public).collect();
        let shared = |needed: usize| Self {
            dialect,
            keys: keys[..needed].to_vec(),
            verification: PublicKey::multisig_script(needed, &public),
        };
        let usual = match &public[..] {
            [] => None,
            [only] => Some(Self { verification: only.script(dialect), ..shared(1) }),
            _ => Some(shared(PublicKey::quorum(keys.len()))),
        };
        let others = (1..=keys.len()).filter(|_| dialect == Dialect::N3).map(shared);
        usual.into_iter().chain(others).collect()
    }

    fn hash(&self) -> Hash160 {
        hash160(&self.verification)
    }

    /// Its witness without signatures, from which the network fee can be told.
    pub(super) fn unsigned(&self) -> Witness {
        Witness { invocation: Vec::new(), verification: self.verification.clone() }
    }

    pub(super) fn witness(&self, data: &[u8]) -> Witness {
        let pushes = self.keys.iter().map(|key| key.witness(self.dialect, data, Vec::new()));
        Witness { invocation: pushes.flat_map(|it| it.invocation).collect(), ..self.unsigned() }
    }
}

pub(super) struct Signing {
    dialect: Dialect,
    own: Vec<Signatory>,
    /// The sender first.
    pub accounts: Vec<Hash160>,
}

impl Signing {
    pub(super) fn new(dialect: Dialect, args: &TargetArgs, keys: Vec<Key>) -> Result<Self> {
        ensure!(dialect == Dialect::N3 || keys.len() < 2, "on Legacy, --key-file takes one key");
        let own = Signatory::all_of(dialect, keys);
        let sender = match (&args.from, own.first()) {
            (None, Some(own)) => own.hash(),
            (from, _) => accounts::parse(dialect, from.as_deref().unwrap_or(accounts::COMMITTEE))
                .context("--from")?,
        };
        let accounts = accounts::signing(dialect, sender, &args.signer)?;
        ensure!(
            own.is_empty() || own.iter().any(|own| accounts.contains(&own.hash())),
            "neither --from nor --signer is the key's account"
        );
        Ok(Self { dialect, own, accounts })
    }

    /// The keys for one of its accounts.
    pub(super) fn signatory(&self, hash: Hash160) -> Result<Signatory> {
        let (dialect, own) = (self.dialect, self.own.iter().find(|own| own.hash() == hash));
        let named = || {
            let (_, account) = accounts::find(dialect, hash)?;
            Some(Signatory { dialect, keys: vec![account.key], verification: account.verification })
        };
        own.cloned().or_else(named).with_context(|| {
            format!("there is no key for {}; give --key-file", hash.to_address(dialect))
        })
    }
}
