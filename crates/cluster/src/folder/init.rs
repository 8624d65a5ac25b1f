//! Writing the folders of a new cluster, or of a follower.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    ops::Range,
    path::Path,
    time::SystemTime,
};

use alloy_primitives::{Address, B256, U256, aliases::B32};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use pila_ethereum::Upgrade;
use pila_neo_format::Hash160;
use pila_node::{DEFAULT_NEO_PORT, DEFAULT_PORT};

use super::{NodeFolder, create_file, create_folder};
use crate::{Endpoint, Genesis, Secret, Settings};

const DEFAULT_VALIDATORS: usize = 4;

/// Random chain ids and network numbers are above those of well-known chains, and within what a signed 32-bit number holds.
const RANDOM_IDS: Range<u32> = 1 << 28..1 << 31;

/// Random ports are below those that systems give to outgoing connections.
const LOCAL_PORTS: Range<u32> = 20_000..30_000;

/// What a new cluster is to be like. Each field is the flag of `pila cluster init` with its name.
pub struct NewClusterOptions {
    /// How many validators vote. By default there is one for each host, or else four.
    pub validators: Option<u8>,
    /// Where each validator is reached. By default they get free ports on loopback.
    pub hosts: Vec<Endpoint>,
    /// The Ethereum accounts that start with `balance`. If there are none, a key is made for one.
    pub funded: Vec<Address>,
    /// In wei.
    pub balance: U256,
    /// The N3 accounts that start with NEO and GAS.
    pub neo_funded: Vec<Hash160>,
    /// Ethereum's chain id. By default it is random.
    pub chain_id: Option<u64>,
    /// Ethereum's rules: Osaka or Amsterdam.
    pub hardfork: Upgrade,
    /// The number that N3's signatures cover. By default it is random.
    pub neo_network: Option<u32>,
}

/// A cluster that has been written to a folder.
pub struct NewCluster {
    /// The validators' folders.
    pub nodes: Vec<NodeFolder>,
    /// The account that holds all ether, if a key was made for one. It is in [`Self::ETHER_FILE`].
    pub ether_account: Option<Address>,
    /// Whether every validator is on this machine.
    pub is_local: bool,
}

fn random_in(range: Range<u32>) -> u32 {
    range.start + u32::from(B32::random()) % (range.end - range.start)
}

fn random_key<K>(parse: impl Fn(B256) -> Option<K>) -> K {
    iter::repeat_with(B256::random).find_map(parse).expect("the search has no end")
}

/// Free ports on loopback. They are random, so that clusters on one machine keep out of each other's way.
fn local_endpoints(count: usize) -> Result<Vec<Endpoint>> {
    let ports = (random_in(LOCAL_PORTS)..LOCAL_PORTS.end).chain(LOCAL_PORTS).unique();
    let addresses = ports.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port as u16)));
    let free = addresses.filter(|address| TcpListener::bind(address).is_ok());
    let endpoints: Vec<_> = free.take(count).map(Endpoint::from).collect();
    ensure!(endpoints.len() == count, "loopback has no free ports; name some with --hosts");
    Ok(endpoints)
}

fn is_local(host: &Endpoint) -> bool {
    host.ip().is_some_and(|ip| ip.is_loopback())
}

fn endpoints(options: &NewClusterOptions) -> Result<Vec<Endpoint>> {
    let count = options.validators.map(usize::from);
    let mut hosts = options.hosts.clone();
    if hosts.is_empty() {
        return local_endpoints(count.unwrap_or(DEFAULT_VALIDATORS));
    }
    let given = hosts.len();
    let count = count.unwrap_or(hosts.len());
    ensure!(
        given == count,
        "--hosts names {given}, and must name one for each of {count} validators"
    );
    for at in 1..hosts.len() {
        // A machine that is named again with no port takes the next.
        let has_usual_port = hosts[at].port == Endpoint::DEFAULT_PORT;
        while hosts[..at].contains(&hosts[at]) {
            ensure!(has_usual_port, "--hosts names {} twice", hosts[at]);
            hosts[at].port += 1;
        }
    }
    ensure!(
        hosts.iter().map(is_local).all_equal(),
        "--hosts has loopback beside other machines, which could not reach it there"
    );
    Ok(hosts)
}

impl NewCluster {
    /// The file with the private keys of N3's committee, which hold all NEO and GAS.
    pub const COMMITTEE_FILE: &str = "committee.keys";
    /// The file with the private key that holds all ether.
    pub const ETHER_FILE: &str = "ether.key";

