//! The binding to Malachite: its traits, implemented for pila, and the start of its actors.
//!
//! The [`Network`] starts once. The [`Engine`] on top of it starts as a follower, and is restarted
//! as a validator once the node may vote, because Malachite fixes a node's role when it starts.

mod codec;
mod config;
mod context;
mod messages;
mod proposal_store;
mod signing;
mod timeouts;

use std::path::Path;

pub(crate) use codec::{BorshCodec, encode};
pub(crate) use config::{Config, SYNC_RESPONSE_SIZE};
pub(crate) use context::{
    Context, Height, Proposal, ValidatorIndex, ValidatorSet, ValueId, Vote, round_number,
};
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
pub(crate) use messages::{Batch, Certificate, Heartbeat, Part, ProposalPayload, Sender};
pub(crate) use proposal_store::ProposalStore;
pub(crate) use timeouts::Timeouts;
use tokio::sync::mpsc;

use crate::{Error, Result};

/// The write-ahead log of the last height at which this validator voted.
const VALIDATOR_WAL: &str = "votes.wal";

/// The write-ahead log while the node follows. Malachite requires one of every node and clears a
/// follower's, so a validator that is still catching up must not use [`VALIDATOR_WAL`].
const FOLLOWER_WAL: &str = "following.wal";

/// The connections to other nodes. They stay open while the [`Engine`] restarts.
pub(crate) struct Network {
    pub publisher: Publisher,
    /// Random at each start, so that peers do not mistake a stale connection for the restarted
    /// node.
    pub id: PeerId,
    config: Config,
    sender: mpsc::Sender<NetworkMsg<Context>>,
}

#[derive(Clone)]
pub(crate) struct Publisher(pub NetworkRef<Context>);

impl Publisher {
    /// Gossips a message to all nodes. A failure is ignored: it means that the network actor has
    /// stopped, which stops the engine too.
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
        let Config { consensus, sync, .. } = &config;
        let registry = SharedRegistry::global();
        let (actor, sender) =
            spawn_network_actor(identity, consensus, sync, registry, BorshCodec::default())
                .await
                .map_err(|error| Error(format!("the network did not start: {error:#}")))?;
        Ok(Self { publisher: Publisher(actor), id, config, sender })
    }
}

/// The height of the write-ahead log in `folder`, which is the last at which the validator may have
/// voted. It is 0 for a new log.
pub(crate) fn last_voted_height(folder: &Path) -> Result<u64> {
    let path = folder.join(VALIDATOR_WAL);
    let log = wal::Log::open(&path).map_err(|error| {
        Error(format!(
            "{}: {error}; if it is damaged, remove it once the others have made another block",
            path.display()
        ))
    })?;
    Ok(log.sequence())
}

/// Malachite's consensus, write-ahead log and value sync actors.
pub(crate) struct Engine {
    pub channels: Channels<Context>,
    pub handle: EngineHandle,
}

impl Engine {
    /// Starts as the validator with this index, or as a follower if there is none.
    pub(crate) async fn start(
        context: Context,
        network: &Network,
        store: &ProposalStore,
        folder: &Path,
        index: Option<u8>,
    ) -> Result<Self> {
        let boxed = || Box::new(context.clone());
        let (role, file) = match index {
            Some(index) => (
                ConsensusContext::new_validator(ValidatorIndex(index), boxed(), boxed()),
                folder.join(VALIDATOR_WAL),
            ),
            None => (
                ConsensusContext::new_full_node(ValidatorIndex::NONE, boxed()),
                folder.join(FOLLOWER_WAL),
            ),
        };
        let (channels, handle) = EngineBuilder::new(context.clone(), network.config.clone())
            .with_default_wal(WalContext::new(file, BorshCodec(store.clone())))
            .with_custom_network(network.publisher.0.clone(), network.sender.clone())
            .with_default_sync(SyncContext::new(BorshCodec::default()))
            .with_default_consensus(role)
            .with_default_request(RequestContext::new(1))
            .build()
            .await
            .map_err(|error| Error(format!("consensus did not start: {error:#}")))?;
        Ok(Self { channels, handle })
    }

    /// Stops consensus and leaves the network running.
    pub(crate) async fn stop(self, network: &Network) {
        let EngineHandle { actor, handle } = self.handle;
        network.publisher.0.unlink(actor.get_cell());
        actor.stop(None);
        handle.await.ok();
    }
}
