//! `debug`, `profile` and `dap`, with no compiler. `clients/run-debugger` has the rest.

use serde_json::json;

use super::*;

impl WorkDir {
    fn debug(&self, args: &[&str]) -> Value {
        let ran = self.pila(&[&["debug", "--json"], args].concat());
        serde_json::from_str(&ran.out).expect(&ran.err)
    }
}

fn rows(snapshot: &Value, scope: &str) -> Vec<String> {
    let scope = snapshot["scopes"].as_array().unwrap().iter().find(|it| it["name"] == scope);
    let rows = scope.unwrap()["rows"].as_array().unwrap().iter();
    rows.map(|row| format!("{} = {}", row["name"], row["value"]).replace('"', "")).collect()
}

/// As solc's `--combined-json` gives it.
fn counter(map: &str) -> WorkDir {
    let source = "contract C {\n  uint8 count;\n  fallback() external {\n    count = 7;\n    revert();\n  }\n}\n";
    let layout = json!({
        "storage": [{ "label": "count", "offset": 0, "slot": "0", "type": "t_uint8" }],
        "types": { "t_uint8": { "encoding": "inplace", "label": "uint8", "numberOfBytes": "1" } },
    });
    let contract =
        json!({ "bin-runtime": "60075f555f5ffd", "srcmap-runtime": map, "storage-layout": layout });
    let output = json!({ "contracts": { "C.sol:C": contract }, "sourceList": ["C.sol"] });
    WorkDir::new().with("C.sol", source).with("C.json", output.to_string())
}

const MAP: &str = "56:9:0:-;;;71:8;;";

#[test]
fn a_line_has_its_state_by_name_and_a_failure_its_line() {
    let dir = counter(MAP);
    let now = dir.debug(&["C.json", "--break", "C.sol:5"]);
    assert_eq!((&now["step"], rows(&now, "State")), (&json!(3), vec!["count = 7".to_owned()]));
    assert_has(&dir.pila(&["run", "C.json"]).out, &["At        C.fallback (C.sol:5)  revert();"]);
}

#[test]
fn a_map_that_does_not_match_is_reported_and_set_aside() {
    let ran = counter(&format!("{MAP};;;")).pila(&["debug", "C.json"]);
    assert_eq!(ran.status, 0);
    assert_has(&ran.err, &["The source map of C does not match, and is set aside"]);
    assert!(ran.out.contains("PUSH1 0x07") && !ran.out.contains("count = 7;"), "{}", ran.out);
}

#[test]
fn an_assembly_starts_at_its_first_line_with_its_arguments_by_name() {
    let read = |path: &str| std::fs::read(repository().join(path)).unwrap();
    let built = |name| read(&format!("crates/cli/tests/command/built/{name}"));
    let dir = WorkDir::new()
        .with("Add.dll", built("Add.dll"))
        .with("Add.pdb", built("Add.pdb"))
        .with("Add.cs", read("examples/Add.cs"));
    let call = ["Add.dll", "--call", "add", "3", "4"];
    let first = dir.debug(&call);
    assert!(first["frames"][0]["location"].is_object(), "{first}");
    assert_eq!(rows(&first, "Arguments"), ["a = 3", "b = 4"]);
    assert_eq!(dir.debug(&[&call[..], &["--step", "1000"]].concat())["outcome"], "HALT: 7");
}

#[test]
fn a_legacy_contract_has_its_arguments_by_name() {
    let read = |path: &str| std::fs::read(repository().join(path)).unwrap();
    let dir = WorkDir::new()
        .with("Add.class", read("crates/cli/tests/command/built/Add.class"))
        .with("Add.java", read("examples/Add.java"));
    let call = ["Add.class", "--vm", "legacy", "--call", "add", "3", "4", "--break", "Add.java:3"];
    assert_eq!(rows(&dir.debug(&call), "Arguments"), ["a = 3", "b = 4"]);
}

#[test]
fn a_deployment_is_debugged_and_a_missed_breakpoint_is_told() {
    let deployment = ["Token.bin", "--constructor-args", "9", "--deployment", "--break"];
    let now = token().debug(&[&deployment[..], &["event"]].concat());
    assert_has(&rows(&now, "Events")[0], &["Transfer(from: 0x0000", "value: 9)"]);
    let ran = token().pila(&[&["debug"], &deployment[..], &["revert"]].concat());
    assert_has(&ran.err, &["The run reaches no breakpoint"]);
}

#[test]
fn a_profile_adds_up_to_the_gas_of_a_run_with_a_refund() {
    let (dir, code) = (WorkDir::new(), "PUSH1 1 PUSH0 SSTORE  PUSH0 PUSH0 SSTORE");
    let ran = dir.pila(&["profile", code, "--json", "--svg", "gas.svg"]);
    let profile: Value = serde_json::from_str(&ran.out).unwrap();
    let parts = ["opcodes", "other"].into_iter().flat_map(|it| profile[it].as_array().unwrap());
    assert_eq!(
        dir.run(&[code])["gasUsed"],
        parts.map(|it| it["gas"].as_i64().unwrap()).sum::<i64>()
    );
    let graph = std::fs::read_to_string(dir.0.path().join("gas.svg")).unwrap();
    assert_has(&graph, &["<svg", "after a refund of"]);
}

#[test]
fn what_cannot_be_debugged_is_refused() {
    let hash = word(1);
    let cases: [(&[&str], &str); 5] = [
        (&["debug"], "give CODE"),
        (&["debug", "STOP", "--break", "nowhere"], "is no pc"),
        (&["debug", "--tx", "0x12"], "64 hex digits"),
        (&["debug", "--tx", &hash], "holds no chain"),
        (&["profile", "--tx", &hash, "--call", "f"], "cannot be used with"),
    ];
    for (args, words) in cases {
        assert_has(&WorkDir::new().refusal(args), &[words]);
    }
    let ran = WorkDir::new().pila_reading(&["dap"], b"hello\n");
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, &["this is not the Debug Adapter Protocol"]);
}

#[test]
fn a_flag_that_would_be_ignored_is_heeded_or_refused() {
    let dir = token();
    let deployment = ["profile", "Token.bin", "--deployment", "--constructor-args", "1"];
    assert_has(&dir.pila(&[&deployment[..], &["--gas", "150000"]].concat()).out, &["out of gas"]);
    assert_has(&dir.refusal(&[&deployment[..], &["--value", "1"]].concat()), &["--value"]);
    assert_has(&dir.refusal(&["debug", "STOP", "--optimize"]), &["--optimize is for C# and Java"]);
}
