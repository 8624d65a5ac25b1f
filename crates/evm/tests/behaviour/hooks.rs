use pila_evm::{
    Call, CallHook, Code, DatabaseError, HookState, Paused, PendingCall, Step, Tracer,
    TransactError, primitives::Bytes,
};

use super::*;

type Answer = Result<Option<Outcome>, DatabaseError>;

/// `PUSH1 0xcc` names it. It has no code.
const CHEATS: Address = Address::with_last_byte(0xcc);
const ALICE: Address = Address::repeat_byte(0xa1);

const CALL_CHEATS: &str = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xcc GAS CALL POP";
/// Leaves the success flag on the stack, and a word of output at offset 0.
const CALL_OTHER: &str = "PUSH1 32 PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS CALL";

#[derive(Clone, Copy)]
struct Hook {
    before: fn(&mut PendingCall<'_>, &mut HookState<'_, '_>) -> Answer,
    after: fn(&Call<'_>, &Outcome) -> Option<Outcome>,
}

fn before(before: fn(&mut PendingCall<'_>, &mut HookState<'_, '_>) -> Answer) -> Hook {
    Hook { before, after: |_, _| None }
}

fn after(after: fn(&Call<'_>, &Outcome) -> Option<Outcome>) -> Hook {
    Hook { before: |_, _| Ok(None), after }
}

impl CallHook for Hook {
    fn before_call(&mut self, call: &mut PendingCall<'_>, state: &mut HookState<'_, '_>) -> Answer {
        (self.before)(call, state)
    }

    fn after_call(
        &mut self,
        call: &Call<'_>,
        outcome: &Outcome,
        _: u64,
        _: &mut HookState<'_, '_>,
    ) -> Answer {
        Ok((self.after)(call, outcome))
    }
}

/// Lets one instruction run each time that a transaction is resumed.
struct OneStep(bool);

impl Tracer for OneStep {
    fn pauses(&mut self, _: &Step<'_>) -> bool {
        std::mem::replace(&mut self.0, true)
    }
}

/// The result, which must be the same on every tier, traced, and stepped through clones.
fn run_hooked(code: &str, other: &str, mut hook: Hook) -> Execution {
    let mut evm = chain(code, other);
    let traced = evm.hooked(&mut hook).trace(&call(), &mut OneStep(false)).unwrap();
    for tier in Tier::ALL {
        let mut evm = chain(code, other).with_tier(tier);
        assert_eq!(evm.hooked(&mut hook).transact(&call()).unwrap(), traced, "{tier:?}");
        assert_eq!(evm.block, pila_evm::Block::default());
    }
    let mut paused = Paused::new(call());
    let stepped = loop {
        match evm.hooked(&mut hook).resume(&mut paused, &mut OneStep(false)).unwrap() {
            Some(execution) => break execution,
            None => paused = paused.clone(),
        }
    };
    assert_eq!(stepped, traced, "stepped");
    traced
}

fn word(value: u64) -> Bytes {
    U256::from(value).to_be_bytes::<32>().into()
}

fn address(execution: &Execution) -> Address {
    Address::from_word(number(execution).into())
}

#[test]
fn reading_state_warms_nothing() {
    let code = format!("{CALL_CHEATS} PUSH1 7 SLOAD PUSH1 0xbb BALANCE");
    let hook = before(|_, state| {
        assert_eq!(state.storage(CONTRACT, U256::from(7))?, U256::ZERO);
        assert_eq!(state.account(OTHER)?.nonce, 1);
        assert_eq!(state.code(OTHER)?, Code::new([0x5f]));
        Ok(None)
    });
    assert_eq!(run_hooked(&code, "PUSH0", hook), run_with(&code, "PUSH0"));
}

#[test]
fn hook_sees_the_transactions_writes_and_logs() {
    let code =
        format!("PUSH1 9 PUSH0 SSTORE  PUSH0 PUSH0 LOG0  {CALL_OTHER} PUSH1 32 PUSH0 RETURN");
    let hook = before(|call, state| {
        let seen =
            10 * state.storage(CONTRACT, U256::ZERO)?.to::<u64>() + state.logs().len() as u64;
        Ok((call.address == OTHER).then(|| Outcome::Returned(word(seen))))
    });
    assert_eq!(number(&run_hooked(&code, "INVALID", hook)), U256::from(91));
}

#[test]
fn changed_block_is_seen_right_after_the_call() {
    let hook = before(|call, state| {
        if call.address == CHEATS {
            let block = state.block_mut();
            block.timestamp += 5;
            block.number += 5;
            block.base_fee += 5;
            block.gas_limit = block.gas_limit.wrapping_add(5);
            block.blob_base_fee += U256::from(5);
            block.prevrandao.0[31] += 5;
            block.coinbase.0[19] += 5;
        }
        Ok(None)
    });
    for opcode in
        ["TIMESTAMP", "NUMBER", "BASEFEE", "GASLIMIT", "BLOBBASEFEE", "PREVRANDAO", "COINBASE"]
    {
        let code = format!("{opcode} {CALL_CHEATS} {opcode} SUB PUSH1 0xff AND {RETURN_TOP}");
        assert_eq!(number(&run_hooked(&code, "", hook)), U256::from(5), "{opcode}");
    }
}

#[test]
fn changed_coinbase_is_neither_warm_nor_paid() {
    let mut hook = before(|_, state| {
        state.block_mut().coinbase = OTHER;
        Ok(None)
    });
    let mut evm = chain("PUSH1 0xbb BALANCE PUSH0 BALANCE", "");
    let tx = Transaction { gas_price: 3, ..call() };
    assert_eq!(evm.hooked(&mut hook).transact(&tx).unwrap(), evm.transact(&tx).unwrap());
}

#[test]
fn writes_are_seen_by_contracts_and_are_in_the_changes() {
    let code = format!(
        "PUSH0 SLOAD SELFBALANCE {CALL_CHEATS} PUSH0 SLOAD SELFBALANCE ADD ADD ADD {RETURN_TOP}"
    );
    let hook = before(|call, state| {
        if call.address == CHEATS {
            state.set_storage(CONTRACT, U256::ZERO, U256::from(40))?;
            state.set_balance(CONTRACT, U256::from(2))?;
            state.set_nonce(ALICE, 8)?;
            state.set_code(OTHER, Code::new([0xfe]))?;
        }
        Ok(None)
    });
    let execution = run_hooked(&code, "STOP", hook);
    assert_eq!(number(&execution), U256::from(42));

    let mut state = chain(&code, "STOP").database;
    state.commit(&execution.changes);
    assert_eq!(state.get(CONTRACT).unwrap().storage[&U256::ZERO], U256::from(40));
    assert_eq!(state.get(CONTRACT).unwrap().balance, U256::from(2));
    assert_eq!(state.get(ALICE).unwrap().nonce, 8);
    assert_eq!(state.get(OTHER).unwrap().code, Code::new([0xfe]));
}

#[test]
fn revert_restores_the_code_that_a_hook_replaced() {
    // `OTHER` reverts after the hook has replaced its code twice, and is then called again.
    let other = format!("{CALL_CHEATS} {CALL_CHEATS} PUSH1 7 PUSH0 MSTORE PUSH1 32 PUSH0 REVERT");
    let code = format!("{CALL_OTHER} PUSH0 PUSH0 MSTORE {CALL_OTHER} PUSH1 32 PUSH0 RETURN");
    let hook = before(|call, state| {
        if call.address == CHEATS {
            let size = state.code(OTHER)?.bytes().len();
            state.set_code(OTHER, Code::new(vec![0; size + 1]))?;
            state.set_storage(OTHER, U256::ZERO, U256::ONE)?;
        }
        Ok(None)
    });
    let execution = run_hooked(&code, &other, hook);
    assert_eq!(number(&execution), U256::from(7));
    assert_eq!(execution, run_with(&code, &other));
}

#[test]
fn revert_restores_code_that_is_not_in_the_database() {
    let hook = before(|call, state| {
        let size = if call.depth() == 0 { 3 } else { 5 };
        if call.address != OTHER {
            state.set_code(CHEATS, Code::new(vec![0; size]))?;
        }
        Ok(None)
    });
    let code = format!("{CALL_OTHER} PUSH1 0xcc EXTCODESIZE {RETURN_TOP}");
    assert_eq!(number(&run_hooked(&code, &format!("{CALL_CHEATS} INVALID"), hook)), U256::from(3));
}

#[test]
fn new_caller_pays_the_value() {
    let code = "PUSH1 32 PUSH0 PUSH0 PUSH0 PUSH1 6 PUSH1 0xbb GAS CALL PUSH1 32 PUSH0 RETURN";
    let hook = before(|call, state| {
        if call.address == OTHER {
            state.set_balance(ALICE, U256::from(10))?;
            call.caller = ALICE;
        }
        Ok(None)
    });
    let other = format!("CALLER BALANCE {RETURN_TOP}");
    assert_eq!(number(&run_hooked(code, &other, hook)), U256::from(4));
}

#[test]
fn call_or_creation_without_the_funds_fails_as_it_would_without_a_hook() {
    for start in
        ["PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 6 PUSH1 0xbb GAS CALL", "PUSH0 PUSH0 PUSH1 6 CREATE"]
    {
        let code = format!("{start} {RETURN_TOP}");
        let execution = run_hooked(&code, "STOP", before(|_, _| Ok(None)));
        assert_eq!(number(&execution), U256::ZERO);
        assert_eq!(execution, run_with(&code, "STOP"));
    }
}

#[test]
fn call_can_be_sent_to_other_code_with_another_input() {
    let hook = before(|call, _| {
        if call.address == CHEATS {
            call.code_address = OTHER;
            call.input = [&call.input[..], &word(30)].concat().into();
        }
        Ok(None)
    });
    let other = format!("PUSH0 CALLDATALOAD PUSH1 32 CALLDATALOAD ADD ADDRESS ADD {RETURN_TOP}");
    // The caller's memory neither grows nor shows the new input.
    let code = format!(
        "PUSH1 4 PUSH0 MSTORE  PUSH1 32 PUSH0 PUSH1 32 PUSH0 PUSH1 0xcc GAS STATICCALL POP
         MSIZE PUSH0 MLOAD ADD PUSH1 32 MLOAD ADD PUSH1 64 MLOAD ADD {RETURN_TOP}"
    );
    assert_eq!(number(&run_hooked(&code, &other, hook)), U256::from(32 + 4 + 30 + 0xcc));
}

#[test]
fn paused_run_shows_a_new_input_apart_from_the_callers_memory() {
    let mut hook = before(|call, _| {
        call.input = vec![1, 2, 3].into();
        Ok(None)
    });
    let mut evm = chain(CALL_OTHER, "STOP");
    let mut paused = Paused::new(call());
    while paused.depth() < 2 {
        assert_eq!(evm.hooked(&mut hook).resume(&mut paused, &mut OneStep(false)).unwrap(), None);
    }
    assert_eq!(paused.frame(0).unwrap().memory, [0; 32]);
    assert_eq!(paused.frame(1).unwrap().call.input, [1, 2, 3]);
}

#[test]
fn creation_takes_its_address_from_the_new_caller_and_init_code() {
    let hook = before(|call, _| {
        if call.kind().is_create() {
            call.caller = ALICE;
            call.input = vec![0x5f].into();
        }
        Ok(None)
    });
    let create = run_hooked(&format!("PUSH0 PUSH0 PUSH0 CREATE {RETURN_TOP}"), "", hook);
    assert_eq!(address(&create), ALICE.create(0));
    assert!(create.changes.iter().all(|change| change.address != CONTRACT));

    let create2 = run_hooked(&format!("PUSH1 9 PUSH0 PUSH0 PUSH0 CREATE2 {RETURN_TOP}"), "", hook);
    assert_eq!(address(&create2), ALICE.create2_from_code(U256::from(9).to_be_bytes(), [0x5f]));
}

#[test]
fn answered_creation_gives_its_address_and_deploys_nothing() {
    let hook = before(|call, _| Ok(call.kind().is_create().then(|| Outcome::Returned(word(1)))));
    let execution = run_hooked(&format!("PUSH0 PUSH0 PUSH0 CREATE {RETURN_TOP}"), "", hook);
    assert_eq!(address(&execution), CONTRACT.create(1));
    assert_eq!(execution.changes.iter().map(|it| it.address).collect::<Vec<_>>(), [SENDER]);
}

#[test]
fn answer_uses_no_gas_unless_it_is_a_halt() {
    let code = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb PUSH2 1000 STATICCALL";
    let reverts = before(|call, _| Ok((call.depth() == 1).then(|| Outcome::Reverted(word(1)))));
    let halts = before(|call, _| Ok((call.depth() == 1).then(|| halted(Halt::OutOfGas, 0))));
    let free = run_with(code, "STOP").gas.execution;
    assert_eq!(run_hooked(code, "INVALID", reverts).gas.execution, free);
    assert_eq!(run_hooked(code, "STOP", halts).gas.execution, free + 1_000);
}

#[test]
fn replaced_outcome_reaches_the_caller_and_the_call_stays_undone() {
    let hook = after(|call, outcome| {
        (call.address == OTHER).then(|| match outcome {
            Outcome::Returned(_) => Outcome::Reverted(word(10)),
            _ => Outcome::Returned(word(20)),
        })
    });
    let code = format!("{CALL_OTHER} PUSH0 MLOAD ADD {RETURN_TOP}");
    for (end, expected) in [("RETURN", 10), ("REVERT", 21)] {
        let execution = run_hooked(&code, &format!("PUSH1 1 PUSH0 SSTORE PUSH0 PUSH0 {end}"), hook);
        assert_eq!(number(&execution), U256::from(expected));
        assert!(execution.changes.iter().all(|change| change.address != OTHER));
    }
}

#[test]
fn error_of_a_hook_ends_the_transaction_without_a_result() {
    let mut hook = before(|call, _| match call.depth() {
        0 => Ok(None),
        _ => Err(DatabaseError::new("refused")),
    });
    for tier in Tier::ALL {
        let mut evm = chain(CALL_OTHER, "STOP").with_tier(tier);
        let error = evm.hooked(&mut hook).transact(&call()).unwrap_err();
        assert!(
            matches!(error, TransactError::Database(cause) if cause.0.to_string() == "refused")
        );
        assert_eq!(evm.transact(&call()).unwrap(), run_with(CALL_OTHER, "STOP"));
    }
}
