//! Putting a development node's N3 transactions in blocks: each at once, or from a mempool.
//!
//! The mempool is stored, so a transaction that a client was told of survives a crash. The copy in memory
//! ranks its transactions, and changes only while the chain's writer lock is held.

use alloy_primitives::{B64, Bytes};
use pila_neo::{
    Encoding,
    n3::{Impersonated, Ledger, Rejection, Transaction},
};
use pila_neo_format::{Hash160, Hash256};
use pila_store::View;
use serde::{Deserialize, Serialize};

use super::{
    NeoNode, now,
    pool::{self, NeoMempool},
    report,
};
use crate::{Error, Event, Result, interrupt};

/// The prefix of the pooled transactions. It is followed by a transaction's hash.
const POOLED: &[u8] = b"nq";

/// A pooled transaction, as it is stored.
#[derive(Serialize, Deserialize)]
struct Pooled {
    /// When it arrived, in nanoseconds since 1970.
    arrival: u128,
    /// Its signers whose witnesses were not checked.
    impersonated: Vec<Hash160>,
    tx: Bytes,
}

fn pooled_key(hash: Hash256) -> Vec<u8> {
    [POOLED, &hash.0].concat()
}

impl Pooled {
    fn read(view: &View, hash: Hash256) -> Result<Option<Self>> {
        Ok(view.get(&pooled_key(hash))?.map(|json| serde_json::from_slice(&json)).transpose()?)
    }

    fn transaction(&self) -> Result<Transaction> {
        Transaction::from_bytes(&self.tx).map_err(Error::internal)
    }
}

/// The stored mempool.
pub(super) fn read_pool(view: &View) -> Result<NeoMempool> {
    let read = |entry: Result<(_, pila_store::Bytes), _>| Ok(serde_json::from_slice(&entry?.1)?);
    let mut stored: Vec<Pooled> = view.scan(POOLED).map(read).collect::<Result<_>>()?;
    stored.sort_by_key(|pooled| pooled.arrival);
    let mut pool = NeoMempool::default();
    for pooled in stored {
        pool.insert(pooled.transaction()?);
    }
    Ok(pool)
}

impl NeoNode {
    /// Takes a client's transaction, whatever the witnesses of the `impersonated` accounts.
    pub(super) fn submit(&self, tx: Transaction, impersonated: Impersonated) -> Result<()> {
        if let Some(mempool) = &self.cluster_mempool {
            return mempool.submit(self, tx);
        }
        self.write(|ledger, events| {
            let signers = tx.signers.iter().map(|signer| signer.account);
            let unchecked = signers.filter(|&account| impersonated.contains(account)).collect();
            let ledger = ledger.impersonating(impersonated);
            let ledger = if self.mining.is_automatic() {
                self.seal(ledger, vec![tx], events)?
            } else {
                self.add_to_pool(ledger, tx, unchecked)?
            };
            Ok((ledger, ()))
        })
    }

    fn add_to_pool(
        &self,
        mut ledger: Ledger,
        tx: Transaction,
        impersonated: Vec<Hash160>,
    ) -> Result<Ledger> {
        let hash = tx.hash();
        self.pool.lock().check_is_new(hash)?;
        ledger.verify_until(&tx, 0, &interrupt::should_stop)?;
        let arrival = std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos());
        let pooled = Pooled { arrival, impersonated, tx: tx.to_bytes().into() };
        ledger.view_mut().set(pooled_key(hash), serde_json::to_vec(&pooled)?);
        self.pool.lock().add(&ledger, tx)?;
        Ok(ledger)
    }

    /// A transaction that waits for a block, and a ledger that has it if it waits no longer.
    pub(super) fn find_pooled(&self, hash: Hash256) -> Result<(Option<Transaction>, Ledger)> {
        // A cluster's mempool is read first, as a transaction leaves it only once its block can be seen.
        let in_cluster = self.cluster_mempool.as_ref().and_then(|mempool| mempool.find(hash));
        let view = self.shared.store.synced();
        let stored = Pooled::read(&view, hash)?.map(|pooled| pooled.transaction()).transpose()?;
        Ok((in_cluster.or(stored), self.ledger_in(view)?))
    }

    /// The pooled transactions' hashes, in the order in which blocks would take them.
    pub(super) fn pooled_hashes(&self) -> Vec<Hash256> {
        self.cluster_mempool.as_ref().map_or_else(|| self.pool.lock().hashes(), |it| it.hashes())
    }

    /// Makes a block of these transactions, at the chain's time. If the request that sent them is
    /// stopped, there is no block.
    pub(super) fn seal(
        &self,
        ledger: Ledger,
        transactions: Vec<Transaction>,
        events: &mut Vec<Event>,
    ) -> Result<Ledger> {
        let hashes = transactions.iter().map(Transaction::hash).collect();
        let time = now(&ledger)?;
        let block =
            ledger.build_signed(&self.validator, transactions, time, B64::random().into())?;
        let (ledger, runs) =
            ledger.execute_with(&block, |_| false, &mut |_, run| self.shared.run_neovm(run))?;
        report(ledger.head().index, hashes, runs, events);
        Ok(ledger)
    }

    /// Makes a block of the best pooled transactions, and drops those that are no longer valid.
    fn mine_block(&self, mut ledger: Ledger, events: &mut Vec<Event>) -> Result<Ledger> {
        let best = self.pool.lock().best();
        let mut impersonated = Impersonated::default();
        for tx in &best {
            let pooled = Pooled::read(ledger.view_mut(), tx.hash())?;
            impersonated.accounts.extend(pooled.into_iter().flat_map(|it| it.impersonated));
        }
        let ledger = ledger.impersonating(impersonated);
        let mut leaving = Vec::new();
        let refuse = |tx: &Transaction, error| {
            let pila_neo::Error::Rejected(rejection) = error else { return Err(Error::Neo(error)) };
            if rejection != Rejection::Known {
                events.push(Event::Warning(format!("dropped {}: {rejection}", tx.hash())));
            }
            leaving.push(tx.hash());
            Ok(())
        };
        let chosen = pool::choose(&ledger, best, || false, refuse)?;
        leaving.extend(chosen.iter().map(Transaction::hash));
        let mut ledger = self.seal(ledger, chosen, events)?;
        for hash in leaving {
            ledger.view_mut().remove(pooled_key(hash));
            self.pool.lock().remove(hash);
        }
        Ok(ledger)
    }

    /// Mines blocks in one commit. `prepare` changes the ledger before each.
    pub(crate) fn mine<E: From<Error>>(
        &self,
        count: u64,
        prepare: impl Fn(Ledger) -> Result<Ledger, E>,
    ) -> Result<(), E> {
        self.write(|first, events| {
            let mine_block = |ledger, _| {
                let ledger = prepare(ledger)?;
                Ok(interrupt::untimed(|| {
                    interrupt::check()?;
                    self.mine_block(ledger, events)
                })?)
            };
            let mined: Result<Ledger, E> = (0..count).try_fold(first, mine_block);
            if mined.is_err() {
                *self.pool.lock() = read_pool(&self.shared.store.latest())?;
            }
            Ok((mined?, ()))
        })
    }

    /// Mines what an earlier run left in the mempool, if transactions no longer wait. A fork may lack
    /// the state that they read, and must start all the same.
    pub(crate) fn resume_mining(&self) {
        while self.mining.is_automatic() && !self.pool.lock().is_empty() {
            if let Err(error) = self.mine::<Error>(1, Ok) {
                let warning = format!("N3's mempool could not be mined: {error}");
                return self.shared.emit(Event::Warning(warning));
            }
        }
    }
}
