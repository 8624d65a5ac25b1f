//! Outcomes, gas, traces and the chain around a run.

use std::io::{BufRead, BufReader};

use serde_json::json;

use super::*;

const RETURN_TOP: &str = "PUSH1 0 MSTORE PUSH1 32 PUSH1 0 RETURN";

#[test]
fn caller_is_funded_for_any_value() {
    let dir = WorkDir::new();
    assert_eq!(dir.run(&[&format!("SELFBALANCE {RETURN_TOP}"), "--value", "1"])["output"], word(1));
    assert_eq!(dir.run(&["00", "--value", "1e40", "--gas-price", "5gwei"])["status"], "success");
}

#[test]
fn invalid_jump_names_its_target_and_pc() {
    let result = WorkDir::new().run(&["601060015700"]);
    assert_eq!(
        (&result["status"], &result["error"]),
        (&json!("halt"), &json!("invalid jump to 1, at pc 4"))
    );
}

#[test]
fn gas_is_one_figure_with_or_without_a_trace() {
    let (dir, code) = (WorkDir::new(), "PUSH1 1 PUSH0 SSTORE PUSH0 PUSH0 SSTORE");
    let result = dir.run(&[code, "--input", "0x0100"]);
    assert_eq!(
        result["gas"],
        json!({ "intrinsic": 21_020, "execution": 22_209, "refund": 8_645, "floor": 21_050 })
    );
    assert_eq!(result["gasUsed"], 34_584);
    assert_eq!(dir.run(&[code, "--input", "0x0100", "--trace"]), result);
    for flags in [&[][..], &["--trace"]] {
        let text = dir.pila(&[&["run", code, "--input", "0x0100"], flags].concat()).out;
        assert_has(
            &text,
            &["34,584 (intrinsic 21,020 + execution 22,209 - refund 8,645; calldata floor 21,050)"],
        );
    }
    assert_has(
        &dir.pila(&["run", "00", "--input", "0x01"]).out,
        &["21,040 (", "raised to the calldata floor"],
    );
}

#[test]
fn endless_loop_runs_out_of_gas() {
    let result = WorkDir::new().run(&["5b5f56"]);
    assert_eq!(result["gasUsed"], 16_777_216);
    assert_has(result["error"].as_str().unwrap(), &["out of gas"]);
}

#[test]
fn failure_has_no_word_of_success() {
    for args in [
        &["run", "fe"][..],
        &["run", "5f5ffd"],
        &["run", "fe", "--create"],
        &["run", "5f5ffd", "--create", "--trace"],
    ] {
        let ran = WorkDir::new().pila(args);
        assert_eq!(ran.status, 1);
        assert!(!ran.out.contains("success") && !ran.out.contains("Deployed"), "{}", ran.out);
    }
}

#[test]
fn gas_may_pass_the_cap_but_must_cover_the_start() {
    let dir = WorkDir::new();
    assert_eq!(dir.run(&["fe", "--gas", &u64::MAX.to_string()])["gasUsed"], u64::MAX);
    assert_has(&dir.refusal(&["run", "00", "--gas", "20000"]), &["21000"]);
}

#[test]
fn flags_set_the_block_and_the_fork() {
    let dir = WorkDir::new();
    let address = format!("{:#042x}", 77);
    let flags = [
        ("NUMBER", "--block-number", "77"),
        ("TIMESTAMP", "--timestamp", "0x4d"),
        ("COINBASE", "--coinbase", &address),
        ("CALLER", "--sender", &address),
        ("GASPRICE", "--gas-price", "77"),
        ("BASEFEE", "--base-fee", "77"),
        ("CHAINID", "--chain-id", "77"),
    ];
    for (opcode, flag, value) in flags {
        assert_eq!(
            dir.run(&[&format!("{opcode} {RETURN_TOP}"), flag, value])["output"],
            word(77),
            "{flag}"
        );
    }
    assert_has(dir.run(&["5f", "--fork", "London"])["error"].as_str().unwrap(), &["PUSH0"]);
    assert_has(&dir.refusal(&["run", "00", "--fork", "bogota"]), &["Frontier", "Amsterdam"]);
}

#[test]
fn prestate_is_read_in_both_forms() {
    let callee = json!({ "balance": 5, "nonce": "0x1", "code": "0x5f5447015f5260205ff3", "storage": { "0x00": "0x25" } });
    let alloc = json!({ "00000000000000000000000000000000000000bb": callee });
    let code = "PUSH1 32 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS STATICCALL PUSH1 32 PUSH0 RETURN";
    for state in [json!({ "config": { "chainId": 9 }, "alloc": alloc }), alloc] {
        assert_eq!(
            WorkDir::new().with("state.json", state.to_string()).run(&[
                code,
                "--prestate",
                "state.json"
            ])["output"],
            word(42)
        );
    }
}

#[test]
fn doubtful_prestate_is_refused_with_its_place() {
    let address = "0x00000000000000000000000000000000000000bb";
    let cases = [
        (format!("{{\"{address}\":\n{{\"balanse\": 1}}}}"), "balanse"),
        (format!("{{\"{address}\":\n{{\"balance\": \"1,000\"}}}}"), "1,000"),
        (format!("{{\"{address}\":\n{{\"storage\": {{\"10\": \"0x1\"}}}}}}"), "decimal or hex"),
        (format!("{{\"{address}\": {{}},\n\"{}\": {{}}}}", address.to_uppercase()), "twice"),
    ];
    for (state, cause) in cases {
        let message = WorkDir::new().with("state.json", state).refusal(&[
            "run",
            "00",
            "--prestate",
            "state.json",
        ]);
        assert_has(&message, &["state.json", "line 2", cause]);
    }
}

#[test]
fn json_trace_is_eip_3155_on_standard_error() {
    let ran =
        WorkDir::new().pila(&["run", "PUSH1 64 MLOAD ADD", "--json", "--trace", "--gas", "21100"]);
    let lines: Vec<Value> =
        ran.err.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mload = json!({ "pc": 2, "op": 81, "gas": "0x61", "gasCost": "0xc", "memSize": 0, "stack": ["0x40"], "depth": 1, "returnData": "0x", "refund": 0, "opName": "MLOAD" });
    assert_eq!((lines.len(), &lines[1]), (4, &mload));
    assert_eq!((&lines[2]["memSize"], &lines[2]["error"]), (&json!(96), &json!("stack underflow")));
    assert_eq!((&lines[3]["pass"], &lines[3]["gasUsed"]), (&json!(false), &json!("0x526c")));
}

/// With this much gas, the test ends only if the trace is streamed and stops with its reader.
#[test]
fn closed_pipe_is_no_error() {
    let mut command = Command::new(PILA);
    let mut child = command
        .args(["run", "5b5f56", "--trace", "--gas", "1e18"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().take(5).count(), 5);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&WorkDir::new().pila(&["completions", shell]).out, &["statetest", "prestate"]);
    }
}

#[test]
fn accounts_outside_a_genesis_files_alloc_are_refused() {
    for state in
        [json!({ "config": {}, "aloc": {} }), json!({ "alloc": {}, format!("{:#042x}", 0xbb): {} })]
    {
        let dir = WorkDir::new().with("state.json", state.to_string());
        assert_has(&dir.refusal(&["run", "00", "--prestate", "state.json"]), &["under \"alloc\""]);
    }
}
