//! Keccak-256 with a cache for 64-byte inputs. Solidity hashes 64 bytes to find a mapping's slot,
//! and often hashes the same ones several times in a transaction.

use alloy_primitives::keccak256;

use crate::{
    table::Table,
    word::{self, Word},
};

/// When the memo is this full it starts over, so it stays within the processor's caches.
const CAPACITY: usize = 1 << 12;

/// Cleared after each transaction.
#[derive(Default)]
pub(super) struct Memo(Table<([u64; 8], Word)>);

impl Memo {
    #[inline]
    pub(super) fn hash(&mut self, input: &[u8]) -> Word {
        let Ok(pair) = <&[u8; 64]>::try_from(input) else { return keccak256(input).into() };
        let lanes: [u64; 8] = std::array::from_fn(|i| u64::from_le_bytes(pair.as_chunks().0[i]));
        let is_same = |known: &[u64; 8]| (0..8).fold(0, |bits, i| bits | known[i] ^ lanes[i]) == 0;
        match self.0.find(self.0.hash(0, &lanes), |(known, _)| is_same(known)) {
            Ok(at) => word::load(&self.0.entries()[at as usize].1),
            Err(vacancy) => {
                let digest = keccak256(input).into();
                if self.0.entries().len() == CAPACITY {
                    self.0.clear();
                }
                self.0.insert(vacancy, (lanes, digest));
                digest
            }
        }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}
