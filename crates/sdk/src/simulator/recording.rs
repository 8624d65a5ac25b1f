//! A transaction with the state that it reads, so that it can be explained after the state has moved on.

use anyhow::{Result, ensure};
use pila_artifacts::evm::{Symbols, abi, abi::Reason, session};
use pila_debug::{CallNode, Session};
use pila_ethereum::Reads;
use pila_evm::{Block, Evm, Rules, Transaction};

use super::{KnownContracts, new_evm};

/// A transaction of a [`Simulator`](super::Simulator), apart from it. Reading sources is slow, so that waits
/// until a session is asked for.
pub struct Recording {
    reads: Reads,
    rules: Rules,
    block: Block,
    tx: Transaction,
    known: KnownContracts,
}

impl Recording {
    pub(super) fn new(evm: &Evm, tx: Transaction, known: KnownContracts) -> Result<Self> {
        let (rules, block) = (*evm.rules(), evm.block.clone());
        let reads = Reads::record(&evm.database, |database| {
            new_evm(database, rules, block.clone()).transact(&tx).map(drop)
        })?;
        Ok(Self { reads, rules, block, tx, known })
    }

    /// Decodes the data of a revert, with the errors of the called contract or else of any other.
    pub fn reason(&self, data: &[u8]) -> Option<Reason> {
        let called = self.tx.to.to().and_then(|it| self.known.get(it));
        let mut abis =
            called.into_iter().chain(self.known.values()).filter_map(|it| it.abi.as_deref());
        abi::revert_reason(abis.find(|it| abi::custom_error(it, data).is_some()), data)
    }

    /// The calls to contracts, in the order in which they start. The first is the transaction's own.
    pub fn calls(&self) -> Result<Vec<CallNode>> {
        const STEPS_BETWEEN_CHECKS: u64 = 1 << 20;
        let mut session = self.session()?;
        while let (steps, false) = session.length() {
            ensure!(!pila_node::is_told_to_stop(), "it was stopped");
            session.explore_to(steps + STEPS_BETWEEN_CHECKS);
        }
        ensure!(session.omitted_calls() == 0, "it makes too many calls to trace");
        Ok(session.calls().iter().filter(|it| it.is_external).cloned().collect())
    }

    /// A session before the transaction's first step.
    pub fn session(&self) -> Result<Session> {
        let database = self.reads.in_memory();
        let sender = self.tx.sender;
        let created = sender.create(database.get(sender).map_or(0, |it| it.nonce));
        let mut symbols = Symbols::default();
        for (&address, known) in self.known.iter() {
            if database.get(address).is_some() || (self.tx.to.is_create() && address == created) {
                known.build.iter().for_each(|build| build.add_symbols_to(&mut symbols));
                symbols.set_abi(address, known.abi.as_deref(), None);
            }
        }
        let evm = Evm::new(database).with_rules(self.rules).with_block(self.block.clone());
        session(evm, self.tx.clone(), symbols.into_contracts())
    }
}
