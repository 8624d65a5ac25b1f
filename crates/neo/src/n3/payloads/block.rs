//! A block and its header.

use std::collections::HashSet;

use pila_neo_format::{Hash160, Hash256, binary::Reader};

use super::{Transaction, hash_of, read_witnesses, signed_data};
use crate::{
    Encoding, Witness,
    encoding::{Decoded, merkle_root, read, read_list, require, write_list},
};

/// What a block's hash covers, and its validators' witness.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The hash of the block before.
    pub previous: Hash256,
    /// The Merkle root of the transactions' hashes.
    pub merkle_root: Hash256,
    /// Milliseconds since 1970.
    pub timestamp: u64,
    /// The seed of contracts' random numbers.
    pub nonce: u64,
    /// The block's height.
    pub index: u32,
    /// The index of the validator that proposed the block.
    pub primary: u8,
    /// The account that must sign the next block.
    pub next_consensus: Hash160,
    /// The witness of the previous block's `next_consensus` account.
    pub witness: Witness,
}

/// A header and its transactions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Block {
    pub header: Header,
    pub transactions: Vec<Transaction>,
}

impl Header {
    /// The block's hash.
    pub fn hash(&self) -> Hash256 {
        let mut unsigned = Vec::new();
        self.write_unsigned(&mut unsigned);
        hash_of(&unsigned)
    }

    /// What its witness signs on a network.
    pub fn signed_data(&self, network: u32) -> Vec<u8> {
        signed_data(network, self.hash())
    }

    fn write_unsigned(&self, out: &mut Vec<u8>) {
        0_u32.write(out);
        self.previous.write(out);
        self.merkle_root.write(out);
        self.timestamp.write(out);
        self.nonce.write(out);
        self.index.write(out);
        out.push(self.primary);
        self.next_consensus.write(out);
    }
}

impl Encoding for Header {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        require(read::<u32>(reader)? == 0, "the version", "it must be 0")?;
        Ok(Self {
            previous: read(reader)?,
            merkle_root: read(reader)?,
            timestamp: read(reader)?,
            nonce: read(reader)?,
            index: read(reader)?,
            primary: read(reader)?,
            next_consensus: read(reader)?,
            witness: read_witnesses(reader, 1)?.remove(0),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.write_unsigned(out);
        write_list(out, std::slice::from_ref(&self.witness));
    }
}

impl Block {
    pub(crate) fn hashes(&self) -> Vec<Hash256> {
        self.transactions.iter().map(Transaction::hash).collect()
    }
}

impl Encoding for Block {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        const FIELD: &str = "the transactions";
        let block = Self {
            header: read(reader)?,
            transactions: read_list(reader, u16::MAX.into(), FIELD)?,
        };
        let hashes = block.hashes();
        require(
            hashes.iter().collect::<HashSet<_>>().len() == hashes.len(),
            FIELD,
            "one is there twice",
        )?;
        require(
            merkle_root(hashes) == block.header.merkle_root,
            FIELD,
            "the Merkle root is not theirs",
        )?;
        Ok(block)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.header.write(out);
        write_list(out, &self.transactions);
    }
}
