//! Forking another N3 chain: making the first ledger, and taking up a stored fork.

mod upstream;

use std::{sync::Arc, time::Duration};

use pila_neo::{
    PublicKey,
    n3::{Ledger, Settings},
};
use pila_neo_format::{Dialect, Hash256};
use pila_neovm::n3::Hardfork;
use pila_store::{Store, View};
use serde::{Deserialize, Serialize};
use serde_json::json;
pub(super) use upstream::Upstream;
use upstream::ask;

use super::{CLOCK, NeoNode, read_note, wall_clock};
use crate::{
    Client, ClientError, ClientSettings, Error, Result, StartError, error::contradiction,
    jsonrpc::client::OnLag,
};

/// The chain's note of the forked block's state root.
const STATE_ROOT: &[u8] = b"forked state root";

/// How long a stored fork waits for its chain's node at the start. It runs from its cache without one.
const START_TIMEOUT: Duration = Duration::from_secs(5);

/// The N3 chain to fork.
#[derive(Default)]
pub struct NeoForkOptions {
    /// A node of the forked chain, with its state service. A stored fork runs from its cache without one.
    pub upstream: Option<Client>,
    /// The block to start from; by default the latest.
    pub height: Option<u32>,
    /// What is fetched is cached only while the node runs, and not in its store.
    pub no_storage_caching: bool,
}

impl NeoForkOptions {
    /// Options for the nodes of one chain at these URLs. A URL may end in `@` and the height to fork.
    pub fn from_urls(urls: &[&str], settings: ClientSettings) -> Result<Self, ClientError> {
        let (upstream, height) = Client::with_block(urls, settings)?;
        Ok(Self { upstream: Some(upstream), height, no_storage_caching: false })
    }
}

/// A reply to `getversion`.
#[derive(Serialize, Deserialize)]
struct Version {
    protocol: Protocol,
}

#[derive(Serialize, Deserialize)]
struct Protocol {
    network: u32,
    validatorscount: usize,
    msperblock: u32,
    maxtraceableblocks: u32,
    maxvaliduntilblockincrement: u32,
    initialgasdistribution: u64,
    hardforks: Vec<Activation>,
    standbycommittee: Vec<PublicKey>,
}

#[derive(Serialize, Deserialize)]
struct Activation {
    name: String,
    blockheight: u32,
}

impl Protocol {
    /// The settings of a fork after the block at `height`.
    fn settings(self, height: u32) -> Result<Settings> {
        let mut hardfork = Hardfork::Genesis;
        for active in self.hardforks.iter().filter(|it| it.blockheight <= height.saturating_add(1))
        {
            let name = &active.name;
            hardfork = hardfork.max(name.parse().map_err(|_| {
                Error::Unsupported(format!(
                    "the forked chain has the hardfork {name:?} from block {}, and pila does not know its rules",
                    active.blockheight
                ))
            })?);
        }
        Ok(Settings {
            network: self.network,
            committee: self.standbycommittee,
            validator_count: self.validatorscount,
            milliseconds_per_block: self.msperblock,
            max_valid_until_block_increment: self.maxvaliduntilblockincrement,
            max_traceable_blocks: self.maxtraceableblocks,
            initial_gas: self.initialgasdistribution,
            hardfork,
            ..Settings::default()
        })
    }
}

fn settings_at(upstream: &Upstream, height: u32) -> Result<Settings> {
    upstream.request::<Version>("getversion", json!([]))?.protocol.settings(height)
}

impl NeoNode {
    /// [`Ledger::at_block`], also for a block from before the fork.
    pub(super) fn ledger_at(&self, latest: &Ledger, index: u32) -> Result<Option<Ledger>> {
        match self.upstream.as_ref().zip(latest.fork()) {
            Some((upstream, fork)) if index < fork.point().index => {
                let settings = settings_at(upstream, index)?;
                let earlier = Arc::new(upstream.at(index)?);
                Ok(Some(Ledger::fork_of(View::default(), settings, index, earlier)?))
            }
            _ => Ok(latest.at_block(index)?),
        }
    }
}

