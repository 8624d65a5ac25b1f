//! Every form in which code is handed over.

use serde_json::json;

use super::*;

/// Returns 42.
const RUNTIME: &str = "602a5f5260205ff3";
/// Deploys that.
const CREATION: &str = "60088060095f395ff3602a5f5260205ff3";

fn abi() -> Value {
    json!([{ "type": "function", "name": "answer", "inputs": [], "outputs": [{ "name": "", "type": "uint256" }], "stateMutability": "pure" }])
}

#[test]
fn hex_gives_the_same_however_it_is_saved() {
    let clean = WorkDir::new().run(&[RUNTIME]);
    assert_eq!(clean["output"], word(42));
    let texts = [
        "0x602a5f5260205ff3",
        "0X602A5F5260205FF3",
        "602a5F5260205ff3\n",
        "0x602a5f5260205ff3\r\n",
        "602a5\r\nf5260\n205ff3\n",
        "60 2a 5f 52\t60 20 5f f3",
        "0x60 0x2a 0x5f 0x52 0x60 0x20 0x5f 0xf3",
        "\"0x602a5f5260205ff3\"\n",
        "'602a5f5260205ff3'",
        "\u{feff}0x602a5f5260205ff3",
    ];
    for text in texts {
        let dir = WorkDir::new().with("code.hex", text);
        assert_eq!(dir.run(&["code.hex"]), clean, "{text:?}");
        assert_eq!(dir.run(&[text]), clean, "{text:?}");
        assert_eq!(
            dir.pila_reading(&["run", "--json", "-"], text.as_bytes()).out.trim(),
            clean.to_string()
        );
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> =
            format!("\u{feff}{RUNTIME}\r\n").encode_utf16().flat_map(order).collect();
        assert_eq!(WorkDir::new().with("code.txt", bytes).run(&["code.txt"]), clean);
    }
}

#[test]
fn broken_hex_is_refused_with_its_position() {
    let dir = WorkDir::new().with("code.hex", "6001\n60g1\n");
    assert_has(&dir.refusal(&["run", "0x600"]), &["odd", "position 5"]);
    assert_has(&dir.refusal(&["run", "60 1 60 2"]), &["position 4", "half a byte"]);
    assert_has(&dir.refusal(&["run", "6001z1"]), &["'z'", "position 5"]);
    assert_has(&dir.refusal(&["disasm", "code.hex"]), &["code.hex", "'g'", "line 2, column 3"]);
}

#[test]
fn push_cut_short_is_valid() {
    assert_eq!(WorkDir::new().run(&["61aa"])["gasUsed"], 21_003);
}

#[test]
fn compilers_outputs_are_deployed_and_called() {
    let [creation, runtime] = [CREATION, RUNTIME].map(|code| format!("0x{code}"));
    let standard = json!({ "contracts": { "a.sol": { "A": { "abi": abi(), "evm": { "bytecode": { "object": CREATION } } } } } });
    let outputs = [
        format!("\n======= a.sol:A =======\nBinary:\n{CREATION}\nContract JSON ABI\n{}\n", abi()),
        json!({ "contracts": { "a.sol:A": { "abi": abi(), "bin": CREATION } }, "version": "0.8" }).to_string(),
        json!({ "contracts": { "a.sol:A": { "abi": abi().to_string(), "bin": CREATION } } }).to_string(),
        standard.to_string(),
 format!(">>> Cannot retry compilation with SMT\n{standard}"),
        json!({ "_format": "hh-sol-build-info-1", "output": standard }).to_string(),
        json!({ "abi": abi(), "bytecode": { "object": creation }, "deployedBytecode": { "object": runtime } }).to_string(),
        json!({ "contractName": "A", "abi": abi(), "bytecode": creation, "deployedBytecode": runtime }).to_string(),
        json!({ "a.vy": { "abi": abi(), "bytecode": creation, "bytecode_runtime": runtime }, "version": "0.4" }).to_string(),
    ];
    for output in outputs {
        let result = WorkDir::new()
            .with("out", output.replace('\n', "\r\n"))
            .run(&["out", "--call", "answer"]);
        assert_eq!(
            (&result["returned"], result["deployment"].is_object()),
            (&json!("42"), true),
            "{output}"
        );
    }
}

