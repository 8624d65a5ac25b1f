//! `pila cluster init` and `pila cluster follow`.

use std::{io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use pila_cluster::{NewCluster, NewClusterOptions, NodeFolder, Settings};
use pila_neo::{PublicKey, wallet::Account};
use pila_neo_format::{Dialect, hash160};

use crate::{
    Status,
    args::{
        cluster::{FollowArgs, InitArgs},
        node::Funded,
    },
    print,
    print::{Stream, printable},
};

fn funded(args: &InitArgs) -> Result<Vec<Funded>> {
    let parse = |text: &String| {
        let text = text.trim();
        ensure!(
            Account::development(Dialect::N3, text).is_none(),
            "everyone knows the key of {text}, so a cluster has no such account; give an address"
        );
        Funded::parse(text)
    };
    args.fund.iter().map(parse).collect::<Result<_>>().context("--fund")
}

pub(super) fn cluster(args: &InitArgs, out: &mut Stream) -> Result<Status> {
    let funded = funded(args)?;
    let options = NewClusterOptions {
        validators: args.validators,
        hosts: args.hosts.clone(),
        funded: funded.iter().filter_map(Funded::on_ethereum).collect(),
        balance: args.balance,
        neo_funded: funded.iter().filter_map(Funded::on_neo).collect(),
        chain_id: args.chain_id,
        hardfork: args.hardfork,
        neo_network: args.neo_network,
    };
    describe(args, &NewCluster::create(&args.folder, &options)?, out)?;
    Ok(Status::Success)
}

fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

fn describe(
    args: &InitArgs,
    NewCluster { nodes, ether_account, is_local }: &NewCluster,
    out: &mut Stream,
) -> Result<()> {
    let genesis = &nodes[0].genesis;
    let folder = shown(&args.folder);
    let count = nodes.len();
    let quorum = genesis.quorum();
    writeln!(out, "Wrote a cluster to {folder}; a block needs {quorum} of its {count} validators")?;
    writeln!(out, "Chain id {}, and Neo N3 network {}\n", genesis.chain_id, genesis.neo_network)?;
    for NodeFolder { settings: Settings { name, peers, port, neo_port, .. }, .. } in nodes {
        writeln!(out, "{name}  peers on {}  RPC on ports {port} and {neo_port}", peers[name])?;
    }
    let holder = hash160(&PublicKey::quorum_script(&genesis.neo_committee)).to_address(Dialect::N3);
    // A lone key signs for its own account, unless another is named.
    let hint = if count == 1 { " and this address as --from" } else { "" };
    let file = shown(&args.folder.join(NewCluster::COMMITTEE_FILE));
    writeln!(out, "\nNEO and GAS  {holder}, with the keys in {file}{hint}")?;
    if let Some(account) = ether_account {
        let file = shown(&args.folder.join(NewCluster::ETHER_FILE));
        writeln!(out, "Ether        {account}, with the key in {file}")?;
    }
    if *is_local {
        writeln!(out, "\nStart it with `pila cluster up {folder}`")?;
    } else {
        writeln!(
            out,
            "\nMove each node's folder to its machine, and run `pila node --data FOLDER` there"
        )?;
    }
    if count == quorum {
        out.flush()?;
        print::remark(
            "warning",
            "with fewer than 4 validators, the cluster waits whenever one is down",
        );
    }
    Ok(())
}

pub(super) fn follower(args: &FollowArgs, out: &mut Stream) -> Result<Status> {
    let Settings { port, neo_port, .. } =
        NodeFolder::create_follower(&args.folder, &args.model)?.settings;
    let folder = shown(&args.folder);
    writeln!(out, "Wrote a follower to {folder}, with RPC on ports {port} and {neo_port}")?;
    writeln!(out, "Start it with `pila node --data {folder}`")?;
    Ok(Status::Success)
}
