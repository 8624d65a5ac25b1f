//! Stepping and breakpoints, on code with no sources.

use super::*;

const CALL_B0: &str = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xb0 GAS CALL";

#[test]
fn three_and_four_are_stepped_to_seven_and_back() {
    let stacks: [&[&str]; 4] = [&[], &["3"], &["4", "3"], &["7"]];
    for vm in MACHINES {
        let mut session = addition(vm);
        for stack in &stacks[1..] {
            session.step_instruction(Forward);
            assert_eq!(values(&session, "Stack"), *stack, "{vm:?}");
        }
        let last = session.snapshot(0).last.unwrap();
        assert_eq!((last.popped, last.pushed), (vec!["4".to_owned(), "3".to_owned()], 1));
        for stack in stacks[..3].iter().rev() {
            session.step_instruction(Back);
            assert_eq!(values(&session, "Stack"), *stack, "{vm:?}");
        }
        assert_eq!(session.step_instruction(Back), Stop::Start);
        assert_eq!(session.step_by(StepKind::Continue, Forward), Stop::End);
        assert_eq!(values(&session, "Stack"), ["7"], "{vm:?}");
    }
}

#[test]
fn over_passes_a_call_and_out_leaves_it() {
    let neo = "NOP CALL @callee NOP RET  callee: NOP NOP RET";
    let sessions = [
        (on_evm(&[CALL_B0, "PUSH0 POP STOP"], Contracts::default()), 7),
        (start(Vm::N3, neo), 1),
        (start(Vm::Legacy, neo), 1),
    ];
    for (mut session, call) in sessions {
        let mut lands = |from, kind, direction| {
            session.go_to(from);
            session.step_by(kind, direction);
            (session.step(), session.snapshot(0).frames.len())
        };
        assert_eq!(lands(call, StepKind::Into, Forward), (call + 1, 2));
        assert_eq!(lands(call, StepKind::Over, Forward), (call + 4, 1));
        assert_eq!(lands(call + 4, StepKind::Over, Back), (call, 1));
        assert_eq!(lands(call + 2, StepKind::Out, Forward), (call + 4, 1));
        assert_eq!(lands(call + 2, StepKind::Out, Back), (call, 1));
    }
}

#[test]
fn each_kind_of_breakpoint_is_found_both_ways() {
    let caller = format!("PUSH1 9 PUSH0 SSTORE  PUSH0 PUSH0 LOG0  {CALL_B0}  INVALID");
    let mut session = on_evm(&[&caller, "PUSH0 PUSH0 REVERT"], Contracts::default());
    let places = [
        ("3", 2),
        ("pc 0x3", 2),
        ("log0", 5),
        ("write", 3),
        ("event", 6),
        ("revert", 16),
        ("fault", 17),
    ];
    for (place, step) in places {
        session.go_to(0);
        assert_eq!(run_to(&mut session, place, Forward), Some(step), "{place}");
        assert_eq!(run_to(&mut session, place, Forward), None, "{place}");
        assert_eq!(run_to(&mut session, place, Back), Some(step), "{place}");
    }
    assert!(session.breakpoint("PUSHT").unwrap_err().contains("no pc, opcode of the EVM"));
    assert!(session.breakpoint("A.sol:3").unwrap_err().contains("no code is known"));
}

#[test]
fn a_fault_of_the_very_next_instruction_is_found_once() {
    for vm in MACHINES {
        let mut session = start(vm, "ADD");
        assert_eq!([(); 2].map(|()| run_to(&mut session, "fault", Forward)), [Some(0), None]);
    }
}

#[test]
fn a_failure_is_attributed_to_a_callee_only_if_it_is_propagated() {
    for (size, frames) in [("RETURNDATASIZE", 2), ("PUSH0", 1)] {
        let caller = format!("{CALL_B0} {size} PUSH0 REVERT");
        let mut session = on_evm(&[&caller, "PUSH0 PUSH0 REVERT"], Contracts::default());
        session.go_to(u64::MAX);
        assert_eq!(session.failure().len(), frames, "{size}");
    }
}

#[test]
fn accounts_with_the_same_code_keep_their_own_names() {
    let mut session = on_evm(&[CALL_B0, CALL_B0], Contracts::default());
    session.go_to(8);
    let names: Vec<_> = session.snapshot(0).frames.into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["0x0000…00B0", "0x0000…00a0"]);
}

#[test]
fn a_caught_throw_is_not_a_fault() {
    let mut session = start(Vm::N3, "TRY @caught 0  PUSH1 THROW  caught: PUSH0 DIV");
    assert_eq!(run_to(&mut session, "revert", Forward), Some(2));
    session.go_to(0);
    assert_eq!(run_to(&mut session, "fault", Forward), Some(4));
    assert_eq!(values(&session, "Stack"), ["0", "1"]);
}

#[test]
fn the_write_of_a_slot_is_found_past_one_that_was_undone() {
    let caller = "PUSH1 1 PUSH0 SSTORE  PUSH1 2 PUSH0 SSTORE  PUSH1 3 PUSH1 1 SSTORE  \
        PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xb0 GAS DELEGATECALL  PUSH1 2 SLOAD";
    let callee = "PUSH1 2 PUSH0 SSTORE  PUSH0 PUSH0 REVERT";
    let mut session = on_evm(&[caller, callee], Contracts::default());
    session.go_to(u64::MAX);
    let end = session.step();
    let now = session.snapshot(0);
    let slot = |name: &str| {
        now.rows("Storage").iter().find(|row| row.name == name).unwrap().slot.clone().unwrap()
    };
    assert_eq!((session.go_to_write(&slot("2")), session.step()), (false, end));
    assert_eq!((session.go_to_write(&slot("0")), session.step()), (true, 6));
}

#[test]
fn a_callers_frame_has_its_own_stack_and_context() {
    let mut session = on_evm(&[&format!("PUSH1 42 {CALL_B0}"), "PUSH1 7"], Contracts::default());
    session.go_to(10);
    for (frame, top, address, depth) in [(0, "7", 0xb0, "1"), (1, "42", 0xa0, "0")] {
        let now = session.snapshot(frame);
        let context = |name| &now.rows("Context").iter().find(|it| it.name == name).unwrap().value;
        assert_eq!(now.rows("Stack")[0].value, top);
        assert_eq!(*context("address"), Address::with_last_byte(address).to_string());
        assert_eq!(context("depth"), depth);
    }
}

#[test]
fn every_opcode_has_a_sentence() {
    for vm in MACHINES {
        for byte in 0..=u8::MAX {
            let pushes = if vm == Vm::Evm { "PUSH0 " } else { "PUSH1 " }.repeat(17);
            let mut session = start(vm, &format!("{pushes} DATA 0x{byte:02x}{}", "00".repeat(40)));
            session.go_to(18);
            let sentence = session.snapshot(0).last.unwrap().sentence;
            assert!(
                sentence.ends_with('.')
                    && !["{a", "{b", "{c", "{n", "{r"].iter().any(|it| sentence.contains(it)),
                "{vm:?} {byte:#x}: {sentence}"
            );
        }
    }
}
