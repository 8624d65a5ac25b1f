//! Rehearsing `deploy --update`.

use std::fs;

use neo::{assert_has, done};
use pila_neo_format::{Dialect, asm::assemble};

use super::*;

/// Writes a contract that keeps a number under `key`, and whose `add` adds so many times its argument.
fn write_build(folder: &Path, name: &str, key: &str, factor: u32) {
    let read = format!(
        "PUSH \"{key}\" SYSCALL System.Storage.Local.Get PUSH0 SWAP DUP ISNULL JMPIF 3 SWAP DROP"
    );
    let update = format!(
        "PUSH2 PACK PUSH15 PUSH \"update\" PUSH 0x{} SYSCALL System.Contract.Call DROP",
        const_hex::encode(pila_neo::n3::MANAGEMENT.0)
    );
    let add =
        format!("PUSH {factor} MUL {read} ADD PUSH \"{key}\" SYSCALL System.Storage.Local.Put");
    let (mut text, mut methods) = (String::new(), Vec::new());
    for (method, code, parameters, result) in [
        ("total", format!("{read} CONVERT Integer"), &[][..], "Integer"),
        ("twice", "DUP ADD".to_owned(), &["Integer"], "Integer"),
        ("add", add, &["Integer"], "Void"),
        ("update", update, &["ByteArray", "String"], "Void"),
    ] {
        let parameters: Vec<_> =
            parameters.iter().map(|kind| json!({ "name": kind, "type": kind })).collect();
        let offset = assemble(Dialect::N3, &text).unwrap().len();
        methods.push(json!({ "name": method, "parameters": parameters, "returntype": result, "offset": offset, "safe": result != "Void" }));
        text += &format!("{code} RET\n");
    }
    let permissions = json!([{ "contract": "*", "methods": "*" }]);
    let manifest =
        json!({ "name": "Tally", "abi": { "methods": methods }, "permissions": permissions });
    fs::write(folder.join(format!("{name}.asm")), text).unwrap();
    fs::write(folder.join(format!("{name}.manifest.json")), manifest.to_string()).unwrap();
}

fn deployed(flags: &str) -> TempDir {
    let folder = folder();
    for (name, key, factor) in [("first", "total", 1), ("moved", "sum", 1), ("doubled", "total", 2)]
    {
        write_build(folder.path(), name, key, factor);
    }
    for line in [
        "deploy --vm n3 first.asm",
        "send Tally add 5",
        "send GAS transfer committee bob 1 null",
        "send Tally add 2",
    ] {
        done(folder.path(), &format!("{line}{flags}"));
    }
    folder
}

#[test]
fn a_dry_run_lists_what_differs_and_sends_nothing() {
    let folder = deployed("");
    let here = folder.path();
    let same = done(here, "deploy --vm n3 first.asm --update --dry-run");
    assert_has(
        &same,
        &["3 calls of safe methods, and 2 transactions from the last 4 blocks: 0 differences"],
    );
    assert_has(
        &done(here, "deploy --vm n3 moved.asm --update --dry-run"),
        &[
            "total(): result\n  old     7\n  new     0",
            "in block 4: storage \"sum\" of Tally\n  old     unchanged\n  new     0x02",
        ],
    );
    let json: Value =
        serde_json::from_str(&done(here, "deploy --vm n3 doubled.asm --update --dry-run --json"))
            .unwrap();
    let differences = json["rehearsal"]["differences"].as_array().unwrap();
    assert_eq!(
        differences.iter().map(|it| [&it["old"], &it["new"]]).collect::<Vec<_>>(),
        [["0x05", "0x0a"], ["0x07", "0x09"]]
    );
    assert_has(&done(here, "send Tally add 1"), &["to 0x08", "in block 5"]);
}

#[test]
fn an_update_is_rehearsed_and_then_sent() {
    let folder = deployed("");
    let here = folder.path();
    let text = done(here, "deploy --vm n3 moved.asm --update");
    assert!(text.find("Differs").unwrap() < text.find("Mined").unwrap(), "{text}");
    // The earlier transactions ran with another build than the deployed one.
    assert_has(
        &done(here, "deploy --vm n3 first.asm --update --dry-run"),
        &["0 transactions", "1 difference"],
    );
}

#[test]
fn another_nodes_chain_is_forked_for_the_rehearsal() {
    let node = Running::start(Path::new("."), &["--temp"]);
    let folder = deployed(&format!(" --rpc {}", node.neo_url()));
    let provider = neo_forks::with_state_service(&node);
    let hash = node.ask_neo("getcontractstate", json!(["Tally"]))["hash"].take();
    let line = format!(
        "deploy --vm n3 moved.asm --update --dry-run --address {} --rpc {}",
        hash.as_str().unwrap(),
        provider.url
    );
    assert_has(&done(folder.path(), &line), &["2 transactions", "total(): result"]);
}
