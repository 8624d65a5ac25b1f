//! Which nodes are reachable and at what height, according to their heartbeats.

use std::{
    collections::HashMap,
    ops::RangeInclusive,
    time::{Duration, Instant},
};

use alloy_primitives::B256;
use borsh::{BorshDeserialize, BorshSerialize};
use malachite_app::types::PeerId;
use serde::{Deserialize, Serialize};

use crate::Genesis;

/// A node sends a heartbeat at least this often.
pub(crate) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// A node that sends no heartbeat for this long counts as unreachable.
pub(crate) const PEER_TIMEOUT: Duration = Duration::from_secs(3);

/// Anyone can connect as a follower, so their number and the length of their names are capped.
const MAX_FOLLOWERS: usize = 256;
const MAX_NAME: usize = 64;

/// A node's report about itself, as carried by a heartbeat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct PeerStatus {
    /// The last committed height.
    pub height: u64,
    /// Whether the node has started the next height.
    pub is_deciding: bool,
    pub is_voting: bool,
    /// How many other nodes it has recent heartbeats from.
    pub peers: u16,
    /// How many validators it can reach, including itself if it is one.
    pub validators: u8,
}

/// The answer to `pila_clusterStatus`: the cluster as one node sees it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The name of the node that answers.
    pub name: String,
    /// The digest of the cluster's genesis.
    pub genesis: B256,
    /// How many validators must take part.
    pub quorum: usize,
    /// Whether the answering node is waiting for transactions before it starts the next height.
    pub is_idle: bool,
    /// Every validator, followed by the reachable followers.
    pub members: Vec<NodeStatus>,
}

/// One node of a [`Status`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeStatus {
    /// The node's name. A follower's name is not authenticated.
    pub name: String,
    /// Whether the node votes, follows or is unreachable.
    pub activity: Activity,
    /// The last committed height that the node reported.
    pub height: Option<u64>,
    /// How many other nodes this node can reach.
    pub peers: Option<u16>,
    /// Whether the node can reach a quorum of validators, counting itself.
    pub hears_quorum: bool,
    /// How many blocks the node lacks of those that were final a second ago.
    pub behind: u64,
}

/// A node's part in consensus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Activity {
    /// A validator that proposes and votes.
    Voting,
    /// A validator that does not vote yet, because it is waiting to reach a quorum and catch up
    /// with it.
    Joining,
    /// A node that is not a validator.
    Following,
    /// A node with no recent heartbeat.
    Unreachable,
}

#[derive(Clone, Copy)]
struct LastHeartbeat {
    at: Instant,
    status: PeerStatus,
}

impl LastHeartbeat {
    fn is_recent(&self) -> bool {
        self.at.elapsed() < PEER_TIMEOUT
    }
}

pub(crate) struct PeerTable {
    name: String,
    own_index: Option<u8>,
    pub own: PeerStatus,
    /// By validator index. This node's own entry stays `None`.
    validators: Vec<Option<LastHeartbeat>>,
    followers: HashMap<PeerId, (String, LastHeartbeat)>,
    /// The cluster's height at the last two samples, older first. Heartbeats lag, so a node counts
    /// as behind only if it is below the older sample.
    height_samples: [u64; 2],
    /// This node's height when it was last in sync with the cluster.
    last_synced_height: u64,
}

