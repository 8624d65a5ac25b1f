//! The proposals of the current height: building, receiving, validating and committing them.
//!
//! Malachite's proposal names a value only by its id. The value's bytes come in a separate message,
//! the *payload*, which the round's proposer also signs.
//!
//! Validating a value means executing its blocks. The result is cached, so a decided value is
//! normally committed without being executed again. A payload that arrives before its round has
//! started is buffered, and validated when that round starts.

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
    engine::{
        Certificate, Context, Height, Part, ProposalPayload, ProposalStore, Publisher, Timeouts,
        ValidatorIndex, ValueId,
    },
    log::Log,
    record::CommitRecord,
    value::{Head, Value, now},
};

/// Payloads are buffered for this many heights beyond the current one. A node that is further
/// behind uses value sync.
const HEIGHTS_AHEAD: u64 = 2;

/// Payloads are buffered for this many rounds beyond the current one.
const ROUNDS_AHEAD: u32 = 3;

/// An honest proposer sends one payload in a round, or a second if it restarts before the first has
/// reached its write-ahead log.
const PAYLOADS_PER_ROUND: usize = 2;

/// How many execution results are cached. A decided value that is not cached is executed again.
const KEPT_RESULTS: usize = 2;

struct Received {
    payload: ProposalPayload,
    is_validated: bool,
}

pub(super) struct Proposals {
    shared: Arc<Shared>,
    replica: Replica,
    log: Arc<Log>,
    publisher: Publisher,
    head: Head,
    /// The current round, or `None` while the node is idle between heights.
    round: Option<u32>,
    pub timeouts: Timeouts,
    /// Received payloads, by height, round and value.
    payloads: BTreeMap<(u64, u32, ValueId), Received>,
    store: ProposalStore,
    results: VecDeque<(ValueId, ExecutedBlocks)>,
}

impl Proposals {
    pub(super) fn new(
        shared: Arc<Shared>,
        replica: Replica,
        log: Arc<Log>,
        publisher: Publisher,
    ) -> Result<Self> {
        Ok(Self {
            head: Head::of(&replica)?,
            round: None,
            timeouts: Timeouts::default(),
            payloads: BTreeMap::new(),
            store: ProposalStore::default(),
            results: VecDeque::new(),
            shared,
            replica,
            log,
            publisher,
        })
    }

    /// The height being decided.
    pub(super) fn height(&self) -> u64 {
        self.head.height + 1
    }

    pub(super) fn round(&self) -> u32 {
        self.round.unwrap_or(0)
    }

    pub(super) fn store(&self) -> &ProposalStore {
        &self.store
    }

    pub(super) fn has_payload(&self) -> bool {
        !self.payloads.is_empty()
    }

    /// Marks every payload as not validated, so that a restarted engine is told about each again.
    pub(super) fn reset_validation(&mut self) {
        self.round = None;
        self.payloads.values_mut().for_each(|received| received.is_validated = false);
    }

    /// Enters a round, and validates the payloads that were buffered for it or for earlier rounds.
    pub(super) fn start_round(
        &mut self,
        height: u64,
        round: u32,
    ) -> Result<Vec<ProposedValue<Context>>> {
        if height != self.height() {
            return Ok(Vec::new());
        }
        self.round = Some(round);
        let due = self.payloads.iter().take_while(|(key, _)| (key.0, key.1) <= (height, round));
        let due: Vec<_> =
            due.filter(|(_, received)| !received.is_validated).map(|(key, _)| *key).collect();
        due.into_iter().map(|(_, round, id)| self.validate(round, id)).collect()
    }

    /// Accepts a payload from the network if the round's proposer signed it. Returns its validity
    /// if its round has started, and otherwise buffers it.
    pub(super) fn receive(
        &mut self,
        payload: ProposalPayload,
    ) -> Result<Option<ProposedValue<Context>>> {
        let ProposalPayload { height, round, .. } = payload;
        let keys = &self.shared.keys;
        let next = self.height();
        let current = if height == next { self.round() } else { 0 };
        if !(next..=next + HEIGHTS_AHEAD).contains(&height)
            || round > current.saturating_add(ROUNDS_AHEAD)
        {
            return Ok(None);
        }
        let id = ValueId::of(&payload.bytes);
        let proposer = keys.proposer(height, round);
        if !keys.verify(proposer, &ProposalPayload::signable(height, round, id), &payload.signature)
        {
            let name = self.shared.name_of(proposer);
            self.log.refuse(
                "a proposal",
                format_args!("{name} did not sign it, whose turn it is at block {height}"),
            );
            return Ok(None);
        }
        let in_round = self.payloads.keys().filter(|key| (key.0, key.1) == (height, round)).count();
        if in_round >= PAYLOADS_PER_ROUND || self.payloads.contains_key(&(height, round, id)) {
            return Ok(None);
        }
        self.payloads.insert((height, round, id), Received { payload, is_validated: false });
        let is_due = height == next && self.round >= Some(round);
        is_due.then(|| self.validate(round, id)).transpose()
    }

