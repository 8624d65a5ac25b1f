//! The formats in which compilers and nodes give code. Each is read into a list of [`Artifact`]s.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

/// A contract as its file has it. Code is hex that may still lack libraries.
#[derive(Clone, Default)]
pub(crate) struct Artifact {
    /// `path:Name`, or as much of that as the file tells.
    pub name: String,
    pub creation: Option<String>,
    pub runtime: Option<String>,
    pub abi: Option<Value>,
    /// The libraries that the file mentions, as `path:Name`.
    pub libraries: Vec<String>,
}

/// Where each tool keeps the creation code: standard JSON; Foundry; Remix; Ape; Hardhat, Truffle
/// and Vyper; `solc --combined-json`.
const CREATION: [&str; 6] = [
    "/evm/bytecode/object",
    "/bytecode/object",
    "/data/bytecode/object",
    "/deploymentBytecode/bytecode",
    "/bytecode",
    "/bin",
];

const RUNTIME: [&str; 7] = [
    "/evm/deployedBytecode/object",
    "/deployedBytecode/object",
    "/data/deployedBytecode/object",
    "/runtimeBytecode/bytecode",
    "/deployedBytecode",
    "/bytecode_runtime",
    "/bin-runtime",
];

const LINK_REFERENCES: [&str; 7] = [
    "/evm/bytecode/linkReferences",
    "/evm/deployedBytecode/linkReferences",
    "/bytecode/linkReferences",
    "/deployedBytecode/linkReferences",
    "/data/bytecode/linkReferences",
    "/linkReferences",
    "/deployedLinkReferences",
];

pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flat_map(Map::iter)
}

/// `None` if `value` has neither code nor an ABI.
fn contract(name: String, value: &Value) -> Option<Artifact> {
    let text_at = |places: &[&str]| {
        places.iter().find_map(|at| value.pointer(at)?.as_str()).map(String::from)
    };
    let files = LINK_REFERENCES.iter().filter_map(|at| value.pointer(at)).flat_map(members);
    let libraries = files
        .flat_map(|(path, names)| members(names).map(move |(name, _)| format!("{path}:{name}")));
    let artifact = Artifact {
        name,
        creation: text_at(&CREATION),
        runtime: text_at(&RUNTIME),
        abi: value.get("abi").cloned(),
        libraries: libraries.collect(),
    };
    (artifact.creation.is_some() || artifact.runtime.is_some() || artifact.abi.is_some())
        .then_some(artifact)
}

pub(crate) fn from_json(text: &str) -> Result<Vec<Artifact>> {
    let root: Value = serde_json::from_str(text).context("it is not valid JSON")?;
    ensure!(
        !root.is_array(),
        "it is a JSON list, perhaps an ABI, and holds no code; an ABI goes with --abi"
    );
    if let Some(code) = root.get("result").and_then(Value::as_str) {
        ensure!(code != "0x", "the node's reply is empty: there is no contract at that address");
        return Ok(vec![Artifact { runtime: Some(code.to_owned()), ..Artifact::default() }]);
    }
    let found = contracts_in(&root);
    let output = root.get("output").unwrap_or(&root);
    if found.is_empty() {
        let diagnostics = output.get("errors").and_then(Value::as_array).into_iter().flatten();
        let mut failures =
            diagnostics.filter(|entry| entry["severity"] == "error").chain(root.get("error"));
        match failures.find_map(|failure| failure["message"].as_str()) {
            Some(message) => bail!("it holds no code, only the error {message:?}"),
            None => bail!("it is JSON, but neither a compiler's output nor an eth_getCode reply"),
        }
    }
    Ok(found.into_iter().map(|(artifact, _)| artifact).collect())
}

/// Every contract in a compiler's JSON, each with the part of the JSON that describes it.
pub(crate) fn contracts_in(root: &Value) -> Vec<(Artifact, &Value)> {
    let described = |name, value| Some((contract(name, value)?, value));
    let name = root.get("contractName").and_then(Value::as_str).unwrap_or_default();
    if let Some(only) = described(name.to_owned(), root) {
        return vec![only];
    }
    // Build information wraps standard JSON, and Vyper's combined JSON has files at the top.
    let output = root.get("output").unwrap_or(root);
    let mut found = Vec::new();
    for (key, value) in members(output.get("contracts").unwrap_or(output)) {
        match described(key.clone(), value) {
            Some(direct) => found.push(direct),
            None => found.extend(
                members(value)
                    .filter_map(|(name, value)| described(format!("{key}:{name}"), value)),
            ),
        }
    }
    found
}

/// solcjs may print notes before its JSON. Their lines stay, empty, for the sake of line numbers.
pub(crate) fn without_notes(text: &str) -> String {
    text.lines()
        .map(|line| if line.starts_with(">>>") { "" } else { line })
        .collect::<Vec<_>>()
        .join("\n")
}

/// The name in a line `======= path:Name =======`.
pub(crate) fn solc_header(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix("=======")?.strip_suffix("=======")?.trim())
}

/// The library in a line `// $hash$ -> path:Name`, which solc writes after unlinked code.
pub(crate) fn library_note(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix("// $")?.split_once(" -> ")?.1)
}

/// What solc prints for `--bin`, `--bin-runtime` and `--abi`.
pub(crate) fn from_solc_text(text: &str) -> Result<Vec<Artifact>> {
    let mut found: Vec<Artifact> = Vec::new();
    let mut heading = "";
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if let Some(name) = solc_header(line) {
            found.push(Artifact { name: name.to_owned(), ..Artifact::default() });
            heading = "";
            continue;
        }
        let Some(artifact) = found.last_mut() else { continue };
        if let Some(library) = library_note(line) {
            artifact.libraries.push(library.to_owned());
            continue;
        }
        let is_heading = line.ends_with(':') || line.starts_with("Contract ");
        if is_heading {
            heading = line;
        }
        let content = if is_heading { "" } else { line };
        match heading {
            "Binary:" => artifact.creation.get_or_insert_default().push_str(content),
            "Binary of the runtime part:" => {
                artifact.runtime.get_or_insert_default().push_str(content)
            }
            "Contract JSON ABI" if !content.is_empty() => {
                let abi = serde_json::from_str(content);
                artifact.abi = Some(
                    abi.with_context(|| format!("the ABI on line {number} is not valid JSON"))?,
                );
            }
            _ => {}
        }
    }
    Ok(found)
}
