//! Peers that lie, or that belong elsewhere. Each is refused and told of, and the node goes on.

use malachite_types::NilOrVal;

use super::*;
use crate::{
    engine::{Batch, Certificate, Id, Part},
    keys::Statement,
};

/// Sends until the node tells of it, as gossip may not yet reach that node.
#[track_caller]
fn assert_refused(node: &Running, words: &str, send: impl Fn()) {
    until(words, || {
        send();
        thread::sleep(Duration::from_millis(300));
        node.has_said(words).then_some(())
    });
}

#[test]
fn forged_and_oversized_messages_change_nothing() {
    let plan = Plan::new();
    // Without a quorum, so that they stay at one height.
    let (node, impostor) = (plan.validator(0), Impostor::join(&plan));
    let pose = || [2, 3].into_iter().for_each(|seat| impostor.pose_as(seat, 0));
    assert_refused(&node, "Voting from block 1", pose);
    let proposal = node.build(&plan.keys(1)).to_bytes();
    let id = Id::of(&proposal);

    let out_of_turn = || _ = impostor.propose(2, (1, 0), proposal.clone());
    assert_refused(&node, "refused a proposal: node1 did not sign it", out_of_turn);
    let forged_votes = || (1..3).for_each(|seat| impostor.vote(seat, 3, 1, NilOrVal::Val(id)));
    assert_refused(&node, "refused a forged vote", forged_votes);
    let nonsense = || _ = impostor.propose(1, (1, 0), vec![0; 9].into());
    assert_refused(&node, "node1's for block 1: it is malformed", nonsense);
    let relay = |size| {
        let ethereum = vec![vec![1; size].into()];
        impostor.publish(Part::Transactions(Batch { ethereum, neo: Vec::new() }));
    };
    assert_refused(&node, "refused a peer's transaction", || relay(100));
    assert_refused(&node, "refused an oversized", || relay(6 << 20));
    assert_eq!(node.head().height, 0);

    drop(impostor);
    let _others = [2, 3].map(|seat| plan.validator(seat));
    node.pay();
}

#[test]
fn a_peer_with_another_genesis_is_refused() {
    let (plan, mut other) = (Plan::new(), Plan::new());
    other.genesis.balances.insert(Address::ZERO, U256::ONE);
    other.addresses = plan.addresses;
    let (honest, stranger) = ([0, 1, 2].map(|seat| plan.validator(seat)), other.validator(3));
    for node in honest.iter().chain([&stranger]) {
        node.wait_to_say("refused a peer: it has another genesis");
    }
    honest[0].pay();
    assert_eq!(honest[0].ask("net_peerCount", json!([])), "0x2");
    assert_eq!(stranger.head().height, 0);
}

/// A node at a validator's address that serves one block, whose certificate has these pairs of a
/// seat and the seat that signs for it.
fn serve_a_block(plan: &Plan, at: usize, signers: &[(u8, u8)], certified: Option<Id>) -> Running {
    let name = format!("server{at}");
    let node = plan.hermit(&name);
    let (proposal, executed) =
        Proposal::build(node.replica(), &plan.keys(1), &node.head(), 0, now()).unwrap();
    let value = certified.unwrap_or(Id::of(&proposal.to_bytes()));
    let precommit = Statement::Precommit { height: 1, round: 0, value: Some(value) };
    let sign = |&(seat, signer): &(u8, u8)| (seat, plan.keys(signer).sign(&precommit).unwrap());
    let certificate =
        Certificate { height: 1, round: 0, value, signatures: signers.iter().map(sign).collect() };
    Record { seal: proposal.seal, certificate }.commit(node.replica(), executed).unwrap();
    drop(node);
    plan.start(
        Settings { peers: BTreeMap::new(), ..plan.settings(&name, plan.addresses[at]) },
        None,
    )
}

const QUORUM: [(u8, u8); 3] = [(0, 0), (1, 1), (2, 2)];

#[track_caller]
fn assert_not_caught_up_from(signers: &[(u8, u8)], certified: Option<Id>, words: &str) {
    let plan = Plan::new();
    let (forger, node) = (serve_a_block(&plan, 0, signers, certified), plan.follower("reader"));
    node.wait_to_say(words);
    assert_eq!(node.head().height, 0);

    let honest = serve_a_block(&plan, 1, &QUORUM, None);
    let [taken, sound, forged] = [&node, &honest, &forger].map(|it| it.record(1).certificate.value);
    assert!(taken == sound && taken != forged);
}

#[test]
fn a_certificate_with_a_forged_signature_is_refused() {
    assert_not_caught_up_from(&[(0, 0), (1, 1), (2, 1)], None, "refused a forged certificate");
}

#[test]
fn a_certificate_that_counts_one_validator_twice_is_refused() {
    assert_not_caught_up_from(&[(0, 0), (1, 1), (1, 1)], None, "refused a forged certificate");
}

#[test]
fn a_certificate_of_too_few_is_refused() {
    assert_not_caught_up_from(&QUORUM[..2], None, "refused a forged certificate");
}

#[test]
fn blocks_under_anothers_certificate_are_refused() {
    assert_not_caught_up_from(&QUORUM, Some(Id::of(&[0; 9])), "not their certificate's");
}

#[test]
fn a_second_node_with_a_validators_key_does_not_vote_while_the_first_runs() {
    let plan = Plan::new();
    let [first, others @ ..] = [0, 1, 2].map(|seat| plan.validator(seat));
    let copy = Plan { desk: TempDir::new().unwrap(), genesis: plan.genesis.clone(), ..plan };
    // It has the whole chain, so only the first's heartbeats can hold it back.
    let follower = copy.follower("node0");
    follower.pay();
    drop(follower);
    let twin = copy.start(copy.settings("node0", free_address()), Some(secret(0)));
    [&first, &twin].iter().for_each(|it| it.wait_to_say("another node runs with this one's key"));
    twin.pay();
    assert!(!twin.has_said("Voting"));

    drop(first);
    others[0].pay();
    assert!(twin.has_said("Voting"));
}
