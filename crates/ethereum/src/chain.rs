//! A chain in a store: reading its ledger, and committing a new one.

use std::sync::Arc;

use alloy_primitives::B256;
use pila_store::{Store, View};

use crate::{
    Error, Ledger, Remote, Result, Spec, State,
    keys::STATE,
    ledger::{read_head, read_spec},
    state::{CodeCache, remove_all_codes, update_tries},
};

/// The Ethereum chain of a store. Any number of threads may read it; writers take turns.
pub struct Chain {
    store: Arc<Store>,
    remote: Option<Arc<dyn Remote>>,
    codes: Arc<CodeCache>,
    interrupt: Option<Interrupt>,
}

/// Is polled while a transaction runs, and stops it by failing.
pub(crate) type Interrupt = Arc<dyn Fn(u64) -> Result<()> + Send + Sync>;

/// The head's hash and the state's version, which together tell any two ledgers apart.
fn position(view: &View) -> Result<(B256, u64)> {
    let version = STATE.version(view)?;
    Ok((if version == 0 { B256::ZERO } else { read_head(view)?.hash() }, version))
}

impl Chain {
    /// The chain in `store`, which may have none yet. A fork needs its `remote`.
    pub fn new(store: Arc<Store>, remote: Option<Arc<dyn Remote>>) -> Self {
        Self { store, remote, codes: Arc::default(), interrupt: None }
    }

    /// Has every EVM on this chain's states poll `interrupt`, as [`pila_evm::Evm::with_interrupt`]
    /// describes. Its error, usually [`Error::Interrupted`], becomes that of the run.
    #[must_use]
    pub fn with_interrupt(
        self,
        interrupt: impl Fn(u64) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { interrupt: Some(Arc::new(interrupt)), ..self }
    }

    /// The store.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Whether there is no genesis block yet.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(STATE.version(&self.store.latest())? == 0)
    }

    /// Everything committed so far. Writers start from this.
    pub fn latest(&self) -> Result<Ledger> {
        self.ledger(self.store.latest())
    }

    /// The ledger as of the last sync, which a crash cannot take back. Show clients only this one.
    pub fn synced(&self) -> Result<Ledger> {
        self.ledger(self.store.synced())
    }

    /// An empty state for the genesis of a new chain. Once committed, that replaces any chain there is.
    pub fn begin(&self, spec: Spec) -> Result<State> {
        let mut view = self.store.latest();
        let origin = position(&view)?;
        let removed = STATE.rewind(&mut view, 0)?;
        update_tries(&mut view, &removed)?;
        remove_all_codes(&mut view)?;
        let mut ledger = Ledger {
            view,
            spec: spec.clone().into(),
            head: Arc::default(),
            remote: self.pinned_remote(),
            codes: self.codes.clone(),
            interrupt: self.interrupt.clone(),
            origin,
        };
        ledger.remove_blocks(0)?;
        let mut state = ledger.into_state();
        state.set_spec(spec);
        Ok(state)
    }

    /// Makes a ledger the chain, whole or not at all. It must come from the latest one, and is
    /// durable after [`Store::sync`].
    pub fn commit(&self, ledger: Ledger) -> Result<()> {
        if position(&self.store.latest())? != ledger.origin {
            return Err(Error::Stale);
        }
        Ok(self.store.commit(ledger.view)?)
    }

    fn pinned_remote(&self) -> Option<Arc<dyn Remote>> {
        self.remote.as_ref().map(|remote| remote.pinned().unwrap_or_else(|| remote.clone()))
    }

    fn ledger(&self, view: View) -> Result<Ledger> {
        let spec = read_spec(&view, None)?;
        let head = read_head(&view)?;
        let origin = (head.hash(), STATE.version(&view)?);
        Ok(Ledger {
            view,
            spec,
            head,
            remote: self.pinned_remote(),
            codes: self.codes.clone(),
            interrupt: self.interrupt.clone(),
            origin,
        })
    }
}
