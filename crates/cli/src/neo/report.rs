//! What an invocation came to, for a person or as JSON.

use std::io::Write;

use anyhow::Result;
use pila_neo::{Encoding, StorageChange, display, n3::MANAGEMENT};
use pila_neo_format::{
    Dialect, Hash160, Hash256,
    manifest::{Parameter, ParameterType},
};
use pila_neovm::{Inspect, Item, View};
use serde_json::{Value, json};

use super::{
    accounts,
    items::{self, JsonWriter},
};
use crate::{
    Status,
    output::{self, Stream, grouped, printable},
};

/// Of each kind of line, the text shows so many.
const SHOWN: usize = 32;
const ITEM_WIDTH: usize = 2_000;
const STORED_WIDTH: usize = 160;

/// Its items are those of the machine that it is printed with.
#[derive(Default)]
pub(crate) struct Report {
    pub fault: Option<String>,
    /// Why a run that halted has failed all the same.
    pub refusal: Option<String>,
    /// Bottom first.
    pub results: Vec<Item>,
    /// What the called method declares.
    pub return_type: Option<ParameterType>,
    /// The first items of an iterator that is the result, and whether it may have more.
    pub iterated: Option<(Item, bool)>,
    pub notices: Vec<Notice>,
    pub logs: Vec<(Hash160, String)>,
    /// Notifications and logs that were not kept.
    pub dropped: usize,
    /// Each under its contract's name, with the contract's own key.
    pub changes: Vec<(String, StorageChange)>,
    /// A sentence for each.
    pub missing_witnesses: Vec<String>,
    /// In datoshi, like the fees. It includes the storage fee.
    pub gas_consumed: u64,
    pub storage_fee: u64,
    pub steps: Option<u64>,
    pub call_stack: Vec<String>,
    /// With sources, where it failed; people are shown this in place of `call_stack`.
    pub trace: Vec<String>,
    /// The lines of a tree.
    pub calls: Vec<String>,
    pub hint: Option<String>,
    pub deployed: Option<Hash160>,
    pub mined: Option<Mined>,
}

pub(crate) struct Mined {
    pub hash: Hash256,
    pub block: u32,
    pub system_fee: u64,
    pub network_fee: u64,
}

pub(crate) struct Notice {
    pub contract: Hash160,
    pub state: Item,
    /// On N3: the contract's name, the event's, and its parameters.
    pub declared: Option<(String, String, Vec<Parameter>)>,
}

pub(crate) fn show_gas(datoshi: u64) -> String {
    pila_debug::Vm::N3.amount(datoshi)
}

fn show_typed(vm: &dyn Inspect, item: Item, kind: Option<ParameterType>, width: usize) -> String {
    display::typed(vm.heap(), vm.dialect(), item, kind.unwrap_or(ParameterType::Any), width)
}

impl Notice {
    fn show(&self, vm: &dyn Inspect) -> String {
        let (Some((contract, event, parameters)), View::Array(state)) =
            (&self.declared, vm.heap().view(self.state))
        else {
            return format!(
                "{} from {}",
                display::item(vm.heap(), self.state, ITEM_WIDTH),
                self.contract
            );
        };
        let argument =
            |(at, &item): (usize, &Item)| match (parameters.get(at), vm.heap().view(item)) {
                (Some(Parameter { name, kind: ParameterType::Hash160 }), View::Bytes(bytes))
                    if let Ok(hash) = Hash160::from_bytes(bytes) =>
                {
                    // Its events are about contracts, which go by their hashes.
                    let text = if self.contract == *MANAGEMENT {
                        hash.to_string()
                    } else {
                        accounts::show(vm.dialect(), hash)
                    };
                    format!("{name}: {text}")
                }
                (Some(parameter), _) => format!(
                    "{}: {}",
                    parameter.name,
                    show_typed(vm, item, Some(parameter.kind), ITEM_WIDTH)
                ),
                (None, _) => display::item(vm.heap(), item, ITEM_WIDTH),
            };
        format!(
            "{event}({}) from {contract}",
            state.iter().enumerate().map(argument).collect::<Vec<_>>().join(", ")
        )
    }
}

impl Report {
    pub(crate) fn print(
        &self,
        vm: &dyn Inspect,
        as_json: bool,
        out: &mut Stream,
    ) -> Result<Status> {
        if as_json {
            writeln!(out, "{}", self.json(vm))?;
        } else {
            self.text(vm, out)?;
        }
        out.flush()?;
        if let Some(hint) = self.hint.as_ref().filter(|_| !as_json) {
            output::remark("hint", hint);
        }
        Ok(if self.fault.is_none() && self.refusal.is_none() {
            Status::Success
        } else {
            Status::Failure
        })
    }

