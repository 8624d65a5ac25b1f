//! Blocks that are run in parallel, each built to upset one kind of speculation.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread,
};

use pila_evm::{
    AccountInfo, Authorization, Block, Code, Database, DatabaseError, InMemoryDatabase,
    InvalidTransaction, ParallelBlock, Parallelism, SignedAuthorization, TransactError,
    primitives::B256,
};

use super::*;

const COUNTER: &str =
    "PUSH0 SLOAD PUSH1 1 ADD DUP1 PUSH0 SSTORE PUSH0 MSTORE PUSH1 32 PUSH0 RETURN";
const COINBASE: Address = Address::repeat_byte(0xcb);

/// The results in order, which must also be those in parallel.
fn run_block(chain: impl Fn() -> Evm, transactions: &[Transaction]) -> Vec<Execution> {
    let mut evm = chain();
    let expected: Vec<_> = transactions.iter().map(|tx| evm.transact_commit(tx).unwrap()).collect();
    for parallelism in [Parallelism::Auto, Parallelism::Forced] {
        let executions = chain().with_parallelism(parallelism).transact_commit_all(transactions);
        assert_eq!(executions.unwrap(), expected, "{parallelism:?}");
    }
    expected
}

/// The gas that forced parallelism spends on runs that it throws away.
fn wasted_gas(chain: impl Fn() -> Evm, transactions: &[Transaction]) -> u64 {
    let [in_order, parallel] = [Parallelism::Off, Parallelism::Forced].map(|parallelism| {
        let mut evm = chain().with_tier(Tier::Plain).with_parallelism(parallelism);
        evm.transact_commit_all(transactions).unwrap();
        evm.tier_stats().plain_gas
    });
    parallel - in_order
}

fn with_input(word: u64) -> Transaction {
    Transaction { input: U256::from(word).to_be_bytes::<32>().into(), ..call() }
}

fn with_coinbase(mut evm: Evm) -> Evm {
    evm.database.insert(COINBASE, Account::with_balance(U256::ONE));
    evm.with_block(Block { coinbase: COINBASE, ..Block::default() })
}

#[test]
fn transactions_that_all_conflict_see_each_other() {
    let transactions = vec![with_input(0); 3_000];
    let executions = run_block(|| chain(COUNTER, ""), &transactions);
    assert_eq!(number(&executions[2_999]), U256::from(3_000));
    assert!(wasted_gas(|| chain(COUNTER, ""), &transactions[..20]) > 0);
}

#[test]
fn one_sender_paying_one_contract_and_the_coinbase_is_no_conflict() {
    let chain = || with_coinbase(chain("CALLVALUE PUSH0 CALLDATALOAD SSTORE", ""));
    let pay = |index| Transaction {
        nonce: Some(index),
        gas_price: 3,
        value: U256::from(9),
        ..with_input(index)
    };
    let transactions: Vec<_> = (0..20).map(pay).collect();
    run_block(chain, &transactions);
    assert_eq!(wasted_gas(chain, &transactions), 0);
}

#[test]
fn balance_that_an_instruction_sees_is_the_latest() {
    for read in ["SELFBALANCE", "COINBASE BALANCE", "CALLER BALANCE"] {
        let chain = || with_coinbase(chain(&format!("{read} {RETURN_TOP}"), ""));
        let tx = Transaction { gas_price: 1, value: U256::ONE, ..with_input(0) };
        let executions = run_block(chain, &vec![tx; 6]);
        assert_ne!(number(&executions[4]), number(&executions[5]), "{read}");
    }
}

#[test]
fn payment_fails_once_earlier_ones_have_spent_the_balance() {
    let pays_three = format!("PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 3 PUSH1 0xbb GAS CALL {RETURN_TOP}");
    let chain = || {
        let mut evm = chain("", "");
        let code = assemble(&pays_three).unwrap();
        evm.database
            .insert(CONTRACT, Account { balance: U256::from(7), ..Account::with_code(code) });
        evm
    };
    let mut transactions = vec![with_input(0); 6];
    transactions[4].value = U256::from(2);
    let paid: Vec<_> =
        run_block(chain, &transactions).iter().map(|it| number(it).to::<u8>()).collect();
    assert_eq!(paid, [1, 1, 0, 0, 1, 0]);
}

