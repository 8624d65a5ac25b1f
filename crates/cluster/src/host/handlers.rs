//! The reply to each request that Malachite makes of its application.
//!
//! For one height, Malachite sends `StartedRound`; then `GetValue` on the proposer, or
//! `ReceivedProposalPart` on the other nodes; then `Decided` and `Finalized`. A node that is behind
//! gets `ProcessSyncedValue` in place of a proposal.
//!
//! Errors from sending a reply are ignored: they only mean that Malachite no longer waits for it.

use std::ops::RangeInclusive;

use malachite_app::{
    consensus::{MisbehaviorEvidence, ProposedValue, VoteExtensionError},
    types::{LocallyProposedValue, PeerId},
};
use malachite_channel::AppMsg;
use malachite_sync::RawDecidedValue;
use tokio::time::Instant;

use super::{FOLLOW_UP_DELAY, Host};
use crate::{
    Result,
    engine::{Context, Height, Part, SYNC_RESPONSE_SIZE, round_number},
    record::CommitRecord,
};

impl Host {
    pub(super) fn handle(&mut self, message: AppMsg<Context>) -> Result<()> {
        match message {
            AppMsg::ConsensusReady { reply } => {
                self.proposals.reset_validation();
                self.next_height_reply = None;
                _ = reply.send(self.start_height());
                self.heartbeats.send();
            }
            AppMsg::StartedRound { height, round, reply_value, .. } => {
                self.update_mempool_gas();
                self.update_absent_proposers();
                _ = reply_value.send(self.proposals.start_round(height.0, round_number(round))?);
            }
            AppMsg::GetValue { height, round, reply, .. } => {
                if let Some(id) = self.proposals.propose(height.0, round_number(round))? {
                    _ = reply.send(LocallyProposedValue::new(height, round, id));
                }
            }
            AppMsg::RestreamProposal { height, round, value_id, .. } => {
                self.proposals.publish_payload(height.0, round_number(round), value_id);
            }
            AppMsg::ReceivedProposalPart { published_by, part, reply, .. } => {
                let part = part.content.into_data().zip(published_by);
                _ = reply.send(part.map_or(Ok(None), |(part, from)| self.receive(part, from))?);
            }
            AppMsg::Decided { certificate, reply, .. } => {
                self.proposals.commit((&certificate).into())?;
                self.follow_up_due =
                    self.replica.head_has_transactions()?.then(|| Instant::now() + FOLLOW_UP_DELAY);
                let own = &mut self.shared.peers.lock().own;
                own.height = certificate.height.0;
                own.is_deciding = false;
                _ = reply.send(());
            }
            AppMsg::Finalized { certificate, evidence, reply, .. } => {
                self.report_equivocation(certificate.height, &evidence);
                self.next_height_reply = Some(reply);
            }
            AppMsg::GetHistoryMinHeight { reply } => _ = reply.send(Height(1)),
            AppMsg::GetDecidedValues { range, reply } => _ = reply.send(self.decided(range)?),
            AppMsg::ProcessSyncedValue { height, round, value_bytes, reply, .. } => {
                _ = reply.send(self.proposals.validate_synced(
                    height.0,
                    round_number(round),
                    value_bytes,
                )?);
            }
            AppMsg::ExtendVote { reply, .. } => _ = reply.send(None),
            AppMsg::VerifyVoteExtensions { extensions, reply, .. } => {
                let refuse = |(index, ())| (index, Err(VoteExtensionError::InvalidVoteExtension));
                _ = reply.send(extensions.into_iter().map(refuse).collect());
            }
        }
        Ok(())
    }

    fn receive(&mut self, part: Part, from: PeerId) -> Result<Option<ProposedValue<Context>>> {
        match part {
            Part::ProposalPayload(payload) => return self.proposals.receive(payload),
            Part::Transactions(batch) => self.inbox.enqueue(batch),
            Part::Heartbeat(heartbeat) => self.on_heartbeat(from, heartbeat),
        }
        Ok(None)
    }

    /// The committed values and certificates that a syncing peer asks for, up to the size limit.
    fn decided(&self, range: RangeInclusive<Height>) -> Result<Vec<RawDecidedValue<Context>>> {
        let view = self.replica.node().store().synced();
        let mut values = Vec::new();
        let mut size = 0;
        for height in range.start().0..=range.end().0 {
            let Some(record) =
                CommitRecord::read(&view, height)?.filter(|_| size < SYNC_RESPONSE_SIZE)
            else {
                break;
            };
            let value = record.value(&self.replica)?.to_bytes();
            size += value.len() as u64;
            values.push(RawDecidedValue::new(value, record.certificate.into()));
        }
        Ok(values)
    }

    fn report_equivocation(&self, height: Height, evidence: &MisbehaviorEvidence<Context>) {
        let proposers = evidence.proposals.iter().map(|(index, _)| (index, "proposals"));
        for (index, what) in
            proposers.chain(evidence.votes.iter().map(|(index, _)| (index, "votes")))
        {
            let name = self.shared.name_of(index.0);
            self.log.warn(format_args!("{name} signed two different {what} for block {height}"));
        }
    }
}
