//! Deploying and calling on Ethereum.

use std::collections::HashMap;

use alloy_eips::{BlockId, Encodable2718};
use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, B256, Bytes, Log, TxKind, U64, U128};
use alloy_rpc_types_eth::{TransactionInput, TransactionRequest};
use anyhow::{Context, Result, ensure};
use pila_artifacts::{
    Notice,
    evm::{Contract, Symbols, abi},
};
use pila_debug::printable;
use pila_ethereum::{Key, parse, unsigned_transaction};
use pila_node::RpcError;
use serde::Deserialize;
use serde_json::json;

use super::{
    EthereumReplay, EvmDeployment,
    connection::{Connection, lacks_method, wait_for},
    ethereum_replay::Recipient,
    failures, keys, proxies,
};
use crate::{
    CallRequest, TransactionOptions, accounts,
    report::{CallOutcome, DecodedLog, EvmDetails, EvmReport, Failure, Receipt},
    sandbox::evm_hints,
};

const NO_ACCOUNTS: &str = "the node has no accounts; sign with --key-file";

const LIMIT_EXCEEDED: i64 = -32005;

/// How pila, geth, anvil, reth and Hardhat word a halt. They give it the code of many failures of
/// their own, so only the words tell the contract's fault from the node's.
const HALTS: [&str; 19] = [
    "out of gas",
    "invalid opcode",
    "invalid jump",
    "stack underflow",
    "stack overflow",
    "stack limit reached",
    "write protection",
    "return data out of bounds",
    "contract address collision",
    "max code size exceeded",
    "invalid code: must not begin with 0xef",
    "the code to deploy starts with 0xef",
    "init code is too large",
    "gas uint64 overflow",
    "max call depth exceeded",
    "precompile failed",
    "memory limit reached",
    "evm error",
    "vm exception while processing",
];

/// A transaction that can be run as a call, or sent.
struct Outgoing<'a> {
    connection: &'a Connection,
    request: TransactionRequest,
    key: Option<Key>,
}

/// Deploys the contract's libraries, and then the contract.
pub(super) fn deploy(
    connection: &Connection,
    deployment: &EvmDeployment,
    options: &TransactionOptions,
) -> Result<EvmReport> {
    let mut contract = deployment.contract.clone();
    contract.link_libraries(&mut |name, library| {
        let options = TransactionOptions { value: None, gas: None, ..options.clone() };
        // A library's ABI may have types that no call from outside can use.
        let abi = library.abi(None).unwrap_or_default();
        let deployment = EvmDeployment {
            contract: library.clone(),
            abi,
            arguments: Vec::new(),
            key: deployment.key.clone(),
        };
        let report = deploy_linked(connection, library, &deployment, &options)?;
        let address = report.deployed().with_context(|| {
            format!("the library {name} cannot be deployed: {}", report.error().unwrap_or_default())
        })?;
        connection
            .notices
            .push(Notice::Note(format!("the library {name} is deployed at {address}")));
        Ok(address)
    })?;
    deploy_linked(connection, &contract, deployment, options)
}

