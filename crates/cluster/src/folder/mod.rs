//! The folder of a cluster's node: its genesis, settings and key, beside its store.

mod init;

use std::{
    fs,
    fs::File,
    io::Write,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use alloy_primitives::B256;
use anyhow::{Context, Result, ensure};
pub use init::{NewCluster, NewClusterOptions};
use pila_artifacts::{Notices, files::read_text};
use pila_ethereum::parse;
use pila_node::{CLUSTER_FILE, VALIDATOR_KEY_FILE};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Genesis, Secret, Settings};

const GENESIS_FILE: &str = "genesis.json";

/// Where the node last served Ethereum's RPC, for `pila cluster status`.
const ADDRESS_FILE: &str = "rpc-address";

/// A node's folder, as read from the disk.
pub struct NodeFolder {
    /// Where it is.
    pub path: PathBuf,
    /// The cluster's genesis.
    pub genesis: Genesis,
    /// This node's name, ports and peers.
    pub settings: Settings,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path)?).with_context(|| path.display().to_string())
}

fn to_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Makes a file, and returns once it is on the disk. Only its owner can read a secret file.
fn create_file(path: &Path, text: &str, is_secret: bool) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_secret { 0o600 } else { 0o666 });
    let write = |mut file: File| file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
    let written = options.write(true).create_new(true).open(path).and_then(write);
    written.with_context(|| path.display().to_string())
}

/// Makes a folder that git ignores. An existing folder must be empty.
fn create_folder(path: &Path) -> Result<()> {
    let name = path.display();
    ensure!(
        !fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()),
        "{name} is not empty; name a new folder, so that no key or chain is lost"
    );
    pila_store::prepare_folder(path).with_context(|| name.to_string())
}

impl NodeFolder {
    /// Reads and checks a node's files.
    pub fn read(path: &Path) -> Result<Self> {
        let settings = read_json(&path.join(CLUSTER_FILE))?;
        let file = path.join(GENESIS_FILE);
        let genesis: Genesis = read_json(&file)?;
        genesis.check().with_context(|| file.display().to_string())?;
        Ok(Self { path: path.to_owned(), genesis, settings })
    }

    /// The node in a folder, or else those in its subfolders, in the order of the genesis.
    pub fn all_in(path: &Path) -> Result<Vec<Self>> {
        if path.join(CLUSTER_FILE).exists() {
            return Ok(vec![Self::read(path)?]);
        }
        let mut nodes = Vec::new();
        for entry in fs::read_dir(path).with_context(|| path.display().to_string())? {
            let inner = entry?.path();
            if inner.join(CLUSTER_FILE).exists() {
                nodes.push(Self::read(&inner)?);
            }
        }
        ensure!(
            !nodes.is_empty(),
            "{} holds no cluster; `pila cluster init` makes one",
            path.display()
        );
        nodes.sort_by_key(|node| (node.validator_index().unwrap_or(usize::MAX), node.path.clone()));
        Ok(nodes)
    }

    /// The index of the node's name among the validators; `None` for a follower.
    pub fn validator_index(&self) -> Option<usize> {
        self.genesis.validators.iter().position(|it| it.name == self.settings.name)
    }

    /// Writes the folder. The file that marks it as a node's is written last, so that a crash leaves no
    /// half-made node.
    fn create(&self, seed: Option<B256>) -> Result<()> {
        create_folder(&self.path)?;
        if let Some(seed) = seed {
            create_file(&self.path.join(VALIDATOR_KEY_FILE), &format!("{seed}\n"), true)?;
        }
        create_file(&self.path.join(GENESIS_FILE), &to_json(&self.genesis)?, false)?;
        create_file(&self.path.join(CLUSTER_FILE), &to_json(&self.settings)?, false)
    }

    /// The validator's key; `None` if the folder has none.
    pub fn secret(&self, notices: &Notices) -> Result<Option<Secret>> {
        let path = self.path.join(VALIDATOR_KEY_FILE);
        if !path.try_exists()? {
            return Ok(None);
        }
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path)?) & 0o077 != 0 {
            let name = path.display();
            notices.warn(format!("others can read {name}; run `chmod 600 {name}`"));
        }
        let seed = parse::hex(&read_text(&path)?).ok().and_then(|it| B256::try_from(&it[..]).ok());
        let seed =
            seed.with_context(|| format!("{} is not a key of 64 hex digits", path.display()))?;
        Ok(Some(Secret::new(seed)))
    }

    /// Records where the node serves Ethereum's RPC, so that its status can be asked for.
    pub fn record_address(&self, address: SocketAddr) -> Result<()> {
        let path = self.path.join(ADDRESS_FILE);
        fs::write(&path, format!("{address}\n")).with_context(|| path.display().to_string())
    }

    /// Where the node last served Ethereum's RPC; `None` if it has never run on this machine.
    pub fn recorded_address(&self) -> Option<SocketAddr> {
        read_text(&self.path.join(ADDRESS_FILE)).ok()?.trim().parse().ok()
    }
}
