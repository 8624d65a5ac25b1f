//! A chain of one block, made ready for the one transaction that the user means.

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, U256, address, uint};
use anyhow::{Context, Result, ensure};
use pila_debug::{
    Session,
    evm::{Contracts, Preimages},
};
use pila_evm::{Account, Block, Evm, Fork, Rules, Transaction};

use crate::{
    abi,
    cli::RunArgs,
    input::{
        self,
        code::Contract,
        prestate::Genesis,
        symbols::{Symbols, evm_session},
    },
};

const DEFAULT_SENDER: Address = address!("1000000000000000000000000000000000000001");
const DEFAULT_ADDRESS: Address = address!("2000000000000000000000000000000000000002");

/// What the sender has beyond the needs of its transactions: a million ether.
const SPARE_FUNDS: U256 = uint!(1_000_000_000_000_000_000_000_000_U256);

/// What `GASLIMIT` gives, unless the genesis file says otherwise or a transaction needs more.
const BLOCK_GAS_LIMIT: u64 = 60_000_000;

pub(crate) struct Stage {
    pub evm: Evm,
    /// The call; or the deployment, if that fails or is itself wanted.
    pub tx: Transaction,
    pub(super) fork: Fork,
    pub(super) code: Vec<u8>,
    pub(super) abi: Option<JsonAbi>,
    pub(super) function: Option<Function>,
    /// The address and the gas of a deployment that came first.
    pub(super) deployed: Option<(Address, u64)>,
    contract: Contract,
    preimages: Preimages,
}

/// What a stage is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Run,
    Debug,
    DebugDeployment,
}

impl Stage {
    pub(crate) fn new(args: &RunArgs, purpose: Purpose) -> Result<Self> {
        ensure!(
            args.signer.is_empty() && args.scope.is_empty(),
            "--signer and --scope are for Neo"
        );
        ensure!(args.message.is_none(), "--message is for Neo Legacy; pass --vm legacy");
        ensure!(
            args.call.is_some() || args.args.is_empty(),
            "there are arguments, but no --call; put assembly text in quotes"
        );
        let (sender, fork) = (
            args.sender.unwrap_or(DEFAULT_SENDER),
            args.fork.as_deref().map_or(Ok(Fork::default()), str::parse)?,
        );
        let contract = input::code::load(&args.code)?;
        let (code, is_creation) = contract.runnable()?;
        let abi = contract.abi(args.abi.as_deref())?;
        let function = args
            .call
            .as_ref()
            .map(|name| abi::function(abi.as_ref(), name, args.args.len()))
            .transpose()?;
        let input = match (&function, &args.input) {
            (Some(function), _) => abi::encode_call(function, &args.args)?,
            (None, Some(text)) => input::hex::decode(text).context("--input")?,
            (None, None) => Vec::new(),
        };

        let mut evm = chain(args, fork)?;
        let gas_price = args.gas_price.unwrap_or(evm.block.base_fee.into());
        let sent = Transaction { sender, gas_price, ..Transaction::default() };
        let gas_limit = args
            .gas
            .as_deref()
            .map_or(Ok(sent.gas_limit), input::values::number)
            .context("--gas")?;
        let deploys = is_creation
            || args.create
            || purpose == Purpose::DebugDeployment
            || !args.constructor_args.is_empty()
            || args.constructor_value.is_some();
        let deployment = if deploys {
            ensure!(
                args.address.is_none(),
                "--address cannot place a contract that is deployed: its address follows from --sender"
            );
            Some(Transaction {
                to: None.into(),
                input: [&code[..], &abi::encode_constructor(abi.as_ref(), &args.constructor_args)?]
                    .concat()
                    .into(),
                value: args.constructor_value.unwrap_or_default(),
                // A low --gas is meant for the call, if there is one.
                gas_limit: if purpose == Purpose::DebugDeployment {
                    gas_limit
                } else {
                    gas_limit.max(sent.gas_limit)
                },
                ..sent.clone()
            })
        } else {
            None
        };
        let mut call = Transaction {
            input: input.into(),
            value: args.value.unwrap_or_default(),
            gas_limit,
            ..sent
        };
        admit(&mut evm, sender, deployment.iter().chain([&call]));

        let (mut deployed, mut preimages) = (None, Preimages::default());
        match deployment {
            None => {
                call.to = place(&mut evm, args.address.unwrap_or(DEFAULT_ADDRESS), &code).into()
            }
            Some(deployment) if purpose == Purpose::DebugDeployment => call = deployment,
            Some(deployment) => {
                let execution = evm.transact(&deployment).context("the deployment")?;
                if purpose == Purpose::Debug {
                    preimages.record(&mut evm, &deployment);
                }
                if let Some(address) = execution.created {
                    evm.database.commit(&execution.changes);
                    (call.to, deployed) = (address.into(), Some((address, execution.gas_used())));
                } else {
                    call = deployment;
                }
            }
        }
        Ok(Self { evm, tx: call, fork, code, abi, function, deployed, contract, preimages })
    }

