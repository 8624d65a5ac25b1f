//! The plain tier's fast loop against its stepper, which alone runs a traced transaction.

use fastrand::Rng;
use pila_evm::{
    Step, Tracer,
    opcode::{self, *},
};

use super::*;

/// Notes the gas left before each step.
struct GasLevels(Vec<u64>);

impl Tracer for GasLevels {
    fn step(&mut self, step: &Step<'_>) {
        self.0.push(step.gas_left);
    }
}

/// Each superinstruction, and the starts of some.
const SEQUENCES: [&[u8]; 14] = [
    &[PUSH2, JUMP],
    &[PUSH2, JUMPI],
    &[ISZERO, PUSH2, JUMPI],
    &[EQ, PUSH2, JUMPI],
    &[LT, PUSH2, JUMPI],
    &[GT, PUSH2, JUMPI],
    &[LT, ISZERO, PUSH2, JUMPI],
    &[GT, ISZERO, PUSH2, JUMPI],
    &[PUSH4, EQ, PUSH2, JUMPI],
    &[PUSH1, PUSH1, PUSH1, SHL, SUB],
    &[PUSH2, DUP1, POP, JUMP],
    &[PUSH2, DUP1, POP, JUMPI],
    &[PUSH1, MLOAD],
    &[PUSH1, MSTORE],
];

/// Code that starts with a stack that is nearly empty, comfortable or nearly full, and ends by
/// returning its top items. Its jumps go forwards, and a few to no `JUMPDEST`.
fn program(rng: &mut Rng) -> Vec<u8> {
    let height = *rng.choice(&[0, 2, 17, 40, 40, 40, 1_019, 1_023]).unwrap();
    let mut code: Vec<u8> = (0..height).flat_map(|_| [PUSH1, rng.u8(..3)]).collect();
    let mut targets = Vec::new();
    for _ in 0..rng.usize(1..30) {
        let single = match rng.u8(..8) {
            0 => rng.u8(PUSH0..=PUSH32),
            1 | 2 => rng.u8(DUP1..=SWAP16),
            3 => *rng.choice(&[POP, JUMPDEST, GAS, PC, MSIZE, PUSH0]).unwrap(),
            _ => rng
                .choice(
                    (ADD..=CLZ).filter(|&byte| opcode::info(byte).is_some()).collect::<Vec<_>>(),
                )
                .unwrap(),
        };
        for &byte in
            if rng.bool() { rng.choice(SEQUENCES).unwrap() } else { std::slice::from_ref(&single) }
        {
            code.push(byte);
            targets.extend((byte == PUSH2).then_some(code.len()));
            let size = immediate_size(byte);
            let is_small = rng.bool();
            code.extend(
                (1..=size).map(|at| {
                    if is_small { u8::from(at == size) * rng.u8(..3) } else { rng.u8(..) }
                }),
            );
        }
        if rng.u8(..12) == 0 {
            code.extend([PUSH1, 1, PUSH1, 1, PUSH1, 160, SHL, SUB]);
        }
        if rng.u8(..3) == 0 {
            for at in targets.drain(..) {
                let target = code.len() as u16 + u16::from(rng.u8(..40) == 0);
                code[at..at + 2].copy_from_slice(&target.to_be_bytes());
            }
            code.push(JUMPDEST);
        }
    }
    code.extend(
        assemble("POP PUSH1 0 MSTORE PUSH1 32 MSTORE PUSH1 64 MSTORE MSIZE PUSH1 0 RETURN")
            .unwrap(),
    );
    // The fast loop leaves the last 40 bytes to the stepper.
    code.extend(vec![STOP; rng.usize(..50)]);
    code
}

#[test]
fn fast_loop_equals_the_stepper_wherever_gas_runs_out() {
    let mut successes = 0;
    for seed in 0..1_500 {
        let rng = &mut Rng::with_seed(seed);
        let fork = if rng.u8(..4) > 0 { Fork::Osaka } else { rng.choice(Fork::ALL).unwrap() };
        let mut evm = chain("", "").with_rules(fork).with_tier(Tier::Plain);
        evm.database.insert(CONTRACT, Account::with_code(program(rng)));

        let mut levels = GasLevels(Vec::new());
        let whole = evm.trace(&call(), &mut levels).unwrap();
        assert_eq!(evm.transact(&call()).unwrap(), whole, "seed {seed}");
        successes += usize::from(whole.is_success());

        // Every limit over the last 60 steps, which leaves out most of the filling of the stack.
        let spent = |level: &u64| call().gas_limit - level;
        let first = spent(&levels.0[levels.0.len().saturating_sub(60)]);
        for gas_limit in (first..=spent(levels.0.last().unwrap()) + 12).take(400) {
            let tx = Transaction { gas_limit, ..call() };
            let stepped = evm.trace(&tx, &mut GasLevels(Vec::new())).unwrap();
            assert_eq!(evm.transact(&tx).unwrap(), stepped, "seed {seed}, with {gas_limit} gas");
        }
    }
    assert!(successes > 200, "{successes}");
}

/// The analysis works on 64 bytes at a time, and push data may reach from one such part into the next.
#[test]
fn jumps_land_only_on_instructions() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..40 {
        let mut code = assemble("PUSH0 CALLDATALOAD JUMP").unwrap();
        code.extend(
            (0..rng.usize(120..270))
                .map(|_| if rng.u8(..8) == 0 { rng.u8(PUSH1..=PUSH32) } else { JUMPDEST }),
        );
        let starts =
            std::iter::successors(Some(0), |&pc| Some(pc + 1 + immediate_size(*code.get(pc)?)));
        let valid: Vec<usize> = starts.filter(|&pc| code.get(pc) == Some(&JUMPDEST)).collect();

        let mut evm = chain("", "");
        evm.database.insert(CONTRACT, Account::with_code(code));
        for target in 0..340 {
            let tx = Transaction { input: U256::from(target).to_be_bytes::<32>().into(), ..call() };
            assert_eq!(
                evm.transact(&tx).unwrap().is_success(),
                valid.contains(&target),
                "{target}"
            );
        }
    }
}
