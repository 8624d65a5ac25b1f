//! The contracts in a Foundry project's folder of artifacts.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, B256, Bytes, hex, keccak256};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use walkdir::WalkDir;

use super::Config;
use crate::{
    Notices,
    builds::is_build,
    evm::{link, project::contract_name},
    files::read_text,
};

/// One compiled contract, library or interface.
pub struct Artifact {
    /// The artifact's file.
    pub path: PathBuf,
    /// The path of its source, from the project's root.
    pub source: String,
    /// The contract's name.
    pub name: String,
    /// The sources that it was compiled from, its own among them.
    pub sources: Vec<String>,
    /// The version of the EVM that it was compiled for.
    pub evm_version: Option<String>,
    /// The version of its compiler, such as `0.8.30`.
    pub compiler_version: String,
    source_hash: Option<B256>,
    abi: Box<RawValue>,
    creation: Bytecode,
    runtime: Bytecode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    abi: Option<Box<RawValue>>,
    #[serde(default)]
    bytecode: Bytecode,
    #[serde(default)]
    deployed_bytecode: Bytecode,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Bytecode {
    object: String,
    /// The names of libraries, by their sources.
    link_references: BTreeMap<String, BTreeMap<String, IgnoredAny>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    compiler: Compiler,
    settings: Settings,
    sources: BTreeMap<String, Source>,
}

#[derive(Default, Deserialize)]
struct Compiler {
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    compilation_target: BTreeMap<String, String>,
    evm_version: Option<String>,
}

#[derive(Deserialize)]
struct Source {
    keccak256: Option<B256>,
}

impl Bytecode {
    fn libraries(&self) -> impl Iterator<Item = String> {
        let files = self.link_references.iter();
        files.flat_map(|(source, names)| names.keys().map(move |name| format!("{source}:{name}")))
    }

    fn linked(&self, links: &[(String, Address)]) -> Result<Bytes> {
        if self.link_references.is_empty() {
            return Ok(hex::decode(&self.object)?.into());
        }
        Ok(hex::decode(link::link(&self.object, &self.libraries().collect_vec(), links)?)?.into())
    }
}

impl Artifact {
    /// `None` for a file that has no ABI, such as that of a source with only free functions.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let file: File = serde_json::from_str(&read_text(path)?)
            .with_context(|| format!("{} is damaged; delete it and build again", path.display()))?;
        let Metadata { compiler, mut settings, sources } = file.metadata;
        // Vyper writes no metadata, and so only the folder is named after the source.
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        let (source, name) = (settings.compilation_target.pop_first())
            .unwrap_or_else(|| (folder.display().to_string(), contract_name(path).to_owned()));
        Ok(file.abi.map(|abi| Self {
            path: path.to_owned(),
            source_hash: sources.get(&source).and_then(|it| it.keccak256),
            source,
            name,
            sources: sources.into_keys().collect(),
            evm_version: settings.evm_version,
            compiler_version: compiler.version.split('+').next().unwrap_or_default().to_owned(),
            abi,
            creation: file.bytecode,
            runtime: file.deployed_bytecode,
        }))
    }

    /// Its source and its name, as in `src/Token.sol:Token`.
    pub fn id(&self) -> String {
        format!("{}:{}", self.source, self.name)
    }

    /// Parses its ABI.
    pub fn abi(&self) -> Result<JsonAbi> {
        serde_json::from_str(self.abi.get()).with_context(|| format!("the ABI of {}", self.id()))
    }

    /// Whether it can be deployed, unlike an interface or an abstract contract.
    pub fn has_code(&self) -> bool {
        !self.creation.object.trim_start_matches("0x").is_empty()
    }

    /// The ids of the libraries that must be deployed for it.
    pub fn libraries(&self) -> impl Iterator<Item = String> {
        self.creation.libraries().chain(self.runtime.libraries())
    }

    /// Its creation code, given libraries' ids and addresses.
    pub fn creation_code(&self, links: &[(String, Address)]) -> Result<Bytes> {
        self.creation.linked(links).with_context(|| self.id())
    }

    /// Its deployed code, with zeros for immutables.
    pub fn runtime_code(&self, links: &[(String, Address)]) -> Result<Bytes> {
        self.runtime.linked(links).with_context(|| self.id())
    }
}

/// The hashes that a source may have had for its compiler. forge gives solc a file with Unix's line ends.
pub(super) fn hashes_of_source(path: &Path) -> Option<[B256; 2]> {
    let text = String::from_utf8(std::fs::read(path).ok()?).ok()?;
    let own = keccak256(&text);
    Some([own, if text.contains('\r') { keccak256(text.replace("\r\n", "\n")) } else { own }])
}

/// The project's contracts, by their paths. Those that earlier builds have left behind are not among them.
pub fn read_artifacts(config: &Config, notices: &Notices) -> Result<Vec<Artifact>> {
    let out = config.folder("out", "out");
    let paths = WalkDir::new(&out).sort_by_file_name().into_iter().flatten();
    let paths: Vec<_> = paths.map(|it| it.into_path()).filter(|it| is_build(it)).collect();
    ensure!(!paths.is_empty(), "{} has no artifacts; build the project first", out.display());
    let all = paths.par_iter().filter_map(|path| Artifact::read(path).transpose());
    let all: Vec<_> = all.collect::<Result<_>>()?;

    let skipped = config.skipped()?;
    let by_source = all.into_iter().into_group_map_by(|it| it.source.clone());
    let mut current = Vec::new();
    let mut changed = Vec::new();
    for (source, mut artifacts) in by_source {
        if artifacts[0].source_hash.is_some() {
            let Some(hashes) = hashes_of_source(&config.root.join(&source)) else { continue };
            let is_current = |it: &Artifact| it.source_hash.is_some_and(|it| hashes.contains(&it));
            if artifacts.iter().any(is_current) {
                artifacts.retain(is_current);
            } else if !skipped.matches(&source) {
                changed.push(source);
            }
        }
        current.extend(artifacts);
    }
    if let Some(first) = changed.iter().min() {
        let others = if changed.len() > 1 { " and others" } else { "" };
        notices.warn(format!("The build is older than {first}{others}."));
    }
    current.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(current)
}
