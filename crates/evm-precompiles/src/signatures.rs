//! ECDSA over secp256k1 and P-256.

use alloy_primitives::{Address, B256, U256};
use p256::ecdsa::{Signature, VerifyingKey, signature::hazmat::PrehashVerifier};
use secp256k1::{
    Message,
    ecdsa::{RecoverableSignature, RecoveryId},
};

use crate::{
    Precompile,
    input::{exactly, padded, word},
};

/// The address that signed a hash. A bad signature gives empty output, not a failure.
pub const ECRECOVER: Precompile = Precompile {
    name: "ECREC",
    number: 1,
    price: |_| 3_000,
    run: |input| Ok(ecrecover(input).map_or_else(Vec::new, |signer| word(signer.as_slice()))),
};

/// Checks a P-256 signature (EIP-7951). A bad one gives empty output, not a failure.
pub const P256_VERIFY: Precompile = Precompile {
    name: "P256VERIFY",
    number: 0x100,
    price: |_| 6_900,
    run: |input| Ok(p256_verify(input).map_or_else(Vec::new, |()| word(&[1]))),
};

/// The address whose secp256k1 key signed `hash`, given `r` and `s` side by side.
/// It accepts a high `s`; callers bound by EIP-2 check that themselves.
pub fn recover_signer(hash: B256, signature: &[u8; 64], y_is_odd: bool) -> Option<Address> {
    let id = if y_is_odd { RecoveryId::One } else { RecoveryId::Zero };
    let signature = RecoverableSignature::from_compact(signature, id).ok()?;
    let key = signature.recover(Message::from_digest(hash.0)).ok()?;
    Some(Address::from_raw_public_key(&key.serialize_uncompressed()[1..]))
}

fn ecrecover(input: &[u8]) -> Option<Address> {
    let y_is_odd = match u8::try_from(U256::from_be_bytes::<32>(padded(input, 32))) {
        Ok(27) => false,
        Ok(28) => true,
        _ => return None,
    };
    recover_signer(B256::new(padded(input, 0)), &padded(input, 64), y_is_odd)
}

fn p256_verify(input: &[u8]) -> Option<()> {
    const UNCOMPRESSED: u8 = 4;
    let input = exactly::<160>(input).ok()?;
    let signature = Signature::from_slice(&input[32..96]).ok()?;
    let key = VerifyingKey::from_sec1_bytes(&[&[UNCOMPRESSED], &input[96..]].concat()).ok()?;
    key.verify_prehash(&input[..32], &signature).ok()
}
