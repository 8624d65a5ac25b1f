//! One behaviour a test, on every tier.

mod amsterdam;
mod assembly;
mod calls;
mod deep_stack;
mod embedding;
mod fast_loop;
mod hooks;
mod instructions;
mod limits;
mod opcode_table;
mod parallel;
mod promotion;
mod schedule;
mod transactions;
mod translation;

use pila_evm::{
    Account, Evm, Execution, Fork, Halt, Outcome, Tier, Transaction, TranslationCache,
    asm::assemble,
    primitives::{Address, U256},
};

const SENDER: Address = Address::repeat_byte(0x11);
const CONTRACT: Address = Address::repeat_byte(0xc0);
/// `PUSH1 0xbb` names it.
const OTHER: Address = Address::with_last_byte(0xbb);

const RETURN_TOP: &str = "PUSH1 0 MSTORE PUSH1 32 PUSH1 0 RETURN";

/// `code` at `CONTRACT`, `other` at `OTHER`, and a rich sender.
fn chain(code: &str, other: &str) -> Evm {
    let mut evm = Evm::default().with_cache(TranslationCache::default());
    evm.database.insert(SENDER, Account::with_balance(U256::from(u64::MAX)));
    evm.database.insert(CONTRACT, Account::with_code(assemble(code).unwrap()));
    evm.database.insert(OTHER, Account::with_code(assemble(other).unwrap()));
    evm
}

fn call() -> Transaction {
    Transaction::call(SENDER, CONTRACT, [])
}

/// The result, which must be the same on every tier.
fn on_all_tiers(chain: impl Fn() -> Evm, tx: &Transaction) -> Execution {
    let [auto, plain, register] =
        Tier::ALL.map(|tier| chain().with_tier(tier).transact(tx).unwrap());
    assert_eq!(plain, register);
    assert_eq!(plain, auto);
    plain
}

fn run(code: &str) -> Execution {
    run_with(code, "")
}

fn run_with(code: &str, other: &str) -> Execution {
    on_all_tiers(|| chain(code, other), &call())
}

fn run_on(fork: Fork, code: &str) -> Execution {
    on_all_tiers(|| chain(code, "").with_rules(fork), &call())
}

fn number(execution: &Execution) -> U256 {
    assert!(execution.is_success(), "{:?}", execution.outcome);
    U256::from_be_slice(execution.output())
}

fn halted(halt: Halt, pc: usize) -> Outcome {
    Outcome::Halted { halt, pc: Some(pc) }
}
