//! Blocks and receipts as they are stored, and finding them by number or hash.

use std::ops::Deref;

use alloy_consensus::{BlockBody, Eip658Value, Header, Receipt};
use alloy_eips::{
    eip4895::Withdrawals,
    eip7928::{BlockAccessList, EMPTY_BLOCK_ACCESS_LIST_HASH},
};
use alloy_primitives::{Address, B256, Log, Sealed, U256};
use alloy_rlp::{Decodable, RlpDecodable, RlpEncodable};
use pila_store::View;

use crate::{ConsensusBlock, Error, Ledger, Result, SignedTransaction, keys};

/// A header with its hash and its place in the chain.
#[derive(Clone, Debug, Default, PartialEq, Eq, RlpEncodable, RlpDecodable)]
pub struct SealedHeader {
    hash: B256,
    total_difficulty: U256,
    /// The version of the state that its block ran on; 0 if that is not known.
    pub(crate) state_before: u64,
    header: Header,
}

impl SealedHeader {
    /// A header without a total difficulty or a state version: one from a forked chain, or from a dump.
    pub fn foreign(header: Sealed<Header>) -> Self {
        let (header, hash) = header.into_parts();
        Self { hash, total_difficulty: header.difficulty, state_before: 0, header }
    }

    /// The same header, for a block that ran on this [version](Ledger::version) of the state.
    #[must_use]
    pub fn after_version(self, state_before: u64) -> Self {
        Self { state_before, ..self }
    }

    pub(crate) fn on(parent: &Self, header: Header, state_before: u64) -> Self {
        let total_difficulty = parent.total_difficulty.saturating_add(header.difficulty);
        Self { hash: header.hash_slow(), total_difficulty, state_before, header }
    }

    /// Whether the state that the block ran on is kept, so that it can run again.
    pub fn has_known_state(&self) -> bool {
        self.state_before > 0
    }

    /// The block's hash.
    pub fn hash(&self) -> B256 {
        self.hash
    }

    /// The sum of this block's difficulty and that of all earlier blocks.
    pub fn total_difficulty(&self) -> U256 {
        self.total_difficulty
    }
}

impl Deref for SealedHeader {
    type Target = Header;

    fn deref(&self) -> &Header {
        &self.header
    }
}

/// A block, and who sent its transactions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its header.
    pub header: SealedHeader,
    /// Its transactions, uncles and withdrawals.
    pub body: BlockBody<SignedTransaction>,
    /// The sender of each transaction. On a development chain a sender may be impersonated.
    pub senders: Vec<Address>,
}

impl Block {
    /// The block of a header, with nothing in it.
    pub fn empty(header: SealedHeader) -> Self {
        let withdrawals = header.withdrawals_root.map(|_| Withdrawals::default());
        let body = BlockBody { transactions: Vec::new(), ommers: Vec::new(), withdrawals };
        Self { header, body, senders: Vec::new() }
    }

    /// Each transaction with its sender.
    pub fn transactions(&self) -> impl Iterator<Item = (&SignedTransaction, Address)> {
        self.body.transactions.iter().zip(self.senders.iter().copied())
    }

    /// The block as the network encodes it.
    pub fn to_consensus(&self) -> ConsensusBlock {
        ConsensusBlock::new(self.header.header.clone(), self.body.clone())
    }
}

#[derive(RlpEncodable, RlpDecodable)]
struct StoredBody {
    senders: Vec<Address>,
    /// The hash is stored, because that of a transaction which another node impersonated may not follow
    /// from its bytes.
    hashes: Vec<B256>,
    body: BlockBody<SignedTransaction>,
}

/// A receipt as it is stored: without its bloom, which follows from the logs.
#[derive(RlpEncodable, RlpDecodable)]
struct StoredReceipt {
    status: Eip658Value,
    cumulative_gas_used: u64,
    logs: Vec<Log>,
}

/// Once a nonce is set back, a transaction can be mined again. Its places are stored one after
/// another, the newest first.
#[derive(RlpEncodable, RlpDecodable)]
struct Place {
    number: u64,
    index: usize,
}

pub(super) fn decode<T: Decodable>(bytes: &[u8]) -> Result<T> {
    alloy_rlp::decode_exact(bytes).map_err(|_| Error::damaged("a block"))
}

/// The newest place, and the bytes of the others.
fn split_places(mut places: &[u8]) -> Result<(Place, &[u8])> {
    Ok((Place::decode(&mut places).map_err(|_| Error::damaged("a block"))?, places))
}

pub(super) fn read<T: Decodable>(view: &View, key: &[u8]) -> Result<Option<T>> {
    view.get(key)?.map(|bytes| decode(&bytes)).transpose()
}

impl Ledger {
    /// The header with this number.
    pub fn header(&self, number: u64) -> Result<Option<SealedHeader>> {
        if number > self.head.number { Ok(None) } else { read(&self.view, &keys::header(number)) }
    }

    /// The headers from this number on, in order.
    pub fn headers_from(&self, first: u64) -> impl Iterator<Item = Result<SealedHeader>> {
        self.view.scan_from(keys::HEADERS, &keys::header(first)).map(|entry| decode(&entry?.1))
    }

    /// The headers from this number down, newest first.
    pub fn headers_back_from(&self, last: u64) -> impl Iterator<Item = Result<SealedHeader>> {
        let mut above = last.checked_add(1).map(keys::header);
        std::iter::from_fn(move || {
            let entry = self.view.neighbour(keys::HEADERS, above.as_deref(), true).transpose()?;
            Some(entry.map_err(Error::from).and_then(|(key, value)| {
                above = Some(key.into());
                decode(&value)
            }))
        })
    }