    /// Writes a subfolder for each validator, with one genesis and new keys, into a new or empty folder.
    pub fn create(folder: &Path, options: &NewClusterOptions) -> Result<Self> {
        let endpoints = endpoints(options)?;
        let names: Vec<_> = (0..endpoints.len()).map(|index| format!("node{index}")).collect();
        let seeds: Vec<_> = names.iter().map(|_| B256::random()).collect();
        let committee: Vec<_> =
            names.iter().map(|_| random_key(|secret| pila_neo::Key::new(&secret[..]))).collect();
        let mut holders: BTreeSet<_> = options.funded.iter().copied().collect();
        // With no ether at all, Ethereum's chain could never take a transaction.
        let ether_key = holders.is_empty().then(|| random_key(pila_ethereum::Key::new));
        holders.extend(ether_key.as_ref().map(pila_ethereum::Key::address));
        ensure!(
            !options.balance.is_zero(),
            "--balance is 0, and no transaction could ever be paid for"
        );

        let validators =
            names.iter().zip(&seeds).map(|(name, seed)| Secret::new(*seed).public(name.clone()));
        let genesis = Genesis {
            format: Genesis::FORMAT,
            time: SystemTime::UNIX_EPOCH.elapsed()?.as_secs(),
            validators: validators.collect(),
            chain_id: options.chain_id.unwrap_or_else(|| random_in(RANDOM_IDS).into()),
            hardfork: options.hardfork,
            balances: holders.into_iter().map(|address| (address, options.balance)).collect(),
            neo_network: options.neo_network.unwrap_or_else(|| random_in(RANDOM_IDS)),
            neo_committee: committee.iter().map(pila_neo::Key::public).collect(),
            neo_funded: options.neo_funded.iter().copied().collect(),
        };
        genesis.check()?;

        create_folder(folder)?;
        let wifs = committee.iter().map(|key| key.to_wif() + "\n").collect::<String>();
        create_file(&folder.join(Self::COMMITTEE_FILE), &wifs, true)?;
        if let Some(key) = &ether_key {
            create_file(&folder.join(Self::ETHER_FILE), &format!("{}\n", key.secret()), true)?;
        }
        let peers: BTreeMap<_, _> = names.iter().cloned().zip(endpoints.iter().cloned()).collect();
        let mut nodes = Vec::new();
        for (index, (name, endpoint)) in names.into_iter().zip(&endpoints).enumerate() {
            let neighbours =
                endpoints[..index].iter().filter(|it| it.shares_host(endpoint)).count() as u16;
            let port = DEFAULT_PORT + neighbours;
            let neo_port = DEFAULT_NEO_PORT + neighbours;
            let path = folder.join(&name);
            let listen = endpoint.listen_address();
            let settings = Settings {
                name,
                listen,
                peers: peers.clone(),
                port,
                neo_port,
                neo_time_limit_ms: None,
            };
            nodes.push(NodeFolder { path, genesis: genesis.clone(), settings });
            nodes[index].create(Some(seeds[index]))?;
        }
        let ether_account = ether_key.map(|key| key.address());
        Ok(Self { nodes, ether_account, is_local: endpoints.iter().all(is_local) })
    }
}

impl NodeFolder {
    /// Writes the folder of a node that follows a cluster and does not vote. `model` is the folder of that
    /// cluster or of any of its nodes. The follower is named after its own folder.
    pub fn create_follower(folder: &Path, model: &Path) -> Result<Self> {
        let NodeFolder { genesis, settings, .. } = NodeFolder::all_in(model)?.remove(0);
        let path = std::path::absolute(folder)?;
        let name =
            path.file_name().context("the folder has no name")?.to_string_lossy().into_owned();
        ensure!(
            !settings.peers.contains_key(&name),
            "{name} is a validator's name; give the follower's folder another"
        );
        let siblings =
            path.parent().and_then(|parent| NodeFolder::all_in(parent).ok()).unwrap_or_default();
        let local_count = settings.peers.values().filter(|it| is_local(it)).count() as u16;
        let after = |usual: u16, port: fn(&Settings) -> u16| {
            siblings
                .iter()
                .map(|it| port(&it.settings).saturating_add(1))
                .fold(usual + local_count, u16::max)
        };
        let port = after(DEFAULT_PORT, |it| it.port);
        let neo_port = after(DEFAULT_NEO_PORT, |it| it.neo_port);
        // A follower dials the validators, so nobody needs to reach it.
        let listen = (Ipv4Addr::LOCALHOST, 0).into();
        let settings = Settings { name, listen, port, neo_port, ..settings };
        let node = Self { path: folder.into(), genesis, settings };
        node.create(None)?;
        Ok(node)
    }
}
