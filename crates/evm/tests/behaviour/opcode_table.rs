//! The register tier trusts each opcode's row, and the plain tier needs little of it. So a row that
//! claims too much shows as a difference between them.

use pila_evm::{Block, opcode, primitives::B256};

use super::*;

/// Each opcode that falls through to the next, with its inputs pushed and its result on the stack.
fn instructions(
    input: impl Fn(usize) -> &'static str,
) -> impl Iterator<Item = (&'static str, String)> {
    let rows =
        (0..=u8::MAX).filter(|&byte| opcode::immediate_size(byte) == 0).filter_map(opcode::info);
    let leaves = ["STOP", "JUMP", "JUMPI", "RETURN", "REVERT", "INVALID", "SELFDESTRUCT"];
    let has_operand = ["DUPN", "SWAPN", "EXCHANGE"];
    rows.filter(move |row| !leaves.contains(&row.name) && !has_operand.contains(&row.name)).map(
        move |row| {
            let inputs: String = (0..row.inputs).rev().map(&input).collect();
            (row.name, format!("PUSH0 {inputs} {}", row.name))
        },
    )
}

fn run_in_a_busy_block(code: &str) -> Execution {
    let block = Block {
        number: u64::MAX,
        timestamp: u64::MAX,
        coinbase: Address::repeat_byte(0xff),
        prevrandao: B256::repeat_byte(0xff),
        blob_base_fee: U256::MAX,
        slot_number: u64::MAX,
        ..Block::default()
    };
    let returns_ones = "PUSH0 NOT DUP1 PUSH0 MSTORE PUSH1 32 MSTORE PUSH2 512 PUSH0 RETURN";
    let tx = Transaction { input: [0xff; 256].into(), ..call() };
    on_all_tiers(
        || chain(code, returns_ones).with_rules(Fork::Amsterdam).with_block(block.clone()),
        &tx,
    )
}

/// The translator forwards a stored word to a later load, unless a row says that it may be overwritten.
#[test]
fn rows_state_every_write_to_memory() {
    const KNOWN: U256 = U256::from_limbs([0x7777_7777_7777_7777; 4]);
    let call_other = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS STATICCALL POP";
    let mut writers = std::collections::BTreeSet::new();
    // Each input in turn is the offset of the known word, and the next is a length. The others are an
    // address with code, which also serves as gas or as an offset, or else a zero value.
    for at in 0..7 {
        let input = |index| match index {
            _ if index == at => "PUSH1 64 ",
            _ if index == at + 1 => "PUSH1 1 ",
            2 if at == 5 => "PUSH0 ",
            _ => "PUSH1 0xbb ",
        };
        for (name, instruction) in instructions(input) {
            let code = format!(
                "{call_other} PUSH32 {KNOWN} PUSH1 64 MSTORE {instruction} PUSH1 64 MLOAD {RETURN_TOP}"
            );
            if number(&run_in_a_busy_block(&code)) != KNOWN {
                writers.insert(name);
            }
        }
    }
    let expected = "CALL CALLCODE CALLDATACOPY CODECOPY DELEGATECALL EXTCODECOPY MCOPY MSTORE MSTORE8 \
                    RETURNDATACOPY STATICCALL";
    assert_eq!(writers, expected.split(' ').collect());
}

/// The translator folds a right shift by a result's stated width to zero.
#[test]
fn rows_state_no_result_narrower_than_it_is() {
    for (name, instruction) in instructions(|_| "PUSH2 512 CALLDATALOAD ") {
        let shifts: String = [1, 8, 9, 64, 160]
            .map(|bits| format!("DUP1 PUSH {bits} SHR PUSH {bits} SSTORE "))
            .concat();
        assert!(run_in_a_busy_block(&format!("{instruction} {shifts}")).is_success(), "{name}");
    }
}
