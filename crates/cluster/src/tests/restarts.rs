//! A validator that stops in the middle of a height. The Byzantine peer plays the other three.

use std::fs;

use malachite_types::NilOrVal;

use super::*;
use crate::engine::ValueId;

/// Starts validator 0, and repeats a proposal for the first block until that validator prevotes.
fn propose_until_prevote(
    testnet: &Testnet,
    proposal: &Value,
) -> (TestNode, ByzantinePeer, Vec<NilOrVal<ValueId>>) {
    let node = testnet.validator(0);
    let byzantine = ByzantinePeer::join(testnet);
    let prevotes = until("a prevote", || {
        (1..4).for_each(|index| byzantine.send_heartbeat(index, 0));
        byzantine.propose(1, (1, 0), proposal.to_bytes());
        thread::sleep(Duration::from_millis(100));
        Some(byzantine.prevotes(0, (1, 0))).filter(|all| !all.is_empty())
    });
    (node, byzantine, prevotes)
}

/// Has validator 0 prevote for a value and stop. Returns that value's id, and a different valid
/// value.
fn stopped_after_a_prevote() -> (Testnet, ValueId, Value) {
    // On a busy machine the propose timeout may expire first, so this retries.
    until("a prevote for the proposal", || {
        let testnet = Testnet::new();
        let builder = testnet.isolated("builder");
        let [first, rival] = [(); 2].map(|()| {
            builder.request("eth_sendRawTransaction", json!([builder.transfer()]));
            builder.build(&testnet.keys(1))
        });
        let id = ValueId::of(&first.to_bytes());
        let prevote = propose_until_prevote(&testnet, &first).2[0];
        (prevote == NilOrVal::Val(id)).then_some((testnet, id, rival))
    })
}

#[test]
fn a_restarted_validator_votes_as_before_and_still_has_what_it_voted_for() {
    let (testnet, first_id, rival) = stopped_after_a_prevote();
    let (node, byzantine, _) = propose_until_prevote(&testnet, &rival);
    until("the first to be final", || {
        (1..4).for_each(|index| byzantine.vote(index, index, 1, NilOrVal::Val(first_id)));
        (node.head().height == 1).then_some(())
    });
    assert_eq!(node.record(1).certificate.value, first_id);
    assert!(byzantine.prevotes(0, (1, 0)).iter().all(|value| *value == NilOrVal::Val(first_id)));
}

/// Shows that the write-ahead log is what keeps a validator to its vote, and so why the log must
/// not be restored from a backup.
#[test]
fn without_its_write_ahead_log_a_validator_would_equivocate() {
    let (testnet, _, rival) = stopped_after_a_prevote();
    until("a prevote for the rival", || {
        fs::remove_file(testnet.folder.path().join("node0/votes.wal")).unwrap();
        (propose_until_prevote(&testnet, &rival).2[0]
            == NilOrVal::Val(ValueId::of(&rival.to_bytes())))
        .then_some(())
    });
}
