//! Making a chain's genesis, or checking the options against the one that is stored.

use std::{collections::BTreeSet, fmt::Display};

use alloy_eips::eip2935;
use alloy_primitives::{Address, Bytes, U256, uint};
use pila_ethereum::{
    Chain, Development, Header, Key, Ledger, Spec, State, Upgrade,
    genesis::{CREATE2_DEPLOYER, CREATE2_DEPLOYER_CODE},
    wallet,
    wallet::DEFAULT_MNEMONIC,
};
use pila_evm::{Account, Code};
use serde::{Deserialize, Serialize};

use crate::{
    ChainOptions, Error, Result, StartError,
    error::contradiction,
    ethereum::{
        fork::Upstream,
        settings::{Settings, wall_clock},
    },
};

const GENESIS_CONFIG: &[u8] = b"nr";

const DEFAULT_CHAIN_ID: u64 = 31_337;
pub(super) const DEFAULT_HARDFORK: Upgrade = Upgrade::Osaka;
const DEFAULT_ACCOUNTS: u16 = 10;
/// What each of the node's accounts starts with: 10,000 ether.
pub const DEFAULT_BALANCE: U256 = uint!(10_000_000_000_000_000_000_000_U256);
const DEFAULT_CODE_SIZE_LIMIT: u32 = 24_576;
const DEFAULT_BASE_FEE: u64 = 1_000_000_000;

/// With state gas, deploying a contract of the largest size takes over 100 million.
fn default_gas_limit(upgrade: Upgrade) -> u64 {
    if upgrade.rules().evm.gas.state.is_some() { 200_000_000 } else { 30_000_000 }
}

pub(super) fn is_default_gas_limit(limit: u64) -> bool {
    [DEFAULT_HARDFORK, Upgrade::Amsterdam].map(default_gas_limit).contains(&limit)
}

/// What a development chain was made from. It is stored with the chain, and holds no secret.
#[derive(Serialize, Deserialize)]
pub(crate) struct GenesisConfig {
    chain_id: u64,
    /// The id of the forked chain. It is not known for a fork that an earlier release made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) forked_chain_id: Option<u64>,
    /// `None` in a fork that has the rules of the forked chain.
    pub(super) hardfork: Option<Upgrade>,
    development: Development,
    /// The mnemonic's accounts.
    accounts: Vec<Address>,
    fund: BTreeSet<Address>,
    balance: U256,
    /// In a fork, `None` leaves these to the forked chain.
    gas_limit: Option<u64>,
    base_fee: Option<u64>,
    pub(super) timestamp: Option<u64>,
    #[serde(default)]
    number: u64,
    #[serde(default)]
    coinbase: Address,
    #[serde(default)]
    alloc: Vec<AllocatedAccount>,
    #[serde(default)]
    slots_in_an_epoch: Option<u64>,
    #[serde(default)]
    distinct_timestamps: bool,
    #[serde(default)]
    lacks_create2_deployer: bool,
}

/// An account of [`ChainOptions::alloc`].
#[derive(Serialize, Deserialize)]
struct AllocatedAccount {
    address: Address,
    nonce: u64,
    balance: U256,
    code: Bytes,
    storage: Vec<(U256, U256)>,
}

impl AllocatedAccount {
    fn new((address, account): (Address, &Account)) -> Self {
        Self {
            address,
            nonce: account.nonce,
            balance: account.balance,
            code: account.code.bytes().clone(),
            storage: account.storage.iter().map(|(key, value)| (*key, *value)).collect(),
        }
    }

    fn insert_into(&self, state: &mut State) -> Result<()> {
        let account = Account {
            nonce: self.nonce,
            balance: self.balance,
            code: Code::new(self.code.clone()),
            storage: self.storage.iter().copied().collect(),
        };
        Ok(state.insert(self.address, &account)?)
    }
}

/// The keys that the node holds.
pub(crate) fn keys(
    options: &ChainOptions,
    config: Option<&GenesisConfig>,
) -> Result<Vec<Key>, StartError> {
    let stored = config.map(|config| config.accounts.len() as u16);
    let count = options.accounts.or(stored).unwrap_or(DEFAULT_ACCOUNTS);
    let path = options.derivation_path.as_deref().unwrap_or(wallet::DEFAULT_PATH);
    let phrase = options.mnemonic.as_deref().unwrap_or(DEFAULT_MNEMONIC);
    let keys =
        wallet::derive_under(path, phrase, count).map_err(|error| StartError(error.to_string()))?;
    let first_stored = config.and_then(|config| config.accounts.first());
    match first_stored.zip(keys.first()) {
        Some((stored, key)) if *stored != key.address() && options.mnemonic.is_some() => {
            Err(contradiction("--mnemonic gives other accounts than the stored chain's"))
        }
        Some((stored, key)) if *stored != key.address() && options.derivation_path.is_some() => {
            Err(contradiction("--derivation-path gives other accounts than the stored chain's"))
        }
        // The chain's own mnemonic is not stored, and the default's accounts have no funds here.
        Some((stored, key)) if *stored != key.address() => Ok(Vec::new()),
        _ => Ok(keys),
    }
}

