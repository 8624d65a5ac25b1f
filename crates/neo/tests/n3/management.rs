//! Deploying, updating and destroying.

use super::*;

/// `_deploy` stores its data under 0 for a deployment and 1 for an update.
fn version(number: u8) -> (Nef, Manifest) {
    let [two, three] = [2, 3].map(|count| calling(*n3::MANAGEMENT, "update", count));
    let number = format!("PUSH {number}");
    let destroy = calling(*n3::MANAGEMENT, "destroy", 0);
    let set_up = "DUP ISNULL JMPIFNOT @put DROP PUSH 9 put: SWAP PUSH 48 ADD SYS Storage.Local.Put";
    contract(
        "Changing",
        &[
            ("number", 0, &number),
            ("update", 2, &two),
            ("update", 3, &three),
            ("destroy", 0, &destroy),
            ("_deploy", 2, set_up),
        ],
    )
}

#[test]
fn a_contract_is_deployed_once_and_can_be_looked_up() {
    let mut world = TestChain::new();
    let management = *n3::MANAGEMENT;
    let [nef, manifest] = files(&version(1));
    let state = world.send(management, "deploy", &[nef, manifest, "data".into()]);
    let hash = version(1).0.contract_hash(world.user.hash(), "Changing");
    assert_eq!(state.items().unwrap()[..3], [1.into(), 0.into(), hash.into()]);
    assert_eq!(world.stored(hash, "0"), Some("data".into()));
    assert_eq!(
        [
            world.get(management, "getContract", arguments![hash]),
            world.get(management, "getContractById", arguments![1])
        ],
        [state.clone(), state]
    );
    assert_eq!(
        [hash, alice()].map(|it| world.get(management, "isContract", arguments![it])),
        [true.into(), false.into()]
    );
    assert_eq!(
        [0, 1, -1].map(|count| world.get(
            management,
            "hasMethod",
            arguments![hash, "number", count]
        )),
        [true, false, true].map(Value::from)
    );
    assert_eq!(
        world.iterate(management, "getContractHashes", &[]),
        array![Value::Struct(vec![[0, 0, 0, 1][..].into(), hash.into()])]
    );
    assert_faults(world.call(management, "deploy", &files(&version(1))), "exists already");
}

#[test]
fn an_unsound_contract_is_not_deployed() {
    let world = TestChain::new();
    let deploy = |edit: fn(&mut (Nef, Manifest))| {
        let mut contract = contract("Unsound", &[("first", 0, "PUSH 1000")]);
        edit(&mut contract);
        world.call(*n3::MANAGEMENT, "deploy", &files(&contract))
    };
    assert_faults(deploy(|it| it.1.abi.methods[0].offset = 1), "starts at no instruction");
    assert_faults(deploy(|it| it.0.script.push(0x22)), "malformed");
    assert_faults(deploy(|it| it.1.name.clear()), "manifest is invalid");
    assert_faults(
        world.call(*n3::MANAGEMENT, "deploy", arguments!["NEF3", "{}"]),
        "NEF is invalid",
    );
}

#[test]
fn an_update_keeps_the_hash_and_the_storage() {
    let mut world = TestChain::new();
    let hash = world.install(&version(1));
    world.send(hash, "update", &files(&version(2)));
    assert_eq!(
        (world.get(hash, "number", &[]), world.stored(hash, "1")),
        (2.into(), Some(vec![9]))
    );
    world.send(hash, "update", &[files(&version(3))[0].clone(), NULL, "data".into()]);
    assert_eq!(
        (world.get(hash, "number", &[]), world.stored(hash, "1")),
        (3.into(), Some("data".into()))
    );
    assert_eq!(
        (world.ledger.contract(hash).unwrap().unwrap().update_counter, world.stored(hash, "0")),
        (2, Some(vec![9]))
    );

    let mut renamed = version(4);
    renamed.1.name = "Other".to_owned();
    assert_faults(world.call(hash, "update", &files(&renamed)), "name");
    assert_faults(world.call(*n3::MANAGEMENT, "update", &files(&version(4))), "deployed");
}

#[test]
fn a_destroyed_contract_leaves_nothing_and_cannot_return() {
    let mut world = TestChain::new();
    let hash = world.install(&version(1));
    world.send(hash, "destroy", &[]);
    assert_eq!(
        (world.ledger.contract(hash).unwrap(), world.ledger.find(1, &[], 0, 9).unwrap()),
        (None, Vec::new())
    );
    assert_faults(world.call(*n3::MANAGEMENT, "deploy", &files(&version(1))), "blocked");
}

#[test]
fn a_manifest_is_read_as_strictly_as_the_reference_node_does() {
    let world = TestChain::new();
    let (nef, manifest) = version(1);
    let deploy = |from: &str, to: &str| {
        let text = manifest.to_json().replacen(from, to, 1);
        world.call(*n3::MANAGEMENT, "deploy", arguments![&nef.to_bytes().unwrap()[..], &text[..]])
    };
    let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    for (from, to, words) in [
        (r#""features":{},"#, "", "features"),
        (r#""trusts":[],"#, "", "trusts"),
        (r#""trusts":[]"#, r#""trusts":null"#, "trusts"),
        (r#""trusts":[]"#, r#""trusts":["*","*"]"#, "twice"),
        (r#""methods":"*""#, r#""methods":[""]"#, "empty"),
        (r#""contract":"*""#, &format!(r#""contract":"02{}""#, "ff".repeat(32)), "permissions"),
        ("null", r#"{"a":1,"a":1}"#, "twice"),
        ("null", &nested(64), "deeply"),
    ] {
        assert_faults(deploy(from, to), words);
    }
    assert!(deploy("null", &nested(63)).is_ok());
    let state = deploy("null", r#"/* c */ {"a":1e20}"#).unwrap();
    assert_eq!(state.items().unwrap()[4].items().unwrap()[7], r#"{"a":1E+20}"#.into());
}

#[test]
fn a_run_that_has_called_a_contract_sees_it_change() {
    let mut world = TestChain::new();
    let hash = world.install(&version(1));
    let between_calls = |contract, method, arguments: &[Argument]| {
        let number = call_script(hash, "number", &[]);
        let script = [number.clone(), call_script(contract, method, arguments), number].concat();
        result(&world.try_script(script).execution)
    };
    assert_eq!(between_calls(hash, "update", &files(&version(2))), Ok(2.into()));
    assert_faults(between_calls(hash, "destroy", &[]), "there is no contract");
    assert_faults(between_calls(*n3::POLICY, "blockAccount", arguments![hash]), "blocked");
}

#[test]
fn an_update_that_is_rolled_back_is_forgotten_within_the_run() {
    let mut world = TestChain::new();
    let hash = world.install(&version(1));
    let number = calling(hash, "number", 0);
    let fail = format!("{} DROP {number} THROW", calling(hash, "update", 2));
    let failing = world.deploy("Failing", &[("fail", 2, &fail)]);
    let catch =
        format!("TRY @caught 0 {} caught: {number} PUSH2 PACK", calling(failing, "fail", 2));
    let catching = world.deploy("Catching", &[("catch", 2, &catch)]);
    assert_eq!(world.get(catching, "catch", &files(&version(2))), array![1, 2]);
}
