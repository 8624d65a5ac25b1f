//! What compilers leave for debuggers: names, source maps, storage layouts, and the sources.

mod builds;
mod debug_info;
mod decoder;

use std::{collections::BTreeMap, path::Path, rc::Rc};

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::Address;
use anyhow::Result;
use builds::Build;
pub use debug_info::DebugInfo;
use decoder::Decoder;
use itertools::Itertools;
use pila_debug::{
    Session,
    coverage::LineTable,
    evm::{Contract, Contracts, Layout, SolidityBuild},
    source::SourceMap,
};
use pila_ethereum::parse;
use pila_evm::{Database, Evm, Transaction};
use serde_json::Value;

use super::abi;
use crate::{
    builds::is_own_source,
    evm::{formats, formats::Artifact, link, project::Project},
    source_cache::{ListedSource, SourceCache, StoredSource, unless_mismatched},
};

/// The names, ABIs, source maps and storage layouts of the contracts that a transaction may run.
#[derive(Default)]
pub struct Symbols {
    /// Its `abi` is left empty until [`Self::into_contracts`] puts the decoder there.
    contracts: Contracts,
    /// What each of those contracts was made from.
    origins: Vec<Rc<DebugInfo>>,
    decoder: Decoder,
    warnings: Vec<String>,
}

/// The first source of a compiler's output that has changed since.
pub(super) fn changed_source(root: &Value, path: &Path, name: &str) -> Option<String> {
    let build = Build::around(root, Some(path));
    let json = build.outputs(root).last()?;
    let is_it = |(artifact, _): &(Artifact, &Value)| {
        artifact.name.is_empty() || link::is_named(&artifact.name, name)
    };
    let (artifact, value) = formats::contracts_in(json).into_iter().find(is_it)?;
    let files = SourceCache::new(Some(path));
    Some(
        build
            .sources(json, &artifact.name, value)
            .into_iter()
            .find(|it| files.has_changed(it))?
            .path,
    )
}

impl Symbols {
    /// Code that comes with no compiler's JSON is named after its file.
    pub(super) fn add_bare(&mut self, artifact: &Artifact, path: Option<&Path>) {
        let stem = path.and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
        let name = if artifact.name.is_empty() { &*stem } else { &artifact.name };
        self.add(DebugInfo::new(artifact, name, &Value::Null));
    }

    /// Adds the contracts of a compiler's output, and of the build around its file.
    pub(super) fn add_output(&mut self, root: &Value, path: Option<&Path>) {
        let build = Build::around(root, path);
        let mut files = SourceCache::new(path);
        build.outputs(root).for_each(|json| self.add_contracts_in(json, &build, &mut files));
        self.warnings.extend(build.warning.into_iter().chain(files.warning()));
    }

