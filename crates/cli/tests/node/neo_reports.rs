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