    fn text(&self, vm: &dyn Inspect, out: &mut Stream) -> Result<()> {
        let mut line = |label: &str, text: &str| writeln!(out, "{label:<9} {}", printable(text));
        self.deployed.iter().try_for_each(|hash| line("Deployed", &hash.to_string()))?;
        line(
            "Outcome",
            &self.fault.as_ref().map_or("HALT".to_owned(), |fault| format!("FAULT: {fault}")),
        )?;
        for (at, &item) in self.results.iter().rev().enumerate() {
            let text = show_typed(vm, item, self.return_type.filter(|_| at == 0), ITEM_WIDTH);
            line(if at == 0 { "Result" } else { "  under" }, &text)?;
        }
        self.refusal.iter().try_for_each(|refusal| line("Refused", refusal))?;
        if let Some((items, has_more)) = self.iterated {
            line(
                "Iterator",
                &(display::item(vm.heap(), items, ITEM_WIDTH)
                    + if has_more { " and perhaps more" } else { "" }),
            )?;
        }
        let stored = |bytes: Option<&[u8]>| {
            bytes.map_or("nothing".to_owned(), |it| display::bytes(it, STORED_WIDTH))
        };
        let change = |(contract, it): &(String, StorageChange)| {
            format!(
                "{contract}: {} from {} to {}",
                stored(Some(&it.key)),
                stored(it.before.as_deref()),
                stored(it.after.as_deref())
            )
        };
        let log = |(_, message): &(_, String)| {
            format!("{:?}", message.chars().take(ITEM_WIDTH).collect::<String>())
        };
        let (label, stack) =
            if self.trace.is_empty() { ("Call", &self.call_stack) } else { ("At", &self.trace) };
        let lists: [(&str, &mut dyn ExactSizeIterator<Item = String>); 5] = [
            (label, &mut stack.iter().cloned()),
            ("Witness", &mut self.missing_witnesses.iter().cloned()),
            ("Event", &mut self.notices.iter().map(|notice| notice.show(vm))),
            ("Log", &mut self.logs.iter().map(log)),
            ("Storage", &mut self.changes.iter().map(change)),
        ];
        for (at, text) in self.calls.iter().enumerate() {
            line(if at == 0 { "Calls" } else { "" }, text)?;
        }
        for (label, texts) in lists {
            let count = texts.len();
            texts.take(SHOWN).try_for_each(|text| line(label, &text))?;
            if count > SHOWN {
                line(label, &format!("… {} more", grouped((count - SHOWN) as u64)))?;
            }
        }
        line("GAS", &self.gas(vm.dialect()))?;
        Ok(self
            .mined
            .iter()
            .try_for_each(|it| line("Mined", &format!("in block {}, as {}", it.block, it.hash)))?)
    }

    /// N3 takes a transaction's whole system fee, however much of it is used.
    fn gas(&self, dialect: Dialect) -> String {
        let mined = self.mined.as_ref();
        let paid =
            mined.filter(|_| dialect == Dialect::N3).map_or(self.gas_consumed, |it| it.system_fee);
        let (used, network_fee) = (self.gas_consumed.min(paid), mined.map(|it| it.network_fee));
        let mut text = show_gas(paid.saturating_add(network_fee.unwrap_or(0)));
        if self.storage_fee > 0 || network_fee.is_some() {
            let storage = self.storage_fee.min(used);
            text += &format!(
                " (execution {} + storage {}",
                show_gas(used - storage),
                show_gas(storage)
            );
            text.extend((paid > used).then(|| format!(" + unused {}", show_gas(paid - used))));
            text.extend(network_fee.map(|fee| format!(" + network fee {}", show_gas(fee))));
            text += ")";
        }
        text.extend(self.steps.map(|steps| {
            format!(", in {} step{}", grouped(steps), if steps == 1 { "" } else { "s" })
        }));
        text
    }

    fn json(&self, vm: &dyn Inspect) -> Value {
        const PER_ENTRY: usize = 96;
        let mut writer = JsonWriter::new(vm);
        let (stack, iterated) =
            (writer.list(&self.results), self.iterated.map(|(items, _)| writer.item(items)));
        let notice = |it: &Notice| {
            let mut json = writer.spend(PER_ENTRY).then(|| json!({ "contract": it.contract }))?;
            it.declared.iter().for_each(|(_, event, _)| json["eventname"] = json!(event));
            json["state"] = writer.item(it.state);
            Some(json)
        };
        let notifications: Vec<_> = self.notices.iter().map_while(notice).collect();
        let logs =
            self.logs.iter().take_while(|(_, message)| writer.spend(PER_ENTRY + 6 * message.len()));
        let logs: Vec<_> = logs
            .map(|(contract, message)| json!({ "contract": contract, "message": message }))
            .collect();
        let encode = |bytes: &[u8]| items::encode(vm.dialect(), bytes);
        let change = |(contract, it): &(String, StorageChange)| json!({ "contract": contract, "key": encode(&it.key), "before": it.before.as_deref().map(encode), "after": it.after.as_deref().map(encode) });
        let mut json = json!({
            "state": if self.fault.is_none() { "HALT" } else { "FAULT" },
            "gasconsumed": self.gas_consumed.to_string(),
            "exception": self.fault,
            "notifications": null,
            "stack": null,
            "steps": self.steps,
            "callstack": self.call_stack,
            "logs": logs,
            "omitted": self.dropped + self.notices.len() + self.logs.len() - notifications.len() - logs.len(),
            "hint": self.hint,
            "storagefee": self.storage_fee.to_string(),
            "storagechanges": self.changes.iter().map(change).collect::<Value>(),
            "missingwitnesses": self.missing_witnesses,
        });
        // `json!` would have copied these two, which may have megabytes.
        json["notifications"] = notifications.into();
        json["stack"] = stack;
        self.refusal.iter().for_each(|refusal| json["refusal"] = json!(refusal));
        iterated.into_iter().for_each(|items| json["iterator"] = items);
        self.deployed.iter().for_each(|hash| json["contract"] = json!(hash));
        if let Some(Mined { hash, block, system_fee, network_fee }) = &self.mined {
            (json["txid"], json["blockindex"]) = (json!(hash), json!(block));
            (json["sysfee"], json["netfee"]) =
                (system_fee.to_string().into(), network_fee.to_string().into());
        }
        json
    }
}
