//! The JSON-RPC specification's cases, from the folder that `PILA_ETHEREUM_VECTORS` names.

#[allow(dead_code)]
#[path = "node/running.rs"]
mod running;

use std::{fs, path::PathBuf, process::Command};

use running::{PILA, Running, try_post};
use serde_json::Value;

/// Whether `actual` has the fields of `expected`, with values of the same kinds.
fn has_shape(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            // Keys that are data need not recur, and nor need the policy of a node that prunes.
            let is_optional =
                |key: &str| key.starts_with(char::is_numeric) || key == "deleteStrategy";
            expected.iter().all(|(key, value)| {
                actual.get(key).map_or(is_optional(key), |own| has_shape(own, value))
            })
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(own, value)| has_shape(own, value))
        }
        _ => std::mem::discriminant(actual) == std::mem::discriminant(expected),
    }
}

#[test]
#[ignore = "needs the fixtures"]
fn rpc_cases() {
    let cases =
        PathBuf::from(std::env::var("PILA_ETHEREUM_VECTORS").unwrap()).join("execution-apis/tests");
    let folder = tempfile::tempdir().unwrap();
    let mut import = Command::new(PILA);
    import
        .arg("import")
        .arg(cases.join("chain.rlp"))
        .arg("--genesis")
        .arg(cases.join("genesis.json"));
    assert!(import.current_dir(&folder).status().unwrap().success());
    let node = Running::start(folder.path(), &["--no-mining"]);

    let (mut exact, mut shaped, mut skipped, mut failures) = (0, 0, 0, Vec::new());
    let files = walkdir::WalkDir::new(&cases)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    for path in files.filter(|path| path.extension().is_some_and(|ending| ending == "io")) {
        let (text, name) = (fs::read_to_string(&path).unwrap(), path.strip_prefix(&cases).unwrap());
        if name.starts_with("testing_buildBlockV1") {
            skipped += 1;
            continue;
        }
        let lines =
            |mark: &'static str| text.lines().filter_map(move |line| line.strip_prefix(mark));
        let (mut is_exact, mut is_shaped) = (true, text.contains("speconly"));
        for (request, expected) in lines(">> ").zip(lines("<< ")) {
            let (actual, expected): (_, Value) =
                (try_post(node.port, request).unwrap(), expected.parse().unwrap());
            // The texts of errors are geth's own.
            let is_same_error =
                ["code", "data"].iter().all(|key| actual["error"][key] == expected["error"][key]);
            is_exact &= is_same_error && actual["result"] == expected["result"];
            is_shaped &= is_same_error && has_shape(&actual["result"], &expected["result"]);
        }
        match (is_exact, is_shaped) {
            (true, _) => exact += 1,
            (_, true) => shaped += 1,
            _ => failures.push(name.to_owned()),
        }
    }
    println!(
        "RPC cases: {exact} equal; {shaped} marked speconly have the same shape; {skipped} skipped: pila has no testing_ methods"
    );
    assert!(exact > 0 && failures.is_empty(), "{failures:#?}");
}