#[test]
fn only_the_first_payment_to_a_new_account_pays_for_it() {
    let chain = || chain("PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 1 PUSH1 0xee GAS CALL", "");
    let executions = run_block(chain, &vec![Transaction { value: U256::ONE, ..with_input(0) }; 3]);
    assert_eq!(executions[0].gas_used() - executions[1].gas_used(), 25_000);
}

#[test]
fn each_creation_gets_the_address_of_its_nonce() {
    let executions = run_block(|| chain("", ""), &vec![Transaction::create(SENDER, [0]); 5]);
    assert_eq!(executions[4].created, Some(SENDER.create(4)));
}

#[test]
fn contract_that_is_destroyed_and_made_again_has_no_old_slots() {
    // The child returns its slot 0 and then sets it. With input, it destroys itself.
    let child = assemble(
        "CALLDATASIZE PUSH @die JUMPI PUSH0 SLOAD PUSH0 MSTORE PUSH1 7 PUSH0 SSTORE PUSH1 32 PUSH0 RETURN
         die: JUMPDEST CALLER SELFDESTRUCT",
    )
    .unwrap();
    let header = format!("PUSH1 {} DUP1 PUSH1 9 PUSH0 CODECOPY PUSH0 RETURN", child.len());
    let init_code = [assemble(&header).unwrap(), child].concat();
    let address = CONTRACT.create2_from_code(B256::ZERO, &init_code);
    let factory = "CALLDATASIZE PUSH0 PUSH0 CALLDATACOPY PUSH0 CALLDATASIZE PUSH0 PUSH0 CREATE2";

    let make = Transaction::call(SENDER, CONTRACT, init_code);
    let read = Transaction::call(SENDER, address, []);
    let destroy = Transaction::call(SENDER, address, [1]);
    let pay = Transaction { value: U256::ONE, ..read.clone() };
    let transactions =
        [&make, &read, &read, &destroy, &pay, &make, &read, &read].map(Transaction::clone);
    let executions = run_block(|| chain(factory, "").with_rules(Fork::Shanghai), &transactions);
    assert_eq!([1, 2, 6, 7].map(|index| number(&executions[index]).to::<u8>()), [0, 7, 0, 7]);
}

#[test]
fn run_that_loops_on_a_stale_state_is_ended() {
    // With input it sets slot 0 after some work. Without, it loops for as long as that slot is zero.
    let code = "PUSH0 CALLDATALOAD DUP1 PUSH @work JUMPI
         wait: JUMPDEST PUSH0 SLOAD ISZERO PUSH @wait JUMPI STOP
         work: JUMPDEST PUSH1 1 SWAP1 SUB DUP1 PUSH @work JUMPI PUSH1 1 PUSH0 SSTORE";
    let endless = Transaction { gas_limit: 1 << 60, ..with_input(0) };
    let mut transactions = vec![endless; 12];
    // Long calls to many addresses have a block run in parallel from its start.
    transactions
        .extend((0..8).map(|byte| Transaction::call(SENDER, Address::repeat_byte(byte), [0; 200])));
    transactions[0] = with_input(100_000);
    let executions = run_block(|| chain(code, "").with_rules(Fork::Cancun), &transactions);
    assert!(executions.iter().all(Execution::is_success));
}

#[test]
fn known_result_of_a_precompile_still_needs_its_gas() {
    // Multiplies BN254's generator by 2^255, with as much gas as the input says.
    let code = format!(
        "PUSH1 1 PUSH0 MSTORE PUSH1 2 PUSH1 32 MSTORE PUSH1 1 PUSH1 255 SHL PUSH1 64 MSTORE
         PUSH0 PUSH0 PUSH1 96 PUSH0 PUSH1 7 PUSH0 CALLDATALOAD STATICCALL {RETURN_TOP}"
    );
    let executions = run_block(|| chain(&code, ""), &[6_000, 6_000, 5_999, 6_000].map(with_input));
    assert_eq!(executions.iter().map(|it| number(it).to::<u8>()).collect::<Vec<_>>(), [1, 1, 0, 1]);
}

