//! Real blocks, each recorded with the state that it reads. `docs/command.md` has the format.

use std::{
    collections::BTreeMap,
    path::Path,
    time::{Duration, Instant},
};

use alloy_consensus::{Receipt, ReceiptEnvelope, TxType, proofs};
use alloy_primitives::{Address, B256, Log, U256};
use anyhow::{Context, Result, bail, ensure};
use cpu_time::{ProcessTime, ThreadTime};
use pila_artifacts::files::read_text;
use pila_ethereum::{
    SignedTransaction, evm_transaction,
    genesis::Alloc,
    parse::{Hex, Number},
};
use pila_evm::{
    Block, Evm, Execution, Fork, InMemoryDatabase, Parallelism, Transaction, TranslationCache,
};
use serde::{Deserialize, de::IgnoredAny};

/// A block, ready to be run. It has no system calls, withdrawals or state root.
pub struct RecordedBlock {
    /// The fork that it ran on.
    pub fork: Fork,
    /// What its transactions see of it.
    pub block: Block,
    /// The state before its first transaction.
    pub state: InMemoryDatabase,
    /// The hashes that `BLOCKHASH` asks for. They are in `state` too.
    pub block_hashes: BTreeMap<u64, B256>,
    /// Its transactions, with their senders.
    pub transactions: Vec<Transaction>,
    /// The gas that its header shows.
    pub gas_used: u64,
    types: Vec<TxType>,
    receipts_root: B256,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    fork: String,
    number: Number<u64>,
    header: HeaderFields,
    #[serde(default)]
    block_hashes: BTreeMap<u64, Hex<B256>>,
    pre: Alloc,
    transactions: Vec<alloy_rpc_types_eth::Transaction<SignedTransaction>>,
    expected: Expected,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HeaderFields {
    miner: Hex<Address>,
    timestamp: Number<u64>,
    gas_limit: Number<u64>,
    base_fee_per_gas: Option<Number<u64>>,
    difficulty: Number<U256>,
    mix_hash: Hex<B256>,
    blob_base_fee: Option<Number<U256>>,
    slot_number: Option<Number<u64>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Expected {
    gas_used: Number<u64>,
    receipts_root: Hex<B256>,
}

/// How long a run took, by three clocks.
#[derive(Clone, Copy, Debug)]
pub struct RunTime {
    /// The CPU time of the calling thread.
    pub thread: Duration,
    /// The CPU time of all threads.
    pub process: Duration,
    /// The time that passed.
    pub wall: Duration,
}

impl RunTime {
    /// Runs `work` once.
    pub fn of<T>(work: impl FnOnce() -> T) -> (T, Self) {
        let process = ProcessTime::now();
        let thread = ThreadTime::now();
        let wall = Instant::now();
        let result = work();
        (
            result,
            Self { wall: wall.elapsed(), thread: thread.elapsed(), process: process.elapsed() },
        )
    }
}

impl RecordedBlock {
    /// Reads a JSON file. Returns `None` if it is not of this kind, as a state test is not.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let text = read_text(path)?;
        // A state test's keys are the names of its tests.
        let keys = match serde_json::from_str::<BTreeMap<String, IgnoredAny>>(&text) {
            Ok(keys) => keys,
            Err(error) if error.is_data() => return Ok(None),
            Err(error) => bail!("{}: it is not valid JSON: {error}", path.display()),
        };
        let of_a_block = ["fork", "header", "pre", "transactions"];
        if of_a_block.into_iter().filter(|&key| keys.contains_key(key)).count() < 2 {
            return Ok(None);
        }
        Self::parse(&text).map(Some).with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        let File { fork, number, header, block_hashes, pre, transactions, expected } =
            serde_json::from_str(text).context("it is not a recorded block")?;
        let fork: Fork = fork.parse()?;
        let rules = fork.rules();
        ensure!(fork >= Fork::Byzantium, "before Byzantium, receipts need the whole state");
        ensure!(
            !rules.base_fee || header.base_fee_per_gas.is_some(),
            "its header has no baseFeePerGas"
        );
        ensure!(
            rules.blobs.is_none() || header.blob_base_fee.is_some(),
            "its header has no blobBaseFee"
        );

        let block_hashes: BTreeMap<_, _> =
            block_hashes.into_iter().map(|(number, Hex(hash))| (number, hash)).collect();
        let mut state = pre.0;
        block_hashes.iter().for_each(|(&number, &hash)| state.set_block_hash(number, hash));
        Ok(Self {
            fork,
            block: Block {
                number: number.0,
                timestamp: header.timestamp.0,
                coinbase: header.miner.0,
                gas_limit: header.gas_limit.0,
                base_fee: header.base_fee_per_gas.unwrap_or_default().0,
                difficulty: header.difficulty.0,
                prevrandao: header.mix_hash.0,
                blob_base_fee: header.blob_base_fee.map_or(U256::ONE, |fee| fee.0),
                slot_number: header.slot_number.unwrap_or_default().0,
            },
            state,
            block_hashes,
            types: transactions.iter().map(|tx| tx.inner.tx_type()).collect(),
            transactions: transactions
                .iter()
                .map(|tx| evm_transaction(tx, tx.inner.signer()))
                .collect(),
            gas_used: expected.gas_used.0,
            receipts_root: expected.receipts_root.0,
        })
    }

    /// An EVM with default settings, over a copy of the state.
    pub fn evm(&self) -> Evm {
        Evm::new(self.state.clone()).with_rules(self.fork).with_block(self.block.clone())
    }

    /// Compares the header's gas and receipts root with each transaction's success, gas and logs.
    pub fn check_receipts<'a>(
        &self,
        results: impl IntoIterator<Item = (bool, u64, &'a [Log])>,
    ) -> Result<()> {
        let mut gas_used = 0;
        let receipts =
            results.into_iter().zip(&self.types).map(|((is_success, gas, logs), &kind)| {
                gas_used += gas;
                let status = is_success.into();
                ReceiptEnvelope::from_typed(
                    kind,
                    Receipt { status, cumulative_gas_used: gas_used, logs: logs.to_vec() },
                )
            });
        let root = proofs::calculate_receipt_root(&receipts.collect::<Vec<_>>());
        ensure!(gas_used == self.gas_used, "the gas used is {gas_used}, not {}", self.gas_used);
        ensure!(
            root == self.receipts_root,
            "the receipts root is {root}, not {}",
            self.receipts_root
        );
        Ok(())
    }

    /// Checks and times one run on one thread, with nothing translated yet. Returns the nanoseconds of
    /// this thread's CPU time.
    pub fn time_first_run(&self) -> Result<f64> {
        let evm = self.evm().with_cache(TranslationCache::default());
        let (_, time) = self.run(&mut evm.with_parallelism(Parallelism::Off))?;
        Ok(time.thread.as_nanos() as f64)
    }

    /// Executes and commits the transactions on one of [`Self::evm`]'s, and then checks the receipts.
    /// The time leaves out the check.
    pub fn run(&self, evm: &mut Evm) -> Result<(Vec<Execution>, RunTime)> {
        let (executions, time) = RunTime::of(|| evm.transact_commit_all(&self.transactions));
        let executions = executions?;
        self.check_receipts(
            executions.iter().map(|it| (it.is_success(), it.gas_used(), &it.logs[..])),
        )?;
        Ok((executions, time))
    }
}
