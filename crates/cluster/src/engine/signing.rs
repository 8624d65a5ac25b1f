//! Signing and checking Malachite's votes and proposals.

use async_trait::async_trait;
use ed25519_dalek::{SignatureError, SigningKey, VerifyingKey};
use malachite_signing::{Error, Signer, VerificationResult, Verifier};
use malachite_types::{
    NilOrVal, SignedMessage, SigningScheme, ValidatorProof, VoteExtensionScope, VoteType,
};

use super::{Context, Proposal, Vote};
use crate::keys::{Signable, Signature};

type Verification = Result<VerificationResult, Error>;
type Signed<T> = Result<SignedMessage<Context, T>, Error>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ed25519;

impl SigningScheme for Ed25519 {
    type DecodingError = SignatureError;
    type Signature = Signature;
    type PublicKey = VerifyingKey;
    type PrivateKey = SigningKey;

    fn decode_signature(bytes: &[u8]) -> Result<Signature, SignatureError> {
        ed25519_dalek::Signature::from_slice(bytes).map(Into::into)
    }

    fn encode_signature(signature: &Signature) -> Vec<u8> {
        signature.to_vec()
    }

    fn decode_public_key(bytes: &[u8]) -> Result<VerifyingKey, SignatureError> {
        bytes.try_into()
    }

    fn encode_public_key(key: &VerifyingKey) -> Vec<u8> {
        key.to_bytes().into()
    }
}

impl Vote {
    pub(crate) fn signable(&self) -> Signable<'static> {
        let height = self.height.0;
        let round = self.round;
        let value = if let NilOrVal::Val(id) = self.value { Some(id) } else { None };
        match self.kind {
            VoteType::Prevote => Signable::Prevote { height, round, value },
            VoteType::Precommit => Signable::Precommit { height, round, value },
        }
    }
}

impl Proposal {
    pub(crate) fn signable(&self) -> Signable<'static> {
        let Self { height, round, value, pol_round, .. } = *self;
        Signable::Proposal { height: height.0, round, value, pol_round }
    }

    /// A value from an earlier round skips the timestamp check. So a proposal must either carry a
    /// value built in its own round, or name a proof-of-lock round no earlier than the value's.
    /// Malachite verifies that a quorum really prevoted for the value in that round.
    fn has_consistent_rounds(&self) -> bool {
        self.pol_round.map_or(self.value.round == self.round, |locked| self.value.round <= locked)
    }
}

fn unused(what: &str) -> Error {
    Error::from_source(format!("pila's validators sign no {what}"))
}

impl Context {
    fn signed<T>(&self, signable: &Signable<'_>, message: T) -> Signed<T> {
        let signature =
            self.0.sign(signable).ok_or_else(|| Error::from_source("there is no key"))?;
        Ok(SignedMessage::new(message, signature))
    }
}

#[async_trait]
impl Signer<Self> for Context {
    async fn sign_vote(&self, vote: Vote) -> Signed<Vote> {
        self.signed(&vote.signable(), vote)
    }

    async fn sign_proposal(&self, proposal: Proposal) -> Signed<Proposal> {
        self.signed(&proposal.signable(), proposal)
    }

    async fn sign_vote_extension(&self, _: VoteExtensionScope<Self>, (): ()) -> Signed<()> {
        Err(unused("vote extensions"))
    }

    async fn sign_validator_proof(
        &self,
        _: Vec<u8>,
        _: Vec<u8>,
    ) -> Result<ValidatorProof<Self>, Error> {
        Err(unused("proofs, as their heartbeats tell who they are"))
    }
}

/// The public key that Malachite passes is ignored: it is always the key of the validator that the
/// message names, which `Keys::verify` looks up itself.
#[async_trait]
impl Verifier<Self> for Context {
    async fn verify_signed_vote(
        &self,
        vote: &Vote,
        signature: &Signature,
        _: &VerifyingKey,
    ) -> Verification {
        Ok(VerificationResult::from_bool(self.0.verify(vote.index.0, &vote.signable(), signature)))
    }

    async fn verify_signed_proposal(
        &self,
        proposal: &Proposal,
        signature: &Signature,
        _: &VerifyingKey,
    ) -> Verification {
        let holds = self.0.verify(proposal.index.0, &proposal.signable(), signature);
        Ok(VerificationResult::from_bool(holds && proposal.has_consistent_rounds()))
    }

    async fn verify_signed_vote_extension(
        &self,
        _: &VoteExtensionScope<Self>,
        (): &(),
        _: &Signature,
        _: &VerifyingKey,
    ) -> Verification {
        Ok(VerificationResult::Invalid)
    }

    async fn verify_validator_proof(&self, _: &ValidatorProof<Self>) -> Verification {
        Ok(VerificationResult::Invalid)
    }
}
