//! Any script ends the same way on NeoVM's fast path as when it is stepped, on N3 and on Legacy.
//!
//! An input is a byte that picks the machine, a byte of GAS, and then the script.
#![no_main]

#[path = "../../crates/neovm/tests/contents/mod.rs"]
mod contents;
#[path = "../../crates/neovm/tests/generator/mod.rs"]
mod generator;

use pila_fuzz::{repository_files, seed_corpus};
use pila_neo_format::{Dialect, asm::assemble};
use pila_neovm::{Machine, Script, State, legacy, n3};

libfuzzer_sys::fuzz_target!(init: seed_corpus("neovm_paths", seeds), |input: &[u8]| compare(input));

#[derive(Debug, PartialEq)]
struct Outcome {
    state: State,
    fault: Option<String>,
    gas: u64,
    steps: u64,
    /// N3's count of items, which is consensus.
    item_count: Option<isize>,
    /// Every context's position, stacks and slots, and the results.
    contents: Vec<String>,
}

fn compare(input: &[u8]) {
    let Some((&[machine, gas], script)) = input.split_first_chunk() else { return };
    let script: Script = script.iter().copied().collect();
    let [stepped, fast] = [false, true].map(|is_fast| run(machine, gas.into(), &script, is_fast));
    assert_eq!(stepped, fast);
}

/// The most `gas` pays for some thousands of instructions.
fn run(machine: u8, gas: u64, script: &Script, is_fast: bool) -> Outcome {
    let fork = match machine % 3 {
        0 => n3::Hardfork::Gorgon,
        1 => n3::Hardfork::Faun,
        _ => {
            let mut vm = legacy::Vm::new(gas * 2_000_000);
            vm.load(script.clone());
            return finish(&mut vm, legacy::BasicHost::default(), is_fast);
        }
    };
    let mut vm = n3::Vm::new(fork.rules(), gas * gas * 100);
    vm.load(script.clone());
    let outcome = finish(&mut vm, n3::NoServices, is_fast);
    Outcome { item_count: Some(vm.item_count()), ..outcome }
}

fn finish<H>(vm: &mut impl Machine<H>, mut host: H, is_fast: bool) -> Outcome {
    // Legacy's pushes and `NOP` are free, but every loop has a jump, which is not.
    while (if is_fast { vm.run(&mut host) } else { vm.step_into(&mut host) }) == State::Running {}
    Outcome {
        state: vm.state(),
        fault: vm.fault().map(ToString::to_string),
        gas: vm.gas_consumed(),
        steps: vm.steps(),
        item_count: None,
        contents: contents::of_machine(vm),
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (machine, dialect, examples) in
        [(0, Dialect::N3, "examples/n3"), (2, Dialect::Legacy, "examples/legacy")]
    {
        let mut add = |script: &[u8]| seeds.push([&[machine, u8::MAX], script].concat());
        (0..150).for_each(|seed| add(&generator::script(seed, dialect)));
        for source in repository_files(examples, ".asm") {
            add(&assemble(dialect, &String::from_utf8(source).unwrap()).unwrap());
        }
    }
    seeds
}
