//! Bringing a Foundry project's artifacts up to date: with forge, or else with solc, in forge's layout.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::Path,
};

use alloy_primitives::{B256, hex, keccak256};
use anyhow::{Context, Result, bail};
use pila_evm::Fork;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::{Config, artifacts::hashes_of_source};
use crate::{
    Notices,
    evm::formats::members,
    files::{extension, read_text},
    toolchains::{process, remappings, solidity_and_vyper::Solc},
};

/// The first version of solc that knows each version of the EVM.
const EVM_VERSIONS: [(Fork, [u32; 3]); 8] = [
    (Fork::Osaka, [0, 8, 29]),
    (Fork::Prague, [0, 8, 27]),
    (Fork::Cancun, [0, 8, 24]),
    (Fork::Shanghai, [0, 8, 20]),
    (Fork::Paris, [0, 8, 18]),
    (Fork::London, [0, 8, 7]),
    (Fork::Berlin, [0, 8, 5]),
    (Fork::Istanbul, [0, 5, 14]),
];

/// Builds what has changed. `solc` is a version or a path that replaces the project's own choice.
pub fn build(config: &Config, solc: Option<&str>, notices: &Notices) -> Result<()> {
    if which::which("forge").is_err() {
        return build_with_solc(config, solc.or(config.text("solc")), notices);
    }
    let mut forge = process::command("forge");
    forge.current_dir(&config.root).arg("build").env("FOUNDRY_LINT_LINT_ON_BUILD", "false");
    // With either setting, `forge build` prints tables, and fails if a contract is too large for mainnet.
    forge.env("FOUNDRY_SIZES", "false").env("FOUNDRY_NAMES", "false");
    forge.args(solc.into_iter().flat_map(|solc| ["--use", solc]));
    process::run(&mut forge, "", str::to_owned).map(drop)
}

fn build_with_solc(config: &Config, wanted: Option<&str>, notices: &Notices) -> Result<()> {
    let is_version = |text: &&str| text.split('.').all(|part| part.parse::<u32>().is_ok());
    let path = wanted.filter(|it| !is_version(it)).map(|it| config.root.join(it));
    let solc = Solc::find(path.as_deref()).context("`forge` is not on PATH")?;
    let version = solc.version()?;
    let found = version.map(|part| part.to_string()).join(".");
    if let Some(wanted) = wanted.filter(is_version).filter(|it| *it != found) {
        notices
            .warn(format!("The project asks for solc {wanted}, and the one on PATH is {found}."));
    }
    let input = standard_input(config, version)?;
    let out = config.folder("out", "out");
    let id = hex::encode(&keccak256(format!("{found}{input}"))[..8]);
    let record = out.join("build-info").join(format!("{id}.json"));
    if is_up_to_date(&config.root, &record) {
        return Ok(());
    }
    let output = solc.compile(&config.root, &input).context("the project")?;
    write_artifacts(config, &output, &record).with_context(|| out.display().to_string())
}

