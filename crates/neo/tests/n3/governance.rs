//! The two tokens, votes and rewards.

use super::*;

#[test]
fn the_tokens_say_what_they_are_and_move_only_with_a_witness() {
    let mut world = TestChain::new();
    for (token, expected) in [
        (*n3::NEO, array!["NEO", 0, 100_000_000]),
        (*n3::GAS, array!["GAS", 8, 52_020_000 * ONE_GAS + ONE_GAS / 2]),
    ] {
        assert_eq!(
            Value::array(["symbol", "decimals", "totalSupply"].map(|method| world.get(
                token,
                method,
                &[]
            ))),
            expected
        );
        world.sign_as("alice");
        let transfer = |from: Hash160, amount: i64| {
            world.call(token, "transfer", arguments![from, account("carol").hash(), amount, NULL])
        };
        assert_eq!(
            [transfer(alice(), 1), transfer(bob(), 1), transfer(alice(), 1 << 50)],
            [true, false, false].map(|it| Ok(it.into()))
        );
        assert_faults(transfer(alice(), -1), "negative");
    }
}

#[test]
fn holding_neo_earns_a_tenth_of_each_blocks_gas() {
    let mut world = TestChain::new();
    world.mine(9);
    // 1,000 of 100,000,000 NEO, for ten blocks of 5 GAS.
    assert_eq!(world.get(*n3::NEO, "unclaimedGas", arguments![alice(), 10]), 5_000.into());
    world.send(*n3::NEO, "setGasPerBlock", arguments![ONE_GAS]);
    assert_eq!(world.get(*n3::NEO, "getGasPerBlock", &[]), ONE_GAS.into());
    world.mine(1);
    let claim = world.sign_as("alice").execute(call_script(
        *n3::NEO,
        "transfer",
        arguments![alice(), alice(), 0, NULL],
    ));
    assert_eq!(
        Value::Array(claim.notifications[1].state.clone()),
        array![(), alice(), 11 * 500 + 100]
    );
    assert_eq!(
        world.get(*n3::NEO, "getAccountState", arguments![alice()]),
        Value::Struct(vec![1_000.into(), 12.into(), Value::Null, 0.into()])
    );
}

#[test]
fn enough_votes_replace_the_committee_and_pay_its_voters() {
    let mut world = TestChain::new();
    let neo = *n3::NEO;
    let committee = Account::committee();
    let candidate = Argument::from(key("alice").as_bytes());
    assert_eq!(world.get(neo, "vote", &[committee.hash().into(), candidate.clone()]), false.into());
    assert_eq!(world.get(neo, "registerCandidate", std::slice::from_ref(&candidate)), false.into());
    assert_eq!(
        world.sign_as("alice").send(neo, "registerCandidate", std::slice::from_ref(&candidate)),
        true.into()
    );
    world.sign_as("bob").send(neo, "vote", &[bob().into(), candidate.clone()]);
    world.mine(1);
    let standing = array![Value::Struct(vec![key("alice").into(), 1_000.into()])];
    assert_eq!(
        [world.get(neo, "getCandidates", &[]), world.iterate(neo, "getAllCandidates", &[])],
        [standing.clone(), standing]
    );
    assert_eq!(world.get(neo, "getCommitteeAddress", &[]), committee.hash().into());

    world.sign_as("committee").send(neo, "vote", &[committee.hash().into(), candidate.clone()]);
    assert_eq!(
        world.get(neo, "getCandidateVote", std::slice::from_ref(&candidate)),
        99_999_000.into()
    );
    let unclaimed = |world: &TestChain| world.ledger.unclaimed_gas(bob()).unwrap();
    let before = unclaimed(&world);
    world.mine(1);
    assert_eq!(
        [world.get(neo, "getCommittee", &[]), world.get(neo, "getNextBlockValidators", &[])],
        [array![key("alice")], array![key("alice")]]
    );
    // A block's tenth for all holders, and its eight tenths for those who voted.
    assert_eq!(unclaimed(&world) - before, (500 + 4_000).into());

    assert_eq!(
        world.sign_as("alice").send(neo, "unregisterCandidate", std::slice::from_ref(&candidate)),
        true.into()
    );
    world.mine(1);
    assert_eq!(
        [world.get(neo, "getCandidateVote", &[candidate]), world.get(neo, "getCommittee", &[])],
        [(-1).into(), array![committee.key().public()]]
    );
}

