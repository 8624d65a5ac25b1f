//! The types that Malachite is generic over: heights, values, votes, proposals and validators.
//!
//! Malachite's value is only a [`ValueId`]. The blocks that it names travel separately, in a
//! [`ProposalPayload`](super::ProposalPayload). The validator set is fixed by the genesis, and
//! every validator has a voting power of 1.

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

/// A validator's position in the genesis. It serves as the validator's address in consensus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(crate) struct ValidatorIndex(pub u8);

impl ValidatorIndex {
    /// The address of a follower.
    pub(crate) const NONE: Self = Self(u8::MAX);
}

/// Identifies a [`Value`](crate::value::Value). Consensus votes on this, and never sees the blocks.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub(crate) struct ValueId {
    /// The round in which the value was built. It may be proposed again in later rounds.
    pub round: u32,
    pub hash: [u8; 32],
}

impl ValueId {
    /// The id of an encoded value, whose first field is the round that built it.
    pub(crate) fn of(proposal: &[u8]) -> Self {
        let round = proposal.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
        Self { round, hash: keccak256(proposal).0 }
    }
}

/// Maps the nil round to `u32::MAX`. No signed message has a nil round, so a peer's certificate
/// that claims one fails its signature checks.
pub(crate) fn round_number(round: Round) -> u32 {
    round.as_u32().unwrap_or(u32::MAX)
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Vote {
    pub kind: VoteType,
    pub height: Height,
    pub round: u32,
    pub value: NilOrVal<ValueId>,
    pub index: ValidatorIndex,
}

/// Tendermint's proposal message. The value's bytes follow in a
/// [`ProposalPayload`](super::ProposalPayload).
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Proposal {
    pub height: Height,
    pub round: u32,
    pub value: ValueId,
    /// The proof-of-lock round: an earlier round in which a quorum prevoted for this value.
    pub pol_round: Option<u32>,
    pub index: ValidatorIndex,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Validator(ValidatorIndex, VerifyingKey);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ValidatorSet(Arc<[Validator]>);

impl ValidatorSet {
    pub(crate) fn new(keys: &Keys) -> Self {
        Self(
            (0..)
                .zip(keys.verifying_keys())
                .map(|(index, key)| Validator(ValidatorIndex(index), key))
                .collect(),
        )
    }
}

impl core::Context for Context {
    type Address = ValidatorIndex;
    type Height = Height;
    type ProposalPart = Part;
    type Proposal = Proposal;
    type Validator = Validator;
    type ValidatorSet = ValidatorSet;
    type Timeouts = Timeouts;
    type Value = ValueId;
    type Vote = Vote;
    type Extension = ();
    type SigningScheme = Ed25519;

    fn select_proposer<'a>(
        &self,
        validators: &'a ValidatorSet,
        height: Height,
        round: Round,
    ) -> &'a Validator {
        &validators.0[usize::from(self.0.proposer(height.0, round_number(round)))]
    }

    fn new_proposal(
        &self,
        height: Height,
        round: Round,
        value: ValueId,
        locked: Round,
        index: ValidatorIndex,
    ) -> Proposal {
        Proposal { height, round: round_number(round), value, pol_round: locked.as_u32(), index }
    }

    fn new_prevote(
        &self,
        height: Height,
        round: Round,
        value: NilOrVal<ValueId>,
        index: ValidatorIndex,
    ) -> Vote {
        Vote { kind: VoteType::Prevote, height, round: round_number(round), value, index }
    }

    fn new_precommit(
        &self,
        height: Height,
        round: Round,
        value: NilOrVal<ValueId>,
        index: ValidatorIndex,
    ) -> Vote {
        Vote { kind: VoteType::Precommit, height, round: round_number(round), value, index }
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

impl core::Address for ValidatorIndex {}

impl core::Value for ValueId {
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

impl core::Proposal<Context> for Proposal {
    fn height(&self) -> Height {
        self.height
    }

    fn round(&self) -> Round {
        Round::new(self.round)
    }

    fn value(&self) -> &ValueId {
        &self.value
    }

    fn take_value(self) -> ValueId {
        self.value
    }

    fn pol_round(&self) -> Round {
        self.pol_round.map_or(Round::Nil, Round::new)
    }

    fn validator_address(&self) -> &ValidatorIndex {
        &self.index
    }
}

impl core::Vote<Context> for Vote {
    fn height(&self) -> Height {
        self.height
    }

    fn round(&self) -> Round {
        Round::new(self.round)
    }

    fn value(&self) -> &NilOrVal<ValueId> {
        &self.value
    }

    fn take_value(self) -> NilOrVal<ValueId> {
        self.value
    }

    fn vote_type(&self) -> VoteType {
        self.kind
    }

    fn validator_address(&self) -> &ValidatorIndex {
        &self.index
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

impl core::Validator<Context> for Validator {
    fn address(&self) -> &ValidatorIndex {
        &self.0
    }

    fn public_key(&self) -> &VerifyingKey {
        &self.1
    }

    fn voting_power(&self) -> u64 {
        1
    }
}

impl core::ValidatorSet<Context> for ValidatorSet {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn total_voting_power(&self) -> u64 {
        self.0.len() as u64
    }

    fn get_by_address(&self, index: &ValidatorIndex) -> Option<&Validator> {
        self.0.get(usize::from(index.0))
    }

    fn get_by_index(&self, index: usize) -> Option<&Validator> {
        self.0.get(index)
    }
}

impl fmt::Display for Height {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for ValidatorIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for ValueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        B256::from(self.hash).fmt(f)
    }
}
