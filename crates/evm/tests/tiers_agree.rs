//! Generated programs come to the same on every tier: outcome, halt and its pc, gas, logs and state.
//!
//! `PROPTEST_CASES` sets the number of programs for a longer search.

mod generator;

use std::collections::HashSet;

use generator::{Scenario, scenario};
use pila_evm::{
    CallHook, DatabaseError, Evm, Execution, Halt, HookState, InMemoryDatabase, Outcome,
    PendingCall, Tier, Tracer, Transaction, TranslationCache,
    primitives::{Bytes, U256},
};
use proptest::{prelude::*, test_runner::RngSeed};

fn evm(scenario: &Scenario, tier: Tier) -> Evm<&InMemoryDatabase> {
    let evm =
        Evm::new(&scenario.state).with_rules(scenario.fork).with_block(scenario.block.clone());
    evm.with_tier(tier).with_cache(TranslationCache::default())
}

fn run(evm: &mut Evm<&InMemoryDatabase>, tx: &Transaction) -> Result<Execution, String> {
    evm.transact(tx).map_err(|error| error.to_string())
}

/// Changes and reads are in the order in which they were loaded, and a hook's loads count.
fn sorted(mut execution: Execution) -> Execution {
    execution.changes.sort_by_key(|change| change.address);
    execution.changes.iter_mut().for_each(|change| change.storage.sort_by_key(|slot| slot.key));
    execution.reads.accounts.sort();
    execution.reads.slots.sort();
    execution
}

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

struct Silent;

impl Tracer for Silent {}

/// Reads all that it can of the accounts in each call, and changes nothing.
impl CallHook for Silent {
    fn before_call(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        state.code(call.code_address)?;
        state.storage(call.address, U256::ONE)?;
        call.input = call.input.to_vec().into();
        Ok(None)
    }
}

proptest! {
    #![proptest_config(config(3_000))]

    /// Later inputs take new paths through the translations that earlier ones made.
    #[test]
    fn tiers_agree_as_translations_grow(seed: u64) {
        let scenario = scenario(None, seed);
        let [mut auto, mut plain, mut register] = Tier::ALL.map(|tier| evm(&scenario, tier));
        let mut tx = scenario.tx.clone();
        for round in 0..4 {
            let expected = run(&mut plain, &tx);
            prop_assert_eq!(&run(&mut register, &tx), &expected, "register, round {}", round);
            prop_assert_eq!(&run(&mut auto, &tx), &expected, "auto, round {}", round);
            if round == 0 {
                let hooked = register.hooked(&mut Silent).transact(&tx).map_err(|error| error.to_string());
                prop_assert_eq!(hooked.map(sorted), expected.clone().map(sorted), "hooked");
                prop_assert_eq!(auto.trace(&tx, &mut Silent).ok(), expected.ok(), "traced");
            }
            if tx.to.is_call() {
                let words = (0..5u64).map(|index| U256::from(seed.rotate_left(7 * round + 13 * index as u32) % (4 << (index * round as u64))));
                tx.input = words.flat_map(|word| word.to_be_bytes::<32>()).collect::<Bytes>();
            }
        }
        prop_assert_eq!(register.tier_stats().translator_failures, 0);
        prop_assert_eq!(auto.tier_stats().translator_failures, 0);
    }
}

proptest! {
    #![proptest_config(config(400))]

    /// Once the code is hot, other inputs leave its translation at cold branches, until those are hot too.
    #[test]
    fn tiers_agree_across_side_exits(seed: u64) {
        let scenario = scenario(None, seed);
        let [mut auto, mut plain, _] = Tier::ALL.map(|tier| evm(&scenario, tier));
        let mut tx = scenario.tx.clone();
        for round in 0..4 {
            let expected = run(&mut plain, &tx);
            for _ in 0..30 {
                prop_assert_eq!(&run(&mut auto, &tx), &expected, "round {}", round);
            }
            if tx.to.is_call() {
                let words = (0..5).map(|index| U256::from(seed.rotate_left(7 * round + 13 * index) % (4 << (index * round))));
                tx.input = words.flat_map(|word| word.to_be_bytes::<32>()).collect::<Bytes>();
            }
            if let (1 | 2, Ok(whole)) = (round, expected) {
                tx.gas_limit = whole.gas.intrinsic + 600 + whole.gas.execution * 3 / 4;
            }
        }
        prop_assert_eq!(auto.tier_stats().translator_failures, 0);
    }
}

