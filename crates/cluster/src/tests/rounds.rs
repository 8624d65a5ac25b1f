//! What a validator prevotes for after a failed round. The Byzantine peer plays the other three.

use malachite_types::NilOrVal::{self, Nil, Val};

use super::*;
use crate::engine::{Timeouts, ValueId};

const AN_HOUR: u64 = 3_600_000;

/// Round 1's proposal for the first block, and what came before it.
#[derive(Clone, Copy, Default)]
struct Case {
    built_in: u32,
    age: u64,
    claims_pol_round: bool,
    had_a_quorum_of_prevotes: bool,
}

impl Case {
    /// Gives the node, its prevote in round 1, and the proposal's id.
    fn play(self) -> (TestNode, NilOrVal<ValueId>, ValueId) {
        let testnet = Testnet::new();
        let node = testnet.validator(0);
        let byzantine = ByzantinePeer::join(&testnet);
        let keys = testnet.keys(testnet.keys(0).proposer(1, self.built_in));
        let built =
            Value::build(node.replica(), &keys, &node.head(), self.built_in, now() - self.age);
        let bytes = built.unwrap().0.to_bytes();
        let id = ValueId::of(&bytes);
        let earlier = if self.had_a_quorum_of_prevotes { Val(id) } else { Nil };
        let prevote = until("a prevote", || {
            for index in 1..4 {
                byzantine.send_heartbeat(index, 0);
                byzantine.vote_separately(index, index, 1, [earlier, Nil]);
            }
            byzantine.propose_with_pol_round(
                2,
                (1, 1),
                self.claims_pol_round.then_some(0),
                bytes.clone(),
            );
            thread::sleep(Duration::from_millis(100));
            byzantine.prevotes(0, (1, 1)).pop()
        });
        (node, prevote, id)
    }

    /// On a busy machine the propose timeout may expire first, so this retries.
    #[track_caller]
    fn assert_accepted(self) {
        until("a prevote for it", || Some(self.play()).filter(|(_, vote, id)| *vote == Val(*id)));
    }

    #[track_caller]
    fn assert_refused(self, words: &str) {
        until(words, || {
            let (node, prevote, _) = self.play();
            assert_eq!(prevote, Nil);
            node.has_logged(words).then_some(())
        });
    }
}

#[test]
fn a_fresh_proposal_must_be_timely_and_of_its_round() {
    let fresh = Case { built_in: 1, ..Case::default() };
    fresh.assert_accepted();
    Case { age: AN_HOUR, ..fresh }.assert_refused("behind this machine's clock");
    Case { built_in: 2, ..fresh }.assert_refused("it is a later round's");
}

#[test]
fn an_earlier_rounds_proposal_may_be_old_but_only_with_a_quorum_of_prevotes() {
    let old = Case { built_in: 0, age: AN_HOUR, ..Case::default() };
    old.assert_refused("refused a forged vote or proposal");
    assert_eq!(Case { claims_pol_round: true, ..old }.play().1, Nil);
    Case { claims_pol_round: true, had_a_quorum_of_prevotes: true, ..old }.assert_accepted();
}

#[test]
fn a_heavy_block_is_waited_for_in_any_round_but_not_from_an_absent_proposer() {
    let timeouts = Timeouts::default();
    let copy = timeouts;
    timeouts.inputs().is_absent = vec![false, true, false, false];
    timeouts.inputs().gas = 500;
    timeouts.inputs().neo_time_limit = Duration::from_secs(5);
    let is_long = [0, 1, 2, 5].map(|round| copy.for_proposal(round) > Duration::from_secs(10));
    assert_eq!(is_long, [true, false, true, false]);
}
