//! Deposits, and transactions that they pay for.

use pila_neo::Witness;

use super::*;

fn deposit(world: &mut TestChain, amount: i64, till: i64) -> Result<Value, String> {
    let data = Argument::Array(vec![NULL, till.into()]);
    result(&world.sign_as("alice").execute(call_script(
        *n3::GAS,
        "transfer",
        arguments![alice(), *n3::NOTARY, amount, data],
    )))
}

#[test]
fn a_deposit_is_locked_until_its_block() {
    let mut world = TestChain::new();
    let notary = *n3::NOTARY;
    assert_faults(deposit(&mut world, 1, 9), "first deposit");
    deposit(&mut world, ONE_GAS, 5).unwrap();
    assert_eq!(
        [4, 6].map(|till| world.send(notary, "lockDepositUntil", arguments![alice(), till])),
        [false.into(), true.into()]
    );
    assert_eq!(
        ["balanceOf", "expirationOf"].map(|method| world.get(notary, method, arguments![alice()])),
        [ONE_GAS.into(), 6.into()]
    );
    assert_eq!(world.get(notary, "withdraw", arguments![alice(), bob()]), false.into());
    world.mine(2);
    let before = world.gas(bob());
    assert_eq!(world.send(notary, "withdraw", arguments![alice(), bob()]), true.into());
    assert_eq!(
        (world.gas(bob()) - before, world.get(notary, "balanceOf", arguments![alice()])),
        (ONE_GAS, 0.into())
    );
}

#[test]
fn a_notarys_signature_lets_a_deposit_pay() {
    let mut world = TestChain::new();
    let notary = account("notary");
    world.send(
        *n3::ROLES,
        "designateAsRole",
        arguments![32, Argument::Array(vec![key("notary").as_bytes().into()])],
    );
    deposit(&mut world, ONE_GAS, 99).unwrap();
    let mut tx = world.prepare(code("PUSH1"));
    tx.signers.insert(0, Signer::new(*n3::NOTARY, Scopes::empty()));
    tx.attributes.push(n3::Attribute::NotaryAssisted(1));
    tx.witnesses.insert(0, Witness::default());
    tx.network_fee = world.ledger.network_fee(&tx).unwrap();
    let data = tx.signed_data(1_234_567);
    let signed_by = |it: &Account| Transaction {
        witnesses: vec![
            it.key().witness(Dialect::N3, &data, Vec::new()),
            account("alice").witness(&data),
        ],
        ..tx.clone()
    };
    assert!(world.append(vec![signed_by(&account("bob"))]).is_err());
    world.append(vec![signed_by(&notary)]).unwrap();
    assert_eq!(
        world.get(*n3::NOTARY, "balanceOf", arguments![alice()]),
        (ONE_GAS as u64 - tx.system_fee - tx.network_fee).into()
    );
    assert_eq!(world.gas(notary.hash()), 20_000_000);
}
