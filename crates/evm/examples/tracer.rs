//! A tracer that adds up gas by opcode.

use std::collections::BTreeMap;

use pila_evm::{Account, Evm, Halt, Step, Tracer, Transaction, asm, opcode, primitives::Address};

#[derive(Default)]
struct GasByOpcode {
    current: &'static str,
    totals: BTreeMap<&'static str, u64>,
}

impl Tracer for GasByOpcode {
    fn step(&mut self, step: &Step<'_>) {
        self.current = opcode::info(step.opcode).map_or("undefined", |row| row.name);
    }

    fn step_end(&mut self, cost: u64, _halt: Option<&Halt>) {
        *self.totals.entry(self.current).or_default() += cost;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let countdown =
        "PUSH1 5  again: JUMPDEST  PUSH1 1 SWAP1 SUB  DUP1 PUSH0 SSTORE  DUP1 PUSH @again JUMPI";
    let (sender, contract) = (Address::repeat_byte(1), Address::repeat_byte(2));
    let mut evm = Evm::default();
    evm.database.insert(contract, Account::with_code(asm::assemble(countdown)?));

    let mut tracer = GasByOpcode::default();
    let execution = evm.trace(&Transaction::call(sender, contract, []), &mut tracer)?;
    for (name, gas) in &tracer.totals {
        println!("{name:<9} {gas:>6}");
    }
    assert_eq!(tracer.totals.values().sum::<u64>(), execution.gas.execution);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
