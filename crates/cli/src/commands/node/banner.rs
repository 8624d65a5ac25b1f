//! A node's accounts and settings in anvil's two forms, which programs read: its banner and `--config-out`.

use std::{fs::OpenOptions, io::Write, path::Path};

use alloy_primitives::utils::format_ether;
use anyhow::Result;
use itertools::Itertools;
use pila_ethereum::{Key, wallet};
use pila_node::{DEFAULT_BALANCE, Node};
use serde_json::json;

use super::{greeting::PUBLIC_NOTE, options::is_public};
use crate::{args::node::NodeArgs, print::printable};

fn phrase(args: &NodeArgs) -> &str {
    args.chain.mnemonic.as_deref().unwrap_or(wallet::DEFAULT_MNEMONIC)
}

fn derivation_path(args: &NodeArgs) -> String {
    let path = args.chain.derivation_path.as_deref().unwrap_or(wallet::DEFAULT_PATH);
    format!("{}/", path.trim_end_matches('/'))
}

fn section(title: &str, body: impl std::fmt::Display) -> String {
    format!("{title}\n==================\n\n{body}\n\n")
}

pub(super) fn banner(node: &Node, args: &NodeArgs) -> Result<String> {
    let summary = node.summary()?;
    let mut text = format!("\npila {}, in anvil's place\n\n", env!("CARGO_PKG_VERSION"));
    if is_public(args) {
        text += PUBLIC_NOTE;
    } else {
        let balance = format_ether(args.chain.balance.unwrap_or(DEFAULT_BALANCE));
        let numbered = |show: &dyn Fn(&Key) -> String| {
            node.keys()
                .iter()
                .enumerate()
                .map(|(index, key)| format!("({index}) {}", show(key)))
                .join("\n")
        };
        text += &section(
            "Available Accounts",
            numbered(&|key| format!("{} ({balance} ETH)", key.address())),
        );
        text += &section("Private Keys", numbered(&|key| key.secret().to_string()));
        text += &format!(
            "Wallet\n==================\nMnemonic:          {}\nDerivation path:   {}\n\n\n",
            printable(phrase(args)),
            derivation_path(args)
        );
    }
    text += &match node.fork()? {
        Some(fork) => format!(
            "Fork\n==================\nEndpoint:       {}\nBlock number:   {}\nBlock hash:     {}\nChain ID:       {}\n\n",
            printable(&fork.endpoints.join(", ")),
            fork.block_number,
            fork.block_hash,
            summary.chain_id
        ),
        None => section("Chain ID", summary.chain_id),
    };
    text += &match summary.base_fee {
        Some(fee) => section("Base Fee", fee),
        None => section("Gas Price", summary.gas_price),
    };
    text += &match summary.gas_limit {
        u64::MAX => section("Gas Limit", "Disabled"),
        limit => section("Gas Limit", limit),
    };
    text += &section("Genesis Timestamp", summary.timestamp);
    Ok(text + &section("Genesis Number", summary.head))
}

pub(super) fn write_config(node: &Node, args: &NodeArgs, path: &Path) -> Result<()> {
    let summary = node.summary()?;
    let mut config = json!({
        "available_accounts": node.keys().iter().map(Key::address).collect_vec(),
        "private_keys": node.keys().iter().map(Key::secret).collect_vec(),
        "wallet": { "derivation_path": derivation_path(args), "mnemonic": phrase(args) },
        "base_fee": summary.base_fee.unwrap_or(0).to_string(),
        "gas_price": summary.gas_price.to_string(),
        "gas_limit": summary.gas_limit.to_string(),
    });
    match node.fork()? {
        Some(fork) => {
            config["endpoint"] = fork.endpoints.first().cloned().into();
            config["block_number"] = fork.block_number.into();
            config["block_hash"] = json!(fork.block_hash);
            config["chain_id"] = summary.chain_id.into();
        }
        None => config["genesis_timestamp"] = summary.timestamp.to_string().into(),
    }
    let mut file = OpenOptions::new();
    // Keys that are not the public test keys are for the owner alone.
    #[cfg(unix)]
    if phrase(args) != wallet::DEFAULT_MNEMONIC {
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    let mut file = file.write(true).create(true).truncate(true).open(path)?;
    Ok(file.write_all(config.to_string().as_bytes())?)
}
