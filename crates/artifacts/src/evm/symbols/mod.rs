//! What compilers leave for debuggers: names, source maps, storage layouts, and the sources.

mod builds;
mod decoder;

use std::{collections::BTreeMap, path::Path, rc::Rc};

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::Address;
use anyhow::Result;
use builds::Build;
use decoder::Decoder;
use itertools::Itertools;
use pila_debug::{
    Session,
    coverage::LineTable,
    evm::{Contract, Contracts, Layout},
    source::{SourceFile, SourceMap},
};
use pila_ethereum::parse;
use pila_evm::{Database, Evm, Transaction};
use serde_json::Value;

use super::abi;
use crate::{
    builds::is_own_source,
    evm::{formats, formats::Artifact, link},
    source_cache::{SourceCache, unless_mismatched},
};

/// Where each tool keeps a source map: Vyper before 0.4; standard JSON; Foundry; `solc` and `vyper` with combined JSON.
const CREATION_MAP: [&str; 4] =
    ["/evm/bytecode/sourceMap", "/bytecode/sourceMap", "/srcmap", "/source_map"];
const RUNTIME_MAP: [&str; 5] = [
    "/evm/deployedBytecode/sourceMapFull",
    "/evm/deployedBytecode/sourceMap",
    "/deployedBytecode/sourceMap",
    "/srcmap-runtime",
    "/source_map_runtime",
];

/// The names, ABIs, source maps and storage layouts of the contracts that a transaction may run.
#[derive(Default)]
pub struct Symbols {
    /// Its `abi` is left empty until [`Self::into_contracts`] puts the decoder there.
    contracts: Contracts,
    decoder: Decoder,
    warnings: Vec<String>,
}

/// Code that comes with no compiler's JSON is named after its file.
pub(super) fn of_bare(artifact: &Artifact, path: Option<&Path>) -> Symbols {
    let mut symbols = Symbols::default();
    let stem = path.and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
    symbols.add(
        artifact,
        if artifact.name.is_empty() { &stem } else { &artifact.name },
        &Value::Null,
        &BTreeMap::new(),
    );
    symbols
}

pub(super) fn of_evm(root: &Value, path: Option<&Path>) -> Symbols {
    let mut symbols = Symbols::default();
    let build = Build::around(root, path);
    let mut files = SourceCache::new(path);
    for json in build.outputs(root) {
        for (artifact, value) in formats::contracts_in(json) {
            let has_map = CREATION_MAP
                .iter()
                .chain(&RUNTIME_MAP)
                .filter_map(|at| value.pointer(at))
                .any(|map| map != "");
            let listed =
                if has_map { build.sources(json, &artifact.name, value) } else { Vec::new() };
            let sources = listed.iter().filter_map(|it| Some((it.id, files.get(it)?))).collect();
            let target = formats::members(&value["metadata"]["settings"]["compilationTarget"])
                .find_map(|(_, name)| name.as_str());
            symbols.add(&artifact, target.unwrap_or(&artifact.name), value, &sources);
        }
    }
    symbols.warnings.extend(build.warning.into_iter().chain(files.warning()));
    symbols
}

impl Symbols {
    fn add(
        &mut self,
        artifact: &Artifact,
        name: &str,
        json: &Value,
        sources: &BTreeMap<i64, Rc<SourceFile>>,
    ) {
        let name = name.rsplit([':', '/', '\\']).next().unwrap_or_default().trim_end_matches(".vy");
        let abi = artifact.abi.as_ref().and_then(|json| abi::from_json(json).ok()).map(Rc::new);
        abi.iter().for_each(|abi| self.decoder.add(abi));
        let count_before = self.contracts.all.len();
        let layout =
            match (json.get("storageLayout").or(json.get("storage-layout")), json.get("layout")) {
                (Some(layout), _) => Layout::from_solc(&builds::unquoted(layout))
                    .inspect_err(|error| {
                        self.warnings
                            .push(format!("The storage layout of {name} is set aside: {error}."))
                    })
                    .ok(),
                (None, layout) => layout.map(Layout::from_vyper),
            };
        let layout = layout.map(Rc::new);
        for (text, places) in
            [(&artifact.creation, &CREATION_MAP[..]), (&artifact.runtime, &RUNTIME_MAP[..])]
        {
            let Some(code) = text
                .as_ref()
                .and_then(|text| parse::hex(&link::blank(text)).ok())
                .filter(|it| !it.is_empty())
            else {
                continue;
            };
            let map = match places.iter().find_map(|at| json.pointer(at)) {
                Some(Value::String(map)) if !map.is_empty() => {
                    SourceMap::from_solc(&code, map, sources)
                }
                Some(tables @ Value::Object(_)) => SourceMap::from_vyper(&code, tables, sources),
                _ => Ok(SourceMap::default()),
            };
            let map = unless_mismatched(map, name, &mut self.warnings);
            self.decoder.by_contract.push(abi.clone());
            self.contracts.all.push(Contract {
                name: name.to_owned(),
                code,
                map,
                layout: layout.clone(),
            });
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
        let table = |it: &Contract| LineTable::new(true, &it.code, &it.map, is_own_source);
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
