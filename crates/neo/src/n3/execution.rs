//! What is asked of a run, and what it comes to.

use std::{collections::HashMap, fmt::Write};

use pila_neo_format::Hash160;
use pila_neovm::{DATOSHI_PER_GAS, n3::Rules};

use super::{Signer, StorageIterator};
use crate::{StorageChange, Unprintable, Value, Witness};

/// Why code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Trigger {
    OnPersist = 0x01,
    PostPersist = 0x02,
    Verification = 0x20,
    Application = 0x40,
}

/// A script to try on the latest state, as if in the next block.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// What runs.
    pub script: Vec<u8>,
    /// Taken as having signed. With none, the sender is the zero account, and agrees to nothing.
    pub signers: Vec<Signer>,
    /// Those that the signers would give.
    pub witnesses: Vec<Witness>,
    /// In datoshi.
    pub gas_limit: u64,
    /// The block's time in milliseconds, as for [`Ledger::build`](super::Ledger::build). Zero is one
    /// block's interval after the last, as on Neo's nodes.
    pub timestamp: u64,
    /// The machine's rules. Their fee factor gives way to the chain's.
    pub rules: Rules,
    /// Whether [`Run::changes`] is filled, which reads each changed key again.
    pub lists_changes: bool,
}

impl Invocation {
    /// With no signers, and 100 GAS.
    pub fn new(script: Vec<u8>) -> Self {
        let gas_limit = 100 * DATOSHI_PER_GAS;
        Self {
            script,
            signers: Vec::new(),
            witnesses: Vec::new(),
            gas_limit,
            timestamp: 0,
            rules: Rules::default(),
            lists_changes: true,
        }
    }
}

/// An event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notification {
    /// Who sent it.
    pub contract: Hash160,
    /// Its name in that contract's manifest.
    pub name: String,
    /// Its arguments.
    pub state: Vec<Value>,
}

/// What an application log tells of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// Why it ran.
    pub trigger: Trigger,
    /// Why it faulted; `None` if it halted.
    pub fault: Option<String>,
    /// In datoshi.
    pub gas_consumed: u64,
    /// What it left, bottom first.
    pub stack: Vec<Result<Value, Unprintable>>,
    /// None after a fault.
    pub notifications: Vec<Notification>,
}

/// A script that was started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallRecord {
    /// How many others were running; 0 for the entry script.
    pub depth: usize,
    /// Its contract, or the hash of its code.
    pub hash: Hash160,
}

/// A check of a witness that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingWitness {
    /// Whose was asked for.
    pub account: Hash160,
    /// Who asked.
    pub contract: Hash160,
    /// The scopes with which the account signed, which do not reach that far; `None` if it did not sign.
    pub scopes: Option<super::Scopes>,
}

/// An [`Execution`], and what else there is to know of it.
pub struct Run {
    /// What its application log would hold.
    pub execution: Execution,
    /// The part of its GAS that paid for storage.
    pub storage_fee: u64,
    /// What contracts passed to `Runtime.Log`.
    pub logs: Vec<(Hash160, String)>,
    /// In order.
    pub calls: Vec<CallRecord>,
    /// Each once.
    pub missing_witnesses: Vec<MissingWitness>,
    /// It read the time or drew a random number, so in a block it may take another course.
    pub is_variable: bool,
    /// Of contracts' storage; none after a fault.
    pub changes: Vec<StorageChange>,
    /// Those on its stack, by their numbers there.
    pub iterators: HashMap<u64, StorageIterator>,
}

impl Execution {
    /// Its fields in the JSON of N3's RPC, without braces and without its state, whose name varies.
    /// `interop` is as for [`Value::write_json`].
    pub fn json_fields(&self, interop: &dyn Fn(u64) -> String) -> String {
        let exception = serde_json::Value::from(self.fault.clone());
        let mut out = String::with_capacity(1_024);
        write!(out, r#""gasconsumed":"{}","exception":{exception},"stack":["#, self.gas_consumed)
            .ok();
        for (index, item) in self.stack.iter().enumerate() {
            out.push_str(if index == 0 { "" } else { "," });
            match item {
                Ok(value) => value.write_json(&mut out, interop),
                Err(cause) => out.push_str(&format!(r#""error: {cause}""#)),
            }
        }
        out.push_str(r#"],"notifications":["#);
        for (index, Notification { contract, name, state }) in self.notifications.iter().enumerate()
        {
            let (separator, name) =
                (if index == 0 { "" } else { "," }, serde_json::Value::from(&name[..]));
            write!(out, r#"{separator}{{"contract":"{contract}","eventname":{name},"state":"#).ok();
            Value::write_list_json("Array", state, &mut out, interop);
            out.push('}');
        }
        out + "]"
    }

    /// `HALT` or `FAULT`.
    pub fn state(&self) -> &'static str {
        if self.fault.is_some() { "FAULT" } else { "HALT" }
    }

    /// As an application log lists it.
    pub(super) fn to_json(&self) -> String {
        let (trigger, fields) = (self.trigger, self.json_fields(&|_| String::new()));
        format!(r#"{{"trigger":"{trigger:?}","vmstate":"{}",{fields}}}"#, self.state())
    }
}
