//! A Foundry or Hardhat project: finding its artifacts by a contract's name, or by its code.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use pila_debug::evm::position_of_code;
use pila_ethereum::parse;
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::{formats::members, link};
use crate::{
    builds::{is_build, is_own_source},
    files::read_text,
    foundry::Config,
};

const HARDHAT_EXTENSIONS: [&str; 6] = ["ts", "js", "cjs", "mjs", "cts", "mts"];

/// Hardhat's folders of artifacts mirror those of the sources.
const MAX_DEPTH: usize = 24;

/// The few fields of an artifact that tell which contract it is. The rest may be megabytes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Identity {
    bytecode: Bytecode,
    deployed_bytecode: Bytecode,
    /// Hardhat's.
    source_name: Option<String>,
    /// Hardhat 3's: the same path as solc saw it.
    input_source_name: Option<String>,
    /// Foundry's.
    metadata: Value,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Bytecode {
    Hardhat(String),
    Foundry { object: String },
}

impl Default for Bytecode {
    fn default() -> Self {
        Self::Hardhat(String::new())
    }
}

impl Bytecode {
    fn unlinked(&self) -> Vec<u8> {
        let (Self::Hardhat(text) | Self::Foundry { object: text }) = self;
        parse::hex(&link::blank(text)).unwrap_or_default()
    }
}

impl Identity {
    fn read(path: &Path) -> Option<Self> {
        serde_json::from_str(&read_text(path).ok()?).ok()
    }

    fn source(&self) -> &str {
        let of_foundry = members(&self.metadata["settings"]["compilationTarget"]).next();
        self.source_name.as_deref().or(of_foundry.map(|it| &it.0[..])).unwrap_or_default()
    }
}

/// Foundry adds the compiler's version or the profile to a file's name, if it has built a contract in several ways.
pub(crate) fn contract_name(artifact: &Path) -> &str {
    let file = artifact.file_name().and_then(|it| it.to_str()).unwrap_or_default();
    file.split('.').next().unwrap_or_default()
}

pub(crate) struct Project {
    root: PathBuf,
    /// The folders of artifacts. A project may be built with both tools.
    outputs: Vec<PathBuf>,
    /// The command that builds it.
    pub builder: &'static str,
}

impl Project {
    /// The project that a file or a folder is in.
    pub(crate) fn around(path: &Path) -> Option<Self> {
        path.canonicalize().ok()?.ancestors().find_map(Self::at)
    }

    fn at(root: &Path) -> Option<Self> {
        let foundry = Config::read(root).ok().flatten().map(|config| config.folder("out", "out"));
        let has_config = |it: &&str| root.join("hardhat.config").with_added_extension(it).is_file();
        let hardhat = HARDHAT_EXTENSIONS.iter().any(has_config).then(|| root.join("artifacts"));
        let builder = if foundry.is_some() { "forge build" } else { "npx hardhat compile" };
        let outputs: Vec<_> = foundry.into_iter().chain(hardhat).collect();
        (!outputs.is_empty()).then(|| Self { root: root.to_owned(), outputs, builder })
    }

    /// The project that a folder is in. A folder of artifacts that its settings do not name stands for itself.
    pub(crate) fn of_folder(folder: &Path) -> Option<Self> {
        let around = Self::around(folder);
        if !folder.join("build-info").is_dir() {
            return around;
        }
        let outputs = vec![folder.canonicalize().ok()?];
        let alone =
            || Self { root: folder.join(".."), outputs: Vec::new(), builder: "its build again" };
        Some(Self { outputs, ..around.unwrap_or_else(alone) })
    }

    fn artifacts(&self) -> impl Iterator<Item = PathBuf> {
        let walk = |folder| WalkDir::new(folder).max_depth(MAX_DEPTH).sort_by_file_name();
        self.outputs
            .iter()
            .flat_map(walk)
            .flatten()
            .map(|it| it.into_path())
            .filter(|it| is_build(it))
    }

    fn is_own(&self, identity: &Identity) -> bool {
        let source = self.root.join(identity.source());
        source.is_file() && is_own_source(&source.to_string_lossy())
    }

    /// The artifact of a contract, by `Name` or `path:Name`. With no name, the project must have only one contract
    /// of its own. That comes before a dependency's of the same name, and a newer build before an older one.
    pub(crate) fn artifact(&self, name: Option<&str>) -> Result<Option<PathBuf>> {
        let short = name.map(|name| name.rsplit(':').next().unwrap_or(name));
        let mut found = Vec::new();
        for path in
            self.artifacts().filter(|it| short.is_none_or(|short| contract_name(it) == short))
        {
            let Some(identity) = Identity::read(&path) else { continue };
            let whole = |source: &str| format!("{source}:{}", contract_name(&path));
            let names = [Some(identity.source()), identity.input_source_name.as_deref()];
            let is_own = self.is_own(&identity);
            let is_it = match name {
                Some(name) => {
                    names.into_iter().flatten().any(|it| link::is_named(&whole(it), name))
                }
                None => is_own && !identity.bytecode.unlinked().is_empty(),
            };
            found.extend(is_it.then(|| (is_own, whole(identity.source()), path.clone())));
        }
        let has_own = found.iter().any(|it| it.0);
        found.retain(|it| it.0 == has_own);
        let names: Vec<_> = found.iter().map(|it| &it.1[..]).unique().collect();
        if names.len() > 1 {
            bail!(
                "the project has several contracts; pick one with --contract: {}",
                names.join(", ")
            );
        }
        let modified = |path: &PathBuf| path.metadata().and_then(|it| it.modified()).ok();
        Ok(found.into_iter().map(|it| it.2).max_by_key(modified))
    }

    /// For each creation code or deployed code, the artifact that it was built from.
    pub(crate) fn artifacts_of(&self, codes: &[&[u8]]) -> Vec<Option<PathBuf>> {
        let both = |path: PathBuf| {
            let Identity { bytecode, deployed_bytecode, .. } = Identity::read(&path)?;
            Some([bytecode, deployed_bytecode].map(|it| (it.unlinked(), path.clone())))
        };
        let known: Vec<_> = self.artifacts().filter_map(both).flatten().collect();
        let find = |code: &&[u8]| position_of_code(known.iter().map(|it| &it.0[..]), code);
        codes.iter().map(|code| Some(known[find(code)?].1.clone())).collect()
    }
}