impl PeerTable {
    pub(crate) fn new(name: String, own_index: Option<u8>, validator_count: usize) -> Self {
        Self {
            name,
            own_index,
            own: PeerStatus::default(),
            validators: vec![None; validator_count],
            followers: HashMap::new(),
            height_samples: [0; 2],
            last_synced_height: 0,
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Records a validator's heartbeat. Returns whether that validator was unreachable until now.
    pub(crate) fn update_validator(&mut self, index: u8, status: PeerStatus) -> bool {
        let slot =
            self.validators.get_mut(usize::from(index)).filter(|_| Some(index) != self.own_index);
        let last = LastHeartbeat { at: Instant::now(), status };
        slot.is_some_and(|slot| slot.replace(last).is_none_or(|before| !before.is_recent()))
    }

    pub(crate) fn update_follower(&mut self, peer: PeerId, name: &str, status: PeerStatus) {
        self.followers.retain(|_, (_, last)| last.is_recent());
        if self.followers.len() < MAX_FOLLOWERS || self.followers.contains_key(&peer) {
            let name = name.chars().take(MAX_NAME).collect();
            self.followers.insert(peer, (name, LastHeartbeat { at: Instant::now(), status }));
        }
    }

    /// The status of every other reachable validator.
    pub(crate) fn validator_statuses(&self) -> impl Iterator<Item = PeerStatus> {
        self.validators.iter().flatten().filter(|last| last.is_recent()).map(|last| last.status)
    }

    pub(crate) fn is_voting(&self, index: u8) -> bool {
        let last = self.validators.get(usize::from(index)).copied().flatten();
        Some(index) == self.own_index
            || last.is_some_and(|it| it.is_recent() && it.status.is_voting)
    }

    /// The number of reachable validators, including this node if it is one.
    pub(crate) fn reachable_validators(&self) -> usize {
        self.validator_statuses().count() + usize::from(self.own_index.is_some())
    }

    pub(crate) fn peer_count(&self) -> usize {
        self.validator_statuses().count()
            + self.followers.values().filter(|(_, it)| it.is_recent()).count()
    }

    pub(crate) fn own_status(&self) -> PeerStatus {
        PeerStatus {
            peers: self.peer_count() as u16,
            validators: self.reachable_validators() as u8,
            ..self.own
        }
    }

    /// The highest height that the cluster is known to have reached. The `f` highest reports are
    /// ignored, since that many validators may be lying.
    pub(crate) fn cluster_height(&self) -> u64 {
        let mut heights: Vec<_> = self.validator_statuses().map(|status| status.height).collect();
        heights.sort_unstable();
        let at = heights.len().saturating_sub(1 + (self.validators.len() - 1) / 3);
        heights.get(at).copied().unwrap_or(0).max(self.own.height)
    }

    /// Samples the cluster's height. Called once every [`HEARTBEAT_INTERVAL`].
    pub(crate) fn sample_height(&mut self) {
        self.height_samples = [self.height_samples[1], self.cluster_height()];
        if self.own.height >= self.height_samples[1] || self.last_synced_height == 0 {
            self.last_synced_height = self.own.height;
        }
    }

    pub(crate) fn catching_up(&self) -> Option<RangeInclusive<u64>> {
        let now = self.cluster_height();
        let has_samples = self.height_samples[0] > 0;
        let due = if has_samples { self.height_samples[0] } else { now };
        (self.own.height < due).then(|| self.last_synced_height..=due.max(now))
    }

    pub(crate) fn status(&self, genesis: &Genesis, digest: B256) -> Status {
        let own = LastHeartbeat { at: Instant::now(), status: self.own_status() };
        let member = |name: &str, last: Option<LastHeartbeat>, is_validator: bool| {
            let recent = last.filter(LastHeartbeat::is_recent).map(|last| last.status);
            let height = last.map(|last| last.status.height);
            NodeStatus {
                name: name.to_owned(),
                activity: match recent {
                    None => Activity::Unreachable,
                    Some(_) if !is_validator => Activity::Following,
                    Some(status) if status.is_voting => Activity::Voting,
                    Some(_) => Activity::Joining,
                },
                height,
                peers: recent.map(|status| status.peers),
                hears_quorum: recent
                    .is_some_and(|status| usize::from(status.validators) >= genesis.quorum()),
                behind: height.map_or(0, |height| self.height_samples[0].saturating_sub(height)),
            }
        };
        let indexed = (0..).zip(genesis.validators.iter().zip(&self.validators));
        let validators = indexed.map(|(index, (validator, last))| {
            member(
                &validator.name,
                if Some(index) == self.own_index { Some(own) } else { *last },
                true,
            )
        });
        let last = self.followers.values().filter(|(_, last)| last.is_recent());
        let mut followers: Vec<_> = last.map(|(name, it)| member(name, Some(*it), false)).collect();
        followers.extend(self.own_index.is_none().then(|| member(&self.name, Some(own), false)));
        followers.sort_by(|a, b| a.name.cmp(&b.name));
        let members = validators.chain(followers).collect();
        let name = self.name.clone();
        let quorum = genesis.quorum();
        let is_idle = !self.own.is_deciding;
        Status { name, genesis: digest, quorum, is_idle, members }
    }
}
