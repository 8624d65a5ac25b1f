//! Revisiting a step shows the same snapshot as the first visit, and debugging does not change a
//! run.

use fastrand::Rng;
use pila_evm::{Step, Tracer, primitives::U256};
use pila_neo_format::{Argument, Hash160, ScriptBuilder};

use super::*;

/// The step of the first checkpoint. Only longer runs exercise checkpoints.
const FIRST_CHECKPOINT: u64 = 1 << 14;

/// Visits some steps in order, then the same steps in random order. Returns the run's length.
fn assert_replays(session: &mut Session, gas_used: u64, seed: u64) -> u64 {
    let rng = &mut Rng::with_seed(seed);
    let mut seen = vec![session.snapshot(0)];
    while seen.last().unwrap().outcome.is_none() {
        let longest = 1 + session.step() / 2;
        session.go_to(session.step() + if rng.bool() { 1 } else { rng.u64(1..=longest) });
        seen.push(session.snapshot(0));
    }
    assert_eq!(seen.last().unwrap().gas_used, gas_used, "seed {seed}");
    rng.shuffle(&mut seen);
    for first in &seen {
        if session.go_to(first.step + 1) == Stop::Arrived && rng.bool() {
            session.step_instruction(Back);
        } else {
            session.go_to(first.step);
        }
        assert_eq!(&session.snapshot(0), first, "seed {seed}");
    }

    let profile = session.profile();
    let other: i64 = profile.other.iter().map(|it| it.gas).sum();
    for parts in [&profile.functions, &profile.lines, &profile.opcodes] {
        let own: u64 = parts.iter().map(|it| it.gas).sum();
        let state: i64 = parts.iter().map(|it| it.state_gas).sum();
        assert_eq!(own.checked_add_signed(other + state), Some(gas_used), "seed {seed}");
    }
    session.length().0
}

/// The pc, the gas left and the top of the stack before each step.
#[derive(Default)]
struct Steps(Vec<(usize, u64, Option<U256>)>);

impl Tracer for Steps {
    fn step(&mut self, step: &Step<'_>) {
        self.0.push((step.pc, step.gas_left, step.stack.last().copied()));
    }
}

#[test]
fn generated_transactions_replay_as_a_tracer_sees_them() {
    let mut lengths = Vec::new();
    for seed in 0..300 {
        let evm_generator::Scenario { fork, block, state, tx } =
            evm_generator::scenario(None, seed);
        let evm = || Evm::new(state.clone()).with_rules(fork).with_block(block.clone());
        let plain = evm().transact(&tx);
        let session = Session::of_evm(evm(), tx.clone(), Contracts::default());
        assert_eq!(plain.is_ok(), session.is_ok(), "seed {seed}");
        let (Ok(plain), Ok(mut session)) = (plain, session) else { continue };
        lengths.push(assert_replays(&mut session, plain.gas.total(), seed));

        let mut steps = Steps::default();
        evm().trace(&tx, &mut steps).unwrap();
        assert_eq!(session.length(), (steps.0.len() as u64, true), "seed {seed}");
        for (number, expected) in steps.0.iter().enumerate().rev().step_by(1 + steps.0.len() / 8) {
            session.go_to(number as u64);
            let now = session.snapshot(0);
            let top = now.rows("Stack").first().map(|row| row.value.parse().unwrap());
            assert_eq!(&(now.frames[0].pc, now.gas_left, top), expected, "seed {seed}");
        }
    }
    assert!(lengths.len() > 200 && lengths.iter().any(|&it| it > FIRST_CHECKPOINT));
}

#[test]
fn repeated_writes_are_undone_from_any_copy() {
    let writes = "PUSH 4000  again: JUMPDEST DUP1 DUP1 PUSH1 3 AND SSTORE  DUP1 PUSH0 TSTORE  \
        PUSH1 1 SWAP1 SUB DUP1 PUSH @again JUMPI";
    let caller = "PUSH1 9 PUSH1 1 SSTORE  PUSH1 7 PUSH1 1 SSTORE  PUSH1 8 PUSH0 TSTORE  \
        PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xb0 GAS DELEGATECALL  PUSH1 1 SLOAD PUSH1 2 SLOAD PUSH0 TLOAD";
    let mut session =
        on_evm(&[caller, &format!("{writes} PUSH0 PUSH0 REVERT")], Contracts::default());
    session.go_to(u64::MAX);
    assert!(session.step() > 2 * FIRST_CHECKPOINT);
    assert_eq!(values(&session, "Stack"), ["8", "0", "7", "0"]);
}

fn assert_replays_on_neo(dialect: Dialect, script: &[u8], gas_limit: u64, seed: u64) -> u64 {
    let plain = invoke_with(dialect, script, gas_limit, &mut |_| {});
    let mut session = on_neo(dialect, script, gas_limit, SourceMap::default());
    assert_replays(&mut session, plain.gas_consumed(), seed)
}

#[test]
fn generated_scripts_replay() {
    for (dialect, gas_limit) in [(Dialect::N3, 20_000_000), (Dialect::Legacy, 3_000_000_000)] {
        let replay = |seed| {
            assert_replays_on_neo(dialect, &neo_generator::script(seed, dialect), gas_limit, seed)
        };
        assert!((0..40).map(replay).max() > Some(FIRST_CHECKPOINT), "{dialect}");
    }
}

#[test]
fn storage_and_events_replay_across_checkpoints() {
    let mut transfer = ScriptBuilder::new(Dialect::N3);
    let from = n3::Account::committee().hash();
    let to = Hash160::default();
    transfer.call(*n3::GAS, "transfer", &[from.into(), to.into(), 5.into(), Argument::Null]);
    let transfer = format!("DATA 0x{} DROP", const_hex::encode(transfer.finish()));
    let put = "DUP DUP SYSCALL Neo.Storage.GetContext SYSCALL Neo.Storage.Put DUP SYSCALL Neo.Runtime.Notify";
    for (dialect, effect) in [(Dialect::N3, &*transfer), (Dialect::Legacy, put)] {
        let text = format!(
            "PUSH 20  again: {effect}  PUSH 700  wait: DEC DUP JMPIF @wait  DROP  DEC DUP JMPIF @again"
        );
        let script = assemble(dialect, &text).unwrap();
        let gas_limit = 100 * DATOSHI_PER_GAS;
        assert!(assert_replays_on_neo(dialect, &script, gas_limit, 1) > 2 * FIRST_CHECKPOINT);

        let mut session = on_neo(dialect, &script, gas_limit, SourceMap::default());
        session.go_to(u64::MAX);
        assert_eq!(values(&session, "Events").len(), 20, "{dialect}");
    }
}
