//! Saving the state and going back to it.

use std::{collections::BTreeMap, sync::Arc};

use alloy_primitives::U256;
use anyhow::Result;
use pila_evm::LoadedState;

use super::{
    CHEATS, Environment, FAILED_SLOT,
    chains::Chains,
    table::{Context, Table},
};
use crate::state::State;

/// A chain in the middle of a transaction: the database, and the transaction's changes to it.
#[derive(Clone, Default)]
pub(super) struct ChainState {
    pub database: State,
    pub loaded: LoadedState,
    pub environment: Environment,
}

#[derive(Clone, Default)]
pub(super) struct Snapshots {
    by_id: BTreeMap<U256, Arc<(ChainState, Chains)>>,
    next_id: U256,
}

impl Context<'_, '_, '_> {
    pub(super) fn save_chain(&self) -> ChainState {
        let environment = self.hook.cheats.environment.clone();
        ChainState { database: self.hook.database.get(), loaded: self.state.loaded(), environment }
    }

    pub(super) fn restore_chain(&mut self, saved: &ChainState) -> Result<()> {
        self.hook.replace_database(saved.database.clone());
        self.state.restore(&saved.loaded)?;
        self.change_environment(|it| it.clone_from(&saved.environment))
    }

    fn revert_to(&mut self, id: U256) -> Result<bool> {
        let Some(snapshot) = self.hook.cheats.snapshots.by_id.get(&id).cloned() else {
            return Ok(false);
        };
        // Going back must not hide that an assertion has failed.
        self.hook.observed.is_flagged |= !self.state.storage(CHEATS, FAILED_SLOT)?.is_zero();
        self.hook.cheats.chains.clone_from(&snapshot.1);
        self.restore_chain(&snapshot.0).map(|()| true)
    }

    fn delete_snapshot(&mut self, id: U256) -> bool {
        self.hook.cheats.snapshots.by_id.remove(&id).is_some()
    }
}

/// Each has an older name too.
pub(super) fn register(table: &mut Table) {
    for name in ["snapshotState", "snapshot"] {
        table.add(name, |cx, (): ()| {
            let snapshot = Arc::new((cx.save_chain(), cx.hook.cheats.chains.clone()));
            let Snapshots { by_id, next_id } = &mut cx.hook.cheats.snapshots;
            let id = std::mem::replace(next_id, *next_id + U256::ONE);
            by_id.insert(id, snapshot);
            Ok(id)
        });
    }
    for name in ["revertToState", "revertTo"] {
        table.add(name, |cx, (id,): (U256,)| cx.revert_to(id));
        table.add(&format!("{name}AndDelete"), |cx, (id,): (U256,)| {
            Ok(cx.revert_to(id)? && cx.delete_snapshot(id))
        });
    }
    for name in ["deleteStateSnapshot", "deleteSnapshot"] {
        table.add(name, |cx, (id,): (U256,)| Ok(cx.delete_snapshot(id)));
        table.add(&format!("{name}s"), |cx, (): ()| {
            cx.hook.cheats.snapshots.by_id.clear();
            Ok(())
        });
    }
}
