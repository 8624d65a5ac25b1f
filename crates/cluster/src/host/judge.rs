//! The proposals of the height that is being decided: making, keeping, judging and committing them.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use bytes::Bytes;
use malachite_app::consensus::ProposedValue;
use malachite_engine::host::SyncedValueOutcome;
use malachite_types::{Round, Validity};
use pila_node::{BlockError, ExecutedBlocks, Replica};

use crate::{
    Error, Result,
    cluster::Shared,
    engine::{Certificate, Context, Height, Id, Offer, Part, Publisher, Seat, Shelf, Timeouts},
    log::Log,
    proposal::{Head, Proposal, now},
    record::Record,
};

/// Offers are kept for so many heights beyond the next. A node that is further behind catches up.
const HEIGHTS_AHEAD: u64 = 2;

/// And for so many rounds beyond the present one.
const ROUNDS_AHEAD: u32 = 3;

/// An honest proposer makes one, or another if it restarts before its first is recorded.
const OFFERS_IN_A_ROUND: usize = 2;

/// How many results are kept. Any other proposal is run again if it is decided.
const KEPT_RESULTS: usize = 2;

struct Kept {
    offer: Offer,
    is_judged: bool,
}

pub(super) struct Judge {
    shared: Arc<Shared>,
    replica: Replica,
    log: Arc<Log>,
    publisher: Publisher,
    head: Head,
    /// `None` until the next height has begun.
    round: Option<u32>,
    pub timeouts: Timeouts,
    /// By height, round and id.
    offers: BTreeMap<(u64, u32, Id), Kept>,
    shelf: Shelf,
    results: VecDeque<(Id, ExecutedBlocks)>,
}

impl Judge {
    pub(super) fn new(
        shared: Arc<Shared>,
        replica: Replica,
        log: Arc<Log>,
        publisher: Publisher,
    ) -> Result<Self> {
        let (head, (round, timeouts, offers, shelf, results)) =
            (Head::of(&replica)?, Default::default());
        Ok(Self { shared, replica, log, publisher, head, round, timeouts, offers, shelf, results })
    }

    /// The one that is to be decided.
    pub(super) fn height(&self) -> u64 {
        self.head.height + 1
    }

    pub(super) fn round(&self) -> u32 {
        self.round.unwrap_or(0)
    }

    pub(super) fn shelf(&self) -> &Shelf {
        &self.shelf
    }

    pub(super) fn has_offer(&self) -> bool {
        !self.offers.is_empty()
    }

    /// For an engine that knows of none.
    pub(super) fn forget_verdicts(&mut self) {
        self.round = None;
        self.offers.values_mut().for_each(|kept| kept.is_judged = false);
    }

    /// Gives the verdicts on what was offered before its round began.
    pub(super) fn enter(&mut self, height: u64, round: u32) -> Result<Vec<ProposedValue<Context>>> {
        if height != self.height() {
            return Ok(Vec::new());
        }
        self.round = Some(round);
        let due = self.offers.iter().take_while(|(key, _)| (key.0, key.1) <= (height, round));
        let due: Vec<_> = due.filter(|(_, kept)| !kept.is_judged).map(|(key, _)| *key).collect();
        due.into_iter().map(|(_, round, id)| self.judge(round, id)).collect()
    }

    /// Gives a verdict if the offer's round has begun.
    pub(super) fn receive(&mut self, offer: Offer) -> Result<Option<ProposedValue<Context>>> {
        let (Offer { height, round, .. }, keys) = (&offer, &self.shared.keys);
        let (height, round, next) = (*height, *round, self.height());
        let present = if height == next { self.round() } else { 0 };
        if !(next..=next + HEIGHTS_AHEAD).contains(&height)
            || round > present.saturating_add(ROUNDS_AHEAD)
        {
            return Ok(None);
        }
        let (id, proposer) = (Id::of(&offer.proposal), keys.proposer(height, round));
        if !keys.has_signed(proposer, &Offer::statement(height, round, id), &offer.signature) {
            let name = self.shared.name_of(proposer);
            self.log.refuse(
                "a proposal",
                format_args!("{name} did not sign it, whose turn it is at block {height}"),
            );
            return Ok(None);
        }
        let in_round = self.offers.keys().filter(|key| (key.0, key.1) == (height, round)).count();
        if in_round >= OFFERS_IN_A_ROUND || self.offers.contains_key(&(height, round, id)) {
            return Ok(None);
        }
        self.offers.insert((height, round, id), Kept { offer, is_judged: false });
        let is_due = height == next && self.round >= Some(round);
        is_due.then(|| self.judge(round, id)).transpose()
    }