/// The first ledger of a new fork, or `None` if the options ask for none. `network` replaces the forked
/// chain's number.
pub(super) fn start(
    store: &Arc<Store>,
    options: NeoForkOptions,
    network: Option<u32>,
) -> Result<Option<(Ledger, Arc<Upstream>)>, StartError> {
    #[derive(Deserialize)]
    struct StateHeight {
        localrootindex: u32,
    }

    let Some(client) = &options.upstream else {
        return match options.height {
            Some(_) => Err(StartError("--neo-fork-height needs --neo-fork-url".to_owned())),
            None => Ok(None),
        };
    };
    // This is asked first to tell a node of another kind from one with no state service.
    ask::<Version>(client, "getversion", &json!([]))?;
    let latest = ask::<StateHeight>(client, "getstateheight", &json!([]))?.localrootindex;
    let height = options.height.unwrap_or(latest);
    if height > latest {
        return Err(StartError(format!(
            "the forked chain has no block {height}; its state ends at block {latest}"
        )));
    }
    let hash = ask(client, "getblockhash", &json!([height]))?;
    let upstream =
        Arc::new(Upstream::new(options, store.clone(), hash, Hash256::default()).at(height)?);
    let mut settings = settings_at(&upstream, height)?;
    settings.network = network.unwrap_or(settings.network);
    let ledger = Ledger::fork_of(store.latest(), settings, height, upstream.clone())?;
    if ledger.head().hash() != hash {
        return Err(StartError(format!(
            "the forked chain's block {height} does not have the hash that its node gives for it"
        )));
    }
    // Each block pays one of the committee. With their balances cached, the fork can make blocks while its
    // chain is unreachable.
    for member in ledger.committee()? {
        ledger.gas_balance(member.account(Dialect::N3))?;
    }
    // The fork's clock goes on from the forked block's time.
    let clock = ledger.head().timestamp.cast_signed().saturating_sub(wall_clock().cast_signed());
    let ledger = ledger
        .with_note(STATE_ROOT, serde_json::to_vec(&upstream.state_root).map_err(Error::from)?)?
        .with_note(CLOCK, clock.to_string().into())?;
    Ok(Some((ledger, upstream)))
}

/// Connects a stored chain if it is a fork, and refuses options that name another.
pub(super) fn resume(
    ledger: Ledger,
    store: &Arc<Store>,
    options: NeoForkOptions,
) -> Result<(Ledger, Option<Arc<Upstream>>), StartError> {
    let Some(point) = ledger.fork().map(|fork| fork.point().clone()) else {
        return if options.upstream.is_some() || options.height.is_some() {
            Err(contradiction("--neo-fork-url is given, but the stored N3 chain is no fork"))
        } else {
            Ok((ledger, None))
        };
    };
    if let Some(height) = options.height.filter(|&height| height != point.index) {
        return Err(contradiction(format_args!(
            "the N3 fork is to start at block {height}, but the stored one starts at {}",
            point.index
        )));
    }
    let has_other_block = |client: Client| {
        client
            .call_parsed::<Hash256>("getblockhash", &json!([point.index]), OnLag::Fail)
            .is_ok_and(|hash| hash != point.hash)
    };
    if options
        .upstream
        .iter()
        .flat_map(|it| it.each_without_retries(START_TIMEOUT))
        .any(has_other_block)
    {
        return Err(contradiction(format_args!(
            "--neo-fork-url is not the chain that the stored fork was made from: it has another block {}",
            point.index
        )));
    }
    let root = read_note(&ledger, STATE_ROOT)?;
    let upstream = Arc::new(Upstream::new(options, store.clone(), point.hash, root));
    Ok((ledger.with_remote(upstream.clone()), Some(upstream)))
}
