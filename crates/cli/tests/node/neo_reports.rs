//! The fees that the commands pay on N3, and how they show unusual runs.

use std::fs;

use neo::{assert_has, done};
use pila_neo_format::{Dialect, asm::assemble};

use super::*;

/// Deploys the contract `Odd`, whose methods take no arguments. Gives what that prints.
fn deploy_odd(folder: &Path, methods: &[(&str, &str)]) -> String {
    let (mut code, mut listed) = (String::new(), Vec::new());
    for (name, text) in methods {
        let offset = assemble(Dialect::N3, &code).unwrap().len();
        listed.push(json!({ "name": name, "parameters": [], "returntype": "Any", "offset": offset, "safe": false }));
        code += &format!("{} RET\n", text.replace("SYS ", "SYSCALL System."));
    }
    let permissions = json!([{ "contract": "*", "methods": "*" }]);
    let manifest =
        json!({ "name": "Odd", "abi": { "methods": listed }, "permissions": permissions });
    fs::write(folder.join("odd.asm"), code).unwrap();
    fs::write(folder.join("odd.manifest.json"), format!("// A comment\n{manifest}")).unwrap();
    done(folder, "deploy --vm n3 odd.asm")
}

#[test]
fn the_gas_line_tells_all_that_was_paid() {
    let sent = done(folder().path(), "send GAS symbol --gas 50");
    assert_has(&sent, &["GAS       50.01", "+ unused 49.99"]);
}

#[test]
fn a_fee_has_a_margin_for_chance_and_gas_overrides_a_nodes_trial() {
    let folder = folder();
    let here = folder.path();
    deploy_odd(
        here,
        &[
            ("gamble", "SYS Runtime.GetRandom PUSH 1000000 MOD INC SYS Runtime.BurnGas PUSH0"),
            ("burn", "PUSH 20000000000 SYS Runtime.BurnGas PUSH0"),
        ],
    );
    assert_has(&done(here, "send Odd gamble"), &["+ unused 0."]);
    let node = Running::start(here, &[]);
    let rpc = format!("127.0.0.1:{}", node.neo_port);
    let burn = |gas| pila(here, &["send", "Odd", "burn", "--rpc", &rpc, "--gas", gas]);
    assert_eq!(["150", "201", "1501"].map(|gas| burn(gas).0), [1, 0, 2]);
    assert_has(&burn("1501").1, &["Policy check failed"]);
}

#[test]
fn deep_results_deep_calls_and_cycles_are_shown() {
    let folder = folder();
    let here = folder.path();
    let recurse = r#"SYS Runtime.GetInvocationCounter DUP PUSH 100 JMPGE @last
        DROP NEWARRAY0 PUSH15 PUSH "recurse" SYS Runtime.GetExecutingScriptHash SYS Contract.Call last:"#;
    let deep = "PUSH0 PUSH 500 wrap: SWAP PUSH1 PACK SWAP DEC DUP JMPIF @wrap DROP";
    deploy_odd(
        here,
        &[("recurse", recurse), ("deep", deep), ("cycle", "NEWARRAY0 DUP DUP APPEND")],
    );
    let check = |place: &str| {
        assert_has(&done(here, &format!("send Odd recurse {place}")), &["Result    100"]);
        assert_has(&done(here, &format!("send Odd deep --json {place}")), &["nested too deeply"]);
        assert_has(
            &done(here, &format!("call Odd cycle {place}")),
            &["(not shown: it contains itself)"],
        );
    };
    check("--data .pila");
    let node = Running::start(here, &[]);
    check(&format!("--rpc 127.0.0.1:{}", node.neo_port));
}

#[test]
fn a_contract_goes_by_its_hash_and_its_name_from_deployment_to_destruction() {
    let folder = folder();
    let destroy = r#"NEWARRAY0 PUSH15 PUSH "destroy" PUSH 0xfda3fa4346ea532a258fc497ddaddb6437c9fdff SYS Contract.Call"#;
    let deployed = deploy_odd(
        folder.path(),
        &[("put", "PUSH1 PUSH1 SYS Storage.Local.Put PUSH0"), ("destroy", destroy)],
    );
    assert_has(&deployed, &["Deploy(Hash: 0x"]);
    done(folder.path(), "send Odd put");
    assert_has(
        &done(folder.path(), "send Odd destroy"),
        &["Storage   Odd: 0x01 from 0x01 to nothing"],
    );
}

/// The status and the output of a command whose words have spaces between them.
fn ran(folder: &Path, line: &str) -> (i32, String) {
    pila(folder, &line.split(' ').collect::<Vec<_>>())
}

#[test]
fn a_transfer_or_a_vote_that_returns_false_is_not_sent() {
    let folder = folder();
    let here = folder.path();
    fs::write(here.join("token.asm"), "DROP DROP PUSH0 RET").unwrap();
    done(here, "deploy --vm legacy token.asm");
    for call in
        ["GAS transfer alice bob 5 null", "NEO vote alice null", "token transfer alice bob 5"]
    {
        let (status, text) = ran(here, &format!("send {call}"));
        assert!(status == 1 && text.contains("not sent") && !text.contains("Mined"), "{text}");
        done(here, &format!("call {call}"));
    }
    assert_has(&done(here, "call LedgerContract currentIndex"), &["Result    0"]);
    assert_has(&ran(here, "send GAS transfer alice bob 5 null --json").1, &["\"refusal\":"]);
    // A method that only reads may well give false.
    assert_has(&done(here, "send PolicyContract isBlocked alice"), &["Result    false", "Mined"]);
}

#[test]
fn a_system_fee_over_mainnets_cap_is_pointed_out() {
    let folder = folder();
    let warns =
        |gas| done(folder.path(), &format!("send GAS symbol --gas {gas}")).contains("MainNet");
    assert_eq!([warns("20"), warns("20.00000001")], [false, true]);
    let long = format!("PUSH 0x{}", "00".repeat(21_000));
    assert_has(&deploy_odd(folder.path(), &[("long", &long)]), &["MainNet", "Mined"]);
}

#[test]
fn a_call_through_a_node_has_no_more_gas_than_it_is_given() {
    let folder = folder();
    let node = Running::start(folder.path(), &[]);
    let call = |gas| {
        ran(
            folder.path(),
            &format!("call GAS symbol --gas {gas} --rpc 127.0.0.1:{}", node.neo_port),
        )
    };
    assert_eq!([call("1").0, call("0.001").0], [0, 1]);
    assert_has(&call("0.001").1, &["out of GAS"]);
}

#[test]
fn the_storage_changes_shown_are_those_of_the_block_and_not_of_the_trial() {
    let folder = folder();
    let draw = "SYS Runtime.GetRandom PUSH1 SYS Storage.Local.Put PUSH0";
    deploy_odd(folder.path(), &[("draw", draw), ("drawn", "PUSH1 SYS Storage.Local.Get")]);
    let json = |line| serde_json::from_str::<Value>(&done(folder.path(), line)).unwrap();
    let shown = json("send Odd draw --json")["storagechanges"][0]["after"].take();
    assert_eq!(shown, json("call Odd drawn --json")["stack"][0]["value"]);
}
