//! Filters and subscriptions.
//!
//! They learn of changes by comparing the ledger that they last saw with the synced one. So they
//! hear only of what is on the disk, and a block that is gone can still be read for its logs.

use std::{collections::HashMap, mem, sync::Arc, time::Instant};

use alloy_primitives::{Address, B128, U128};
use alloy_rpc_types_eth::{Filter, Log};
use pila_ethereum::{Ledger, SealedHeader, SignedTransaction};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::mpsc;

use crate::{
    Result, RpcError,
    ethereum::{EthereumNode, rpc::views},
    jsonrpc::Backlog,
    limits,
};

#[derive(Clone)]
pub(crate) enum Topic {
    BlockHashes,
    Headers,
    Logs(Box<Filter>),
    TransactionHashes,
    Transactions,
    /// The topic `syncing`, for which there is never a notification.
    Nothing,
}

enum Destination {
    /// `waiting` is `None` once it has overflowed.
    Filter {
        waiting: Option<Vec<Arc<RawValue>>>,
        size: usize,
        polled: Instant,
    },
    Socket {
        sender: mpsc::UnboundedSender<String>,
        backlog: Arc<Backlog>,
    },
}

struct Watcher {
    topic: Topic,
    destination: Destination,
}

#[derive(Default)]
pub(crate) struct Watchers {
    all: HashMap<U128, Watcher>,
    /// `None` while nobody watches.
    seen: Option<Ledger>,
}

impl Watcher {
    fn is_alive(&self) -> bool {
        match &self.destination {
            Destination::Filter { polled, .. } => polled.elapsed() < limits::FILTER_LIFE,
            Destination::Socket { sender, .. } => !sender.is_closed(),
        }
    }

    fn deliver(&mut self, id: U128, item: &Arc<RawValue>) {
        match &mut self.destination {
            Destination::Filter { waiting, size, .. } => {
                *size += item.get().len();
                match waiting {
                    Some(items) if *size <= limits::BACKLOG_SIZE => items.push(item.clone()),
                    _ => *waiting = None,
                }
            }
            Destination::Socket { sender, backlog } => {
                let message = format!(
                    r#"{{"jsonrpc":"2.0","method":"eth_subscription","params":{{"subscription":"{id:#x}","result":{item}}}}}"#
                );
                backlog.send(sender, message);
            }
        }
    }
}

impl Watchers {
    pub(crate) fn add_filter(
        &mut self,
        node: &EthereumNode,
        topic: Topic,
    ) -> Result<U128, RpcError> {
        self.add(
            node,
            topic,
            Destination::Filter { waiting: Some(Vec::new()), size: 0, polled: Instant::now() },
        )
    }

    /// Watchers hear of the blocks after this one.
    pub(crate) fn last_seen_block(&self) -> u64 {
        self.seen.as_ref().map_or(0, |ledger| ledger.head().number)
    }

    /// Puts items before those that wait for a filter.
    pub(crate) fn prepend(&mut self, id: U128, earlier: Vec<Arc<RawValue>>) {
        if let Some(watcher) = self.all.get_mut(&id)
            && let Destination::Filter { waiting: Some(items), size, .. } = &mut watcher.destination
        {
            *size = 0;
            let later = mem::take(items);
            earlier.iter().chain(&later).for_each(|item| watcher.deliver(id, item));
        }
    }

    pub(crate) fn subscribe(
        &mut self,
        node: &EthereumNode,
        topic: Topic,
        backlog: Arc<Backlog>,
    ) -> Result<(U128, mpsc::UnboundedReceiver<String>), RpcError> {
        let (sender, receiver) = mpsc::unbounded_channel();
        Ok((self.add(node, topic, Destination::Socket { sender, backlog })?, receiver))
    }

    fn add(
        &mut self,
        node: &EthereumNode,
        topic: Topic,
        destination: Destination,
    ) -> Result<U128, RpcError> {
        self.catch_up(node)?;
        let is_alike = |other: &&Watcher| {
            mem::discriminant(&other.destination) == mem::discriminant(&destination)
        };
        if self.all.values().filter(is_alike).count() >= limits::WATCHERS {
            return Err(RpcError::limit(format_args!(
                "the node has {} of these already",
                limits::WATCHERS
            )));
        }
        if self.seen.is_none() {
            self.seen = Some(node.ledger()?);
        }
        // Random, so that an id from before a restart never means another client's filter.
        let id = U128::from_be_bytes(B128::random().0) | U128::ONE << 127;
        self.all.insert(id, Watcher { topic, destination });
        Ok(id)
    }

