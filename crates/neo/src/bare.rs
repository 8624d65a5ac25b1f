//! Running a script on a machine alone, with no ledger behind it.

use pila_neo_format::Dialect;
use pila_neovm::{Inspect, Machine, Script, legacy, n3};

/// Runs a script as the entry context, with the latest rules: for a number of `steps`, or to its end.
pub fn run(
    dialect: Dialect,
    script: Script,
    gas_limit: u64,
    steps: Option<usize>,
) -> Box<dyn Inspect> {
    fn advance<H>(vm: &mut impl Machine<H>, mut host: H, steps: Option<usize>) {
        match steps {
            Some(steps) => (0..steps).for_each(|_| _ = vm.step_into(&mut host)),
            None => _ = vm.run(&mut host),
        }
    }
    match dialect {
        Dialect::N3 => {
            let mut vm = Box::new(n3::Vm::new(n3::Rules::default(), gas_limit));
            vm.load(script);
            advance(&mut *vm, n3::NoServices, steps);
            vm
        }
        Dialect::Legacy => {
            let mut vm = Box::new(legacy::Vm::new(gas_limit));
            vm.load(script);
            advance(&mut *vm, legacy::BasicHost::default(), steps);
            vm
        }
    }
}