fn standard_input(config: &Config, version: [u32; 3]) -> Result<Value> {
    let skipped = config.skipped()?;
    let mut sources = BTreeMap::new();
    for entry in config.source_folders().into_iter().flat_map(WalkDir::new).flatten() {
        let path = entry.path().strip_prefix(&config.root).unwrap_or(entry.path());
        let name = path.to_string_lossy().replace('\\', "/");
        if extension(path) == "sol" && entry.path().is_file() && !skipped.matches(&name) {
            let content = read_text(entry.path())?.replace("\r\n", "\n");
            sources.insert(name, json!({ "content": content }));
        }
    }
    if sources.is_empty() {
        bail!("{} has no Solidity sources", config.root.display());
    }

    let newest = EVM_VERSIONS.iter().find(|(_, first)| version >= *first).map(|it| it.0);
    let asked = config.parsed("evm_version", str::parse::<Fork>)?.unwrap_or(Fork::Osaka);
    let runs = config.number::<u64>("optimizer_runs")?;
    let mut libraries = json!({});
    for entry in config.list("libraries").unwrap_or_default() {
        let [source, name, address] = entry.split(':').collect::<Vec<_>>()[..] else {
            bail!("the setting `libraries` is invalid: {entry:?} is not PATH:NAME:ADDRESS");
        };
        libraries[source][name] = address.into();
    }
    let code = ["object", "sourceMap", "linkReferences"];
    let wanted =
        ["bytecode", "deployedBytecode"].map(|kind| code.map(|it| format!("evm.{kind}.{it}")));
    let wanted = [wanted.as_flattened(), &["abi", "metadata", "storageLayout"].map(String::from)];
    let mut settings = json!({
        "remappings": remappings::of_project(&config.root)?,
        "libraries": libraries,
        "optimizer": {
            "enabled": config.switch("optimizer")?.unwrap_or(runs.is_some_and(|runs| runs > 0)),
            "runs": runs.unwrap_or(200),
        },
        "outputSelection": { "*": { "*": wanted.concat() } },
    });
    // Older compilers refuse a key that they do not know, so only what the project sets is passed on.
    let optional = [
        ("evmVersion", json!(newest.map(|newest| asked.min(newest).to_string().to_lowercase()))),
        ("viaIR", json!(config.switch("via_ir")?.filter(|it| *it))),
        ("optimizer.details", config.get("optimizer_details").clone()),
        ("metadata.bytecodeHash", config.get("bytecode_hash").clone()),
        ("metadata.appendCBOR", json!(config.switch("cbor_metadata")?.filter(|it| !it))),
        ("debug.revertStrings", config.get("revert_strings").clone()),
    ];
    for (key, value) in optional.into_iter().filter(|it| !it.1.is_null()) {
        *key.split('.').fold(&mut settings, |table, part| &mut table[part]) = value;
    }
    Ok(json!({ "language": "Solidity", "sources": sources, "settings": settings }))
}

/// The record's name covers the compiler's input. It lists what the compiler imported, and what was written.
fn is_up_to_date(root: &Path, record: &Path) -> bool {
    let read = || serde_json::from_str::<Value>(&read_text(record).ok()?).ok();
    let is_same = |(path, hash): (&String, &Value)| {
        let hash = hash.as_str().and_then(|it| it.parse::<B256>().ok());
        hashes_of_source(&root.join(path)).zip(hash).is_some_and(|(own, hash)| own.contains(&hash))
    };
    read()
        .is_some_and(|record| record["files"].is_object() && members(&record["files"]).all(is_same))
}

fn write_artifacts(config: &Config, output: &Value, record: &Path) -> Result<()> {
    let out = config.folder("out", "out");
    let mut files = BTreeMap::new();
    let mut note = |path: &Path| {
        let path = path.strip_prefix(&config.root).unwrap_or(path);
        let hashes = hashes_of_source(&config.root.join(path));
        files.extend(hashes.map(|[own, _]| (path.display().to_string(), own)));
    };
    let write = |path: &Path, json: Value| {
        fs::create_dir_all(path.parent().unwrap_or(&out))?;
        fs::write(path, json.to_string())
    };
    let mut taken = HashSet::new();
    for (source, contracts) in members(&output["contracts"]) {
        // Sources of one name are told apart by a hash, as a source's path may lead out of the project.
        let name = Path::new(source).file_name().unwrap_or_default();
        let parent =
            if taken.insert(name) { String::new() } else { hex::encode(&keccak256(source)[..4]) };
        for (contract, it) in members(contracts) {
            let path = out.join(&parent).join(name).join(format!("{contract}.json"));
            let metadata = it["metadata"].as_str().unwrap_or("null");
            let artifact = json!({
                "abi": it["abi"],
                "bytecode": it["evm"]["bytecode"],
                "deployedBytecode": it["evm"]["deployedBytecode"],
                "metadata": serde_json::from_str::<Value>(metadata)?,
                "storageLayout": it["storageLayout"],
                "id": output["sources"][source]["id"],
            });
            write(&path, artifact)?;
            note(&path);
        }
    }
    members(&output["sources"]).for_each(|(source, _)| note(Path::new(source)));
    let paths: BTreeMap<_, _> =
        members(&output["sources"]).map(|(path, it)| (it["id"].to_string(), path)).collect();
    write(record, json!({ "source_id_to_path": paths, "language": "Solidity", "files": files }))?;
    // forge would otherwise take these artifacts for its own, whatever compiler has made them.
    _ = fs::remove_file(config.folder("cache_path", "cache").join("solidity-files-cache.json"));
    Ok(())
}
