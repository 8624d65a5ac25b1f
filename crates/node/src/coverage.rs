//! Counting the instructions that a node runs on either chain, and keeping the line tables of deployed code.
//! The node does not read those tables: its user maps the counts to lines.

use std::{collections::HashMap, mem};

use alloy_primitives::{Bytes, keccak256};
use pila_ethereum::tracers::InstructionCounter;
use pila_evm::{Database, Evm, TransactError, Transaction};
use pila_neo::Steppable;
use pila_neovm::{Script, State};
use serde_json::value::RawValue;

use crate::{
    Event, Node, Result, interrupt,
    jsonrpc::{Reply, Request, reply},
    shared::Shared,
};

/// The prefix of stored line tables. It is followed by the hash of a table's JSON.
const LINE_TABLES: &[u8] = b"nl";

/// A counted NeoVM run asks whether to stop after this many instructions.
const STEPS_BETWEEN_POLLS: u64 = 1 << 12;

/// How often each instruction of some code has run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstructionCounts {
    /// Whether the code is the EVM's, and not NeoVM's.
    pub is_evm: bool,
    /// The code as it ran: on the EVM with its immutables, or as init code with its arguments.
    pub code: Bytes,
    /// The counts, by position.
    pub counts: HashMap<u32, u64>,
}

/// The counts of one NeoVM run, by the index of each piece of code that it has met.
#[derive(Default)]
struct RunCounts {
    indices: HashMap<Bytes, usize>,
    counts: Vec<HashMap<u32, u64>>,
}

impl RunCounts {
    fn index_of(&mut self, code: &[u8]) -> usize {
        self.indices.get(code).copied().unwrap_or_else(|| {
            self.indices.insert(code.to_vec().into(), self.counts.len());
            self.counts.push(HashMap::new());
            self.counts.len() - 1
        })
    }

    fn count(&mut self, code: usize, position: usize) {
        *self.counts[code].entry(position as u32).or_default() += 1;
    }

    fn into_event(mut self) -> Event {
        let of_code = |(code, index): (Bytes, usize)| InstructionCounts {
            is_evm: false,
            code,
            counts: mem::take(&mut self.counts[index]),
        };
        Event::Instructions(self.indices.into_iter().map(of_code).collect())
    }
}

/// Counts the instructions of an Ethereum transaction, and leaves the state as it was.
pub(crate) fn of_evm<D: Database>(
    evm: &mut Evm<D>,
    tx: &Transaction,
) -> Result<Event, TransactError> {
    let mut counter = InstructionCounter::default();
    evm.trace(tx, &mut counter)?;
    let counts = counter.into_counts().map(|(code, counts)| InstructionCounts {
        is_evm: true,
        code,
        counts: counts.collect(),
    });
    Ok(Event::Instructions(counts.collect()))
}

impl Shared {
    /// Counts the instructions of an Ethereum call, if the node counts any.
    pub(crate) fn count_evm<D: Database>(
        &self,
        evm: &mut Evm<D>,
        tx: &Transaction,
    ) -> Result<(), TransactError> {
        if self.counts_instructions {
            self.emit(of_evm(evm, tx)?);
        }
        Ok(())
    }

    /// Runs NeoVM until it ends or the request is stopped. If the node counts instructions, it steps.
    pub(crate) fn run_neovm(&self, run: &mut dyn Steppable) {
        if self.counts_instructions {
            let mut counts = RunCounts::default();
            let mut running: Option<(Script, Option<usize>)> = None;
            while let vm = run.machine()
                && vm.state() == State::Running
                && let Some(context) = vm.depth().checked_sub(1).and_then(|last| vm.context(last))
                && !(vm.steps().is_multiple_of(STEPS_BETWEEN_POLLS) && interrupt::should_stop())
            {
                // A transaction's own script is new each time, and has no source.
                let is_contract = || {
                    run.host_view()
                        .script(vm, vm.depth() - 1)
                        .is_some_and(|it| it.manifest.is_some())
                };
                let known = running
                    .take()
                    .filter(|(script, _)| std::ptr::eq(&script[..], &context.script[..]));
                let (script, code) = known.unwrap_or_else(|| {
                    (context.script.clone(), is_contract().then(|| counts.index_of(context.script)))
                });
                code.inspect(|&code| counts.count(code, context.position));
                running = Some((script, code));
                run.step();
            }
            self.emit(counts.into_event());
        }
        run.run_until(&interrupt::should_stop);
    }

    /// `pila_addLineTables`, on either chain's port.
    pub(crate) fn add_line_tables<N>(&self, request: &Request<'_, N>) -> Reply {
        let mut view = self.store.latest();
        for table in request.required::<Vec<Box<RawValue>>>(0)? {
            view.set(
                [LINE_TABLES, keccak256(table.get()).as_slice()].concat(),
                table.get().to_owned(),
            );
        }
        self.store.commit(view)?;
        self.store.sync()?;
        reply(true)
    }
}

impl Node {
    /// The JSON of each line table that a client has stored with the chains.
    pub fn line_tables(&self) -> Result<Vec<pila_store::Bytes>> {
        self.shared.store.latest().scan(LINE_TABLES).map(|entry| Ok(entry?.1)).collect()
    }
}
