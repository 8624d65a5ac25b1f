//! Wallet files (NEP-6), whose keys are encrypted with a password (NEP-2).

use aes::{
    Aes256,
    cipher::{BlockCipherDecrypt, KeyInit},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use pila_neo_format::{Dialect, Hash160, hash160, hash256};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::Account;
use crate::{Key, PublicKey, n3::StandardScript};

/// The first bytes of an encrypted key. The hash of its address follows, and then the key.
const NEP2_PREFIX: [u8; 3] = [0x01, 0x42, 0xe0];

/// The most that scrypt's `n`, `r` and `p` may multiply to. It is 16 times the standard's, and takes
/// seconds and at most 2 GiB.
const MAX_SCRYPT_WORK: u64 = 1 << 24;

/// Why a wallet file gave no account. No message has any part of a key or of the password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
#[non_exhaustive]
pub enum WalletError {
    #[error("the wallet is damaged: {0}")]
    Damaged(String),
    #[error("the password is wrong for {0}")]
    WrongPassword(String),
    #[error("it is a wallet for Neo {0}")]
    OtherChain(Dialect),
    #[error("the wallet only watches {0}, and has no key for it")]
    NoKey(String),
    #[error("{address} needs {needed} signatures, and the wallet has keys for {found}")]
    TooFewKeys { address: String, needed: usize, found: usize },
    #[error("{0} has a verification script that is not a standard one")]
    UnknownScript(String),
}

type Result<T> = std::result::Result<T, WalletError>;

fn damaged(cause: impl ToString) -> WalletError {
    WalletError::Damaged(cause.to_string())
}

/// A NEP-6 file, with its keys still encrypted.
#[derive(Clone)]
pub struct WalletFile {
    dialect: Dialect,
    scrypt: scrypt::Params,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Json {
    scrypt: Option<Scrypt>,
    accounts: Vec<Entry>,
}

#[derive(Deserialize)]
struct Scrypt {
    #[serde(alias = "cost")]
    n: u32,
    #[serde(alias = "blockSize")]
    r: u32,
    #[serde(alias = "parallel")]
    p: u32,
}

#[derive(Clone, Deserialize)]
struct Entry {
    address: String,
    #[serde(skip)]
    hash: Hash160,
    label: Option<String>,
    #[serde(default, rename = "isDefault", alias = "isdefault")]
    is_default: bool,
    key: Option<String>,
    contract: Option<Contract>,
}

#[derive(Clone, Deserialize)]
struct Contract {
    script: Option<String>,
}

impl Scrypt {
    const STANDARD: Self = Self { n: 16_384, r: 8, p: 8 };

    fn params(&self) -> Option<scrypt::Params> {
        let work = [self.n, self.r, self.p]
            .into_iter()
            .try_fold(1, |all: u64, it| all.checked_mul(it.into()))?;
        let is_sound = self.n > 1 && self.n.is_power_of_two() && work <= MAX_SCRYPT_WORK;
        is_sound.then(|| scrypt::Params::new(self.n.ilog2() as u8, self.r, self.p).ok())?
    }
}

impl WalletFile {
    /// Reads a wallet of this chain's accounts.
    pub fn parse(dialect: Dialect, text: &str) -> Result<Self> {
        // serde's own message may quote a value.
        let Json { scrypt, accounts: mut entries } =
            serde_json::from_str(text).map_err(|error| {
                damaged(format_args!(
                    "it is not NEP-6's JSON, at line {}, column {}",
                    error.line(),
                    error.column()
                ))
            })?;
        let scrypt = scrypt.unwrap_or(Scrypt::STANDARD).params();
        let scrypt = scrypt.ok_or_else(|| damaged("its scrypt parameters are out of range"))?;
        let other = if dialect == Dialect::N3 { Dialect::Legacy } else { Dialect::N3 };
        for (entry, number) in entries.iter_mut().zip(1..) {
            entry.hash = Hash160::from_address(&entry.address, dialect).map_err(|_| {
                match Hash160::from_address(&entry.address, other) {
                    Ok(_) => WalletError::OtherChain(other),
                    Err(_) => {
                        damaged(format_args!("the address of its account {number} is invalid"))
                    }
                }
            })?;
        }
        Ok(Self { dialect, scrypt, entries })
    }

    /// The account that is marked as the default, or else the first that has a key.
    pub fn default_account(&self) -> Option<Hash160> {
        let marked = self.entries.iter().find(|entry| entry.is_default);
        marked.or(self.entries.iter().find(|entry| entry.key.is_some())).map(|entry| entry.hash)
    }

    /// The accounts that have this label.
    pub fn labelled(&self, label: &str) -> Vec<Hash160> {
        let entries = self.entries.iter().filter(|entry| entry.label.as_deref() == Some(label));
        entries.map(|entry| entry.hash).unique().collect()
    }

    /// Decrypts the keys of an account, or returns `None` if the wallet does not list it. A
    /// multi-signature account also uses the keys of the wallet's other accounts.
    pub fn unlock(&self, hash: Hash160, password: &str) -> Result<Option<Account>> {
        let Some(entry) = self.entries.iter().find(|entry| entry.hash == hash) else {
            return Ok(None);
        };
        let address = entry.address.clone();
        if let Some(script) = self.script(entry)?
            && let Some(standard) = StandardScript::parse(&script).filter(|it| it.is_multisig)
        {
            return self.unlock_multisig(entry, script, &standard, password).map(Some);
        }
        let key = self.decrypt(entry, password)?.ok_or(WalletError::NoKey(address.clone()))?;
        let account = Account::single(self.dialect, key);
        match (account.hash() == hash, self.script(entry)?) {
            (true, _) => Ok(Some(account)),
            (false, Some(script)) if StandardScript::parse(&script).is_none() => {
                Err(WalletError::UnknownScript(address))
            }
            (false, _) => {
                Err(damaged(format_args!("the key listed for {address} is another account's")))
            }
        }
    }

    /// An account's verification script: in base64 on N3, and in hex on Legacy.
    fn script(&self, entry: &Entry) -> Result<Option<Vec<u8>>> {
        let text =
            entry.contract.as_ref().and_then(|it| it.script.as_ref()).filter(|it| !it.is_empty());
        let decode = |text: &String| {
            let script = match self.dialect {
                Dialect::N3 => BASE64_STANDARD.decode(text).ok(),
                Dialect::Legacy => const_hex::decode(text).ok(),
            };
            script.filter(|script| hash160(script) == entry.hash).ok_or_else(|| {
                damaged(format_args!(
                    "the script listed for {} is not that account's",
                    entry.address
                ))
            })
        };
        text.map(decode).transpose()
    }

    fn unlock_multisig(
        &self,
        shared: &Entry,
        verification: Vec<u8>,
        standard: &StandardScript,
        password: &str,
    ) -> Result<Account> {
        let members = standard.keys(&verification);
        let is_member = |entry: &&Entry| {
            entry.hash == shared.hash
                || members.iter().any(|key| key.account(self.dialect) == entry.hash)
        };
        let mut keys: Vec<Key> = Vec::new();
        for entry in self.entries.iter().filter(is_member).unique_by(|entry| &entry.key) {
            if keys.len() < standard.signatures {
                let key = self.decrypt(entry, password)?;
                let is_new = |key: &Key| keys.iter().all(|own| own.public() != key.public());
                let key = key.filter(|key| members.contains(&key.public()) && is_new(key));
                keys.extend(key);
            }
        }
        let (needed, found) = (standard.signatures, keys.len());
        if found < needed {
            return Err(WalletError::TooFewKeys { address: shared.address.clone(), needed, found });
        }
        // Signatures must be in the order of the script's keys.
        keys.sort_by_key(|key| {
            members.iter().position(|member: &PublicKey| *member == key.public())
        });
        Ok(Account { dialect: self.dialect, keys, verification })
    }

    fn decrypt(&self, entry: &Entry, password: &str) -> Result<Option<Key>> {
        let Some(text) = &entry.key else { return Ok(None) };
        let bytes = bs58::decode(text).with_check(None).into_vec().unwrap_or_default();
        let parts = bytes.strip_prefix(&NEP2_PREFIX).and_then(|rest| rest.split_first_chunk::<4>());
        let Some((address_hash, Ok(secret))) =
            parts.map(|(hash, rest)| (hash, <[u8; 32]>::try_from(rest)))
        else {
            return Err(damaged(format_args!(
                "the key listed for {} is no NEP-2 key",
                entry.address
            )));
        };

        // NEP-2 asks for a normalised password, but not every wallet program normalises it. And
        // Windows' `echo` leaves a space at the end of a password file's line.
        let spellings =
            [password.nfc().collect(), password.to_owned(), password.trim_end().nfc().collect()];
        let key = spellings
            .iter()
            .unique()
            .find_map(|password| self.decrypt_with(password, address_hash, secret));
        key.map(Some).ok_or_else(|| WalletError::WrongPassword(entry.address.clone()))
    }

    /// `None` if the password is wrong.
    fn decrypt_with(
        &self,
        password: &str,
        address_hash: &[u8; 4],
        mut secret: [u8; 32],
    ) -> Option<Key> {
        let mut derived = [[0; 32]; 2];
        scrypt::scrypt(password.as_bytes(), address_hash, &self.scrypt, derived.as_flattened_mut())
            .expect("64 bytes is a length that scrypt gives");
        let [mask, cipher_key] = derived;
        let cipher = Aes256::new(&cipher_key.into());
        for block in secret.as_chunks_mut::<16>().0 {
            cipher.decrypt_block(block.into());
        }
        secret.iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);

        let is_right = |key: &Key| {
            let address = key.public().account(self.dialect).to_address(self.dialect);
            hash256(address.as_bytes()).0.starts_with(address_hash)
        };
        Key::new(&secret).filter(is_right)
    }
}
