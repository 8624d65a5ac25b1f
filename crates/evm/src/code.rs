//! Bytecode, with its hash and its jump destinations, each computed on first use.

use std::{
    array, fmt,
    hint::select_unpredictable,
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

    /// Code whose Keccak-256 hash is known, as a database's is, and so need not be computed. The hash
    /// is trusted: with a wrong one, this code and the code that has that hash may run in place of
    /// each other.
    pub fn with_hash(bytes: impl Into<Bytes>, hash: B256) -> Self {
        Self(Arc::new(Analysis { bytes: bytes.into(), hash: hash.into(), ..Analysis::default() }))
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
        let pc = word::to_usize(target)?;
        (self.0.get(pc / 8)? >> (pc % 8) & 1 == 1).then_some(pc)
    }
}

/// Works on 64 bytes at a time, without a branch. Going from one instruction to the next is three
/// times slower, because each step has to wait for the load of its opcode.
fn find_jumpdests(code: &[u8]) -> Box<[u8]> {
    let (chunks, rest) = code.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut bitmap = Vec::with_capacity(chunks.len() + 1);
    // The bytes of immediate data that are still to come.
    let mut data_left = 0_u32;
    for chunk in chunks.iter().chain([&last]) {
        let sizes: [u8; 64] = array::from_fn(|at| immediate_size(chunk[at]) as u8);
        let mut data = [0; 64];
        for (data, size) in data.iter_mut().zip(sizes) {
            *data = data_left as u8;
            let (fewer, is_opcode) = data_left.overflowing_sub(1);
            data_left = select_unpredictable(is_opcode, size.into(), fewer);
        }
        let flags: [u8; 64] = array::from_fn(|at| u8::from(data[at] | (chunk[at] ^ JUMPDEST) == 0));
        // The product has the low bits of all eight bytes in its top byte.
        let pack =
            |flags| (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        bitmap.push(array::from_fn::<u8, 8, _>(|at| pack(flags.as_chunks().0[at])));
    }
    bitmap.into_flattened().into()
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
