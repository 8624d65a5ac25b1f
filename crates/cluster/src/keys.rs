//! Validators' keys, and the messages that they sign.
//!
//! A validator has an Ed25519 key for consensus messages, and a BLS key for randomness.

use alloy_primitives::{B256, keccak256};
use blst::{BLST_ERROR, min_pk as bls};
use borsh::BorshSerialize;
use ed25519_dalek::{Signer, SigningKey, VerifyingKey};

use crate::{
    Error, Genesis, GenesisValidator, Result,
    engine::{ValueId, encode},
    peer_table::PeerStatus,
};

const BLS_SUITE: &[u8] = b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_NUL_";

pub(crate) type Signature = [u8; 64];

/// A proposer's contribution to the randomness, like a RANDAO reveal. It is a BLS signature, which
/// is unique for a key and a message, so the proposer cannot choose it.
pub(crate) type Reveal = [u8; 96];

/// Every kind of message that a validator signs. The signed bytes are the genesis digest followed
/// by this enum's Borsh encoding, so stored certificates depend on the order of variants and
/// fields.
#[derive(BorshSerialize)]
pub(crate) enum Signable<'a> {
    Prevote { height: u64, round: u32, value: Option<ValueId> },
    Precommit { height: u64, round: u32, value: Option<ValueId> },
    Proposal { height: u64, round: u32, value: ValueId, pol_round: Option<u32> },
    ProposalPayload { height: u64, round: u32, value: ValueId },
    Randomness { height: u64, last: [u8; 32] },
    Heartbeat { publisher: &'a [u8], status: PeerStatus, time: u64 },
}

/// A validator's two private keys, both derived from one seed.
#[derive(Clone)]
pub struct Secret {
    signing: SigningKey,
    randomness: bls::SecretKey,
}

impl Secret {
    /// Derives the keys from a seed, which may be any 32 unpredictable bytes.
    pub fn new(seed: B256) -> Self {
        let material = keccak256([b"pila randomness", &seed[..]].concat());
        let randomness = bls::SecretKey::key_gen(&material[..], &[]).expect("32 bytes are enough");
        Self { signing: SigningKey::from_bytes(&seed.0), randomness }
    }

    /// The validator's entry in a genesis.
    pub fn public(&self, name: String) -> GenesisValidator {
        let key = self.signing.verifying_key().to_bytes().into();
        GenesisValidator { name, key, randomness_key: self.randomness.sk_to_pk().compress().into() }
    }
}

/// One cluster's public keys, and this node's secret if it is a validator.
pub(crate) struct Keys {
    digest: B256,
    public: Vec<(VerifyingKey, bls::PublicKey)>,
    own: Option<(u8, Secret)>,
}

impl Keys {
    pub(crate) fn new(genesis: &Genesis, secret: Option<Secret>) -> Result<Self> {
        let parse = |GenesisValidator { name, key, randomness_key }: &GenesisValidator| {
            let signing = VerifyingKey::from_bytes(&key.0).ok().filter(|key| !key.is_weak());
            let both = signing.zip(bls::PublicKey::key_validate(&randomness_key[..]).ok());
            both.ok_or_else(|| Error(format!("in the genesis, a key of {name} is malformed")))
        };
        let index_of = |secret: Secret| {
            let index =
                genesis.validators.iter().position(|it| secret.public(it.name.clone()) == *it);
            let missing = || Error::new("its key is not that of any validator in its genesis");
            index.map(|index| (index as u8, secret)).ok_or_else(missing)
        };
        Ok(Self {
            digest: genesis.digest(),
            public: genesis.validators.iter().map(parse).collect::<Result<_>>()?,
            own: secret.map(index_of).transpose()?,
        })
    }

    /// This node's index among the validators, or `None` on a follower.
    pub(crate) fn own_index(&self) -> Option<u8> {
        self.own.as_ref().map(|(index, _)| *index)
    }

    pub(crate) fn verifying_keys(&self) -> impl ExactSizeIterator<Item = VerifyingKey> {
        self.public.iter().map(|(key, _)| *key)
    }

    /// The index of a round's proposer. It advances by one with each height and each round.
    pub(crate) fn proposer(&self, height: u64, round: u32) -> u8 {
        ((u128::from(height) + u128::from(round)) % self.public.len() as u128) as u8
    }

    fn message(&self, signable: &Signable<'_>) -> Vec<u8> {
        encode(&(self.digest.0, signable))
    }

    /// `None` on a follower.
    pub(crate) fn sign(&self, signable: &Signable<'_>) -> Option<Signature> {
        Some(self.own.as_ref()?.1.signing.sign(&self.message(signable)).to_bytes())
    }

    pub(crate) fn verify(&self, index: u8, signable: &Signable<'_>, signature: &Signature) -> bool {
        self.public.get(usize::from(index)).is_some_and(|(key, _)| {
            key.verify_strict(&self.message(signable), &signature.into()).is_ok()
        })
    }

    /// `None` on a follower.
    pub(crate) fn reveal(&self, signable: &Signable<'_>) -> Option<Reveal> {
        Some(
            self.own
                .as_ref()?
                .1
                .randomness
                .sign(&self.message(signable), BLS_SUITE, &[])
                .compress(),
        )
    }

    pub(crate) fn verify_reveal(
        &self,
        index: u8,
        signable: &Signable<'_>,
        reveal: &Reveal,
    ) -> bool {
        let parsed = bls::Signature::uncompress(reveal).ok().filter(|it| it.compress() == *reveal);
        parsed.zip(self.public.get(usize::from(index))).is_some_and(|(signature, (_, key))| {
            let result =
                signature.verify(true, &self.message(signable), BLS_SUITE, &[], key, false);
            result == BLST_ERROR::BLST_SUCCESS
        })
    }
}
