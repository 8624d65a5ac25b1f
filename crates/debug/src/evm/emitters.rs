//! Which code emitted each of a transaction's logs. A log names only an account, and under
//! `DELEGATECALL` that account runs another's code.

use alloy_primitives::{Address, Log};
use pila_evm::{
    Call, Database, Evm, Outcome, SYSTEM_ADDRESS, Step, Tracer, TransactError, Transaction,
    opcode::{LOG0, LOG4},
};

use super::{Callee, Contracts};

/// Tracks the emitting code of each log, and drops the entries of reverted calls.
#[derive(Clone, Default)]
pub(super) struct Emitters {
    pub by_log: Vec<Callee>,
    /// For each active call, the number of logs at its start.
    counts: Vec<usize>,
}

impl Emitters {
    pub(super) fn enter(&mut self) {
        self.counts.push(self.by_log.len());
    }

    /// `running` is the code of the innermost call. A log of a transfer of ether comes from no code.
    pub(super) fn log(&mut self, log: &Log, running: Option<Callee>) {
        self.by_log.push(running.filter(|_| log.address != SYSTEM_ADDRESS).unwrap_or_default());
    }

    pub(super) fn exit(&mut self, outcome: &Outcome) {
        if let Some(count) = self.counts.pop().filter(|_| !outcome.is_success()) {
            self.by_log.truncate(count);
        }
    }
}

struct EmitterTracer<'a> {
    contracts: &'a Contracts,
    emitters: Emitters,
    /// For each active call: the address of its code, and the matching contract, which is looked up
    /// at the call's first log.
    calls: Vec<(Address, Option<Callee>)>,
}

impl Tracer for EmitterTracer<'_> {
    fn enter(&mut self, call: &Call<'_>) {
        self.emitters.enter();
        self.calls.push((call.code_address, None));
    }

    fn exit(&mut self, outcome: &Outcome, _gas_used: u64) {
        self.emitters.exit(outcome);
        self.calls.pop();
    }

    fn step(&mut self, step: &Step<'_>) {
        if let (LOG0..=LOG4, Some((address, callee))) = (step.opcode, self.calls.last_mut()) {
            callee.get_or_insert_with(|| self.contracts.callee(*address, step.code));
        }
    }

    fn log(&mut self, log: &Log) {
        self.emitters.log(log, self.calls.last().and_then(|(_, callee)| *callee));
    }
}

impl Contracts {
    /// Runs a transaction, and decodes each of its logs with the ABI of the code that emitted it.
    pub fn events<D: Database>(
        &self,
        evm: &mut Evm<D>,
        tx: &Transaction,
    ) -> Result<Vec<Option<String>>, TransactError> {
        let mut tracer =
            EmitterTracer { contracts: self, emitters: Emitters::default(), calls: Vec::new() };
        let logs = evm.trace(tx, &mut tracer)?.logs;
        let decode = |(log, emitter)| self.abi.as_ref()?.event(emitter, log);
        Ok(logs.iter().zip(tracer.emitters.by_log).map(decode).collect())
    }
}
