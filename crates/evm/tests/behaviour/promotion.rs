//! When code is translated under [`Tier::Auto`].

use super::*;

const COUNTDOWN: &str = "again: JUMPDEST PUSH1 1 SWAP1 SUB DUP1 PUSH @again JUMPI";

/// Counts down from the last byte of a 36-byte input, or with a zero there from 1, by another path.
fn contract() -> Evm {
    let code = format!("PUSH1 4 CALLDATALOAD DUP1 PUSH @again JUMPI POP PUSH1 1 {COUNTDOWN}");
    chain(&code, "")
}

/// The gas that each of `runs` calls spends in the plain tier.
fn plain_gas(evm: &mut Evm, selector: u8, count: u64, runs: usize) -> Vec<u64> {
    let input = [&[selector; 4][..], &U256::from(count).to_be_bytes::<32>()].concat();
    let tx = Transaction::call(SENDER, CONTRACT, input);
    let run = |_| {
        let before = evm.tier_stats().plain_gas;
        assert!(evm.transact(&tx).unwrap().is_success());
        evm.tier_stats().plain_gas - before
    };
    (0..runs).map(run).collect()
}

fn untranslated_runs(plain_gas: Vec<u64>) -> usize {
    let count = plain_gas.iter().take_while(|&&gas| gas > 0).count();
    assert!(plain_gas[count..].iter().all(|&gas| gas == 0), "{plain_gas:?}");
    count
}

#[test]
fn function_is_translated_at_its_28th_call() {
    let cache = TranslationCache::default();
    let mut evm = contract().with_cache(cache.clone());
    assert_eq!(untranslated_runs(plain_gas(&mut evm, 1, 5, 27)), 27);
    assert_eq!(cache.size(), 0);
    assert_eq!(untranslated_runs(plain_gas(&mut evm, 1, 5, 100)), 0);
    assert!(cache.size() > 0);

    // Another selector has its own count, and clearing the cache forgets all counts.
    assert_eq!(untranslated_runs(plain_gas(&mut evm, 2, 5, 40)), 27);
    cache.clear();
    assert_eq!(untranslated_runs(plain_gas(&mut evm, 1, 5, 40)), 27);
}

#[test]
fn new_branch_of_hot_code_is_translated_at_its_28th_visit() {
    let cache = TranslationCache::default();
    let mut evm = contract().with_cache(cache.clone());
    plain_gas(&mut evm, 1, 5, 40);
    let size = cache.size();
    assert_eq!(untranslated_runs(plain_gas(&mut evm, 1, 0, 27)), 27);
    assert_eq!(cache.size(), size);
    assert_eq!(untranslated_runs(plain_gas(&mut evm, 1, 0, 10)), 0);
    assert_eq!(evm.tier_stats().deoptimizations, 0);
}

#[test]
fn long_loop_is_translated_in_its_first_run_also_after_a_side_exit() {
    let mut evm = contract();
    assert!(plain_gas(&mut evm, 1, 100_000, 1)[0] < 100_000);

    let mut evm = contract();
    plain_gas(&mut evm, 1, 1, 40);
    assert!((1..100_000).contains(&plain_gas(&mut evm, 1, 100_000, 1)[0]));
}

#[test]
fn polling_an_interrupt_promotes_nothing() {
    let cache = TranslationCache::default();
    let code = "PUSH2 30000 again: JUMPDEST PUSH1 64 PUSH0 KECCAK256 POP
                PUSH1 1 SWAP1 SUB DUP1 PUSH @again JUMPI";
    let evm = chain(code, "").with_tier(Tier::Plain).with_cache(cache.clone());
    assert!(evm.with_interrupt(|_| Ok(())).transact(&call()).unwrap().is_success());
    assert_eq!(cache.size(), 0);
}

#[test]
fn code_made_by_a_transaction_leaves_nothing_in_the_cache() {
    let cache = TranslationCache::default();
    let mut evm = chain("", "").with_cache(cache.clone());
    let init_code = assemble(&format!("PUSH2 9000 {COUNTDOWN}")).unwrap();
    assert!(evm.transact(&Transaction::create(SENDER, init_code)).unwrap().is_success());
    assert_eq!(cache.size(), 0);
}
