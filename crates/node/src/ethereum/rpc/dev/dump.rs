//! Writing the chain in anvil's form: JSON, which `anvil_dumpState` gives gzipped.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    io::Write,
    sync::Arc,
};

use alloy_primitives::{Address, B256, Bytes, U64, U256};
use flate2::{Compression, write::GzEncoder};
use pila_ethereum::{Error, Ledger, SealedHeader};
use pila_evm::Account;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{dumped_blocks, dumped_states};
use crate::{
    Event, Node, RpcError,
    ethereum::{EthereumNode, rpc::Request},
    interrupt,
    jsonrpc::{Reply, Result, reply},
};

impl Node {
    /// The Ethereum chain as the JSON of anvil's `--dump-state`: its accounts, blocks, transactions and
    /// receipts. `with_history` adds the state at earlier blocks, as `--preserve-historical-states` does.
    pub fn dump_state(&self, with_history: bool) -> Result<Vec<u8>, RpcError> {
        to_json(&self.ethereum, with_history)
    }
}

pub(crate) fn dump(request: &Request<'_>) -> Reply {
    let text = to_json(request.node, request.optional(0)?.unwrap_or(false))?;
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(&text)?;
    reply(Bytes::from(packer.finish()?))
}

#[derive(Serialize)]
struct DumpedAccount<'a> {
    nonce: u64,
    balance: U256,
    code: &'a Bytes,
    storage: BTreeMap<B256, B256>,
}

fn to_json(node: &EthereumNode, with_history: bool) -> Result<Vec<u8>> {
    let ledger = &node.ledger()?;
    let forked_at = ledger.spec().forked_at;
    let mut out = Vec::new();
    let mut results = Vec::new();
    let (environment, best) = (environment(ledger), ledger.head().number);
    write!(out, r#"{{"block":{environment},"best_block_number":{best},"blocks":["#)?;
    // A fork's first block is the upstream node's, and is not held whole.
    let first = forked_at.map_or(0, |last| last.saturating_add(1));
    for (index, header) in ledger.headers_from(first).enumerate() {
        interrupt::untimed(interrupt::check)?;
        let block = ledger.block_of(header?)?;
        out.extend((index > 0).then_some(b','));
        dumped_blocks::write_block(&mut out, ledger, &block)?;
        dumped_blocks::write_results(&mut results, ledger, &block)?;
    }
    out.extend(br#"],"transactions":["#);
    out.extend(results);
    out.extend(br#"],"accounts":"#);
    let mut accounts = ledger.accounts()?;
    if forked_at.is_some()
        && let Err(error) = interrupt::untimed(|| add_reads(node, ledger, first, &mut accounts))
    {
        // The fork's own changes must not be lost because its provider is down, or has replaced the block.
        interrupt::untimed(interrupt::check)?;
        node.shared.emit(Event::Warning(format!(
            "the dump lacks some of what the fork's transactions read, so load it into a fork: {error}"
        )));
    }
    serde_json::Serializer::new(&mut out).collect_map(accounts.iter().map(
        |(address, account)| {
            let Account { nonce, balance, code, storage } = account;
            let storage = storage.iter().map(|(&key, &value)| (key.into(), value.into())).collect();
            (
                address,
                DumpedAccount { nonce: *nonce, balance: *balance, code: code.bytes(), storage },
            )
        },
    ))?;
    if with_history {
        out.extend(br#","historical_states":"#);
        interrupt::untimed(|| dumped_states::write(&mut out, ledger, accounts))?;
    }
    out.push(b'}');
    Ok(out)
}

/// Accounts, each with some keys of its slots.
pub(crate) type ReadKeys = BTreeMap<Address, BTreeSet<U256>>;

/// What a block's transactions read, which is found by running them again.
fn keys_read_by(ledger: &Ledger, header: SealedHeader) -> Result<Option<Arc<ReadKeys>>> {
    match ledger.reads_of(&ledger.block_of(header)?) {
        Ok(reads) => Ok(Some(Arc::new(
            reads.keys().map(|(address, slots)| (address, slots.collect())).collect(),
        ))),
        // The block came from a dump, whose accounts the ledger holds itself.
        Err(Error::StateUnknown(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Adds what the blocks from `first` on read from a forked chain. With that, a fork's dump works where there is
/// no fork.
fn add_reads(
    node: &EthereumNode,
    ledger: &Ledger,
    first: u64,
    accounts: &mut BTreeMap<Address, Account>,
) -> Result<()> {
    let mut read = ReadKeys::new();
    for header in ledger.headers_from(first) {
        let header = header?;
        if header.gas_used > 0 {
            let keys =
                node.caches.reads.get_or_make(header.hash(), || keys_read_by(ledger, header))?;
            for (address, slots) in keys.iter().flat_map(|keys| keys.iter()) {
                read.entry(*address).or_default().extend(slots);
            }
        }
    }
    let state = ledger.state();
    for (address, keys) in read {
        let Some(info) = state.info(address)? else { continue };
        let account = match accounts.entry(address) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Account {
                nonce: info.nonce,
                balance: info.balance,
                code: state.code_at(address)?,
                ..Account::default()
            }),
        };
        for key in keys {
            account.storage.insert(key, state.slot(address, key)?);
        }
    }
    Ok(())
}

fn environment(ledger: &Ledger) -> Value {
    let head = ledger.head();
    let excess = head.excess_blob_gas.unwrap_or(0);
    let blob_fee: u64 = ledger.spec().rules_of(head).blob_base_fee(excess).saturating_to();
    json!({
        "number": U64::from(head.number),
        "beneficiary": head.beneficiary,
        "timestamp": U64::from(head.timestamp),
        "gas_limit": head.gas_limit,
        "basefee": head.base_fee_per_gas.unwrap_or(0),
        "difficulty": head.difficulty,
        "prevrandao": head.mix_hash,
        "blob_excess_gas_and_price": { "excess_blob_gas": excess, "blob_gasprice": blob_fee },
        "slot_num": head.slot_number.unwrap_or(0),
    })
}
