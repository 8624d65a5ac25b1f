//! The task that gossips this node's status. It runs on Malachite's runtime, so heartbeats continue
//! while the node executes a long block.

use std::{sync::Arc, time::Duration};

use malachite_app::types::PeerId;
use tokio::time::{self, Instant};

use crate::{
    cluster::Shared,
    engine::{Heartbeat, Part, Publisher, Sender},
    keys::Signable,
    peer_table::HEARTBEAT_INTERVAL,
    value::now,
};

/// How often the task looks for a change of status, which it then sends without waiting for the
/// next regular heartbeat.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub(crate) struct HeartbeatTask {
    pub shared: Arc<Shared>,
    pub publisher: Publisher,
    pub id: PeerId,
}

impl HeartbeatTask {
    pub(crate) async fn run(self) {
        let mut sent = (Instant::now(), None);
        loop {
            time::sleep(POLL_INTERVAL).await;
            let status = self.shared.peers.lock().own_status();
            // A node with no peers yet sends at every poll, to be found sooner.
            if Some(status) != sent.1 || sent.0.elapsed() >= HEARTBEAT_INTERVAL || status.peers == 0
            {
                self.send();
                sent = (Instant::now(), Some(status));
            }
        }
    }

    pub(crate) fn send(&self) {
        let keys = &self.shared.keys;
        let time = now();
        let status = self.shared.peers.lock().own_status();
        let signable = Signable::Heartbeat { publisher: &self.id.to_bytes(), status, time };
        let sender = match keys.own_index().zip(keys.sign(&signable)) {
            Some((index, signature)) => Sender::Validator(index, signature),
            None => Sender::Follower(self.shared.peers.lock().name().to_owned()),
        };
        self.publisher.publish(Part::Heartbeat(Heartbeat { status, time, sender }));
    }
}
