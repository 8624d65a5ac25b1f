//! The N3 transactions that wait for a block. Each has passed [`Ledger::verify`].

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet, VecDeque},
    time::{Duration, Instant},
};

use pila_neo::{
    Encoding,
    n3::{Attribute, Ledger, Rejection, Settings, Transaction},
};
use pila_neo_format::{Hash160, Hash256};

use crate::{MempoolError, Result, limits};

#[derive(Default)]
pub(crate) struct NeoMempool {
    entries: HashMap<Hash256, Entry>,
    /// The fees of each sender's entries, in datoshi.
    pooled_fees: HashMap<Hash160, u64>,
    size: u64,
    arrivals: u64,
    /// The transactions that ran for too long, oldest first. Other nodes may still relay them.
    banned: VecDeque<Hash256>,
}

struct Entry {
    tx: Transaction,
    size: usize,
    arrival: u64,
    last_broadcast: Instant,
}

impl Entry {
    /// A key for sorting: high priority first, then the fee for a byte, then the order of arrival.
    fn rank(&self) -> impl Ord + use<> {
        let is_urgent = self.tx.attributes.contains(&Attribute::HighPriority);
        (Reverse((is_urgent, self.tx.network_fee / self.size as u64)), self.arrival)
    }
}

fn fees(tx: &Transaction) -> u64 {
    tx.system_fee.saturating_add(tx.network_fee)
}

impl NeoMempool {
    pub(crate) fn find(&self, hash: Hash256) -> Option<&Transaction> {
        self.entries.get(&hash).map(|entry| &entry.tx)
    }

    pub(crate) fn hashes(&self) -> Vec<Hash256> {
        self.ranked().into_iter().map(|(hash, _)| *hash).collect()
    }

    fn ranked(&self) -> Vec<(&Hash256, &Entry)> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_cached_key(|(_, entry)| entry.rank());
        entries
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The GAS that the scripts and the witnesses may burn, up to a block's limit.
    pub(crate) fn total_fees(&self) -> u64 {
        let all: u64 =
            self.entries.values().map(|entry| fees(&entry.tx)).fold(0, u64::saturating_add);
        all.min(Settings::MAX_SYSTEM_FEE)
    }

    pub(crate) fn check_is_new(&self, hash: Hash256) -> Result<()> {
        match self.find(hash) {
            Some(_) => Err(MempoolError::NeoAlreadyKnown.into()),
            None => Ok(()),
        }
    }

    /// `ledger` may be later than the one on which the transaction was verified.
    pub(crate) fn add(&mut self, ledger: &Ledger, tx: Transaction) -> Result<()> {
        let hash = tx.hash();
        let size = tx.to_bytes().len();
        let sender = tx.sender();
        self.check_is_new(hash)?;
        let needed = self.pooled_fees.get(&sender).unwrap_or(&0).saturating_add(fees(&tx));
        let balance = ledger.gas_balance(sender)?;
        if ledger.has_mined(hash)? {
            return Err(pila_neo::Error::from(Rejection::Known).into());
        } else if balance < needed.into() {
            return Err(pila_neo::Error::from(Rejection::Funds { balance, needed }).into());
        } else if self.entries.len() >= limits::NEO_POOL_LENGTH
            || self.size + size as u64 > limits::POOL_SIZE
        {
            return Err(MempoolError::NeoFull.into());
        }
        self.insert(tx);
        Ok(())
    }

    /// Adds a transaction that was admitted before.
    pub(super) fn insert(&mut self, tx: Transaction) {
        let (hash, size) = (tx.hash(), tx.to_bytes().len());
        let pooled_fees = self.pooled_fees.entry(tx.sender()).or_default();
        *pooled_fees = pooled_fees.saturating_add(fees(&tx));
        self.size += size as u64;
        self.arrivals += 1;
        self.entries.insert(
            hash,
            Entry { tx, size, arrival: self.arrivals, last_broadcast: Instant::now() },
        );
    }

