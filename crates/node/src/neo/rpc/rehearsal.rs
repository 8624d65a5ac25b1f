//! `pila_rehearseUpdate`: what an update would change in a contract's answers and in its last transactions.

use pila_neo::{
    Value as Item,
    n3::{Block, Contract, Invocation, Ledger, RehearsalStart, Run, rpc::replies},
};
use pila_neo_format::{
    Argument, Dialect, Hash160, Hash256, ScriptBuilder,
    manifest::{Method, ParameterType},
};
use serde_json::json;

use super::{
    Unknown,
    invoke::{invocation, run_json},
    parameters::Parameters,
};
use crate::{
    Error, interrupt,
    jsonrpc::{Reply, Result},
    limits,
    neo::rpc::Request,
};

/// How often a safe method with parameters is called, each time with other arguments.
const CALLS_PER_METHOD: usize = 4;

/// A contract's last transactions, the newest first, each as its block and its index there.
struct Recent {
    transactions: Vec<(Block, usize)>,
    /// The values in those transactions' signers and events.
    values: Vec<Item>,
    searched_blocks: u32,
}

impl Recent {
    /// Searches back to the contract's deployment or last update, before which another build ran. A
    /// transaction counts if its script names the contract, or the contract emitted one of its events.
    fn search(ledger: &Ledger, contract: Hash160) -> Result<Self> {
        let mut recent = Self { transactions: Vec::new(), values: Vec::new(), searched_blocks: 0 };
        let head = ledger.head().index;
        let first_own = ledger.fork().map_or(0, |fork| fork.point().index + 1);
        let first = head
            .saturating_sub(limits::REHEARSAL_BLOCKS)
            .max(first_own.saturating_sub(limits::REHEARSAL_FORKED_BLOCKS))
            .max(1);
        for index in (first..=head).rev() {
            interrupt::check()?;
            recent.searched_blocks += 1;
            let block = ledger.block(index)?.ok_or(Unknown::Block)?;
            for (at, tx) in block.transactions.iter().enumerate().rev() {
                let events = events_of(ledger, tx.hash())?;
                let is_new_build = |event: &pila_neo::n3::Notification| {
                    event.contract == *pila_neo::n3::MANAGEMENT && event.state == [contract.into()]
                };
                if events.iter().any(is_new_build)
                    || recent.transactions.len() == limits::REHEARSAL_TRANSACTIONS
                {
                    return Ok(recent);
                }
                let own: Vec<_> =
                    events.into_iter().filter(|event| event.contract == contract).collect();
                if !own.is_empty() || tx.script.windows(contract.0.len()).any(|it| it == contract.0)
                {
                    recent.values.extend(tx.signers.iter().map(|signer| signer.account.into()));
                    recent.values.extend(own.into_iter().flat_map(|event| event.state));
                    recent.transactions.push((block.clone(), at));
                }
            }
        }
        Ok(recent)
    }
}

fn events_of(ledger: &Ledger, hash: Hash256) -> Result<Vec<pila_neo::n3::Notification>> {
    let stored = ledger.executions(hash)?.ok_or(Unknown::ScriptContainer)?;
    let [execution]: [replies::Execution; 1] = serde_json::from_slice(&stored)?;
    Ok(execution.notifications().map_err(Error::internal)?)
}

/// The different arguments to try for a parameter: the known values that fit its type, and then plain ones.
fn samples(kind: ParameterType, known: &[Item]) -> Vec<Item> {
    use ParameterType as Type;
    let zeros = |length| vec![Item::Bytes(vec![0; length])];
    let (length, plain) = match kind {
        Type::Boolean => (None, vec![false.into(), true.into()]),
        Type::Integer => (None, vec![0.into(), 1.into()]),
        Type::Hash160 => (Some(20), zeros(20)),
        Type::Hash256 => (Some(32), zeros(32)),
        Type::PublicKey => (Some(33), zeros(33)),
        Type::Signature => (Some(64), zeros(64)),
        Type::ByteArray | Type::String => (None, zeros(0)),
        Type::Array => (None, vec![Item::Array(Vec::new())]),
        Type::Any | Type::Map | Type::InteropInterface | Type::Void => (None, vec![Item::Null]),
    };
    let fits = |item: &&Item| match (kind, item) {
        (Type::Integer, Item::Integer(_)) | (Type::ByteArray, Item::Bytes(_)) => true,
        (Type::String, Item::Bytes(bytes)) => str::from_utf8(bytes).is_ok(),
        (_, Item::Bytes(bytes)) => length == Some(bytes.len()),
        _ => false,
    };
    let mut samples = Vec::new();
    for item in known.iter().filter(fits).chain(&plain) {
        if samples.len() < CALLS_PER_METHOD && !samples.contains(item) {
            samples.push(item.clone());
        }
    }
    samples
}

