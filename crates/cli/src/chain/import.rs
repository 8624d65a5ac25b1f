//! `pila import`.

use std::{
    fs::File,
    io::{BufReader, Read, Write},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use pila_ethereum::{Chain, Error, decode_block};
use pila_store::Store;

use super::open_store;
use crate::{
    Status,
    cli::chain::ImportArgs,
    input::genesis,
    output::{self, Stream, grouped},
};

/// Far above what any block's gas can pay for.
const MAX_BLOCK_SIZE: u64 = 256 << 20;

#[derive(Default)]
struct Counts {
    new: u64,
    known: u64,
}

pub(crate) fn run(args: &ImportArgs, out: &mut Stream) -> Result<Status> {
    let (genesis, folder) =
        (args.genesis.as_deref().map(genesis::read).transpose()?, &args.folder.data);
    let open = |path: &Path| File::open(path).with_context(|| path.display().to_string());
    let files = args.files.iter().map(|path| open(path)).collect::<Result<Vec<_>>>()?;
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

    let mut counts = Counts::default();
    let result = args.files.iter().zip(files).try_for_each(|(path, file)| {
        import(&chain, file, &mut counts).with_context(|| path.display().to_string())
    });
    chain.store().sync()?;
    let (ledger, new) = (chain.synced()?, grouped(counts.new));
    let known = if counts.known > 0 {
        format!(", and had {} already", grouped(counts.known))
    } else {
        String::new()
    };
    writeln!(
        out,
        "Imported {new} blocks{known}. The head is block {}, {}",
        ledger.head().number,
        ledger.head().hash()
    )?;
    out.flush()?;
    match result {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Block(_))) => {
            output::complain(&error);
            Ok(Status::Failure)
        }
        result => result.map(|()| Status::Success),
    }
}

fn import(chain: &Chain, file: File, counts: &mut Counts) -> Result<()> {
    let progress = output::progress(file.metadata()?.len() as usize, "bytes");
    let (mut reader, mut offset) = (BufReader::new(file), 0);
    while let Some(bytes) = next_list(&mut reader).with_context(|| format!("at byte {offset}"))? {
        let block = decode_block(&bytes).with_context(|| format!("at byte {offset}"))?;
        let (ledger, number) = (chain.latest()?, block.header.number);
        if ledger.number_of(block.header.hash_slow())?.is_some() {
            counts.known += 1;
        } else {
            chain.commit(ledger.execute(block).with_context(|| format!("block {number}"))?)?;
            counts.new += 1;
        }
        offset += bytes.len();
        progress.set_position(offset as u64);
    }
    ensure!(offset > 0, "it is empty");
    Ok(())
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
