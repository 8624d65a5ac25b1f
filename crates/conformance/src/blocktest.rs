//! Ethereum's blockchain tests.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

use alloy_primitives::B256;
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::files::read_text;
use pila_ethereum::{
    Chain, Error, Genesis, InvalidBlock, Ledger, Spec, Upgrade, decode_block,
    genesis::{Alloc, BlobFields, blob_schedules},
    parse,
    parse::{Hex, Number},
    trie::state_root,
};
use pila_store::Store;
use rayon::prelude::*;
use serde::Deserialize;

use crate::suite::{CaseResult, CaseRun, RunMode};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    network: String,
    #[serde(default)]
    config: Config,
    pre: Alloc,
    #[serde(rename = "genesisRLP")]
    genesis_rlp: Hex<Vec<u8>>,
    blocks: Vec<TestBlock>,
    lastblockhash: Hex<B256>,
    post_state: Option<Alloc>,
    post_state_hash: Option<Hex<B256>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    chainid: Option<Number<u64>>,
    blob_schedule: BTreeMap<String, BlobFields>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestBlock {
    /// That of an invalid block need not even be hex.
    rlp: String,
    expect_exception: Option<String>,
    /// Older tests mark an invalid block only by leaving this out.
    block_header: Option<serde::de::IgnoredAny>,
}

/// Runs a file's cases on all cores. With `only`, cases that end on another fork are skipped.
pub fn run_file(path: &Path, only: Option<Upgrade>, mode: RunMode) -> Result<Vec<CaseRun>> {
    let text = read_text(path)?;
    let parse = || {
        let tests: BTreeMap<String, Test> =
            serde_json::from_str(&text).context("it is not a blockchain test")?;
        ensure!(!tests.is_empty(), "it holds no test cases");
        Ok(tests)
    };
    let run_case = |(name, test): (String, Test)| {
        let fork = test.network.clone();
        let spec = Spec::named(&fork).map_err(|_| format!("pila has no fork named {fork}"))?;
        if only.is_some_and(|only| only != spec.rules(u64::MAX, u64::MAX, true).upgrade) {
            return Err("--fork names another fork".to_owned());
        }
        let result = test.run(spec, mode);
        let error = result.as_ref().err().map(|error| format!("{error:#}"));
        Ok(CaseResult {
            name,
            pass: error.is_none(),
            state_root: result.unwrap_or_default(),
            fork,
            error,
            index: None,
        })
    };
    Ok(parse().with_context(|| path.display().to_string())?.into_par_iter().map(run_case).collect())
}

impl Test {
    /// Gives the last state root.
    fn run(self, mut spec: Spec, mode: RunMode) -> Result<B256> {
        spec.chain_id = self.config.chainid.map_or(spec.chain_id, |id| id.0);
        spec.blob_schedules = blob_schedules(self.config.blob_schedule);
        let header = decode_block(&self.genesis_rlp.0).context("the genesis block")?.header;
        let expected = header.hash_slow();
        let chain = Chain::new(Arc::new(Store::temporary()), None);
        chain.commit(Genesis { spec, header, accounts: self.pre.0 }.ledger(&chain)?)?;
        let mut tree = Tree { best: chain.latest()?, ledgers: HashMap::new(), chain, mode };
        let made = tree.best.head().hash();
        ensure!(made == expected, "the genesis block's hash is {made}, not {expected}");
        tree.ledgers.insert(made, tree.best.clone());

        for (index, block) in self.blocks.iter().enumerate() {
            let is_invalid = block.expect_exception.is_some() || block.block_header.is_none();
            match (tree.import(&block.rlp), is_invalid) {
                (Ok(()), false) | (Err(Error::Block(_)), true) => {}
                (Ok(()), true) => {
                    let exception =
                        block.expect_exception.as_deref().unwrap_or("no reason is given");
                    bail!(
                        "block {index} of the list was accepted, but should be rejected: {exception}"
                    )
                }
                (Err(error), _) => bail!("block {index} of the list was rejected: {error}"),
            }
        }

        let last = tree.best.head().hash();
        let root = tree.best.state_root()?;
        ensure!(
            last == self.lastblockhash.0,
            "the last block is {last}, not {}",
            self.lastblockhash
        );
        let expected = self.post_state.map(|accounts| state_root(&accounts.0, &[]));
        let expected = expected
            .or(self.post_state_hash.map(|hash| hash.0))
            .context("it gives no last state")?;
        ensure!(root == expected, "the state root is {root}, not {expected}");
        let stored = state_root(&tree.best.accounts()?.into_iter().collect(), &[]);
        ensure!(stored == expected, "the stored accounts have the root {stored}, not {expected}");
        Ok(root)
    }
}

/// Every valid block so far, as a block may extend any of them.
struct Tree {
    chain: Chain,
    ledgers: HashMap<B256, Ledger>,
    best: Ledger,
    mode: RunMode,
}

impl Tree {
    fn import(&mut self, rlp: &str) -> Result<(), Error> {
        let bytes = parse::hex(rlp).map_err(|error| InvalidBlock::Encoding(error.to_string()))?;
        let block = decode_block(&bytes)?;
        let parent_hash = block.header.parent_hash;
        let parent = self.ledgers.get(&parent_hash).unwrap_or(&self.best);
        let mut ledger = parent.execute_with(block, self.mode.tier, self.mode.parallelism)?;
        // A side chain stays uncommitted.
        if parent_hash == self.chain.latest()?.head().hash() {
            self.chain.commit(ledger)?;
            ledger = self.chain.latest()?;
        }
        // From the merge the beacon chain chooses, and the tests mean the last block.
        let head = ledger.head();
        if head.difficulty.is_zero()
            || head.total_difficulty() > self.best.head().total_difficulty()
        {
            self.best = ledger.clone();
        }
        self.ledgers.insert(head.hash(), ledger);
        Ok(())
    }
}
