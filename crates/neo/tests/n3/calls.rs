//! Calls between contracts, and what a failure undoes.

use super::*;

const WRITE_AND_TELL: &str =
    "PUSH1 PUSH \"k\" SYS Storage.Local.Put PUSH1 PUSH1 PACK PUSH \"Told\" SYS Runtime.Notify";

#[test]
fn a_fault_undoes_everything_but_the_fee() {
    let mut world = TestChain::new();
    let failing = world.deploy("Failing", &[("fail", 0, &format!("{WRITE_AND_TELL} ABORT"))]);
    let before = world.gas(alice());
    let tx = world.sign_as("alice").prepare(call_script(failing, "fail", &[]));
    let hash = tx.hash();
    let fees = (tx.system_fee + tx.network_fee) as i64;
    let execution = world.append(vec![tx]).unwrap().remove(0).execution;
    assert!(execution.fault.unwrap().contains("in Failing") && execution.notifications.is_empty());
    assert_eq!((world.stored(failing, "k"), world.gas(alice())), (None, before - fees));
    assert_eq!(world.get(native("Ledger"), "getTransactionVMState", arguments![hash]), 2.into());
}

#[test]
fn a_caught_exception_undoes_only_the_callees_changes() {
    let mut world = TestChain::new();
    let thrower =
        world.deploy("Thrower", &[("throw", 0, &format!("{WRITE_AND_TELL} PUSH9 THROW"))]);
    let text = format!(
        "{WRITE_AND_TELL} TRY @caught 0 {} ENDTRY @end caught: ENDTRY @end end: NOP",
        calling(thrower, "throw", 0)
    );
    let catcher = world.deploy("Catcher", &[("catch", 0, &text)]);
    let execution = world.execute(call_script(catcher, "catch", &[]));
    assert_eq!(result(&execution), Ok(9.into()));
    assert_eq!(execution.notifications.iter().map(|it| it.contract).collect::<Vec<_>>(), [catcher]);
    assert_eq!([catcher, thrower].map(|it| world.stored(it, "k")), [Some(vec![1]), None]);
}

#[test]
fn a_call_needs_the_callers_permission_unless_the_method_is_safe() {
    let mut world = TestChain::new();
    let callee = world.deploy(
        "Callee",
        &[
            ("first", 0, "PUSH1"),
            ("two", 0, "PUSH2"),
            ("safeThree", 0, "PUSH3"),
            ("_hidden", 0, ""),
        ],
    );
    let mut caller = contract(
        "Caller",
        &[("call", 1, &format!("NEWARRAY0 PUSH15 ROT {} SYS Contract.Call", push(callee)))],
    );
    caller.1.permissions = vec![Permission {
        contract: Party::Contract(callee),
        methods: Wildcard::Only(vec!["first".to_owned()]),
    }];
    let caller = world.install(&caller);
    let call = |name: &str| world.call(caller, "call", arguments![name]);
    assert_eq!([call("first"), call("safeThree")], [Ok(1.into()), Ok(3.into())]);
    assert_faults(call("two"), "does not permit it to call two of Callee");
    assert_faults(call("_hidden"), "starts with _");
    assert_faults(call("four"), "no method four");
    assert_faults(world.call(alice(), "first", &[]), "no contract");
}

#[test]
fn a_method_token_calls_with_its_own_flags() {
    let mut world = TestChain::new();
    let callee = world.deploy("Callee", &[("flags", 1, "SYS Contract.GetCallFlags ADD")]);
    let mut caller = contract("Caller", &[("call", 0, "PUSH 100 CALLT 0")]);
    caller.0.tokens.push(pila_neo_format::MethodToken {
        hash: callee,
        method: "flags".to_owned(),
        parameter_count: 1,
        has_result: true,
        call_flags: 9,
    });
    let caller = world.install(&caller);
    assert_eq!(world.get(caller, "call", &[]), 109.into());
}

#[test]
fn a_loaded_script_may_only_read() {
    let load = |text| {
        TestChain::new().run(&format!(
            "PUSH7 PUSH1 PACK PUSH15 PUSH 0x{} SYS Runtime.LoadScript",
            const_hex::encode(code(text))
        ))
    };
    assert_eq!(load("SYS Contract.GetCallFlags MUL"), Ok(35.into()));
    assert_faults(load("SYS Runtime.Log"), "AllowNotify");
}

#[test]
fn a_payment_calls_the_receiving_contract_which_may_refuse() {
    let mut world = TestChain::new();
    let on_payment = "DROP SWAP ASSERT SYS Runtime.GetCallingScriptHash SYS Storage.Local.Put";
    let shop = world.deploy("Shop", &[("onNEP17Payment", 3, on_payment)]);
    let mute = world.deploy("Mute", &[("other", 0, "PUSH0")]);
    world.sign_as("alice");
    for token in [*n3::GAS, *n3::NEO] {
        assert_eq!(world.send(token, "transfer", arguments![alice(), shop, 5, true]), true.into());
        assert_eq!(world.ledger.stored(1, &token.0).unwrap().unwrap(), [5][..]);
        assert_faults(
            world.call(token, "transfer", arguments![alice(), shop, 5, false]),
            "in Shop",
        );
        assert_faults(
            world.call(token, "transfer", arguments![alice(), mute, 5, true]),
            "no method onNEP17Payment",
        );
        assert_eq!(world.get(token, "balanceOf", arguments![shop]), 5.into());
    }
}
