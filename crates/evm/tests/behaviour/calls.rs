use super::*;

const CALL_OTHER: &str = "PUSH1 32 PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS CALL";

#[test]
fn revert_undoes_the_callee_and_keeps_its_data() {
    let callee =
        "PUSH1 1 PUSH0 SSTORE  PUSH0 PUSH0 LOG0  PUSH1 42 PUSH0 MSTORE PUSH1 32 PUSH0 REVERT";
    let execution = run_with(&format!("{CALL_OTHER} PUSH0 MLOAD ADD {RETURN_TOP}"), callee);
    assert_eq!(number(&execution), U256::from(42));
    assert!(execution.logs.is_empty());
    assert!(execution.changes.iter().all(|change| change.address == SENDER));
}

#[test]
fn halt_undoes_all_but_the_fee() {
    let tx = Transaction { gas_limit: 100_000, gas_price: 2, value: U256::from(5), ..call() };
    let execution = on_all_tiers(|| chain("PUSH1 1 PUSH0 SSTORE INVALID", ""), &tx);
    assert_eq!(execution.fee, U256::from(200_000));
    let addresses: Vec<_> = execution.changes.iter().map(|change| change.address).collect();
    assert_eq!(addresses, [SENDER, Address::ZERO]);
    assert_eq!(execution.changes[0].after.unwrap().balance, U256::from(u64::MAX - 200_000));
}

#[test]
fn static_call_may_not_write() {
    let code = format!("PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS STATICCALL {RETURN_TOP}");
    assert_eq!(number(&run_with(&code, "PUSH0 TLOAD")), U256::ONE);
    assert_eq!(number(&run_with(&code, "PUSH0 PUSH0 TSTORE")), U256::ZERO);
}

#[test]
fn delegatecall_works_on_the_callers_storage() {
    let execution =
        run_with("PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS DELEGATECALL", "CALLER PUSH0 SSTORE");
    let change = execution.changes.iter().find(|change| !change.storage.is_empty()).unwrap();
    assert_eq!((change.address, change.storage[0].after), (CONTRACT, SENDER.into_word().into()));
}

#[test]
fn calls_nest_1024_deep_on_a_small_host_stack() {
    let code = "PUSH1 0 SLOAD PUSH1 1 ADD PUSH1 0 SSTORE
                PUSH1 0 DUP1 DUP1 DUP1 DUP1 ADDRESS PUSH1 100 GAS SUB CALL";
    let small_stack = std::thread::Builder::new().stack_size(128 << 10);
    let execution = small_stack.spawn(|| run_on(Fork::Homestead, code)).unwrap().join().unwrap();
    let counter = execution.changes.iter().flat_map(|change| &change.storage).next().unwrap();
    assert_eq!(counter.after, U256::from(1_025));
}

#[test]
fn creation_stores_what_its_init_code_returns() {
    let init_code = assemble("PUSH1 0xfe PUSH0 MSTORE8 PUSH1 1 PUSH0 RETURN").unwrap();
    let mut evm = chain("", "");
    let created = evm.transact_commit(&Transaction::create(SENDER, init_code)).unwrap().created;
    assert_eq!(created, Some(SENDER.create(0)));
    assert_eq!(evm.database.get(SENDER.create(0)), Some(&Account::with_code([0xfe])));
}

#[test]
fn creation_where_there_is_storage_collides() {
    let mut evm = chain("", "");
    let storage = [(U256::ONE, U256::ONE)].into_iter().collect();
    evm.database.insert(SENDER.create(0), Account { storage, ..Account::default() });
    let outcome = evm.transact(&Transaction::create(SENDER, [])).unwrap().outcome;
    assert_eq!(outcome, Outcome::Halted { halt: Halt::CreateCollision, pc: None });
}

#[test]
fn selfdestruct_removes_an_old_contract_only_before_cancun() {
    let is_removed = |fork| {
        run_on(fork, "CALLER SELFDESTRUCT").changes.iter().any(|change| change.after.is_none())
    };
    assert!(is_removed(Fork::Shanghai));
    assert!(!is_removed(Fork::Cancun));
}

#[test]
fn precompile_is_called_like_a_contract() {
    let code = "PUSH1 32 PUSH0 PUSH0 PUSH0 PUSH1 2 GAS STATICCALL PUSH1 32 PUSH0 RETURN";
    let sha256_of_nothing = "0xe3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    assert_eq!(number(&run(code)), sha256_of_nothing.parse::<U256>().unwrap());
}