#[test]
fn deployed_code_is_run_as_it_is() {
    let reply = json!({ "jsonrpc": "2.0", "id": 1, "result": format!("0x{RUNTIME}") }).to_string();
    for output in
        [reply, format!("======= a.sol:A =======\nBinary of the runtime part:\n{RUNTIME}\n")]
    {
        let result = WorkDir::new().with("out", output).run(&["out"]);
        assert_eq!((&result["output"], &result["deployment"]), (&json!(word(42)), &Value::Null));
    }
    assert_has(
        &WorkDir::new().refusal(&["run", r#"{"jsonrpc":"2.0","id":1,"result":"0x"}"#]),
        &["no contract at that address"],
    );
}

#[test]
fn one_of_several_contracts_is_picked_by_name() {
    let dir = WorkDir::new().with(
        "out",
        format!(
            "======= a.sol:A =======\nBinary:\n{CREATION}\n\n======= a.sol:IA =======\nBinary:\n\n"
        ),
    );
    assert_has(&dir.refusal(&["run", "out"]), &["--contract", "a.sol:A, a.sol:IA"]);
    assert_has(
        &dir.refusal(&["run", "out", "--contract", "B"]),
        &["no contract named B", "a.sol:A"],
    );
    for name in ["A", "a.sol:A"] {
        assert_eq!(dir.run(&["out", "--contract", name])["output"], word(42));
    }
}

#[test]
fn creation_code_sets_immutables_and_storage_before_the_call() {
    let dir = token();
    let supply = dir.run(&["Token.bin", "--constructor-args", "1000", "--call", "totalSupply"]);
    assert_eq!(supply["output"], word(1_000));

    let hex = std::fs::read_to_string(repository().join("examples/Token.bin")).unwrap();
    let balance = ["--call", "balanceOf(address)", "0x1000000000000000000000000000000000000001"];
    for arguments in [&["(uint256)", "7"][..], &[&word(7)]] {
        let result =
            dir.run(&[&[&hex, "--create", "--constructor-args"], arguments, &balance].concat());
        assert_eq!(result["output"], word(7));
    }
    assert_has(&dir.refusal(&["run", "Token.bin"]), &["--constructor-args", "uint256 supply"]);
}

#[test]
fn bare_creation_code_runs_with_a_hint() {
    let ran = WorkDir::new().pila(&["run", CREATION]);
    assert_eq!(ran.status, 0);
    assert_has(&ran.out, &[&format!("0x{RUNTIME}")]);
    assert_has(&ran.err, &["creation code", "--create"]);
    assert_eq!(WorkDir::new().pila(&["run", RUNTIME]).err, "");
}

#[test]
fn interface_is_refused() {
    let artifact = json!({ "abi": abi(), "bytecode": { "object": "0x" }, "deployedBytecode": { "object": "0x" } });
    let dir = WorkDir::new().with("I.json", artifact.to_string()).with("I.bin", "");
    for file in ["I.json", "I.bin"] {
        assert_has(&dir.refusal(&["run", file]), &[file, "interface", "abstract"]);
    }
}

#[test]
fn unlinked_library_is_named_and_can_be_linked() {
    let hash =
        alloy_primitives::hex::encode(&alloy_primitives::keccak256("src/Math.sol:Math")[..17]);
    let code = format!("73__${hash}$__5f5260205ff3");
    let references = json!({ "src/Math.sol": { "Math": [{ "start": 1, "length": 20 }] } });
    let files = [
        format!("{code}\n\n// ${hash}$ -> src/Math.sol:Math\n"),
        json!({ "deployedBytecode": { "object": code, "linkReferences": references } }).to_string(),
        format!("73{:_<40}5f5260205ff3", "__src/Math.sol:Math"),
    ];
    for file in files {
        let dir = WorkDir::new().with("code", file);
        assert_has(
            &dir.refusal(&["run", "code"]),
            &["library src/Math.sol:Math", "--link Math=ADDRESS"],
        );
        assert_eq!(
            dir.run(&["code", "--link", &format!("Math={:#042x}", 0xabc)])["output"],
            word(0xabc)
        );
    }
}

#[test]
fn assembly_is_assembled() {
    let text = "PUSH1 3 PUSH1 4 ADD PUSH0 MSTORE PUSH1 32 PUSH0 RETURN";
    let dir = WorkDir::new().with("sum.asm", text).with("bad.asm", "PUSH1 1\nFROB");
    assert_eq!(dir.run(&[text])["output"], word(7));
    assert_eq!(dir.run(&["sum.asm"])["output"], word(7));
    assert_has(&dir.refusal(&["run", "bad.asm"]), &["bad.asm", "line 2", "FROB"]);
}

#[test]
fn disassembly_assembles_to_the_same_bytes() {
    for code in ["0x", "0x5b6000560cef61aa", "0xadd0"] {
        let dir = WorkDir::new();
        let text = dir.pila(&["disasm", code]).out;
        assert_eq!(dir.pila_reading(&["asm", "-"], text.as_bytes()).out.trim(), code);
    }
}

#[test]
fn mistyped_path_is_no_such_file() {
    for path in
        ["Tokn.json", "out/code", "contract", "ERC20", "src/A.sol:C", "./beef", "C:\\code\\a.bin"]
    {
        assert_eq!(
            WorkDir::new().refusal(&["run", path]),
            format!("error: {path}: No such file\n")
        );
    }
}

#[test]
fn malformed_json_is_refused_with_its_place() {
    assert_has(
        &WorkDir::new().with("A.json", "{\n \"abi\": [,").refusal(&["run", "A.json"]),
        &["A.json", "line 2"],
    );
}
