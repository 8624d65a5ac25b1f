//! What a caller asks for. Each field has the name and the meaning of the command's flag.
//!
//! Arguments and accounts are text, as a user types them, because their types come from the contract's
//! ABI or manifest. So is gas, whose unit depends on the machine.

use std::path::PathBuf;

use alloy_primitives::{Address, U256};
use anyhow::{Context, Result, ensure};
use pila_artifacts::Code;
use pila_debug::Vm;

use crate::{KeySource, neo};

/// One run of some code.
#[derive(Clone, Debug, Default)]
pub struct RunRequest {
    /// The code to run.
    pub code: Code,
    /// The function to call: its name if there is an ABI or a manifest, or else its signature.
    pub call: Option<String>,
    /// The function's arguments. For an `.avm` file with no `call`, those of its entry point.
    pub args: Vec<String>,
    /// EVM: the call data in hex, in place of `call`.
    pub input: Option<String>,
    /// EVM: the wei to send.
    pub value: Option<U256>,
    /// The limit: on the EVM with intrinsic gas, and on NeoVM in GAS.
    pub gas: Option<String>,
    /// Legacy: the data that `CHECKSIG` verifies, in hex.
    pub message: Option<String>,
    /// Neo: the accounts that sign, by name or address. By default it is the committee.
    pub signer: Vec<String>,
    /// N3: the signers' scopes, or the contracts in which their signatures count.
    pub scope: Vec<String>,
    /// EVM: wei for a unit of gas. By default it is the base fee.
    pub gas_price: Option<u128>,
    /// EVM: the sender. It is funded, unless the prestate has the account.
    pub sender: Option<Address>,
    /// EVM: where to put code that is not deployed.
    pub address: Option<Address>,
    /// EVM: the code is creation code, and is deployed first.
    pub create: bool,
    /// The constructor's arguments; on N3, the one argument of `_deploy`.
    pub constructor_args: Vec<String>,
    /// EVM: the wei to send to the constructor.
    pub constructor_value: Option<U256>,
    /// The file of the ABI or the manifest, for code that comes without one.
    pub abi: Option<PathBuf>,
    /// The name of the hardfork. By default it is the one that the main network runs.
    pub fork: Option<String>,
    /// EVM: a file of accounts to start with, in geth's genesis or alloc form.
    pub prestate: Option<PathBuf>,
    /// EVM: the block's number.
    pub block_number: Option<u64>,
    /// The block's time, in seconds since 1970.
    pub timestamp: Option<u64>,
    /// EVM: the account that gets the priority fee.
    pub coinbase: Option<Address>,
    /// EVM: the wei burned for a unit of gas.
    pub base_fee: Option<u64>,
    /// EVM: what `CHAINID` returns.
    pub chain_id: Option<u64>,
}

impl RunRequest {
    /// A request to run this code, with every other field at its default.
    pub fn new(code: Code) -> Self {
        Self { code, ..Self::default() }
    }

