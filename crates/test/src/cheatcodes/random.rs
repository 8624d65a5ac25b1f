//! Random values. They follow from the seed of the run, so a failure can be repeated.

use alloy_primitives::{Address, B256, Bytes, FixedBytes, I256, U256};
use anyhow::{Result, ensure};
use pila_evm::MEMORY_LIMIT;

use super::table::{Context, Table};
use crate::fuzz::{random_word, seed_of};

impl Context<'_, '_, '_> {
    fn random_word(&mut self) -> U256 {
        random_word(&mut self.hook.cheats.random)
    }

    /// A word whose top `bits` are random, and the number of its other bits.
    fn random_bits(&mut self, bits: U256) -> Result<(U256, usize)> {
        ensure!(bits <= U256::from(256), "number of bits cannot exceed 256");
        Ok((if bits.is_zero() { U256::ZERO } else { self.random_word() }, 256 - bits.to::<usize>()))
    }

    fn random_bytes<const N: usize>(&mut self) -> Result<FixedBytes<N>> {
        Ok(FixedBytes::from_slice(&B256::from(self.random_word())[..N]))
    }
}

pub(super) fn register(table: &mut Table) {
    table.add("setSeed", |cx, (seed,): (U256,)| {
        cx.hook.cheats.random.seed(seed_of(seed, ""));
        Ok(())
    });
    table.add("randomUint", |cx, (): ()| Ok(cx.random_word()));
    table.add("randomInt", |cx, (): ()| Ok(cx.random_word()));
    table.add("randomUint", |cx, (bits,): (U256,)| {
        cx.random_bits(bits).map(|(word, unused)| word >> unused)
    });
    table.add("randomInt", |cx, (bits,): (U256,)| {
        cx.random_bits(bits).map(|(word, unused)| I256::from_raw(word).asr(unused))
    });
    table.add("randomUint", |cx, (min, max): (U256, U256)| {
        ensure!(min <= max, "min must be less than or equal to max");
        let word = cx.random_word();
        Ok((max - min).checked_add(U256::ONE).map_or(word, |count| min + word % count))
    });
    table.add("randomBool", |cx, (): ()| Ok(cx.hook.cheats.random.bool()));
    table.add("randomAddress", |cx, (): ()| cx.random_bytes().map(Address));
    table.add("randomBytes4", |cx, (): ()| cx.random_bytes::<4>());
    table.add("randomBytes8", |cx, (): ()| cx.random_bytes::<8>());
    table.add("randomBytes", |cx, (len,): (U256,)| {
        ensure!(
            len <= U256::from(MEMORY_LIMIT / 16),
            "it is more bytes than a contract can pay to hold"
        );
        let mut bytes = vec![0; len.to()];
        cx.hook.cheats.random.fill(&mut bytes);
        Ok(Bytes::from(bytes))
    });
    table.add("shuffle", |cx, (mut items,): (Vec<U256>,)| {
        cx.hook.cheats.random.shuffle(&mut items);
        Ok(items)
    });
}
