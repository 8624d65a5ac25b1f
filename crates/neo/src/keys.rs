//! Keys on the curve P-256, and the accounts that they control.

use std::{cmp::Ordering, fmt, num::NonZero, str::FromStr, sync::LazyLock};

use lru::LruCache;
use p256::ecdsa::{
    Signature, SigningKey, VerifyingKey,
    signature::{Signer, hazmat::PrehashVerifier},
};
use parking_lot::Mutex;
use pila_neo_format::{Dialect, Hash160, ScriptBuilder, binary::Reader, hash160, legacy};
use pila_neovm::Fault;
use ring::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};
use sha2::{Digest, Sha256};

use crate::{
    Encoding, Witness,
    encoding::{Decoded, malformed},
};

const RECENT_SIGNERS: NonZero<usize> = NonZero::new(4096).unwrap();

/// A point of the curve, compressed. Keys are ordered as points, by x and then y.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PublicKey(pub(crate) [u8; 33]);

impl PublicKey {
    /// Parses a compressed or uncompressed point.
    pub fn from_sec1(bytes: &[u8]) -> Option<Self> {
        Self::point(bytes).as_ref().map(Self::of)
    }

    fn point(bytes: &[u8]) -> Option<VerifyingKey> {
        VerifyingKey::from_sec1_bytes(bytes).ok().filter(|_| matches!(bytes[0], 2..=4))
    }

    fn of(key: &VerifyingKey) -> Self {
        let point = key.to_sec1_point(true);
        Self(std::array::from_fn(|at| point.as_bytes()[at]))
    }

    /// The compressed form.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Verifies a signature of the message's SHA-256 hash.
    pub fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        Self::verify_sec1(&self.0, message, signature) == Some(true)
    }

    /// [`Self::has_signed`] for a key in either SEC1 form. Returns `None` if the key is invalid.
    pub(crate) fn verify_sec1(key: &[u8], message: &[u8], signature: &[u8]) -> Option<bool> {
        // ring verifies several times as fast as p256, but accepts neither a compressed key nor a
        // prehashed message.
        let point = Self::uncompressed(key)?;
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point);
        Some(key.verify(message, signature).is_ok())
    }

    /// A key in the uncompressed form. Decompressing takes a fifth of the time of a verification,
    /// so the keys of recent signers are remembered.
    fn uncompressed(key: &[u8]) -> Option<[u8; 65]> {
        static RECENT: LazyLock<Mutex<LruCache<[u8; 33], [u8; 65]>>> =
            LazyLock::new(|| Mutex::new(LruCache::sparse(RECENT_SIGNERS)));
        let parse = || Self::point(key)?.to_sec1_point(false).as_bytes().try_into().ok();
        let Ok(compressed) = <[u8; 33]>::try_from(key) else { return parse() };
        if let Some(&point) = RECENT.lock().get(&compressed) {
            return Some(point);
        }
        parse().inspect(|&point| _ = RECENT.lock().put(compressed, point))
    }

    pub(crate) fn has_signed_hash(&self, hash: &[u8], signature: &[u8]) -> bool {
        let parsed =
            VerifyingKey::from_sec1_bytes(&self.0).ok().zip(Signature::from_slice(signature).ok());
        parsed.is_some_and(|(key, signature)| key.verify_prehash(hash, &signature).is_ok())
    }

    /// The key's single-signature verification script.
    pub fn script(&self, dialect: Dialect) -> Vec<u8> {
        let mut script = ScriptBuilder::new(dialect);
        script.push(self.as_bytes());
        match dialect {
            Dialect::N3 => script.syscall("System.Crypto.CheckSig"),
            Dialect::Legacy => script.op(legacy::CHECKSIG),
        };
        script.finish()
    }

    /// The key's single-signature account.
    pub fn account(&self, dialect: Dialect) -> Hash160 {
        hash160(&self.script(dialect))
    }

    /// The account that a contract identifies by a 20-byte hash, or by a compressed key.
    pub(crate) fn account_named_by(bytes: &[u8], dialect: Dialect) -> Result<Hash160, Fault> {
        let of_key =
            || Self::from_sec1(bytes).filter(|_| bytes.len() == 33).map(|key| key.account(dialect));
        Hash160::from_bytes(bytes)
            .ok()
            .or_else(of_key)
            .ok_or(Fault::Expected("an account or a public key"))
    }

    /// The N3 verification script that requires `needed` signatures from these keys.
    pub fn multisig_script(needed: usize, keys: &[Self]) -> Vec<u8> {
        let mut sorted = keys.to_vec();
        let mut script = ScriptBuilder::new(Dialect::N3);
        sorted.sort_unstable();
        script.push(needed as i64);
        for key in &sorted {
            script.push(key.as_bytes());
        }
        script.push(keys.len() as i64).syscall("System.Crypto.CheckMultisig");
        script.finish()
    }

    /// The smallest number that is more than two thirds of `count`.
    pub fn quorum(count: usize) -> usize {
        count - count.saturating_sub(1) / 3
    }

    /// The multi-signature script for a [quorum](Self::quorum) of these keys, as validators and
    /// oracles use.
    pub fn quorum_script(keys: &[Self]) -> Vec<u8> {
        Self::multisig_script(Self::quorum(keys.len()), keys)
    }
}

