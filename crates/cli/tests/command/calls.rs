//! Typed arguments, and decoded results, events and errors.

use super::*;

const BOB: &str = "0x00000000000000000000000000000000000000b0";

/// Returns its call data, less the selector.
pub(super) const ECHO: &str =
    "CALLDATASIZE PUSH0 PUSH0 CALLDATACOPY PUSH1 4 CALLDATASIZE SUB PUSH1 4 RETURN";

fn call_token(call: &[&str]) -> Ran {
    token().pila(&[&["run", "Token.bin", "--constructor-args", "100", "--call"], call].concat())
}

#[test]
fn success_shows_result_events_and_storage() {
    let ran = call_token(&["transfer", BOB, "5"]);
    assert_has(
        &ran.out,
        &["Returned  true", "Transfer(from: 0x1000", "value: 5)", "0x64 -> 0x5f", "0x0 -> 0x5"],
    );
    assert_has(&call_token(&["name()"]).out, &["Returned  \"Pebble\""]);
}

#[test]
fn each_kind_of_revert_is_explained() {
    assert_has(
        &call_token(&["transfer", &format!("{:#042x}", 0), "5"]).out,
        &["revert: \"no burning\""],
    );
    assert_has(
        &call_token(&["transfer", BOB, "101"]).out,
        &["revert: InsufficientBalance(available: 100, needed: 101)"],
    );
    assert_has(
        &call_token(&["share", "0"]).out,
        &["revert: panic 0x12: division or modulo by zero"],
    );
}

#[test]
fn arguments_of_every_shape_come_back() {
    let types = "int8,uint256,string,bytes,bool[],(uint8,bytes2)";
    let signature = format!("f({types}) returns ({types})");
    let result = WorkDir::new().run(&[
        ECHO,
        "--call",
        &signature,
        "-1",
        "1.5gwei",
        " a, b ",
        "0xC0",
        "[true,false]",
        "(7,0xabcd)",
    ]);
    assert_eq!(result["returned"], r#"-1, 1500000000, " a, b ", 0xc0, [true, false], (7, 0xabcd)"#);
}

#[test]
fn selector_is_of_the_canonical_signature() {
    let selector = "CALLDATASIZE PUSH0 PUSH0 CALLDATACOPY PUSH1 4 PUSH0 RETURN";
    for signature in [
        "transfer(address,uint256)",
        "transfer(address to, uint amount)",
        "function transfer(address,uint256)",
    ] {
        assert_eq!(
            WorkDir::new().run(&[selector, "--call", signature, BOB, "1"])["output"],
            "0xa9059cbb",
            "{signature}"
        );
    }
}

#[test]
fn wrong_calls_are_refused_with_what_would_be_right() {
    for (call, advice) in [
        (&["transfr"][..], "transfer(address,uint256)"),
        (&["transfer", BOB], "takes 2 arguments"),
        (&["transfer", "0xb0", "1"], "argument 1"),
    ] {
        let ran = call_token(call);
        assert_eq!(ran.status, 2);
        assert_has(&ran.err, &[advice]);
    }
    assert_has(&WorkDir::new().refusal(&["run", "00", "--call", "f(uint8)", "256"]), &["uint8"]);
    assert_has(&WorkDir::new().refusal(&["run", "00", "--call", "f"]), &["no ABI"]);
}

#[test]
fn contracts_text_cannot_drive_the_terminal() {
    let revert_with_input = "CALLDATASIZE PUSH0 PUSH0 CALLDATACOPY CALLDATASIZE PUSH0 REVERT";
    let ran = WorkDir::new().pila(&[
        "run",
        revert_with_input,
        "--call",
        "Error(string)",
        "\x1b[2J\nOutcome",
    ]);
    assert_has(&ran.out, &[r#"revert: "\u{1b}[2J\nOutcome""#]);
}

#[test]
fn output_that_is_not_what_was_declared_stays_hex() {
    let overlapping = "PUSH3 0x40000 l: JUMPDEST PUSH1 32 SWAP1 SUB PUSH2 0x1000 DUP2 MSTORE DUP1 PUSH @l JUMPI PUSH3 0x40000 PUSH0 RETURN";
    assert_eq!(
        WorkDir::new().run(&[overlapping, "--call", "f() returns (uint256[][])"])["returned"],
        Value::Null
    );
    for declared in ["uint8", "int8", "bool"] {
        let result = WorkDir::new().run(&[
            ECHO,
            "--call",
            &format!("f(uint256) returns ({declared})"),
            "1_000",
        ]);
        assert_eq!(
            (&result["returned"], result["output"].as_str()),
            (&Value::Null, Some(&*word(1_000)))
        );
    }
}

#[test]
fn revert_for_want_of_a_call_says_so() {
    assert_has(&token().pila(&["run", "Token.bin", "--constructor-args", "1"]).err, &["--call"]);
}

#[test]
fn an_address_with_a_wrong_checksum_is_refused() {
    let right = "0x5FbDB2315678afecb367f032d93F642f64180aa3";
    let wrong = right.replace("aa3", "aa4");
    for (address, status) in [(right, 0), (&wrong, 2), (&wrong.to_lowercase(), 0)] {
        let nested = format!("[(1,{address})]");
        for args in [
            ["--sender", address, "--json"],
            ["--call", "f(address)", address],
            ["--call", "f((uint8,address)[])", &nested],
        ] {
            let ran = WorkDir::new().pila(&[&["run", "STOP"], &args[..]].concat());
            assert_eq!(
                (ran.status, ran.err.contains("wrong checksum")),
                (status, status == 2),
                "{args:?}"
            );
        }
    }
}

#[test]
fn a_type_with_endless_dimensions_is_refused() {
    let abi = format!(
        r#"[{{"type":"function","name":"f","inputs":[],"outputs":[{{"name":"","type":"uint8{}"}}]}}]"#,
        "[]".repeat(200_000)
    );
    let (dir, signature) =
        (WorkDir::new().with("f.abi", abi), format!("f() returns (uint8{})", "[]".repeat(60_000)));
    for args in [&["--abi", "f.abi", "--call", "f"][..], &["--call", &signature]] {
        let ran = dir.pila(&[&["run", "STOP"], args].concat());
        assert!(
            ran.status == 2 && ran.err.contains("more than 32 array dimensions"),
            "{}",
            ran.err
        );
    }
}
