//! Checking and storing Ethereum blocks from files, as `geth export` writes them.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use pila_artifacts::files::read_text;
use pila_ethereum::{Chain, Error, Genesis, Header, InvalidBlock, SealedHeader, decode_block};
use pila_store::Store;

use crate::folder::open_store;

/// Far above what any block's gas can pay for.
const MAX_BLOCK_SIZE: u64 = 256 << 20;

/// Reads geth's genesis file.
pub fn read_genesis(path: &Path) -> Result<Genesis> {
    Genesis::from_json(&read_text(path)?).with_context(|| path.display().to_string())
}

/// Adds blocks to the chain of a data folder.
pub struct Importer {
    chain: Chain,
    /// How many blocks it has added.
    pub new: u64,
    /// How many blocks the chain had already.
    pub known: u64,
}

impl Importer {
    /// Opens a folder's chain, which must start with `genesis` if that is given. A new folder needs one.
    pub fn open(folder: &Path, genesis: Option<Genesis>) -> Result<Self> {
        let no_chain =
            || anyhow!("{} holds no chain; name its genesis file with --genesis", folder.display());
        ensure!(genesis.is_some() || Store::exists(folder), no_chain());
        let chain = Chain::new(Arc::new(open_store(folder)?), None);
        match genesis {
            Some(genesis) if chain.is_empty()? => chain.commit(genesis.ledger(&chain)?)?,
            Some(genesis) => ensure!(
                genesis.is_start_of(&chain.latest()?)?,
                "{} holds a chain with another genesis; name a new folder with --data",
                folder.display()
            ),
            None => ensure!(!chain.is_empty()?, no_chain()),
        }
        Ok(Self { chain, new: 0, known: 0 })
    }

    /// Executes a file's blocks, up to the first that is invalid. `progress` is told how many bytes are
    /// done. An invalid block's error holds a [`Error::Block`].
    pub fn import(&mut self, file: File, mut progress: impl FnMut(u64)) -> Result<()> {
        let mut reader = BufReader::new(file);
        let mut offset = 0;
        while let Some(bytes) =
            next_list(&mut reader).with_context(|| format!("at byte {offset}"))?
        {
            let block = decode_block(&bytes).with_context(|| format!("at byte {offset}"))?;
            let ledger = self.chain.latest()?;
            let number = block.header.number;
            if ledger.number_of(block.header.hash_slow())?.is_some() {
                self.known += 1;
            } else {
                let next =
                    check_slot(&block.header, ledger.head()).and_then(|()| ledger.execute(block));
                self.chain.commit(next.with_context(|| format!("block {number}"))?)?;
                self.new += 1;
            }
            offset += bytes.len() as u64;
            progress(offset);
        }
        ensure!(offset > 0, "it is empty");
        Ok(())
    }

    /// Writes the imported blocks to the disk, and returns the chain's head.
    pub fn sync(&self) -> Result<SealedHeader> {
        self.chain.store().sync()?;
        Ok(self.chain.synced()?.head().clone())
    }
}

/// Only the beacon chain knows a block's slot, but slots never go back.
fn check_slot(header: &Header, parent: &Header) -> Result<(), Error> {
    match header.slot_number.zip(parent.slot_number) {
        Some((slot, least)) if slot < least => Err(Error::Block(InvalidBlock::Field {
            field: "slot number",
            given: slot.to_string(),
            expected: format!("at least its parent's, {least}"),
        })),
        _ => Ok(()),
    }
}

/// The next RLP list, whole; `None` at the end.
fn next_list(reader: &mut impl Read) -> Result<Option<Vec<u8>>> {
    const LONG_LIST: u8 = 0xf7;
    let mut bytes = Vec::new();
    let mut read = |count: u64, bytes: &mut Vec<u8>| {
        anyhow::Ok(reader.take(count).read_to_end(bytes)? as u64 == count)
    };
    if !read(1, &mut bytes)? {
        return Ok(None);
    }
    let length_size = match bytes[0] {
        0x1f => bail!("it looks compressed; unpack it first"),
        b'0' | b'f' => bail!("it looks like hex; give the bytes themselves"),
        first => first
            .checked_sub(LONG_LIST)
            .filter(|&size| size > 0)
            .context("there is no block in RLP")?,
    };
    let is_whole = read(length_size.into(), &mut bytes)?;
    let length = bytes[1..].iter().fold(0, |length, &byte| length << 8 | u64::from(byte));
    ensure!(length <= MAX_BLOCK_SIZE, "there is no block of up to {} MiB", MAX_BLOCK_SIZE >> 20);
    ensure!(is_whole && read(length, &mut bytes)?, "the file ends in the middle of a block");
    Ok(Some(bytes))
}
