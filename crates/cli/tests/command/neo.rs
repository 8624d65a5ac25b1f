//! Scripts and contracts on both NeoVMs.

use pila_neo_format::{Dialect, Nef, asm::assemble};
use serde_json::json;

use super::*;

/// The bytes 1 to 20, as they are pushed, as tools print them, and as each machine's address.
const HASH_BYTES: &str = "0102030405060708090a0b0c0d0e0f1011121314";
const HASH: &str = "0x14131211100f0e0d0c0b0a090807060504030201";
const N3_ADDRESS: &str = "NL1JGjDe22U44R57ZXVSeRa4T7Jo1HDLF4";
const LEGACY_ADDRESS: &str = "AFsCjUGzicZmXQtWpwVt6fQTZyaVe7bfEk";

impl WorkDir {
    /// What `pila run --json` prints for NeoVM.
    pub(super) fn invoke(&self, args: &[&str]) -> Value {
        let ran = self.pila(&[&["run", "--json"], args].concat());
        let result: Value = serde_json::from_str(&ran.out).expect(&ran.err);
        assert_eq!(ran.status, i32::from(result["state"] != "HALT"));
        result
    }
}

fn invoke(vm: &str, code: &str) -> Value {
    WorkDir::new().invoke(&["--vm", vm, code])
}

pub(super) fn integer(value: i64) -> Value {
    json!([{ "type": "Integer", "value": value.to_string() }])
}

pub(super) fn nef(text: &str) -> Vec<u8> {
    Nef { script: assemble(Dialect::N3, text).unwrap(), ..Nef::default() }.to_bytes().unwrap()
}

/// Each method has a name, its parameters' types, a return type and an offset.
pub(super) fn manifest(methods: &[(&str, &[&str], &str, usize)]) -> String {
    let method = |(name, kinds, result, offset): &(&str, &[&str], &str, usize)| {
        let parameters = kinds.iter().enumerate();
        let parameters: Vec<_> = parameters
            .map(|(at, kind)| json!({ "name": format!("p{at}"), "type": kind }))
            .collect();
        json!({ "name": name, "parameters": parameters, "returntype": result, "offset": offset, "safe": false })
    };
    let methods: Vec<_> = methods.iter().map(method).collect();
    json!({ "name": "C", "abi": { "methods": methods, "events": [] }, "permissions": [], "trusts": [] })
        .to_string()
}

fn contract() -> WorkDir {
    let code = "SUB RET  RET  ABORT  INITSSLOT 1 PUSH9 STSFLD0 RET  LDSFLD0 RET";
    WorkDir::new().with("C.nef", nef(code)).with(
        "C.manifest.json",
        manifest(&[
            ("sub", &["Integer", "Integer"], "Integer", 0),
            ("hash", &["Hash160"], "Hash160", 2),
            ("text", &["String"], "String", 2),
            ("list", &["Array"], "Array", 2),
            ("fail", &[], "Void", 3),
            ("_initialize", &[], "Void", 4),
            ("field", &[], "Integer", 9),
        ]),
    )
}

#[test]
fn examples_add_loop_and_run_out_of_gas() {
    for vm in ["n3", "legacy"] {
        let example = |name: &str| {
            let path = repository().join("examples").join(vm).join(name);
            WorkDir::new().invoke(&["--vm", vm, "--gas", "1", path.to_str().unwrap()])
        };
        assert_eq!(example("add.asm")["stack"], integer(7));
        assert_eq!(example("loop.asm")["stack"], integer(55));
        assert_has(example("forever.asm")["exception"].as_str().unwrap(), &["out of GAS"]);
    }
}

#[test]
fn hex_and_base64_read_alike_however_they_were_saved() {
    let utf16: Vec<u8> = "\u{feff}13149E\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let dir = WorkDir::new()
        .with("a.txt", utf16)
        .with("b.txt", "\u{feff}\"0x13 14\n9e\"\n")
        .with("c.txt", "ExSe\r\n");
    for code in ["13149e", "0X13149E", "ExSe", "a.txt", "b.txt", "c.txt"] {
        assert_eq!(dir.invoke(&["--vm", "n3", code])["stack"], integer(7), "{code}");
    }
    assert_has(&dir.pila_reading(&["run", "--vm", "n3", "-"], b"ExSe\n").out, &["Result    7"]);
}