/// The lists of arguments to call a method with. Parameters of one type get different values.
fn argument_lists(method: &Method, known: &[Item]) -> Vec<Vec<Item>> {
    let samples: Vec<_> = method.parameters.iter().map(|it| samples(it.kind, known)).collect();
    let count = samples.iter().map(Vec::len).max().unwrap_or(1);
    let list = |call: usize| {
        samples.iter().enumerate().map(|(at, it)| it[(call + at) % it.len()].clone()).collect()
    };
    (0..count).map(list).collect()
}

fn call_script(contract: &Contract, method: &Method, arguments: &[Item]) -> Vec<u8> {
    let argument = |item: &Item| match item {
        Item::Boolean(truth) => (*truth).into(),
        Item::Integer(number) => number.clone().into(),
        Item::Bytes(bytes) => Argument::Bytes(bytes.clone()),
        Item::Array(_) => Argument::Array(Vec::new()),
        _ => Argument::Null,
    };
    let mut script = ScriptBuilder::new(Dialect::N3);
    script.call(contract.hash, &method.name, &arguments.iter().map(argument).collect::<Vec<_>>());
    script.finish()
}

/// The fields `old` and `new`. An iterator among a run's results is replaced by its first items.
fn runs_json(runs: [Run; 2]) -> Result<String> {
    let mut texts = Vec::new();
    for mut run in runs {
        for result in run.execution.stack.iter_mut().flatten() {
            if let Item::Interop(number) = result
                && let Some(mut iterator) = run.iterators.remove(number)
            {
                let items = std::iter::from_fn(|| iterator.next_value().transpose());
                *result =
                    Item::Array(items.take(limits::ITERATOR_ITEMS).collect::<Result<_, _>>()?);
            }
        }
        texts.push(run_json(&run, &|_| String::new(), true));
    }
    Ok(format!(r#""old":{{{}}},"new":{{{}}}"#, texts[0], texts[1]))
}

/// `[contract, the update's script, its signers]`. The result has each call and transaction with its run under
/// either build, or only a `fault` if the update itself fails.
pub(super) fn rehearse(request: &Request<'_>) -> Reply {
    let node = request.node;
    let ledger = node.ledger()?;
    let contract = request.contract(0, &ledger)?;
    let signers = request.signers(2)?.0;
    let update =
        Invocation { signers: signers.clone(), ..invocation(node, &ledger, request.bytes(1)?)? };
    let rehearsal = match ledger.rehearse(contract.hash, update, &interrupt::should_stop)? {
        RehearsalStart::Updated(rehearsal) => rehearsal,
        RehearsalStart::Failed(fault) => return crate::jsonrpc::reply(json!({ "fault": fault })),
    };
    let mut recent = Recent::search(&ledger, contract.hash)?;
    recent.values.extend(signers.iter().map(|signer| signer.account.into()));

    let mut calls = Vec::new();
    for method in
        contract.manifest.abi.methods.iter().filter(|it| it.safe && !it.name.starts_with('_'))
    {
        for arguments in argument_lists(method, &recent.values) {
            let call = invocation(node, &ledger, call_script(&contract, method, &arguments))?;
            let mut items = String::new();
            Item::Array(arguments).write_json(&mut items, &|_| String::new());
            let runs = runs_json(rehearsal.call(&call)?)?;
            calls
                .push(format!(r#"{{"method":{},"arguments":{items},{runs}}}"#, json!(method.name)));
        }
    }
    let mut transactions = Vec::new();
    for (block, at) in recent.transactions.iter().rev() {
        let index = block.header.index;
        let parent = node.ledger_at(&ledger, index - 1)?.ok_or(Unknown::Block)?;
        let runs = runs_json(rehearsal.transaction(&parent, block, *at)?)?;
        let hash = block.transactions[*at].hash();
        transactions.push(format!(r#"{{"hash":"{hash}","block":{index},{runs}}}"#));
    }
    Ok(serde_json::value::RawValue::from_string(format!(
        r#"{{"calls":[{}],"transactions":[{}],"searchedblocks":{}}}"#,
        calls.join(","),
        transactions.join(","),
        recent.searched_blocks
    ))?)
}
