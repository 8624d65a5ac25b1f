//! Times whole contracts: many calls in one script, or one call in each request to a node.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_conformance::timing::show_nanoseconds;
use pila_neo::n3::Account;
use pila_neo_format::{Argument, Dialect, ScriptBuilder, n3::DROP};
use pila_node::Client;
use serde_json::{Value, json};

use super::{
    geometric_mean, time,
    workload::{Deployment, Workload, invocation},
};
use crate::{
    neo_go::{Node, submit_blocks},
    process::Process,
};

const ROUNDS: usize = 15;
const MEAN_TARGET: f64 = 20.0;
const LEAST_TARGET: f64 = 12.0;

const RPC_ROUNDS: u32 = 3;
const REQUESTS: u32 = 1_500;
/// pila's CPU for a request, as a share of neo-go's.
const RPC_TARGET: f64 = 0.25;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A list of workloads, such as contracts/workloads.json
    workloads: PathBuf,
    /// The folder that contracts/build has filled
    #[arg(long)]
    built: PathBuf,
    /// The folder of contracts that nccs compiled
    #[arg(long)]
    nccs: PathBuf,
    /// The neo-go program, which is started on loopback and ended again
    #[arg(long)]
    neo_go: PathBuf,
    /// A release build of the pila program. With it, each workload's first call is sent to both
    /// nodes by invokefunction
    #[arg(long)]
    pila: Option<PathBuf>,
    /// Only the workloads with this in their names
    #[arg(long, default_value = "")]
    only: String,
}

fn ensure_same(own: &Value, theirs: &Value) -> Result<()> {
    ensure!(theirs["state"] == "HALT", "it faults on neo-go: {}", theirs["exception"]);
    ensure!(own["exception"].is_null(), "it faults on pila: {}", own["exception"]);
    for field in ["gasconsumed", "stack", "notifications"] {
        ensure!(own[field] == theirs[field], "{field}: {} is not {}", own[field], theirs[field]);
    }
    Ok(())
}

/// Nanoseconds for one repetition of the calls, on pila's ledger and on neo-go.
fn time_script(workload: &Workload, chain: &Deployment, node: &Node) -> Result<[f64; 2]> {
    let mut script = ScriptBuilder::new(Dialect::N3);
    for repetition in 0..workload.times {
        for call in &workload.calls {
            let (contract, method, arguments) = chain.resolve(call, repetition)?;
            script.call(contract, method, &arguments);
            if repetition + 1 < workload.times {
                script.op(DROP);
            }
        }
    }
    let invocation = invocation(script.finish());
    // neo-go's time includes writing its answer, so pila's does too.
    let run = || {
        let run = chain.ledger.invoke(&invocation);
        run.map(|run| run.execution.json_fields(&|_| String::new()))
    };
    let own_answer = serde_json::from_str(&format!("{{{}}}", run()?))?;
    let (mut own, mut theirs) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        let (answer, their_time) = node.invoke(&invocation.script, &[signer()])?;
        ensure_same(&own_answer, &answer)?;
        theirs = theirs.min(their_time);
        own = own.min(time(run)?);
    }
    Ok([own, theirs].map(|time| time / workload.times as f64))
}

fn signer() -> Value {
    json!({ "account": Account::committee().hash(), "scopes": "Global" })
}

fn parameter(argument: &Argument) -> Result<Value> {
    let (kind, value) = match argument {
        Argument::Null => return Ok(json!({ "type": "Any" })),
        Argument::Boolean(truth) => ("Boolean", json!(truth)),
        Argument::Integer(number) => ("Integer", json!(number.to_string())),
        Argument::Bytes(bytes) => ("ByteArray", json!(BASE64_STANDARD.encode(bytes))),
        Argument::Array(items) => ("Array", items.iter().map(parameter).collect::<Result<_>>()?),
        Argument::Map(_) => bail!("a workload has no maps"),
    };
    Ok(json!({ "type": kind, "value": value }))
}

/// Nanoseconds of each node's process for one `invokefunction` of the first call.
fn time_rpc(workload: &Workload, chain: &Deployment, node: &Node, pila: &Path) -> Result<[f64; 2]> {
    let (process, address) = Process::start(pila, &["node", "--temp"], "Neo's RPC is on ")?;
    let client = Client::new(&address, Duration::from_secs(60), 0)?;
    submit_blocks(&client, &chain.ledger)?;
    let call = workload.calls.first().context("it has no call")?;
    let (contract, method, arguments) = chain.resolve(call, 0)?;
    let arguments: Value = arguments.iter().map(parameter).collect::<Result<_>>()?;
    let params = json!([contract, method, arguments, [signer()]]);
    let ask = |client: &Client| client.request("invokefunction", params.clone());
    ensure_same(&ask(&client)?, &ask(&node.client)?)?;

    let mut times = [0.0; 2];
    let nodes = [(&process, &client), (&node.process, &node.client)];
    for (at, (process, client)) in (0..RPC_ROUNDS).flat_map(|_| nodes.iter().enumerate()) {
        let before = process.cpu_microseconds()?;
        (0..REQUESTS).try_for_each(|_| ask(client).map(drop))?;
        times[at] += (process.cpu_microseconds()? - before) * 1e3;
    }
    Ok(times.map(|time| time / f64::from(REQUESTS * RPC_ROUNDS)))
}

fn measure(args: &Args, workload: &Workload, build: &str) -> Result<[f64; 2]> {
    let folder = if build == "nccs" { args.nccs.clone() } else { args.built.join(build) };
    let chain = Deployment::new(workload, &folder)?;
    let node = Node::start(&args.neo_go)?;
    submit_blocks(&node.client, &chain.ledger)?;
    match &args.pila {
        Some(pila) => time_rpc(workload, &chain, &node, pila),
        None => time_script(workload, &chain, &node),
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let workloads: Vec<Workload> = serde_json::from_slice(&fs::read(&args.workloads)?)?;
    println!("| workload | compiler | neo-go | pila | speed |\n|---|---|--:|--:|--:|");
    let mut speeds = Vec::new();
    for workload in workloads.iter().filter(|workload| workload.name.contains(&args.only)) {
        for build in &workload.builds {
            let name = &workload.name;
            let times = measure(args, workload, build);
            let [own, theirs] = times.with_context(|| format!("{name}, by {build}"))?;
            speeds.push(theirs / own);
            let shown = [theirs, own].map(show_nanoseconds).join(" | ");
            println!("| {name} | {build} | {shown} | {:.1} |", theirs / own);
        }
    }
    ensure!(!speeds.is_empty(), "no workload has that in its name");
    let mean = geometric_mean(&speeds);
    let least = speeds.iter().copied().fold(f64::INFINITY, f64::min);
    println!("| Geometric mean | | | | **{mean:.1}** |");
    if args.pila.is_some() {
        ensure!(1.0 / least <= RPC_TARGET, "target missed: a share of CPU is over {RPC_TARGET}");
        return Ok(());
    }
    ensure!(mean >= MEAN_TARGET, "target missed: the mean is below {MEAN_TARGET}");
    ensure!(least >= LEAST_TARGET, "target missed: a workload is below {LEAST_TARGET}");
    Ok(())
}
