//! Hearing heartbeats, and telling the user when the cluster cannot go on.

use std::time::Duration;

use malachite_app::types::PeerId;
use pila_node::Network;
use tokio::time::Instant;

use super::Host;
use crate::{
    Result,
    engine::{Heartbeat, Sender},
    keys::Statement,
    proposal,
    roster::{HEARTBEAT, SILENCE},
};

/// How long a height may take before the user is told.
const STALL: Duration = Duration::from_secs(10);

/// Long enough to hear a heartbeat of every node.
const LISTENING: Duration = Duration::from_millis(1_500);

/// How often the same trouble is told again.
const REMINDER: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trouble {
    NoQuorum { reachable: usize },
    Stalled,
    VotedLater,
}

pub(super) struct Watch {
    /// Milliseconds since 1970.
    started: u64,
    first_heard: Option<Instant>,
    /// When another node with this one's key was last heard.
    twin_heard: Option<Instant>,
    /// When the node last looked around, and since when it has without a break.
    looked: Instant,
    attentive_since: Instant,
    told: Option<(Instant, Trouble)>,
}

impl Watch {
    pub(super) fn new() -> Self {
        let (now, started) = (Instant::now(), proposal::now());
        Self {
            started,
            first_heard: None,
            twin_heard: None,
            looked: now,
            attentive_since: now,
            told: None,
        }
    }

    /// Whether another node with this one's key would have been heard by now, and is not.
    pub(super) fn has_no_twin(&self) -> bool {
        self.first_heard.is_some_and(|at| at.elapsed() > LISTENING) && !self.hears_twin()
    }

    fn hears_twin(&self) -> bool {
        self.twin_heard.is_some_and(|at| at.elapsed() < SILENCE)
    }
}

impl Host {
    pub(super) fn tick(&mut self) -> Result<()> {
        self.weigh_pool();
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
        self.replica.due_for_rebroadcast()?.into_iter().for_each(|tx| self.shared.relay(tx));
        Ok(())
    }

    pub(super) fn hear(&mut self, from: PeerId, Heartbeat { news, time, sender }: Heartbeat) {
        let statement = Statement::Heartbeat { publisher: &from.to_bytes(), news, time };
        match sender {
            Sender::Follower(name) => self.shared.roster.lock().hear_follower(from, &name, news),
            Sender::Validator(seat, signature)
                if !self.shared.keys.has_signed(seat, &statement, &signature) =>
            {
                self.log.refuse("a heartbeat", "it is not signed by the validator that it names");
            }
            Sender::Validator(seat, _) if Some(seat) == self.shared.keys.seat() => {
                // Just after a restart, gossip may still bring this node's own.
                if time > self.watch.started {
                    self.hear_twin();
                }
            }
            Sender::Validator(seat, _) => {
                self.watch.first_heard.get_or_insert_with(Instant::now);
                if self.shared.roster.lock().hear_validator(seat, news) {
                    self.pulse.beat();
                }
            }
        }
    }

    /// The later of the two is answered at once, so that it does not begin to vote.
    fn hear_twin(&mut self) {
        if !self.watch.hears_twin() {
            self.log.refuse("a peer", "another node runs with this one's key; stop one of the two");
            self.pulse.beat();
        }
        self.watch.twin_heard = Some(Instant::now());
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
                "waiting for the blocks from {height} on: this node voted at {}, and votes at none before that; if no node has them, see docs/cluster.md",
                self.last_voted
            )),
        }
    }
}
