//! Bytecode, with its hash and its jump destinations, each computed on first use.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use alloy_primitives::{Address, B256, Bytes, keccak256};

use crate::{
    opcode::{JUMPDEST, immediate_size},
    word::{self, Word},
};

/// A contract's code. Clones share the bytes, the hash and the table of jump destinations.
#[derive(Clone, Default)]
pub struct Code(Arc<Analysis>);

#[derive(Default)]
struct Analysis {
    bytes: Bytes,
    hash: OnceLock<B256>,
    jump_destinations: OnceLock<Box<[u8]>>,
}

/// What marks an account as delegated (EIP-7702).
const DELEGATION_PREFIX: [u8; 3] = [0xef, 0x01, 0x00];

impl Code {
    /// Any bytes are valid code.
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self(Arc::new(Analysis { bytes: bytes.into(), ..Analysis::default() }))
    }

    /// The code of an account that runs the code of `delegate` (EIP-7702).
    pub fn delegation(delegate: Address) -> Self {
        Self::new([&DELEGATION_PREFIX[..], delegate.as_slice()].concat())
    }

    /// The bytecode.
    #[inline]
    pub fn bytes(&self) -> &Bytes {
        &self.0.bytes
    }

    /// Its Keccak-256 hash.
    #[inline]
    pub fn hash(&self) -> B256 {
        *self.0.hash.get_or_init(|| keccak256(self.bytes()))
    }

    /// The account that this code delegates to, if it is a delegation.
    #[inline]
    pub fn delegate(&self) -> Option<Address> {
        self.bytes().strip_prefix(&DELEGATION_PREFIX)?.try_into().ok()
    }

    #[inline]
    pub(crate) fn jump_destinations(&self) -> JumpDestinations<'_> {
        JumpDestinations(self.0.jump_destinations.get_or_init(|| find_jumpdests(self.bytes())))
    }
}

impl<T: Into<Bytes>> From<T> for Code {
    fn from(bytes: T) -> Self {
        Self::new(bytes)
    }
}

impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl Eq for Code {}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes().fmt(f)
    }
}

/// A bitmap with one bit for each byte of code, set where a `JUMPDEST` instruction is.
#[derive(Clone, Copy)]
pub(crate) struct JumpDestinations<'a>(&'a [u8]);

impl JumpDestinations<'_> {
    /// `target` as a pc, if a jump may go there.
    #[inline(always)]
    pub(crate) fn check(self, target: Word) -> Option<usize> {
        let pc = word::below(target, usize::MAX)?;
        (self.0.get(pc / 8)? >> (pc % 8) & 1 == 1).then_some(pc)
    }
}

fn find_jumpdests(code: &[u8]) -> Box<[u8]> {
    let mut bits = vec![0; code.len().div_ceil(8)];
    let mut pc = 0;
    while let Some(&opcode) = code.get(pc) {
        if opcode == JUMPDEST {
            bits[pc / 8] |= 1 << (pc % 8);
        }
        pc += 1 + immediate_size(opcode);
    }
    bits.into()
}

/// The operand of a `PUSH` of `size` bytes at `pc`. Past the end of the code it reads zeros.
#[inline(always)]
pub(crate) fn push_operand(code: &[u8], pc: usize, size: usize) -> Word {
    if size <= 8
        && let Some(bytes) = code.get(pc + 1..pc + 9).and_then(<[u8]>::first_chunk)
    {
        return word::from_u64(u64::from_be_bytes(*bytes).unbounded_shr(64 - 8 * size as u32));
    }
    if size == 0 { Word::ZERO } else { word::shr(word::read_padded(code, pc + 1), 256 - 8 * size) }
}
