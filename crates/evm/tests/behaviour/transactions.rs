use pila_evm::{
    AccessList, AccessListItem, Blobs, Block, Code, InvalidTransaction, TransactError,
    primitives::B256,
};

use super::*;

fn rejection(evm: &mut Evm, tx: &Transaction) -> InvalidTransaction {
    match evm.transact(tx) {
        Err(TransactError::Invalid(cause)) => cause,
        other => panic!("{other:?}"),
    }
}

#[test]
fn invalid_transactions_name_their_fault() {
    use InvalidTransaction::*;
    let evm = &mut chain("", "").with_block(Block { base_fee: 7, ..Block::default() });
    let tx = || Transaction { gas_price: 7, ..call() };
    let cases = [
        (Transaction { nonce: Some(1), ..tx() }, NonceTooHigh { given: 1, expected: 0 }),
        (
            Transaction { gas_limit: 20_999, ..tx() },
            GasLimitTooLow { limit: 20_999, needed: 21_000 },
        ),
        (
            Transaction { gas_limit: 1 << 25, ..tx() },
            GasLimitAboveCap { limit: 1 << 25, cap: 1 << 24 },
        ),
        (Transaction { gas_price: 6, ..tx() }, PriceBelowBaseFee { price: 6, base_fee: 7 }),
        (Transaction { max_priority_fee: Some(8), ..tx() }, PriorityFeeAbovePrice),
        (Transaction { chain_id: Some(5), ..tx() }, WrongChain { given: 5, expected: 1 }),
        (Transaction { value: U256::MAX, ..tx() }, CostOverflow),
        (Transaction { blobs: Some(Blobs::default()), ..tx() }, BlobCount { count: 0, limit: 6 }),
        (Transaction { authorizations: Some(Vec::new()), ..tx() }, NoAuthorizations),
    ];
    for (tx, cause) in cases {
        assert_eq!(rejection(evm, &tx), cause);
    }
    assert!(matches!(
        rejection(evm, &Transaction { sender: Address::ZERO, ..tx() }),
        InsufficientFunds { .. }
    ));
    evm.set_rules(Fork::Berlin);
    assert_eq!(
        rejection(evm, &Transaction { max_priority_fee: Some(0), ..tx() }),
        UnsupportedType(2)
    );
}

#[test]
fn base_fee_and_blob_fee_are_burned_and_the_tip_is_paid() {
    let block =
        Block { base_fee: 7, blob_base_fee: U256::from(3), coinbase: OTHER, ..Block::default() };
    let blobs = Blobs { hashes: vec![B256::right_padding_from(&[1])], max_fee: U256::from(9) };
    let tx =
        Transaction { gas_price: 100, max_priority_fee: Some(2), blobs: Some(blobs), ..call() };
    let mut evm = chain("", "").with_block(block);
    let fee = U256::from(21_000 * 9 + 3 * 131_072);
    assert_eq!(evm.transact_commit(&tx).unwrap().fee, fee);
    assert_eq!(evm.database.get(SENDER).unwrap().balance, U256::from(u64::MAX) - fee);
    assert_eq!(evm.database.get(OTHER).unwrap().balance, U256::from(42_000));
}

#[test]
fn access_list_warms_its_slots() {
    let list =
        AccessList(vec![AccessListItem { address: CONTRACT, storage_keys: vec![B256::ZERO] }]);
    let gas = on_all_tiers(
        || chain("PUSH0 SLOAD", ""),
        &Transaction { access_list: Some(list), ..call() },
    )
    .gas;
    assert_eq!((gas.intrinsic, gas.execution), (21_000 + 2_400 + 1_900, 102));
}

#[test]
fn input_pays_at_least_the_floor() {
    let tx = Transaction { input: vec![1; 100].into(), ..call() };
    let gas_on = |fork| chain("", "").with_rules(fork).transact(&tx).unwrap().gas_used();
    assert_eq!((gas_on(Fork::Cancun), gas_on(Fork::Prague)), (22_600, 25_000));
}

#[test]
fn delegated_account_runs_its_delegates_code() {
    let delegated = || {
        let mut evm = chain("", &format!("ADDRESS {RETURN_TOP}"));
        evm.database.insert(CONTRACT, Account::with_code(Code::delegation(OTHER)));
        evm
    };
    assert_eq!(on_all_tiers(delegated, &call()).output(), CONTRACT.into_word());
}

#[test]
fn blob_base_fee_grows_exponentially_and_saturates() {
    let blobs = Fork::Cancun.rules().blobs.unwrap();
    assert_eq!(
        [0, 10 * blobs.update_fraction].map(|excess| blobs.base_fee(excess)),
        [1, 22_026].map(U256::from)
    );
    assert_eq!(blobs.base_fee(u64::MAX), U256::MAX);
}