#[test]
fn text_that_is_valid_both_ways_is_hex_unless_told() {
    let dir = WorkDir::new();
    assert_has(&dir.pila(&["disasm", "--vm", "n3", "EB0A"]).out, &["DATA 0xeb"]);
    assert_has(&dir.pila(&["disasm", "--vm", "n3", "--base64", "EB0A"]).out, &["PUSH0", "PUSH13"]);
}

#[test]
fn mistyped_paths_and_odd_hex_are_named() {
    let dir = WorkDir::new();
    for path in ["Tokn.nef", "Tokn.avm", "out/script.hex"] {
        assert_has(&dir.refusal(&["run", "--vm", "n3", path]).to_lowercase(), &["no such file"]);
    }
    assert_has(&dir.refusal(&["run", "--vm", "n3", "0x13149"]), &["odd"]);
    for code in ["11zz", "1314zz9e", "01e8039d4a24fe13149O"] {
        assert_has(&dir.refusal(&["run", "--vm", "n3", code]), &["--base64"]);
    }
}

#[test]
fn script_of_the_other_machine_faults_with_a_hint() {
    for (vm, code, other) in [
        ("n3", "535493", "--vm legacy"),
        ("n3", "620000", "--vm legacy"),
        ("legacy", "ExSe", "--vm n3"),
    ] {
        let ran = WorkDir::new().pila(&["run", "--vm", vm, code]);
        assert_eq!(ran.status, 1);
        assert_has(&ran.out, &["FAULT"]);
        assert_has(&ran.err, &[other]);
    }
    assert_eq!(invoke("n3", "PUSH1 PUSH0 DIV")["hint"], Value::Null);
}

#[test]
fn endless_loops_stop_at_the_default_limit() {
    for (vm, code, gas) in [("n3", "2200", "10000000020"), ("legacy", "620000", "10000100000")] {
        let result = invoke(vm, code);
        assert_eq!((&result["state"], &result["gasconsumed"]), (&json!("FAULT"), &json!(gas)));
    }
}

#[test]
fn modmul_takes_the_dividends_sign() {
    assert_eq!(invoke("n3", "00 64 00 ff 00 a5 a5")["stack"], integer(-9));
}

#[test]
fn huge_powers_fault() {
    for exponent in ["256", "2147483647"] {
        let result = invoke("n3", &format!("PUSH 1000000007 PUSH {exponent} POW"));
        assert_has(result["exception"].as_str().unwrap(), &["(POW)"]);
    }
}

#[test]
fn methods_are_called_by_the_manifest_after_initialize() {
    let dir = contract();
    let call = |args: &[&str]| dir.invoke(&[&["C.nef", "--call"], args].concat())["stack"].take();
    // The first argument is on top, so it is the one subtracted.
    assert_eq!(call(&["sub", "-3", "0x10"]), integer(19));
    assert_eq!(call(&["field"]), integer(9));
    assert_eq!(call(&["text", "12"]), json!([{ "type": "ByteString", "value": "MTI=" }]));
    assert_eq!(call(&["list", "[5]"]), json!([{ "type": "Array", "value": integer(5) }]));
    assert_has(&dir.refusal(&["run", "C.nef", "--call", "sub", "1", "x"]), &["argument 2", "p1"]);
    assert_has(&dir.refusal(&["run", "C.nef", "--call", "add"]), &["no method add", "sub("]);
}

