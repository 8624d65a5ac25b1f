//! Rehearsing an update on a node, and comparing the runs that it gives.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use pila_neo::{
    Value, display,
    n3::rpc::{
        replies::{self, Contract, Execution},
        views::base64,
    },
};
use pila_neo_format::{Dialect, Hash256, manifest::ParameterType};
use pila_neovm::Heap;
use serde::Deserialize;
use serde_json::{json, value::RawValue};

use super::{N3, describe_signers, sending::lacks_method};
use crate::report::{Difference, Rehearsal, neo_effects::ContractLookup};

/// About the most characters for one value.
const WIDTH: usize = 200;

#[derive(Deserialize)]
struct Reply {
    fault: Option<String>,
    #[serde(default)]
    calls: Vec<Call>,
    #[serde(default)]
    transactions: Vec<Mined>,
    #[serde(default)]
    searchedblocks: u32,
}

#[derive(Deserialize)]
struct Call {
    method: String,
    arguments: Box<RawValue>,
    old: Execution,
    new: Execution,
}

#[derive(Deserialize)]
struct Mined {
    hash: Hash256,
    block: u32,
    old: Execution,
    new: Execution,
}

fn show(value: &Value, kind: ParameterType) -> Result<String> {
    let mut heap = Heap::default();
    let item = value.to_item(&mut heap)?;
    Ok(display::typed(&heap, Dialect::N3, item, kind, WIDTH))
}

fn results(run: &Execution) -> Result<Vec<Value>> {
    Ok(run.stack.iter().flatten().map(|item| replies::value(item)).collect::<Result<_, _>>()?)
}

fn show_outcome(run: &Execution, kind: ParameterType) -> Result<String> {
    let shown = results(run)?.iter().map(|value| show(value, kind)).collect::<Result<Vec<_>>>()?;
    Ok(match run.fault() {
        Some(fault) => format!("FAULT: {fault}"),
        None if shown.is_empty() => "HALT".to_owned(),
        None => shown.join(", "),
    })
}

fn show_events(run: &Execution) -> Result<String> {
    let show_event = |event: pila_neo::n3::Notification| {
        Ok(event.name + &show(&Value::Array(event.state), ParameterType::Any)?)
    };
    let shown = run.notifications()?.into_iter().map(show_event).collect::<Result<Vec<_>>>()?;
    Ok(if shown.is_empty() { "none".to_owned() } else { shown.join(", ") })
}

impl N3<'_> {
    /// Has the node run a contract's safe methods and last transactions with and without an update. Another node
    /// than pila's cannot, so its chain is forked in this process.
    pub(super) fn rehearse_update(&self, contract: &Contract, script: &[u8]) -> Result<Rehearsal> {
        const METHOD: &str = "pila_rehearseUpdate";
        let params =
            json!([contract.hash, base64(script), describe_signers(&self.scoped_signers()?)]);
        let reply: Reply = match self.connection.neo_request(METHOD, params.clone()) {
            Err(error) if lacks_method(&error) => {
                self.connection.fork_neo()?.context(error)?.neo_request(METHOD, params)?
            }
            reply => reply?,
        };
        let mut differences = Vec::new();
        for Call { method, arguments, old, new } in &reply.calls {
            let arguments = replies::value(arguments)?;
            let arguments = arguments.items().unwrap_or_default();
            let declared = contract
                .manifest
                .method(method, arguments.len())
                .context("the node called no method")?;
            let shown = arguments.iter().zip(&declared.parameters).map(|(value, it)| {
                match value.hash160() {
                    Some(hash) if it.kind == ParameterType::Hash160 => {
                        Ok(hash.to_address(Dialect::N3))
                    }
                    _ => show(value, it.kind),
                }
            });
            let subject = format!("{method}({})", shown.collect::<Result<Vec<_>>>()?.join(", "));
            differences.extend(self.compare(&subject, [old, new], declared.return_type)?);
        }
        for Mined { hash, block, old, new } in &reply.transactions {
            differences.extend(self.compare(
                &format!("{hash} in block {block}"),
                [old, new],
                ParameterType::Any,
            )?);
        }
        Ok(Rehearsal {
            fault: reply.fault,
            calls: reply.calls.len(),
            transactions: reply.transactions.len(),
            searched_blocks: reply.searchedblocks,
            differences,
        })
    }

    fn compare(
        &self,
        subject: &str,
        [old, new]: [&Execution; 2],
        kind: ParameterType,
    ) -> Result<Vec<Difference>> {
        let difference = |part: &str, old, new| Difference {
            subject: subject.into(),
            part: part.into(),
            old,
            new,
        };
        let mut differences = Vec::new();
        // A fault's place differs between any two builds, so only its message is compared.
        let has_faulted = old.fault().is_some() || new.fault().is_some();
        if old.exception() != new.exception() || (!has_faulted && results(old)? != results(new)?) {
            differences.push(difference(
                "result",
                show_outcome(old, kind)?,
                show_outcome(new, kind)?,
            ));
        }
        // A fault undoes all else, which would only repeat that difference.
        if has_faulted {
            return Ok(differences);
        }
        if old.notifications()? != new.notifications()? {
            differences.push(difference("events", show_events(old)?, show_events(new)?));
        }
        let mut written = BTreeMap::<_, [Option<_>; 2]>::new();
        for (build, run) in [old, new].into_iter().enumerate() {
            for change in run.diagnostics.details()?.changes {
                written.entry(change.key).or_default()[build] = Some(change.after);
            }
        }
        for (key, values) in written.into_iter().filter(|(_, [old, new])| old != new) {
            let Some((id, key)) = key.split_first_chunk() else { continue };
            let id = i32::from_le_bytes(*id);
            let owner =
                self.by_id(id).map_or_else(|| format!("contract {id}"), |manifest| manifest.name);
            let [old, new] = values.map(|value| match value {
                None => "unchanged".to_owned(),
                Some(None) => "removed".to_owned(),
                Some(Some(value)) => display::bytes(&value, WIDTH),
            });
            differences.push(difference(
                &format!("storage {} of {owner}", display::bytes(key, WIDTH)),
                old,
                new,
            ));
        }
        Ok(differences)
    }
}
