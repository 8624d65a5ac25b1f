//! Finding a mined transaction on whichever chain has it, to run it again in the debugger.

use std::path::Path;

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::B256;
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::{
    Code,
    evm::{Contract, Symbols, abi},
    files,
    neo::Program,
};
use pila_debug::{Session, Vm};
use pila_ethereum::Upgrade;
use pila_evm::Database;
use pila_neo::{legacy, n3};
use pila_neo_format::{Dialect, Hash256};
use pila_node::RpcError;
use serde_json::json;

use super::Client;
use crate::neo::capture_start;

const METHOD: &str = "pila_getReplay";
const NO_SUCH_METHOD: i64 = -32601;

/// How many steps are run ahead, to find out whether the transaction ever reaches the given sources.
const CHECKED_STEPS: u64 = 2_000_000;

/// Only pila's nodes have the methods that record a replay.
pub(super) fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<RpcError>() {
        Some(RpcError { code: NO_SUCH_METHOD, .. }) => {
            error.context("the node at --rpc is not pila's")
        }
        _ => error,
    }
}

pub(crate) fn parse_hash(text: &str) -> Result<B256> {
    let hash = text.trim().to_lowercase().parse().ok();
    hash.with_context(|| format!("--tx {text:?} is not a hash of 64 hex digits"))
}

impl Client {
    pub(crate) fn replaying_under(self, upgrade: Option<Upgrade>, gas_limit: Option<u64>) -> Self {
        Self { replay_upgrade: upgrade, replay_gas_limit: gas_limit, ..self }
    }

    pub(super) fn refuse_other_rules_on_neo(&self) -> Result<()> {
        ensure!(self.replay_upgrade.is_none(), "on a kept chain, --compare is for Ethereum");
        Ok(())
    }

    /// A session before the first step of a transaction that pila has mined, on any of its chains.
    ///
    /// `sources` gives sources and names, and may be empty. `abi` is the file of an ABI for an Ethereum
    /// transaction's recipient.
    pub fn debug_transaction(
        &self,
        hash: &str,
        sources: &Code,
        abi: Option<&Path>,
    ) -> Result<Session> {
        let hash = parse_hash(hash)?;
        let Some(mut session) = self.find_transaction(hash, sources, abi).map_err(explain)? else {
            let advice = match self.connection.store() {
                None => "; a node has one port for Ethereum and one for Neo",
                Some(_) => "",
            };
            bail!("no mined transaction there has the hash {hash}{advice}")
        };
        let name = &sources.source;
        session.explore_to(if name.is_empty() { 0 } else { CHECKED_STEPS });
        if session.length().1 && session.has_sources() && !session.has_run_source_lines() {
            session.warnings.push(format!(
                "{name} is not the code that this transaction ran, so its sources are set aside."
            ));
        }
        Ok(session)
    }

    fn find_transaction(
        &self,
        hash: B256,
        sources: &Code,
        abi: Option<&Path>,
    ) -> Result<Option<Session>> {
        let connection = &self.connection;
        let is_neo_port = connection.store().is_none() && connection.speaks_neo()?;
        if !is_neo_port && let Some(replay) = connection.request(METHOD, json!([hash]))? {
            check_machine(Vm::Evm, sources)?;
            let symbols = if sources.source.is_empty() {
                Symbols::default()
            } else {
                Contract::load(sources)?.symbols()
            };
            let abi = abi.map(abi::read).transpose()?;
            return self.replay_on_ethereum(replay, symbols, abi.as_ref(), None).map(Some);
        }
        let hash: Hash256 = hash.to_string().parse().ok().context("--tx")?;
        let start = capture_start(|hook| {
            if (is_neo_port || connection.store().is_some())
                && let Some(replay) =
                    connection.neo_request::<Option<n3::Replay>>(METHOD, json!([hash]))?
            {
                replay.run_with(hook)?;
            } else if let Some(store) = connection.store() {
                legacy::Ledger::open(store.latest())?.replay(hash, hook)?;
            }
            Ok(())
        })?;
        let Some(start) = start else { return Ok(None) };
        self.refuse_other_rules_on_neo()?;
        let dialect = start.machine().dialect();
        check_machine(dialect.into(), sources)?;
        ensure!(
            abi.is_none(),
            "a transaction on Neo is shown with its contracts' own manifests; leave --abi out"
        );
        Ok(Some(pila_artifacts::neo::session(&*start, &self.neo_builds(sources, dialect)?)))
    }

    /// `abi` and `function` are those that the user gave for the transaction's recipient.
    pub(super) fn replay_on_ethereum(
        &self,
        replay: pila_ethereum::Replay,
        mut symbols: Symbols,
        abi: Option<&JsonAbi>,
        function: Option<&Function>,
    ) -> Result<Session> {
        let replay = match self.replay_upgrade {
            Some(upgrade) => replay.under(upgrade),
            None => replay,
        };
        let (mut evm, tx) = match self.replay_gas_limit {
            Some(gas_limit) => replay.into_run_with_gas(gas_limit),
            None => replay.into_run(),
        };
        for address in evm.database.contracts() {
            symbols.set_abi(address, self.connection.recall_abi(address)?.as_ref(), None);
        }
        let sender = evm.database.account(tx.sender)?.unwrap_or_default();
        let recipient = tx.to.into_to().unwrap_or_else(|| tx.sender.create(sender.nonce));
        symbols.set_abi(recipient, abi, function);
        pila_artifacts::evm::session(evm, tx, symbols.into_contracts())
    }

    /// The scripts that some code may have been deployed as. A source may have been compiled with or
    /// without optimisation, so it gives both, the optimised one first.
    pub(super) fn neo_builds(&self, code: &Code, dialect: Dialect) -> Result<Vec<Program>> {
        let builds: &[bool] = match code.source.as_str() {
            "" => &[],
            _ if code.is_compiled_by_pila() => &[true, false],
            _ => &[true],
        };
        let load = |&optimize| Program::load(code, dialect, optimize, &self.connection.notices);
        builds.iter().map(load).collect()
    }
}

/// Refuses sources that are plainly for another machine than the one that the transaction ran on.
fn check_machine(actual: Vm, sources: &Code) -> Result<()> {
    let is_inferred = sources.vm.is_none();
    let fits = match (sources.dialect(), actual.dialect()) {
        (given, actual) if given == actual => true,
        (Some(Dialect::N3), Some(Dialect::Legacy)) => is_inferred && sources.is_compiled_by_pila(),
        (None, _) => {
            let extension = files::extension(Path::new(&sources.source));
            is_inferred && !["sol", "vy", "json"].contains(&extension.as_str())
        }
        _ => false,
    };
    ensure!(
        fits,
        "the transaction ran on the {} machine, and CODE or --vm is for another",
        actual.name()
    );
    Ok(())
}
