//! Running the same scripts with a contract's deployed build and with an update of it. Nothing is
//! stored.

use std::sync::Arc;

use pila_neo_format::Hash160;

use super::{
    Block, Contract, Invocation, Ledger, Run, natives::management, persistence::Persisting,
};
use crate::{Error, Result, ShouldStop, storage::Storage};

/// An update that has been run as a test invocation.
pub struct Rehearsal<'a> {
    ledger: &'a Ledger,
    update: Invocation,
    /// The state that the update leaves.
    updated: Storage,
    contract: Arc<Contract>,
    should_stop: ShouldStop<'a>,
}

/// How an update's own test invocation ended.
pub enum RehearsalStart<'a> {
    /// It halted, and the contract is still deployed.
    Updated(Box<Rehearsal<'a>>),
    /// It faulted with this message, or left the contract as it was.
    Failed(String),
}

impl Ledger {
    /// Runs the invocation that updates a contract, with whatever its `_deploy` does to the storage.
    pub fn rehearse<'a>(
        &'a self,
        contract: Hash160,
        update: Invocation,
        should_stop: ShouldStop<'a>,
    ) -> Result<RehearsalStart<'a>> {
        let old_counter = self.contract(contract)?.map(|old| old.update_counter);
        let (updated, run, _) =
            self.invoke_on(self.storage(), &update, &mut |run| run.run_until(should_stop));
        let new = Contract::load(&updated, contract)
            .filter(|new| Some(new.update_counter) != old_counter);
        updated.check()?;
        Ok(match (run.execution.fault, new) {
            (None, Some(contract)) => RehearsalStart::Updated(Box::new(Rehearsal {
                ledger: self,
                update,
                updated,
                contract,
                should_stop,
            })),
            (Some(fault), _) => RehearsalStart::Failed(fault),
            (None, None) => {
                RehearsalStart::Failed("its method update left the contract as it was".to_owned())
            }
        })
    }
}

impl Rehearsal<'_> {
    /// Runs a test invocation before the update and after it.
    pub fn call(&self, invocation: &Invocation) -> Result<[Run; 2]> {
        let run_on = |storage| {
            let (storage, run, _) = self
                .ledger
                .invoke_on(storage, invocation, &mut |run| run.run_until(self.should_stop));
            storage.check().map(|()| run)
        };
        Ok([run_on(self.ledger.storage())?, run_on(self.updated.clone())?])
    }

    /// Runs a block's transaction as it ran, and as if the update had come just before it. `parent` is
    /// the ledger before that block. Both runs get the update's limit of GAS, as a dearer build is no
    /// wrong one.
    pub fn transaction(&self, parent: &Ledger, block: &Block, index: usize) -> Result<[Run; 2]> {
        let tx = block
            .transactions
            .get(index)
            .ok_or_else(|| Error::Block("it lacks the transaction".to_owned()))?;
        let persisting = Persisting { settings: &parent.settings, block };
        let before = persisting.run_up_to(parent.storage(), index, self.should_stop)?;
        let gas_limit = self.update.gas_limit.max(tx.system_fee);
        let run_on = |storage| {
            let (storage, run) = persisting
                .transact_with(storage, tx, gas_limit, &mut |run| run.run_until(self.should_stop));
            storage.check().map(|()| run)
        };
        let updated = self.update_earlier(parent, before.clone(), block.header.timestamp)?;
        Ok([run_on(before)?, run_on(updated)?])
    }

    /// Applies the update to an earlier state. If it fails there, for instance because the contract had
    /// another owner, only the code is replaced.
    fn update_earlier(&self, ledger: &Ledger, storage: Storage, timestamp: u64) -> Result<Storage> {
        let update = Invocation { timestamp, ..self.update.clone() };
        let (updated, ..) =
            ledger.invoke_on(storage.clone(), &update, &mut |run| run.run_until(self.should_stop));
        let new = &self.contract;
        let has_new_build = Contract::load(&updated, new.hash).is_some_and(|own| own == *new);
        updated.check()?;
        if has_new_build {
            return Ok(updated);
        }
        let manifest = new.manifest.to_json();
        ledger.run_natives(storage, |ic| {
            management::set_code(ic, new.hash, &new.nef_bytes(), Some(manifest.as_bytes()))
        })
    }
}