#[test]
fn hashes_and_addresses_are_pushed_in_the_right_order() {
    let dir = contract().with("echo.avm", assemble(Dialect::Legacy, "RET").unwrap());
    for text in [HASH, N3_ADDRESS] {
        let result = dir.invoke(&["C.nef", "--call", "hash", text]);
        assert_eq!(result["stack"][0]["value"], "AQIDBAUGBwgJCgsMDQ4PEBESExQ=");
        assert_has(&dir.pila(&["run", "C.nef", "--call", "hash", text]).out, &[HASH]);
    }
    for text in [HASH, LEGACY_ADDRESS] {
        let result = dir.invoke(&["echo.avm", text]);
        assert_eq!(result["stack"], json!([{ "type": "ByteArray", "value": HASH_BYTES }]));
    }
    assert_has(
        &dir.refusal(&["run", "C.nef", "--call", "hash", LEGACY_ADDRESS]),
        &["not a Neo N3 address"],
    );
}

#[test]
fn legacy_arguments_are_typed_by_the_abi() {
    let abi = json!({ "entrypoint": "Main", "functions": [
        { "name": "Main", "parameters": [{ "name": "a", "type": "String" }, { "name": "b", "type": "Array" }], "returntype": "ByteArray" },
        { "name": "size", "parameters": [{ "name": "text", "type": "String" }], "returntype": "Integer" },
    ] });
    let code = assemble(Dialect::Legacy, "DROP PUSH0 PICKITEM SIZE RET").unwrap();
    let dir = WorkDir::new().with("C.avm", &code).with("Bare.avm", &code);
    let dir = dir.with("C.abi.json", abi.to_string());
    assert_eq!(dir.invoke(&["C.avm", "--call", "size", "1000"])["stack"], integer(4));
    assert_eq!(dir.invoke(&["Bare.avm", "--call", "size", "1000"])["stack"], integer(2));
    assert_eq!(dir.invoke(&["C.avm", "size", "[\"abc\"]"])["stack"], integer(3));
}

#[test]
fn fault_gives_its_cause_instruction_and_calls_and_no_word_of_success() {
    let ran = contract().pila(&["run", "C.nef", "--call", "fail"]);
    assert_eq!(ran.status, 1);
    assert_has(&ran.out, &["FAULT: the script aborted, at 3 (ABORT)", "in the calling script"]);
    assert!(!["HALT", "success", "Result"].iter().any(|word| ran.out.contains(word)));
}

#[test]
fn damaged_files_are_refused_with_the_field() {
    let dir = contract().with("C.manifest.json", manifest(&[("late", &[], "Void", 11)]));
    assert_has(&dir.refusal(&["run", "C.nef", "--call", "late"]), &["late", "offset"]);
    let mut file = nef("PUSH1");
    *file.last_mut().unwrap() ^= 1;
    let dir = dir.with("D.nef", &file).with("E.nef", &file[..40]);
    assert_has(&dir.refusal(&["run", "D.nef"]), &["D.nef", "checksum"]);
    assert_has(&dir.refusal(&["disasm", "E.nef"]), &["E.nef", "compiler"]);
}

#[test]
fn legacy_notifies_and_logs() {
    let code = r#"PUSH5 SYSCALL Neo.Runtime.Notify PUSH "a\u001b" SYSCALL Neo.Runtime.Log"#;
    let result = invoke("legacy", code);
    assert_eq!(result["notifications"][0]["state"], integer(5)[0]);
    assert_eq!(result["logs"][0]["message"], "a\u{1b}");
    assert!(!WorkDir::new().pila(&["run", "--vm", "legacy", code]).out.contains('\u{1b}'));
}

#[test]
fn a_contract_is_deployed_first_and_its_events_and_storage_are_shown() {
    let counter = repository().join("examples/n3/counter.asm");
    let add = |signer| {
        WorkDir::new().invoke(&[
            "--vm",
            "n3",
            counter.to_str().unwrap(),
            "--call",
            "add",
            "@bob",
            "5",
            "--signer",
            signer,
        ])
    };
    let (added, refused) = (add("bob"), add("alice"));
    assert_eq!(added["notifications"][0]["eventname"], "Added");
    assert_eq!(
        added["storagechanges"],
        json!([{ "contract": "Counter", "key": "dG90YWw=", "before": null, "after": "BQ==" }])
    );
    assert_has(refused["missingwitnesses"][0].as_str().unwrap(), &["(bob) did not sign"]);

    let code = "PUSH \"k\" SYSCALL System.Storage.Local.Put DROP RET  PUSH \"k\" SYSCALL System.Storage.Local.Get RET";
    let methods =
        manifest(&[("_deploy", &["Any", "Boolean"], "Void", 0), ("get", &[], "String", 10)]);
    let dir = WorkDir::new().with("C.nef", nef(code)).with("C.manifest.json", methods);
    assert_has(
        &dir.pila(&["run", "C.nef", "--constructor-args", "seed", "--call", "get"]).out,
        &["\"seed\""],
    );
    let ran = dir.pila(&["run", "C.nef", "--call", "get"]);
    assert_has(&(ran.out + &ran.err), &["cannot be deployed", "--constructor-args"]);
}