#[test]
fn a_candidate_can_register_by_paying() {
    let mut world = TestChain::new();
    let pay = |amount: i64| {
        call_script(
            *n3::GAS,
            "transfer",
            arguments![alice(), *n3::NEO, amount, key("alice").as_bytes()],
        )
    };
    assert_faults(result(&world.sign_as("alice").execute(pay(ONE_GAS))), "price");
    assert_faults(
        world.call(
            *n3::NEO,
            "onNEP17Payment",
            arguments![alice(), 1_000 * ONE_GAS, key("alice").as_bytes()],
        ),
        "only GAS",
    );
    world.execute(pay(1_000 * ONE_GAS));
    assert_eq!(
        (world.ledger.candidates().unwrap(), world.gas(*n3::NEO)),
        (vec![(key("alice"), 0)], 0)
    );
}

#[test]
fn roles_are_given_by_the_committee_from_the_next_block() {
    let mut world = TestChain::new();
    let nodes = Argument::Array(vec![key("a").as_bytes().into()]);
    assert_faults(
        world.sign_as("alice").call(*n3::ROLES, "designateAsRole", arguments![4, nodes.clone()]),
        "committee",
    );
    assert_faults(
        world.sign_as("committee").call(
            *n3::ROLES,
            "designateAsRole",
            arguments![5, nodes.clone()],
        ),
        "no such role",
    );
    world.send(*n3::ROLES, "designateAsRole", arguments![4, nodes]);
    let at = |index: i64| world.call(*n3::ROLES, "getDesignatedByRole", arguments![4, index]);
    assert_eq!([at(1), at(2)], [Ok(array![]), Ok(array![key("a")])]);
    assert_faults(at(3), "beyond");
}

#[test]
fn the_treasury_takes_any_token_and_obeys_the_committee() {
    let mut world = TestChain::new();
    let treasury = native("Treasury");
    assert_eq!(world.get(treasury, "verify", &[]), true.into());
    assert_eq!(world.sign_as("alice").get(treasury, "verify", &[]), false.into());
    // The second also pays it the GAS that the first has earned.
    (0..2).for_each(|_| {
        drop(world.send(*n3::NEO, "transfer", arguments![alice(), treasury, 500, NULL]))
    });
    assert_eq!(world.gas(treasury), 250);
    assert_eq!(
        world.call(treasury, "onNEP11Payment", arguments![alice(), 1, "id", NULL]),
        Ok(Value::Null)
    );
}

/// What one vote earns in a block in which the votes fall from all NEO to 30 million, times 10^8.
fn reward_as_votes_fall(ledger: Ledger) -> Value {
    let mut world = TestChain { ledger, ..TestChain::new() };
    let holder = Account::committee().hash();
    let candidate = Settings::development_key().public();
    world.send(
        *n3::GAS,
        "transfer",
        arguments![holder, candidate.account(Dialect::N3), 1_100 * ONE_GAS, NULL],
    );
    world.user = Account::new(Settings::development_key());
    world.send(*n3::NEO, "registerCandidate", arguments![candidate.as_bytes()]);
    world.sign_as("committee").send(*n3::NEO, "vote", arguments![holder, candidate.as_bytes()]);

    let total = |world: &TestChain| {
        let key = [&[23], candidate.as_bytes()].concat();
        let stored = world.ledger.stored(-5, &key).unwrap().unwrap_or_default();
        Value::from(stored).integer().unwrap()
    };
    let before = total(&world);
    world.send(*n3::NEO, "transfer", arguments![holder, bob(), 70_000_000, NULL]);
    (total(&world) - before).into()
}

#[test]
fn voters_rewards_are_divided_by_the_votes_at_the_end_of_the_block() {
    let ledger = Ledger::genesis(View::default(), Settings::default(), &[]).unwrap();
    assert_eq!(reward_as_votes_fall(ledger.clone()), 1_333_333_333.into());
    assert_eq!(
        reward_as_votes_fall(ledger.with_rewards_by_votes_at_election()),
        400_000_000.into()
    );
}
