//! `pila import`.

use std::{fs::File, io::Write, path::PathBuf};

use anyhow::{Context, Result};
use pila_ethereum::Error;
use pila_sdk::import::{Importer, read_genesis};

use crate::{
    Status,
    args::chain::ImportArgs,
    print::{self, Stream, grouped},
};

pub(super) fn run(args: &ImportArgs, out: &mut Stream) -> Result<Status> {
    let genesis = args.genesis.as_deref().map(read_genesis).transpose()?;
    let open = |path: &PathBuf| File::open(path).with_context(|| path.display().to_string());
    let files = args.files.iter().map(open).collect::<Result<Vec<_>>>()?;
    let mut importer = Importer::open(&args.folder.data, genesis)?;
    let result = args.files.iter().zip(files).try_for_each(|(path, file)| {
        let progress = print::progress(file.metadata()?.len() as usize, "bytes");
        importer
            .import(file, |done| progress.set_position(done))
            .with_context(|| path.display().to_string())
    });
    let head = importer.sync()?;
    write!(out, "Imported {} blocks", grouped(importer.new))?;
    if importer.known > 0 {
        write!(out, ", and had {} already", grouped(importer.known))?;
    }
    writeln!(out, ". The head is block {}, {}", head.number, head.hash())?;
    out.flush()?;
    match result {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Block(_))) => {
            print::error(&error);
            Ok(Status::Failure)
        }
        result => result.map(|()| Status::Success),
    }
}
