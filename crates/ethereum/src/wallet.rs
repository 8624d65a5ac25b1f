//! Private keys: signing with one, and deriving them from a mnemonic.

use alloy_consensus::{EthereumTypedTransaction, SignableTransaction, TxEip4844};
use alloy_primitives::{Address, B256, Signature, U256};
use bip32::{ChildNumber, ExtendedPrivateKey, PrivateKey};
use rand_chacha::{
    ChaCha12Rng,
    rand_core::{RngCore, SeedableRng},
};
use secp256k1::{Message, PublicKey, SecretKey, ecdsa::RecoverableSignature};

use crate::{SignedTransaction, parse::ParseError};

/// The public phrase of anvil's and Hardhat's accounts. Never keep real funds under it.
pub const DEFAULT_MNEMONIC: &str = "test test test test test test test test test test test junk";

/// The BIP-32 path under which anvil and Hardhat number their accounts.
pub const DEFAULT_PATH: &str = "m/44'/60'/0'/0";

/// A transaction of any type, before it is signed.
pub type UnsignedTransaction = EthereumTypedTransaction<TxEip4844>;

/// A private key and its address.
#[derive(Clone)]
pub struct Key {
    secret: SecretKey,
    address: Address,
}

impl Key {
    /// `None` for zero, or a number above the curve's order.
    pub fn new(secret: B256) -> Option<Self> {
        let secret = SecretKey::from_secret_bytes(secret.0).ok()?;
        let public = PublicKey::from_secret_key(&secret).serialize_uncompressed();
        Some(Self { secret, address: Address::from_raw_public_key(&public[1..]) })
    }

    /// The account that it controls.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The private key, as 32 bytes.
    pub fn secret(&self) -> B256 {
        self.secret.to_secret_bytes().into()
    }

    /// The coordinates of the public key.
    pub fn public_key(&self) -> [U256; 2] {
        let point = PublicKey::from_secret_key(&self.secret).serialize_uncompressed();
        [&point[1..33], &point[33..]].map(U256::from_be_slice)
    }

    /// Signs a hash.
    pub fn sign(&self, hash: B256) -> Signature {
        sign_with(&self.secret, hash)
    }

    /// Signs a transaction.
    pub fn sign_transaction(&self, tx: UnsignedTransaction) -> SignedTransaction {
        let signature = self.sign(tx.signature_hash());
        SignedTransaction::new_unhashed(tx, signature)
    }
}

fn sign_with(secret: &SecretKey, hash: B256) -> Signature {
    let signature =
        RecoverableSignature::sign_ecdsa_recoverable(Message::from_digest(hash.0), secret);
    let (id, bytes) = signature.serialize_compact();
    Signature::from_bytes_and_parity(&bytes, id == secp256k1::ecdsa::RecoveryId::One)
}

/// [`Key::sign`] without deriving the key's address, which takes as long. `None` if there is no such key.
pub fn sign(secret: B256, hash: B256) -> Option<Signature> {
    Some(sign_with(&SecretKey::from_secret_bytes(secret.0).ok()?, hash))
}

/// The stand-in for the signature of an impersonated sender. It holds the sender's address, so that
/// two senders of the same transaction get different hashes.
pub fn impersonation(sender: Address) -> Signature {
    Signature::new(U256::from_be_slice(sender.as_slice()), U256::ONE, false)
}

/// The first `count` keys of a BIP-39 mnemonic, under a path to which each key's index is appended. No error
/// repeats any word of the mnemonic.
pub fn derive_under(path: &str, phrase: &str, count: u16) -> Result<Vec<Key>, ParseError> {
    derive_at(path, phrase, 0..count.into())
}

/// Like [`derive_under`], for the keys with these indices.
pub fn derive_at(
    path: &str,
    phrase: &str,
    indices: impl IntoIterator<Item = u32>,
) -> Result<Vec<Key>, ParseError> {
    let path = path.trim_end_matches('/').parse().map_err(|_| {
        ParseError(format!("the derivation path is invalid; one is {DEFAULT_PATH}/"))
    })?;
    let mnemonic = bip39::Mnemonic::parse(phrase.to_lowercase()).map_err(|error| {
        ParseError(match error {
            bip39::Error::UnknownWord(index) => {
                format!("word {} of the mnemonic is not in BIP-39's English list", index + 1)
            }
            error => format!("the mnemonic is invalid: {error}"),
        })
    })?;
    let derive = || {
        let parent =
            ExtendedPrivateKey::<SecretKey>::derive_from_path(&mnemonic.to_seed(""), &path).ok()?;
        let key = |index| {
            let child = parent.derive_child(ChildNumber::new(index, false).ok()?).ok()?;
            Key::new(child.private_key().to_bytes().into())
        };
        indices.into_iter().map(key).collect::<Option<_>>()
    };
    derive().ok_or_else(|| ParseError("the mnemonic gives no valid keys".to_owned()))
}

/// A new mnemonic of 12, 15, 18, 21 or 24 words, from the first bytes of `entropy`.
pub fn mnemonic(words: usize, entropy: B256) -> Result<String, ParseError> {
    let entropy = entropy.get(..words / 3 * 4).filter(|_| words.is_multiple_of(3));
    let mnemonic = entropy.and_then(|entropy| bip39::Mnemonic::from_entropy(entropy).ok());
    mnemonic
        .map(|mnemonic| mnemonic.to_string())
        .ok_or_else(|| ParseError("a mnemonic has 12, 15, 18, 21 or 24 words".to_owned()))
}

/// The mnemonic that anvil makes of a seed. Anyone can guess it.
pub fn seeded_mnemonic(seed: u64) -> Result<String, ParseError> {
    let mut generator = ChaCha12Rng::seed_from_u64(seed);
    mnemonic(12, B256::new(std::array::from_fn(|_| generator.next_u32() as u8)))
}
