//! Signing and checking Malachite's votes and proposals.

use async_trait::async_trait;
use ed25519_dalek::{SignatureError, SigningKey, VerifyingKey};
use malachite_signing::{Error, Signer, VerificationResult, Verifier};
use malachite_types::{
    NilOrVal, SignedMessage, SigningScheme, ValidatorProof, VoteExtensionScope, VoteType,
};

use super::{Context, Motion, Vote};
use crate::keys::{Signature, Statement};

type Verdict = Result<VerificationResult, Error>;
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
    pub(crate) fn statement(&self) -> Statement<'static> {
        let (height, round) = (self.height.0, self.round);
        let value = if let NilOrVal::Val(id) = self.value { Some(id) } else { None };
        match self.kind {
            VoteType::Prevote => Statement::Prevote { height, round, value },
            VoteType::Precommit => Statement::Precommit { height, round, value },
        }
    }
}

impl Motion {
    pub(crate) fn statement(&self) -> Statement<'static> {
        let Self { height, round, value, locked_round, .. } = *self;
        Statement::Proposal { height: height.0, round, value, locked_round }
    }

    /// An earlier round's value is not checked against the clock again, so it must come with the
    /// claim that a quorum prevoted for it. Malachite holds the proposer to that claim.
    fn fits_its_value(&self) -> bool {
        self.locked_round
            .map_or(self.value.round == self.round, |locked| self.value.round <= locked)
    }
}

fn unused(what: &str) -> Error {
    Error::from_source(format!("pila's validators sign no {what}"))
}

impl Context {
    fn signed<T>(&self, statement: &Statement<'_>, message: T) -> Signed<T> {
        let signature =
            self.0.sign(statement).ok_or_else(|| Error::from_source("there is no key"))?;
        Ok(SignedMessage::new(message, signature))
    }
}

#[async_trait]
impl Signer<Self> for Context {
    async fn sign_vote(&self, vote: Vote) -> Signed<Vote> {
        self.signed(&vote.statement(), vote)
    }

    async fn sign_proposal(&self, motion: Motion) -> Signed<Motion> {
        self.signed(&motion.statement(), motion)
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

/// The key that Malachite passes is always that of the message's seat.
#[async_trait]
impl Verifier<Self> for Context {
    async fn verify_signed_vote(
        &self,
        vote: &Vote,
        signature: &Signature,
        _: &VerifyingKey,
    ) -> Verdict {
        Ok(VerificationResult::from_bool(self.0.has_signed(
            vote.seat.0,
            &vote.statement(),
            signature,
        )))
    }

    async fn verify_signed_proposal(
        &self,
        motion: &Motion,
        signature: &Signature,
        _: &VerifyingKey,
    ) -> Verdict {
        let holds = self.0.has_signed(motion.seat.0, &motion.statement(), signature);
        Ok(VerificationResult::from_bool(holds && motion.fits_its_value()))
    }

    async fn verify_signed_vote_extension(
        &self,
        _: &VoteExtensionScope<Self>,
        (): &(),
        _: &Signature,
        _: &VerifyingKey,
    ) -> Verdict {
        Ok(VerificationResult::Invalid)
    }

    async fn verify_validator_proof(&self, _: &ValidatorProof<Self>) -> Verdict {
        Ok(VerificationResult::Invalid)
    }
}
