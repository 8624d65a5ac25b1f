//! Random routines, built from a few snippets so that much of their code repeats, must do the same
//! after sharing as before, and stay within the budget on every path that a run takes.

use pila_neo_format::{Dialect, ItemType, n3::*};
use pila_neovm::{
    Inspect, Machine,
    n3::{NoServices, Rules, Vm},
};

use crate::{
    back::{
        code::{Code, Instr, Leave, Routine},
        layout,
        linear::Linear,
        link::link,
    },
    ir::{FunctionId, Site},
};

const ROUTINES: usize = 6;

/// The price of `System.Contract.Call`.
const CALL_FEE: u64 = 32_768;

/// Each statement replaces the number on top of the stack by another.
fn statements(code: &mut Code, random: &mut fastrand::Rng, routine: usize, depth: usize) {
    let test_bit = |code: &mut Code, bit: usize| {
        code.op(DUP);
        code.push(1_usize << bit);
        code.op(AND);
    };
    for _ in 0..random.usize(1..6 - depth) {
        match random.usize(..if depth < 2 { 12 } else { 9 }) {
            0..=2 => {
                // Conversions stand in for storage, as dear instructions that need no host.
                for _ in 0..random.usize(1..8) {
                    code.bytes(CONVERT, &[ItemType::Integer as u8]);
                }
            }
            3..=6 => {
                code.push(0x1234_5678_9abc_def1_i128 + random.i128(0..2));
                code.op(MUL);
                code.push(0x7fff_ffff_ffff_ffe7_i128);
                code.op(MOD);
            }
            7 if routine + 1 < ROUTINES => {
                code.add(Instr::Call(Routine::Function(FunctionId(
                    random.usize(routine + 1..ROUTINES),
                ))));
            }
            7 | 8 => {
                code.op(DUP);
                code.push(15);
                code.op(AND);
                code.rarely(None, false, |code| {
                    code.push(["the first message", "the second message"][random.usize(..2)]);
                    code.op(THROW);
                    code.at = code.new_chunk(0);
                });
            }
            9 | 10 => {
                test_bit(code, random.usize(..2));
                code.rarely(None, true, |code| statements(code, random, routine, depth + 1));
            }
            _ => {
                let (body, after) = (code.new_chunk(8), code.new_chunk(1));
                code.leave(Leave::Goto(body));
                code.at = body;
                statements(code, random, routine, depth + 1);
                code.push(1);
                code.op(SHR);
                test_bit(code, 0);
                code.leave(Leave::If(None, [body, after]));
                code.at = after;
            }
        }
    }
}

fn program(seed: u64) -> Linear {
    let mut random = fastrand::Rng::with_seed(seed);
    let routine = |id: usize| {
        let mut code = Code::new(Dialect::N3);
        statements(&mut code, &mut random, id, 0);
        code.op(RET);
        layout::arrange(&mut code, None);
        (Routine::Function(FunctionId(id)), code)
    };
    Linear::new(Dialect::N3, &Vec::from_iter((0..ROUTINES).map(routine)))
}

/// The result or the fault, and the units that it cost.
fn run(script: &[u8], start: usize, input: u8) -> (Result<String, String>, u64) {
    const DATOSHI_PER_UNIT: u64 = 30;
    let jump = [&[PUSHINT8, input, JMP_L][..], &(start as u32 + 5).to_le_bytes()].concat();
    let mut vm = Vm::new(Rules::default(), 1 << 40);
    vm.load([&jump, script].concat().into());
    vm.run(&mut NoServices);
    let outcome =
        vm.fault().map_or_else(|| Ok(format!("{:?}", vm.results())), |it| Err(it.to_string()));
    (outcome, vm.gas_consumed() / DATOSHI_PER_UNIT)
}

#[test]
fn sharing_keeps_results_and_adds_at_most_a_hundredth_to_any_run() {
    let (mut sizes, mut calls_added, mut failures) = ([0; 2], 0, 0);
    for seed in 0..300 {
        let before = program(seed);
        let mut after = before.clone();
        super::run(&mut after, &[Site::default()]);
        let scripts = [before, after].map(|code| link(code).unwrap());
        sizes = [0, 1].map(|it| sizes[it] + scripts[it].bytes.len());
        for (routine, input) in itertools::iproduct!(0..ROUTINES, 1..12) {
            let [(expected, old), (outcome, new)] =
                scripts.each_ref().map(|it| run(&it.bytes, it.starts[&FunctionId(routine)], input));
            assert_eq!(outcome, expected, "seed {seed}");
            let paid = old + if outcome.is_ok() { 0 } else { CALL_FEE };
            assert!(new <= old + paid / 100, "seed {seed}: {old} units became {new}");
            calls_added += usize::from(new > old + 500);
            failures += usize::from(outcome.is_err());
        }
    }
    assert!(sizes[1] * 10 < sizes[0] * 9, "{sizes:?}");
    assert!(calls_added > 1_000 && failures > 300, "{calls_added} and {failures}");
}
