//! `getnep17transfers` and the making of empty blocks, on pila's node and on neo-go.

use std::{path::Path, time::Duration};

use anyhow::{Result, ensure};
use pila_conformance::timing::show_nanoseconds;
use pila_neo::n3::{Account, GAS, Ledger, Settings};
use pila_neo_format::{Argument, Dialect, Hash, ScriptBuilder, n3::ASSERT};
use pila_node::Client;
use serde_json::json;

use super::workload::invocation;
use crate::{
    neo_go::{Node, submit_blocks},
    process::Process,
};

const TRANSFERS_PER_BLOCK: u32 = 10;
const BLOCKS_WITH_TRANSFERS: u32 = 90;
const REQUESTS: u32 = 200;
const EMPTY_BLOCKS: u32 = 2_000;

/// A chain on which the committee has sent GAS to so many accounts in turn.
fn with_transfers(receivers: u32) -> Result<Ledger> {
    let committee = Account::committee();
    let mut ledger = Ledger::genesis(Default::default(), Settings::default(), &[])?;
    for block in 0..BLOCKS_WITH_TRANSFERS {
        let mut script = ScriptBuilder::new(Dialect::N3);
        for number in (0..TRANSFERS_PER_BLOCK).map(|at| block * TRANSFERS_PER_BLOCK + at) {
            let mut receiver = Hash([0xaa; 20]);
            receiver.0[..4].copy_from_slice(&(number % receivers).to_le_bytes());
            let arguments = [committee.hash().into(), receiver.into(), 1.into(), Argument::Null];
            script.call(*GAS, "transfer", &arguments).op(ASSERT);
        }
        let (tx, _) = ledger.prepare(&committee, invocation(script.finish()))?;
        ledger = ledger.append(&committee, vec![tx], 0, 0)?.0;
    }
    Ok(ledger)
}

/// Nanoseconds of a process's CPU for each of `count` things that a task makes it do.
fn cpu_for_each(process: &Process, count: u32, task: impl FnOnce() -> Result<()>) -> Result<f64> {
    let before = process.cpu_microseconds()?;
    task()?;
    Ok((process.cpu_microseconds()? - before) * 1e3 / f64::from(count))
}

fn start(pila: &Path, neo_go: &Path) -> Result<(Process, Client, Node)> {
    let (process, address) = Process::start(pila, &["node", "--temp"], "Neo's RPC is on ")?;
    Ok((process, Client::new(&address, Duration::from_secs(60), 0)?, Node::start(neo_go)?))
}

/// The times of pila and of neo-go.
fn list_transfers(pila: &Path, neo_go: &Path, receivers: u32) -> Result<[f64; 2]> {
    let (process, client, node) = start(pila, neo_go)?;
    let ledger = with_transfers(receivers)?;
    let params = json!([Account::committee().hash(), 0, ledger.head().timestamp]);
    let time = |process, client: &Client| {
        submit_blocks(client, &ledger)?;
        // neo-go lists the fees that each block burns too, so it may have more.
        let listed = client.request("getnep17transfers", params.clone())?;
        let count = listed["sent"].as_array().map_or(0, Vec::len);
        ensure!(count >= (TRANSFERS_PER_BLOCK * BLOCKS_WITH_TRANSFERS / 2) as usize, "{listed}");
        let ask = |_| client.request_raw("getnep17transfers", params.clone()).map(drop);
        cpu_for_each(process, REQUESTS, || Ok((0..REQUESTS).try_for_each(ask)?))
    };
    Ok([time(&process, &client)?, time(&node.process, &node.client)?])
}

/// neo-go makes blocks only by consensus, so it is given finished ones to check and store.
fn add_blocks(pila: &Path, neo_go: &Path) -> Result<[f64; 2]> {
    let (process, client, node) = start(pila, neo_go)?;
    let mut ledger = Ledger::genesis(Default::default(), Settings::default(), &[])?;
    let committee = Account::committee();
    for _ in 0..EMPTY_BLOCKS {
        ledger = ledger.append(&committee, Vec::new(), 0, 0)?.0;
    }
    let mine = || Ok(client.request("pila_mine", json!([EMPTY_BLOCKS])).map(drop)?);
    Ok([
        cpu_for_each(&process, EMPTY_BLOCKS, mine)?,
        cpu_for_each(&node.process, EMPTY_BLOCKS, || submit_blocks(&node.client, &ledger))?,
    ])
}

pub(crate) fn run(pila: &Path, neo_go: &Path) -> Result<()> {
    let rows = [
        ("`getnep17transfers`, to 10 accounts", list_transfers(pila, neo_go, 10)?),
        ("`getnep17transfers`, each to another", list_transfers(pila, neo_go, u32::MAX)?),
        ("An empty block", add_blocks(pila, neo_go)?),
    ];
    println!("| | neo-go's CPU | pila's | share |\n|---|--:|--:|--:|");
    for (name, [own, theirs]) in rows {
        let shown = [theirs, own].map(show_nanoseconds).join(" | ");
        println!("| {name} | {shown} | {:.2} |", own / theirs);
    }
    ensure!(rows.iter().all(|(_, [own, theirs])| own < theirs), "target missed: pila is behind");
    Ok(())
}
