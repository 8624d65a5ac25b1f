//! The chain at one moment.
//!
//! Each block, and each edit between blocks, is a version of the state. The state "at" a block
//! includes the edits made after it: it is what the next block ran on.

mod records;

use std::{cell::RefCell, sync::Arc};

use alloy_consensus::{EMPTY_OMMER_ROOT_HASH, EMPTY_ROOT_HASH, Header, Receipt};
use alloy_eips::{eip7685::EMPTY_REQUESTS_HASH, eip7928::EMPTY_BLOCK_ACCESS_LIST_HASH};
use alloy_primitives::{B256, Sealable};
use pila_store::View;
pub use records::{Block, SealedHeader};

use crate::{
    BlockRules, Error, Remote, Result, Spec, State,
    chain::Interrupt,
    keys::{self, STATE},
    state::{CodeCache, remove_undone_codes, update_tries},
};

/// Every block, and the state at each, as of one moment. A clone is cheap and independent.
#[derive(Clone)]
pub struct Ledger {
    pub(crate) view: View,
    pub(crate) spec: Arc<Spec>,
    pub(crate) head: Arc<SealedHeader>,
    pub(crate) remote: Option<Arc<dyn Remote>>,
    pub(crate) codes: Arc<CodeCache>,
    pub(crate) interrupt: Option<Interrupt>,
    /// The head's hash and the version when it was read from the store.
    pub(crate) origin: (B256, u64),
}

pub(crate) fn read_spec(view: &View, version: Option<u64>) -> Result<Arc<Spec>> {
    thread_local! {
        /// Every request reads the rules, and they seldom change.
        static LAST_PARSED: RefCell<Option<(pila_store::Bytes, Arc<Spec>)>> = const { RefCell::new(None) };
    }
    let stored = STATE.get(view, keys::SPEC, version)?.ok_or(Error::NoChain)?;
    LAST_PARSED.with_borrow_mut(|last| match last {
        Some((bytes, spec)) if *bytes == stored => Ok(spec.clone()),
        _ => {
            let spec =
                serde_json::from_slice(&stored).map_err(|_| Error::damaged("the chain's rules"))?;
            Ok(last.insert((stored, Arc::new(spec))).1.clone())
        }
    })
}

pub(crate) fn read_head(view: &View) -> Result<Arc<SealedHeader>> {
    let stored = STATE.get(view, keys::HEAD, None)?.ok_or(Error::NoChain)?;
    let damaged = || Error::damaged("the last block");
    let number = alloy_rlp::decode_exact(stored).map_err(|_| damaged())?;
    records::read(view, &keys::header(number))?.map(Arc::new).ok_or_else(damaged)
}

impl Ledger {
    /// The last block's header.
    pub fn head(&self) -> &SealedHeader {
        &self.head
    }

    /// The chain's rules.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The ledger's view of the store, for reading other keys. The chain's own start with `e` or `E`.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// [`Self::view`], for writes that are to be committed with the ledger.
    pub fn view_mut(&mut self) -> &mut View {
        &mut self.view
    }

    /// The number of the state's last version. The genesis state is version 1.
    pub fn version(&self) -> Result<u64> {
        Ok(STATE.version(&self.view)?)
    }

    /// The latest state.
    pub fn state(&self) -> State {
        self.clone().into_state()
    }

    /// [`Self::state`], which saves a copy of uncommitted changes when the state is stored.
    pub fn into_state(self) -> State {
        let remote_block = self.spec.forked_at;
        State::new(self, None, remote_block)
    }

    /// The state at a block.
    pub fn state_at(&self, number: u64) -> Result<State> {
        if number == self.head.number {
            return Ok(self.state());
        }
        if self.spec.forked_at.is_some_and(|last| number < last) {
            return Ok(State::new(self.clone(), Some(0), Some(number)));
        }
        let version = Some(self.version_at(number)?);
        let ledger = Self { spec: read_spec(&self.view, version)?, ..self.clone() };
        Ok(State::new(ledger, version, self.spec.forked_at))
    }

    /// The last version of the state before the block after this one.
    pub fn version_at(&self, number: u64) -> Result<u64> {
        if number == self.head.number {
            return self.version();
        }
        let next = self.header(number.saturating_add(1))?;
        next.filter(SealedHeader::has_known_state)
            .map(|next| next.state_before)
            .ok_or(Error::StateUnknown(number))
    }

    /// The ledger as it was at a version: later blocks and edits are gone, and the trie is as it
    /// was then. It costs as much as has changed since.
    pub fn rewind(mut self, version: u64) -> Result<Self> {
        let first = self.own_first_header()?;
        let restored = STATE.rewind(&mut self.view, version.max(1))?;
        update_tries(&mut self.view, &restored)?;
        remove_undone_codes(&mut self.view, &restored);
        if restored.contains_key(keys::REPLACED) {
            self.remove_blocks(0)?;
            self.append(&Block::empty(first), &[])?;
        }
        (self.spec, self.head) = (read_spec(&self.view, None)?, read_head(&self.view)?);
        if let Some(first_gone) = self.head.number.checked_add(1) {
            self.remove_blocks(first_gone)?;
        }
        Ok(self)
    }

