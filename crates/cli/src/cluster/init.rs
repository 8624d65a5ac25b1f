//! `pila cluster init` and `pila cluster follow`.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    iter,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    ops::Range,
    path::Path,
    time::SystemTime,
};

use alloy_primitives::{B256, aliases::B32};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use pila_cluster::{Endpoint, Genesis, Secret, Settings};
use pila_neo::PublicKey;
use pila_neo_format::{Dialect, hash160};

use super::folder::{NodeFolder, create_file, create_folder};
use crate::{
    Status,
    chain::node::{NEO_PORT, PORT},
    cli::{
        chain::Funded,
        cluster::{FollowArgs, InitArgs},
    },
    neo::accounts,
    output::{self, Stream, printable},
};

const USUAL_COUNT: usize = 4;

/// Above those of well-known chains, and within what a signed 32-bit number holds.
const RANDOM_IDS: Range<u32> = 1 << 28..1 << 31;

/// Below the ports that systems give to outgoing connections.
const LOCAL_PORTS: Range<u32> = 20_000..30_000;

const COMMITTEE_FILE: &str = "committee.keys";
const ETHER_FILE: &str = "ether.key";

fn random_in(range: Range<u32>) -> u32 {
    range.start + u32::from(B32::random()) % (range.end - range.start)
}

fn random_key<K>(parse: impl Fn(B256) -> Option<K>) -> K {
    iter::repeat_with(B256::random).find_map(parse).expect("the search has no end")
}

/// Random, so that clusters on one machine keep out of each other's way.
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

