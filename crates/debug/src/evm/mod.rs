//! Debugging a transaction on the EVM.

mod contracts;
mod emitters;
mod layout;
mod preimages;
mod scopes;
mod watcher;

use std::{cell::RefCell, rc::Rc};

use alloy_primitives::Address;
pub use contracts::{Abi, Callee, Contract, Contracts};
pub use layout::Layout;
use pila_evm::{Database, Evm, Execution, Paused, TransactError, Transaction};
pub use preimages::Preimages;
use watcher::{Ledger, Watcher};

use crate::{
    Scope, Session, Vm,
    machine::{Ending, Machine, Observer},
    program::{Catalogue, Program},
    trail::Trail,
};

/// What all copies of a run share, beside the EVM.
struct Known {
    contracts: Contracts,
    catalogue: Rc<Catalogue>,
}

struct Run<D> {
    evm: Rc<RefCell<Evm<D>>>,
    known: Rc<Known>,
    paused: Paused,
    trail: Trail,
    ledger: Ledger,
    /// The outermost call's account and code.
    root: Option<(Address, Rc<Program>)>,
    result: Option<Rc<Result<Execution, TransactError>>>,
}

impl Session {
    /// At the start of a transaction.
    pub fn of_evm<D: Database + 'static>(
        mut evm: Evm<D>,
        tx: Transaction,
        mut contracts: Contracts,
    ) -> Result<Self, TransactError> {
        if contracts.all.iter().any(|it| it.layout.is_some()) {
            contracts.preimages.record(&mut evm, &tx);
        }
        let maps = contracts.all.iter().map(|it| it.map.clone()).collect();
        let catalogue = Rc::<Catalogue>::default();
        let known = Rc::new(Known { contracts, catalogue: catalogue.clone() });
        let (mut paused, mut trail, mut ledger) =
            (Paused::new(tx), Trail::default(), Ledger::default());
        let mut watcher = Watcher {
            known: &known,
            trail: &mut trail,
            ledger: &mut ledger,
            observer: &mut |_| false,
            has_stepped: true,
        };
        let result = evm.resume(&mut paused, &mut watcher)?.map(|execution| Rc::new(Ok(execution)));
        let root = paused
            .frame(0)
            .zip(trail.stack.first())
            .map(|(frame, it)| (frame.call.address, it.program.clone()));
        let run =
            Run { evm: Rc::new(RefCell::new(evm)), known, paused, trail, ledger, root, result };
        Ok(Self::new(Vm::Evm, Box::new(run), catalogue, maps))
    }
}

impl<D: Database + 'static> Machine for Run<D> {
    fn fork(&self) -> Box<dyn Machine> {
        Box::new(Self {
            evm: self.evm.clone(),
            known: self.known.clone(),
            paused: self.paused.clone(),
            trail: self.trail.clone(),
            ledger: self.ledger.clone(),
            root: self.root.clone(),
            result: self.result.clone(),
        })
    }

    fn size(&self) -> usize {
        self.paused.size() + self.trail.size() + size_of_val(&self.ledger.emitters.by_log[..])
    }

    fn trail(&self) -> &Trail {
        &self.trail
    }

    fn run(&mut self, observer: Observer<'_>) {
        if self.result.is_some() {
            return;
        }
        let Self { known, trail, ledger, .. } = self;
        let mut watcher = Watcher { known, trail, ledger, observer, has_stepped: false };
        let Some(result) = self.evm.borrow_mut().resume(&mut self.paused, &mut watcher).transpose()
        else {
            return;
        };
        trail.truncate(0);
        trail.starts_line = false;
        trail.set_gas_used(result.as_ref().map_or(0, |it| it.gas.execution));
        self.result = Some(Rc::new(result));
        observer(trail);
    }

    fn gas_left(&self) -> u64 {
        let running = self.paused.frame(self.paused.depth().wrapping_sub(1));
        running.map_or(self.ledger.budget.saturating_sub(self.trail.gas_used), |it| it.gas_left)
    }

    fn scopes(&self, depth: usize) -> Vec<Scope> {
        scopes::all(self, depth)
    }

    fn ending(&self) -> Option<Ending> {
        let execution = match &**self.result.as_ref()? {
            Ok(execution) => execution,
            Err(error) => {
                let text = format!("the machine failed: {error}");
                return Some(Ending {
                    text,
                    is_failure: true,
                    gas_used: self.trail.gas_used,
                    other_gas: Vec::new(),
                });
            }
        };
        let (gas, tx) = (execution.gas, self.paused.transaction());
        let parts = [
            ("intrinsic", gas.intrinsic as i64),
            ("precompile", (gas.execution - self.trail.gas_used) as i64),
            ("refund", -(gas.refund as i64)),
            ("calldata floor", (gas.total() + gas.refund - gas.intrinsic - gas.execution) as i64),
        ];
        let result = self.known.contracts.result(
            self.ledger.outermost,
            tx.input.first_chunk().copied(),
            tx.to.is_create(),
            &execution.outcome,
        );
        Some(Ending {
            text: match execution.is_success() {
                true if result.is_empty() => "success".to_owned(),
                true => format!("success: {result}"),
                false => result,
            },
            is_failure: !execution.is_success(),
            gas_used: gas.total(),
            other_gas: parts.to_vec(),
        })
    }
}
