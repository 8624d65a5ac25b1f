//! What makes a proposal invalid, and what validators do with one that is.

use malachite_types::NilOrVal;
use pila_ethereum::{ConsensusBlock, decode_block};
use pila_neo::{Encoding, n3};
use pila_node::BlockError;

use super::*;
use crate::engine::Id;

fn edit_ethereum(proposal: &mut Proposal, edit: impl FnOnce(&mut ConsensusBlock)) {
    let mut block = decode_block(&proposal.ethereum).unwrap();
    edit(&mut block);
    proposal.ethereum = alloy_rlp::encode(block).into();
}

fn edit_neo(proposal: &mut Proposal, edit: impl FnOnce(&mut n3::Block)) {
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
fn nothing_in_a_proposal_is_taken_on_trust() {
    let plan = Plan::new();
    let (builder, judge, keys) = (plan.hermit("builder"), plan.hermit("judge"), plan.keys(1));
    builder.ask("eth_sendRawTransaction", json!([builder.transfer()]));
    let (honest, other_reveal) = (builder.build(&keys), builder.build(&plan.keys(2)).seal.reveal);
    let run = |edit: &dyn Fn(&mut Proposal)| {
        let mut proposal = honest.clone();
        edit(&mut proposal);
        proposal.execute(judge.replica(), &keys, &judge.head())
    };
    assert!(run(&|_| ()).is_ok());

    assert_invalid(run(&|it| it.seal.time = plan.genesis.time * 1_000), "not after the last");
    assert_invalid(run(&|it| it.seal.time += 1_000), "the time or the randomness");
    assert_invalid(run(&|it| it.seal.time ^= 1), "in N3's block");
    assert_invalid(run(&|it| it.seal.reveal = other_reveal), "randomness is not its builder's");
    assert_invalid(run(&|it| it.seal.round = 1), "randomness is not its builder's");
    assert_invalid(run(&|it| it.seal.neo_effects[0] ^= 1), "its changes of state hash to");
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
    let plan = Plan::new();
    let node = plan.hermit("judge");
    let (mut proposal, head) = (node.build(&plan.keys(1)), node.head());
    assert!(proposal.check_is_timely(&head, PATIENCE).is_ok());
    proposal.seal.time = now() + 600_000;
    assert_invalid(proposal.check_is_timely(&head, PATIENCE), "ahead of this machine's clock");
    proposal.seal.time = now() - 600_000;
    assert_invalid(proposal.check_is_timely(&head, PATIENCE), "behind this machine's clock");
}

/// Three honest validators, and an impostor who proposes as the fourth and votes for that.
fn propose_as_the_fourth(edit: impl FnOnce(&mut Proposal)) -> ([Running; 3], Impostor, u64, Id) {
    let plan = Plan::new();
    let honest = [0, 1, 2].map(|seat| plan.validator(seat));
    while plan.keys(3).proposer(settle(&honest) + 1, 0) != 3 {
        // With the empty block after them that is three heights, which reaches every turn.
        (0..2).for_each(|_| honest[0].pay());
    }
    let (height, impostor) = (honest[0].head().height + 1, Impostor::join(&plan));
    until("the impostor to be heard", || {
        impostor.pose_as(3, height - 1);
        honest.iter().all(|node| node.ask("net_peerCount", json!([])) == "0x3").then_some(())
    });
    let mut proposal = honest[0].build(&plan.keys(3));
    edit(&mut proposal);
    let id = impostor.propose(3, (height, 0), proposal.to_bytes());
    impostor.vote(3, 3, height, NilOrVal::Val(id));
    honest.iter().for_each(|node| drop(node.record(height)));
    (honest, impostor, height, id)
}

#[test]
fn a_sound_proposal_from_the_impostor_is_agreed_on() {
    let (honest, _, height, id) = propose_as_the_fourth(|_| ());
    for node in &honest {
        assert_eq!(node.record(height).certificate.value, id);
        assert!(!node.has_said("refused"));
    }
}

#[track_caller]
fn assert_outvoted(edit: impl FnOnce(&mut Proposal), cause: &str) {
    let (honest, impostor, height, id) = propose_as_the_fourth(edit);
    let agreed = honest[0].record(height).certificate.value;
    assert_ne!(agreed, id);
    for (seat, node) in (0..).zip(&honest) {
        node.wait_to_say(&format!("refused a proposal: node3's for block {height}: {cause}"));
        assert_eq!(node.record(height).certificate.value, agreed);
        assert!(!impostor.prevotes(seat, (height, 0)).contains(&NilOrVal::Val(id)));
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
    assert_outvoted(|it| it.seal.neo_effects[0] ^= 1, "in N3's block, its changes of state");
}