    /// The code with this hash, if a block or an edit has stored it.
    pub fn code(&self, hash: B256) -> Result<Option<pila_store::Bytes>> {
        Ok(self.view.get(&keys::code(hash))?)
    }

    /// Whether a block or an edit has stored the code with this hash.
    pub fn has_code(&self, hash: B256) -> Result<bool> {
        Ok(self.code(hash)?.is_some())
    }

    /// [`Self::first_header`] as it was made, even if [`State::adopt`] has replaced it since.
    pub fn own_first_header(&self) -> Result<SealedHeader> {
        let replaced = STATE.get(&self.view, keys::REPLACED, None)?;
        replaced.map_or_else(|| self.first_header(), |bytes| records::decode(&bytes))
    }

    /// The rules of the next block, if it has this time.
    pub fn next_rules(&self, timestamp: u64) -> BlockRules {
        self.spec.rules_after(&self.head, self.head.total_difficulty(), timestamp)
    }

    /// A valid header for an empty next block, but for its state root. Change it before building.
    pub fn next_header(&self, timestamp: u64) -> Header {
        let parent = &*self.head;
        let rules = self.next_rules(timestamp);
        let starts_base_fee = rules.evm.base_fee && parent.base_fee_per_gas.is_none();
        let header = Header {
            parent_hash: parent.hash(),
            number: parent.number.saturating_add(1),
            timestamp,
            difficulty: rules.difficulty(parent, timestamp),
            // London made the old limit the target, which is half of the new.
            gas_limit: parent.gas_limit.saturating_mul(1 + u64::from(starts_base_fee)),
            base_fee_per_gas: rules.base_fee(parent),
            excess_blob_gas: rules.excess_blob_gas(parent),
            // There is no beacon chain to say otherwise, so no slot is missed.
            slot_number: Some(parent.slot_number.unwrap_or(parent.number).saturating_add(1)),
            ..Header::default()
        };
        rules.fit(header)
    }

    pub(crate) fn remote(&self) -> Result<&dyn Remote> {
        let missing =
            || Error::Remote("this chain is a fork, and its source is not given".to_owned());
        self.remote.as_deref().ok_or_else(missing)
    }
}

impl BlockRules {
    /// Returns a header the optional fields of these rules, as an empty block has them, and no others.
    pub fn fit(&self, header: Header) -> Header {
        let has_blobs = self.blobs.is_some();
        Header {
            ommers_hash: EMPTY_OMMER_ROOT_HASH,
            base_fee_per_gas: header
                .base_fee_per_gas
                .or(self.base_fee(&header))
                .filter(|_| self.evm.base_fee),
            withdrawals_root: self.withdrawals.then_some(EMPTY_ROOT_HASH),
            blob_gas_used: has_blobs.then(|| header.blob_gas_used.unwrap_or(0)),
            excess_blob_gas: has_blobs.then(|| header.excess_blob_gas.unwrap_or(0)),
            parent_beacon_block_root: has_blobs
                .then(|| header.parent_beacon_block_root.unwrap_or_default()),
            requests_hash: self.requests.then_some(EMPTY_REQUESTS_HASH),
            block_access_list_hash: self.access_list.then_some(EMPTY_BLOCK_ACCESS_LIST_HASH),
            slot_number: self.slot_number.then(|| header.slot_number.unwrap_or(0)),
            ..header
        }
    }
}

impl State {
    /// Prepares the state at the block with this header for blocks that are built on it and never stored.
    /// They need no trie, so they cost the same on any block, and their state roots are zero.
    #[must_use]
    pub fn detach(mut self, header: SealedHeader) -> Self {
        self.ledger.head = header.into();
        self.is_detached = true;
        self
    }

    /// Makes this state, from [`Chain::begin`](crate::Chain::begin), that of a genesis block. The
    /// header gets its state root, and is [fitted](BlockRules::fit) to the rules.
    pub fn into_genesis(mut self, header: Header) -> Result<Ledger> {
        let mut header = self.ledger.spec.rules_of(&header).fit(header);
        header.state_root = self.flush_at(header.number)?;
        self.ledger.append(&Block::empty(SealedHeader::foreign(header.seal_slow())), &[])?;
        Ok(self.ledger)
    }

    /// Takes blocks on trust, oldest first, with this as the state after the last. They replace
    /// the ledger's blocks of the same numbers and above.
    pub fn adopt(mut self, blocks: &[(Block, Vec<Receipt>)]) -> Result<Ledger> {
        if let Some((first, _)) = blocks.first() {
            if let Some(own) = self.ledger.headers_from(first.header.number).next() {
                let own = own?;
                self.others.insert(keys::REPLACED.to_vec(), Some(alloy_rlp::encode(own).into()));
            }
            self.ledger.remove_blocks(first.header.number)?;
        }
        for (block, receipts) in blocks {
            self.ledger.append(block, receipts)?;
        }
        self.flush_at(self.ledger.head.number)?;
        Ok(self.ledger)
    }

    /// Stores the changes as the state of the block with this number, and returns its root.
    pub(crate) fn flush_at(&mut self, number: u64) -> Result<B256> {
        self.others.insert(keys::HEAD.to_vec(), Some(alloy_rlp::encode(number).into()));
        self.flush()
    }
}
