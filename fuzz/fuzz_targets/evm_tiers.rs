//! Any bytecode gives the same execution on every tier of the EVM.
//!
//! An input is a byte that picks the fork, two bytes of gas, and then call data and three contracts.
#![no_main]

#[path = "../../crates/evm/tests/generator/mod.rs"]
#[allow(dead_code)]
mod generator;

use pila_evm::{
    Account, Evm, Fork, InMemoryDatabase, Tier, Transaction, TranslationCache, asm,
    primitives::{Address, U256, hex},
};
use pila_fuzz::{join, repository_file, repository_files, seed_corpus, split};

/// Where the generator's programs expect each other.
const CONTRACTS: [Address; 3] =
    [Address::repeat_byte(0xa0), Address::repeat_byte(0xa1), Address::repeat_byte(0xa2)];
const SENDER: Address = Address::repeat_byte(0xa6);

libfuzzer_sys::fuzz_target!(init: seed_corpus("evm_tiers", seeds), |input: &[u8]| compare(input));

fn compare(input: &[u8]) {
    let Some((&[fork, high, low], rest)) = input.split_first_chunk() else { return };
    let fork = Fork::ALL.get(usize::from(fork)).copied().unwrap_or_default();
    let [data, codes @ ..] = split::<4>(rest);

    let mut state = InMemoryDatabase::new();
    for (address, code) in CONTRACTS.into_iter().zip(codes) {
        let account = Account { balance: U256::from(1_000), ..Account::with_code(code.to_vec()) };
        state.insert(address, account);
    }
    let [mut auto, mut plain, mut register] = Tier::ALL.map(|tier| {
        Evm::new(&state).with_rules(fork).with_tier(tier).with_cache(TranslationCache::default())
    });

    let mut tx = Transaction::call(SENDER, CONTRACTS[0], data.to_vec());
    tx.gas_limit = 21_000 + 4 * u64::from(u16::from_be_bytes([high, low]));
    // Later rounds take new paths through the translations that earlier rounds made.
    for round in 0..3 {
        let Ok(expected) = plain.transact(&tx) else { return };
        assert_eq!(register.transact(&tx).unwrap(), expected, "register, round {round}");
        assert_eq!(auto.transact(&tx).unwrap(), expected, "auto, round {round}");
        if round == 0 {
            tx.input = data.iter().rev().copied().collect();
        } else {
            // Run out of gas somewhere on the way.
            tx.gas_limit = expected.gas.intrinsic + expected.gas.execution * u64::from(low) / 256;
        }
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let seed = |fork: Fork, parts: &[&[u8]]| [vec![fork as u8, 0x80, 0x80], join(parts)].concat();
    let mut seeds = Vec::new();
    for scenario in (0..300).map(|seed| generator::scenario(None, seed)) {
        let [a, b, c] = CONTRACTS.map(|it| &scenario.state.get(it).unwrap().code.bytes()[..]);
        seeds.push(seed(scenario.fork, &[&scenario.tx.input, a, b, c]));
    }
    for source in repository_files("examples/evm", ".asm") {
        let code = asm::assemble(&String::from_utf8(source).unwrap()).unwrap();
        seeds.push(seed(Fork::Osaka, &[&[], &code]));
    }
    let token = hex::decode(repository_file("examples/Token.bin").trim_ascii()).unwrap();
    seeds.extend([Fork::Osaka, Fork::Amsterdam].map(|fork| seed(fork, &[&[], &token])));
    seeds
}
