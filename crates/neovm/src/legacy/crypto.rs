//! Hashes, and signatures over P-256.

use p256::ecdsa::{Signature, VerifyingKey, signature::hazmat::PrehashVerifier};
use pila_neo_format::{hash160, hash256, legacy::*};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::{Host, Vm, count::Tally, values};
use crate::{Fault, Item, fault::require};

const NO_MESSAGE: Fault =
    Fault::Invalid("there is no transaction whose signatures could be checked");

impl Vm {
    pub(super) fn execute_crypto(&mut self, host: &mut dyn Host, opcode: u8) -> Result<(), Fault> {
        let signed_digest = || host.message().map(Sha256::digest).ok_or(NO_MESSAGE);
        match opcode {
            CHECKSIG | VERIFY => {
                let (key, signature) = (self.pop_bytes()?, self.pop_bytes()?);
                let digest = if opcode == VERIFY {
                    Sha256::digest(self.pop_bytes()?)
                } else {
                    signed_digest()?
                };
                self.push((verify(&digest, &signature, &key)? == Some(true)).into());
            }
            CHECKMULTISIG => {
                let keys = self.pop_list(usize::MAX)?;
                let signatures = self.pop_list(keys.len())?;
                let holds = self.verify_in_order(&signed_digest()?, &signatures, &keys)?;
                self.push(holds.into());
            }
            _ => {
                let data = self.pop_bytes()?;
                match opcode {
                    SHA1 => self.push_bytes(&Sha1::digest(data)),
                    SHA256 => self.push_bytes(&Sha256::digest(data)),
                    HASH160 => self.push_bytes(&hash160(&data).0),
                    _ => self.push_bytes(&hash256(&data).0),
                }
            }
        }
        Ok(())
    }

    /// 100 units for each key. The top item gives their number.
    pub(super) fn multisig_price(&self) -> Result<u64, Fault> {
        let keys = match self.stack.peek(0) {
            Err(_) => 0,
            Ok(Item::Array(list) | Item::Struct(list)) => self.heap.list(list).len() as i32,
            Ok(count) => values::small(&self.heap, count, "the count")?,
        };
        Ok(if keys < 1 { 1 } else { 100 * keys as u64 })
    }

    /// Pops an array, or a count followed by that many items. There must be 1 to `most` items, all
    /// readable as bytes.
    fn pop_list(&mut self, most: usize) -> Result<Vec<Item>, Fault> {
        let head = self.pop()?;
        let items: Vec<_> = match head.list() {
            Some(list) => self.heap.list(list).to_vec(),
            None => self
                .stack
                .top(values::count(&self.heap, head, "the count")?)?
                .iter()
                .rev()
                .copied()
                .collect(),
        };
        require((1..=most).contains(&items.len()), || Fault::OutOfRange("the count"))?;
        items.iter().try_for_each(|&item| values::span(&self.heap, item).map(drop))?;
        if head.is_compound() {
            return self.tally(Tally::Estimate(-1)).map(|()| items);
        }
        self.stack.height -= items.len();
        self.tally(Tally::Exact(-1 - items.len() as i32)).map(|()| items)
    }

    /// Whether each signature is by one of the keys, in the keys' order.
    fn verify_in_order(
        &self,
        digest: &[u8],
        mut signatures: &[Item],
        keys: &[Item],
    ) -> Result<bool, Fault> {
        for (tried, &key) in keys.iter().enumerate() {
            let Some((&signature, rest)) =
                signatures.split_first().filter(|_| signatures.len() <= keys.len() - tried)
            else {
                break;
            };
            match verify(
                digest,
                &values::span(&self.heap, signature)?,
                &values::span(&self.heap, key)?,
            )? {
                Some(true) => signatures = rest,
                Some(false) => {}
                None => return Ok(false),
            }
        }
        Ok(signatures.is_empty())
    }
}

/// Returns `None` for a key in an unknown format. A point that is not on the curve fails
/// verification if it is compressed. If it is not compressed this faults, because .NET's own check
/// throws there.
fn verify(digest: &[u8], signature: &[u8], key: &[u8]) -> Result<Option<bool>, Fault> {
    let uncompressed = |point: &[u8]| {
        VerifyingKey::from_sec1_bytes(&[&[4], point].concat())
            .map_err(|_| Fault::Invalid("the public key is not on the curve"))
    };
    let key = match (key.len(), key) {
        (33, [2 | 3, ..]) => VerifyingKey::from_sec1_bytes(key).ok(),
        (65, [4, point @ ..]) | (64, point) => Some(uncompressed(point)?),
        _ => return Ok(None),
    };
    let pair = key.zip(Signature::from_slice(signature).ok());
    Ok(Some(pair.is_some_and(|(key, signature)| key.verify_prehash(digest, &signature).is_ok())))
}