/// Refuses an option that differs from the stored value. `stored` is `None` if the chain was made without such a value.
fn check_option<T: PartialEq + Display>(
    flag: &str,
    given: Option<T>,
    stored: Option<T>,
) -> Result<(), StartError> {
    match (given, stored) {
        (Some(given), Some(stored)) if given != stored => Err(contradiction(format_args!(
            "--{flag} is {given}, but the stored chain has {stored}"
        ))),
        (Some(_), None) => {
            Err(contradiction(format_args!("the stored chain was made without --{flag}")))
        }
        _ => Ok(()),
    }
}

/// Refuses options that would have made another chain than this.
pub(crate) fn check(
    options: &ChainOptions,
    ledger: &Ledger,
    config: Option<&GenesisConfig>,
) -> Result<(), StartError> {
    let spec = ledger.spec();
    if let Some(genesis) = &options.genesis
        && !genesis.is_start_of(ledger)?
    {
        return Err(contradiction("--genesis is not the stored chain's genesis"));
    }
    check_option(
        "fork-url",
        options.fork.upstream.as_ref().map(|_| ""),
        spec.forked_at.map(|_| ""),
    )?;
    check_option("fork-block-number", options.fork.block_number, spec.forked_at)?;
    // The id may have been changed since genesis, and either one is the chain's.
    let is_new = |id: &u64| config.is_none_or(|config| config.chain_id != *id);
    check_option("chain-id", options.chain_id.filter(is_new), Some(spec.chain_id))?;
    check_option(
        "hardfork",
        options.hardfork,
        config.map(|_| spec.rules_of(ledger.head()).upgrade),
    )?;
    let ether =
        |wei: U256| alloy_primitives::utils::format_ether(wei).replace(".000000000000000000", "");
    check_option(
        "balance",
        options.balance.map(ether),
        config.map(|config| ether(config.balance)),
    )?;
    check_option("gas-limit", options.gas_limit, config.and_then(|config| config.gas_limit))?;
    check_option("base-fee", options.base_fee, config.and_then(|config| config.base_fee))?;
    check_option("timestamp", options.timestamp, config.and_then(|config| config.timestamp))?;
    let development = spec.development.unwrap_or_default();
    let is_set = |is_set: bool| is_set.then_some("");
    let in_force = spec.rules_of(ledger.head()).evm.max_code_size;
    let limit = in_force.map_or(DEFAULT_CODE_SIZE_LIMIT, |limit| limit as u32);
    match options.code_size_limit {
        Some(u32::MAX) => {
            check_option("disable-code-size-limit", Some(""), is_set(limit == u32::MAX))?
        }
        given => check_option("code-size-limit", given, Some(limit))?,
    }
    check_option(
        "enable-tx-gas-limit",
        is_set(options.enable_tx_gas_limit),
        is_set(development.caps_transaction_gas),
    )?;
    check_option("memory-limit", options.memory_limit, development.memory_limit)?;
    check_option("number", options.number, config.map(|config| config.number))?;
    check_option(
        "slots-in-an-epoch",
        options.slots_in_an_epoch,
        config.and_then(|config| config.slots_in_an_epoch),
    )?;
    if let Some(config) = config {
        check_option("accounts", options.accounts, Some(config.accounts.len() as u16))?;
        check_option(
            "distinct-timestamps",
            is_set(options.distinct_timestamps),
            is_set(config.distinct_timestamps),
        )?;
        check_option(
            "disable-default-create2-deployer",
            is_set(options.disable_default_create2_deployer),
            is_set(config.lacks_create2_deployer),
        )?;
    }
    let is_funded =
        |address| config.is_some_and(|config| config.funded().any(|own| own == address));
    match options.fund.iter().find(|&&address| !is_funded(address)) {
        Some(address) => {
            Err(contradiction(format_args!("--fund {address} is not in the stored genesis")))
        }
        None => Ok(()),
    }
}

/// Places the contracts that tools expect on any chain.
pub(crate) fn install_contracts(state: &mut State, upgrade: Upgrade) -> Result<()> {
    install_create2_deployer(state, upgrade)?;
    install_block_hash_history(state, upgrade)
}

