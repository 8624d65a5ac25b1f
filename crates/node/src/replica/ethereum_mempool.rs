//! The Ethereum transactions that wait on a cluster's node.

use std::{
    collections::{BTreeMap, HashMap},
    time::Instant,
};

use alloy_consensus::Transaction;
use alloy_primitives::{Address, B256, U256};
use alloy_rlp::Encodable;
use pila_ethereum::{Ledger, SignedTransaction};
use pila_evm::InvalidTransaction;

use super::mempools::{REBROADCAST_COUNT, REBROADCAST_DELAY, REBROADCAST_SIZE};
use crate::{
    Event, MiningPolicy, Result,
    ethereum::mempool::{Admission, PooledTransaction, check_room},
};

#[derive(Default)]
pub(crate) struct EthereumMempool {
    /// Each sender's transactions. No queue is empty.
    queues: BTreeMap<Address, Queue>,
    by_hash: HashMap<B256, (Address, u64)>,
    size: u64,
    arrivals: u64,
}

#[derive(Default)]
struct Queue {
    /// The sender's nonce in the last ledger that the mempool saw.
    nonce: u64,
    by_nonce: BTreeMap<u64, Entry>,
}

struct Entry {
    pooled: PooledTransaction,
    /// The most that it can cost.
    cost: U256,
    last_broadcast: Instant,
}

impl Queue {
    fn first_gap(&self, from: u64) -> u64 {
        let nonces = self.by_nonce.range(from..).map(|(nonce, _)| *nonce);
        from + nonces.zip(from..=u64::MAX).take_while(|(own, next)| own == next).count() as u64
    }

    fn has_gap(&self) -> bool {
        let last = self.by_nonce.last_key_value().map_or(0, |(nonce, _)| *nonce);
        last.saturating_sub(self.nonce) >= self.by_nonce.len() as u64
    }
}

impl EthereumMempool {
    pub(crate) fn find(&self, hash: B256) -> Option<&PooledTransaction> {
        let (sender, nonce) = self.by_hash.get(&hash)?;
        self.at(*sender, *nonce)
    }

    fn at(&self, sender: Address, nonce: u64) -> Option<&PooledTransaction> {
        Some(&self.queues.get(&sender)?.by_nonce.get(&nonce)?.pooled)
    }

    /// The transactions of one sender or of all, by sender and then by nonce.
    pub(crate) fn list(&self, sender: Option<Address>) -> Vec<PooledTransaction> {
        let senders = sender.unwrap_or(Address::ZERO)..=sender.unwrap_or(Address::repeat_byte(255));
        let entries = self.queues.range(senders).flat_map(|(_, queue)| queue.by_nonce.values());
        entries.map(|entry| entry.pooled.clone()).collect()
    }

    pub(super) fn first_gap(&self, sender: Address, from: u64) -> u64 {
        self.queues.get(&sender).map_or(from, |queue| queue.first_gap(from))
    }

    /// Whether some transaction has its sender's next nonce. One that is priced below the base fee counts,
    /// because the empty blocks that it causes lower that fee.
    pub(super) fn has_ready(&self) -> bool {
        self.queues.values().any(|queue| queue.by_nonce.contains_key(&queue.nonce))
    }

