//! The memory of all frames, in one buffer.
//!
//! The buffer starts with the transaction's input. Each frame's memory follows that of its caller,
//! which cannot grow while it waits. A callee reads its input in place, in its caller's memory, so
//! a call copies no input.

use std::ops::Range;

use super::Stop;
use crate::{
    gas::Gas,
    word::{self, Word},
};

/// The most bytes that the memory of a transaction's frames may come to: 1 GiB. Its logs and new
/// code may hold as much again. Reaching either takes more than two billion gas.
pub const MEMORY_LIMIT: usize = 1 << 30;

/// A buffer keeps this many bytes from one transaction to the next.
pub(super) const KEPT_SIZE: usize = 1 << 23;

#[derive(Clone, Default)]
pub(crate) struct Memory {
    /// Everything after the running frame's memory is zero, so expansion need not clear anything.
    bytes: Vec<u8>,
    /// Where the running frame's memory starts. `base + len` is never past the end of `bytes`.
    base: usize,
    len: usize,
    /// The most that `base + len` may grow to. [`Self::start`] sets it.
    limit: u32,
}

/// Where the memory of a waiting frame starts, for going back to it.
#[derive(Clone, Copy)]
pub(crate) struct MemoryMark {
    base: usize,
}

#[inline(always)]
fn price(words: u64) -> u128 {
    let words = u128::from(words);
    3 * words + words * words / 512
}

impl Memory {
    /// A copy without the buffer's spare capacity.
    pub(crate) fn trimmed(&self) -> Self {
        Self { bytes: self.bytes[..self.in_use()].to_vec(), ..*self }
    }

    pub(crate) fn in_use(&self) -> usize {
        self.base + self.len
    }

    /// Where the memory of a waiting frame is. `mark` was made when it called, and `next` when its
    /// callee called in turn, if it has.
    pub(crate) fn of_caller(&self, mark: MemoryMark, next: Option<MemoryMark>) -> Range<usize> {
        mark.base..next.map_or(self.base, |next| next.base)
    }

    /// Copies in the transaction's input, and returns where it is. Its frames may use `limit` bytes.
    #[inline]
    pub(crate) fn start(&mut self, input: &[u8], limit: usize) -> Range<usize> {
        self.limit = limit.saturating_add(input.len()).min(MEMORY_LIMIT) as u32;
        if !input.is_empty() {
            self.make_room(input.len());
            self.bytes[..input.len()].copy_from_slice(input);
            self.len = input.len();
        }
        0..input.len()
    }

    /// Puts `bytes` after the running frame's memory, as the input of its callee. The frame must
    /// not run again before [`Self::truncate`] has removed them.
    pub(crate) fn append(&mut self, bytes: &[u8]) -> Range<usize> {
        let range = self.in_use()..self.in_use() + bytes.len();
        self.make_room(range.end);
        self.get_mut(&range).copy_from_slice(bytes);
        self.len += bytes.len();
        range
    }

    /// Undoes the [`Self::append`] whose range began at `start`.
    #[cold]
    pub(crate) fn truncate(&mut self, start: usize) {
        self.get_mut(&(start..self.in_use())).fill(0);
        self.len = start - self.base;
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        if self.bytes.len() > KEPT_SIZE {
            *self = Self::default();
        } else if self.base + self.len > 0 {
            self.bytes[..self.base + self.len].fill(0);
            (self.base, self.len) = (0, 0);
        }
    }

    #[inline]
    pub(crate) fn enter_frame(&mut self) -> MemoryMark {
        let mark = MemoryMark { base: self.base };
        (self.base, self.len) = (self.base + self.len, 0);
        mark
    }

    #[inline]
    pub(crate) fn leave_frame(&mut self, caller: MemoryMark) {
        self.bytes[self.base..][..self.len].fill(0);
        let base = caller.base.min(self.base);
        (self.base, self.len) = (base, self.base - base);
    }

    /// The running frame's memory.
    #[inline(always)]
    pub(crate) fn frame(&self) -> &[u8] {
        &self.bytes[self.base..][..self.len]
    }

