//! An Ethereum transaction or call that is run again here, with the sources of whatever code it reaches.
//!
//! pila's node records all that a transaction reads. Any other node is forked in this process, and the fork does.

use std::path::Path;

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{B256, U64};
use alloy_rpc_types_eth::TransactionRequest;
use anyhow::{Context, Result};
use pila_artifacts::evm::{Contract, Symbols};
use pila_debug::Session;
use pila_ethereum::{MinedOutcome, Replay, Upgrade};
use pila_evm::Database;
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::Connection;

pub(crate) struct EthereumReplay {
    pub replay: Replay,
    pub symbols: Symbols,
    /// The function that the user named.
    pub function: Option<Function>,
    /// How the replay differs from the mined transaction.
    pub mismatch: Option<String>,
}

/// What the user gave for the transaction's recipient.
#[derive(Clone, Copy, Default)]
pub(super) struct Recipient<'a> {
    pub contract: Option<&'a Contract>,
    pub abi: Option<&'a JsonAbi>,
    pub function: Option<&'a Function>,
}

impl EthereumReplay {
    /// `None` if the chain has not mined it. Sources are also looked for in the project around `place`.
    pub(super) fn of_transaction(
        connection: &Connection,
        hash: B256,
        place: &Path,
        recipient: impl FnOnce() -> Result<(Option<Contract>, Option<JsonAbi>)>,
    ) -> Result<Option<Self>> {
        let receipt: Value = connection.request("eth_getTransactionReceipt", json!([hash]))?;
        let Ok(number) = U64::deserialize(&receipt["blockNumber"]) else { return Ok(None) };
        let (contract, abi) = recipient()?;
        let record = || match connection.fork_other_ethereum(Some(number.to()))? {
            Some(fork) => fork.request("pila_getReplay", json!([hash])),
            None => connection.request("pila_getReplay", json!([hash])),
        };
        let replay: Option<Replay> = record().with_context(|| {
            let before = number.to::<u64>().saturating_sub(1);
            format!("running it again takes a node with debug_traceTransaction, or with the state of block {before}")
        })?;
        let Some(replay) = replay else { return Ok(None) };
        let difference =
            MinedOutcome::deserialize(&receipt).ok().and_then(|it| replay.difference_from(&it));
        let mismatch = difference.map(|difference| {
            format!("The replay differs from the receipt: {difference}. The chain may have rules that pila lacks.")
        });
        let recipient =
            Recipient { contract: contract.as_ref(), abi: abi.as_ref(), function: None };
        Ok(Some(Self { mismatch, ..Self::new(connection, replay, place, recipient)? }))
    }

    /// A call as if in the chain's next block.
    pub(super) fn of_call(
        connection: &Connection,
        call: &TransactionRequest,
        recipient: Recipient<'_>,
    ) -> Result<Self> {
        let fork = connection.fork_other_ethereum(None)?;
        let replay =
            fork.as_ref().unwrap_or(connection).request("pila_getCallReplay", json!([call]))?;
        Self::new(
            connection,
            replay,
            recipient.contract.map_or(Path::new("."), Contract::place),
            recipient,
        )
    }

    /// Sources come from the given contract, or else from what the chain remembers, or else from the project.
    fn new(
        connection: &Connection,
        replay: Replay,
        place: &Path,
        recipient: Recipient<'_>,
    ) -> Result<Self> {
        let (mut evm, tx) = replay.clone().into_run();
        let mut symbols = recipient.contract.map(Contract::symbols).unwrap_or_default();
        let mut codes: Vec<&[u8]> = replay.reads().codes().map(|code| &code[..]).collect();
        for code in &codes {
            if !symbols.has_sources_for(code)
                && let Some(info) = connection.recall_debug_info(code)
            {
                symbols.add(info);
            }
        }
        codes.extend(tx.to.is_create().then_some(&tx.input[..]));
        symbols.add_from_project(place, &codes);

        for address in replay.reads().contracts() {
            symbols.set_abi(address, connection.recall_abi(address)?.as_ref(), None);
        }
        let sender = evm.database.account(tx.sender)?.unwrap_or_default();
        let address = tx.to.into_to().unwrap_or_else(|| tx.sender.create(sender.nonce));
        symbols.set_abi(address, recipient.abi, recipient.function);
        Ok(Self { replay, symbols, function: recipient.function.cloned(), mismatch: None })
    }

    /// `upgrade` and `gas_limit` replace those that the transaction has.
    pub(super) fn into_session(
        self,
        upgrade: Option<Upgrade>,
        gas_limit: Option<u64>,
    ) -> Result<Session> {
        let replay = match upgrade {
            Some(upgrade) => self.replay.under(upgrade),
            None => self.replay,
        };
        let (evm, tx) = match gas_limit {
            Some(gas_limit) => replay.into_run_with_gas(gas_limit),
            None => replay.into_run(),
        };
        let mut session = pila_artifacts::evm::session(evm, tx, self.symbols.into_contracts())?;
        session.warnings.extend(self.mismatch);
        Ok(session)
    }
}