    fn judge(&mut self, round: u32, id: Id) -> Result<ProposedValue<Context>> {
        let height = self.height();
        let kept = self.offers.get_mut(&(height, round, id)).expect("the caller found its key");
        kept.is_judged = true;
        let (bytes, proposer) =
            (kept.offer.proposal.clone(), self.shared.keys.proposer(height, round));
        let timely = if id.round < round || self.shelf.get(id).is_some() {
            Ok(())
        } else if id.round > round {
            Err(BlockError::Invalid("it is a later round's".to_owned()))
        } else {
            let waits = self.timeouts.for_proposal(round);
            Proposal::from_bytes(&bytes).and_then(|it| it.check_is_timely(&self.head, waits))
        };
        let result = timely.and_then(|()| self.run(id, bytes));
        let source = format!("{}'s for block {height}", self.shared.name_of(proposer));
        self.verdict(round, id, result, &source)
    }

    /// A certificate for this height was verified, and a peer says that these bytes are its value.
    pub(super) fn catch_up(
        &mut self,
        height: u64,
        round: u32,
        bytes: Bytes,
    ) -> Result<SyncedValueOutcome<Context>> {
        if height != self.height() {
            return Ok(SyncedValueOutcome::LocalTransientError);
        }
        let id = Id::of(&bytes);
        let (result, source) = (self.run(id, bytes), format!("a peer's copy of block {height}"));
        self.verdict(round, id, result, &source).map(SyncedValueOutcome::Verdict)
    }

    fn verdict(
        &self,
        round: u32,
        id: Id,
        result: Result<(), BlockError>,
        source: &str,
    ) -> Result<ProposedValue<Context>> {
        let validity = match result {
            Ok(()) => Validity::Valid,
            Err(BlockError::Failed(error)) => return Err(error.into()),
            Err(BlockError::Invalid(cause)) => {
                self.log.refuse("a proposal", format_args!("{source}: {cause}"));
                Validity::Invalid
            }
        };
        Ok(ProposedValue {
            height: Height(self.height()),
            round: Round::new(round),
            valid_round: Round::Nil,
            proposer: Seat(self.shared.keys.proposer(self.height(), round)),
            value: id,
            validity,
        })
    }

    /// Only a valid proposal goes on the shelf.
    fn run(&mut self, id: Id, bytes: Bytes) -> Result<(), BlockError> {
        if self.results.iter().all(|(own, _)| *own != id) {
            let executed = Proposal::from_bytes(&bytes)?.execute(
                &self.replica,
                &self.shared.keys,
                &self.head,
            )?;
            self.keep(id, bytes, executed);
        }
        Ok(())
    }

    fn keep(&mut self, id: Id, bytes: Bytes, executed: ExecutedBlocks) {
        self.shelf.put(id, bytes);
        self.results.push_front((id, executed));
        self.results.truncate(KEPT_RESULTS);
    }

    /// `None` if the round is over.
    pub(super) fn propose(&mut self, height: u64, round: u32) -> Result<Option<Id>> {
        if (height, Some(round)) != (self.height(), self.round) {
            return Ok(None);
        }
        // After a restart, the record of votes may have this round's already.
        let id = match self.shelf.proposed_in(height, round) {
            Some(id) => id,
            None => {
                let (proposal, executed) =
                    Proposal::build(&self.replica, &self.shared.keys, &self.head, round, now())?;
                let bytes = proposal.to_bytes();
                let id = Id::of(&bytes);
                self.keep(id, bytes, executed);
                id
            }
        };
        self.offer(height, round, id);
        Ok(Some(id))
    }

    /// Sends a proposal's bytes: as its round's proposer, or as that sent them.
    pub(super) fn offer(&self, height: u64, round: u32, id: Id) {
        let keys = &self.shared.keys;
        let sign = || {
            let (proposal, signature) =
                self.shelf.get(id).zip(keys.sign(&Offer::statement(height, round, id)))?;
            Some(Offer { height, round, proposal, signature })
        };
        let offer = if keys.seat() == Some(keys.proposer(height, round)) {
            sign()
        } else {
            self.offers.get(&(height, round, id)).map(|kept| kept.offer.clone())
        };
        offer.into_iter().for_each(|offer| self.publisher.publish(Part::Offer(offer)));
    }

    pub(super) fn commit(&mut self, certificate: Certificate) -> Result<()> {
        let (id, height) = (certificate.value, certificate.height);
        let lost = |cause: String| Error(format!("block {height} was agreed on, but {cause}"));
        let bytes = self.shelf.get(id).filter(|_| height == self.height());
        let bytes = bytes.ok_or_else(|| lost("this node does not have it".to_owned()))?;
        let unsound = |refusal: BlockError| lost(format!("cannot be run here: {refusal}"));
        let proposal = Proposal::from_bytes(&bytes).map_err(unsound)?;
        let executed = match self.results.drain(..).find(|(own, _)| *own == id) {
            Some((_, executed)) => executed,
            None => {
                proposal.execute(&self.replica, &self.shared.keys, &self.head).map_err(unsound)?
            }
        };
        Record { seal: proposal.seal, certificate }.commit(&self.replica, executed)?;
        (self.head, self.round) = (Head::of(&self.replica)?, None);
        self.offers.retain(|(own, ..), _| *own > height);
        self.shelf.clear();
        Ok(())
    }
}
