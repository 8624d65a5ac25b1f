//! Pins the IR that the register tier emits. `TranslationCache::listing` explains the text.
//!
//! After a change to the translator, run these with `INSTA_UPDATE=always` and read the diff.

use pila_evm::Rules;

use super::*;

/// The program, and then its IR after one call with each of `inputs`.
fn translated(source: &str, inputs: &[u64]) -> String {
    let cache = TranslationCache::default();
    let mut register = chain(source, "").with_tier(Tier::Register).with_cache(cache.clone());
    let mut plain = chain(source, "").with_tier(Tier::Plain);
    for &input in inputs {
        let tx = Transaction { input: U256::from(input).to_be_bytes::<32>().into(), ..call() };
        assert_eq!(register.transact(&tx).unwrap(), plain.transact(&tx).unwrap());
    }
    assert_eq!(register.tier_stats().translator_failures, 0);

    let code = &register.database.get(CONTRACT).unwrap().code;
    let program: Vec<_> = source.trim().lines().map(str::trim).collect();
    format!("{}\n\n{}", program.join("\n"), cache.listing(code, &Rules::default()).unwrap())
}

#[test]
fn constants_fold_and_stack_shuffles_leave_no_op() {
    let source = "
        PUSH1 3 PUSH1 4 ADD DUP1 MUL PUSH1 1 SWAP1 SUB
        PUSH1 2 PUSH1 10 SWAP1 EXP PC POP SSTORE";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn identities_vanish_and_powers_of_two_become_shifts() {
    let source = "
        PUSH0 CALLDATALOAD
        PUSH0 ADD  PUSH1 8 MUL  PUSH1 1 ADD PUSH1 2 ADD
        PUSH 0x100000000000000000 SWAP1 DIV  PUSH1 16 SWAP1 MOD
        PUSH0 SSTORE";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn known_widths_remove_masks_and_comparisons() {
    let source = "
        CALLER PUSH 0xffffffffffffffffffffffffffffffffffffffff AND
        PUSH 0x10000000000000000 CALLDATASIZE LT
        SSTORE";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn repeated_values_are_computed_once_and_dead_ones_never() {
    let source = "
        PUSH0 CALLDATALOAD CALLVALUE XOR
        PUSH0 CALLDATALOAD CALLVALUE XOR
        TIMESTAMP NOT POP
        SSTORE";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn block_is_read_again_after_a_call_but_the_message_is_not() {
    let source = "
        TIMESTAMP CALLER SSTORE  TIMESTAMP CALLER SSTORE
        PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS STATICCALL POP
        TIMESTAMP CALLER SSTORE";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn stored_word_is_forwarded_until_something_may_overwrite_it() {
    let source = "
        CALLVALUE PUSH1 64 MSTORE
        PUSH1 32 PUSH0 PUSH0 CALLDATACOPY   PUSH1 64 MLOAD PUSH1 1 SSTORE
        PUSH1 32 PUSH0 PUSH1 40 CALLDATACOPY  PUSH1 64 MLOAD PUSH1 2 SSTORE";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn constant_added_to_an_offset_becomes_a_displacement() {
    let source = "
        PUSH0 CALLDATALOAD
        DUP1 PUSH1 32 ADD MLOAD
        SWAP1 PUSH1 64 ADD MSTORE";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn overflow_check_of_a_product_needs_no_division() {
    let source = "
              PUSH0 CALLDATALOAD CALLDATASIZE
              DUP2 DUP2 MUL  DUP3 DUP2 DIV  DUP3 EQ PUSH @fits JUMPI INVALID
        fits: JUMPDEST PUSH0 SSTORE";
    insta::assert_snapshot!(translated(source, &[3]));
}

#[test]
fn comparisons_fuse_with_their_branches() {
    let source = "
            PUSH0 CALLDATALOAD
            DUP1 PUSH1 10 GT ISZERO PUSH @no JUMPI
            DUP1 PUSH1 4 AND PUSH @no JUMPI
            DUP1 PUSH1 2 EQ PUSH @no JUMPI
            PUSH0 SSTORE
        no: JUMPDEST";
    insta::assert_snapshot!(translated(source, &[1]));
}

#[test]
fn branch_on_equality_makes_the_value_a_constant() {
    let source = "
               PUSH0 CALLDATALOAD DUP1 PUSH1 7 EQ PUSH @seven JUMPI
               DUP1 MUL PUSH0 SSTORE STOP
        seven: JUMPDEST DUP1 MUL PUSH0 SSTORE";
    insta::assert_snapshot!(translated(source, &[7, 8]));
}

#[test]
fn internal_function_is_inlined_at_each_call() {
    let source = "
                PUSH @first PUSH0 CALLDATALOAD PUSH @square JUMP
        first:  JUMPDEST PUSH @second PUSH1 5 PUSH @square JUMP
        second: JUMPDEST SSTORE STOP
        square: JUMPDEST DUP1 MUL SWAP1 JUMP";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn second_predecessor_makes_a_merge_point() {
    let source = "
               PUSH0 CALLDATALOAD PUSH @other JUMPI
               PUSH1 1 PUSH @join JUMP
        other: JUMPDEST PUSH1 2
        join:  JUMPDEST PUSH1 10 MUL PUSH0 SSTORE";
    insta::assert_snapshot!(translated(source, &[0, 1]));
}

#[test]
fn loop_is_peeled_once_and_swaps_through_a_spare_register() {
    let source = "
               CALLER CALLVALUE PUSH0 CALLDATALOAD
        again: JUMPDEST SWAP2 SWAP1 SWAP2
               PUSH1 1 SWAP1 SUB DUP1 PUSH @again JUMPI
               POP SSTORE";
    insta::assert_snapshot!(translated(source, &[5]));
}

#[test]
fn recursion_slides_the_register_window() {
    let source = "
              PUSH @done PUSH0 CALLDATALOAD PUSH @sum JUMP
        done: JUMPDEST PUSH0 SSTORE STOP
        sum:  JUMPDEST DUP1 ISZERO PUSH @end JUMPI
              PUSH @back PUSH1 1 DUP3 SUB PUSH @sum JUMP
        back: JUMPDEST ADD
        end:  JUMPDEST SWAP1 JUMP";
    insta::assert_snapshot!(translated(source, &[20]));
}

#[test]
fn computed_jump_speculates_on_the_targets_seen() {
    let source = "
             PUSH0 CALLDATALOAD PUSH @one ADD JUMP
        one: JUMPDEST PUSH1 1 PUSH0 SSTORE STOP
        two: JUMPDEST PUSH1 2 PUSH0 SSTORE STOP";
    insta::assert_snapshot!(translated(source, &[0, 6]));
}

#[test]
fn gas_is_deferred_until_paths_merge() {
    let source = "
               PUSH0 CALLDATALOAD
        again: JUMPDEST DUP1 SLOAD GAS ADD PUSH0 TSTORE
               PUSH1 1 SWAP1 SUB DUP1 PUSH @again JUMPI";
    insta::assert_snapshot!(translated(source, &[3]));
}

#[test]
fn long_run_of_static_gas_is_checked_on_the_way() {
    let source = "
        PUSH0 TLOAD TLOAD TLOAD TLOAD TLOAD TLOAD
        TLOAD TLOAD TLOAD TLOAD TLOAD TLOAD
        PUSH0 SSTORE";
    insta::assert_snapshot!(translated(source, &[0]));
}

#[test]
fn instruction_that_will_halt_is_left_to_the_plain_tier() {
    let source = "
        CALLVALUE PUSH0 SSTORE  ADD";
    insta::assert_snapshot!(translated(source, &[0]));
}
