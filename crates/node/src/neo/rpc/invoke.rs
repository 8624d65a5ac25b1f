//! Test invocations.

use std::io::Write;

use pila_neo::{
    StorageChange, Witness,
    n3::{
        CallRecord, Invocation, Ledger, MissingWitness, Run, Scopes, Signer, Transaction,
        rpc::views::base64,
    },
};
use pila_neo_format::{Dialect, ScriptBuilder, n3::RET};
use serde_json::{json, value::RawValue};

use super::{Unknown, parameters::Parameters, sessions};
use crate::{
    Event, RpcError,
    interrupt::should_stop,
    jsonrpc::{Output, Reply, Result, reply},
    neo::{NeoNode, now, rpc::Request},
};

/// A transaction's script is shorter still.
const MAX_SCRIPT: usize = 1 << 20;

/// With no signers, in the next block.
pub(super) fn invocation(node: &NeoNode, ledger: &Ledger, script: Vec<u8>) -> Result<Invocation> {
    if script.len() > MAX_SCRIPT {
        return Err(RpcError::limit("a script may have 1 MiB"));
    }
    let rules = ledger.settings().hardfork.rules();
    Ok(Invocation {
        gas_limit: node.max_gas,
        timestamp: now(ledger)?,
        rules,
        ..Invocation::new(script)
    })
}

/// The state that an invocation runs on.
struct Target {
    ledger: Ledger,
    /// A historic method's first parameter is a block, and the others are those of the plain method.
    is_historic: bool,
}

impl Target {
    fn latest(request: &Request<'_>) -> Result<Self> {
        Ok(Self { ledger: request.node.ledger()?, is_historic: false })
    }

    fn historic(request: &Request<'_>) -> Result<Self> {
        let latest = request.node.ledger()?;
        let index = request.block_index(0, &latest)?;
        let ledger = request.node.ledger_at(&latest, index)?.ok_or(Unknown::Height)?;
        Ok(Self { ledger, is_historic: true })
    }

    /// The position of one of the plain method's parameters.
    fn at(&self, position: usize) -> usize {
        position + usize::from(self.is_historic)
    }
}

pub(super) fn function(request: &Request<'_>, out: &mut Output) -> Result<()> {
    call(request, &Target::latest(request)?, out)
}

pub(super) fn historic_function(request: &Request<'_>, out: &mut Output) -> Result<()> {
    call(request, &Target::historic(request)?, out)
}

pub(super) fn script(request: &Request<'_>, out: &mut Output) -> Result<()> {
    run(request, &Target::latest(request)?, request.bytes(0)?, 1, out)
}

pub(super) fn historic_script(request: &Request<'_>, out: &mut Output) -> Result<()> {
    run(request, &Target::historic(request)?, request.bytes(1)?, 2, out)
}

fn call(request: &Request<'_>, target: &Target, out: &mut Output) -> Result<()> {
    // A call of a hash that has no contract is a fault, not an error.
    let hash = request.contract_hash(target.at(0), &target.ledger)?;
    let method: String = request.required(target.at(1))?;
    let mut script = ScriptBuilder::new(Dialect::N3);
    script.call(hash, &method, &request.arguments(target.at(2))?);
    run(request, target, script.finish(), target.at(3), out)
}

/// What a debugger needs to run a script again. The third parameter may lower its GAS, in datoshi.
pub(super) fn replay(request: &Request<'_>) -> Reply {
    let node = request.node;
    let ledger = request.node.ledger()?;
    let gas_limit = request.optional_number(2)?.unwrap_or(node.max_gas);
    if gas_limit > node.max_gas {
        return Err(RpcError::limit("that is more GAS than the node's --neo-max-gas"));
    }
    let signers = request.signers(1)?.0;
    let invocation =
        Invocation { signers, gas_limit, ..invocation(node, &ledger, request.bytes(0)?)? };
    reply(ledger.replay_invocation(&invocation, &should_stop)?)
}

