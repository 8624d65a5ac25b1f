//! What a script learns of its own run, and its events.

use super::*;

#[test]
fn a_script_reads_its_network_block_and_transaction() {
    let mut world = TestChain::new();
    world.time = 1 << 42;
    let script = code(
        "SYS Runtime.CurrentSigners SYS Runtime.GetScriptContainer SYS Runtime.GetTime SYS Runtime.GetTrigger
         SYS Runtime.GetAddressVersion SYS Runtime.GetNetwork SYS Runtime.Platform SYS Contract.GetCallFlags PUSH8 PACK",
    );
    let tx = world.prepare(script.clone());
    let sender = tx.sender();
    let container =
        array![tx.hash(), 0, tx.nonce, sender, tx.system_fee, tx.network_fee, 1, script];
    let signers = array![array![sender, 0x80, array![], array![], array![]]];
    let run = world.append(vec![tx]).unwrap().remove(0);
    assert_eq!(
        result(&run.execution),
        Ok(array![15, "NEO", 1_234_567, 53, 0x40, world.time, container, signers])
    );
}

#[test]
fn a_contract_knows_itself_its_caller_and_how_often_it_was_called() {
    let mut world = TestChain::new();
    let who = "SYS Runtime.GetInvocationCounter SYS Runtime.GetEntryScriptHash SYS Runtime.GetCallingScriptHash
               SYS Runtime.GetExecutingScriptHash PUSH4 PACK";
    let inner = world.deploy("Inner", &[("who", 0, who)]);
    let outer =
        world.deploy("Outer", &[("twice", 0, &format!("{0} DROP {0}", calling(inner, "who", 0)))]);
    let entry = pila_neo_format::hash160(&call_script(outer, "twice", &[]));
    assert_eq!(world.get(outer, "twice", &[]), array![inner, outer, entry, 2]);
    assert_eq!(world.run("SYS Runtime.GetCallingScriptHash"), Ok(Value::Null));
}

#[test]
fn gas_is_burned_and_counted() {
    let world = TestChain::new();
    let difference =
        world.run("SYS Runtime.GasLeft PUSH 1000 SYS Runtime.BurnGas SYS Runtime.GasLeft SUB");
    assert_eq!(difference, Ok((1_000 + 30 * (1 + 16 + 16)).into()));
    assert_faults(world.run("PUSH0 SYS Runtime.BurnGas"), "more than none");
}

#[test]
fn random_numbers_follow_from_the_transaction_and_the_block() {
    let mut world = TestChain::new();
    let tx = world.prepare(code("SYS Runtime.GetRandom SYS Runtime.GetRandom"));
    let draw = |nonce| {
        world
            .ledger
            .clone()
            .append(&world.user, vec![tx.clone()], 0, nonce)
            .unwrap()
            .1
            .remove(0)
            .execution
            .stack
    };
    let (first, again, other) = (draw(1), draw(1), draw(2));
    assert!(first == again && first != other && first[0] != first[1]);
    assert_ne!(world.execute(code("SYS Runtime.GetRandom")).stack[0], first[0]);
}

#[test]
fn events_are_checked_against_the_manifest() {
    let mut world = TestChain::new();
    let teller = world.deploy(
        "Teller",
        &[("tell", 2, "SYS Runtime.Notify PUSH0"), ("log", 1, "SYS Runtime.Log PUSH0")],
    );
    let tell = |name: &str, state: &[Argument]| {
        world.call(teller, "tell", arguments![name, Argument::Array(state.to_vec())])
    };
    assert!(tell("Told", arguments![5]).is_ok());
    assert_faults(tell("Other", arguments![5]), "no event Other");
    assert_faults(tell("Told", arguments!["five"]), "of type Integer");
    assert_faults(tell("Told", arguments![5, 6]), "1 parameters, not 2");
    assert_faults(world.run("NEWARRAY0 PUSH \"Told\" SYS Runtime.Notify"), "deployed");

    assert_eq!(
        world.try_script(call_script(teller, "log", arguments!["hi"])).logs,
        [(teller, "hi".to_owned())]
    );
    assert_faults(world.call(teller, "log", arguments![&[b'a'; 1_025][..]]), "1,024");
    let many = |count| {
        format!(
            "PUSH {count} again: PUSH1 PUSH1 PACK PUSH \"Told\" {} DROP DEC DUP JMPIF @again",
            calling(teller, "tell", 2)
        )
    };
    assert!(world.run(&many(512)).is_ok());
    assert_faults(world.run(&many(513)), "512");
}

#[test]
fn earlier_events_can_be_read_but_not_changed() {
    let mut world = TestChain::new();
    let teller = world.deploy(
        "Teller",
        &[("tell", 0, "PUSH5 PUSH1 PACK PUSH \"Told\" SYS Runtime.Notify PUSH0")],
    );
    let list = |sender: &str| {
        format!("{} DROP {sender} SYS Runtime.GetNotifications", calling(teller, "tell", 0))
    };
    assert_eq!(world.run(&list("PUSHNULL")), Ok(array![array![teller, "Told", array![5]]]));
    assert_eq!(world.run(&list(&push(alice()))), Ok(array![]));
    for change in ["PUSH0 PUSH1 SETITEM", "PUSH1 APPEND", "CLEARITEMS"] {
        assert_faults(
            world.run(&format!("{} PUSH0 PICKITEM PUSH2 PICKITEM {change}", list("PUSHNULL"))),
            "read-only",
        );
    }
}

#[test]
fn accounts_are_made_from_keys() {
    let world = TestChain::new();
    let committee = Account::committee();
    let push_key = format!("PUSH 0x{}", committee.key().public());
    let standard = world.run(&format!("{push_key} SYS Contract.CreateStandardAccount")).unwrap();
    assert_eq!(
        standard.hash160().unwrap().to_address(Dialect::N3),
        "NfacrpbPkezVSRYSh22BSxNvpawfa8R2tg"
    );
    let multisig = |needed| {
        world
            .run(&format!("{push_key} PUSH1 PACK PUSH {needed} SYS Contract.CreateMultisigAccount"))
    };
    assert_eq!(
        multisig(1).unwrap().hash160().unwrap().to_address(Dialect::N3),
        "NLZjeifp3cCXj3F3SYNmUikYjLXKSHNaR6"
    );
    assert_faults(multisig(2), "out of range");
}

#[test]
fn no_script_does_a_blocks_own_work() {
    for service in ["Contract.NativeOnPersist", "Contract.NativePostPersist"] {
        assert_faults(TestChain::new().run(&format!("SYS {service}")), "storing of a block");
    }
    assert_faults(TestChain::new().run("PUSH0 SYS Contract.CallNative"), "only a native contract");
}

#[test]
fn the_deepest_items_take_no_more_than_a_threads_stack() {
    let mut world = TestChain::new();
    let nested = "PUSH1 PUSH 2040 again: SWAP PUSH1 PACK SWAP DEC DUP JMPIF @again DROP";
    let through = |there, back| {
        format!(
            "{nested} {} {}",
            calling(native("StdLib"), there, 1),
            calling(native("StdLib"), back, 1)
        )
    };
    assert_eq!(
        world.execute(code(&through("serialize", "deserialize"))).stack,
        world.execute(code(nested)).stack
    );
    assert_faults(world.run(&through("jsonSerialize", "jsonDeserialize")), "JSON");
    let cycle = world.execute(code("NEWARRAY0 DUP DUP APPEND"));
    assert_eq!((cycle.fault, cycle.stack), (None, vec![Err(pila_neo::Unprintable::Recursive)]));
}
