//! The debugger as a library.

#[path = "../../../evm/tests/generator/mod.rs"]
mod evm_generator;
mod moves;
#[path = "../../../neovm/tests/generator/mod.rs"]
mod neo_generator;
mod replay;
#[cfg(feature = "terminal")]
mod screen;
mod sources;

use std::rc::Rc;

use pila_debug::{Direction::*, Session, StepKind, Stop, Vm, evm::Contracts, source::SourceMap};
use pila_evm::{Account, Evm, Transaction, primitives::Address};
use pila_neo::{StepHook, legacy, n3};
use pila_neo_format::{Dialect, asm::assemble};
use pila_neovm::{DATOSHI_PER_GAS, Inspect};
use pila_store::View;

const MACHINES: [Vm; 3] = [Vm::Evm, Vm::N3, Vm::Legacy];

/// A session that calls the first piece of code. The second is deployed at 0xb0.
fn on_evm(codes: &[&str], contracts: Contracts) -> Session {
    let mut evm = Evm::default();
    let addresses = [0xa0, 0xb0].map(Address::with_last_byte);
    for (address, code) in addresses.into_iter().zip(codes) {
        evm.database.insert(address, Account::with_code(pila_evm::asm::assemble(code).unwrap()));
    }
    let tx = Transaction::call(Address::with_last_byte(0xee), addresses[0], []);
    Session::of_evm(evm, Transaction { gas_limit: 10_000_000, ..tx }, contracts).unwrap()
}

/// Runs a script on a new chain, signed by the committee, and returns the machine's final state.
fn invoke_with(
    dialect: Dialect,
    script: &[u8],
    gas_limit: u64,
    hook: StepHook<'_>,
) -> Box<dyn Inspect> {
    let committee = n3::Account::committee();
    if dialect == Dialect::N3 {
        let ledger = n3::Ledger::genesis(View::default(), Default::default(), &[]).unwrap();
        let signers = vec![n3::Signer::new(committee.hash(), n3::Scopes::Global)];
        let call = n3::Invocation { gas_limit, signers, ..n3::Invocation::new(script.to_vec()) };
        return Box::new(ledger.invoke_with(&call, hook).unwrap().1);
    }
    let contract = legacy::Contract {
        script: script.to_vec(),
        properties: legacy::Contract::STORAGE,
        ..Default::default()
    };
    let ledger = legacy::Ledger::open(View::default()).unwrap().with_contract(&contract).unwrap();
    let tx = legacy::Transaction::invocation(script.to_vec(), 0, &[], &[]);
    let invocation = legacy::Invocation { tx, gas_limit, timestamp: 0, message: None };
    Box::new(ledger.invoke(&invocation, hook).unwrap().vm)
}

fn on_neo(dialect: Dialect, script: &[u8], gas_limit: u64, map: SourceMap) -> Session {
    let mut session = None;
    let known = vec![(script.into(), String::new(), Rc::new(map))];
    invoke_with(dialect, script, gas_limit, &mut |running| {
        session = Some(Session::of_neo(running, known.clone()));
        running.abandon();
    });
    session.unwrap()
}

fn start(vm: Vm, text: &str) -> Session {
    let Some(dialect) = vm.dialect() else { return on_evm(&[text], Contracts::default()) };
    on_neo(dialect, &assemble(dialect, text).unwrap(), 100 * DATOSHI_PER_GAS, SourceMap::default())
}

fn addition(vm: Vm) -> Session {
    start(vm, if vm == Vm::Evm { "PUSH1 3  PUSH1 4  ADD" } else { "PUSH3 PUSH4 ADD" })
}

fn values(session: &Session, scope: &str) -> Vec<String> {
    session.snapshot(0).rows(scope).iter().map(|row| row.value.clone()).collect()
}

/// Continues with `place` as the only breakpoint. Returns the step if the run stops there.
fn run_to(session: &mut Session, place: &str, direction: pila_debug::Direction) -> Option<u64> {
    session.breakpoints = vec![session.breakpoint(place).unwrap()];
    matches!(session.step_by(StepKind::Continue, direction), Stop::Breakpoint(_))
        .then(|| session.step())
}
