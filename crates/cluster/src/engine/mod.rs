//! Malachite: its network, and the consensus that runs on it.

mod codec;
mod config;
mod context;
mod messages;
mod shelf;
mod signing;
mod timeouts;

use std::path::Path;

pub(crate) use codec::{Wire, encode};
pub(crate) use config::{CATCH_UP_SIZE, Config};
pub(crate) use context::{Context, Height, Id, Motion, Seat, Vote, Voters, number_of};
use malachite_app::{
    config::NodeConfig,
    metrics::SharedRegistry,
    streaming::{StreamContent, StreamId, StreamMessage},
    types::{Keypair, PeerId},
    wal,
};
use malachite_channel::{
    Channels, ConsensusContext, EngineBuilder, EngineHandle, NetworkIdentity, NetworkMsg,
    RequestContext, SyncContext, WalContext, spawn::spawn_network_actor,
};
use malachite_engine::network::{Msg, NetworkRef};
pub(crate) use messages::{Batch, Certificate, Heartbeat, Offer, Part, Sender};
pub(crate) use shelf::Shelf;
pub(crate) use timeouts::Timeouts;
use tokio::sync::mpsc;

use crate::{Error, Result};

/// The record of the last height at which a validator voted.
const VOTES_FILE: &str = "votes.wal";

/// Malachite wants such a file of any node, and empties that of one which does not vote.
const FOLLOWING_FILE: &str = "following.wal";

/// The connections to other nodes. They outlast an [`Engine`].
pub(crate) struct Network {
    pub publisher: Publisher,
    /// New at each start, so that no peer takes a dead connection for this node's.
    pub id: PeerId,
    config: Config,
    sender: mpsc::Sender<NetworkMsg<Context>>,
}

#[derive(Clone)]
pub(crate) struct Publisher(pub NetworkRef<Context>);

impl Publisher {
    /// Sends to all nodes. If the network has ended, so will the engine.
    pub(crate) fn publish(&self, part: Part) {
        let stream = StreamId::new(Default::default());
        let message = StreamMessage::new(stream, 0, StreamContent::Data(part));
        self.0.cast(Msg::PublishProposalPart(message)).ok();
    }
}

impl Network {
    pub(crate) async fn start(config: Config) -> Result<Self> {
        let keypair = Keypair::generate_ed25519();
        let id =
            PeerId::from_bytes(&keypair.public().to_peer_id().to_bytes()).map_err(Error::new)?;
        let identity = NetworkIdentity::new(config.moniker().to_owned(), keypair, None);
        let (Config { consensus, sync, .. }, registry) = (&config, SharedRegistry::global());
        let (actor, sender) =
            spawn_network_actor(identity, consensus, sync, registry, Wire::default())
                .await
                .map_err(|error| Error(format!("the network did not start: {error:#}")))?;
        Ok(Self { publisher: Publisher(actor), id, config, sender })
    }
}

/// The last height at which the validator in a folder may have voted; 0 if it has no record.
pub(crate) fn last_voted_height(folder: &Path) -> Result<u64> {
    let path = folder.join(VOTES_FILE);
    let record = wal::Log::open(&path).map_err(|error| {
        Error(format!(
            "{}: {error}; if it is damaged, remove it once the others have made another block",
            path.display()
        ))
    })?;
    Ok(record.sequence())
}

/// Consensus and catching up, in one role.
pub(crate) struct Engine {
    pub channels: Channels<Context>,
    pub handle: EngineHandle,
}

impl Engine {
    /// It votes if it is given a seat.
    pub(crate) async fn start(
        context: Context,
        network: &Network,
        shelf: &Shelf,
        folder: &Path,
        seat: Option<u8>,
    ) -> Result<Self> {
        let boxed = || Box::new(context.clone());
        let (role, file) = match seat {
            Some(seat) => (
                ConsensusContext::new_validator(Seat(seat), boxed(), boxed()),
                folder.join(VOTES_FILE),
            ),
            None => {
                (ConsensusContext::new_full_node(Seat::NONE, boxed()), folder.join(FOLLOWING_FILE))
            }
        };
        let (channels, handle) = EngineBuilder::new(context.clone(), network.config.clone())
            .with_default_wal(WalContext::new(file, Wire(shelf.clone())))
            .with_custom_network(network.publisher.0.clone(), network.sender.clone())
            .with_default_sync(SyncContext::new(Wire::default()))
            .with_default_consensus(role)
            .with_default_request(RequestContext::new(1))
            .build()
            .await
            .map_err(|error| Error(format!("consensus did not start: {error:#}")))?;
        Ok(Self { channels, handle })
    }

    /// Leaves the network running.
    pub(crate) async fn stop(self, network: &Network) {
        let EngineHandle { actor, handle } = self.handle;
        network.publisher.0.unlink(actor.get_cell());
        actor.stop(None);
        handle.await.ok();
    }
}