#[test]
fn list_stops_at_its_first_invalid_transaction() {
    for parallelism in [Parallelism::Off, Parallelism::Auto, Parallelism::Forced] {
        let transactions =
            [0, 1, 2, 2, 3].map(|nonce| Transaction { nonce: Some(nonce), ..with_input(0) });
        let mut evm = chain(COUNTER, "").with_parallelism(parallelism);
        let failure = evm.transact_commit_all(&transactions).unwrap_err();
        assert_eq!(failure.index, 3);
        assert!(matches!(
            failure.cause,
            TransactError::Invalid(InvalidTransaction::NonceTooLow { .. })
        ));
        assert_eq!(evm.database.get(CONTRACT).unwrap().storage[&U256::ZERO], U256::from(3));
    }
}

#[test]
fn transaction_that_is_left_out_changes_no_later_one() {
    let transactions = vec![with_input(0); 10];
    let mut evm = chain(COUNTER, "").with_parallelism(Parallelism::Forced);
    let mut parallel = ParallelBlock::new(&transactions);
    for (count, index) in [0, 1, 3, 4, 9].into_iter().enumerate() {
        let execution = parallel.take(&mut evm, index, u64::MAX).unwrap().unwrap();
        assert_eq!(number(&execution), U256::from(count + 1));
        evm.database.commit(&execution.changes);
    }
}

#[test]
fn transaction_that_reaches_the_hooked_address_is_left_to_the_caller() {
    let code = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 CALLDATALOAD GAS STATICCALL";
    let transactions = [0xaa, 0xbb, 0xaa].map(with_input);
    let mut evm = chain(code, "").with_parallelism(Parallelism::Forced);
    let mut parallel = ParallelBlock::new(&transactions).with_hooked_address(OTHER);
    for (index, tx) in transactions.iter().enumerate() {
        let ahead = parallel.take(&mut evm, index, u64::MAX);
        assert_eq!(ahead.is_some(), index != 1);
        let execution = ahead.unwrap_or_else(|| evm.transact(tx)).unwrap();
        evm.database.commit(&execution.changes);
    }
}

#[test]
fn interrupt_that_fails_once_on_the_calling_thread_stops_an_endless_block() {
    let caller = thread::current().id();
    let polls = AtomicUsize::new(0);
    let interrupt = move |_| {
        let is_due = thread::current().id() == caller && polls.fetch_add(1, Ordering::Relaxed) == 5;
        if is_due { Err(DatabaseError::new("out of time")) } else { Ok(()) }
    };
    let evm = chain("again: JUMPDEST PUSH @again JUMP", "").with_rules(Fork::Cancun);
    let mut evm = evm.with_parallelism(Parallelism::Forced).with_interrupt(interrupt);
    let endless = Transaction { gas_limit: 1 << 60, ..call() };
    let error = evm.transact_commit_all(&[endless.clone(), endless]).unwrap_err().to_string();
    assert_eq!(error, "transaction 0: state could not be read: out of time");
}

#[test]
fn long_precompile_call_is_not_made_on_a_stale_state() {
    // Calls BLAKE2F with 2^32 - 1 rounds, which takes a minute, unless the counter equals its input.
    let code = format!(
        "PUSH0 SLOAD PUSH0 CALLDATALOAD EQ PUSH @count JUMPI
         PUSH0 NOT PUSH0 MSTORE PUSH0 PUSH0 PUSH1 213 PUSH0 PUSH1 9 GAS STATICCALL
         count: JUMPDEST {COUNTER}"
    );
    let has_called = Arc::new(AtomicBool::new(false));
    let seen = has_called.clone();
    let refuse = move |gas| {
        seen.fetch_or(gas > 0, Ordering::Relaxed);
        if gas > 0 { Err(DatabaseError::new("too long")) } else { Ok(()) }
    };
    let evm = chain(&code, "").with_rules(Fork::Cancun).with_parallelism(Parallelism::Forced);
    let transactions: Vec<_> =
        (0..20).map(|index| Transaction { gas_limit: 1 << 40, ..with_input(index) }).collect();
    evm.with_interrupt(refuse).transact_commit_all(&transactions).unwrap();
    assert!(!has_called.load(Ordering::Relaxed));
}

