//! Reading and writing jars.

use std::io::{Cursor, Read, Write};

use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::error::{Error, Result, fail};

pub(super) const CLASS_MAGIC: &[u8] = b"\xca\xfe\xba\xbe";
pub(super) const JAR_MAGIC: &[u8] = b"PK";

/// The limit on the unpacked size of one jar's classes.
const MAX_UNPACKED: u64 = 256 << 20;

const MANIFEST: &str = "META-INF/MANIFEST.MF";
/// The manifest's attribute that lists the classes which are contracts, with spaces between them.
const CONTRACTS: &str = "Neo-Contracts: ";

#[derive(Default)]
pub(super) struct Contents {
    /// The class files, each with its path in the jar.
    pub classes: Vec<(String, Vec<u8>)>,
    /// The qualified names of the classes that the manifest says are contracts.
    pub contracts: Vec<String>,
}

/// What a jar has, or else the class that `file` is, with an empty path.
pub(super) fn unpack(file: &[u8]) -> Result<Contents> {
    let mut contents = Contents::default();
    if file.starts_with(CLASS_MAGIC) {
        contents.classes.push((String::new(), file.into()));
        return Ok(contents);
    }
    if !file.starts_with(JAR_MAGIC) {
        fail!("it is neither a class file nor a jar");
    }
    let mut jar = ZipArchive::new(Cursor::new(file)).map_err(Error::damaged)?;
    let mut room = MAX_UNPACKED;
    for index in 0..jar.len() {
        let entry = jar.by_index(index).map_err(Error::damaged)?;
        let path = entry.name().to_owned();
        if path != MANIFEST && (!path.ends_with(".class") || path.starts_with("META-INF/")) {
            continue;
        }
        let mut bytes = Vec::new();
        room -= entry.take(room).read_to_end(&mut bytes).map_err(Error::damaged)? as u64;
        if room == 0 {
            fail!("its classes are more than {} MiB", MAX_UNPACKED >> 20);
        }
        if path == MANIFEST {
            contents.contracts = named_contracts(&String::from_utf8_lossy(&bytes));
        } else {
            contents.classes.push((path, bytes));
        }
    }
    Ok(contents)
}

fn named_contracts(manifest: &str) -> Vec<String> {
    // A line that starts with a space continues the one before it.
    let unfolded = manifest.replace('\r', "").replace("\n ", "");
    let lists = unfolded.lines().filter_map(|line| line.strip_prefix(CONTRACTS));
    lists.flat_map(str::split_whitespace).map(String::from).collect()
}

/// A jar of class files, each given with its path. If `contracts` has qualified names of classes,
/// only those are compiled as contracts.
pub fn jar(classes: &[(String, Vec<u8>)], contracts: &[String]) -> Result<Vec<u8>, Error> {
    let manifest = format!("Manifest-Version: 1.0\n{CONTRACTS}{}\n", contracts.join("\n  "));
    let manifest = (MANIFEST.to_owned(), manifest.into_bytes());
    let write = || -> zip::result::ZipResult<_> {
        let mut jar = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for (path, bytes) in [&manifest].into_iter().chain(classes) {
            jar.start_file(path, options)?;
            jar.write_all(bytes)?;
        }
        Ok(jar.finish()?.into_inner())
    };
    write().map_err(|error| Error::new(format!("a jar cannot be made of the classes: {error}")))
}
