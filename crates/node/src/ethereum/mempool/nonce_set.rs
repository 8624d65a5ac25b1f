//! The nonces of one sender's pooled transactions. They are nearly always consecutive, so they are kept as runs.

use alloy_rlp::{RlpDecodable, RlpDecodableWrapper, RlpEncodable, RlpEncodableWrapper};

/// Runs in order, with a gap between each two.
#[derive(Default, RlpEncodableWrapper, RlpDecodableWrapper)]
pub(super) struct NonceSet(Vec<Run>);

#[derive(Clone, Copy, RlpEncodable, RlpDecodable)]
struct Run {
    first: u64,
    last: u64,
}

impl NonceSet {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The index of the run that has `nonce`, or else the index at which such a run belongs.
    fn find(&self, nonce: u64) -> Result<usize, usize> {
        let index = self.0.partition_point(|run| run.last < nonce);
        if self.0.get(index).is_some_and(|run| run.first <= nonce) { Ok(index) } else { Err(index) }
    }

    /// The lowest nonce from this one on that is not in the set.
    pub(super) fn first_gap_from(&self, nonce: u64) -> u64 {
        self.find(nonce).map_or(nonce, |index| self.0[index].last.saturating_add(1))
    }

    pub(super) fn insert(&mut self, nonce: u64) {
        let Err(index) = self.find(nonce) else { return };
        self.0.insert(index, Run { first: nonce, last: nonce });
        self.0.dedup_by(|next, run| {
            let is_adjacent = run.last + 1 == next.first;
            if is_adjacent {
                run.last = next.last;
            }
            is_adjacent
        });
    }

    pub(super) fn remove(&mut self, nonce: u64) {
        let Ok(index) = self.find(nonce) else { return };
        let Run { first, last } = self.0[index];
        let below = (first < nonce).then(|| Run { first, last: nonce - 1 });
        let above = (nonce < last).then(|| Run { first: nonce + 1, last });
        self.0.splice(index..=index, below.into_iter().chain(above));
    }
}