    pub(super) fn add(
        &mut self,
        ledger: &Ledger,
        tx: SignedTransaction,
        sender: Address,
    ) -> Result<()> {
        let nonce = tx.nonce();
        // The queues count one past a nonce, which must not overflow.
        if nonce == u64::MAX {
            return Err(InvalidTransaction::NonceExhausted.into());
        }
        let old = self.at(sender, nonce);
        let admission = Admission::check(ledger, &tx, sender, old, MiningPolicy::default())?;
        let cost = admission.check_payable(ledger)?;
        let account = admission.account;

        let size = tx.length() as u64;
        let is_new = u64::from(old.is_none());
        let room = |pool: &Self| check_room(pool.by_hash.len() as u64 + is_new, pool.size + size);
        // Transactions behind a nonce gap pay nothing while they wait, so they must not keep others out.
        if room(self).is_err() && nonce <= self.first_gap(sender, account.nonce) {
            self.remove_those_behind_gaps();
        }
        room(self)?;

        self.remove(sender, nonce);
        self.by_hash.insert(*tx.hash(), (sender, nonce));
        (self.size, self.arrivals) = (self.size + size, self.arrivals + 1);
        let pooled = PooledTransaction { sender, arrival: self.arrivals, version: 0, tx };
        let queue = self.queues.entry(sender).or_default();
        queue.nonce = account.nonce;
        queue.by_nonce.insert(nonce, Entry { pooled, cost, last_broadcast: Instant::now() });
        Ok(())
    }

    fn remove_those_behind_gaps(&mut self) {
        let mut evicted = Vec::new();
        for (&sender, queue) in self.queues.iter().filter(|(_, queue)| queue.has_gap()) {
            let behind = queue.by_nonce.range(queue.first_gap(queue.nonce)..);
            evicted.extend(behind.map(|(&nonce, _)| (sender, nonce)));
        }
        evicted.into_iter().for_each(|(sender, nonce)| self.remove(sender, nonce));
    }

    pub(super) fn remove_hash(&mut self, hash: B256) {
        if let Some(&(sender, nonce)) = self.by_hash.get(&hash) {
            self.remove(sender, nonce);
        }
    }

    fn remove(&mut self, sender: Address, nonce: u64) {
        let Some(queue) = self.queues.get_mut(&sender) else { return };
        if let Some(Entry { pooled, .. }) = queue.by_nonce.remove(&nonce) {
            self.by_hash.remove(pooled.tx.hash());
            self.size -= pooled.tx.length() as u64;
        }
        if queue.by_nonce.is_empty() {
            self.queues.remove(&sender);
        }
    }

    /// Removes the transactions that a new ledger has mined, and each sender's next one if the sender can no
    /// longer pay for it.
    pub(super) fn advance(&mut self, ledger: &Ledger, events: &mut Vec<Event>) -> Result<()> {
        let state = ledger.state();
        let mut evicted = Vec::new();
        for (&sender, queue) in &mut self.queues {
            let account = state.info(sender)?.unwrap_or_default();
            queue.nonce = account.nonce;
            evicted
                .extend(queue.by_nonce.range(..account.nonce).map(|(&nonce, _)| (sender, nonce)));
            let next = queue.by_nonce.get(&account.nonce);
            if let Some(Entry { pooled, cost, .. }) = next.filter(|it| it.cost > account.balance) {
                let cause = InvalidTransaction::InsufficientFunds {
                    balance: account.balance,
                    needed: *cost,
                };
                events.push(Event::Warning(format!("dropped {}: {cause}", pooled.tx.hash())));
                evicted.push((sender, account.nonce));
            }
        }
        evicted.into_iter().for_each(|(sender, nonce)| self.remove(sender, nonce));
        Ok(())
    }

    /// The transactions that have waited too long since they were last broadcast, and have no nonce gap
    /// before them.
    pub(super) fn due_for_rebroadcast(&mut self) -> Vec<SignedTransaction> {
        let now = Instant::now();
        let mut size = 0;
        let ready = self.queues.values_mut().flat_map(|queue| {
            let nonces = queue.nonce..queue.first_gap(queue.nonce);
            queue.by_nonce.range_mut(nonces).map(|(_, entry)| entry)
        });
        let due = ready
            .filter(|entry| now - entry.last_broadcast >= REBROADCAST_DELAY)
            .take(REBROADCAST_COUNT);
        let rebroadcast = |entry: &mut Entry| {
            (size < REBROADCAST_SIZE).then(|| {
                (size, entry.last_broadcast) = (size + entry.pooled.tx.length(), now);
                entry.pooled.tx.clone()
            })
        };
        due.map_while(rebroadcast).collect()
    }
}
