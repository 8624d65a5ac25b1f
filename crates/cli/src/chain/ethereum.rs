//! Deploying and calling on Ethereum.

use std::{cell::LazyCell, collections::HashMap, io::Write};

use alloy_eips::{BlockId, Encodable2718};
use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, B256, Bytes, Log, TxKind, U64, U128, U256};
use alloy_rpc_types_eth::{TransactionInput, TransactionRequest};
use anyhow::{Context, Result, bail, ensure};
use pila_node::{Key, RpcError, unsigned_transaction};
use serde::Deserialize;
use serde_json::json;

use super::{
    connection::{Connection, lacks_method},
    wait_for,
};
use crate::{
    Status, abi,
    cli::chain::{CallArgs, DeployArgs, InvocationArgs, SendArgs, TargetArgs},
    decoding::{Decoder, Ending, amount},
    input::{
        self,
        code::{Contract, read_abi},
        hex, key, values,
    },
    neo::accounts::NAMES,
    output::{self, Stream, grouped, printable},
    run::hint,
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    transaction_hash: B256,
    block_number: U64,
    /// There is none before Byzantium.
    status: Option<U64>,
    gas_used: U64,
    #[serde(default)]
    effective_gas_price: U256,
    contract_address: Option<Address>,
    logs: Vec<Log>,
}

/// A transaction on its way.
struct Outgoing<'a> {
    connection: &'a Connection,
    request: TransactionRequest,
    key: Option<Key>,
}

pub(super) fn deploy(args: &DeployArgs, out: &mut Stream) -> Result<Status> {
    let contract = input::code::load(&args.code)?;
    let ((code, _), abi) = (contract.runnable()?, contract.abi(args.target.abi.as_deref())?);
    let arguments =
        abi::encode_constructor(abi.as_ref(), &[&args.args[..], &args.constructor_args].concat())?;
    let key = key::for_ethereum(&args.key)?;

    let connection = Connection::open(&args.target, true)?;
    let outgoing = Outgoing::new(
        &connection,
        &args.target,
        key,
        TxKind::Create,
        [&code[..], &arguments].concat(),
    )?;
    let (mut ending, receipt) = match outgoing.try_at(BlockId::pending())? {
        Ending::Returned(code) if code.is_empty() => {
            bail!(
                "deploying it would leave no code; give the contract's creation code, not its deployed code"
            )
        }
        tried => outgoing.send_if_sound(tried)?,
    };
    let mut deployed = None;
    if let Ending::Returned(output) = &mut ending {
        (*output, deployed) =
            (Bytes::new(), receipt.as_ref().and_then(|receipt| receipt.contract_address));
    }
    // The address is told even if the ABI cannot be kept.
    let remembered = deployed.zip(abi.as_ref()).map(|(address, abi)| {
        connection.remember_abi(address, abi)?;
        remember_children(&connection, address, &contract)
    });
    let events = &events(&connection, receipt.as_ref(), deployed, abi.as_ref());
    let decoder = Decoder { abi: abi.as_ref(), events, function: None, contract: deployed };
    let status = report(decoder, &ending, receipt.as_ref(), deployed, args.target.json, out)?;
    if let Some(Err(error)) = remembered {
        output::remark("warning", &format!("the ABI is not remembered: {error:#}"));
    }
    if deployed.is_none() && !hint::starts_like_a_constructor(&code) {
        output::remark("hint", "this does not look like creation code");
    }
    Ok(status)
}

/// Remembers the ABIs of the contracts that a constructor made with `new`.
fn remember_children(connection: &Connection, parent: Address, contract: &Contract) -> Result<()> {
    const MOST: u64 = 64;
    let next_nonce: U64 =
        connection.request("eth_getTransactionCount", json!([parent, "latest"]))?;
    let symbols = LazyCell::new(|| contract.symbols());
    for child in (1..next_nonce.to::<u64>().min(MOST)).map(|nonce| parent.create(nonce)) {
        let code: Bytes = connection.request("eth_getCode", json!([child, "latest"]))?;
        symbols.abi_of(&code).map_or(Ok(()), |abi| connection.remember_abi(child, abi))?;
    }
    Ok(())
}

