//! Finding a mined transaction on whichever chain has it, to run it again in the debugger.

use std::{env, path::Path};

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::B256;
use anyhow::{Context, Result, bail};
use pila_debug::{Session, Vm};
use pila_evm::Database;
use pila_neo::{Steppable, legacy, n3};
use pila_neo_format::{Dialect, Hash256};
use pila_node::RpcError;
use serde_json::json;

use super::connection::Connection;
use crate::{
    cli::{
        CodeArgs,
        chain::{DataArg, TargetArgs},
        debug::SubjectArgs,
    },
    compile,
    input::{
        self,
        script::Program,
        symbols::{self, Symbols},
    },
};

const METHOD: &str = "pila_getReplay";
const NO_SUCH_METHOD: i64 = -32601;

/// Any longer, and a run's code is not waited for to tell whether the sources are of use.
const CHECKED_STEPS: u64 = 2_000_000;

/// The chain that `--data` or `--rpc` names.
pub(super) fn target(args: &SubjectArgs) -> TargetArgs {
    TargetArgs {
        folder: DataArg { data: args.data.clone().unwrap_or_else(|| ".pila".into()) },
        rpc: args.rpc.clone(),
        mnemonic: env::var("PILA_MNEMONIC").ok(),
        fork_url: env::var("PILA_FORK_URL").ok(),
        ..TargetArgs::default()
    }
}

/// Only pila's nodes have the methods that record a replay.
pub(super) fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<RpcError>() {
        Some(RpcError { code: NO_SUCH_METHOD, .. }) => {
            error.context("the node at --rpc is not pila's")
        }
        _ => error,
    }
}

pub(crate) fn session(hash: &str, args: &SubjectArgs) -> Result<Session> {
    let hash: B256 = hash
        .trim()
        .to_lowercase()
        .parse()
        .ok()
        .with_context(|| format!("--tx {hash:?} is not a hash of 64 hex digits"))?;
    let connection = Connection::open(&target(args), false)?;
    let found = find(&connection, hash, args).map_err(explain)?;
    let Some(mut session) = found else {
        let advice = if args.rpc.is_some() {
            "; a node has one port for Ethereum and one for Neo"
        } else {
            ""
        };
        bail!("no mined transaction there has the hash {hash}{advice}")
    };
    let code = &args.run.code.code;
    session.explore_to(if code.is_empty() { 0 } else { CHECKED_STEPS });
    if session.length().1 && session.has_sources() && !session.has_run_source_lines() {
        session.warnings.push(format!(
            "{code} is not the code that this transaction ran, so its sources are set aside."
        ));
    }
    Ok(session)
}

fn find(connection: &Connection, hash: B256, args: &SubjectArgs) -> Result<Option<Session>> {
    let is_neos_port = connection.store().is_none() && connection.speaks_neo()?;
    if !is_neos_port && let Some(replay) = connection.request(METHOD, json!([hash]))? {
        check_machine(Vm::Evm, args)?;
        let code = &args.run.code;
        let symbols = if code.code.is_empty() {
            Symbols::default()
        } else {
            input::code::load(code)?.symbols()
        };
        let abi = args.run.abi.as_deref().map(input::code::read_abi).transpose()?;
        return on_ethereum(connection, replay, symbols, abi.as_ref(), None).map(Some);
    }
    let (mut start, hash): (_, Hash256) = (None, hash.to_string().parse().ok().context("--tx")?);
    let hook = &mut |running: &mut dyn Steppable| {
        start = Some(running.fork());
        running.abandon();
    };
    if (is_neos_port || connection.store().is_some())
        && let Some(replay) = connection.neo_request::<Option<n3::Replay>>(METHOD, json!([hash]))?
    {
        replay.run_with(hook)?;
    } else if let Some(store) = connection.store() {
        legacy::Ledger::open(store.latest())?.replay(hash, hook)?;
    }
    start.map(|start| on_neo(&*start, args)).transpose()
}

/// `abi` and `function` are those that the user gave for the transaction's recipient.
pub(super) fn on_ethereum(
    connection: &Connection,
    replay: pila_ethereum::Replay,
    mut symbols: Symbols,
    abi: Option<&JsonAbi>,
    function: Option<&Function>,
) -> Result<Session> {
    let (mut evm, tx) = replay.into_run();
    for address in evm.database.contracts() {
        symbols.set_abi(address, connection.recall_abi(address)?.as_ref(), None);
    }
    let sender = evm.database.account(tx.sender)?.unwrap_or_default();
    let recipient = tx.to.into_to().unwrap_or_else(|| tx.sender.create(sender.nonce));
    symbols.set_abi(recipient, abi, function);
    symbols::evm_session(evm, tx, symbols.into_contracts())
}

fn on_neo(start: &dyn Steppable, args: &SubjectArgs) -> Result<Session> {
    let dialect = start.machine().dialect();
    check_machine(dialect.into(), args)?;
    if args.run.abi.is_some() {
        bail!("a transaction on Neo is shown with its contracts' own manifests; leave --abi out");
    }
    Ok(symbols::neo_session(start, &neo_builds(&args.run.code, dialect)?))
}

/// What is deployed may have been compiled either way, so sources give both builds, optimised first.
pub(super) fn neo_builds(code: &CodeArgs, dialect: Dialect) -> Result<Vec<Program>> {
    let builds: &[bool] = match &code.code[..] {
        "" => &[],
        path if compile::is_compilable(Path::new(path)) => &[true, false],
        _ => &[true],
    };
    builds.iter().map(|&optimize| input::script::prepare(code, dialect, optimize)).collect()
}

fn check_machine(vm: Vm, args: &SubjectArgs) -> Result<()> {
    let code = &args.run.code;
    let fits = match (code.vm.neo_dialect(&code.code), vm.dialect()) {
        (given, actual) if given == actual => true,
        (Some(Dialect::N3), Some(Dialect::Legacy)) => {
            !code.vm.is_given() && compile::is_compilable(Path::new(&code.code))
        }
        (None, _) => {
            !code.vm.is_given()
                && !["sol", "vy", "json"].contains(&&*input::extension(Path::new(&code.code)))
        }
        _ => false,
    };
    if fits {
        Ok(())
    } else {
        bail!("the transaction ran on the {} machine, and CODE or --vm is for another", vm.name())
    }
}