    /// All that is known of the contracts that the transaction may run.
    pub(super) fn symbols(&self) -> Symbols {
        let mut symbols = self.contract.symbols();
        let nonce = self.evm.database.get(self.tx.sender).map_or(0, |sender| sender.nonce);
        let address = self.tx.to.into_to().unwrap_or_else(|| self.tx.sender.create(nonce));
        symbols.set_abi(address, self.abi.as_ref(), self.function.as_ref());
        symbols
    }

    pub(crate) fn into_session(self) -> Result<Session> {
        let (contracts, warnings) = self.symbols().into_contracts();
        evm_session(
            self.evm,
            self.tx,
            (Contracts { preimages: self.preimages, ..contracts }, warnings),
        )
    }
}

/// Flags come before the genesis file, and that before the defaults.
fn chain(args: &RunArgs, fork: Fork) -> Result<Evm> {
    let genesis = args.prestate.as_deref().map_or(Ok(Genesis::default()), input::prestate::read)?;
    let (fork, default) = (fork.rules(), Block::default());
    let rules = Rules {
        chain_id: args.chain_id.or(genesis.config.chain_id.map(|id| id.0)).unwrap_or(fork.chain_id),
        max_transaction_gas: None,
        sender_has_no_code: false,
        ..fork
    };
    ensure!(args.base_fee.is_none() || rules.base_fee, "--base-fee needs London or a later fork");
    let is_precompile =
        |address| rules.precompiles.iter().any(|precompile| precompile.address() == address);
    ensure!(
        !args.address.is_some_and(is_precompile),
        "--address is that of a precompile, which would run in place of the code"
    );
    let excess_blob_gas = genesis.excess_blob_gas.unwrap_or_default().0;
    let block = Block {
        number: args.block_number.or(genesis.number.map(|n| n.0)).unwrap_or(default.number),
        timestamp: args
            .timestamp
            .or(genesis.timestamp.map(|time| time.0))
            .unwrap_or(default.timestamp),
        coinbase: args.coinbase.or(genesis.coinbase.map(|address| address.0)).unwrap_or_default(),
        gas_limit: genesis.gas_limit.map_or(BLOCK_GAS_LIMIT, |limit| limit.0),
        base_fee: args
            .base_fee
            .or(genesis.base_fee_per_gas.map(|fee| fee.0))
            .filter(|_| rules.base_fee)
            .unwrap_or(0),
        difficulty: genesis.difficulty.unwrap_or_default().0,
        prevrandao: genesis.mix_hash.map(|hash| hash.0).unwrap_or_default(),
        blob_base_fee: rules
            .blobs
            .map_or(default.blob_base_fee, |blobs| blobs.base_fee(excess_blob_gas)),
    };
    Ok(Evm::new(genesis.alloc.0).with_rules(rules).with_block(block))
}

/// Makes room in the block for the transactions, and funds their sender if it is new.
fn admit<'a>(evm: &mut Evm, sender: Address, transactions: impl Iterator<Item = &'a Transaction>) {
    let mut funds = SPARE_FUNDS;
    for tx in transactions {
        evm.block.gas_limit = evm.block.gas_limit.max(tx.gas_limit);
        funds = funds
            .saturating_add(tx.value)
            .saturating_add(U256::from(tx.gas_limit) * U256::from(tx.gas_price));
    }
    if evm.database.get(sender).is_none() {
        evm.database.insert(sender, Account::with_balance(funds));
    }
}

/// An account that is there already keeps its balance and storage.
fn place(evm: &mut Evm, address: Address, code: &[u8]) -> Address {
    let fresh = || Account { nonce: evm.rules().contract_nonce, ..Account::default() };
    let account = evm.database.get(address).cloned().unwrap_or_else(fresh);
    evm.database.insert(address, Account { code: code.to_vec().into(), ..account });
    address
}