fn deploy_linked(
    connection: &Connection,
    contract: &Contract,
    EvmDeployment { abi, arguments, key, .. }: &EvmDeployment,
    options: &TransactionOptions,
) -> Result<EvmReport> {
    let (code, _) = contract.runnable()?;
    let symbols = contract.symbols();
    let keeps_sources = connection.keeps_sources();
    if keeps_sources {
        connection.remember_lines(&symbols.line_tables());
    }
    let accounts = |text: &str| address_or_name(connection, text);
    let input = [&code[..], &abi::encode_constructor(abi.as_ref(), arguments, &accounts)?].concat();
    let outgoing = Outgoing::new(connection, options, key.clone(), TxKind::Create, input)?;
    let tested = outgoing.call_at(BlockId::pending())?;
    ensure!(
        tested != CallOutcome::Returned(Bytes::new()),
        "deploying it would leave no code; give the contract's creation code, not its deployed code"
    );
    let recipient = Recipient { contract: Some(contract), abi: abi.as_ref(), function: None };
    let failure = outgoing.failure(&tested, recipient, None);
    let (mut outcome, receipt) = outgoing.send_if_sound(tested)?;
    let mut deployed = None;
    if let CallOutcome::Returned(output) = &mut outcome {
        // The output is the contract's code, which is of no use in a report.
        *output = Bytes::new();
        deployed = receipt.as_ref().and_then(|receipt| receipt.contract_address);
    }
    // The contract is deployed, so its address is reported even if its ABI cannot be kept.
    if let Some((address, abi)) = deployed.zip(abi.as_ref())
        && let Err(error) = remember(connection, address, abi, &symbols, keeps_sources)
    {
        connection.notices.warn(format!("the ABI is not remembered: {error:#}"));
    }
    let is_doubtful = deployed.is_none() && !evm_hints::starts_like_a_constructor(&code);
    Ok(EvmReport {
        logs: decode_logs(connection, receipt.as_ref(), deployed, abi.as_ref()),
        contract: deployed,
        hint: is_doubtful.then_some("this does not look like creation code"),
        failure,
        ..EvmReport::new(outcome, None, abi.as_ref(), EvmDetails::Chain { receipt, deployed })
    })
}

/// Remembers the ABI and the debug information of a contract, and of those that its constructor made with `new`.
fn remember(
    connection: &Connection,
    parent: Address,
    abi: &JsonAbi,
    symbols: &Symbols,
    keeps_sources: bool,
) -> Result<()> {
    const MOST: u64 = 64;
    let next_nonce: U64 =
        connection.request("eth_getTransactionCount", json!([parent, "latest"]))?;
    let children = (1..next_nonce.to::<u64>().min(MOST)).map(|nonce| parent.create(nonce));
    for address in [parent].into_iter().chain(children) {
        let code = connection.code(address)?;
        let abi = if address == parent { Some(abi) } else { symbols.abi_of(&code) };
        abi.map_or(Ok(()), |abi| connection.remember_abi(address, abi))?;
        if let Some(info) = symbols.debug_info(&code).filter(|_| keeps_sources) {
            connection.remember_debug_info(&code, info);
        }
    }
    Ok(())
}

/// Each of a receipt's logs, decoded with the ABI of the account that emitted it: `abi` for the
/// called `contract`, and a remembered one for any other.
fn decode_logs(
    connection: &Connection,
    receipt: Option<&Receipt>,
    contract: Option<Address>,
    abi: Option<&JsonAbi>,
) -> Vec<DecodedLog> {
    let mut abis: HashMap<_, _> = contract.map(|it| (it, abi.cloned())).into_iter().collect();
    let describe = |log: &Log| {
        // The transaction is mined, and is reported even if an ABI cannot be had.
        let recall = || connection.recall_abi(log.address).ok().flatten();
        let text = abi::describe_log(abis.entry(log.address).or_insert_with(recall).as_ref(), log);
        DecodedLog { log: log.clone(), text }
    };
    receipt.iter().flat_map(|receipt| &receipt.logs).map(describe).collect()
}

pub(super) fn call(connection: &Connection, request: &CallRequest) -> Result<EvmReport> {
    let block = request.block.map_or(BlockId::latest(), BlockId::number);
    ensure!(
        request.function.is_some() || request.input.is_some(),
        "name a function to call, or give --input"
    );
    let key = keys::for_ethereum(request.options.key.as_ref())?;
    let address = address_or_name(connection, &request.contract)?;
    let abi = abi_of(connection, address, &request.options)?;
    let (function, input) = encode(connection, address, abi.as_ref(), request, block)?;
    let outgoing = Outgoing::new(connection, &request.options, key, address.into(), input)?;
    let details = EvmDetails::Chain { receipt: None, deployed: None };
    let outcome = outgoing.call_at(block)?;
    let recipient = Recipient { contract: None, abi: abi.as_ref(), function: function.as_ref() };
    let failure = request
        .block
        .is_none()
        .then(|| outgoing.failure(&outcome, recipient, Some(request)))
        .flatten();
    Ok(EvmReport { failure, ..EvmReport::new(outcome, function.as_ref(), abi.as_ref(), details) })
}

