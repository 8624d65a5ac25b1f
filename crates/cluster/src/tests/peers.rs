//! Peers that lie, or that have another genesis. The node refuses each with a warning, and carries
//! on.

use malachite_types::NilOrVal;

use super::*;
use crate::{
    engine::{Batch, Certificate, Part, ValueId},
    keys::Signable,
};

/// Repeats `send` until the node logs `words`, since gossip may not reach the node at first.
#[track_caller]
fn assert_refused(node: &TestNode, words: &str, send: impl Fn()) {
    until(words, || {
        send();
        thread::sleep(Duration::from_millis(300));
        node.has_logged(words).then_some(())
    });
}

#[test]
fn forged_and_oversized_messages_change_nothing() {
    let testnet = Testnet::new();
    // There is no quorum, so the height stays the same.
    let node = testnet.validator(0);
    let byzantine = ByzantinePeer::join(&testnet);
    let pose = || [2, 3].into_iter().for_each(|index| byzantine.send_heartbeat(index, 0));
    assert_refused(&node, "Voting from block 1", pose);
    let proposal = node.build(&testnet.keys(1)).to_bytes();
    let id = ValueId::of(&proposal);

    let out_of_turn = || _ = byzantine.propose(2, (1, 0), proposal.clone());
    assert_refused(&node, "refused a proposal: node1 did not sign it", out_of_turn);
    let forged_votes = || (1..3).for_each(|index| byzantine.vote(index, 3, 1, NilOrVal::Val(id)));
    assert_refused(&node, "refused a forged vote", forged_votes);
    let nonsense = || _ = byzantine.propose(1, (1, 0), vec![0; 9].into());
    assert_refused(&node, "node1's for block 1: it is malformed", nonsense);
    let relay = |size| {
        let ethereum = vec![vec![1; size].into()];
        byzantine.publish(Part::Transactions(Batch { ethereum, neo: Vec::new() }));
    };
    assert_refused(&node, "refused a peer's transaction", || relay(100));
    assert_refused(&node, "refused an oversized", || relay(6 << 20));
    assert_eq!(node.head().height, 0);

    drop(byzantine);
    let _others = [2, 3].map(|index| testnet.validator(index));
    node.pay();
}

#[test]
fn a_peer_with_another_genesis_is_refused() {
    let testnet = Testnet::new();
    let mut other = Testnet::new();
    other.genesis.balances.insert(Address::ZERO, U256::ONE);
    other.addresses = testnet.addresses;
    let honest = [0, 1, 2].map(|index| testnet.validator(index));
    let stranger = other.validator(3);
    for node in honest.iter().chain([&stranger]) {
        node.wait_for_log("refused a peer: it has another genesis");
    }
    honest[0].pay();
    assert_eq!(honest[0].request("net_peerCount", json!([])), "0x2");
    assert_eq!(stranger.head().height, 0);
}

/// Starts a node at a validator's address that serves one block. Each pair in `signers` is the
/// validator that the certificate names, and the validator whose key really signs.
fn serve_a_block(
    testnet: &Testnet,
    at: usize,
    signers: &[(u8, u8)],
    certified: Option<ValueId>,
) -> TestNode {
    let name = format!("server{at}");
    let node = testnet.isolated(&name);
    let (proposal, executed) =
        Value::build(node.replica(), &testnet.keys(1), &node.head(), 0, now()).unwrap();
    let value = certified.unwrap_or(ValueId::of(&proposal.to_bytes()));
    let precommit = Signable::Precommit { height: 1, round: 0, value: Some(value) };
    let sign =
        |&(index, signer): &(u8, u8)| (index, testnet.keys(signer).sign(&precommit).unwrap());
    let certificate =
        Certificate { height: 1, round: 0, value, signatures: signers.iter().map(sign).collect() };
    CommitRecord { metadata: proposal.metadata, certificate }
        .commit(node.replica(), executed)
        .unwrap();
    drop(node);
    testnet.start(
        Settings { peers: BTreeMap::new(), ..testnet.settings(&name, testnet.addresses[at]) },
        None,
    )
}

const QUORUM: [(u8, u8); 3] = [(0, 0), (1, 1), (2, 2)];

#[track_caller]
fn assert_not_caught_up_from(signers: &[(u8, u8)], certified: Option<ValueId>, words: &str) {
    let testnet = Testnet::new();
    let forger = serve_a_block(&testnet, 0, signers, certified);
    let node = testnet.follower("reader");
    node.wait_for_log(words);
    assert_eq!(node.head().height, 0);

    let honest = serve_a_block(&testnet, 1, &QUORUM, None);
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
    assert_not_caught_up_from(&QUORUM, Some(ValueId::of(&[0; 9])), "not their certificate's");
}

#[test]
fn a_second_node_with_a_validators_key_does_not_vote_while_the_first_runs() {
    let testnet = Testnet::new();
    let [first, others @ ..] = [0, 1, 2].map(|index| testnet.validator(index));
    let copy =
        Testnet { folder: TempDir::new().unwrap(), genesis: testnet.genesis.clone(), ..testnet };
    // The second node gets the whole chain first, so that only the first node's heartbeats can stop
    // it from voting.
    let follower = copy.follower("node0");
    follower.pay();
    drop(follower);
    let twin = copy.start(copy.settings("node0", free_address()), Some(secret(0)));
    [&first, &twin].iter().for_each(|it| it.wait_for_log("another node runs with this one's key"));
    twin.pay();
    assert!(!twin.has_logged("Voting"));

    drop(first);
    others[0].pay();
    assert!(twin.has_logged("Voting"));
}
