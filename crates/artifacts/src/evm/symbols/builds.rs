//! What Foundry and Hardhat keep beside an artifact, and which sources a map's numbers mean.

use std::{
    borrow::Cow,
    cmp::Reverse,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use pila_debug::evm::Codegen;
use serde_json::{Value, json};

use crate::{evm::formats::members, files::read_text, source_cache::ListedSource};

#[derive(Default)]
pub(super) struct Build {
    /// Hardhat's input and output, which say all that its artifact does and more.
    whole: Option<Value>,
    /// Foundry's artifacts for the same sources.
    siblings: Vec<Value>,
    /// For each of Foundry's builds, newest first, its paths by id.
    numberings: Vec<Value>,
    pub warning: Option<String>,
}

pub(super) fn read(path: &Path) -> Option<Value> {
    serde_json::from_str(&read_text(Some(path).filter(|it| it.is_file())?).ok()?).ok()
}

fn json_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "json")).sorted()
}

/// Some tools give JSON as a string within JSON.
pub(super) fn unquoted(value: &Value) -> Cow<'_, Value> {
    value
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok())
        .map_or(Cow::Borrowed(value), Cow::Owned)
}

impl Build {
    pub(super) fn around(root: &Value, path: Option<&Path>) -> Self {
        let Some(path) = path.and_then(|it| it.canonicalize().ok()) else { return Self::default() };
        let Some(folder) =
            path.ancestors().skip(1).take(16).find(|it| it.join("build-info").is_dir())
        else {
            return Self::default();
        };
        if root["_format"]
            .as_str()
            .is_some_and(|it| it.starts_with("hh") && it.contains("artifact"))
        {
            let whole = hardhat_build(root, &path, &folder.join("build-info"));
            let warning = whole.is_none().then(|| {
                "The artifact's build information cannot be read, so there are no sources."
                    .to_owned()
            });
            return Self { whole, warning, ..Self::default() };
        }
        if root.get("id").is_none() || root.get("deployedBytecode").is_none() {
            return Self::default();
        }
        let names = members(&root["metadata"]["sources"])
            .filter_map(|(source, _)| Path::new(source).file_name())
            .unique();
        let siblings = names
            .flat_map(|name| json_files(&folder.join(name)))
            .filter(|it| *it != path)
            .filter_map(|it| read(&it));
        Self { siblings: siblings.collect(), ..Self::of_foundry(folder) }
    }

    /// The builds in Foundry's folder of artifacts, without any of those.
    pub(super) fn of_foundry(folder: &Path) -> Self {
        let builds = json_files(&folder.join("build-info"))
            .sorted_by_cached_key(|it| Reverse(it.metadata().and_then(|it| it.modified()).ok()));
        let numberings =
            builds.filter_map(|it| Some(read(&it)?.get_mut("source_id_to_path")?.take()));
        Self { numberings: numberings.collect(), ..Self::default() }
    }

    /// Every compiler output of the build. The user's own file comes last, because among contracts with
    /// equal code the last one is used.
    pub(super) fn outputs<'a>(&'a self, root: &'a Value) -> impl Iterator<Item = &'a Value> {
        self.siblings.iter().chain([self.whole.as_ref().unwrap_or(root)])
    }

    /// The sources of `contract`, which is in `file` under `name`.
    pub(super) fn sources(&self, file: &Value, name: &str, contract: &Value) -> Vec<ListedSource> {
        let output = file.get("output").unwrap_or(file);
        let metadata = unquoted(&contract["metadata"]);
        let target = members(&metadata["settings"]["compilationTarget"])
            .next()
            .map(|(path, _)| path.as_str());
        let is_used =
            |path: &str| metadata["sources"].as_object().is_none_or(|used| used.contains_key(path));
        let paths: Vec<(i64, &str)> = if let Some(list) = output["sourceList"].as_array() {
            (0..).zip(list.iter().filter_map(Value::as_str)).collect()
        } else if output["sources"].is_object() {
            members(&output["sources"])
                .filter_map(|(path, it)| Some((it["id"].as_i64()?, path.as_str())))
                .collect()
        } else if let Some((id, target)) = contract["id"].as_i64().zip(target) {
            let has_all = |it: &&Value| {
                members(&metadata["sources"])
                    .all(|(used, _)| members(it).any(|(_, path)| path == used))
            };
            let numbering =
                self.numberings.iter().filter(|it| it[id.to_string()] == target).find(has_all);
            let paths = numbering
                .into_iter()
                .flat_map(members)
                .filter_map(|(id, path)| Some((id.parse().ok()?, path.as_str()?)));
            paths.chain([(id, target)]).collect()
        } else if name.ends_with(".vy") {
            vec![(0, name)]
        } else {
            Vec::new()
        };
        let text = |value: &Value| value.as_str().map(String::from);
        let listed = |(id, path): (i64, &str)| ListedSource {
            id,
            path: path.to_owned(),
            content: text(&file["input"]["sources"][path]["content"])
                .or_else(|| text(&metadata["sources"][path]["content"])),
            keccak: text(&metadata["sources"][path]["keccak256"]),
        };
        paths.into_iter().filter(|it| is_used(it.1)).map(listed).collect()
    }
}

/// How solc generated `contract`, which is in `file`: by the contract's metadata, or else by the compiler's input.
pub(super) fn codegen(file: &Value, contract: &Value) -> Codegen {
    let metadata = unquoted(&contract["metadata"]);
    let Some(settings) = metadata.get("settings").or(file["input"].get("settings")) else {
        return Codegen::Unknown;
    };
    // Before 0.5, a function's locals were all pushed at its start.
    let version = metadata["compiler"]["version"].as_str().or(file["solcVersion"].as_str());
    let is_old = version.is_some_and(|it| it.starts_with("0.4."));
    let optimizer = &settings["optimizer"];
    let steps = ["cse", "deduplicate", "inliner", "yul"];
    let is_optimized =
        optimizer["enabled"] == true || steps.iter().any(|it| optimizer["details"][it] == true);
    match (settings["viaIR"] == true, is_optimized) {
        _ if is_old => Codegen::Unknown,
        (false, false) => Codegen::Legacy,
        (false, true) => Codegen::OptimizedLegacy,
        (true, false) => Codegen::Ir,
        (true, true) => Codegen::OptimizedIr,
    }
}

/// Hardhat 3 names it in the artifact, and has the output in a file of its own; Hardhat 2 names it in a third file.
fn hardhat_build(root: &Value, artifact: &Path, builds: &Path) -> Option<Value> {
    if let Some(id) = root["buildInfoId"].as_str() {
        let part = |ending: &str, key: &str| {
            Some(
                read(&builds.join(Path::new(&format!("{id}.{ending}")).file_name()?))?
                    .get_mut(key)?
                    .take(),
            )
        };
        return Some(
            json!({ "input": part("json", "input")?, "output": part("output.json", "output")? }),
        );
    }
    let note = read(&artifact.with_extension("dbg.json"))?;
    read(&builds.join(note["buildInfo"].as_str()?.rsplit(['/', '\\']).next()?))
}