    #[inline(always)]
    pub(crate) fn frame_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.base..][..self.len]
    }

    /// The buffer offset of the word at `offset + displacement`, if the frame's memory already
    /// covers it. The sum has 64 bits, not 256, so any `offset` of 2^32 or more returns `None`.
    #[inline(always)]
    fn word_at(&self, offset: Word, displacement: u32) -> Option<usize> {
        let [low, a, b, c] = offset.into_limbs();
        let start = low.wrapping_add(displacement.into());
        let is_paid = (low >> 32) | a | b | c == 0 && start + 32 <= self.len as u64;
        is_paid.then(|| self.base + start as usize)
    }

    #[inline(always)]
    pub(crate) fn load(&self, offset: Word, displacement: u32) -> Option<Word> {
        load_word(&self.bytes, self.word_at(offset, displacement)?)
    }

    #[inline(always)]
    pub(crate) fn store(&mut self, offset: Word, displacement: u32, value: Word) -> Option<()> {
        let at = self.word_at(offset, displacement)?;
        store_word(&mut self.bytes, at, value)
    }

    /// Expands the frame's memory to cover `len` bytes at `offset`, charging `gas` first. Returns
    /// where those bytes are in the buffer. An empty range is free at any offset.
    #[inline(always)]
    pub(super) fn expand(
        &mut self,
        offset: Word,
        len: Word,
        gas: &mut Gas,
    ) -> Result<Range<usize>, Stop> {
        let len = word::to_u64(len).ok_or(Stop::OutOfGas)?;
        if len == 0 {
            return Ok(0..0);
        }
        let end = word::to_u64(offset).and_then(|at| at.checked_add(len)).ok_or(Stop::OutOfGas)?;
        if end > self.len as u64 {
            self.grow(end, gas)?;
        }
        Ok(self.base + (end - len) as usize..self.base + end as usize)
    }

    #[inline(always)]
    fn grow(&mut self, end: u64, gas: &mut Gas) -> Result<(), Stop> {
        let words = end.div_ceil(32);
        let had = self.len as u64 / 32;
        if end > (self.limit as usize).saturating_sub(self.base) as u64 {
            std::hint::cold_path();
            let is_affordable = price(words) - price(had) <= gas.left().into();
            return Err(if is_affordable { Stop::MemoryLimit } else { Stop::OutOfGas });
        }
        // Below the limit, the compiler sees that these fit 64 bits.
        gas.charge((price(words) - price(had.min(words))) as u64)?;
        let len = 32 * words as usize;
        self.make_room(self.base + len);
        self.len = len;
        Ok(())
    }

    #[inline(always)]
    fn make_room(&mut self, end: usize) {
        if end > self.bytes.len() {
            self.reallocate(end);
        }
    }

    /// Allocates zeroed pages, which cost nothing until they are touched. `Vec::resize` would write
    /// to all of them.
    #[cold]
    fn reallocate(&mut self, end: usize) {
        let mut bytes = vec![0; end.max(4096).next_power_of_two()];
        let used = self.base + self.len;
        bytes[..used].copy_from_slice(&self.bytes[..used]);
        self.bytes = bytes;
    }

    #[inline(always)]
    pub(crate) fn get(&self, range: &Range<usize>) -> &[u8] {
        &self.bytes[range.clone()]
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, range: &Range<usize>) -> &mut [u8] {
        &mut self.bytes[range.clone()]
    }

    /// Fills `target` from `source[offset..]`, and with zeros after that.
    #[inline]
    pub(super) fn copy_in(&mut self, target: &Range<usize>, source: &[u8], offset: Word) {
        let source = &source[in_bounds(source.len(), offset, target.len())];
        let (copied, rest) = self.get_mut(target).split_at_mut(source.len());
        copied.copy_from_slice(source);
        rest.fill(0);
    }

    /// [`Self::copy_in`] from another part of the buffer.
    #[inline]
    pub(super) fn copy_within(
        &mut self,
        target: &Range<usize>,
        source: &Range<usize>,
        offset: Word,
    ) {
        let part = in_bounds(source.len(), offset, target.len());
        self.bytes.copy_within(source.start + part.start..source.start + part.end, target.start);
        self.bytes[target.start + part.len()..target.end].fill(0);
    }
}

/// The word at `offset`, if all of it is in `memory`.
#[inline(always)]
pub(crate) fn load_word(memory: &[u8], offset: usize) -> Option<Word> {
    Some(word::from_bytes(memory.get(offset..)?.first_chunk()?))
}

/// Writes the word at `offset`, if all of it is in `memory`.
#[inline(always)]
pub(crate) fn store_word(memory: &mut [u8], offset: usize, value: Word) -> Option<()> {
    let bytes = memory.get_mut(offset..)?.first_chunk_mut::<32>()?;
    for (chunk, limb) in bytes.as_chunks_mut().0.iter_mut().rev().zip(value.into_limbs()) {
        *chunk = limb.to_be_bytes();
    }
    Some(())
}

/// The part of `len` bytes at `offset` that lies inside a source of `size` bytes.
#[inline]
fn in_bounds(size: usize, offset: Word, len: usize) -> Range<usize> {
    let start = word::below(offset, size).unwrap_or(size);
    start..start + len.min(size - start)
}