fn install_create2_deployer(state: &mut State, upgrade: Upgrade) -> Result<()> {
    state.set_code(CREATE2_DEPLOYER, Code::new(CREATE2_DEPLOYER_CODE))?;
    if upgrade >= Upgrade::Amsterdam {
        // EIP-7997 asks for this. The genesis of older forks must stay as it is.
        state.edit(CREATE2_DEPLOYER, |account| account.nonce = 1)?;
    }
    Ok(())
}

fn install_block_hash_history(state: &mut State, upgrade: Upgrade) -> Result<()> {
    if upgrade.rules().requests {
        let code = eip2935::HISTORY_STORAGE_CODE.clone();
        state.set_code(eip2935::HISTORY_STORAGE_ADDRESS, code.into())?;
    }
    Ok(())
}

impl GenesisConfig {
    pub(crate) fn new(
        options: &ChainOptions,
        keys: &[Key],
        upstream: Option<&Upstream>,
    ) -> Result<Self> {
        let forked_chain_id = upstream.map(Upstream::chain_id).transpose()?;
        let gas_limit = default_gas_limit(options.hardfork.unwrap_or(DEFAULT_HARDFORK));
        let unless_forked = |default| upstream.is_none().then_some(default);
        Ok(Self {
            chain_id: options.chain_id.or(forked_chain_id).unwrap_or(DEFAULT_CHAIN_ID),
            forked_chain_id,
            hardfork: options.hardfork.or(upstream.is_none().then_some(DEFAULT_HARDFORK)),
            development: Development {
                code_size_limit: options.code_size_limit,
                caps_transaction_gas: options.enable_tx_gas_limit,
                memory_limit: options.memory_limit,
            },
            accounts: keys.iter().map(Key::address).collect(),
            fund: options.fund.iter().copied().collect(),
            balance: options.balance.unwrap_or(DEFAULT_BALANCE),
            gas_limit: options.gas_limit.or(unless_forked(gas_limit)),
            base_fee: options.base_fee.or(unless_forked(DEFAULT_BASE_FEE)),
            timestamp: options.timestamp,
            number: options.number.unwrap_or(0),
            coinbase: options.coinbase,
            alloc: options.alloc.accounts().map(AllocatedAccount::new).collect(),
            slots_in_an_epoch: options.slots_in_an_epoch,
            distinct_timestamps: options.distinct_timestamps,
            lacks_create2_deployer: options.disable_default_create2_deployer,
        })
    }

    pub(crate) fn read(ledger: &Ledger) -> Result<Option<Self>> {
        let stored = ledger.view().get(GENESIS_CONFIG)?;
        stored.map(|bytes| serde_json::from_slice(&bytes).map_err(Error::internal)).transpose()
    }

    pub(super) fn funded(&self) -> impl Iterator<Item = Address> {
        self.accounts.iter().chain(&self.fund).copied()
    }

    /// The first ledger of a chain of its own.
    pub(crate) fn start(&self, chain: &Chain) -> Result<Ledger> {
        let timestamp = self.timestamp.unwrap_or_else(wall_clock);
        let hardfork = self.hardfork.unwrap_or(DEFAULT_HARDFORK);
        let mut state = self.first_state(chain, Spec::at(hardfork), timestamp)?;
        if !self.lacks_create2_deployer {
            install_create2_deployer(&mut state, hardfork)?;
        }
        install_block_hash_history(&mut state, hardfork)?;
        let header = Header {
            number: self.number,
            beneficiary: self.coinbase,
            timestamp,
            gas_limit: self.gas_limit.unwrap_or(default_gas_limit(hardfork)),
            base_fee_per_gas: self.base_fee,
            ..Header::default()
        };
        self.stored_in(state.into_genesis(header)?)
    }

    pub(super) fn first_state(&self, chain: &Chain, rules: Spec, time: u64) -> Result<State> {
        let chain_id = self.chain_id;
        let development = Some(self.development);
        let mut state = chain.begin(Spec { chain_id, development, ..rules })?;
        for address in self.funded() {
            state.edit(address, |account| account.balance = self.balance)?;
        }
        self.alloc.iter().try_for_each(|account| account.insert_into(&mut state))?;
        let mut settings = Settings {
            coinbase: self.coinbase,
            distinct_timestamps: self.distinct_timestamps,
            slots_in_an_epoch: self.slots_in_an_epoch,
            next_base_fee: self.base_fee,
            gas_limit: self.gas_limit,
            ..Settings::default()
        };
        settings.set_clock(time);
        settings.write(&mut state)?;
        Ok(state)
    }

    pub(super) fn stored_in(&self, mut ledger: Ledger) -> Result<Ledger> {
        ledger.view_mut().set(GENESIS_CONFIG, serde_json::to_vec(self)?);
        Ok(ledger)
    }
}
