//! The file to which a node dumps its Ethereum chain, as anvil's `--dump-state` does.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use alloy_primitives::{B256, keccak256};
use tempfile::NamedTempFile;

use crate::{Error, Node, Result};

/// The key of the hashes of the last two dumps that the chain made of itself. If a run ends between
/// recording a dump and writing it, the file still holds the one before.
const OWN_DUMPS: &[u8] = b"nd";

/// Where dumps go. Each replaces the last one whole, or not at all.
pub struct StateFile {
    path: PathBuf,
    with_history: bool,
    /// The hash of what was last written.
    written: Option<B256>,
}

impl StateFile {
    /// Fails now if the file could not be written later. `with_history` is as for [`Node::dump_state`].
    pub fn new(path: &Path, with_history: bool) -> io::Result<Self> {
        // A link stays a link, and its target is replaced.
        let path = match path.read_link() {
            _ if path.exists() => path.canonicalize()?,
            Ok(target) => std::path::absolute(path.with_file_name("").join(target))?,
            Err(_) => std::path::absolute(path)?,
        };
        if path.exists() && !path.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = Self { path, with_history, written: None };
        fs::create_dir_all(file.folder())?;
        file.new_temporary()?;
        Ok(file)
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn new_temporary(&self) -> io::Result<NamedTempFile> {
        // `File::create_new` leaves the permissions to the umask, where `tempfile` would allow only the owner.
        tempfile::Builder::new()
            .prefix(".state-")
            .make_in(self.folder(), |path| fs::File::create_new(path))
    }

    /// Dumps the node's chain, unless the file has that dump already.
    pub fn write(&mut self, node: &Node) -> io::Result<()> {
        let dump = node.dump_state(self.with_history).map_err(io::Error::other)?;
        let hash = keccak256(&dump);
        if self.written == Some(hash) && self.path.exists() {
            return Ok(());
        }
        let mut file = self.new_temporary()?;
        if let Ok(old) = self.path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(&dump)?;
        file.as_file().sync_all()?;
        node.record_own_dump(hash).map_err(io::Error::other)?;
        if let Err(failure) = file.persist(&self.path) {
            let (_, kept) = failure.file.keep()?;
            let cause = failure.error;
            return Err(io::Error::other(format!("{cause}; the dump is in {}", kept.display())));
        }
        self.written = Some(hash);
        Ok(())
    }
}

impl Node {
    fn record_own_dump(&self, hash: B256) -> Result<()> {
        self.ethereum.write::<_, Error>(|mut ledger, _| {
            let earlier = ledger.view().get(OWN_DUMPS)?.unwrap_or_default();
            let last = earlier.get(..B256::len_bytes()).unwrap_or_default();
            ledger.view_mut().set(OWN_DUMPS, [hash.as_slice(), last].concat());
            Ok((ledger, ()))
        })
    }

    /// Whether a [`StateFile`] made this dump of the stored chain, which is then at least as new.
    pub(crate) fn is_own_dump(&self, dump: &[u8]) -> Result<bool> {
        let hashes = self.ethereum.ledger()?.view().get(OWN_DUMPS)?;
        Ok(hashes.is_some_and(|hashes| hashes.as_chunks().0.contains(&keccak256(dump).0)))
    }
}
