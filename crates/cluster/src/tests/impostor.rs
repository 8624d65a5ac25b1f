//! A peer with every validator's key, which sends whatever a test gives it.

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
        Config, Context, Heartbeat, Height, Id, Motion, Network, Offer, Part, Seat, Sender, Vote,
    },
    keys::Statement,
    roster::News,
};

type Heard = Arc<Mutex<Vec<NetworkEvent<Context>>>>;

struct Ear(Heard);

#[async_trait]
impl Actor for Ear {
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

pub(super) struct Impostor {
    network: Network,
    keys: [Keys; 4],
    heard: Heard,
    _runtime: Runtime,
}

impl Impostor {
    /// Returns once it hears a node.
    pub(super) fn join(plan: &Plan) -> Self {
        let (runtime, heard) = (Runtime::new().unwrap(), Heard::default());
        let mut config =
            Config::new(&plan.settings("impostor", free_address()), plan.genesis.digest());
        config.consensus.p2p.pubsub_max_size = ByteSize::mib(64);
        let network = runtime.block_on(Network::start(config)).unwrap();
        let (ear, _) = runtime.block_on(Actor::spawn(None, Ear(heard.clone()), ())).unwrap();
        network.publisher.0.cast(Msg::Subscribe(Box::new(ear))).unwrap();
        let is_part = |event: &_| matches!(event, NetworkEvent::ProposalPart(..));
        until("a heartbeat", || heard.lock().iter().any(is_part).then_some(()));
        Self { network, keys: [0, 1, 2, 3].map(|seat| plan.keys(seat)), heard, _runtime: runtime }
    }

    pub(super) fn publish(&self, part: Part) {
        self.network.publisher.publish(part);
    }

    fn sign(&self, seat: u8, statement: &Statement<'_>) -> [u8; 64] {
        self.keys[usize::from(seat)].sign(statement).unwrap()
    }

    /// Says that a validator is there and votes, with so many blocks.
    pub(super) fn pose_as(&self, seat: u8, height: u64) {
        let news = News { height, is_deciding: false, is_voting: true, peers: 3, validators: 4 };
        let (publisher, time) = (&self.network.id.to_bytes(), now());
        let signature = self.sign(seat, &Statement::Heartbeat { publisher, news, time });
        self.publish(Part::Heartbeat(Heartbeat {
            news,
            time,
            sender: Sender::Validator(seat, signature),
        }));
    }

    /// As `signer`, with no claim that anyone is locked on it. Gives the id of the bytes.
    pub(super) fn propose(&self, signer: u8, place: (u64, u32), proposal: bytes::Bytes) -> Id {
        self.propose_locked(signer, place, None, proposal)
    }

    pub(super) fn propose_locked(
        &self,
        signer: u8,
        (height, round): (u64, u32),
        locked_round: Option<u32>,
        proposal: bytes::Bytes,
    ) -> Id {
        let (value, seat) = (Id::of(&proposal), Seat(signer));
        let motion = Motion { height: Height(height), round, value, locked_round, seat };
        let signature = self.sign(signer, &motion.statement());
        self.emit(SignedConsensusMsg::Proposal(SignedMessage::new(motion, signature)));
        let signature = self.sign(signer, &Offer::statement(height, round, value));
        self.publish(Part::Offer(Offer { height, round, proposal, signature }));
        value
    }

    /// Both of a seat's votes in round 0, with the key of `signer`.
    pub(super) fn vote(&self, seat: u8, signer: u8, height: u64, value: NilOrVal<Id>) {
        self.vote_apart(seat, signer, height, [value; 2]);
    }

    pub(super) fn vote_apart(&self, seat: u8, signer: u8, height: u64, values: [NilOrVal<Id>; 2]) {
        for (kind, value) in [VoteType::Prevote, VoteType::Precommit].into_iter().zip(values) {
            let (height, seat) = (Height(height), Seat(seat));
            let vote = Vote { kind, height, round: 0, value, seat };
            let signature = self.sign(signer, &vote.statement());
            self.emit(SignedConsensusMsg::Vote(SignedMessage::new(vote, signature)));
        }
    }

    fn emit(&self, message: SignedConsensusMsg<Context>) {
        self.network.publisher.0.cast(Msg::PublishConsensusMsg(message)).unwrap();
    }

    /// The values of the prevotes that it has heard from a seat, at a height and round.
    pub(super) fn prevotes(&self, seat: u8, (height, round): (u64, u32)) -> Vec<NilOrVal<Id>> {
        let wanted = (VoteType::Prevote, Seat(seat), Height(height), round);
        let value = |event: &NetworkEvent<Context>| match event {
            NetworkEvent::Vote(_, it) if (it.kind, it.seat, it.height, it.round) == wanted => {
                Some(it.value)
            }
            _ => None,
        };
        self.heard.lock().iter().filter_map(value).collect()
    }
}
