//! Reading private keys. No error repeats any part of one.

use std::path::PathBuf;

use alloy_primitives::B256;
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::files::read_text;
use pila_ethereum::parse;
use pila_neo::wallet::WalletFile;
use pila_neo_format::Dialect;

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
}

/// Leaves out the key itself, which must not reach a log.
impl std::fmt::Debug for KeySource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => f.debug_tuple("File").field(path).finish(),
            Self::Wallet { path, .. } => {
                f.debug_tuple("Wallet").field(path).finish_non_exhaustive()
            }
            Self::Text(_) => f.debug_tuple("Text").finish_non_exhaustive(),
        }
    }
}

/// The key's text, and what to call it in an error.
fn text(source: Option<&KeySource>) -> Result<Option<(String, String)>> {
    let path = match source {
        None => return Ok(None),
        Some(KeySource::Text(text)) => return Ok(Some((text.clone(), "--private-key".to_owned()))),
        Some(KeySource::File(path)) => path,
        Some(KeySource::Wallet { .. }) => bail!("--wallet is for Neo"),
    };
    // What was given as the path may be the key itself.
    ensure!(path.is_file(), "--key-file names no file");
    let text = read_text(path)?;
    let name = path.display().to_string();
    ensure!(
        !text.trim_start().starts_with('{'),
        "{name} is a wallet; give a NEP-6 one with --wallet, and export the key from any other"
    );
    Ok(Some((text, name)))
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
    let Some(KeySource::Wallet { path, password }) = source else {
        return plain_for_neo(source).map(NeoKeys::Plain);
    };
    let name = path.display().to_string();
    let file = WalletFile::parse(dialect, &read_text(path)?).context(name.clone())?;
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
