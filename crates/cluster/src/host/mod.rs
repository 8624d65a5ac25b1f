//! The node's side of consensus: when it takes part, and when it begins a height.
//!
//! A validator starts as a follower. It votes only once it is level with a quorum, and has reached the
//! height of its record of votes, so it signs nothing for the past even if its chain was lost.
//!
//! It begins a height only when there is work, or another validator has begun it.

mod answers;
mod judge;
mod watch;

use std::{path::PathBuf, sync::Arc, time::Duration};

use malachite_channel::Reply;
use malachite_engine::host::{HeightParams, Next};
use pila_node::{RelayedTransaction, Replica};
use tokio::{
    sync::{mpsc, oneshot},
    time::{self, Instant, MissedTickBehavior},
};

use self::{judge::Judge, watch::Watch};
use crate::{
    Error, Result, Settings,
    cluster::Shared,
    engine::{self, Config, Context, Engine, Height, Network, Voters},
    log::Log,
    pulse::Pulse,
    relay::{self, Intake},
    roster::News,
};

/// The least time from one height's beginning to the next's. It bounds how fast the disk fills, and
/// how soon an N3 transaction expires, whose life is counted in blocks.
const PACE: Duration = Duration::from_millis(200);

/// A client such as ethers looks for a receipt once, and then only at each block after the one that
/// it finds next. It would wait for ever if its own came in between and were the last. So this long
/// after a block with Ethereum transactions there is another, even an empty one.
const ECHO: Duration = Duration::from_secs(1);

/// How often a node looks at its peers and its pools.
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
    pulse: Pulse,
    judge: Judge,
    intake: Intake,
    watch: Watch,
    is_voting: bool,
    /// The height of the record of votes, as the node started.
    last_voted: u64,
    /// Malachite waits on this for the next height.
    paused: Option<Reply<Next<Context>>>,
    began: Instant,
    /// When the last block's [`ECHO`] is due, if it needs one.
    echo_due: Option<Instant>,
}

/// Returns once `stopping` is dropped, or at a failure.
pub(crate) async fn run(parts: Parts, mut stopping: oneshot::Receiver<()>) -> Result<()> {
    let Parts { shared, replica, log, folder, settings, to_relay } = parts;
    let (context, seat) = (Context(shared.keys.clone()), shared.keys.seat());
    let network = Network::start(Config::new(&settings, shared.digest)).await?;
    tokio::spawn(relay::send(to_relay, network.publisher.clone()));
    let pulse =
        Pulse { shared: shared.clone(), publisher: network.publisher.clone(), id: network.id };
    tokio::spawn(pulse.clone().keep_up());
    let mut host = Host {
        judge: Judge::new(shared.clone(), replica.clone(), log.clone(), network.publisher.clone())?,
        intake: Intake::start(replica.clone(), log.clone(), shared.has_work.clone()),
        last_voted: seat.map_or(Ok(0), |_| engine::last_voted_height(&folder))?,
        watch: Watch::new(),
        is_voting: false,
        paused: None,
        began: Instant::now(),
        echo_due: None,
        shared,
        replica,
        log,
        network,
        pulse,
    };
    host.judge.timeouts.outlook().neo_time_limit = settings.neo_time_limit();
    loop {
        let (shelf, seat) = (host.judge.shelf(), seat.filter(|_| host.is_voting));
        let mut engine =
            Engine::start(context.clone(), &host.network, shelf, &folder, seat).await?;
        tokio::select! {
            result = host.serve(&mut engine) => result?,
            _ = &mut stopping => return Ok(()),
        }
        engine.stop(&host.network).await;
        host.is_voting = true;
        host.log.note(format_args!("Voting from block {}", host.judge.height()));
    }
}

impl Host {
    /// Returns when the node is to begin voting.
    async fn serve(&mut self, engine: &mut Engine) -> Result<()> {
        let mut ticks = time::interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while self.is_voting || !self.may_vote() {
            let (is_paused, due) = (self.paused.is_some(), self.began + PACE);
            tokio::select! {
                Some(message) = engine.channels.consensus.recv() => self.answer(message)?,
                _ = ticks.tick() => self.tick()?,
                () = self.shared.has_work.notified(), if is_paused => {}
                () = time::sleep_until(due), if is_paused && Instant::now() < due => {}
                _ = &mut engine.handle.handle => return Err(Error::new("consensus has stopped")),
            }
            if self.paused.is_some() && self.should_begin() {
                let (height, parameters) = self.begin();
                self.paused.take().map(|reply| reply.send(Next::Start(height, parameters)));
            }
        }
        Ok(())
    }

    fn may_vote(&self) -> bool {
        let height = self.judge.height();
        let level = self.shared.roster.lock().news().filter(|news| news.height < height).count();
        self.shared.keys.seat().is_some()
            && height >= self.last_voted
            && (self.shared.genesis.validators.len() == 1 || self.watch.has_no_twin())
            && 1 + level >= self.shared.genesis.quorum()
    }

    fn should_begin(&self) -> bool {
        let height = self.judge.height();
        let has_begun = |news: News| news.height.saturating_add(news.is_deciding.into()) >= height;
        let roster = self.shared.roster.lock();
        let (is_behind, is_awaited) =
            (roster.cluster_height() >= height, roster.news().any(has_begun));
        drop(roster);
        let is_echo_due = self.echo_due.is_some_and(|due| due <= Instant::now());
        let is_wanted = || {
            is_awaited
                || is_echo_due
                || self.judge.has_offer()
                || self.replica.has_ready_transactions()
        };
        !self.is_voting || is_behind || (self.began.elapsed() >= PACE && is_wanted())
    }

    fn weigh_pool(&self) {
        let gas = self.replica.pooled_neo_gas();
        self.judge.timeouts.outlook().gas = gas;
    }

    /// Only as a round begins: at a tick, heartbeats may still be queued behind a long block.
    fn call_the_roll(&self) {
        let (Shared { keys, roster, genesis, .. }, height) = (&*self.shared, self.judge.height());
        let is_absent = |round| !roster.lock().is_voting(keys.proposer(height, round));
        let is_absent = (0..genesis.validators.len() as u32).map(is_absent).collect();
        self.judge.timeouts.outlook().is_absent = is_absent;
    }

    fn begin(&mut self) -> (Height, HeightParams<Context>) {
        self.weigh_pool();
        self.call_the_roll();
        let own = &mut self.shared.roster.lock().own;
        (own.is_deciding, own.is_voting) = (self.is_voting, self.is_voting);
        self.began = Instant::now();
        let voters = Voters::new(&self.shared.keys);
        (Height(self.judge.height()), HeightParams::new(voters, self.judge.timeouts, None))
    }
}
