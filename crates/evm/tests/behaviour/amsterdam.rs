//! Amsterdam's state gas, logs of transfers and record of reads.

use pila_evm::{
    AccessList, AccessListItem, Block, CallHook, Code, DatabaseError, HookState,
    InvalidTransaction, PendingCall, SYSTEM_ADDRESS, StateReads, TransactError, primitives::B256,
    transfer_log,
};

use super::*;

const SLOT: u64 = 97_920;
const ACCOUNT: u64 = 183_600;
const CAP: u64 = 1 << 24;

const ABSENT: Address = Address::with_last_byte(0xab);
const SET: &str = "PUSH1 1 PUSH0 SSTORE";
const CLEAR: &str = "PUSH0 PUSH0 SSTORE";
const DELEGATE: &str = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS DELEGATECALL POP";

fn amsterdam(code: &str, other: &str) -> Evm {
    chain(code, other).with_rules(Fork::Amsterdam)
}

fn with_gas(gas_limit: u64, code: &str, other: &str) -> Execution {
    on_all_tiers(|| amsterdam(code, other), &Transaction { gas_limit, ..call() })
}

fn pay(to: Address, gas_limit: u64) -> Execution {
    let tx = Transaction { value: U256::ONE, gas_limit, ..Transaction::call(SENDER, to, []) };
    on_all_tiers(|| amsterdam("", ""), &tx)
}

#[test]
fn a_payment_costs_by_its_recipient() {
    assert_eq!(pay(SENDER, CAP).gas_used(), 12_000);
    assert_eq!(pay(OTHER, CAP).gas_used(), 21_000);
    let to_new = pay(ABSENT, 21_000 + ACCOUNT);
    assert_eq!((to_new.gas.state, to_new.gas.block_execution()), (ACCOUNT, 21_000));
    assert_eq!(to_new.logs, [transfer_log(SYSTEM_ADDRESS, SENDER, ABSENT, U256::ONE)]);
    assert_eq!(pay(SENDER, CAP).logs, []);
}

#[test]
fn a_valid_transaction_can_run_out_of_gas_before_its_call() {
    let execution = pay(ABSENT, 20_999 + ACCOUNT);
    assert_eq!(execution.outcome, Outcome::Halted { halt: Halt::OutOfGas, pc: None });
    assert_eq!((execution.gas_used(), execution.gas.state), (20_999 + ACCOUNT, 0));
    assert_eq!(execution.changes.len(), 1, "only the sender's nonce");
}

#[test]
fn state_gas_comes_from_the_reservoir_before_the_frames_gas() {
    let code = format!("GAS {SET} GAS SWAP1 SUB {RETURN_TOP}");
    for reservoir in [0, 1, SLOT - 1, SLOT, 2 * SLOT] {
        let execution = with_gas(CAP + reservoir, &code, "");
        assert_eq!(number(&execution), U256::from(12_107 + SLOT.saturating_sub(reservoir)));
        assert_eq!(execution.gas.state, SLOT);
    }
}

#[test]
fn clearing_a_new_slot_raises_the_gas_left() {
    for clear in [CLEAR, DELEGATE] {
        let execution = with_gas(CAP, &format!("{SET} GAS {clear} GAS GT {RETURN_TOP}"), CLEAR);
        assert_eq!((number(&execution), execution.gas.state), (U256::ONE, 0), "{clear}");
    }
}

#[test]
fn a_loop_that_sets_and_clears_a_slot_needs_its_state_gas_only_once() {
    let code = format!("PUSH2 1000 l: JUMPDEST {SET} {CLEAR} PUSH1 1 SWAP1 SUB DUP1 PUSH @l JUMPI");
    let execution = with_gas(11_000_000, &code, "");
    assert!(execution.is_success());
    assert_eq!(execution.gas.block_execution(), execution.gas_used() + execution.gas.refund);
}

#[test]
fn a_halt_burns_the_frames_gas_and_spares_the_reservoir() {
    let execution = with_gas(CAP + 50_000, &format!("{SET} INVALID"), "");
    assert_eq!((execution.gas_used(), execution.gas.state), (CAP, 0));
    let reverted = with_gas(CAP + 50_000, DELEGATE, &format!("{SET} PUSH0 PUSH0 REVERT"));
    assert!(reverted.gas.state == 0 && reverted.gas_used() < 40_000);
}

