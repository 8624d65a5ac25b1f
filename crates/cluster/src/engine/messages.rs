//! pila's own messages. Malachite has one channel for them, meant for the parts of proposals.

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use malachite_types::{
    CommitCertificate, ExtendedCommitCertificate, ExtendedCommitSignature, Round,
};

use super::{Context, Height, Id, Seat, number_of};
use crate::{
    keys::{Signature, Statement},
    roster::News,
};

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Part {
    Offer(Offer),
    Transactions(Batch),
    Heartbeat(Heartbeat),
}

/// A proposal's bytes, signed by its round's proposer.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Offer {
    pub height: u64,
    pub round: u32,
    pub proposal: Bytes,
    pub signature: Signature,
}

impl Offer {
    pub(crate) fn statement(height: u64, round: u32, id: Id) -> Statement<'static> {
        Statement::Offer { height, round, value: id }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Batch {
    pub ethereum: Vec<Bytes>,
    pub neo: Vec<Bytes>,
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Heartbeat {
    pub news: News,
    /// Milliseconds since 1970.
    pub time: u64,
    pub sender: Sender,
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Sender {
    Validator(u8, Signature),
    Follower(String),
}

/// The precommits that made a height final. It is stored and sent in this encoding.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Certificate {
    pub height: u64,
    pub round: u32,
    pub value: Id,
    pub signatures: Vec<(u8, Signature)>,
}

impl From<&CommitCertificate<Context>> for Certificate {
    fn from(certificate: &CommitCertificate<Context>) -> Self {
        let signatures = certificate.commit_signatures.iter();
        Self {
            height: certificate.height.0,
            round: number_of(certificate.round),
            value: certificate.value_id,
            signatures: signatures.map(|it| (it.address.0, it.signature)).collect(),
        }
    }
}

impl From<Certificate> for ExtendedCommitCertificate<Context> {
    fn from(Certificate { height, round, value, signatures }: Certificate) -> Self {
        let extend = |(seat, signature)| ExtendedCommitSignature::new(Seat(seat), signature, None);
        Self {
            height: Height(height),
            round: Round::new(round),
            value_id: value,
            commit_signatures: signatures.into_iter().map(extend).collect(),
        }
    }
}