/// An authorization with this nonce, and its authority, which differs for each `delegate` and nonce.
fn authorization(delegate: Address, nonce: u64) -> (SignedAuthorization, Address) {
    let unsigned = Authorization { chain_id: U256::ZERO, address: delegate, nonce };
    let signed = SignedAuthorization::new_unchecked(unsigned, 0, U256::ONE, U256::ONE);
    let signature = signed.signature().unwrap().as_bytes();
    let signer = pila_evm_precompiles::recover_signer(
        signed.signature_hash(),
        signature.first_chunk().unwrap(),
        false,
    );
    (signed, signer.unwrap())
}

fn funded(mut evm: Evm, address: Address, account: Account) -> Evm {
    evm.database.insert(address, Account { balance: U256::from(1_000), ..account });
    evm
}

#[test]
fn senders_own_authorization_is_checked_against_its_latest_nonce() {
    let (signed, sender) = authorization(CONTRACT, 2);
    let first = Transaction { sender, ..with_input(0) };
    let second = Transaction {
        max_priority_fee: Some(0),
        authorizations: Some(vec![signed]),
        ..first.clone()
    };
    let executions =
        run_block(|| funded(chain("", ""), sender, Account::default()), &[first, second]);
    assert_eq!(executions[1].changes[0].code, Some(Code::delegation(CONTRACT)));
}

#[test]
fn delegated_sender_creates_at_the_address_of_its_latest_nonce() {
    let delegated = || Account::with_code(Code::delegation(CONTRACT));
    let chain = || {
        funded(chain(&format!("PUSH0 PUSH0 PUSH0 CREATE {RETURN_TOP}"), ""), SENDER, delegated())
    };
    let transactions =
        [Transaction::call(SENDER, OTHER, [1]), Transaction::call(SENDER, SENDER, [1])];
    let executions = run_block(chain, &transactions);
    assert_eq!(executions[1].output(), SENDER.create(3).into_word());
}

#[test]
fn sender_runs_the_code_that_an_earlier_transaction_delegated_it_to() {
    let (signed, sender) = authorization(CONTRACT, 0);
    let delegate = Transaction {
        max_priority_fee: Some(0),
        authorizations: Some(vec![signed]),
        ..Transaction::call(SENDER, OTHER, [1])
    };
    let chain = || funded(chain(COUNTER, ""), sender, Account::default());
    let executions = run_block(chain, &[delegate, Transaction::call(sender, sender, [1])]);
    assert_eq!(number(&executions[1]), U256::ONE);
}

#[test]
fn senders_last_nonce_is_not_passed() {
    let nearly_spent = Account { nonce: u64::MAX - 1, ..Account::default() };
    let mut evm = funded(chain("", ""), SENDER, nearly_spent).with_parallelism(Parallelism::Forced);
    let failure = evm.transact_commit_all(&[with_input(0), with_input(0)]).unwrap_err();
    assert_eq!(
        (failure.index, &*failure.cause.to_string()),
        (1, "invalid transaction: the sender's nonce is at its maximum")
    );
}

/// No real chain has enough ether for a balance to wrap, but a test's may.
#[test]
fn balance_that_wraps_to_zero_empties_its_account() {
    let rich = Address::repeat_byte(0xee);
    let chain = || {
        let mut evm = chain("", "");
        evm.database.insert(rich, Account::with_balance(U256::MAX - U256::ONE));
        evm
    };
    let pay = Transaction { value: U256::ONE, ..Transaction::call(SENDER, rich, [1]) };
    let executions = run_block(chain, &[pay.clone(), pay]);
    assert_eq!(executions[1].changes[1].after, None);
}

