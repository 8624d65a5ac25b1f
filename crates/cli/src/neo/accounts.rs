//! The development accounts, and who signs with which scope.

use alloy_primitives::Address;
use anyhow::{Context, Result, anyhow, ensure};
use pila_neo::{
    Key,
    n3::{Account, Scopes, Settings, Signer},
};
use pila_neo_format::{Dialect, Hash160};

use crate::input::values::quoted_account;

/// Signs unless another is named. On N3 it starts with all NEO and GAS.
pub(crate) const COMMITTEE: &str = "committee";

/// On Ethereum, these are the node's first accounts.
pub(crate) const NAMES: [&str; 5] = ["alice", "bob", "carol", "dave", "erin"];

pub(crate) fn of_key(dialect: Dialect, key: Key) -> Account {
    Account { verification: key.public().script(dialect), key }
}

/// Everyone knows these keys.
pub(crate) fn named(dialect: Dialect, name: &str) -> Option<Account> {
    match &name.trim_start_matches('@').to_lowercase()[..] {
        COMMITTEE if dialect == Dialect::N3 => Some(Account::committee()),
        COMMITTEE => Some(of_key(dialect, Settings::development_key())),
        name if NAMES.contains(&name) => {
            Some(of_key(dialect, Key::of_text(&format!("pila {name}"))))
        }
        _ => None,
    }
}

pub(crate) fn all(dialect: Dialect) -> impl Iterator<Item = (&'static str, Account)> {
    [COMMITTEE].into_iter().chain(NAMES).filter_map(move |name| Some((name, named(dialect, name)?)))
}

/// The development account with this hash, and its name.
pub(crate) fn find(dialect: Dialect, hash: Hash160) -> Option<(&'static str, Account)> {
    all(dialect).find(|(_, account)| account.hash() == hash)
}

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

/// A name, an address or a hash.
pub(crate) fn parse(dialect: Dialect, text: &str) -> Result<Hash160> {
    check_letter_case(text)?;
    match named(dialect, text) {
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

/// Its address, with its name if it has one.
pub(crate) fn show(dialect: Dialect, hash: Hash160) -> String {
    let name = find(dialect, hash).map(|(name, _)| format!(" ({name})"));
    hash.to_address(dialect) + &name.unwrap_or_default()
}

/// `first`, and then the `others` that are not there yet.
pub(crate) fn signing(dialect: Dialect, first: Hash160, others: &[String]) -> Result<Vec<Hash160>> {
    let mut all = vec![first];
    for text in others {
        let account = parse(dialect, text).context("--signer")?;
        all.extend(Some(account).filter(|it| !all.contains(it)));
    }
    Ok(all)
}

/// Each of `scopes` is a scope's name, or a contract in which the signatures count.
pub(crate) fn signers(
    accounts: &[Hash160],
    scopes: &[String],
    contract: &dyn Fn(&str) -> Result<Hash160>,
) -> Result<Vec<Signer>> {
    let mut model = Signer {
        scopes: if scopes.is_empty() { Scopes::CalledByEntry } else { Scopes::empty() },
        ..Signer::default()
    };
    for text in scopes {
        match text.parse().ok().filter(|&it| (Scopes::CalledByEntry | Scopes::Global).contains(it))
        {
            Some(scope) => model.scopes |= scope,
            None => {
                model.contracts.push(
                    contract(text)
                        .context("--scope takes None, CalledByEntry, Global or a contract")?,
                );
                model.scopes |= Scopes::CustomContracts;
            }
        }
    }
    ensure!(
        model.scopes == Scopes::Global || !model.scopes.contains(Scopes::Global),
        "--scope Global goes with no other"
    );
    Ok(accounts.iter().map(|&account| Signer { account, ..model.clone() }).collect())
}
