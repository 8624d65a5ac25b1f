//! What a Neo node answers, as far as the commands read it.

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    StorageChange, Value,
    n3::{MissingWitness, Notification},
};
use pila_neo_format::{Hash160, manifest::Manifest};
use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Clone, Deserialize)]
pub(super) struct Contract {
    pub hash: Hash160,
    pub manifest: Manifest,
}

/// Of a test invocation, or in an application log.
#[derive(Deserialize)]
pub(super) struct Execution {
    #[serde(alias = "vmstate")]
    state: String,
    gasconsumed: String,
    exception: Option<String>,
    pub stack: Option<Vec<Json>>,
    notifications: Option<Vec<Event>>,
    pub session: Option<String>,
    #[serde(default)]
    pub diagnostics: Diagnostics,
}

#[derive(Deserialize)]
struct Event {
    contract: Hash160,
    eventname: String,
    state: Json,
}

/// Only pila's node has more than the changes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Diagnostics {
    storagechanges: Option<Vec<Change>>,
    storagefee: Option<String>,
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

/// A node writes an item that it cannot print as the reason, which is then shown as text.
pub(super) fn value(json: &Json) -> Result<Value> {
    json.as_str()
        .map(Value::from)
        .or_else(|| Value::from_json(json))
        .context("the node gave a malformed item")
}

impl Execution {
    pub(super) fn fault(&self) -> Option<String> {
        (self.state != "HALT").then(|| self.exception.clone().unwrap_or_default())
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

impl Diagnostics {
    pub(super) fn storage_fee(&self) -> u64 {
        self.storagefee.as_ref().and_then(|fee| fee.parse().ok()).unwrap_or(0)
    }

    pub(super) fn logs(&self) -> Vec<(Hash160, String)> {
        self.logs.iter().map(|log| (log.contract, log.message.clone())).collect()
    }

    pub(super) fn missing_witnesses(&self) -> Vec<MissingWitness> {
        let read = |it: &Missing| MissingWitness {
            account: it.account,
            contract: it.contract,
            scopes: it.scopes.as_ref().and_then(|text| text.parse().ok()),
        };
        self.missingwitnesses.iter().map(read).collect()
    }

    pub(super) fn changes(&self) -> Result<Vec<StorageChange>> {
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
