//! ABIs, states and keys, in the forms that other tools write.

use serde_json::json;

use super::*;

/// The second of the public development accounts.
pub(super) const KEY: &str = "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d";
pub(super) const ADDRESS: &str = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";

#[test]
fn an_abi_is_read_from_etherscan_metadata_or_signatures() {
    let text = std::fs::read_to_string(repository().join("examples/Token.abi")).unwrap();
    let signatures = [
        "constructor(uint supply)",
        "function transfer(address payable to, uint amount) public virtual returns (bool); // ERC-20",
        "balanceOf(address) view returns (uint256)",
        "event Transfer(address indexed from, address indexed to, uint value)",
        "error InsufficientBalance(uint available, uint needed)",
        "function fill((uint size, (bool a, bytes b)[] parts) order) returns (tuple(uint paid))",
        "receive() external payable",
    ];
    let forms = [
        json!({ "status": "1", "message": "OK", "result": text }).to_string(),
        json!({ "status": "1", "result": [{ "SourceCode": "", "ABI": text }] }).to_string(),
        format!(r#"{{"language": "Solidity", "output": {{"abi": {text}}}}}"#),
        json!(signatures).to_string(),
        signatures.join("\r\n\r\n"),
        signatures.join("\n").replace(' ', "\u{a0}"),
    ];
    let call = [
        "Token.bin",
        "--abi",
        "given",
        "--constructor-args",
        "1",
        "--call",
        "transfer",
        ADDRESS,
        "2",
    ];
    for form in forms {
        let result = token().with("given", &form).run(&call);
        assert_eq!(result["error"], "InsufficientBalance(available: 1, needed: 2)", "{form}");
    }
    for (form, words) in [
        (r#"{"status": "0", "result": "Invalid API Key"}"#, "Invalid API Key"),
        ("transfer(address", "is not a signature"),
        ("\n", "empty"),
    ] {
        assert_has(&token().with("given", form).refusal(&[&["run"], &call[..]].concat()), &[words]);
    }
}

const CONTRACT: &str = "0x2000000000000000000000000000000000000002";

/// Returns slot 0, plus the balance, plus the time.
const SUM: &str = "PUSH0 SLOAD SELFBALANCE ADD TIMESTAMP ADD PUSH0 MSTORE PUSH1 32 PUSH0 RETURN";

#[test]
fn a_prestate_is_read_from_a_diff_or_a_dump() {
    let account =
        json!({ "balance": "0xa", "nonce": 1, "code": "0x", "storage": { word(0): word(0x10) } });
    let diff = json!({ "pre": { CONTRACT: account }, "post": { CONTRACT: { "balance": "0x0" } } });
    let in_geth = json!({ "balance": "10", "nonce": 1, "root": word(1), "storage": { word(0): "10" }, "address": CONTRACT, "key": word(2) });
    let geth = json!({ "root": word(3), "accounts": { CONTRACT: in_geth } });
    let anvil = json!({ "block": { "number": "0x2", "timestamp": "0x64" }, "accounts": { CONTRACT: account }, "blocks": [] });
    let reply = |result: &Value| json!({ "jsonrpc": "2.0", "id": 1, "result": result }).to_string();
    for (state, time) in [
        (diff.to_string(), 1),
        (reply(&diff), 1),
        (geth.to_string(), 1),
        (reply(&geth), 1),
        (format!("{}\n{in_geth}\n", json!({ "root": word(3) })), 1),
        (anvil.to_string(), 100),
    ] {
        let result = WorkDir::new().with("state", &state).run(&[SUM, "--prestate", "state"]);
        assert_eq!(result["output"], word(0x10 + 10 + time), "{state}");
    }
}

#[test]
fn a_prestate_that_lacks_a_part_is_refused() {
    let codeless = json!({ "balance": "0", "nonce": 1, "codeHash": word(1) });
    let slotless = json!({ "balance": "0", "nonce": 1, "root": word(1) });
    for (state, words) in [
        (json!({ "root": word(3), "accounts": { CONTRACT: codeless } }), "left out its code"),
        (json!({ "root": word(3), "accounts": { CONTRACT: slotless } }), "left out its storage"),
        (json!({ "root": word(3), "accounts": {}, "next": "AQ==" }), "only a part"),
        (json!({ "id": 1, "error": { "message": "not found" } }), "not found"),
    ] {
        let dir = WorkDir::new().with("state", state.to_string());
        assert_has(&dir.refusal(&["run", SUM, "--prestate", "state"]), &[words]);
    }
}

/// Sends an empty transaction, which works only with the key of `ADDRESS`.
fn send_with_key(dir: &WorkDir, file: &str, input: &str) -> Ran {
    dir.pila_reading(&["send", CONTRACT, "--from", ADDRESS, "--key-file", file], input.as_bytes())
}

#[test]
fn a_key_is_read_from_a_dotenv_file() {
    let other = word(7);
    for text in [
        format!("PRIVATE_KEY={KEY}"),
        format!(
            "# keys\r\nURL=a?b=c\r\nexport PRIVATE_KEY = \"{KEY}\" # mine\r\nOLD_PRIVATE_KEY={other}\r\n"
        ),
        format!("#PRIVATE_KEY={other}\nDEPLOYER_PRIVATE_KEY='{}'\n", &KEY[2..]),
    ] {
        let ran = send_with_key(&WorkDir::new().with(".env", text), ".env", "");
        assert_eq!(ran.status, 0, "{}", ran.err);
    }
    let two = WorkDir::new().with(".env", format!("A_PRIVATE_KEY={KEY}\nB_PRIVATE_KEY={other}"));
    let ran = send_with_key(&two, ".env", "");
    assert!(ran.status == 2 && ran.err.contains("exactly one") && !ran.err.contains(&KEY[2..10]));
}

#[cfg(unix)]
#[test]
fn a_key_a_wallet_or_a_password_may_come_from_a_pipe() {
    let ran = send_with_key(&WorkDir::new(), "/dev/stdin", KEY);
    assert_eq!(ran.status, 0, "{}", ran.err);

    const OWNER: &str = "NZC8cEqQLvKQTtkgesiq69gvKdqFSTeE7c";
    const PASSWORD: &str = "caf\u{e9} au lait\n";
    let wallet =
        std::fs::read_to_string(repository().join("crates/neo/tests/n3/wallet.json")).unwrap();
    let dir = WorkDir::new().with("wallet", &wallet).with("password", PASSWORD);
    assert_eq!(
        dir.pila(&["send", "GAS", "transfer", "committee", OWNER, "1e10", "null"]).status,
        0
    );
    for (file, password, input) in
        [("wallet", "/dev/stdin", PASSWORD), ("/dev/stdin", "password", &wallet)]
    {
        let args = [
            "send",
            "GAS",
            "symbol",
            "--from",
            OWNER,
            "--key-file",
            file,
            "--password-file",
            password,
        ];
        let ran = dir.pila_reading(&args, input.as_bytes());
        assert_eq!(ran.status, 0, "{}", ran.err);
    }
    assert_has(
        &dir.refusal(&["send", "GAS", "symbol", "--key-file", "wallet"]),
        &["needs its password"],
    );
}
