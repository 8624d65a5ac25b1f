//! Tests that run many times: fuzz, table and invariant tests.
//!
//! Each run has a seed of its own, made from the test's seed and the run's number. It starts from the state after
//! `setUp`, with the same dictionary. So no run depends on another, and [`runs`] can spread them over any number of
//! threads without changing one.

mod comparisons;
mod dictionary;
mod failures;
mod generate;
mod invariant;
mod runs;
mod shrink;
mod stateless;
mod targets;

use alloy_primitives::{U256, keccak256};
pub(crate) use dictionary::Dictionary;
use fastrand::Rng;
pub(crate) use invariant::run_invariant_test;
pub(crate) use stateless::{run_fuzz_test, run_table_test};

/// A seed for whatever has this name.
pub(crate) fn seed_of(seed: U256, name: &str) -> u64 {
    U256::from_be_bytes(keccak256([&seed.to_be_bytes::<32>(), name.as_bytes()].concat()).0)
        .wrapping_to()
}

/// The generator of one run. Its seed is an output of another generator, as near seeds would give related streams.
fn rng_of_run(test_seed: u64, run: u64) -> Rng {
    Rng::with_seed(test_seed ^ Rng::with_seed(run).u64(..)).fork()
}

pub(crate) fn random_word(rng: &mut Rng) -> U256 {
    U256::from_limbs(std::array::from_fn(|_| rng.u64(..)))
}
