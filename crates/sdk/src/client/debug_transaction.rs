//! Finding a mined transaction on whichever chain has it, to run it again in the debugger.

use std::{path::Path, rc::Rc};

use alloy_primitives::B256;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pila_artifacts::{
    Code,
    evm::{Contract, abi},
    files,
    neo::Program,
};
use pila_debug::{Session, Vm};
use pila_ethereum::Upgrade;
use pila_neo::{Steppable, legacy, n3};
use pila_neo_format::{Dialect, Hash256};
use pila_node::RpcError;
use serde_json::json;

use super::{Client, EthereumReplay};
use crate::{Report, RunOptions, RunRequest, neo::capture_start, sandbox::run_replay};

const NO_SUCH_METHOD: i64 = -32601;

/// How many steps are run ahead, to find out which code the transaction reaches.
const CHECKED_STEPS: u64 = 2_000_000;

/// On Neo, only pila's nodes have the methods that record a replay.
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

    /// A session before the first step of a mined transaction: on any Ethereum node, or on pila's Neo chains.
    ///
    /// `sources` gives sources and names, and may be empty. They also come from what the chain remembers, and
    /// from the Foundry or Hardhat project around `sources` or the current folder. `abi` is the file of an ABI for an
    /// Ethereum transaction's recipient.
    pub fn debug_transaction(
        &self,
        hash: &str,
        sources: &Code,
        abi: Option<&Path>,
    ) -> Result<Session> {
        let hash = parse_hash(hash)?;
        let mut session = match self.find_on_ethereum(hash, sources, abi)? {
            Some(replay) => replay.into_session(self.replay_upgrade, self.replay_gas_limit)?,
            None => self.find_on_neo(hash, sources, abi)?.ok_or_else(|| self.not_found(hash))?,
        };
        let name = &sources.source;
        session.explore_to(if name.is_empty() { 0 } else { CHECKED_STEPS });
        let is_project = Path::new(name).is_dir();
        if session.length().1
            && (session.has_sources() || is_project)
            && !session.has_run_source_lines()
        {
            session.warnings.push(format!(
                "{name} is not the code that this transaction ran, so its sources are set aside."
            ));
        }
        Ok(session)
    }

    /// Runs a mined Ethereum transaction again, and reports it as a sandbox does.
    pub(crate) fn run_transaction(
        &self,
        hash: &str,
        run: &RunRequest,
        options: RunOptions<'_>,
    ) -> Result<Report> {
        let (hash, abi) = (parse_hash(hash)?, run.abi.as_deref());
        let Some(replay) = self.find_on_ethereum(hash, &run.code, abi)? else {
            self.find_on_neo(hash, &run.code, abi)?.ok_or_else(|| self.not_found(hash))?;
            bail!(
                "`run --tx` is for Ethereum; open a transaction on Neo with `debug` or `profile`"
            );
        };
        run_replay(replay, options, &self.connection.notices)
    }

    fn not_found(&self, hash: B256) -> anyhow::Error {
        let advice = match self.connection.store() {
            None => "; a node has one port for Ethereum and one for Neo",
            Some(_) => "",
        };
        anyhow!("no mined transaction there has the hash {hash}{advice}")
    }

    fn is_neo_port(&self) -> Result<bool> {
        Ok(self.connection.store().is_none() && self.connection.speaks_neo()?)
    }

    fn find_on_ethereum(
        &self,
        hash: B256,
        sources: &Code,
        abi: Option<&Path>,
    ) -> Result<Option<EthereumReplay>> {
        if self.is_neo_port()? {
            return Ok(None);
        }
        let given = Path::new(&sources.source);
        let is_whole_project = given.is_dir() && sources.contract.is_none();
        let recipient = || {
            check_machine(Vm::Evm, sources)?;
            let names_one = !sources.source.is_empty() && !is_whole_project;
            let contract = names_one.then(|| Contract::load(sources)).transpose()?;
            Ok((contract, abi.map(abi::read).transpose()?))
        };
        let place = if given.exists() { given } else { Path::new(".") };
        EthereumReplay::of_transaction(&self.connection, hash, place, recipient)
    }

    fn find_on_neo(
        &self,
        hash: B256,
        sources: &Code,
        abi: Option<&Path>,
    ) -> Result<Option<Session>> {
        let connection = &self.connection;
        let hash: Hash256 = hash.to_string().parse().ok().context("--tx")?;
        let start = capture_start(|hook| {
            if (connection.store().is_some() || self.is_neo_port()?)
                && let Some(replay) = connection
                    .neo_request::<Option<n3::Replay>>("pila_getReplay", json!([hash]))
                    .map_err(explain)?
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
        Ok(Some(self.neo_session(&*start, &self.neo_builds(sources, dialect)?)))
    }

    /// A session with the sources of `programs`, and with those that the chain remembers for the other scripts.
    pub(super) fn neo_session(&self, start: &dyn Steppable, programs: &[Program]) -> Session {
        let mut bare = pila_artifacts::neo::session(start, [], &[]);
        bare.explore_to(CHECKED_STEPS);
        let others = bare
            .codes()
            .into_iter()
            .filter(|code| programs.iter().all(|it| it.script[..] != code[..]));
        let recall =
            |code: Rc<[u8]>| Some((code.clone(), self.connection.recall_debug_info(&code)?));
        pila_artifacts::neo::session(
            start,
            programs,
            &others.filter_map(recall).collect::<Vec<_>>(),
        )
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
