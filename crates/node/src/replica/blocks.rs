//! The two blocks of a height: building them, checking another node's, and storing them.
//!
//! Checking is building again from the same transactions, so nothing in a block is taken on trust.

use std::{fmt::Display, mem};

use alloy_primitives::{B256, Keccak256};
use pila_ethereum::{Built, ConsensusBlock, Header, Ledger, decode_block};
use pila_neo::{Encoding, Witness, n3};
use pila_neo_format::{Hash256, n3::PUSH1};
use pila_store::{Bytes, View};

use super::Replica;
use crate::{
    Error, Event, MiningPolicy, Node, Result,
    ethereum::{mempool::Mempool, mining::PendingBlock},
    limits, neo,
};

/// What a height's blocks depend on, beyond the chains and their transactions.
#[derive(Clone, Copy, Debug)]
pub struct PayloadAttributes {
    /// Milliseconds since 1970, later than the last height's.
    pub time: u64,
    /// Ethereum's `PREVRANDAO`. N3's nonce is its first bytes.
    pub randomness: B256,
    /// Which of N3's validators gets the network fees.
    pub primary: u8,
}

/// A height's blocks, in their chains' encodings.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Blocks {
    pub ethereum: Bytes,
    pub neo: Bytes,
    /// The hash of what N3's block did, as its header has no state root.
    pub neo_effects: B256,
}

/// Both chains with one more block, not yet stored.
pub struct ExecutedBlocks {
    /// Its view has N3's writes too.
    ledger: Ledger,
    neo_hashes: Vec<Hash256>,
    events: Vec<Event>,
}

/// Why blocks were not accepted.
#[derive(Debug, thiserror::Error)]
pub enum BlockError {
    /// They break this rule.
    #[error("{0}")]
    Invalid(String),
    /// The store failed. This says nothing about the blocks.
    #[error("{0}")]
    Failed(#[from] Error),
}

fn invalid(chain: &str, cause: impl Display) -> BlockError {
    BlockError::Invalid(format!("in {chain}'s block, {cause}"))
}

impl From<pila_ethereum::Error> for BlockError {
    fn from(error: pila_ethereum::Error) -> Self {
        use pila_ethereum::Error::{Block, Rejected};
        match error {
            Block(cause) => invalid("Ethereum", cause),
            Rejected(cause) => {
                invalid("Ethereum", format_args!("a transaction is invalid: {cause}"))
            }
            _ => Self::Failed(error.into()),
        }
    }
}

impl From<pila_neo::Error> for BlockError {
    fn from(error: pila_neo::Error) -> Self {
        use pila_neo::Error::{Block, Rejected};
        match error {
            Block(cause) => invalid("N3", cause),
            Rejected(cause) => invalid("N3", format_args!("a transaction is invalid: {cause}")),
            _ => Self::Failed(error.into()),
        }
    }
}

/// An N3 block that has been executed.
pub(super) struct NeoOutcome {
    view: View,
    block: n3::Block,
    runs: Vec<n3::Run>,
    effects: B256,
}

impl PayloadAttributes {
    fn ethereum_header(&self, ledger: &Ledger) -> Header {
        Header { mix_hash: self.randomness, ..ledger.next_header(self.time / 1_000) }
    }
}

impl Replica {
    /// Makes N3's next block of these transactions, and has `execute` run it.
    pub(super) fn run_neo(
        &self,
        attributes: &PayloadAttributes,
        mut ledger: n3::Ledger,
        transactions: Vec<n3::Transaction>,
        execute: impl FnOnce(
            n3::Ledger,
            &n3::Block,
        ) -> Result<(n3::Ledger, Vec<n3::Run>), pila_neo::Error>,
    ) -> Result<NeoOutcome, pila_neo::Error> {
        if self.mempools.rewards_by_votes_at_election {
            ledger = ledger.with_rewards_by_votes_at_election();
        }
        let nonce = u64::from_le_bytes(std::array::from_fn(|at| attributes.randomness[at]));
        let mut block = ledger.build(transactions, attributes.time, nonce)?;
        block.header.primary = attributes.primary;
        // The commit certificate seals it, so the committee's keys need be on no validator.
        block.header.witness = Witness { invocation: Vec::new(), verification: vec![PUSH1] };
        let (ledger, runs) = execute(ledger, &block)?;

        // Texts such as a fault's are left out, as a later release may word them otherwise.
        let mut effects = Keccak256::new();
        for n3::Run { execution, .. } in &runs {
            effects.update([u8::from(execution.fault.is_some())]);
            effects.update(execution.gas_consumed.to_le_bytes());
        }
        for (key, value) in ledger.last_changes()? {
            for part in [Some(key), value] {
                effects.update(part.as_ref().map_or(u64::MAX, |it| it.len() as u64).to_le_bytes());
                effects.update(part.unwrap_or_default());
            }
        }
        Ok(NeoOutcome { view: ledger.into_view(), block, runs, effects: effects.finalize() })
    }
}

/// The blocks in their encodings, and the chains with them.
fn join(built: Built, neo: NeoOutcome, mut events: Vec<Event>) -> (Blocks, ExecutedBlocks) {
    let mut ledger = built.ledger;
    let NeoOutcome { view, block, runs, effects } = neo;
    *ledger.view_mut() = view;
    let neo_hashes: Vec<_> = block.transactions.iter().map(n3::Transaction::hash).collect();
    neo::report(block.header.index, neo_hashes.clone(), runs, &mut events);
    (encode(&built.block, &block, effects), ExecutedBlocks { ledger, neo_hashes, events })
}

fn encode(ethereum: &pila_ethereum::Block, neo: &n3::Block, neo_effects: B256) -> Blocks {
    let ethereum = alloy_rlp::encode(ethereum.to_consensus()).into();
    Blocks { ethereum, neo: neo.to_bytes().into(), neo_effects }
}

impl Replica {
    /// Builds the next blocks from the best transactions in the mempools.
    pub fn build(&self, attributes: &PayloadAttributes) -> Result<(Blocks, ExecutedBlocks)> {
        let (ledger, candidates) = self.mempools.list(&self.node.ethereum, None)?;
        let header = attributes.ethereum_header(&ledger);
        let PendingBlock { builder, processed, mut events, .. } = PendingBlock::with_header(
            ledger.into_state(),
            header,
            &candidates,
            limits::BLOCK_SIZE,
            MiningPolicy::default(),
        )?;
        let mut built = builder.finish(Vec::new(), Vec::new())?;
        for pooled in processed {
            if built.ledger.place_of(*pooled.tx.hash())?.is_none() {
                self.mempools.ethereum.lock().remove_hash(*pooled.tx.hash());
            }
        }
        // Those that were dropped are gone whether or not the blocks become final.
        let warnings = events.extract_if(.., |event| matches!(event, Event::Warning(_)));
        warnings.for_each(|event| self.emit(event));

        let neo = self.node.neo.ledger_in(mem::take(built.ledger.view_mut()))?;
        Ok(join(built, self.build_neo(neo, attributes)?, events))
    }