impl Ord for PublicKey {
    fn cmp(&self, other: &Self) -> Ordering {
        let whole = |key: &Self| {
            VerifyingKey::from_sec1_bytes(&key.0).ok().map(|key| key.to_sec1_point(false))
        };
        self.0[1..].cmp(&other.0[1..]).then_with(|| whole(self).cmp(&whole(other)))
    }
}

impl PartialOrd for PublicKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&const_hex::encode(self.0))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for PublicKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let key = const_hex::decode(text).ok().and_then(|bytes| Self::from_sec1(&bytes));
        key.ok_or_else(|| format!("{text:?} is not a public key"))
    }
}

impl serde::Serialize for PublicKey {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for PublicKey {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Encoding for PublicKey {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let size = if reader.0.first() == Some(&4) { 65 } else { 33 };
        Self::from_sec1(reader.take(size, "a key")?)
            .ok_or_else(|| malformed("a key", "it is not on the curve"))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.0);
    }
}

/// A private key.
#[derive(Clone)]
pub struct Key(SigningKey);

impl Key {
    /// Returns `None` unless `secret` is 32 bytes, and a number below the curve's order.
    pub fn new(secret: &[u8]) -> Option<Self> {
        SigningKey::from_slice(secret).ok().filter(|_| secret.len() == 32).map(Self)
    }

    /// Parses the Wallet Import Format.
    pub fn from_wif(text: &str) -> Option<Self> {
        match &bs58::decode(text).with_check(None).into_vec().ok()?[..] {
            [0x80, secret @ .., 0x01] => Self::new(secret),
            _ => None,
        }
    }

    /// The key in the Wallet Import Format.
    pub fn to_wif(&self) -> String {
        bs58::encode([&[0x80], &self.0.to_bytes()[..], &[0x01]].concat()).with_check().into_string()
    }

    /// The key that is the SHA-256 hash of a text, and so known to everyone who knows the text.
    pub fn of_text(text: &str) -> Self {
        Self::new(&Sha256::digest(text)).expect("a hash is above the curve's order once in 2^32")
    }

    /// The matching public key.
    pub fn public(&self) -> PublicKey {
        PublicKey::of(self.0.verifying_key())
    }

    /// Signs the message's SHA-256 hash.
    pub fn sign(&self, message: &[u8]) -> [u8; 64] {
        let signature: Signature = self.0.sign(message);
        signature.to_bytes().into()
    }

    /// A witness for a verification script that needs only this key's signature.
    pub fn witness(&self, dialect: Dialect, message: &[u8], verification: Vec<u8>) -> Witness {
        let mut script = ScriptBuilder::new(dialect);
        script.push(&self.sign(message)[..]);
        Witness { invocation: script.finish(), verification }
    }
}
