//! The Legacy chain's keys and records. All of this is part of the store's format.

use pila_neo_format::{Hash160, Hash256, binary::Reader};
use pila_store::History;

use super::{Asset, Block, Contract, Transaction};
use crate::{
    Encoding,
    encoding::{Decoded, read},
    storage::Storage,
};

pub(super) const HISTORY: History = History(b'L');

const HEAD: &[u8] = b"h";
const BLOCK: u8 = b'b';
/// By the hash of a block or a transaction: the block's index.
const BLOCK_INDEX: u8 = b'i';
pub(super) const TRANSACTION_HEIGHT: u8 = b't';
const ASSET: u8 = b'a';
pub(super) const CONTRACT: u8 = b'c';
/// By contract and key: whether the value is constant, and then the value.
pub(super) const ITEM: u8 = b's';
pub(super) const NOTE: u8 = b'n';

pub(super) fn key(kind: u8, rest: &[u8]) -> Vec<u8> {
    [&[kind], rest].concat()
}

pub(super) fn item_key(contract: Hash160, key: &[u8]) -> Vec<u8> {
    [&[ITEM], &contract.0[..], key].concat()
}

#[derive(Clone)]
pub(super) struct StoredAsset {
    pub id: Hash256,
    pub asset: Asset,
    pub available: i64,
    pub issuer: Hash160,
    pub expiration: u32,
}

impl StoredAsset {
    pub(super) fn load(storage: &Storage, id: Hash256) -> Option<Self> {
        storage.record(&key(ASSET, &id.0))
    }

    pub(super) fn save(&self, storage: &mut Storage) {
        storage.set(key(ASSET, &self.id.0), self.to_bytes());
    }
}

impl Encoding for StoredAsset {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(Self {
            id: read(reader)?,
            asset: read(reader)?,
            available: read(reader)?,
            issuer: read(reader)?,
            expiration: read(reader)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.id.write(out);
        self.asset.write(out);
        self.available.write(out);
        self.issuer.write(out);
        self.expiration.write(out);
    }
}

/// The index of the last block. While a block executes, this is the index of the one before.
pub(super) fn height(storage: &Storage) -> Option<u32> {
    storage.record(HEAD)
}

pub(super) fn set_height(storage: &mut Storage, index: u32) {
    storage.set(HEAD.to_vec(), index.to_bytes());
}

pub(super) fn block(storage: &Storage, index: u32) -> Option<Block> {
    storage.record(&key(BLOCK, &index.to_be_bytes()))
}

pub(super) fn index_of(storage: &Storage, hash: Hash256) -> Option<u32> {
    storage.record(&key(BLOCK_INDEX, &hash.0))
}

pub(super) fn height_of(storage: &Storage, hash: Hash256) -> Option<u32> {
    storage.record(&key(TRANSACTION_HEIGHT, &hash.0))
}

pub(super) fn transaction(storage: &Storage, hash: Hash256) -> Option<Transaction> {
    let block = block(storage, height_of(storage, hash)?)?;
    block.transactions.into_iter().find(|tx| tx.hash() == hash)
}

pub(super) fn contract(storage: &Storage, hash: Hash160) -> Option<Contract> {
    storage.record(&key(CONTRACT, &hash.0))
}

pub(super) fn add_block(storage: &mut Storage, block: &Block) {
    let index = block.header.index;
    storage.set(key(BLOCK, &index.to_be_bytes()), block.to_bytes());
    storage.set(key(BLOCK_INDEX, &block.header.hash().0), index.to_bytes());
}

pub(super) fn add_transaction(storage: &mut Storage, tx: &Transaction, index: u32) {
    storage.set(key(TRANSACTION_HEIGHT, &tx.hash().0), index.to_bytes());
}
