//! The standard verification scripts: single-signature and multi-signature.

use pila_neo_format::{
    Dialect,
    n3::{PUSH1, PUSH16, PUSHDATA1, PUSHINT8, PUSHINT16, SYSCALL},
    syscall,
};

use crate::{PublicKey, Witness};

const MAX_KEYS: usize = 1_024;

const PUSH_DATA_PRICE: usize = 8;
const PUSH_COUNT_PRICE: usize = 1;
const CHECK_PRICE: usize = 1 << 15;

pub(crate) struct StandardScript {
    pub is_multisig: bool,
    /// How many signatures the script requires.
    pub signatures: usize,
    /// The price of the whole witness, before the fee factor.
    pub price: u64,
}

fn split_count(script: &[u8]) -> Option<(usize, &[u8])> {
    match *script {
        [PUSHINT8, count, ref rest @ ..] => Some((count.into(), rest)),
        [PUSHINT16, low, high, ref rest @ ..] => {
            Some((u16::from_le_bytes([low, high]).into(), rest))
        }
        [push @ PUSH1..=PUSH16, ref rest @ ..] => Some((usize::from(push - PUSH1) + 1, rest)),
        _ => None,
    }
}

/// Counts the leading pushes of `size` bytes, and returns the rest of the script too.
fn split_pushes(script: &[u8], size: u8) -> (usize, &[u8]) {
    let length = 2 + usize::from(size);
    let count =
        script.chunks_exact(length).take_while(|push| push[..2] == [PUSHDATA1, size]).count();
    (count, &script[count * length..])
}

fn is_call_of(service: &str, code: &[u8]) -> bool {
    code.split_first() == Some((&SYSCALL, &syscall::id(service).to_le_bytes()))
}

impl StandardScript {
    pub(crate) fn parse(script: &[u8]) -> Option<Self> {
        let priced = |signatures, keys, counts| {
            let pushes = (signatures + keys) * PUSH_DATA_PRICE + counts * PUSH_COUNT_PRICE;
            Self {
                is_multisig: counts > 0,
                signatures,
                price: (pushes + keys * CHECK_PRICE) as u64,
            }
        };
        if let (1, rest) = split_pushes(script, 33) {
            return is_call_of("System.Crypto.CheckSig", rest).then(|| priced(1, 1, 0));
        }
        let (signatures, rest) = split_count(script)?;
        let (keys, rest) = split_pushes(rest, 33);
        let (stated, rest) = split_count(rest)?;
        let counts_agree = stated == keys && keys <= MAX_KEYS && (1..=keys).contains(&signatures);
        (counts_agree && is_call_of("System.Crypto.CheckMultisig", rest))
            .then(|| priced(signatures, keys, 2))
    }

    /// The keys in the script that this was parsed from, in its order.
    pub(crate) fn keys(&self, script: &[u8]) -> Vec<PublicKey> {
        let pushes =
            split_count(script).filter(|_| self.is_multisig).map_or(script, |(_, rest)| rest);
        let count = split_pushes(pushes, 33).0;
        pushes.as_chunks::<35>().0[..count].iter().map(|[_, _, key @ ..]| PublicKey(*key)).collect()
    }

    /// An invocation script of the size that real signatures will have.
    pub(super) fn placeholder_signatures(&self) -> Vec<u8> {
        [&[PUSHDATA1, 64][..], &[0; 64]].concat().repeat(self.signatures)
    }

    /// Whether an invocation script pushes its signatures and does nothing else.
    pub(super) fn is_met_by(&self, invocation: &[u8]) -> bool {
        split_pushes(invocation, 64) == (self.signatures, &[])
    }
}

impl Witness {
    /// An N3 witness with the size and the price of a single signature's, for an account that is
    /// [impersonated](super::Impersonated).
    pub fn placeholder() -> Self {
        let verification = PublicKey([0; 33]).script(Dialect::N3);
        let standard = StandardScript::parse(&verification).expect("it is a single key's script");
        Self { invocation: standard.placeholder_signatures(), verification }
    }
}
