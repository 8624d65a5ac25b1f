//! What a Neo node answers, as far as the commands read it.

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::display::Omission;
use pila_neo::{
    StorageChange, Value,
    n3::{MissingWitness, Notification, Run},
};
use pila_neo_format::{Hash160, manifest::Manifest};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::neo::report::show_gas;

/// No report shows an item that lies deeper.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Deserialize)]
pub(super) struct Contract {
    pub id: i32,
    pub hash: Hash160,
    pub manifest: Manifest,
}

/// Of a test invocation, or in an application log.
#[derive(Default, Deserialize)]
pub(super) struct Execution {
    #[serde(alias = "vmstate")]
    state: String,
    gasconsumed: String,
    exception: Option<String>,
    pub stack: Option<Vec<Box<RawValue>>>,
    notifications: Option<Vec<Event>>,
    pub session: Option<String>,
    #[serde(default)]
    pub diagnostics: Diagnostics,
}

#[derive(Deserialize)]
struct Event {
    contract: Hash160,
    eventname: String,
    state: Box<RawValue>,
}

/// Only pila's node has more than the changes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Diagnostics {
    storagechanges: Option<Vec<Change>>,
    storagefee: Option<String>,
    pub variable: bool,
    missingwitnesses: Vec<Missing>,
    logs: Vec<Log>,
}

#[derive(Deserialize)]
struct Change {
    state: String,
    key: String,
    value: Option<String>,
    before: Option<String>,
}

#[derive(Deserialize)]
struct Missing {
    account: Hash160,
    contract: Hash160,
    scopes: Option<String>,
}

#[derive(Deserialize)]
struct Log {
    contract: Hash160,
    message: String,
}

/// One level of an item. Items stay text until they are read, as they may nest deeper than JSON is parsed.
#[derive(Deserialize)]
struct Level<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    id: Option<String>,
}

#[derive(Deserialize)]
struct MapEntry<'a> {
    #[serde(borrow)]
    key: &'a RawValue,
    value: &'a RawValue,
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

pub(super) fn value(json: &RawValue) -> Result<Value> {
    nested_value(json, 0).context("the node gave a malformed item")
}

fn nested_value(json: &RawValue, depth: usize) -> Option<Value> {
    // A node writes an item that it cannot print as the reason.
    if let Some(reason) = parse::<String>(json) {
        let omission = if reason.contains("recursive") { Omission::Cycle } else { Omission::Size };
        return Some(omission.placeholder());
    }
    if depth > MAX_DEPTH {
        return Some(Omission::Depth.placeholder());
    }
    let Level { kind, value, .. } = parse(json)?;
    let inner = |json| nested_value(json, depth + 1);
    let items = || parse::<Vec<&RawValue>>(value?)?.into_iter().map(inner).collect::<Option<_>>();
    match &kind[..] {
        "Array" => items().map(Value::Array),
        "Struct" => items().map(Value::Struct),
        "Map" => {
            let entries = parse::<Vec<MapEntry<'_>>>(value?)?.into_iter();
            let entries = entries.map(|it| Value::from_json(&parse(it.key)?).zip(inner(it.value)));
            entries.collect::<Option<_>>().map(Value::Map)
        }
        _ => Value::from_json(&parse(json)?),
    }
}

impl Execution {
    pub(super) fn fault(&self) -> Option<String> {
        (self.state != "HALT").then(|| self.exception.clone().unwrap_or_default())
    }

    /// By the words of pila, of the C# node, or of neo-go.
    pub(super) fn is_out_of_gas(&self) -> bool {
        let fault = self.fault().unwrap_or_default();
        fault.starts_with("out of GAS")
            || fault.starts_with("Insufficient GAS")
            || fault.to_lowercase().contains("gas limit exceeded")
    }

    /// Whether it halted with false, or with the zero that some compilers give for it.
    pub(super) fn gives_false(&self) -> bool {
        let result = self.stack.as_ref().and_then(|stack| value(stack.last()?).ok()?.integer());
        self.fault().is_none() && result.is_some_and(|number| number.bits() == 0)
    }

    /// Makes a trial what it would have been with no more GAS than this.
    pub(super) fn limit_to(&mut self, datoshi: u64) -> Result<()> {
        if self.gas_consumed()? > datoshi && !self.is_out_of_gas() {
            let needed = show_gas(self.gas_consumed()?);
            *self = Self {
                state: "FAULT".to_owned(),
                gasconsumed: datoshi.to_string(),
                exception: Some(format!("out of GAS: it takes {needed}")),
                ..Self::default()
            };
        }
        Ok(())
    }

    /// That of an iterator which is the result.
    pub(super) fn iterator_id(&self) -> Option<String> {
        parse::<Level<'_>>(self.stack.as_ref()?.last()?)?.id
    }

    pub(super) fn gas_consumed(&self) -> Result<u64> {
        self.gasconsumed.parse().context("the node gave a malformed amount of GAS")
    }

    pub(super) fn notifications(&self) -> Result<Vec<Notification>> {
        let notification = |event: &Event| {
            let state = value(&event.state)?.items().unwrap_or_default().to_vec();
            Ok(Notification { contract: event.contract, name: event.eventname.clone(), state })
        };
        self.notifications.iter().flatten().map(notification).collect()
    }
}

/// What a run did that no application log tells.
#[derive(Default)]
pub(super) struct Details {
    pub storage_fee: u64,
    pub logs: Vec<(Hash160, String)>,
    pub missing_witnesses: Vec<MissingWitness>,
    pub changes: Vec<StorageChange>,
}

impl From<Run> for Details {
    fn from(Run { storage_fee, logs, missing_witnesses, changes, .. }: Run) -> Self {
        Self { storage_fee, logs, missing_witnesses, changes }
    }
}

impl Diagnostics {
    pub(super) fn details(&self) -> Result<Details> {
        Ok(Details {
            storage_fee: self.storage_fee(),
            logs: self.logs(),
            missing_witnesses: self.missing_witnesses(),
            changes: self.changes()?,
        })
    }

    fn storage_fee(&self) -> u64 {
        self.storagefee.as_ref().and_then(|fee| fee.parse().ok()).unwrap_or(0)
    }

    fn logs(&self) -> Vec<(Hash160, String)> {
        self.logs.iter().map(|log| (log.contract, log.message.clone())).collect()
    }

    fn missing_witnesses(&self) -> Vec<MissingWitness> {
        let read = |it: &Missing| MissingWitness {
            account: it.account,
            contract: it.contract,
            scopes: it.scopes.as_ref().and_then(|text| text.parse().ok()),
        };
        self.missingwitnesses.iter().map(read).collect()
    }

    fn changes(&self) -> Result<Vec<StorageChange>> {
        let decode = |text: Option<&String>| {
            text.map(|text| BASE64_STANDARD.decode(text).map(Into::into)).transpose()
        };
        let change = |it: &Change| {
            let after = decode(it.value.as_ref().filter(|_| it.state != "Deleted"))?;
            Ok(StorageChange {
                key: BASE64_STANDARD.decode(&it.key)?,
                before: decode(it.before.as_ref())?,
                after,
            })
        };
        self.storagechanges.iter().flatten().map(change).collect()
    }
}
