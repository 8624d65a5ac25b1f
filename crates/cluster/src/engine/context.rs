//! pila's heights, votes and validators, as Malachite wants them described.

use std::{fmt, sync::Arc};

use alloy_primitives::{B256, keccak256};
use borsh::{BorshDeserialize, BorshSerialize};
use ed25519_dalek::VerifyingKey;
use malachite_types::{self as core, NilOrVal, Round, SignedExtension, VoteType};

use super::{Part, Timeouts, signing::Ed25519};
use crate::keys::Keys;

#[derive(Clone)]
pub(crate) struct Context(pub Arc<Keys>);

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    BorshSerialize,
    BorshDeserialize,
)]
pub(crate) struct Height(pub u64);

/// A validator's place in the genesis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(crate) struct Seat(pub u8);

impl Seat {
    /// That of a node which does not vote.
    pub(crate) const NONE: Self = Self(u8::MAX);
}

/// All that Malachite sees of a proposal.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub(crate) struct Id {
    /// The one in which it was built.
    pub round: u32,
    pub hash: [u8; 32],
}

impl Id {
    /// A proposal's bytes begin with its round.
    pub(crate) fn of(proposal: &[u8]) -> Self {
        let round = proposal.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
        Self { round, hash: keccak256(proposal).0 }
    }
}

/// No signed message has a nil round, so one in a peer's certificate matches no signature.
pub(crate) fn number_of(round: Round) -> u32 {
    round.as_u32().unwrap_or(u32::MAX)
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Vote {
    pub kind: VoteType,
    pub height: Height,
    pub round: u32,
    pub value: NilOrVal<Id>,
    pub seat: Seat,
}

/// The signed word that a value is a round's proposal. Its bytes come in an [`Offer`](super::Offer).
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Motion {
    pub height: Height,
    pub round: u32,
    pub value: Id,
    pub locked_round: Option<u32>,
    pub seat: Seat,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Voter(Seat, VerifyingKey);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Voters(Arc<[Voter]>);

impl Voters {
    pub(crate) fn new(keys: &Keys) -> Self {
        Self((0..).zip(keys.verifying_keys()).map(|(seat, key)| Voter(Seat(seat), key)).collect())
    }
}

impl core::Context for Context {
    type Address = Seat;
    type Height = Height;
    type ProposalPart = Part;
    type Proposal = Motion;
    type Validator = Voter;
    type ValidatorSet = Voters;
    type Timeouts = Timeouts;
    type Value = Id;
    type Vote = Vote;
    type Extension = ();
    type SigningScheme = Ed25519;

    fn select_proposer<'a>(&self, voters: &'a Voters, height: Height, round: Round) -> &'a Voter {
        &voters.0[usize::from(self.0.proposer(height.0, number_of(round)))]
    }

    fn new_proposal(
        &self,
        height: Height,
        round: Round,
        value: Id,
        locked: Round,
        seat: Seat,
    ) -> Motion {
        Motion { height, round: number_of(round), value, locked_round: locked.as_u32(), seat }
    }

    fn new_prevote(&self, height: Height, round: Round, value: NilOrVal<Id>, seat: Seat) -> Vote {
        Vote { kind: VoteType::Prevote, height, round: number_of(round), value, seat }
    }

    fn new_precommit(&self, height: Height, round: Round, value: NilOrVal<Id>, seat: Seat) -> Vote {
        Vote { kind: VoteType::Precommit, height, round: number_of(round), value, seat }
    }
}

impl core::Height for Height {
    const ZERO: Self = Self(0);
    const INITIAL: Self = Self(1);

    fn increment_by(&self, count: u64) -> Self {
        Self(self.0.saturating_add(count))
    }

    fn decrement_by(&self, count: u64) -> Option<Self> {
        self.0.checked_sub(count).map(Self)
    }

    fn as_u64(&self) -> u64 {
        self.0
    }
}

impl core::Address for Seat {}

impl core::Value for Id {
    type Id = Self;

    fn id(&self) -> Self {
        *self
    }
}

impl core::ProposalPart<Context> for Part {
    fn is_first(&self) -> bool {
        true
    }

    fn is_last(&self) -> bool {
        true
    }
}

impl core::Proposal<Context> for Motion {
    fn height(&self) -> Height {
        self.height
    }

    fn round(&self) -> Round {
        Round::new(self.round)
    }

    fn value(&self) -> &Id {
        &self.value
    }

    fn take_value(self) -> Id {
        self.value
    }

    fn pol_round(&self) -> Round {
        self.locked_round.map_or(Round::Nil, Round::new)
    }

    fn validator_address(&self) -> &Seat {
        &self.seat
    }
}

impl core::Vote<Context> for Vote {
    fn height(&self) -> Height {
        self.height
    }

    fn round(&self) -> Round {
        Round::new(self.round)
    }

    fn value(&self) -> &NilOrVal<Id> {
        &self.value
    }

    fn take_value(self) -> NilOrVal<Id> {
        self.value
    }

    fn vote_type(&self) -> VoteType {
        self.kind
    }

    fn validator_address(&self) -> &Seat {
        &self.seat
    }

    fn extension(&self) -> Option<&SignedExtension<Context>> {
        None
    }

    fn take_extension(&mut self) -> Option<SignedExtension<Context>> {
        None
    }

    fn extend(self, _: SignedExtension<Context>) -> Self {
        self
    }
}

impl core::Validator<Context> for Voter {
    fn address(&self) -> &Seat {
        &self.0
    }

    fn public_key(&self) -> &VerifyingKey {
        &self.1
    }

    fn voting_power(&self) -> u64 {
        1
    }
}

impl core::ValidatorSet<Context> for Voters {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn total_voting_power(&self) -> u64 {
        self.0.len() as u64
    }

    fn get_by_address(&self, seat: &Seat) -> Option<&Voter> {
        self.0.get(usize::from(seat.0))
    }

    fn get_by_index(&self, index: usize) -> Option<&Voter> {
        self.0.get(index)
    }
}

impl fmt::Display for Height {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        B256::from(self.hash).fmt(f)
    }
}
