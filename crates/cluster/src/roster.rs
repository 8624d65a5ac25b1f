//! Who is there, and how far each has come, as their heartbeats say.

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
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);

/// One that sends none for this long counts as unreachable.
pub(crate) const SILENCE: Duration = Duration::from_secs(3);

/// Followers need no key, so what is kept of them is bounded.
const MAX_FOLLOWERS: usize = 256;
const MAX_NAME: usize = 64;

/// What a heartbeat says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct News {
    pub height: u64,
    /// It has begun the next height.
    pub is_deciding: bool,
    pub is_voting: bool,
    pub peers: u16,
    /// The validators among them, with itself if it is one.
    pub validators: u8,
}

/// The answer to `pila_clusterStatus`: the cluster as one node sees it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// That node's.
    pub name: String,
    /// The digest of the cluster's genesis.
    pub genesis: B256,
    /// How many validators must take part.
    pub quorum: usize,
    /// That node has not begun the next height, as there is nothing to agree on.
    pub is_idle: bool,
    /// Every validator, and then the followers that it hears.
    pub members: Vec<NodeStatus>,
}

/// One node of a [`Status`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeStatus {
    /// A follower's is its own claim.
    pub name: String,
    /// What it does now.
    pub activity: Activity,
    /// The last that it told of.
    pub height: Option<u64>,
    /// How many other nodes it hears.
    pub peers: Option<u16>,
    /// Whether it hears enough validators for a block, counting itself.
    pub hears_quorum: bool,
    /// Blocks that it lacks of those that were final a second ago.
    pub behind: u64,
}

/// What a node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Activity {
    /// A validator that proposes and votes.
    Voting,
    /// A validator that waits to hear a quorum, and to catch up with it.
    Joining,
    /// A node that is no validator.
    Following,
    /// A node that is not heard.
    Unreachable,
}

#[derive(Clone, Copy)]
struct Heard {
    at: Instant,
    news: News,
}

impl Heard {
    fn is_recent(&self) -> bool {
        self.at.elapsed() < SILENCE
    }
}

pub(crate) struct Roster {
    name: String,
    seat: Option<u8>,
    pub own: News,
    /// By seat; nothing at this node's.
    validators: Vec<Option<Heard>>,
    followers: HashMap<PeerId, (String, Heard)>,
    /// The cluster's height at the last two marks. Heartbeats lag, so nodes are held to the older.
    marks: [u64; 2],
    /// This node's height when it was last level with that.
    was_level_at: u64,
}

impl Roster {
    pub(crate) fn new(name: String, seat: Option<u8>, validator_count: usize) -> Self {
        let (own, followers, marks, was_level_at) = Default::default();
        let validators = vec![None; validator_count];
        Self { name, seat, own, validators, followers, marks, was_level_at }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Gives whether it was unreachable until now.
    pub(crate) fn hear_validator(&mut self, seat: u8, news: News) -> bool {
        let slot = self.validators.get_mut(usize::from(seat)).filter(|_| Some(seat) != self.seat);
        let heard = Heard { at: Instant::now(), news };
        slot.is_some_and(|slot| slot.replace(heard).is_none_or(|before| !before.is_recent()))
    }

    pub(crate) fn hear_follower(&mut self, peer: PeerId, name: &str, news: News) {
        self.followers.retain(|_, (_, heard)| heard.is_recent());
        if self.followers.len() < MAX_FOLLOWERS || self.followers.contains_key(&peer) {
            let name = name.chars().take(MAX_NAME).collect();
            self.followers.insert(peer, (name, Heard { at: Instant::now(), news }));
        }
    }

    /// That of each other validator that is reachable.
    pub(crate) fn news(&self) -> impl Iterator<Item = News> {
        self.validators.iter().flatten().filter(|heard| heard.is_recent()).map(|heard| heard.news)
    }

    pub(crate) fn is_voting(&self, seat: u8) -> bool {
        let heard = self.validators.get(usize::from(seat)).copied().flatten();
        Some(seat) == self.seat || heard.is_some_and(|it| it.is_recent() && it.news.is_voting)
    }

    /// With this node, if it is one.
    pub(crate) fn reachable_validators(&self) -> usize {
        self.news().count() + usize::from(self.seat.is_some())
    }

    pub(crate) fn peer_count(&self) -> usize {
        self.news().count() + self.followers.values().filter(|(_, it)| it.is_recent()).count()
    }

    pub(crate) fn own_news(&self) -> News {
        News {
            peers: self.peer_count() as u16,
            validators: self.reachable_validators() as u8,
            ..self.own
        }
    }

    /// The greatest that is heard of, passing over as many validators as may be faulty.
    pub(crate) fn cluster_height(&self) -> u64 {
        let mut heights: Vec<_> = self.news().map(|news| news.height).collect();
        heights.sort_unstable();
        let at = heights.len().saturating_sub(1 + (self.validators.len() - 1) / 3);
        heights.get(at).copied().unwrap_or(0).max(self.own.height)
    }

    /// To be called once a heartbeat.
    pub(crate) fn mark(&mut self) {
        self.marks = [self.marks[1], self.cluster_height()];
        if self.own.height >= self.marks[1] || self.was_level_at == 0 {
            self.was_level_at = self.own.height;
        }
    }

    pub(crate) fn catching_up(&self) -> Option<RangeInclusive<u64>> {
        let (now, has_marks) = (self.cluster_height(), self.marks[0] > 0);
        let due = if has_marks { self.marks[0] } else { now };
        (self.own.height < due).then(|| self.was_level_at..=due.max(now))
    }

    pub(crate) fn status(&self, genesis: &Genesis, digest: B256) -> Status {
        let own = Heard { at: Instant::now(), news: self.own_news() };
        let member = |name: &str, heard: Option<Heard>, is_validator: bool| {
            let recent = heard.filter(Heard::is_recent).map(|heard| heard.news);
            let height = heard.map(|heard| heard.news.height);
            NodeStatus {
                name: name.to_owned(),
                activity: match recent {
                    None => Activity::Unreachable,
                    Some(_) if !is_validator => Activity::Following,
                    Some(news) if news.is_voting => Activity::Voting,
                    Some(_) => Activity::Joining,
                },
                height,
                peers: recent.map(|news| news.peers),
                hears_quorum: recent
                    .is_some_and(|news| usize::from(news.validators) >= genesis.quorum()),
                behind: height.map_or(0, |height| self.marks[0].saturating_sub(height)),
            }
        };
        let seats = (0..).zip(genesis.validators.iter().zip(&self.validators));
        let validators = seats.map(|(seat, (validator, heard))| {
            member(&validator.name, if Some(seat) == self.seat { Some(own) } else { *heard }, true)
        });
        let heard = self.followers.values().filter(|(_, heard)| heard.is_recent());
        let mut followers: Vec<_> =
            heard.map(|(name, it)| member(name, Some(*it), false)).collect();
        followers.extend(self.seat.is_none().then(|| member(&self.name, Some(own), false)));
        followers.sort_by(|a, b| a.name.cmp(&b.name));
        let members = validators.chain(followers).collect();
        let (name, quorum, is_idle) = (self.name.clone(), genesis.quorum(), !self.own.is_deciding);
        Status { name, genesis: digest, quorum, is_idle, members }
    }
}
