//! A validator's keys, and everything that they sign.

use alloy_primitives::{B256, keccak256};
use blst::{BLST_ERROR, min_pk as bls};
use borsh::BorshSerialize;
use ed25519_dalek::{Signer, SigningKey, VerifyingKey};

use crate::{
    Error, Genesis, GenesisValidator, Result,
    engine::{Id, encode},
    roster::News,
};

const BLS_SUITE: &[u8] = b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_NUL_";

pub(crate) type Signature = [u8; 64];

/// A BLS signature. A key has only one for each message, so a proposer cannot choose it.
pub(crate) type Reveal = [u8; 96];

/// What is signed, after the genesis digest. Stored certificates depend on this encoding.
#[derive(BorshSerialize)]
pub(crate) enum Statement<'a> {
    Prevote { height: u64, round: u32, value: Option<Id> },
    Precommit { height: u64, round: u32, value: Option<Id> },
    Proposal { height: u64, round: u32, value: Id, locked_round: Option<u32> },
    Offer { height: u64, round: u32, value: Id },
    Randomness { height: u64, last: [u8; 32] },
    Heartbeat { publisher: &'a [u8], news: News, time: u64 },
}

/// A validator's secret, from which both of its keys follow.
#[derive(Clone)]
pub struct Secret {
    signing: SigningKey,
    randomness: bls::SecretKey,
}

impl Secret {
    /// Any 32 bytes will do that nobody can guess.
    pub fn new(seed: B256) -> Self {
        let material = keccak256([b"pila randomness", &seed[..]].concat());
        let randomness = bls::SecretKey::key_gen(&material[..], &[]).expect("32 bytes are enough");
        Self { signing: SigningKey::from_bytes(&seed.0), randomness }
    }

    /// Its entry in a genesis.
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
        let seat_of = |secret: Secret| {
            let seat =
                genesis.validators.iter().position(|it| secret.public(it.name.clone()) == *it);
            let missing = || Error::new("its key is not that of any validator in its genesis");
            seat.map(|seat| (seat as u8, secret)).ok_or_else(missing)
        };
        Ok(Self {
            digest: genesis.digest(),
            public: genesis.validators.iter().map(parse).collect::<Result<_>>()?,
            own: secret.map(seat_of).transpose()?,
        })
    }

    /// This node's place among the validators.
    pub(crate) fn seat(&self) -> Option<u8> {
        self.own.as_ref().map(|(seat, _)| *seat)
    }

    pub(crate) fn verifying_keys(&self) -> impl ExactSizeIterator<Item = VerifyingKey> {
        self.public.iter().map(|(key, _)| *key)
    }

    /// Validators take turns, and a round that fails passes the turn on.
    pub(crate) fn proposer(&self, height: u64, round: u32) -> u8 {
        ((u128::from(height) + u128::from(round)) % self.public.len() as u128) as u8
    }

    fn message(&self, statement: &Statement<'_>) -> Vec<u8> {
        encode(&(self.digest.0, statement))
    }

    /// `None` on a follower.
    pub(crate) fn sign(&self, statement: &Statement<'_>) -> Option<Signature> {
        Some(self.own.as_ref()?.1.signing.sign(&self.message(statement)).to_bytes())
    }

    pub(crate) fn has_signed(
        &self,
        seat: u8,
        statement: &Statement<'_>,
        signature: &Signature,
    ) -> bool {
        self.public.get(usize::from(seat)).is_some_and(|(key, _)| {
            key.verify_strict(&self.message(statement), &signature.into()).is_ok()
        })
    }

    /// `None` on a follower.
    pub(crate) fn reveal(&self, statement: &Statement<'_>) -> Option<Reveal> {
        Some(
            self.own
                .as_ref()?
                .1
                .randomness
                .sign(&self.message(statement), BLS_SUITE, &[])
                .compress(),
        )
    }

    pub(crate) fn has_revealed(
        &self,
        seat: u8,
        statement: &Statement<'_>,
        reveal: &Reveal,
    ) -> bool {
        let parsed = bls::Signature::uncompress(reveal).ok().filter(|it| it.compress() == *reveal);
        parsed.zip(self.public.get(usize::from(seat))).is_some_and(|(signature, (_, key))| {
            let verdict =
                signature.verify(true, &self.message(statement), BLS_SUITE, &[], key, false);
            verdict == BLST_ERROR::BLST_SUCCESS
        })
    }
}
