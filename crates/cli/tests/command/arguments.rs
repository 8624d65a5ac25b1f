//! Arguments on the EVM, in the forms that people type and paste.

use super::{calls::ECHO, *};

impl WorkDir {
    /// What pila prints for an argument that a contract gives back.
    fn echo(&self, kind: &str, argument: &str) -> String {
        let signature = format!("f({kind}) returns ({kind})");
        self.run(&[ECHO, "--call", &signature, "--", argument])["returned"].as_str().unwrap().into()
    }
}

#[test]
fn a_struct_that_the_abi_names_is_read_and_shown_as_a_tuple() {
    let parameters = serde_json::json!([
        {
            "name": "pairs",
            "type": "tuple[2]",
            "internalType": "struct Pair[2]",
            "components": [{ "name": "a", "type": "uint256" }, { "name": "b", "type": "bool" }],
        },
        { "name": "text", "type": "string" },
    ]);
    let abi = serde_json::json!([{ "type": "function", "name": "f", "inputs": parameters, "outputs": parameters, "stateMutability": "pure" }]);
    let dir = WorkDir::new().with("f.abi", abi.to_string());
    let report = dir.run(&[ECHO, "--abi", "f.abi", "--call", "f", "[(7,true),(8,false)]", "hi"]);
    assert_has(report["returned"].as_str().unwrap(), &["[(7, true), (8, false)]", "\"hi\""]);
}

#[test]
fn a_number_is_read_alike_at_every_depth_and_in_a_flag() {
    let dir = WorkDir::new();
    for (text, value) in [
        ("1_000", "1000"),
        ("1ETH", "1000000000000000000"),
        ("1 Gwei", "1000000000"),
        (".5ether", "500000000000000000"),
        ("1e-9 ether", "1000000000"),
        ("2.5E3", "2500"),
        ("+0X1e", "30"),
        ("0b101", "5"),
        ("-0x10", "-16"),
        ("-1ether", "-1000000000000000000"),
    ] {
        assert_eq!(dir.echo("int256", text), value);
        let nested = dir.echo("(int128[],bool)", &format!("([{text}, \"{text}\"], True)"));
        assert_eq!(nested, format!("([{value}, {value}], true)"));
        if let Ok(value) = value.parse() {
            let code = "CALLVALUE PUSH0 MSTORE PUSH1 32 PUSH0 RETURN";
            assert_eq!(dir.run(&[code, "--value", text])["output"], word(value));
        }
    }
    assert_eq!(dir.echo("int8[2]", "[-128,127]"), "[-128, 127]");
}

#[test]
fn a_doubtful_value_is_refused() {
    let dir = WorkDir::new();
    let numbers = [
        "",
        "_",
        "0x",
        "ether",
        "1.5",
        "1.000",
        "5.",
        "1,000",
        "1e-1",
        "1e78",
        "-1",
        "--1",
        "1e99999999999",
        "0.1wei",
    ];
    let others = [
        ("int8", "128"),
        ("int8", "-129"),
        ("bytes2", "0x01"),
        ("uint8[2]", "[1]"),
        ("uint8[2]", "[1,2,3]"),
        ("uint8[]", "[1,,2]"),
        ("uint16[]", "[1,000]"),
        ("uint8[]", "[1"),
        ("uint8[]", "[1]]"),
        ("(uint8,bool)", "(1,true,2)"),
        ("string[]", r#"["a"#),
        ("string[]", r#"["\q"]"#),
        ("string[]", r#"["\ud83d"]"#),
    ];
    for (kind, text) in numbers.map(|it| ("uint256", it)).into_iter().chain(others) {
        let message = dir.refusal(&["run", "00", "--call", &format!("f({kind})"), "--", text]);
        assert_has(&message, &["argument 1", "is not a valid"]);
    }
}

#[test]
fn what_pila_or_json_prints_can_be_pasted_back() {
    let dir = WorkDir::new();
    let address = "0x5FbDB2315678afecb367f032d93F642f64180aa3";
    for (kind, text, printed) in [
        ("bytes[]", r#"["0x01","0x0203", "0x"]"#, "[0x01, 0x0203, 0x]"),
        ("address[]", &format!("[\"{}\"]", address.to_uppercase()), &*format!("[{address}]")),
        (
            "string[]",
            r#"["a\nb", "\"],\\", plain text, 'c:\d']"#,
            r#"["a\nb", "\"],\\", "plain text", "c:\\d"]"#,
        ),
        ("string[]", r#"["\u001b\u00e9\ud83d\ude00\u0000"]"#, r#"["\u{1b}é😀\0"]"#),
        ("(uint8,bytes2)[]", "[\n  [7, \"0xabcd\"],\n]", "[(7, 0xabcd)]"),
    ] {
        assert_eq!(dir.echo(kind, text), printed);
        assert_eq!(dir.echo(kind, printed), printed);
    }
}

#[test]
fn a_negative_argument_needs_no_double_hyphen() {
    let dir = WorkDir::new();
    let signature = "f(int256,int8,string) returns (int256,int8,string)";
    let result = dir.run(&[ECHO, "--call", signature, "-1gwei", "-0x10", "-1_0", "--gas", "1e6"]);
    assert_eq!(result["returned"], r#"-1000000000, -16, "-1_0""#);
    assert_has(&dir.refusal(&["run", "00", "--gas", "-0x10"]), &["unexpected argument"]);
}

#[test]
fn a_name_is_the_chains_own_account() {
    use super::side_files::ADDRESS as BOB;
    assert_eq!(WorkDir::new().echo("address[]", "[Bob]"), format!("[{BOB}]"));
    let balance =
        ["Token.bin", "--constructor-args", "9", "--sender", "bob", "--call", "balanceOf", "bob"];
    assert_eq!(token().run(&balance)["returned"], "9");

    let dir = token();
    let phrase = format!("{}about", "abandon ".repeat(11));
    let on_chain = |args: &[&str]| {
        let ran = dir.pila(&[args, &["--json", "--mnemonic", &phrase]].concat());
        serde_json::from_str::<Value>(&ran.out).expect(&ran.err)
    };
    let deployed = on_chain(&["deploy", "Token.bin", "9", "--from", "bob"]);
    let address = deployed["address"].as_str().unwrap_or_else(|| panic!("{deployed}"));
    assert_eq!(on_chain(&["call", address, "balanceOf", "bob"])["returned"], "9");
    assert_eq!(on_chain(&["call", address, "balanceOf", BOB])["returned"], "0");
    assert_eq!(on_chain(&["send", "bob", "--value", "1"])["status"], "success");
}
