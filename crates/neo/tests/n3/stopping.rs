//! Giving up runs that are not part of a block.

use std::cell::Cell;

use pila_neo::Witness;
use pila_neo_format::hash160;

use super::*;

/// Lets a run begin, and stops it when it is asked next.
fn on_second_poll() -> impl Fn() -> bool {
    let has_been_asked = Cell::new(false);
    move || has_been_asked.replace(true)
}

#[test]
fn an_endless_invocation_is_stopped_with_an_error() {
    let world = TestChain::new();
    for text in [
        "again: JMP @again",
        "again: CALL @method JMP @again method: RET",
        "again: TRY @end 0 ENDTRY @again end: RET",
        "again: TRY @caught 0 PUSH1 THROW caught: DROP ENDTRY @again",
        "again: SYS Runtime.GetTime DROP JMP @again",
    ] {
        let invocation = Invocation { gas_limit: u64::MAX, ..Invocation::new(code(text)) };
        let result = world.ledger.invoke_until(&invocation, &on_second_poll());
        assert_eq!(result.err(), Some(Error::Stopped), "{text}");
    }
}

#[test]
fn an_invocation_that_is_not_stopped_has_its_usual_result() {
    let world = TestChain::new();
    let invocation = Invocation::new(code("PUSH 300000 again: DEC DUP JMPIF @again"));
    let polled = world.ledger.invoke_until(&invocation, &|| false).unwrap();
    assert_eq!(polled.execution, world.ledger.invoke(&invocation).unwrap().execution);
    assert_eq!(polled.execution.gas_consumed, 30 * (1 + 300_000 * 8));
}

#[test]
fn a_stopped_witness_is_an_error_and_not_a_rejection() {
    let world = TestChain::new();
    let witness = Witness { invocation: Vec::new(), verification: code("again: JMP @again") };
    let account = hash160(&witness.verification);
    let mut tx = world.prepare(code("PUSH1"));
    tx.signers.push(Signer::new(account, Scopes::Global));
    tx.witnesses.push(witness.clone());

    let ledger = &world.ledger;
    assert_eq!(ledger.run_witness_until(&tx, account, &witness, &|| true), Err(Error::Stopped));
    assert_eq!(ledger.network_fee_until(&tx, &|| true), Err(Error::Stopped));
    assert_eq!(ledger.verify_until(&tx, 0, &|| true), Err(Error::Stopped));
}

#[test]
fn a_replay_is_stopped() {
    let mut world = TestChain::new();
    let tx = world.prepare(code("PUSH1"));
    world.append(vec![tx.clone()]).unwrap();
    assert_eq!(world.ledger.replay_until(tx.hash(), &|| true).err(), Some(Error::Stopped));
    assert!(world.ledger.replay_until(tx.hash(), &|| false).unwrap().is_some());
}
