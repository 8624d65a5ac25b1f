//! Arguments and flags on Neo have the meaning that their user gave them, or are refused.

use serde_json::json;

use super::{
    neo::{integer, manifest, nef},
    *,
};

/// The contract `C`, whose methods give their argument back.
fn echo() -> WorkDir {
    let methods = manifest(&[
        ("any", &["Any"], "Any", 0),
        ("list", &["Array"], "Any", 0),
        ("hash", &["Hash160"], "Any", 0),
    ]);
    WorkDir::new().with("C.nef", nef("RET")).with("C.manifest.json", methods)
}

impl WorkDir {
    fn echoed(&self, method: &str, argument: &str) -> Value {
        self.invoke(&["C.nef", "--call", method, "--", argument])["stack"].take()
    }
}

#[test]
fn an_untyped_argument_is_the_value_that_it_looks_like() {
    let dir = echo();
    for (text, value) in [("1_000", 1_000), ("+5", 5), ("-0x10", -16), (" 7", 7)] {
        assert_eq!(dir.echoed("any", text), integer(value), "{text}");
    }
    assert_eq!(dir.echoed("any", "True"), json!([{ "type": "Boolean", "value": true }]));
    assert_eq!(dir.echoed("any", "NULL"), json!([{ "type": "Any" }]));
    for text in ["\"True\"", "3rd", "1.2.3", "infinity", "e"] {
        assert_eq!(dir.echoed("any", text)[0]["type"], "ByteString", "{text}");
    }
}

#[test]
fn a_number_is_read_alike_at_every_depth() {
    let dir = echo();
    for (text, value) in [("1e8", 100_000_000), ("2.5E3", 2_500), ("1_000", 1_000), ("-0x10", -16)]
    {
        assert_eq!(dir.echoed("any", text), integer(value), "{text}");
        assert_eq!(
            dir.echoed("list", &format!("[ {text} ]"))[0]["value"],
            integer(value),
            "{text}"
        );
    }
    let quoted = dir.echoed("list", r#"["\",1e1,\\", 1e1]"#);
    assert_eq!(quoted, dir.echoed("list", r#"["\u0022\u002c1e1\u002c\u005c", 10]"#));
    assert_eq!(dir.invoke(&["C.nef", "--call", "any", "1", "--gas", "1e1"])["state"], "HALT");
}

#[test]
fn an_untyped_argument_that_looks_like_a_mistyped_value_is_refused() {
    let (dir, bare_hash) = (echo(), "ab".repeat(20));
    let short_address = "NL1JGjDe22U44R57ZXVSeRa4T7Jo1HDLF";
    for text in [
        "1,000",
        "1.5",
        "5.",
        "10gas",
        "None",
        "(1,2)",
        &bare_hash,
        short_address,
        "[\"@Till\"]",
        "[True]",
    ] {
        assert_has(&dir.refusal(&["run", "C.nef", "--call", "any", text]), &["argument 1"]);
    }
}

#[test]
fn a_name_inside_json_is_its_hash_unless_it_is_escaped() {
    let dir = echo();
    for name in ["@C", "@GasToken", "@alice"] {
        let inner = dir.echoed("list", &json!([name]).to_string())[0]["value"].take();
        assert_eq!(inner, dir.echoed("hash", name), "{name}");
    }
    let escaped = dir.echoed("list", r#"["\u0040C"]"#)[0]["value"].take();
    assert_eq!(escaped, json!([{ "type": "ByteString", "value": "QEM=" }]));
}

#[test]
fn a_hash_in_mixed_case_must_have_its_checksum() {
    let (dir, right) = (echo(), "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266");
    let wrong = right.replace("266", "267");
    assert_eq!(dir.echoed("hash", right), dir.echoed("hash", &right.to_lowercase()));
    let in_array = json!([wrong]).to_string();
    for args in [
        &["hash", &wrong][..],
        &["any", &wrong],
        &["list", &in_array],
        &["any", "1", "--signer", &wrong],
        &["any", "1", "--scope", &wrong],
    ] {
        assert_has(
            &dir.refusal(&[&["run", "C.nef", "--call"], args].concat()),
            &["wrong checksum"],
        );
    }
}

#[test]
fn a_flag_that_cannot_be_heeded_is_refused() {
    let dir = echo();
    for (args, words) in [
        (&["run", "--vm", "n3", "PUSH1", "--timestamp", "5"][..], "--timestamp"),
        (&["run", "--vm", "legacy", "PUSH1", "--timestamp", "5"], "--timestamp"),
        (&["deploy", "C.nef", "--contract", "D"], "--contract"),
        (&["deploy", "C.nef", "--link", "L=0x1000000000000000000000000000000000000001"], "--link"),
        (&["debug", "C.nef", "--deployment", "--signer", "alice"], "--signer"),
    ] {
        assert_has(&dir.refusal(args), &[words]);
    }
}

#[test]
fn a_scope_gives_a_bare_script_its_signer() {
    let script = "SYSCALL System.Runtime.CurrentSigners PUSH0 PICKITEM PUSH1 PICKITEM";
    assert_eq!(
        WorkDir::new().invoke(&["--vm", "n3", script, "--scope", "Global"])["stack"],
        integer(0x80)
    );
}

#[test]
fn a_deployment_runs_by_the_fork_and_the_gas_that_are_given() {
    // Only before Gorgon does a buffer take a negative byte.
    let code = "RET  CLEAR PUSH1 NEWBUFFER PUSH0 PUSHM1 SETITEM RET";
    let methods =
        manifest(&[("any", &["Any"], "Any", 0), ("_deploy", &["Any", "Boolean"], "Void", 1)]);
    let dir = WorkDir::new().with("C.nef", nef(code)).with("C.manifest.json", methods);
    let state = |fork| dir.invoke(&["C.nef", "--call", "any", "1", "--fork", fork])["state"].take();
    assert_eq!([state("faun"), state("gorgon")], ["HALT", "FAULT"]);
    let status = |gas| {
        dir.pila(&["profile", "C.nef", "--deployment", "--fork", "faun", "--gas", gas]).status
    };
    assert_eq!([status("11"), status("9")], [0, 1]);
}

#[test]
fn shared_arrays_are_written_within_bounds_as_a_result_and_in_a_trace() {
    let script = format!("PUSH0 {}", "DUP PUSH2 PACK ".repeat(200));
    let ran = WorkDir::new().pila(&["run", "--vm", "n3", &script, "--json", "--trace"]);
    assert!(ran.out.len() < 8 << 20 && ran.out.contains("it is too large"));
    assert!(ran.err.lines().count() > 600 && ran.err.lines().all(|line| line.len() < 200_000));
}
