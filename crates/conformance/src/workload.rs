//! Workloads to time: the cases of state tests, and NeoVM scripts.
//!
//! On the EVM, a run validates and executes the transaction and builds its changes and logs, over state
//! in memory that is never committed. Between runs the EVM keeps only the tier-up counters and the
//! translations of code that existed before the transaction. A NeoVM script gets a new machine for each
//! run, and is decoded again.

use std::hint::black_box;

use pila_neo::bare;
use pila_neo_format::Dialect;
use pila_neovm::Script;

use crate::{
    statetest::{self, Case},
    timing::Task,
};

/// Something that was checked to give the right result, and is ready to be timed.
pub struct Workload<'a> {
    /// The gas, or datoshi, of one run.
    pub gas: u64,
    /// Makes one run.
    pub task: Task<'a>,
}

/// Why something is not timed.
pub enum Untimed {
    /// There is nothing to time, for this reason.
    Skipped(String),
    /// It gives a wrong result, or faults.
    Failed(String),
}

impl<'a> Workload<'a> {
    /// Checks a state test's case.
    pub fn of_case(case: &Case<'a>) -> Result<Self, Untimed> {
        let fork = statetest::fork_of(case).map_err(Untimed::Skipped)?;
        let mut evm = case.evm(fork);
        let result = case.transaction().and_then(|tx| Ok(evm.transact(&tx)?));
        if let Some(failure) = case.check_result(fork, &result).failure {
            return Err(Untimed::Failed(failure));
        }
        let (Ok(tx), Ok(execution)) = (case.transaction(), result) else {
            return Err(Untimed::Skipped(
                "its transaction is rejected, as it should be".to_owned(),
            ));
        };
        let task = Box::new(move || drop(black_box(evm.transact(black_box(&tx)))));
        Ok(Self { gas: execution.gas_used(), task })
    }

    /// Checks that a NeoVM script halts within `gas_limit` datoshi.
    pub fn of_script(dialect: Dialect, script: Script, gas_limit: u64) -> Result<Self, Untimed> {
        let run = move || bare::run(dialect, black_box(script.clone()), gas_limit, None);
        let vm = run();
        if let Some(fault) = vm.fault() {
            return Err(Untimed::Failed(fault.to_string()));
        }
        Ok(Self { gas: vm.gas_consumed(), task: Box::new(move || drop(black_box(run()))) })
    }
}
