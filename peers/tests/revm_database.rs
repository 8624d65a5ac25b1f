//! pila on revm's databases.

#[path = "../../crates/evm/tests/generator/mod.rs"]
mod generator;
#[allow(dead_code)]
#[path = "../src/peer.rs"]
mod peer;

use std::convert::Infallible;

use pila_evm::{
    Evm, Parallelism, RevmDatabase, Transaction,
    primitives::{Address, B256, U256, hex},
};
use revm::{
    DatabaseRef,
    database::{CacheDB, State},
    state::{AccountInfo, Bytecode},
};

#[test]
fn generated_transactions_give_the_same_on_revms_databases() {
    for seed in 0..3_000 {
        let generator::Scenario { fork, block, state, tx } = generator::scenario(None, seed);
        let mut own = Evm::new(state.clone()).with_rules(fork).with_block(block.clone());
        let Ok(expected) = own.transact_commit_all(&[tx.clone(), tx.clone(), tx.clone()]) else {
            continue;
        };

        let cache = peer::database(fork, &state);
        let layered = State::builder().with_database(cache.clone()).build();
        let mut evm =
            Evm::new(RevmDatabase::new(layered)).with_rules(fork).with_block(block.clone());
        for expected in &expected {
            assert_eq!(&evm.transact(&tx).unwrap(), expected, "seed {seed}, on State");
            evm.database.commit(&expected.changes);
        }

        let evm = Evm::new(RevmDatabase::new(cache)).with_rules(fork).with_block(block);
        let mut evm = evm.with_parallelism(Parallelism::Forced);
        let mut expected = expected.into_iter();
        evm.transact_all(&[tx.clone(), tx.clone(), tx], |database, execution| {
            database.commit(&execution.changes);
            database.forget_code();
            assert_eq!(Some(execution), expected.next(), "seed {seed}, on CacheDB");
            Ok(())
        })
        .unwrap();
    }
}

/// Like `AlloyDB`, this gives code only with its account.
struct Remote;

impl DatabaseRef for Remote {
    type Error = Infallible;

    fn basic_ref(&self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        // It writes slot 1, and returns slot 0.
        let code = Bytecode::new_raw(hex!("436001555f545f5260205ff3").into());
        let account = AccountInfo::default();
        Ok(Some(if address.is_zero() { account } else { account.with_code(code) }))
    }

    fn code_by_hash_ref(&self, _: B256) -> Result<Bytecode, Infallible> {
        panic!("code comes with its account")
    }

    fn storage_ref(&self, _: Address, _: U256) -> Result<U256, Infallible> {
        Ok(U256::from(7))
    }

    fn block_hash_ref(&self, _: u64) -> Result<B256, Infallible> {
        Ok(B256::ZERO)
    }
}

#[test]
fn code_that_comes_with_its_account_is_never_asked_for() {
    let tx = Transaction {
        value: U256::ZERO,
        ..Transaction::call(Address::ZERO, Address::repeat_byte(2), [])
    };
    let mut database = RevmDatabase::new(CacheDB::new(Remote));
    for _ in 0..2 {
        let shared = Evm::new(&database).transact(&tx).unwrap();
        assert_eq!(U256::from_be_slice(shared.output()), U256::from(7));
        database.forget_code();
        assert_eq!(Evm::new(&mut database).transact(&tx).unwrap(), shared);
        database.commit(&shared.changes);
        database.forget_code();
    }
}

#[test]
fn contract_that_is_deployed_over_unknown_slots_has_none_of_them() {
    let sender = Address::repeat_byte(1);
    let address = sender.create(0);
    // Deploys code that returns slot 0.
    let mut transactions = vec![Transaction::call(sender, address, [1]); 6];
    transactions[0] = Transaction::create(sender, hex!("60088060095f395ff35f545f5260205ff3"));
    for parallelism in [Parallelism::Off, Parallelism::Forced] {
        let mut database = revm::database::InMemoryDB::default();
        database.insert_account_info(address, AccountInfo::from_balance(U256::ONE));
        database.insert_account_storage(address, U256::ZERO, U256::from(42)).unwrap();
        let mut outputs = Vec::new();
        let mut evm = Evm::new(RevmDatabase::new(database)).with_parallelism(parallelism);
        let commit = |database: &mut RevmDatabase<_>, execution: pila_evm::Execution| {
            database.commit(&execution.changes);
            outputs.push(execution.output().to_vec());
            Ok(())
        };
        evm.transact_all(&transactions, commit).unwrap();
        assert_eq!(outputs[1..], [[0; 32]; 5], "{parallelism:?}");
    }
}