#[test]
fn cyclic_deep_and_huge_results_give_bounded_json() {
    let cyclic = invoke("n3", "NEWARRAY0 DUP DUP APPEND");
    assert_eq!(cyclic["stack"][0]["value"][0]["omitted"], "it contains itself");
    let repeat = |start: &str, count: usize, body: &str| {
        format!("{start} PUSH {count} again: SWAP {body} SWAP DEC DUP JMPIF @again DROP")
    };
    for code in [
        repeat("PUSH1", 1000, "PUSH1 PACK"),
        repeat("PUSH1", 100, "DUP PUSH2 PACK"),
        repeat("PUSH 131070 NEWBUFFER", 1000, "TUCK"),
    ] {
        let result = invoke("n3", &code);
        assert_eq!(result["state"], "HALT");
        let text = result["stack"].to_string();
        assert!(text.contains("omitted") && text.len() < 8 << 20);
    }
}

#[test]
fn huge_legacy_integers_are_omitted_without_being_read() {
    let code = format!(
        "PUSH 0x7f {} INVERT {} PUSH 1000 PACK {}",
        "DUP CAT ".repeat(20),
        "DUP ".repeat(999),
        "DUP ".repeat(80)
    );
    assert_eq!(invoke("legacy", &code)["stack"][0]["value"][0]["omitted"], "it is too large");
    assert_has(&WorkDir::new().pila(&["run", "--vm", "legacy", &code]).out, &["1048576 bytes"]);
}

#[test]
fn first_mistakes_get_advice() {
    let dir = contract().with("Bare.nef", nef("INITSLOT 0 1")).with("Bare.avm", [0x75]);
    assert_has(&dir.pila(&["run", "Bare.nef"]).err, &["manifest.json", "--call"]);
    assert_has(&dir.pila(&["run", "Bare.avm"]).err, &["arguments"]);
    assert_has(&dir.refusal(&["run", "PUSH3 PUSH4 ADD"]), &["--vm n3"]);
    assert_has(&dir.refusal(&["run", "C.manifest.json"]), &[".nef"]);
}

#[test]
fn gas_and_hardforks_can_be_chosen() {
    let dir = WorkDir::new();
    let state = |args: &[&str]| dir.invoke(&[&["--vm", "n3"], args].concat())["state"].take();
    assert_eq!(state(&["13149e", "--gas", "0.000003"]), "HALT");
    assert_eq!(state(&["13149e", "--gas", "0.00000299"]), "FAULT");
    assert_eq!(state(&["PUSHNULL PUSH0 SHL", "--fork", "faun"]), "HALT");
    assert_eq!(state(&["PUSHNULL PUSH0 SHL"]), "FAULT");
    assert_has(&dir.refusal(&["run", "--vm", "n3", "11", "--gas", "0.000000001"]), &["8 decimals"]);
}

#[test]
fn bench_prints_name_time_and_gas() {
    let dir = WorkDir::new().with("sum.hex", "13149e");
    let ran = dir.pila(&["bench", "--vm", "n3", "--tsv", "--ms", "1", "sum.hex"]);
    let fields: Vec<_> = ran.out.trim_end().split('\t').collect();
    assert_eq!((fields[0], fields[2]), ("sum", "300"));
    assert!(fields[1].parse::<u64>().unwrap() > 0);
}
