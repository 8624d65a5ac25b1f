use super::*;

#[test]
fn jump_into_push_data_halts() {
    assert_eq!(run("PUSH1 4 JUMP PUSH1 0x5b").outcome, halted(Halt::BadJump(U256::from(4)), 2));
}

#[test]
fn computed_jump_to_nowhere_names_its_target() {
    assert_eq!(run("CALLDATASIZE NOT JUMP").outcome, halted(Halt::BadJump(U256::MAX), 2));
}

#[test]
fn jump_not_taken_may_have_any_target() {
    assert!(run("CALLDATASIZE PUSH1 99 JUMPI").is_success());
}

#[test]
fn push_cut_short_is_followed_by_a_stop() {
    assert_eq!(run("DATA 0x61aa").gas.execution, 3);
}

#[test]
fn stack_holds_exactly_1024_items() {
    assert!(run(&"GAS ".repeat(1024)).is_success());
    assert_eq!(run(&"GAS ".repeat(1025)).outcome, halted(Halt::StackOverflow, 1024));
    assert_eq!(run("PUSH0 SWAP1").outcome, halted(Halt::StackUnderflow, 1));
}

#[test]
fn gas_runs_out_at_the_instruction_that_lacks_it() {
    let code = "PUSH1 1 PUSH1 2 ADD PUSH1 3 MUL POP";
    for (gas, pc) in [(2, 0), (3, 2), (8, 4), (9, 5), (16, 7), (18, 8)] {
        let execution =
            on_all_tiers(|| chain(code, ""), &Transaction { gas_limit: 21_000 + gas, ..call() });
        assert_eq!(execution.outcome, halted(Halt::OutOfGas, pc));
        assert_eq!(execution.gas_used(), 21_000 + gas);
    }
}

#[test]
fn opcode_is_invalid_before_its_fork() {
    assert_eq!(run_on(Fork::Paris, "PUSH0").outcome, halted(Halt::InvalidOpcode(0x5f), 0));
    assert!(run_on(Fork::Shanghai, "PUSH0").is_success());
    assert_eq!(number(&run(&format!("PUSH1 1 CLZ {RETURN_TOP}"))), U256::from(255));
}

#[test]
fn sload_costs_what_its_fork_says() {
    for (fork, price) in
        [(Fork::Frontier, 50), (Fork::Byzantium, 200), (Fork::Istanbul, 800), (Fork::Osaka, 2_100)]
    {
        assert_eq!(run_on(fork, "PUSH1 0 SLOAD").gas.execution, 3 + price, "{fork}");
    }
}

#[test]
fn memory_is_priced_quadratically() {
    let words = 1_024;
    assert_eq!(run("PUSH2 32736 MLOAD").gas.execution, 3 + 3 + 3 * words + words * words / 512);
}

#[test]
fn slot_set_and_cleared_again_is_refunded_up_to_a_fifth() {
    let execution = run("PUSH1 1 PUSH0 SSTORE  PUSH0 PUSH0 SSTORE");
    assert_eq!(execution.gas.execution, 5 + 22_100 + 4 + 100);
    assert_eq!(execution.gas.refund, (21_000 + execution.gas.execution) / 5);
    assert!(execution.changes.iter().all(|change| change.storage.is_empty()));
}

#[test]
fn memory_written_at_an_unknown_place_is_read_again() {
    let code =
        format!("PUSH1 7 PUSH0 MSTORE  PUSH1 9 CALLDATASIZE MSTORE  PUSH0 MLOAD {RETURN_TOP}");
    assert_eq!(number(&run(&code)), U256::from(9));
}

#[test]
fn offset_that_wraps_around_reaches_low_memory() {
    let code = format!(
        "PUSH1 7 CALLDATASIZE NOT PUSH1 33 ADD MSTORE  CALLDATASIZE PUSH1 32 ADD MLOAD {RETURN_TOP}"
    );
    assert_eq!(number(&run(&code)), U256::from(7));
}

/// Returns `1 + 2 + ... + n`, with two stack items for each level.
fn recursive_sum(n: u32) -> Execution {
    run(&format!(
        "PUSH @done PUSH {n} PUSH @sum JUMP  done: JUMPDEST {RETURN_TOP}
         sum: JUMPDEST DUP1 ISZERO PUSH @out JUMPI
              PUSH @back PUSH1 1 DUP3 SUB PUSH @sum JUMP  back: JUMPDEST ADD
         out: JUMPDEST SWAP1 JUMP"
    ))
}

#[test]
fn recursion_goes_as_deep_as_the_stack_allows() {
    for n in [0, 1, 5, 383, 384, 385, 509] {
        assert_eq!(number(&recursive_sum(n)), U256::from(n * (n + 1) / 2));
    }
    assert!(matches!(
        recursive_sum(511).outcome,
        Outcome::Halted { halt: Halt::StackOverflow, .. }
    ));
}
