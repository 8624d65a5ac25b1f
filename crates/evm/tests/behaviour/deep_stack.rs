//! `DUPN`, `SWAPN` and `EXCHANGE`.

use pila_evm::{asm::disassemble, primitives::hex};

use super::*;

/// Runs `code` on a stack whose items are their depths, from 0 at the top.
fn on_depths(height: usize, code: &str) -> Execution {
    let pushes: String = (0..height).rev().map(|depth| format!("PUSH2 {depth} ")).collect();
    run_on(Fork::Amsterdam, &format!("{pushes} {code} {RETURN_TOP}"))
}

#[test]
fn they_reach_the_items_that_they_name() {
    let cases = [
        ("DUPN 17", 16),
        ("DUPN 235", 234),
        ("SWAPN 17", 17),
        ("SWAPN 235", 235),
        ("SWAPN 235 DUPN 235 POP SWAPN 235", 0),
        ("EXCHANGE 1 2", 0),
        ("EXCHANGE 1 29 POP", 29),
        ("EXCHANGE 14 16 DUP15", 16),
        ("EXCHANGE 14 16 SWAP16", 14),
    ];
    for (code, top) in cases {
        assert_eq!(number(&on_depths(236, code)), U256::from(top), "{code}");
    }
}

#[test]
fn they_halt_on_the_stacks_limits_and_on_invalid_operands() {
    let cases = [
        (16, "DUPN 17", Halt::StackUnderflow),
        (17, "SWAPN 17", Halt::StackUnderflow),
        (2, "EXCHANGE 1 2", Halt::StackUnderflow),
        (1_024, "DUPN 17", Halt::StackOverflow),
        (300, "DATA 0xe65b", Halt::InvalidOperand(0xe6)),
        (300, "DATA 0xe77f", Halt::InvalidOperand(0xe7)),
        (300, "DATA 0xe852", Halt::InvalidOperand(0xe8)),
    ];
    for (height, code, halt) in cases {
        assert_eq!(on_depths(height, code).outcome, halted(halt, 3 * height), "{code}");
    }
    assert_eq!(run("DUPN 17").outcome, halted(Halt::InvalidOpcode(0xe6), 0));
}

#[test]
fn a_jumpdest_after_one_of_them_is_still_a_destination() {
    assert!(run_on(Fork::Amsterdam, "PUSH1 4 JUMP DATA 0xe6 JUMPDEST").is_success());
}

#[test]
fn running_out_of_gas_names_the_instruction_and_not_its_operand() {
    let code = "PUSH0 PUSH0 PUSH0 EXCHANGE 1 2 EXCHANGE 1 2 EXCHANGE 1 2 SLOAD";
    for (gas, pc) in [(8, 3), (11, 5), (14, 7), (15, 9)] {
        let tx = Transaction { gas_limit: 15_000 + gas, ..call() };
        let execution = on_all_tiers(|| chain(code, "").with_rules(Fork::Amsterdam), &tx);
        assert_eq!(execution.outcome, halted(Halt::OutOfGas, pc));
    }
}

#[test]
fn the_assembler_takes_depths_and_the_disassembler_gives_them_back() {
    let cases = [
        ("DUPN 17", hex!("e680")),
        ("SWAPN 108", hex!("e7db")),
        ("EXCHANGE 2 3", hex!("e89d")),
        ("EXCHANGE 1 19", hex!("e82f")),
        ("EXCHANGE 14 15", hex!("e851")),
    ];
    for (text, bytes) in cases {
        assert_eq!(assemble(text).unwrap(), bytes);
        assert!(disassemble(&bytes).contains(text));
    }
    for text in
        ["DUPN 16", "SWAPN 236", "DUPN 1000", "EXCHANGE 2 1", "EXCHANGE 15 16", "EXCHANGE 1"]
    {
        assert!(assemble(text).is_err(), "{text}");
    }
    for opcode in 0xe6..=0xe8 {
        let codes = (0..=u8::MAX).map(|operand| vec![opcode, operand, 0x56]).chain([vec![opcode]]);
        codes.for_each(|code| assert_eq!(assemble(&disassemble(&code)).unwrap(), code));
    }
}
