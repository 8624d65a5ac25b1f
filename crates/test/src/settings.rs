//! The settings that a test runs under, with forge's defaults.

use std::{path::PathBuf, time::Duration};

use alloy_primitives::{Address, B256, U256, address};
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::foundry::Config;
use pila_ethereum::parse;
use pila_evm::{Block, Fork, MEMORY_LIMIT, Rules};

use crate::cheatcodes::{Environment, Permissions};

/// The default sender, which also calls the invariants.
pub(crate) const DEFAULT_SENDER: Address = address!("1804c8ab1f12e6bbf3894d4083f33e07309d1f38");

/// A higher gas limit is lowered to this, which no test can use up within days.
const MAX_GAS_LIMIT: u64 = 1 << 51;

pub(crate) struct Settings {
    pub rules: Rules,
    pub environment: Environment,
    pub sender: Address,
    pub initial_balance: U256,
    pub gas_limit: u64,
    /// Each call that a test makes is priced as a transaction of its own.
    pub isolate: bool,
    pub ffi: bool,
    pub permissions: Permissions,
    pub assertions_revert: bool,
    /// A test has also failed if its contract's `failed()` says so.
    pub legacy_assertions: bool,
    pub allow_internal_expect_revert: bool,
    pub fuzz: Fuzzing,
    pub invariant: Fuzzing,
    pub sequences: Sequences,
}

/// What `[fuzz]` and `[invariant]` have in common.
pub(crate) struct Fuzzing {
    pub runs: u64,
    /// If it is set, runs go on for this long, however many they are.
    pub timeout: Option<Duration>,
    pub max_rejects: u64,
    pub fail_on_revert: bool,
    /// The percentage of values that come from the dictionary.
    pub dictionary_weight: u32,
    pub include_storage: bool,
    pub include_push_bytes: bool,
    pub shrink_run_limit: u32,
    pub failure_folder: PathBuf,
}

/// The rest of `[invariant]`.
pub(crate) struct Sequences {
    pub depth: u32,
    /// The invariant is checked after every so many calls, and after the last. Zero is only after the last.
    pub check_interval: u32,
    pub max_time_delay: u64,
    pub max_block_delay: u64,
    pub call_override: bool,
}

impl Settings {
    /// `built_for` is the version of the EVM that the test contract was compiled for.
    pub(crate) fn read(config: &Config, built_for: Option<&str>) -> Result<Self> {
        let switch = |key, default| anyhow::Ok(config.switch(key)?.unwrap_or(default));
        let account = |key, default| {
            anyhow::Ok(config.parsed(key, parse::unchecked_address)?.unwrap_or(default))
        };
        let gas_limit = gas(config, "gas_limit")?.unwrap_or(1 << 30);
        let environment = Environment {
            block: Block {
                coinbase: account("block_coinbase", Address::ZERO)?,
                gas_limit: gas(config, "block_gas_limit")?.unwrap_or(gas_limit),
                base_fee: config.number("block_base_fee_per_gas")?.unwrap_or(0),
                difficulty: config.number("block_difficulty")?.unwrap_or_default(),
                prevrandao: config
                    .number::<U256>("block_prevrandao")?
                    .map_or(B256::ZERO, B256::from),
                ..Block::default()
            },
            number: config.number("block_number")?.unwrap_or(U256::ONE),
            timestamp: config.number("block_timestamp")?.unwrap_or(U256::ONE),
            chain_id: chain_id(config)?.unwrap_or(31_337),
            gas_price: config.number("gas_price")?.unwrap_or_default(),
            ..Environment::default()
        };
        let max_code_size = config.number::<usize>("code_size_limit")?;
        let rules = Rules {
            max_code_size,
            max_initcode_size: max_code_size.map(|size| size.saturating_mul(2)),
            max_memory: config.number("memory_limit")?.unwrap_or(1 << 27).min(MEMORY_LIMIT),
            max_transaction_gas: None,
            // forge follows a delegation that `vm.etch` has placed even before Prague.
            delegation: true,
            gas_within_block_limit: false,
            sender_has_no_code: false,
            ..fork(config, built_for)?.rules()
        };
        let delay = |key| anyhow::Ok(config.number(key)?.unwrap_or(0));
        Ok(Self {
            rules,
            environment,
            sender: account("sender", DEFAULT_SENDER)?,
            initial_balance: config.number("initial_balance")?.unwrap_or(U256::MAX >> 160),
            gas_limit: gas_limit.min(MAX_GAS_LIMIT),
            isolate: switch("isolate", false)?,
            ffi: switch("ffi", false)?,
            permissions: Permissions::read(config)
                .context("the setting `fs_permissions` is invalid")?,
            assertions_revert: switch("assertions_revert", true)?,
            legacy_assertions: switch("legacy_assertions", false)?,
            allow_internal_expect_revert: switch("allow_internal_expect_revert", false)?,
            fuzz: Fuzzing::read(config, "fuzz")?,
            invariant: Fuzzing::read(config, "invariant")?,
            sequences: Sequences {
                depth: config.number("invariant.depth")?.unwrap_or(500),
                check_interval: config.number("invariant.check_interval")?.unwrap_or(1),
                max_time_delay: delay("invariant.max_time_delay")?,
                max_block_delay: delay("invariant.max_block_delay")?,
                call_override: switch("invariant.call_override", false)?,
            },
        })
    }
}

