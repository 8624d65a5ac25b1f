//! The sandbox of the EVM: a chain of one block.

use std::path::Path;

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, Bytes, U256, address, uint};
use anyhow::{Context, Result, ensure};
use pila_artifacts::{
    Notice, Notices,
    evm::{Contract, Symbols, abi},
    files::read_text,
};
use pila_debug::{
    Session,
    evm::{Contracts, Preimages},
};
use pila_ethereum::{console, genesis::GenesisFile, parse};
use pila_evm::{
    Account, Block, Evm, Execution, Fork, Outcome, Rules, Transaction,
    asm::instructions,
    opcode::{CALL, CALLCODE, CREATE, CREATE2, DELEGATECALL, STATICCALL},
};

use super::{Purpose, RunOptions, evm_hints, outline};
use crate::{
    Report, RunRequest,
    client::EthereumReplay,
    development_account,
    report::{CallOutcome, DecodedLog, EvmDetails, EvmReport, SandboxDetails},
};

const DEFAULT_SENDER: Address = address!("1000000000000000000000000000000000000001");
/// Libraries have a sender of their own, so that they do not change the contract's address.
const LIBRARY_SENDER: Address = address!("3000000000000000000000000000000000000003");
const DEFAULT_ADDRESS: Address = address!("2000000000000000000000000000000000000002");

/// What the sender has beyond the needs of its transactions: a million ether.
const SPARE_FUNDS: U256 = uint!(1_000_000_000_000_000_000_000_000_U256);

/// What `GASLIMIT` gives, unless the genesis file says otherwise or a transaction needs more.
const BLOCK_GAS_LIMIT: u64 = 60_000_000;

/// The default gas limit where execution has a cap of its own. The rest is for state gas, of which deploying
/// a contract of the largest size takes over 100 million.
pub(crate) const GAS_LIMIT_WITH_STATE_GAS: u64 = 200_000_000;

pub(super) struct EvmRun {
    evm: Evm,
    /// The call. It is the deployment instead, if that fails or is the one to debug.
    tx: Transaction,
    fork: Fork,
    code: Vec<u8>,
    abi: Option<JsonAbi>,
    function: Option<Function>,
    /// The address and the gas of a deployment that came first.
    deployed: Option<(Address, u64)>,
    origin: Origin,
    preimages: Preimages,
    /// The libraries that were linked in.
    libraries: Vec<Address>,
}

/// Where a run's symbols come from. A contract's are read only if they are needed.
enum Origin {
    Built(Box<Contract>),
    Replayed(Box<Symbols>),
}

/// Runs a transaction or a call of a kept chain, on the state that it reads there.
pub(crate) fn run_replay(
    replayed: EthereumReplay,
    options: RunOptions<'_>,
    notices: &Notices,
) -> Result<Report> {
    let EthereumReplay { replay, symbols, function, mismatch } = replayed;
    mismatch.inspect(|mismatch| notices.warn(mismatch));
    let (evm, tx) = replay.run_in_memory();
    let run = EvmRun {
        evm,
        tx,
        fork: replay.upgrade().fork(),
        code: Vec::new(),
        abi: None,
        function,
        deployed: None,
        origin: Origin::Replayed(symbols.into()),
        preimages: Preimages::default(),
        libraries: Vec::new(),
    };
    Ok(run.run(options, notices)?.into())
}

/// What the contracts' ABIs and sources add to an execution.
#[derive(Default)]
struct Explanation {
    /// An ABI with the errors that the transaction may revert with.
    errors: Option<JsonAbi>,
    /// Each log as text, where its emitter's ABI is known.
    events: Vec<Option<String>>,
    stack_trace: Vec<String>,
    call_tree: Vec<String>,
}

