//! A validator that stops in the middle of a height. The impostor plays the other three.

use std::fs;

use malachite_types::NilOrVal;

use super::*;
use crate::engine::Id;

/// Starts the validator of seat 0, and proposes the first block to it until it has prevoted.
fn tempt(plan: &Plan, proposal: &Proposal) -> (Running, Impostor, Vec<NilOrVal<Id>>) {
    let (node, impostor) = (plan.validator(0), Impostor::join(plan));
    let prevotes = until("a prevote", || {
        (1..4).for_each(|seat| impostor.pose_as(seat, 0));
        impostor.propose(1, (1, 0), proposal.to_bytes());
        thread::sleep(Duration::from_millis(100));
        Some(impostor.prevotes(0, (1, 0))).filter(|all| !all.is_empty())
    });
    (node, impostor, prevotes)
}

/// The validator has prevoted for a proposal and stopped. Gives that one's id, and a sound rival.
fn stopped_after_a_prevote() -> (Plan, Id, Proposal) {
    // On a busy machine its wait for the proposal may end first.
    until("a prevote for the proposal", || {
        let plan = Plan::new();
        let builder = plan.hermit("builder");
        let [first, rival] = [(); 2].map(|()| {
            builder.ask("eth_sendRawTransaction", json!([builder.transfer()]));
            builder.build(&plan.keys(1))
        });
        let (id, prevote) = (Id::of(&first.to_bytes()), tempt(&plan, &first).2[0]);
        (prevote == NilOrVal::Val(id)).then_some((plan, id, rival))
    })
}

#[test]
fn a_restarted_validator_votes_as_before_and_still_has_what_it_voted_for() {
    let (plan, first_id, rival) = stopped_after_a_prevote();
    let (node, impostor, _) = tempt(&plan, &rival);
    until("the first to be final", || {
        (1..4).for_each(|seat| impostor.vote(seat, seat, 1, NilOrVal::Val(first_id)));
        (node.head().height == 1).then_some(())
    });
    assert_eq!(node.record(1).certificate.value, first_id);
    assert!(impostor.prevotes(0, (1, 0)).iter().all(|value| *value == NilOrVal::Val(first_id)));
}

/// Shows that it is the record which holds a validator to its vote, and why a backup must not
/// replace it.
#[test]
fn without_its_record_of_votes_it_would_vote_otherwise() {
    let (plan, _, rival) = stopped_after_a_prevote();
    until("a prevote for the rival", || {
        fs::remove_file(plan.desk.path().join("node0/votes.wal")).unwrap();
        (tempt(&plan, &rival).2[0] == NilOrVal::Val(Id::of(&rival.to_bytes()))).then_some(())
    });
}
