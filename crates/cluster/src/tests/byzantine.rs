//! A Byzantine peer. It has every validator's key, and sends whatever a test asks it to.

use async_trait::async_trait;
use bytesize::ByteSize;
use malachite_app::consensus::SignedConsensusMsg;
use malachite_engine::network::{Msg, NetworkEvent};
use malachite_types::{NilOrVal, SignedMessage, VoteType};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::runtime::Runtime;

use super::*;
use crate::{
    engine::{
        Config, Context, Heartbeat, Height, Network, Part, Proposal, ProposalPayload, Sender,
        ValidatorIndex, ValueId, Vote,
    },
    keys::Signable,
    peer_table::PeerStatus,
};

type Events = Arc<Mutex<Vec<NetworkEvent<Context>>>>;

struct EventRecorder(Events);

#[async_trait]
impl Actor for EventRecorder {
    type Msg = NetworkEvent<Context>;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Self::Msg>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle(
        &self,
        _: ActorRef<Self::Msg>,
        event: Self::Msg,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        self.0.lock().push(event);
        Ok(())
    }
}

pub(super) struct ByzantinePeer {
    network: Network,
    keys: [Keys; 4],
    events: Events,
    _runtime: Runtime,
}

impl ByzantinePeer {
    /// Joins the network, and returns once a node's heartbeat has arrived.
    pub(super) fn join(testnet: &Testnet) -> Self {
        let runtime = Runtime::new().unwrap();
        let events = Events::default();
        let mut config =
            Config::new(&testnet.settings("byzantine", free_address()), testnet.genesis.digest());
        config.consensus.p2p.pubsub_max_size = ByteSize::mib(64);
        let network = runtime.block_on(Network::start(config)).unwrap();
        let (ear, _) =
            runtime.block_on(Actor::spawn(None, EventRecorder(events.clone()), ())).unwrap();
        network.publisher.0.cast(Msg::Subscribe(Box::new(ear))).unwrap();
        let is_part = |event: &_| matches!(event, NetworkEvent::ProposalPart(..));
        until("a heartbeat", || events.lock().iter().any(is_part).then_some(()));
        Self {
            network,
            keys: [0, 1, 2, 3].map(|index| testnet.keys(index)),
            events,
            _runtime: runtime,
        }
    }

    pub(super) fn publish(&self, part: Part) {
        self.network.publisher.publish(part);
    }

    fn sign(&self, index: u8, signable: &Signable<'_>) -> [u8; 64] {
        self.keys[usize::from(index)].sign(signable).unwrap()
    }

    /// Sends a heartbeat which claims that this validator is voting and has committed `height`.
    pub(super) fn send_heartbeat(&self, index: u8, height: u64) {
        let status =
            PeerStatus { height, is_deciding: false, is_voting: true, peers: 3, validators: 4 };
        let publisher = &self.network.id.to_bytes();
        let time = now();
        let signature = self.sign(index, &Signable::Heartbeat { publisher, status, time });
        self.publish(Part::Heartbeat(Heartbeat {
            status,
            time,
            sender: Sender::Validator(index, signature),
        }));
    }

    /// Proposes a value as `signer`, with no proof-of-lock round, and returns the value's id.
    pub(super) fn propose(&self, signer: u8, place: (u64, u32), proposal: bytes::Bytes) -> ValueId {
        self.propose_with_pol_round(signer, place, None, proposal)
    }

    pub(super) fn propose_with_pol_round(
        &self,
        signer: u8,
        (height, round): (u64, u32),
        pol_round: Option<u32>,
        proposal: bytes::Bytes,
    ) -> ValueId {
        let value = ValueId::of(&proposal);
        let index = ValidatorIndex(signer);
        let message = Proposal { height: Height(height), round, value, pol_round, index };
        let signature = self.sign(signer, &message.signable());
        self.broadcast(SignedConsensusMsg::Proposal(SignedMessage::new(message, signature)));
        let signature = self.sign(signer, &ProposalPayload::signable(height, round, value));
        self.publish(Part::ProposalPayload(ProposalPayload {
            height,
            round,
            bytes: proposal,
            signature,
        }));
        value
    }

    /// Sends a prevote and a precommit for round 0 in the name of validator `index`, signed with
    /// the key of `signer`.
    pub(super) fn vote(&self, index: u8, signer: u8, height: u64, value: NilOrVal<ValueId>) {
        self.vote_separately(index, signer, height, [value; 2]);
    }

    pub(super) fn vote_separately(
        &self,
        index: u8,
        signer: u8,
        height: u64,
        values: [NilOrVal<ValueId>; 2],
    ) {
        for (kind, value) in [VoteType::Prevote, VoteType::Precommit].into_iter().zip(values) {
            let height = Height(height);
            let index = ValidatorIndex(index);
            let vote = Vote { kind, height, round: 0, value, index };
            let signature = self.sign(signer, &vote.signable());
            self.broadcast(SignedConsensusMsg::Vote(SignedMessage::new(vote, signature)));
        }
    }

    fn broadcast(&self, message: SignedConsensusMsg<Context>) {
        self.network.publisher.0.cast(Msg::PublishConsensusMsg(message)).unwrap();
    }

    /// The values of the prevotes received from a validator at a height and round.
    pub(super) fn prevotes(
        &self,
        index: u8,
        (height, round): (u64, u32),
    ) -> Vec<NilOrVal<ValueId>> {
        let wanted = (VoteType::Prevote, ValidatorIndex(index), Height(height), round);
        let value = |event: &NetworkEvent<Context>| match event {
            NetworkEvent::Vote(_, it) if (it.kind, it.index, it.height, it.round) == wanted => {
                Some(it.value)
            }
            _ => None,
        };
        self.events.lock().iter().filter_map(value).collect()
    }
}
