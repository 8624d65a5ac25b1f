//! Accounts and signers, as users name them.

use std::collections::HashMap;

use alloy_primitives::Address;
use anyhow::{Context, Result, anyhow, ensure};
use pila_ethereum::parse::quoted_account;
use pila_neo::{
    n3::{Account, Scopes, Signer},
    wallet::{COMMITTEE, NAMES},
};
use pila_neo_format::{Dialect, Hash160};

/// Neo's tools write a hash in one letter case. One of 20 bytes in mixed case has the checksum of
/// EIP-55, and is mistyped if that does not hold. Any other text passes.
pub(crate) fn check_letter_case(text: &str) -> Result<()> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    let is_mixed = digits != digits.to_ascii_lowercase() && digits != digits.to_ascii_uppercase();
    let checksummed = digits.parse::<Address>().map(|address| address.to_checksum(None));
    ensure!(
        !is_mixed || checksummed.is_err() || checksummed.is_ok_and(|right| right[2..] == *digits),
        "{text} has letters in both cases and a wrong checksum; if it is not mistyped, write it in lower case"
    );
    Ok(())
}

/// Reads a development account's name, an address or a script hash.
pub fn parse(dialect: Dialect, text: &str) -> Result<Hash160> {
    check_letter_case(text)?;
    match Account::development(dialect, text) {
        Some(account) => Ok(account.hash()),
        None if text.len() == 34 => {
            Hash160::from_address(text, dialect).map_err(|error| anyhow!(error))
        }
        None => text.parse().ok().with_context(|| {
            format!(
                "{} is no address, hash or account; the accounts are {COMMITTEE}, {}",
                quoted_account(text),
                NAMES.join(", ")
            )
        }),
    }
}

/// An account's address, followed by its name if it is a development account.
pub fn show(dialect: Dialect, hash: Hash160) -> String {
    let name = Account::find_development(dialect, hash).map(|(name, _)| format!(" ({name})"));
    hash.to_address(dialect) + &name.unwrap_or_default()
}

/// The accounts that sign a transaction, as `ACCOUNT` or `ACCOUNT:SCOPE,…` names them.
#[derive(Default)]
pub(crate) struct NamedSigners {
    /// Each is there once. The sender is the first.
    pub accounts: Vec<Hash160>,
    /// The scopes of those that have their own.
    scopes: HashMap<Hash160, Vec<String>>,
}

impl NamedSigners {
    /// `sender` comes with the flag that named it. `account` reads an account's name.
    pub(crate) fn parse(
        dialect: Dialect,
        sender: (&str, &str),
        others: &[String],
        account: &dyn Fn(&str) -> Result<Hash160>,
    ) -> Result<Self> {
        let mut named = Self::default();
        for (flag, text) in
            [sender].into_iter().chain(others.iter().map(|it| ("--signer", &it[..])))
        {
            let (name, scopes) =
                text.split_once(':').map_or((text, None), |(name, it)| (name, Some(it)));
            let account = account(name.trim()).context(flag.to_owned())?;
            named.accounts.extend(Some(account).filter(|it| !named.accounts.contains(it)));
            if let Some(scopes) = scopes {
                ensure!(dialect == Dialect::N3, "{flag}: Legacy's signers have no scopes");
                named
                    .scopes
                    .entry(account)
                    .or_default()
                    .extend(scopes.split(',').map(|it| it.trim().into()));
            }
        }
        Ok(named)
    }

    /// The signers on N3. Those with no scopes of their own have the `shared` ones.
    pub(crate) fn with_scopes(
        &self,
        shared: &[String],
        contract: &dyn Fn(&str) -> Result<Hash160>,
    ) -> Result<Vec<Signer>> {
        let shared = scoped(shared, contract).context("--scope")?;
        let signer = |&account: &Hash160| {
            let own = self.scopes.get(&account).map(|scopes| scoped(scopes, contract));
            let own = own
                .transpose()
                .with_context(|| format!("the scope of {}", show(Dialect::N3, account)))?;
            Ok(Signer { account, ..own.unwrap_or_else(|| shared.clone()) })
        };
        self.accounts.iter().map(signer).collect()
    }
}

/// A signer with no account yet. Each of `scopes` is a scope's name, or a contract or a group's key for
/// which the signature counts.
fn scoped(scopes: &[String], contract: &dyn Fn(&str) -> Result<Hash160>) -> Result<Signer> {
    let mut signer = Signer {
        scopes: if scopes.is_empty() { Scopes::CalledByEntry } else { Scopes::empty() },
        ..Signer::default()
    };
    let is_plain = |&scope: &Scopes| (Scopes::CalledByEntry | Scopes::Global).contains(scope);
    for text in scopes {
        if let Some(scope) = text.parse().ok().filter(is_plain) {
            signer.scopes |= scope;
        } else if let Ok(group) = text.parse() {
            signer.groups.push(group);
            signer.scopes |= Scopes::CustomGroups;
        } else {
            let expected = "it takes None, CalledByEntry, Global, a contract or a group's key";
            signer.contracts.push(contract(text).context(expected)?);
            signer.scopes |= Scopes::CustomContracts;
        }
    }
    ensure!(
        signer.scopes == Scopes::Global || !signer.scopes.contains(Scopes::Global),
        "Global goes with no other"
    );
    Ok(signer)
}