    pub(crate) fn remove(&mut self, id: U128) -> bool {
        self.all.remove(&id).is_some_and(|watcher| watcher.is_alive())
    }

    /// A filter's topic, and with `takes` what came since it was last polled.
    pub(crate) fn poll(
        &mut self,
        id: U128,
        takes: bool,
    ) -> Result<(Topic, Vec<Arc<RawValue>>), RpcError> {
        let Some(Watcher { topic, destination: Destination::Filter { waiting, size, polled } }) =
            self.all.get_mut(&id).filter(|watcher| watcher.is_alive())
        else {
            return Err(RpcError::failed("filter not found"));
        };
        *polled = Instant::now();
        match waiting {
            _ if !takes => Ok((topic.clone(), Vec::new())),
            Some(items) => {
                *size = 0;
                Ok((topic.clone(), mem::take(items)))
            }
            None => {
                self.all.remove(&id);
                let size = limits::BACKLOG_SIZE >> 20;
                Err(RpcError::limit(format_args!(
                    "over {size} MiB waited for the filter, which is removed"
                )))
            }
        }
    }

    /// Notifies watchers of a transaction that the node has accepted.
    pub(crate) fn announce(&mut self, tx: &SignedTransaction, sender: Address) -> Result<()> {
        self.deliver(|topic| matches!(topic, Topic::TransactionHashes), || tx.hash())?;
        self.deliver(
            |topic| matches!(topic, Topic::Transactions),
            || views::transaction(tx, sender, None),
        )
    }

    /// Notifies watchers of the blocks that were removed and added since the last call.
    pub(crate) fn catch_up(&mut self, node: &EthereumNode) -> Result<()> {
        self.all.retain(|_, watcher| watcher.is_alive());
        let Some(old) = self.seen.take().filter(|_| !self.all.is_empty()) else { return Ok(()) };
        let new = self.seen.insert(node.ledger()?).clone();
        let mut first_changed = old.head().number.saturating_add(1);
        while let Some(number) = first_changed.checked_sub(1)
            && let Some(header) = old.header(number)?
            && new.header(number)?.is_none_or(|now| now.hash() != header.hash())
        {
            first_changed = number;
        }
        for header in old.headers_from(first_changed) {
            self.deliver_logs(&old, header?, true)?;
        }
        for header in new.headers_from(first_changed) {
            let header = header?;
            self.deliver(|topic| matches!(topic, Topic::BlockHashes), || header.hash())?;
            self.deliver(|topic| matches!(topic, Topic::Headers), || views::header(&header))?;
            self.deliver_logs(&new, header, false)?;
        }
        Ok(())
    }

    fn deliver_logs(&mut self, ledger: &Ledger, header: SealedHeader, removed: bool) -> Result<()> {
        if self.all.values().any(|watcher| matches!(watcher.topic, Topic::Logs(_))) {
            let number = header.number;
            for log in views::logs_of(ledger, header)? {
                let wants = |topic: &Topic| {
                    matches!(topic, Topic::Logs(filter) if filter.matches(&log.inner)
                        && filter.get_from_block().is_none_or(|first| first <= number)
                        && filter.get_to_block().is_none_or(|last| number <= last))
                };
                self.deliver(wants, || Log { removed, ..log.clone() })?;
            }
        }
        Ok(())
    }

    /// The item is made once, and only if someone wants it.
    fn deliver<T: Serialize>(
        &mut self,
        wants: impl Fn(&Topic) -> bool,
        item: impl FnOnce() -> T,
    ) -> Result<()> {
        let mut wanting =
            self.all.iter_mut().filter(|(_, watcher)| wants(&watcher.topic)).peekable();
        if wanting.peek().is_some() {
            let item = to_raw_value(&item())?.into();
            wanting.for_each(|(id, watcher)| watcher.deliver(*id, &item));
        }
        Ok(())
    }
}
