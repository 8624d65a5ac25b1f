//! A block and its header.

use pila_neo_format::{Hash160, Hash256, binary::Reader, hash256};

use super::Transaction;
use crate::{
    Encoding, Witness,
    encoding::{Decoded, merkle_root, read, read_list, require, write_list},
};

/// What a block's hash covers, and its validators' witness.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Header {
    pub version: u32,
    pub previous: Hash256,
    pub merkle_root: Hash256,
    /// Seconds since 1970.
    pub timestamp: u32,
    pub index: u32,
    pub consensus_data: u64,
    pub next_consensus: Hash160,
    pub witness: Witness,
}

/// A header and its transactions, of which the first is the miner's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Block {
    pub header: Header,
    pub transactions: Vec<Transaction>,
}

impl Header {
    /// The block's hash.
    pub fn hash(&self) -> Hash256 {
        hash256(&self.signed_data())
    }

    /// What its witness signs.
    pub fn signed_data(&self) -> Vec<u8> {
        let mut out = self.version.to_bytes();
        self.previous.write(&mut out);
        self.merkle_root.write(&mut out);
        self.timestamp.write(&mut out);
        self.index.write(&mut out);
        self.consensus_data.write(&mut out);
        self.next_consensus.write(&mut out);
        out
    }
}

impl Encoding for Block {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let mut header = Header {
            version: read(reader)?,
            previous: read(reader)?,
            merkle_root: read(reader)?,
            timestamp: read(reader)?,
            index: read(reader)?,
            consensus_data: read(reader)?,
            next_consensus: read(reader)?,
            witness: Witness::default(),
        };
        require(read::<u8>(reader)? == 1, "the witnesses", "a block has one")?;
        header.witness = read(reader)?;
        let transactions: Vec<Transaction> = read_list(reader, 1 << 16, "the transactions")?;
        let root = merkle_root(transactions.iter().map(Transaction::hash).collect());
        require(root == header.merkle_root, "the transactions", "the Merkle root is not theirs")?;
        Ok(Self { header, transactions })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.header.signed_data());
        write_list(out, std::slice::from_ref(&self.header.witness));
        write_list(out, &self.transactions);
    }
}
