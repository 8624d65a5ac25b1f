//! Heartbeats, and telling the user when the cluster cannot go on.

use std::time::Duration;

use malachite_app::types::PeerId;
use pila_node::Network;
use tokio::time::Instant;

use super::Host;
use crate::{
    Result,
    engine::{Part, Sender, encode},
    keys::Statement,
    roster::{HEARTBEAT, News, SILENCE},
};

/// How long a height may take before the user is told.
const STALL: Duration = Duration::from_secs(10);

/// How often the same trouble is told again.
const REMINDER: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trouble {
    NoQuorum { reachable: usize },
    Stalled,
    VotedLater,
}

pub(super) struct Watch {
    sent: (Instant, News),
    /// When the node last looked around, and since when it has without a break.
    looked: Instant,
    attentive_since: Instant,
    told: Option<(Instant, Trouble)>,
}

impl Watch {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self { sent: (now, News::default()), looked: now, attentive_since: now, told: None }
    }
}

impl Host {
    pub(super) fn tick(&mut self) -> Result<()> {
        let ((sent_at, sent), own) = (self.watch.sent, self.own_news());
        // One that has just started calls out until it is answered.
        if own != sent || sent_at.elapsed() >= HEARTBEAT || own.peers == 0 {
            self.send_heartbeat();
        }
        let since = self.watch.looked.elapsed();
        if since < HEARTBEAT {
            return Ok(());
        }
        self.watch.looked = Instant::now();
        if since > 2 * HEARTBEAT {
            // Busy with a block, it has not read its peers' heartbeats.
            self.watch.attentive_since = Instant::now();
        }
        self.shared.roster.lock().mark();
        if self.watch.attentive_since.elapsed() >= SILENCE {
            self.tell_of_trouble();
        }
        self.replica.overdue()?.into_iter().for_each(|tx| self.shared.relay(tx));
        Ok(())
    }

    fn own_news(&self) -> News {
        let mut roster = self.shared.roster.lock();
        roster.own.peers = roster.peer_count() as u16;
        roster.own
    }

    pub(super) fn send_heartbeat(&mut self) {
        let (news, keys) = (self.own_news(), &self.shared.keys);
        let statement =
            Statement::Heartbeat { publisher: &self.network.id.to_bytes(), news: &encode(&news) };
        let sender = match keys.seat().zip(keys.sign(&statement)) {
            Some((seat, signature)) => Sender::Validator(seat, signature),
            None => Sender::Follower(self.shared.roster.lock().name().to_owned()),
        };
        self.network.publisher.publish(Part::Heartbeat(news, sender));
        self.watch.sent = (Instant::now(), news);
    }

    pub(super) fn hear(&mut self, from: PeerId, news: News, sender: Sender) {
        let statement = Statement::Heartbeat { publisher: &from.to_bytes(), news: &encode(&news) };
        match sender {
            Sender::Follower(name) => self.shared.roster.lock().hear_follower(from, &name, news),
            Sender::Validator(seat, signature)
                if !self.shared.keys.has_signed(seat, &statement, &signature) =>
            {
                self.log.refuse("a heartbeat", "it is not signed by the validator that it names");
            }
            Sender::Validator(seat, _) if Some(seat) == self.shared.keys.seat() => {
                // Just after a restart, gossip may still bring this node's own.
                if self.watch.attentive_since.elapsed() > STALL {
                    self.log.refuse(
                        "a heartbeat",
                        "another node runs with this one's key; stop one of the two",
                    );
                }
            }
            Sender::Validator(seat, _) => {
                if self.shared.roster.lock().hear_validator(seat, news) {
                    self.send_heartbeat();
                }
            }
        }
    }

    fn tell_of_trouble(&mut self) {
        let (genesis, height) = (&self.shared.genesis, self.judge.height());
        let roster = self.shared.roster.lock();
        let (reachable, is_late) = (roster.reachable_validators(), self.began.elapsed() >= STALL);
        let trouble = if reachable < genesis.quorum() {
            Some(Trouble::NoQuorum { reachable })
        } else if is_late && roster.own.is_deciding {
            Some(Trouble::Stalled)
        } else {
            (is_late && height < self.last_voted).then_some(Trouble::VotedLater)
        };
        drop(roster);
        let told = self.watch.told.filter(|(at, _)| trouble.is_none() || at.elapsed() < REMINDER);
        if trouble == told.map(|(_, trouble)| trouble) {
            return;
        }
        self.watch.told = trouble.map(|trouble| (Instant::now(), trouble));
        let (count, quorum) = (genesis.validators.len(), genesis.quorum());
        match trouble {
            None => self.log.note(format_args!("There is a quorum again, with {reachable} of {count} validators")),
            Some(Trouble::NoQuorum { .. }) => self.log.warn(format_args!(
                "waiting for a quorum: {reachable} of {count} validators can be reached, and a block needs {quorum}"
            )),
            Some(Trouble::Stalled) => self.log.warn(format_args!(
                "waiting for a quorum to agree on block {height}, after {} s and in round {}",
                self.began.elapsed().as_secs(),
                self.judge.round()
            )),
            Some(Trouble::VotedLater) => self.log.warn(format_args!(
                "waiting for the blocks from {height} on: this node voted at {}, and votes at none before that",
                self.last_voted
            )),
        }
    }
}
