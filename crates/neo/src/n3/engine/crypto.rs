//! The syscalls that check signatures of the transaction or block, and that derive accounts from
//! keys.

use pila_neo_format::{Dialect, hash160};
use pila_neovm::Fault;

use super::{Container, Done, InteropContext, ensure};
use crate::PublicKey;

const SIGNATURE_PRICE: u64 = 1 << 15;
const MAX_KEYS: usize = 1_024;

fn signed_data(ic: &InteropContext<'_>) -> Done<Vec<u8>> {
    match &ic.engine.env.container {
        Container::Block(data) => Ok(data.clone()),
        _ => Ok(ic.engine.transaction()?.signed_data(ic.engine.env.settings.network)),
    }
}

fn verify(data: &[u8], key: &[u8], signature: &[u8]) -> Done<bool> {
    let holds =
        PublicKey::verify_sec1(key, data, signature).ok_or(Fault::Expected("a public key"))?;
    ensure(signature.len() == 64, "a signature has 64 bytes").map(|()| holds)
}

pub(super) fn check_signature(ic: &mut InteropContext<'_>) -> Done {
    let (key, signature): (Vec<u8>, Vec<u8>) = (ic.pop()?, ic.pop()?);
    ic.push(verify(&signed_data(ic)?, &key, &signature)?)
}

fn pop_list<T: super::arguments::FromItem>(ic: &mut InteropContext<'_>) -> Done<Vec<T>> {
    let list = ic.vm.pop()?;
    ic.list(list)
}

/// The signatures must be in the order of their keys.
pub(super) fn check_multisig(ic: &mut InteropContext<'_>) -> Done {
    let (keys, signatures): (Vec<Vec<u8>>, Vec<Vec<u8>>) = (pop_list(ic)?, pop_list(ic)?);
    let data = signed_data(ic)?;
    ensure(
        (1..=keys.len()).contains(&signatures.len()),
        "there must be signatures, and no more than keys",
    )?;
    ic.vm.charge(SIGNATURE_PRICE * keys.len() as u64)?;
    let (mut keys, mut signatures) = (&keys[..], &signatures[..]);
    while let Some(signature) = signatures.first().filter(|_| signatures.len() <= keys.len()) {
        signatures = &signatures[usize::from(verify(&data, &keys[0], signature)?)..];
        keys = &keys[1..];
    }
    ic.push(signatures.is_empty())
}

pub(super) fn standard_account(ic: &mut InteropContext<'_>) -> Done {
    let key: PublicKey = ic.pop()?;
    ic.vm.charge(SIGNATURE_PRICE)?;
    ic.push(key.account(Dialect::N3))
}

pub(super) fn multisig_account(ic: &mut InteropContext<'_>) -> Done {
    let (needed, keys): (i32, Vec<PublicKey>) = (ic.pop()?, pop_list(ic)?);
    ic.vm.charge(SIGNATURE_PRICE * keys.len() as u64)?;
    ensure(
        (1..=keys.len()).contains(&(needed as usize)) && keys.len() <= MAX_KEYS,
        "the number of keys is out of range",
    )?;
    ic.push(hash160(&PublicKey::multisig_script(needed as usize, &keys)))
}