    /// The genesis block's header; in a fork, that of the last remote block.
    pub fn first_header(&self) -> Result<SealedHeader> {
        self.headers_from(0).next().unwrap_or(Err(Error::NoChain))
    }

    /// The block of one of this ledger's headers.
    pub fn block_of(&self, header: SealedHeader) -> Result<Block> {
        Ok(match read(&self.view, &keys::body(header.number))? {
            Some(StoredBody { senders, hashes, mut body }) => {
                let with_hash = |(tx, hash): (SignedTransaction, _)| {
                    let signature = *tx.signature();
                    SignedTransaction::new_unchecked(tx.into_typed_transaction(), signature, hash)
                };
                body.transactions =
                    body.transactions.into_iter().zip(hashes).map(with_hash).collect();
                Block { header, body, senders }
            }
            None => Block::empty(header),
        })
    }

    /// The hashes of a block's transactions. It takes far less time than reading the block.
    pub fn transaction_hashes(&self, number: u64) -> Result<Vec<B256>> {
        let Some(stored) = self.view.get(&keys::body(number))? else { return Ok(Vec::new()) };
        // These are the first two fields of a `StoredBody`.
        let read_hashes = || {
            let mut fields = alloy_rlp::Header::decode_bytes(&mut &stored[..], true)?;
            let _senders = alloy_rlp::Header::decode_bytes(&mut fields, true)?;
            Vec::decode(&mut fields)
        };
        read_hashes().map_err(|_| Error::damaged("a block"))
    }

    /// The block with this number.
    pub fn block(&self, number: u64) -> Result<Option<Block>> {
        self.header(number)?.map(|header| self.block_of(header)).transpose()
    }

    /// The receipts of the block with this number.
    pub fn receipts(&self, number: u64) -> Result<Vec<Receipt>> {
        let stored: Option<Vec<StoredReceipt>> = read(&self.view, &keys::receipts(number))?;
        let receipt = |StoredReceipt { status, cumulative_gas_used, logs }| Receipt {
            status,
            cumulative_gas_used,
            logs,
        };
        Ok(stored.into_iter().flatten().map(receipt).collect())
    }

    /// The access list of one of this ledger's blocks (EIP-7928). `None` if the block has none, or was
    /// [adopted](crate::State::adopt) without it.
    pub fn access_list(&self, header: &Header) -> Result<Option<BlockAccessList>> {
        match header.block_access_list_hash {
            None => Ok(None),
            Some(EMPTY_BLOCK_ACCESS_LIST_HASH) => Ok(Some(BlockAccessList::new())),
            Some(_) => read(&self.view, &keys::access_list(header.number)),
        }
    }

    /// The number of the block with this hash.
    pub fn number_of(&self, hash: B256) -> Result<Option<u64>> {
        read(&self.view, &keys::block_number(hash))
    }

    /// The number of the block that holds a transaction, and its index there.
    pub fn place_of(&self, hash: B256) -> Result<Option<(u64, usize)>> {
        let Some(places) = self.view.get(&keys::transaction_place(hash))? else { return Ok(None) };
        let (Place { number, index }, _) = split_places(&places)?;
        Ok(Some((number, index)))
    }

    /// Stores a block as the head. The caller must also store the head in the state's history.
    pub(crate) fn append(&mut self, block: &Block, receipts: &[Receipt]) -> Result<()> {
        let view = &mut self.view;
        let number = block.header.number;
        view.set(keys::header(number), alloy_rlp::encode(&block.header));
        view.set(keys::block_number(block.header.hash), alloy_rlp::encode(number));
        if block.body != Block::empty(block.header.clone()).body {
            let hashes = block.body.transactions.iter().map(|tx| *tx.hash()).collect();
            let stored =
                StoredBody { senders: block.senders.clone(), hashes, body: block.body.clone() };
            view.set(keys::body(number), alloy_rlp::encode(stored));
            let receipts = receipts.iter().cloned().map(|receipt| StoredReceipt {
                status: receipt.status,
                cumulative_gas_used: receipt.cumulative_gas_used,
                logs: receipt.logs,
            });
            view.set(keys::receipts(number), alloy_rlp::encode(receipts.collect::<Vec<_>>()));
        }
        for (index, tx) in block.body.transactions.iter().enumerate() {
            let key = keys::transaction_place(*tx.hash());
            let mut places = alloy_rlp::encode(Place { number, index });
            places.extend(view.get(&key)?.unwrap_or_default());
            view.set(key, places);
        }
        self.head = block.header.clone().into();
        Ok(())
    }

    /// Removes the blocks from this number on.
    pub(crate) fn remove_blocks(&mut self, first: u64) -> Result<()> {
        let stored = self.clone();
        for header in stored.headers_from(first) {
            let header = header?;
            self.view.remove(keys::block_number(header.hash));
            for key in [keys::header, keys::body, keys::receipts] {
                self.view.remove(key(header.number));
            }
            if header.block_access_list_hash.is_some() {
                self.view.remove(keys::access_list(header.number));
            }
            for hash in stored.transaction_hashes(header.number)? {
                let key = keys::transaction_place(hash);
                let places = self.view.get(&key)?.unwrap_or_default();
                let older = split_places(&places)?.1;
                self.view.put(key, (!older.is_empty()).then(|| places.slice_ref(older)));
            }
        }
        Ok(())
    }
}
