//! The inputs and results of a run.

use std::{collections::HashMap, fmt::Write};

use pila_neo_format::Hash160;
use pila_neovm::{DATOSHI_PER_GAS, n3::Rules};

use super::{Signer, StorageIterator};
use crate::{StorageChange, Unprintable, Value, Witness};

/// The reason that a script runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Trigger {
    OnPersist = 0x01,
    PostPersist = 0x02,
    Verification = 0x20,
    Application = 0x40,
}

/// A test invocation: a script to run on the latest state, as if in the next block.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The script to run.
    pub script: Vec<u8>,
    /// The signers, which are assumed to have signed. If there are none, the sender is the zero
    /// account, and no witness check passes.
    pub signers: Vec<Signer>,
    /// The witnesses that the signers would provide.
    pub witnesses: Vec<Witness>,
    /// The GAS limit, in datoshi.
    pub gas_limit: u64,
    /// The block's time in milliseconds, as for [`Ledger::build`](super::Ledger::build). Zero is one
    /// block's interval after the last, as on Neo's nodes.
    pub timestamp: u64,
    /// The machine's rules. Their fee factor is replaced by the chain's.
    pub rules: Rules,
    /// Whether to fill in [`Run::changes`], which costs another read of each changed key.
    pub lists_changes: bool,
}

impl Invocation {
    /// An invocation with no signers and a limit of 100 GAS.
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
    /// The contract that emitted it.
    pub contract: Hash160,
    /// The event's name in that contract's manifest.
    pub name: String,
    /// The event's arguments.
    pub state: Vec<Value>,
}

/// A run's entry in the application log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// The reason that the script ran.
    pub trigger: Trigger,
    /// The fault's message, or `None` if the script halted.
    pub fault: Option<String>,
    /// The same in the C# node's words, which RPC replies have.
    pub exception: Option<String>,
    /// The GAS consumed, in datoshi.
    pub gas_consumed: u64,
    /// The result stack, bottom first.
    pub stack: Vec<Result<Value, Unprintable>>,
    /// The notifications. There are none after a fault.
    pub notifications: Vec<Notification>,
}

/// A script that was loaded during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallRecord {
    /// The depth of the call. The entry script's is 0.
    pub depth: usize,
    /// The contract's hash, or the hash of the code if the script is not a contract.
    pub hash: Hash160,
}

/// A failed witness check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingWitness {
    /// The account that was checked.
    pub account: Hash160,
    /// The contract that checked.
    pub contract: Hash160,
    /// The scopes with which the account signed, which do not cover that contract. `None` if it did
    /// not sign.
    pub scopes: Option<super::Scopes>,
}

/// An [`Execution`] with diagnostics.
pub struct Run {
    /// What the application log would hold.
    pub execution: Execution,
    /// The part of the GAS consumed that paid for storage.
    pub storage_fee: u64,
    /// What contracts passed to `Runtime.Log`.
    pub logs: Vec<(Hash160, String)>,
    /// The scripts that were loaded, in order.
    pub calls: Vec<CallRecord>,
    /// The failed witness checks, without duplicates.
    pub missing_witnesses: Vec<MissingWitness>,
    /// Whether the run read the time or drew a random number, so that it may behave differently in
    /// a block.
    pub is_variable: bool,
    /// The changes to contracts' storage. There are none after a fault.
    pub changes: Vec<StorageChange>,
    /// The iterators on the result stack, by their interop numbers.
    pub iterators: HashMap<u64, StorageIterator>,
}

impl Execution {
    /// The fields in the JSON of N3's RPC, without the braces and without the state, whose field
    /// name varies by method. `interop` is as for [`Value::write_json`].
    pub fn json_fields(&self, interop: &dyn Fn(u64) -> String) -> String {
        let exception = serde_json::Value::from(self.exception.clone());
        let mut out = String::with_capacity(512 * (1 + self.notifications.len()));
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
            let separator = if index == 0 { "" } else { "," };
            let name = serde_json::Value::from(&name[..]);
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

    /// The execution as JSON, as in an application log.
    pub(super) fn to_json(&self) -> String {
        let trigger = self.trigger;
        let fields = self.json_fields(&|_| String::new());
        format!(r#"{{"trigger":"{trigger:?}","vmstate":"{}",{fields}}}"#, self.state())
    }
}
