//! One contract's debug information, in the same form whichever tool has built it.

use std::collections::BTreeMap;

use pila_debug::evm::Codegen;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::builds::unquoted;
use crate::{
    evm::formats::{Artifact, members},
    source_cache::StoredSource,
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

/// A contract's code, ABI, source maps, storage layout and sources. As JSON it is part of a data folder's format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DebugInfo {
    pub(super) name: String,
    /// The path of its own source, as the compiler knew it; empty if that is not known.
    pub(super) path: String,
    pub(super) abi: Option<Value>,
    /// The creation code and the deployed code, as hex that may lack libraries, each with its source map.
    pub(super) codes: Vec<(String, Value)>,
    pub(super) solc_layout: Option<Value>,
    pub(super) vyper_layout: Option<Value>,
    pub(super) codegen: Codegen,
    /// By their numbers in the source maps.
    pub(super) sources: BTreeMap<i64, StoredSource>,
}

impl DebugInfo {
    /// All but the sources and the settings. `json` is the part of a compiler's output that describes the contract.
    pub(super) fn new(artifact: &Artifact, name: &str, json: &Value) -> Self {
        let target = members(&json["metadata"]["settings"]["compilationTarget"]).next();
        let name = target.and_then(|(_, name)| name.as_str()).unwrap_or(name);
        let path = target.map(|(path, _)| &path[..]).or(name.rsplit_once(':').map(|it| it.0));
        let short = name.rsplit([':', '/', '\\']).next().unwrap_or_default();
        let with_map = |(code, places): (&Option<String>, &[&str])| {
            let map = places.iter().find_map(|at| json.pointer(at)).cloned();
            Some((code.clone()?, map.unwrap_or_default()))
        };
        let codes =
            [(&artifact.creation, &CREATION_MAP[..]), (&artifact.runtime, &RUNTIME_MAP[..])];
        let solc_layout = json.get("storageLayout").or(json.get("storage-layout"));
        Self {
            name: short.trim_end_matches(".vy").to_owned(),
            path: path.unwrap_or_default().to_owned(),
            abi: artifact.abi.clone(),
            codes: codes.into_iter().filter_map(with_map).collect(),
            solc_layout: solc_layout.map(|it| unquoted(it).into_owned()),
            vyper_layout: json.get("layout").cloned(),
            ..Self::default()
        }
    }

    pub(super) fn has_source_map(&self) -> bool {
        self.codes.iter().any(|(_, map)| !map.is_null() && map != "")
    }
}
