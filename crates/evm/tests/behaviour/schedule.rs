use pila_evm::{AccessList, AccessListItem, GasSchedule, Rules, primitives::B256};

use super::*;

type Price = fn(&mut GasSchedule) -> &mut u32;

/// How much more gas a transaction is charged, or refunded, when a price is 1 higher.
fn sensitivity(price: Price, code: &str, tx: &Transaction) -> u64 {
    let [before, after] = [0, 1].map(|rise| {
        let mut rules = Rules { max_refund_divisor: 1, ..Rules::default() };
        *price(&mut rules.gas) += rise;
        let evm = || {
            let mut evm = chain(code, "").with_rules(rules);
            let mut contract = evm.database.remove(CONTRACT).unwrap();
            contract.balance = U256::ONE;
            contract.storage.insert(U256::ONE, U256::ONE);
            evm.database.insert(CONTRACT, contract);
            evm
        };
        let execution = on_all_tiers(evm, tx);
        assert!(execution.is_success(), "{code}");
        execution.gas.intrinsic + execution.gas.execution + execution.gas.refund
    });
    after.abs_diff(before)
}

#[test]
fn instructions_pay_the_schedules_prices() {
    let pay = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 1 PUSH1 0xee PUSH0 CALL";
    let cases: [(Price, &str, u64); 15] = [
        (|it| &mut it.cold_account_access, "PUSH1 0xee BALANCE PUSH1 0xee BALANCE", 1),
        (|it| &mut it.cold_slot_access, "PUSH0 SLOAD PUSH1 1 SLOAD PUSH0 SLOAD", 2),
        (|it| &mut it.storage_set, "PUSH1 1 PUSH0 SSTORE", 1),
        (|it| &mut it.storage_update, "PUSH1 2 PUSH1 1 SSTORE", 1),
        (|it| &mut it.storage_clear_refund, "PUSH0 PUSH1 1 SSTORE", 1),
        (|it| &mut it.call_value, pay, 1),
        (|it| &mut it.call_stipend, pay, 1),
        (|it| &mut it.new_account, pay, 1),
        (|it| &mut it.selfdestruct_new_account, "PUSH1 0xee SELFDESTRUCT", 1),
        (|it| &mut it.initcode_word, "PUSH1 64 PUSH0 PUSH0 CREATE", 2),
        (
            |it| &mut it.code_deposit_byte,
            "PUSH4 0x60075ff3 PUSH0 MSTORE PUSH1 4 PUSH1 28 PUSH0 CREATE",
            7,
        ),
        (|it| &mut it.copy_word, "PUSH1 65 PUSH0 PUSH0 CODECOPY", 3),
        (|it| &mut it.keccak_word, "PUSH1 65 PUSH0 KECCAK256", 3),
        (|it| &mut it.keccak_word, "PUSH0 PUSH1 64 PUSH0 PUSH0 CREATE2", 2),
        (|it| &mut it.log_byte, "PUSH1 5 PUSH0 LOG0", 5),
    ];
    for (price, code, times) in cases {
        assert_eq!(sensitivity(price, code, &call()), times, "{code}");
    }
}

#[test]
fn intrinsic_gas_follows_the_schedule() {
    let item = AccessListItem { address: OTHER, storage_keys: vec![B256::ZERO; 4] };
    let tx = Transaction {
        access_list: Some(AccessList(vec![item])),
        ..Transaction::create(SENDER, [0, 0, 0, 7, 7])
    };
    let cases: [(Price, u64); 6] = [
        (|it| &mut it.transaction, 1),
        (|it| &mut it.create_transaction, 1),
        (|it| &mut it.zero_byte, 3),
        (|it| &mut it.nonzero_byte, 2),
        (|it| &mut it.access_list_address, 1),
        (|it| &mut it.access_list_slot, 4),
    ];
    assert_eq!(cases.map(|(price, _)| sensitivity(price, "", &tx)), cases.map(|(_, times)| times));
}

#[test]
fn stipend_above_the_price_of_a_transfer_creates_no_gas() {
    let mut rules = Rules::default();
    rules.gas.call_value = 0;
    let code = "again: JUMPDEST PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 1 PUSH1 0xbb PUSH0 CALL POP PUSH @again JUMP";
    let tx = Transaction { gas_limit: 100_000, ..call() };
    let execution = on_all_tiers(|| chain(code, "").with_rules(rules), &tx);
    assert!(matches!(execution.outcome, Outcome::Halted { halt: Halt::OutOfGas, .. }));
}
