//! Reading private keys. No error repeats any part of one.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use alloy_primitives::B256;
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::files::read_text;
use pila_ethereum::parse;
use pila_neo::wallet::WalletFile;
use pila_neo_format::Dialect;
use serde_json::Value;

/// No more fit the script of an N3 witness.
const MOST_KEYS: usize = 29;

/// Where a private key is: in hex, or on Neo also as WIF.
#[derive(Clone)]
pub enum KeySource {
    /// In a file. On N3, a file with several keys signs as their multi-signature account.
    File(PathBuf),
    /// Here.
    Text(String),
    /// In a NEP-6 wallet, on Neo.
    Wallet {
        /// The wallet's file.
        path: PathBuf,
        /// The password of its keys.
        password: String,
    },
    /// In a file of any of those kinds, which [`KeySource::load`] has read.
    Loaded {
        /// What to call the file in an error.
        name: String,
        /// The text of the file.
        text: String,
        /// The password of its keys, if it is a NEP-6 wallet.
        password: Option<String>,
    },
}

impl KeySource {
    /// Reads a key file or a NEP-6 wallet, and calls `password` only for a wallet. The file is read once, so it
    /// may be a pipe.
    pub fn load(path: &Path, password: impl FnOnce() -> Result<String>) -> Result<Self> {
        let text = Self::read_secret(path, "--key-file")?;
        let json = serde_json::from_str::<Value>(&text).unwrap_or_default();
        let password = json["accounts"].is_array().then(password).transpose()?;
        Ok(Self::Loaded { name: path.display().to_string(), text, password })
    }

    /// Reads a file or a pipe that holds a secret. If there is none, the error names `flag` and not the path,
    /// because what was given as the path may be the secret itself.
    pub fn read_secret(path: &Path, flag: &str) -> Result<String> {
        ensure!(path.exists() && !path.is_dir(), "{flag} names no file");
        read_text(path)
    }
}

/// Leaves out the key itself, which must not reach a log.
impl std::fmt::Debug for KeySource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => f.debug_tuple("File").field(path).finish(),
            Self::Wallet { path, .. } => {
                f.debug_tuple("Wallet").field(path).finish_non_exhaustive()
            }
            Self::Loaded { name, .. } => {
                f.debug_tuple("Loaded").field(name).finish_non_exhaustive()
            }
            Self::Text(_) => f.debug_tuple("Text").finish_non_exhaustive(),
        }
    }
}

/// The key's text, and what to call it in an error.
fn text(source: Option<&KeySource>) -> Result<Option<(String, String)>> {
    let (text, name) = match source {
        None => return Ok(None),
        Some(KeySource::Text(text)) => return Ok(Some((text.clone(), "--private-key".to_owned()))),
        Some(KeySource::File(path)) => {
            (KeySource::read_secret(path, "--key-file")?, path.display().to_string())
        }
        Some(KeySource::Loaded { name, text, password: None }) => (text.clone(), name.clone()),
        Some(KeySource::Wallet { .. } | KeySource::Loaded { .. }) => {
            bail!("a NEP-6 wallet is for Neo")
        }
    };
    ensure!(
        !text.trim_start().starts_with('{'),
        "{name} is JSON, but no NEP-6 wallet; export the key from it"
    );
    let text = assigned_key(&text).with_context(|| name.clone())?.to_owned();
    Ok(Some((text, name)))
}

/// In a `.env` file, the value of `PRIVATE_KEY`, or else of the only variable with that in its name. Text with no
/// assignment is returned whole.
fn assigned_key(text: &str) -> Result<&str> {
    const VARIABLE: &str = "PRIVATE_KEY";
    if !text.contains('=') {
        return Ok(text);
    }
    let lines = text.split(['\r', '\n']).filter_map(|line| line.split('#').next());
    // As in a shell, the last assignment to a variable counts.
    let variables: HashMap<_, _> = lines
        .filter_map(|line| line.split_once('='))
        .map(|(name, value)| {
            (name.trim().trim_start_matches("export ").trim().to_uppercase(), value.trim())
        })
        .filter(|(name, _)| name.contains(VARIABLE))
        .collect();
    let only = variables.values().next().filter(|_| variables.len() == 1);
    variables.get(VARIABLE).or(only).copied().with_context(|| {
        format!("it must set {VARIABLE}, or exactly one variable with that in its name")
    })
}

pub(super) fn for_ethereum(source: Option<&KeySource>) -> Result<Option<pila_ethereum::Key>> {
    let read =
        |text: &str| pila_ethereum::Key::new(B256::try_from(&parse::hex(text).ok()?[..]).ok()?);
    text(source)?
        .map(|(text, name)| {
            read(&text).with_context(|| format!("{name} is not a key of 64 hex digits"))
        })
        .transpose()
}

/// The keys at hand for a transaction on either of Neo's chains.
#[derive(Clone)]
pub(super) enum NeoKeys {
    Plain(Vec<pila_neo::Key>),
    /// Only the keys of the accounts that sign are decrypted, as each takes a while.
    Encrypted {
        file: WalletFile,
        name: String,
        password: String,
    },
}

impl Default for NeoKeys {
    fn default() -> Self {
        Self::Plain(Vec::new())
    }
}

pub(super) fn for_neo(dialect: Dialect, source: Option<&KeySource>) -> Result<NeoKeys> {
    let (name, text, password) = match source {
        Some(KeySource::Wallet { path, password }) => {
            (path.display().to_string(), read_text(path)?, password)
        }
        Some(KeySource::Loaded { name, text, password: Some(password) }) => {
            (name.clone(), text.clone(), password)
        }
        _ => return plain_for_neo(source).map(NeoKeys::Plain),
    };
    let file = WalletFile::parse(dialect, &text).context(name.clone())?;
    Ok(NeoKeys::Encrypted { file, name, password: password.clone() })
}

/// One key, or several with a line each.
fn plain_for_neo(source: Option<&KeySource>) -> Result<Vec<pila_neo::Key>> {
    let read = |text: &str| {
        pila_neo::Key::from_wif(parse::unquoted(text.trim()))
            .or_else(|| pila_neo::Key::new(&parse::hex(text).ok()?))
    };
    let Some((text, name)) = text(source)? else { return Ok(Vec::new()) };
    let lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    let keys = read(&text).map(|key| vec![key]).or_else(|| lines.map(read).collect());
    let keys = keys.filter(|keys| !keys.is_empty());
    let keys = keys.with_context(|| format!("{name} is not a key, as WIF or as 64 hex digits"))?;
    ensure!(keys.len() <= MOST_KEYS, "{name} has more than {MOST_KEYS} keys");
    Ok(keys)
}
