//! Answering Malachite. An answer that nobody waits for any more is dropped.

use std::ops::RangeInclusive;

use malachite_app::{
    consensus::{MisbehaviorEvidence, ProposedValue, VoteExtensionError},
    types::{LocallyProposedValue, PeerId},
};
use malachite_channel::AppMsg;
use malachite_sync::RawDecidedValue;
use tokio::time::Instant;

use super::{ECHO, Host};
use crate::{
    Result,
    engine::{CATCH_UP_SIZE, Context, Height, Part, number_of},
    record::Record,
};

impl Host {
    pub(super) fn answer(&mut self, message: AppMsg<Context>) -> Result<()> {
        match message {
            AppMsg::ConsensusReady { reply } => {
                self.judge.forget_verdicts();
                self.paused = None;
                _ = reply.send(self.begin());
                self.pulse.beat();
            }
            AppMsg::StartedRound { height, round, reply_value, .. } => {
                self.weigh_pool();
                self.call_the_roll();
                _ = reply_value.send(self.judge.enter(height.0, number_of(round))?);
            }
            AppMsg::GetValue { height, round, reply, .. } => {
                if let Some(id) = self.judge.propose(height.0, number_of(round))? {
                    _ = reply.send(LocallyProposedValue::new(height, round, id));
                }
            }
            AppMsg::RestreamProposal { height, round, value_id, .. } => {
                self.judge.offer(height.0, number_of(round), value_id);
            }
            AppMsg::ReceivedProposalPart { published_by, part, reply, .. } => {
                let part = part.content.into_data().zip(published_by);
                _ = reply.send(part.map_or(Ok(None), |(part, from)| self.receive(part, from))?);
            }
            AppMsg::Decided { certificate, reply, .. } => {
                self.judge.commit((&certificate).into())?;
                self.echo_due =
                    self.replica.head_has_transactions()?.then(|| Instant::now() + ECHO);
                let own = &mut self.shared.roster.lock().own;
                (own.height, own.is_deciding) = (certificate.height.0, false);
                _ = reply.send(());
            }
            AppMsg::Finalized { certificate, evidence, reply, .. } => {
                self.report(certificate.height, &evidence);
                self.paused = Some(reply);
            }
            AppMsg::GetHistoryMinHeight { reply } => _ = reply.send(Height(1)),
            AppMsg::GetDecidedValues { range, reply } => _ = reply.send(self.decided(range)?),
            AppMsg::ProcessSyncedValue { height, round, value_bytes, reply, .. } => {
                _ = reply.send(self.judge.catch_up(height.0, number_of(round), value_bytes)?);
            }
            AppMsg::ExtendVote { reply, .. } => _ = reply.send(None),
            AppMsg::VerifyVoteExtensions { extensions, reply, .. } => {
                let refuse = |(seat, ())| (seat, Err(VoteExtensionError::InvalidVoteExtension));
                _ = reply.send(extensions.into_iter().map(refuse).collect());
            }
        }
        Ok(())
    }

    fn receive(&mut self, part: Part, from: PeerId) -> Result<Option<ProposedValue<Context>>> {
        match part {
            Part::Offer(offer) => return self.judge.receive(offer),
            Part::Transactions(batch) => self.intake.take(batch),
            Part::Heartbeat(heartbeat) => self.hear(from, heartbeat),
        }
        Ok(None)
    }

    fn decided(&self, range: RangeInclusive<Height>) -> Result<Vec<RawDecidedValue<Context>>> {
        let (view, mut values, mut size) = (self.replica.node().store().synced(), Vec::new(), 0);
        for height in range.start().0..=range.end().0 {
            let Some(record) = Record::read(&view, height)?.filter(|_| size < CATCH_UP_SIZE) else {
                break;
            };
            let proposal = record.proposal(&self.replica)?.to_bytes();
            size += proposal.len() as u64;
            values.push(RawDecidedValue::new(proposal, record.certificate.into()));
        }
        Ok(values)
    }

    fn report(&self, height: Height, evidence: &MisbehaviorEvidence<Context>) {
        let proposers = evidence.proposals.iter().map(|(seat, _)| (seat, "proposals"));
        for (seat, what) in proposers.chain(evidence.votes.iter().map(|(seat, _)| (seat, "votes")))
        {
            let name = self.shared.name_of(seat.0);
            self.log.warn(format_args!("{name} signed two different {what} for block {height}"));
        }
    }
}