/// Each of a receipt's logs, decoded with the ABI of the account that emitted it: `abi` for the
/// called `contract`, and a remembered one for any other.
fn events(
    connection: &Connection,
    receipt: Option<&Receipt>,
    contract: Option<Address>,
    abi: Option<&JsonAbi>,
) -> Vec<Option<String>> {
    let mut abis: HashMap<_, _> = contract.map(|it| (it, abi.cloned())).into_iter().collect();
    let describe = |log: &Log| {
        // The transaction is mined, and is reported even if an ABI cannot be had.
        let recall = || connection.recall_abi(log.address).ok().flatten();
        abi::describe_log(abis.entry(log.address).or_insert_with(recall).as_ref(), log)
    };
    receipt.iter().flat_map(|receipt| &receipt.logs).map(describe).collect()
}

pub(super) fn call(connection: &Connection, args: &CallArgs, out: &mut Stream) -> Result<Status> {
    let (invocation, block) =
        (&args.invocation, args.block.map_or(BlockId::latest(), BlockId::number));
    ensure!(
        invocation.function.is_some() || invocation.input.is_some(),
        "name a function to call, or give --input"
    );
    let address = values::address(&invocation.contract)?;
    let abi = abi_of(connection, address, &invocation.target)?;
    let (function, input) = encode(connection, address, abi.as_ref(), invocation, block)?;
    let outgoing = Outgoing::new(connection, &invocation.target, None, address.into(), input)?;
    let decoder =
        Decoder { abi: abi.as_ref(), events: &[], function: function.as_ref(), contract: None };
    report(decoder, &outgoing.try_at(block)?, None, None, invocation.target.json, out)
}

pub(super) fn send(connection: &Connection, args: &SendArgs, out: &mut Stream) -> Result<Status> {
    let (invocation, key) = (&args.invocation, key::for_ethereum(&args.key)?);
    let address = values::address(&invocation.contract)?;
    let abi = abi_of(connection, address, &invocation.target)?;
    let (function, input) =
        encode(connection, address, abi.as_ref(), invocation, BlockId::latest())?;
    let outgoing = Outgoing::new(connection, &invocation.target, key, address.into(), input)?;
    let (ending, receipt) = outgoing.send_if_sound(outgoing.try_at(BlockId::pending())?)?;
    let events = &events(connection, receipt.as_ref(), Some(address), abi.as_ref());
    let decoder =
        Decoder { abi: abi.as_ref(), events, function: function.as_ref(), contract: Some(address) };
    report(decoder, &ending, receipt.as_ref(), None, invocation.target.json, out)
}

/// The one that `--abi` names, or else the one that the chain remembers.
pub(super) fn abi_of(
    connection: &Connection,
    address: Address,
    args: &TargetArgs,
) -> Result<Option<JsonAbi>> {
    match &args.abi {
        Some(path) => read_abi(path).map(Some),
        None => connection.recall_abi(address),
    }
}

/// The function that the arguments name, and their call as `eth_call` takes it.
pub(super) fn describe_call(
    connection: &Connection,
    address: Address,
    abi: Option<&JsonAbi>,
    args: &InvocationArgs,
) -> Result<(Option<Function>, TransactionRequest)> {
    let (function, input) = encode(connection, address, abi, args, BlockId::latest())?;
    Ok((function, Outgoing::new(connection, &args.target, None, address.into(), input)?.request))
}

fn encode(
    connection: &Connection,
    address: Address,
    abi: Option<&JsonAbi>,
    args: &InvocationArgs,
    block: BlockId,
) -> Result<(Option<Function>, Vec<u8>)> {
    // A call to an account with no code succeeds, and would pass for an answer.
    if args.function.is_some() {
        let code: Bytes = connection.request("eth_getCode", json!([address, block]))?;
        ensure!(!code.is_empty(), "there is no contract at {address}");
    }
    let function =
        args.function.as_ref().map(|name| abi::function(abi, name, args.args.len())).transpose()?;
    let input = match (&function, &args.input) {
        (Some(function), _) => abi::encode_call(function, &args.args)?,
        (None, Some(text)) => hex::decode(text).context("--input")?,
        (None, None) => Vec::new(),
    };
    Ok((function, input))
}

/// `None` if none is named and the node has no accounts.
fn sender(connection: &Connection, named: Option<&str>) -> Result<Option<Address>> {
    let index = match named {
        Some(text)
            if let Some(index) = NAMES.iter().position(|it| it.eq_ignore_ascii_case(text)) =>
        {
            index
        }
        Some(text) if text.len() > 5 => return values::address(text).context("--from").map(Some),
        Some(text) => text.parse().context("--from is no address, index or name")?,
        None => 0,
    };
    let accounts: Vec<Address> = match connection.request("eth_accounts", json!([])) {
        Err(error) if lacks_method(&error) => Vec::new(),
        accounts => accounts?,
    };
    ensure!(named.is_none() || !accounts.is_empty(), "--from: {NO_ACCOUNTS}");
    ensure!(
        named.is_none() || index < accounts.len(),
        "--from: the node has {} accounts",
        accounts.len()
    );
    Ok(accounts.get(index).copied())
}

