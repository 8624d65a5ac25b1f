//! `pila node --coverage`.

use std::{fs, thread, time::Duration};

use neo::{assert_has, done};

use super::*;

const BUILT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/built");

fn stop(mut node: Running) {
    assert!(Command::new("kill").arg(node.child.id().to_string()).status().unwrap().success());
    assert!(node.child.wait().unwrap().success());
}

/// Writes a Foundry artifact whose code runs line 4 for a call with no data, and line 5 for any other.
fn write_solidity_build(folder: &Path) -> String {
    let source = "contract Gate {\n  function f() public {\n    pick();\n    left();\n    revert();\n  }\n}\n";
    let entry = |statement: &str, count| {
        vec![format!("{}:{}:0:-", source.find(statement).unwrap(), statement.len()); count]
    };
    // CALLDATASIZE PUSH1 5 JUMPI, STOP, JUMPDEST PUSH0 PUSH0 REVERT
    let code = "0x36600557005b5f5ffd";
    let map = [entry("pick()", 3), entry("left()", 1), entry("revert()", 4)].concat().join(";");
    write_artifact(folder, source, code, &map);
    code.to_owned()
}

fn write_artifact(folder: &Path, source: &str, code: &str, map: &str) {
    let metadata = json!({ "settings": { "compilationTarget": { "Gate.sol": "Gate" } } });
    let artifact = json!({ "id": 0, "deployedBytecode": { "object": code, "sourceMap": map }, "metadata": metadata });
    fs::create_dir_all(folder.join("out/Gate.sol")).unwrap();
    fs::write(folder.join("Gate.sol"), source).unwrap();
    fs::write(folder.join("out/Gate.sol/Gate.json"), artifact.to_string()).unwrap();
}

#[test]
fn calls_and_transactions_count_for_a_build_that_appears_later() {
    let folder = folder();
    let here = folder.path();
    let node = Running::start(here, &["--temp", "--coverage", "reports/lcov.info"]);
    node.ask("anvil_setCode", json!([COUNTER, write_solidity_build(here)]));
    node.ask("eth_call", json!([{ "to": COUNTER }]));
    node.ask("eth_sendTransaction", json!([{ "to": COUNTER }]));
    let read = || fs::read_to_string(here.join("reports/lcov.info")).unwrap();
    // A node that is killed leaves a file that is all but up to date.
    while !read().contains("DA:3,2") {
        thread::sleep(Duration::from_millis(50));
    }
    assert_has(
        &read(),
        &[
            "Gate.sol\nFN:3,Gate.f\nFNDA:2,Gate.f",
            "DA:3,2\nDA:4,2\nDA:5,0\nLF:3\nLH:2\nend_of_record",
        ],
    );
    assert_eq!(
        node.reply("eth_estimateGas", json!([{ "to": COUNTER, "data": "0x01" }]))["error"]["code"],
        3
    );
    stop(node);
    assert_has(&read(), &["DA:3,3\nDA:4,2\nDA:5,1\n"]);
}

#[test]
fn deploy_tells_the_chain_of_a_contracts_lines() {
    let folder = folder();
    let here = folder.path();
    for file in ["Add.dll", "Add.pdb"] {
        fs::copy(format!("{BUILT}/{file}"), here.join(file)).unwrap();
    }
    fs::copy(neo::example("Add.cs"), here.join("Add.cs")).unwrap();
    let deployed = done(here, "deploy Add.dll");
    let hash = deployed.split_whitespace().nth(1).unwrap();
    let counts = |calls: usize| {
        let node = Running::start(here, &["--coverage", "lcov.info"]);
        (0..calls).for_each(|_| {
            drop(done(here, &format!("call {hash} add 3 4 --rpc {}", node.neo_url())))
        });
        stop(node);
        let lcov = fs::read_to_string(here.join("lcov.info")).unwrap();
        assert_has(&lcov, &["Add.cs\n"]);
        lcov.lines()
            .filter_map(|line| line.strip_prefix("DA:")?.split(',').nth(1)?.parse().ok())
            .max()
    };
    assert_eq!([counts(0), counts(3)], [Some(0), Some(3)]);
    assert_refused(
        here,
        &["node", "--port", "0", "--coverage", "x", "--coverage-sources", "none"],
        "there is no none",
    );
}

#[test]
fn an_overload_is_not_counted_for_code_that_an_optimiser_shares() {
    let folder = folder();
    let here = folder.path();
    let source = "contract Gate {\n  function f(uint) public {\n    never();\n  }\n  function f() public {\n    always();\n  }\n}\n";
    let entry = |text: &str| format!("{}:{}:0:-", source.find(text).unwrap(), text.len());
    // PUSH1 4 JUMP, CALLER, JUMPDEST STOP: both functions end in the last block.
    let code = "0x600456335b00";
    let map = ["always()", "always()", "never", "never()", "never()"].map(entry).join(";");
    write_artifact(here, source, code, &map);
    let node = Running::start(here, &["--temp", "--coverage", "lcov.info"]);
    node.ask("anvil_setCode", json!([COUNTER, code]));
    node.ask("eth_call", json!([{ "to": COUNTER }]));
    stop(node);
    assert_has(
        &fs::read_to_string(here.join("lcov.info")).unwrap(),
        &["FN:3,Gate.f\nFN:6,Gate.f#2\nFNDA:0,Gate.f\nFNDA:1,Gate.f#2\n", "DA:3,0\nDA:6,1\nLF:2"],
    );
}

#[test]
fn builds_of_a_files_earlier_text_are_left_out() {
    let folder = folder();
    let here = folder.path();
    let node = Running::start(here, &["--temp", "--coverage", "lcov.info"]);
    let read = || fs::read_to_string(here.join("lcov.info")).unwrap();
    // CALLER STOP, and then ADDRESS STOP, each from one statement.
    for (code, line) in [("0x3300", 3), ("0x3000", 5)] {
        let gap = "\n".repeat(line - 2);
        let source =
            format!("contract Gate {{\n  function f() public {{{gap}    go();\n  }}\n}}\n");
        write_artifact(here, &source, code, &format!("{}:4:0:-;", source.find("go()").unwrap()));
        node.ask("anvil_setCode", json!([COUNTER, code]));
        node.ask("eth_call", json!([{ "to": COUNTER }]));
        while !read().contains(&format!("DA:{line},1")) {
            thread::sleep(Duration::from_millis(50));
        }
    }
    stop(node);
    assert_has(&read(), &["FNH:1\nDA:5,1\nLF:1\n"]);
}
