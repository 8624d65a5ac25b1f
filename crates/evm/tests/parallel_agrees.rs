//! Generated blocks give the same results in parallel as in order. A few senders call a few generated
//! contracts, which pay, create and destroy each other, so most transactions conflict with a near one.
//!
//! `PROPTEST_CASES` sets the number of blocks for a longer search.

mod generator;

use fastrand::Rng;
use generator::{Scenario, scenario};
use pila_evm::{
    Account, Evm, Execution, Parallelism, Tier, Transaction, TranslationCache,
    primitives::{Address, TxKind, U256},
};

/// A scenario with more senders, some of whom run out of ether, and transactions for it.
fn block(seed: u64) -> (Scenario, Vec<Transaction>) {
    let mut scenario = scenario(None, seed);
    let rng = &mut Rng::with_seed(seed);
    let mut senders = vec![scenario.tx.sender];
    for byte in 1..rng.u8(1..5) {
        let balance = *rng
            .choice(&[U256::from(30_000_000), U256::from(u64::MAX), U256::MAX - U256::from(9)])
            .unwrap();
        scenario.state.insert(Address::repeat_byte(byte), Account::with_balance(balance));
        senders.push(Address::repeat_byte(byte));
    }
    let mut targets: Vec<_> = scenario.state.accounts().map(|(address, _)| address).collect();
    targets.sort();
    targets.extend([
        scenario.block.coinbase,
        scenario.tx.sender.create(0),
        scenario.tx.sender.create(3),
    ]);

    let has_state_gas = scenario.fork.rules().gas.state.is_some();
    let mut nonces = vec![0; senders.len()];
    let transactions = (0..rng.usize(2..40)).map(|_| {
        let from = rng.usize(..senders.len());
        let mut tx = Transaction { sender: senders[from], ..scenario.tx.clone() };
        if rng.u8(..3) > 0 {
            let contract = Address::repeat_byte(0xa0 + rng.u8(..3));
            tx.to =
                TxKind::Call(if rng.bool() { contract } else { *rng.choice(&targets).unwrap() });
            tx.input = (0..5).flat_map(|_| U256::from(rng.u8(..4)).to_be_bytes::<32>()).collect();
            tx.gas_limit = 60_000 + rng.u64(..if has_state_gas { 800_000 } else { 200_000 });
        }
        tx.value = U256::from(rng.u16(..2_000) * u16::from(rng.bool()));
        tx.nonce = rng.bool().then_some(nonces[from] + u64::from(rng.u8(..50) == 0));
        nonces[from] += 1;
        tx
    });
    let transactions = transactions.collect();
    (scenario, transactions)
}

/// Runs the block, and goes on after each transaction that is invalid.
fn run(evm: &mut Evm, mut transactions: &[Transaction]) -> Vec<Result<Execution, String>> {
    let mut results = Vec::new();
    while let Err(failure) = evm.transact_all(transactions, |database, execution| {
        database.commit(&execution.changes);
        results.push(Ok(execution));
        Ok(())
    }) {
        results.push(Err(failure.cause.to_string()));
        transactions = &transactions[failure.index + 1..];
    }
    results
}

#[test]
fn parallel_equals_in_order() {
    let cases = std::env::var("PROPTEST_CASES").map_or(600, |cases| cases.parse().unwrap());
    let mut plain_gas = [0; 2];
    for seed in 0..cases {
        let (Scenario { fork, block, state, .. }, transactions) = self::block(seed);
        let evm = |tier, parallelism| {
            let evm = Evm::new(state.clone()).with_rules(fork).with_block(block.clone());
            evm.with_tier(tier)
                .with_parallelism(parallelism)
                .with_cache(TranslationCache::default())
        };
        let mut in_order = evm(Tier::Plain, Parallelism::Off);
        let transact = |tx| in_order.transact_commit(tx).map_err(|error| error.to_string());
        let expected: Vec<_> = transactions.iter().map(transact).collect();

        let mut forced = evm(Tier::Plain, Parallelism::Forced);
        assert_eq!(run(&mut forced, &transactions), expected, "seed {seed}");
        for (tier, parallelism) in
            [(Tier::Register, Parallelism::Forced), (Tier::Auto, Parallelism::Auto)]
        {
            assert_eq!(
                run(&mut evm(tier, parallelism), &transactions),
                expected,
                "seed {seed}, {tier:?}"
            );
        }
        plain_gas[0] += in_order.tier_stats().plain_gas;
        plain_gas[1] += forced.tier_stats().plain_gas;
    }
    // Agreement means little unless some speculations are used, and some are thrown away.
    let runs = plain_gas[1] as f64 / plain_gas[0] as f64;
    println!("runs for each transaction: {runs:.2}");
    assert!((1.05..1.9).contains(&runs), "{runs}");
}
