//! Runs that share decoded scripts.

use std::{sync::Arc, thread};

use pila_neovm::{
    CodeCache, DATOSHI_PER_GAS, Inspect, Machine, Script, State, View,
    format::{Dialect, asm::assemble},
    n3::{Hardfork, NoServices, Rules, Vm},
};

fn script(text: &str) -> Script {
    assemble(Dialect::N3, text).unwrap().into()
}

fn run(script: &Script, rules: Rules, cache: &Arc<CodeCache>) -> Vm {
    let mut vm = Vm::new(rules, DATOSHI_PER_GAS).with_cache(cache.clone());
    vm.load(script.clone());
    assert_eq!(vm.run(&mut NoServices), State::Halted);
    vm
}

#[test]
fn a_script_is_kept_once_however_often_it_runs() {
    let cache = Arc::new(CodeCache::new(1 << 20));
    let script = script("PUSH \"one\" PUSH \"two\" CAT");
    let sizes = [(); 3].map(|()| {
        let vm = run(&script, Rules::default(), &cache);
        assert_eq!(vm.heap().view(vm.results()[0]), View::Buffer(b"onetwo"));
        drop(vm);
        cache.size()
    });
    assert!(sizes[0] > 0 && sizes == [sizes[0]; 3], "{sizes:?}");
}

#[test]
fn a_script_that_nothing_else_holds_is_not_kept() {
    let cache = Arc::new(CodeCache::new(1 << 20));
    let vm = run(&script("PUSH1"), Rules::default(), &cache);
    drop(vm);
    assert_eq!(cache.size(), 0);
}

#[test]
fn the_cache_stays_within_its_size() {
    let cache = Arc::new(CodeCache::new(20_000));
    let scripts: Vec<_> = (0..100).map(|_| script(&"PUSH1 DROP ".repeat(50))).collect();
    for script in &scripts {
        run(script, Rules::default(), &cache);
        assert!((1..=20_000).contains(&cache.size()));
    }
}

#[test]
fn each_run_has_its_own_rules_and_prices() {
    let cache = Arc::new(CodeCache::new(1 << 20));
    let script = script("NOP PUSH 0x05 PUSH0 SHL");
    let new = run(&script, Hardfork::Gorgon.rules(), &cache);
    assert_eq!(
        (new.heap().view(new.results()[0]), new.gas_consumed()),
        (View::Integer(5.into()), 540)
    );
    drop(new);
    let old = run(&script, Rules { fee_factor: 10_000, ..Hardfork::Faun.rules() }, &cache);
    assert_eq!((old.heap().view(old.results()[0]), old.gas_consumed()), (View::Bytes(&[5]), 18));
}

#[test]
fn runs_on_several_threads_may_overlap() {
    let cache = Arc::new(CodeCache::new(1 << 20));
    let script =
        script("PUSH 0x01 PUSH 50 again: SWAP PUSH 0x02 ADD SWAP DEC DUP JMPIF @again DROP");
    let many_runs = || {
        for _ in 0..200 {
            let vm = run(&script, Rules::default(), &cache);
            assert_eq!(vm.heap().view(vm.results()[0]), View::Integer(101.into()));
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(many_runs))));
}