pub(super) fn send(connection: &Connection, request: &CallRequest) -> Result<EvmReport> {
    let key = keys::for_ethereum(request.options.key.as_ref())?;
    let address = address_or_name(connection, &request.contract)?;
    let abi = abi_of(connection, address, &request.options)?;
    let (function, input) = encode(connection, address, abi.as_ref(), request, BlockId::latest())?;
    let outgoing = Outgoing::new(connection, &request.options, key, address.into(), input)?;
    let tested = outgoing.call_at(BlockId::pending())?;
    let recipient = Recipient { contract: None, abi: abi.as_ref(), function: function.as_ref() };
    let failure = outgoing.failure(&tested, recipient, Some(request));
    let (outcome, receipt) = outgoing.send_if_sound(tested)?;
    let logs = decode_logs(connection, receipt.as_ref(), Some(address), abi.as_ref());
    let details = EvmDetails::Chain { receipt, deployed: None };
    let report = EvmReport::new(outcome, function.as_ref(), abi.as_ref(), details);
    Ok(EvmReport { logs, contract: Some(address), failure, ..report })
}

/// A contract's ABI: from the request's file, or else the one that is known for its code.
pub(super) fn abi_of(
    connection: &Connection,
    address: Address,
    options: &TransactionOptions,
) -> Result<Option<JsonAbi>> {
    match &options.abi {
        Some(path) => abi::read(path).map(Some),
        None => proxies::abi_at(connection, address),
    }
}

/// The function that the arguments name, and their call as `eth_call` takes it.
pub(super) fn describe_call(
    connection: &Connection,
    address: Address,
    abi: Option<&JsonAbi>,
    request: &CallRequest,
) -> Result<(Option<Function>, TransactionRequest)> {
    let (function, input) = encode(connection, address, abi, request, BlockId::latest())?;
    Ok((
        function,
        Outgoing::new(connection, &request.options, None, address.into(), input)?.request,
    ))
}

fn encode(
    connection: &Connection,
    address: Address,
    abi: Option<&JsonAbi>,
    request: &CallRequest,
    block: BlockId,
) -> Result<(Option<Function>, Vec<u8>)> {
    // A call to an account with no code succeeds, and would pass for an answer.
    if request.function.is_some() {
        let code: Bytes = connection.request("eth_getCode", json!([address, block]))?;
        ensure!(!code.is_empty(), "there is no contract at {address}");
    }
    let accounts = |text: &str| address_or_name(connection, text);
    abi::call_data(
        abi,
        request.function.as_deref(),
        &request.args,
        request.input.as_deref(),
        &accounts,
    )
}

/// The named account, or else the node's first. `None` if none is named and the node has no accounts.
fn node_accounts(connection: &Connection) -> Result<Vec<Address>> {
    match connection.request("eth_accounts", json!([])) {
        Err(error) if lacks_method(&error) => Ok(Vec::new()),
        accounts => accounts,
    }
}

/// An address, or one of the node's accounts by its name or index.
pub(super) fn account(connection: &Connection, text: &str) -> Result<Address> {
    let index = match accounts::index_of(text) {
        Some(index) => index,
        None if text.len() > 5 => return Ok(parse::address(text)?),
        None => text.parse().context("it is no address, index or name")?,
    };
    let accounts = node_accounts(connection)?;
    ensure!(!accounts.is_empty(), NO_ACCOUNTS);
    accounts
        .get(index)
        .copied()
        .with_context(|| format!("the node has {} accounts", accounts.len()))
}

/// As [`account`], where a small number is more likely a mistake than an index.
fn address_or_name(connection: &Connection, text: &str) -> Result<Address> {
    if accounts::index_of(text).is_some() {
        account(connection, text)
    } else {
        Ok(parse::address(text)?)
    }
}

fn sender(connection: &Connection, named: Option<&str>) -> Result<Option<Address>> {
    match named {
        Some(text) => account(connection, text).context("--from").map(Some),
        None => Ok(node_accounts(connection)?.first().copied()),
    }
}

