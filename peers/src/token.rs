//! `invokefunction` of a token's `transfer`, on pila's node and on neo-go with the same blocks.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use pila_neo::n3::{self, Account, Invocation, Ledger, Settings};
use pila_neo_format::{Argument, Dialect, Hash, Hash160, Nef, ScriptBuilder, manifest::Manifest};
use pila_node::Client;
use serde_json::{Value, json};

use crate::{neo_go, process::Process};

const CALLS: u32 = 10_000;
const ROUNDS: u32 = 3;
const CPU_TARGET: f64 = 1.0 / 3.0;

/// A chain on which the committee has deployed the token and minted some.
fn history(path: &Path) -> Result<(Ledger, Hash160)> {
    let nef = fs::read(path)?;
    let manifest = fs::read_to_string(path.with_extension("manifest.json"))?;
    let committee = Account::committee();
    let token = Nef::from_bytes(&nef)?
        .contract_hash(committee.hash(), &Manifest::from_json(&manifest)?.name);
    let mut ledger = Ledger::genesis(Default::default(), Settings::default(), &[])?;
    for (contract, method, arguments) in [
        (*n3::MANAGEMENT, "deploy", [Argument::Bytes(nef), manifest[..].into()]),
        (token, "mint", [committee.hash().into(), 1_000.into()]),
    ] {
        let mut script = ScriptBuilder::new(Dialect::N3);
        script.call(contract, method, &arguments);
        let (tx, trial) = ledger.prepare(&committee, Invocation::new(script.finish()))?;
        ensure!(trial.execution.fault.is_none(), "{method} fails: {:?}", trial.execution.fault);
        ledger = ledger.append(&committee, vec![tx], 0, 0)?.0;
    }
    Ok((ledger, token))
}

/// Each to a new account. Gives the last answer.
fn transfer(client: &Client, token: Hash160, count: u32) -> Result<Value> {
    let sender = Account::committee().hash();
    let mut answer = Value::Null;
    for number in 0..count {
        let receiver: Hash160 =
            Hash([number.to_le_bytes(); 5].concat().try_into().expect("20 bytes"));
        let hash = |hash| json!({ "type": "Hash160", "value": hash });
        let arguments = json!([hash(sender), hash(receiver), { "type": "Integer", "value": "1" }, { "type": "Any" }]);
        answer = client.request("invokefunction", json!([token, "transfer", arguments, [{ "account": sender, "scopes": "CalledByEntry" }]]))?;
        ensure!(answer["stack"][0]["value"] == true, "a transfer failed: {answer}");
    }
    Ok(answer)
}

pub(crate) fn run(token: &Path, pila: &Path, neo_go: &Path) -> Result<()> {
    let (ledger, token) = history(token)?;
    let peer = neo_go::Node::start(neo_go)?;
    let (own, address) = Process::start(pila, &["node", "--temp"], "Neo's RPC is on ")?;
    let client = Client::new(&address, Duration::from_secs(60), 0)?;
    let nodes = [(&peer.process, &peer.client), (&own, &client)];
    nodes.iter().try_for_each(|(_, client)| neo_go::submit_blocks(client, &ledger))?;

    println!(
        "| token | neo-go's CPU a call | pila's | share | neo-go's calls a second | pila's |\n|---|--:|--:|--:|--:|--:|"
    );
    let mut is_met = true;
    for (name, token) in [("deployed", token), ("GAS", *n3::GAS)] {
        let [theirs, ours] = [transfer(nodes[0].1, token, 500)?, transfer(nodes[1].1, token, 500)?];
        ensure!(
            ["gasconsumed", "stack", "notifications"]
                .iter()
                .all(|field| theirs[field] == ours[field]),
            "{theirs} is not {ours}"
        );
        let mut cpu = [0.0; 2];
        let mut seconds = [0.0; 2];
        for (at, (process, client)) in (0..ROUNDS).flat_map(|_| nodes.iter().enumerate()) {
            let before = process.cpu_microseconds()?;
            let start = Instant::now();
            transfer(client, token, CALLS)?;
            cpu[at] += (process.cpu_microseconds()? - before) / f64::from(CALLS * ROUNDS);
            seconds[at] += start.elapsed().as_secs_f64() / f64::from(CALLS * ROUNDS);
        }
        let share = cpu[1] / cpu[0];
        println!(
            "| {name} | {:.0} µs | {:.0} µs | {share:.2} | {:.0} | {:.0} |",
            cpu[0],
            cpu[1],
            1.0 / seconds[0],
            1.0 / seconds[1]
        );
        is_met &= share <= CPU_TARGET;
    }
    ensure!(is_met, "the target for CPU is missed");
    Ok(())
}
