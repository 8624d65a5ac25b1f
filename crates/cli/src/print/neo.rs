//! The report of a Neo invocation, as text.

use std::io::{self, Write};

use pila_neo::{StorageChange, display};
use pila_neo_format::Dialect;
use pila_sdk::{neo::show_gas, report::NeoReport};

use super::{Stream, grouped, printable};

/// The most lines of each kind, such as events.
const SHOWN: usize = 32;

/// About the most characters for a storage key or value.
const STORED_WIDTH: usize = 160;

pub(super) fn text(report: &NeoReport, out: &mut Stream) -> io::Result<()> {
    let mut line = |label: &str, text: &str| writeln!(out, "{label:<9} {}", printable(text));
    report.deployed.iter().try_for_each(|hash| line("Deployed", &hash.to_string()))?;
    line(
        "Outcome",
        &report.fault.as_ref().map_or("HALT".to_owned(), |fault| format!("FAULT: {fault}")),
    )?;
    for (at, text) in report.result_texts().enumerate() {
        line(if at == 0 { "Result" } else { "  under" }, &text)?;
    }
    report.refusal.iter().try_for_each(|refusal| line("Refused", refusal))?;
    if let Some((items, has_more)) = report.iterated {
        line(
            "Iterator",
            &(report.item_text(items) + if has_more { " and perhaps more" } else { "" }),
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
        format!("{:?}", message.chars().take(NeoReport::ITEM_WIDTH).collect::<String>())
    };
    let failure = report.failure.as_ref();
    let stack_trace = failure.map_or(&report.stack_trace, |it| &it.stack_trace);
    let (label, stack) =
        if stack_trace.is_empty() { ("Call", &report.call_stack) } else { ("At", stack_trace) };
    let undone = failure.map(|it| &it.last_events[..]).unwrap_or_default();
    let lists: [(&str, &mut dyn ExactSizeIterator<Item = String>); 6] = [
        (label, &mut stack.iter().cloned()),
        ("Undone", &mut undone.iter().cloned()),
        ("Witness", &mut report.missing_witnesses.iter().cloned()),
        ("Event", &mut report.notifications.iter().map(|it| report.notification_text(it))),
        ("Log", &mut report.logs.iter().map(log)),
        ("Storage", &mut report.changes.iter().map(change)),
    ];
    for (at, text) in report.call_tree.iter().enumerate() {
        line(if at == 0 { "Calls" } else { "" }, text)?;
    }
    for (label, texts) in lists {
        let count = texts.len();
        texts.take(SHOWN).try_for_each(|text| line(label, &text))?;
        if count > SHOWN {
            line(label, &format!("… {} more", grouped((count - SHOWN) as u64)))?;
        }
    }
    line("GAS", &describe_gas(report))?;
    report
        .mined
        .iter()
        .try_for_each(|it| line("Mined", &format!("in block {}, as {}", it.block, it.hash)))
}

/// N3 takes a transaction's whole system fee, however much of it is used.
fn describe_gas(report: &NeoReport) -> String {
    let mined = report.mined.as_ref();
    let paid = mined
        .filter(|_| report.dialect == Dialect::N3)
        .map_or(report.gas_consumed, |it| it.system_fee);
    let used = report.gas_consumed.min(paid);
    let network_fee = mined.map(|it| it.network_fee);
    let mut text = show_gas(paid.saturating_add(network_fee.unwrap_or(0)));
    if report.storage_fee > 0 || network_fee.is_some() {
        let storage = report.storage_fee.min(used);
        text +=
            &format!(" (execution {} + storage {}", show_gas(used - storage), show_gas(storage));
        text.extend((paid > used).then(|| format!(" + unused {}", show_gas(paid - used))));
        text.extend(network_fee.map(|fee| format!(" + network fee {}", show_gas(fee))));
        text += ")";
    }
    text.extend(
        report.steps.map(|steps| {
            format!(", in {} step{}", grouped(steps), if steps == 1 { "" } else { "s" })
        }),
    );
    text
}