    /// The symbols of some artifacts of one Foundry project, whose folder of artifacts is `out`.
    pub fn of_foundry<'a>(out: &Path, artifacts: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut symbols = Self::default();
        let build = Build::of_foundry(out);
        let mut files = SourceCache::new(Some(out));
        for json in artifacts.into_iter().filter_map(builds::read) {
            symbols.add_contracts_in(&json, &build, &mut files);
        }
        symbols.warnings.extend(files.warning());
        symbols
    }

    fn add_contracts_in(&mut self, json: &Value, build: &Build, files: &mut SourceCache) {
        for (artifact, value) in formats::contracts_in(json) {
            let mut info = DebugInfo::new(&artifact, &artifact.name, value);
            if info.has_source_map() {
                let listed = build.sources(json, &artifact.name, value);
                let found = |it: &ListedSource| Some((it.id, StoredSource(files.get(it)?)));
                info.sources = listed.iter().filter_map(found).collect();
                info.codegen = builds::codegen(json, value);
            }
            self.add(info);
        }
    }

    /// Adds the artifacts that these codes were built from, out of the Foundry or Hardhat project around a folder.
    pub fn add_from_project(&mut self, folder: &Path, codes: &[&[u8]]) {
        let unknown: Vec<_> =
            codes.iter().copied().filter(|code| !self.has_sources_for(code)).collect();
        let Some(project) = Project::around(folder).filter(|_| !unknown.is_empty()) else { return };
        for (code, path) in unknown.iter().zip(project.artifacts_of(&unknown)) {
            // An artifact brings others of its build with it.
            let Some(path) = path.filter(|_| !self.has_sources_for(code)) else { continue };
            builds::read(&path).inspect(|root| self.add_output(root, Some(&path)));
        }
    }

    /// Whether some code is a known contract's, and that has sources.
    pub fn has_sources_for(&self, code: &[u8]) -> bool {
        self.debug_info(code).is_some()
    }

    /// What to keep, so that some code can be debugged without its build. `None` if it has no sources.
    pub fn debug_info(&self, code: &[u8]) -> Option<&DebugInfo> {
        Some(&*self.origins[self.contracts.position(code)?]).filter(|it| !it.sources.is_empty())
    }

    /// Adds a contract. Among contracts with equal code, the last one is used.
    pub fn add(&mut self, info: DebugInfo) {
        let info = Rc::new(info);
        let DebugInfo { name, path, codegen, .. } = &*info;
        let abi = info.abi.as_ref().and_then(|json| abi::from_json(json).ok()).map(Rc::new);
        abi.iter().for_each(|abi| self.decoder.add(abi));
        let count_before = self.contracts.all.len();
        let layout = match &info.solc_layout {
            Some(layout) => Layout::from_solc(layout)
                .inspect_err(|error| {
                    self.warnings
                        .push(format!("The storage layout of {name} is set aside: {error}."))
                })
                .ok(),
            None => info.vyper_layout.as_ref().map(Layout::from_vyper),
        };
        let layout = layout.map(Rc::new);
        let sources: BTreeMap<_, _> =
            info.sources.iter().map(|(&id, it)| (id, it.0.clone())).collect();
        let files: Vec<_> =
            sources.values().filter(|it| it.path.ends_with(".sol")).cloned().collect();
        let solidity =
            (!files.is_empty()).then(|| Rc::new(SolidityBuild::new(files, path, name, *codegen)));
        for (text, map) in &info.codes {
            let Some(code) = parse::hex(&link::blank(text)).ok().filter(|it| !it.is_empty()) else {
                continue;
            };
            let map = match map {
                Value::String(map) if !map.is_empty() => SourceMap::from_solc(&code, map, &sources),
                Value::Object(_) => SourceMap::from_vyper(&code, map, &sources),
                _ => Ok(SourceMap::default()),
            };
            let map = unless_mismatched(map, name, &mut self.warnings);
            self.decoder.by_contract.push(abi.clone());
            self.origins.push(info.clone());
            let (layout, solidity) = (layout.clone(), solidity.clone());
            self.contracts.all.push(Contract { name: name.clone(), code, map, layout, solidity });
        }
        if self.contracts.all.len() == count_before {
            self.decoder.interfaces.extend(abi);
        }
    }

    /// Sets the ABI of an account. `function` may be one that the user gave by its signature.
    pub fn set_abi(
        &mut self,
        address: Address,
        abi: Option<&JsonAbi>,
        function: Option<&Function>,
    ) {
        let mut abi = abi.cloned().unwrap_or_default();
        if let Some(function) = function {
            let overloads = abi.functions.entry(function.name.clone()).or_default();
            overloads.retain(|it| it.selector() != function.selector());
            overloads.push(function.clone());
        }
        if !abi.is_empty() {
            self.decoder.add_for_account(address, abi);
        }
    }

    /// The ABI of the compiled contract that has this code.
    pub fn abi_of(&self, code: &[u8]) -> Option<&JsonAbi> {
        self.decoder.by_contract[self.contracts.position(code)?].as_deref()
    }

    /// The source lines of each contract's creation code and deployed code.
    pub fn line_tables(&self) -> Vec<LineTable> {
        self.line_tables_of(is_own_source)
    }

    /// [`Self::line_tables`] for the sources that are `wanted`, by their whole paths.
    pub fn line_tables_of(&self, wanted: impl Fn(&str) -> bool) -> Vec<LineTable> {
        let table = |it: &Contract| LineTable::new(true, &it.code, &it.map, &wanted);
        self.contracts.all.iter().filter_map(table).collect()
    }

    /// An ABI with the errors of every contract.
    pub fn errors(&self) -> JsonAbi {
        self.decoder.errors.clone()
    }

    /// The form that the debugger takes, and the warnings from reading the symbols.
    pub fn into_contracts(self) -> (Contracts, Vec<String>) {
        let contracts = Contracts { abi: Some(Box::new(self.decoder)), ..self.contracts };
        (contracts, self.warnings.into_iter().unique().collect())
    }
}

/// Debugs a transaction with what [`Symbols::into_contracts`] gave.
pub fn session<D: Database + 'static>(
    evm: Evm<D>,
    tx: Transaction,
    (contracts, warnings): (Contracts, Vec<String>),
) -> Result<Session> {
    let mut session = Session::of_evm(evm, tx, contracts)?;
    session.warnings = warnings;
    Ok(session)
}