    /// The flags of the fields that set up a sandbox, each with whether it is set.
    pub(crate) fn sandbox_flags(&self) -> [(&'static str, bool); 11] {
        [
            ("--message", self.message.is_some()),
            ("--create", self.create),
            ("--constructor-args", !self.constructor_args.is_empty()),
            ("--constructor-value", self.constructor_value.is_some()),
            ("--fork", self.fork.is_some()),
            ("--prestate", self.prestate.is_some()),
            ("--block-number", self.block_number.is_some()),
            ("--timestamp", self.timestamp.is_some()),
            ("--coinbase", self.coinbase.is_some()),
            ("--base-fee", self.base_fee.is_some()),
            ("--chain-id", self.chain_id.is_some()),
        ]
    }

    /// The flag of the first field that is set and means nothing to NeoVM.
    pub(crate) fn evm_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--contract", self.code.contract.is_some() && !self.code.is_compiled_by_pila()),
            ("--link", !self.code.link.is_empty()),
            ("--input", self.input.is_some()),
            ("--value", self.value.is_some()),
            ("--gas-price", self.gas_price.is_some()),
            ("--sender", self.sender.is_some()),
            ("--address", self.address.is_some()),
            ("--create", self.create),
            ("--constructor-value", self.constructor_value.is_some()),
            ("--prestate", self.prestate.is_some()),
            ("--block-number", self.block_number.is_some()),
            ("--coinbase", self.coinbase.is_some()),
            ("--base-fee", self.base_fee.is_some()),
            ("--chain-id", self.chain_id.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}

/// Who sends a call or a transaction to a chain, and with what.
#[derive(Clone, Debug, Default)]
pub struct TransactionOptions {
    /// The sender: an address or a development account's name, and on Ethereum also the index of one of
    /// the node's accounts. By default it is the key's account, or else the first account or the committee.
    pub from: Option<String>,
    /// The key to sign with. Development accounts need none.
    pub key: Option<KeySource>,
    /// Ethereum: the wei to send.
    pub value: Option<U256>,
    /// The gas limit; on Neo, in GAS. By default it is estimated.
    pub gas: Option<String>,
    /// Neo: the accounts that sign beside the sender. On N3 each, and the sender too, may end in a colon and
    /// scopes of its own.
    pub signer: Vec<String>,
    /// N3: the signers' scopes, or the contracts in which their signatures count.
    pub scope: Vec<String>,
    /// The file of the ABI or the manifest, for a contract that has none with it or remembered.
    pub abi: Option<PathBuf>,
}

impl TransactionOptions {
    /// [`Self::gas`] as an amount of GAS, in datoshi.
    pub fn neo_gas(&self) -> Result<Option<u64>> {
        self.gas.as_deref().map(neo::parse_gas).transpose().context("--gas")
    }

    pub(crate) fn refuse_neo_fields(&self) -> Result<()> {
        ensure!(
            self.signer.is_empty() && self.scope.is_empty(),
            "--signer and --scope are for Neo"
        );
        Ok(())
    }

    pub(crate) fn refuse_ethereum_fields(&self) -> Result<()> {
        ensure!(self.value.is_none(), "--value is for Ethereum; on Neo, send a token's transfer");
        self.neo_gas().map(drop)
    }
}

/// A contract to deploy.
#[derive(Clone, Debug, Default)]
pub struct DeployRequest {
    /// The contract's code.
    pub code: Code,
    /// The constructor's arguments; on N3, the one argument of `_deploy`.
    pub args: Vec<String>,
    /// N3: that argument as a value, in place of `args`.
    pub values: Vec<neo::NeoValue>,
    /// N3: replace the deployed contract of the same name, through its method `update`.
    pub update: bool,
    /// N3: the hash of the contract to update, for a chain that does not know it by name.
    pub address: Option<String>,
    /// Who deploys it.
    pub options: TransactionOptions,
}

impl DeployRequest {
    /// A request to deploy this code from the default account.
    pub fn new(code: Code, args: &[&str]) -> Self {
        Self { code, args: args.iter().map(|&it| it.into()).collect(), ..Self::default() }
    }
}

/// A call of a deployed contract.
#[derive(Clone, Debug, Default)]
pub struct CallRequest {
    /// The contract's address; on Neo also its hash or its name.
    pub contract: String,
    /// The function: its name if the ABI is known, or else its signature.
    pub function: Option<String>,
    /// The function's arguments.
    pub args: Vec<String>,
    /// Neo: the arguments as values, in place of `args`.
    pub values: Vec<neo::NeoValue>,
    /// Ethereum: the call data in hex, in place of a function.
    pub input: Option<String>,
    /// The machine. By default it is that of the chain which has the contract.
    pub vm: Option<Vm>,
    /// Ethereum and N3: the block on whose state to call. By default it is the latest.
    pub block: Option<u64>,
    /// Who calls.
    pub options: TransactionOptions,
}

impl CallRequest {
    /// A request to call a function from the default account.
    pub fn new(contract: &str, function: &str, args: &[&str]) -> Self {
        Self {
            contract: contract.into(),
            function: Some(function.into()),
            args: args.iter().map(|&it| it.into()).collect(),
            ..Self::default()
        }
    }
}