    /// Runs another node's blocks, which must be exactly those that their transactions give here.
    pub fn execute(
        &self,
        attributes: &PayloadAttributes,
        given: &Blocks,
    ) -> Result<ExecutedBlocks, BlockError> {
        let (mut built, events) = self.execute_ethereum(attributes, &given.ethereum)?;
        let block = n3::Block::from_bytes(&given.neo).map_err(|error| invalid("N3", error))?;
        let ledger = self.node.neo.ledger_in(mem::take(built.ledger.view_mut()))?;
        let is_pooled = |tx: &n3::Transaction| self.mempools.neo.lock().find(tx.hash()) == Some(tx);
        let neo = self.run_neo(attributes, ledger, block.transactions, |ledger, block| {
            ledger.execute_preverified(block, is_pooled)
        })?;
        let (made, executed) = join(built, neo, events);
        if made.ethereum != given.ethereum {
            Err(invalid("Ethereum", "there is more than its transactions"))
        } else if made.neo != given.neo {
            Err(invalid("N3", "the header does not follow from the proposal's time and randomness"))
        } else if made.neo_effects != given.neo_effects {
            let given = given.neo_effects;
            let made = made.neo_effects;
            Err(invalid("N3", format_args!("its changes of state hash to {made}, and not {given}")))
        } else {
            Ok(executed)
        }
    }

    fn execute_ethereum(
        &self,
        attributes: &PayloadAttributes,
        bytes: &[u8],
    ) -> Result<(Built, Vec<Event>), BlockError> {
        let ConsensusBlock { header: given, body } =
            decode_block(bytes).map_err(|error| invalid("Ethereum", error))?;
        let ledger = self.node.ethereum.ledger()?;
        let header = attributes.ethereum_header(&ledger);
        if (given.timestamp, given.mix_hash) != (header.timestamp, header.mix_hash) {
            return Err(invalid("Ethereum", "the time or the randomness is not the proposal's"));
        }
        let mut pending = PendingBlock::with_header(
            ledger.into_state(),
            header,
            &[],
            0,
            MiningPolicy::default(),
        )?;
        pending.add_all(body.transactions, |tx| {
            self.mempools.ethereum.lock().find(*tx.hash()).map(|pooled| pooled.sender)
        })?;
        let built = pending.builder.finish(Vec::new(), Vec::new())?;
        built.check(&given).map_err(pila_ethereum::Error::from)?;
        Ok((built, pending.events))
    }

    /// Stores the blocks and one more key, all or none, and returns once they are on the disk. The
    /// key must not be [the node's](crate::Node::store).
    pub fn commit(&self, executed: ExecutedBlocks, key: &[u8], value: Vec<u8>) -> Result<()> {
        let ExecutedBlocks { mut ledger, neo_hashes, mut events } = executed;
        let Node { shared, ethereum, .. } = &*self.node;
        ledger.view_mut().set(key, value);
        ethereum.chain.commit(ledger)?;
        shared.store.sync()?;
        // Transactions leave the mempools only now, so that clients always find them in one or the other.
        self.mempools.ethereum.lock().advance(&ethereum.ledger()?, &mut events)?;
        neo_hashes.into_iter().for_each(|hash| self.mempools.neo.lock().remove(hash));
        shared.publish(events)
    }

    /// The stored blocks of a height, as they were agreed.
    pub fn blocks(&self, height: u64, neo_effects: B256) -> Result<Option<Blocks>> {
        let Ok(index) = height.try_into() else { return Ok(None) };
        let both =
            self.node.ethereum.ledger()?.block(height)?.zip(self.node.neo.ledger()?.block(index)?);
        Ok(both.map(|(ethereum, neo)| encode(&ethereum, &neo, neo_effects)))
    }
}