proptest! {
    #![proptest_config(config(150))]

    /// Every limit up to 1,000 gas, then ever larger steps to the end.
    #[test]
    fn tiers_agree_wherever_gas_runs_out(seed: u64) {
        let scenario = scenario(None, seed);
        let [_, mut plain, mut register] = Tier::ALL.map(|tier| evm(&scenario, tier));
        let Ok(whole) = run(&mut plain, &scenario.tx) else { return Ok(()) };
        let limits = std::iter::successors(Some(0), |gas| Some(gas + 1 + if *gas < 1_000 { 0 } else { gas / 50 }));
        let near_the_end = whole.gas.execution.saturating_sub(100)..=whole.gas.execution;
        for gas in limits.take_while(|&gas| gas < whole.gas.execution).chain(near_the_end) {
            let tx = Transaction { gas_limit: whole.gas.intrinsic + gas, ..scenario.tx.clone() };
            let stepped = plain.trace(&tx, &mut Silent).map_err(|error| error.to_string());
            prop_assert_eq!(&run(&mut plain, &tx), &stepped, "plain, with {} gas", gas);
            prop_assert_eq!(&run(&mut register, &tx), &stepped, "register, with {} gas", gas);
        }
        prop_assert_eq!(register.tier_stats().translator_failures, 0);
    }
}

/// Agreement means little unless the programs get somewhere.
#[test]
fn generated_programs_end_in_every_way() {
    let mut endings = HashSet::new();
    let mut successes = 0;
    for scenario in (0..2_000).map(|seed| scenario(None, seed)) {
        match run(&mut evm(&scenario, Tier::Plain), &scenario.tx).map(|execution| execution.outcome)
        {
            Ok(Outcome::Returned(_)) => successes += 1,
            Ok(Outcome::Halted { halt, .. }) => drop(endings.insert(std::mem::discriminant(&halt))),
            _ => {}
        }
    }
    assert!(successes > 600, "{successes}");
    let halts = [
        Halt::OutOfGas,
        Halt::StackUnderflow,
        Halt::StackOverflow,
        Halt::BadJump(U256::ZERO),
        Halt::InvalidOpcode(0),
        Halt::InvalidOperand(0),
        Halt::ReturnDataOutOfBounds,
    ];
    for halt in halts {
        assert!(endings.contains(&std::mem::discriminant(&halt)), "{halt:?}");
    }
}

/// Agreement means nothing if the register tier hands its frames to the plain tier.
#[test]
fn generated_programs_run_translated() {
    let mut total = [0; 3];
    let mut fully_translated = 0;
    for scenario in (0..2_000).map(|seed| scenario(None, seed)) {
        let plain_gas = Tier::ALL.map(|tier| {
            let mut evm = evm(&scenario, tier);
            // By default, code is hot after some dozens of calls.
            let warm_ups = if tier == Tier::Auto { 30 } else { 0 };
            (0..warm_ups).for_each(|_| drop(evm.transact(&scenario.tx)));
            let before = evm.tier_stats().plain_gas;
            drop(evm.transact(&scenario.tx));
            evm.tier_stats().plain_gas - before
        });
        let [_, plain, register] = plain_gas;
        fully_translated += usize::from(plain > 0 && register == 0);
        total.iter_mut().zip(plain_gas).for_each(|(total, gas)| *total += gas);
    }
    let [auto, plain, register] = total.map(|gas| gas as f64);
    let [auto, register] = [auto, register].map(|interpreted| 1.0 - interpreted / plain);
    println!(
        "translated: {auto:.4} on auto, {register:.4} on register; all of {fully_translated} programs"
    );
    assert!(register > 0.9, "{register}");
    assert!(auto > 0.8, "{auto}");
    assert!(fully_translated > 1_650, "{fully_translated}");
}
