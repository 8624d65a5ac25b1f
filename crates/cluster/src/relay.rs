//! Mempool gossip: sending clients' transactions to the other nodes, and admitting theirs.

use std::{mem, sync::Arc, thread, time::Duration};

use bytes::Bytes;
use pila_node::{RelayedTransaction, Replica};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc};

use crate::{
    engine::{Batch, Part, Publisher},
    log::Log,
};

/// Every gossip message costs each node a signature check, so under load transactions are batched
/// for this long.
const BATCH_INTERVAL: Duration = Duration::from_millis(40);

/// A batch is sent once it has this many bytes.
const BATCH_SIZE: usize = 1 << 20;

/// The most bytes of transactions that may wait for admission. Further batches are dropped, and
/// their senders rebroadcast them later.
const INBOX_SIZE: usize = 64 << 20;

pub(crate) async fn send(
    mut outgoing: mpsc::UnboundedReceiver<RelayedTransaction>,
    publisher: Publisher,
) {
    let mut gathered = Vec::new();
    while outgoing.recv_many(&mut gathered, usize::MAX).await > 0 {
        let mut batch = Batch::default();
        let mut size = 0;
        for tx in gathered.drain(..) {
            if size >= BATCH_SIZE {
                publisher.publish(Part::Transactions(mem::take(&mut batch)));
                size = 0;
            }
            let (list, bytes) = match tx {
                RelayedTransaction::Ethereum(bytes) => (&mut batch.ethereum, bytes),
                RelayedTransaction::Neo(bytes) => (&mut batch.neo, bytes),
            };
            size += bytes.len();
            list.push(bytes);
        }
        publisher.publish(Part::Transactions(batch));
        tokio::time::sleep(BATCH_INTERVAL).await;
    }
}

/// Admits relayed transactions to the mempools on a thread of its own, so that votes never wait for
/// them.
pub(crate) struct TransactionInbox {
    sender: mpsc::UnboundedSender<(Batch, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
}

impl TransactionInbox {
    /// Starts the thread, which notifies `mempool_changed` after each batch and ends when the inbox
    /// is dropped.
    pub(crate) fn start(replica: Replica, log: Arc<Log>, mempool_changed: Arc<Notify>) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<(Batch, _)>();
        thread::spawn(move || {
            while let Some((Batch { ethereum, neo }, _permit)) = receiver.blocking_recv() {
                let (ethereum, neo) = (ethereum.into_iter(), neo.into_iter());
                for tx in ethereum
                    .map(RelayedTransaction::Ethereum)
                    .chain(neo.map(RelayedTransaction::Neo))
                {
                    match replica.admit(&tx) {
                        Err(error) if error.is_never_valid() => {
                            log.refuse("a peer's transaction", pila_node::RpcError::from(error));
                            break;
                        }
                        // Other rejections are normal when two nodes are at different heights.
                        _ => {}
                    }
                }
                mempool_changed.notify_one();
            }
        });
        Self { sender, room: Semaphore::new(INBOX_SIZE).into() }
    }

    pub(crate) fn enqueue(&self, batch: Batch) {
        let all = batch.ethereum.iter().chain(&batch.neo);
        let size = size_of::<Batch>() + all.map(|tx| size_of::<Bytes>() + tx.len()).sum::<usize>();
        if let Ok(permit) = self.room.clone().try_acquire_many_owned(size as u32) {
            self.sender.send((batch, permit)).ok();
        }
    }
}
