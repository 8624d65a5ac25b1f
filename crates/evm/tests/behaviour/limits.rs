use pila_evm::Rules;

use super::*;

fn with_endless_gas(code: &str, other: &str) -> Outcome {
    let rules = Rules { max_transaction_gas: None, ..Rules::default() };
    on_all_tiers(
        || chain(code, other).with_rules(rules),
        &Transaction { gas_limit: u64::MAX, ..call() },
    )
    .outcome
}

#[test]
fn memory_is_paid_for_before_it_is_allocated() {
    assert_eq!(run("PUSH5 0xffffffffff MLOAD").outcome, halted(Halt::OutOfGas, 6));
    assert_eq!(with_endless_gas("PUSH8 0xffffffffffffffff MLOAD", ""), halted(Halt::OutOfGas, 9));
}

#[test]
fn memory_past_its_cap_halts_the_whole_transaction() {
    let greedy = "PUSH4 0x40000000 MLOAD";
    assert_eq!(with_endless_gas(greedy, ""), halted(Halt::MemoryLimit, 5));
    let caller = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS CALL";
    assert_eq!(with_endless_gas(caller, greedy), halted(Halt::MemoryLimit, 5));
}

#[test]
fn modexp_does_not_allocate_the_lengths_that_it_is_told() {
    let code =
        "PUSH5 0x100000000 PUSH1 64 MSTORE  PUSH0 PUSH0 PUSH1 96 PUSH0 PUSH1 5 GAS STATICCALL";
    let mut evm = chain(code, "").with_rules(Fork::Cancun);
    let outcome = evm.transact(&Transaction { gas_limit: u64::MAX, ..call() }).unwrap().outcome;
    assert_eq!(outcome, Outcome::Halted { halt: Halt::MemoryLimit, pc: None });
}

/// Each function calls the next twice, so inlining them all would make 2^18 copies of the last.
fn call_tree() -> String {
    let call = |level: usize, side: &str| {
        format!("PUSH @{side}{level} PUSH @f{} JUMP {side}{level}: JUMPDEST", level + 1)
    };
    let functions = (0..18).map(|level| {
        format!("f{level}: JUMPDEST {} {} JUMP\n", call(level, "a"), call(level, "b"))
    });
    let leaf = "f18: JUMPDEST PUSH0 MLOAD GAS ADD PUSH0 MSTORE JUMP";
    format!(
        "PUSH @end PUSH @f0 JUMP end: JUMPDEST PUSH1 32 PUSH0 RETURN\n{}{leaf}",
        functions.collect::<String>()
    )
}

#[test]
fn translation_keeps_to_its_budget_and_to_the_result() {
    let cache = TranslationCache::default();
    let evm = || chain(&call_tree(), "").with_rules(Fork::Cancun).with_cache(cache.clone());
    assert!(on_all_tiers(evm, &Transaction { gas_limit: 100_000_000, ..call() }).is_success());
    assert!((1 << 14..4 << 20).contains(&cache.size()), "{}", cache.size());
}

/// Every round reaches the same long code at a new height, until translation gives up.
#[test]
fn frame_goes_on_in_the_plain_tier_when_the_budget_ends() {
    let body = "GAS DUP2 XOR PUSH0 MLOAD ADD PUSH0 MSTORE ".repeat(40);
    let code = format!(
        "PUSH2 900 again: JUMPDEST {body} PUSH1 1 DUP2 SUB DUP1 PUSH @again JUMPI PUSH1 32 PUSH0 RETURN"
    );
    assert_ne!(number(&run(&code)), U256::ZERO);
}

#[test]
fn cache_keeps_to_its_size() {
    let cache = TranslationCache::with_size(100_000);
    let mut evm = chain("", "").with_tier(Tier::Register).with_cache(cache.clone());
    for value in 0..200 {
        evm.database.insert(
            CONTRACT,
            Account::with_code(assemble(&format!("PUSH {value} {RETURN_TOP}")).unwrap()),
        );
        assert_eq!(number(&evm.transact(&call()).unwrap()), U256::from(value));
        assert!((1..=100_000).contains(&cache.size()));
    }
}

#[test]
fn random_bytes_are_safe_to_run() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1_000 {
        let operands = (0..20).flat_map(|_| [0x60, rng.u8(..)]).collect::<Vec<_>>();
        let bytes: Vec<u8> =
            operands.into_iter().chain((0..rng.usize(..60)).map(|_| rng.u8(..))).collect();
        let code = format!("DATA {}", pila_evm::primitives::hex::encode(bytes));
        assert!(run(&code).gas_used() >= 21_060);
    }
}

/// Each branch on a full stack is dear to translate, and cheap to run.
#[test]
fn one_transaction_translates_only_so_much() {
    let branches: String =
        (0..3_000).map(|at| format!("GAS PUSH @b{at} JUMPI b{at}: JUMPDEST ")).collect();
    let contracts = 1..=30u8;
    let calls = contracts
        .clone()
        .map(|n| format!("PUSH0 PUSH0 PUSH0 PUSH0 PUSH 0xee{n:02x} GAS STATICCALL "));
    let cache = TranslationCache::with_size(usize::MAX);
    let mut evm =
        chain(&calls.collect::<String>(), "").with_tier(Tier::Register).with_cache(cache.clone());
    for n in contracts {
        let code = assemble(&format!("PUSH {n} {} {branches}", "GAS ".repeat(1_000))).unwrap();
        evm.database.insert(Address::left_padding_from(&[0xee, n]), Account::with_code(code));
    }
    let translated = evm.transact(&call()).unwrap();
    assert!((1 << 20..64 << 20).contains(&cache.size()), "{}", cache.size());
    assert_eq!(evm.with_tier(Tier::Plain).transact(&call()).unwrap(), translated);
}
