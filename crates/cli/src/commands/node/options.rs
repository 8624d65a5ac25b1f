//! From a node's arguments to its options.

use std::path::Path;

use alloy_primitives::B256;
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use pila_artifacts::files::read_text;
use pila_ethereum::{genesis::GenesisFile, wallet};
use pila_node::{ChainOptions, Mining, MiningPolicy, NeoForkOptions, NeoOptions, Options};
use pila_sdk::import::read_genesis;

use super::printer;
use crate::args::node::{Funded, NodeArgs, Order};

const ANVILS_SLOTS_IN_AN_EPOCH: u64 = 32;

/// The flags that conflict with `--genesis`.
const DEVELOPMENT_CHAIN_FLAGS: &[&str] = &[
    "chain-id",
    "hardfork",
    "balance",
    "gas-limit",
    "disable-block-gas-limit",
    "base-fee",
    "timestamp",
    "number",
    "code-size-limit",
    "disable-code-size-limit",
    "enable-tx-gas-limit",
    "memory-limit",
    "distinct-timestamps",
    "slots-in-an-epoch",
    "disable-default-create2-deployer",
];

/// The phrase that `--mnemonic-random` or `--mnemonic-seed-unsafe` asks for.
pub(super) fn new_mnemonic(args: &NodeArgs) -> Result<Option<String>> {
    let random = args.chain.mnemonic_random.map(|words| wallet::mnemonic(words, B256::random()));
    let phrase = random.or(args.chain.mnemonic_seed_unsafe.map(wallet::seeded_mnemonic));
    ensure!(
        phrase.is_none() || args.first_typed(&["mnemonic"]).is_none(),
        "--mnemonic cannot be used with a flag that makes a new one"
    );
    phrase.transpose().context("--mnemonic-random")
}

/// Whether the node signs nothing and has no development methods, because strangers may reach it. anvil's
/// test accounts are known to everyone, so there is no key to protect in a container that uses them.
pub(super) fn is_public(args: &NodeArgs) -> bool {
    let is_default = |phrase: &String| {
        phrase.split_whitespace().join(" ").eq_ignore_ascii_case(wallet::DEFAULT_MNEMONIC)
    };
    let is_anvils_test_chain = args.is_anvil && args.chain.mnemonic.as_ref().is_none_or(is_default);
    args.server.is_exposed() && !args.server.allow_dev_methods && !is_anvils_test_chain
}

pub(super) fn options(args: &NodeArgs) -> Result<Options> {
    let mining = &args.mining;
    ensure!(
        !(is_public(args) && mining.auto_impersonate),
        "--auto-impersonate beyond loopback needs --allow-dev-methods"
    );
    let fund = args.chain.fund.iter().map(|text| Funded::parse(text));
    let fund: Vec<_> = fund.collect::<Result<_>>().context("--fund")?;
    let serves_neo = !args.is_anvil || args.server.neo_port.is_some();
    ensure!(
        serves_neo || args.first_typed(&["neo-fork-url", "neo-fork-height"]).is_none(),
        "`pila anvil` serves N3 only with --neo-port"
    );
    Ok(Options {
        chain: chain_options(args, &fund)?,
        neo: NeoOptions {
            network: args.chain.neo_network,
            fund: fund.iter().filter_map(Funded::on_neo).collect(),
            max_gas: args.neo_max_gas,
            oracle_allow: args.oracle_allow.clone(),
            fork: if serves_neo { args.fork.neo_options()? } else { NeoForkOptions::default() },
            // `--no-mining` is Ethereum's alone, and `pila anvil` makes no blocks that nobody can read.
            mining: if serves_neo && mining.block_time.is_some() {
                mining.mode()
            } else {
                Mining::Auto
            },
            auto_impersonate: mining.auto_impersonate,
        },
        mining: mining.mode(),
        mining_policy: MiningPolicy {
            is_first_in_first_out: mining.order == Order::Fifo,
            max_transactions: mining.max_transactions,
            skips_balance_checks: mining.disable_pool_balance_checks,
            replaces_at_any_higher_fee: args.is_anvil,
            drops_below_base_fee: args.is_anvil,
            reports_traces: args.print_traces,
            counts_instructions: false,
        },
        auto_impersonate: mining.auto_impersonate,
        gas_price: mining.gas_price,
        suggests_no_tip: mining.disable_min_priority_fee,
        is_public: is_public(args),
        answers_like_anvil: args.is_anvil,
        time_limit: args.server.time_limit,
        observer: Some(Box::new(printer(args))),
    })
}

fn chain_options(args: &NodeArgs, fund: &[Funded]) -> Result<ChainOptions> {
    let chain = &args.chain;
    ensure!(
        chain.gas_limit.is_none_or(|limit| limit >= 21_000),
        "--gas-limit must leave room for 21000 gas"
    );
    let mut options = ChainOptions {
        chain_id: chain.chain_id,
        hardfork: chain.hardfork,
        mnemonic: chain.mnemonic.clone(),
        derivation_path: chain.derivation_path.clone(),
        accounts: chain.accounts,
        balance: chain.balance,
        fund: fund.iter().filter_map(Funded::on_ethereum).collect(),
        gas_limit: chain.gas_limit.or(chain.disable_block_gas_limit.then_some(u64::MAX)),
        base_fee: chain.base_fee,
        timestamp: chain.timestamp,
        code_size_limit: chain
            .code_size_limit
            .or(chain.disable_code_size_limit.then_some(u32::MAX)),
        enable_tx_gas_limit: chain.enable_tx_gas_limit,
        memory_limit: chain.memory_limit,
        number: chain.number,
        slots_in_an_epoch: chain
            .slots_in_an_epoch
            .or(args.is_anvil.then_some(ANVILS_SLOTS_IN_AN_EPOCH)),
        distinct_timestamps: chain.distinct_timestamps,
        disable_default_create2_deployer: chain.disable_default_create2_deployer,
        fork: args.fork.options(args.is_anvil)?,
        ..ChainOptions::default()
    };
    if let Some(path) = chain.init.as_ref().filter(|_| args.is_anvil) {
        add_anvil_genesis(&mut options, path).with_context(|| path.display().to_string())?;
    } else if let Some(path) = chain.genesis.as_ref().or(chain.init.as_ref()) {
        let fork_url = options.fork.upstream.as_ref().map(|_| "fork-url");
        if let Some(flag) = args.first_typed(DEVELOPMENT_CHAIN_FLAGS).or(fork_url) {
            bail!("--genesis cannot be used with --{flag}");
        }
        ensure!(
            options.fund.is_empty(),
            "with --genesis, Ethereum's accounts are funded in that file, not by --fund"
        );
        options.genesis = Some(read_genesis(path)?);
    }
    Ok(options)
}

/// Takes from a genesis file what anvil's `--init` does. Flags come first, and the file's rules are not used.
fn add_anvil_genesis(options: &mut ChainOptions, path: &Path) -> Result<()> {
    let file: GenesisFile = serde_json::from_str(&read_text(path)?)?;
    options.chain_id = options.chain_id.or(file.chain_id()?).or(Some(1));
    options.base_fee = options.base_fee.or(file.base_fee_per_gas.map(|fee| fee.0));
    options.number = options.number.or(file.number.map(|number| number.0));
    if options.fork.upstream.is_none() {
        options.timestamp = options.timestamp.or(Some(file.timestamp.unwrap_or_default().0));
    }
    options.coinbase = file.coinbase.map(|address| address.0).unwrap_or_default();
    options.alloc = file.alloc.0;
    Ok(())
}
