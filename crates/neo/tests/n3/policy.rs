//! What the committee sets, and its effect.

use super::*;

#[test]
fn each_setting_has_its_default_its_range_and_the_committees_guard() {
    let mut world = TestChain::new();
    let policy = *n3::POLICY;
    for (contract, getter, setter, default, allowed, refused) in [
        (policy, "getFeePerByte", "setFeePerByte", 1_000, 20, 100_000_001),
        (policy, "getExecPicoFeeFactor", "setExecFeeFactor", 300_000, 15_000, 0),
        (policy, "getStoragePrice", "setStoragePrice", 100_000, 7, 0),
        (policy, "getMillisecondsPerBlock", "setMillisecondsPerBlock", 1_000, 3_000, 30_001),
        (
            policy,
            "getMaxValidUntilBlockIncrement",
            "setMaxValidUntilBlockIncrement",
            86_400,
            100,
            86_401,
        ),
        (policy, "getMaxTraceableBlocks", "setMaxTraceableBlocks", 2_102_400, 101, 100),
        (*n3::NOTARY, "getMaxNotValidBeforeDelta", "setMaxNotValidBeforeDelta", 140, 50, 51),
        (*n3::ORACLE, "getPrice", "setPrice", ONE_GAS / 2, 1, 0),
        (*n3::NEO, "getRegisterPrice", "setRegisterPrice", 1_000 * ONE_GAS, 1, 0),
        (
            *n3::MANAGEMENT,
            "getMinimumDeploymentFee",
            "setMinimumDeploymentFee",
            10 * ONE_GAS,
            0,
            -1,
        ),
    ] {
        assert_eq!(world.get(contract, getter, &[]), default.into(), "{getter}");
        assert_faults(
            world.sign_as("alice").call(contract, setter, arguments![allowed]),
            "committee",
        );
        assert!(
            world.sign_as("committee").call(contract, setter, arguments![refused]).is_err(),
            "{setter}"
        );
        world.send(contract, setter, arguments![allowed]);
        assert_eq!(world.get(contract, getter, &[]), allowed.into(), "{getter}");
    }
    // A factor of 1.5 reads as 1, and a run's cost is rounded up once, at its end.
    assert_eq!(world.get(policy, "getExecFeeFactor", &[]), 1.into());
    assert_eq!(world.try_script(code("PUSH1 PUSH1 PUSH1")).execution.gas_consumed, 5);
}

#[test]
fn an_attribute_can_cost_extra() {
    let mut world = TestChain::new();
    let fee = |world: &TestChain| {
        let tx = Transaction {
            attributes: vec![n3::Attribute::HighPriority],
            ..world.prepare(code("PUSH1"))
        };
        world.ledger.network_fee(&tx).unwrap()
    };
    let before = fee(&world);
    world.send(*n3::POLICY, "setAttributeFee", arguments![1, 77]);
    assert_eq!(
        (world.get(*n3::POLICY, "getAttributeFee", arguments![1]), fee(&world)),
        (77.into(), before + 77)
    );
    assert_faults(world.call(*n3::POLICY, "getAttributeFee", arguments![2]), "no attribute");
}

#[test]
fn a_blocked_account_cannot_send_and_after_a_year_loses_its_funds() {
    let mut world = TestChain::new();
    let policy = *n3::POLICY;
    assert_eq!(
        [(); 2].map(|()| world.send(policy, "blockAccount", arguments![bob()])),
        [true.into(), false.into()]
    );
    assert_eq!(
        (
            world.get(policy, "isBlocked", arguments![bob()]),
            world.iterate(policy, "getBlockedAccounts", &[])
        ),
        (true.into(), array![bob()])
    );
    let tx = world.sign_as("bob").prepare(code("PUSH1"));
    assert_eq!(world.append(vec![tx]).err(), Some(n3::Rejection::Blocked(bob()).into()));
    assert_faults(
        world.sign_as("committee").call(policy, "blockAccount", arguments![*n3::GAS]),
        "native",
    );

    assert_faults(world.call(policy, "recoverFund", arguments![bob(), *n3::GAS]), "a year");
    world.time = world.ledger.head().timestamp + 365 * 86_400_000;
    let funds = world.gas(bob());
    assert_eq!(world.send(policy, "recoverFund", arguments![bob(), *n3::GAS]), true.into());
    assert_eq!([world.gas(bob()), world.gas(native("Treasury"))], [0, funds]);
    assert_eq!(
        [(); 2].map(|()| world.send(policy, "unblockAccount", arguments![bob()])),
        [true.into(), false.into()]
    );
}

