//! The files of a compiled contract: writing them, and what they cost to deploy.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use pila_compiler::{Contract, Interface, library::framework_source};
use pila_neovm::DATOSHI_PER_GAS;

use super::{Compiled, Sources, legacy::legacy_properties};

impl Compiled {
    /// Writes every contract's files to a folder, and returns the path of each one's script.
    pub fn write(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let names = distinct_names(self.contracts.iter().map(|it| (&*it.name, &*it.class)));
        let stems = names.into_iter().map(file_stem).collect_vec();
        if let Some(stem) = stems.iter().duplicates_by(|it| it.to_lowercase()).next() {
            bail!(
                "two contracts would both be written to {stem}; compile each by itself, or give one another DisplayName"
            );
        }
        ensure!(!folder.is_file(), "--out: {} is a file, not a folder", folder.display());
        fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        let contracts = self.contracts.iter_mut().zip(&stems);
        contracts.map(|(contract, stem)| write(contract, stem, &self.sources, folder)).collect()
    }
}

/// What each of some contracts is called, given its name and its class. Those that share a name, as
/// the versions of one contract do, are called after their classes.
pub(super) fn distinct_names<'a>(
    contracts: impl Iterator<Item = (&'a str, &'a str)> + Clone,
) -> Vec<&'a str> {
    let counts = contracts.clone().counts_by(|(name, _)| name.to_lowercase());
    let called = |(name, class): (&'a str, &'a str)| match counts[&name.to_lowercase()] {
        1 => name,
        _ => class.rsplit('.').next().unwrap_or(class),
    };
    contracts.map(called).collect()
}

/// A contract's name is the user's text, and must not lead out of the folder.
fn file_stem(name: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_.+()".contains(letter);
    let stem: String =
        name.chars().take(50).map(|letter| if is_plain(letter) { letter } else { '_' }).collect();
    // Windows takes these for devices, whatever follows a dot.
    let head = stem.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let is_device = matches!(
        head.as_bytes(),
        b"CON"
            | b"PRN"
            | b"AUX"
            | b"NUL"
            | [b'C', b'O', b'M', b'0'..=b'9']
            | [b'L', b'P', b'T', b'0'..=b'9']
    );
    if is_device || stem.starts_with(['.', '-', ' ']) || stem.is_empty() {
        format!("_{stem}")
    } else {
        stem
    }
}

/// Writes a contract's files, and returns the path of its script.
fn write(contract: &mut Contract, stem: &str, sources: &Sources, folder: &Path) -> Result<PathBuf> {
    let document = contract.debug_info.documents.iter().find(|it| framework_source(it).is_none());
    let document = document.filter(|it| Path::new(it).is_relative());
    let relative = |root: PathBuf| {
        pathdiff::diff_paths(root.join(".").canonicalize().ok()?, folder.canonicalize().ok()?)
    };
    let root = document.and_then(|it| sources.root_of(it)).and_then(relative);
    contract.debug_info.document_root =
        root.map(|it| Path::new(".").join(it).display().to_string());
    let path = |ending: &str| folder.join(format!("{stem}.{ending}"));
    let files = contract.files();
    for (ending, bytes) in &files {
        fs::write(path(ending), bytes).with_context(|| path(ending).display().to_string())?;
    }
    Ok(path(files[0].0))
}

/// The contents of the script's file, and of the manifest or ABI.
pub(super) fn deployed_files(contract: &Contract) -> Vec<Vec<u8>> {
    contract.files().into_iter().take(2).map(|(_, bytes)| bytes).collect()
}

/// The bytes of the NEF file and the manifest, if it is for N3.
pub(super) fn deployed_size(contract: &Contract) -> Option<u64> {
    matches!(contract.interface, Interface::N3(..))
        .then(|| deployed_files(contract).iter().map(|bytes| bytes.len() as u64).sum())
}

/// What deploying a contract costs, in datoshi, at the prices of a new chain. It leaves out running
/// `_deploy`, and the transaction's network fee.
pub fn deployment_cost(contract: &Contract) -> u64 {
    const PER_BYTE: u64 = 100_000;
    match &contract.interface {
        Interface::N3(..) => {
            (PER_BYTE * deployed_size(contract).unwrap_or_default()).max(10 * DATOSHI_PER_GAS)
        }
        Interface::Legacy(abi) => {
            pila_neo::legacy::Contract::price(legacy_properties(&contract.script, Some(abi)))
                * (DATOSHI_PER_GAS / 1_000)
        }
    }
}
