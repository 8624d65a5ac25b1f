//! Where a signature counts.

use base64::{Engine, prelude::BASE64_STANDARD};
use n3::{Condition, Rule};

use super::*;

fn in_group(world: &TestChain, mut contract: (Nef, Manifest), group: &str) -> (Nef, Manifest) {
    let hash = contract.0.contract_hash(world.user.hash(), &contract.1.name);
    let signature = BASE64_STANDARD.encode(Key::of_text(group).sign(&hash.0));
    contract
        .1
        .groups
        .push(pila_neo_format::manifest::Group { pubkey: key(group).to_string(), signature });
    contract
}

#[test]
fn each_scope_and_rule_reaches_where_it_says() {
    let mut world = TestChain::new();
    let check = format!("{} SYS Runtime.CheckWitness", push(alice()));
    let inner =
        world.install(&in_group(&world, contract("Inner", &[("check", 0, &check)]), "inner"));
    let both = format!("{} {check} PUSH2 PACK", calling(inner, "check", 0));
    let outer =
        world.install(&in_group(&world, contract("Outer", &[("check", 0, &both)]), "outer"));

    let scoped = |scopes| Signer {
        contracts: vec![inner],
        groups: vec![key("outer")],
        ..Signer::new(alice(), scopes)
    };
    let ruled = |rules: &[(bool, Condition)]| Signer {
        rules: rules
            .iter()
            .cloned()
            .map(|(allows, condition)| Rule { allows, condition })
            .collect(),
        ..Signer::new(alice(), Scopes::WitnessRules)
    };
    let allowing = |condition| ruled(&[(true, condition)]);
    let (is_inner, is_outer) = (Condition::ScriptHash(inner), Condition::ScriptHash(outer));
    for (signer, in_outer, in_inner) in [
        (scoped(Scopes::empty()), false, false),
        (scoped(Scopes::Global), true, true),
        (scoped(Scopes::CalledByEntry), true, false),
        (scoped(Scopes::CustomContracts), false, true),
        (scoped(Scopes::CustomGroups), true, false),
        (scoped(Scopes::CalledByEntry | Scopes::CustomContracts), true, true),
        (Signer::new(bob(), Scopes::Global), false, false),
        (allowing(Condition::CalledByEntry), true, false),
        (allowing(Condition::Not(is_outer.clone().into())), false, true),
        (allowing(Condition::Or(vec![is_inner.clone(), is_outer.clone()])), true, true),
        (allowing(Condition::And(vec![is_inner.clone(), is_outer])), false, false),
        (allowing(Condition::Group(key("inner"))), false, true),
        (allowing(Condition::CalledByContract(outer)), false, true),
        (allowing(Condition::CalledByGroup(key("outer"))), false, true),
        (ruled(&[(false, is_inner), (true, Condition::Boolean(true))]), true, false),
    ] {
        let run = world
            .ledger
            .invoke(&Invocation {
                signers: vec![signer.clone()],
                ..Invocation::new(call_script(outer, "check", &[]))
            })
            .unwrap();
        assert_eq!(result(&run.execution), Ok(array![in_outer, in_inner]), "{signer:?}");
        let missing: Vec<_> =
            run.missing_witnesses.iter().map(|it| (it.contract, it.scopes)).collect();
        let scopes = Some(signer.scopes).filter(|_| signer.account == alice());
        assert_eq!(
            missing,
            [(inner, in_inner), (outer, in_outer)]
                .iter()
                .filter(|it| !it.1)
                .map(|it| (it.0, scopes))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn a_caller_is_its_own_witness_and_a_key_names_its_account() {
    let mut world = TestChain::new();
    let checker = world.deploy("Checker", &[("check", 1, "SYS Runtime.CheckWitness")]);
    let caller = world.deploy(
        "Caller",
        &[(
            "ask",
            0,
            &format!("SYS Runtime.GetExecutingScriptHash {}", calling(checker, "check", 1)),
        )],
    );
    assert_eq!(world.get(caller, "ask", &[]), true.into());
    assert_eq!(
        world.sign_as("alice").get(checker, "check", arguments![key("alice").as_bytes()]),
        true.into()
    );
    assert_faults(world.call(checker, "check", arguments!["short"]), "an account or a public key");
}

#[test]
fn a_group_must_have_signed_the_contracts_hash() {
    let world = TestChain::new();
    let mut signed = in_group(&world, contract("Member", &[("first", 0, "PUSH1")]), "group");
    signed.1.name = "Impostor".to_owned();
    assert_faults(world.call(*n3::MANAGEMENT, "deploy", &files(&signed)), "has not signed");
}