#[test]
fn a_creation_pays_for_its_account_and_code_only_if_they_stay() {
    let state_gas = |init_code: &str| {
        let tx = Transaction::create(SENDER, assemble(init_code).unwrap());
        on_all_tiers(|| amsterdam("", ""), &Transaction { gas_limit: 101 << 20, ..tx }).gas.state
    };
    assert_eq!(state_gas("PUSH3 65536 PUSH0 RETURN"), ACCOUNT + 65_536 * 1_530);
    assert_eq!(state_gas("PUSH3 65537 PUSH0 RETURN"), 0);
    assert_eq!(state_gas("PUSH0 PUSH0 REVERT"), 0);
}

#[test]
fn the_caps_are_on_the_whole_limit_and_on_intrinsic_gas() {
    let rejection = |tx| match amsterdam("", "").transact(&tx) {
        Err(TransactError::Invalid(cause)) => cause,
        other => panic!("{other:?}"),
    };
    assert_eq!(
        rejection(Transaction { gas_limit: 1 << 32, ..call() }),
        InvalidTransaction::GasLimitAboveCap { limit: 1 << 32, cap: u32::MAX.into() }
    );
    assert_eq!(
        rejection(Transaction { gas_limit: 2 * CAP, input: vec![0; 1 << 18].into(), ..call() }),
        InvalidTransaction::IntrinsicGasAboveCap { needed: CAP + 15_000, cap: CAP }
    );
}

#[test]
fn a_new_contract_that_destroys_itself_keeps_only_its_balance() {
    let init_code = assemble(&format!("{SET} ADDRESS SELFDESTRUCT")).unwrap();
    let tx = Transaction { value: U256::from(7), ..Transaction::create(SENDER, init_code) };
    let mut evm = amsterdam("", "");
    let execution = evm.transact_commit(&tx).unwrap();
    assert_eq!(evm.database.get(SENDER.create(0)), Some(&Account::with_balance(U256::from(7))));
    assert_eq!(execution.reads.slots, [(SENDER.create(0), U256::ZERO)]);
}

#[test]
fn reads_include_those_of_failed_calls_and_no_unused_entry_of_the_access_list() {
    let listed = |address| AccessListItem { address, storage_keys: vec![B256::with_last_byte(9)] };
    let access_list = Some(AccessList(vec![listed(CONTRACT), listed(ABSENT)]));
    let chain = || amsterdam(DELEGATE, "PUSH1 5 SLOAD PUSH1 1 PUSH1 6 SSTORE INVALID");
    let execution = on_all_tiers(chain, &Transaction { access_list, ..call() });
    let slots = [5, 6].map(|key| (CONTRACT, U256::from(key))).to_vec();
    let accounts = vec![CONTRACT, OTHER, Block::default().coinbase];
    assert_eq!(execution.reads, StateReads { accounts, slots });
}

#[test]
fn an_access_that_cannot_be_paid_for_is_no_read() {
    let has_read = |gas: u64| {
        with_gas(15_003 + gas, "PUSH1 0xab BALANCE", "").reads.accounts.contains(&ABSENT)
    };
    assert!(!has_read(2_999) && has_read(3_000));
}

#[test]
fn a_transaction_pays_for_its_recipients_delegation() {
    let chain = || {
        let mut evm = amsterdam("", &format!("SLOTNUM {RETURN_TOP}"));
        evm.database.insert(CONTRACT, Account::with_code(Code::delegation(OTHER)));
        evm.with_block(Block { slot_number: 77, ..Block::default() })
    };
    let execution = on_all_tiers(chain, &call());
    assert_eq!((number(&execution), execution.gas_used()), (U256::from(77), 18_017));
}

#[test]
fn clearing_a_slot_that_a_hook_set_makes_no_gas() {
    struct Setter;
    impl CallHook for Setter {
        fn before_call(
            &mut self,
            _: &mut PendingCall<'_>,
            state: &mut HookState<'_, '_>,
        ) -> Result<Option<Outcome>, DatabaseError> {
            state.set_storage(CONTRACT, U256::ZERO, U256::ONE).map(|()| None)
        }
    }
    let gas = amsterdam(CLEAR, "").hooked(&mut Setter).transact(&call()).unwrap().gas;
    assert_eq!((gas.execution, gas.state), (2_104, 0));
}
