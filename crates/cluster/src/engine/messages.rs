//! pila's own gossip messages, and the stored form of a commit certificate.
//!
//! Malachite gives an application one gossip channel, meant for proposal parts. pila sends relayed
//! transactions and heartbeats on it too, so each [`Part`] is a complete message.

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use malachite_types::{
    CommitCertificate, ExtendedCommitCertificate, ExtendedCommitSignature, Round,
};

use super::{Context, Height, ValidatorIndex, ValueId, round_number};
use crate::{
    keys::{Signable, Signature},
    peer_table::PeerStatus,
};

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Part {
    ProposalPayload(ProposalPayload),
    Transactions(Batch),
    Heartbeat(Heartbeat),
}

/// An encoded [`Value`](crate::value::Value), signed by the proposer of `round`.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct ProposalPayload {
    pub height: u64,
    pub round: u32,
    pub bytes: Bytes,
    pub signature: Signature,
}

impl ProposalPayload {
    pub(crate) fn signable(height: u64, round: u32, id: ValueId) -> Signable<'static> {
        Signable::ProposalPayload { height, round, value: id }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Batch {
    pub ethereum: Vec<Bytes>,
    pub neo: Vec<Bytes>,
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Heartbeat {
    pub status: PeerStatus,
    /// Milliseconds since 1970.
    pub time: u64,
    pub sender: Sender,
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Sender {
    Validator(u8, Signature),
    Follower(String),
}

/// A commit certificate: the precommits that decided a height. Its Borsh encoding is both stored
/// and sent to peers.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Certificate {
    pub height: u64,
    pub round: u32,
    pub value: ValueId,
    pub signatures: Vec<(u8, Signature)>,
}

impl From<&CommitCertificate<Context>> for Certificate {
    fn from(certificate: &CommitCertificate<Context>) -> Self {
        let signatures = certificate.commit_signatures.iter();
        Self {
            height: certificate.height.0,
            round: round_number(certificate.round),
            value: certificate.value_id,
            signatures: signatures.map(|it| (it.address.0, it.signature)).collect(),
        }
    }
}

impl From<Certificate> for ExtendedCommitCertificate<Context> {
    fn from(Certificate { height, round, value, signatures }: Certificate) -> Self {
        let extend = |(index, signature)| {
            ExtendedCommitSignature::new(ValidatorIndex(index), signature, None)
        };
        Self {
            height: Height(height),
            round: Round::new(round),
            value_id: value,
            commit_signatures: signatures.into_iter().map(extend).collect(),
        }
    }
}
