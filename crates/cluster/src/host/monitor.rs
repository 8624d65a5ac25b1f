//! Receives heartbeats, detects a second node with this validator's key, and warns the user when
//! the cluster cannot make progress.

use std::time::Duration;

use malachite_app::types::PeerId;
use pila_node::Network;
use tokio::time::Instant;

use super::Host;
use crate::{
    Result,
    engine::{Heartbeat, Sender},
    keys::Signable,
    peer_table::{HEARTBEAT_INTERVAL, PEER_TIMEOUT},
    value,
};

/// How long a height may take before the user is warned.
const STALL_WARNING_DELAY: Duration = Duration::from_secs(10);

/// How long a validator listens for another node with its key before it votes. Every node sends a
/// heartbeat within this time.
const DUPLICATE_KEY_WAIT: Duration = Duration::from_millis(1_500);

/// How often the warning about an ongoing problem is repeated.
const REPEAT_WARNING_DELAY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Problem {
    NoQuorum { reachable: usize },
    Stalled,
    VotedLater,
}

pub(super) struct Monitor {
    /// When this node started, in milliseconds since 1970.
    started: u64,
    first_heartbeat: Option<Instant>,
    /// When a heartbeat last came from another node with this validator's key.
    duplicate_key_seen: Option<Instant>,
    /// When the periodic check last ran.
    last_check: Instant,
    /// Since when the checks have run without a gap. Peers are reported as unreachable only after
    /// the node has been reading heartbeats for a whole [`PEER_TIMEOUT`].
    responsive_since: Instant,
    reported: Option<(Instant, Problem)>,
}

impl Monitor {
    pub(super) fn new() -> Self {
        let (now, started) = (Instant::now(), value::now());
        Self {
            started,
            first_heartbeat: None,
            duplicate_key_seen: None,
            last_check: now,
            responsive_since: now,
            reported: None,
        }
    }

    /// Whether the node has listened for long enough, and seen no other node with its key.
    pub(super) fn is_key_unique(&self) -> bool {
        self.first_heartbeat.is_some_and(|at| at.elapsed() > DUPLICATE_KEY_WAIT)
            && !self.sees_duplicate_key()
    }

    fn sees_duplicate_key(&self) -> bool {
        self.duplicate_key_seen.is_some_and(|at| at.elapsed() < PEER_TIMEOUT)
    }
}

impl Host {
    pub(super) fn tick(&mut self) -> Result<()> {
        self.update_mempool_gas();
        let since = self.monitor.last_check.elapsed();
        if since < HEARTBEAT_INTERVAL {
            return Ok(());
        }
        self.monitor.last_check = Instant::now();
        if since > 2 * HEARTBEAT_INTERVAL {
            // The node was busy with a block, and has not read its peers' heartbeats.
            self.monitor.responsive_since = Instant::now();
        }
        self.shared.peers.lock().sample_height();
        if self.monitor.responsive_since.elapsed() >= PEER_TIMEOUT {
            self.report_problems();
        }
        self.replica.due_for_rebroadcast()?.into_iter().for_each(|tx| self.shared.relay(tx));
        Ok(())
    }

    pub(super) fn on_heartbeat(
        &mut self,
        from: PeerId,
        Heartbeat { status, time, sender }: Heartbeat,
    ) {
        let signable = Signable::Heartbeat { publisher: &from.to_bytes(), status, time };
        match sender {
            Sender::Follower(name) => self.shared.peers.lock().update_follower(from, &name, status),
            Sender::Validator(index, signature)
                if !self.shared.keys.verify(index, &signable, &signature) =>
            {
                self.log.refuse("a heartbeat", "it is not signed by the validator that it names");
            }
            Sender::Validator(index, _) if Some(index) == self.shared.keys.own_index() => {
                // Just after a restart, gossip may still deliver this node's own earlier
                // heartbeats.
                if time > self.monitor.started {
                    self.on_duplicate_key();
                }
            }
            Sender::Validator(index, _) => {
                self.monitor.first_heartbeat.get_or_insert_with(Instant::now);
                if self.shared.peers.lock().update_validator(index, status) {
                    self.heartbeats.send();
                }
            }
        }
    }

    /// Sends a heartbeat at once, so that whichever node started later sees the conflict before it
    /// begins to vote.
    fn on_duplicate_key(&mut self) {
        if !self.monitor.sees_duplicate_key() {
            self.log.refuse("a peer", "another node runs with this one's key; stop one of the two");
            self.heartbeats.send();
        }
        self.monitor.duplicate_key_seen = Some(Instant::now());
    }

    fn report_problems(&mut self) {
        let genesis = &self.shared.genesis;
        let height = self.proposals.height();
        let peers = self.shared.peers.lock();
        let reachable = peers.reachable_validators();
        let is_late = self.height_started.elapsed() >= STALL_WARNING_DELAY;
        let problem = if reachable < genesis.quorum() {
            Some(Problem::NoQuorum { reachable })
        } else if is_late && peers.own.is_deciding {
            Some(Problem::Stalled)
        } else {
            (is_late && height < self.last_voted).then_some(Problem::VotedLater)
        };
        drop(peers);
        let reported = self
            .monitor
            .reported
            .filter(|(at, _)| problem.is_none() || at.elapsed() < REPEAT_WARNING_DELAY);
        if problem == reported.map(|(_, problem)| problem) {
            return;
        }
        self.monitor.reported = problem.map(|problem| (Instant::now(), problem));
        let count = genesis.validators.len();
        let quorum = genesis.quorum();
        match problem {
            None => self.log.note(format_args!("There is a quorum again, with {reachable} of {count} validators")),
            Some(Problem::NoQuorum { .. }) => self.log.warn(format_args!(
                "waiting for a quorum: {reachable} of {count} validators can be reached, and a block needs {quorum}"
            )),
            Some(Problem::Stalled) => self.log.warn(format_args!(
                "waiting for a quorum to agree on block {height}, after {} s and in round {}",
                self.height_started.elapsed().as_secs(),
                self.proposals.round()
            )),
            Some(Problem::VotedLater) => self.log.warn(format_args!(
                "waiting for the blocks from {height} on: this node voted at {}, and votes at none before that; if no node has them, see docs/cluster.md",
                self.last_voted
            )),
        }
    }
}