impl Fuzzing {
    fn read(config: &Config, section: &str) -> Result<Self> {
        let key = |name: &str| format!("{section}.{name}");
        let is_fuzz = section == "fuzz";
        let rejects = key(if is_fuzz { "max_test_rejects" } else { "max_assume_rejects" });
        let weight = config.number(&key("dictionary_weight"))?;
        ensure!(weight <= Some(100), "the setting `{section}.dictionary_weight` is above 100");
        Ok(Self {
            runs: config.number::<u32>(&key("runs"))?.map_or(256, u64::from),
            timeout: config
                .number::<u32>(&key("timeout"))?
                .map(|it| Duration::from_secs(it.into())),
            max_rejects: config.number(&rejects)?.unwrap_or(65_536),
            fail_on_revert: config.switch(&key("fail_on_revert"))?.unwrap_or(is_fuzz),
            dictionary_weight: weight.unwrap_or(if is_fuzz { 40 } else { 80 }),
            include_storage: config.switch(&key("include_storage"))?.unwrap_or(true),
            include_push_bytes: config.switch(&key("include_push_bytes"))?.unwrap_or(true),
            shrink_run_limit: config.number(&key("shrink_run_limit"))?.unwrap_or(5_000),
            failure_folder: match config.text(&key("failure_persist_dir")) {
                Some(folder) => config.root.join(folder).join("pila"),
                None => config.folder("cache_path", "cache").join("pila").join("failures"),
            },
        })
    }
}

fn gas(config: &Config, key: &str) -> Result<Option<u64>> {
    config.parsed(key, |text| match &*text.to_lowercase() {
        "max" | "u64::max" => Ok(u64::MAX),
        _ => parse::number(text),
    })
}

/// The id that the project sets, as a number or by a chain's name.
pub(crate) fn chain_id(config: &Config) -> Result<Option<u64>> {
    let parse = |text: &str| text.parse::<alloy_chains::Chain>().map(|chain| chain.id());
    Ok(config.parsed("chain_id", parse)?.or(config.parsed("chain", parse)?))
}

/// A project that pins an old solc and names no version of the EVM gets the newest that its solc knows.
fn fork(config: &Config, built_for: Option<&str>) -> Result<Fork> {
    let parse = |name: &str| match name.trim_start_matches("ethereum:") {
        "constantinople" => Ok(Fork::Petersburg),
        name => name.parse::<Fork>(),
    };
    if let Some(fork) = config.parsed("hardfork", parse)?.or(config.parsed("evm_version", parse)?) {
        return Ok(fork);
    }
    match built_for.filter(|_| !config.get("solc").is_null()).map(parse) {
        Some(Err(error)) => bail!("the build's version of the EVM is unknown: {error}"),
        Some(Ok(fork)) => Ok(fork),
        None => Ok(Fork::Osaka),
    }
}