fn run(
    request: &Request<'_>,
    Target { ledger, is_historic }: &Target,
    script: Vec<u8>,
    signers_at: usize,
    out: &mut Output,
) -> Result<()> {
    let node = request.node;
    let (signers, witnesses) = request.signers(signers_at)?;
    let wants_diagnostics = request.flag(signers_at + 1)?;
    let mut invocation = Invocation {
        signers,
        witnesses,
        lists_changes: wants_diagnostics,
        ..invocation(node, ledger, script)?
    };
    if *is_historic {
        // As on neo-go, it runs one block's interval after its block.
        invocation.timestamp = 0;
    }
    let (mut run, _) = ledger.invoke_with(&invocation, &mut |run| node.shared.run_neovm(run))?;
    run.logs.iter().for_each(|(_, text)| node.shared.emit(Event::NeoLog(text.clone())));
    let session = sessions::open(node, std::mem::take(&mut run.iterators));
    let interop = |number| {
        let id = session.as_ref().and_then(|(_, ids)| ids.get(&number));
        id.map(|id| format!(r#","interface":"IIterator","id":"{id}""#)).unwrap_or_default()
    };
    let script = base64(&invocation.script);
    let fields = run_json(&run, &interop, wants_diagnostics);
    let session = session.map(|(id, _)| format!(r#","session":"{id}""#)).unwrap_or_default();
    Ok(write!(out, r#"{{"script":"{script}",{fields}{session}}}"#)?)
}

/// A run's fields, without the braces. `interop` is as for [`Execution::json_fields`](pila_neo::n3::Execution::json_fields).
pub(super) fn run_json(
    run: &Run,
    interop: &dyn Fn(u64) -> String,
    wants_diagnostics: bool,
) -> String {
    let diagnostics = if wants_diagnostics { diagnostics(run) } else { String::new() };
    let execution = &run.execution;
    [r#""state":""#, execution.state(), r#"","#, &execution.json_fields(interop), &diagnostics]
        .concat()
}

/// The tree may be 1,024 deep, so it is written without recursion.
fn call_tree(calls: &[CallRecord]) -> String {
    let mut json = String::new();
    for (at, CallRecord { depth, hash }) in calls.iter().enumerate() {
        json += &format!(r#"{{"hash":"{hash}""#);
        match calls.get(at + 1).map(|next| next.depth) {
            Some(next) if next > *depth => json += r#","call":["#,
            next => json.extend([
                "}",
                &"]}".repeat(depth - next.unwrap_or(0)),
                if next.is_some() { "," } else { "" },
            ]),
        }
    }
    json
}

fn diagnostics(run: &Run) -> String {
    let change = |StorageChange { key, before, after }: &StorageChange| {
        let state = match (before, after) {
            (None, _) => "Added",
            (_, None) => "Deleted",
            _ => "Changed",
        };
        json!({ "state": state, "key": base64(key), "value": after.as_ref().or(before.as_ref()).map(base64), "before": before.as_ref().map(base64) })
    };
    let missing = |MissingWitness { account, contract, scopes }: &MissingWitness| json!({ "account": account, "contract": contract, "scopes": scopes.map(|scopes| scopes.to_string()) });
    let rest = json!({
        "storagechanges": run.changes.iter().map(change).collect::<Vec<_>>(),
        "fault": run.execution.fault,
        "storagefee": run.storage_fee.to_string(),
        "variable": run.is_variable,
        "missingwitnesses": run.missing_witnesses.iter().map(missing).collect::<Vec<_>>(),
        "logs": run.logs.iter().map(|(contract, message)| json!({ "contract": contract, "message": message })).collect::<Vec<_>>(),
    });
    format!(
        r#","diagnostics":{{"invokedcontracts":{},{}"#,
        call_tree(&run.calls),
        &rest.to_string()[1..]
    )
}

pub(super) fn verify(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let arguments = request.arguments(1)?;
    let (mut signers, mut witnesses) = request.signers(2)?;
    let contract = request.contract(0, &ledger)?;
    if contract.manifest.method("verify", arguments.len()).is_none() {
        return Err(RpcError::new(-512, "Invalid contract verification function"));
    }
    let mut script = ScriptBuilder::new(Dialect::N3);
    script.push_all(&arguments);
    let witness = Witness { invocation: script.finish(), verification: Vec::new() };
    if signers.is_empty() {
        (signers, witnesses) =
            (vec![Signer::new(contract.hash, Scopes::empty())], vec![witness.clone()]);
    }
    let tx = Transaction { signers, witnesses, script: vec![RET], ..Transaction::default() };
    let execution = ledger.run_witness_until(&tx, contract.hash, &witness, &should_stop)?;
    let script = base64(&witness.invocation);
    let state = execution.state();
    let fields = execution.json_fields(&|_| String::new());
    Ok(RawValue::from_string(format!(r#"{{"script":"{script}","state":"{state}",{fields}}}"#))?)
}
