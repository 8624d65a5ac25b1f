//! The Malachite application's main loop. It decides when a node votes and when it starts a height.
//!
//! **Joining.** A validator starts as a follower. It begins to vote once it has caught up with a
//! quorum and has reached the height of its write-ahead log. So it never signs for a past height,
//! even if its chain was lost.
//!
//! **Idling.** An idle cluster makes no blocks. After each commit Malachite asks the node to start
//! the next height, and the node delays its reply until its mempool has a transaction that can run,
//! or another validator has started that height.

mod handlers;
mod monitor;
mod proposals;

use std::{path::PathBuf, sync::Arc, time::Duration};

use malachite_channel::Reply;
use malachite_engine::host::{HeightParams, Next};
use pila_node::{RelayedTransaction, Replica};
use tokio::{
    sync::{mpsc, oneshot},
    time::{self, Instant, MissedTickBehavior},
};

use self::{monitor::Monitor, proposals::Proposals};
use crate::{
    Error, Result, Settings,
    cluster::Shared,
    engine::{self, Config, Context, Engine, Height, Network, ValidatorSet},
    heartbeat::HeartbeatTask,
    log::Log,
    peer_table::PeerStatus,
    relay::{self, TransactionInbox},
};

/// The minimum time between the starts of two heights. It bounds how fast the disk fills, and how
/// soon an N3 transaction expires, since its lifetime is counted in blocks.
const MIN_BLOCK_INTERVAL: Duration = Duration::from_millis(200);

/// A block with Ethereum transactions is followed by another block after this delay, even an empty
/// one.
///
/// Clients such as ethers look for a receipt once, then read the block number, and look again only
/// when that number rises. If the transaction's block came between the first two requests and no
/// block followed, they would wait forever.
const FOLLOW_UP_DELAY: Duration = Duration::from_secs(1);

/// How often the node checks its peers and its mempools.
const TICK: Duration = Duration::from_millis(200);

pub(crate) struct Parts {
    pub shared: Arc<Shared>,
    pub replica: Replica,
    pub log: Arc<Log>,
    pub folder: PathBuf,
    pub settings: Settings,
    pub to_relay: mpsc::UnboundedReceiver<RelayedTransaction>,
}

struct Host {
    shared: Arc<Shared>,
    replica: Replica,
    log: Arc<Log>,
    network: Network,
    heartbeats: HeartbeatTask,
    proposals: Proposals,
    inbox: TransactionInbox,
    monitor: Monitor,
    is_voting: bool,
    /// The height of the write-ahead log when the node started.
    last_voted: u64,
    /// The delayed reply that starts the next height. It is `Some` while the node is idle.
    next_height_reply: Option<Reply<Next<Context>>>,
    height_started: Instant,
    /// When the follow-up block is due, if the last block needs one. See [`FOLLOW_UP_DELAY`].
    follow_up_due: Option<Instant>,
}

/// Runs the node until the sender of `stopping` is dropped, or until a failure.
pub(crate) async fn run(parts: Parts, mut stopping: oneshot::Receiver<()>) -> Result<()> {
    let Parts { shared, replica, log, folder, settings, to_relay } = parts;
    let context = Context(shared.keys.clone());
    let index = shared.keys.own_index();
    let network = Network::start(Config::new(&settings, shared.digest)).await?;
    tokio::spawn(relay::send(to_relay, network.publisher.clone()));
    let heartbeats = HeartbeatTask {
        shared: shared.clone(),
        publisher: network.publisher.clone(),
        id: network.id,
    };
    tokio::spawn(heartbeats.clone().run());
    let mut host = Host {
        proposals: Proposals::new(
            shared.clone(),
            replica.clone(),
            log.clone(),
            network.publisher.clone(),
        )?,
        inbox: TransactionInbox::start(
            replica.clone(),
            log.clone(),
            shared.mempool_changed.clone(),
        ),
        last_voted: index.map_or(Ok(0), |_| engine::last_voted_height(&folder))?,
        monitor: Monitor::new(),
        is_voting: false,
        next_height_reply: None,
        height_started: Instant::now(),
        follow_up_due: None,
        shared,
        replica,
        log,
        network,
        heartbeats,
    };
    host.proposals.timeouts.inputs().neo_time_limit = settings.neo_time_limit();
    loop {
        let store = host.proposals.store();
        let index = index.filter(|_| host.is_voting);
        let mut engine =
            Engine::start(context.clone(), &host.network, store, &folder, index).await?;
        tokio::select! {
            result = host.serve(&mut engine) => result?,
            _ = &mut stopping => return Ok(()),
        }
        engine.stop(&host.network).await;
        host.is_voting = true;
        host.log.note(format_args!("Voting from block {}", host.proposals.height()));
    }
}

