//! Sending heartbeats. They go on while the node runs a long block.

use std::{sync::Arc, time::Duration};

use malachite_app::types::PeerId;
use tokio::time::{self, Instant};

use crate::{
    cluster::Shared,
    engine::{Heartbeat, Part, Publisher, Sender},
    keys::Statement,
    proposal::now,
    roster::HEARTBEAT,
};

/// A change is told of within this time.
const GLANCE: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub(crate) struct Pulse {
    pub shared: Arc<Shared>,
    pub publisher: Publisher,
    pub id: PeerId,
}

impl Pulse {
    pub(crate) async fn keep_up(self) {
        let mut sent = (Instant::now(), None);
        loop {
            time::sleep(GLANCE).await;
            let news = self.shared.roster.lock().own_news();
            // One that has just started calls out until it is answered.
            if Some(news) != sent.1 || sent.0.elapsed() >= HEARTBEAT || news.peers == 0 {
                self.beat();
                sent = (Instant::now(), Some(news));
            }
        }
    }

    pub(crate) fn beat(&self) {
        let (keys, time) = (&self.shared.keys, now());
        let news = self.shared.roster.lock().own_news();
        let statement = Statement::Heartbeat { publisher: &self.id.to_bytes(), news, time };
        let sender = match keys.seat().zip(keys.sign(&statement)) {
            Some((seat, signature)) => Sender::Validator(seat, signature),
            None => Sender::Follower(self.shared.roster.lock().name().to_owned()),
        };
        self.publisher.publish(Part::Heartbeat(Heartbeat { news, time, sender }));
    }
}