impl<'a> Outgoing<'a> {
    fn new(
        connection: &'a Connection,
        options: &TransactionOptions,
        key: Option<Key>,
        to: TxKind,
        input: Vec<u8>,
    ) -> Result<Self> {
        let from = match (&key, &options.from) {
            (Some(key), None) => Some(key.address()),
            _ => sender(connection, options.from.as_deref())?,
        };
        ensure!(
            key.as_ref().is_none_or(|key| from == Some(key.address())),
            "--from is not the private key's account"
        );
        let to = Some(to);
        let input = TransactionInput::both(input.into());
        let request = TransactionRequest {
            from,
            to,
            input,
            value: options.value,
            gas: options.gas.as_deref().map(parse::number).transpose().context("--gas")?,
            ..Default::default()
        };
        Ok(Self { connection, request, key })
    }

    /// Runs the transaction as a call, without sending it.
    fn call_at(&self, block: BlockId) -> Result<CallOutcome> {
        let error = match self.connection.request("eth_call", json!([self.request, block])) {
            Ok(output) => return Ok(CallOutcome::Returned(output)),
            Err(error) => error.downcast::<RpcError>()?,
        };
        let data = error
            .data
            .as_ref()
            .and_then(|data| Bytes::deserialize(data.get("data").unwrap_or(data)).ok());
        let message = error.message.to_lowercase();
        Ok(match error.code {
            _ if error.code == 3 || message.contains("revert") => {
                CallOutcome::Reverted(data.unwrap_or_default())
            }
            code if code != LIMIT_EXCEEDED && HALTS.iter().any(|it| message.contains(it)) => {
                CallOutcome::Halted(printable(&error.message))
            }
            _ => return Err(error.into()),
        })
    }

    /// Where the test call has failed, if it has. The report stands without this, so errors are dropped.
    fn failure(
        &self,
        tested: &CallOutcome,
        recipient: Recipient<'_>,
        request: Option<&CallRequest>,
    ) -> Option<Failure> {
        if matches!(tested, CallOutcome::Returned(_)) {
            return None;
        }
        let record = || EthereumReplay::of_call(self.connection, &self.request, recipient);
        let session =
            self.connection.without_logging(record).ok()?.into_session(None, None).ok()?;
        let is_named = request.is_some_and(|it| it.options.from.is_some()) || self.key.is_some();
        let sender = self.request.from.filter(|_| is_named).map(|it| ("--sender", it.to_string()));
        failures::of(session, request, sender.as_slice())
    }

    /// Sends the transaction and waits for its receipt, unless its test call failed.
    fn send_if_sound(&self, tested: CallOutcome) -> Result<(CallOutcome, Option<Receipt>)> {
        if !matches!(tested, CallOutcome::Returned(_)) {
            return Ok((tested, None));
        }
        // The test call has already reported what the transaction logs.
        let hash = self.connection.without_logging(|| self.send())?;
        let receipt: Receipt =
            wait_for(hash, || self.connection.request("eth_getTransactionReceipt", json!([hash])))?;
        let has_failed = receipt.status == Some(U64::ZERO);
        let outcome = if has_failed {
            CallOutcome::Halted("it failed in its block, though not when tried before".to_owned())
        } else {
            tested
        };
        Ok((outcome, Some(receipt)))
    }

    fn send(&self) -> Result<B256> {
        let connection = self.connection;
        let mut request = self.request.clone();
        let from = request.from.context(NO_ACCOUNTS)?;
        let number = |method, params| anyhow::Ok(connection.request::<U64>(method, params)?.to());
        if request.gas.is_none() {
            request.gas = Some(number("eth_estimateGas", json!([request]))?);
        }
        let Some(key) = &self.key else {
            return connection.request("eth_sendTransaction", json!([request]));
        };
        request.nonce = Some(number("eth_getTransactionCount", json!([from, "pending"]))?);
        request.chain_id = Some(number("eth_chainId", json!([]))?);
        request.gas_price = Some(connection.request::<U128>("eth_gasPrice", json!([]))?.to());
        let signed = key.sign_transaction(unsigned_transaction(&request)?);
        connection.request("eth_sendRawTransaction", json!([Bytes::from(signed.encoded_2718())]))
    }
}