impl<'a> Outgoing<'a> {
    fn new(
        connection: &'a Connection,
        args: &TargetArgs,
        key: Option<Key>,
        to: TxKind,
        input: Vec<u8>,
    ) -> Result<Self> {
        let from = match (&key, &args.from) {
            (Some(key), None) => Some(key.address()),
            _ => sender(connection, args.from.as_deref())?,
        };
        ensure!(
            key.as_ref().is_none_or(|key| from == Some(key.address())),
            "--from is not the private key's account"
        );
        let (to, input) = (Some(to), TransactionInput::both(input.into()));
        let request = TransactionRequest {
            from,
            to,
            input,
            value: args.value,
            gas: args.gas.as_deref().map(values::number).transpose().context("--gas")?,
            ..Default::default()
        };
        Ok(Self { connection, request, key })
    }

    /// Runs it without sending it.
    fn try_at(&self, block: BlockId) -> Result<Ending> {
        let error = match self.connection.request("eth_call", json!([self.request, block])) {
            Ok(output) => return Ok(Ending::Returned(output)),
            Err(error) => error.downcast::<RpcError>()?,
        };
        let data = error
            .data
            .as_ref()
            .and_then(|data| Bytes::deserialize(data.get("data").unwrap_or(data)).ok());
        let message = error.message.to_lowercase();
        Ok(match error.code {
            _ if error.code == 3 || message.contains("revert") => {
                Ending::Reverted(data.unwrap_or_default())
            }
            code if code != LIMIT_EXCEEDED && HALTS.iter().any(|it| message.contains(it)) => {
                Ending::Halted(printable(&error.message))
            }
            _ => return Err(error.into()),
        })
    }

    /// One that failed its try is not sent, and costs nothing.
    fn send_if_sound(&self, tried: Ending) -> Result<(Ending, Option<Receipt>)> {
        if !matches!(tried, Ending::Returned(_)) {
            return Ok((tried, None));
        }
        self.connection.hush()?;
        let hash = self.send()?;
        let receipt: Receipt =
            wait_for(hash, || self.connection.request("eth_getTransactionReceipt", json!([hash])))?;
        let has_failed = receipt.status == Some(U64::ZERO);
        let ending = if has_failed {
            Ending::Halted("it failed in its block, though not when tried before".to_owned())
        } else {
            tried
        };
        Ok((ending, Some(receipt)))
    }

    fn send(&self) -> Result<B256> {
        let (connection, mut request) = (self.connection, self.request.clone());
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

fn report(
    decoder: Decoder<'_>,
    ending: &Ending,
    receipt: Option<&Receipt>,
    deployed: Option<Address>,
    as_json: bool,
    out: &mut Stream,
) -> Result<Status> {
    let logs = receipt.map_or(&[][..], |receipt| &receipt.logs);
    let fee = |receipt: &Receipt| receipt.effective_gas_price.saturating_mul(receipt.gas_used.to());
    if as_json {
        let more = json!({
            "address": deployed,
            "transactionHash": receipt.map(|receipt| receipt.transaction_hash),
            "blockNumber": receipt.map(|receipt| receipt.block_number.to::<u64>()),
            "gasUsed": receipt.map(|receipt| receipt.gas_used.to::<u64>()),
            "fee": receipt.map(fee),
        });
        writeln!(out, "{}", decoder.json(ending, logs, more))?;
    } else {
        let mut lines = Vec::from_iter(deployed.map(|address| ("Deployed", address.to_string())));
        lines.extend(decoder.lines(ending, "", logs));
        if let Some(receipt) = receipt {
            lines.push(("Gas", grouped(receipt.gas_used.to())));
            lines.push(("Fee", amount(fee(receipt))));
            lines.push((
                "Mined",
                format!("in block {}, as {}", receipt.block_number, receipt.transaction_hash),
            ));
        }
        lines.iter().try_for_each(|(label, text)| writeln!(out, "{label:<9} {text}"))?;
    }
    out.flush()?;
    Ok(if matches!(ending, Ending::Returned(_)) { Status::Success } else { Status::Failure })
}
