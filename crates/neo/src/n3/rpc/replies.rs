//! What an N3 node replies, as far as a client needs it to deploy and call contracts.

use crate::StorageChange;
use crate::Value;
use crate::n3::MissingWitness;
use crate::n3::Notification;
use crate::n3::Run;
use crate::stack_json;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pila_neo_format::Hash160;
use pila_neo_format::manifest::Manifest;
use serde::Deserialize;
use serde_json::value::RawValue;

/// A part of a node's reply that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("the node gave a malformed {0}")]
pub struct Malformed(&'static str);

type Result<T> = std::result::Result<T, Malformed>;

/// The result of `getcontractstate`.
#[allow(missing_docs)]
#[derive(Clone, Deserialize)]
pub struct Contract {
    pub id: i32,
    pub hash: Hash160,
    pub manifest: Manifest,
}

/// The result of a test invocation, or one execution in an application log.
#[derive(Default, Deserialize)]
pub struct Execution {
    #[serde(alias = "vmstate")]
    state: String,
    gasconsumed: String,
    exception: Option<String>,
    /// The result stack, bottom first. [`value`] reads each item.
    pub stack: Option<Vec<Box<RawValue>>>,
    notifications: Option<Vec<Event>>,
    /// The session that holds the iterators among the results.
    pub session: Option<String>,
    /// Empty unless the request asked for them.
    #[serde(default)]
    pub diagnostics: Diagnostics,
}

#[derive(Deserialize)]
struct Event {
    contract: Hash160,
    eventname: String,
    state: Box<RawValue>,
}

/// The `diagnostics` of a test invocation. Other nodes than pila's give only the storage changes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Diagnostics {
    storagechanges: Option<Vec<Change>>,
    /// The fault in pila's own words, with its place.
    fault: Option<String>,
    storagefee: Option<String>,
    /// The script read the time or a random number, so it may cost more in a block.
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

/// Reads a stack item.
pub fn value(json: &RawValue) -> Result<Value> {
    Value::from_json(json).ok_or(Malformed("item"))
}

impl Execution {
    /// The exception, if the execution did not halt. It is in pila's own words if the diagnostics have them.
    pub fn fault(&self) -> Option<String> {
        let text = self.diagnostics.fault.as_ref().or(self.exception.as_ref());
        (self.state != "HALT").then(|| text.cloned().unwrap_or_default())
    }

    /// The node's own text for the fault.
    pub fn exception(&self) -> Option<&str> {
        self.exception.as_deref()
    }

    /// Whether the exception is that of pila, the C# node or neo-go for running out of GAS.
    pub fn is_out_of_gas(&self) -> bool {
        let fault = self.fault().unwrap_or_default();
        fault.starts_with("out of GAS")
            || fault.starts_with("Insufficient GAS")
            || fault.to_lowercase().contains("gas limit exceeded")
    }

    /// Whether the execution halted with false, or with the zero that some compilers return for it.
    pub fn gives_false(&self) -> bool {
        let result = self.stack.as_ref().and_then(|stack| value(stack.last()?).ok()?.integer());
        self.fault().is_none() && result.is_some_and(|number| number.bits() == 0)
    }

    /// An execution that faulted with this message, after it had consumed `datoshi`.
    pub fn faulted(datoshi: u64, exception: String) -> Self {
        Self {
            state: "FAULT".to_owned(),
            gasconsumed: datoshi.to_string(),
            exception: Some(exception),
            ..Self::default()
        }
    }

    /// If the result is an iterator, its id within [`Self::session`].
    pub fn iterator_id(&self) -> Option<String> {
        stack_json::iterator_id(self.stack.as_ref()?.last()?)
    }

    /// In datoshi.
    pub fn gas_consumed(&self) -> Result<u64> {
        self.gasconsumed.parse().map_err(|_| Malformed("amount of GAS"))
    }

    /// The events, in order.
    pub fn notifications(&self) -> Result<Vec<Notification>> {
        let notification = |event: &Event| {
            let state = value(&event.state)?.items().unwrap_or_default().to_vec();
            Ok(Notification { contract: event.contract, name: event.eventname.clone(), state })
        };
        self.notifications.iter().flatten().map(notification).collect()
    }
}

/// What a run did that an application log does not record. The fields are those of [`Run`].
#[derive(Default)]
#[allow(missing_docs)]
pub struct Details {
    pub fault: Option<String>,
    pub storage_fee: u64,
    pub logs: Vec<(Hash160, String)>,
    pub missing_witnesses: Vec<MissingWitness>,
    pub changes: Vec<StorageChange>,
}

impl From<Run> for Details {
    fn from(Run { execution, storage_fee, logs, missing_witnesses, changes, .. }: Run) -> Self {
        Self { fault: execution.fault, storage_fee, logs, missing_witnesses, changes }
    }
}

impl Diagnostics {
    /// Decodes the diagnostics.
    pub fn details(&self) -> Result<Details> {
        Ok(Details {
            fault: self.fault.clone(),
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
        let bytes =
            |text: &str| BASE64_STANDARD.decode(text).map_err(|_| Malformed("storage change"));
        let decode =
            |text: Option<&String>| text.map(|text| bytes(text).map(Into::into)).transpose();
        let change = |it: &Change| {
            let after = decode(it.value.as_ref().filter(|_| it.state != "Deleted"))?;
            Ok(StorageChange { key: bytes(&it.key)?, before: decode(it.before.as_ref())?, after })
        };
        self.storagechanges.iter().flatten().map(change).collect()
    }
}
