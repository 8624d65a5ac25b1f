//! `CryptoLib`: hashes and signatures.

use ed25519_dalek::Verifier;
use pila_neovm::Fault;
use secp256k1::{
    Message,
    ecdsa::{RecoverableSignature, RecoveryId, Signature},
};
use sha2::{Digest, Sha256};

use super::{Table, USUAL, bls};
use crate::{
    PublicKey, Value,
    n3::engine::{Done, Flags, InteropContext, ensure},
};

const NONE: Flags = Flags::NONE;

pub(super) const TABLE: Table = Table {
    name: "CryptoLib",
    id: -3,
    standards: &[],
    events: &[],
    methods: &[
        ("sha256(data: ByteArray) ByteArray", USUAL, NONE, |ic| {
            Ok(Sha256::digest(bytes(ic, 0)?)[..].into())
        }),
        ("ripemd160(data: ByteArray) ByteArray", USUAL, NONE, |ic| {
            Ok(ripemd::Ripemd160::digest(bytes(ic, 0)?)[..].into())
        }),
        ("keccak256(data: ByteArray) ByteArray", USUAL, NONE, |ic| {
            Ok(keccak(&bytes(ic, 0)?)[..].into())
        }),
        ("murmur32(data: ByteArray, seed: Integer) ByteArray", 1 << 13, NONE, |ic| {
            let hash = murmur3::murmur3_32(&mut &bytes(ic, 0)?[..], ic.argument(1)?);
            Ok(hash.expect("reading a slice cannot fail").to_le_bytes()[..].into())
        }),
        (
            "recoverSecp256K1(messageHash: ByteArray, signature: ByteArray) ByteArray",
            USUAL,
            NONE,
            |ic| Ok(recover(&bytes(ic, 0)?, &bytes(ic, 1)?).into()),
        ),
        (
            "verifyWithECDsa(message: ByteArray, pubkey: ByteArray, signature: ByteArray, curveHash: Integer) Boolean",
            USUAL,
            NONE,
            verify_ecdsa,
        ),
        (
            "verifyWithEd25519(message: ByteArray, pubkey: ByteArray, signature: ByteArray) Boolean",
            USUAL,
            NONE,
            verify_ed25519,
        ),
        ("bls12381Serialize(g: InteropInterface) ByteArray", 1 << 19, NONE, bls::serialize),
        ("bls12381Deserialize(data: ByteArray) InteropInterface", 1 << 19, NONE, bls::deserialize),
        (
            "bls12381Equal(x: InteropInterface, y: InteropInterface) Boolean",
            1 << 5,
            NONE,
            bls::equal,
        ),
        (
            "bls12381Add(x: InteropInterface, y: InteropInterface) InteropInterface",
            1 << 19,
            NONE,
            bls::add,
        ),
        (
            "bls12381Mul(x: InteropInterface, mul: ByteArray, neg: Boolean) InteropInterface",
            1 << 21,
            NONE,
            bls::multiply,
        ),
        (
            "bls12381Pairing(g1: InteropInterface, g2: InteropInterface) InteropInterface",
            1 << 23,
            NONE,
            bls::pair,
        ),
    ],
};

const NO_KEY: Fault = Fault::Expected("a public key");

fn bytes(ic: &mut InteropContext<'_>, index: usize) -> Done<Vec<u8>> {
    ic.argument(index)
}

fn keccak(data: &[u8]) -> [u8; 32] {
    keccak_asm::Keccak256::digest(data).into()
}

/// Takes a signature of 65 bytes, or EIP-2098's of 64.
fn recover(hash: &[u8], signature: &[u8]) -> Option<Vec<u8>> {
    let (mut r_and_s, rest) =
        signature.split_first_chunk::<64>().map(|(first, rest)| (*first, rest))?;
    let id = match *rest {
        [v] => v.checked_sub(27).unwrap_or(v),
        [] => std::mem::replace(&mut r_and_s[32], signature[32] & 0x7f) >> 7,
        _ => return None,
    };
    let signature =
        RecoverableSignature::from_compact(&r_and_s, RecoveryId::try_from(i32::from(id)).ok()?)
            .ok()?;
    Some(signature.recover(Message::from_digest(hash.try_into().ok()?)).ok()?.serialize().into())
}

fn verify_ecdsa(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (message, key, signature) = (bytes(ic, 0)?, bytes(ic, 1)?, bytes(ic, 2)?);
    let (is_koblitz, hash) = match ic.argument::<u8>(3)? {
        curve @ (22 | 23) => (curve == 22, Sha256::digest(message).into()),
        curve @ (122 | 123) => (curve == 122, keccak(&message)),
        _ => return Err(Fault::Invalid("the curve is unknown")),
    };
    ensure(signature.len() == 64, "a signature has 64 bytes")?;
    if !is_koblitz {
        return Ok(PublicKey::from_sec1(&key)
            .ok_or(NO_KEY)?
            .has_signed_hash(&hash, &signature)
            .into());
    }
    let key = secp256k1::PublicKey::from_slice(&key).ok().filter(|_| key[0] <= 4).ok_or(NO_KEY)?;
    let holds = Signature::from_compact(&signature).is_ok_and(|mut signature| {
        // The library accepts only signatures with a low `s`.
        signature.normalize_s();
        signature.verify(Message::from_digest(hash), &key).is_ok()
    });
    Ok(holds.into())
}

fn verify_ed25519(ic: &mut InteropContext<'_>) -> Done<Value> {
    let signature = ed25519_dalek::Signature::from_slice(&bytes(ic, 2)?)
        .map_err(|_| Fault::Expected("a signature of 64 bytes"))?;
    let key = ed25519_dalek::VerifyingKey::try_from(&bytes(ic, 1)?[..]).map_err(|_| NO_KEY)?;
    Ok(key.verify(&bytes(ic, 0)?, &signature).is_ok().into())
}