fn endpoints(args: &InitArgs) -> Result<Vec<Endpoint>> {
    let (count, mut hosts) = (args.validators.map(usize::from), args.hosts.clone());
    if hosts.is_empty() {
        return local_endpoints(count.unwrap_or(USUAL_COUNT));
    }
    let (given, count) = (hosts.len(), count.unwrap_or(hosts.len()));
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

fn funded(args: &InitArgs) -> Result<Vec<Funded>> {
    let parse = |text: &String| {
        let text = text.trim();
        ensure!(
            accounts::named(Dialect::N3, text).is_none(),
            "everyone knows the key of {text}, so a cluster has no such account; give an address"
        );
        Funded::parse(text)
    };
    args.fund.iter().map(parse).collect::<Result<_>>().context("--fund")
}

pub(super) fn cluster(args: &InitArgs, out: &mut Stream) -> Result<Status> {
    let (endpoints, funded) = (endpoints(args)?, funded(args)?);
    let names: Vec<_> = (0..endpoints.len()).map(|seat| format!("node{seat}")).collect();
    let seeds: Vec<_> = names.iter().map(|_| B256::random()).collect();
    let committee: Vec<_> =
        names.iter().map(|_| random_key(|secret| pila_neo::Key::new(&secret[..]))).collect();
    let mut holders: BTreeSet<_> = funded.iter().filter_map(Funded::on_ethereum).collect();
    // With no ether at all, Ethereum's chain could never take a transaction.
    let ether_key = holders.is_empty().then(|| random_key(pila_node::Key::new));
    holders.extend(ether_key.as_ref().map(pila_node::Key::address));
    ensure!(!args.balance.is_zero(), "--balance is 0, and no transaction could ever be paid for");

    let validators =
        names.iter().zip(&seeds).map(|(name, seed)| Secret::new(*seed).public(name.clone()));
    let genesis = Genesis {
        format: Genesis::FORMAT,
        time: SystemTime::UNIX_EPOCH.elapsed()?.as_secs(),
        validators: validators.collect(),
        chain_id: args.chain_id.unwrap_or_else(|| random_in(RANDOM_IDS).into()),
        balances: holders.into_iter().map(|address| (address, args.balance)).collect(),
        neo_network: args.neo_network.unwrap_or_else(|| random_in(RANDOM_IDS)),
        neo_committee: committee.iter().map(pila_neo::Key::public).collect(),
        neo_funded: funded.iter().filter_map(Funded::on_neo).collect(),
    };
    genesis.check()?;

    create_folder(&args.folder)?;
    let wifs = committee.iter().map(|key| key.to_wif() + "\n").collect::<String>();
    create_file(&args.folder.join(COMMITTEE_FILE), &wifs, true)?;
    if let Some(key) = &ether_key {
        create_file(&args.folder.join(ETHER_FILE), &format!("{}\n", key.secret()), true)?;
    }
    let peers: BTreeMap<_, _> = names.iter().cloned().zip(endpoints.iter().cloned()).collect();
    let mut nodes = Vec::new();
    for (seat, (name, endpoint)) in names.into_iter().zip(&endpoints).enumerate() {
        let neighbours =
            endpoints[..seat].iter().filter(|it| it.shares_host(endpoint)).count() as u16;
        let (port, neo_port) = (PORT + neighbours, NEO_PORT + neighbours);
        let (path, listen) = (args.folder.join(&name), endpoint.listen_address());
        let settings = Settings {
            name,
            listen,
            peers: peers.clone(),
            port,
            neo_port,
            neo_time_limit_ms: None,
        };
        nodes.push(NodeFolder { path, genesis: genesis.clone(), settings });
        nodes[seat].create(Some(seeds[seat]))?;
    }
    describe(args, &nodes, ether_key.as_ref(), out)?;
    Ok(Status::Success)
}

fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

fn describe(
    args: &InitArgs,
    nodes: &[NodeFolder],
    ether_key: Option<&pila_node::Key>,
    out: &mut Stream,
) -> Result<()> {
    let (genesis, folder) = (&nodes[0].genesis, shown(&args.folder));
    let (count, quorum) = (nodes.len(), genesis.quorum());
    writeln!(out, "Wrote a cluster to {folder}; a block needs {quorum} of its {count} validators")?;
    writeln!(out, "Chain id {}, and Neo N3 network {}\n", genesis.chain_id, genesis.neo_network)?;
    for NodeFolder { settings: Settings { name, peers, port, neo_port, .. }, .. } in nodes {
        writeln!(out, "{name}  peers on {}  RPC on ports {port} and {neo_port}", peers[name])?;
    }
    let holder = hash160(&PublicKey::quorum_script(&genesis.neo_committee)).to_address(Dialect::N3);
    // A lone key signs for its own account, unless another is named.
    let hint = if count == 1 { " and this address as --from" } else { "" };
    let file = shown(&args.folder.join(COMMITTEE_FILE));
    writeln!(out, "\nNEO and GAS  {holder}, with the keys in {file}{hint}")?;
    if let Some(key) = ether_key {
        let file = shown(&args.folder.join(ETHER_FILE));
        writeln!(out, "Ether        {}, with the key in {file}", key.address())?;
    }
    if args.hosts.iter().all(is_local) {
        writeln!(out, "\nStart it with `pila cluster up {folder}`")?;
    } else {
        writeln!(
            out,
            "\nMove each node's folder to its machine, and run `pila node --data FOLDER` there"
        )?;
    }
    if count == quorum {
        out.flush()?;
        output::remark(
            "warning",
            "with fewer than 4 validators, the cluster waits whenever one is down",
        );
    }
    Ok(())
}

pub(super) fn follower(args: &FollowArgs, out: &mut Stream) -> Result<Status> {
    let NodeFolder { genesis, settings, .. } = NodeFolder::all_in(&args.model)?.remove(0);
    let path = std::path::absolute(&args.folder)?;
    let name = path.file_name().context("the folder has no name")?.to_string_lossy().into_owned();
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
    let (port, neo_port) = (after(PORT, |it| it.port), after(NEO_PORT, |it| it.neo_port));
    // It dials the validators, and nobody need reach it.
    let listen = (Ipv4Addr::LOCALHOST, 0).into();
    let settings = Settings { name, listen, port, neo_port, ..settings };
    NodeFolder { path: args.folder.clone(), genesis, settings }.create(None)?;
    let folder = shown(&args.folder);
    writeln!(out, "Wrote a follower to {folder}, with RPC on ports {port} and {neo_port}")?;
    writeln!(out, "Start it with `pila node --data {folder}`")?;
    Ok(Status::Success)
}