impl Host {
    /// Handles Malachite's requests. Returns `Ok` only when a follower is ready to become a
    /// validator.
    async fn serve(&mut self, engine: &mut Engine) -> Result<()> {
        let mut ticks = time::interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while self.is_voting || !self.may_vote() {
            let is_idle = self.next_height_reply.is_some();
            let due = self.height_started + MIN_BLOCK_INTERVAL;
            tokio::select! {
                Some(message) = engine.channels.consensus.recv() => self.handle(message)?,
                _ = ticks.tick() => self.tick()?,
                () = self.shared.mempool_changed.notified(), if is_idle => {}
                () = time::sleep_until(due), if is_idle && Instant::now() < due => {}
                _ = &mut engine.handle.handle => return Err(Error::new("consensus has stopped")),
            }
            if self.next_height_reply.is_some() && self.should_start_height() {
                let (height, parameters) = self.start_height();
                self.next_height_reply
                    .take()
                    .map(|reply| reply.send(Next::Start(height, parameters)));
            }
        }
        Ok(())
    }

    /// Whether this validator can begin to vote with no risk of signing twice.
    fn may_vote(&self) -> bool {
        let height = self.proposals.height();
        let in_sync = self
            .shared
            .peers
            .lock()
            .validator_statuses()
            .filter(|status| status.height < height)
            .count();
        self.shared.keys.own_index().is_some()
            && height >= self.last_voted
            && (self.shared.genesis.validators.len() == 1 || self.monitor.is_key_unique())
            && 1 + in_sync >= self.shared.genesis.quorum()
    }

    /// Whether an idle node should start the next height. A follower never idles, and neither does
    /// a validator that is behind.
    fn should_start_height(&self) -> bool {
        let height = self.proposals.height();
        let has_started =
            |status: PeerStatus| status.height.saturating_add(status.is_deciding.into()) >= height;
        let peers = self.shared.peers.lock();
        let is_behind = peers.cluster_height() >= height;
        let peer_has_started = peers.validator_statuses().any(has_started);
        drop(peers);
        let is_follow_up_due = self.follow_up_due.is_some_and(|due| due <= Instant::now());
        let is_wanted = || {
            peer_has_started
                || is_follow_up_due
                || self.proposals.has_payload()
                || self.replica.has_ready_transactions()
        };
        !self.is_voting
            || is_behind
            || (self.height_started.elapsed() >= MIN_BLOCK_INTERVAL && is_wanted())
    }

    fn update_mempool_gas(&self) {
        let gas = self.replica.pooled_neo_gas();
        self.proposals.timeouts.inputs().gas = gas;
    }

    /// Called only when a round starts. At a tick, heartbeats may still be queued behind a long
    /// block, and live proposers would look absent.
    fn update_absent_proposers(&self) {
        let Shared { keys, peers, genesis, .. } = &*self.shared;
        let height = self.proposals.height();
        let is_absent = |round| !peers.lock().is_voting(keys.proposer(height, round));
        let is_absent = (0..genesis.validators.len() as u32).map(is_absent).collect();
        self.proposals.timeouts.inputs().is_absent = is_absent;
    }

    fn start_height(&mut self) -> (Height, HeightParams<Context>) {
        self.update_mempool_gas();
        self.update_absent_proposers();
        let own = &mut self.shared.peers.lock().own;
        (own.is_deciding, own.is_voting) = (self.is_voting, self.is_voting);
        self.height_started = Instant::now();
        let validators = ValidatorSet::new(&self.shared.keys);
        (
            Height(self.proposals.height()),
            HeightParams::new(validators, self.proposals.timeouts, None),
        )
    }
}