    pub(crate) fn remove(&mut self, hash: Hash256) {
        let Some(Entry { tx, size, .. }) = self.entries.remove(&hash) else { return };
        self.size -= size as u64;
        let pooled_fees =
            self.pooled_fees.remove(&tx.sender()).unwrap_or(0).saturating_sub(fees(&tx));
        self.pooled_fees.extend((pooled_fees > 0).then_some((tx.sender(), pooled_fees)));
    }

    /// Removes a transaction and refuses it from now on. As many bans are kept as the mempool has room.
    pub(crate) fn ban(&mut self, hash: Hash256) {
        self.remove(hash);
        if self.banned.len() >= limits::NEO_POOL_LENGTH {
            self.banned.pop_front();
        }
        self.banned.push_back(hash);
    }

    pub(crate) fn is_banned(&self, hash: Hash256) -> bool {
        self.banned.contains(&hash)
    }

    /// The best that fit a block together, with their fees within its limit.
    pub(crate) fn best(&self) -> Vec<Transaction> {
        let mut room = limits::BLOCK_SIZE;
        let mut fee_room = Settings::MAX_SYSTEM_FEE;
        let take = |(_, Entry { tx, size, .. }): (_, &Entry)| {
            (room, fee_room) = (room.checked_sub(*size)?, fee_room.checked_sub(tx.system_fee)?);
            Some(tx.clone())
        };
        self.ranked()
            .into_iter()
            .filter_map(take)
            .take(Settings::MAX_TRANSACTIONS_PER_BLOCK)
            .collect()
    }

    /// Up to `count` transactions of about `most_bytes` in all, which were last broadcast `delay` ago or more.
    pub(crate) fn due_for_rebroadcast(
        &mut self,
        delay: Duration,
        count: usize,
        most_bytes: usize,
    ) -> Vec<Transaction> {
        let now = Instant::now();
        let mut size = 0;
        let due = self.entries.values_mut().filter(|entry| now - entry.last_broadcast >= delay);
        let rebroadcast = |entry: &mut Entry| {
            (size < most_bytes).then(|| {
                (size, entry.last_broadcast) = (size + entry.size, now);
                entry.tx.clone()
            })
        };
        due.take(count).map_while(rebroadcast).collect()
    }
}

/// Those of the `candidates` that can be in the next block together, until it `is_late`. One that is no longer
/// valid goes to `refuse`. One that conflicts with an earlier candidate is left for a later block to refuse.
pub(crate) fn choose(
    ledger: &Ledger,
    candidates: Vec<Transaction>,
    is_late: impl Fn() -> bool,
    mut refuse: impl FnMut(&Transaction, pila_neo::Error) -> Result<()>,
) -> Result<Vec<Transaction>> {
    let mut pooled_fees = HashMap::<_, u64>::new();
    let (mut hashes, mut ruled_out, mut answered) =
        (HashSet::new(), HashSet::new(), HashSet::new());
    let mut chosen = Vec::new();
    for tx in candidates {
        let hash = tx.hash();
        let clashes = |attribute: &Attribute| match attribute {
            Attribute::Conflicts(other) => hashes.contains(other),
            Attribute::OracleResponse { id, .. } => answered.contains(id),
            _ => false,
        };
        if ruled_out.contains(&hash) || tx.attributes.iter().any(clashes) {
            continue;
        }
        let so_far = pooled_fees.entry(tx.sender()).or_default();
        if let Err(error) = ledger.reverify(&tx, *so_far) {
            refuse(&tx, error)?;
        } else {
            *so_far += fees(&tx);
            hashes.insert(hash);
            for attribute in &tx.attributes {
                match attribute {
                    Attribute::Conflicts(other) => _ = ruled_out.insert(*other),
                    Attribute::OracleResponse { id, .. } => _ = answered.insert(*id),
                    _ => {}
                }
            }
            chosen.push(tx);
        }
        if is_late() {
            break;
        }
    }
    Ok(chosen)
}