impl EvmRun {
    pub(super) fn new(request: &RunRequest, purpose: Purpose) -> Result<Self> {
        ensure!(
            request.signer.is_empty() && request.scope.is_empty(),
            "--signer and --scope are for Neo"
        );
        ensure!(request.message.is_none(), "--message is for Neo Legacy; pass --vm legacy");
        ensure!(
            request.call.is_some() || request.args.is_empty(),
            "there are arguments, but no --call; put assembly text in quotes"
        );
        let sender = request.sender.unwrap_or(DEFAULT_SENDER);
        let fork = request.fork.as_deref().map_or(Ok(Fork::default()), str::parse)?;
        let mut contract = Contract::load(&request.code)?;
        let mut evm = chain(request, fork)?;
        contract.link_libraries(&mut |name, library| {
            deploy_library(&mut evm, library).with_context(|| format!("the library {name}"))
        })?;
        let (code, is_creation) = contract.runnable()?;
        let abi = contract.abi(request.abi.as_deref())?;
        let (function, input) = abi::call_data(
            abi.as_ref(),
            request.call.as_deref(),
            &request.args,
            request.input.as_deref(),
            &development_account,
        )?;

        let gas_price = request.gas_price.unwrap_or(evm.block.base_fee.into());
        let mut sent = Transaction { sender, gas_price, ..Transaction::default() };
        if evm.rules().max_execution_gas.is_some() {
            sent.gas_limit = GAS_LIMIT_WITH_STATE_GAS;
        }
        let gas_limit =
            request.gas.as_deref().map_or(Ok(sent.gas_limit), parse::number).context("--gas")?;
        let deploys = is_creation
            || request.create
            || purpose == Purpose::DebugDeployment
            || !request.constructor_args.is_empty()
            || request.constructor_value.is_some();
        let deployment = if deploys {
            ensure!(
                request.address.is_none(),
                "--address cannot place a contract that is deployed: its address follows from --sender"
            );
            Some(Transaction {
                to: None.into(),
                input: [
                    &code[..],
                    &abi::encode_constructor(
                        abi.as_ref(),
                        &request.constructor_args,
                        &development_account,
                    )?,
                ]
                .concat()
                .into(),
                value: request.constructor_value.unwrap_or_default(),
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
            value: request.value.unwrap_or_default(),
            gas_limit,
            ..sent
        };
        fund_and_fit(&mut evm, sender, deployment.iter().chain([&call]));

        let mut deployed = None;
        let mut preimages = Preimages::default();
        match deployment {
            None => {
                call.to = place(&mut evm, request.address.unwrap_or(DEFAULT_ADDRESS), &code).into()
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
        let libraries = request.code.link.iter().map(|(_, address)| *address).collect();
        Ok(Self {
            evm,
            tx: call,
            fork,
            code,
            abi,
            function,
            deployed,
            origin: Origin::Built(contract.into()),
            preimages,
            libraries,
        })
    }

    pub(super) fn run(mut self, options: RunOptions<'_>, notices: &Notices) -> Result<EvmReport> {
        let execution = match options.tracer {
            Some(tracer) => tracer.trace_evm(&mut self.evm, &self.tx, self.fork)?,
            None => {
                let (execution, lines) = console::transact(&mut self.evm, &self.tx)?;
                lines.into_iter().for_each(|line| notices.push(Notice::ConsoleLog(line)));
                execution
            }
        };
        let hint = self.hint(&execution);
        let is_failed_deployment = self.tx.to.is_create() && !execution.is_success();
        let function = self.function.clone().filter(|_| !is_failed_deployment);
        let created = execution.created.map(|address| (address, execution.gas_used()));
        let deployment = self.deployed.or(created);
        let contract =
            deployment.map(|it| it.0).or(self.tx.to.into_to().filter(|_| self.is_replayed()));
        let has_state_gas = self.evm.rules().gas.state.is_some();
        let Explanation { errors, events, stack_trace, call_tree } =
            self.explain(&execution, !options.skip_outline, notices)?;
        let logs = execution.logs.iter().cloned().zip(events);
        let logs = logs.map(|(log, text)| DecodedLog { log, text }).collect();
        // A deployment's output is the contract's code, which is of no use in a report.
        let outcome = created
            .map_or_else(|| (&execution.outcome).into(), |_| CallOutcome::Returned(Bytes::new()));
        let details = SandboxDetails {
            execution,
            has_state_gas,
            deployment,
            is_failed_deployment,
            stack_trace,
            call_tree,
        };
        let details = EvmDetails::Sandbox(details.into());
        Ok(EvmReport {
            logs,
            contract,
            hint,
            ..EvmReport::new(outcome, function.as_ref(), errors.as_ref(), details)
        })
    }

    /// Finding out which contract did what takes further, slower runs. So those are made only if the
    /// transaction failed or may have called other contracts.
    fn explain(
        mut self,
        execution: &Execution,
        wants_outline: bool,
        notices: &Notices,
    ) -> Result<Explanation> {
        let calls_out = |opcode| {
            matches!(opcode, CALL | CALLCODE | DELEGATECALL | STATICCALL | CREATE | CREATE2)
        };
        let is_alone =
            !self.is_replayed() && !instructions(&self.code).any(|it| calls_out(it.opcode));
        if execution.is_success() && is_alone {
            let events = execution.logs.iter().map(|log| abi::describe_log(self.abi.as_ref(), log));
            return Ok(Explanation {
                events: events.collect(),
                errors: self.abi,
                ..Default::default()
            });
        }
        let symbols = self.take_symbols();
        let mut explanation = Explanation { errors: Some(symbols.errors()), ..Default::default() };
        let (contracts, warnings) = symbols.into_contracts();
        if !execution.logs.is_empty() {
            explanation.events = contracts.events(&mut self.evm, &self.tx)?;
        }
        if wants_outline {
            let mut session =
                pila_artifacts::evm::session(self.evm, self.tx, (contracts, warnings))?;
            explanation.call_tree = outline::call_tree(&mut session);
            explanation.stack_trace = outline::evm_stack_trace(&mut session, notices);
        }
        Ok(explanation)
    }

    fn is_replayed(&self) -> bool {
        matches!(self.origin, Origin::Replayed(_))
    }

    fn hint(&self, execution: &Execution) -> Option<&'static str> {
        if self.is_replayed() {
            return None;
        }
        let account = |address| self.evm.database.get(address);
        let hint = match self.deployed {
            _ if self.tx.to.is_create() => return evm_hints::after_failed_deployment(&self.code),
            Some((address, _)) => account(address)
                .is_none_or(|account| account.code.bytes().is_empty())
                .then_some(evm_hints::NOTHING_DEPLOYED),
            None => evm_hints::after_bare_run(&self.code, &execution.outcome),
        };
        let lacks_library = self.libraries.iter().any(|&address| account(address).is_none());
        let is_silent = execution.outcome == Outcome::Reverted(Bytes::new());
        let after_revert =
            evm_hints::after_revert(!self.tx.input.is_empty(), self.abi.is_some(), lacks_library);
        hint.or(after_revert.filter(|_| is_silent))
    }

    /// All that is known of the contracts that the transaction may run.
    fn take_symbols(&mut self) -> Symbols {
        let contract = match &mut self.origin {
            Origin::Built(contract) => contract,
            Origin::Replayed(symbols) => return std::mem::take(symbols),
        };
        let mut symbols = contract.symbols();
        let codes = self.evm.database.accounts().map(|(_, account)| &account.code.bytes()[..]);
        symbols.add_from_project(
            contract.place(),
            &codes.filter(|code| !code.is_empty()).collect::<Vec<_>>(),
        );
        let nonce = self.evm.database.get(self.tx.sender).map_or(0, |sender| sender.nonce);
        let address = self.tx.to.into_to().unwrap_or_else(|| self.tx.sender.create(nonce));
        symbols.set_abi(address, self.abi.as_ref(), self.function.as_ref());
        symbols
    }

    pub(super) fn into_session(mut self) -> Result<Session> {
        let (contracts, warnings) = self.take_symbols().into_contracts();
        pila_artifacts::evm::session(
            self.evm,
            self.tx,
            (Contracts { preimages: self.preimages, ..contracts }, warnings),
        )
    }
}

/// The EVM with its state and block. The request overrides the prestate file, which overrides the
/// defaults.
fn chain(request: &RunRequest, fork: Fork) -> Result<Evm> {
    let genesis = request.prestate.as_deref().map_or(Ok(GenesisFile::default()), read_prestate)?;
    let fork = fork.rules();
    let default = Block::default();
    let rules = Rules {
        chain_id: request.chain_id.or(genesis.chain_id()?).unwrap_or(fork.chain_id),
        max_transaction_gas: None,
        sender_has_no_code: false,
        ..fork
    };
    ensure!(
        request.base_fee.is_none() || rules.base_fee,
        "--base-fee needs London or a later fork"
    );
    let is_precompile =
        |address| rules.precompiles.iter().any(|precompile| precompile.address() == address);
    ensure!(
        !request.address.is_some_and(is_precompile),
        "--address is that of a precompile, which would run in place of the code"
    );
    let excess_blob_gas = genesis.excess_blob_gas.unwrap_or_default().0;
    let block = Block {
        number: request.block_number.or(genesis.number.map(|n| n.0)).unwrap_or(default.number),
        timestamp: request
            .timestamp
            .or(genesis.timestamp.map(|time| time.0))
            .unwrap_or(default.timestamp),
        coinbase: request
            .coinbase
            .or(genesis.coinbase.map(|address| address.0))
            .unwrap_or_default(),
        gas_limit: genesis.gas_limit.map_or(BLOCK_GAS_LIMIT, |limit| limit.0),
        base_fee: request
            .base_fee
            .or(genesis.base_fee_per_gas.map(|fee| fee.0))
            .filter(|_| rules.base_fee)
            .unwrap_or(0),
        difficulty: genesis.difficulty.unwrap_or_default().0,
        prevrandao: genesis.mix_hash.map(|hash| hash.0).unwrap_or_default(),
        blob_base_fee: rules
            .blobs
            .map_or(default.blob_base_fee, |blobs| blobs.base_fee(excess_blob_gas)),
        slot_number: genesis.slot_number.unwrap_or_default().0,
    };
    Ok(Evm::new(genesis.alloc.0).with_rules(rules).with_block(block))
}

/// Makes room in the block for the transactions, and funds their sender if it is new.
fn fund_and_fit<'a>(
    evm: &mut Evm,
    sender: Address,
    transactions: impl Iterator<Item = &'a Transaction>,
) {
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

fn deploy_library(evm: &mut Evm, library: &Contract) -> Result<Address> {
    let mut tx = Transaction {
        sender: LIBRARY_SENDER,
        to: None.into(),
        input: library.runnable()?.0.into(),
        gas_price: evm.block.base_fee.into(),
        ..Transaction::default()
    };
    if evm.rules().max_execution_gas.is_some() {
        tx.gas_limit = GAS_LIMIT_WITH_STATE_GAS;
    }
    fund_and_fit(evm, LIBRARY_SENDER, [&tx].into_iter());
    let execution = evm.transact(&tx)?;
    evm.database.commit(&execution.changes);
    execution.created.with_context(|| match CallOutcome::from(&execution.outcome) {
        CallOutcome::Halted(cause) => format!("it cannot be deployed: {cause}"),
        _ => "its deployment reverts".to_owned(),
    })
}

/// An account that is there already keeps its balance and storage.
fn place(evm: &mut Evm, address: Address, code: &[u8]) -> Address {
    let fresh = || Account { nonce: evm.rules().contract_nonce, ..Account::default() };
    let account = evm.database.get(address).cloned().unwrap_or_else(fresh);
    evm.database.insert(address, Account { code: code.to_vec().into(), ..account });
    address
}

fn read_prestate(path: &Path) -> Result<GenesisFile> {
    GenesisFile::from_prestate(&read_text(path)?).with_context(|| path.display().to_string())
}