#[test]
fn creation_sees_slots_that_an_earlier_transaction_removed() {
    // The first transaction clears the empty account with its slot, and the second pays it.
    let address = SENDER.create(2);
    let chain = || {
        let mut evm = chain("", "");
        let storage = [(U256::ZERO, U256::ONE)].into_iter().collect();
        evm.database.insert(address, Account { storage, ..Account::default() });
        evm
    };
    let touch = Transaction::call(SENDER, address, [1]);
    let pay = Transaction { value: U256::ONE, ..touch.clone() };
    let executions = run_block(chain, &[touch, pay, Transaction::create(SENDER, [0])]);
    assert_eq!(executions[2].created, Some(address));
}

/// Fails, or panics, when one slot is read.
struct Faulty {
    state: InMemoryDatabase,
    bad_key: U256,
    panics: bool,
    failures: Arc<AtomicUsize>,
}

macro_rules! implement_database {
    ($($faulty:ty),*) => {$(
        impl Database for $faulty {
            fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
                (&self.state).account(address)
            }
            fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
                (&self.state).code(hash)
            }
            fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
                if key == self.bad_key {
                    self.failures.fetch_add(1, Ordering::Relaxed);
                    assert!(!self.panics, "the slot is cursed");
                    return Err(DatabaseError::new("the slot is lost"));
                }
                (&self.state).storage(address, key)
            }
            fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError> {
                (&self.state).has_storage(address)
            }
            fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
                (&self.state).block_hash(number)
            }
        }
    )*};
}
implement_database!(Faulty, &Faulty);

/// Runs 8 transactions, of which number `n` reads the slot `100 * n` plus the count of those before it.
/// Returns how many were committed, the error or panic, and how often the bad slot was read.
fn run_faulty(bad_key: u64, panics: bool) -> (usize, Option<String>, usize) {
    let code = "PUSH0 SLOAD DUP1 PUSH0 CALLDATALOAD ADD SLOAD POP PUSH1 1 ADD PUSH0 SSTORE";
    let failures = Arc::new(AtomicUsize::new(0));
    let state = chain(code, "").database;
    let database =
        Faulty { state, bad_key: U256::from(bad_key), panics, failures: failures.clone() };
    let mut evm = Evm::new(database).with_parallelism(Parallelism::Forced);
    let transactions: Vec<_> = (0..8).map(|index| with_input(100 * index)).collect();
    let mut committed = 0;
    let result = panic::catch_unwind(AssertUnwindSafe(|| {
        evm.transact_all(&transactions, |database, execution| {
            database.state.commit(&execution.changes);
            committed += 1;
            Ok(())
        })
    }));
    let error = match result {
        Ok(result) => result.err().map(|failure| failure.to_string()),
        Err(panic) => panic.downcast_ref::<&str>().map(ToString::to_string),
    };
    (committed, error, failures.load(Ordering::Relaxed))
}

#[test]
fn failed_read_or_panic_is_that_of_a_run_in_order() {
    let (committed, error, _) = run_faulty(505, false);
    assert_eq!(
        (committed, error.unwrap()),
        (5, "transaction 5: state could not be read: the slot is lost".into())
    );
    let (committed, error, _) = run_faulty(505, true);
    assert_eq!((committed, error.unwrap()), (5, "the slot is cursed".into()));
}

#[test]
fn failed_read_or_panic_on_a_stale_state_changes_nothing() {
    for panics in [false, true] {
        // Only a second transaction that has not seen the first reads this slot. Whether it has depends on
        // the threads' timing.
        let runs: Vec<_> = (0..20).map(|_| run_faulty(100, panics)).collect();
        assert!(runs.iter().all(|(committed, error, _)| *committed == 8 && error.is_none()));
        assert!(runs.iter().any(|(.., failures)| *failures > 0));
    }
}
