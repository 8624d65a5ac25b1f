//! The CPU that each common method takes on pila's node and on anvil, on three chains.

mod cases;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use cases::{Case, Chain};
use pila_evm::primitives::U64;
use serde_json::json;

use crate::node::Node;

const SHORT: u64 = 200;
const PENDING: u64 = 10_000;

/// Each case is repeated for this long on each node, in each round.
const ROUND_TIME: Duration = Duration::from_millis(60);
const ROUNDS: usize = 3;

const MEAN_TARGET: f64 = 0.5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A release build of the pila program
    #[arg(long)]
    pila: PathBuf,
    /// The anvil program. Both are started on loopback and ended again
    #[arg(long)]
    anvil: PathBuf,
    /// The length of the long chain
    #[arg(long, default_value_t = 20_000)]
    blocks: u64,
    /// A node's chain stays shorter if it takes longer than this to make
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Only the cases with this in their names
    #[arg(long, default_value = "")]
    only: String,
}

/// A node with a chain of token transfers, one in each block, and with payments that wait for a block.
fn prepare(node: Node, blocks: u64, pending: u64, time: Duration) -> Result<Chain> {
    let start = Instant::now();
    let mut head = 0;
    while head < blocks && start.elapsed() < time {
        head += 1;
        node.mine_next(head)?;
    }
    if pending > 0 {
        node.client.request("evm_setAutomine", json!([false]))?;
    }
    let accounts = node.client.request("eth_accounts", json!([]))?;
    for index in 0..pending {
        let (from, nonce) = (&accounts[1 + index as usize % 5], U64::from(index / 5));
        let tx = json!({ "from": from, "to": from, "gas": "0x5208", "nonce": nonce });
        node.client.request("eth_sendTransaction", json!([tx]))?;
    }
    Chain::new(node, head, pending > 0)
}

/// The mean CPU of one repetition, in microseconds.
fn time(case: &Case, chain: &Chain) -> Result<f64> {
    let start = Instant::now();
    let (mut sum, mut count) = (0.0, 0.0);
    while start.elapsed() < ROUND_TIME {
        sum += (case.run)(chain)?;
        count += 1.0;
    }
    Ok(sum / count)
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let cases: Vec<_> =
        cases::all().into_iter().filter(|it| it.name.contains(&args.only)).collect();
    let mut shares = Vec::new();
    for (blocks, pending) in [(SHORT, 0), (args.blocks, 0), (SHORT, PENDING)] {
        let limit = Duration::from_secs(args.seconds);
        let anvil = prepare(Node::start(&args.anvil, &[])?, blocks, pending, limit)?;
        let pila = prepare(Node::start(&args.pila, &["node", "--temp"])?, blocks, pending, limit)?;
        println!(
            "\n{} blocks on anvil and {} on pila, with {pending} pending\n",
            anvil.head, pila.head
        );
        println!("| method | anvil's CPU | pila's | share |\n|---|--:|--:|--:|");
        let first = shares.len();
        for case in
            cases.iter().filter(|case| case.pool.is_none_or(|is_full| is_full == (pending > 0)))
        {
            let mut best = [f64::INFINITY; 2];
            for _ in 0..ROUNDS {
                for (best, (chain, name)) in
                    best.iter_mut().zip([(&anvil, "anvil"), (&pila, "pila")])
                {
                    let cpu =
                        time(case, chain).with_context(|| format!("{} on {name}", case.name))?;
                    *best = best.min(cpu);
                }
            }
            let share = best[1] / best[0];
            println!("| {} | {:.0} µs | {:.0} µs | {share:.2} |", case.name, best[0], best[1]);
            shares.push(share);
        }
        println!("| geometric mean | | | {:.2} |", geometric_mean(&shares[first..]));
    }
    let mean = geometric_mean(&shares);
    let behind = shares.iter().filter(|&&share| share > 1.0).count();
    println!("\nThe mean of all {} is {mean:.2}, and pila is behind on {behind}", shares.len());
    ensure!(mean <= MEAN_TARGET && behind == 0, "a target is missed");
    Ok(())
}

fn geometric_mean(shares: &[f64]) -> f64 {
    (shares.iter().map(|share| share.ln()).sum::<f64>() / shares.len() as f64).exp()
}
