//! On generated scripts, the fast path and the stepper agree on state, fault, stacks, GAS, steps
//! and the item count.
//!
//! `PROPTEST_CASES` sets the number of scripts, for a longer search.

mod contents;
mod generator;
mod graphs;

use std::sync::Arc;

use fastrand::Rng;
use generator::script;
use pila_neovm::{
    CodeCache, Fault, Inspect, Machine, Script, State,
    format::{Dialect, asm::assemble},
    legacy, n3,
};
use proptest::{prelude::*, test_runner::RngSeed};

#[derive(Debug, PartialEq)]
struct Outcome {
    state: State,
    fault: Option<String>,
    gas: u64,
    steps: u64,
    count: isize,
    /// Whether Legacy's count is an estimate.
    is_estimate: bool,
    /// Every context's position, stacks and slots, and the results.
    contents: Vec<String>,
}

fn finish<H>(vm: &mut impl Machine<H>, mut host: H, is_fast: bool) -> Outcome {
    while (if is_fast { vm.run(&mut host) } else { vm.step_into(&mut host) }) == State::Running {}
    let fault = vm.fault().map(ToString::to_string);
    Outcome {
        state: vm.state(),
        fault,
        gas: vm.gas_consumed(),
        steps: vm.steps(),
        count: 0,
        is_estimate: false,
        contents: contents::of_machine(vm),
    }
}

fn outcome(dialect: Dialect, script: &Script, gas_limit: u64, is_fast: bool) -> Outcome {
    if dialect == Dialect::Legacy {
        let mut vm = legacy::Vm::new(gas_limit);
        vm.load(script.clone());
        let outcome = finish(&mut vm, legacy::BasicHost::default(), is_fast);
        // Nothing reads the flag after a fault. The fast path may by then have set it for an
        // instruction that it left to the stepper.
        let (count, is_estimate) = vm.item_count();
        let is_estimate = is_estimate && matches!(vm.fault(), None | Some(Fault::OutOfGas));
        return Outcome { count: count as isize, is_estimate, ..outcome };
    }
    let fork =
        if script.len().is_multiple_of(4) { n3::Hardfork::Faun } else { n3::Hardfork::Gorgon };
    on_n3(n3::Vm::new(fork.rules(), gas_limit), script, is_fast)
}

fn on_n3(mut vm: n3::Vm, script: &Script, is_fast: bool) -> Outcome {
    vm.load(script.clone());
    let outcome = finish(&mut vm, n3::NoServices, is_fast);
    Outcome { count: vm.item_count(), ..outcome }
}

/// Enough for some thousands of instructions.
fn gas_for(dialect: Dialect) -> u64 {
    if dialect == Dialect::N3 { 20_000_000 } else { 500_000_000 }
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

fn dialects() -> impl Strategy<Value = Dialect> {
    prop_oneof![Just(Dialect::N3), Just(Dialect::Legacy)]
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn paths_agree_to_the_end(seed: u64, dialect in dialects()) {
        let script = script(seed, dialect);
        let [stepped, fast] = [false, true].map(|is_fast| outcome(dialect, &script, gas_for(dialect), is_fast));
        prop_assert_eq!(stepped, fast);
    }
}

proptest! {
    #![proptest_config(config(300))]

    /// The GAS runs out at several places, since the counts of later steps could hide a wrong one.
    #[test]
    fn paths_agree_on_graphs_of_compounds(seed: u64, dialect in dialects()) {
        let script = graphs::script(seed, dialect);
        let whole = outcome(dialect, &script, u64::MAX, false).gas;
        for limit in (1..=8).map(|eighths| whole * eighths / 8) {
            prop_assert_eq!(outcome(dialect, &script, limit, false), outcome(dialect, &script, limit, true));
        }
    }

    /// Each run goes further into the script than the last, and adds to what that one decoded.
    #[test]
    fn paths_agree_on_a_script_that_earlier_runs_decoded(seed: u64) {
        let script = script(seed, Dialect::N3);
        let cache = Arc::new(CodeCache::new(1 << 20));
        for limit in [1_000, 100_000, gas_for(Dialect::N3), gas_for(Dialect::N3)] {
            let vm = || n3::Vm::new(n3::Rules::default(), limit);
            prop_assert_eq!(on_n3(vm(), &script, false), on_n3(vm().with_cache(cache.clone()), &script, true));
        }
    }
}

proptest! {
    #![proptest_config(config(60))]

    /// Each run gets just the GAS that the last one lacked, so it runs out one paid instruction later.
    #[test]
    fn paths_agree_wherever_gas_runs_out(seed: u64, dialect in dialects()) {
        let script = script(seed, dialect);
        let mut limit = 0;
        for _ in 0..150 {
            let stepped = outcome(dialect, &script, limit, false);
            prop_assert_eq!(&stepped, &outcome(dialect, &script, limit, true));
            if stepped.gas <= limit {
                break;
            }
            prop_assert_eq!(&stepped, &outcome(dialect, &script, stepped.gas - 1, true));
            limit = stepped.gas;
        }
    }
}

proptest! {
    #![proptest_config(config(10_000))]

    #[test]
    fn any_bytes_halt_or_fault_alike(seed: u64, dialect in dialects()) {
        let rng = &mut Rng::with_seed(seed);
        let push = if dialect == Dialect::N3 { 0x0f..=0x14 } else { 0x51..=0x55 };
        let bytes: Script = (0..rng.usize(..40)).map(|at| if at < 8 || rng.bool() { rng.u8(push.clone()) } else { rng.u8(..) }).collect();
        prop_assert_eq!(outcome(dialect, &bytes, gas_for(dialect), false), outcome(dialect, &bytes, gas_for(dialect), true));
    }
}

/// The stepper runs most of the first pass, and each later one adds some decoded segments.
#[test]
fn paths_agree_on_more_code_than_a_run_may_decode_at_once() {
    let body = "SWAP PUSH3 ADD SWAP ".repeat(6_000);
    for (dialect, jump) in [(Dialect::N3, "JMPIF_L"), (Dialect::Legacy, "JMPIF")] {
        let text = format!("PUSH1 PUSH9 again: {body} DEC DUP {jump} @again");
        let script = assemble(dialect, &text).unwrap().into();
        let stepped = outcome(dialect, &script, u64::MAX, false);
        assert_eq!(stepped.state, State::Halted);
        assert_eq!(stepped, outcome(dialect, &script, u64::MAX, true));
    }
}

/// Agreement would mean little if the scripts all faulted at once.
#[test]
fn generated_scripts_halt_and_reach_the_limits() {
    for dialect in [Dialect::N3, Dialect::Legacy] {
        let endings: Vec<_> = (0..100)
            .map(|seed| outcome(dialect, &script(seed, dialect), gas_for(dialect), true).fault)
            .collect();
        for ending in [None, Some("out of GAS"), Some("more than 2,048 items")] {
            assert!(
                endings.iter().any(|fault| fault.as_deref() == ending),
                "{dialect}: {ending:?}"
            );
        }
    }
}
