//! What `pila node` prints as it starts.

use anyhow::Result;
use pila_neo::n3::Account;
use pila_neo_format::Dialect;
use pila_node::Node;
use pila_sdk::neo::accounts;

use super::options::is_public;
use crate::{args::node::NodeArgs, print::printable};

const SHOWN_ACCOUNTS: usize = 20;

pub(super) const PUBLIC_NOTE: &str =
    "Beyond loopback, signing and development methods are off: see --allow-dev-methods\n\n";

pub(super) fn greeting(node: &Node, args: &NodeArgs) -> Result<String> {
    let summary = node.summary()?;
    let keys = node.keys();
    let folder = printable(&args.folder.data.display().to_string());
    let head = summary.head;
    let mut text = match (args.temp, summary.was_stored) {
        (true, _) => "Started a temporary chain".to_owned(),
        (false, true) => format!("Resumed the chain in {folder} at block {head}"),
        (false, false) => format!("Started a new chain in {folder}"),
    };
    text.extend(summary.forked_at.map(|number| format!(", forked from another at block {number}")));
    let resumed_fork = node.fork()?.filter(|_| summary.was_stored);
    text.extend(resumed_fork.map(|fork| format!("\n{}", fork.age_notice())));
    text += &format!("\nChain id {}, with the rules of {}\n", summary.chain_id, summary.upgrade);
    let committee = accounts::show(Dialect::N3, Account::committee().hash());
    let origin = match summary.neo_forked_at {
        Some(index) => format!("forked from another at block {index}"),
        None => format!("governed by {committee}"),
    };
    text += &format!(
        "Neo N3 network {}, at block {}, {origin}\n\n",
        summary.neo_network, summary.neo_head
    );

    // A phrase that the node made is shown, as there is no other copy of it.
    if args.chain.mnemonic_random.is_some() || args.chain.mnemonic_seed_unsafe.is_some() {
        text.extend(args.chain.mnemonic.iter().map(|phrase| format!("Mnemonic: {phrase}\n\n")));
    }
    if is_public(args) {
        return Ok(text + PUBLIC_NOTE);
    }
    if keys.is_empty() {
        return Ok(
            text + "The node holds no accounts. A chain made with --mnemonic needs it at each start\n\n"
        );
    }
    let shows_keys = args.chain.mnemonic.is_none();
    text +=
        if shows_keys { "Accounts and their keys, which everyone knows\n" } else { "Accounts\n" };
    for (index, key) in keys.iter().enumerate().take(SHOWN_ACCOUNTS) {
        let secret = if shows_keys { format!("  {}", key.secret()) } else { String::new() };
        text += &format!("{index:>2}  {}{secret}\n", key.address());
    }
    text.extend(
        (keys.len() > SHOWN_ACCOUNTS)
            .then(|| format!("and {} more\n", keys.len() - SHOWN_ACCOUNTS)),
    );
    Ok(text + "\n")
}
