//! Token transfers to fresh addresses, one block each, on pila's node and on anvil.

use std::{
    fs,
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use alloy_consensus::TxEip1559;
use alloy_eips::Encodable2718;
use anyhow::{Context, Result, ensure};
use pila_ethereum::Key;
use pila_evm::primitives::{Address, B256, Bytes, TxKind, U256, b256, hex, keccak256};
use pila_node::Client;
use serde_json::{Value, json};

use crate::process::Process;

/// That of the first account of both nodes.
const SECRET: B256 = b256!("ac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80");
const TOKEN: &str = include_str!("../../examples/Token.bin");

/// A figure "at" a block is the mean over this many transfers before it.
const WINDOW: u64 = 2_000;
const SHORT: u64 = 2_000;
const LONG: u64 = 20_000;
const PARALLEL_CLIENTS: u64 = 16;

const CPU_TARGET: f64 = 1.0 / 3.0;
const GROWTH_TARGET: f64 = 1.5;
const MEMORY_TARGET: f64 = 200.0;
const START_TARGET: Duration = Duration::from_millis(100);
const RECOVERY_TARGET: Duration = Duration::from_secs(1);

pub(crate) struct Node {
    pub process: Process,
    pub address: String,
    pub client: Client,
    pub key: Key,
    /// From starting the process to its first answer.
    start_up: Duration,
}

struct Stretch {
    cpu_microseconds: f64,
    per_second: f64,
    peak_mebibytes: f64,
}

pub(crate) fn recipient(block: u64) -> B256 {
    Address::from_word(keccak256(block.to_be_bytes())).into_word()
}

impl Node {
    pub(crate) fn start(program: &Path, args: &[&str]) -> Result<Self> {
        let start = Instant::now();
        let (process, address) = Process::start(program, args, "Listening on ")?;
        let client = Client::new(&address, Duration::from_secs(60), 0)?;
        client.request("eth_blockNumber", json!([]))?;
        Ok(Self {
            process,
            address,
            client,
            key: Key::new(SECRET).context("the key")?,
            start_up: start.elapsed(),
        })
    }

    pub(crate) fn token(&self) -> Address {
        self.key.address().create(0)
    }

    /// Sends, and waits for a successful receipt. anvil answers before it has mined.
    pub(crate) fn transact(&self, method: &str, tx: Value) -> Result<Value> {
        let hash = self.client.request(method, json!([tx]))?;
        loop {
            let receipt = self.client.request("eth_getTransactionReceipt", json!([hash]))?;
            if !receipt.is_null() {
                ensure!(receipt["status"] == "0x1", "a transaction failed");
                return Ok(receipt);
            }
            // Asking without a pause would be counted against the node.
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// Makes this block, of one transaction.
    fn mine(&self, block: u64, to: TxKind, input: Vec<u8>) -> Result<()> {
        let nonce = block - 1;
        let input = input.into();
        let max_fee_per_gas = 10_000_000_000;
        let tx = TxEip1559 {
            chain_id: 31_337,
            nonce,
            gas_limit: 500_000,
            max_fee_per_gas,
            to,
            input,
            ..Default::default()
        };
        let raw = Bytes::from(self.key.sign_transaction(tx.into()).encoded_2718());
        let receipt = self.transact("eth_sendRawTransaction", json!(raw))?;
        ensure!(receipt["blockNumber"] == format!("{block:#x}"), "transactions shared a block");
        Ok(())
    }

    pub(crate) fn transfer_input(to: B256) -> Vec<u8> {
        [&keccak256("transfer(address,uint256)")[..4], &to[..], &B256::with_last_byte(1)[..]]
            .concat()
    }

    /// Makes a block that deploys the token if it is the first, and otherwise transfers some.
    pub(crate) fn mine_next(&self, block: u64) -> Result<()> {
        if block > 1 {
            return self.mine(block, self.token().into(), Self::transfer_input(recipient(block)));
        }
        let code = [hex::decode(TOKEN.trim())?, B256::from(U256::MAX).to_vec()].concat();
        self.mine(block, TxKind::Create, code)
    }

    /// Goes on to this block, and measures the last of the way.
    fn run_to(&self, last: u64) -> Result<Stretch> {
        let head: U256 =
            serde_json::from_value(self.client.request("eth_blockNumber", json!([]))?)?;
        let first = head.to::<u64>() + 1;
        let mine = |block| self.mine_next(block);
        let measured = first.max(2).max(last + 1 - WINDOW)..=last;
        (first..*measured.start()).try_for_each(mine)?;
        self.measure(measured.clone().count(), || measured.into_iter().try_for_each(mine))
    }

    /// Transfers that the node signs, so that no client waits for another's nonce.
    fn run_in_parallel(&self) -> Result<Stretch> {
        let send = |number| {
            let input = Bytes::from(Self::transfer_input(recipient(u64::MAX - number)));
            self.transact(
                "eth_sendTransaction",
                json!({ "to": self.token(), "gas": "0x186a0", "input": input }),
            )
            .map(drop)
        };
        self.measure(WINDOW as usize, || {
            thread::scope(|scope| {
                let client = |first| {
                    scope.spawn(move || {
                        (first..WINDOW).step_by(PARALLEL_CLIENTS as usize).try_for_each(send)
                    })
                };
                let clients: Vec<_> = (0..PARALLEL_CLIENTS).map(client).collect();
                clients.into_iter().try_for_each(|client| client.join().expect("a client panicked"))
            })
        })
    }

    fn measure(&self, transfers: usize, work: impl FnOnce() -> Result<()>) -> Result<Stretch> {
        let cpu = self.process.cpu_microseconds()?;
        let start = Instant::now();
        work()?;
        Ok(Stretch {
            cpu_microseconds: (self.process.cpu_microseconds()? - cpu) / transfers as f64,
            per_second: transfers as f64 / start.elapsed().as_secs_f64(),
            peak_mebibytes: self.process.peak_mebibytes()?,
        })
    }

    /// A recipient has nothing at the block before its transfer, and one token from then on.
    fn check_old_state(&self) -> Result<()> {
        let input =
            Bytes::from([&keccak256("balanceOf(address)")[..4], &recipient(10)[..]].concat());
        for (block, expected) in [("0x9", 0), ("0xa", 1)] {
            let balance = self
                .client
                .request("eth_call", json!([{ "to": self.token(), "input": input }, block]))?;
            ensure!(
                balance == json!(B256::with_last_byte(expected)),
                "the state at block {block} is wrong"
            );
        }
        Ok(())
    }

    fn stop_cleanly(mut self) -> Result<()> {
        Command::new("sh").args(["-c", &format!("kill {}", self.process.0.id())]).status()?;
        ensure!(self.process.0.wait()?.success(), "it did not stop cleanly");
        Ok(())
    }
}

fn row(name: &str, stretch: Stretch) -> Stretch {
    let Stretch { cpu_microseconds, per_second, peak_mebibytes } = stretch;
    println!("| {name} | {cpu_microseconds:.0} µs | {per_second:.0} | {peak_mebibytes:.0} MiB |");
    stretch
}

pub(crate) fn run(pila: &Path, anvil: &Path) -> Result<()> {
    println!("| node | CPU a transfer | transfers a second | peak memory |\n|---|--:|--:|--:|");
    let peer = row("anvil, to block 2,000", Node::start(anvil, &[])?.run_to(SHORT)?);
    let node = Node::start(pila, &["node", "--temp"])?;
    let short = row("pila `--temp`, to block 2,000", node.run_to(SHORT)?);
    let long = row("pila `--temp`, to block 20,000", node.run_to(LONG)?);
    node.check_old_state()?;
    drop(node);

    let folder = tempfile::tempdir()?;
    let durable = || Node::start(pila, &["node", "--data", &folder.path().to_string_lossy()]);
    let node = durable()?;
    row("pila durable, to block 2,000", node.run_to(SHORT)?);
    row("pila durable, to block 20,000", node.run_to(LONG)?);
    let file = fs::metadata(folder.path().join("chain.db"))?;
    row("pila durable, then 16 clients at once", node.run_in_parallel()?);
    drop(node);
    let node = durable()?;
    let recovery = node.start_up;
    node.check_old_state()?;
    node.stop_cleanly()?;
    let start_up = durable()?.start_up;

    let share = short.cpu_microseconds / peer.cpu_microseconds;
    let growth = long.cpu_microseconds / short.cpu_microseconds;
    println!(
        "\nCPU at block 2,000, as a share of anvil's: {share:.3}; at 20,000, over pila's first figure: {growth:.2}"
    );
    println!("Start-up on the long chain: {start_up:.0?}; after kill -9: {recovery:.0?}");
    let used = std::os::unix::fs::MetadataExt::blocks(&file) * 512;
    println!(
        "The file at block 20,000: {} MiB long, of which {} MiB are on the disk",
        file.len() >> 20,
        used >> 20
    );
    ensure!(share <= CPU_TARGET && growth <= GROWTH_TARGET, "a target for CPU is missed");
    ensure!(long.peak_mebibytes < MEMORY_TARGET, "the target for memory is missed");
    ensure!(
        start_up < START_TARGET && recovery < RECOVERY_TARGET,
        "a target for start-up is missed"
    );
    Ok(())
}
