//! The result of an invocation on N3 or Legacy.

use pila_neo::{
    Encoding, StorageChange, display,
    n3::MANAGEMENT,
    stack_json::{BoundedWriter, encode_bytes},
};
use pila_neo_format::{
    Dialect, Hash160, Hash256,
    manifest::{Parameter, ParameterType},
};
use pila_neovm::{Heap, Item, View};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{Failure, Rehearsal};
use crate::neo::accounts;

/// The result of an invocation. Its items point into [`Self::heap`].
pub struct NeoReport {
    /// The machine that it ran on.
    pub dialect: Dialect,
    /// The contents of the report's items.
    pub heap: Heap,
    /// The exception; `None` if it halted.
    pub fault: Option<String>,
    /// Why a transaction that halted has failed all the same, such as a transfer that returned false.
    pub refusal: Option<String>,
    /// The result stack, bottom first.
    pub results: Vec<Item>,
    /// The type that the called method declares.
    pub return_type: Option<ParameterType>,
    /// If the result is an iterator: an array of its first items, and whether it may have more.
    pub iterated: Option<(Item, bool)>,
    /// The events, in order.
    pub notifications: Vec<Notification>,
    /// The messages of `Runtime.Log`, each with its contract.
    pub logs: Vec<(Hash160, String)>,
    /// How many notifications and logs the machine did not keep.
    pub dropped: usize,
    /// The changes of storage. Each has its contract's name, and the key as that contract sees it.
    pub changes: Vec<(String, StorageChange)>,
    /// A sentence for each witness that a contract asked for and did not get.
    pub missing_witnesses: Vec<String>,
    /// In datoshi. It includes the storage fee.
    pub gas_consumed: u64,
    /// In datoshi.
    pub storage_fee: u64,
    /// The number of instructions that ran; `None` if they ran on a node.
    pub steps: Option<u64>,
    /// The positions of the contexts at a fault, innermost first.
    pub call_stack: Vec<String>,
    /// The same with functions and source lines, if there is debug information.
    pub stack_trace: Vec<String>,
    /// The lines of its tree of calls, if it called other contracts.
    pub call_tree: Vec<String>,
    /// Where a call on a chain has failed.
    pub failure: Option<Failure>,
    /// A guess at why it did not do what the user meant.
    pub hint: Option<String>,
    /// The contract that was deployed.
    pub deployed: Option<Hash160>,
    /// The transaction, if one was mined.
    pub mined: Option<Mined>,
    /// For an update: what its rehearsal found, if the caller has made one.
    pub rehearsal: Option<Rehearsal>,
}

/// A transaction that is in a block. Fees are in datoshi.
#[allow(missing_docs)]
pub struct Mined {
    pub hash: Hash256,
    pub block: u32,
    pub system_fee: u64,
    pub network_fee: u64,
}

/// An event.
pub struct Notification {
    /// The contract that emitted it.
    pub contract: Hash160,
    /// Its values.
    pub state: Item,
    /// On N3: the contract's name, the event's name, and the event's parameters.
    pub declared: Option<(String, String, Vec<Parameter>)>,
}

/// The JSON of a report. Items are written as text beforehand, as they may have megabytes.
#[derive(Serialize)]
struct ReportJson<'a> {
    state: &'a str,
    gasconsumed: String,
    exception: Option<&'a str>,
    notifications: Vec<NotificationJson<'a>>,
    stack: Box<RawValue>,
    steps: Option<u64>,
    callstack: &'a [String],
    logs: Vec<Value>,
    omitted: usize,
    hint: Option<&'a str>,
    storagefee: String,
    storagechanges: Vec<Value>,
    missingwitnesses: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    iterator: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    contract: Option<Hash160>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rehearsal: Option<Rehearsal>,
    #[serde(flatten)]
    mined: Option<Value>,
}

#[derive(Serialize)]
struct NotificationJson<'a> {
    contract: Hash160,
    #[serde(skip_serializing_if = "Option::is_none")]
    eventname: Option<&'a str>,
    state: Box<RawValue>,
}

impl NeoReport {
    /// About the most characters in the text of one item.
    pub const ITEM_WIDTH: usize = 2_000;