    /// Checks a buffered payload's timestamp, and executes it.
    ///
    /// The timestamp is checked only in the round that built the value, and only once: validators
    /// may stay locked on a value for longer than the clock tolerance.
    fn validate(&mut self, round: u32, id: ValueId) -> Result<ProposedValue<Context>> {
        let height = self.height();
        let received =
            self.payloads.get_mut(&(height, round, id)).expect("the caller found its key");
        received.is_validated = true;
        let bytes = received.payload.bytes.clone();
        let proposer = self.shared.keys.proposer(height, round);
        let timely = if id.round < round || self.store.get(id).is_some() {
            Ok(())
        } else if id.round > round {
            Err(BlockError::Invalid("it is a later round's".to_owned()))
        } else {
            let timeout = self.timeouts.for_proposal(round);
            Value::from_bytes(&bytes).and_then(|it| it.check_is_timely(&self.head, timeout))
        };
        let result = timely.and_then(|()| self.execute(id, bytes));
        let source = format!("{}'s for block {height}", self.shared.name_of(proposer));
        self.proposed_value(round, id, result, &source)
    }

    /// Validates a value from value sync. Malachite has already verified a commit certificate for
    /// this height, and checks afterwards that the returned id is the certificate's.
    pub(super) fn validate_synced(
        &mut self,
        height: u64,
        round: u32,
        bytes: Bytes,
    ) -> Result<SyncedValueOutcome<Context>> {
        if height != self.height() {
            return Ok(SyncedValueOutcome::LocalTransientError);
        }
        let id = ValueId::of(&bytes);
        let result = self.execute(id, bytes);
        let source = format!("a peer's copy of block {height}");
        self.proposed_value(round, id, result, &source).map(SyncedValueOutcome::Verdict)
    }

    /// Reports a value's validity in Malachite's terms. A failure of the store is an error, as it
    /// says nothing about the value.
    fn proposed_value(
        &self,
        round: u32,
        id: ValueId,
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
            proposer: ValidatorIndex(self.shared.keys.proposer(self.height(), round)),
            value: id,
            validity,
        })
    }

    /// Executes a value unless its result is cached. Only a valid value enters the store.
    fn execute(&mut self, id: ValueId, bytes: Bytes) -> Result<(), BlockError> {
        if self.results.iter().all(|(own, _)| *own != id) {
            let executed =
                Value::from_bytes(&bytes)?.execute(&self.replica, &self.shared.keys, &self.head)?;
            self.store_valid(id, bytes, executed);
        }
        Ok(())
    }

    fn store_valid(&mut self, id: ValueId, bytes: Bytes, executed: ExecutedBlocks) {
        self.store.put(id, bytes);
        self.results.push_front((id, executed));
        self.results.truncate(KEPT_RESULTS);
    }

    /// Builds this node's value for a round and gossips it. Returns `None` if the round is over.
    pub(super) fn propose(&mut self, height: u64, round: u32) -> Result<Option<ValueId>> {
        if (height, Some(round)) != (self.height(), self.round) {
            return Ok(None);
        }
        // After a restart, propose the value that is already in the write-ahead log. A second value
        // for the same round would be equivocation.
        let id = match self.store.proposed_in(height, round) {
            Some(id) => id,
            None => {
                let (value, executed) =
                    Value::build(&self.replica, &self.shared.keys, &self.head, round, now())?;
                let bytes = value.to_bytes();
                let id = ValueId::of(&bytes);
                self.store_valid(id, bytes, executed);
                id
            }
        };
        self.publish_payload(height, round, id);
        Ok(Some(id))
    }

    /// Gossips a value's bytes. The round's proposer signs them; any other node forwards the signed
    /// payload that it received.
    pub(super) fn publish_payload(&self, height: u64, round: u32, id: ValueId) {
        let keys = &self.shared.keys;
        let sign = || {
            let (bytes, signature) =
                self.store.get(id).zip(keys.sign(&ProposalPayload::signable(height, round, id)))?;
            Some(ProposalPayload { height, round, bytes, signature })
        };
        let payload = if keys.own_index() == Some(keys.proposer(height, round)) {
            sign()
        } else {
            self.payloads.get(&(height, round, id)).map(|received| received.payload.clone())
        };
        payload
            .into_iter()
            .for_each(|payload| self.publisher.publish(Part::ProposalPayload(payload)));
    }

    /// Stores the decided value's blocks with their certificate, and moves on to the next height.
    pub(super) fn commit(&mut self, certificate: Certificate) -> Result<()> {
        let (id, height) = (certificate.value, certificate.height);
        let lost = |cause: String| Error(format!("block {height} was agreed on, but {cause}"));
        let bytes = self.store.get(id).filter(|_| height == self.height());
        let bytes = bytes.ok_or_else(|| lost("this node does not have it".to_owned()))?;
        let invalid = |refusal: BlockError| lost(format!("cannot be run here: {refusal}"));
        let value = Value::from_bytes(&bytes).map_err(invalid)?;
        let executed = match self.results.drain(..).find(|(own, _)| *own == id) {
            Some((_, executed)) => executed,
            None => value.execute(&self.replica, &self.shared.keys, &self.head).map_err(invalid)?,
        };
        CommitRecord { metadata: value.metadata, certificate }.commit(&self.replica, executed)?;
        self.head = Head::of(&self.replica)?;
        self.round = None;
        self.payloads.retain(|(own, ..), _| *own > height);
        self.store.clear();
        Ok(())
    }
}
