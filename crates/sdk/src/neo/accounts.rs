//! Accounts and signers, as users name them.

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

/// The accounts that sign a transaction: `first`, and then the `others`, each once.
pub(crate) fn signing_accounts(
    dialect: Dialect,
    first: Hash160,
    others: &[String],
) -> Result<Vec<Hash160>> {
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
    let mut template = Signer {
        scopes: if scopes.is_empty() { Scopes::CalledByEntry } else { Scopes::empty() },
        ..Signer::default()
    };
    for text in scopes {
        match text.parse().ok().filter(|&it| (Scopes::CalledByEntry | Scopes::Global).contains(it))
        {
            Some(scope) => template.scopes |= scope,
            None => {
                template.contracts.push(
                    contract(text)
                        .context("--scope takes None, CalledByEntry, Global or a contract")?,
                );
                template.scopes |= Scopes::CustomContracts;
            }
        }
    }
    ensure!(
        template.scopes == Scopes::Global || !template.scopes.contains(Scopes::Global),
        "--scope Global goes with no other"
    );
    Ok(accounts.iter().map(|&account| Signer { account, ..template.clone() }).collect())
}
