//! What makes a proposal invalid, and what validators do with one that is.

use malachite_types::NilOrVal;
use pila_ethereum::{ConsensusBlock, decode_block};
use pila_neo::{Encoding, n3};
use pila_node::BlockError;

use super::*;
use crate::engine::ValueId;

fn edit_ethereum(proposal: &mut Value, edit: impl FnOnce(&mut ConsensusBlock)) {
    let mut block = decode_block(&proposal.ethereum).unwrap();
    edit(&mut block);
    proposal.ethereum = alloy_rlp::encode(block).into();
}

fn edit_neo(proposal: &mut Value, edit: impl FnOnce(&mut n3::Block)) {
    let mut block = n3::Block::from_bytes(&proposal.neo).unwrap();
    edit(&mut block);
    proposal.neo = block.to_bytes().into();
}

#[track_caller]
fn assert_invalid<T>(result: Result<T, BlockError>, words: &str) {
    match result.err() {
        Some(BlockError::Invalid(cause)) => assert!(cause.contains(words), "{cause}"),
        other => panic!("{other:?}, in place of {words:?}"),
    }
}

#[test]
fn every_field_of_a_proposal_is_validated() {
    let testnet = Testnet::new();
    let builder = testnet.isolated("builder");
    let verifier = testnet.isolated("verifier");
    let keys = testnet.keys(1);
    builder.request("eth_sendRawTransaction", json!([builder.transfer()]));
    let honest = builder.build(&keys);
    let other_reveal = builder.build(&testnet.keys(2)).metadata.reveal;
    let run = |edit: &dyn Fn(&mut Value)| {
        let mut proposal = honest.clone();
        edit(&mut proposal);
        proposal.execute(verifier.replica(), &keys, &verifier.head())
    };
    assert!(run(&|_| ()).is_ok());

    assert_invalid(
        run(&|it| it.metadata.time = testnet.genesis.time * 1_000),
        "not after the last",
    );
    assert_invalid(run(&|it| it.metadata.time += 1_000), "the time or the randomness");
    assert_invalid(run(&|it| it.metadata.time ^= 1), "in N3's block");
    assert_invalid(run(&|it| it.metadata.reveal = other_reveal), "randomness is not its builder's");
    assert_invalid(run(&|it| it.metadata.round = 1), "randomness is not its builder's");
    assert_invalid(run(&|it| it.metadata.neo_effects[0] ^= 1), "its changes of state hash to");
    assert_invalid(run(&|it| it.ethereum = it.neo.clone()), "in Ethereum's block");
    assert_invalid(run(&|it| it.neo = it.ethereum.clone()), "in N3's block");

    let ethereum = |edit: fn(&mut ConsensusBlock)| run(&|it| edit_ethereum(it, edit));
    assert_invalid(ethereum(|it| it.header.state_root = B256::ZERO), "state root");
    assert_invalid(ethereum(|it| it.header.gas_used += 1), "gas used");
    assert_invalid(ethereum(|it| it.header.gas_limit += 1), "hash");
    assert_invalid(ethereum(|it| it.header.beneficiary = payer().address()), "hash");
    assert_invalid(ethereum(|it| it.header.mix_hash = B256::ZERO), "the time or the randomness");
    assert_invalid(ethereum(|it| it.body.transactions.clear()), "transactions root");
    assert_invalid(ethereum(|it| it.body.transactions.extend_from_within(..)), "nonce");
    assert_invalid(
        ethereum(|it| it.body.withdrawals = Some(vec![Default::default()].into())),
        "more than",
    );

    let neo = |edit: fn(&mut n3::Block)| run(&|it| edit_neo(it, edit));
    assert_invalid(neo(|it| it.header.primary = 0), "does not follow");
    assert_invalid(neo(|it| it.header.nonce += 1), "does not follow");
}

#[test]
fn a_proposals_time_must_be_near_the_clocks() {
    let testnet = Testnet::new();
    let node = testnet.isolated("verifier");
    let mut proposal = node.build(&testnet.keys(1));
    let head = node.head();
    assert!(proposal.check_is_timely(&head, TIMEOUT).is_ok());
    proposal.metadata.time = now() + 600_000;
    assert_invalid(proposal.check_is_timely(&head, TIMEOUT), "ahead of this machine's clock");
    proposal.metadata.time = now() - 600_000;
    assert_invalid(proposal.check_is_timely(&head, TIMEOUT), "behind this machine's clock");
}

/// Runs three honest validators. The Byzantine peer proposes as the fourth, and votes for its own
/// proposal.
fn propose_as_the_fourth(
    edit: impl FnOnce(&mut Value),
) -> ([TestNode; 3], ByzantinePeer, u64, ValueId) {
    let testnet = Testnet::new();
    let honest = [0, 1, 2].map(|index| testnet.validator(index));
    while testnet.keys(3).proposer(wait_until_idle(&honest) + 1, 0) != 3 {
        // Two payments and the follow-up block advance three heights, so the loop reaches each of
        // the four proposers.
        (0..2).for_each(|_| honest[0].pay());
    }
    let height = honest[0].head().height + 1;
    let byzantine = ByzantinePeer::join(&testnet);
    until("the Byzantine peer to connect", || {
        byzantine.send_heartbeat(3, height - 1);
        honest.iter().all(|node| node.request("net_peerCount", json!([])) == "0x3").then_some(())
    });
    let mut proposal = honest[0].build(&testnet.keys(3));
    edit(&mut proposal);
    let id = byzantine.propose(3, (height, 0), proposal.to_bytes());
    byzantine.vote(3, 3, height, NilOrVal::Val(id));
    honest.iter().for_each(|node| drop(node.record(height)));
    (honest, byzantine, height, id)
}

#[test]
fn a_valid_proposal_from_the_byzantine_peer_is_decided() {
    let (honest, _, height, id) = propose_as_the_fourth(|_| ());
    for node in &honest {
        assert_eq!(node.record(height).certificate.value, id);
        assert!(!node.has_logged("refused"));
    }
}

#[track_caller]
fn assert_outvoted(edit: impl FnOnce(&mut Value), cause: &str) {
    let (honest, byzantine, height, id) = propose_as_the_fourth(edit);
    let agreed = honest[0].record(height).certificate.value;
    assert_ne!(agreed, id);
    for (index, node) in (0..).zip(&honest) {
        node.wait_for_log(&format!("refused a proposal: node3's for block {height}: {cause}"));
        assert_eq!(node.record(height).certificate.value, agreed);
        assert!(!byzantine.prevotes(index, (height, 0)).contains(&NilOrVal::Val(id)));
    }
    honest[1].pay();
}

#[test]
fn a_proposer_that_sends_a_wrong_state_root_is_outvoted() {
    let wrong_root = |block: &mut ConsensusBlock| block.header.state_root = B256::repeat_byte(1);
    assert_outvoted(|it| edit_ethereum(it, wrong_root), "in Ethereum's block, its state root");
}

#[test]
fn a_proposer_that_claims_other_changes_on_neo_is_outvoted() {
    assert_outvoted(|it| it.metadata.neo_effects[0] ^= 1, "in N3's block, its changes of state");
}
