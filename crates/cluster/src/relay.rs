//! Passing clients' transactions to the other nodes, and taking in theirs.

use std::{mem, sync::Arc, thread, time::Duration};

use bytes::Bytes;
use pila_node::{RelayedTransaction, Replica};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc};

use crate::{
    engine::{Batch, Part, Publisher},
    log::Log,
};

/// Each message costs every node a signature check, so under load transactions gather this long.
const GATHERING: Duration = Duration::from_millis(40);

/// A batch is sent once it has this many bytes.
const BATCH_SIZE: usize = 1 << 20;

/// Bytes that may wait to be checked. More are dropped, and their senders pass them on again.
const WAITING_SIZE: usize = 64 << 20;

/// The RPC's codes for what no honest node passes on: bad bytes, and a bad signature on N3.
const NEVER_VALID: [i64; 2] = [-32_602, -508];

pub(crate) async fn send(
    mut outgoing: mpsc::UnboundedReceiver<RelayedTransaction>,
    publisher: Publisher,
) {
    let mut gathered = Vec::new();
    while outgoing.recv_many(&mut gathered, usize::MAX).await > 0 {
        let (mut batch, mut size) = (Batch::default(), 0);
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
        tokio::time::sleep(GATHERING).await;
    }
}

/// Checks other nodes' transactions on a thread of its own, so that no vote waits for them.
pub(crate) struct Intake {
    sender: mpsc::UnboundedSender<(Batch, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
}

impl Intake {
    /// `has_work` is told after each batch. The thread ends when this is dropped.
    pub(crate) fn start(replica: Replica, log: Arc<Log>, has_work: Arc<Notify>) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<(Batch, _)>();
        thread::spawn(move || {
            while let Some((Batch { ethereum, neo }, _permit)) = receiver.blocking_recv() {
                let (ethereum, neo) = (ethereum.into_iter(), neo.into_iter());
                for tx in ethereum
                    .map(RelayedTransaction::Ethereum)
                    .chain(neo.map(RelayedTransaction::Neo))
                {
                    match replica.admit(&tx) {
                        Err(error) if NEVER_VALID.contains(&error.code) => {
                            log.refuse("a peer's transaction", error);
                            break;
                        }
                        // Other causes come of the two nodes being at different heights.
                        _ => {}
                    }
                }
                has_work.notify_one();
            }
        });
        Self { sender, room: Semaphore::new(WAITING_SIZE).into() }
    }

    pub(crate) fn take(&self, batch: Batch) {
        let all = batch.ethereum.iter().chain(&batch.neo);
        let size = size_of::<Batch>() + all.map(|tx| size_of::<Bytes>() + tx.len()).sum::<usize>();
        if let Ok(permit) = self.room.clone().try_acquire_many_owned(size as u32) {
            self.sender.send((batch, permit)).ok();
        }
    }
}