    pub(crate) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            heap: Heap::default(),
            fault: None,
            refusal: None,
            failure: None,
            results: Vec::new(),
            return_type: None,
            iterated: None,
            notifications: Vec::new(),
            logs: Vec::new(),
            dropped: 0,
            changes: Vec::new(),
            missing_witnesses: Vec::new(),
            gas_consumed: 0,
            storage_fee: 0,
            steps: None,
            call_stack: Vec::new(),
            stack_trace: Vec::new(),
            call_tree: Vec::new(),
            hint: None,
            deployed: None,
            mined: None,
            rehearsal: None,
        }
    }

    fn typed_text(&self, item: Item, kind: Option<ParameterType>) -> String {
        let kind = kind.unwrap_or(ParameterType::Any);
        display::typed(&self.heap, self.dialect, item, kind, Self::ITEM_WIDTH)
    }

    /// One of the report's items as text.
    pub fn item_text(&self, item: Item) -> String {
        display::item(&self.heap, item, Self::ITEM_WIDTH)
    }

    /// The result stack as text, top first. The top is shown by the type that the method declares.
    pub fn result_texts(&self) -> impl Iterator<Item = String> {
        let results = self.results.iter().rev().enumerate();
        results.map(|(at, &item)| self.typed_text(item, self.return_type.filter(|_| at == 0)))
    }

    /// One of the report's events as text, with the names and types that its manifest declares.
    pub fn notification_text(&self, notification: &Notification) -> String {
        let Notification { contract, state, declared } = notification;
        let (Some((contract_name, event, parameters)), View::Array(values)) =
            (declared, self.heap.view(*state))
        else {
            return format!("{} from {contract}", self.item_text(*state));
        };
        let argument = |(at, &item): (usize, &Item)| {
            let Some(Parameter { name, kind }) = parameters.get(at) else {
                return self.item_text(item);
            };
            let hash = match (kind, self.heap.view(item)) {
                (ParameterType::Hash160, View::Bytes(bytes)) => Hash160::from_bytes(bytes).ok(),
                _ => None,
            };
            let text = match hash {
                // ContractManagement's events are about contracts, which are known by their hashes.
                Some(hash) if *contract == *MANAGEMENT => hash.to_string(),
                Some(hash) => accounts::show(self.dialect, hash),
                None => self.typed_text(item, Some(*kind)),
            };
            format!("{name}: {text}")
        };
        let arguments: Vec<_> = values.iter().enumerate().map(argument).collect();
        format!("{event}({}) from {contract_name}", arguments.join(", "))
    }

    pub(super) fn to_json(&self) -> serde_json::Result<String> {
        /// About the bytes of JSON around one notification or log.
        const ENTRY_OVERHEAD: usize = 96;
        let mut writer = BoundedWriter::new(&self.heap, self.dialect);
        let stack = RawValue::from_string(writer.list(&self.results))?;
        let iterator = self.iterated.map(|(items, _)| RawValue::from_string(writer.item(items)));
        let mut notifications = Vec::new();
        for Notification { contract, state, declared } in &self.notifications {
            if !writer.spend(ENTRY_OVERHEAD) {
                break;
            }
            notifications.push(NotificationJson {
                contract: *contract,
                eventname: declared.as_ref().map(|(_, event, _)| event.as_str()),
                state: RawValue::from_string(writer.item(*state))?,
            });
        }
        // An escaped character takes up to six bytes.
        let logs: Vec<_> = (self.logs.iter())
            .take_while(|(_, message)| writer.spend(ENTRY_OVERHEAD + 6 * message.len()))
            .map(|(contract, message)| json!({ "contract": contract, "message": message }))
            .collect();
        let encode = |bytes: &[u8]| encode_bytes(self.dialect, bytes);
        let change = |(contract, change): &(String, StorageChange)| {
            json!({
                "contract": contract,
                "key": encode(&change.key),
                "before": change.before.as_deref().map(encode),
                "after": change.after.as_deref().map(encode),
            })
        };
        let mined = |mined: &Mined| {
            json!({
                "txid": mined.hash,
                "blockindex": mined.block,
                "sysfee": mined.system_fee.to_string(),
                "netfee": mined.network_fee.to_string(),
            })
        };
        let left_out =
            self.notifications.len() - notifications.len() + self.logs.len() - logs.len();
        serde_json::to_string(&ReportJson {
            state: if self.fault.is_none() { "HALT" } else { "FAULT" },
            gasconsumed: self.gas_consumed.to_string(),
            exception: self.fault.as_deref(),
            notifications,
            stack,
            steps: self.steps,
            callstack: &self.call_stack,
            logs,
            omitted: self.dropped + left_out,
            hint: self.hint.as_deref(),
            storagefee: self.storage_fee.to_string(),
            storagechanges: self.changes.iter().map(change).collect(),
            missingwitnesses: &self.missing_witnesses,
            refusal: self.refusal.as_deref(),
            iterator: iterator.transpose()?,
            contract: self.deployed,
            rehearsal: self.rehearsal.clone(),
            mined: self.mined.as_ref().map(mined),
        })
    }
}