#[test]
fn a_listed_method_costs_its_fixed_fee_and_still_ends() {
    let mut world = TestChain::new();
    let policy = *n3::POLICY;
    let busy = world.deploy(
        "Busy",
        &[
            ("count", 1, "again: DEC DUP JMPIF @again"),
            ("burn", 0, "again: PUSH 100000000 SYS Runtime.BurnGas JMP @again"),
        ],
    );
    let cost = |world: &TestChain, count: i64| {
        world.try_script(call_script(busy, "count", arguments![count])).execution.gas_consumed
    };
    let usual = cost(&world, 1);
    world.send(policy, "setWhitelistFeeContract", arguments![busy, "count", 1, 1_000]);
    assert_eq!([cost(&world, 1), cost(&world, 16)], [usual - 30 * (4 + 2 + 2) + 1_000; 2]);
    assert_eq!(
        world.iterate(policy, "getWhitelistFeeContracts", &[]),
        array![Value::Struct(vec![busy.into(), "count".into(), 1.into(), 1_000.into()])]
    );
    world.send(policy, "removeWhitelistFeeContract", arguments![busy, "count", 1]);
    assert_eq!(cost(&world, 1), usual);

    world.send(policy, "setWhitelistFeeContract", arguments![busy, "burn", 0, 0]);
    assert_faults(world.call(busy, "burn", &[]), "out of GAS");
}

#[test]
fn a_transfers_price_and_storage_fee_are_charged_as_one() {
    let world = TestChain::new();
    let to_bob = arguments![alice(), bob(), 1, NULL];
    for token in [*n3::GAS, *n3::NEO] {
        let whole = world.invocation(call_script(token, "transfer", to_bob));
        let [cut, whole] = [Invocation { gas_limit: 2_000_000, ..whole.clone() }, whole]
            .map(|it| world.ledger.invoke(&it).unwrap().execution);
        assert_faults(result(&cut), "out of GAS");
        assert_eq!(cut.gas_consumed, whole.gas_consumed);
    }
}

#[test]
fn a_standard_witness_is_priced_without_the_fee_factors_fraction() {
    let mut world = TestChain::new();
    let fees = |world: &mut TestChain| {
        ["alice", "committee"].map(|name| world.sign_as(name).prepare(code("PUSH1")).network_fee)
    };
    let before = fees(&mut world);
    world.send(*n3::POLICY, "setExecFeeFactor", arguments![305_000]);
    assert_eq!(fees(&mut world), before);
    assert_eq!(result(&world.execute(code("PUSH1"))), Ok(1.into()));
}

#[test]
fn a_fixed_fee_applies_from_the_next_call_of_the_same_run() {
    let mut world = TestChain::new();
    let cheap = world.deploy("Cheap", &[("get", 0, "PUSH1")]);
    let call = call_script(cheap, "get", &[]);
    let list =
        call_script(*n3::POLICY, "setWhitelistFeeContract", arguments![cheap, "get", 0, 7_000]);
    let cost = |parts: &[&[u8]]| {
        let execution = world.try_script(parts.concat()).execution;
        assert_eq!(execution.fault, None);
        execution.gas_consumed
    };
    assert_eq!(cost(&[&call, &list, &call]) - cost(&[&call, &list]), cost(&[&call]) - 30 + 7_000);
}
